//! `poll`, which the self-pipe ends too, so that a signal between a check and a wait is never
//! missed.

use std::os::fd::{AsFd, AsRawFd};
use std::time::Instant;

use super::handlers;
pub use super::threads::in_background;

/// A descriptor to wait on.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Watch(libc::pollfd);

impl Watch {
    pub fn readable(source: &impl AsFd) -> Self {
        Self(libc::pollfd { fd: source.as_fd().as_raw_fd(), events: libc::POLLIN, revents: 0 })
    }

    pub(super) fn urgent(source: &impl AsFd) -> Self {
        Self(libc::pollfd { events: libc::POLLPRI, ..Self::readable(source).0 })
    }

    /// Unlike [`poll`], it leaves the news of a signal for the next wait.
    pub(super) fn is_ready(mut self) -> bool {
        // SAFETY: the pointer is to one live `pollfd`.
        unsafe { libc::poll(&mut self.0, 1, 0) > 0 }
    }

    pub fn writable(sink: &impl AsFd) -> Self {
        Self(libc::pollfd { events: libc::POLLOUT, ..Self::readable(sink).0 })
    }
}

/// Sleeps until a descriptor is ready, a signal comes or the deadline passes. True if a descriptor
/// is ready.
pub fn poll(watches: &[Watch], deadline: Option<Instant>) -> bool {
    let wake = Watch(libc::pollfd { fd: handlers::self_pipe(), events: libc::POLLIN, revents: 0 });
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
