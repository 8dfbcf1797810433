//! `poppet status`: the agent's health for people, as JSON or as metrics. It only reads.

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Result, fail};
use crate::base::time::DAY;
use crate::log;
use crate::run::health::{Health, LastRun, Severity};

pub const COMMAND: Subcommand = Subcommand {
    name: "status",
    summary: "Show how the agent and its last run are doing",
    help: "\
Usage: poppet status [--json | --prometheus]

Shows whether the agent is running, idle or disabled; the last run's age,
result, failures and slowest resources; owed refreshes; missing Ruby facts;
reports that wait to be sent; and the days left on the certificate, the CA and
the CRL.

  --json                 The same, as JSON
  --prometheus           Metrics for the textfile collector; exits with 0

Exit code, as for Nagios: 0 ok, 1 warning, 2 critical, 3 unknown.

Example: poppet status --json
",
    run: |arguments| {
        Ok(run(arguments).unwrap_or_else(|cause| {
            log::err(cause);
            Severity::Unknown as u8
        }))
    },
};

fn run(mut arguments: Arguments) -> Result<u8> {
    let formats = (arguments.has("--json"), arguments.has("--prometheus"));
    arguments.finish()?;
    let health = Health::assess(&arguments.configure("agent", Voice::Answer)?);
    match formats {
        (true, true) => fail!("Give --json or --prometheus, not both"),
        (true, _) => log::print(serde_json::to_string_pretty(&health)? + "\n"),
        (_, true) => {
            log::print(metrics(&health));
            // So that `poppet status --prometheus >new && mv new …` publishes bad news too.
            return Ok(0);
        }
        _ => log::print(describe(&health)),
    }
    Ok(health.severity as u8)
}

fn age(run: &LastRun) -> String {
    let (seconds, when) = match run.is_in_the_future() {
        true => (run.age_seconds.saturating_abs(), "in the future"),
        false => (run.age_seconds.max(0), "ago"),
    };
    let (size, unit) = [(DAY, "days"), (3600, "hours"), (60, "minutes")]
        .into_iter()
        .find(|(size, _)| seconds >= 2 * size)
        .unwrap_or((1, "seconds"));
    format!("{} {unit} {when}", seconds / size)
}

fn describe(health: &Health) -> String {
    let headline = if health.problems.is_empty() {
        "the last run succeeded".to_owned()
    } else {
        health.problems.join("; ")
    };
    let reason =
        health.disabled_reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let daemon = health
        .daemon_pid
        .map_or("no daemon".to_owned(), |pid| format!("the daemon is process {pid}"));
    let mut rows = Vec::new();
    if health.state != "unknown" {
        rows.push(("Agent", format!("{}{reason}; {daemon}", health.state)));
    }
    if let Some(run) = &health.last_run {
        rows.push((
            "Last run",
            format!("{}, {}, in {:.2} seconds", run.result, age(run), run.duration_seconds),
        ));
        rows.extend(run.server.clone().map(|server| ("Server", server)));
        rows.push(("Environment", run.environment.clone()));
        rows.push((
            "Resources",
            format!(
                "{} in all, {} changed, {} failed",
                run.resources_total, run.resources_changed, run.resources_failed
            ),
        ));
        rows.extend(
            run.failures.iter().map(|it| ("Failed", format!("{}: {}", it.source, it.message))),
        );
        rows.extend(
            run.slowest
                .iter()
                .map(|it| ("Slowest", format!("{:.2} s {}", it.seconds, it.resource))),
        );
    }
    match health.reports_waiting {
        Some(0) => {}
        Some(count) => rows.push(("Reports", format!("{count} waiting to be sent"))),
        None => rows.push(("Reports", "this user cannot count those that wait".into())),
    }
    rows.extend(health.owed_refreshes.iter().map(|reference| ("Owed refresh", reference.clone())));
    rows.extend(health.missing_facts.iter().map(|file| ("Missing fact", file.clone())));
    rows.extend(
        health.lifetimes().map(|(name, days)| ("Days left", format!("{days} on the {name}"))),
    );
    let mut text = format!(
        "{}: {}\n",
        format!("{:?}", health.severity).to_uppercase(),
        log::printable(&headline, &[])
    );
    for (at, (label, value)) in rows.iter().enumerate() {
        let label =
            if at > 0 && rows[at - 1].0 == *label { String::new() } else { format!("{label}:") };
        text += &format!("{label:<14}{}\n", log::printable(value, &[]));
    }
    text
}

fn metrics(health: &Health) -> String {
    let flag = |is_so: bool| f64::from(u8::from(is_so));
    let mut rows = vec![
        (
            "status".to_owned(),
            "0 ok, 1 warning, 2 critical, 3 unknown.",
            f64::from(health.severity as u8),
        ),
        ("running".into(), "Whether a run is in progress.", flag(health.state == "running")),
        (
            "disabled".into(),
            "Whether the agent is disabled.",
            flag(health.disabled_reason.is_some()),
        ),
        (
            "owed_refreshes".into(),
            "Refreshes that are still owed.",
            health.owed_refreshes.len() as f64,
        ),
        (
            "missing_facts".into(),
            "Files of Ruby facts that are missing and not accepted.",
            health.missing_facts.len() as f64,
        ),
    ];
    if let Some(count) = health.reports_waiting {
        rows.push(("reports_waiting".into(), "Reports that wait to be sent.", count as f64));
    }
    // The rest would be zeroes that nobody has seen.
    if health.state == "unknown" {
        rows.truncate(1);
    }
    if let Some(run) = &health.last_run {
        let of_run = [
            ("timestamp_seconds", "When the last run ended.", run.time as f64),
            ("duration_seconds", "How long it took.", run.duration_seconds),
            ("success", "Whether it succeeded.", flag(run.result != "failed")),
            (
                "used_cache",
                "Whether it fell back on the cached catalog.",
                flag(run.used_cache_on_failure),
            ),
            ("resources", "Its resources.", run.resources_total as f64),
            ("resources_changed", "Those that it changed.", run.resources_changed as f64),
            ("resources_failed", "Those that failed.", run.resources_failed as f64),
        ];
        rows.extend(of_run.map(|(name, help, value)| (format!("last_run_{name}"), help, value)));
    }
    rows.extend(health.lifetimes().map(|(name, days)| {
        (format!("{}_days_left", name.to_lowercase()), "Whole days until it expires.", days as f64)
    }));
    rows.iter()
        .map(|(name, help, value)| {
            format!(
                "# HELP poppet_{name} {help}\n# TYPE poppet_{name} gauge\npoppet_{name} {value}\n"
            )
        })
        .collect()
}
