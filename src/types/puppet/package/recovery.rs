//! Putting right what an earlier run left unfinished in dpkg's database.
//!
//! One marker stands while a command may be running dpkg, and another while a hold is lifted.
//! Without the first, an interrupted dpkg is an administrator's, who may want a look at it.

use std::rc::Rc;

use super::database::{Entry, Found, Step};
use super::dpkg::{self, Dpkg, unattended};
use super::job::{Job, PACKAGE_LOCK};
use super::provider::Tool;
use super::spec::Mark;
use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::process::{Command, Output, which};
use crate::resource::{Cache, Context};
use crate::types::shared::unfinished::Unfinished;

const APT_REFUSAL: &str = "dpkg was interrupted";

const LEFT: Cache<Left> = Cache::named("dpkg's unfinished work");

/// What the markers tell of, and is still to be done.
struct Left {
    run: Option<DpkgRun>,
    hold: Option<LiftedHold>,
}

/// Its note is `FLAG\nREFERENCE`.
struct DpkgRun {
    config_files_flag: &'static str,
    resource: String,
}

/// Its note is `NAME\nVERSION\nREFERENCE`.
struct LiftedHold {
    name: String,
    version: String,
    resource: String,
}

fn run_marker<'a>(cx: &Context<'a>) -> Unfinished<'a> {
    Unfinished::of(cx, "running", "dpkg")
}

fn hold_marker<'a>(cx: &Context<'a>) -> Unfinished<'a> {
    Unfinished::of(cx, "unholding", "dpkg")
}

impl DpkgRun {
    fn parse(note: &str) -> Self {
        let (flag, resource) = note.split_once('\n').unwrap_or_default();
        let config_files_flag = dpkg::config_files_flag(flag == dpkg::config_files_flag(true));
        Self { config_files_flag, resource: resource.into() }
    }
}

impl LiftedHold {
    fn parse(note: &str) -> Self {
        let mut lines = note.splitn(3, '\n').map(String::from);
        let mut next = || lines.next().unwrap_or_default();
        Self { name: next(), version: next(), resource: next() }
    }

    /// The package, if it is to be held again. An install that reached another version uses up the
    /// hold.
    fn owed(&self, job: &Job) -> Result<Option<Found>> {
        let database = Dpkg.database(job)?;
        let is_owed =
            |it: &&Found| !it.is_held && (!it.is_installed() || it.version() == self.version);
        Ok(dpkg::find(&database, &self.name, false).filter(is_owed).cloned())
    }
}

fn is_broken(job: &Job) -> Result<bool> {
    Ok(dpkg::has_journal() || Dpkg.database(job)?.all().iter().any(|it| it.unfinished.is_some()))
}

/// What `pick` makes of each unfinished package.
fn unfinished(job: &Job, pick: &dyn Fn(&str, &Step) -> Option<String>) -> Result<Vec<String>> {
    let database = Dpkg.database(job)?;
    let picked = |it: &Entry| pick(&it.package.name, it.unfinished.as_ref()?);
    Ok(database.all().iter().filter_map(picked).collect())
}

/// A marker whose work did end well, after the agent's death, is dropped.
fn left(job: &Job) -> Result<Rc<Left>> {
    let cx = job.cx;
    cx.host.caches.until_change(&LEFT, "", || {
        let forget = |marker: Unfinished| {
            if !cx.noop {
                marker.finish();
            }
        };
        let mut run = run_marker(cx).left()?.as_deref().map(DpkgRun::parse);
        if run.is_some() && !is_broken(job)? {
            forget(run_marker(cx));
            run = None;
        }
        let mut hold = hold_marker(cx).left()?.as_deref().map(LiftedHold::parse);
        if let (None, Some(lifted)) = (&run, &hold)
            && lifted.owed(job)?.is_none()
        {
            forget(hold_marker(cx));
            hold = None;
        }
        Ok(Left { run, hold })
    })
}

/// Whether this resource must see to something that was left, even if its package is in sync. That
/// falls to the resource that began the work, so that the right subscribers hear of it, or to any
/// if that one is gone.
pub fn is_owed(job: &Job) -> Result<bool> {
    let left = left(job)?;
    let falls_to_this = |resource: &String| {
        *resource == *job.cx.declaration.reference || job.cx.catalog.resolve(resource).is_none()
    };
    let runs = left.run.iter().map(|run| &run.resource);
    Ok(runs.chain(left.hold.iter().map(|hold| &hold.resource)).any(falls_to_this))
}

/// False if nothing was left.
pub fn recover(job: &Job) -> Result<bool> {
    let left = left(job)?;
    let mut repaired = Ok(());
    if let Some(run) = &left.run {
        repaired = repair(job, run)
            .doing(|| "Could not finish what an earlier run left dpkg doing; see 'dpkg --audit'");
    }
    if let Some(hold) = left.hold.as_ref().filter(|_| !dpkg::has_journal()) {
        if let Some(package) = hold.owed(job)? {
            job.change(dpkg::selection(&package, Mark::Hold))?;
            job.cx.log(Level::Notice, format_args!("Put back the hold on {}", package.name));
        }
        hold_marker(job.cx).finish();
    }
    repaired.map(|()| left.run.is_some() || left.hold.is_some())
}

/// A step that fails may be made good by a later one, so only the last one's error counts.
fn repair(job: &Job, run: &DpkgRun) -> Result<()> {
    job.cx.log(Level::Notice, "Finishing what an earlier run left dpkg doing");
    let flag = run.config_files_flag;
    // A package that is to go is not configured first: its script may be what hung.
    let unwanted = Dpkg.find(job)?.filter(|_| job.spec.ensure.is_removal()).map(|it| it.name);
    let leaving = unfinished(job, &|name, step| {
        (*step == Step::Removing || unwanted.as_deref() == Some(name)).then(|| name.into())
    })?;
    if !leaving.is_empty() {
        let remove = unattended("dpkg").args(["--force-remove-reinstreq", "--remove"]);
        job.change(remove.args(leaving)).map(drop).unwrap_or_else(|cause| job.warn(cause));
    }
    let mut repaired = job.change(unattended("dpkg").args([flag, "--configure", "-a"]));
    // Only apt can fetch a package that is half unpacked, or a dependency that is still missing.
    if !dpkg::has_journal() && is_broken(job)? && which("apt-get").is_some() {
        let flag = format!("DPkg::Options::={flag}");
        let apt = || unattended("apt-get").args(["-q", "-y", "-o", &flag, "--no-remove"]);
        repaired = job.change(apt().args(["--fix-broken", "install"]));
        // That passes over a half-unpacked package whose version is still on offer.
        let half_unpacked = unfinished(job, &|name, step| match step {
            Step::Unpacking(version) => Some(format!("{name}={version}")),
            _ => None,
        })?;
        if !half_unpacked.is_empty() {
            repaired = job.change(apt().args(["--reinstall", "install"]).args(half_unpacked));
        }
    }
    repaired?;
    // What is still unfinished after that, no further try would mend.
    run_marker(job.cx).finish();
    Ok(())
}

fn is_refusal(output: &Output) -> bool {
    [&output.stdout, &output.stderr]
        .iter()
        .any(|said| String::from_utf8_lossy(said).contains(APT_REFUSAL))
}

/// A dpkg that is at work has a journal too. apt tells the two apart, once it has the lock.
fn refuse_if_interrupted(job: &Job) -> Result<()> {
    if !dpkg::has_journal() || which("apt-get").is_none() {
        return Ok(());
    }
    if !is_refusal(&job.run(&Command::new("apt-get").args(["-q", "check"]))?) {
        return Ok(());
    }
    if run_marker(job.cx).left()?.is_some() {
        fail!("{APT_REFUSAL} in a run of this agent, and is not yet put right");
    }
    fail!("{APT_REFUSAL}, and not in a run of this agent; run 'dpkg --configure -a'")
}

/// [`Job::change`], for a command that is or may start dpkg.
pub fn change(job: &Job, command: Command) -> Result<()> {
    refuse_if_interrupted(job)?;
    let marker = run_marker(job.cx);
    let flag = dpkg::config_files_flag(job.spec.replaces_config_files);
    let note = format!("{flag}\n{}", job.cx.declaration.reference);
    let was_marked = marker.left()?.is_some();
    // For each attempt, so that no marker stands while another's dpkg has the lock.
    let attempt = |command: &Command| {
        // Removing a package may be what frees a full disk, and dpkg's own state hides nothing.
        marker.begin(&note).unwrap_or_else(|cause| job.warn(cause));
        let output = command.run()?;
        let never_began = is_refusal(&output) || (PACKAGE_LOCK.is_locked_out)(&output);
        let has_ended = output.code().is_some() && !dpkg::has_journal();
        if !was_marked && (output.succeeded() || never_began || has_ended) {
            marker.finish();
        }
        Ok(output)
    };
    job.change_by(command, &attempt).map(drop)
}

/// Lifts a hold. The next run puts it back, unless [`settle_hold`] is called.
pub fn lift_hold(job: &Job, found: &Found) -> Result<()> {
    let note = format!("{}\n{}\n{}", found.name, found.version(), job.cx.declaration.reference);
    refuse_if_interrupted(job)?;
    hold_marker(job.cx).begin(&note)?;
    Dpkg.mark(job, found, Mark::None)
}

pub fn settle_hold(job: &Job) {
    hold_marker(job.cx).finish();
}
