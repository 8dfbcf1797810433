//! The system log, through libc. A long line is sent in pieces, so that none of it is lost.

use std::ffi::c_int;

/// What `logdest` calls it.
pub const NAMES: &[&str] = &["syslog"];

/// Under the Ruby agent's name, which filters and dashboards match.
pub fn send(facility: u8, severity: u8, mut line: &str) {
    // musl cuts off an entry at 1 KiB, with its header.
    const LONGEST: usize = 900;
    while !line.is_empty() {
        let (piece, rest) = line.split_at(line.floor_char_boundary(LONGEST));
        send_one(facility, severity, piece);
        line = rest;
    }
}

fn send_one(facility: u8, severity: u8, line: &str) {
    let Ok(line) = super::c_string(line) else { return };
    // SAFETY: all three strings are NUL-terminated, the name is static, and the line is an
    // argument, not the format.
    unsafe {
        libc::openlog(c"puppet-agent".as_ptr(), libc::LOG_PID, c_int::from(facility) << 3);
        libc::syslog(c_int::from(severity), c"%s".as_ptr(), line.as_ptr());
    }
}
