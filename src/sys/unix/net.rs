//! TCP that a signal or a deadline can interrupt, and the names of hosts.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd};
use std::time::Instant;

use super::check;
use crate::sys::wait::{self, Watch};

/// On every address, of both families if the host has both.
pub fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind(("::", port)).or_else(|_| TcpListener::bind(("0.0.0.0", port)))
}

/// The stream never blocks.
pub fn connect(address: SocketAddr, deadline: Option<Instant>) -> io::Result<TcpStream> {
    let family = if address.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 };
    // SAFETY: the new descriptor has no other owner.
    let stream = unsafe {
        TcpStream::from_raw_fd(check(libc::socket(
            family,
            libc::SOCK_STREAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK,
            0,
        ))?)
    };
    // SAFETY: zeroes are valid for both structs, and each is passed with its own size.
    let started = check(unsafe {
        match address {
            SocketAddr::V4(address) => {
                let sin_addr = libc::in_addr { s_addr: u32::from_ne_bytes(address.ip().octets()) };
                let raw = libc::sockaddr_in {
                    sin_family: family as _,
                    sin_port: address.port().to_be(),
                    sin_addr,
                    ..std::mem::zeroed()
                };
                libc::connect(stream.as_raw_fd(), (&raw const raw).cast(), size_of_val(&raw) as _)
            }
            SocketAddr::V6(address) => {
                let mut raw = libc::sockaddr_in6 {
                    sin6_family: family as _,
                    sin6_port: address.port().to_be(),
                    ..std::mem::zeroed()
                };
                (raw.sin6_addr.s6_addr, raw.sin6_scope_id) =
                    (address.ip().octets(), address.scope_id());
                libc::connect(stream.as_raw_fd(), (&raw const raw).cast(), size_of_val(&raw) as _)
            }
        }
    });
    match started {
        Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => return Err(error),
        _ => wait::until_ready(Watch::writable(&stream), deadline)?,
    }
    stream.take_error()?.map_or(Ok(()), Err)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// The names to ask the resolver for. musl matches /etc/hosts letter for letter, so it is asked
/// for a name as that file spells it.
pub fn spellings(name: &str) -> Vec<String> {
    let hosts = if cfg!(target_env = "musl") { std::fs::read("/etc/hosts").ok() } else { None };
    spellings_in(&String::from_utf8_lossy(&hosts.unwrap_or_default()), name)
}

fn spellings_in(hosts: &str, name: &str) -> Vec<String> {
    let mut found = Vec::new();
    for line in hosts.lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_ascii_whitespace();
        if words.next().is_none_or(|address| address.parse::<IpAddr>().is_err()) {
            continue;
        }
        for word in words.filter(|word| word.eq_ignore_ascii_case(name)) {
            if !found.iter().any(|known| known == word) {
                found.push(word.to_owned());
            }
        }
    }
    if found.is_empty() { vec![name.to_owned()] } else { found }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_asked_for_as_the_hosts_file_spells_it() {
        let hosts = "192.0.2.1\tPUPPET a # Other\n::1 b Puppet PUPPET\r\n#::2 puPPet\nx OTHER\n";
        assert_eq!(spellings_in(hosts, "puppet"), ["PUPPET", "Puppet"]);
        assert_eq!(spellings_in(hosts, "other"), ["other"]);
    }
}
