//! The store's directory: the index, and a file for each piece of content, named by its SHA-256.
//!
//! A file is sealed with a fixed time of modification once it is whole. Any later write breaks the
//! seal, so one look tells a run which files to doubt, and a kill leaves nothing that passes for
//! whole. The digest is checked on each use all the same, so the files are not synced.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use super::intake::Both;
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, fail};
use crate::log;
use crate::sys::files::{self, PermissionModel};
use crate::sys::place::{FileKind, Stat};
use crate::sys::{self, accounts, interfaces};

pub const OWNER_ONLY: u32 = 0o600;
const OWNER_ONLY_DIRECTORY: u32 = 0o700;
const INDEX: &str = "index";
/// Late enough and even enough for FAT.
const SEAL: u64 = 1_000_000_000;
/// Left free for the agent's state and reports, unless it is over a tenth of the disk.
const HEADROOM: u64 = 1 << 20;

pub struct Shelf {
    directory: PathBuf,
    /// False if something else than our own directory has its name.
    is_trusted: bool,
    may_mend: bool,
}

impl Shelf {
    pub fn open(directory: PathBuf, may_mend: bool) -> Self {
        let mut shelf = Self { directory, is_trusted: false, may_mend };
        let found = shelf.vet(&shelf.directory, FileKind::Directory, OWNER_ONLY_DIRECTORY);
        shelf.is_trusted = found.is_some();
        shelf
    }

    pub fn index_path(&self) -> PathBuf {
        self.directory.join(INDEX)
    }

    pub fn has_index(&self) -> bool {
        self.look(INDEX).is_some()
    }

    pub fn make(&self) -> io::Result<()> {
        if self.is_trusted {
            return Ok(());
        }
        sys::make_directory(&self.directory, OWNER_ONLY_DIRECTORY)?;
        match self.vet(&self.directory, FileKind::Directory, OWNER_ONLY_DIRECTORY) {
            Some(_) => Ok(()),
            None => Err(io::Error::other("something that is not ours is in its place; remove it")),
        }
    }

    /// Whether this content is there. It is read only if its seal is broken.
    pub fn has(&self, digest: &str, size: u64) -> bool {
        match self.look(digest) {
            None => false,
            Some(stat) if stat.size == size && stat.mtime.seconds == SEAL as i64 => true,
            Some(_) if self.checked(digest).is_none() => false,
            Some(_) => {
                let path = self.directory.join(digest);
                // Without its seal, it is only read again next time.
                let _ = sys::open_to_append(&path, OWNER_ONLY).and_then(|file| seal(&file));
                true
            }
        }
    }

    /// The content with this digest, which has just been read through to make sure.
    pub fn checked(&self, digest: &str) -> Option<File> {
        self.look(digest)?;
        let path = self.directory.join(digest);
        if let Ok(mut file) = files::open(&path, false)
            && Algorithm::Sha256.of_stream(&file).is_ok_and(|found| found == digest)
            && file.rewind().is_ok()
        {
            return Some(file);
        }
        self.reject(&path, "is damaged");
        None
    }

    /// False if the content turns out not to have this digest.
    pub fn put(&self, digest: &str, size: u64, content: &mut dyn Read) -> Result<bool> {
        let path = self.directory.join(digest);
        if let Some(space) = interfaces::space(&self.directory)
            && space.size > 0
            && space.available < size + HEADROOM.min(space.size / 10)
        {
            fail!(
                "the disk of {} is nearly full; make room, or lower source_cache_size",
                self.directory.display()
            );
        }
        remove(&path);
        let mut write = || {
            let mut file = sys::open_to_append(&path, OWNER_ONLY)?;
            let mut hasher = Algorithm::Sha256.hasher();
            let mut summed = Both(&mut file, &mut hasher);
            io::copy(&mut content.take(size), &mut summed)?;
            if hasher.finish() == digest { seal(&file).map(|()| true) } else { Ok(false) }
        };
        let written = write();
        if !matches!(written, Ok(true)) {
            remove(&path);
        }
        written.doing(|| format!("Could not write {}", path.display()))
    }

    /// What a killed run has left goes too.
    pub fn clear_all_but(&self, digests: &HashSet<String>) {
        if !self.is_trusted {
            return;
        }
        for entry in fs::read_dir(&self.directory).into_iter().flatten().flatten() {
            if !entry.file_name().to_str().is_some_and(|it| it == INDEX || digests.contains(it)) {
                remove(&entry.path());
            }
        }
    }

    fn look(&self, name: &str) -> Option<Stat> {
        if !self.is_trusted {
            return None;
        }
        self.vet(&self.directory.join(name), FileKind::File, OWNER_ONLY)
    }

    /// What is at a path, if it is of this kind and our own.
    fn vet(&self, path: &Path, kind: FileKind, mode: u32) -> Option<Stat> {
        let stat = files::look(path, false).ok()??;
        let has_modes = files::PERMISSIONS == PermissionModel::Modes;
        let is_foreign = has_modes && stat.uid != accounts::effective_uid();
        if stat.kind != kind || is_foreign || sys::refuse_planted(path).is_err() {
            self.reject(path, "is not as poppet left it");
            return None;
        }
        if has_modes && stat.mode != mode && self.may_mend {
            let failure = || format!("Could not make {} private", path.display());
            sys::set_mode(path, mode).doing(failure).unwrap_or_else(log::warning);
        }
        Some(stat)
    }

    fn reject(&self, path: &Path, fault: &str) {
        log::warning(format_args!("{} {fault}, and is not used", path.display()));
        if self.may_mend {
            remove(path);
        }
    }
}

fn seal(file: &File) -> io::Result<()> {
    file.set_modified(UNIX_EPOCH + Duration::from_secs(SEAL))
}

/// Whatever it is, and never through a link. What cannot be removed is never used either.
fn remove(path: &Path) {
    if fs::remove_file(path).is_err_and(|cause| cause.kind() != io::ErrorKind::NotFound) {
        let _ = fs::remove_dir_all(path);
    }
}
