//! The servers that a run may use, and which of them have had their turn.
//!
//! They are probed one at a time: those in SRV records, then `server_list` or else `server`. A run
//! goes back to one that it has left only to send its report, so it cannot circle between two that
//! each fail halfway.

use std::cell::{Cell, OnceCell};

use super::srv::{self, Service};
use super::{Client, request};
use crate::base::error::{Error, ErrorKind, Result};
use crate::http::{Http, REPLY_LIMIT, Reply};
use crate::log;
use crate::settings::{Address, Settings};

pub struct ServerPool<'a> {
    client: Client<'a>,
    /// They are looked up when the first is needed.
    turns: OnceCell<Turns>,
    current: Option<Address>,
}

impl<'a> ServerPool<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self { turns: OnceCell::new(), current: None, client }
    }

    pub fn client(&self) -> &Client<'a> {
        &self.client
    }

    /// The server that the run is on.
    pub fn current(&self) -> Option<&Address> {
        self.current.as_ref()
    }

    /// Moves to the next server that answers.
    pub fn advance(&mut self) -> Result<Address> {
        self.current = None;
        let address = self.turns()?.take(&self.client)?;
        self.current = Some(address.clone());
        Ok(address)
    }

    /// Whether a server that has not had its turn answers now. Until one does, the run stays where
    /// it is.
    pub fn has_standby(&self) -> bool {
        self.turns().is_ok_and(|turns| turns.find_standby(&self.client).is_ok())
    }

    /// Whether this error is the loss of the current server, and another can take over.
    pub fn can_fail_over(&self, cause: &Error) -> bool {
        cause.kind() == ErrorKind::ServerLost && self.has_standby()
    }

    /// Offers a report to the servers that SRV records name for it. False if none was there.
    pub fn report_by_srv(&self, send: &dyn Fn(Address) -> Result<()>) -> Result<bool> {
        let settings = self.client.settings;
        let mut servers = srv::advertised(settings, Service::Report)?;
        if servers.is_empty() {
            servers = self.turns()?.advertised.clone();
            // The run's own server has just answered, and those before it have not.
            let own = servers.iter().position(|server| Some(server) == self.current());
            servers.rotate_left(own.unwrap_or(0));
        }
        for server in servers {
            let is_own = Some(&server) == self.current();
            if !is_own && !is_there(probe_any(settings, self.client.api()?, &server))? {
                continue;
            }
            match send(server) {
                Err(cause) if cause.kind() == ErrorKind::ServerLost => log::warning(cause),
                sent => return sent.map(|()| true),
            }
        }
        Ok(false)
    }

    /// Gives every server in the settings but the current one another turn. Any of them will do for
    /// a report, even one that was down a moment ago. Those in SRV records have had theirs.
    pub fn renew_turns(&mut self) -> Result<()> {
        let mut configured = self.client.settings.servers();
        let must_move = self.current().is_some_and(|current| !configured.contains(current));
        configured.retain(|server| Some(server) != self.current());
        self.turns = OnceCell::from(Turns { configured, ..Turns::default() });
        if must_move { self.advance().map(drop) } else { Ok(()) }
    }

    fn turns(&self) -> Result<&Turns> {
        Turns::once(&self.turns, self.client.settings, Service::Puppet)
    }
}

/// The servers for one service, in order.
#[derive(Default)]
pub(super) struct Turns {
    pub advertised: Vec<Address>,
    configured: Vec<Address>,
    /// Servers before this one have had their turn. It moves on through a shared reference, since a
    /// failed download in the middle of a run asks for a standby.
    next: Cell<usize>,
}

impl Turns {
    pub fn once<'t>(
        known: &'t OnceCell<Self>,
        settings: &Settings,
        service: Service,
    ) -> Result<&'t Self> {
        if let Some(turns) = known.get() {
            return Ok(turns);
        }
        let advertised = srv::advertised(settings, service)?;
        let mut configured = settings.servers();
        configured.retain(|server| !advertised.contains(server));
        Ok(known.get_or_init(|| Self { advertised, configured, next: Cell::new(0) }))
    }

    /// The next server that answers, whose turn this is.
    pub fn take(&self, client: &Client) -> Result<Address> {
        let address = self.find_standby(client)?.clone();
        self.next.set(self.next.get() + 1);
        Ok(address)
    }

    /// Passes over servers until one answers. A lone `server` is not probed.
    fn find_standby(&self, client: &Client) -> Result<&Address> {
        let settings = client.settings;
        for server in self.advertised.iter().chain(&self.configured).skip(self.next.get()) {
            let probed = if !settings.server_list.is_empty() && !self.advertised.contains(server) {
                probe(settings, client.api()?, server)
            } else if self.advertised.is_empty() {
                Ok(())
            } else {
                probe_any(settings, client.api()?, server)
            };
            if is_there(probed)? {
                return Ok(server);
            }
            self.next.set(self.next.get() + 1);
        }
        let listed = |servers: &[Address]| {
            servers.iter().map(Address::to_string).collect::<Vec<_>>().join(",")
        };
        let mut tried = format!("server_list: '{}'", listed(&settings.servers()));
        if !self.advertised.is_empty() {
            let (advertised, configured) = (listed(&self.advertised), listed(&settings.servers()));
            tried = format!("SRV records: '{advertised}', or from the settings: '{configured}'");
        }
        let message = format!("Could not select a functional puppet server from {tried}");
        Err(Error::of(ErrorKind::ServerLost, message))
    }
}

/// Warns of a failed probe. The only error is a stop.
pub(super) fn is_there(probed: Result<()>) -> Result<bool> {
    match probed {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == ErrorKind::Stopped => Err(cause),
        Err(cause) => {
            log::warning(format_args!("{cause}; passing over this server"));
            Ok(false)
        }
    }
}

fn ask_status(settings: &Settings, http: &Http, server: &Address, service: &str) -> Result<Reply> {
    let path = format!("/status/v1/simple/{service}");
    let request = request(settings, "GET", server, &path, "get the status of");
    http.send(request.within(settings.server_list_timeout.nonzero()))
}

/// Whether a server is ready for work, within `server_list_timeout`.
pub(super) fn probe(settings: &Settings, http: &Http, server: &Address) -> Result<()> {
    // Older servers know the service only as `master`.
    let reply = match ask_status(settings, http, server, "server")?.found()? {
        Some(reply) => reply,
        None => ask_status(settings, http, server, "master")?.success()?,
    };
    reply.bytes(REPLY_LIMIT).map(drop)
}

/// [`probe`], for a server that need not tell its status. Puppet asks no more than a connection of
/// one in an SRV record, which may be only a CA, or a proxy for a few paths.
pub(super) fn probe_any(settings: &Settings, http: &Http, server: &Address) -> Result<()> {
    let reply = ask_status(settings, http, server, "server")?;
    if reply.status() < 500 { reply.discard() } else { reply.success().map(drop) }
}
