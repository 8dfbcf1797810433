//! Pid files as locks. The kernel holds the lock, so a dead process's file blocks nobody.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::processes::Process;
pub use crate::sys::data::Attempt;

pub struct PidLock {
    file: File,
    path: PathBuf,
    owner: u32,
}

/// Takes a kernel lock on an open file. False if another process has it.
pub(super) fn try_lock(file: &File) -> io::Result<bool> {
    // SAFETY: the descriptor is open.
    match super::check(unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) }) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
        locked => locked.map(|_| true),
    }
}

fn pid_in(file: &File) -> Option<i32> {
    let mut text = String::new();
    file.take(32).read_to_string(&mut text).ok()?;
    text.trim().parse().ok()
}

/// The Ruby agent takes no kernel lock, so its claim stands while its process does.
fn is_ruby_agent(pid: i32) -> bool {
    Process::find(pid).is_some_and(|process| {
        process.is_ruby() && process.arguments().iter().any(|word| word.contains("puppet"))
    })
}

fn is_named_as_an_agent(pid: i32) -> bool {
    let Some(process) = Process::find(pid) else { return false };
    let arguments = process.arguments();
    let Some(program) = arguments.first() else { return false };
    let name = program.rsplit('/').next().unwrap_or(program);
    name.contains("puppet") || name.contains("poppet")
}

impl PidLock {
    pub fn take(path: &Path) -> io::Result<Attempt> {
        loop {
            let file = File::options()
                .read(true)
                .write(true)
                .create(true)
                .mode(0o644)
                .custom_flags(libc::O_NOFOLLOW)
                .open(path)?;
            let locked = try_lock(&file)?;
            let pid = pid_in(&file);
            if !locked || pid.is_some_and(is_ruby_agent) {
                return Ok(Attempt::HeldBy(pid));
            }
            // The last holder may have removed the file between our open and our lock.
            if fs::metadata(path).map(|named| named.ino()).ok() == Some(file.metadata()?.ino()) {
                let mut lock = Self { file, path: path.to_owned(), owner: 0 };
                lock.assign(std::process::id())?;
                return Ok(Attempt::Taken(lock));
            }
        }
    }

    /// On a read-only or full file system, locks the nearest directory instead. `None` if that is
    /// not the trouble.
    pub fn take_read_only(path: &Path) -> Option<Attempt> {
        let file = path.ancestors().skip(1).find_map(|directory| File::open(directory).ok())?;
        // SAFETY: zeroes are a valid `statvfs`, and the descriptor is open.
        let space = unsafe {
            let mut space: libc::statvfs = std::mem::zeroed();
            (libc::fstatvfs(file.as_raw_fd(), &mut space) == 0).then_some(space)?
        };
        if space.f_flag & libc::ST_RDONLY == 0 && space.f_bavail > 0 {
            return None;
        }
        Some(if try_lock(&file).ok()? {
            Attempt::Taken(Self { file, path: PathBuf::new(), owner: 0 })
        } else {
            Attempt::HeldBy(None)
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn assign(&mut self, owner: u32) -> io::Result<()> {
        self.owner = owner;
        let text = owner.to_string();
        self.file
            .write_all_at(text.as_bytes(), 0)
            .and_then(|()| self.file.set_len(text.len() as u64))
    }

    /// The live process that a lock file names. It takes no lock, which could turn a starting run
    /// away.
    pub fn holder(path: &Path) -> Option<i32> {
        let pid = pid_in(&File::open(path).ok()?)?;
        if is_named_as_an_agent(pid) || is_ruby_agent(pid) { Some(pid) } else { None }
    }
}

impl Drop for PidLock {
    fn drop(&mut self) {
        // A forked run closes its copy of the daemon's lock, and must leave the file.
        if self.owner == std::process::id() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
