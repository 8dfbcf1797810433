//! The Puppet server's API, the CA's, and the ssldir.
//!
//! A [`Client`] holds a run's connections, a [`ServerPool`] chooses among the servers, and a
//! [`Server`] is one of them in one environment. The loss of a server reaches a resource as
//! `ErrorKind::ServerLost` only if another stands ready; otherwise that resource simply fails, and
//! the run does what it can without files.

mod api;
mod ca;
mod enrol;
mod files;
mod pool;
mod refresh;
mod srv;
pub mod ssldir;
mod upload;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub use api::{CatalogRequest, Server, Setback, Unsent};
pub use enrol::{Enrolment, ask_for_certificate, next_asking, wait_for_certificate};
pub use pool::ServerPool;
use pool::Turns;
pub use refresh::refresh;
pub use srv::srv_domain;

use crate::base::error::Result;
use crate::http::{Http, Proxies, Request};
use crate::pki::{Peer, Strictness};
use crate::settings::{Address, PUPPET_VERSION, Settings};

/// A run's connections, opened when first needed and then kept.
pub struct Client<'a> {
    settings: &'a Settings,
    api: OnceCell<Result<Http>>,
    /// By the proxy that a resource names, if any.
    web: RefCell<Vec<(Option<String>, Rc<Http>)>>,
    /// For when SRV records send files to servers of their own.
    file_servers: OnceCell<Turns>,
    file_server: RefCell<Option<Result<Address>>>,
}

impl<'a> Client<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            api: OnceCell::new(),
            web: RefCell::default(),
            file_servers: OnceCell::new(),
            file_server: RefCell::default(),
        }
    }

    /// For when the ssldir has been read already.
    pub fn with_credentials(
        settings: &'a Settings,
        credentials: Result<ssldir::Credentials>,
    ) -> Self {
        Self { api: OnceCell::from(connect_as(settings, credentials)), ..Self::new(settings) }
    }

    /// With this node's certificate, trusting only the Puppet CA.
    pub fn api(&self) -> Result<&Http> {
        self.api
            .get_or_init(|| connect_as(self.settings, ssldir::credentials(self.settings)))
            .as_ref()
            .map_err(Clone::clone)
    }
}

fn connect_as(settings: &Settings, credentials: Result<ssldir::Credentials>) -> Result<Http> {
    let ssldir::Credentials { trust, identity } = credentials?;
    ssldir::check(settings, &trust, &identity)?;
    connect(settings, trust.client(Some(&identity), Strictness::Full)?)
}

fn connect(settings: &Settings, tls: std::sync::Arc<rustls::ClientConfig>) -> Result<Http> {
    Ok(Http::new(settings, tls, Proxies::from_settings(settings)?, Peer::Puppet))
}

/// A request to a Puppet server. `path` is already escaped.
pub fn request<'b>(
    settings: &Settings,
    method: &'static str,
    server: &Address,
    path: &str,
    purpose: impl Into<String>,
) -> Request<'b> {
    let request = Request::new(method, format!("https://{server}{path}"), purpose)
        .header("X-Puppet-Version", PUPPET_VERSION);
    let extras = settings.http_extra_headers.iter().filter_map(|header| header.split_once(':'));
    extras.fold(request, |request, (name, value)| request.header(name.trim(), value.trim()))
}

/// Where a service is that follows the chosen server unless `{prefix}_server` or `{prefix}_port`
/// says otherwise.
pub fn service_address(
    settings: &Settings,
    prefix: &str,
    configured: Address,
    chosen: &Address,
) -> Address {
    match (
        settings.is_given(&format!("{prefix}_server")),
        settings.is_given(&format!("{prefix}_port")),
    ) {
        (true, _) => configured,
        (false, true) => Address { port: configured.port, ..chosen.clone() },
        (false, false) => chosen.clone(),
    }
}
