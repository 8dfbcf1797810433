//! Writing to a reader that may be slow, or may have stopped: a pipe, a terminal, syslog.
//!
//! A slow reader loses nothing. One that takes nothing for too long, or that holds up a stop, loses
//! what it has no room for, until it reads again. The process remembers the first such loss, so
//! that it can fail for it at its end.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::handlers;
pub use super::output::{Stream, offer_to_file, open_log};
use super::signals::{self, Stop};
use crate::base::error::Error;

/// After a stop, how long a reader may take nothing.
const SILENCE_AFTER_STOP: Duration = Duration::from_millis(700);
/// And how long it may keep us waiting in all.
const WAITING_AFTER_STOP: Duration = Duration::from_secs(4);

static LONGEST_SILENCE: Mutex<Option<Duration>> = Mutex::new(None);
static LOSS: Mutex<Option<Error>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How long this process waits for a reader that takes nothing. At first, until a stop.
pub fn wait_at_most(silence: Option<Duration>) {
    *lock(&LONGEST_SILENCE) = silence;
}

pub fn note_loss(cause: Error) {
    lock(&LOSS).get_or_insert(cause);
}

/// Why some output was lost since this was last asked, if any was.
pub fn take_loss() -> Option<Error> {
    lock(&LOSS).take()
}

/// Whether an offer of bytes may wait a moment for room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Briefly,
    No,
}

/// How one reader has been keeping up.
pub struct Outlet {
    /// Ends an entry that was cut short, so that the next does not pass for part of it.
    separator: u8,
    is_torn: bool,
    longest_silence: Duration,
    silent_since: Option<Instant>,
    waited_after_stop: Duration,
}

impl Outlet {
    pub const fn of_lines() -> Self {
        Self::new(b'\n', Duration::MAX)
    }

    pub const fn new(separator: u8, longest_silence: Duration) -> Self {
        Self {
            separator,
            is_torn: false,
            longest_silence,
            silent_since: None,
            waited_after_stop: Duration::ZERO,
        }
    }

    /// `offer` returns how many of the bytes were taken, which may be none.
    pub fn deliver(
        &mut self,
        entry: &[u8],
        mut offer: impl FnMut(&[u8], Wait) -> io::Result<usize>,
    ) -> io::Result<()> {
        if self.is_torn {
            self.deliver_bytes(&[self.separator], &mut offer)?;
        }
        self.deliver_bytes(entry, &mut offer)
    }

    fn deliver_bytes(
        &mut self,
        mut bytes: &[u8],
        offer: &mut dyn FnMut(&[u8], Wait) -> io::Result<usize>,
    ) -> io::Result<()> {
        while !bytes.is_empty() {
            let is_stopping = signals::stop() != Stop::No || handlers::has_timed_out();
            if !is_stopping {
                // One run's timeout must not count against the daemon's next.
                self.waited_after_stop = Duration::ZERO;
            }
            let wait = if self.is_given_up(is_stopping) { Wait::No } else { Wait::Briefly };
            let began = Instant::now();
            let taken = offer(bytes, wait)?;
            if is_stopping {
                self.waited_after_stop += began.elapsed();
            }
            if taken > 0 {
                bytes = &bytes[taken..];
                (self.is_torn, self.silent_since) = (!bytes.is_empty(), None);
            } else {
                self.silent_since.get_or_insert(began);
            }
            if wait == Wait::No && self.is_given_up(is_stopping) && !bytes.is_empty() {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "it is not being read"));
            }
        }
        Ok(())
    }

    fn is_given_up(&self, is_stopping: bool) -> bool {
        let silence = self.silent_since.map(|since| since.elapsed()).unwrap_or_default();
        silence >= self.longest_silence
            || lock(&LONGEST_SILENCE).is_some_and(|longest| silence >= longest)
            || (is_stopping && silence >= SILENCE_AFTER_STOP)
            || self.waited_after_stop >= WAITING_AFTER_STOP
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_reader_gets_everything() {
        let (mut read, mut turn) = (Vec::<u8>::new(), 0);
        let every_third_time = |bytes: &[u8], _| {
            turn += 1;
            let taken = usize::from(turn % 3 == 0);
            read.extend(&bytes[..taken]);
            Ok(taken)
        };
        Outlet::of_lines().deliver(b"one\n", every_third_time).unwrap();
        assert_eq!(read, b"one\n");
    }

    #[test]
    fn a_stalled_reader_is_waited_for_once_and_later_gets_whole_lines_again() {
        let mut outlet = Outlet::new(b'\n', Duration::from_millis(1));
        let mut read = Vec::<u8>::new();
        let mut take_up_to = |room: usize, bytes: &[u8]| {
            let taken = bytes.len().min(room - read.len());
            read.extend(&bytes[..taken]);
            Ok(taken)
        };
        assert!(outlet.deliver(b"one\n", |bytes, _| take_up_to(2, bytes)).is_err());
        let without_waiting = |_: &[u8], wait| {
            assert!(wait == Wait::No);
            Ok(0)
        };
        assert!(outlet.deliver(b"two\n", without_waiting).is_err());
        outlet.deliver(b"three\n", |bytes, _| take_up_to(99, bytes)).unwrap();
        assert_eq!(read, b"on\nthree\n");
    }
}
