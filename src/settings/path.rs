//! The agent's PATH: the `path` fact, and what the site's own commands get.
//!
//! It is kept here and not in the environment, so that a daemon that reloads without the setting
//! goes back to the PATH that it was started with.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::Settings;
use crate::sys;

/// What Puppet adds, since cron leaves them out.
const ALWAYS: [&str; 2] = ["/usr/sbin", "/sbin"];

static CONFIGURED: Mutex<Option<String>> = Mutex::new(None);

/// Puts the setting `path` in force for this process.
pub fn adopt(settings: &Settings) {
    *CONFIGURED.lock().unwrap_or_else(PoisonError::into_inner) = settings.path.clone();
}

pub fn current() -> OsString {
    let configured = CONFIGURED.lock().unwrap_or_else(PoisonError::into_inner).clone();
    completed(configured.map(Into::into).or_else(|| std::env::var_os("PATH")).unwrap_or_default())
}

fn completed(mut path: OsString) -> OsString {
    let system = sys::system_path();
    // Ruby would search the working directory, and not /usr/bin.
    if path.is_empty() {
        return std::env::join_paths(system).unwrap_or_default();
    }
    for directory in ALWAYS {
        let has_it = std::env::split_paths(&path).any(|it| it.as_os_str() == directory);
        if !has_it && system.iter().any(|it| it == Path::new(directory)) {
            path.push(sys::PATH_SEPARATOR);
            path.push(directory);
        }
    }
    path
}
