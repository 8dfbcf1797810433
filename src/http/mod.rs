//! HTTP requests. Every error says what was wanted, from which host and port, and what came back.
//!
//! An error's kind is [`ErrorKind::ServerLost`] if another server might do better, and failover
//! depends on that. A signal can end every wait, and a reply is read into memory only up to a
//! limit that the caller gives. ureq speaks the protocol, over the connections of `transport`.
//!
//! A URL may be a secret. Nothing here shows a user, a password, a query, a web server's path or
//! more of a redirect's target than its host and port.

mod link;
mod outage;
mod proxy;
mod redirect;
mod reply;
mod transport;

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use link::{Exchange, Link};
pub use outage::Errand;
use outage::Outages;
pub use proxy::{Proxies, basic_credentials};
pub use redirect::escape_url;
use reply::Call;
pub use reply::Reply;
use transport::{Dialer, NoLookup, address_of};
use ureq::http::{self, Uri};
use ureq::{Agent, SendBody};

use crate::base::error::{Doing, Error, ErrorKind, Result, fail};
use crate::base::text::{MIB, percent_decode};
use crate::log;
use crate::pki::Peer;
use crate::settings::Settings;
use crate::sys::wait;

/// For a reply that is no catalog or file.
pub const REPLY_LIMIT: u64 = 16 * MIB;
const MOST_RETRIES: u32 = 10;
const MOST_REDIRECTS: u32 = 10;
/// A connection that was silent for longer may have been forgotten by a firewall, without a word.
const SURELY_ALIVE: Duration = Duration::from_secs(1);
/// How long such a connection has to begin a reply, before a new one is tried.
const SIGN_OF_LIFE: Duration = Duration::from_secs(5);
/// The same for one that has only just been used, which a run's own changes may have cut.
const LAST_SIGN_OF_LIFE: Duration = Duration::from_secs(20);

pub struct Http {
    agent: Agent,
    peer: Peer,
    link: Link,
    outages: Outages,
    longest_idle: Duration,
    longest_retry: Duration,
    is_location_trusted: bool,
    level: log::Level,
}

pub enum Body<'a> {
    None,
    Bytes(&'a [u8]),
    /// A length, and a way to read that much from the start, for each time that it is sent.
    Stream(u64, &'a dyn Fn() -> Result<Box<dyn Read + 'a>>),
}

pub struct Request<'a> {
    /// Completes "Could not …", and ends with "from", "to" or "at": the host and port follow.
    pub purpose: String,
    pub method: &'static str,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Body<'a>,
    /// For the whole exchange. With one, a `Retry-After` is not waited out.
    pub limit: Option<Duration>,
    pub errand: Errand,
    /// A host that it may have reached is never sent it again.
    pub is_once_only: bool,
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
            errand: Errand::Run,
            is_once_only: false,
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

    pub fn errand(self, errand: Errand) -> Self {
        Self { errand, ..self }
    }

    pub fn once_only(self) -> Self {
        Self { is_once_only: true, ..self }
    }
}

type Response = Result<http::Response<ureq::Body>, ureq::Error>;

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
            .max_redirects(0)
            .max_idle_connections_per_host(1)
            .max_idle_age(settings.http_keepalive_timeout);
        let link = Link::default();
        let dialer = Dialer {
            tls,
            peer,
            proxies,
            connect_timeout: settings.http_connect_timeout.nonzero(),
            read_timeout: settings.http_read_timeout.nonzero(),
            link: link.clone(),
        };
        Self {
            agent: Agent::with_parts(config.build(), dialer, NoLookup),
            peer,
            link,
            outages: Outages::default(),
            longest_idle: settings.http_keepalive_timeout,
            longest_retry: settings.runinterval,
            is_location_trusted: settings.location_trusted,
            level: if settings.http_debug { log::Level::Notice } else { log::Level::Debug },
        }
    }

    /// Any status is `Ok`. Redirects are followed, and a busy server's `Retry-After` is waited out.
    pub fn send(&self, mut request: Request) -> Result<Reply> {
        let mut uri = redirect::parse_url(&request.url)
            .doing(|| format!("Could not {} that address", request.purpose))?;
        let start = format!("Could not {} {}", request.purpose, address_of(&uri));
        let mut context = start.clone();
        self.link.get().deadline = request.limit.and_then(wait::after);
        for redirects in 0..=MOST_REDIRECTS {
            let reply = self.ask_until_ready(&uri, &request, &context, redirects > 0)?;
            if !redirect::is_followed(reply.status(), request.method) {
                return Ok(reply);
            }
            let target = self
                .target_of(&reply, &uri)
                .doing(|| format!("{context}: its redirect ({}) leads nowhere", reply.status()))?;
            reply.discard()?;
            request.headers.retain(|(name, _)| {
                redirect::may_follow(name, &uri, &target, self.is_location_trusted)
            });
            context = format!("{start} (redirected to {})", address_of(&target));
            uri = target;
        }
        fail!("{start}: too many redirects; the limit is {MOST_REDIRECTS}")
    }

    /// Whether the last request got as far as waiting for its reply.
    pub fn was_request_written(&self) -> bool {
        self.link.get().exchange.is_written
    }

    fn target_of(&self, reply: &Reply, from: &Uri) -> Result<Uri> {
        let Some(location) = reply.header("location") else { fail!("it has no Location") };
        let target = redirect::target(from, location)?;
        if self.peer == Peer::Puppet && target.scheme_str() != Some("https") {
            fail!("it names plain http, and a Puppet server is only ever asked over https");
        }
        Ok(target)
    }

    fn ask_until_ready(
        &self,
        uri: &Uri,
        request: &Request,
        context: &str,
        is_redirected: bool,
    ) -> Result<Reply> {
        let address = address_of(uri);
        let visit = self
            .outages
            .visit(&address, request.errand)
            .map_err(|why| Error::of(ErrorKind::ServerLost, format!("{context}: {why}")))?;
        let mut call = Call { context: context.to_owned(), peer: self.peer, visit };
        // Spelled as in the manifest, which is how the log knows a Sensitive one.
        let shown_path = if self.peer == Peer::Puppet && !is_redirected {
            unescaped_path(uri)
        } else {
            "/...".into()
        };
        let mut retries = 0;
        loop {
            let response = self.ask(uri, request, &mut call)?;
            let status = response.status();
            log::at(
                self.level,
                format_args!("HTTP {} {address}{shown_path} returned {status}", request.method),
            );
            let (asked, shown_path, link) = (uri.clone(), shown_path.clone(), self.link.clone());
            let mut reply = Reply { response, call, asked, shown_path, link };
            let can_wait = retries < MOST_RETRIES && request.limit.is_none();
            let Some(delay) = reply.retry_after().filter(|_| can_wait) else {
                if reply.is_outage() {
                    reply.call.visit.fail(&format!("it answered {status}"));
                }
                return Ok(reply);
            };
            call = reply.call;
            let delay = delay.min(self.longest_retry);
            log::warning(format_args!(
                "{address} is busy ({status}); asking again in {} seconds",
                delay.as_secs()
            ));
            wait::with_patience(wait::Patience::None, || wait::sleep(delay))
                .map_err(|stopped| stopped.reworded(|cause| format!("{context}: {cause}")))?;
            retries += 1;
        }
    }

    /// Sends the request, on a new connection if the open one turns out to have died.
    fn ask(
        &self,
        uri: &Uri,
        request: &Request,
        call: &mut Call,
    ) -> Result<http::Response<ureq::Body>> {
        let silence = self.link.get().silence_of(&address_of(uri));
        let is_doubtful =
            silence.is_some_and(|silence| (SURELY_ALIVE..self.longest_idle).contains(&silence));
        let has_lost_one = || self.link.get().has_lost_one;
        let mut plan = Exchange::default();
        if matches!(request.method, "GET" | "HEAD") {
            // The server may just be slow, and must not then be asked everything twice.
            let last = (!has_lost_one()).then_some(LAST_SIGN_OF_LIFE);
            plan.patience = if is_doubtful { Some(SIGN_OF_LIFE) } else { last };
        } else if is_doubtful {
            // A catalog may be slow to come and a report must not go twice, so neither is the test.
            self.test_connection(uri, request, call)?;
        }
        plan.must_dial = request.is_once_only && has_lost_one();
        let (mut response, exchange) = self.exchange(uri, request, plan);
        let is_spent = request.is_once_only && exchange.may_have_arrived();
        let is_dead = match &response {
            // Some servers close an idle connection with this, and have then taken no request.
            Ok(response) => response.status() == 408 && !exchange.has_dialed,
            Err(cause) => has_died(cause, exchange) && !is_spent,
        };
        if is_dead {
            log::debug(format_args!("The connection to {} has died", address_of(uri)));
            self.link.get().has_lost_one = true;
            let afresh = Exchange { must_dial: true, ..Exchange::default() };
            (response, _) = self.exchange(uri, request, afresh);
        }
        response.map_err(|cause| call.failure(cause))
    }

    /// Leaves either a connection that has just answered, or none.
    fn test_connection(&self, uri: &Uri, request: &Request, call: &mut Call) -> Result<()> {
        let mut test = Request::new("GET", String::new(), "");
        test.headers.clone_from(&request.headers);
        test.headers.retain(|(name, _)| name != "Content-Type" && name != "Accept");
        let status = redirect::target(uri, b"/status/v1/simple")?;
        let plan = Exchange { patience: Some(SIGN_OF_LIFE), ..Exchange::default() };
        match self.exchange(&status, &test, plan) {
            (Ok(response), _) => {
                let mut body = response.into_body().into_reader().take(MIB);
                let _ = io::copy(&mut body, &mut io::sink());
                Ok(())
            }
            (Err(cause), exchange) if has_died(&cause, exchange) => Ok(()),
            (Err(cause), _) => Err(call.failure(cause)),
        }
    }

    fn exchange(&self, uri: &Uri, request: &Request, plan: Exchange) -> (Response, Exchange) {
        self.link.get().filler = 0;
        self.link.get().exchange = plan;
        let response = self.run(uri, request);
        (response, self.link.get().exchange)
    }

    fn run(&self, uri: &Uri, request: &Request) -> Response {
        let mut builder = http::Request::builder().method(request.method).uri(uri);
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        match request.body {
            Body::None => self.agent.run(builder.body(())?),
            Body::Bytes(bytes) => self.agent.run(builder.body(bytes)?),
            Body::Stream(length, open) => {
                let mut reader = open().map_err(io::Error::from)?;
                let builder = builder.header("Content-Length", length);
                self.agent.run(builder.body(SendBody::from_reader(&mut reader))?)
            }
        }
    }
}

/// Whether the failure says only that an open connection was no good, and nothing of the host.
fn has_died(cause: &ureq::Error, exchange: Exchange) -> bool {
    let ureq::Error::Io(cause) = cause else { return false };
    let has_had_its_time = cause.kind() == io::ErrorKind::TimedOut && exchange.patience.is_none();
    exchange.is_in_doubt() && !transport::is_our_own(cause) && !has_had_its_time
}

fn unescaped_path(uri: &Uri) -> String {
    String::from_utf8_lossy(&percent_decode(uri.path())).into_owned()
}
