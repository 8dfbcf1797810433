//! Being a daemon, which here is being a service or staying in the console.

use std::io;
use std::process::Command;
use std::time::Duration;

use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, GetCurrentProcess, HIGH_PRIORITY_CLASS, IDLE_PRIORITY_CLASS,
    NORMAL_PRIORITY_CLASS, SetPriorityClass,
};

pub use super::as_service::notify;
use super::lock::PidLock;
pub use crate::sys::data::News;

/// How the log says that the daemon was told to stop.
pub const STOP_NOTICE: &str = "Asked to stop; exiting";

/// As the Ruby agent does on Windows, it stays where it was started.
pub fn detach(_: Option<&mut PidLock>) -> io::Result<()> {
    Ok(())
}

pub fn replace_process(_: &mut Command) -> io::Error {
    crate::base::error::Error::unsupported("replacing a process on Windows").into()
}

pub fn set_niceness(niceness: i32) -> io::Result<()> {
    let class = match niceness {
        ..0 => HIGH_PRIORITY_CLASS,
        0 => NORMAL_PRIORITY_CLASS,
        1..19 => BELOW_NORMAL_PRIORITY_CLASS,
        19.. => IDLE_PRIORITY_CLASS,
    };
    // SAFETY: it takes only numbers.
    super::check(unsafe { SetPriorityClass(GetCurrentProcess(), class) }).map(drop)
}

pub fn watchdog_interval() -> Option<Duration> {
    None
}
