//! The pieces of work that get a process of their own, and doing them without a daemon.

use std::time::{Duration, Instant};

use super::child::{self, Outcome};
use super::schedule;
use crate::base::error::{Doing, Result, error, fail};
use crate::client::{self, ssldir};
use crate::run::{self, Verdict};
use crate::settings::Settings;
use crate::sys::lock::PidLock;
use crate::sys::signals::LAST_WORDS;
use crate::sys::{daemon, supervise, wait};
use crate::{log, state};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    /// Getting a certificate, which has been waited for since then. `runtimeout` does not cover
    /// that wait.
    Enrol(Instant),
    Run,
    /// The failed report of a run that this signal ended.
    ReportDeath(i32),
    /// These two are the watcher's: listing the paths to watch, and repairing those that changed.
    Survey,
    Repair,
}

impl Job {
    /// `None` while the agent is disabled.
    pub fn due(settings: &Settings, waiting_since: Option<Instant>) -> Result<Option<Self>> {
        if let Some(reason) = state::disabled_reason(settings)? {
            // A single run fails for it, and a failure must not be silent.
            log::at(
                if settings.onetime { log::Level::Warning } else { log::Level::Notice },
                format_args!(
                    "Skipping run of Puppet configuration client; administratively disabled \
                     (Reason: '{reason}');\nUse 'puppet agent --enable' to re-enable."
                ),
            );
            return Ok(None);
        }
        Ok(Some(if ssldir::is_enrolled(settings) {
            Self::Run
        } else {
            Self::Enrol(waiting_since.unwrap_or_else(Instant::now))
        }))
    }

    /// It comes between runs, and is none itself.
    pub fn is_upkeep(self) -> bool {
        matches!(self, Self::Survey | Self::Repair)
    }

    /// For a process that is started afresh.
    pub fn errand(self) -> String {
        match self {
            Self::Enrol(since) => format!("enrol {}", since.elapsed().as_secs()),
            Self::Run => "run".into(),
            Self::ReportDeath(signal) => format!("report {signal}"),
            Self::Survey | Self::Repair => "watch".into(),
        }
    }

    fn from_errand(errand: &str) -> Option<Self> {
        match errand.split_once(' ') {
            Some(("enrol", waited)) => Instant::now()
                .checked_sub(Duration::from_secs(waited.parse().ok()?))
                .map(Self::Enrol),
            Some(("report", signal)) => signal.parse().ok().map(Self::ReportDeath),
            _ => (errand == "run").then_some(Self::Run),
        }
    }

    pub fn limit(self, settings: &Settings) -> Option<Duration> {
        settings.runtimeout.nonzero().filter(|_| !matches!(self, Self::Enrol(_)))
    }

    pub fn work(self, settings: &Settings, job_id: Option<&str>) -> Result<Verdict> {
        match (self, settings.onetime) {
            (Self::Enrol(_), true) => {
                let interval = if settings.is_given_as_flag("waitforcert") {
                    settings.waitforcert
                } else {
                    Duration::ZERO
                };
                client::wait_for_certificate(settings, interval).map(|()| Verdict(0))
            }
            // The daemon does the waiting between tries, so that it can take new settings
            // meanwhile.
            (Self::Enrol(since), false) => {
                client::ask_for_certificate(settings, settings.waitforcert, since)
                    .map(|_| Verdict(0))
            }
            (Self::Run, is_single) => {
                if !is_single {
                    outlast_orphan(settings)?;
                }
                run::agent(settings, job_id).map(child::with_log_checked)
            }
            (Self::ReportDeath(signal), _) => {
                Ok(run::crash::report_death(settings, "agent", signal))
            }
            (Self::Survey | Self::Repair, _) => fail!("There is no list of paths to watch"),
        }
    }
}

/// A killed daemon's run holds the lock while it ends. The next daemon must not lose a whole
/// interval to that.
fn outlast_orphan(settings: &Settings) -> Result<()> {
    let deadline = wait::after(Duration::from_secs(LAST_WORDS.into()));
    while PidLock::holder(&settings.agent_catalog_run_lockfile).is_some()
        && !wait::has_passed(deadline)
    {
        wait::sleep(Duration::from_millis(200)).doing(|| "The run did not start")?;
    }
    Ok(())
}

/// Does not return in a process that was started for a job.
pub fn do_any_errand(settings: &Settings, job_id: Option<&str>) {
    if let Some(errand) = supervise::errand() {
        let job = Job::from_errand(&errand)
            .ok_or_else(|| error!("'{errand}' is no job that this version knows"));
        child::finish(job.and_then(|job| job.work(settings, job_id)));
    }
}

/// `agent --onetime`.
pub fn run_once(settings: &Settings, job_id: Option<&str>) -> Result<Verdict> {
    if settings.daemonize {
        daemon::detach(None).doing(|| "Could not detach")?;
    }
    wait::sleep(schedule::splay(settings)).doing(|| "The run did not start")?;
    let mut next = Job::due(settings, None)?;
    while let Some(job) = next {
        let work = || job.work(settings, job_id);
        let outcome = child::once(&job.errand(), job.limit(settings), work)?;
        next = match (job, outcome) {
            (Job::Run, Outcome::Died(signal)) => Some(Job::ReportDeath(signal)),
            (_, Outcome::Died(signal)) => fail!("The agent was ended by signal {signal}"),
            (Job::Enrol(_), Outcome::Ended(verdict)) if !verdict.is_failure() => Some(Job::Run),
            (_, Outcome::Ended(verdict)) => return Ok(verdict),
        };
    }
    Ok(Verdict::UNDONE)
}

/// `apply`.
pub fn apply_once(settings: &Settings, work: impl FnOnce() -> Verdict) -> Result<Verdict> {
    let guarded = || {
        run::crash::report_panics(settings, "user");
        Ok(child::with_log_checked(work()))
    };
    // A process that starts afresh could not read the catalog from standard input again.
    if supervise::STARTS_AFRESH {
        return guarded();
    }
    // As in Ruby, the setting is for the agent. A flag can only be meant for this run.
    let limit = settings.runtimeout.nonzero().filter(|_| settings.is_given_as_flag("runtimeout"));
    Ok(match child::once("", limit, guarded)? {
        Outcome::Ended(verdict) => verdict,
        Outcome::Died(signal) => run::crash::report_death(settings, "user", signal),
    })
}
