//! Making and changing a repository.
//!
//! What is in the way is deleted only with `force`, and only once the source has answered. Every
//! change but a removal ends by giving the files to their owner.

use std::fs;
use std::path::{Path, PathBuf};

use super::git::{Config, Git};
use super::inspect::{NO_HOOKS, is_same_url};
use super::{Repository, State};
use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::Context;
use crate::sys::files;
use crate::sys::place::{FileKind, Place};
use crate::types::shared::lines::save;
use crate::types::shared::paths::make_directories;

impl Repository {
    pub(super) fn change(&self, cx: &Context, property: &str) -> Result<()> {
        if self.wanted == Some(State::Absent) {
            return self.destroy();
        }
        let git = &self.setup.git(cx, &self.path)?;
        match (property, self.wanted) {
            ("ensure", Some(wanted)) => self.reach(cx, git, wanted)?,
            ("safe_directory", _) => self.list_as_safe(self.is_safe == Some(true))?,
            ("source", _) => self.set_remotes(git)?,
            ("revision", _) => self.update(git, self.revision.as_deref())?,
            ("includes", _) => self.set_includes(git)?,
            ("skip_hooks", _) => self.set_hooks(git)?,
            _ => {}
        }
        if !self.excludes.is_empty() {
            let info = self.own_file("info");
            make_directories(Path::new(&info)).doing(|| format!("Could not make {info}"))?;
            save(&self.own_file("info/exclude"), (self.excludes.join("\n") + "\n").as_bytes())?;
        }
        self.hand_over(cx)
    }

    /// A file of git's own, wherever the changes so far have left it.
    pub(super) fn own_file(&self, name: &str) -> String {
        let is_bare = files::look(&Path::new(&self.path).join(".git"), true)
            .is_ok_and(|found| found.is_none());
        [self.path.as_str(), if is_bare { "/" } else { "/.git/" }, name].concat()
    }

    fn reach(&self, cx: &Context, git: &Git, wanted: State) -> Result<()> {
        if self.state == State::Absent {
            if !wanted.is_bare() {
                cx.log_about(
                    "ensure",
                    Level::Notice,
                    format_args!("Creating repository from {}", wanted.value()),
                );
            }
            return self.create(cx, git, wanted);
        }
        if self.state.is_bare() != wanted.is_bare() {
            self.convert(git, wanted.is_bare())?;
        }
        self.set_remotes(git)?;
        if wanted.is_bare() || self.state.is_bare() {
            self.set_mirroring(git, wanted == State::Mirror)?;
        }
        if wanted == State::Latest {
            let revision =
                self.revision.clone().filter(|revision| revision != "HEAD").or(git.branch()?);
            let name = revision.as_deref().unwrap_or("HEAD");
            cx.log_about(
                "ensure",
                Level::Notice,
                format_args!("Updating to latest '{name}' revision"),
            );
            self.update(git, revision.as_deref())?;
        }
        Ok(())
    }

    fn destroy(&self) -> Result<()> {
        let remove = || {
            let place = Place::of(Path::new(&self.path))?;
            if place.stat()?.is_some_and(|it| it.kind == FileKind::Directory) {
                place.remove_tree()
            } else {
                place.remove()
            }
        };
        remove().doing(|| format!("Could not remove {}", self.path))?;
        if self.is_safe.is_some() { self.list_as_safe(false) } else { Ok(()) }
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

    fn create(&self, cx: &Context, git: &Git, wanted: State) -> Result<()> {
        let url = self.url()?;
        if url.is_none() && wanted == State::Mirror {
            fail!("A mirror needs a source");
        }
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
                git.outside().run(&["ls-remote", "--", url, "HEAD"])?;
            }
            cx.log(Level::Info, format_args!("Removing {} to put the repository there", self.path));
            self.destroy()?;
        }
        match url {
            Some(url) => self.clone_from(git, url, wanted)?,
            None => self.init(cx, git, wanted)?,
        }
        self.set_hooks(git)?;
        if !self.includes.is_empty() {
            self.set_includes(git)?;
        }
        if url.is_some() && !wanted.is_bare() {
            if let Some(revision) = &self.revision {
                self.check_out(git, revision)?;
            }
            self.update_submodules(git)?;
        }
        if self.is_safe == Some(true) { self.list_as_safe(true) } else { Ok(()) }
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
        words.extend((wanted == State::Bare).then_some("--bare"));
        words.extend((wanted == State::Mirror).then_some("--mirror"));
        // Shared with a local source, the objects would change owner there too.
        words.extend((self.owner.is_some() || self.group.is_some()).then_some("--no-hardlinks"));
        words.extend(["--", url, &self.path]);
        if self.skips_hooks == Some(true) {
            words.splice(0..0, ["-c", "core.hooksPath=/dev/null"]);
        }
        git.outside().run(&words)?;
        self.set_remotes(git)?;
        if wanted == State::Mirror { self.set_mirroring(git, true) } else { Ok(()) }
    }

    /// Between a working copy, whose files are lost, and a bare repository.
    fn convert(&self, git: &Git, to_bare: bool) -> Result<()> {
        let path = Path::new(&self.path);
        let rearrange = || {
            let (directory, inner) = (Place::of(path)?, || Place::beneath(&path.join(".git"), 1));
            let aside = directory.suffixed(".poppet-converting")?;
            let Some(stat) = directory.stat()?.filter(|stat| stat.kind == FileKind::Directory)
            else {
                return Err(std::io::Error::other("it is a link"));
            };
            if to_bare {
                inner()?.move_to(&aside)?;
                directory.remove_tree()?;
                return aside.move_to(&directory);
            }
            directory.move_to(&aside)?;
            directory.make_directory(stat.mode)?;
            directory.hold()?.set_owner(Some(stat.uid), Some(stat.gid))?;
            aside.move_to(&inner()?)
        };
        rearrange().doing(|| format!("Could not convert {}", self.path))?;
        git.run(&["config", "--local", "core.bare", if to_bare { "true" } else { "false" }])?;
        if !to_bare && git.commit("HEAD")?.is_some() {
            git.run(&["reset", "--hard", "HEAD"])?;
        }
        Ok(())
    }

    fn set_mirroring(&self, git: &Git, is_mirror: bool) -> Result<()> {
        let config = Config::read(git, &self.own_file("config"))?;
        if is_mirror && config.of_remotes("url").next().is_none() {
            fail!("A mirror needs a source");
        }
        for (remote, _) in config.of_remotes(if is_mirror { "url" } else { "mirror" }) {
            let key = &format!("remote.{remote}.mirror");
            git.run(&if is_mirror {
                ["config", key, "true"]
            } else {
                ["config", "--unset-all", key]
            })?;
        }
        if self.wanted == Some(State::Latest) && config.url(&self.remote).is_some() {
            // A bare repository has no branches of the remote's to follow.
            git.run(&["remote", "set-branches", &self.remote, "*"])?;
        }
        Ok(())
    }

    fn set_remotes(&self, git: &Git) -> Result<()> {
        let config = Config::read(git, &self.own_file("config"))?;
        for (name, url) in &self.sources {
            let verb = match config.url(name) {
                Some(known) if is_same_url(known, url) => continue,
                Some(_) => "set-url",
                None => "add",
            };
            git.run(&["remote", verb, "--", name, url])?;
            git.run(&["fetch", name])?;
        }
        Ok(())
    }

    fn set_hooks(&self, git: &Git) -> Result<()> {
        match self.skips_hooks {
            Some(true) => git.run(&["config", "--local", "core.hooksPath", NO_HOOKS]).map(drop),
            Some(false) if self.config.get("core.hookspath") == Some(NO_HOOKS) => {
                git.run(&["config", "--local", "--unset-all", "core.hooksPath"]).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn set_includes(&self, git: &Git) -> Result<()> {
        let words = ["sparse-checkout", "set", "--no-cone", "--"]
            .into_iter()
            .chain(self.includes.iter().map(String::as_str));
        git.run(&words.collect::<Vec<_>>()).map(drop)
    }

    fn list_as_safe(&self, is_wanted: bool) -> Result<()> {
        let (key, path) = ("safe.directory", self.path.as_str());
        match (self.is_listed_as_safe()?, is_wanted) {
            (false, true) => {
                Git::of_system().run(&["config", "--system", "--add", key, path]).map(drop)
            }
            (true, false) => Git::of_system()
                .run(&["config", "--system", "--fixed-value", "--unset-all", key, path])
                .map(drop),
            _ => Ok(()),
        }
    }

    fn remote_branch(&self, git: &Git, name: &str) -> Result<Option<String>> {
        // The remote has a HEAD too, but no branch can have that name.
        if name == "HEAD" {
            return Ok(None);
        }
        let full = format!("refs/remotes/{}/{name}", self.remote);
        Ok(git.commit(&full)?.map(|_| full))
    }

    fn check_out(&self, git: &Git, revision: &str) -> Result<()> {
        let is_local = git.commit(&format!("refs/heads/{revision}"))?.is_some();
        match self.remote_branch(git, revision)? {
            Some(theirs) if !is_local => {
                git.run(&["checkout", "--force", "-b", revision, "--track", &theirs])?
            }
            None if git.commit(revision)?.is_none() => {
                fail!("{revision} is not a local or remote ref")
            }
            _ => git.run(&["checkout", "--force", revision, "--"])?,
        };
        Ok(())
    }

    /// Checks the revision out, and if it is a branch of the remote's, goes to where that is.
    fn move_to(&self, git: &Git, revision: &str) -> Result<()> {
        self.check_out(git, revision)?;
        if let Some(theirs) = self.remote_branch(git, revision)? {
            git.run(&["reset", "--hard", &theirs])?;
        }
        Ok(())
    }

    /// Fetches, and moves to where the remote has the revision.
    fn update(&self, git: &Git, revision: Option<&str>) -> Result<()> {
        if self.state.is_bare() && self.wanted != Some(State::Latest) {
            fail!(
                "{} is a bare repository, so it can have no revision; ensure => latest converts it",
                self.path
            );
        }
        if !self.sources.is_empty() || self.config.url(&self.remote).is_some() {
            git.run(&["fetch", "--tags", "--force", &self.remote])?;
        }
        let Some(revision) = revision else { return Ok(()) };
        let stashes = self.keeps_changes
            && !git.run(&["status", "--porcelain", "--untracked-files=no"])?.is_empty();
        if stashes {
            git.run(&["-c", "user.name=poppet", "-c", "user.email=poppet@localhost", "stash"])?;
        }
        let moved = self.move_to(git, revision);
        let restored = if stashes { git.run(&["stash", "pop"]).map(drop) } else { Ok(()) };
        moved.and(restored)?;
        self.update_submodules(git)
    }

    fn update_submodules(&self, git: &Git) -> Result<()> {
        if self.submodules && Path::new(&self.path).join(".gitmodules").exists() {
            git.run(&["submodule", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }

    /// Gives the files to owner and group. The top directory goes last, since the next run judges
    /// by it.
    fn hand_over(&self, cx: &Context) -> Result<()> {
        let (uid, gid) = self.ids(cx)?;
        if uid.is_none() && gid.is_none() {
            return Ok(());
        }
        let top = Path::new(&self.path);
        let excluded: Vec<PathBuf> =
            self.excludes.iter().map(|it| top.join(it.trim_matches('/'))).collect();
        let mut waiting = vec![(top.to_owned(), 0, false)];
        while let Some((path, depth, is_entered)) = waiting.pop() {
            let mut visit = || {
                let place = if depth == 0 {
                    Place::behind_links(&path)
                } else {
                    Place::beneath(&path, depth)
                }?;
                let held = place.hold()?;
                if held.stat.kind == FileKind::Directory && !is_entered {
                    waiting.push((path.clone(), depth, true));
                    for entry in fs::read_dir(&path)? {
                        let inner = entry?.path();
                        if !excluded.contains(&inner) {
                            waiting.push((inner, depth + 1, false));
                        }
                    }
                } else if uid.is_some_and(|uid| uid != held.stat.uid)
                    || gid.is_some_and(|gid| gid != held.stat.gid)
                {
                    held.set_owner(uid, gid)?;
                }
                Ok::<_, std::io::Error>(())
            };
            visit().doing(|| format!("Could not change the owner of {}", path.display()))?;
        }
        Ok(())
    }
}
