//! Waiting that a signal can end.
//!
//! Every wait in the agent goes through here, so that a request to stop is seen wherever the agent
//! is. Whether a wait gives up depends on two things that are both the process's: the [`Stop`] that
//! has arrived, and the [`Patience`] with which it is held off, as a signal mask holds off a
//! signal.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use super::poll::{Watch, in_background, poll};
use super::signals::{self, Stop};
use crate::base::error::{Error, ErrorKind};

/// After a stop, a resource whose server says nothing for this long is not going to finish.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

/// How waits take a request to stop.
#[derive(Clone, Copy)]
pub enum Patience {
    /// They end at once.
    None,
    /// Inside a resource: they go on, unless the stop is [`Stop::Now`].
    FinishResource,
    /// They go on for this long after the stop is seen.
    For(Duration),
    /// What `For` becomes once the stop is seen.
    Until(Instant),
}

/// Signal state, like the stop that it holds off: a process is either at a point where it may end,
/// or it is not.
static PATIENCE: Mutex<Patience> = Mutex::new(Patience::None);

fn patience() -> MutexGuard<'static, Patience> {
    PATIENCE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn with_patience<T>(wanted: Patience, work: impl FnOnce() -> T) -> T {
    let before = std::mem::replace(&mut *patience(), wanted);
    let result = work();
    *patience() = before;
    result
}

/// An error if waiting must end now; otherwise the time, if any, at which it must.
pub fn check_stop() -> Result<Option<Instant>, Error> {
    let stop = signals::stop();
    if stop == Stop::No {
        return Ok(None);
    }
    let mut patience = patience();
    if let Patience::For(grace) = *patience {
        *patience = Patience::Until(Instant::now() + grace);
    }
    match *patience {
        Patience::FinishResource if stop == Stop::AfterResource => Ok(None),
        Patience::Until(end) if Instant::now() < end => Ok(Some(end)),
        _ => Err(stopped()),
    }
}

fn stopped() -> Error {
    Error::of(ErrorKind::Stopped, format!("gave up because {}", signals::stop_reason()))
}

/// The moment after `duration`, or none if that is too far off to represent.
pub fn after(duration: Duration) -> Option<Instant> {
    Instant::now().checked_add(duration)
}

pub fn earliest(deadlines: impl IntoIterator<Item = Option<Instant>>) -> Option<Instant> {
    deadlines.into_iter().flatten().min()
}

pub fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// Waits for a descriptor. The error is `TimedOut`, or carries [`ErrorKind::Stopped`].
pub fn until_ready(watch: Watch, deadline: Option<Instant>) -> io::Result<()> {
    let mut silent_until = None;
    loop {
        let patient_until = check_stop()?;
        if patient_until.is_none() && signals::stop() != Stop::No {
            silent_until = silent_until.or(after(LONGEST_SILENCE));
        }
        if poll(&[watch], earliest([deadline, patient_until, silent_until])) {
            return Ok(());
        } else if has_passed(deadline) {
            return Err(io::ErrorKind::TimedOut.into());
        } else if has_passed(silent_until) {
            return Err(stopped().into());
        }
    }
}

/// Use this, not `std::thread::sleep`, so that the agent can be stopped.
pub fn sleep(duration: Duration) -> Result<(), Error> {
    let deadline = after(duration);
    while !has_passed(deadline) {
        poll(&[], earliest([deadline, check_stop()?]));
    }
    Ok(())
}
