//! The agent as a long-lived process: one `poll` loop that forks for each run.
//!
//! The daemon itself never talks to a server or applies anything. So it stays small, outlives a run
//! that crashes, can end one that hangs, and always answers signals and callers. It must keep to
//! one thread, or it could not fork.

mod child;
mod job;
mod listener;
mod restart;
mod schedule;
mod sender;
mod watch;

use std::time::{Duration, Instant};

use child::{Child, Outcome};
use job::Job;
pub use job::{apply_once, do_any_errand, run_once};
use listener::Listener;
use schedule::Schedule;
use sender::Sender;
use watch::Watcher;

use crate::base::error::{Doing, Result, fail};
use crate::client::{self, ssldir};
use crate::run::repair;
use crate::settings::{self, Settings};
use crate::sys::daemon::{self, News, notify};
use crate::sys::lock::{Attempt, PidLock};
use crate::sys::signals::{self, RunState};
use crate::sys::{outlet, supervise, wait};
use crate::{log, state};

/// Then it goes on without its log, or a stalled reader would keep every run from converging.
const RUN_WAITS_FOR_LOG: Duration = Duration::from_secs(60);

/// Reads the settings again, and sets up the log as they say.
pub type Configure<'a> = &'a dyn Fn() -> Result<Settings>;

pub struct Daemon<'a> {
    configure: Configure<'a>,
    settings: Settings,
    /// puppet.conf as it was when last read.
    config_text: Option<String>,
    start: restart::Start,
    pidfile: PidLock,
    listener: Option<Listener>,
    watcher: Option<Watcher>,
    sender: Sender,
    schedule: Schedule,
    child: Option<(Job, Child)>,
    /// For a certificate.
    waiting_since: Option<Instant>,
    unreported_death: Option<i32>,
    watchdog: Option<Watchdog>,
}

/// The service manager wants a sign of life this often.
struct Watchdog {
    interval: Duration,
    due: Instant,
}

fn take_pidfile(settings: &Settings) -> Result<PidLock> {
    let path = &settings.pidfile;
    state::make_directory_for(settings, path)?;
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
        let mut listener = None;
        if settings.listen {
            match Listener::bind(&settings) {
                Ok(bound) => listener = Some(bound),
                Err(cause) if start.is_restart => log::err(cause),
                Err(cause) => return Err(cause),
            }
        }
        if settings.daemonize && !start.is_restart {
            daemon::detach(Some(&mut pidfile)).doing(|| "Could not detach")?;
        }
        start.leave_directory();
        log::notice(format_args!(
            "Starting Puppet client version {} (poppet {})",
            settings::PUPPET_VERSION,
            env!("CARGO_PKG_VERSION")
        ));
        let mut watcher = None;
        Watcher::follow(&mut watcher, &settings);
        notify(News::Ready);
        Ok(Self {
            configure,
            config_text: settings::file::read(settings.file()).ok(),
            schedule: Schedule::new(Instant::now(), schedule::splay(&settings)),
            settings,
            start,
            pidfile,
            listener,
            watcher,
            sender: Sender::default(),
            child: None,
            waiting_since: None,
            unreported_death: None,
            watchdog: daemon::watchdog_interval()
                .map(|interval| Watchdog { interval, due: Instant::now() }),
        })
    }

    pub fn run(mut self) -> Result<()> {
        let mut has_said_stopping = false;
        loop {
            self.sender.collect();
            self.collect_child()?;
            if signals::take_reopen_request() {
                log::reopen();
                self.child.iter().for_each(|(_, child)| child.reopen_logs());
            }
            let state = signals::run_state();
            self.take_requests(state);
            if state == RunState::StopRequested && !has_said_stopping {
                has_said_stopping = true;
                notify(News::Stopping);
                log::notice(daemon::STOP_NOTICE);
            }
            let is_run_due = state == RunState::Running && self.is_job_due();
            match state {
                _ if self.child.is_some() => {}
                // A run sends what waits before its own report.
                _ if !is_run_due && self.sender.fork_if_needed() => {
                    drop((self.listener, self.pidfile, self.watcher));
                    outlet::wait_at_most(Some(RUN_WAITS_FOR_LOG));
                    child::finish(repair::send_reports(&self.settings));
                }
                RunState::StopRequested | RunState::RestartRequested
                    if self.sender.is_at_work() =>
                {
                    self.sender.stop();
                }
                RunState::StopRequested => {
                    // It has stopped as it was asked to, whatever became of its log.
                    child::tell_of_lost_output();
                    return Ok(());
                }
                RunState::RestartRequested => {
                    self.start.restart(self.configure, self.pidfile.path());
                    continue;
                }
                // The run's report could not go while others are being sent.
                RunState::Running if is_run_due && !self.sender.is_at_work() => {
                    if let Some(job) = self.next_job() {
                        self = self.start_job(job);
                    }
                    continue;
                }
                RunState::Running => {
                    if let Some(job) = self.next_upkeep() {
                        self = self.start_job(job);
                        continue;
                    }
                }
                RunState::Paused => notify(News::Paused),
            }
            self.sleep(state);
        }
    }

    /// Requests to run now, by signal or through the listener.
    fn take_requests(&mut self, state: RunState) {
        let is_in_run = self.child.as_ref().is_some_and(|(job, _)| !job.is_upkeep());
        let is_busy = is_in_run || state != RunState::Running;
        let mut is_asked = signals::take_run_request();
        if let Some(listener) = &mut self.listener {
            is_asked |= listener.serve(&self.settings, is_busy);
        }
        if is_asked {
            self.schedule.appoint(Duration::ZERO);
        }
    }

    fn is_job_due(&self) -> bool {
        self.unreported_death.is_some()
            || wait::has_passed(self.schedule.next(self.settings.runinterval))
    }

    fn sleep(&mut self, state: RunState) {
        if let Some(Watchdog { interval, due }) = &mut self.watchdog
            && Instant::now() >= *due
        {
            notify(News::Alive);
            *due = Instant::now() + *interval;
        }
        let next = match &self.child {
            Some((_, child)) => child.deadline(),
            None if state == RunState::Paused || self.sender.is_at_work() => None,
            None => self.schedule.next(self.settings.runinterval),
        };
        let (mut watches, callers_due) =
            self.listener.as_ref().map(Listener::interests).unwrap_or_default();
        let watchdog_due = self.watchdog.as_ref().map(|watchdog| watchdog.due);
        let is_idle = self.child.is_none() && state == RunState::Running;
        let (changes, look_due) =
            self.watcher.as_ref().filter(|_| is_idle).map(Watcher::interests).unwrap_or_default();
        watches.extend(changes);
        wait::poll(&watches, wait::earliest([next, callers_due, watchdog_due, look_due]));
    }

    fn collect_child(&mut self) -> Result<()> {
        let Some((job, child)) = &mut self.child else {
            if !self.sender.is_at_work() {
                supervise::reap_orphans();
            }
            return Ok(());
        };
        let Some(outcome) = child.poll()? else { return Ok(()) };
        let has_failed = !matches!(outcome, Outcome::Ended(verdict) if !verdict.is_failure());
        if let Some(watcher) = &mut self.watcher {
            let verdict = if let Outcome::Ended(verdict) = outcome { Some(verdict) } else { None };
            watcher.conclude(*job, verdict, &self.settings);
        }
        match (*job, outcome) {
            (Job::Survey | Job::Repair, Outcome::Died(signal)) => log::err(format_args!(
                "The work between runs was ended by {}",
                supervise::cause_of_death(signal)
            )),
            (Job::Survey | Job::Repair, Outcome::Ended(verdict)) => {
                self.sender.is_needed |= verdict == repair::REPORT_WAITS;
            }
            (Job::Enrol(_), _) if has_failed && signals::run_state() == RunState::Running => {
                fail!("Stopping, for want of a certificate")
            }
            (Job::Enrol(_), _) if ssldir::is_enrolled(&self.settings) => {
                self.schedule.appoint(Duration::ZERO)
            }
            (Job::Enrol(since), _) => {
                self.waiting_since = Some(since);
                self.schedule.appoint(client::next_asking(
                    &self.settings,
                    self.settings.waitforcert,
                    since,
                ));
            }
            (Job::Run, Outcome::Died(signal)) => self.unreported_death = Some(signal),
            _ => notify(if has_failed {
                News::Status("Idle; the last run failed")
            } else {
                News::Status("Idle; the last run succeeded")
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
        match self.start.in_directory(self.configure) {
            Ok(settings) => {
                log::notice(format_args!(
                    "Config file {} changed; using the new settings",
                    settings.file().display()
                ));
                self.settings = settings;
                Watcher::follow(&mut self.watcher, &self.settings);
            }
            Err(cause) if supervise::STARTS_AFRESH => {
                log::err(format_args!("{cause}; each run will fail until that is mended"))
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
        let job = Job::due(&self.settings, self.waiting_since.take()).unwrap_or_else(|cause| {
            log::err(cause);
            None
        });
        if job.is_none() {
            self.schedule.appoint(self.settings.runinterval.max(Duration::from_secs(1)));
        }
        notify(match job {
            Some(Job::Enrol(_)) => News::Status("Waiting for a certificate"),
            Some(_) => News::Status("Running"),
            None => News::Status("Disabled"),
        });
        job
    }

    fn next_upkeep(&mut self) -> Option<Job> {
        let job = self.watcher.as_mut()?.due_job(&self.settings)?;
        // They may now say noop, or end the watching.
        self.reread_settings();
        self.watcher.is_some().then_some(job)
    }

    /// Returns only in the daemon.
    fn start_job(mut self, job: Job) -> Self {
        if let Some(watcher) = &mut self.watcher {
            watcher.prepare(job, &self.settings);
        }
        let fork = || Child::fork(&job.errand(), job.limit(&self.settings));
        // A process that starts afresh reads the arguments again, relative paths and all.
        let forked = if supervise::STARTS_AFRESH { self.start.in_directory(fork) } else { fork() };
        match forked {
            Ok(Some(child)) => self.child = Some((job, child)),
            Ok(None) => {
                // The run must not keep the port or the lock from a new daemon.
                drop((self.listener, self.pidfile));
                outlet::wait_at_most(Some(RUN_WAITS_FOR_LOG));
                child::finish(match self.watcher {
                    Some(watcher) => watcher.work(job, &self.settings),
                    None => job.work(&self.settings, None),
                });
            }
            Err(cause) => {
                log::err(cause);
                if let Some(watcher) = &mut self.watcher {
                    watcher.conclude(job, None, &self.settings);
                }
            }
        }
        self
    }
}
