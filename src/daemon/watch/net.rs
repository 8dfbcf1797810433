//! The watches on a list of paths.
//!
//! A file is watched itself, so that a change through another hard link is heard and its busy
//! neighbours are not. So is each directory and link on the way to it, since moving one of those
//! changes what the path means. Names in a directory are watched only where that cannot serve.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::state::watched::{Aspect, Claim, digest};
use crate::sys::changes::{Interest, Notice, Notifier, WatchId};
use crate::sys::files;
use crate::sys::place::FileKind;
use crate::sys::wait::Watch;

/// As many as the kernel follows in one path.
const MOST_LINKS: u32 = 40;

pub struct Net {
    notifier: Option<Notifier>,
    /// The names that matter, each with its directory, as [`key`] makes them.
    names: HashSet<u64>,
    /// Each watch on content, with its path's place in the list.
    contents: Vec<(WatchId, u32)>,
    /// The directory of the last path, as it was spelled, and where that led if anywhere.
    last_directory: (PathBuf, Option<PathBuf>),
    /// Why some path is not watched.
    pub gap: Option<io::Error>,
}

/// What the system has told since it was last asked.
#[derive(Default)]
pub struct Heard {
    pub has_any: bool,
    pub matters: bool,
    /// Places in the list.
    pub written: Vec<u32>,
}

/// An empty name stands for any new one.
fn key(directory: WatchId, name: &OsStr) -> u64 {
    digest(directory as u64, name.as_encoded_bytes())
}

impl Net {
    pub fn new() -> Self {
        let (notifier, gap) = match Notifier::new() {
            Ok(notifier) => (Some(notifier), None),
            Err(cause) => (None, Some(cause)),
        };
        let (names, contents, last_directory) = Default::default();
        Self { notifier, names, contents, last_directory, gap }
    }

    pub fn watches(&self) -> Vec<Watch> {
        self.notifier.as_ref().map(Notifier::watches).unwrap_or_default()
    }

    pub fn listen(&self) -> Heard {
        let mut heard = Heard::default();
        let Some(notifier) = &self.notifier else { return heard };
        let mut last_written = None;
        heard.has_any = notifier.read(&mut |notice| match notice {
            Notice::Anything => heard.matters = true,
            Notice::Entry { directory, name, has_arrived } => {
                heard.matters |= self.names.contains(&key(directory, name))
                    || (has_arrived && self.names.contains(&key(directory, "".as_ref())));
            }
            Notice::Written(watch) if last_written == Some(watch) => {}
            Notice::Written(watch) => {
                (heard.matters, last_written) = (true, Some(watch));
                let places = self.contents.iter().filter(|(its, _)| *its == watch);
                heard.written.extend(places.map(|(_, place)| place));
            }
        });
        heard
    }

    /// `place` is that of the path in the list, if it has one.
    pub fn add(&mut self, claim: &Claim, place: Option<u32>) {
        let mut links = 0;
        let mut path = claim.path.clone();
        loop {
            let Some((found, kind)) = self.approach(&path, &mut links) else { return };
            match kind {
                FileKind::Link if claim.follows => match self.follow(&found, &mut links) {
                    Some(target) => path = target,
                    None => return,
                },
                FileKind::File if claim.aspect == Aspect::Content => {
                    let watch = self.watch(&found, Interest::Content);
                    return self.contents.extend(watch.zip(place));
                }
                FileKind::Directory => {
                    self.watch(&found, Interest::Attributes);
                    self.watch_name(&found, Interest::Removals);
                    if claim.entries_except.is_some()
                        && let Some(watch) = self.watch(&found, Interest::Arrivals)
                    {
                        self.names.insert(key(watch, "".as_ref()));
                    }
                    return;
                }
                _ => {
                    self.watch(&found, Interest::Attributes);
                    return;
                }
            }
        }
    }

    /// Watches the way to a path. If something is there, gives its kind and a path to it that has
    /// no link before its last name.
    fn approach(&mut self, path: &Path, links: &mut u32) -> Option<(PathBuf, FileKind)> {
        let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else {
            return Some((self.enter(path, links)?, FileKind::Directory));
        };
        if self.last_directory.0 != directory {
            self.last_directory = (directory.to_owned(), self.enter(directory, links));
        }
        let found = self.last_directory.1.as_ref()?.join(name);
        let kind = self.look(&found)?;
        Some((found, kind))
    }

    /// Watches each step to a directory, and gives its path without links.
    fn enter(&mut self, directory: &Path, links: &mut u32) -> Option<PathBuf> {
        let mut reached = PathBuf::new();
        for step in directory.components() {
            match step {
                Component::ParentDir => _ = reached.pop(),
                Component::Normal(name) => {
                    reached.push(name);
                    match self.look(&reached)? {
                        FileKind::Directory => {}
                        FileKind::Link => {
                            let target = self.follow(&reached, links)?;
                            reached = self.enter(&target, links)?;
                        }
                        _ => return self.watch(&reached, Interest::Attributes).and(None),
                    }
                }
                root => reached.push(root),
            }
        }
        Some(reached)
    }

    fn follow(&mut self, link: &Path, links: &mut u32) -> Option<PathBuf> {
        self.watch(link, Interest::Attributes);
        *links += 1;
        let target = link.read_link().ok().filter(|_| *links <= MOST_LINKS)?;
        Some(link.parent()?.join(target))
    }

    /// Each watch comes before the look that relies on it, so no change falls between the two.
    fn look(&mut self, path: &Path) -> Option<FileKind> {
        if self.watch(path, Interest::Place).is_none() {
            self.watch_name(path, Interest::Arrivals);
            // An empty directory can be removed, and does not say so while anything is in it.
            self.watch_name(path.parent()?, Interest::Removals);
            self.watch(path, Interest::Place);
        }
        Some(files::look(path, false).ok()??.kind)
    }

    fn watch_name(&mut self, path: &Path, interest: Interest) {
        if let (Some(directory), Some(name)) = (path.parent(), path.file_name())
            && let Some(watch) = self.watch(directory, interest)
        {
            self.names.insert(key(watch, name));
        }
    }

    fn watch(&mut self, path: &Path, interest: Interest) -> Option<WatchId> {
        match self.notifier.as_ref()?.watch(path, interest) {
            Ok(watch) => return Some(watch),
            // Nothing is there, or ever can be.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound
                        | ErrorKind::NotADirectory
                        | ErrorKind::InvalidFilename
                        | ErrorKind::InvalidInput
                ) => {}
            Err(error) => self.gap = Some(error),
        }
        None
    }
}
