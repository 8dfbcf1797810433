//! The connections under ureq: our own TLS settings, our own proxies, and waits that a signal can
//! end.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};

use super::link::Link;
use super::proxy::{Proxies, Proxy};
use crate::base::error::Error;
use crate::pki::{self, Peer};
use crate::settings::Address;
use crate::sys::net;
use crate::sys::wait::{self, Watch};

const BUFFER_SIZE: usize = 64 << 10;

/// The dialer looks names up itself, because behind a proxy it must not.
#[derive(Debug)]
pub struct NoLookup;

impl Resolver for NoLookup {
    fn resolve(
        &self,
        _: &Uri,
        _: &ureq::config::Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.empty())
    }
}

#[derive(Debug)]
pub struct Dialer {
    pub tls: Arc<ClientConfig>,
    pub peer: Peer,
    pub proxies: Proxies,
    pub connect_timeout: Option<Duration>,
    pub read_timeout: Option<Duration>,
    pub link: Link,
}

pub fn address_of(uri: &Uri) -> Address {
    let usual_port = if uri.scheme_str() == Some("https") { 443 } else { 80 };
    Address {
        host: uri.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase(),
        port: uri.port_u16().unwrap_or(usual_port),
    }
}

impl Connector for Dialer {
    type Out = Connection;

    fn connect(
        &self,
        details: &ConnectionDetails,
        _: Option<()>,
    ) -> Result<Option<Connection>, ureq::Error> {
        self.link.get().exchange.has_dialed = true;
        let (target, is_https) = (address_of(details.uri), details.needs_tls());
        let proxy = self.proxies.choose(&target, is_https).transpose().map_err(io::Error::from)?;
        let open = || match proxy {
            Some(proxy) => self.through(proxy, is_https.then_some(&target)),
            None => self.dial(&target),
        };
        let mut socket = open()?;
        let stream = if is_https {
            let tls = shake_hands(self.tls.clone(), &target, &mut socket).map_err(|cause| {
                if !tls_error(&cause).is_some_and(pki::may_be_about_its_key) {
                    return cause;
                }
                let inquire = || shake_hands(pki::inquiry(self.peer)?, &target, &mut open()?);
                match inquire() {
                    Err(truer) if tls_error(&truer).is_some_and(pki::is_about_an_algorithm) => {
                        truer
                    }
                    _ => cause,
                }
            })?;
            socket.timeout = self.read_timeout;
            Stream::Tls(Box::new(StreamOwned::new(tls, socket)))
        } else {
            Stream::Plain(Socket { timeout: self.read_timeout, ..socket })
        };
        let relay = proxy.filter(|_| !is_https).cloned();
        let buffers = LazyBuffers::new(BUFFER_SIZE, BUFFER_SIZE);
        Ok(Some(Connection { stream, target, relay, buffers, link: self.link.clone() }))
    }
}

fn shake_hands(
    config: Arc<ClientConfig>,
    target: &Address,
    socket: &mut Socket,
) -> io::Result<ClientConnection> {
    let name = target
        .host
        .clone()
        .try_into()
        .map_err(|_| io::Error::other("that is not a valid host name"))?;
    let mut tls = ClientConnection::new(config, name).map_err(io::Error::other)?;
    while tls.is_handshaking() {
        tls.complete_io(socket)?;
    }
    Ok(tls)
}

pub fn tls_error(cause: &io::Error) -> Option<&rustls::Error> {
    cause.get_ref()?.downcast_ref()
}

/// Such as a stop. It is no fault of the peer's, and keeps its kind.
pub fn is_our_own(cause: &io::Error) -> bool {
    cause.get_ref().is_some_and(|inner| inner.is::<Error>())
}

fn resolve(host: &str, port: u16, deadline: Option<Instant>) -> io::Result<Vec<SocketAddr>> {
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![(address, port).into()]);
    }
    let name = host.to_owned();
    let look_up = move || {
        let mut found = Vec::new();
        for spelling in net::spellings(&name) {
            found.extend((spelling, port).to_socket_addrs()?);
        }
        Ok(found)
    };
    wait::in_background(look_up, deadline)?
}

impl Dialer {
    fn dial(&self, address: &Address) -> io::Result<Socket> {
        let deadline =
            wait::earliest([self.link.get().deadline, self.connect_timeout.and_then(wait::after)]);
        let candidates = resolve(&address.host, address.port, deadline)?;
        let mut failure = io::Error::other("the name has no address");
        for (index, candidate) in candidates.iter().enumerate() {
            // A dead first address must leave time for the others.
            let share = deadline.and_then(|end| {
                wait::after(
                    end.saturating_duration_since(Instant::now())
                        / (candidates.len() - index) as u32,
                )
            });
            match net::connect(*candidate, share) {
                Ok(stream) => {
                    return Ok(Socket {
                        stream,
                        timeout: self.connect_timeout,
                        link: self.link.clone(),
                    });
                }
                Err(error) if index == 0 || error.kind() == io::ErrorKind::ConnectionRefused => {
                    failure = error
                }
                Err(_) => {}
            }
            wait::check_stop()?;
        }
        Err(failure)
    }

    fn through(&self, proxy: &Proxy, tunnel_to: Option<&Address>) -> io::Result<Socket> {
        let opened = self.dial(&proxy.address).and_then(|socket| match tunnel_to {
            Some(target) => tunnel(socket, proxy, target),
            None => Ok(socket),
        });
        opened.map_err(|cause| {
            if is_our_own(&cause) {
                return cause;
            }
            io::Error::other(format!("the proxy {} failed: {}", proxy.address, Error::from(cause)))
        })
    }
}

/// Asks the proxy at the other end to pass bytes to and from `target`.
fn tunnel(mut socket: Socket, proxy: &Proxy, target: &Address) -> io::Result<Socket> {
    let request =
        format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", proxy.authorization);
    socket.write_all(request.as_bytes())?;
    let (mut head, mut byte) = (Vec::new(), [0]);
    // Byte by byte, since what follows the head belongs to TLS.
    while !head.ends_with(b"\r\n\r\n") && head.len() < BUFFER_SIZE {
        socket.read_exact(&mut byte)?;
        head.extend(byte);
    }
    let head = String::from_utf8_lossy(&head);
    let first_line = head.lines().next().unwrap_or_default();
    let (_version, status) = first_line.split_once(' ').unwrap_or_default();
    if !status.starts_with('2') {
        return Err(io::Error::other(format!("it answered {status:.100}")));
    }
    Ok(socket)
}

#[derive(Debug)]
struct Socket {
    stream: TcpStream,
    /// For each wait.
    timeout: Option<Duration>,
    link: Link,
}

impl Socket {
    fn when_ready(
        &self,
        watch: Watch,
        mut attempt: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let (deadline, exchange) = {
            let shared = self.link.get();
            (shared.deadline, shared.exchange)
        };
        let timeouts = [self.timeout, exchange.patience.filter(|_| exchange.is_in_doubt())];
        let timeout = timeouts.into_iter().flatten().min();
        loop {
            // A peer that never pauses must not outlast a stop or a deadline either.
            wait::check_stop()?;
            if wait::has_passed(deadline) {
                return Err(io::ErrorKind::TimedOut.into());
            }
            match attempt(&self.stream) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => wait::until_ready(
                    watch,
                    wait::earliest([deadline, timeout.and_then(wait::after)]),
                )?,
                result => return result,
            }
        }
    }

    /// A peer may answer and hang up without reading all of a request, as one does that redirects
    /// it. The rest is then dropped, and the next read tells what happened.
    fn send(
        &self,
        length: usize,
        attempt: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset};
        match self.when_ready(Watch::writable(&self.stream), attempt) {
            Err(cause)
                if matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset) =>
            {
                self.link.get().exchange.was_cut_off = true;
                Ok(length)
            }
            result => result,
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(Watch::readable(&self.stream), |mut stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(bytes.len(), |mut stream| stream.write(bytes))
    }

    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.send(parts.iter().map(|part| part.len()).sum(), |mut stream| {
            stream.write_vectored(parts)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug)]
enum Stream {
    Plain(Socket),
    Tls(Box<StreamOwned<ClientConnection, Socket>>),
}

#[derive(Debug)]
pub struct Connection {
    stream: Stream,
    target: Address,
    /// The proxy that plain HTTP goes by.
    relay: Option<Proxy>,
    buffers: LazyBuffers,
    link: Link,
}

impl Transport for Connection {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        let bytes = &self.buffers.output()[..amount];
        Ok(match (&mut self.stream, &self.relay) {
            (Stream::Tls(stream), _) => stream.write_all(bytes).and_then(|()| stream.flush()),
            (Stream::Plain(socket), None) => socket.write_all(bytes),
            // Plain HTTP is only ever a GET or a HEAD, so this is a whole head. A proxy wants the
            // full URL in it.
            (Stream::Plain(socket), Some(proxy)) => {
                let target = &self.target;
                let head =
                    String::from_utf8_lossy(bytes).replacen(" /", &format!(" http://{target}/"), 1);
                socket.write_all(
                    head.replacen("\r\n", &format!("\r\n{}", proxy.authorization), 1).as_bytes(),
                )
            }
        }?)
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        self.link.get().exchange.is_written = true;
        let buffer = self.buffers.input_append_buf();
        let amount = match &mut self.stream {
            Stream::Plain(socket) => socket.read(buffer),
            Stream::Tls(stream) => stream.read(buffer),
        }?;
        self.buffers.input_appended(amount);
        if amount > 0 {
            self.link.get().hear(&self.target, amount)?;
        }
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        let exchange = self.link.get().exchange;
        if exchange.must_dial && !exchange.has_dialed {
            return false;
        }
        let socket = match &self.stream {
            Stream::Plain(socket) => socket,
            Stream::Tls(stream) => &stream.sock,
        };
        socket.stream.peek(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    fn is_tls(&self) -> bool {
        matches!(self.stream, Stream::Tls(_))
    }
}
