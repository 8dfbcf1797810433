//! The content that a file should have: comparing with it, showing how it differs, and writing it
//! out.

use std::io::{self, Read, Write};

use super::checksum::{self, Checksum, Summer, read_chunks};
use super::source::Sources;
use super::{Ensure, File, diff};
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text::MIB;
use crate::log;
use crate::resource::Context;
use crate::sys::files;
use crate::sys::place::Stat;
use crate::value::Value;

pub struct Content {
    pub checksum: Checksum,
    /// The sum that the file must have.
    pub sum: String,
    origin: Origin,
}

enum Origin {
    Catalog,
    Source,
    Bucket,
    /// Already fetched for a diff.
    Memory(Vec<u8>),
}

/// It stays in the declaration, so that no copy is made.
fn inline<'a>(cx: &Context<'a>) -> Option<&'a [u8]> {
    cx.declaration.get("content").items().last()?.as_bytes()
}

pub fn is_sensitive(cx: &Context) -> bool {
    cx.declaration.is_sensitive("content") || cx.declaration.is_sensitive("source")
}

impl File {
    /// Whether `checksum_value` says what the source holds, so that the source is asked only for a
    /// change.
    pub(super) fn is_pinned(&self) -> bool {
        self.depth == 0
            && self.options.checksum_value.is_some()
            && !matches!(self.sources, Sources::None)
    }

    pub(super) fn wanted_content(&self, cx: &Context) -> Result<Option<Content>> {
        let checksum = self.checksum(cx);
        let pinned = |value: &String| checksum.validate(value).map(|()| checksum.labelled(value));
        let pin = || {
            self.options.checksum_value.as_ref().filter(|_| self.depth == 0).map(pinned).transpose()
        };
        if let Some(bytes) = inline(cx) {
            let text = cx.declaration.get("content").as_str().unwrap_or_default();
            return Ok(Some(match Checksum::split(text) {
                Some((checksum @ Checksum::Whole(_), value))
                    if checksum.validate(value).is_ok() =>
                {
                    Content { checksum, sum: text.to_ascii_lowercase(), origin: Origin::Bucket }
                }
                _ => Content {
                    checksum,
                    sum: pin()?.unwrap_or_else(|| checksum.of_bytes(bytes)),
                    origin: Origin::Catalog,
                },
            }));
        }
        if self.is_pinned() {
            return Ok(pin()?.map(|sum| Content { checksum, sum, origin: Origin::Source }));
        }
        let Some(found) =
            self.found().filter(|found| matches!(found.kind, Ensure::File | Ensure::Present))
        else {
            return Ok(None);
        };
        match found.sum.as_deref().and_then(|sum| Some((Checksum::split(sum)?.0, sum))) {
            None | Some((Checksum::None, _)) => {
                fail!("The server gave no checksum that poppet knows for the source")
            }
            Some((checksum, sum)) => {
                Ok(Some(Content { checksum, sum: sum.into(), origin: Origin::Source }))
            }
        }
    }

    /// The sum of the file that is there.
    pub(super) fn current_sum(
        &self,
        cx: &Context,
        stat: &Stat,
        wanted: Option<&Content>,
    ) -> Result<Value> {
        let open = || files::open(&self.path, self.follows());
        let sum = || match (wanted, inline(cx)) {
            // Comparing is cheaper than a second digest.
            (Some(Content { sum, origin: Origin::Catalog, .. }), Some(bytes))
                if self.options.checksum_value.is_none()
                    && holds(&mut open()?, stat.size, bytes)? =>
            {
                Ok(sum.clone())
            }
            _ => wanted.map_or(self.checksum(cx), |wanted| wanted.checksum).of_file(stat, &open),
        };
        sum().map(Value::Text).doing(|| format!("Could not read file {}", self.path.display()))
    }

    fn fetch(&mut self, cx: &Context, content: &Content, into: &mut dyn Write) -> Result<()> {
        match &content.origin {
            Origin::Catalog => Ok(into.write_all(inline(cx).unwrap_or_default())?),
            Origin::Memory(bytes) => Ok(into.write_all(bytes)?),
            Origin::Bucket => self.restore(cx, &content.sum, into),
            Origin::Source => {
                self.find_source(cx)?;
                self.found().ok_or_else(|| error!("it has no source"))?.stream(cx, into)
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
        let mut meter = Meter {
            into,
            summer: content.checksum.summer(),
            count: 0,
            title: &cx.declaration.reference,
        };
        self.fetch(cx, content, &mut meter)?;
        let written = content.checksum.labelled(&meter.summer.finish());
        if content.checksum.reads_content() && !checksum::satisfies(&written, &content.sum) {
            let sums = if is_sensitive(cx) {
                "[redacted]".into()
            } else {
                format!("{written} vs {}", content.sum)
            };
            fail!(
                "File written to disk did not match desired checksum; discarding changes ({sums})"
            );
        }
        Ok(())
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
        let mut read = || -> io::Result<std::fs::File> {
            let file = self.place_behind_links()?.open()?;
            (&file).take(diff::SIZE_LIMIT as u64 + 1).read_to_end(&mut old)?;
            Ok(file)
        };
        let old_file = read().doing(|| format!("Could not read file {}", self.path.display()))?;
        let mut new = Head(Vec::new());
        if old.len() <= diff::SIZE_LIMIT {
            match self.fetch(cx, content, &mut new) {
                Err(_) if new.0.len() > diff::SIZE_LIMIT => {}
                fetched => fetched?,
            }
        }
        cx.log_about(
            attribute,
            cx.level,
            format_args!("\n{}", diff::unified(&self.path, &old_file, &old, &new.0)),
        );
        if old.len().max(new.0.len()) <= diff::SIZE_LIMIT {
            content.origin = Origin::Memory(new.0);
        }
        Ok(())
    }
}

fn holds(file: &mut dyn Read, size: u64, bytes: &[u8]) -> Result<bool> {
    let mut rest = Some(bytes);
    read_chunks(file, size, &mut |chunk| {
        rest = rest.and_then(|rest| rest.strip_prefix(chunk));
        Ok(rest.is_some())
    })?;
    Ok(rest.is_some_and(<[u8]>::is_empty))
}

/// Sums what passes through, and shows how far it has come.
struct Meter<'a> {
    into: &'a mut dyn Write,
    summer: Summer,
    count: u64,
    title: &'a str,
}

impl Write for Meter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.into.write_all(bytes)?;
        self.summer.update(bytes);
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
        self.0.write(bytes.get(..diff::SIZE_LIMIT + 1 - self.0.len()).unwrap_or(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
