//! The agent as a long-lived process: one `poll` loop that forks for each run.

mod child;
mod listener;
mod restart;
mod schedule;

use std::time::{Duration, Instant};

use child::{Child, Outcome};

use listener::Listener;
use schedule::Schedule;

use crate::client::{self, ssldir};
use crate::error::{Doing, Result, fail};
use crate::run::{self, Verdict};
use crate::settings::{self, Settings};
use crate::sys::daemon::{self, notify};
use crate::sys::lock::{Attempt, PidLock};
use crate::sys::signals::{self, RunState};
use crate::sys::{supervise, wait};
use crate::{log, state};

/// Reads the settings again, and sets up the log as they say.
pub type Configure<'a> = &'a dyn Fn() -> Result<Settings>;

/// What to do in a process of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Job {
    /// Apart from the run, since `runtimeout` does not apply to the wait for a signature.
    Enrol,
    Run,
    /// The failed report of a run that this signal ended.
    ReportDeath(i32),
}

impl Job {
    /// `None` while the agent is disabled.
    fn due(settings: &Settings) -> Result<Option<Self>> {
        if let Some(reason) = state::disabled_reason(settings)? {
            log::notice(format_args!(
                "Skipping run of Puppet configuration client; administratively disabled (Reason: '{reason}');\nUse 'puppet agent --enable' to re-enable."
            ));
            return Ok(None);
        }
        Ok(Some(if ssldir::is_enrolled(settings) { Self::Run } else { Self::Enrol }))
    }

    fn limit(self, settings: &Settings) -> Option<Duration> {
        settings.runtimeout.nonzero().filter(|_| self != Self::Enrol)
    }

    fn work(self, settings: &Settings, job_id: Option<&str>) -> Result<Verdict> {
        let waits = !settings.onetime || settings.is_given_as_flag("waitforcert");
        match self {
            Self::Enrol => {
                client::wait_for_certificate(settings, if waits { settings.waitforcert } else { Duration::ZERO })
                    .map(|()| Verdict(0))
            }
            Self::Run => run::agent(settings, job_id),
            Self::ReportDeath(signal) => Ok(run::crash::report_death(settings, "agent", signal)),
        }
    }
}

/// `agent --onetime`.
pub fn run_once(settings: &Settings, job_id: Option<&str>) -> Result<Verdict> {
    if settings.daemonize {
        daemon::detach(None).doing(|| "Could not detach")?;
    }
    wait::sleep(schedule::splay(settings)).doing(|| "The run did not start")?;
    let mut next = Job::due(settings)?;
    while let Some(job) = next {
        next = match (job, child::once(job.limit(settings), || job.work(settings, job_id))?) {
            (Job::Run, Outcome::Died(signal)) => Some(Job::ReportDeath(signal)),
            (_, Outcome::Died(signal)) => fail!("The agent was ended by signal {signal}"),
            (Job::Enrol, Outcome::Ended(verdict)) if !verdict.is_failure() => Some(Job::Run),
            (_, Outcome::Ended(verdict)) => return Ok(verdict),
        };
    }
    Ok(Verdict::UNDONE)
}

/// `apply`.
pub fn apply_once(settings: &Settings, work: impl FnOnce() -> Verdict) -> Result<Verdict> {
    let guarded = || {
        run::crash::report_panics(settings, "user");
        Ok(work())
    };
    Ok(match child::once(None, guarded)? {
        Outcome::Ended(verdict) => verdict,
        Outcome::Died(signal) => run::crash::report_death(settings, "user", signal),
    })
}

pub struct Daemon<'a> {
    configure: Configure<'a>,
    settings: Settings,
    /// puppet.conf as it was when last read.
    config_text: Option<String>,
    start: restart::Start,
    pidfile: PidLock,
    listener: Option<Listener>,
    schedule: Schedule,
    child: Option<(Job, Child)>,
    unreported_death: Option<i32>,
    watchdog: Option<(Duration, Instant)>,
}

fn take_pidfile(settings: &Settings) -> Result<PidLock> {
    let path = &settings.pidfile;
    state::make_folder_for(settings, path)?;
    match PidLock::take(path).doing(|| format!("Could not create PID file {}", path.display()))? {
        Attempt::Taken(lock) => Ok(lock),
        Attempt::HeldBy(pid) => {
            fail!(
                "Could not create PID file {}: another agent is running{}",
                path.display(),
                pid.map(|pid| format!(" as process {pid}")).unwrap_or_default()
            )
        }
    }
}

impl<'a> Daemon<'a> {
    /// Whatever can go wrong does so before the terminal is left behind.
    pub fn start(settings: Settings, configure: Configure<'a>) -> Result<Self> {
        let start = restart::Start::note();
        let mut pidfile = take_pidfile(&settings)?;
        let listener = match settings.listen.then(|| Listener::bind(&settings)).transpose() {
            Err(cause) if start.is_restart => {
                log::err(cause);
                None
            }
            bound => bound?,
        };
        if settings.daemonize && !start.is_restart {
            daemon::detach(Some(&mut pidfile)).doing(|| "Could not detach")?;
        }
        start.leave_folder();
        log::notice(format_args!(
            "Starting Puppet client version {} (poppet {})",
            settings::PUPPET_VERSION,
            env!("CARGO_PKG_VERSION")
        ));
        notify("READY=1");
        Ok(Self {
            configure,
            config_text: settings::file::read(settings.file()).ok(),
            schedule: Schedule::new(Instant::now(), schedule::splay(&settings)),
            settings,
            start,
            pidfile,
            listener,
            child: None,
            unreported_death: None,
            watchdog: daemon::watchdog_interval().map(|interval| (interval, Instant::now())),
        })
    }

    pub fn run(mut self) -> Result<()> {
        let mut has_said_stopping = false;
        loop {
            self.collect_child()?;
            if signals::take_reopen_request() {
                log::reopen();
                self.child.iter().for_each(|(_, child)| child.reopen_logs());
            }
            let state = signals::run_state();
            let is_busy = self.child.is_some() || state != RunState::Running;
            if signals::take_run_request()
                | self.listener.as_mut().is_some_and(|listener| listener.serve(&self.settings, is_busy))
            {
                self.schedule.request();
            }
            if state == RunState::StopRequested && !std::mem::replace(&mut has_said_stopping, true) {
                notify("STOPPING=1");
                log::notice("Caught a signal to stop; exiting");
            }
            match state {
                _ if self.child.is_some() => {}
                RunState::StopRequested => return Ok(()),
                RunState::RestartRequested => {
                    self.start.restart(self.configure);
                    continue;
                }
                RunState::Running
                    if self.unreported_death.is_some()
                        || wait::has_passed(self.schedule.next(self.settings.runinterval)) =>
                {
                    self = self.start_job();
                    continue;
                }
                RunState::Running => {}
            }
            self.sleep();
        }
    }

    fn sleep(&mut self) {
        if let Some((interval, due)) = self.watchdog.as_mut().filter(|(_, due)| wait::has_passed(Some(*due))) {
            notify("WATCHDOG=1");
            *due = Instant::now() + *interval;
        }
        let next = self
            .child
            .as_ref()
            .map_or_else(|| self.schedule.next(self.settings.runinterval), |(_, child)| child.deadline());
        let (watches, callers_due) = self.listener.as_ref().map(Listener::interests).unwrap_or_default();
        wait::poll(&watches, wait::earliest([next, callers_due, self.watchdog.map(|(_, due)| due)]));
    }

    fn collect_child(&mut self) -> Result<()> {
        let Some((job, child)) = &mut self.child else {
            supervise::reap_orphans();
            return Ok(());
        };
        let Some(outcome) = child.poll()? else { return Ok(()) };
        let has_failed = !matches!(outcome, Outcome::Ended(verdict) if !verdict.is_failure());
        match (*job, outcome) {
            (Job::Enrol, _) if has_failed && signals::run_state() == RunState::Running => {
                fail!("Stopping, for want of a certificate")
            }
            (Job::Enrol, _) => self.schedule.request(),
            (Job::Run, Outcome::Died(signal)) => self.unreported_death = Some(signal),
            _ => notify(if has_failed {
                "STATUS=Idle; the last run failed"
            } else {
                "STATUS=Idle; the last run succeeded"
            }),
        }
        self.child = None;
        Ok(())
    }

    fn reread_settings(&mut self) {
        let text = settings::file::read(self.settings.file()).ok();
        if text == self.config_text {
            return;
        }
        self.config_text = text;
        match self.start.in_folder(self.configure) {
            Ok(settings) => {
                log::notice(format_args!("Config file {} changed; using the new settings", settings.file().display()));
                self.settings = settings;
            }
            Err(cause) => log::err(format_args!("{cause}; carrying on with the old settings")),
        }
    }

    fn next_job(&mut self) -> Option<Job> {
        if let Some(signal) = self.unreported_death.take() {
            return Some(Job::ReportDeath(signal));
        }
        self.reread_settings();
        self.schedule.started(Instant::now());
        let job = Job::due(&self.settings).map_err(log::err).ok().flatten();
        notify(match job {
            Some(Job::Enrol) => "STATUS=Waiting for a certificate",
            Some(_) => "STATUS=Running",
            None => "STATUS=Disabled",
        });
        job
    }

    /// Returns only in the daemon.
    fn start_job(mut self) -> Self {
        let Some(job) = self.next_job() else { return self };
        match Child::fork(job.limit(&self.settings)) {
            Ok(Some(child)) => self.child = Some((job, child)),
            Ok(None) => {
                // The run must not keep the port or the lock from a new daemon.
                drop((self.listener, self.pidfile));
                child::finish(job.work(&self.settings, None));
            }
            Err(cause) => log::err(cause),
        }
        self
    }
}
