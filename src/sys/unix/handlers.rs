//! Signals. A handler only sets atomics and writes to the self-pipe, which wakes whatever is
//! waiting.

use std::ffi::{c_int, c_void};
use std::io;
use std::os::fd::{IntoRawFd, RawFd};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU8, AtomicU32};

use super::check;
use crate::sys::signals::{ABANDONED, LAST_WORDS, REOPEN_LOGS, RESTART, RUN_NOW, STOPS};

/// What a run and its supervisor both see, in memory that they share across the fork.
pub(super) struct Shared {
    /// Counted apart from the run's own, so that one signal sent to both processes counts once.
    pub supervisor_stops: AtomicU8,
    pub timed_out: AtomicBool,
    /// The session of the process that sent the first stop; -1 if it was gone before we could ask.
    pub stopper: AtomicI32,
    /// The command that the run is waiting for.
    pub command: AtomicI32,
}

static UNSHARED: Shared = Shared {
    supervisor_stops: AtomicU8::new(0),
    timed_out: AtomicBool::new(false),
    stopper: AtomicI32::new(0),
    command: AtomicI32::new(0),
};
static SHARED: AtomicPtr<Shared> = AtomicPtr::new((&raw const UNSHARED).cast_mut());
/// timeout(1) signals the process and then its group. That is one request, not two.
const ECHO_MILLIS: u32 = 50;
static LAST_SENDER: AtomicI32 = AtomicI32::new(-1);
static LAST_STOP_AT: AtomicU32 = AtomicU32::new(0);
static WAKE_READER: AtomicI32 = AtomicI32::new(-1);
static WAKE_WRITER: AtomicI32 = AtomicI32::new(-1);

pub(super) const HANDLED: [c_int; 7] = [
    libc::SIGTERM,
    libc::SIGINT,
    libc::SIGHUP,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGCHLD,
    libc::SIGALRM,
];

pub(super) fn shared() -> &'static Shared {
    // SAFETY: it points to a static, or to a mapping that is never unmapped.
    unsafe { &*SHARED.load(SeqCst) }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: only async-signal-safe calls are made, `info` is the kernel's, and errno is put back.
    unsafe {
        let errno = *libc::__errno_location();
        match signal {
            libc::SIGTERM | libc::SIGINT => {
                let sender = (*info).si_pid();
                if sender > 0 {
                    let _ =
                        shared().stopper.compare_exchange(0, libc::getsid(sender), SeqCst, SeqCst);
                }
                let mut now: libc::timespec = std::mem::zeroed();
                libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
                let millis = (now.tv_sec as u32)
                    .wrapping_mul(1000)
                    .wrapping_add(now.tv_nsec as u32 / 1_000_000);
                let is_echo = (LAST_SENDER.swap(sender, SeqCst) == sender)
                    & (millis.wrapping_sub(LAST_STOP_AT.swap(millis, SeqCst)) < ECHO_MILLIS);
                STOPS.store(STOPS.load(SeqCst).saturating_add((!is_echo).into()), SeqCst);
            }
            libc::SIGALRM if ABANDONED.swap(true, SeqCst) => libc::_exit(1),
            libc::SIGALRM => _ = libc::alarm(LAST_WORDS),
            libc::SIGHUP => RESTART.store(true, SeqCst),
            libc::SIGUSR1 => RUN_NOW.store(true, SeqCst),
            libc::SIGUSR2 => REOPEN_LOGS.store(true, SeqCst),
            _ => {}
        }
        libc::write(WAKE_WRITER.load(SeqCst), c"!".as_ptr().cast(), 1);
        *libc::__errno_location() = errno;
    }
}

/// Takes over the signals, whatever was inherited.
pub fn install() -> io::Result<()> {
    let (access, sharing) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: asks for a new mapping, whose zeroes are a valid `Shared`.
    let page =
        unsafe { libc::mmap(std::ptr::null_mut(), size_of::<Shared>(), access, sharing, -1, 0) };
    if page == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    SHARED.store(page.cast(), SeqCst);
    renew_self_pipe()?;
    for signal in HANDLED {
        // SAFETY: zeroes are a valid `sigaction`, and `handle` has the signature that SA_SIGINFO
        // calls for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_NOCLDSTOP;
            libc::sigfillset(&mut action.sa_mask);
            check(libc::sigaction(signal, &action, std::ptr::null_mut()))?;
        }
    }
    set_blocked(false);
    Ok(())
}

/// Holds back every signal, or none. Safe between fork and exec.
pub(super) fn set_blocked(blocked: bool) {
    // SAFETY: the set is a live value, filled in before use.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        if blocked {
            libc::sigfillset(&mut set);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &set, std::ptr::null_mut());
    }
}

/// A forked run needs its own, or it and its supervisor would eat each other's wake-ups.
pub(super) fn renew_self_pipe() -> io::Result<()> {
    let (reader, writer) = super::pipe(libc::O_NONBLOCK)?;
    for (slot, end) in [(&WAKE_READER, reader), (&WAKE_WRITER, writer)] {
        let old = slot.swap(end.into_raw_fd(), SeqCst);
        if old >= 0 {
            // SAFETY: the slot owned it, and no longer names it.
            unsafe { libc::close(old) };
        }
    }
    Ok(())
}

pub(super) fn self_pipe() -> RawFd {
    WAKE_READER.load(SeqCst)
}

pub fn supervisor_stops() -> u8 {
    shared().supervisor_stops.load(SeqCst)
}

pub fn has_timed_out() -> bool {
    shared().timed_out.load(SeqCst)
}
