//! A name inside a directory that is held open, so that nobody can swap the path between a look and
//! a change.
//!
//! As root, a link on the way is followed only if root made it, or if it leads to something that
//! its owner owns. The last name is never followed unless asked.

use std::ffi::{CStr, CString, OsStr, OsString, c_int};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::{accounts, c_string, check};
use crate::base::time::Timestamp;
pub use crate::sys::data::{FileKind, Stat};

const LINK_LIMIT: u32 = 40;

pub struct Place {
    pub(super) directory: OwnedFd,
    pub(super) name: CString,
}

impl Place {
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::from(libc::AT_FDCWD, path, &mut 0)
    }

    /// Like [`Self::of`], but a link at the end is followed too. What it leads to need not exist.
    pub fn behind_links(path: &Path) -> io::Result<Self> {
        Self::of(path)?.followed(&mut 0)
    }

    /// Like [`Self::of`], but none of the last `depth` names may be a link, whoever made it.
    pub fn beneath(path: &Path, depth: usize) -> io::Result<Self> {
        let Some(top) = path.ancestors().nth(depth).filter(|_| depth > 0) else {
            return Self::of(path);
        };
        let mut place = Self::behind_links(top)?;
        let below = path.strip_prefix(top).unwrap_or(path);
        let whole = Path::new(OsStr::from_bytes(place.name.as_bytes())).join(below);
        if let Some(place) = Self::without_links(place.directory.as_raw_fd(), &whole) {
            return Ok(place);
        }
        for name in below.components() {
            let directory = open_at(
                place.directory.as_raw_fd(),
                &place.name,
                libc::O_PATH | libc::O_DIRECTORY,
                0,
            )?;
            place = Self { directory, name: c_string(name)? };
        }
        Ok(place)
    }

    /// This name with a suffix, in the same directory.
    pub fn suffixed(&self, suffix: &str) -> io::Result<Self> {
        let name =
            c_string(OsString::from_vec([self.name.as_bytes(), suffix.as_bytes()].concat()))?;
        Ok(Self { directory: self.directory.try_clone()?, name })
    }

    /// In one call, however deep it is. `None` if there is a link or any other obstacle on the way,
    /// and before Linux 5.6.
    fn without_links(start: RawFd, path: &Path) -> Option<Self> {
        let (parent, name) = (c_string(path.parent()?).ok()?, c_string(path.file_name()?).ok()?);
        let flags = libc::O_PATH | libc::O_DIRECTORY | libc::O_CLOEXEC;
        let how = [flags as u64, 0, libc::RESOLVE_NO_SYMLINKS];
        // SAFETY: the name is NUL-terminated, `how` is laid out as `open_how`, and the new
        // descriptor has no other owner.
        let directory = unsafe {
            let size = size_of_val(&how);
            let opened = libc::syscall(libc::SYS_openat2, start, parent.as_ptr(), &how, size);
            OwnedFd::from_raw_fd(check(opened).ok()? as RawFd)
        };
        Some(Self { directory, name })
    }

    fn from(start: RawFd, path: &Path, links: &mut u32) -> io::Result<Self> {
        if let Some(place) = Self::without_links(start, path) {
            return Ok(place);
        }
        let mut names = path.components().map(c_string);
        let name = names.next_back().unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()))?;
        let first = names.next().unwrap_or_else(|| Ok(c".".into()))?;
        let mut directory = enter(start, first, links)?;
        for name in names {
            directory = enter(directory.as_raw_fd(), name?, links)?;
        }
        Ok(Self { directory, name })
    }

    fn followed(self, links: &mut u32) -> io::Result<Self> {
        // The link itself is opened, so that its owner and its target belong together.
        let link = match open_at(self.directory.as_raw_fd(), &self.name, libc::O_PATH, 0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(self),
            opened => opened?,
        };
        let Stat { kind: FileKind::Link, uid, .. } = Stat::of(&link)? else { return Ok(self) };
        *links += 1;
        if *links > LINK_LIMIT {
            return Err(io::Error::from_raw_os_error(libc::ELOOP));
        }
        let target = read_link_at(link.as_raw_fd(), c"")?;
        let place = Self::from(self.directory.as_raw_fd(), &target, links)?.followed(links)?;
        if uid != 0
            && accounts::is_root()
            && place.stat()?.map_or_else(|| Stat::of(&place.directory), Ok)?.uid != uid
        {
            let (name, target) = (self.name.to_string_lossy(), target.display());
            let words = format!(
                "the link '{name}' belongs to uid {uid} and leads to {target}, which does not; \
                 name the real path, or make root the link's owner"
            );
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, words));
        }
        Ok(place)
    }

    /// What is there, without following a link.
    pub fn stat(&self) -> io::Result<Option<Stat>> {
        match stat_at(self.directory.as_raw_fd(), &self.name, libc::AT_SYMLINK_NOFOLLOW) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// Opens for reading. It fails on a link, and does not wait on a FIFO.
    pub fn open(&self) -> io::Result<File> {
        open_at(
            self.directory.as_raw_fd(),
            &self.name,
            libc::O_RDONLY | libc::O_NONBLOCK | libc::O_NOCTTY,
            0,
        )
        .map(File::from)
    }
}

fn enter(directory: RawFd, name: CString, links: &mut u32) -> io::Result<OwnedFd> {
    let flags = libc::O_PATH | libc::O_DIRECTORY;
    match open_at(directory, &name, flags, 0) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOTDIR | libc::ELOOP)) => {
            let place =
                Place { directory: open_at(directory, c".", flags, 0)?, name }.followed(links)?;
            open_at(place.directory.as_raw_fd(), &place.name, flags, 0)
        }
        opened => opened,
    }
}

/// Never follows a link, and is closed on exec.
pub(super) fn open_at(
    directory: RawFd,
    name: &CStr,
    flags: c_int,
    mode: u32,
) -> io::Result<OwnedFd> {
    // SAFETY: the name is NUL-terminated, and the new descriptor has no other owner.
    unsafe {
        let opened = check(libc::openat(
            directory,
            name.as_ptr(),
            flags | libc::O_NOFOLLOW | libc::O_CLOEXEC,
            mode,
        ))?;
        Ok(OwnedFd::from_raw_fd(opened))
    }
}

pub(super) fn read_link_at(directory: RawFd, name: &CStr) -> io::Result<PathBuf> {
    let mut target = vec![0u8; libc::PATH_MAX as usize];
    // SAFETY: the name is NUL-terminated, and the buffer is as long as is said.
    let length = check(unsafe {
        libc::readlinkat(directory, name.as_ptr(), target.as_mut_ptr().cast(), target.len())
    })?;
    target.truncate(length as usize);
    Ok(OsString::from_vec(target).into())
}

pub(super) fn stat_at(directory: RawFd, name: &CStr, flags: c_int) -> io::Result<Stat> {
    // SAFETY: `stat` is plain data, for which zeroes are valid.
    let mut raw: libc::stat = unsafe { std::mem::zeroed() };
    // SAFETY: the name is NUL-terminated, and `raw` is a live value.
    check(unsafe { libc::fstatat(directory, name.as_ptr(), &mut raw, flags) })?;
    Ok(Stat {
        kind: match raw.st_mode & libc::S_IFMT {
            libc::S_IFREG => FileKind::File,
            libc::S_IFDIR => FileKind::Directory,
            libc::S_IFLNK => FileKind::Link,
            libc::S_IFIFO => FileKind::Fifo,
            libc::S_IFSOCK => FileKind::Socket,
            libc::S_IFCHR => FileKind::CharacterDevice,
            _ => FileKind::BlockDevice,
        },
        mode: raw.st_mode & 0o7777,
        idle_bits: 0,
        uid: raw.st_uid,
        gid: raw.st_gid,
        size: raw.st_size as _,
        links: raw.st_nlink as _,
        identity: (raw.st_dev as _, raw.st_ino as _),
        atime: Timestamp { seconds: raw.st_atime as _, nanos: raw.st_atime_nsec as _ },
        mtime: Timestamp { seconds: raw.st_mtime as _, nanos: raw.st_mtime_nsec as _ },
        ctime: Timestamp { seconds: raw.st_ctime as _, nanos: raw.st_ctime_nsec as _ },
    })
}

impl Stat {
    pub fn of(open: &impl AsFd) -> io::Result<Self> {
        stat_at(open.as_fd().as_raw_fd(), c"", libc::AT_EMPTY_PATH)
    }
}
