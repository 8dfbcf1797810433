//! Private directories for passing work. What a killed process left of one is cleared by the next.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{Doing, Result};
use crate::base::text;
use crate::process;
use crate::sys::lock::{Attempt, PidLock};
use crate::sys::{self, accounts, files, place::FileKind};

const PREFIX: &str = "poppet-scratch-";
const IN_USE: &str = "in-use.lock";

/// Removed, with all that is in it, when dropped.
pub struct Scratch {
    pub path: PathBuf,
    lock: Option<Attempt>,
}

impl Scratch {
    pub fn within(parent: &Path) -> Result<Self> {
        clear_abandoned(parent);
        let path = parent.join(format!("{PREFIX}{}", text::hex(&sys::random::<12>()?)));
        let doing = || format!("Could not make a scratch folder in {}", parent.display());
        sys::make_directory(&path, 0o700).doing(doing)?;
        let mut scratch = Self { path, lock: None };
        scratch.lock = Some(PidLock::take(&scratch.path.join(IN_USE)).doing(doing)?);
        Ok(scratch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // The tool may still need its files. The lock file stays, for a later run to clear up by.
        if process::has_left_a_tool() {
            return std::mem::forget(self.lock.take());
        }
        // Windows does not remove a directory that holds an open file.
        self.lock = None;
        if let Err(cause) = fs::remove_dir_all(&self.path) {
            crate::log::warning(format_args!("Could not remove {}: {cause}", self.path.display()));
        }
    }
}

fn clear_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && let Some(lock) = take_over(&entry.path())
        {
            drop(Scratch { path: entry.path(), lock: Some(lock) });
        }
    }
}

fn take_over(directory: &Path) -> Option<Attempt> {
    // The parent may be /tmp, where anyone can make a directory or a link of such a name.
    let found = files::look(directory, false).ok()??;
    let is_own = found.kind == FileKind::Directory && found.uid == accounts::effective_uid();
    let lock = directory.join(IN_USE);
    // An empty lock file is one that its maker is about to lock.
    if !is_own || sys::refuse_planted(directory).is_err() || fs::metadata(&lock).ok()?.len() == 0 {
        return None;
    }
    PidLock::take(&lock).ok().filter(|attempt| matches!(attempt, Attempt::Taken(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_directories_are_cleared() {
        let parent = Scratch::within(&std::env::temp_dir()).unwrap();
        let leave = |name: &str| {
            fs::create_dir(parent.path.join(name)).unwrap();
            fs::write(parent.path.join(name).join(IN_USE), "0").unwrap();
            parent.path.join(name)
        };
        let busy = Scratch::within(&parent.path).unwrap();
        let (abandoned, unrelated) = (leave("poppet-scratch-1"), leave("other"));
        let next = Scratch::within(&parent.path).unwrap().path.clone();
        assert_eq!(
            [&busy.path, &unrelated, &abandoned, &next].map(|path| path.exists()),
            [true, true, false, false]
        );
    }
}
