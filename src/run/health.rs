//! How the agent is doing, from the files that it leaves.

use std::path::Path;

use serde::Serialize;

use crate::base::error::{Doing, Result};
use crate::base::text;
use crate::base::time::{DAY, Timestamp};
use crate::client::ssldir;
use crate::settings::Settings;
use crate::state::{self, Owed};
use crate::sys;
use crate::sys::lock::PidLock;
use crate::value::{Value, yaml};

const SLOWEST_SHOWN: usize = 5;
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
    /// `running`, `idle` or `disabled`.
    pub state: &'static str,
    pub disabled_reason: Option<String>,
    pub daemon_pid: Option<i32>,
    pub last_run: Option<LastRun>,
    pub owed_refreshes: Vec<String>,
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

fn last_run(settings: &Settings) -> Result<Option<LastRun>> {
    let Some(summary) = read_yaml(&settings.lastrunfile)? else { return Ok(None) };
    let number = |path: &str| summary.dig(path).as_int().unwrap_or(0);
    // With `report = false` this is left from some older run.
    let is_same_run = |report: &Value| {
        report
            .dig("metrics.time.values")
            .items()
            .iter()
            .any(|row| row.items().last() == Some(summary.dig("time.total")))
    };
    let report = read_yaml(&settings.lastrunreport)?.filter(is_same_run).unwrap_or_default();
    let by_summary =
        match (number("resources.total"), number("resources.failed"), number("changes.total")) {
            (0, ..) | (_, 1.., _) => "failed",
            (_, _, 1..) => "changed",
            _ => "unchanged",
        };
    let errors =
        report.get("logs").items().iter().filter(|entry| entry.get("level").to_string() == "err");
    let statuses = report.get("resource_statuses").entries().iter();
    let mut slowest: Vec<_> = statuses
        .filter_map(|(name, it)| {
            Some(Timing {
                resource: name.to_string(),
                seconds: it.get("evaluation_time").as_float()?,
            })
        })
        .collect();
    slowest.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    slowest.truncate(SLOWEST_SHOWN);
    let lone_server = (settings.server_list.is_empty()
        && summary.dig("application.run_mode").as_str() == Some("agent"))
    .then(|| settings.servers()[0].to_string());
    Ok(Some(LastRun {
        time: number("time.last_run"),
        age_seconds: Timestamp::now().seconds.saturating_sub(number("time.last_run")),
        duration_seconds: summary.dig("time.total").as_float().unwrap_or(0.0),
        result: report.get("status").as_str().unwrap_or(by_summary).to_owned(),
        environment: summary.dig("application.converged_environment").to_string(),
        server: report.get("server_used").as_str().map(str::to_owned).or(lone_server),
        used_cache_on_failure: report.get("cached_catalog_status").as_str() == Some("on_failure"),
        was_cut_short: *report.get("transaction_completed") == Value::Bool(false),
        resources_total: number("resources.total"),
        resources_changed: number("resources.changed"),
        resources_failed: number("resources.failed"),
        failures: errors
            .map(|entry| Failure {
                source: entry.get("source").to_string(),
                message: entry.get("message").to_string(),
            })
            .collect(),
        slowest,
    }))
}

impl Health {
    pub fn assess(settings: &Settings) -> Self {
        let mut health = Self { daemon_pid: PidLock::holder(&settings.pidfile), ..Self::default() };
        health.disabled_reason = health.learn(state::disabled_reason(settings));
        health.state = match (
            PidLock::holder(&settings.agent_catalog_run_lockfile),
            &health.disabled_reason,
        ) {
            (Some(_), _) => "running",
            (_, Some(_)) => "disabled",
            _ => "idle",
        };
        health.last_run = health.learn(last_run(settings));
        health.owed_refreshes =
            Owed::load(settings, "agent").debts().map(ToString::to_string).collect();
        let days_until = |end: Timestamp| (end.seconds - Timestamp::now().seconds).div_euclid(DAY);
        health.certificate_days_left =
            health.learn(ssldir::certificate(settings)).map(|it| days_until(it.not_after));
        health.ca_days_left = health
            .learn(ssldir::authorities(settings))
            .and_then(|all| all.iter().map(|it| days_until(it.not_after)).min());
        health.crl_days_left = health
            .learn(ssldir::crls(settings))
            .and_then(|all| all.iter().filter_map(|it| it.next_update).map(days_until).min());
        for (severity, problem) in health.troubles(settings) {
            health.note(severity, problem);
        }
        health
    }

    fn note(&mut self, severity: Severity, problem: String) {
        self.severity = self.severity.max(severity);
        self.problems.push(problem);
    }

    fn learn<T>(&mut self, found: Result<Option<T>>) -> Option<T> {
        found.map_err(|cause| self.note(Severity::Unknown, cause.to_string())).ok().flatten()
    }

    pub fn lifetimes(&self) -> impl Iterator<Item = (&'static str, i64)> {
        let all = [
            ("certificate", self.certificate_days_left),
            ("CA", self.ca_days_left),
            ("CRL", self.crl_days_left),
        ];
        all.into_iter().filter_map(|(name, days)| Some((name, days?)))
    }

    fn troubles(&self, settings: &Settings) -> Vec<(Severity, String)> {
        let interval = settings.runinterval.as_secs().max(60) as i64
            + if settings.splay { settings.splaylimit.as_secs() as i64 } else { 0 };
        let mut troubles = Vec::new();
        let mut check = |is_so: bool, severity: Severity, words: &str| {
            troubles.extend(is_so.then(|| (severity, words.to_owned())))
        };
        check(self.disabled_reason.is_some(), Severity::Warning, "the agent is disabled");
        check(
            self.last_run.is_none() && self.problems.is_empty(),
            Severity::Unknown,
            "no run has been recorded",
        );
        check(
            !self.owed_refreshes.is_empty() && self.state != "running",
            Severity::Warning,
            "a refresh is owed",
        );
        if let Some(run) = &self.last_run {
            check(run.result == "failed", Severity::Critical, "the last run failed");
            check(
                run.was_cut_short && run.result != "failed",
                Severity::Warning,
                "the last run was cut short",
            );
            check(
                run.used_cache_on_failure,
                Severity::Warning,
                "the last run fell back on the cached catalog",
            );
            let severity =
                if run.age_seconds > 4 * interval { Severity::Critical } else { Severity::Warning };
            check(
                run.age_seconds > 2 * interval && self.disabled_reason.is_none(),
                severity,
                "a run is overdue",
            );
        }
        for (name, days) in self.lifetimes() {
            check(days < 0, Severity::Critical, &format!("the {name} has expired"));
            check(
                (0..DAYS_OF_WARNING).contains(&days),
                Severity::Warning,
                &format!("the {name} expires in {days} days"),
            );
        }
        troubles
    }
}
