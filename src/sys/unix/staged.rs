//! Replacing a file whole: at every moment its name leads to the old content or the new.

use std::ffi::{CStr, CString};
use std::fs::{File, Permissions};
use std::io::{self, Seek};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::Path;

use super::files::{shared_path, unlink_at};
use super::place::{Place, Stat, open_at};
use super::{c_string, check, lock};
use crate::base::error::{Doing, Result};
use crate::sys::staged::temporary_name;

pub(super) const SELINUX_LABEL: &CStr = c"security.selinux";

/// New content beside its final place, private until committed, and removed if dropped.
pub struct Staged<'a> {
    place: &'a Place,
    /// Where it waits: the place's own directory, unless another was asked for.
    directory: &'a OwnedFd,
    name: CString,
    pub file: File,
    committed: bool,
}

impl Place {
    pub(super) fn temporary_name(&self) -> io::Result<CString> {
        c_string(temporary_name(self.name.as_bytes()))
    }

    pub fn stage(&self) -> io::Result<Staged<'_>> {
        self.stage_beside(self)
    }

    /// Stages in the directory of another place, which must be on the same file system.
    pub fn stage_beside<'a>(&'a self, other: &'a Place) -> io::Result<Staged<'a>> {
        let directory = other.directory.as_raw_fd();
        let name = self.temporary_name()?;
        let create = || {
            open_at(directory, &name, libc::O_RDWR | libc::O_CREAT | libc::O_EXCL, 0o600)
                .map(File::from)
        };
        let file = match create() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let left =
                    open_at(directory, &name, libc::O_RDONLY | libc::O_NONBLOCK, 0).map(File::from);
                if left.is_ok_and(|left| matches!(lock::try_lock(&left), Ok(false))) {
                    return Err(io::Error::other("another poppet is writing it now"));
                }
                unlink_at(&other.directory, &name, 0)?;
                create()?
            }
            created => created?,
        };
        // Some network file systems have no locks, and the write can do without.
        let _ = lock::try_lock(&file);
        Ok(Staged { place: self, directory: &other.directory, name, file, committed: false })
    }
}

impl Staged<'_> {
    /// Ends the writing, since a file that is open for writing cannot be run.
    pub fn seal(&mut self) -> io::Result<()> {
        self.file.sync_all()?;
        let reader =
            open_at(self.directory.as_raw_fd(), &self.name, libc::O_RDONLY | libc::O_NONBLOCK, 0)?;
        if Stat::of(&reader)?.identity != Stat::of(&self.file)?.identity {
            return Err(io::Error::other("something replaced the temporary file"));
        }
        self.file = reader.into();
        let _ = lock::try_lock(&self.file);
        Ok(())
    }

    /// A path to it that needs no quoting in a shell. If `directory` would, it goes by way of our
    /// descriptor.
    pub fn plain_path(&self, directory: &Path) -> String {
        let is_plain = |text: &&str| {
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-+@:,".contains(&byte))
        };
        let name = self.name.to_string_lossy();
        match directory.to_str().filter(is_plain) {
            Some(directory) => format!("{}/{name}", directory.trim_end_matches('/')),
            None => format!("{}/{name}", shared_path(self.directory)),
        }
    }

    /// Call this before [`Self::set_mode`]: a change of owner clears the setuid bit.
    pub fn set_owner(&self, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
        let now = Stat::of(&self.file)?;
        match (uid.filter(|uid| *uid != now.uid), gid.filter(|gid| *gid != now.gid)) {
            (None, None) => Ok(()),
            (uid, gid) => fchown(&self.file, uid, gid),
        }
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        self.file.set_permissions(Permissions::from_mode(mode))
    }

    /// Takes what the file being replaced has besides its owner and mode. One that could not be
    /// opened passes nothing on.
    pub fn inherit_from(&self, old: io::Result<File>) -> Result<()> {
        let Ok(old) = old else { return Ok(()) };
        self.keep_label(&old).doing(|| "Failed to keep its SELinux label")
    }

    /// Takes the SELinux label of the file being replaced, if it has one.
    pub fn keep_label(&self, old: &File) -> io::Result<()> {
        let read = |file: &File| {
            let mut label = vec![0u8; 1024];
            // SAFETY: the name is NUL-terminated, and the buffer is as long as is said.
            let length = unsafe {
                libc::fgetxattr(
                    file.as_raw_fd(),
                    SELINUX_LABEL.as_ptr(),
                    label.as_mut_ptr().cast(),
                    label.len(),
                )
            };
            label.truncate(usize::try_from(length).ok()?);
            Some(label)
        };
        let Some(label) = read(old).filter(|label| Some(label) != read(&self.file).as_ref()) else {
            return Ok(());
        };
        // SAFETY: as above.
        check(unsafe {
            libc::fsetxattr(
                self.file.as_raw_fd(),
                SELINUX_LABEL.as_ptr(),
                label.as_ptr().cast(),
                label.len(),
                0,
            )
        })
        .map(drop)
    }

    /// Syncs the data, then gives it the final name.
    pub fn commit(&mut self) -> io::Result<()> {
        self.file.sync_all()?;
        self.place.take_from(self.directory, &self.name)?;
        self.committed = true;
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if !self.committed {
            let _ = unlink_at(self.directory, &self.name, 0);
        }
    }
}

/// Replaces a file's content, through links, keeping its owner, mode and label. A new file gets
/// `new_mode`.
pub fn rewrite_with(
    path: &Path,
    new_mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let place = Place::behind_links(path)?;
        let mut staged = place.stage()?;
        fill(&mut staged.file)?;
        match place.open() {
            Ok(old) => {
                let stat = Stat::of(&old)?;
                staged.set_owner(Some(stat.uid), Some(stat.gid))?;
                staged.set_mode(stat.mode)?;
                staged.keep_label(&old)?;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => staged.set_mode(new_mode)?,
            Err(error) => return Err(error),
        }
        match staged.commit() {
            // A container's /etc/hosts is a mount point, which no rename can replace.
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
                let mut mounted = File::from(open_at(
                    place.directory.as_raw_fd(),
                    &place.name,
                    libc::O_WRONLY,
                    0,
                )?);
                staged.file.rewind()?;
                let length = io::copy(&mut staged.file, &mut mounted)?;
                mounted.set_len(length).and_then(|()| mounted.sync_all())
            }
            committed => committed,
        }
    };
    attempt().doing(|| format!("Could not write {}", path.display()))
}
