//! The one run state. Signals set it on Unix, and service controls on Windows; either then wakes
//! whatever is waiting.
//!
//! It is static because a signal handler can reach nothing else. Nothing happens when it is set:
//! the daemon and the run ask for it at the points where they can act on it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8};

use super::handlers;
pub use super::handlers::install;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    Running,
    /// No run may start.
    Paused,
    RestartRequested,
    StopRequested,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    No,
    AfterResource,
    /// A second signal, `runtimeout`, or the death of the supervising process.
    Now,
}

/// Seconds that an abandoned run has to end its command and report, before it ends itself.
pub const LAST_WORDS: u32 = 20;

pub(super) static STOPS: AtomicU8 = AtomicU8::new(0);
/// The run has timed out, or lost its supervisor.
pub(super) static ABANDONED: AtomicBool = AtomicBool::new(false);
pub(super) static RESTART: AtomicBool = AtomicBool::new(false);
pub(super) static RUN_NOW: AtomicBool = AtomicBool::new(false);
pub(super) static REOPEN_LOGS: AtomicBool = AtomicBool::new(false);
pub(super) static PAUSED: AtomicBool = AtomicBool::new(false);
/// The machine is going to sleep.
pub(super) static SUSPENDED: AtomicBool = AtomicBool::new(false);

pub fn stop() -> Stop {
    match STOPS.load(SeqCst).max(handlers::supervisor_stops()) {
        _ if ABANDONED.load(SeqCst) => Stop::Now,
        0 => Stop::No,
        1 => Stop::AfterResource,
        _ => Stop::Now,
    }
}

/// Whether this is a run whose supervising process has died.
pub fn is_orphaned() -> bool {
    ABANDONED.load(SeqCst) && !handlers::has_timed_out()
}

/// Why the run is ending early, to follow "because".
pub fn stop_reason() -> &'static str {
    match (handlers::has_timed_out(), ABANDONED.load(SeqCst)) {
        (true, _) => "the run took longer than runtimeout",
        (_, true) => "the agent was killed",
        _ => "the agent was asked to stop",
    }
}

pub fn run_state() -> RunState {
    match (stop(), RESTART.load(SeqCst)) {
        (Stop::No, false) if PAUSED.load(SeqCst) || SUSPENDED.load(SeqCst) => RunState::Paused,
        (Stop::No, false) => RunState::Running,
        (Stop::No, true) => RunState::RestartRequested,
        _ => RunState::StopRequested,
    }
}

pub fn cancel_restart() {
    RESTART.store(false, SeqCst);
}

pub fn take_run_request() -> bool {
    RUN_NOW.swap(false, SeqCst)
}

pub fn take_reopen_request() -> bool {
    REOPEN_LOGS.swap(false, SeqCst)
}
