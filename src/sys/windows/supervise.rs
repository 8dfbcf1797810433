//! A run in a process of its own: this program again, with the same arguments and an errand. It
//! dies with its supervisor.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK,
};
use windows_sys::Win32::System::Threading::INFINITE;

use super::handlers::TIME_OUT;
use super::launch::{self, Process, Start, quoted};
use super::poll;
use super::spawn::{self, Exit};
use crate::sys::signals::{STOPS, SUSPENDED};

/// Whether the new process starts from the top, with none of this one's memory. It then reads the
/// arguments and the settings for itself, and cannot have what was read from standard input.
pub const STARTS_AFRESH: bool = true;

const ERRAND: &str = "POPPET_ERRAND";
/// A run's own exit codes are below this.
const FIRST_CRASH_CODE: u32 = 16;

/// The current run is to stop, though the agent goes on.
pub(super) static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Supervised {
    process: Process,
    orders: File,
    stops_told: u8,
}

/// The work that this process was started for, if it is a run.
pub fn errand() -> Option<String> {
    std::env::var(ERRAND).ok()
}

/// Never `None`: the new process starts from the top, and finds its [`errand`].
pub fn fork(errand: &str) -> io::Result<Option<Supervised>> {
    INTERRUPTED.store(false, SeqCst);
    let variables = std::env::vars_os().chain([(ERRAND.into(), errand.into())]);
    let environment: Vec<OsString> =
        variables.map(|(name, value)| [name, value].join("=".as_ref())).collect();
    let ((their_orders, orders), null) = (spawn::pipe()?, File::options().write(true).open("NUL")?);
    // A service has neither output.
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let [stdout, stderr] = [stdout.as_handle(), stderr.as_handle()]
        .map(|output| if output.as_raw_handle().is_null() { null.as_handle() } else { output });
    let start = Start {
        program: &std::env::current_exe()?,
        line: std::env::args_os().map(|word| quoted(&word)).collect::<Vec<_>>().join(" ").into(),
        environment: &environment,
        cwd: None,
        streams: [their_orders.as_handle(), stdout, stderr],
        flags: 0,
        // Its commands are in jobs of their own, which it holds.
        job_limits: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK,
    };
    let process = start.launch()?;
    let watched = process.handle.try_clone()?;
    std::thread::Builder::new().spawn(move || {
        let _ = launch::wait_for(&watched, INFINITE);
        poll::wake();
    })?;
    Ok(Some(Supervised { process, orders, stops_told: 0 }))
}

/// What ended a run that died, to follow "ended by".
pub fn cause_of_death(status: i32) -> String {
    format!("status {status:#X}")
}

impl Supervised {
    /// A run that has ended needs no more orders.
    fn order(&self, order: u8) {
        let _ = (&self.orders).write_all(&[order]);
    }

    /// Passes on any request to stop, and tells whether the run has ended.
    pub fn poll(&mut self) -> io::Result<Option<Exit>> {
        let stops = STOPS
            .load(SeqCst)
            .max((INTERRUPTED.load(SeqCst) || SUSPENDED.load(SeqCst)).into())
            .min(TIME_OUT - 1);
        if stops > self.stops_told {
            self.stops_told = stops;
            self.order(stops);
        }
        let exit = |code: u32| {
            if code < FIRST_CRASH_CODE {
                Exit::Code(code as i32)
            } else {
                Exit::Signal(code as i32)
            }
        };
        Ok(launch::wait_for(&self.process.handle, 0)?.map(exit))
    }

    pub fn has_ended(&self) -> bool {
        !matches!(launch::wait_for(&self.process.handle, 0), Ok(None))
    }

    pub fn stop(&self) {
        self.order(1);
    }

    /// Tells the run to end its command, report and exit.
    pub fn time_out(&self) {
        self.order(TIME_OUT);
    }

    pub fn kill(&self) {
        self.process.end();
    }

    /// Each run opens the logs afresh.
    pub fn reopen_logs(&self) {}
}

/// No process is ever left to us here.
pub fn reap_orphans() {}
