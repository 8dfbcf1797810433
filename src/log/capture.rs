//! A run's own copy of the log, for its report. The log only knows where to send entries: the copy
//! ends, and its memory is freed, with the handle.

use std::sync::{Arc, Mutex, Weak};

use super::{Entry, lock};

type Entries = Mutex<Vec<Entry>>;

#[must_use = "entries are kept only as long as the handle"]
pub struct Capture(Arc<Entries>);

/// The log's end of a [`Capture`].
pub(super) struct Tap(Weak<Entries>);

impl Capture {
    /// Keeps each entry that is logged from now on.
    pub fn start() -> Self {
        let entries = Arc::default();
        let mut logger = super::logger();
        logger.taps.retain(|tap| tap.0.strong_count() > 0);
        logger.taps.push(Tap(Arc::downgrade(&entries)));
        Self(entries)
    }

    /// For a panic hook: the capture of the run that will never return to finish it, or else a new
    /// one.
    pub fn take_over() -> Self {
        let latest = super::logger().taps.iter().rev().find_map(|tap| tap.0.upgrade());
        latest.map_or_else(Self::start, Self)
    }

    pub fn finish(self) -> Vec<Entry> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Tap {
    pub(super) fn send(&self, entry: &Entry) {
        if let Some(entries) = self.0.upgrade() {
            lock(&entries).push(entry.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Capture;
    use crate::log::{self, Level};

    /// Other tests log meanwhile.
    fn ours(capture: Capture) -> Vec<String> {
        let messages = capture.finish().into_iter().map(|entry| entry.message);
        messages.filter(|message| message.starts_with("captured ")).collect()
    }

    #[test]
    fn each_capture_has_what_was_logged_while_it_lived() {
        log::at(Level::Crit, "captured by none");
        let outer = Capture::start();
        log::at(Level::Crit, "captured by one");
        let inner = Capture::start();
        log::at(Level::Crit, "captured by both");
        assert_eq!(ours(inner), ["captured by both"]);
        log::at(Level::Crit, "captured still");
        assert_eq!(ours(outer), ["captured by one", "captured by both", "captured still"]);
    }
}
