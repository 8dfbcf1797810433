//! Finding what is new in the directories of managed trees.

use std::collections::HashSet;
use std::path::Path;

use crate::base::time::Timestamp;
use crate::state::watched::{Claim, Roll, digest};
use crate::sys::files;
use crate::types::is_ignored;

/// The claimed paths.
pub struct Known(HashSet<u64>);

fn key(path: &Path) -> u64 {
    digest(0, path.as_os_str().as_encoded_bytes())
}

impl Known {
    /// Without a tree it is empty, since nothing would ask it.
    pub fn of(roll: &Roll) -> Self {
        let mut known = HashSet::new();
        if roll.entries().any(|entry| entry.claim.entries_except.is_some()) {
            for entry in roll.entries() {
                known.insert(key(&entry.claim.path));
            }
        }
        Self(known)
    }

    /// One number for all that is in the directory and not claimed; zero if nothing is.
    pub fn strays_in(&self, directory: &Claim) -> u64 {
        let Some(patterns) = &directory.entries_except else { return 0 };
        if !directory.follows && directory.path.is_symlink() {
            return 0;
        }
        let mut strays = 0;
        for found in directory.path.read_dir().into_iter().flatten().flatten() {
            let path = found.path();
            if !self.0.contains(&key(&path))
                && !is_ignored(patterns, &found.file_name().to_string_lossy())
            {
                // One that comes back after its purge often gets the same inode, but a new time.
                let time = files::look(&path, false).ok().flatten().map(|it| it.ctime);
                let Timestamp { seconds, nanos } = time.unwrap_or_default();
                strays ^= digest(key(&path) ^ seconds as u64, &nanos.to_ne_bytes());
            }
        }
        strays
    }
}
