//! Keeping what is about to be replaced or removed.

use std::fs::FileTimes;
use std::io::{self, Write};
use std::path::Path;

use super::File;
use super::checksum::Checksum;
use super::observe::kind_name;
use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::Context;
use crate::sys::place::{FileKind, Place, Stat};
use crate::types::shared::bucket::Bucket;
use crate::types::shared::paths::walk::Walk;

impl File {
    pub(super) fn bucket(&self, cx: &Context) -> Result<Option<Bucket>> {
        self.options
            .backup
            .as_deref()
            .filter(|name| !name.starts_with('.'))
            .map(|name| Bucket::named(cx, name))
            .transpose()
    }

    pub(super) fn restore(&self, cx: &Context, sum: &str, into: &mut dyn Write) -> Result<()> {
        let (Some(bucket), Some((checksum, digest))) = (self.bucket(cx)?, Checksum::split(sum))
        else {
            fail!("Its content is a checksum, so backup must name the filebucket that has it");
        };
        bucket
            .restore(cx, checksum.name(), digest, into)
            .doing(|| "Could not retrieve its content from the filebucket")
    }

    pub(super) fn back_up(&self, cx: &Context, place: &Place, kind: FileKind) -> Result<()> {
        let Some(name) = &self.options.backup else { return Ok(()) };
        if !matches!(kind, FileKind::File | FileKind::Directory | FileKind::Link) {
            cx.log(
                Level::Warning,
                format_args!("Could not back up file of type {}", kind_name(kind)),
            );
            return Ok(());
        }
        let Some(bucket) = self.bucket(cx)? else { return set_aside(place, kind, name) };
        let store = |path: &Path, place: &Place| {
            let digest = bucket.store(cx, path, &mut open_file(place)?.0)?;
            let digest = if super::content::is_sensitive(cx) { "[redacted]" } else { &digest };
            cx.log(
                Level::Info,
                format_args!("Filebucketed {} to {name} with sum {digest}", path.display()),
            );
            Ok(())
        };
        match kind {
            FileKind::File => store(&self.path, place),
            FileKind::Directory => {
                let entries = Walk::WHOLE.entries(&self.path, &|_| true)?;
                entries.iter().filter(|entry| entry.is_file).try_for_each(|entry| {
                    let path = self.path.join(&entry.name);
                    store(&path, &Place::beneath(&path, entry.name.components().count())?)
                })
            }
            _ => Ok(()),
        }
    }
}

fn open_file(place: &Place) -> Result<(std::fs::File, Stat)> {
    let file = place.open()?;
    match Stat::of(&file)? {
        stat if stat.kind == FileKind::File => Ok((file, stat)),
        _ => fail!("it was replaced meanwhile"),
    }
}

/// A file is copied, so that its name is never empty. A link is moved: a copy would be root's, and
/// so be trusted.
fn set_aside(place: &Place, kind: FileKind, suffix: &str) -> Result<()> {
    let aside = place.suffixed(suffix)?;
    match aside.stat()? {
        Some(older) if older.kind == FileKind::Directory => {
            fail!("Will not remove the directory that ends in {suffix}; use a filebucket")
        }
        Some(_) if kind == FileKind::Directory => aside.remove()?,
        _ => {}
    }
    match kind {
        FileKind::Directory | FileKind::Link => place.move_to(&aside)?,
        _ => {
            let (mut old, stat) = open_file(place)?;
            let (times, mut copy) = (old.metadata()?, aside.stage()?);
            io::copy(&mut old, &mut copy.file)?;
            copy.set_owner(Some(stat.uid), Some(stat.gid))?;
            copy.set_mode(stat.mode)?;
            copy.keep_label(&old)?;
            copy.file.set_times(
                FileTimes::new().set_accessed(times.accessed()?).set_modified(times.modified()?),
            )?;
            copy.commit()?;
        }
    }
    Ok(())
}
