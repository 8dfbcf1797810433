//! Changes that failed or were killed halfway, and what the next run does about them.
//!
//! Half a clone has its remote's URL, and a checkout is at its revision before its submodules are
//! there, so both would pass for done. The step at hand is therefore kept on record.
//!
//! Someone may have worked in the repository since, so the record alone never destroys anything.

use std::io;
use std::path::Path;

use super::Repository;
use super::git::Git;
use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::Context;
use crate::sys::files;
use crate::sys::place::{FileKind, Place, Stat};
use crate::types::shared::unfinished::Unfinished;

/// The property that is out of sync while a step is left.
pub const PROPERTY: &str = "checkout";
/// Added to the path of a repository that is moved out of the way.
pub const CONVERTING: &str = ".poppet-converting";
pub const REMOVING: &str = ".poppet-removing";
/// The messages of our entries in the stash.
const KEPT_EDITS: &str = "poppet: edits that wait for a checkout";
const FOUND_EDITS: &str = "poppet: files found in an unfinished checkout";

/// All that `git clone --bare` makes.
const BARE_ENTRIES: [&str; 10] = [
    "branches",
    "description",
    "hooks",
    "info",
    "refs",
    "shallow",
    "packed-refs.lock",
    "objects",
    "HEAD",
    "config",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Cloning,
    Converting,
    CheckingOut,
    /// As `CheckingOut`, while the user's edits wait in the stash.
    Stashed,
    /// The files are whole. Submodules and owners may not be.
    Finishing,
}

impl Step {
    const ALL: [Self; 5] =
        [Self::Cloning, Self::Converting, Self::CheckingOut, Self::Stashed, Self::Finishing];

    fn name(self) -> &'static str {
        match self {
            Self::Cloning => "cloning",
            Self::Converting => "converting",
            Self::CheckingOut => "checking out",
            Self::Stashed => "stashed",
            Self::Finishing => "finishing",
        }
    }
}

/// Whatever is there, if anything is.
pub fn remove_whole(place: &Place) -> io::Result<()> {
    match place.stat()? {
        Some(stat) if stat.kind == FileKind::Directory => place.remove_tree(),
        Some(_) => place.remove(),
        None => Ok(()),
    }
}

impl Repository {
    pub(super) fn work<'a>(&'a self, cx: &Context<'a>) -> Unfinished<'a> {
        Unfinished::of(cx, "vcsrepo", &self.path)
    }

    pub(super) fn begin(&self, cx: &Context, step: Step) -> Result<()> {
        self.work(cx).begin(&self.note(step)?)
    }

    /// The step, and when git last logged the end of a checkout, reset or commit.
    fn note(&self, step: Step) -> Result<String> {
        let log = look(&self.own_file("logs/HEAD"))?;
        Ok(format!("{}\n{}", step.name(), log.map(|it| it.mtime.iso()).unwrap_or_default()))
    }

    /// Runs a command that writes the files, as a part of this step.
    pub(super) fn rewrite(
        &self,
        cx: &Context,
        git: &Git,
        step: Step,
        words: &[&str],
    ) -> Result<()> {
        self.begin(cx, step)?;
        if let Err(cause) = git.run(words) {
            // git logs a checkout even if it could not write every file.
            return self.begin(cx, step).and(Err(cause));
        }
        Ok(())
    }

    pub(super) fn step_left(&self, cx: &Context) -> Result<Option<Step>> {
        let Some(note) = self.work(cx).left()? else { return Ok(None) };
        let step = Step::ALL.into_iter().find(|step| note.lines().next() == Some(step.name()));
        match step.unwrap_or(Step::Finishing) {
            Step::Cloning if !self.is_half_cloned(cx)? => Ok(Some(Step::CheckingOut)),
            Step::Converting if self.has_beside(CONVERTING)? => fail!(
                "An earlier run ended while it converted the repository, which is now in \
                 {0}{CONVERTING}; move that to {0}/.git, or in the place of {0}",
                self.path
            ),
            step => Ok(Some(step)),
        }
    }

    pub(super) fn has_beside(&self, suffix: &str) -> Result<bool> {
        exists(&format!("{}{suffix}", self.path))
    }

    /// Whether there is a repository that holds nothing yet. One that someone has made there since
    /// is theirs.
    fn is_half_cloned(&self, cx: &Context) -> Result<bool> {
        let is_bare = self.is_bare_on_disk();
        if !is_bare && exists(&self.own_file("index"))? {
            return Ok(false);
        }
        if !exists(&self.own_file("objects"))? {
            let top = look(&format!("{}/.git", self.path))?;
            return Ok(top.is_some_and(|it| it.kind == FileKind::Directory));
        }
        // A clone makes its own branch last.
        let refs = if is_bare { "refs" } else { "refs/heads" };
        Ok(self.setup.git(cx, &self.path)?.run(&["for-each-ref", "--count=1", refs])?.is_empty())
    }

    pub(super) fn clear_half_clone(&self, cx: &Context) -> Result<()> {
        if self.is_half_cloned(cx)? {
            let names = if self.is_bare_on_disk() { &BARE_ENTRIES[..] } else { &[".git"] };
            for name in names {
                remove_at(&format!("{}/{name}", self.path))?;
            }
        }
        self.work(cx).finish();
        Ok(())
    }

    /// Makes the files whole again, so that any change can start from there.
    pub(super) fn repair(&self, cx: &Context, git: &Git, step: Step) -> Result<()> {
        if matches!(step, Step::Cloning | Step::Finishing) {
            return Ok(());
        }
        let is_bare = self.is_bare_on_disk();
        if step == Step::Converting {
            git.run(&["config", "--local", "core.bare", if is_bare { "true" } else { "false" }])?;
        }
        if is_bare || git.commit("HEAD")?.is_none() {
            return self.begin(cx, Step::Finishing);
        }
        // If git has logged more since, or the edits have left the stash, it has been dealt with.
        let is_as_left = self.work(cx).left()? == Some(self.note(step)?)
            && (step != Step::Stashed || kept_edits(git)?.is_some());
        if is_as_left || !exists(&self.own_file("index"))? {
            self.restore_files(cx, git).or_else(|cause| self.begin(cx, step).and(Err(cause)))?;
        }
        self.end_checkout(cx, git, step)
    }

    /// Makes the files those of `HEAD`. What git half wrote cannot be told from someone's edits.
    fn restore_files(&self, cx: &Context, git: &Git) -> Result<()> {
        remove_at(&self.own_file("index.lock"))?;
        if !exists(&self.own_file("index"))? {
            git.run(&["read-tree", "HEAD"])?;
        }
        if !git.run(&["diff", "--name-only", "--diff-filter=AMTU", "HEAD", "--"])?.is_empty() {
            stash(git, FOUND_EDITS)?;
            let words = "An earlier checkout was left unfinished. The files that differed from \
                         HEAD are in the stash; see 'git stash list'";
            cx.log(Level::Warning, words);
        }
        git.run(&["reset", "--hard", "HEAD"]).map(drop)
    }

    pub(super) fn put_edits_aside(&self, cx: &Context, git: &Git) -> Result<()> {
        self.begin(cx, Step::Stashed)?;
        stash(git, KEPT_EDITS)
    }

    pub(super) fn end_checkout(&self, cx: &Context, git: &Git, step: Step) -> Result<()> {
        let entry = if step == Step::Stashed { kept_edits(git)? } else { None };
        let restored = entry.map(|entry| git.run(&["stash", "pop", &entry])).transpose();
        // After a conflict the edits stay in the stash, and are for their owner to take out.
        self.begin(cx, Step::Finishing).and(restored.map(drop))
    }
}

fn stash(git: &Git, message: &str) -> Result<()> {
    let author = ["-c", "user.name=poppet", "-c", "user.email=poppet@localhost"];
    git.run(&[&author[..], &["stash", "save", message]].concat()).map(drop)
}

/// The name of their entry in the stash.
fn kept_edits(git: &Git) -> Result<Option<String>> {
    let listing = git.run(&["stash", "list", "--format=%gd %gs"])?;
    let line = listing.lines().find(|line| line.ends_with(KEPT_EDITS));
    Ok(line.and_then(|line| line.split(' ').next()).map(Into::into))
}

fn look(path: &str) -> Result<Option<Stat>> {
    files::look(Path::new(path), false).doing(|| format!("Could not look at {path}"))
}

fn exists(path: &str) -> Result<bool> {
    Ok(look(path)?.is_some())
}

pub fn remove_at(path: &str) -> Result<()> {
    Place::of(Path::new(path))
        .and_then(|place| remove_whole(&place))
        .doing(|| format!("Could not remove {path}"))
}
