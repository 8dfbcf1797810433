//! Where a redirect leads, and which headers may follow it there.
//!
//! As in Puppet, the method and the body never change. A target may hold a signature or a token
//! that nobody has marked as Sensitive, so no error quotes one.

use ureq::http::Uri;

use super::transport::address_of;
use crate::base::error::{Result, fail};
use crate::base::text::percent_encode;

const FOR_ONE_HOST: [&str; 2] = ["authorization", "cookie"];
const HARMLESS: [&str; 5] =
    ["accept", "accept-encoding", "if-modified-since", "if-none-match", "range"];

/// A 303 asks for a GET, whose success would pass for that of a report that nobody took.
pub fn is_followed(status: u16, method: &str) -> bool {
    matches!((status, method), (301 | 302 | 307 | 308, _) | (303, "GET" | "HEAD"))
}

/// Escapes what cannot stand in a URL, and leaves what is escaped already.
pub fn escape_url(url: impl AsRef<[u8]>) -> String {
    percent_encode(url, ":/?#[]@!$&'()*+,;=%")
}

pub fn parse_url(url: &str) -> Result<Uri> {
    let Ok(uri) = url.parse::<Uri>() else { fail!("it is not a valid URL") };
    let (Some("http" | "https"), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
        fail!("it is not an http: or https: URL");
    };
    // What stands for the host may then be part of a password with a slash in it.
    let after_host = authority.as_str().rsplit(['@', ']']).next().unwrap_or_default();
    let has_port = after_host.split_once(':').is_some_and(|(_, port)| !port.is_empty());
    if authority.host().is_empty() || (has_port && authority.port_u16().is_none()) {
        fail!("its host or port is not valid");
    }
    Ok(uri)
}

/// What a `Location` means, as RFC 3986 has it.
pub fn target(from: &Uri, location: &[u8]) -> Result<Uri> {
    let location = escape_url(location);
    let reference = location.split('#').next().unwrap_or_default();
    let (path, query) = reference.split_at(reference.find('?').unwrap_or(reference.len()));
    let scheme = from.scheme_str().unwrap_or_default();
    if path.split('/').next().is_some_and(|first| first.contains(':')) {
        return parse_url(reference);
    } else if path.starts_with("//") {
        return parse_url(&format!("{scheme}:{reference}"));
    } else if reference.is_empty() {
        return Ok(from.clone());
    }
    let path = if path.is_empty() {
        from.path().to_owned()
    } else if path.starts_with('/') {
        without_dots(path)
    } else {
        let (directory, _) = from.path().rsplit_once('/').unwrap_or_default();
        without_dots(&format!("{directory}/{path}"))
    };
    let authority = from.authority().map_or("", |authority| authority.as_str());
    parse_url(&format!("{scheme}://{authority}{path}{query}"))
}

fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(kept.pop()),
            name => kept.push(name),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        kept.push("");
    }
    format!("/{}", kept.join("/"))
}

/// `is_trusted` is `location_trusted`. Any header may be a token, so few leave TLS.
pub fn may_follow(header: &str, from: &Uri, to: &Uri, is_trusted: bool) -> bool {
    let header = header.to_ascii_lowercase();
    if from.scheme_str() == Some("https") && to.scheme_str() != Some("https") {
        return HARMLESS.contains(&header.as_str());
    }
    if address_of(from).host == address_of(to).host {
        return true;
    }
    header != "host" && (is_trusted || !FOR_ONE_HOST.contains(&header.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_resolved_against_the_request() {
        let from = parse_url("HTTPS://a:1/b/c/d?q").unwrap();
        for (location, expected) in [
            ("HTTP://x/y?z#f", "http://x/y?z"),
            ("//[::1]:2/y", "https://[::1]:2/y"),
            ("/g?u=http://x/../y", "https://a:1/g?u=http://x/../y"),
            ("g h/é", "https://a:1/b/c/g%20h/%C3%A9"),
            ("../../../g", "https://a:1/g"),
            ("./g/..", "https://a:1/b/c/"),
            ("?y", "https://a:1/b/c/d?y"),
            ("", "https://a:1/b/c/d?q"),
        ] {
            assert_eq!(target(&from, location.as_bytes()).unwrap().to_string(), expected);
        }
        for bad in ["ftp://x/secret", "file:///secret", "http://me:secret/x@host/", "https://"] {
            assert!(!target(&from, bad.as_bytes()).unwrap_err().to_string().contains("secret"));
        }
        crate::base::chance::fuzz_text(&["https://u:p@[::1]:1/../a?b#c", "../a"], |text| {
            drop(target(&from, text.as_bytes()))
        });
    }

    #[test]
    fn credentials_stay_with_their_host_and_within_tls() {
        let from = parse_url("https://a/").unwrap();
        for (to, is_trusted, expected) in [
            ("https://A:2/", false, "Authorization Cookie X-Token Range"),
            ("https://b/", false, "X-Token Range"),
            ("https://b/", true, "Authorization Cookie X-Token Range"),
            ("http://a/", true, "Range"),
        ] {
            let mut headers = vec!["Authorization", "Cookie", "X-Token", "Range"];
            headers.retain(|name| may_follow(name, &from, &parse_url(to).unwrap(), is_trusted));
            assert_eq!(headers.join(" "), expected, "{to}");
        }
    }
}
