//! Changing a repository. Every change but a removal ends by giving the files to their owner.

use std::path::Path;

use super::git::{Config, Git};
use super::inspect::{NO_HOOKS, is_same_url};
use super::progress::{self, CONVERTING, Step};
use super::secret_url::{self, STAND_IN};
use super::{Repository, State, announce};
use crate::base::error::{Doing, Result, error, fail};
use crate::log::Level;
use crate::resource::Context;
use crate::sys::files;
use crate::sys::place::{FileKind, Place};
use crate::types::shared::lines::{read, save};
use crate::types::shared::paths::make_directories;
use crate::types::shared::releases::VCSREPO_MANAGES_REMOTES;

const CHECK_OUT_IF_NEW: &str = r#"index=$(git rev-parse --git-dir)/index
test -e "$index" || { rm -f "$index.lock" && git checkout --force; }"#;

impl Repository {
    pub(super) fn change(&self, cx: &Context, property: &str) -> Result<()> {
        if self.wanted == Some(State::Absent) {
            // What has been put in the place of a half-removed repository is not ours to delete.
            if self.state == State::Absent { self.finish_removal() } else { self.destroy() }?;
            self.work(cx).finish();
            return self.unlist_as_safe(cx);
        }
        let git = &self.setup.git(cx, &self.path)?;
        match (property, self.wanted) {
            ("ensure", Some(wanted)) => self.reach(cx, git, wanted)?,
            ("source", _) => {
                self.set_remotes(git)?;
                for name in self.unwanted_remotes(cx) {
                    git.run(&["remote", "remove", name])?;
                }
            }
            ("revision", _) => self.update(cx, git, self.revision.as_deref())?,
            ("skip_hooks", _) => self.set_hooks(git)?,
            (progress::PROPERTY, _) => self.update_submodules(git)?,
            _ => {}
        }
        if !self.excludes.is_empty() {
            let info = self.own_file("info");
            make_directories(Path::new(&info)).doing(|| format!("Could not make {info}"))?;
            save(&self.own_file("info/exclude"), (self.excludes.join("\n") + "\n").as_bytes())?;
        }
        // Files that are half handed over may pass for the owner's.
        let is_only_handing = matches!(property, "owner" | "group") && self.left.is_none();
        if is_only_handing {
            self.begin(cx, Step::Finishing)?;
        }
        self.hand_over(cx)?;
        if is_only_handing || matches!(property, "ensure" | "revision" | progress::PROPERTY) {
            self.work(cx).finish();
        }
        Ok(())
    }

    pub(super) fn is_bare_on_disk(&self) -> bool {
        files::look(&Path::new(&self.path).join(".git"), true).is_ok_and(|found| found.is_none())
    }

    /// A file of git's own, wherever the changes so far have left it.
    pub(super) fn own_file(&self, name: &str) -> String {
        [self.path.as_str(), if self.is_bare_on_disk() { "/" } else { "/.git/" }, name].concat()
    }

    fn reach(&self, cx: &Context, git: &Git, wanted: State) -> Result<()> {
        if self.state == State::Absent {
            let is_announced = wanted == State::Latest
                || (wanted == State::Present && VCSREPO_MANAGES_REMOTES.is_made(cx) == Some(false));
            if is_announced {
                cx.log_about(
                    "ensure",
                    Level::Notice,
                    format_args!("Creating repository from {}", wanted.value()),
                );
            }
            return self.create(cx, git, wanted);
        }
        if self.state.is_bare() != wanted.is_bare() {
            self.convert(cx, git, wanted.is_bare())?;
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
            self.update(cx, git, revision.as_deref())?;
        }
        Ok(())
    }

    /// Between a working copy, whose files are lost, and a bare repository.
    fn convert(&self, cx: &Context, git: &Git, to_bare: bool) -> Result<()> {
        let (from, to) = if to_bare { ("working copy", "bare") } else { ("bare", "working copy") };
        announce(cx, &format!("Converting {from} repository to {to} repository"));
        let path = Path::new(&self.path);
        let rearrange = || {
            let (directory, inner) = (Place::of(path)?, || Place::beneath(&path.join(".git"), 1));
            let aside = directory.suffixed(CONVERTING)?;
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
        self.begin(cx, Step::Converting)?;
        if let Err(cause) = rearrange() {
            if !self.has_beside(CONVERTING)? {
                self.work(cx).finish();
            }
            return Err(cause).doing(|| format!("Could not convert {}", self.path));
        }
        self.repair(cx, git, Step::Converting)
    }

    pub(super) fn set_mirroring(&self, git: &Git, is_mirror: bool) -> Result<()> {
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
            let key = format!("remote.{}.fetch", self.remote);
            let branches = format!("+refs/heads/*:refs/remotes/{}/*", self.remote);
            git.run(&["config", "--replace-all", &key, &branches])?;
        }
        Ok(())
    }

    pub(super) fn set_remotes(&self, git: &Git) -> Result<()> {
        let config = Config::read(git, &self.own_file("config"))?;
        for (name, url) in &self.sources {
            let verb = match config.url(name) {
                Some(known) if is_same_url(known, url) => continue,
                Some(_) => "set-url",
                None => "add",
            };
            git.run(&["remote", verb, "--", name, git.name_for(url)])?;
            self.store_url(git, url)?;
            git.reaching(url)?.run(&["fetch", name])?;
        }
        Ok(())
    }

    /// After git has written the URL's name in the repository's settings.
    pub(super) fn store_url(&self, git: &Git, url: &str) -> Result<()> {
        if git.name_for(url) != STAND_IN {
            return Ok(());
        }
        let path = self.own_file("config");
        let config = read(&path)?.unwrap_or_default();
        let config = str::from_utf8(&config).map_err(|_| error!("{path} is not UTF-8"))?;
        save(&path, secret_url::filled_in(config, url).as_bytes())
    }

    pub(super) fn set_hooks(&self, git: &Git) -> Result<()> {
        match self.skips_hooks {
            Some(true) => git.run(&["config", "--local", "core.hooksPath", NO_HOOKS]).map(drop),
            Some(false) if self.config.get("core.hookspath") == Some(NO_HOOKS) => {
                git.run(&["config", "--local", "--unset-all", "core.hooksPath"]).map(drop)
            }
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

    pub(super) fn require_known(&self, git: &Git, revision: &str) -> Result<()> {
        if self.remote_branch(git, revision)?.is_none() && git.commit(revision)?.is_none() {
            fail!("{revision} is not a local or remote ref");
        }
        Ok(())
    }

    pub(super) fn check_out(
        &self,
        cx: &Context,
        git: &Git,
        step: Step,
        revision: &str,
    ) -> Result<()> {
        let is_local = git.commit(&format!("refs/heads/{revision}"))?.is_some();
        let run = |words: &[&str]| self.rewrite(cx, git, step, words);
        match self.remote_branch(git, revision)? {
            Some(theirs) if !is_local => {
                run(&["checkout", "--force", "-b", revision, "--track", &theirs])
            }
            _ => run(&["checkout", "--force", revision, "--"]),
        }
    }

    /// Checks the revision out, and if it is a branch of the remote's, goes to where that is.
    fn move_to(&self, cx: &Context, git: &Git, step: Step, revision: &str) -> Result<()> {
        self.check_out(cx, git, step, revision)?;
        let Some(theirs) = self.remote_branch(git, revision)? else { return Ok(()) };
        if !self.sources.is_empty() {
            return self.rewrite(cx, git, step, &["reset", "--hard", &theirs]);
        }
        // Without a source, the module keeps the branch's own commits.
        if self.wanted == Some(State::Latest) {
            self.rewrite(cx, git, step, &["merge", "--ff-only", &theirs])?;
        }
        Ok(())
    }

    /// Fetches, and moves to where the remote has the revision.
    fn update(&self, cx: &Context, git: &Git, revision: Option<&str>) -> Result<()> {
        if self.state.is_bare() && self.wanted != Some(State::Latest) {
            fail!(
                "{} is a bare repository, so it can have no revision; ensure => latest converts it",
                self.path
            );
        }
        if !self.sources.is_empty() || self.config.url(&self.remote).is_some() {
            self.online(git)?.run(&["fetch", "--tags", "--force", &self.remote])?;
        }
        let Some(revision) = revision else { return Ok(()) };
        self.require_known(git, revision)?;
        self.warn_of_hooks(cx);
        let stashes = self.keeps_changes
            && !git.run(&["status", "--porcelain", "--untracked-files=no"])?.is_empty();
        if stashes {
            self.put_edits_aside(cx, git)?;
            let moved = self.move_to(cx, git, Step::Stashed, revision);
            moved.and(self.end_checkout(cx, git, Step::Stashed))?;
        } else {
            self.move_to(cx, git, Step::CheckingOut, revision)?;
            self.begin(cx, Step::Finishing)?;
        }
        self.update_submodules(git)
    }

    pub(super) fn update_submodules(&self, git: &Git) -> Result<()> {
        if self.submodules && Path::new(&self.path).join(".gitmodules").exists() {
            // git takes a submodule at the right commit for checked out, though it has no files.
            if self.left.is_some() {
                git.run(&["submodule", "foreach", "--recursive", CHECK_OUT_IF_NEW])?;
            }
            git.run(&["submodule", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }
}
