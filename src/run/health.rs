//! How the agent is doing, from the files that it leaves. The Ruby agent's files will do too. The
//! fields here are the keys of `poppet status --json`.

use std::io;
use std::path::Path;

use serde::Serialize;

use super::ruby_facts::Record;
use crate::base::error::{Doing, Result};
use crate::base::text;
use crate::base::time::{DAY, Timestamp};
use crate::client::ssldir;
use crate::settings::Settings;
use crate::state::{self, Owed, Spool};
use crate::sys;
use crate::sys::lock::PidLock;
use crate::value::{Value, yaml};

const SLOWEST_SHOWN: usize = 5;
const AS_ROOT: &str = "run 'poppet status' as root or an administrator";
const DAYS_OF_WARNING: i64 = 14;

/// In the order of Nagios's exit codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Ok,
    Warning,
    Critical,
    Unknown,
}

#[derive(Default, Serialize)]
pub struct LastRun {
    pub time: i64,
    pub age_seconds: i64,
    pub duration_seconds: f64,
    /// `changed`, `unchanged` or `failed`.
    pub result: String,
    pub environment: String,
    pub server: Option<String>,
    pub used_cache_on_failure: bool,
    pub was_cut_short: bool,
    pub resources_total: i64,
    pub resources_changed: i64,
    pub resources_failed: i64,
    pub failures: Vec<Failure>,
    pub slowest: Vec<Timing>,
}

#[derive(Serialize)]
pub struct Failure {
    pub source: String,
    pub message: String,
}

#[derive(Serialize)]
pub struct Timing {
    pub resource: String,
    pub seconds: f64,
}

#[derive(Default, Serialize)]
pub struct Health {
    pub severity: Severity,
    pub problems: Vec<String>,
    /// `running`, `idle`, `disabled`, or `unknown` without the rights to look.
    pub state: &'static str,
    pub disabled_reason: Option<String>,
    pub daemon_pid: Option<i32>,
    pub last_run: Option<LastRun>,
    pub owed_refreshes: Vec<String>,
    /// The files of Ruby facts that the last catalog was compiled without, unless accepted.
    pub missing_facts: Vec<String>,
    /// Those in the spool, if this user may count them.
    pub reports_waiting: Option<usize>,
    pub certificate_days_left: Option<i64>,
    pub ca_days_left: Option<i64>,
    pub crl_days_left: Option<i64>,
}

fn read_yaml(path: &Path) -> Result<Option<Value>> {
    let bytes = sys::read_optional(path, state::SIZE_LIMIT)?;
    bytes
        .map(|bytes| text::decode(&bytes).and_then(yaml::parse))
        .transpose()
        .doing(|| format!("Could not read {}", path.display()))
}

impl LastRun {
    pub fn is_in_the_future(&self) -> bool {
        Timestamp::at(self.time).is_ahead_of(Timestamp::now())
    }

    fn read(settings: &Settings) -> Result<Option<Self>> {
        let Some(summary) = read_yaml(&settings.lastrunfile)? else { return Ok(None) };
        // With `report = false` the report is left from some older run.
        let report = match read_yaml(&settings.lastrunreport)? {
            Some(report) if is_same_run(&summary, &report) => report,
            _ => Value::Undef,
        };
        let number = |path: &str| summary.dig(path).as_int().unwrap_or(0);
        let result = match report.get("status").as_str() {
            Some(status) => status,
            None if number("resources.total") == 0 || number("resources.failed") > 0 => "failed",
            None if number("changes.total") > 0 => "changed",
            None => "unchanged",
        };
        // A report names its server only if there was a list to choose from.
        let is_agents = summary.dig("application.run_mode").as_str() == Some("agent");
        let server = match report.get("server_used").as_str() {
            Some(used) => Some(used.to_owned()),
            None if is_agents && settings.server_list.is_empty() && !settings.use_srv_records => {
                settings.servers().first().map(ToString::to_string)
            }
            None => None,
        };
        let cache_use = report.get("cached_catalog_status").as_str();
        Ok(Some(Self {
            time: number("time.last_run"),
            age_seconds: Timestamp::now().seconds.saturating_sub(number("time.last_run")),
            duration_seconds: summary.dig("time.total").as_float().unwrap_or(0.0),
            result: result.to_owned(),
            environment: summary.dig("application.converged_environment").to_string(),
            server,
            used_cache_on_failure: cache_use == Some("on_failure"),
            was_cut_short: *report.get("transaction_completed") == Value::Bool(false),
            resources_total: number("resources.total"),
            resources_changed: number("resources.changed"),
            resources_failed: number("resources.failed"),
            failures: failures(&report),
            slowest: slowest(&report),
        }))
    }
}

/// The two files share no id, but they do share the run's exact duration.
fn is_same_run(summary: &Value, report: &Value) -> bool {
    let mut rows = report.dig("metrics.time.values").items().iter();
    rows.any(|row| row.items().last() == Some(summary.dig("time.total")))
}

fn failures(report: &Value) -> Vec<Failure> {
    let mut failures = Vec::new();
    for entry in report.get("logs").items() {
        if entry.get("level").as_str() == Some("err") {
            let source = entry.get("source").to_string();
            failures.push(Failure { source, message: entry.get("message").to_string() });
        }
    }
    failures
}

fn slowest(report: &Value) -> Vec<Timing> {
    let mut timings = Vec::new();
    for (reference, status) in report.get("resource_statuses").entries() {
        if let Some(seconds) = status.get("evaluation_time").as_float() {
            timings.push(Timing { resource: reference.to_string(), seconds });
        }
    }
    timings.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    timings.truncate(SLOWEST_SHOWN);
    timings
}

/// A lock or a journal that cannot be read would pass for one that is not there.
fn first_forbidden(settings: &Settings) -> Option<&Path> {
    let paths = [
        &settings.lastrunfile,
        &settings.lastrunreport,
        &settings.agent_disabled_lockfile,
        &settings.agent_catalog_run_lockfile,
        &settings.pidfile,
    ];
    paths.into_iter().map(AsRef::as_ref).find(|path| {
        sys::open_without_waiting(path)
            .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    })
}

/// Anyone but root has directories of their own by default, which the host's agent never uses.
fn is_in_own_directories(settings: &Settings) -> bool {
    let is_moved = settings.is_given("lastrunfile") || settings.is_given("publicdir");
    !sys::accounts::is_root() && !is_moved
}

fn why_no_run(settings: &Settings) -> String {
    if !is_in_own_directories(settings) {
        return "no run has been recorded".into();
    }
    format!(
        "this user is not root, and so looks only at their own {}, which is not there; to see the \
         host's agent, {AS_ROOT}",
        settings.lastrunfile.display()
    )
}

impl Health {
    /// A file that cannot be read is itself a problem, and hides no other.
    pub fn assess(settings: &Settings) -> Self {
        let mut health = Self { daemon_pid: PidLock::holder(&settings.pidfile), ..Self::default() };
        if let Some(path) = first_forbidden(settings) {
            let problem = format!("this user may not read {}; {AS_ROOT}", path.display());
            health.note(Severity::Unknown, problem);
            health.state = "unknown";
            return health;
        }
        health.disabled_reason = health.learn(state::disabled_reason(settings));
        health.state = if PidLock::holder(&settings.agent_catalog_run_lockfile).is_some() {
            "running"
        } else if health.disabled_reason.is_some() {
            "disabled"
        } else {
            "idle"
        };
        let last_run = health.learn(LastRun::read(settings));
        health.owed_refreshes =
            Owed::load(settings, "agent").debts().map(ToString::to_string).collect();
        health.missing_facts = Record::load(settings).missing.unaccepted(settings).names();
        health.reports_waiting = health.learn(Spool::new(settings).count());
        health.learn_lifetimes(settings);

        if health.disabled_reason.is_some() {
            health.note(Severity::Warning, "the agent is disabled");
        }
        if last_run.is_none() && health.severity != Severity::Unknown {
            health.note(Severity::Unknown, why_no_run(settings));
        }
        if !health.owed_refreshes.is_empty() && health.state != "running" {
            health.note(Severity::Warning, "a refresh is owed");
        }
        if !health.missing_facts.is_empty() {
            health.note(Severity::Warning, "Ruby facts are missing");
        }
        if let Some(run) = &last_run {
            health.judge_run(settings, run);
        }
        if last_run.is_none() && is_in_own_directories(settings) && health.state == "idle" {
            health.state = "unknown";
        }
        health.last_run = last_run;
        health.judge_lifetimes();
        health
    }

    fn note(&mut self, severity: Severity, problem: impl ToString) {
        self.severity = self.severity.max(severity);
        self.problems.push(problem.to_string());
    }

    fn learn<T>(&mut self, found: Result<Option<T>>) -> Option<T> {
        found.unwrap_or_else(|cause| {
            self.note(Severity::Unknown, cause);
            None
        })
    }

    fn learn_lifetimes(&mut self, settings: &Settings) {
        let days_until = |end: Timestamp| (end.seconds - Timestamp::now().seconds).div_euclid(DAY);
        if let Some(certificate) = self.learn(ssldir::certificate(settings)) {
            self.certificate_days_left = Some(days_until(certificate.not_after));
        }
        if let Some(authorities) = self.learn(ssldir::authorities(settings)) {
            self.ca_days_left = authorities.iter().map(|it| days_until(it.not_after)).min();
        }
        if let Some(crls) = self.learn(ssldir::crls(settings)) {
            self.crl_days_left = crls.iter().filter_map(|it| it.next_update).map(days_until).min();
        }
    }

    /// The days left on each thing that the ssldir has.
    pub fn lifetimes(&self) -> impl Iterator<Item = (&'static str, i64)> + use<> {
        let all = [
            ("certificate", self.certificate_days_left),
            ("CA", self.ca_days_left),
            ("CRL", self.crl_days_left),
        ];
        all.into_iter().filter_map(|(name, days)| Some((name, days?)))
    }

    fn judge_run(&mut self, settings: &Settings, run: &LastRun) {
        if run.result == "failed" {
            self.note(Severity::Critical, "the last run failed");
        } else if run.was_cut_short {
            self.note(Severity::Warning, "the last run was cut short");
        }
        if run.used_cache_on_failure {
            self.note(Severity::Warning, "the last run fell back on the cached catalog");
        }
        if run.is_in_the_future() {
            let problem = "the last run is dated in the future, so its age is not known; check the \
                           clock";
            self.note(Severity::Warning, problem);
        }
        let mut interval = settings.runinterval.as_secs().max(60) as i64;
        if settings.splay {
            interval += settings.splaylimit.as_secs() as i64;
        }
        if self.disabled_reason.is_none() && run.age_seconds > 2 * interval {
            let is_long_overdue = run.age_seconds > 4 * interval;
            let severity = if is_long_overdue { Severity::Critical } else { Severity::Warning };
            self.note(severity, "a run is overdue");
        }
    }

    fn judge_lifetimes(&mut self) {
        for (name, days) in self.lifetimes() {
            if days < 0 {
                self.note(Severity::Critical, format!("the {name} has expired"));
            } else if days < DAYS_OF_WARNING {
                self.note(Severity::Warning, format!("the {name} expires in {days} days"));
            }
        }
    }
}
