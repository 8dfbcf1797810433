//! The connections under ureq: our own TLS settings, our own proxies, and waits that a signal can
//! end.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};

use super::proxy::{Proxies, Proxy};
use crate::base::error::Error;
use crate::base::text::MIB;
use crate::settings::Address;
use crate::sys::net;
use crate::sys::wait::{self, Watch};

const BUFFER_SIZE: usize = 64 << 10;
const FILLER_LIMIT: u64 = MIB;

/// When the request in progress must be over, if it has such a limit. Pooled connections share it.
#[derive(Clone, Debug, Default)]
pub struct Deadline(Arc<Mutex<Option<Instant>>>);

impl Deadline {
    pub fn set(&self, deadline: Option<Instant>) {
        if let Ok(mut slot) = self.0.lock() {
            *slot = deadline;
        }
    }

    fn or_after(&self, timeout: Option<Duration>) -> Option<Instant> {
        wait::earliest([self.0.lock().ok().and_then(|slot| *slot), timeout.and_then(wait::after)])
    }
}

/// The bytes received since any last came out as content. ureq would skip interim replies, chunk
/// trailers and empty gzip members for ever. Pooled connections share it.
#[derive(Clone, Debug, Default)]
pub struct Filler(Arc<AtomicUsize>);

impl Filler {
    pub fn reset(&self) {
        self.0.store(0, Ordering::Relaxed);
    }

    fn add(&self, amount: usize) -> io::Result<()> {
        if self.0.fetch_add(amount, Ordering::Relaxed) as u64 > FILLER_LIMIT {
            let excess = format!(
                "it sent more than the limit of {} MiB with no content in it",
                FILLER_LIMIT / MIB
            );
            return Err(io::Error::other(excess));
        }
        Ok(())
    }
}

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
    pub proxies: Proxies,
    pub connect_timeout: Option<Duration>,
    pub read_timeout: Option<Duration>,
    pub deadline: Deadline,
    pub filler: Filler,
}

pub fn address_of(uri: &Uri) -> Address {
    let usual_port = if uri.scheme_str() == Some("https") { 443 } else { 80 };
    Address {
        host: uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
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
        let (target, is_https) = (address_of(details.uri), details.needs_tls());
        let proxy = self.proxies.choose(&target, is_https).transpose().map_err(io::Error::from)?;
        let mut socket = match proxy {
            Some(proxy) => self.through(proxy, is_https.then_some(&target))?,
            None => self.dial(&target)?,
        };
        let stream = if is_https {
            let name = target
                .host
                .clone()
                .try_into()
                .map_err(|_| io::Error::other("that is not a valid host name"))?;
            let mut tls =
                ClientConnection::new(self.tls.clone(), name).map_err(io::Error::other)?;
            while tls.is_handshaking() {
                tls.complete_io(&mut socket)?;
            }
            socket.timeout = self.read_timeout;
            Stream::Tls(Box::new(StreamOwned::new(tls, socket)))
        } else {
            Stream::Plain(Socket { timeout: self.read_timeout, ..socket })
        };
        let relay = match proxy {
            Some(proxy) if !is_https => Some((target, proxy.clone())),
            _ => None,
        };
        let buffers = LazyBuffers::new(BUFFER_SIZE, BUFFER_SIZE);
        Ok(Some(Connection { stream, relay, buffers, filler: self.filler.clone() }))
    }
}

fn resolve(host: &str, port: u16, deadline: Option<Instant>) -> io::Result<Vec<SocketAddr>> {
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![(address, port).into()]);
    }
    let name = host.to_owned();
    wait::in_background(move || (name, port).to_socket_addrs().map(Iterator::collect), deadline)?
}

impl Dialer {
    fn dial(&self, address: &Address) -> io::Result<Socket> {
        let deadline = self.deadline.or_after(self.connect_timeout);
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
                        deadline: self.deadline.clone(),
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
            // An error of our own, such as a stop, is not the proxy's fault and keeps its kind.
            if cause.get_ref().is_some_and(|inner| inner.is::<Error>()) {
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
    deadline: Deadline,
}

impl Socket {
    fn when_ready(
        &self,
        watch: Watch,
        mut attempt: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            // A peer that never pauses must not outlast a stop or a deadline either.
            wait::check_stop()?;
            if wait::has_passed(self.deadline.or_after(None)) {
                return Err(io::ErrorKind::TimedOut.into());
            }
            match attempt(&self.stream) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    wait::until_ready(watch, self.deadline.or_after(self.timeout))?
                }
                result => return result,
            }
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
        self.when_ready(Watch::writable(&self.stream), |mut stream| stream.write(bytes))
    }

    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.when_ready(Watch::writable(&self.stream), |mut stream| stream.write_vectored(parts))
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
    /// The real target of plain HTTP that goes by a proxy.
    relay: Option<(Address, Proxy)>,
    buffers: LazyBuffers,
    filler: Filler,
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
            (Stream::Plain(socket), Some((target, proxy))) => {
                let head =
                    String::from_utf8_lossy(bytes).replacen(" /", &format!(" http://{target}/"), 1);
                socket.write_all(
                    head.replacen("\r\n", &format!("\r\n{}", proxy.authorization), 1).as_bytes(),
                )
            }
        }?)
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        let buffer = self.buffers.input_append_buf();
        let amount = match &mut self.stream {
            Stream::Plain(socket) => socket.read(buffer),
            Stream::Tls(stream) => stream.read(buffer),
        }?;
        self.buffers.input_appended(amount);
        self.filler.add(amount)?;
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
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
