//! Replacing a file whole: at every moment its name leads to the old content or the new.

mod attributes;
mod edit;
mod turn;

use std::ffi::CString;
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, PermissionsExt, fchown};
use std::path::Path;

pub(super) use self::attributes::SELINUX_LABEL;
pub use self::edit::Edit;
use self::turn::Queue;
pub use self::turn::Turn;
use super::files::{shared_path, unlink_at};
use super::place::{Place, Stat, open_at, stat_at};
use super::{c_string, check, handlers, spawn};
use crate::base::error::{Doing, Result};
use crate::base::text;
use crate::sys::staged::{Access, EDIT_LIMIT, Outcome, temporary_name};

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
        self.try_to_stage(&other.directory, false)?
            .ok_or_else(|| io::Error::other("another poppet is writing it now"))
    }

    /// Waits for another run that is staging the same file. One that takes too long loses its
    /// temporary file, and finds that out before it commits.
    fn stage_in_turn(&self) -> io::Result<Staged<'_>> {
        let (queue, mut is_overdue) = (Queue::join(), false);
        loop {
            match self.try_to_stage(&self.directory, is_overdue)? {
                Some(staged) => return Ok(staged),
                None if is_overdue => {
                    return Err(io::Error::other("another poppet is writing it now"));
                }
                None => is_overdue = !queue.pause()?,
            }
        }
    }

    /// `None` if another process has the temporary name. It belongs to whoever has locked the file
    /// that it leads to.
    fn try_to_stage<'a>(
        &'a self,
        directory: &'a OwnedFd,
        evicts: bool,
    ) -> io::Result<Option<Staged<'a>>> {
        let name = self.temporary_name()?;
        let open = |flags| open_at(directory.as_raw_fd(), &name, flags, 0o600).map(File::from);
        let create = || open(libc::O_RDWR | libc::O_CREAT | libc::O_EXCL);
        let holds = |file: &File| -> io::Result<bool> {
            Ok(turn::is_ours(file) && leads_to(directory, &name, file)?)
        };
        let mut created = create();
        if created.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
            let left = open(libc::O_RDONLY | libc::O_NONBLOCK);
            match &left {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Ok(left) if !evicts && !holds(left)? => return Ok(None),
                _ => unlink_at(directory, &name, 0)?,
            }
            created = create();
        }
        match created {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
            Err(error) => Err(error),
            Ok(file) if !holds(&file)? => Ok(None),
            Ok(file) => Ok(Some(Staged { place: self, directory, name, file, committed: false })),
        }
    }
}

fn leads_to(directory: &OwnedFd, name: &CString, file: &File) -> io::Result<bool> {
    match stat_at(directory.as_raw_fd(), name, libc::AT_SYMLINK_NOFOLLOW) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        named => Ok(named?.identity == Stat::of(file)?.identity),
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
        let _ = turn::is_ours(&self.file);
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

    /// Takes the access list and other extended attributes of a file, between [`Self::set_owner`]
    /// and [`Self::set_mode`]. Capabilities stay behind: they were granted to the old content.
    ///
    /// Returns the attributes that we may not set, unless they say who may use the file. One that
    /// could not be opened passes nothing on.
    pub fn inherit_from(&self, old: io::Result<File>) -> Result<Vec<String>> {
        let Ok(old) = &old else { return Ok(Vec::new()) };
        let mut names =
            attributes::portable_names(old).doing(|| "Failed to list its attributes")?;
        names.retain(|name| name.as_c_str() != attributes::CAPABILITIES);
        let mut refused = Vec::new();
        for name in names {
            let (copied, text) = (attributes::copy(old, &self.file, &name), name.to_string_lossy());
            let guards_it = name.as_c_str() == SELINUX_LABEL || text.starts_with("system.");
            match copied {
                Err(error) if !guards_it && edit::is_irreplaceable(&error) => {
                    refused.push(text.into_owned());
                }
                copied => copied.doing(|| format!("Failed to keep its attribute {text}"))?,
            }
        }
        // Otherwise a user could make the file first, and list themselves as readers of a secret.
        let is_trusted = [0, Stat::of(&self.file)?.uid].contains(&Stat::of(old)?.uid);
        attributes::copy_access_list(old, &self.file, is_trusted)
            .doing(|| "Failed to keep its access list")?;
        Ok(refused)
    }

    /// Takes the owner, mode, access list and other extended attributes of the file being replaced.
    /// Call this after writing, which clears capabilities.
    fn take_after(&self, old: &File, access: Access) -> io::Result<()> {
        let stat = Stat::of(old)?;
        self.set_owner(access.uid.or(Some(stat.uid)), access.gid.or(Some(stat.gid)))?;
        for name in attributes::portable_names(old)? {
            attributes::copy(old, &self.file, &name)?;
        }
        attributes::copy_access_list(old, &self.file, true)?;
        self.set_mode(access.mode.unwrap_or(stat.mode))
    }

    /// Syncs the data, then gives it the final name.
    pub fn commit(&mut self) -> io::Result<()> {
        self.file.sync_all()?;
        if !self.is_named()? {
            return Err(io::Error::other("something replaced the temporary file"));
        }
        self.take_name()
    }

    fn is_named(&self) -> io::Result<bool> {
        leads_to(self.directory, &self.name, &self.file)
    }

    fn take_name(&mut self) -> io::Result<()> {
        self.place.take_from(self.directory, &self.name)?;
        self.committed = true;
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if !self.committed && self.is_named().unwrap_or(true) {
            let _ = unlink_at(self.directory, &self.name, 0);
        }
    }
}

/// Has the file system set room aside for a file to grow to this length. False if it cannot do so.
pub fn reserve(file: &File, length: u64) -> io::Result<bool> {
    // SAFETY: it takes plain numbers.
    let result =
        unsafe { libc::fallocate(file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, 0, length as _) };
    match check(result) {
        Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            Err(error)
        }
        reserved => Ok(reserved.is_ok()),
    }
}

/// Writes at the end, wherever that is by now. Returns where the writing ended.
pub fn append(mut file: &File, bytes: &[u8]) -> io::Result<u64> {
    let descriptor = file.as_raw_fd();
    let set_flags = |flags: libc::c_int| {
        // SAFETY: it takes plain numbers.
        check(unsafe { libc::fcntl(descriptor, libc::F_SETFL, flags) })
    };
    set_flags(libc::O_APPEND)?;
    let written = file.write_all(bytes);
    set_flags(0)?;
    written.and_then(|()| file.stream_position())
}

/// Has a copy of this process try a write, which it finishes even if we or our group are killed.
/// The copy shares our lock on the file, so the next run waits for it.
pub fn write_despite_kill(file: &File, at: u64, bytes: &[u8]) {
    handlers::set_blocked(true);
    // SAFETY: the child makes only async-signal-safe calls, and never returns.
    let forked = unsafe {
        let pid = libc::fork();
        if pid == 0 {
            libc::setsid();
            let _ = file.write_all_at(bytes, at);
            libc::_exit(0);
        }
        check(pid)
    };
    let _ = forked.and_then(|pid| spawn::reap(pid, 0));
    handlers::set_blocked(false);
}

/// Replaces a file's content whatever it was, through links, keeping its owner, mode and extended
/// attributes. A new file gets `new_mode`.
pub fn rewrite_with(
    path: &Path,
    new_mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let place = Place::behind_links(path)?;
        let mut staged = place.stage_in_turn()?;
        fill(&mut staged.file)?;
        put_in_place(staged, path, Access::kept(new_mode))
    };
    attempt().doing(|| format!("Could not write {}", path.display()))
}

fn put_in_place(mut staged: Staged, path: &Path, access: Access) -> io::Result<()> {
    let old = match staged.place.open() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return staged.set_mode(access.new_mode).and_then(|()| staged.commit());
        }
        opened => opened?,
    };
    match staged.take_after(&old, access).and_then(|()| staged.commit()) {
        Err(error) if edit::is_irreplaceable(&error) => {
            staged.file.rewind()?;
            let content = text::read_limited(&staged.file, EDIT_LIMIT)?;
            match Edit::begin(Place::behind_links(path)?)?.save_in_place(&content, access)? {
                Outcome::Done => Ok(()),
                Outcome::Overtaken => Err(io::Error::other("another program is writing it now")),
            }
        }
        committed => committed,
    }
}
