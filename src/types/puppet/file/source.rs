//! Which of a file's sources counts: the first that exists.
//!
//! The choice is made once, at the resource's turn or during its parent's recursion, so that what
//! is compared and what is copied are the same thing.

use super::{Ensure, File};
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, fail};
use crate::resource::{Context, Declaration};
use crate::sources::{Checksum, Finding, Kind, Lookup, Metadata, Source};

pub enum Sources {
    None,
    Candidates(Vec<Source>),
    Found(Box<Metadata>),
    /// Recursion found none of these, so nothing may be purged, even if one has appeared since.
    Missing(Vec<Source>),
}

impl Sources {
    /// Of the candidates that are not on this host.
    pub fn urls(&self) -> Vec<String> {
        let Self::Candidates(sources) = self else { return Vec::new() };
        sources.iter().filter_map(Source::url).map(Into::into).collect()
    }
}

/// A source as messages may show it.
pub fn shown(cx: &Context, source: &Source) -> String {
    if cx.declaration.is_sensitive("source") { "[redacted]".into() } else { source.to_string() }
}

pub fn trusts_etag(declaration: &Declaration) -> bool {
    matches!(declaration.get("checksum").items(), [only] if only.as_str() == Some("etag"))
}

pub fn parse_checksum(declaration: &Declaration) -> Result<Option<Checksum>> {
    if !trusts_etag(declaration) {
        return declaration.leniently("checksum", |it, name| it.choice(name, &Checksum::NAMES));
    }
    // For content that has no ETag, or whose sum the manifest gives.
    match declaration.get("checksum_value").as_str() {
        None => Ok(Some(Checksum::Whole(Algorithm::Md5))),
        Some(value) => match Checksum::of_etag(value) {
            None => fail!("Checksum value '{value}' is not a valid checksum type etag"),
            found => Ok(found),
        },
    }
}

impl From<Kind> for Ensure {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::File => Self::File,
            Kind::Directory => Self::Directory,
            Kind::Link => Self::Link,
            Kind::BehindLink => Self::Present,
        }
    }
}

impl File {
    pub(super) fn checksum(&self, cx: &Context) -> Checksum {
        self.options.checksum.unwrap_or(Checksum::Whole(cx.host.settings.digest_algorithm))
    }

    pub(super) fn lookup<'a>(&self, cx: &Context<'a>) -> Lookup<'a> {
        Lookup {
            server: cx.host.files,
            checksum: self.checksum(cx),
            trusts_etag: self.options.trusts_etag,
            follow_links: self.options.follow,
            // A link to nothing is copied as part of a tree, but is no source by itself.
            accepts_broken_links: !self.is_declared(),
            source_permissions: self.options.source_permissions.name(),
        }
    }

    pub(super) fn found(&self) -> Option<&Metadata> {
        if let Sources::Found(found) = &self.sources { Some(found) } else { None }
    }

    /// Settles on the first source that exists.
    pub(super) fn find_source(&mut self, cx: &Context) -> Result<()> {
        let mut tried = Vec::new();
        match &self.sources {
            Sources::None | Sources::Found(_) => return Ok(()),
            Sources::Missing(sources) => tried.extend(sources.iter().map(|it| shown(cx, it))),
            Sources::Candidates(sources) => {
                let inlined = cx.host.inlined.metadata.get(cx.declaration.title());
                for source in sources {
                    let name = || shown(cx, source);
                    let finding = self.lookup(cx).describe(source, inlined);
                    match finding
                        .doing(|| format!("Could not retrieve file metadata for {}", name()))?
                    {
                        Finding::Found(metadata) => {
                            self.sources = Sources::Found(metadata);
                            return Ok(());
                        }
                        Finding::Missing => tried.push(name()),
                        Finding::Refused(code) => tried.push(format!("{} (status {code})", name())),
                    }
                }
            }
        }
        fail!(
            "Could not retrieve information from environment {} source(s) {}",
            cx.host.environment,
            tried.join(", ")
        )
    }
}
