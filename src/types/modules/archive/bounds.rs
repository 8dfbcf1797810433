//! Refusing an archive that would write outside its directory.
//!
//! Each member's name is followed as the tool would follow it, through the links that are on the
//! disk and those that the archive would make. Nothing is changed here.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::members::{Kind, Member};
use crate::base::error::{Doing, Result, fail};
use crate::sys::files::path_from;

const LINK_LIMIT: u32 = 40;

struct Bounds {
    /// With no link in it.
    root: PathBuf,
    /// Where the archive's own links will be. A hard link counts, as it may repeat a symbolic one.
    coming_links: HashSet<PathBuf>,
    /// What each path on the disk links to, if it is a link.
    seen: HashMap<PathBuf, Option<PathBuf>>,
}

/// `strip` is how many leading directories the tool drops from each name.
pub fn check(members: &[Member], root: &Path, strip: usize) -> Result<()> {
    let mut bounds = Bounds {
        root: fs::canonicalize(root)?,
        coming_links: HashSet::new(),
        seen: HashMap::new(),
    };
    let refused = |member: &Member| {
        format!("its member {:?} is refused", String::from_utf8_lossy(&member.name))
    };
    for member in members {
        if matches!(member.kind, Kind::SymbolicLink | Kind::HardLink(_)) {
            let place = bounds.locate(&member.name, strip, false).doing(|| refused(member))?;
            if place != bounds.root {
                bounds.coming_links.insert(place);
            }
        }
    }
    for member in members {
        bounds
            .locate(&member.name, strip, member.kind == Kind::Directory)
            .doing(|| refused(member))?;
        if let Kind::HardLink(target) = &member.kind {
            bounds.locate(target, strip, false).doing(|| refused(member))?;
        }
    }
    Ok(())
}

impl Bounds {
    /// Where a name leads. The tools drop a leading slash, and replace a link that has the name of
    /// a file.
    fn locate(&mut self, name: &[u8], strip: usize, is_directory: bool) -> Result<PathBuf> {
        let parts = name.split(|byte| *byte == b'/').filter(|part| !part.is_empty());
        if parts.clone().any(|part| part == b"..") {
            fail!("it has '..' in its name");
        }
        let mut parts: Vec<PathBuf> = parts
            .skip(strip)
            .filter(|part| part != b".")
            .map(|part| path_from(part.into()))
            .collect();
        let last = if is_directory { None } else { parts.pop() };
        let mut place = self.root.clone();
        for part in parts {
            place = self.enter(place.join(&part), &mut 0)?;
            if !place.starts_with(&self.root) {
                fail!(
                    "the link '{}' would take it outside, to {}",
                    part.display(),
                    place.display()
                );
            }
        }
        place.extend(last);
        Ok(place)
    }

    /// Follows the last name of a path whose others are not links.
    fn enter(&mut self, mut path: PathBuf, links: &mut u32) -> Result<PathBuf> {
        if self.coming_links.contains(&path) {
            fail!("it goes through {}, which the archive makes a link", path.display());
        }
        let target = self.seen.entry(path.clone()).or_insert_with(|| fs::read_link(&path).ok());
        let Some(target) = target.clone() else { return Ok(path) };
        *links += 1;
        if *links > LINK_LIMIT {
            fail!("it goes through a loop of links");
        }
        path.pop();
        for part in &target {
            if part == ".." {
                path.pop();
            } else if part != "." {
                path = self.enter(path.join(part), links)?;
            }
        }
        Ok(path)
    }
}
