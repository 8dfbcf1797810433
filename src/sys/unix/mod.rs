//! Linux, through libc. `sys` passes on all that is public here, and `windows` must have the same.

mod absent;
pub mod accounts;
pub(super) mod handlers;
mod keeper;
pub(super) mod output;
pub(super) mod poll;
mod threads;

pub mod changes;
pub mod clock;
pub mod daemon;
pub mod dns;
pub mod files;
pub mod host;
pub mod identity;
pub mod interfaces;
pub mod kernel;
pub mod layout;
pub mod lock;
pub mod net;
pub mod paths;
pub mod place;
pub mod processes;
pub mod shell;

pub mod spawn;
pub mod staged;
pub mod supervise;
pub mod syslog;

use std::ffi::{CStr, CString, OsStr, c_char};
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub use absent::{machine, registry, services};

pub const LINE_END: &[u8] = b"\n";
/// Whether a terminal that sets no TERM can be expected to redraw a line.
pub const UNNAMED_TERMINAL_REDRAWS: bool = false;
/// Between the directories in PATH.
pub const PATH_SEPARATOR: &str = ":";

/// Turns libc's -1 into the error in errno.
fn check<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn c_string(text: impl AsRef<OsStr>) -> io::Result<CString> {
    CString::new(text.as_ref().as_bytes())
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, "it holds a NUL byte"))
}

/// # Safety
/// `text` is null, or points to a NUL-terminated string.
unsafe fn from_c_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// The reading and the writing end, both closed on exec.
fn pipe(flags: libc::c_int) -> io::Result<(File, File)> {
    let mut ends = [0; 2];
    // SAFETY: `ends` has room for the two descriptors.
    check(unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | flags) })?;
    // SAFETY: both are new, and nothing else owns them.
    Ok(unsafe { (OwnedFd::from_raw_fd(ends[0]).into(), OwnedFd::from_raw_fd(ends[1]).into()) })
}

/// Opens a file for reading without hanging on a FIFO.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// The bits that a user's new files go without.
pub fn umask() -> u32 {
    // SAFETY: it takes only numbers. The mask can be read only by setting it, and is put back.
    unsafe {
        let mask = libc::umask(0o077);
        libc::umask(mask);
        mask
    }
}

/// Opens a file for appending. A new one gets `mode`.
pub fn open_to_append(path: &Path, mode: u32) -> io::Result<File> {
    File::options().append(true).create(true).mode(mode).open(path)
}

/// Makes a directory with exactly `mode`, and any missing parents. One that exists is left as it
/// is.
pub fn make_directory(path: &Path, mode: u32) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        make_directory(parent, 0o755)?;
    }
    match fs::DirBuilder::new().mode(mode).create(path) {
        Err(_) if path.is_dir() => Ok(()),
        made => made.and_then(|()| set_mode(path, mode)),
    }
}

pub fn is_executable(path: &Path) -> bool {
    // SAFETY: the path is a NUL-terminated string.
    path.is_file()
        && c_string(path).is_ok_and(|path| unsafe { libc::access(path.as_ptr(), libc::X_OK) } == 0)
}

/// For the agent's own files, whose paths can be trusted.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

/// The program that this path stands for in a command.
pub fn program_at(path: PathBuf) -> Option<PathBuf> {
    is_executable(&path).then_some(path)
}

/// Cron gives a PATH without the system's own tools.
pub fn system_path() -> [PathBuf; 6] {
    ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"]
        .map(PathBuf::from)
}

/// Whether escape codes will be obeyed.
pub fn is_terminal(stream: impl IsTerminal) -> bool {
    stream.is_terminal()
}

pub fn touch(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(std::time::SystemTime::now())
}

/// Makes the names in a directory survive a loss of power.
pub fn sync_directory(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Here only root can write where root's own files are looked for.
pub fn refuse_planted(_: &Path) -> io::Result<()> {
    Ok(())
}
