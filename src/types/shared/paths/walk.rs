//! Listing a tree on this host, for recursion, tidy and backups.
//!
//! A directory that cannot be read is an error, never an empty one; one that has vanished meanwhile
//! is passed over. Where links are followed, one that leads back up is not entered.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::glob::{self, Hidden};
use crate::base::error::{Doing, Result, fail};
use crate::log;
use crate::sys::paths::fold_case;
use crate::sys::place::{FileKind, Place};
use crate::sys::{files, wait};

const SOFT_MAX_FILES: usize = 1000;

pub struct Walk<'a> {
    pub follow: bool,
    pub limit: Option<u32>,
    pub ignore: &'a [String],
    /// 0 warns of a large tree, and -1 says nothing.
    pub max_files: i64,
}

pub struct Entry {
    /// Relative to the top.
    pub name: PathBuf,
    pub is_directory: bool,
    pub is_file: bool,
    /// The index of its directory, unless that is the top.
    pub parent: Option<usize>,
}

impl Walk<'_> {
    pub const WHOLE: Self = Self { follow: false, limit: None, ignore: &[], max_files: -1 };

    /// All that is below `top`, each directory before its entries. `enters` is asked about each
    /// directory's path.
    pub fn entries(&self, top: &Path, enters: &dyn Fn(&Path) -> bool) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let stat = files::look(top, self.follow)
            .doing(|| format!("Could not examine {}", top.display()))?;
        if stat.is_some_and(|stat| stat.kind == FileKind::Directory) {
            self.list(top, None, &mut entries)?;
        }
        let mut at = 0;
        while let Some(entry) = entries.get(at) {
            if entry.is_directory && enters(&top.join(&entry.name)) {
                self.list(top, Some(at), &mut entries)?;
            }
            at += 1;
        }
        if self.max_files == 0 && entries.len() > SOFT_MAX_FILES {
            let (top, count) = (top.display(), entries.len());
            log::warning(format_args!(
                "The directory '{top}' has {count} entries, each a resource; set max_files to \
                 accept that"
            ));
        }
        Ok(entries)
    }

    fn list(&self, top: &Path, parent: Option<usize>, entries: &mut Vec<Entry>) -> Result<()> {
        wait::check_stop()?;
        let within = parent.map(|at| entries[at].name.clone()).unwrap_or_default();
        if self.limit.is_some_and(|limit| within.components().count() >= limit as usize) {
            return Ok(());
        }
        let directory = if parent.is_some() { top.join(&within) } else { top.to_owned() };
        let mut read = || -> io::Result<()> {
            if self.follow && leads_back(&directory, within.components().count())? {
                return Ok(());
            }
            for found in fs::read_dir(&directory)? {
                let found = found?;
                let name = found.file_name();
                if is_ignored(self.ignore, &name.to_string_lossy()) {
                    continue;
                }
                let kind = found.file_type()?;
                let is_directory =
                    kind.is_dir() || (self.follow && kind.is_symlink() && found.path().is_dir());
                entries.push(Entry {
                    name: within.join(name),
                    is_directory,
                    is_file: kind.is_file(),
                    parent,
                });
            }
            Ok(())
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && parent.is_some() => {}
            result => result.doing(|| format!("Could not list {}", directory.display()))?,
        }
        self.refuse_excess(top, entries.len())
    }

    fn refuse_excess(&self, top: &Path, count: usize) -> Result<()> {
        if usize::try_from(self.max_files).is_ok_and(|most| most > 0 && count > most) {
            fail!(
                "The directory '{}' has more than the {} entries that max_files allows",
                top.display(),
                self.max_files
            );
        }
        Ok(())
    }
}

pub fn is_ignored(patterns: &[String], name: &str) -> bool {
    let name = fold_case(name);
    patterns.iter().any(|pattern| glob::matches(&fold_case(pattern), &name, Hidden::Spared))
}

/// Whether this is a link to one of the `depth` directories above it. A link that is not to be
/// trusted is an error.
fn leads_back(directory: &Path, depth: usize) -> io::Result<bool> {
    if !directory.is_symlink() {
        return Ok(false);
    }
    let identity = Place::behind_links(directory)?.stat()?.map(|stat| stat.identity);
    let is_same = |above: &Path| match files::look(above, true) {
        Ok(Some(stat)) => Some(stat.identity) == identity,
        _ => false,
    };
    Ok(directory.ancestors().skip(1).take(depth).any(is_same))
}
