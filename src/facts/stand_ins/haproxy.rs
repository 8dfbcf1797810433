//! `haproxy_version`, from puppetlabs-haproxy.

use super::host::{ask_with_errors, capture};

/// The names that a release knows the program by. Newer programs have dropped the hyphen.
#[derive(Clone, Copy)]
pub enum Spelling {
    Hyphenated,
    Either,
}

pub fn version(spelling: Spelling) -> Option<String> {
    parse(&ask_with_errors("haproxy", &["-v"])?, spelling).map(str::to_owned)
}

fn parse(said: &str, spelling: Spelling) -> Option<&str> {
    let banner = said.lines().next()?;
    let (_, rest) = match spelling {
        Spelling::Hyphenated => banner.split_once("HA-Proxy"),
        Spelling::Either => banner.split_once("HA-Proxy").or(banner.split_once("HAProxy")),
    }?;
    capture(r"(\d+(?:\.\d+){2,})", rest.split_once("version")?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn older_releases_know_only_the_hyphenated_name() {
        let old = "HA-Proxy version 1.8.19-1+deb10u3 2020/08/01\nCopyright 2000-2019";
        let new = "HAProxy version 2.6.12-1+deb12u4 2025/10/03 - https://haproxy.org/";
        assert_eq!(parse(old, Spelling::Hyphenated), Some("1.8.19"));
        assert_eq!(parse(old, Spelling::Either), Some("1.8.19"));
        assert_eq!(parse(new, Spelling::Hyphenated), None);
        assert_eq!(parse(new, Spelling::Either), Some("2.6.12"));
    }

    #[test]
    fn a_version_needs_three_numbers() {
        let said = "HAProxy version 3.1-dev5 2024/08/07\nRunning on: Linux 6.1.0";
        assert_eq!(parse(said, Spelling::Either), None);
    }
}
