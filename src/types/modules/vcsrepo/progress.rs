//! Changes that failed or were killed halfway, and what the next run does about them.
//!
//! Half a clone has its remote's URL, and a checkout is at its revision before its submodules are
//! there, so both would pass for done. The step at hand is therefore kept on record.

use std::io;
use std::path::Path;

use super::Repository;
use super::git::Git;
use crate::base::error::{Doing, Result, fail};
use crate::resource::Context;
use crate::sys::files;
use crate::sys::place::{FileKind, Place};
use crate::types::shared::unfinished::Unfinished;

/// The property that is out of sync while a step is left.
pub const PROPERTY: &str = "checkout";
/// Added to the path of a repository that is moved out of the way.
pub const CONVERTING: &str = ".poppet-converting";
pub const REMOVING: &str = ".poppet-removing";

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
        self.work(cx).begin(step.name())
    }

    pub(super) fn step_left(&self, cx: &Context) -> Result<Option<Step>> {
        let Some(note) = self.work(cx).left()? else { return Ok(None) };
        let step = Step::ALL.into_iter().find(|step| step.name() == note);
        match step.unwrap_or(Step::Finishing) {
            Step::Cloning if !self.is_half_cloned(cx)? => Ok(Some(Step::Finishing)),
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
        if !self.is_bare_on_disk() {
            return Ok(!exists(&self.own_file("index"))?);
        }
        if !exists(&self.own_file("objects"))? {
            return Ok(false);
        }
        Ok(self.setup.git(cx, &self.path)?.run(&["for-each-ref", "--count=1"])?.is_empty())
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

    /// Makes the files those of `HEAD` again, so that any change can start from there.
    pub(super) fn repair(&self, cx: &Context, git: &Git, step: Step) -> Result<()> {
        if matches!(step, Step::Cloning | Step::Finishing) {
            return Ok(());
        }
        remove_at(&self.own_file("index.lock"))?;
        let is_bare = self.is_bare_on_disk();
        if step == Step::Converting {
            git.run(&["config", "--local", "core.bare", if is_bare { "true" } else { "false" }])?;
        }
        if !is_bare && git.commit("HEAD")?.is_some() {
            git.run(&["reset", "--hard", "HEAD"])?;
        }
        self.begin(cx, Step::Finishing)?;
        if step == Step::Stashed {
            git.run(&["stash", "pop"])?;
        }
        Ok(())
    }
}

fn exists(path: &str) -> Result<bool> {
    let found =
        files::look(Path::new(path), false).doing(|| format!("Could not look at {path}"))?;
    Ok(found.is_some())
}

pub fn remove_at(path: &str) -> Result<()> {
    Place::of(Path::new(path))
        .and_then(|place| remove_whole(&place))
        .doing(|| format!("Could not remove {path}"))
}
