//! The servers that a run may use, and which of them have had their turn.
//!
//! They are probed one at a time, in the order of `server_list`. A run goes back to one that it
//! has left only to send its report, so it cannot circle between two that each fail halfway.

use std::cell::Cell;

use super::{Client, request};
use crate::base::error::{Error, ErrorKind, Result};
use crate::http::{Http, REPLY_LIMIT};
use crate::log;
use crate::settings::{Address, Settings};

pub struct ServerPool<'a> {
    client: Client<'a>,
    candidates: Vec<Address>,
    /// Candidates before this one have had their turn. It moves on through a shared reference,
    /// since a failed download in the middle of a run asks for a standby.
    next: Cell<usize>,
    current: Option<Address>,
}

impl<'a> ServerPool<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self { candidates: client.settings.servers(), next: Cell::new(0), current: None, client }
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
        let address = self.find_standby()?.clone();
        *self.next.get_mut() += 1;
        self.current = Some(address.clone());
        Ok(address)
    }

    /// Whether a server that has not had its turn answers now. Until one does, the run stays where
    /// it is.
    pub fn has_standby(&self) -> bool {
        self.find_standby().is_ok()
    }

    /// Whether this error is the loss of the current server, and another can take over.
    pub fn can_fail_over(&self, cause: &Error) -> bool {
        cause.kind() == ErrorKind::ServerLost && self.has_standby()
    }

    /// Gives every server but the current one another turn. Any of them will do for a report, even
    /// one that was down a moment ago.
    pub fn renew_turns(&mut self) {
        self.candidates = self.client.settings.servers();
        self.candidates.retain(|candidate| Some(candidate) != self.current.as_ref());
        self.next.set(0);
    }

    /// Passes over candidates until one answers. A lone `server` is not probed.
    fn find_standby(&self) -> Result<&Address> {
        let settings = self.client.settings;
        while let Some(candidate) = self.candidates.get(self.next.get()) {
            if settings.server_list.is_empty() {
                return Ok(candidate);
            }
            let http = self.client.api()?;
            let Err(cause) = probe(settings, http, candidate) else { return Ok(candidate) };
            self.next.set(self.next.get() + 1);
            if cause.kind() == ErrorKind::Stopped {
                return Err(cause);
            }
            log::warning(format_args!("{cause}; passing over this server"));
        }
        let list: Vec<_> = settings.servers().iter().map(Address::to_string).collect();
        let list = list.join(",");
        let message =
            format!("Could not select a functional puppet server from server_list: '{list}'");
        Err(Error::of(ErrorKind::ServerLost, message))
    }
}

/// Whether a server is ready for work, within `server_list_timeout`.
pub(super) fn probe(settings: &Settings, http: &Http, server: &Address) -> Result<()> {
    let ask = |service: &str| {
        let path = format!("/status/v1/simple/{service}");
        let request = request(settings, "GET", server, &path, "get the status of");
        http.send(request.within(settings.server_list_timeout.nonzero()))
    };
    // Older servers know the service only as `master`.
    let reply = match ask("server")?.found()? {
        Some(reply) => reply,
        None => ask("master")?.success()?,
    };
    reply.bytes(REPLY_LIMIT).map(drop)
}
