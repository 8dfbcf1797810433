//! Where content is, as a manifest spells it.
//!
//! Puppet's `file` and the modules read the same text a little differently, and manifests rely on
//! both, so there are two ways to make a [`Source`].

use std::fmt;
use std::path::{Path, PathBuf};

use super::url;
use crate::base::error::{Result, fail};
use crate::base::text::percent_decode;
use crate::sys::files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Local(PathBuf),
    /// A `puppet:` URL, not escaped.
    Puppet(String),
    /// An `http:` or `https:` URL.
    Web(String),
}

impl Source {
    /// As `file` reads it: final slashes and the scheme's case do not count, and `%` in a `file:`
    /// URL is part of the name.
    pub fn parse(text: &str) -> Result<Self> {
        let trimmed = text.trim_end_matches('/');
        if Path::new(text).is_absolute() {
            let is_root = !Path::new(trimmed).is_absolute();
            return Ok(Self::Local(if is_root { text } else { trimmed }.into()));
        }
        let Some((scheme, rest)) = trimmed.split_once(':') else {
            fail!("Cannot use relative URLs '{text}'")
        };
        if !rest.starts_with('/') {
            fail!("Cannot use opaque URLs of type '{scheme}'");
        }
        match scheme.to_ascii_lowercase().as_str() {
            "file" => match files::path_in_url(rest) {
                Some(path) => Ok(Self::Local(path.into())),
                None => fail!("'{text}' names no path"),
            },
            "puppet" => Ok(Self::Puppet(format!("puppet:{rest}"))),
            scheme @ ("http" | "https") => Ok(Self::Web(format!("{scheme}:{rest}"))),
            _ => fail!("Cannot use URLs of type '{scheme}' as source for fileserving"),
        }
    }

    /// As archive and concat read it: nothing is trimmed, and a `file:` URL is unescaped. `None`
    /// if it is neither a full path nor a URL of one of these kinds.
    pub fn parse_verbatim(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once(':').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "puppet" => Some(Self::Puppet(format!("puppet:{rest}"))),
            scheme @ ("http" | "https") => Some(Self::Web(format!("{scheme}:{rest}"))),
            "file" => {
                let escaped = files::path_in_url(rest).unwrap_or_default();
                Some(Self::Local(files::path_from(percent_decode(escaped))))
            }
            _ if Path::new(text).is_absolute() => Some(Self::Local(text.into())),
            _ => None,
        }
    }

    /// Whole, with any secrets. `None` for a path on this host.
    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Local(_) => None,
            Self::Puppet(url) | Self::Web(url) => Some(url),
        }
    }
}

/// Without a URL's user, password and query, which may be secrets.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Puppet(url) => f.write_str(url),
            Self::Web(url) => f.write_str(&url::without_user_and_query(url)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_are_told_apart() {
        for text in ["/a b%20/", "file:///a b%20", "file:/a b%20", "FILE://localhost/a b%20"] {
            assert_eq!(Source::parse(text).unwrap(), Source::Local("/a b%20".into()), "{text}");
        }
        assert_eq!(
            Source::parse("puppet:///m/a/").unwrap(),
            Source::Puppet("puppet:///m/a".into())
        );
        for text in ["", "a/b", "ftp://host/a", "puppet:a", "file://host"] {
            assert!(Source::parse(text).is_err(), "{text}");
        }
        crate::base::chance::fuzz_text(&["https://u:p@h:1/a?b", "file://h/a"], |text| {
            drop(Source::parse(text).map(|it| it.to_string()));
            drop(Source::parse_verbatim(text).map(|it| it.to_string()));
        });
    }

    #[test]
    fn a_modules_source_is_unescaped_but_not_trimmed() {
        for url in ["/a b", "file:/a%20b", "file:///a%20b", "file://localhost/a b"] {
            assert_eq!(Source::parse_verbatim(url), Some(Source::Local("/a b".into())), "{url}");
        }
        assert_eq!(Source::parse_verbatim("HTTP://h/a/"), Some(Source::Web("http://h/a/".into())));
        assert_eq!(Source::parse_verbatim("a/b"), None);
    }

    #[test]
    fn a_url_shows_no_credentials() {
        assert_eq!(
            Source::parse("https://me:p@ss@host:1/a@b?token=c").unwrap().to_string(),
            "https://host:1/a@b"
        );
    }
}
