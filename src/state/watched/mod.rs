//! What runs and the watching daemon tell each other.
//!
//! A resource makes a [`Claim`] on each path that it manages, and the run notes how it left that
//! path, as a [`Stamp`]. The daemon takes any other stamp for somebody else's work. So it never
//! mistakes a run's writes for drift, nor misses a change that was made while a run was under way.

mod held;
mod roll;
mod stamp;
mod struggle;

use std::collections::HashMap;
use std::path::PathBuf;

pub use held::Held;
pub use roll::Roll;
pub use stamp::{Stamp, digest};
pub use struggle::{Moment, Struggle};

/// How much of what is at a path matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    /// It is not to be repaired, but is no stray either.
    Nothing,
    /// Whether it is there, its kind, owner and mode, and a link's target.
    Attributes,
    Content,
}

/// A resource's word that it manages a path.
#[derive(Clone)]
pub struct Claim {
    pub path: PathBuf,
    pub aspect: Aspect,
    /// If it is a link, what that leads to is meant.
    pub follows: bool,
    /// It is managed only for being in a tree, and only while it is there.
    pub is_stray: bool,
    /// For a directory whose new entries are managed too: patterns for the names that are not.
    pub entries_except: Option<Vec<String>>,
}

impl Claim {
    /// For a file that is opened by its path, and edited.
    pub fn on_content(path: impl Into<PathBuf>) -> Self {
        let (path, aspect) = (path.into(), Aspect::Content);
        Self { path, aspect, follows: true, is_stray: false, entries_except: None }
    }
}

/// What a repair found at a path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// Or it was not looked at.
    InSync,
    Drifted,
    Failed,
}

/// All the claims on one path, and how the last run left it.
pub struct Entry {
    pub claim: Claim,
    pub stamp: Stamp,
    /// Stands for the unclaimed names in it that the last repair had before it. Any that it left
    /// must not start another.
    pub strays: u64,
    pub struggle: Struggle,
    /// In this process.
    pub finding: Finding,
    /// The repair in this process found them other than the last run left them.
    pub has_new_attributes: bool,
}

/// What one run learns for the daemon.
#[derive(Default)]
pub struct Watched {
    pub entries: Vec<Entry>,
    places: HashMap<PathBuf, usize>,
    pub held: Held,
    /// For a full run: what the last one held, if that had the same catalog.
    pub held_before: Option<Held>,
}

impl Watched {
    pub fn add(&mut self, entry: Entry) {
        self.places.insert(entry.claim.path.clone(), self.entries.len());
        self.entries.push(entry);
    }

    pub fn get(&mut self, path: &std::path::Path) -> Option<&mut Entry> {
        self.entries.get_mut(*self.places.get(path)?)
    }

    /// `found` is the path before the resource looked at it, and `left` after it, if it changed it.
    pub fn note(&mut self, claim: Claim, found: Stamp, left: Option<Stamp>, finding: Finding) {
        if claim.is_stray
            && let Some(directory) = claim.path.parent().and_then(|it| self.get(it))
        {
            directory.finding = directory.finding.max(finding);
        }
        let Some(entry) = self.get(&claim.path) else {
            let (stamp, struggle) = (left.unwrap_or(found), Struggle::default());
            return self.add(Entry {
                claim,
                stamp,
                strays: 0,
                struggle,
                finding,
                has_new_attributes: false,
            });
        };
        if let Some(left) = left {
            // What came between two of its resources may have undone the work of the first.
            let is_still_missing = entry.stamp.is_missing() && found.is_missing();
            let was_disturbed =
                !is_still_missing && !entry.stamp.matches(found, entry.claim.aspect);
            entry.stamp = if was_disturbed { Stamp::UNKNOWN } else { left };
        }
        entry.finding = entry.finding.max(finding);
        entry.claim.aspect = entry.claim.aspect.max(claim.aspect);
        entry.claim.follows |= claim.follows;
        entry.claim.is_stray &= claim.is_stray;
        if claim.entries_except.is_some() {
            entry.claim.entries_except = claim.entries_except;
        }
    }
}
