//! `watch`: noticing between runs that a managed path has changed, and having it repaired.
//!
//! The daemon knows no catalog, only a [`Roll`] of paths with their stamps, which each process that
//! it forks writes anew. inotify merely says when to compare those. So a lost event costs nothing,
//! nothing need be watched while a run is under way, and where the kernel gives no more watches, a
//! timer does as well.

mod net;
mod strays;

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use net::Net;
use strays::Known;

use super::job::Job;
use crate::base::error::{Doing, Result};
use crate::log;
use crate::run::repair::{Change, Upkeep};
use crate::run::{Handover, Verdict};
use crate::settings::Settings;
use crate::state::watched::{Aspect, Claim, Entry, Held, Moment, Roll, Stamp, Struggle};
use crate::sys::changes::file_in_memory;
use crate::sys::lock::PidLock;
use crate::sys::wait::{self, Watch};

/// A change often comes in steps, as when an editor moves the old file away first.
const TIME_TO_SETTLE: Duration = Duration::from_millis(150);
/// Events are read no more often than this, however busy a directory is.
const BETWEEN_READS: Duration = Duration::from_millis(100);
const BETWEEN_TRIES_FOR_THE_LOCK: Duration = Duration::from_millis(250);
/// For paths that could not be watched.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

pub struct Watcher {
    roll: Roll,
    /// What the process that is at work writes.
    next_roll: Option<Roll>,
    uncached_catalog: File,
    /// The cached catalog and the record of its run, as they were when the list was made.
    origin: Option<[Stamp; 2]>,
    net: Option<Net>,
    /// The places in the list of paths that were heard being written. A stamp can miss that, where
    /// times are coarse or the write came through a mapping.
    written: Vec<bool>,
    /// What a [`Moment`] counts from.
    epoch: Instant,
    /// Of repairs as a whole, which fail when the catalog cannot be used or their process dies.
    struggle: Struggle,
    next_look: Option<Instant>,
    deaf_until: Option<Instant>,
    /// A long list is gone through less often, so that this never takes much of a processor.
    no_look_before: Instant,
    has_warned_of_gap: bool,
    announced_count: Option<usize>,
}

fn origin_paths(settings: &Settings) -> [PathBuf; 2] {
    [settings.cached_catalog(&settings.node_name_value.0), Held::path(settings)]
}

fn origin(settings: &Settings) -> [Stamp; 2] {
    origin_paths(settings).map(|path| Stamp::of(&path))
}

impl Watcher {
    /// Starts or ends the watching, as the settings now say.
    pub fn follow(watcher: &mut Option<Self>, settings: &Settings) {
        if !settings.watch {
            *watcher = None;
        } else if watcher.is_none() {
            match Self::new() {
                Ok(new) => *watcher = Some(new),
                Err(cause) => log::warning(format_args!(
                    "Could not watch files: {cause}; drift waits for the next run"
                )),
            }
        }
    }

    fn new() -> Result<Self> {
        Ok(Self {
            roll: Roll::new()?,
            next_roll: None,
            uncached_catalog: file_in_memory()?,
            origin: None,
            net: None,
            written: Vec::new(),
            epoch: Instant::now(),
            struggle: Struggle::default(),
            next_look: Some(Instant::now()),
            deaf_until: None,
            no_look_before: Instant::now(),
            has_warned_of_gap: false,
            announced_count: None,
        })
    }

    /// What to sleep on, and for how long at most.
    pub fn interests(&self) -> (Vec<Watch>, Option<Instant>) {
        let watches = self.net.as_ref().filter(|_| self.deaf_until.is_none()).map(Net::watches);
        (watches.unwrap_or_default(), wait::earliest([self.next_look, self.deaf_until]))
    }

    /// For each time that the daemon wakes with nothing under way.
    pub fn due_job(&mut self, settings: &Settings) -> Option<Job> {
        if self.deaf_until.is_none() || wait::has_passed(self.deaf_until) {
            self.listen();
        }
        if !wait::has_passed(self.next_look) {
            return None;
        }
        let is_due = self.look(settings);
        let is_outdated = self.origin != Some(origin(settings));
        // The end of --disable is heard of like any other change.
        if !is_outdated && (!is_due || settings.agent_disabled_lockfile.exists()) {
            return None;
        }
        if PidLock::holder(&settings.agent_catalog_run_lockfile).is_some() {
            self.look_within(BETWEEN_TRIES_FOR_THE_LOCK);
            return None;
        }
        Some(if is_outdated { Job::Survey } else { Job::Repair })
    }

    fn look_within(&mut self, wait: Duration) {
        self.look_by((Instant::now() + wait).max(self.no_look_before));
    }

    fn look_by(&mut self, time: Instant) {
        self.next_look = wait::earliest([self.next_look, Some(time)]);
    }

    fn listen(&mut self) {
        let heard = self.net.as_ref().map(Net::listen).unwrap_or_default();
        self.deaf_until = if heard.has_any { wait::after(BETWEEN_READS) } else { None };
        if heard.matters {
            self.look_within(TIME_TO_SETTLE);
        }
        for place in heard.written {
            let place = place as usize;
            self.written.resize(self.written.len().max(place + 1), false);
            self.written[place] = true;
        }
    }

    fn now(&self) -> Moment {
        self.epoch.elapsed().as_millis() as Moment
    }

    /// How a path has changed, if it has, and when it may be repaired.
    fn change_of(&self, place: usize, entry: &Entry, known: &Known) -> Option<(Change, Moment)> {
        let Entry { claim, struggle, .. } = entry;
        if claim.aspect == Aspect::Nothing {
            return None;
        }
        let strays = known.strays_in(claim);
        let has_changed = self.written.get(place) == Some(&true)
            || (strays != 0 && strays != entry.strays)
            || !entry.stamp.matches(Stamp::of(&claim.path), claim.aspect);
        let due = if has_changed { struggle.rests_until } else { struggle.retry()? };
        let change = Change { path: claim.path.clone(), strays, is_retry: !has_changed };
        Some((change, due.max(self.struggle.retry().unwrap_or(0))))
    }

    /// Sets all watches afresh. True if a repair is due.
    fn look(&mut self, settings: &Settings) -> bool {
        self.listen();
        // The old watches count against the limit for as long as they last.
        (self.net, self.next_look, self.deaf_until) = (None, None, None);
        let (started, now, mut net) = (Instant::now(), self.now(), Net::new());
        for path in origin_paths(settings).iter().chain([&settings.agent_disabled_lockfile]) {
            net.add(&Claim::on_content(path), None);
        }
        let known = Known::of(&self.roll);
        let (mut count, mut earliest) = (0, None);
        for (place, entry) in self.roll.entries().enumerate() {
            if entry.claim.aspect == Aspect::Nothing {
                continue;
            }
            count += 1;
            let look = || self.change_of(place, &entry, &known);
            // One that is resting and has changed again need not be heard from meanwhile.
            let is_resting = now < entry.struggle.rests_until;
            let mut change = if is_resting { look().filter(|(it, _)| !it.is_retry) } else { None };
            if change.is_none() {
                net.add(&entry.claim, Some(place as u32));
                change = look();
            }
            if let Some((_, due)) = change {
                earliest = Some(due.min(earliest.unwrap_or(due)));
            }
        }
        self.keep(net, count, started.elapsed());
        match earliest {
            Some(due) if due <= now => return true,
            Some(due) => self.look_by(self.epoch + Duration::from_millis(due)),
            None => {}
        }
        false
    }

    fn due_changes(&self) -> Vec<Change> {
        let (known, now, mut changes) = (Known::of(&self.roll), self.now(), Vec::new());
        for (place, entry) in self.roll.entries().enumerate() {
            if let Some((change, due)) = self.change_of(place, &entry, &known)
                && due <= now
            {
                changes.push(change);
            }
        }
        changes
    }

    fn keep(&mut self, net: Net, count: usize, look_took: Duration) {
        self.no_look_before = Instant::now() + look_took * 3;
        if let Some(cause) = &net.gap {
            self.look_within(BETWEEN_LOOKS.max(look_took * 20));
            if !self.has_warned_of_gap {
                log::warning(format_args!(
                    "Could not watch every managed path: {cause}. Looking at them every second \
                     instead"
                ));
            }
        }
        self.has_warned_of_gap = net.gap.is_some();
        self.net = Some(net);
        if self.roll.is_written() && self.announced_count.replace(count) != Some(count) {
            log::info(format_args!("Watching {count} managed paths"));
        }
    }

    /// Before the daemon forks. With no watches, the new process inherits none, and its own
    /// writes are not heard.
    pub fn prepare(&mut self, job: Job, settings: &Settings) {
        self.listen();
        (self.net, self.deaf_until) = (None, None);
        if job == Job::Survey {
            let now = origin(settings);
            // A run by hand has cached a catalog that is newer than the one in memory.
            if self.origin.is_some_and(|former| former[0] != now[0]) {
                let _ = self.uncached_catalog.set_len(0);
            }
            self.origin = Some(now);
        }
        let made = Roll::new().doing(|| "Could not list the paths to watch");
        self.next_roll = made.map_err(log::warning).ok();
    }

    /// In the forked process.
    pub fn work(self, job: Job, settings: &Settings) -> Result<Verdict> {
        let changes = if job == Job::Repair { self.due_changes() } else { Vec::new() };
        let Some(roll) = self.next_roll else { return job.work(settings, None) };
        let handover =
            Handover { former: self.roll, roll, uncached_catalog: self.uncached_catalog };
        if !job.is_upkeep() {
            handover.expect();
            return job.work(settings, None);
        }
        let upkeep = Upkeep { settings, handover, epoch: self.epoch };
        if job == Job::Survey {
            upkeep.survey().doing(|| "Could not list the paths to watch")?;
        } else if !changes.is_empty() {
            return upkeep.repair(&changes).doing(|| "Could not repair drift");
        }
        Ok(Verdict(0))
    }

    /// Once that process has ended, or could not start. `verdict` is `None` unless it ended itself.
    pub fn conclude(&mut self, job: Job, verdict: Option<Verdict>, settings: &Settings) {
        self.next_look = Some(Instant::now());
        match self.next_roll.take().filter(|roll| verdict.is_some() && roll.is_written()) {
            Some(roll) => {
                (self.roll, self.written, self.struggle) = (roll, Vec::new(), Struggle::default());
                if job == Job::Run {
                    self.origin = Some(origin(settings));
                }
            }
            None if job != Job::Repair => {}
            None if verdict == Some(Verdict(0)) => {
                self.next_look = wait::after(BETWEEN_TRIES_FOR_THE_LOCK)
            }
            None => self.struggle.note_failure(self.now()),
        }
    }
}
