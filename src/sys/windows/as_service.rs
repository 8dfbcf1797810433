//! This process as a service: controls set the run state, and the service manager hears the true
//! state back.

use std::ffi::c_void;
use std::io;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_CALL_NOT_IMPLEMENTED, ERROR_SERVICE_SPECIFIC_ERROR, NO_ERROR,
};
use windows_sys::Win32::System::Services::{
    RegisterServiceCtrlHandlerExW, SERVICE_ACCEPT_PAUSE_CONTINUE, SERVICE_ACCEPT_POWEREVENT,
    SERVICE_ACCEPT_PRESHUTDOWN, SERVICE_ACCEPT_SHUTDOWN, SERVICE_ACCEPT_STOP,
    SERVICE_CONTROL_CONTINUE, SERVICE_CONTROL_INTERROGATE, SERVICE_CONTROL_PAUSE,
    SERVICE_CONTROL_POWEREVENT, SERVICE_CONTROL_PRESHUTDOWN, SERVICE_CONTROL_SHUTDOWN,
    SERVICE_CONTROL_STOP, SERVICE_STATUS, SERVICE_TABLE_ENTRYW, SERVICE_WIN32_OWN_PROCESS,
    SetServiceStatus, StartServiceCtrlDispatcherW,
};

use super::supervise::INTERRUPTED;
use super::{check, poll, wide};
use crate::sys::SERVICE_NAME;
use crate::sys::data::{News, ServiceState};
use crate::sys::signals::{PAUSED, RUN_NOW, STOPS, SUSPENDED};

const PBT_APMSUSPEND: u32 = 4;
/// It follows every suspension, whether or not a user is there.
const PBT_APMRESUMEAUTOMATIC: u32 = 18;
const CHECKPOINT_EVERY: Duration = Duration::from_secs(1);
const WAIT_HINT_MILLISECONDS: u32 = 10_000;

/// True if it ended well.
type Work = Box<dyn FnOnce() -> bool + Send>;

struct Status {
    /// 0 unless this process is the service.
    handle: usize,
    state: ServiceState,
    checkpoint: u32,
    has_failed: bool,
}

static WORK: Mutex<Option<Work>> = Mutex::new(None);
static STATUS: Mutex<Status> = Mutex::new(Status {
    handle: 0,
    state: ServiceState::Starting,
    checkpoint: 0,
    has_failed: false,
});
static CHANGED: Condvar = Condvar::new();

fn status() -> MutexGuard<'static, Status> {
    STATUS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Status {
    fn is_pending(&self) -> bool {
        matches!(
            self.state,
            ServiceState::Starting | ServiceState::Stopping | ServiceState::Pausing
        )
    }

    fn enter(&mut self, state: ServiceState) {
        (self.state, self.checkpoint) = (state, 0);
        self.report();
        CHANGED.notify_one();
    }

    fn report(&self) {
        let stops = SERVICE_ACCEPT_STOP | SERVICE_ACCEPT_SHUTDOWN | SERVICE_ACCEPT_PRESHUTDOWN;
        let raw = SERVICE_STATUS {
            dwServiceType: SERVICE_WIN32_OWN_PROCESS,
            dwCurrentState: self.state as u32 + 1,
            dwControlsAccepted: match self.state {
                ServiceState::Stopping | ServiceState::Stopped => 0,
                ServiceState::Starting => stops,
                _ => stops | SERVICE_ACCEPT_PAUSE_CONTINUE | SERVICE_ACCEPT_POWEREVENT,
            },
            dwWin32ExitCode: if self.has_failed { ERROR_SERVICE_SPECIFIC_ERROR } else { NO_ERROR },
            dwServiceSpecificExitCode: self.has_failed.into(),
            dwCheckPoint: self.checkpoint,
            dwWaitHint: if self.is_pending() { WAIT_HINT_MILLISECONDS } else { 0 },
        };
        if self.handle != 0 {
            // SAFETY: the handle is the service manager's, and `raw` is a live value.
            unsafe { SetServiceStatus(self.handle as _, &raw) };
        }
    }
}

pub fn notify(news: News) {
    let mut status = status();
    match (news, status.state) {
        (News::Ready, ServiceState::Starting) => status.enter(ServiceState::Running),
        (News::Paused, ServiceState::Pausing) => status.enter(ServiceState::Paused),
        _ => {}
    }
}

extern "system" fn control(control: u32, event: u32, _: *mut c_void, _: *mut c_void) -> u32 {
    let mut status = status();
    match (control, status.state) {
        (_, ServiceState::Stopped) => {}
        (SERVICE_CONTROL_STOP | SERVICE_CONTROL_SHUTDOWN | SERVICE_CONTROL_PRESHUTDOWN, state) => {
            // A shutdown after a stop is no second request, which would end the current command.
            STOPS.fetch_max(1, SeqCst);
            if state != ServiceState::Stopping {
                status.enter(ServiceState::Stopping);
            }
        }
        (SERVICE_CONTROL_PAUSE, ServiceState::Running) => {
            PAUSED.store(true, SeqCst);
            status.enter(ServiceState::Pausing);
        }
        (SERVICE_CONTROL_CONTINUE, ServiceState::Pausing | ServiceState::Paused) => {
            PAUSED.store(false, SeqCst);
            status.enter(ServiceState::Running);
        }
        (SERVICE_CONTROL_POWEREVENT, _) if event == PBT_APMSUSPEND => {
            SUSPENDED.store(true, SeqCst);
            INTERRUPTED.store(true, SeqCst);
        }
        (SERVICE_CONTROL_POWEREVENT, _) if event == PBT_APMRESUMEAUTOMATIC => {
            RUN_NOW.store(true, SeqCst);
            SUSPENDED.store(false, SeqCst);
        }
        (
            SERVICE_CONTROL_INTERROGATE
            | SERVICE_CONTROL_PAUSE
            | SERVICE_CONTROL_CONTINUE
            | SERVICE_CONTROL_POWEREVENT,
            _,
        ) => status.report(),
        _ => return ERROR_CALL_NOT_IMPLEMENTED,
    }
    poll::wake();
    NO_ERROR
}

/// Shows progress for as long as a change of state is waiting for a resource or a run.
fn send_checkpoints() {
    let mut status = status();
    loop {
        status = CHANGED
            .wait_while(status, |status| !status.is_pending())
            .unwrap_or_else(PoisonError::into_inner);
        status.checkpoint += 1;
        status.report();
        status = CHANGED
            .wait_timeout(status, CHECKPOINT_EVERY)
            .unwrap_or_else(PoisonError::into_inner)
            .0;
    }
}

extern "system" fn service_main(_: u32, _: *mut *mut u16) {
    let name = wide(SERVICE_NAME).unwrap_or_default();
    let mut starting = status();
    // SAFETY: the name is NUL-terminated, and `control` has the signature that is called for.
    starting.handle =
        unsafe { RegisterServiceCtrlHandlerExW(name.as_ptr(), Some(control), null_mut()) } as usize;
    starting.report();
    drop(starting);
    let _ = std::thread::Builder::new().spawn(send_checkpoints);
    let work = WORK.lock().ok().and_then(|mut work| work.take());
    let has_failed = !work.is_some_and(|work| work());
    let mut ending = status();
    ending.has_failed = has_failed;
    ending.enter(ServiceState::Stopped);
}

/// Does the work as the service, in another thread, and returns when it has stopped.
pub fn serve(work: Work) -> io::Result<()> {
    *WORK.lock().unwrap_or_else(PoisonError::into_inner) = Some(work);
    let mut name = wide(SERVICE_NAME)?;
    let entry = SERVICE_TABLE_ENTRYW {
        lpServiceName: name.as_mut_ptr(),
        lpServiceProc: Some(service_main),
    };
    // SAFETY: the table ends with an empty entry, and outlives the call.
    check(unsafe { StartServiceCtrlDispatcherW([entry, SERVICE_TABLE_ENTRYW::default()].as_ptr()) })
        .map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::signals::{self, RunState, Stop};

    /// No program but the system may send the power events or a shutdown, so they are given to the
    /// handler here.
    #[test]
    fn controls_set_the_run_state() {
        let after = |code: u32, event: u32| {
            assert_eq!(control(code, event, null_mut(), null_mut()), NO_ERROR);
            (status().state, signals::run_state())
        };
        notify(News::Ready);
        assert_eq!(
            after(SERVICE_CONTROL_POWEREVENT, PBT_APMSUSPEND),
            (ServiceState::Running, RunState::Paused)
        );
        assert!(INTERRUPTED.load(SeqCst) && !signals::take_run_request());
        assert_eq!(after(SERVICE_CONTROL_PAUSE, 0), (ServiceState::Pausing, RunState::Paused));
        assert_eq!(
            after(SERVICE_CONTROL_POWEREVENT, PBT_APMRESUMEAUTOMATIC),
            (ServiceState::Pausing, RunState::Paused)
        );
        assert!(signals::take_run_request());
        notify(News::Paused);
        assert_eq!(after(SERVICE_CONTROL_INTERROGATE, 0), (ServiceState::Paused, RunState::Paused));
        assert_eq!(after(SERVICE_CONTROL_CONTINUE, 0), (ServiceState::Running, RunState::Running));
        after(SERVICE_CONTROL_PRESHUTDOWN, 0);
        assert_eq!(
            after(SERVICE_CONTROL_SHUTDOWN, 0),
            (ServiceState::Stopping, RunState::StopRequested)
        );
        assert_eq!(signals::stop(), Stop::AfterResource);
    }
}
