//! Writes that come back within a moment, whatever the reader does.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use super::check;
use crate::sys::outlet::Wait;
use crate::sys::wait;

pub(super) const MOMENT: Duration = Duration::from_millis(100);
/// For a FIFO's reader that was started together with the agent.
const READER_GRACE: Duration = Duration::from_secs(3);

/// Rust's runtime would put a writable /dev/null in place of a closed standard output, and what was
/// printed would seem to have arrived. This comes before it.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = keep_closed_output_unwritable;

extern "C" fn keep_closed_output_unwritable() {
    // SAFETY: these take numbers and a static string, and descriptor 1 has no owner.
    unsafe {
        if libc::fcntl(1, libc::F_GETFD) == -1 {
            libc::dup2(libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY), 1);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout = 1,
    Stderr = 2,
}

impl Stream {
    /// Returns how many bytes were taken. O_NONBLOCK would reach every process that shares the
    /// stream, so a write that blocks is interrupted instead.
    pub fn offer(self, bytes: &[u8], wait: Wait) -> io::Result<usize> {
        if wait == Wait::No && !has_room(self as RawFd, Duration::ZERO) {
            return Ok(0);
        }
        let _ticker = Ticker::start();
        offer(self as RawFd, bytes, wait)
    }
}

/// Opens a log for appending, and for [`offer_to_file`]. A new one gets `mode`.
pub fn open_log(path: &Path, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    options.append(true).create(true).mode(mode).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
    let is_fifo = || path.metadata().is_ok_and(|it| it.file_type().is_fifo());
    let deadline = wait::after(READER_GRACE);
    loop {
        match options.open(path) {
            Err(cause) if cause.raw_os_error() == Some(libc::ENXIO) && is_fifo() => {}
            opened => return opened,
        }
        if wait::has_passed(deadline) {
            return Err(io::Error::other(
                "it is a FIFO that nothing reads; start its reader first",
            ));
        }
        wait::check_stop()?;
        std::thread::sleep(MOMENT);
    }
}

/// Returns how many bytes were taken.
pub fn offer_to_file(file: &File, bytes: &[u8], wait: Wait) -> io::Result<usize> {
    offer(file.as_raw_fd(), bytes, wait)
}

fn offer(sink: RawFd, bytes: &[u8], wait: Wait) -> io::Result<usize> {
    // SAFETY: the buffer is as long as is said.
    match check(unsafe { libc::write(sink, bytes.as_ptr().cast(), bytes.len()) }) {
        Ok(0) => Err(io::ErrorKind::WriteZero.into()),
        Ok(taken) => Ok(taken as usize),
        Err(cause) if cause.kind() == io::ErrorKind::Interrupted => Ok(0),
        Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
            if wait == Wait::Briefly {
                has_room(sink, MOMENT);
            }
            Ok(0)
        }
        Err(cause) => Err(cause),
    }
}

/// Not `wait::poll`, which would use up a wake-up that the code which is logging counts on.
fn has_room(sink: RawFd, within: Duration) -> bool {
    let mut watch = libc::pollfd { fd: sink, events: libc::POLLOUT, revents: 0 };
    // SAFETY: it is one live entry.
    unsafe { libc::poll(&mut watch, 1, within.as_millis() as c_int) > 0 }
}

/// Interrupts any system call once a moment, for as long as it lives.
struct Ticker(libc::timer_t);

impl Ticker {
    /// It means nothing else here, and is ignored by default.
    const SIGNAL: c_int = libc::SIGURG;

    fn start() -> Option<Self> {
        static HANDLER: Once = Once::new();
        extern "C" fn do_nothing(_: c_int) {}
        // SAFETY: zeroes are valid for all three structs, and each pointer is to a live value.
        unsafe {
            HANDLER.call_once(|| {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = do_nothing as *const () as usize;
                libc::sigaction(Self::SIGNAL, &action, std::ptr::null_mut());
            });
            let mut event: libc::sigevent = std::mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, Self::SIGNAL);
            let mut timer = std::ptr::null_mut();
            check(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer)).ok()?;
            let mut times: libc::itimerspec = std::mem::zeroed();
            times.it_value.tv_nsec = MOMENT.as_nanos() as _;
            times.it_interval = times.it_value;
            libc::timer_settime(timer, 0, &times, std::ptr::null_mut());
            Some(Self(timer))
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and is not used again.
        unsafe { libc::timer_delete(self.0) };
    }
}
