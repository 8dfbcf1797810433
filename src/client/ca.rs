//! The CA's API. Nothing else is sent to `ca_server`, and these are sent nowhere else.

use std::path::Path;
use std::time::Duration;

use super::pool::{is_there, probe, probe_any};
use super::srv::{self, Service};
use super::{connect, request, service_address, ssldir};
use crate::base::digest::Algorithm;
use crate::base::error::{Result, error, fail};
use crate::base::text::percent_encode;
use crate::base::time::Timestamp;
use crate::http::{Body, Http, REPLY_LIMIT, Reply, Request};
use crate::pki::{self, Certificate, Crl, Identity, Strictness, Trust, algorithms};
use crate::settings::{Address, Revocation, Settings};
use crate::{log, state};

pub struct Ca<'a> {
    settings: &'a Settings,
    http: Http,
    pub address: Address,
    /// For each request.
    pub limit: Option<Duration>,
}

/// A PEM document as it came, and what is in it.
pub type Fetched<T> = (Vec<u8>, Vec<T>);

fn address_beside(settings: &Settings, server: &Address) -> Address {
    service_address(
        settings,
        "ca",
        Address { host: settings.ca_server.0.clone(), port: settings.ca_port },
        server,
    )
}

/// These come first, even before `ca_server`, as in Puppet.
fn advertised(settings: &Settings) -> Result<Vec<Address>> {
    let own = srv::advertised(settings, Service::Ca)?;
    if own.is_empty() { srv::advertised(settings, Service::Puppet) } else { Ok(own) }
}

/// The servers that the CA may be on. With `ca_server` there is no choice to make.
fn candidates(settings: &Settings) -> Vec<Address> {
    let mut servers = settings.servers();
    if settings.is_given("ca_server") {
        servers.truncate(1);
    }
    servers
}

/// What `attempt` gives for the first server where it works. It is told whether that is the last.
fn first_working<T>(
    servers: &[Address],
    attempt: impl Fn(&Address, bool) -> Result<T>,
) -> Result<T> {
    let (last, others) = servers.split_last().ok_or_else(|| error!("No server is configured"))?;
    others
        .iter()
        .find_map(|server| attempt(server, false).inspect_err(|cause| log::debug(cause)).ok())
        .map_or_else(|| attempt(last, true), Ok)
}

impl<'a> Ca<'a> {
    pub fn connect(
        settings: &'a Settings,
        trust: &Trust,
        identity: Option<&Identity>,
    ) -> Result<Self> {
        let http = connect(settings, trust.client(identity, Strictness::AllowExpiredCrl)?)?;
        for address in advertised(settings)? {
            if is_there(probe_any(settings, &http, &address))? {
                return Ok(Self { settings, http, address, limit: None });
            }
        }
        let servers = candidates(settings);
        let chosen = first_working(&servers, |server, _| {
            if servers.len() == 1 { Ok(()) } else { probe(settings, &http, server) }
                .map(|()| server.clone())
        })?;
        Ok(Self { settings, http, address: address_beside(settings, &chosen), limit: None })
    }

    /// Downloads and saves the CA bundle when there is none to verify the CA with.
    pub fn trust_on_first_use(settings: &Settings) -> Result<Vec<Certificate>> {
        let mut addresses = advertised(settings)?;
        addresses.extend(candidates(settings).iter().map(|it| address_beside(settings, it)));
        let (pem, authorities) = first_working(&addresses, |address, is_last| {
            let limit = settings.server_list_timeout.nonzero().filter(|_| !is_last);
            let ca = Ca {
                settings,
                http: connect(settings, pki::unverified()?)?,
                address: address.clone(),
                limit,
            };
            ca.bundle(None)?.ok_or_else(|| error!("{} sent no CA bundle", ca.address))
        })?;
        let actual = pki::fingerprint(Algorithm::Sha256, &pem);
        if let Some(expected) = &settings.ca_fingerprint {
            if expected.trim_start_matches("(SHA256)").trim().replace(':', "").to_lowercase()
                != Algorithm::Sha256.of(&pem)
            {
                fail!(
                    "CA bundle with digest {actual} did not match expected digest {expected}; \
                     check ca_fingerprint, and who answered"
                );
            }
            log::info(format_args!("Verified CA bundle with digest {actual}"));
        }
        state::save(settings, &settings.localcacert, ssldir::PUBLIC, &pem)?;
        Ok(authorities)
    }

    fn request<'b>(&self, method: &'static str, path: &str, purpose: &str) -> Request<'b> {
        request(self.settings, method, &self.address, &format!("/puppet-ca/v1/{path}"), purpose)
            .header("Accept", "text/plain")
            .within(self.limit)
    }

    fn own_path(&self, kind: &str) -> String {
        format!("{kind}/{}", percent_encode(&self.settings.certname.0, ""))
    }

    /// `None` if it has not changed since the local copy was written.
    fn fetch(&self, path: &str, purpose: &str, local_copy: Option<&Path>) -> Result<Option<Reply>> {
        let mut request = self.request("GET", path, purpose);
        let written = local_copy.and_then(|path| path.metadata().ok()?.modified().ok());
        // Nothing has changed since a time in the future, so a revocation would be missed.
        if let Some(written) = written.filter(|written| written.elapsed().is_ok()) {
            request = request.header("If-Modified-Since", &Timestamp::from(written).http());
        }
        let reply = self.http.send(request)?;
        if reply.status() == 304 && local_copy.is_some() {
            Ok(None)
        } else {
            reply.success().map(Some)
        }
    }

    pub fn bundle(&self, local_copy: Option<&Path>) -> Result<Option<Fetched<Certificate>>> {
        let decode = |pem: Vec<u8>| {
            let authorities = Certificate::all_from_pem(&pem)?;
            if !authorities.iter().any(Certificate::is_root) {
                fail!("it holds no self-signed root");
            }
            Ok((pem, authorities))
        };
        self.fetch("certificate/ca", "download the CA certificate from", local_copy)?
            .map(|reply| reply.decoded(REPLY_LIMIT, decode))
            .transpose()
    }

    /// Checked to be current, and signed by `authorities`.
    pub fn crls(
        &self,
        authorities: &[Certificate],
        local_copy: Option<&Path>,
    ) -> Result<Option<Fetched<Crl>>> {
        let decode = |pem: Vec<u8>| {
            let crls = Crl::all_from_pem(&pem)?;
            let has_crl =
                |authority: &Certificate| crls.iter().any(|crl| crl.is_issued_by(authority));
            let is_leaf = |it: &Certificate| {
                !authorities.iter().any(|other| !std::ptr::eq(it, other) && other.is_issued_by(it))
            };
            let needs_crl = |it: &&Certificate| {
                self.settings.certificate_revocation == Revocation::Chain && !is_leaf(it)
            };
            if !authorities.iter().filter(|it| is_leaf(it)).any(has_crl)
                || !authorities.iter().filter(needs_crl).all(has_crl)
            {
                let in_bundle = || {
                    let mut intermediates = authorities.iter().filter(|it| !it.is_root());
                    intermediates.find_map(|it| {
                        algorithms::in_signature(it, algorithms::THE_CAS, authorities)
                    })
                };
                if let Some(problem) = algorithms::in_crls(&crls, authorities).or_else(in_bundle) {
                    fail!("{problem}");
                }
                fail!("it lacks a CRL signed by each CA in the bundle's chain");
            }
            if let Some(end) =
                crls.iter().find(|crl| crl.has_expired()).and_then(|crl| crl.next_update)
            {
                fail!("the CRL expired on {end}; have the CA issue a new one");
            }
            Ok((pem, crls))
        };
        let reply = self.fetch(
            "certificate_revocation_list/ca",
            "download the certificate revocation list (CRL) from",
            local_copy,
        )?;
        reply.map(|reply| reply.decoded(REPLY_LIMIT, decode)).transpose()
    }

    fn own_certificate(reply: Option<Reply>) -> Result<Option<(Vec<u8>, Certificate)>> {
        let decode = |pem: Vec<u8>| {
            Certificate::all_from_pem(&pem)
                .map(|all| all.into_iter().next().map(|first| (pem, first)))
        };
        Ok(reply.map(|reply| reply.decoded(REPLY_LIMIT, decode)).transpose()?.flatten())
    }

    /// `None` until it is signed.
    pub fn certificate(&self) -> Result<Option<(Vec<u8>, Certificate)>> {
        Self::own_certificate(
            self.http
                .send(self.request(
                    "GET",
                    &self.own_path("certificate"),
                    "download this node's certificate from",
                ))?
                .found()?,
        )
    }

    /// `None` if the CA does not renew certificates.
    pub fn renew(&self) -> Result<Option<(Vec<u8>, Certificate)>> {
        let request = self
            .request("POST", "certificate_renewal", "renew this node's certificate at")
            .body("text/plain", Body::Bytes(b""));
        // Puppet Server 7 has no rule for this path, and so forbids it.
        let reply = self.http.send(request)?;
        if reply.status() == 403 { Ok(None) } else { Self::own_certificate(reply.found()?) }
    }

    /// The request that waits to be signed under this node's name, as DER.
    pub fn pending_request(&self) -> Result<Option<Vec<u8>>> {
        let reply = self
            .http
            .send(self.request(
                "GET",
                &self.own_path("certificate_request"),
                "download the certificate request from",
            ))?
            .found()?;
        Ok(reply
            .map(|reply| {
                reply.decoded(REPLY_LIMIT, |pem| pki::from_pem("CERTIFICATE REQUEST", &pem))
            })
            .transpose()?
            .and_then(|mut all| all.pop()))
    }

    pub fn submit(&self, pem: &str) -> Result<()> {
        let request = self.request(
            "PUT",
            &self.own_path("certificate_request"),
            "submit the certificate request to",
        );
        self.http
            .send(request.body("text/plain", Body::Bytes(pem.as_bytes())))?
            .success()?
            .bytes(REPLY_LIMIT)
            .map(drop)
    }
}
