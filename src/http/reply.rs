//! A reply: its status, its headers, and a body that is read only up to a limit.

use std::io::{self, Read, Write};
use std::time::Duration;

use ureq::http::{self, Uri};

use super::link::Link;
use super::outage::Visit;
use super::transport::{is_our_own, tls_error};
use super::{REPLY_LIMIT, unescaped_path};
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::base::text::MIB;
use crate::base::time::Timestamp;
use crate::pki::{self, Peer};
use crate::value::{self, Value};

pub struct Reply {
    pub(super) response: http::Response<ureq::Body>,
    pub(super) call: Call,
    pub(super) asked: Uri,
    /// How its path may be shown.
    pub(super) shown_path: String,
    pub(super) link: Link,
}

/// A request to one host, as far as its errors go.
pub(super) struct Call {
    /// The start of any error about it.
    pub context: String,
    pub peer: Peer,
    pub visit: Visit,
}

impl Call {
    pub fn failure(&mut self, cause: ureq::Error) -> Error {
        let (cause, is_the_hosts) = self.explain(cause);
        if is_the_hosts {
            self.visit.fail(&cause.to_string());
        }
        cause.reworded(|cause| format!("{}: {cause}", self.context))
    }

    /// Also whether other requests to this host would fare no better.
    fn explain(&self, cause: ureq::Error) -> (Error, bool) {
        let cause = match cause {
            ureq::Error::Io(cause) => cause,
            ureq::Error::Decompress(_, cause) if cause.kind() != io::ErrorKind::InvalidInput => {
                cause
            }
            // Its words would quote the URL.
            ureq::Error::BadUri(_) => return (error!("the URL is not valid"), false),
            other => return (error!("{other}"), false),
        };
        if let Some(tls) = tls_error(&cause) {
            let words = pki::explain(tls, self.peer);
            let is_answer = pki::refuses_our_certificate(tls);
            return (if is_answer { Error::new(words) } else { Error::unanswered(words) }, true);
        } else if is_our_own(&cause) {
            return (cause.into(), false);
        }
        let words = match cause.kind() {
            io::ErrorKind::TimedOut => "it did not answer in time".into(),
            io::ErrorKind::UnexpectedEof => "it closed the connection".into(),
            _ => Error::from(cause).to_string(),
        };
        (Error::of(ErrorKind::ServerLost, words), true)
    }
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

    pub(super) fn header(&self, name: &str) -> Option<&[u8]> {
        Some(self.response.headers().get(name)?.as_bytes())
    }

    /// Whether the status speaks of the host rather than of what was asked for. A Puppet server's
    /// own errors come as JSON, and a front end's do not. A web server's 500 may be one page's, so
    /// it counts only if it costs time.
    pub(super) fn is_outage(&self) -> bool {
        let is_json = |kind: &[u8]| kind.starts_with(b"application/json");
        match self.status() {
            500 if self.call.peer == Peer::Web => self.call.visit.took() > Duration::from_secs(1),
            500 => !self.header("content-type").is_some_and(is_json),
            status => matches!(status, 429 | 502..=599),
        }
    }

    /// Reads past a body that nobody wants, so that the connection can be used again. If the
    /// connection ends instead, or the body does not unpack, as that of a HEAD never does, nothing
    /// is lost.
    pub fn discard(mut self) -> Result<()> {
        use io::ErrorKind::{Other, TimedOut};
        let mut body = self.response.into_body().into_reader().take(REPLY_LIMIT);
        match io::copy(&mut body, &mut io::sink()).map_err(ureq::Error::from) {
            Err(ureq::Error::Io(cause)) if matches!(cause.kind(), Other | TimedOut) => {
                Err(self.call.failure(cause.into()))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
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
        if self.status() == 404 { self.discard().map(|()| None) } else { self.success().map(Some) }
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
        let start = format!("{}: Error {} on SERVER", self.call.context, status.as_u16());
        let (asked, shown_path) = (self.asked.clone(), self.shown_path.clone());
        let body = String::from_utf8_lossy(&self.bytes(MIB).unwrap_or_default()).into_owned();
        let json: Value = value::from_json(&body).unwrap_or_default();
        let words = json.get("message").as_str().unwrap_or(body.trim());
        let mut words = without_echo(words, &asked, &shown_path);
        // A page of HTML would bury the rest of the log.
        if words.is_empty() || words.starts_with('<') {
            words = status.canonical_reason().unwrap_or("no reason given").into();
        }
        Error::of(kind, format!("{start}: {words:.LONGEST_QUOTE$}"))
    }

    /// The body, of at most `limit` bytes once unpacked.
    pub fn bytes(self, limit: u64) -> Result<Vec<u8>> {
        let (mut bytes, mut call) = (Vec::new(), self.call);
        let content = Content { reader: self.response.into_body().into_reader(), link: self.link };
        content
            .take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| call.failure(cause.into()))?;
        if bytes.len() as u64 > limit {
            return Err(error!(
                "{}: the reply is larger than the limit of {} MiB",
                call.context,
                limit / MIB
            ));
        }
        Ok(bytes)
    }

    /// The body, as `decode` understands it.
    pub fn decoded<T>(self, limit: u64, decode: impl FnOnce(Vec<u8>) -> Result<T>) -> Result<T> {
        let context = self.call.context.clone();
        decode(self.bytes(limit)?)
            .map_err(|cause| error!("{context}: the reply cannot be used: {cause}"))
    }

    /// An error in writing stays our own, and is not taken for the server's.
    pub fn copy_to(mut self, sink: &mut dyn Write) -> Result<()> {
        let mut content =
            Content { reader: self.response.into_body().into_reader(), link: self.link };
        let mut buffer = vec![0; 64 << 10];
        loop {
            match content.read(&mut buffer).map_err(|cause| self.call.failure(cause.into()))? {
                0 => return Ok(()),
                count => sink.write_all(&buffer[..count])?,
            }
        }
    }
}

/// A page of error may repeat the URL.
fn without_echo(words: &str, asked: &Uri, shown_path: &str) -> String {
    let mut words = words.to_owned();
    if let Some(query) = asked.query() {
        words = words.replace(&format!("?{query}"), "");
    }
    if asked.path() != "/" {
        words = words.replace(asked.path(), shown_path).replace(&unescaped_path(asked), shown_path);
    }
    words
}

struct Content {
    reader: ureq::BodyReader<'static>,
    link: Link,
}

impl Read for Content {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.link.get().filler = 0;
        self.reader.read(buffer)
    }
}
