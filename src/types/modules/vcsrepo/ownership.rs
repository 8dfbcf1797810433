//! Giving a repository to its owner, and having git trust it afterwards.

use std::path::Path;
use std::{fs, io};

use super::git::Git;
use super::{Repository, announce};
use crate::base::error::{Doing, Result};
use crate::log::Level;
use crate::resource::{Context, Property};
use crate::sys::place::{FileKind, Place, Stat};
use crate::sys::{accounts, files};
use crate::types::shared::releases::{VCSREPO_LISTS_AS_SAFE, VCSREPO_SPARES_EXCLUDES};

/// git's setting for the paths that it works in whoever owns them.
pub const SAFE: &str = "safe.directory";

impl Repository {
    fn is_listed_as_safe(&self) -> Result<bool> {
        let listed = Git::of_system().ask(&["config", "--system", "--get-all", SAFE])?;
        Ok(listed.is_some_and(|listed| listed.lines().any(|path| path == self.path)))
    }

    /// Whether git's system settings should have the path, and lack it.
    pub(super) fn is_unlisted(&self, cx: &Context) -> Result<bool> {
        if !self.is_foreign || self.is_listed_as_safe()? {
            return Ok(false);
        }
        Ok(self.is_safe == Some(true)
            || (accounts::is_root() && VCSREPO_LISTS_AS_SAFE.is_made(cx) == Some(true)))
    }

    pub(super) fn list_as_safe(&self, cx: &Context) -> Result<()> {
        if self.is_safe == Some(false) {
            let words = "As in puppetlabs-vcsrepo, owner makes this a safe directory even with \
                         safe_directory => false; to avoid that, set user to the owner";
            cx.log(Level::Warning, words);
        }
        announce(cx, &format!("Adding '{}' to safe directory list", self.path));
        Git::of_system().run(&["config", "--system", "--add", SAFE, &self.path]).map(drop)
    }

    pub(super) fn unlist_as_safe(&self, cx: &Context) -> Result<()> {
        if !self.is_listed_as_safe()? {
            return Ok(());
        }
        announce(cx, &format!("Removing '{}' from safe directory list", self.path));
        // --fixed-value needs git 2.30, and older ones have been given safe.directory too.
        let mut pattern = String::from("^");
        for c in self.path.chars() {
            pattern.extend(r"\.^$*+?()[{|".contains(c).then_some('\\'));
            pattern.push(c);
        }
        pattern.push('$');
        Git::of_system().run(&["config", "--system", "--unset-all", SAFE, &pattern]).map(drop)
    }

    fn ids(&self, cx: &Context) -> Result<(Option<u32>, Option<u32>)> {
        let uid = self.owner.as_ref().map(|owner| cx.uid(owner)).transpose()?;
        let gid = self.group.as_ref().map(|group| cx.gid(group)).transpose()?;
        Ok((uid, gid))
    }

    /// Whether something below the top keeps its owner, once there are `excludes`. The module takes
    /// each for the start of a path, and not for a pattern.
    fn is_spared(&self, path: &Path) -> bool {
        let inner = path.strip_prefix(&self.path).unwrap_or(path).to_string_lossy();
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            || self.excludes.iter().any(|start| inner.starts_with(start.as_str()))
    }

    /// What the owner is judged by.
    fn witnesses(&self) -> io::Result<Vec<Stat>> {
        let top = Path::new(&self.path);
        if self.excludes.is_empty() {
            return Ok(files::look(top, true)?.into_iter().collect());
        }
        let mut stats = Vec::new();
        for entry in fs::read_dir(top)? {
            let path = entry?.path();
            if !self.is_spared(&path) {
                stats.extend(files::look(&path, false)?);
            }
        }
        Ok(stats)
    }

    pub(super) fn owner_properties(&self, cx: &Context) -> Result<Vec<Property>> {
        if self.owner.is_none() && self.group.is_none() {
            return Ok(Vec::new());
        }
        let stats = self.witnesses().doing(|| format!("Could not look at {}", self.path))?;
        let (uid, gid) = self.ids(cx)?;
        // One is enough, since other resources may give the others away.
        let property = |name, wanted: Option<u32>, id: fn(&Stat) -> u32| {
            let best = stats.iter().find(|stat| Some(id(stat)) == wanted).or(stats.first());
            Property::new(name, best.map(id).or(wanted), wanted)
        };
        Ok(vec![property("owner", uid, |it| it.uid), property("group", gid, |it| it.gid)])
    }

    /// Gives the files to owner and group, each directory after what is in it.
    pub(super) fn hand_over(&self, cx: &Context) -> Result<()> {
        let (uid, gid) = self.ids(cx)?;
        if uid.is_none() && gid.is_none() {
            return Ok(());
        }
        let spares =
            !self.excludes.is_empty() && VCSREPO_SPARES_EXCLUDES.is_made(cx) != Some(false);
        let mut waiting = vec![(Path::new(&self.path).to_owned(), 0, false)];
        while let Some((path, depth, is_entered)) = waiting.pop() {
            let mut visit = || {
                let place = if depth == 0 {
                    Place::behind_links(&path)
                } else {
                    Place::beneath(&path, depth)
                }?;
                let held = place.hold()?;
                if held.stat.kind == FileKind::Directory && !is_entered {
                    if depth > 0 || !spares {
                        waiting.push((path.clone(), depth, true));
                    }
                    for entry in fs::read_dir(&path)? {
                        let inner = entry?.path();
                        if !(spares && self.is_spared(&inner)) {
                            waiting.push((inner, depth + 1, false));
                        }
                    }
                } else if uid.is_some_and(|uid| uid != held.stat.uid)
                    || gid.is_some_and(|gid| gid != held.stat.gid)
                {
                    held.set_owner(uid, gid)?;
                }
                Ok::<_, io::Error>(())
            };
            visit().doing(|| format!("Could not change the owner of {}", path.display()))?;
        }
        Ok(())
    }
}
