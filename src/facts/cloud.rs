//! Facts from a cloud's metadata service, which only `cloud_facts` turns on. No proxy is used, and
//! all the requests share one deadline.

use std::time::{Duration, Instant};

use super::Facts;
use crate::base::error::{Result, fail};
use crate::base::text::{MIB, percent_encode};
use crate::http::{Body, Http, Proxies, Request};
use crate::settings::Settings;
use crate::value::{self, Value};
use crate::{log, pki};

const EACH_REQUEST: Duration = Duration::from_secs(2);
const ALL_REQUESTS: Duration = Duration::from_secs(20);
const DEPTH_LIMIT: usize = 8;

struct Service<'a> {
    http: Http,
    url: &'a str,
    started: Instant,
}

pub fn facts(settings: &Settings) -> Facts {
    let ask = || {
        let http = Http::new(settings, pki::web(None, &[])?, Proxies::default(), pki::Peer::Web);
        Service {
            http,
            url: settings.cloud_metadata_url.trim_end_matches('/'),
            started: Instant::now(),
        }
        .facts()
    };
    ask()
        .inspect_err(|cause| log::warning(format_args!("The cloud facts are left out: {cause}")))
        .unwrap_or_default()
}

impl Service<'_> {
    /// `None` for any status but 200, which is how the other clouds answer.
    fn ask(
        &self,
        method: &'static str,
        path: &str,
        (header, value): (&str, &str),
    ) -> Result<Option<String>> {
        if self.started.elapsed() > ALL_REQUESTS {
            fail!("the metadata service took more than {} seconds", ALL_REQUESTS.as_secs());
        }
        let url = format!("{}{path}", self.url);
        let mut request =
            Request::new(method, url, "get cloud metadata from").within(Some(EACH_REQUEST));
        if !value.is_empty() {
            request = request.header(header, value);
        }
        if method == "PUT" {
            request = request.body("text/plain", Body::Bytes(b""));
        }
        let reply = self.http.send(request)?;
        let is_found = reply.status() == 200;
        let text = String::from_utf8_lossy(&reply.bytes(MIB)?).trim().to_owned();
        Ok(if is_found { Some(text) } else { None })
    }

    fn facts(&self) -> Result<Facts> {
        let named = |provider: &str| ("cloud", Value::hash([("provider", provider.into())]));
        for (provider, fact, path, header) in [
            (
                "gce",
                "gce",
                "/computeMetadata/v1/?recursive=true&alt=json",
                ("Metadata-Flavor", "Google"),
            ),
            (
                "azure",
                "az_metadata",
                "/metadata/instance?api-version=2020-09-01",
                ("Metadata", "true"),
            ),
        ] {
            if let Some(json) = self.ask("GET", path, header)? {
                return Ok(vec![named(provider), (fact, value::from_json(&json)?)]);
            }
        }
        let token = self
            .ask("PUT", "/latest/api/token", ("X-aws-ec2-metadata-token-ttl-seconds", "100"))?
            .unwrap_or_default();
        let header = ("X-aws-ec2-metadata-token", token.as_str());
        match self.ec2_tree("/latest/meta-data/", header, 0)? {
            Value::Undef => fail!("{} answers as none of EC2, Azure and GCE", self.url),
            tree => Ok(vec![
                named("aws"),
                ("ec2_metadata", tree),
                ("ec2_userdata", self.ask("GET", "/latest/user-data/", header)?.into()),
            ]),
        }
    }

    fn ec2_tree(&self, path: &str, header: (&str, &str), depth: usize) -> Result<Value> {
        let Some(text) = self.ask("GET", path, header)?.filter(|_| depth < DEPTH_LIMIT) else {
            return Ok(Value::Undef);
        };
        if !path.ends_with('/') {
            return Ok(text.into());
        }
        let child = |line: &str| {
            // Public keys are listed as `0=name`.
            let entry =
                line.split_once('=').map_or(line.to_owned(), |(index, _)| format!("{index}/"));
            Ok((
                entry.trim_end_matches('/').to_owned(),
                self.ec2_tree(
                    &format!("{path}{}", percent_encode(&entry, "/:")),
                    header,
                    depth + 1,
                )?,
            ))
        };
        // Facts are stored on the server, where credentials must not go.
        text.lines()
            .filter(|line| !line.contains("credentials"))
            .map(child)
            .collect::<Result<Vec<_>>>()
            .map(Value::compact)
    }
}
