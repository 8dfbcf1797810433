//! A path whose links have been looked at. As an administrator, a link or junction that a user owns
//! is not followed.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle,
};

use super::security::{self, Descriptor};
use super::{check, files};
use crate::base::time::Timestamp;
pub use crate::sys::data::{FileKind, Stat};

const LINK_LIMIT: usize = 40;

pub struct Place {
    pub(super) path: PathBuf,
}

impl Place {
    pub fn of(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        for directory in path.ancestors().skip(1) {
            if fs::symlink_metadata(directory)?.is_symlink() {
                security::refuse_foreign(directory)?;
            }
        }
        Ok(Self { path })
    }

    /// Like [`Self::of`], but a link at the end is followed too. What it leads to need not exist.
    pub fn behind_links(path: &Path) -> io::Result<Self> {
        let mut place = Self::of(path)?;
        for _ in 0..LINK_LIMIT {
            if !place.path.is_symlink() {
                return Ok(place);
            }
            security::refuse_foreign(&place.path)?;
            place = Self::of(
                &place.path.parent().unwrap_or(&place.path).join(place.path.read_link()?),
            )?;
        }
        Err(io::Error::other("its links lead in a circle"))
    }

    /// Like [`Self::of`], but none of the last `depth` names may be a link, whoever made it.
    pub fn beneath(path: &Path, depth: usize) -> io::Result<Self> {
        match path.ancestors().take(depth).skip(1).find(|directory| directory.is_symlink()) {
            Some(link) => Err(io::Error::other(format!("{} is a link", link.display()))),
            None => Self::of(path),
        }
    }

    /// This name with a suffix, in the same directory.
    pub fn suffixed(&self, suffix: &str) -> io::Result<Self> {
        let mut path = self.path.clone();
        path.as_mut_os_string().push(suffix);
        Ok(Self { path })
    }

    /// What is there, without following a link.
    pub fn stat(&self) -> io::Result<Option<Stat>> {
        files::look(&self.path, false)
    }

    /// Opens for reading. It fails on a link.
    pub fn open(&self) -> io::Result<File> {
        files::open(&self.path, false)
    }
}

/// From tenths of a microsecond since 1601.
fn timestamp(ticks: u64) -> Timestamp {
    Timestamp {
        seconds: (ticks / 10_000_000) as i64 - 11_644_473_600,
        nanos: (ticks % 10_000_000) as u32 * 100,
    }
}

impl Stat {
    pub fn of(file: &File) -> io::Result<Self> {
        let (metadata, rights) = (file.metadata()?, Descriptor::of(file)?.rights()?);
        let mut raw = BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the handle is open, and `raw` is a live value.
        check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut raw) })?;
        Ok(Self {
            kind: match metadata.file_type() {
                kind if kind.is_symlink() => FileKind::Link,
                kind if kind.is_dir() => FileKind::Directory,
                _ => FileKind::File,
            },
            mode: rights.mode(),
            idle_bits: rights.idle_bits(),
            uid: 0,
            gid: 0,
            size: metadata.len(),
            links: raw.nNumberOfLinks.into(),
            identity: (
                raw.dwVolumeSerialNumber.into(),
                u64::from(raw.nFileIndexHigh) << 32 | u64::from(raw.nFileIndexLow),
            ),
            atime: timestamp(metadata.last_access_time()),
            mtime: timestamp(metadata.last_write_time()),
            // As in Ruby.
            ctime: timestamp(metadata.creation_time()),
        })
    }
}
