//! Files from the server, from its filebucket and from the web.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::rc::Rc;

use super::api::{JSON, Server};
use super::pool::Turns;
use super::srv::Service;
use super::upload::Upload;
use super::{Client, ssldir};
use crate::base::error::{Doing, Error, ErrorKind, Result, error};
use crate::base::text::percent_decode;
use crate::catalog::{self, FileMetadata, decode_reply};
use crate::http::{self, Body, Errand, Http, Proxies, REPLY_LIMIT, Reply, Request};
use crate::settings::{Address, Endpoint, Kind};
use crate::sources::{FileServer, Recursion, SourceQuery, WebReply, WebRequest};
use crate::{log, pki, sys};

const BINARY: &str = "application/octet-stream";

/// The server that a `puppet:` URL names, if any, and its path.
fn split_source(source: &str) -> Result<(Option<Endpoint>, &str)> {
    let (_, rest) = source
        .split_once(':')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("puppet"))
        .ok_or_else(|| error!("{source} is not a puppet: URL"))?;
    let (host, path) = rest
        .strip_prefix("//")
        .map_or(("", rest), |rest| rest.split_once('/').unwrap_or((rest, "")));
    Ok((
        Option::parse(host).doing(|| format!("Could not understand the host in {source}"))?,
        path.trim_matches('/'),
    ))
}

/// For the loss of some other host, or of the last server.
fn without_failover(cause: Error) -> Error {
    if cause.kind() == ErrorKind::ServerLost { Error::unanswered(cause.to_string()) } else { cause }
}

/// For what keeps any request from being made, such as a certificate that a wrong clock rules out.
fn unasked(cause: Error) -> Error {
    if cause.kind() == ErrorKind::Failed { Error::unanswered(cause.to_string()) } else { cause }
}

fn fetch(http: &Http, request: Request, into: &mut dyn Write) -> Result<()> {
    http.send(request.header("Accept", BINARY).errand(Errand::FileContent))?
        .success()?
        .copy_to(into)
}

/// Notes whether anything has been written, after which a download cannot start again.
struct Watched<'a> {
    into: &'a mut dyn Write,
    has_begun: &'a Cell<bool>,
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.has_begun.set(true);
        self.into.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.into.flush()
    }
}

impl Server<'_> {
    /// Whose files these are: the server, and the environment on it.
    pub fn origin(&self) -> String {
        let address = self.address.as_ref().map(Address::to_string).unwrap_or_default();
        format!("{address} {}", self.environment)
    }

    /// [`Self::with`], unless SRV records name servers for files alone. Those have no catalog to
    /// start afresh with, so when one is lost, the next simply takes its place.
    fn with_file_server<T>(
        &self,
        named: Option<&Endpoint>,
        has_begun: &Cell<bool>,
        mut exchange: impl FnMut(&Http, &Address) -> Result<T>,
    ) -> Result<T> {
        let client = self.client;
        let is_serverless = self.address.is_err() && self.pool.is_none();
        if named.is_some() || is_serverless {
            return self.with(named, exchange);
        }
        let turns =
            Turns::once(&client.file_servers, client.settings, Service::Files).map_err(unasked)?;
        if turns.advertised.is_empty() {
            return self.with(None, exchange);
        }
        loop {
            let at =
                client.file_server.borrow_mut().get_or_insert_with(|| turns.take(client)).clone();
            let cause = match exchange(
                client.api().map_err(unasked)?,
                &at.map_err(unasked).map_err(without_failover)?,
            ) {
                Err(cause) if cause.kind() == ErrorKind::ServerLost => cause,
                result => return result,
            };
            let Ok(next) = turns.take(client) else { return Err(without_failover(cause)) };
            client.file_server.replace(Some(Ok(next)));
            if has_begun.get() {
                return Err(without_failover(cause));
            }
            log::warning(format_args!("{cause}; turning to the next file server"));
        }
    }

    /// Runs an exchange with the named server, or else with the run's own.
    fn with<T>(
        &self,
        named: Option<&Endpoint>,
        exchange: impl FnOnce(&Http, &Address) -> Result<T>,
    ) -> Result<T> {
        let (own, api) = (self.address.as_ref(), || self.client.api().map_err(unasked));
        let is_own = |named: &&Endpoint| {
            own.is_ok_and(|own| {
                named.host.eq_ignore_ascii_case(&own.host)
                    && named.port.is_none_or(|port| port == own.port)
            })
        };
        if let Some(other) = named.filter(|named| !is_own(named)) {
            return exchange(api()?, &other.or_port(self.client.settings.serverport))
                .map_err(without_failover);
        }
        match own.map_err(|cause| unasked(cause.clone())).and_then(|own| exchange(api()?, own)) {
            Err(cause) if cause.kind() == ErrorKind::ServerLost => {
                self.was_lost.set(true);
                if self.can_fail_over(&cause) { Err(cause) } else { Err(without_failover(cause)) }
            }
            result => result,
        }
    }

    fn describe<T: serde::de::DeserializeOwned>(
        &self,
        kind: &str,
        query: SourceQuery,
        more: &[(&str, &str)],
    ) -> Result<Option<T>> {
        let (named, path) = split_source(query.source)?;
        let links = if query.follow_links { "follow" } else { "manage" };
        let parameters = [
            more,
            &[
                ("links", links),
                ("checksum_type", query.checksum_type),
                ("source_permissions", query.source_permissions),
            ],
        ]
        .concat();
        self.with_file_server(named.as_ref(), &Cell::new(false), |http, at| {
            let request = self.request(
                "GET",
                at,
                &format!("{kind}/{path}"),
                &parameters,
                format!("look up {} on", query.source),
            );
            let reply =
                http.send(request.header("Accept", JSON).errand(Errand::FileLookup))?.found()?;
            reply
                .map(|reply| reply.decoded(catalog::SIZE_LIMIT, |bytes| decode_reply(&bytes)))
                .transpose()
        })
    }
}

impl FileServer for Server<'_> {
    fn was_lost(&self) -> bool {
        self.was_lost.get()
    }

    fn has_server(&self) -> bool {
        !matches!(&self.address, Err(cause) if cause.kind() != ErrorKind::ServerLost)
    }

    fn metadata(&self, query: SourceQuery) -> Result<Option<FileMetadata>> {
        self.describe("file_metadata", query, &[])
    }

    fn listing(
        &self,
        query: SourceQuery,
        recursion: Recursion,
    ) -> Result<Option<Vec<FileMetadata>>> {
        let (limit, max_files) =
            (recursion.limit.map(|limit| limit.to_string()), recursion.max_files.to_string());
        let mut more = vec![("recurse", "true"), ("max_files", max_files.as_str())];
        more.extend(limit.as_deref().map(|limit| ("recurselimit", limit)));
        more.extend(recursion.ignore.iter().map(|pattern| ("ignore", pattern.as_str())));
        self.describe("file_metadatas", query, &more)
    }

    fn download(
        &self,
        source: &str,
        content_uri: Option<&str>,
        into: &mut dyn Write,
    ) -> Result<()> {
        let fixed = content_uri
            .map(|uri| String::from_utf8_lossy(&percent_decode(uri)).into_owned())
            .zip(self.code_id.as_deref());
        let (kind, url, query) = match &fixed {
            Some((uri, code_id)) => {
                ("static_file_content", uri.as_str(), &[("code_id", *code_id)][..])
            }
            None => ("file_content", source, &[][..]),
        };
        let (named, path) = split_source(url)?;
        let has_begun = &Cell::new(false);
        let into = &mut Watched { into, has_begun };
        self.with_file_server(named.as_ref(), has_begun, |http, at| {
            let request = self.request(
                "GET",
                at,
                &format!("{kind}/{path}"),
                query,
                format!("download {source} from"),
            );
            fetch(http, request, into)
        })
    }

    fn web(&self, asked: WebRequest, into: Option<&mut dyn Write>) -> Result<WebReply> {
        let (url, userinfo) = split_userinfo(asked.url);
        let (method, errand) = match into {
            Some(_) => ("GET", Errand::FileContent),
            None => ("HEAD", Errand::FileLookup),
        };
        // The caller names the source, since it knows whether that is a secret.
        let mut request = Request::new(method, http::escape_url(&url), "download from")
            .errand(errand)
            .header("Accept-Encoding", "identity");
        request.headers.extend(
            userinfo.map(|userinfo| ("Authorization".into(), http::basic_credentials(userinfo))),
        );
        request.headers.extend(
            asked.headers.iter().map(|(name, value)| (name.to_string(), value.to_string())),
        );
        let finish = |reply: Reply| {
            let summary = WebReply { status: reply.status(), headers: reply.headers() };
            into.filter(|_| (200..300).contains(&summary.status))
                .map_or(Ok(()), |into| reply.copy_to(into))
                .map(|()| summary)
        };
        self.client.web(asked.proxy)?.send(request).and_then(finish).map_err(without_failover)
    }

    fn back_up(
        &self,
        server: Option<&Endpoint>,
        key: &str,
        length: u64,
        content: &File,
    ) -> Result<()> {
        let open = || Ok(Box::new(Upload::new(key, content, length)?) as Box<dyn Read>);
        self.with(server, |http, at| {
            let request = |method| {
                self.request(
                    method,
                    at,
                    &format!("file_bucket_file/{key}"),
                    &[],
                    "back up to the filebucket at",
                )
                .header("Accept", BINARY)
            };
            let reply = match http.send(request("HEAD").errand(Errand::FileLookup))?.found()? {
                Some(stored) => stored,
                None => {
                    let put = request("PUT").body(BINARY, Body::Stream(length, &open));
                    http.send(put.errand(Errand::FileContent))?.success()?
                }
            };
            reply.discard()
        })
    }

    fn restore(&self, server: Option<&Endpoint>, key: &str, into: &mut dyn Write) -> Result<()> {
        self.with(server, |http, at| {
            let request = self.request(
                "GET",
                at,
                &format!("file_bucket_file/{key}"),
                &[],
                format!("retrieve {key} from the filebucket at"),
            );
            fetch(http, request, into)
        })
    }
}

impl Client<'_> {
    /// It is kept, for its connections and for what it knows of hosts that have failed.
    fn web(&self, proxy: Option<&str>) -> Result<Rc<Http>> {
        let mut known = self.web.borrow_mut();
        if let Some((_, http)) = known.iter().find(|(its, _)| its.as_deref() == proxy) {
            return Ok(http.clone());
        }
        let proxies = match proxy {
            Some(url) => Proxies::always(url)?,
            None => Proxies::from_settings(self.settings)?,
        };
        let http = Rc::new(self.connect_to_web(proxies)?);
        known.push((proxy.map(str::to_owned), http.clone()));
        Ok(http)
    }

    fn connect_to_web(&self, proxies: Proxies) -> Result<Http> {
        let settings = self.settings;
        let read = |path: &std::path::PathBuf| {
            let pem = sys::read_optional(path, REPLY_LIMIT)?.ok_or_else(|| {
                error!("ssl_trust_store names {}, which is missing", path.display())
            })?;
            // As in Puppet, an empty file is a store that nothing has been added to yet.
            if pem.is_empty() {
                return Ok(Vec::new());
            }
            pki::from_pem("CERTIFICATE", &pem)
                .doing(|| format!("Could not use the ssl_trust_store {}", path.display()))
        };
        let extra = settings.ssl_trust_store.as_ref().map(read).transpose()?.unwrap_or_default();
        let own = ssldir::credentials(settings).ok();
        let tls = pki::web(own.as_ref().map(|own| (&own.trust, &own.identity)), &extra)?;
        Ok(Http::new(settings, tls, proxies, pki::Peer::Web))
    }
}

/// The URL without its `user:password`, and that part.
fn split_userinfo(url: &str) -> (String, Option<&str>) {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    match rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())].rfind('@') {
        Some(at) => (format!("{scheme}://{}", &rest[at + 1..]), Some(&rest[..at])),
        None => (url.to_owned(), None),
    }
}
