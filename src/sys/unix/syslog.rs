//! The system log. libc's `syslog` would wait for ever for a daemon that has stopped reading, so
//! this writes to the socket itself. A long line is sent in pieces, so that none of it is lost.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::check;
use super::output::{MOMENT, offer_to_file};
use crate::base::time::{MONTHS, Timestamp};
use crate::sys::local_time;
use crate::sys::outlet::{Outlet, Wait};

/// What `logdest` calls it.
pub const NAMES: &[&str] = &["syslog"];

const SOCKET: &str = "/dev/log";
/// Small daemons cut off an entry at 1 KiB, with its header.
const LONGEST_PIECE: usize = 900;
/// Then the run goes on without it: the catalog may be what restarts the daemon.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// Of an entry on a stream. A datagram needs none.
const END: u8 = 0;

struct Connection {
    socket: File,
    is_stream: bool,
}

static LOG: Mutex<(Outlet, Option<Connection>)> =
    Mutex::new((Outlet::new(END, LONGEST_SILENCE), None));

/// Under the Ruby agent's name, which filters and dashboards match. A host with no syslog is no
/// error.
pub fn send(facility: u8, severity: u8, mut line: &str) -> io::Result<()> {
    let (outlet, connection) = &mut *LOG.lock().unwrap_or_else(PoisonError::into_inner);
    let header = header(facility, severity);
    while !line.is_empty() {
        let (piece, rest) = line.split_at(line.floor_char_boundary(LONGEST_PIECE));
        let entry = [header.as_bytes(), piece.as_bytes(), &[END]].concat();
        outlet.deliver(&entry, |bytes, wait| Ok(offer(connection, bytes, wait)))?;
        line = rest;
    }
    Ok(())
}

/// `<29>Jan  2 03:04:05 puppet-agent[7]: `, as in RFC 3164.
fn header(facility: u8, severity: u8) -> String {
    let now = local_time::civil(Timestamp::now());
    format!(
        "<{}>{} {:2} {:02}:{:02}:{:02} puppet-agent[{}]: ",
        facility << 3 | severity,
        MONTHS[now.month as usize - 1],
        now.day,
        now.hour,
        now.minute,
        now.second,
        std::process::id()
    )
}

/// Returns how many bytes were taken; with no daemon, that is all of them.
fn offer(connection: &mut Option<Connection>, bytes: &[u8], wait: Wait) -> usize {
    // An old connection fails if the daemon has been restarted.
    if let Some(Ok(taken)) = connection.as_ref().map(|open| open.offer(bytes, wait)) {
        return taken;
    }
    *connection = None;
    match Connection::open() {
        Ok(open) => connection.insert(open).offer(bytes, wait).unwrap_or(bytes.len()),
        // It has stopped taking connections.
        Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
            if wait == Wait::Briefly {
                std::thread::sleep(MOMENT);
            }
            0
        }
        Err(_) => bytes.len(),
    }
}

impl Connection {
    fn open() -> io::Result<Self> {
        match Self::of_kind(libc::SOCK_DGRAM) {
            Err(cause) if cause.raw_os_error() == Some(libc::EPROTOTYPE) => {
                Self::of_kind(libc::SOCK_STREAM)
            }
            opened => opened,
        }
    }

    fn of_kind(kind: c_int) -> io::Result<Self> {
        let flags = libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
        // SAFETY: nothing else owns the new descriptor. Zeroes are a valid address, which is passed
        // with its own size.
        unsafe {
            let socket = File::from_raw_fd(check(libc::socket(libc::AF_UNIX, kind | flags, 0))?);
            let mut address: libc::sockaddr_un = std::mem::zeroed();
            address.sun_family = libc::AF_UNIX as _;
            for (place, byte) in address.sun_path.iter_mut().zip(SOCKET.bytes()) {
                *place = byte as _;
            }
            let size = size_of_val(&address) as _;
            check(libc::connect(socket.as_raw_fd(), (&raw const address).cast(), size))?;
            Ok(Self { socket, is_stream: kind == libc::SOCK_STREAM })
        }
    }

    fn offer(&self, bytes: &[u8], wait: Wait) -> io::Result<usize> {
        if self.is_stream {
            return offer_to_file(&self.socket, bytes, wait);
        }
        let datagram = bytes.strip_suffix(&[END]).unwrap_or(bytes);
        let was_taken = datagram.is_empty() || offer_to_file(&self.socket, datagram, wait)? > 0;
        Ok(if was_taken { bytes.len() } else { 0 })
    }
}
