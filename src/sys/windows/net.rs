//! TCP that a stop or a deadline can interrupt.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::windows::io::FromRawSocket;
use std::time::Instant;

use windows_sys::Win32::Networking::WinSock::{
    self as winsock, AF_INET6, INVALID_SOCKET, IPPROTO_IPV6, IPV6_V6ONLY, SOCK_STREAM,
    SOCKADDR_IN6, WSA_FLAG_NO_HANDLE_INHERIT, WSA_FLAG_OVERLAPPED, WSADATA,
};

use crate::sys::wait;

const BACKLOG: i32 = 128;

/// On every address, of both families if the host has both.
pub fn listen(port: u16) -> io::Result<TcpListener> {
    listen_on_both(port).map_or_else(|| TcpListener::bind(("0.0.0.0", port)), Ok)
}

/// Windows keeps IPv4 callers from an IPv6 socket unless told otherwise before it is bound.
fn listen_on_both(port: u16) -> Option<TcpListener> {
    let address =
        SOCKADDR_IN6 { sin6_family: AF_INET6, sin6_port: port.to_be(), ..Default::default() };
    let flags = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT;
    // SAFETY: the new socket has no other owner, and each value is passed with its own size.
    unsafe {
        winsock::WSAStartup(0x202, &mut WSADATA::default());
        let socket =
            winsock::WSASocketW(AF_INET6.into(), SOCK_STREAM, 0, std::ptr::null(), 0, flags);
        let listener =
            (socket != INVALID_SOCKET).then(|| TcpListener::from_raw_socket(socket as _))?;
        let off = 0i32;
        winsock::setsockopt(
            socket,
            IPPROTO_IPV6,
            IPV6_V6ONLY,
            (&raw const off).cast(),
            size_of_val(&off) as _,
        );
        let is_bound =
            winsock::bind(socket, (&raw const address).cast(), size_of_val(&address) as _) == 0;
        (is_bound && winsock::listen(socket, BACKLOG) == 0).then_some(listener)
    }
}

/// The stream never blocks.
pub fn connect(address: SocketAddr, deadline: Option<Instant>) -> io::Result<TcpStream> {
    let stream = wait::in_background(move || TcpStream::connect(address), deadline)??;
    stream.set_nonblocking(true)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// The names to ask the resolver for. This one ignores the case of letters by itself.
pub fn spellings(name: &str) -> Vec<String> {
    vec![name.to_owned()]
}
