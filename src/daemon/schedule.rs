//! When the next run is due, by the monotonic clock.

use std::time::{Duration, Instant};

use crate::log;
use crate::settings::Settings;

pub struct Schedule {
    /// The first run, or one that was asked for.
    appointment: Option<Instant>,
    last_start: Instant,
}

/// A random delay before the first run. Later runs keep its offset.
pub fn splay(settings: &Settings) -> Duration {
    if !settings.splay {
        return Duration::ZERO;
    }
    let drawn =
        crate::sys::random().map_or(0, u64::from_ne_bytes) % (settings.splaylimit.as_secs() + 1);
    log::info(format_args!("Sleeping for {drawn} seconds (splay is enabled)"));
    Duration::from_secs(drawn)
}

impl Schedule {
    pub fn new(now: Instant, splay: Duration) -> Self {
        Self { appointment: now.checked_add(splay), last_start: now }
    }

    /// The interval is given each time, because it may have been changed.
    pub fn next(&self, interval: Duration) -> Option<Instant> {
        self.appointment.or_else(|| self.last_start.checked_add(interval))
    }

    pub fn appoint(&mut self, from_now: Duration) {
        self.appointment = Instant::now().checked_add(from_now);
    }

    pub fn started(&mut self, now: Instant) {
        *self = Self { appointment: None, last_start: now };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splay_comes_once_and_a_request_comes_first() {
        let (start, seconds) = (Instant::now(), Duration::from_secs);
        let mut schedule = Schedule::new(start, seconds(7));
        assert_eq!(schedule.next(seconds(60)), Some(start + seconds(7)));
        schedule.started(start + seconds(7));
        assert_eq!(schedule.next(seconds(60)), Some(start + seconds(67)));
        schedule.appoint(Duration::ZERO);
        assert!(schedule.next(seconds(60)) <= Some(Instant::now()));
    }
}
