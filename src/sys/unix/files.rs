//! Looking at files by path, which is cheap, and changing them through a [`Place`], which is safe.

use std::ffi::{CStr, CString, OsString, c_int};
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::place::{FileKind, Place, Stat, open_at, stat_at};
use super::staged::{SELINUX_LABEL, Staged};
use super::{accounts, c_string, check};

pub use crate::sys::data::PermissionModel;

pub const PERMISSIONS: PermissionModel = PermissionModel::Modes;
/// Whether a file's owner and group are numbers that can be read and set.
pub const HAS_OWNERS: bool = true;
/// Whether symbolic links can be made.
pub const MAKES_LINKS: bool = true;
/// Whether [`shared_path`] gives a path that works.
pub const SHARES_OPEN_FILES: bool = true;
/// Whether others are kept out of a staged file until it gets its permissions. If not, it must get
/// them before its content.
pub const STAGES_PRIVATELY: bool = true;

const DIRECTORY: c_int = libc::O_RDONLY | libc::O_DIRECTORY;

/// A path from bytes that need not be UTF-8.
pub fn path_from(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Spares a path of the usual length an allocation.
fn with_c_path<T>(path: &Path, work: impl FnOnce(&CStr) -> io::Result<T>) -> io::Result<T> {
    let (bytes, mut buffer) = (path.as_os_str().as_bytes(), [0; 256]);
    if bytes.len() >= buffer.len() || bytes.contains(&0) {
        return work(&c_string(path)?);
    }
    buffer[..bytes.len()].copy_from_slice(bytes);
    work(CStr::from_bytes_until_nul(&buffer).unwrap_or_default())
}

/// What is at a path. Others may change it at any moment, so base no change on this alone.
pub fn look(path: &Path, follow: bool) -> io::Result<Option<Stat>> {
    let flags = if follow { 0 } else { libc::AT_SYMLINK_NOFOLLOW };
    match with_c_path(path, |path| stat_at(libc::AT_FDCWD, path, flags)) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR)) => {
            Ok(None)
        }
        found => found.map(Some),
    }
}

/// Opens for reading what [`look`] found to be a file.
pub fn open(path: &Path, follow: bool) -> io::Result<File> {
    if follow {
        return super::open_without_waiting(path);
    }
    let flags = libc::O_RDONLY | libc::O_NONBLOCK | libc::O_NOCTTY;
    with_c_path(path, |path| open_at(libc::AT_FDCWD, path, flags, 0)).map(File::from)
}

pub(super) fn unlink_at(directory: &OwnedFd, name: &CStr, flags: c_int) -> io::Result<()> {
    // SAFETY: the name is NUL-terminated.
    check(unsafe { libc::unlinkat(directory.as_raw_fd(), name.as_ptr(), flags) }).map(drop)
}

fn names_in(directory: &OwnedFd) -> io::Result<Vec<CString>> {
    let copy = directory.try_clone()?;
    let mut names = Vec::new();
    // SAFETY: the stream takes over the copy and is closed once. Each entry is read before the next
    // call, and errno is this thread's own.
    unsafe {
        let stream = libc::fdopendir(copy.as_raw_fd());
        if stream.is_null() {
            return Err(io::Error::last_os_error());
        }
        let _ = copy.into_raw_fd();
        let ending = loop {
            *libc::__errno_location() = 0;
            let entry = libc::readdir(stream);
            if entry.is_null() {
                break io::Error::last_os_error();
            }
            let name = CStr::from_ptr((&raw const (*entry).d_name).cast());
            if name != c"." && name != c".." {
                names.push(name.to_owned());
            }
        };
        libc::closedir(stream);
        if ending.raw_os_error() == Some(0) { Ok(names) } else { Err(ending) }
    }
}

impl Place {
    /// The umask applies to `mode`.
    pub fn make_directory(&self, mode: u32) -> io::Result<()> {
        // SAFETY: the name is NUL-terminated.
        check(unsafe { libc::mkdirat(self.directory.as_raw_fd(), self.name.as_ptr(), mode) })
            .map(drop)
    }

    /// Replaces anything but a directory, in one step.
    pub fn make_link(&self, target: &Path) -> io::Result<()> {
        let (target, temporary) = (c_string(target)?, self.temporary_name()?);
        let _ = unlink_at(&self.directory, &temporary, 0);
        // SAFETY: both strings are NUL-terminated.
        check(unsafe {
            libc::symlinkat(target.as_ptr(), self.directory.as_raw_fd(), temporary.as_ptr())
        })?;
        self.take_from(&self.directory, &temporary)
            .inspect_err(|_| drop(unlink_at(&self.directory, &temporary, 0)))
    }

    pub fn move_to(&self, other: &Place) -> io::Result<()> {
        other.take_from(&self.directory, &self.name)
    }

    pub(super) fn take_from(&self, directory: &OwnedFd, name: &CStr) -> io::Result<()> {
        // SAFETY: both names are NUL-terminated.
        check(unsafe {
            libc::renameat(
                directory.as_raw_fd(),
                name.as_ptr(),
                self.directory.as_raw_fd(),
                self.name.as_ptr(),
            )
        })
        .map(drop)
    }

    /// Removes anything but a directory.
    pub fn remove(&self) -> io::Result<()> {
        unlink_at(&self.directory, &self.name, 0)
    }

    pub fn remove_empty_directory(&self) -> io::Result<()> {
        unlink_at(&self.directory, &self.name, libc::AT_REMOVEDIR)
    }

    /// Removes a directory and all in it, following no link. However deep it is, one directory is
    /// open at a time.
    pub fn remove_tree(&self) -> io::Result<()> {
        let mut directory = open_at(self.directory.as_raw_fd(), &self.name, DIRECTORY, 0)?;
        let mut left = names_in(&directory)?;
        // For each directory above: who it is, the name that was entered, and its other names.
        let mut above = Vec::new();
        loop {
            if let Some(name) = left.pop() {
                let Err(refusal) = unlink_at(&directory, &name, 0) else { continue };
                let inner = match open_at(directory.as_raw_fd(), &name, DIRECTORY, 0) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    Err(error) if refusal.kind() == io::ErrorKind::IsADirectory => {
                        return Err(error);
                    }
                    opened => opened.map_err(|_| refusal)?,
                };
                above.push((
                    Stat::of(&directory)?.identity,
                    name,
                    std::mem::replace(&mut left, names_in(&inner)?),
                ));
                directory = inner;
            } else if let Some((identity, name, rest)) = above.pop() {
                directory = open_at(directory.as_raw_fd(), c"..", DIRECTORY, 0)?;
                if Stat::of(&directory)?.identity != identity {
                    return Err(io::Error::other("a folder in it was moved meanwhile"));
                }
                unlink_at(&directory, &name, libc::AT_REMOVEDIR)?;
                left = rest;
            } else {
                return self.remove_empty_directory();
            }
        }
    }

    /// Takes hold of what is there, a link included, to change its owner, mode or label.
    pub fn hold(&self) -> io::Result<Held<'_>> {
        let handle = open_at(self.directory.as_raw_fd(), &self.name, libc::O_PATH, 0)?;
        // The links are counted by name: a count on the handle drops when a planted name is
        // removed.
        let stat = stat_at(self.directory.as_raw_fd(), &self.name, libc::AT_SYMLINK_NOFOLLOW)?;
        if stat.identity != Stat::of(&handle)?.identity {
            return Err(io::Error::other("it was replaced meanwhile"));
        }
        Ok(Held { place: self, handle, stat })
    }
}

/// A file of any kind, which stays the same file whatever happens to its name.
pub struct Held<'a> {
    place: &'a Place,
    handle: OwnedFd,
    pub stat: Stat,
}

impl Held<'_> {
    /// A hard link that a user could have made may be another name for a file that is not theirs.
    pub(super) fn refuse_planted_link(&self) -> io::Result<()> {
        if self.stat.kind == FileKind::Directory || self.stat.links < 2 || !accounts::is_root() {
            return Ok(());
        }
        let directory = Stat::of(&self.place.directory)?;
        let is_shared =
            directory.mode & 0o002 != 0 || (directory.mode & 0o020 != 0 && directory.gid != 0);
        if if directory.uid == 0 { is_shared } else { directory.uid != self.stat.uid } {
            let words = "it has other hard links, and another user can write to its folder; \
                         replace it with a copy";
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, words));
        }
        Ok(())
    }

    pub fn set_owner(&self, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
        self.refuse_planted_link()?;
        let (uid, gid) = (uid.unwrap_or(u32::MAX), gid.unwrap_or(u32::MAX));
        // SAFETY: the name is NUL-terminated.
        check(unsafe {
            libc::fchownat(self.handle.as_raw_fd(), c"".as_ptr(), uid, gid, libc::AT_EMPTY_PATH)
        })
        .map(drop)
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        self.refuse_planted_link()?;
        let is_plain = matches!(self.stat.kind, FileKind::File | FileKind::Directory);
        // Opening a device may set it going, so those are reached through /proc, as are files that
        // we cannot read.
        match is_plain.then(|| self.place.open().ok()).flatten() {
            Some(file) if Stat::of(&file)?.identity == self.stat.identity => {
                file.set_permissions(Permissions::from_mode(mode))
            }
            _ => super::set_mode(&path_of(&self.handle), mode),
        }
    }

    pub fn label(&self) -> io::Result<Option<String>> {
        label(&path_of(&self.handle), true)
    }

    pub fn set_label(&self, label: &str) -> io::Result<()> {
        self.refuse_planted_link()?;
        set_label(&self.handle, label)
    }
}

impl Staged<'_> {
    pub fn label(&self) -> io::Result<Option<String>> {
        label(&path_of(&self.file), true)
    }

    pub fn set_label(&self, label: &str) -> io::Result<()> {
        set_label(&self.file, label)
    }
}

fn path_of(handle: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_raw_fd()).into()
}

/// A path by which a command can open what we have open, whatever has happened to its name.
pub fn shared_path(handle: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), handle.as_raw_fd())
}

pub fn has_selinux() -> bool {
    Path::new("/sys/fs/selinux/enforce").exists()
}

/// The SELinux label, which is empty if it has none yet. `None` on a file system that keeps no
/// labels.
pub fn label(path: &Path, follow: bool) -> io::Result<Option<String>> {
    // ext2 to ext4, XFS, JFS, Btrfs, tmpfs, ZFS, GFS2 and F2FS.
    const LABELLED: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x3153_464a,
        0x9123_683e,
        0x0102_1994,
        0x2fc1_2fc1,
        0x0116_1970,
        0xf2f5_2010,
    ];
    let holder = c_string(if follow { path } else { path.parent().unwrap_or(path) })?;
    // SAFETY: `statfs` is plain data, for which zeroes are valid.
    let mut system: libc::statfs = unsafe { std::mem::zeroed() };
    // SAFETY: the path is NUL-terminated, and `system` is a live value.
    check(unsafe { libc::statfs(holder.as_ptr(), &mut system) })?;
    if !LABELLED.contains(&(system.f_type as u32)) {
        return Ok(None);
    }
    let (path, mut label) = (c_string(path)?, [0u8; 4096]);
    let get = if follow { libc::getxattr } else { libc::lgetxattr };
    // SAFETY: both strings are NUL-terminated, and the buffer is as long as is said.
    match check(unsafe {
        get(path.as_ptr(), SELINUX_LABEL.as_ptr(), label.as_mut_ptr().cast(), label.len())
    }) {
        Ok(length) => Ok(Some(
            String::from_utf8_lossy(&label[..length as usize]).trim_end_matches('\0').to_owned(),
        )),
        Err(error) if error.raw_os_error() == Some(libc::ENODATA) => Ok(Some(String::new())),
        Err(error) if error.raw_os_error() == Some(libc::ENOTSUP) => Ok(None),
        Err(error) => Err(error),
    }
}

fn set_label(handle: &impl AsRawFd, label: &str) -> io::Result<()> {
    let (path, label) = (c_string(path_of(handle))?, c_string(label)?);
    let label = label.as_bytes_with_nul();
    // SAFETY: the path and the name are NUL-terminated, and the label is as long as is said.
    check(unsafe {
        libc::setxattr(path.as_ptr(), SELINUX_LABEL.as_ptr(), label.as_ptr().cast(), label.len(), 0)
    })
    .map(drop)
}

/// The path in what follows `file:`. As in Ruby, a host is ignored.
pub fn path_in_url(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix("//").unwrap_or(rest);
    rest.find('/').map(|at| &rest[at..])
}
