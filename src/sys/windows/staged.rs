//! Replacing a file whole: at every moment its name leads to the old content or the new.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use windows_sys::Win32::Foundation::{GENERIC_READ, GENERIC_WRITE};
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_READ, WRITE_DAC, WRITE_OWNER};

use super::absent::absent;
use super::place::{FileKind, Place, Stat};
use super::security::{self, Descriptor};
use super::{PUBLIC, access_list, files};
use crate::base::error::{Doing, Result};
use crate::base::text;
use crate::sys::staged::{Access, EDIT_LIMIT, Outcome, overwrite, temporary_name};
use crate::sys::wait;

/// Far longer than another run takes to save a file.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(10);

/// New content beside its final place, which nobody else can open until it is sealed. It is removed
/// if dropped.
pub struct Staged<'a> {
    place: &'a Place,
    pub file: File,
    is_sealed: bool,
    /// After `file`, which must be closed before it can be removed.
    temporary: Temporary,
}

struct Temporary(PathBuf);

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = Place { path: std::mem::take(&mut self.0) }.remove();
    }
}

impl Place {
    pub fn stage(&self) -> io::Result<Staged<'_>> {
        self.stage_beside(self)
    }

    /// Stages a file with the rights of the one that is here, once no other run is doing so.
    fn stage_successor(&self, new_mode: u32) -> io::Result<Staged<'_>> {
        let deadline = wait::after(PATIENCE);
        let staged = loop {
            match self.stage() {
                Err(error)
                    if error.kind() == ErrorKind::AlreadyExists && !wait::has_passed(deadline) =>
                {
                    wait::sleep(PAUSE)?;
                }
                staged => break staged?,
            }
        };
        match self.open() {
            Ok(old) => staged.keep_label(&old)?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if new_mode & PUBLIC != 0 => {}
            Err(_) => Descriptor::parse(&access_list::own(false, false)?)?.protect(&staged.file)?,
        }
        Ok(staged)
    }

    /// `None` if there is no such file.
    fn content(&self) -> io::Result<Option<Vec<u8>>> {
        match self.stat()? {
            None => Ok(None),
            Some(Stat { kind: FileKind::File, .. }) => {
                Ok(Some(text::read_limited(self.open()?, EDIT_LIMIT)?))
            }
            Some(_) => Err(io::Error::other("it is not a regular file")),
        }
    }

    /// Stages in the directory of another place, which must be on the same volume.
    pub fn stage_beside<'a>(&'a self, other: &'a Place) -> io::Result<Staged<'a>> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let path = other.path.with_file_name(temporary_name(name.as_bytes()));
        let _ = Place { path: path.clone() }.remove();
        let create = |more: u32| {
            File::options()
                .write(true)
                .create_new(true)
                .access_mode(GENERIC_READ | GENERIC_WRITE | more)
                .share_mode(0)
                .open(&path)
        };
        // A share may let us write, and not say who else may.
        let file = create(WRITE_DAC | WRITE_OWNER).or_else(|_| create(0))?;
        Ok(Staged { place: self, file, is_sealed: false, temporary: Temporary(path) })
    }
}

impl Staged<'_> {
    /// Ends the writing, and lets others open it.
    pub fn seal(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_sealed, true) {
            self.file.sync_all()?;
            self.file = security::open_bare(&self.temporary.0, 0, false)?;
        }
        Ok(())
    }

    /// A command line has its own quotes around it, if it needs any.
    pub fn plain_path(&self, _directory: &Path) -> String {
        self.temporary.0.display().to_string()
    }

    /// Every file's ids are 0 here.
    pub fn set_owner(&self, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
        if uid.max(gid) > Some(0) { absent("changing owners") } else { Ok(()) }
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        files::set_mode(&self.file, mode)
    }

    /// Takes what the file being replaced has besides its content. That says who may read it, so
    /// it is an error if the file could not be opened.
    pub fn inherit_from(&self, old: io::Result<File>) -> Result<Vec<String>> {
        old.and_then(|old| self.keep_label(&old)).doing(|| "Failed to keep its access list")?;
        Ok(Vec::new())
    }

    /// Takes the owner, access list and attributes of the file being replaced.
    fn keep_label(&self, old: &File) -> io::Result<()> {
        self.file.set_permissions(old.metadata()?.permissions())?;
        Descriptor::of(old)?.copy_to(&self.file)
    }

    pub fn label(&self) -> io::Result<Option<String>> {
        Ok(None)
    }

    pub fn set_label(&self, _label: &str) -> io::Result<()> {
        absent("SELinux")
    }

    /// Syncs the data, then gives it the final name.
    pub fn commit(&mut self) -> io::Result<()> {
        self.seal()?;
        self.place.insist(|| fs::rename(&self.temporary.0, &self.place.path))?;
        self.temporary.0.clear();
        Ok(())
    }
}

/// One attempt to change a file that others may be changing too. A lock here would keep readers
/// out, so runs take turns only at the staged file, and compare the file with what they read.
pub struct Edit {
    place: Place,
    old: Option<Vec<u8>>,
}

impl Edit {
    pub fn begin(place: Place) -> io::Result<Self> {
        Ok(Self { old: place.content()?, place })
    }

    /// `None` if there is no such file.
    pub fn content(&self) -> Option<&[u8]> {
        self.old.as_deref()
    }

    pub fn stat(&self) -> io::Result<Option<Stat>> {
        self.place.stat()
    }

    pub fn has_hidden_attributes(&self) -> bool {
        false
    }

    pub fn save(&self, content: &[u8], access: Access) -> io::Result<Outcome> {
        if self.stat()?.is_some_and(|stat| stat.links > 1) {
            return self.save_in_place(content, access);
        }
        let mut staged = match self.place.stage_successor(access.new_mode) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied && self.old.is_some() => {
                return self.save_in_place(content, access);
            }
            staged => staged?,
        };
        staged.set_owner(access.uid, access.gid)?;
        access.mode.map_or(Ok(()), |mode| staged.set_mode(mode))?;
        staged.file.write_all(content)?;
        staged.file.sync_all()?;
        if self.place.content()? != self.old {
            return Ok(Outcome::Overtaken);
        }
        staged.commit().map(|()| Outcome::Done)
    }

    /// Writes within the file itself, which so keeps its other names and its rights.
    pub fn save_in_place(&self, content: &[u8], _: Access) -> io::Result<Outcome> {
        let mut options = File::options();
        let file = options.read(true).write(true).share_mode(FILE_SHARE_READ);
        let file = file.open(&self.place.path)?;
        let old = text::read_limited(&file, EDIT_LIMIT)?;
        if self.content() != Some(&old) {
            return Ok(Outcome::Overtaken);
        }
        overwrite(&file, &old, content)
    }

    pub fn remove(&self) -> io::Result<Outcome> {
        if self.place.content()? != self.old {
            return Ok(Outcome::Overtaken);
        }
        self.place.remove().map(|()| Outcome::Done)
    }
}

/// A turn at something that is changed through a command, of which there is none here.
pub struct Turn;

impl Turn {
    pub fn at(_: &Path) -> io::Result<Self> {
        Ok(Self)
    }
}

/// Here room is taken only by writing.
pub fn reserve(_: &File, _length: u64) -> io::Result<bool> {
    Ok(false)
}

/// Writes at the end of a file that nobody else can write. Returns where the writing ended.
pub fn append(mut file: &File, bytes: &[u8]) -> io::Result<u64> {
    file.seek(SeekFrom::End(0))?;
    file.write_all(bytes)?;
    file.stream_position()
}

/// There is no copy of a process here to leave the write to.
pub fn write_despite_kill(_file: &File, _at: u64, _bytes: &[u8]) {}

/// Replaces a file's content, through links, keeping its owner and rights. A new file inherits its
/// directory's, unless `new_mode` closes it to others.
pub fn rewrite_with(
    path: &Path,
    new_mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let place = Place::behind_links(path)?;
        let mut staged = place.stage_successor(new_mode)?;
        fill(&mut staged.file)?;
        staged.commit()
    };
    attempt().doing(|| format!("Could not write {}", path.display()))
}
