//! Where a file is copied from, and what is known of it there.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::checksum::{Checksum, read_chunks};
use super::{Ensure, File};
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text::hex;
use crate::base::time::Timestamp;
use crate::catalog::{FileMetadata, RemoteKind};
use crate::resource::Context;
use crate::sources::{SourceQuery, WebReply, WebRequest};
use crate::sys::files;
use crate::sys::place::{FileKind, Place, Stat};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Local(PathBuf),
    Puppet(String),
    Web(String),
}

pub enum Sources {
    None,
    Candidates(Vec<Source>),
    Found(Box<Found>),
    /// Recursion found none of these, so nothing may be purged, even if one has appeared since.
    Missing(Vec<Source>),
}

pub struct Found {
    pub source: Source,
    pub kind: Ensure,
    pub owner: Option<u32>,
    pub group: Option<u32>,
    pub mode: Option<u32>,
    pub sum: Option<String>,
    pub destination: Option<PathBuf>,
    content_uri: Option<String>,
}

impl Source {
    pub fn parse(text: &str) -> Result<Self> {
        let trimmed = text.trim_end_matches('/');
        if Path::new(text).is_absolute() {
            return Ok(Self::Local(
                if Path::new(trimmed).is_absolute() { trimmed } else { text }.into(),
            ));
        }
        let Some((scheme, rest)) = trimmed.split_once(':') else {
            fail!("Cannot use relative URLs '{text}'")
        };
        match scheme.to_ascii_lowercase().as_str() {
            _ if !rest.starts_with('/') => fail!("Cannot use opaque URLs of type '{scheme}'"),
            "file" => files::path_in_url(rest)
                .map(|path| Self::Local(path.into()))
                .ok_or_else(|| error!("'{text}' names no path")),
            "puppet" => Ok(Self::Puppet(format!("puppet:{rest}"))),
            scheme @ ("http" | "https") => Ok(Self::Web(format!("{scheme}:{rest}"))),
            _ => fail!("Cannot use URLs of type '{scheme}' as source for fileserving"),
        }
    }
}

/// Without a URL's user, password and query, which may be secrets.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Puppet(url) => f.write_str(url),
            Self::Web(url) => {
                let (scheme, rest) = url.split_once("//").unwrap_or(("", url));
                let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
                let (host, path) = (authority.rsplit('@').next(), path.split('?').next());
                write!(f, "{scheme}//{}{}", host.unwrap_or_default(), path.unwrap_or_default())
            }
        }
    }
}

impl Found {
    fn bare(source: Source, kind: Ensure) -> Self {
        Self {
            source,
            kind,
            owner: None,
            group: None,
            mode: None,
            sum: None,
            destination: None,
            content_uri: None,
        }
    }

    pub fn served(source: Source, metadata: &FileMetadata, follow: bool) -> Self {
        let kind = match metadata.kind {
            RemoteKind::File => Ensure::File,
            RemoteKind::Directory => Ensure::Directory,
            RemoteKind::Link if follow => Ensure::Present,
            RemoteKind::Link => Ensure::Link,
        };
        Self {
            owner: metadata.owner,
            group: metadata.group,
            mode: metadata.mode.map(|mode| mode & 0o7777),
            sum: metadata.checksum.as_ref().and_then(|checksum| checksum.value.clone()),
            destination: metadata.destination.as_ref().map(PathBuf::from),
            content_uri: metadata.content_uri.clone(),
            ..Self::bare(source, kind)
        }
    }

    pub fn stream(&self, cx: &Context, into: &mut dyn Write) -> Result<()> {
        match &self.source {
            Source::Local(path) => copy_local(path, into),
            Source::Puppet(url) => cx.host.files.download(url, self.content_uri.as_deref(), into),
            Source::Web(url) => {
                cx.host.files.web(WebRequest { url, ..WebRequest::default() }, Some(into)).and_then(
                    |reply| {
                        if is_success(&reply) {
                            Ok(())
                        } else {
                            Err(error!("the server answered {}", reply.status))
                        }
                    },
                )
            }
        }
        .doing(|| format!("Could not copy {}", shown(cx, &self.source)))
    }
}

fn copy_local(path: &Path, into: &mut dyn Write) -> Result<()> {
    let mut file = Place::behind_links(path)?.open()?;
    let Stat { kind: FileKind::File, size, .. } = Stat::of(&file)? else {
        fail!("it is not a file")
    };
    read_chunks(&mut file, size, &mut |chunk| Ok(into.write_all(chunk).map(|()| true)?))
}

pub fn shown(cx: &Context, source: &Source) -> String {
    if cx.declaration.is_sensitive("source") { "[redacted]".into() } else { source.to_string() }
}

fn is_success(reply: &WebReply) -> bool {
    (200..300).contains(&reply.status)
}

impl File {
    pub(super) fn checksum(&self, cx: &Context) -> Checksum {
        self.options.checksum.unwrap_or(Checksum::Whole(cx.host.settings.digest_algorithm))
    }

    pub(super) fn query<'a>(&self, cx: &Context, url: &'a str) -> SourceQuery<'a> {
        SourceQuery {
            source: url,
            follow_links: self.options.follow,
            checksum_type: self.checksum(cx).name(),
            source_permissions: self.options.source_permissions.name(),
        }
    }

    pub(super) fn found(&self) -> Option<&Found> {
        if let Sources::Found(found) = &self.sources { Some(found) } else { None }
    }

    /// Settles on the first source that exists.
    pub(super) fn find_source(&mut self, cx: &Context) -> Result<()> {
        let (candidates, is_hopeless) = match &self.sources {
            Sources::None | Sources::Found(_) => return Ok(()),
            Sources::Candidates(candidates) => (candidates, false),
            Sources::Missing(candidates) => (candidates, true),
        };
        let mut tried = Vec::new();
        for source in candidates {
            let mut status = None;
            let found = if is_hopeless { Ok(None) } else { self.describe(cx, source, &mut status) };
            if let Some(found) = found
                .doing(|| format!("Could not retrieve file metadata for {}", shown(cx, source)))?
            {
                self.sources = Sources::Found(Box::new(found));
                return Ok(());
            }
            tried.push(
                shown(cx, source)
                    + &status.map(|status| format!(" (status {status})")).unwrap_or_default(),
            );
        }
        fail!(
            "Could not retrieve information from environment {} source(s) {}",
            cx.host.environment,
            tried.join(", ")
        )
    }

    fn describe(
        &self,
        cx: &Context,
        source: &Source,
        status: &mut Option<u16>,
    ) -> Result<Option<Found>> {
        let served =
            |metadata: &FileMetadata| Found::served(source.clone(), metadata, self.options.follow);
        match source {
            Source::Local(path) => self.describe_local(cx, path),
            Source::Puppet(url) => match cx.host.inlined.metadata.get(cx.declaration.title()) {
                // The compiler has chosen among the sources already.
                Some(inlined) => {
                    let chosen =
                        inlined.source.as_deref().and_then(|chosen| Source::parse(chosen).ok());
                    let chosen = chosen.filter(|chosen| matches!(chosen, Source::Puppet(_)));
                    Ok(Some(Found {
                        source: chosen.unwrap_or_else(|| source.clone()),
                        ..served(inlined)
                    }))
                }
                None => Ok(cx.host.files.metadata(self.query(cx, url))?.as_ref().map(served)),
            },
            Source::Web(url) => {
                let request = WebRequest { url, ..WebRequest::default() };
                let mut reply = cx.host.files.web(request, None)?;
                // A signed URL is often good for GET alone.
                if matches!(reply.status, 403 | 405) {
                    let request = WebRequest { headers: &[("Range", "bytes=0-0")], ..request };
                    reply = cx.host.files.web(request, Some(&mut io::sink()))?;
                }
                *status = Some(reply.status);
                let sum = Some(web_sum(&reply, self.checksum(cx)));
                Ok(is_success(&reply)
                    .then(|| Found { sum, ..Found::bare(source.clone(), Ensure::File) }))
            }
        }
    }

    fn describe_local(&self, cx: &Context, path: &Path) -> Result<Option<Found>> {
        let Some(stat) = files::look(path, self.options.follow)? else { return Ok(None) };
        let found = |kind| Found {
            owner: Some(stat.uid),
            group: Some(stat.gid),
            mode: Some(stat.mode),
            ..Found::bare(Source::Local(path.into()), kind)
        };
        Ok(Some(match stat.kind {
            FileKind::File => {
                let sum =
                    self.checksum(cx).of_file(&stat, &|| files::open(path, self.options.follow))?;
                Found { sum: Some(sum), ..found(Ensure::File) }
            }
            FileKind::Directory => found(Ensure::Directory),
            // A link to nothing is copied as part of a tree, but is no source by itself.
            FileKind::Link if self.depth == 0 && !path.exists() => return Ok(None),
            FileKind::Link => Found { destination: Some(path.read_link()?), ..found(Ensure::Link) },
            _ => fail!("it is not a file, a directory or a link"),
        }))
    }
}

/// The best that a web server's headers say. With nothing to go by, the source counts as new.
fn web_sum(reply: &WebReply, preferred: Checksum) -> String {
    const PARTIAL: u16 = 206;
    let modified = || {
        let time = reply.header("last-modified").and_then(Timestamp::parse_http);
        Checksum::Mtime.labelled(&time.unwrap_or_else(Timestamp::now).to_string())
    };
    let content_md5 = || Some(hex(&BASE64_STANDARD.decode(reply.header("content-md5")?).ok()?));
    let offered = |kind: Checksum| {
        let value = match kind {
            Checksum::Mtime => return Some(modified()),
            Checksum::Whole(algorithm) => reply
                .header(&format!("x-checksum-{}", algorithm.name()))
                .map(str::to_ascii_lowercase)
                .or_else(|| {
                    content_md5().filter(|_| algorithm == Algorithm::Md5 && reply.status != PARTIAL)
                })?,
            _ => return None,
        };
        kind.validate(&value).is_ok().then(|| kind.labelled(&value))
    };
    let fallbacks = [Algorithm::Sha256, Algorithm::Sha1, Algorithm::Md5].map(Checksum::Whole);
    [preferred].into_iter().chain(fallbacks).find_map(offered).unwrap_or_else(modified)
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
            drop(Source::parse(text).map(|it| it.to_string()))
        });
    }

    #[test]
    fn a_url_shows_no_credentials() {
        assert_eq!(
            Source::parse("https://me:p@ss@host:1/a@b?token=c").unwrap().to_string(),
            "https://host:1/a@b"
        );
    }

    #[test]
    fn a_checksum_header_comes_before_the_date() {
        let sum = |status, preferred| {
            let headers = [
                ("last-modified", "Thu, 29 Feb 2024 12:34:56 GMT"),
                ("content-md5", "1B2M2Y8AsgTpgAmY7PhCfg=="),
            ];
            web_sum(
                &WebReply {
                    status,
                    headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
                },
                preferred,
            )
        };
        assert_eq!(sum(200, Checksum::Sha224), "{md5}d41d8cd98f00b204e9800998ecf8427e");
        assert_eq!(sum(200, Checksum::Mtime), "{mtime}2024-02-29 12:34:56 UTC");
        assert_eq!(sum(206, Checksum::Sha224), "{mtime}2024-02-29 12:34:56 UTC");
    }
}
