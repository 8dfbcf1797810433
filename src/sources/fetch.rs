//! Streaming a source's content, and checking it on the way.
//!
//! TLS proves only who sent it: a proxy's error page, or a file that changed after its metadata was
//! read, also arrives with status 200. A sum that is a time, or of the first bytes alone, does not
//! vouch for the content, so the Puppet server is then asked for a whole digest.

use std::io::{self, Write};
use std::path::Path;

use super::checksum::{self, Summer, read_until_stopped};
use super::{
    Checksum, FileServer, Finding, Lookup, Metadata, Source, Sum, Wanted, WebRequest, remembered,
    url,
};
use crate::base::digest::Algorithm;
use crate::base::error::{Error, Result, error, fail};
use crate::sys::place::{FileKind, Place, Stat};

/// Why what was written must be thrown away. The cases are apart because the types word them
/// differently.
pub enum FetchError {
    Failed(Error),
    /// A web server answered with this status.
    Refused(u16),
    NotAFile,
    /// Both sums have their labels. They tell of the content, which may be a secret.
    Mismatch {
        actual: String,
        expected: String,
    },
}

impl From<Error> for FetchError {
    fn from(cause: Error) -> Self {
        Self::Failed(cause)
    }
}

impl From<io::Error> for FetchError {
    fn from(cause: io::Error) -> Self {
        Self::Failed(cause.into())
    }
}

/// What a web server may want before it gives a file.
#[derive(Default)]
pub struct WebAccess {
    pub username: Option<String>,
    pub password: Option<String>,
    pub cookie: Option<String>,
    pub headers: Vec<(String, String)>,
    /// A proxy's URL, in place of the settings.
    pub proxy: Option<String>,
}

impl Sum {
    /// Passes on what `write` writes, and fails if that does not have this sum.
    pub fn check(
        &self,
        into: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> Result<(), FetchError>,
    ) -> Result<(), FetchError> {
        let mut summing = Summing { into, summer: self.checksum.summer() };
        write(&mut summing)?;
        let actual = self.checksum.labelled(&summing.summer.bare_value()).text;
        if self.checksum.reads_content() && !checksum::satisfies(&actual, &self.text) {
            return Err(FetchError::Mismatch { actual, expected: self.text.clone() });
        }
        Ok(())
    }
}

impl Metadata {
    /// `expected` is [`Self::sum`], unless the manifest says what the content must be. `copy` is
    /// the file that it is for, if that is to stay.
    pub fn fetch(
        &self,
        server: &dyn FileServer,
        expected: &Sum,
        copy: Option<&Path>,
        into: &mut dyn Write,
    ) -> Result<(), FetchError> {
        let (Some(store), Some(source)) = (server.store(), self.source.url()) else {
            return self.download(server, expected, into);
        };
        let wanted = Wanted { source, sum: Some(expected), copy };
        store.fetch(wanted, into, &mut |server, into| self.download(server, expected, into))
    }

    /// Keeps the content for runs with no server, though this run has no need of it. `copy` is a
    /// file that may have it.
    pub fn keep(&self, server: &dyn FileServer, expected: &Sum, copy: &Path) {
        if let (Some(store), Some(source)) = (server.store(), self.source.url()) {
            let wanted = Wanted { source, sum: Some(expected), copy: Some(copy) };
            store.keep(wanted, Some(&mut |server, into| self.download(server, expected, into)));
        }
    }

    fn download(
        &self,
        server: &dyn FileServer,
        expected: &Sum,
        into: &mut dyn Write,
    ) -> Result<(), FetchError> {
        let is_whole = matches!(expected.checksum, Checksum::Whole(_));
        expected.check(into, |into| match &self.source {
            // A static catalog's content is of one version, and the server sums only the latest.
            Source::Puppet(_) if !is_whole && self.content_uri.is_none() => {
                self.source.download(server, Algorithm::Sha256, &WebAccess::default(), None, into)
            }
            Source::Local(path) => copy_local(path, into),
            Source::Puppet(url) => Ok(server.download(url, self.content_uri.as_deref(), into)?),
            Source::Web(url) => get(server, url, &WebAccess::default(), into),
        })
    }
}

/// A source that was read because nothing else tells what it holds.
pub struct Sample {
    pub sum: Sum,
    /// Kept unless it is large, since a page that is made for each request never comes alike twice.
    pub content: Option<Vec<u8>>,
}

impl Metadata {
    /// `None` if the source has a sum of its own.
    pub fn sample(
        &self,
        server: &dyn FileServer,
        algorithm: Algorithm,
    ) -> Result<Option<Sample>, FetchError> {
        let (Source::Web(url), None) = (&self.source, &self.sum) else { return Ok(None) };
        let checksum = Checksum::Whole(algorithm);
        let (mut content, mut refusal) = (None, None);
        let question = format!("sample {}", algorithm.name());
        let digest = remembered(server, url, &question, &mut || {
            let mut kept = KeptIfSmall(Some(Vec::new()));
            let mut summing = Summing { into: &mut kept, summer: checksum.summer() };
            match get(server, url, &WebAccess::default(), &mut summing) {
                Ok(()) => {}
                Err(FetchError::Failed(cause)) => return Err(cause),
                Err(other) => {
                    refusal = Some(other);
                    fail!("it was refused");
                }
            }
            let digest = summing.summer.bare_value();
            content = kept.0;
            Ok(digest)
        });
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        Ok(Some(Sample { sum: checksum.labelled(&digest?), content }))
    }
}

impl Source {
    /// Streams a file whose metadata the caller has not asked for. The Puppet server is asked for
    /// its digest by `algorithm` first.
    pub fn download(
        &self,
        server: &dyn FileServer,
        algorithm: Algorithm,
        access: &WebAccess,
        copy: Option<&Path>,
        into: &mut dyn Write,
    ) -> Result<(), FetchError> {
        let url = match self {
            Self::Local(path) => return copy_local(path, into),
            Self::Web(url) => return get(server, url, access, into),
            Self::Puppet(url) => url,
        };
        let lookup = Lookup::for_content(server, Checksum::Whole(algorithm));
        if let Finding::Found(metadata) = lookup.describe(self, None)?
            && let Ok(sum @ Sum { checksum: Checksum::Whole(_), .. }) = metadata.sum()
        {
            return metadata.fetch(server, &sum, copy, into);
        }
        // It is missing or is no file, and the server's refusal of the content says which.
        server.download(url, None, &mut io::sink())?;
        Err(error!("the server gave no checksum to check it against").into())
    }
}

fn copy_local(path: &Path, into: &mut dyn Write) -> Result<(), FetchError> {
    let mut file = Place::behind_links(path)?.open()?;
    let stat = Stat::of(&file)?;
    if stat.kind != FileKind::File {
        return Err(FetchError::NotAFile);
    }
    read_until_stopped(&mut file, stat.size, &mut |chunk| {
        into.write_all(chunk)?;
        Ok(true)
    })?;
    Ok(())
}

fn get(
    server: &dyn FileServer,
    url: &str,
    access: &WebAccess,
    into: &mut dyn Write,
) -> Result<(), FetchError> {
    let password = access.password.as_deref().unwrap_or_default();
    let url = match &access.username {
        Some(username) => url::with_credentials(url, username, password),
        None => url.to_owned(),
    };
    let mut headers: Vec<(&str, &str)> =
        access.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    if let Some(cookie) = &access.cookie {
        headers.push(("Cookie", cookie));
    }
    let request = WebRequest { url: &url, headers: &headers, proxy: access.proxy.as_deref() };
    let reply = server.web(request, Some(into))?;
    if reply.is_success() { Ok(()) } else { Err(FetchError::Refused(reply.status)) }
}

struct Summing<'a> {
    into: &'a mut dyn Write,
    summer: Summer,
}

impl Write for Summing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.into.write_all(bytes)?;
        self.summer.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.into.flush()
    }
}

struct KeptIfSmall(Option<Vec<u8>>);

impl Write for KeptIfSmall {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const MOST_KEPT: usize = 4 << 20;
        match &mut self.0 {
            Some(kept) if kept.len() + bytes.len() <= MOST_KEPT => kept.extend(bytes),
            _ => self.0 = None,
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
