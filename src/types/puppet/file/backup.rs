//! Keeping what is about to be replaced or removed: in a filebucket, or beside it under a suffix.
//!
//! If the backup fails, the change is not made.

use std::fs::FileTimes;
use std::io::{self, Write};
use std::path::Path;

use super::File;
use super::observe::kind_name;
use super::parse::Backup;
use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::Context;
use crate::sources::{Sum, checksum};
use crate::sys::files::{PERMISSIONS, PermissionModel};
use crate::sys::place::{FileKind, Place, Stat};
use crate::types::shared::bucket::Bucket;
use crate::types::shared::paths::walk::Walk;

impl File {
    pub(super) fn bucket(&self, cx: &Context) -> Result<Option<Bucket>> {
        match self.options.backup.as_deref() {
            Some(Backup::Bucket(name)) => Ok(Some(Bucket::named(cx, name)?)),
            _ => Ok(None),
        }
    }

    pub(super) fn restore(&self, cx: &Context, sum: &Sum, into: &mut dyn Write) -> Result<()> {
        let Some(bucket) = self.bucket(cx)? else {
            fail!("Its content is a checksum, so backup must name the filebucket that has it");
        };
        bucket
            .restore(cx, sum.checksum.name(), checksum::bare(&sum.text), into)
            .doing(|| "Could not retrieve its content from the filebucket")
    }

    pub(super) fn back_up(&self, cx: &Context, place: &Place, kind: FileKind) -> Result<()> {
        let Some(backup) = self.options.backup.as_deref() else { return Ok(()) };
        if !matches!(kind, FileKind::File | FileKind::Directory | FileKind::Link) {
            cx.log(
                Level::Warning,
                format_args!("Could not back up file of type {}", kind_name(kind)),
            );
            return Ok(());
        }
        let name = match backup {
            Backup::Suffix(suffix) => return set_aside(place, kind, suffix),
            Backup::Bucket(name) => name,
        };
        let bucket = Bucket::named(cx, name)?;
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
                for entry in Walk::WHOLE.entries(&self.path, &|_| true)? {
                    if entry.is_file {
                        let path = self.path.join(&entry.name);
                        store(&path, &Place::beneath(&path, entry.name.components().count())?)?;
                    }
                }
                Ok(())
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
            copy.inherit_from(Ok(old))?;
            if PERMISSIONS == PermissionModel::Modes {
                copy.set_mode(stat.mode)?;
            }
            copy.file.set_times(
                FileTimes::new().set_accessed(times.accessed()?).set_modified(times.modified()?),
            )?;
            copy.commit()?;
        }
    }
    Ok(())
}
