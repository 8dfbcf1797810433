//! The Event Log, which is this platform's system log.

use std::io;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use windows_sys::Win32::System::EventLog::{
    EVENTLOG_ERROR_TYPE, EVENTLOG_INFORMATION_TYPE, EVENTLOG_WARNING_TYPE, RegisterEventSourceW,
    ReportEventW,
};

use super::registry::{Data, Key};
use super::wide;
use crate::sys::SERVICE_NAME;

/// What `logdest` calls it.
pub const NAMES: &[&str] = &["syslog", "eventlog"];

/// A longer one is refused.
const LONGEST_MESSAGE: usize = 31_000;

static SOURCE: LazyLock<usize> = LazyLock::new(|| {
    // SAFETY: the name is NUL-terminated. The handle is never closed.
    wide(SERVICE_NAME)
        .map_or(0, |name| unsafe { RegisterEventSourceW(null(), name.as_ptr()) } as usize)
});

fn source_key() -> Key {
    let path = format!(r"SYSTEM\CurrentControlSet\Services\EventLog\Application\{SERVICE_NAME}");
    Key::of_machine(&path)
}

/// The messages are those of Windows's own EventCreate.exe, each of which shows its text as it is.
pub(super) fn register() -> io::Result<()> {
    let key = source_key();
    key.create()?;
    key.set("EventMessageFile", &Data::Expand(r"%SystemRoot%\System32\EventCreate.exe".into()))?;
    key.set(
        "TypesSupported",
        &Data::Dword(
            (EVENTLOG_ERROR_TYPE | EVENTLOG_WARNING_TYPE | EVENTLOG_INFORMATION_TYPE).into(),
        ),
    )
}

pub(super) fn unregister() -> io::Result<()> {
    if source_key().exists()? { source_key().remove() } else { Ok(()) }
}

/// `severity` is syslog's. The event ids are the Ruby agent's.
pub fn send(_facility: u8, severity: u8, line: &str) -> io::Result<()> {
    let (kind, id) = match severity {
        5.. => (EVENTLOG_INFORMATION_TYPE, 1),
        4 => (EVENTLOG_WARNING_TYPE, 2),
        ..4 => (EVENTLOG_ERROR_TYPE, 3),
    };
    let Ok(line) = wide(&line[..line.floor_char_boundary(LONGEST_MESSAGE)]) else { return Ok(()) };
    // SAFETY: it is one NUL-terminated string, and a source that could not be opened only fails the
    // call.
    unsafe { ReportEventW(*SOURCE as _, kind, 0, id, null_mut(), 1, 0, &line.as_ptr(), null()) };
    Ok(())
}
