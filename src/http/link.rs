//! What an [`Http`](super::Http) and its connections tell each other, since ureq stands between.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::base::text::MIB;
use crate::settings::Address;

const FILLER_LIMIT: u64 = MIB;

#[derive(Clone, Debug, Default)]
pub struct Link(Arc<Mutex<Shared>>);

#[derive(Debug, Default)]
pub struct Shared {
    /// When the request in progress must be over, if it has such a limit.
    pub deadline: Option<Instant>,
    pub exchange: Exchange,
    /// The bytes received since any last came out as content. ureq would skip interim replies,
    /// chunk trailers and empty gzip members for ever.
    pub filler: u64,
    /// Some connection has died without a word, so another may.
    pub has_lost_one: bool,
    last_heard: Vec<(Address, Instant)>,
}

/// How far one sending of a request has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exchange {
    /// How long a connection that was open already has to begin its reply.
    pub patience: Option<Duration>,
    /// No connection that was open already will do.
    pub must_dial: bool,
    pub has_dialed: bool,
    /// The peer hung up before the request's last byte was written.
    pub was_cut_off: bool,
    /// The request has been written, and its reply is waited for.
    pub is_written: bool,
    pub is_answered: bool,
}

impl Exchange {
    pub fn may_have_arrived(self) -> bool {
        self.is_written && !self.was_cut_off
    }

    /// Whether a connection that was open already has shown no sign of life.
    pub fn is_in_doubt(self) -> bool {
        !self.has_dialed && !self.is_answered
    }
}

impl Link {
    pub fn get(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared {
    pub fn hear(&mut self, from: &Address, amount: usize) -> io::Result<()> {
        self.exchange.is_answered = true;
        match self.last_heard.iter_mut().find(|(address, _)| address == from) {
            Some((_, time)) => *time = Instant::now(),
            None => self.last_heard.push((from.clone(), Instant::now())),
        }
        if self.filler > FILLER_LIMIT {
            return Err(io::Error::other(format!(
                "it sent more than the limit of {} MiB with no content in it",
                FILLER_LIMIT / MIB
            )));
        }
        self.filler += amount as u64;
        Ok(())
    }

    /// `None` if it has never been heard from.
    pub fn silence_of(&self, host: &Address) -> Option<Duration> {
        self.last_heard.iter().find(|(address, _)| address == host).map(|(_, time)| time.elapsed())
    }
}
