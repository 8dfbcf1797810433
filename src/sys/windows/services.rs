//! The service manager, as its client.

use std::ffi::c_void;
use std::io;
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_SERVICE_CONTROL, ERROR_MORE_DATA, ERROR_SERVICE_ALREADY_RUNNING,
    ERROR_SERVICE_CANNOT_ACCEPT_CTRL, ERROR_SERVICE_DOES_NOT_EXIST, ERROR_SERVICE_NOT_ACTIVE,
    ERROR_SERVICE_SPECIFIC_ERROR,
};
use windows_sys::Win32::Storage::FileSystem::DELETE;
use windows_sys::Win32::System::Services::{
    self as scm, SC_HANDLE, SERVICE_NO_CHANGE, SERVICE_STATUS,
};

pub use super::as_service::serve;
use super::launch::quoted;
use super::{buffer, check, from_wide, has_code, syslog, wide};
use crate::sys::data::ServiceState::{
    Continuing, Paused, Pausing, Running, Starting, Stopped, Stopping,
};
pub use crate::sys::data::{ServiceState, StartType};
use crate::sys::{SERVICE_NAME, wait};

/// Whether the system has one service control manager, which the rest of this module asks.
pub const HAS_CONTROL_MANAGER: bool = true;

const POLL_EVERY: Duration = Duration::from_millis(50);
const RESTART_MILLISECONDS: u32 = 60_000;
/// As long as an exec may take by default. Windows would wait ten seconds.
const SHUTDOWN_MILLISECONDS: u32 = 300_000;
/// The most that each of the two queries may answer.
const CONFIG_ROOM: u32 = 8 << 10;
const LIST_ROOM: u32 = 256 << 10;

struct Handle(SC_HANDLE);

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is open, and closed once.
        unsafe { scm::CloseServiceHandle(self.0) };
    }
}

fn manager(access: u32) -> io::Result<Handle> {
    // SAFETY: it takes only null pointers.
    check(unsafe { scm::OpenSCManagerW(null(), null(), access) }).map(Handle)
}

fn open(name: &str, access: u32) -> io::Result<Handle> {
    let (manager, name) = (manager(scm::SC_MANAGER_CONNECT)?, wide(name)?);
    // SAFETY: the manager is open, and the name is NUL-terminated.
    check(unsafe { scm::OpenServiceW(manager.0, name.as_ptr(), access) }).map(Handle)
}

fn if_installed<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if has_code(&error, ERROR_SERVICE_DOES_NOT_EXIST) => Ok(None),
        result => result.map(Some),
    }
}

fn query(name: &str) -> io::Result<(ServiceState, SERVICE_STATUS)> {
    let (service, mut raw) = (open(name, scm::SERVICE_QUERY_STATUS)?, SERVICE_STATUS::default());
    // SAFETY: the service is open, and `raw` is a live value.
    check(unsafe { scm::QueryServiceStatus(service.0, &mut raw) })?;
    let states = [Stopped, Starting, Stopping, Running, Continuing, Pausing, Paused];
    let state = states.get((raw.dwCurrentState as usize).wrapping_sub(1));
    Ok((*state.ok_or_else(|| io::Error::other("it is in an unknown state"))?, raw))
}

/// `None` if there is no such service.
pub fn state(name: &str) -> io::Result<Option<ServiceState>> {
    if_installed(query(name).map(|(state, _)| state))
}

/// Asks for what leads from one state toward another. False if it cannot be asked just now.
fn nudge(name: &str, state: ServiceState, goal: ServiceState) -> io::Result<bool> {
    let send = |access: u32, control: u32| {
        let service = open(name, access)?;
        // SAFETY: the service is open, and the status goes to a live value.
        check(unsafe { scm::ControlService(service.0, control, &mut SERVICE_STATUS::default()) })
    };
    let asked = match (state, goal) {
        (Stopped, Running) => {
            let service = open(name, scm::SERVICE_START)?;
            // SAFETY: the service is open, and there are no arguments.
            check(unsafe { scm::StartServiceW(service.0, 0, null()) })
        }
        (Stopping, _) => return Ok(false),
        (_, Stopped) => send(scm::SERVICE_STOP, scm::SERVICE_CONTROL_STOP),
        (Pausing | Paused, Running) => {
            send(scm::SERVICE_PAUSE_CONTINUE, scm::SERVICE_CONTROL_CONTINUE)
        }
        (Running, Paused) => send(scm::SERVICE_PAUSE_CONTINUE, scm::SERVICE_CONTROL_PAUSE),
        _ => return Ok(false),
    };
    let passing =
        [ERROR_SERVICE_CANNOT_ACCEPT_CTRL, ERROR_SERVICE_NOT_ACTIVE, ERROR_SERVICE_ALREADY_RUNNING];
    match asked {
        Err(error) if passing.iter().any(|code| has_code(&error, *code)) => Ok(false),
        Err(error) if state != Running && has_code(&error, ERROR_INVALID_SERVICE_CONTROL) => {
            Ok(false)
        }
        asked => asked.map(|_| true),
    }
}

/// Waits for as long as the service shows progress within each `patience`.
pub fn bring_to(name: &str, goal: ServiceState, patience: Duration) -> io::Result<()> {
    // Asking first also starts a service whose death the manager has not noticed yet.
    let mut has_asked = goal == Running
        && query(name)?.0 == Running
        && nudge(name, Stopped, Running).unwrap_or(false);
    let (mut progress, mut deadline) = (None, None);
    loop {
        let (state, raw) = query(name)?;
        if state == goal {
            return Ok(());
        } else if state == Stopped && goal == Paused {
            return Err(io::Error::other("it is not running"));
        } else if state == Stopped && has_asked {
            let is_own = raw.dwWin32ExitCode == ERROR_SERVICE_SPECIFIC_ERROR;
            let code = if is_own { raw.dwServiceSpecificExitCode } else { raw.dwWin32ExitCode };
            return Err(io::Error::other(format!(
                "it stopped, with exit code {code}; see the Event Log"
            )));
        }
        has_asked = has_asked || nudge(name, state, goal)?;
        if progress.replace((state, raw.dwCheckPoint)) != progress {
            deadline = wait::after(patience.max(Duration::from_millis(raw.dwWaitHint.into())));
        } else if wait::has_passed(deadline) {
            return Err(io::Error::other(format!(
                "it is still {}, and shows no progress",
                state.name()
            )));
        }
        wait::sleep(POLL_EVERY)?;
    }
}

/// `None` if there is no such service.
pub fn start_type(name: &str) -> io::Result<Option<StartType>> {
    let Some(service) = if_installed(open(name, scm::SERVICE_QUERY_CONFIG))? else {
        return Ok(None);
    };
    let (mut config, mut is_delayed) = (buffer(CONFIG_ROOM), 0i32);
    // SAFETY: each buffer is as long as is said, and the first then holds this struct.
    let raw = unsafe {
        check(scm::QueryServiceConfigW(
            service.0,
            config.as_mut_ptr().cast(),
            CONFIG_ROOM,
            &mut 0,
        ))?;
        // Drivers have no such setting.
        let (level, size) =
            (scm::SERVICE_CONFIG_DELAYED_AUTO_START_INFO, size_of_val(&is_delayed) as u32);
        scm::QueryServiceConfig2W(service.0, level, (&raw mut is_delayed).cast(), size, &mut 0);
        (*config.as_ptr().cast::<scm::QUERY_SERVICE_CONFIGW>()).dwStartType
    };
    Ok(Some(match raw {
        scm::SERVICE_DEMAND_START => StartType::Manual,
        scm::SERVICE_DISABLED => StartType::Disabled,
        scm::SERVICE_AUTO_START if is_delayed != 0 => StartType::Delayed,
        _ => StartType::Automatic,
    }))
}

pub fn set_start_type(name: &str, wanted: StartType) -> io::Result<()> {
    let service = open(name, scm::SERVICE_CHANGE_CONFIG)?;
    let raw = match wanted {
        StartType::Automatic | StartType::Delayed => scm::SERVICE_AUTO_START,
        StartType::Manual => scm::SERVICE_DEMAND_START,
        StartType::Disabled => scm::SERVICE_DISABLED,
    };
    let (same, none) = (SERVICE_NO_CHANGE, null());
    // SAFETY: the service is open, and null leaves a setting as it is.
    check(unsafe {
        scm::ChangeServiceConfigW(
            service.0,
            same,
            raw,
            same,
            none,
            none,
            null_mut(),
            none,
            none,
            none,
            none,
        )
    })?;
    if start_type(name)? == Some(wanted) {
        return Ok(());
    }
    let (level, is_delayed) =
        (scm::SERVICE_CONFIG_DELAYED_AUTO_START_INFO, i32::from(wanted == StartType::Delayed));
    // SAFETY: the service is open, and this setting's struct is one BOOL.
    check(unsafe { scm::ChangeServiceConfig2W(service.0, level, (&raw const is_delayed).cast()) })
        .map(drop)
}

pub fn names() -> io::Result<Vec<String>> {
    let (manager, mut room) = (manager(scm::SC_MANAGER_ENUMERATE_SERVICE)?, buffer(LIST_ROOM));
    let (mut names, mut resume) = (Vec::new(), 0);
    loop {
        let (entries, mut count) = (room.as_mut_ptr().cast::<scm::ENUM_SERVICE_STATUSW>(), 0);
        let (kinds, states) = (scm::SERVICE_WIN32, scm::SERVICE_STATE_ALL);
        // SAFETY: the buffer is as long as is said, and then holds `count` entries and their
        // strings.
        let listed = unsafe {
            let listed = check(scm::EnumServicesStatusW(
                manager.0,
                kinds,
                states,
                entries,
                LIST_ROOM,
                &mut 0,
                &mut count,
                &mut resume,
            ));
            names.extend((0..count as usize).map(|at| from_wide((*entries.add(at)).lpServiceName)));
            listed
        };
        match listed {
            Err(error) if has_code(&error, ERROR_MORE_DATA) && count > 0 => {}
            listed => return listed.map(|_| names),
        }
    }
}

/// Registers this program, with these arguments, to start at boot as LocalSystem.
pub fn install(arguments: &[String]) -> io::Result<()> {
    let words: String =
        arguments.iter().map(|word| format!(" {}", quoted(word.as_ref()))).collect();
    // Always in quotes, or Windows would try C:\Program.exe first.
    let image = wide(format!("\"{}\"{words}", std::env::current_exe()?.display()))?;
    let (name, title) = (wide(SERVICE_NAME)?, wide("poppet Puppet agent")?);
    let mut description =
        wide("Fetches this node's catalog from the Puppet server and applies it.")?;
    let manager = manager(scm::SC_MANAGER_CREATE_SERVICE)?;
    syslog::register()?;
    // SAFETY: the manager is open, the strings are NUL-terminated, and null asks for the default.
    unsafe {
        let service = Handle(check(scm::CreateServiceW(
            manager.0,
            name.as_ptr(),
            title.as_ptr(),
            scm::SERVICE_CHANGE_CONFIG | scm::SERVICE_START,
            scm::SERVICE_WIN32_OWN_PROCESS,
            scm::SERVICE_AUTO_START,
            scm::SERVICE_ERROR_NORMAL,
            image.as_ptr(),
            null(),
            null_mut(),
            null(),
            null(),
            null(),
        ))?);
        let description = scm::SERVICE_DESCRIPTIONW { lpDescription: description.as_mut_ptr() };
        let mut restart =
            scm::SC_ACTION { Type: scm::SC_ACTION_RESTART, Delay: RESTART_MILLISECONDS };
        let recovery = scm::SERVICE_FAILURE_ACTIONSW {
            cActions: 1,
            lpsaActions: &mut restart,
            ..Default::default()
        };
        let shutdown =
            scm::SERVICE_PRESHUTDOWN_INFO { dwPreshutdownTimeout: SHUTDOWN_MILLISECONDS };
        let more: [(u32, *const c_void); 3] = [
            (scm::SERVICE_CONFIG_DESCRIPTION, (&raw const description).cast()),
            (scm::SERVICE_CONFIG_FAILURE_ACTIONS, (&raw const recovery).cast()),
            (scm::SERVICE_CONFIG_PRESHUTDOWN_INFO, (&raw const shutdown).cast()),
        ];
        more.into_iter().try_for_each(|(level, value)| {
            check(scm::ChangeServiceConfig2W(service.0, level, value)).map(drop)
        })
    }
}

pub fn uninstall() -> io::Result<()> {
    let service = open(SERVICE_NAME, DELETE)?;
    // SAFETY: the service is open.
    check(unsafe { scm::DeleteService(service.0) })?;
    syslog::unregister()
}
