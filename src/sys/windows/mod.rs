//! Windows, through its API. `sys` passes on all that is public here, and `unix` must have the
//! same.

mod absent;
mod access_list;
pub mod accounts;
mod as_service;
pub mod clock;
pub mod daemon;
pub mod dns;
pub mod files;
pub(super) mod handlers;
pub mod host;
mod launch;
pub mod layout;
pub mod lock;
pub mod machine;
pub mod net;
pub(super) mod output;
pub mod paths;
pub mod place;
pub(super) mod poll;
pub mod registry;
mod security;
pub mod services;
pub mod shell;
pub mod spawn;
pub mod staged;
pub mod supervise;
pub mod syslog;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

pub use absent::{changes, identity, interfaces, kernel, processes};
use security::Descriptor;
use windows_sys::Win32::Storage::FileSystem::{CreateDirectoryW, FILE_WRITE_ATTRIBUTES};
use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, SetConsoleMode,
};

pub const LINE_END: &[u8] = b"\r\n";
/// Whether a terminal that sets no TERM can be expected to redraw a line.
pub const UNNAMED_TERMINAL_REDRAWS: bool = true;
/// Between the directories in PATH.
pub const PATH_SEPARATOR: &str = ";";
/// The endings of PATHEXT that CreateProcess can start.
const PROGRAM_ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];
/// The bit that lets ordinary users read.
const PUBLIC: u32 = 0o004;

/// Windows has none.
pub fn umask() -> u32 {
    0
}

/// Turns a false or zero result into the thread's last error.
fn check<T: Default + PartialEq>(result: T) -> io::Result<T> {
    if result == T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// For the calls that return their error.
fn check_code(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}

fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

/// With its final NUL.
fn wide(text: impl AsRef<OsStr>) -> io::Result<Vec<u16>> {
    if text.as_ref().as_encoded_bytes().contains(&0) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it holds a NUL character"));
    }
    Ok(text.as_ref().encode_wide().chain([0]).collect())
}

/// # Safety
/// `text` is null, or points to a NUL-terminated string.
unsafe fn from_wide(text: *const u16) -> String {
    let units = (0..).map_while(|at| {
        // SAFETY: the caller's promise; nothing past the NUL is read.
        unsafe { text.as_ref().map(|_| text.add(at).read()) }.filter(|unit| *unit != 0)
    });
    String::from_utf16_lossy(&units.collect::<Vec<_>>())
}

/// Room for a struct of this many bytes, aligned for any.
fn buffer(bytes: u32) -> Vec<u64> {
    vec![0; bytes as usize / size_of::<u64>() + 1]
}

pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Opens a file for appending. A new one inherits its directory's rights.
pub fn open_to_append(path: &Path, _mode: u32) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

/// Makes a directory that only administrators can write to, and any missing parents. `mode` says
/// whether users may read.
pub fn make_directory(path: &Path, mode: u32) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        make_directory(parent, 0o755)?;
    }
    let (name, rights) =
        (wide(path)?, Descriptor::parse(&access_list::own(mode & PUBLIC != 0, true)?)?);
    // SAFETY: the name is NUL-terminated, and the descriptor outlives the call.
    match check(unsafe { CreateDirectoryW(name.as_ptr(), &rights.attributes()) }) {
        // Another process made it first, and it matters whose.
        Err(_) if path.is_dir() => refuse_planted(path),
        made => made.map(drop),
    }
}

/// For the agent's own files. `mode` says only whether ordinary users may read.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    Descriptor::parse(&access_list::own(mode & PUBLIC != 0, path.is_dir())?)?
        .protect(&security::open_to_protect(path)?)
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file()
        && path
            .extension()
            .is_some_and(|it| PROGRAM_ENDINGS.iter().any(|end| it.eq_ignore_ascii_case(end)))
}

/// The program that this path stands for in a command, where its ending may be left out.
pub fn program_at(path: PathBuf) -> Option<PathBuf> {
    let completed = PROGRAM_ENDINGS.map(|ending| path.with_added_extension(ending));
    [path].into_iter().chain(completed).find(|program| is_executable(program))
}

fn system_root() -> PathBuf {
    std::env::var_os("SystemRoot").map_or_else(|| r"C:\Windows".into(), PathBuf::from)
}

pub fn system_path() -> [PathBuf; 2] {
    ["System32", r"System32\WindowsPowerShell\v1.0"].map(|directory| system_root().join(directory))
}

/// Whether escape codes will be obeyed. A console must be asked to.
pub fn is_terminal(stream: impl AsRawHandle) -> bool {
    let (console, mut mode) = (stream.as_raw_handle(), 0);
    // SAFETY: `mode` is a live value, and a handle that is no console only fails the call.
    unsafe {
        GetConsoleMode(console, &mut mode) != 0
            && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0
    }
}

pub fn touch(path: &Path) -> io::Result<()> {
    fs::OpenOptions::new()
        .access_mode(FILE_WRITE_ATTRIBUTES)
        .open(path)?
        .set_modified(std::time::SystemTime::now())
}

/// NTFS journals a name with its file.
pub fn sync_directory(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Any user may make directories in ProgramData, so what an administrator is about to trust must
/// not be theirs.
pub fn refuse_planted(path: &Path) -> io::Result<()> {
    path.ancestors().try_for_each(|part| match security::refuse_foreign(part) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        checked => checked,
    })
}
