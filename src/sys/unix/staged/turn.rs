//! Taking turns at a file with other runs.
//!
//! The lock is the kernel's, so a dead process holds none. Anyone who can read a file can lock it,
//! so the wait is bounded, and an edit never relies on the lock alone.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::sys::unix::{check, lock, open_without_waiting};
use crate::sys::wait;

/// Far longer than another run takes to save a file.
const PATIENCE: Duration = Duration::from_secs(5);
/// So that a lock that is never given back does not cost each resource the whole wait.
const WORN_PATIENCE: Duration = Duration::from_millis(50);
/// For a program that had opened a file before it was replaced.
const GRACE: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(1);

static HAS_WAITED_IN_VAIN: AtomicBool = AtomicBool::new(false);

/// One wait, which may span several files that have one name in turn.
pub struct Queue(Option<Instant>);

impl Queue {
    pub fn join() -> Self {
        let is_worn = HAS_WAITED_IN_VAIN.load(Ordering::Relaxed);
        Self(wait::after(if is_worn { WORN_PATIENCE } else { PATIENCE }))
    }

    /// Waits a moment. False once it has been long enough.
    pub fn pause(&self) -> io::Result<bool> {
        if wait::has_passed(self.0) {
            HAS_WAITED_IN_VAIN.store(true, Ordering::Relaxed);
            return Ok(false);
        }
        wait::sleep(PAUSE)?;
        Ok(true)
    }
}

/// Locks it, unless another process has. Some network file systems have no locks.
pub fn is_ours(file: &File) -> bool {
    lock::try_lock(file).unwrap_or(true)
}

/// Waits a moment for other programs to close a file that has lost its name.
pub fn await_others(file: &File) {
    let deadline = wait::after(GRACE);
    while is_open_elsewhere(file) && !wait::has_passed(deadline) && wait::sleep(PAUSE).is_ok() {}
}

/// The kernel grants a write lease only on a file that nobody else has open.
fn is_open_elsewhere(file: &File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    let control = |command, value: libc::c_int| {
        // SAFETY: these commands take plain numbers.
        check(unsafe { libc::fcntl(file.as_raw_fd(), command, value) })
    };
    // A broken lease would send SIGIO, which kills. SIGURG is ignored.
    let leased = control(F_SETSIG, libc::SIGURG)
        .and_then(|_| control(libc::F_SETLEASE, libc::F_WRLCK))
        .and_then(|_| control(libc::F_SETLEASE, libc::F_UNLCK));
    leased.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}

/// A turn at something that is changed through a command, for which a file or directory stands.
pub struct Turn {
    _locked: Option<File>,
}

impl Turn {
    /// There is nothing to wait for at a path that cannot be opened.
    pub fn at(path: &Path) -> io::Result<Self> {
        let (file, queue) = (open_without_waiting(path).ok(), Queue::join());
        while file.as_ref().is_some_and(|file| !is_ours(file)) && queue.pause()? {}
        Ok(Self { _locked: file })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Scratch;

    #[test]
    fn another_opener_of_a_file_is_seen() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let path = scratch.path.join("file");
        let (ours, _theirs) = (File::create(&path).unwrap(), File::open(&path).unwrap());
        assert!(is_open_elsewhere(&ours));
    }
}
