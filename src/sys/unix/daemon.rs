//! Being a daemon: detaching, starting afresh, and talking to systemd.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use super::lock::PidLock;
use super::{check, handlers, threads};
pub use crate::sys::data::News;
use crate::sys::signals::{self, Stop};

/// How the log says that the daemon was told to stop.
pub const STOP_NOTICE: &str = "Caught a signal to stop; exiting";

/// Returns only in the detached process. The pid file names it before the caller sees success.
/// It is an error if there is a second thread.
pub fn detach(pidfile: Option<&mut PidLock>) -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let pid = threads::fork_alone()?;
    if let Some(pidfile) = pidfile {
        pidfile.assign(if pid == 0 { std::process::id() } else { pid as u32 })?;
    }
    // SAFETY: these take only numbers, and `null` is open.
    unsafe {
        if pid != 0 {
            libc::_exit(0);
        }
        check(libc::setsid())?;
        (0..3).try_for_each(|stream| check(libc::dup2(null.as_raw_fd(), stream)).map(drop))
    }
}

/// Replaces this process. Signals wait until the new program has its handlers, so that none is lost
/// or fatal.
pub fn replace_process(command: &mut Command) -> io::Error {
    // SAFETY: the closure only changes the signal mask and reads atomics.
    let error = unsafe {
        command.pre_exec(|| {
            handlers::set_blocked(true);
            if signals::stop() == Stop::No {
                Ok(())
            } else {
                Err(io::ErrorKind::Interrupted.into())
            }
        })
    }
    .exec();
    // SAFETY: takes only numbers. `exec` has reset this signal, which would make a closed log pipe
    // fatal.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    handlers::set_blocked(false);
    error
}

pub fn set_niceness(niceness: i32) -> io::Result<()> {
    // SAFETY: takes only numbers.
    check(unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, niceness) }).map(drop)
}

/// Speaks systemd's notify protocol, if systemd is listening.
pub fn notify(news: News) {
    let Some(name) = std::env::var_os("NOTIFY_SOCKET") else { return };
    let lines = match news {
        News::Ready => "READY=1".into(),
        News::Reloading => format!("RELOADING=1\nMONOTONIC_USEC={}", monotonic_now().as_micros()),
        News::Paused => "STATUS=Paused".into(),
        News::Stopping => "STOPPING=1".into(),
        News::Alive => "WATCHDOG=1".into(),
        News::Status(words) => format!("STATUS={words}"),
    };
    let address = match name.as_bytes().strip_prefix(b"@") {
        Some(name) => SocketAddr::from_abstract_name(name),
        None => SocketAddr::from_pathname(&name),
    };
    let send = |address| {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        socket.send_to_addr(lines.as_bytes(), &address)
    };
    let _ = address.and_then(send);
}

fn monotonic_now() -> Duration {
    // SAFETY: zeroes are a valid `timespec`, and the pointer is to a live value.
    unsafe {
        let mut now: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
        Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
    }
}

/// How often systemd's watchdog wants to hear from us.
pub fn watchdog_interval() -> Option<Duration> {
    let number = |name: &str| std::env::var(name).ok()?.parse::<u64>().ok();
    let is_for_us = number("WATCHDOG_PID").is_none_or(|pid| pid == u64::from(std::process::id()));
    number("WATCHDOG_USEC")
        .filter(|micros| is_for_us && *micros > 0)
        .map(|micros| Duration::from_micros(micros) / 2)
}
