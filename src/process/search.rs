//! Finding programs. The system's own directories are always searched, after those in PATH, since
//! cron and service managers give the agent a short one.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::sys;

pub fn search_path() -> OsString {
    let inherited = crate::settings::path::current();
    let mut directories: Vec<PathBuf> = std::env::split_paths(&inherited)
        .filter(|directory| !directory.as_os_str().is_empty())
        .collect();
    for directory in sys::system_path() {
        if !directories.contains(&directory) {
            directories.push(directory);
        }
    }
    std::env::join_paths(directories).unwrap_or(inherited)
}

/// The first executable called `name` in a list of directories such as PATH.
pub fn find_in(path: &OsStr, name: &Path) -> Option<PathBuf> {
    std::env::split_paths(path).find_map(|directory| sys::program_at(directory.join(name)))
}

/// Where a program is, if it is installed.
pub fn which(name: &str) -> Option<PathBuf> {
    find_in(&search_path(), Path::new(name))
}
