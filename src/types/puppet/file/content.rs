//! The content that a file should have: comparing with it, showing how it differs, and writing it
//! out.
//!
//! Only its sum is worked out while observing, if the source gives one. The bytes are fetched
//! for a change or a diff, and whatever their origin, they are written only if they have that sum.

use std::io::{self, Read, Write};

use super::source::{self, Sources};
use super::{Ensure, File};
use crate::base::chunks;
use crate::base::error::{Doing, Error, Result, error};
use crate::base::text::MIB;
use crate::log;
use crate::resource::Context;
use crate::sources::{Checksum, FetchError, Kind, Metadata, Sample, Source, Sum, Wanted};
use crate::sys::files;
use crate::sys::place::Stat;
use crate::types::shared::diff;
use crate::value::Value;

pub struct Content {
    /// The sum that the file must have.
    pub sum: Sum,
    origin: Origin,
}

enum Origin {
    Catalog,
    Source,
    Bucket,
    /// Already fetched, for a diff or for its sum.
    Memory(Vec<u8>),
}

/// It stays in the declaration, so that no copy is made.
fn inline<'a>(cx: &Context<'a>) -> Option<&'a [u8]> {
    cx.declaration.get("content").items().last()?.as_bytes()
}

/// The sum that `content` gives in place of the content itself, for a filebucket to supply.
fn sum_in_bucket(content: &Value) -> Option<Sum> {
    let text = content.as_str()?;
    let (checksum @ Checksum::Whole(_), digest) = Checksum::split(text)? else {
        return None;
    };
    checksum.validate(digest).ok()?;
    Some(Sum { checksum, text: text.to_ascii_lowercase() })
}

pub fn is_sensitive(cx: &Context) -> bool {
    cx.declaration.is_sensitive("content") || cx.declaration.is_sensitive("source")
}

impl File {
    /// Whether `checksum_value` says what the source holds, so that the source is asked only for a
    /// change.
    pub(super) fn is_pinned(&self) -> bool {
        self.is_declared()
            && self.options.checksum_value.is_some()
            && !matches!(self.sources, Sources::None)
    }

    /// The sum that `checksum_value` gives.
    fn given_sum(&self, cx: &Context) -> Result<Option<Sum>> {
        match &self.options.checksum_value {
            Some(value) if self.is_declared() => {
                let checksum = self.checksum(cx);
                checksum.validate(value)?;
                Ok(Some(checksum.labelled(value)))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn wanted_content(&self, cx: &Context, exists: bool) -> Result<Option<Content>> {
        if let Some(bytes) = inline(cx) {
            if let Some(sum) = sum_in_bucket(cx.declaration.get("content")) {
                return Ok(Some(Content { sum, origin: Origin::Bucket }));
            }
            let sum = self.given_sum(cx)?.unwrap_or_else(|| self.checksum(cx).of_bytes(bytes));
            return Ok(Some(Content { sum, origin: Origin::Catalog }));
        }
        let sum = match self.found() {
            _ if self.is_pinned() => self.given_sum(cx)?,
            Some(found) if matches!(found.kind, Kind::File | Kind::BehindLink) => {
                let is_moot =
                    self.ensure == Some(Ensure::Absent) || (exists && !self.options.replace);
                if is_moot && found.sum().is_err() {
                    return Ok(None);
                }
                if let Some(content) = self.sampled(cx, found)? {
                    return Ok(Some(content));
                }
                Some(found.sum()?)
            }
            _ => None,
        };
        Ok(sum.map(|sum| Content { sum, origin: Origin::Source }))
    }

    fn sampled(&self, cx: &Context, found: &Metadata) -> Result<Option<Content>> {
        let algorithm = match self.checksum(cx) {
            Checksum::Whole(algorithm) => algorithm,
            _ => cx.host.settings.digest_algorithm,
        };
        let sample = found.sample(cx.host.files, algorithm).map_err(|cause| explain(cx, cause));
        let reading = || format!("Could not read {}", source::shown(cx, &found.source));
        let Some(Sample { sum, content }) = sample.doing(reading)? else { return Ok(None) };
        Ok(Some(Content { sum, origin: content.map_or(Origin::Source, Origin::Memory) }))
    }

    /// The sum of the file that is there.
    pub(super) fn current_sum(
        &self,
        cx: &Context,
        stat: &Stat,
        wanted: Option<&Content>,
    ) -> Result<String> {
        let open = || files::open(&self.path, self.follows());
        let Some(wanted) = wanted else { return Ok(self.checksum(cx).of_file(stat, &open)?.text) };
        // Comparing is cheaper than a second digest.
        if let (Origin::Catalog, Some(bytes)) = (&wanted.origin, inline(cx))
            && self.options.checksum_value.is_none()
            && chunks::holds(&mut open()?, stat.size, bytes)?
        {
            return Ok(wanted.sum.text.clone());
        }
        Ok(wanted.sum.checksum.of_file(stat, &open)?.text)
    }

    fn fetch(
        &mut self,
        cx: &Context,
        content: &Content,
        into: &mut dyn Write,
    ) -> Result<(), FetchError> {
        let sum = &content.sum;
        let bytes = match &content.origin {
            Origin::Catalog => inline(cx).unwrap_or_default(),
            Origin::Memory(bytes) => bytes,
            Origin::Bucket => return sum.check(into, |into| Ok(self.restore(cx, sum, into)?)),
            Origin::Source => {
                if let Err(cause) = self.find_source(cx) {
                    return sum.check(into, |into| Ok(self.fetch_pinned(cx, cause, sum, into)?));
                }
                let found = self.found().ok_or_else(|| error!("it has no source"))?;
                return found.fetch(cx.host.files, sum, Some(&self.path), into).map_err(|cause| {
                    match cause {
                        FetchError::Mismatch { .. } => cause,
                        _ => {
                            let name = source::shown(cx, &found.source);
                            let reword = |cause| format!("Could not copy {name}: {cause}");
                            explain(cx, cause).reworded(reword).into()
                        }
                    }
                });
            }
        };
        sum.check(into, |into| Ok(into.write_all(bytes)?))
    }

    /// A pinned file that has always been right has never asked its sources, so its content is
    /// kept under the first that is not on this host.
    fn pinned<'a>(&'a self, sum: &'a Sum) -> Option<Wanted<'a>> {
        let Sources::Candidates(sources) = &self.sources else { return None };
        let source = sources.iter().find_map(Source::url)?;
        Some(Wanted { source, sum: Some(sum), copy: Some(&self.path) })
    }

    /// For when the search for a source has failed.
    fn fetch_pinned(
        &self,
        cx: &Context,
        cause: Error,
        sum: &Sum,
        into: &mut dyn Write,
    ) -> Result<()> {
        match (cx.host.files.store(), self.pinned(sum)) {
            (Some(store), Some(wanted)) if sum.checksum.reads_content() => {
                store.fetch_after(cause, wanted, into)
            }
            _ => Err(cause),
        }
    }

    /// Keeps the content of a source for runs with no server, unless it is about to be fetched.
    pub(super) fn keep_content(&self, cx: &Context, content: &Content, stays: &dyn Fn() -> bool) {
        let Some(store) = cx.host.files.store() else { return };
        let sum = &content.sum;
        match (&content.origin, self.found()) {
            (Origin::Catalog | Origin::Bucket, _) | (Origin::Memory(_), None) => {}
            (Origin::Memory(bytes), Some(found)) => {
                let Some(source) = found.source.url() else { return };
                let wanted = Wanted { source, sum: Some(sum), copy: None };
                store.keep(wanted, Some(&mut |_, into| Ok(into.write_all(bytes)?)));
            }
            _ if !stays() => {}
            (Origin::Source, Some(found)) => found.keep(cx.host.files, sum, &self.path),
            (Origin::Source, None) => {
                if let (Some(wanted), Sources::Candidates(all)) = (self.pinned(sum), &self.sources)
                {
                    all.iter().filter_map(Source::url).for_each(|source| store.hold(source));
                    store.keep(wanted, None);
                }
            }
        }
    }

    /// Streams the content, and fails if it does not have the promised sum.
    pub(super) fn write_content(
        &mut self,
        cx: &Context,
        content: &Content,
        into: &mut dyn Write,
    ) -> Result<()> {
        let mut meter = Meter { into, count: 0, title: &cx.declaration.reference };
        self.fetch(cx, content, &mut meter).map_err(|cause| explain(cx, cause))
    }

    pub(super) fn log_diff(
        &mut self,
        cx: &Context,
        attribute: &str,
        content: &mut Content,
    ) -> Result<()> {
        if is_sensitive(cx) {
            cx.log_about(attribute, cx.level, "[diff redacted]");
            return Ok(());
        }
        let mut old = Vec::new();
        let old_file = self
            .read_head(&mut old)
            .doing(|| format!("Could not read file {}", self.path.display()))?;
        let mut new = Head(Vec::new());
        let mut is_checked = false;
        if old.len() <= diff::SIZE_LIMIT {
            match self.fetch(cx, content, &mut new) {
                Ok(()) => is_checked = true,
                // Content with the wrong sum is shown, and refused when it comes to be written.
                Err(FetchError::Mismatch { .. }) => {}
                Err(_) if new.0.len() > diff::SIZE_LIMIT => {}
                Err(cause) => return Err(explain(cx, cause)),
            }
        }
        let lines = diff::unified(&self.path, &old_file, &old, &new.0);
        cx.log_about(attribute, cx.level, format_args!("\n{lines}"));
        if is_checked && new.0.len() <= diff::SIZE_LIMIT {
            content.origin = Origin::Memory(new.0);
        }
        Ok(())
    }

    /// Reads one byte more than a diff may have, and leaves the file open.
    fn read_head(&self, head: &mut Vec<u8>) -> io::Result<std::fs::File> {
        let file = self.place_behind_links()?.open()?;
        (&file).take(diff::SIZE_LIMIT as u64 + 1).read_to_end(head)?;
        Ok(file)
    }
}

fn explain(cx: &Context, cause: FetchError) -> Error {
    match cause {
        FetchError::Failed(cause) => cause,
        FetchError::Refused(status) => error!("the server answered {status}"),
        FetchError::NotAFile => error!("it is not a file"),
        FetchError::Mismatch { actual, expected } => {
            let sums =
                if is_sensitive(cx) { "[redacted]" } else { &format!("{actual} vs {expected}") };
            error!(
                "File written to disk did not match desired checksum; discarding changes ({sums})"
            )
        }
    }
}

/// Shows how much has passed through.
struct Meter<'a> {
    into: &'a mut dyn Write,
    count: u64,
    title: &'a str,
}

impl Write for Meter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.into.write_all(bytes)?;
        self.count += bytes.len() as u64;
        if self.count >= MIB {
            log::progress(Some(&format_args!("{}: {} MiB", self.title, self.count / MIB)));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Takes one byte more than a diff may have, and then refuses.
struct Head(Vec<u8>);

impl Write for Head {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = diff::SIZE_LIMIT + 1 - self.0.len();
        self.0.write(&bytes[..bytes.len().min(room)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
