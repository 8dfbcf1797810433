//! Catalogs, facts and reports.

use std::cell::Cell;

use super::{Client, ServerPool, request};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::percent_encode;
use crate::base::time::Timestamp;
use crate::catalog::{self, CompiledCatalog};
use crate::http::{Body, REPLY_LIMIT, Request};
use crate::settings::Address;
use crate::value::Value;

pub(super) const JSON: &str = "application/json, text/pson";

/// One server, and one environment on it.
pub struct Server<'a> {
    pub(super) client: &'a Client<'a>,
    /// An error says why there is no server to ask.
    pub address: Result<Address>,
    pub environment: String,
    /// A static catalog's version of the code.
    pub code_id: Option<String>,
    /// Where another server may be found to take over the run.
    pub(super) pool: Option<&'a ServerPool<'a>>,
    /// Whether it has failed to answer for a file.
    pub(super) was_lost: Cell<bool>,
}

pub struct CatalogRequest<'a> {
    pub node: &'a str,
    pub facts: &'a Value,
    pub transaction_uuid: &'a str,
    pub job_id: Option<&'a str>,
}

/// What a failure to send a report says about that report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setback {
    /// Nothing: no server was there, or ready.
    Away,
    /// The server broke down over it or gave no answer, as it may for every report.
    Failed,
    /// Its node or environment is not let in or not known, or else the server is set up wrongly.
    Denied,
    /// The server will never take it, or else a front end refuses everything.
    Refused,
}

#[derive(Clone)]
pub struct Unsent {
    pub cause: Error,
    pub setback: Setback,
}

impl From<Error> for Unsent {
    fn from(cause: Error) -> Self {
        Self { cause, setback: Setback::Away }
    }
}

pub(super) fn form(pairs: &[(&str, &str)]) -> String {
    pairs
        .iter()
        .map(|(name, value)| format!("{name}={}", percent_encode(value, "")))
        .collect::<Vec<_>>()
        .join("&")
}

fn facts_document(node: &str, facts: &Value) -> Result<String> {
    let now = Timestamp::now().iso();
    let document = [
        ("name", node.into()),
        ("values", facts.clone()),
        ("timestamp", (&now).into()),
        ("expiration", now.into()),
    ];
    Ok(serde_json::to_string(&Value::hash(document))?)
}

impl<'a> Server<'a> {
    pub fn new(client: &'a Client<'a>, address: Result<Address>, environment: &str) -> Self {
        Self {
            client,
            address,
            environment: environment.to_owned(),
            code_id: None,
            pool: None,
            was_lost: Cell::new(false),
        }
    }

    /// The run's own server, which the pool can replace.
    pub fn in_pool(pool: &'a ServerPool<'a>, address: Result<Address>, environment: &str) -> Self {
        Self { pool: Some(pool), ..Self::new(pool.client(), address, environment) }
    }

    /// Whether this error is the loss of this server, and another can take over.
    pub fn can_fail_over(&self, cause: &Error) -> bool {
        self.pool.is_some_and(|pool| pool.can_fail_over(cause))
    }

    /// Whether there is a server to ask, and credentials to ask it with.
    pub fn check_reachable(&self) -> Result<()> {
        self.address.clone().and_then(|_| self.client.api().map(drop))
    }

    /// `key` is not escaped yet.
    pub(super) fn request<'b>(
        &self,
        method: &'static str,
        at: &Address,
        key: &str,
        query: &[(&str, &str)],
        purpose: impl Into<String>,
    ) -> Request<'b> {
        let query = form(&[query, &[("environment", &self.environment)]].concat());
        request(
            self.client.settings,
            method,
            at,
            &format!("/puppet/v3/{}?{query}", percent_encode(key, "/")),
            purpose,
        )
    }

    /// The catalog, and the bytes to cache. If the node belongs in another environment, it may be
    /// an empty one.
    pub fn catalog(&self, asked: &CatalogRequest) -> Result<(CompiledCatalog, Vec<u8>)> {
        let settings = self.client.settings;
        let checksums = settings.checksum_types().join(".");
        let body = form(&[
            ("facts_format", "application/json"),
            // The server unescapes this field a second time.
            ("facts", &percent_encode(facts_document(asked.node, asked.facts)?, "")),
            ("environment", &self.environment),
            (
                "configured_environment",
                if settings.is_given("environment") {
                    &settings.environment.0
                } else {
                    &self.environment
                },
            ),
            ("check_environment", "true"),
            ("transaction_uuid", asked.transaction_uuid),
            ("job_uuid", asked.job_id.unwrap_or_default()),
            ("static_catalog", "true"),
            ("checksum_type", &checksums),
        ]);
        let request = self
            .request(
                "POST",
                &self.address.clone()?,
                &format!("catalog/{}", asked.node),
                &[],
                "retrieve catalog from remote server",
            )
            .header("Accept", &format!("application/vnd.puppet.rich+json, {JSON}"))
            .body("application/x-www-form-urlencoded", Body::Bytes(body.as_bytes()));
        self.client
            .api()?
            .send(request)?
            .success()?
            .decoded(catalog::SIZE_LIMIT, |bytes| Ok((CompiledCatalog::decode(&bytes)?, bytes)))
    }

    pub fn put_facts(&self, node: &str, facts: &Value) -> Result<()> {
        let json = facts_document(node, facts)?;
        let request = self.put(&format!("facts/{node}"), "submit facts to", json.as_bytes())?;
        self.client.api()?.send(request)?.success()?.bytes(REPLY_LIMIT).map(drop)
    }

    pub fn put_report(&self, node: &str, json: &[u8]) -> Result<(), Unsent> {
        let http = self.client.api()?;
        let request = self.put(&format!("report/{node}"), "send report to", json)?;
        let reply = http.send(request.once_only()).map_err(|cause| {
            let is_unanswered = cause.kind() != ErrorKind::Stopped && http.was_request_written();
            Unsent { cause, setback: if is_unanswered { Setback::Failed } else { Setback::Away } }
        })?;
        let setback = match reply.status() {
            // It has the report, whatever becomes of the rest of its reply.
            200..=299 => {
                let _ = reply.discard();
                return Ok(());
            }
            407 | 408 | 421 | 423 | 425 | 429 | 503 => Setback::Away,
            401 | 403..=405 => Setback::Denied,
            400..=499 => Setback::Refused,
            _ => Setback::Failed,
        };
        Err(Unsent { cause: reply.refusal(), setback })
    }

    fn put<'b>(&self, key: &str, purpose: &str, json: &'b [u8]) -> Result<Request<'b>> {
        let request = self.request("PUT", &self.address.clone()?, key, &[], purpose);
        Ok(request.header("Accept", JSON).body("application/json", Body::Bytes(json)))
    }
}
