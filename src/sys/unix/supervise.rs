//! A run in a process of its own, so that the agent stays small, survives its crash and can end it.
//!
//! The run is a fork. It hears of stops and timeouts through memory that the two share, and is told
//! to end if its supervisor dies.

use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use super::handlers::{self, shared};
use super::spawn::{self, Exit};
use super::{processes, threads};
use crate::sys::signals::{ABANDONED, STOPS};

/// Whether the new process starts from the top, with none of this one's memory. It then reads the
/// arguments and the settings for itself, and cannot have what was read from standard input.
pub const STARTS_AFRESH: bool = false;

/// In a run, the process that watches it; otherwise 0.
static SUPERVISOR: AtomicU32 = AtomicU32::new(0);

pub struct Supervised {
    pid: i32,
}

/// A forked process knows its work already.
pub fn errand() -> Option<String> {
    None
}

/// `None` in the new process, which must exit when its work is done. It is an error if there is a
/// second thread.
pub fn fork(_errand: &str) -> io::Result<Option<Supervised>> {
    shared().timed_out.store(false, SeqCst);
    shared().command.store(0, SeqCst);
    let supervisor = std::process::id();
    handlers::set_blocked(true);
    let forked = match threads::fork_alone() {
        Ok(0) => {
            become_run(supervisor);
            Ok(None)
        }
        Ok(pid) => Ok(Some(Supervised { pid })),
        Err(cause) => Err(cause),
    };
    handlers::set_blocked(false);
    forked
}

/// The kernel forgets the parent-death signal at each change of effective user or group, so this
/// must follow one.
pub(super) fn watch_supervisor_again() {
    let supervisor = SUPERVISOR.load(SeqCst);
    if supervisor == 0 {
        return;
    }
    // SAFETY: these take only numbers.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGALRM);
        if libc::getppid() as u32 != supervisor && !ABANDONED.load(SeqCst) {
            libc::raise(libc::SIGALRM);
        }
    }
}

fn become_run(supervisor: u32) {
    SUPERVISOR.store(supervisor, SeqCst);
    // SAFETY: these take only numbers and a static string.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGALRM);
        // The Ruby agent takes the lock from any process whose name does not look like its own.
        libc::prctl(libc::PR_SET_NAME, c"puppet-poppet".as_ptr());
        // A supervisor that died before the first call will send no signal.
        if libc::getppid() as u32 != supervisor || handlers::renew_self_pipe().is_err() {
            libc::_exit(1);
        }
    }
}

/// What ended a run that died, to follow "ended by".
pub fn cause_of_death(signal: i32) -> String {
    format!("signal {signal}")
}

impl Supervised {
    /// Passes on any request to stop, and tells whether the run has ended.
    pub fn poll(&mut self) -> io::Result<Option<Exit>> {
        let stops = STOPS.load(SeqCst);
        if shared().supervisor_stops.swap(stops, SeqCst) != stops {
            // Any handled signal wakes it, and this one means nothing else.
            processes::send(self.pid, libc::SIGCHLD);
        }
        let exit = spawn::reap(self.pid, libc::WNOHANG)?;
        let command = shared().command.load(SeqCst);
        if exit.is_some() && command > 0 {
            spawn::signal_family(command, libc::SIGKILL);
        }
        Ok(exit)
    }

    /// In place of [`Self::poll`], for a process that starts no command and works beside a run.
    pub fn has_ended(&self) -> bool {
        !matches!(spawn::reap(self.pid, libc::WNOHANG), Ok(None))
    }

    /// For such a process.
    pub fn stop(&self) {
        processes::send(self.pid, libc::SIGTERM);
    }

    /// Tells the run to end its command, report and exit.
    pub fn time_out(&self) {
        shared().timed_out.store(true, SeqCst);
        processes::send(self.pid, libc::SIGALRM);
    }

    pub fn kill(&self) {
        processes::send(self.pid, libc::SIGKILL);
    }

    pub fn reopen_logs(&self) {
        processes::send(self.pid, libc::SIGUSR2);
    }
}

/// Collects processes that were left to us, as they are when the agent is a container's first
/// process.
pub fn reap_orphans() {
    while matches!(spawn::reap(-1, libc::WNOHANG), Ok(Some(_))) {}
}
