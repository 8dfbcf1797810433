//! How paths are spelled. Here a name is its bytes, so a normal path has no other spelling.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Whether two different paths without `.`, `..` or spare slashes are never the same name.
pub const HAVE_ONE_SPELLING: bool = true;

/// With `/` between its parts, as catalogs write it.
pub fn with_slashes(path: &str) -> Cow<'_, str> {
    path.into()
}

/// Without the differences of case that the file system ignores.
pub fn fold_case(name: &str) -> Cow<'_, str> {
    name.into()
}

/// Two normal paths with one key are one file.
pub fn key(path: &Path) -> Cow<'_, OsStr> {
    path.as_os_str().into()
}

/// Without what the system would drop from an absolute path before opening it.
pub fn as_opened(path: PathBuf) -> PathBuf {
    path
}

/// Whether a file that is made under this name, which is one part of a path, gets that very name.
pub fn is_taken_literally(_name: &str) -> bool {
    true
}
