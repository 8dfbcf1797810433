//! `--listen`: `PUT /run` over mutual TLS. Nothing here blocks, so no caller can hold up the loop
//! or another caller.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use rustls::{ServerConfig, ServerConnection};

use crate::base::error::{Doing, Result};
use crate::client::ssldir;
use crate::pki::{self, Certificate};
use crate::settings::Settings;
use crate::sys::net;
use crate::sys::signals::{self, RunState};
use crate::sys::wait::Watch;
use crate::{log, state};

const MOST_CALLERS: usize = 64;
const CALL_DEADLINE: Duration = Duration::from_secs(10);
const LONGEST_HEAD: usize = 8 << 10;
/// All that one caller may send, the handshake included.
const MOST_BYTES: usize = 128 << 10;

type FileTimes = [Option<SystemTime>; 4];

pub struct Listener {
    socket: TcpListener,
    /// Oldest first.
    callers: VecDeque<Caller>,
    /// Kept until a file in the ssldir changes.
    tls: Option<(FileTimes, Arc<ServerConfig>)>,
}

struct Caller {
    stream: TcpStream,
    address: SocketAddr,
    tls: ServerConnection,
    deadline: Instant,
    received: usize,
    head: Vec<u8>,
    is_answered: bool,
}

impl Listener {
    pub fn bind(settings: &Settings) -> Result<Self> {
        let port = settings.puppetport;
        let bound = match &settings.bindaddress {
            Some(address) => TcpListener::bind((address.as_str(), port)),
            None => net::listen(port),
        };
        let socket = bound
            .and_then(|socket| socket.set_nonblocking(true).map(|()| socket))
            .doing(|| format!("Could not listen on port {port}"))?;
        Ok(Self { socket, callers: VecDeque::new(), tls: None })
    }

    /// What to wait for, and until when.
    pub fn interests(&self) -> (Vec<Watch>, Option<Instant>) {
        let watch = |caller: &Caller| {
            if caller.tls.wants_write() {
                Watch::writable(&caller.stream)
            } else {
                Watch::readable(&caller.stream)
            }
        };
        (
            self.callers.iter().map(watch).chain([Watch::readable(&self.socket)]).collect(),
            self.callers.front().map(|oldest| oldest.deadline),
        )
    }

    /// Does whatever can be done without waiting. True if a run was asked for and granted.
    pub fn serve(&mut self, settings: &Settings, is_busy: bool) -> bool {
        if let Ok((stream, address)) = self.socket.accept() {
            self.admit(settings, stream, address).unwrap_or_else(|cause| {
                log::warning(format_args!("Could not take a call from {address}: {cause}"))
            });
        }
        let mut is_granted = false;
        self.callers.retain_mut(|caller| {
            let outcome = caller.advance(|caller| {
                let (status, words) = caller.judge(settings, is_busy || is_granted);
                is_granted |= status == 202;
                (status, words)
            });
            if let Err(cause) = outcome
                && cause.kind() != io::ErrorKind::WouldBlock
            {
                caller.log_any_refusal(&cause);
                return false;
            }
            Instant::now() < caller.deadline
        });
        is_granted
    }

    fn admit(&mut self, settings: &Settings, stream: TcpStream, address: SocketAddr) -> Result<()> {
        let times =
            [&settings.localcacert, &settings.hostcrl, &settings.hostcert, &settings.hostprivkey]
                .map(|path| path.metadata().ok()?.modified().ok());
        let config = match self.tls.take().filter(|(known, _)| *known == times) {
            Some((_, config)) => config,
            None => {
                ssldir::credentials(settings).and_then(|own| own.trust.server(&own.identity))?
            }
        };
        self.tls = Some((times, config.clone()));
        stream.set_nonblocking(true)?;
        let tls = ServerConnection::new(config).map_err(io::Error::other)?;
        if self.callers.len() >= MOST_CALLERS {
            // Idle connections must not crowd out a caller that has begun its handshake.
            let oldest_silent = self.callers.iter().position(|caller| caller.received == 0);
            self.callers.remove(oldest_silent.unwrap_or(0));
        }
        self.callers.push_back(Caller {
            stream,
            address,
            tls,
            deadline: Instant::now() + CALL_DEADLINE,
            received: 0,
            head: Vec::new(),
            is_answered: false,
        });
        Ok(())
    }
}

impl Caller {
    /// Any error but `WouldBlock` ends the call.
    fn advance(&mut self, judge: impl FnOnce(&Self) -> (u16, String)) -> io::Result<()> {
        self.flush()?;
        let count = self.tls.read_tls(&mut self.stream)?;
        self.received += count;
        if count == 0 || self.received > MOST_BYTES {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Err(cause) = self.tls.process_new_packets() {
            let _ = self.flush();
            return Err(io::Error::other(cause));
        }
        // It ends in WouldBlock, having kept what there was.
        let _ = self.tls.reader().read_to_end(&mut self.head);
        if !self.is_answered
            && (self.head.len() > LONGEST_HEAD
                || self.head.windows(4).any(|end| end == b"\r\n\r\n"))
        {
            let (status, words) = judge(self);
            let reason = ureq::http::StatusCode::from_u16(status)
                .ok()
                .and_then(|status| status.canonical_reason())
                .unwrap_or_default();
            let length = words.len() + 1;
            write!(
                self.tls.writer(),
                "HTTP/1.1 {status} {reason}\r\nContent-Type: text/plain\r\nContent-Length: \
                 {length}\r\nConnection: close\r\n\r\n{words}\n"
            )?;
            self.tls.send_close_notify();
            // It stays until the caller hangs up: closing on an unread body would reset the answer
            // away.
            self.is_answered = true;
        }
        self.flush()
    }

    /// A caller that only hangs up is not worth a line.
    fn log_any_refusal(&self, cause: &io::Error) {
        if let Some(inner) = cause.get_ref()
            && let Some(refusal) = inner.downcast_ref::<rustls::Error>()
        {
            let why = pki::explain(refusal, pki::Peer::Puppet);
            log::info(format_args!("Refused a call from {}: {why}", self.address));
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        while self.tls.wants_write() {
            self.tls.write_tls(&mut self.stream)?;
        }
        Ok(())
    }

    fn judge(&self, settings: &Settings, is_busy: bool) -> (u16, String) {
        let certificate = self
            .tls
            .peer_certificates()
            .and_then(|chain| Certificate::parse(chain.first()?.to_vec()));
        let name = certificate.as_ref().map_or("", |certificate| &certificate.name);
        let servers = || settings.servers().into_iter().map(|server| server.host).collect();
        let allowed = if settings.listen_allow.is_empty() {
            servers()
        } else {
            settings.listen_allow.clone()
        };
        if !certificate
            .as_ref()
            .is_some_and(|certificate| allowed.iter().any(|allowed| certificate.goes_by(allowed)))
        {
            log::warning(format_args!(
                "Refused a run for {name} at {}: it is not in listen_allow",
                self.address
            ));
            return (403, format!("{name} is not in listen_allow"));
        }
        let head = String::from_utf8_lossy(&self.head);
        match head.split(' ').take(2).collect::<Vec<_>>()[..] {
            _ if self.head.len() > LONGEST_HEAD && !head.contains("\r\n\r\n") => {
                (431, "the request is too long".into())
            }
            ["PUT", "/run"] if signals::run_state() == RunState::Paused => (423, "paused".into()),
            ["PUT", "/run"]
                if is_busy
                    || crate::sys::lock::PidLock::holder(&settings.agent_catalog_run_lockfile)
                        .is_some() =>
            {
                (409, "already running".into())
            }
            ["PUT", "/run"] => match state::disabled_reason(settings) {
                Ok(Some(reason)) => (423, format!("disabled: {reason}")),
                _ => {
                    log::notice(format_args!("Starting a run for {name} at {}", self.address));
                    (202, "run started".into())
                }
            },
            [_, "/run"] => (405, "use PUT".into()),
            _ => (404, "there is only PUT /run".into()),
        }
    }
}
