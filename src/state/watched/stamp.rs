//! What is at a path, in two numbers that change when it does.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

use super::Aspect;
use crate::sys::files;
use crate::sys::place::FileKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub(super) attributes: u64,
    pub(super) content: u64,
}

/// The same in the daemon and in the processes that it forks.
pub fn digest(seed: u64, bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write_u64(seed);
    hasher.write(bytes);
    hasher.finish()
}

fn mix(seed: u64, numbers: &[u64]) -> u64 {
    numbers.iter().fold(seed, |mixed, number| digest(mixed, &number.to_ne_bytes()))
}

impl Stamp {
    /// Also for what cannot be examined.
    const MISSING: Self = Self { attributes: 0, content: 0 };
    /// Its directory is missing too. When that is back, a repair that failed for it can succeed.
    const HOMELESS: Self = Self { attributes: 2, content: 0 };
    /// No path has it.
    pub const UNKNOWN: Self = Self { attributes: 1, content: 1 };

    /// Of a link, it covers what that leads to as well.
    pub fn of(path: &Path) -> Self {
        let mut stamp = Self::MISSING;
        for follow in [false, true] {
            let Ok(Some(stat)) = files::look(path, follow) else { break };
            let (device, inode) = stat.identity;
            let (mode, uid, gid) = (stat.mode.into(), stat.uid.into(), stat.gid.into());
            stamp.attributes =
                mix(stamp.attributes, &[device, inode, stat.kind as u64, mode, uid, gid]);
            // Unlike the time of the last write, no program can set this one back.
            let changed = [stat.ctime.seconds as u64, stat.ctime.nanos.into(), stat.size];
            if stat.kind == FileKind::File {
                stamp.content = mix(0, &changed);
            }
            if stat.kind != FileKind::Link {
                break;
            }
            // A new link often gets the inode of the one that it replaces.
            let target = path.read_link().unwrap_or_default();
            stamp.attributes = digest(stamp.attributes, target.as_os_str().as_encoded_bytes());
        }
        if stamp == Self::MISSING && !path.parent().is_some_and(Path::is_dir) {
            return Self::HOMELESS;
        }
        stamp
    }

    pub fn is_missing(self) -> bool {
        self == Self::MISSING || self == Self::HOMELESS
    }

    pub fn matches(self, other: Self, aspect: Aspect) -> bool {
        match aspect {
            Aspect::Nothing => true,
            Aspect::Attributes => self.attributes == other.attributes,
            Aspect::Content => self == other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_file_changes_when_its_directory_comes_back() {
        let scratch = crate::state::Scratch::within(&std::env::temp_dir()).unwrap();
        let path = scratch.path.join("directory/file");
        let before = Stamp::of(&path);
        std::fs::create_dir(scratch.path.join("directory")).unwrap();
        let after = Stamp::of(&path);
        assert!(before.is_missing() && after.is_missing());
        assert!(!before.matches(after, Aspect::Attributes));
    }
}
