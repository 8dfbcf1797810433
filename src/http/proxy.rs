//! Which proxy, if any, a host is reached through.
//!
//! The environment's variables come before the settings, and loopback is never proxied. A proxy's
//! URL may hold a password, so no error quotes it.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine as _};

use crate::base::error::{Result, error, fail};
use crate::base::text::{percent_decode, percent_encode};
use crate::settings::{Address, Endpoint, Kind, Settings};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proxy {
    pub address: Address,
    /// A whole header line, or nothing.
    pub authorization: String,
}

#[derive(Clone, Debug, Default)]
pub struct Proxies {
    /// One that cannot be used is an error only for a request that needs it.
    for_http: Option<Result<Proxy>>,
    for_https: Option<Result<Proxy>>,
    exceptions: Vec<String>,
}

/// The value of an Authorization header, from a URL's `user:password`.
pub fn basic_credentials(userinfo: &str) -> String {
    let colon = if userinfo.contains(':') { "" } else { ":" };
    format!("Basic {}", BASE64_STANDARD.encode(percent_decode(&[userinfo, colon].concat())))
}

impl Proxy {
    /// The URL stays out of errors, since it may hold a password.
    fn from_url(url: &str) -> Result<Self> {
        // What else comes before "://" is part of a password.
        let (scheme, rest) = url
            .split_once("://")
            .filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            .unwrap_or(("http", url));
        if !scheme.eq_ignore_ascii_case("http") {
            fail!(
                "the proxy is {scheme}://, and only http:// proxies are supported; change \
                 https_proxy, http_proxy or no_proxy"
            );
        }
        let (userinfo, host) =
            rest.trim_end_matches('/').rsplit_once('@').unwrap_or(("", rest.trim_end_matches('/')));
        let address = Endpoint::parse(host)
            .map_err(|_| error!("the proxy's URL is not http://HOST:PORT"))?
            .or_port(80);
        let authorization = if userinfo.is_empty() {
            String::new()
        } else {
            format!("Proxy-Authorization: {}\r\n", basic_credentials(userinfo))
        };
        Ok(Self { address, authorization })
    }
}

impl Proxies {
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        // Ruby uses http_proxy for both schemes.
        let for_http = variable("http_proxy").or_else(|| configured_url(settings));
        let for_https = variable("https_proxy").or_else(|| for_http.clone());
        let exceptions = match variable("no_proxy") {
            Some(list) => Vec::parse(&list)?,
            None => settings.no_proxy.clone(),
        };
        Ok(Self {
            for_http: for_http.as_deref().map(Proxy::from_url),
            for_https: for_https.as_deref().map(Proxy::from_url),
            exceptions,
        })
    }

    pub fn always(url: &str) -> Result<Self> {
        let proxy = Some(Ok(Proxy::from_url(url)?));
        Ok(Self { for_http: proxy.clone(), for_https: proxy, exceptions: Vec::new() })
    }

    pub fn choose(&self, target: &Address, is_https: bool) -> Option<Result<&Proxy>> {
        let is_local = target.host.eq_ignore_ascii_case("localhost")
            || target.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        if is_local || self.exceptions.iter().any(|exception| covers(exception, target)) {
            return None;
        }
        let proxy = if is_https { &self.for_https } else { &self.for_http };
        match proxy.as_ref()? {
            Ok(proxy) => Some(Ok(proxy)),
            Err(unusable) => Some(Err(unusable.clone())),
        }
    }
}

/// A variable in lower case, or else in upper case. An empty one counts as not set.
fn variable(name: &str) -> Option<String> {
    let read = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    read(name).or_else(|| read(&name.to_uppercase()))
}

fn configured_url(settings: &Settings) -> Option<String> {
    let host = settings.http_proxy_host.as_ref()?.to_ascii_lowercase();
    let host = host.trim_start_matches("http://");
    let address = Address { host: host.to_owned(), port: settings.http_proxy_port };
    let user = percent_encode(settings.http_proxy_user.as_deref().unwrap_or_default(), "");
    let password = percent_encode(settings.http_proxy_password.as_deref().unwrap_or_default(), "");
    let colon = if password.is_empty() { "" } else { ":" };
    Some(format!("http://{user}{colon}{password}@{address}"))
}

/// Whether an entry of `no_proxy` stands for the target: a network, or a domain and perhaps a port.
fn covers(exception: &str, target: &Address) -> bool {
    if let Some((network, length)) = exception.split_once('/') {
        let bits = |text: &str| match text.parse().ok()? {
            IpAddr::V4(address) => Some((true, u128::from(address.to_bits()) << 96)),
            IpAddr::V6(address) => Some((false, address.to_bits())),
        };
        let (Some(network), Some(host), Ok(length)) =
            (bits(network), bits(&target.host), length.parse())
        else {
            return false;
        };
        return network.0 == host.0 && (network.1 ^ host.1).leading_zeros() >= length;
    }
    let Ok(Endpoint { host, port }) = Endpoint::parse(&exception.to_lowercase()) else {
        return false;
    };
    let domain = host.trim_start_matches(['*', '.']);
    let is_within = |rest: &str| domain.is_empty() || rest.is_empty() || rest.ends_with('.');
    target.host.to_lowercase().strip_suffix(domain).is_some_and(is_within)
        && port.is_none_or(|port| port == target.port)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_cover_domains_ports_and_networks() {
        for (exception, host, expected) in [
            ("example.test", "a.example.test", true),
            ("example.test", "badexample.test", false),
            ("*.example.test", "A.Example.test", true),
            ("A.Test", "a.tesT", true),
            ("a.test:8140", "a.test", true),
            ("a.test:443", "a.test", false),
            ("*", "a.test", true),
            ("192.0.2.0/24", "192.0.2.9", true),
            ("192.0.2.0/29", "192.0.2.9", false),
        ] {
            assert_eq!(
                covers(exception, &Address { host: host.into(), port: 8140 }),
                expected,
                "{exception} {host}"
            );
        }
    }

    #[test]
    fn localhost_is_never_proxied() {
        let proxies = Proxies::always("HTTP://u:p%40@proxy.test:3128/").unwrap();
        let through = |host: &str| {
            proxies
                .choose(&Address { host: host.into(), port: 1 }, true)
                .map(|proxy| proxy.unwrap().authorization.as_str())
        };
        assert_eq!(
            [through("localhost"), through("::1"), through("a.test")],
            [None, None, Some("Proxy-Authorization: Basic dTpwQA==\r\n")]
        );
    }

    #[test]
    fn a_bad_proxy_url_keeps_its_password() {
        for url in ["me:secret://x@a.test:x", "socks5://me:secret@a.test", "http://me:secret"] {
            assert!(!Proxy::from_url(url).unwrap_err().to_string().contains("secret"), "{url}");
        }
    }

    #[test]
    fn fuzz_proxies() {
        crate::base::chance::fuzz_text(
            &["http://u:p%40@[::1]:3128/", "192.0.2.0/24", "*.a.test:1"],
            |text| {
                let _ = (
                    Proxy::from_url(text),
                    covers(text, &Address { host: "192.0.2.1".into(), port: 1 }),
                );
            },
        );
    }
}
