//! HTTP requests. Every error says what was wanted, from which host and port, and what came back.
//!
//! An error's kind is [`ErrorKind::ServerLost`] if another server might do better, and failover
//! depends on that. A signal can end every wait, and a reply is read into memory only up to a
//! limit that the caller gives. ureq speaks the protocol, over the connections of `transport`.

mod proxy;
mod transport;

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

pub use proxy::{Proxies, basic_credentials};
use transport::{Deadline, Dialer, Filler, NoLookup};
use ureq::http::{self, Uri};
use ureq::{Agent, SendBody};

use crate::base::error::{Error, ErrorKind, Result, error};
use crate::base::text::MIB;
use crate::base::time::Timestamp;
use crate::log;
use crate::pki::{self, Peer};
use crate::settings::Settings;
use crate::sys::wait;
use crate::value::{self, Value};

/// For a reply that is no catalog or file.
pub const REPLY_LIMIT: u64 = 16 * MIB;
const MOST_RETRIES: u32 = 10;
/// Well under the 30 seconds after which Jetty by default closes an idle connection, so that no
/// request is sent just as it does.
const LONGEST_IDLE: Duration = Duration::from_secs(20);

pub struct Http {
    agent: Agent,
    peer: Peer,
    deadline: Deadline,
    filler: Filler,
    longest_retry: Duration,
    level: log::Level,
}

pub enum Body<'a> {
    None,
    Bytes(&'a [u8]),
    Stream(u64, &'a mut dyn Read),
}

pub struct Request<'a> {
    /// Completes "Could not …", and ends with "from", "to" or "at": the host and port follow.
    pub purpose: String,
    pub method: &'static str,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Body<'a>,
    /// For the whole exchange. A request with a limit is not repeated.
    pub limit: Option<Duration>,
}

impl<'a> Request<'a> {
    pub fn new(method: &'static str, url: String, purpose: impl Into<String>) -> Self {
        Self {
            purpose: purpose.into(),
            method,
            url,
            headers: Vec::new(),
            body: Body::None,
            limit: None,
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn body(self, content_type: &str, body: Body<'a>) -> Self {
        Self { body, ..self.header("Content-Type", content_type) }
    }

    pub fn within(self, limit: Option<Duration>) -> Self {
        Self { limit, ..self }
    }
}

pub struct Reply {
    response: http::Response<ureq::Body>,
    /// The start of any error about it.
    context: String,
    peer: Peer,
    filler: Filler,
}

impl Http {
    pub fn new(
        settings: &Settings,
        tls: Arc<rustls::ClientConfig>,
        proxies: Proxies,
        peer: Peer,
    ) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .https_only(peer == Peer::Puppet)
            .proxy(None)
            .user_agent(&settings.http_user_agent)
            .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
            .max_idle_age(LONGEST_IDLE);
        let (deadline, filler) = (Deadline::default(), Filler::default());
        let (connect_timeout, read_timeout) =
            (settings.http_connect_timeout.nonzero(), settings.http_read_timeout.nonzero());
        let dialer = Dialer {
            tls,
            proxies,
            connect_timeout,
            read_timeout,
            deadline: deadline.clone(),
            filler: filler.clone(),
        };
        Self {
            agent: Agent::with_parts(config.build(), dialer, NoLookup),
            peer,
            deadline,
            filler,
            longest_retry: settings.runinterval,
            level: if settings.http_debug { log::Level::Notice } else { log::Level::Debug },
        }
    }

    /// Any status is `Ok`. A busy server's `Retry-After` is waited out first.
    pub fn send(&self, mut request: Request) -> Result<Reply> {
        let uri: Uri = request
            .url
            .parse()
            .map_err(|cause| error!("Could not {} that address: {cause}", request.purpose))?;
        let address = transport::address_of(&uri);
        let context = format!("Could not {} {address}", request.purpose);
        self.deadline.set(request.limit.and_then(wait::after));
        let mut retries = 0;
        loop {
            let response = self
                .exchange(&uri, &mut request)
                .map_err(|cause| failure(&context, self.peer, cause))?;
            let reply = Reply {
                response,
                context: context.clone(),
                peer: self.peer,
                filler: self.filler.clone(),
            };
            log::at(
                self.level,
                format_args!(
                    "HTTP {} {address}{} returned {}",
                    request.method,
                    uri.path(),
                    reply.response.status()
                ),
            );
            let can_repeat = retries < MOST_RETRIES
                && request.limit.is_none()
                && !matches!(request.body, Body::Stream(..));
            let delay = match reply.retry_after() {
                Some(delay) if can_repeat => delay.min(self.longest_retry),
                _ => return Ok(reply),
            };
            log::warning(format_args!(
                "{address} is busy ({}); asking again in {} seconds",
                reply.response.status(),
                delay.as_secs()
            ));
            wait::with_patience(wait::Patience::None, || wait::sleep(delay))
                .map_err(|stopped| stopped.reworded(|cause| format!("{context}: {cause}")))?;
            retries += 1;
        }
    }

    fn exchange(
        &self,
        uri: &Uri,
        request: &mut Request,
    ) -> Result<http::Response<ureq::Body>, ureq::Error> {
        self.filler.reset();
        let mut builder = http::Request::builder().method(request.method).uri(uri);
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        match &mut request.body {
            Body::None => self.agent.run(builder.body(())?),
            Body::Bytes(bytes) => self.agent.run(builder.body(*bytes)?),
            Body::Stream(length, reader) => self.agent.run(
                builder
                    .header("Content-Length", *length)
                    .body(SendBody::from_reader(&mut **reader))?,
            ),
        }
    }
}

fn failure(context: &str, peer: Peer, cause: ureq::Error) -> Error {
    let cause = match cause {
        ureq::Error::Io(cause) => cause,
        ureq::Error::Decompress(_, cause) if cause.kind() != io::ErrorKind::InvalidInput => cause,
        other => return error!("{context}: {other}"),
    };
    if let Some(tls) = cause.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
        return error!("{context}: {}", pki::explain(tls, peer));
    }
    let cause = match cause.kind() {
        io::ErrorKind::TimedOut => Error::new("it did not answer in time"),
        io::ErrorKind::UnexpectedEof => Error::new("it closed the connection"),
        _ => Error::from(cause),
    };
    let kind = match cause.kind() {
        ErrorKind::Stopped => ErrorKind::Stopped,
        _ => ErrorKind::ServerLost,
    };
    Error::of(kind, format!("{context}: {cause}"))
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub fn headers(&self) -> Vec<(String, String)> {
        self.response
            .headers()
            .iter()
            .map(|(name, value)| {
                (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
            })
            .collect()
    }

    fn retry_after(&self) -> Option<Duration> {
        if !matches!(self.status(), 429 | 503) {
            return None;
        }
        let value = self.response.headers().get("retry-after")?.to_str().ok()?;
        if let Ok(seconds) = value.trim().parse() {
            return Some(Duration::from_secs(seconds));
        }
        let seconds = Timestamp::parse_http(value)?.seconds - Timestamp::now().seconds;
        Some(Duration::from_secs(seconds.try_into().unwrap_or(0)))
    }

    pub fn success(self) -> Result<Self> {
        if self.response.status().is_success() { Ok(self) } else { Err(self.refusal()) }
    }

    /// `None` for a 404. Its body is read, so that the connection can be used again.
    pub fn found(self) -> Result<Option<Self>> {
        if self.status() == 404 {
            self.bytes(REPLY_LIMIT).map(|_| None)
        } else {
            self.success().map(Some)
        }
    }

    /// The error for a status that the caller did not want, with the server's own words if it has
    /// any.
    pub fn refusal(self) -> Error {
        const LONGEST_QUOTE: usize = 4000;
        let status = self.response.status();
        let kind = if matches!(status.as_u16(), 502..=504) {
            ErrorKind::ServerLost
        } else {
            ErrorKind::Failed
        };
        let start = format!("{}: Error {} on SERVER", self.context, status.as_u16());
        let body = String::from_utf8_lossy(&self.bytes(MIB).unwrap_or_default()).into_owned();
        let json: Value = value::from_json(&body).unwrap_or_default();
        let mut words = json.get("message").as_str().unwrap_or(body.trim());
        // A page of HTML would bury the rest of the log.
        if words.is_empty() || words.starts_with('<') {
            words = status.canonical_reason().unwrap_or("no reason given");
        }
        Error::of(kind, format!("{start}: {words:.LONGEST_QUOTE$}"))
    }

    /// The body, of at most `limit` bytes once unpacked.
    pub fn bytes(self, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let content =
            Content { reader: self.response.into_body().into_reader(), filler: self.filler };
        content
            .take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| failure(&self.context, self.peer, cause.into()))?;
        if bytes.len() as u64 > limit {
            return Err(error!(
                "{}: the reply is larger than the limit of {} MiB",
                self.context,
                limit / MIB
            ));
        }
        Ok(bytes)
    }

    /// The body, as `decode` understands it.
    pub fn decoded<T>(self, limit: u64, decode: impl FnOnce(Vec<u8>) -> Result<T>) -> Result<T> {
        let context = self.context.clone();
        decode(self.bytes(limit)?)
            .map_err(|cause| error!("{context}: the reply cannot be used: {cause}"))
    }

    /// An error in writing stays our own, and is not taken for the server's.
    pub fn copy_to(self, sink: &mut dyn Write) -> Result<()> {
        let mut content =
            Content { reader: self.response.into_body().into_reader(), filler: self.filler };
        let mut buffer = vec![0; 64 << 10];
        loop {
            match content
                .read(&mut buffer)
                .map_err(|cause| failure(&self.context, self.peer, cause.into()))?
            {
                0 => return Ok(()),
                count => sink.write_all(&buffer[..count])?,
            }
        }
    }
}

struct Content {
    reader: ureq::BodyReader<'static>,
    filler: Filler,
}

impl Read for Content {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.filler.reset();
        self.reader.read(buffer)
    }
}
