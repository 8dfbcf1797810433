//! One attempt to change a file that others may be changing too.
//!
//! The file is replaced if a new one can be given all that belongs to the old. Otherwise it is
//! overwritten. Either way it is first compared with what was read.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, fchown};

use super::Staged;
use super::attributes::{self, CAPABILITIES};
use super::turn::{self, Queue};
use crate::base::text;
use crate::sys::staged::{Access, EDIT_LIMIT, Outcome, overwrite};
use crate::sys::unix::place::{FileKind, Place, Stat, open_at};

pub struct Edit {
    place: Place,
    old: Option<Original>,
}

struct Original {
    /// Locked, unless another process would not let go of it.
    file: File,
    is_writable: bool,
    content: Vec<u8>,
}

/// Whether a failure to replace a file says nothing against overwriting it.
pub(super) fn is_irreplaceable(error: &io::Error) -> bool {
    use libc::{EACCES, EBUSY, EINVAL, EISDIR, ENOTSUP, EPERM, EROFS};
    matches!(error.raw_os_error(), Some(EACCES | EPERM | EROFS | EBUSY | EINVAL | EISDIR | ENOTSUP))
}

fn require_regular(stat: Stat) -> io::Result<()> {
    match stat.kind {
        FileKind::File => Ok(()),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

fn content_of(mut file: &File) -> io::Result<Vec<u8>> {
    file.rewind()?;
    Ok(text::read_sized(file, Stat::of(file)?.size, EDIT_LIMIT)?)
}

/// Whether this is all that is in the file. Unlike [`content_of`], it makes no copy.
fn holds(mut file: &File, mut content: &[u8]) -> io::Result<bool> {
    let mut buffer = [0; 32 * 1024];
    file.rewind()?;
    loop {
        let count = file.read(&mut buffer)?;
        match content.split_at_checked(count) {
            _ if count == 0 => return Ok(content.is_empty()),
            Some((part, rest)) if text::is_same(part, &buffer[..count]) => content = rest,
            _ => return Ok(false),
        }
    }
}

impl Place {
    fn open_to_write(&self, flags: libc::c_int) -> io::Result<File> {
        let flags = flags | libc::O_NONBLOCK | libc::O_NOCTTY;
        open_at(self.directory.as_raw_fd(), &self.name, flags, 0).map(File::from)
    }

    fn names(&self, file: &File) -> io::Result<bool> {
        Ok(self.stat()?.map(|named| named.identity) == Some(Stat::of(file)?.identity))
    }
}

impl Edit {
    /// Waits for other runs that are editing the file, and reads it.
    pub fn begin(place: Place) -> io::Result<Self> {
        let queue = Queue::join();
        loop {
            let Some(stat) = place.stat()? else { return Ok(Self { place, old: None }) };
            // Opening a device may set it going.
            require_regular(stat)?;
            // NFS locks only what is open for writing, and SMB lets only this descriptor write.
            let writable = place.open_to_write(libc::O_RDWR);
            let is_writable = writable.is_ok();
            let file = writable.or_else(|_| place.open())?;
            require_regular(Stat::of(&file)?)?;
            if (turn::is_ours(&file) && place.names(&file)?) || !queue.pause()? {
                let old = Original { content: content_of(&file)?, file, is_writable };
                return Ok(Self { place, old: Some(old) });
            }
        }
    }

    /// `None` if there is no such file.
    pub fn content(&self) -> Option<&[u8]> {
        self.old.as_ref().map(|old| &old.content[..])
    }

    pub fn stat(&self) -> io::Result<Option<Stat>> {
        self.old.as_ref().map(|old| Stat::of(&old.file)).transpose()
    }

    /// Whether it has attributes that only root can see, and so only root could pass on.
    pub fn has_hidden_attributes(&self) -> bool {
        let names = self.old.iter().flat_map(|old| attributes::names(&old.file)).flatten();
        names.into_iter().any(|name| name.as_bytes().starts_with(b"trusted."))
    }

    fn is_overtaken(&self) -> io::Result<bool> {
        Ok(match &self.old {
            Some(old) => !holds(&old.file, &old.content)? || !self.place.names(&old.file)?,
            None => self.place.stat()?.is_some(),
        })
    }

    pub fn save(&self, content: &[u8], access: Access) -> io::Result<Outcome> {
        let Some(stat) = self.stat()? else { return self.replace(content, access) };
        if stat.links > 1 {
            return self.save_in_place(content, access);
        }
        match self.replace(content, access) {
            Err(error) if is_irreplaceable(&error) => self.save_in_place(content, access),
            replaced => replaced,
        }
    }

    pub fn remove(&self) -> io::Result<Outcome> {
        if self.is_overtaken()? {
            return Ok(Outcome::Overtaken);
        }
        self.place.remove().map(|()| Outcome::Done)
    }

    fn replace(&self, content: &[u8], access: Access) -> io::Result<Outcome> {
        // While we hold the staged file no other run can replace this one, whatever became of the
        // wait for its lock.
        let mut staged = self.place.stage_in_turn()?;
        staged.file.write_all(content)?;
        self.dress(&staged, access)?;
        staged.file.sync_all()?;
        if !staged.is_named()? || self.is_overtaken()? {
            return Ok(Outcome::Overtaken);
        }
        staged.take_name()?;
        self.carry_over(&staged.file).map(|()| Outcome::Done)
    }

    fn dress(&self, staged: &Staged, access: Access) -> io::Result<()> {
        let Some(old) = &self.old else {
            staged.set_owner(access.uid, access.gid)?;
            return staged.set_mode(access.mode.unwrap_or(access.new_mode));
        };
        if attributes::flags(&old.file) != attributes::flags(&staged.file) {
            return Err(io::Error::from_raw_os_error(libc::ENOTSUP));
        }
        staged.take_after(&old.file, access)
    }

    /// A program that had the old file open may have added to it since it was compared.
    fn carry_over(&self, new: &File) -> io::Result<()> {
        let Some(old) = &self.old else { return Ok(()) };
        turn::await_others(&old.file);
        // On a network file system it may be gone with its name.
        if holds(&old.file, &old.content).unwrap_or(true) {
            return Ok(());
        }
        let last = content_of(&old.file)?;
        let mut named = self.place.open_to_write(libc::O_WRONLY | libc::O_APPEND)?;
        let is_new = Stat::of(&named)?.identity == Stat::of(new)?.identity;
        match last.strip_prefix(&old.content[..]) {
            Some(added) if is_new => named.write_all(added),
            _ => Err(io::Error::other(
                "another program wrote it at the same moment, and its change may be lost; check \
                 the file",
            )),
        }
    }

    /// Writes within the file itself, which so keeps its other names and all that it has.
    pub fn save_in_place(&self, content: &[u8], access: Access) -> io::Result<Outcome> {
        let Some(old) = &self.old else { return Err(ErrorKind::NotFound.into()) };
        if !old.is_writable {
            // For the reason.
            return self.place.open_to_write(libc::O_RDWR).map(|_| Outcome::Overtaken);
        }
        let stat = Stat::of(&old.file)?;
        // With that protection, a user can link only to a file that they can write anyway.
        if !fs::read("/proc/sys/fs/protected_hardlinks").is_ok_and(|it| it.starts_with(b"1")) {
            self.place.hold()?.refuse_planted_link()?;
        }
        let capabilities = attributes::get(&old.file, CAPABILITIES)?;
        if self.is_overtaken()? {
            return Ok(Outcome::Overtaken);
        }
        let outcome = overwrite(&old.file, &old.content, content)?;
        let uid = access.uid.filter(|uid| *uid != stat.uid);
        let gid = access.gid.filter(|gid| *gid != stat.gid);
        if uid.is_some() || gid.is_some() {
            fchown(&old.file, uid, gid)?;
        }
        // A write clears the setuid bit and the capabilities. Whoever may not give them back is
        // meant to lose them.
        let mode = access.mode.unwrap_or(stat.mode);
        if Stat::of(&old.file)?.mode != mode {
            let set = old.file.set_permissions(Permissions::from_mode(mode));
            if access.mode.is_some() {
                set?;
            }
        }
        if let Some(capabilities) = capabilities {
            let _ = attributes::set(&old.file, CAPABILITIES, &capabilities);
        }
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Scratch;

    #[test]
    fn a_large_file_is_compared_to_its_last_byte() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let (path, content) = (scratch.path.join("file"), vec![b'a'; 100_000]);
        fs::write(&path, &content).unwrap();
        let is = |other: &[u8]| holds(&File::open(&path).unwrap(), other).unwrap();
        assert!(is(&content) && !is(&content[1..]) && !is(b""));
        assert!(!is(&[&content[..], b"a"].concat()) && !is(&[&content[1..], b"b"].concat()));
    }

    #[test]
    fn what_is_added_to_the_old_file_at_the_last_moment_is_carried_over() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let path = scratch.path.join("file");
        fs::write(&path, "old\n").unwrap();
        let mut writer = File::options().append(true).open(&path).unwrap();
        let edit = Edit::begin(Place::of(&path).unwrap()).unwrap();
        assert_eq!(edit.save(b"new\n", Access::kept(0o644)).unwrap(), Outcome::Done);
        writer.write_all(b"late\n").unwrap();
        let new = File::open(&path).unwrap();
        edit.carry_over(&new).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new\nlate\n");
        writer.set_len(0).unwrap();
        assert!(edit.carry_over(&new).is_err());
    }
}
