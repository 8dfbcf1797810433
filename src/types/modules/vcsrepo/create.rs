//! Making and removing a repository.
//!
//! What is in the way is deleted only with `force`, and only once the source has answered.

use std::fs;
use std::path::Path;

use super::git::Git;
use super::progress::{REMOVING, Step, remove_at, remove_whole};
use super::{Repository, State, announce};
use crate::base::error::{Doing, Result, fail};
use crate::resource::Context;
use crate::sys::files;
use crate::sys::place::{FileKind, Place};
use crate::types::shared::paths::make_directories;

impl Repository {
    /// It is renamed first, since half a tree is no repository and would pass for removed.
    pub(super) fn destroy(&self) -> Result<()> {
        let remove = || {
            let place = Place::of(Path::new(&self.path))?;
            let aside = place.suffixed(REMOVING)?;
            remove_whole(&aside)?;
            if place.stat()?.is_some() {
                place.move_to(&aside)?;
            }
            remove_whole(&aside)
        };
        remove().doing(|| format!("Could not remove {}", self.path))
    }

    pub(super) fn finish_removal(&self) -> Result<()> {
        if self.has_beside(REMOVING)? {
            remove_at(&format!("{}{REMOVING}", self.path))?;
        }
        Ok(())
    }

    fn is_occupied(&self) -> Result<bool> {
        let look =
            || match Place::behind_links(Path::new(&self.path)).and_then(|place| place.stat()) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
                Ok(Some(stat)) if stat.kind == FileKind::Directory => {
                    Ok(fs::read_dir(&self.path)?.next().is_some())
                }
                other => other.map(|stat| stat.is_some()),
            };
        look().doing(|| format!("Could not look at {}", self.path))
    }

    pub(super) fn create(&self, cx: &Context, git: &Git, wanted: State) -> Result<()> {
        let url = self.url()?;
        if url.is_none() && wanted == State::Mirror {
            fail!("A mirror needs a source");
        }
        if self.left == Some(Step::Cloning) {
            self.clear_half_clone(cx)?;
        }
        self.finish_removal()?;
        if self.is_occupied()? {
            if !self.force {
                fail!(
                    "{} is not empty, and is not this repository; move it, or set force => true \
                     to delete it",
                    self.path
                );
            }
            // What is there is not given up for a source that cannot be reached.
            if let Some(url) = url {
                git.outside().reaching(url)?.run(&[
                    "ls-remote",
                    "--",
                    git.name_for(url),
                    "HEAD",
                ])?;
            }
            announce(cx, &format!("Removing {} to replace with desired repository.", self.path));
            self.destroy()?;
        }
        self.begin(cx, Step::Cloning)?;
        let made = match url {
            Some(url) => self.clone_from(git, url, wanted),
            None => self.init(cx, git, wanted),
        };
        if made.is_err() {
            return made.and(self.clear_half_clone(cx));
        }
        let has_files = url.is_some() && !wanted.is_bare();
        self.begin(cx, if has_files { Step::CheckingOut } else { Step::Finishing })?;
        if let Some(url) = url {
            self.store_url(git, url)?;
        }
        self.set_hooks(git)?;
        if has_files && git.commit("HEAD")?.is_some() {
            self.rewrite(cx, git, Step::CheckingOut, &["checkout", "--force"])?;
            self.begin(cx, Step::Finishing)?;
        }
        self.set_remotes(git)?;
        if wanted == State::Mirror {
            self.set_mirroring(git, true)?;
        }
        if has_files {
            if let Some(revision) = &self.revision {
                // The next run sees the wrong revision, and putting that right does the rest.
                self.require_known(git, revision).inspect_err(|_| self.work(cx).finish())?;
                self.check_out(cx, git, Step::CheckingOut, revision)?;
            }
            self.begin(cx, Step::Finishing)?;
            self.update_submodules(git)?;
        }
        Ok(())
    }

    fn init(&self, cx: &Context, git: &Git, wanted: State) -> Result<()> {
        let path = Path::new(&self.path);
        let uid = match &self.setup.user {
            Some(user) => Some(cx.uid(user)?),
            None => None,
        };
        let make = || {
            let is_new = files::look(path, true)?.is_none();
            make_directories(path)?;
            let place = Place::behind_links(path)?;
            let directory = place.hold()?;
            if is_new && let Some(umask) = self.setup.umask {
                directory.set_mode(0o777 & !umask)?;
            }
            if uid.is_some() { directory.set_owner(uid, None) } else { Ok(()) }
        };
        make().doing(|| format!("Could not make {}", self.path))?;
        git.run(if wanted.is_bare() { &["init", "--bare"] } else { &["init"] }).map(drop)
    }

    fn clone_from(&self, git: &Git, url: &str, wanted: State) -> Result<()> {
        let depth = self.depth.map(|depth| depth.to_string());
        let branch = self.branch.as_ref().or(self.revision.as_ref().filter(|_| depth.is_some()));
        let mut words = vec!["clone"];
        let remote = Some(&self.remote).filter(|remote| *remote != "origin");
        for (flag, value) in
            [("--depth", depth.as_ref()), ("--branch", branch), ("--origin", remote)]
        {
            words.extend(value.into_iter().flat_map(|value| [flag, value]));
        }
        words.push(match wanted {
            State::Bare => "--bare",
            State::Mirror => "--mirror",
            // So that a clone that is cut short leaves nothing but `.git`.
            _ => "--no-checkout",
        });
        // Shared with a local source, the objects would change owner there too.
        words.extend((self.owner.is_some() || self.group.is_some()).then_some("--no-hardlinks"));
        words.extend(["--", git.name_for(url), &self.path]);
        if self.skips_hooks == Some(true) {
            words.splice(0..0, ["-c", "core.hooksPath=/dev/null"]);
        }
        git.outside().reaching(url)?.run(&words).map(drop)
    }
}
