//! Looking at files by path, and changing them through a [`Place`].

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};

use super::absent::absent;
use super::has_code;
use super::place::{FileKind, Place, Stat};
use super::security::{self, Descriptor};
use crate::sys::wait;

pub use crate::sys::data::PermissionModel;

pub const PERMISSIONS: PermissionModel = PermissionModel::AccessLists;
/// Whether a file's owner and group are numbers that can be read and set.
pub const HAS_OWNERS: bool = false;
/// Whether symbolic links can be made.
pub const MAKES_LINKS: bool = false;
/// Whether [`shared_path`] gives a path that works.
pub const SHARES_OPEN_FILES: bool = false;
/// Whether others are kept out of a staged file until it gets its permissions. If not, it must get
/// them before its content.
pub const STAGES_PRIVATELY: bool = false;

const SCANNER_PATIENCE: Duration = Duration::from_secs(2);
const REFUSALS: [u32; 2] = [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION];

/// Names here are Unicode, so other bytes name nothing.
pub fn path_from(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// What is at a path.
pub fn look(path: &Path, follow: bool) -> io::Result<Option<Stat>> {
    match security::open_bare(path, 0, follow) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        opened => Stat::of(&opened?).map(Some),
    }
}

/// Opens for reading what [`look`] found to be a file.
pub fn open(path: &Path, follow: bool) -> io::Result<File> {
    if !follow && path.is_symlink() {
        Err(io::Error::other("it is a link"))
    } else {
        File::open(path)
    }
}

/// Gives a file or directory the access list for a mode.
pub(super) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let metadata = file.metadata()?;
    Descriptor::parse(&Descriptor::of(file)?.rights()?.list_for(mode, metadata.is_dir()))?
        .protect(file)?;
    if mode & 0o222 != 0 { make_writable(file) } else { Ok(()) }
}

/// Clears the read-only attribute, which refuses even an administrator.
pub(super) fn make_writable(file: &File) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    if !permissions.readonly() {
        return Ok(());
    }
    #[expect(clippy::permissions_set_readonly_false, reason = "that lint is about Unix")]
    permissions.set_readonly(false);
    file.set_permissions(permissions)
}

impl Place {
    /// It inherits its directory's rights.
    pub fn make_directory(&self, _mode: u32) -> io::Result<()> {
        fs::create_dir(&self.path)
    }

    pub fn make_link(&self, _target: &Path) -> io::Result<()> {
        absent("making links")
    }

    pub fn move_to(&self, other: &Place) -> io::Result<()> {
        fs::rename(&self.path, &other.path)
    }

    /// Removes anything but a directory.
    pub fn remove(&self) -> io::Result<()> {
        if fs::symlink_metadata(&self.path)?.file_type().is_symlink_dir() {
            return fs::remove_dir(&self.path);
        }
        self.insist(|| fs::remove_file(&self.path))
    }

    /// Gets past the read-only attribute, and the virus scanners that hold a file for a moment.
    pub(super) fn insist(&self, change: impl Fn() -> io::Result<()>) -> io::Result<()> {
        let deadline = wait::after(SCANNER_PATIENCE);
        loop {
            match change() {
                Err(error)
                    if !wait::has_passed(deadline)
                        && REFUSALS.iter().any(|code| has_code(&error, *code)) => {}
                changed => return changed,
            }
            let _ = security::open_to_protect(&self.path).and_then(|file| make_writable(&file));
            std::thread::sleep(SCANNER_PATIENCE / 100);
        }
    }

    pub fn remove_empty_directory(&self) -> io::Result<()> {
        fs::remove_dir(&self.path)
    }

    /// Removes a directory and all in it, following no link.
    pub fn remove_tree(&self) -> io::Result<()> {
        fs::remove_dir_all(&self.path)
    }

    pub fn hold(&self) -> io::Result<Held<'_>> {
        Ok(Held { place: self, stat: Stat::of(&security::open_bare(&self.path, 0, false)?)? })
    }
}

pub struct Held<'a> {
    place: &'a Place,
    pub stat: Stat,
}

impl Held<'_> {
    pub fn set_owner(&self, _uid: Option<u32>, _gid: Option<u32>) -> io::Result<()> {
        absent("changing owners")
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        let file = security::open_to_protect(&self.place.path)?;
        match Stat::of(&file)? {
            now if now.identity != self.stat.identity || now.kind == FileKind::Link => {
                Err(io::Error::other("it was replaced meanwhile"))
            }
            _ => set_mode(&file, mode),
        }
    }

    pub fn label(&self) -> io::Result<Option<String>> {
        Ok(None)
    }

    pub fn set_label(&self, _label: &str) -> io::Result<()> {
        absent("SELinux")
    }
}

/// There is no path by which a command can open what we have open.
pub fn shared_path(_: &File) -> String {
    String::new()
}

pub fn has_selinux() -> bool {
    false
}

/// No file system here keeps SELinux labels.
pub fn label(_: &Path, _follow: bool) -> io::Result<Option<String>> {
    Ok(None)
}

/// The path in what follows `file:`. A host makes it a UNC path.
pub fn path_in_url(rest: &str) -> Option<&str> {
    let local = rest.strip_prefix("//localhost").unwrap_or(rest);
    [local.trim_start_matches('/'), local.strip_prefix("//").unwrap_or_default(), local]
        .into_iter()
        .find(|path| Path::new(path).is_absolute())
}
