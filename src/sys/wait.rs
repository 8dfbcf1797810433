//! Waiting that a signal can end.

use std::cell::Cell;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::time::{Duration, Instant};

use super::signals::{self, Stop};
use crate::error::{Error, ErrorKind};

/// After a stop, a resource whose server says nothing for this long is not going to finish.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

/// A descriptor to wait on.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Watch(libc::pollfd);

impl Watch {
    pub fn readable(source: &impl AsFd) -> Self {
        Self(libc::pollfd { fd: source.as_fd().as_raw_fd(), events: libc::POLLIN, revents: 0 })
    }

    pub fn writable(sink: &impl AsFd) -> Self {
        Self(libc::pollfd { events: libc::POLLOUT, ..Self::readable(sink).0 })
    }
}

/// Sleeps until a descriptor is ready, a signal comes or the deadline passes. True if a descriptor is ready.
pub fn poll(watches: &[Watch], deadline: Option<Instant>) -> bool {
    let wake = Watch(libc::pollfd { fd: signals::self_pipe(), events: libc::POLLIN, revents: 0 });
    let mut all = [&[wake], watches].concat();
    let milliseconds = deadline.map_or(-1, |deadline| {
        let left = deadline.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
        i32::try_from(left).unwrap_or(i32::MAX)
    });
    // SAFETY: `Watch` is a `pollfd`, and the count is the vector's.
    unsafe { libc::poll(all.as_mut_ptr().cast(), all.len() as _, milliseconds) };
    if all[0].0.revents != 0 {
        let mut spent = [0u8; 64];
        // SAFETY: the buffer is as long as is said.
        unsafe { libc::read(wake.0.fd, spent.as_mut_ptr().cast(), spent.len()) };
    }
    all[1..].iter().any(|watch| watch.0.revents != 0)
}

/// How waits take a request to stop.
#[derive(Clone, Copy)]
pub enum Patience {
    /// They end at once.
    None,
    /// Inside a resource: they go on, unless the stop is [`Stop::Now`].
    FinishResource,
    /// They go on for this long after the stop is seen.
    For(Duration),
    Until(Instant),
}

thread_local!(static PATIENCE: Cell<Patience> = const { Cell::new(Patience::None) });

pub fn with_patience<T>(patience: Patience, work: impl FnOnce() -> T) -> T {
    let before = PATIENCE.replace(patience);
    let result = work();
    PATIENCE.set(before);
    result
}

/// An error if waiting must end now; otherwise the time, if any, at which it must.
pub fn check_stop() -> Result<Option<Instant>, Error> {
    match (signals::stop(), PATIENCE.get()) {
        (Stop::No, _) | (Stop::AfterResource, Patience::FinishResource) => Ok(None),
        (_, Patience::For(grace)) => {
            PATIENCE.set(Patience::Until(Instant::now() + grace));
            check_stop()
        }
        (_, Patience::Until(end)) if Instant::now() < end => Ok(Some(end)),
        _ => Err(Error::of(ErrorKind::Stopped, format!("gave up because {}", signals::stop_reason()))),
    }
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
            with_patience(Patience::None, check_stop)?;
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

/// For a call that cannot be interrupted, such as a name lookup. If the wait ends first, the call is left behind.
pub fn in_background<T: Send + 'static>(
    call: impl FnOnce() -> T + Send + 'static,
    deadline: Option<Instant>,
) -> io::Result<T> {
    let (finished, working) = super::pipe(0)?;
    let thread = std::thread::Builder::new().spawn(move || {
        let _closed_at_the_end = working;
        signals::set_blocked(true);
        call()
    })?;
    until_ready(Watch::readable(&finished), deadline)?;
    thread.join().map_err(|_| io::Error::other("the call panicked"))
}
