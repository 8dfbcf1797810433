//! Finding out whether a source exists and what it is, without fetching its content.
//!
//! A source that is not there is an answer, not an error: the caller may have another to try.

use std::io;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::{Checksum, FileServer, Source, SourceQuery, Sum, WebReply, WebRequest, remembered};
use crate::base::digest::Algorithm;
use crate::base::error::{Result, fail};
use crate::base::text::hex;
use crate::base::time::Timestamp;
use crate::catalog::{FileMetadata, RemoteKind};
use crate::sys::files;
use crate::sys::place::FileKind;

const PARTIAL_CONTENT: u16 = 206;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Link,
    /// The server calls it a link, though it was asked to follow links.
    BehindLink,
}

pub struct Metadata {
    pub source: Source,
    pub kind: Kind,
    pub owner: Option<u32>,
    pub group: Option<u32>,
    pub mode: Option<u32>,
    /// A link's target.
    pub destination: Option<PathBuf>,
    pub(super) sum: Option<String>,
    /// In a static catalog: where the content of this version of the code is.
    pub(super) content_uri: Option<String>,
}

pub enum Finding {
    Found(Box<Metadata>),
    Missing,
    /// A web server answered with this status.
    Refused(u16),
}

/// Whom to ask about sources, and how.
pub struct Lookup<'a> {
    pub server: &'a dyn FileServer,
    pub checksum: Checksum,
    /// Whether a web server's ETag counts as a digest. It then comes first, not `checksum`.
    pub trusts_etag: bool,
    pub follow_links: bool,
    /// Whether a local link to nothing counts as a source.
    pub accepts_broken_links: bool,
    /// `ignore`, `use` or `use_when_creating`.
    pub source_permissions: &'a str,
}

impl Metadata {
    fn bare(source: Source, kind: Kind) -> Self {
        Self {
            source,
            kind,
            owner: None,
            group: None,
            mode: None,
            destination: None,
            sum: None,
            content_uri: None,
        }
    }

    /// What the content is known by, which may be of another kind than was asked for.
    pub fn sum(&self) -> Result<Sum> {
        let text = self.sum.as_deref().unwrap_or_default();
        match Checksum::split(text) {
            None | Some((Checksum::None, _)) => {
                fail!("The server gave no checksum that poppet knows for the source")
            }
            Some((checksum, _)) => Ok(Sum { checksum, text: text.into() }),
        }
    }
}

impl<'a> Lookup<'a> {
    /// For a caller that wants only what is in a file.
    pub fn for_content(server: &'a dyn FileServer, checksum: Checksum) -> Self {
        Self {
            server,
            checksum,
            trusts_etag: false,
            follow_links: true,
            accepts_broken_links: false,
            source_permissions: "ignore",
        }
    }

    /// `inlined` is what a static catalog says already, in which case the server is not asked.
    pub fn describe(&self, source: &Source, inlined: Option<&FileMetadata>) -> Result<Finding> {
        match (source, inlined) {
            (Source::Local(path), _) => self.describe_local(path),
            (Source::Web(url), _) => self.describe_web(url),
            (Source::Puppet(_), Some(inlined)) => {
                // The compiler has chosen among the resource's sources already.
                let chosen = match inlined.source.as_deref().map(Source::parse) {
                    Some(Ok(chosen @ Source::Puppet(_))) => chosen,
                    _ => source.clone(),
                };
                Ok(Finding::Found(self.served(chosen, inlined)))
            }
            (Source::Puppet(url), None) => match self.server.metadata(self.query(url))? {
                Some(reply) => Ok(Finding::Found(self.served(source.clone(), &reply))),
                None => Ok(Finding::Missing),
            },
        }
    }

    pub(super) fn query(&self, url: &'a str) -> SourceQuery<'a> {
        SourceQuery {
            source: url,
            follow_links: self.follow_links,
            checksum_type: self.checksum.name(),
            source_permissions: self.source_permissions,
        }
    }

    pub(super) fn served(&self, source: Source, reply: &FileMetadata) -> Box<Metadata> {
        Box::new(Metadata {
            source,
            kind: match reply.kind {
                RemoteKind::File => Kind::File,
                RemoteKind::Directory => Kind::Directory,
                RemoteKind::Link if self.follow_links => Kind::BehindLink,
                RemoteKind::Link => Kind::Link,
            },
            owner: reply.owner,
            group: reply.group,
            mode: reply.mode.map(|mode| mode & 0o7777),
            destination: reply.destination.as_ref().map(PathBuf::from),
            sum: reply.checksum.as_ref().and_then(|checksum| checksum.value.clone()),
            content_uri: reply.content_uri.clone(),
        })
    }

    fn describe_local(&self, path: &Path) -> Result<Finding> {
        let Some(stat) = files::look(path, self.follow_links)? else { return Ok(Finding::Missing) };
        let mut found = Metadata {
            owner: Some(stat.uid),
            group: Some(stat.gid),
            mode: Some(stat.mode),
            ..Metadata::bare(Source::Local(path.into()), Kind::File)
        };
        match stat.kind {
            FileKind::File => {
                let open = || files::open(path, self.follow_links);
                found.sum = Some(self.checksum.of_file(&stat, &open)?.text);
            }
            FileKind::Directory => found.kind = Kind::Directory,
            FileKind::Link if !self.accepts_broken_links && !path.exists() => {
                return Ok(Finding::Missing);
            }
            FileKind::Link => {
                found.kind = Kind::Link;
                found.destination = Some(path.read_link()?);
            }
            _ => fail!("it is not a file, a directory or a link"),
        }
        Ok(Finding::Found(Box::new(found)))
    }

    fn describe_web(&self, url: &str) -> Result<Finding> {
        let question = if self.trusts_etag { "etag" } else { self.checksum.name() };
        let answer = remembered(self.server, url, question, &mut || self.ask_web(url))?;
        if let Ok(status) = answer.parse() {
            return Ok(Finding::Refused(status));
        }
        Ok(Finding::Found(Box::new(Metadata {
            sum: Some(answer).filter(|sum| !sum.is_empty()),
            ..Metadata::bare(Source::Web(url.into()), Kind::File)
        })))
    }

    /// The status of a refusal, or else the sum if there is one.
    fn ask_web(&self, url: &str) -> Result<String> {
        let request = WebRequest { url, ..WebRequest::default() };
        let mut reply = self.server.web(request, None)?;
        // A signed URL is often good for GET alone.
        if matches!(reply.status, 403 | 405) {
            let request = WebRequest { headers: &[("Range", "bytes=0-0")], ..request };
            reply = self.server.web(request, Some(&mut io::sink()))?;
        }
        if !reply.is_success() {
            return Ok(reply.status.to_string());
        }
        let sum = if self.trusts_etag {
            etag_sum(&reply).or_else(|| web_sum(&reply, Checksum::Whole(Algorithm::Sha256)))
        } else {
            web_sum(&reply, self.checksum)
        };
        Ok(sum.map(|sum| sum.text).unwrap_or_default())
    }
}

impl Source {
    /// False only if it is certainly not there, so that trouble with a source shows when it is
    /// fetched and does not pass for its absence. No content is read.
    pub fn may_exist(&self, server: &dyn FileServer) -> Result<bool> {
        match self {
            Self::Local(path) => Ok(std::fs::exists(path)?),
            Self::Puppet(url) => {
                let query = Lookup::for_content(server, Checksum::None).query(url);
                Ok(server.metadata(query)?.is_some())
            }
            Self::Web(url) => {
                let request = WebRequest { url, ..WebRequest::default() };
                let ask = &mut || Ok(server.web(request, None)?.status.to_string());
                Ok(!matches!(&*remembered(server, url, "status", ask)?, "404" | "410"))
            }
        }
    }
}

/// A weak ETag starts with `W/`, and so has no digest's form.
fn etag_sum(reply: &WebReply) -> Option<Sum> {
    let digest = reply.header("etag")?.replace('"', "").trim().to_ascii_lowercase();
    Some(Checksum::of_etag(&digest)?.labelled(&digest))
}

/// The best that a web server's headers say.
fn web_sum(reply: &WebReply, preferred: Checksum) -> Option<Sum> {
    let fallbacks = [Algorithm::Sha256, Algorithm::Sha1, Algorithm::Md5].map(Checksum::Whole);
    for checksum in [preferred].into_iter().chain(fallbacks) {
        let digest = match checksum {
            Checksum::Mtime => break,
            Checksum::Whole(algorithm) => digest_in_headers(reply, algorithm),
            _ => None,
        };
        if let Some(digest) = digest
            && checksum.validate(&digest).is_ok()
        {
            return Some(checksum.labelled(&digest));
        }
    }
    let modified = Timestamp::parse_http(reply.header("last-modified")?)?;
    Some(Checksum::Mtime.labelled(&modified.to_string()))
}

fn digest_in_headers(reply: &WebReply, algorithm: Algorithm) -> Option<String> {
    if algorithm == Algorithm::Sha224 {
        return None;
    }
    if let Some(digest) = reply.header(&format!("x-checksum-{}", algorithm.name())) {
        return Some(digest.to_ascii_lowercase());
    }
    // Content-MD5 is of the body that was sent, which for a range is not the file.
    if algorithm != Algorithm::Md5 || reply.status == PARTIAL_CONTENT {
        return None;
    }
    let digest = BASE64_STANDARD.decode(reply.header("content-md5")?).ok()?;
    Some(hex(&digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_header_comes_before_the_date() {
        let sum = |status, preferred| {
            let headers = [
                ("last-modified", "Thu, 29 Feb 2024 12:34:56 GMT"),
                ("content-md5", "1B2M2Y8AsgTpgAmY7PhCfg=="),
            ];
            let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
            web_sum(&WebReply { status, headers }, preferred).unwrap().text
        };
        let not_offered = Checksum::Whole(Algorithm::Sha224);
        assert_eq!(sum(200, not_offered), "{md5}d41d8cd98f00b204e9800998ecf8427e");
        assert_eq!(sum(200, Checksum::Mtime), "{mtime}2024-02-29 12:34:56 UTC");
        assert_eq!(sum(206, not_offered), "{mtime}2024-02-29 12:34:56 UTC");
    }
}
