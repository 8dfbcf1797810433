//! How paths are spelled. Here either slash will do, case is ignored, and some endings are dropped.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Whether two different paths without `.`, `..` or spare slashes are never the same name.
pub const HAVE_ONE_SPELLING: bool = false;

/// With `/` between its parts, as catalogs write it.
pub fn with_slashes(path: &str) -> Cow<'_, str> {
    path.replace('\\', "/").into()
}

/// Without the differences of case that the file system ignores.
pub fn fold_case(name: &str) -> Cow<'_, str> {
    name.to_lowercase().into()
}

/// Two normal paths with one key are one file.
pub fn key(path: &Path) -> Cow<'_, OsStr> {
    match path.to_str() {
        Some(text) => OsString::from(with_slashes(text).to_lowercase()).into(),
        None => path.as_os_str().to_ascii_lowercase().into(),
    }
}

/// Without the final dots and spaces that Windows would drop from an absolute path.
pub fn as_opened(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

/// Whether a file that is made under this name, which is one part of a path, gets that very name.
/// Windows drops a final dot or space, and takes a colon for the start of a stream's name.
pub fn is_taken_literally(name: &str) -> bool {
    !name.ends_with(['.', ' ']) && !name.contains(':')
}
