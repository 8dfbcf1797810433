//! Taking turns at a file with other runs.
//!
//! The lock is the kernel's, so a dead process holds none. Anyone who can read a file can lock it,
//! so the wait is bounded, and an edit never relies on the lock alone.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::sys::unix::{lock, open_without_waiting};
use crate::sys::wait;

/// Far longer than another run takes to save a file.
const PATIENCE: Duration = Duration::from_secs(5);
/// So that a lock that is never given back does not cost each resource the whole wait.
const WORN_PATIENCE: Duration = Duration::from_millis(50);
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
