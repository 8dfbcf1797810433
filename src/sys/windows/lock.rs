//! Pid files as locks. The holder keeps its file open against other writers, so a dead process's
//! file blocks nobody.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{ERROR_SHARING_VIOLATION, WAIT_TIMEOUT};
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ, SYNCHRONIZE};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW, WaitForSingleObject,
};

use super::{check, has_code};
pub use crate::sys::data::Attempt;

pub struct PidLock {
    _file: File,
    path: PathBuf,
}

fn pid_in(file: &File) -> Option<i32> {
    let mut text = String::new();
    file.take(32).read_to_string(&mut text).ok()?;
    text.trim().parse().ok()
}

/// The program of a live process, in lower case.
fn program_of(pid: i32) -> Option<String> {
    let (mut path, mut length) = ([0; 1024], 1024);
    // SAFETY: the new handle has no other owner, and the buffer is as long as is said.
    unsafe {
        let opened =
            check(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, 0, pid as u32))
                .ok()?;
        let process = OwnedHandle::from_raw_handle(opened);
        (WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT).then_some(())?;
        check(QueryFullProcessImageNameW(
            process.as_raw_handle(),
            0,
            path.as_mut_ptr(),
            &mut length,
        ))
        .ok()?;
    }
    Some(String::from_utf16_lossy(&path[..length as usize]).to_lowercase())
}

/// The Ruby agent closes its file, so its claim stands while its process does.
fn is_ruby_agent(pid: i32) -> bool {
    program_of(pid)
        .is_some_and(|program| program.ends_with("ruby.exe") && program.contains("puppet"))
}

impl PidLock {
    pub fn take(path: &Path) -> io::Result<Attempt> {
        let mut options = File::options();
        let mut file = match options
            .read(true)
            .write(true)
            .create(true)
            .share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE)
            .open(path)
        {
            Err(error) if has_code(&error, ERROR_SHARING_VIOLATION) => {
                return Ok(Attempt::HeldBy(Self::holder(path)));
            }
            opened => opened?,
        };
        if let Some(pid) = pid_in(&file).filter(|pid| is_ruby_agent(*pid)) {
            return Ok(Attempt::HeldBy(Some(pid)));
        }
        file.set_len(0).and_then(|()| file.rewind())?;
        file.write_all(std::process::id().to_string().as_bytes())?;
        Ok(Attempt::Taken(Self { _file: file, path: path.to_owned() }))
    }

    /// A directory cannot be locked here.
    pub fn take_read_only(_: &Path) -> Option<Attempt> {
        None
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The live process that a lock file names. It takes no lock, which could turn a starting run
    /// away.
    pub fn holder(path: &Path) -> Option<i32> {
        let is_agent = |program: String| program.contains("puppet") || program.contains("poppet");
        pid_in(&File::open(path).ok()?).filter(|pid| program_of(*pid).is_some_and(is_agent))
    }
}

impl Drop for PidLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
