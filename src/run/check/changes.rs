//! Both agents look at the host under noop, with one catalog, and what each would change is
//! compared.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::Examination;
use super::deferred::{self, Edit};
use super::findings::{Findings, ResourceDifference, WHOLE_CATALOG, most_of, some_of};
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::catalog::{Declaration, split_reference};
use crate::engine::{Ending, Ledger, Plan, Rules, Transaction};
use crate::log;
use crate::report::{Outcome, Status};
use crate::ruby::agent::Agent;
use crate::ruby::{Ruby, Usage};
use crate::run::{apply, registry};
use crate::settings::Settings;
use crate::sys::lock::PidLock;
use crate::sys::wait;
use crate::types;
use crate::value::Value;

/// The other built-in types stand in for a module's, which a site may have patched or kept old.
const PUPPETS_OWN: [&str; 12] = [
    "exec",
    "file",
    "filebucket",
    "group",
    "notify",
    "package",
    "resources",
    "schedule",
    "service",
    "stage",
    "tidy",
    "user",
];

/// What one agent would do with one resource.
#[derive(Default)]
struct Forecast {
    /// Why it fails, where that may be shown.
    failure: Option<String>,
    is_skipped: bool,
    /// Each property, and its new value where that is plain text.
    changes: Vec<(String, Option<String>)>,
}

/// By resource: the Ruby agent's, and poppet's. Only those with something to tell are here.
type Forecasts = BTreeMap<String, [Forecast; 2]>;

pub(super) fn compare(
    examination: &Examination,
    mut agent: Agent,
    bytes: Vec<u8>,
    findings: &mut Findings,
) -> Result<()> {
    let before = last_run(examination.settings);
    let mut forecasts = Forecasts::new();
    let declarations = &examination.catalog.declarations;
    let edits = deferred::withhold(declarations);
    let sent =
        edits.iter().map(|it| Value::array([it.index.into(), it.name.into(), it.value.clone()]));
    match agent.noop(&findings.node, bytes, &Value::array(sent)) {
        Ok(answer) => add_rubys(&answer, &mut forecasts),
        Err(cause) if cause.kind() == ErrorKind::Stopped => return Err(cause),
        Err(cause) => {
            findings.doubt(why_not(&cause, agent.last_turn(), declarations));
            return Ok(());
        }
    }
    drop(agent);
    let ruby = examination.ruby();
    let looked = log::silently(|| look(examination, &ruby, &edits, &mut forecasts));
    wait::check_stop()?;
    add_usage(&mut findings.ruby, ruby.usage());
    if before.is_none() || last_run(examination.settings) != before {
        findings.doubt(
            "what the agents would change, since a run was at work meanwhile; check again".into(),
        );
    } else if let Err(refusal) = looked {
        let words = format!("poppet would refuse it, and the Ruby agent would not: {refusal}");
        findings.differing_changes = Some(vec![ResourceDifference::new(WHOLE_CATALOG, words)]);
    } else {
        let edited = edits.iter().map(|it| &declarations[it.index]).filter(|it| !it.is_container);
        let mut withheld: Vec<&str> = edited.map(|it| &*it.reference).collect();
        withheld.dedup();
        forecasts.retain(|reference, _| !withheld.contains(&reference.as_str()));
        if !withheld.is_empty() {
            findings.note(format!(
                "{}, since a Deferred function that is not built in is never called",
                most_of(&withheld)
            ));
        }
        judge(&forecasts, declarations, findings);
    }
    Ok(())
}

/// When the last run ended; `None` while one is at work. Taking its lock would cost the node a run.
fn last_run(settings: &Settings) -> Option<SystemTime> {
    if PidLock::holder(&settings.agent_catalog_run_lockfile).is_some() {
        return None;
    }
    let ended = settings.lastrunfile.metadata().and_then(|it| it.modified());
    Some(ended.unwrap_or(SystemTime::UNIX_EPOCH))
}

fn why_not(cause: &Error, turn: Option<String>, declarations: &[Declaration]) -> String {
    let has_secrets = declarations.iter().any(|it| it.has_deferred() || !it.sensitive.is_empty());
    let cause = if has_secrets && cause.kind() != ErrorKind::Crashed {
        &error!("its words may quote a secret; see 'puppet agent --test --noop'")
    } else {
        cause
    };
    let place = turn.map(|reference| format!(" at or after {reference}")).unwrap_or_default();
    format!("what the agents would change, since the Ruby agent gave up{place}: {cause}")
}

fn add_rubys(answer: &Value, forecasts: &mut Forecasts) {
    let yes = Value::Bool(true);
    for status in answer.get("statuses").items() {
        let mut forecast = Forecast {
            failure: (*status.get("failed") == yes).then(String::new),
            is_skipped: *status.get("skipped") == yes,
            changes: Vec::new(),
        };
        for (property, value) in status.get("changes").entries() {
            forecast.changes.push((property.to_string(), value.as_str().map(str::to_owned)));
        }
        add(forecasts, &status.get("resource").to_string(), 0, forecast);
    }
    if *answer.get("failed_otherwise") == yes {
        add(forecasts, WHOLE_CATALOG, 0, Forecast::failing());
    }
}

fn add(forecasts: &mut Forecasts, reference: &str, side: usize, forecast: Forecast) {
    if forecast.failure.is_some() || forecast.is_skipped || !forecast.changes.is_empty() {
        forecasts.entry(reference.to_owned()).or_default()[side] = forecast;
    }
}

/// poppet's own run under noop, which keeps no state.
fn look(
    examination: &Examination,
    ruby: &Ruby,
    edits: &[Edit],
    forecasts: &mut Forecasts,
) -> Result<()> {
    let Examination { settings, catalog, .. } = examination;
    let host = examination.host(settings, ruby);
    let rules = Rules { ignores_schedules: true, ..super::rules(settings) };
    let mut declarations = examination.declarations();
    for Edit { index, name, value } in edits {
        declarations[*index].set(name, value.clone());
    }
    let declarations = apply::with_implicit_resources(settings, declarations);
    let types = registry(settings, ruby)?;
    let plan = Plan::new(&host, types, rules, declarations, &catalog.containment)?;
    let mut ledger = Ledger::default();
    let mut transaction = Transaction::new(plan, &mut ledger);
    if let Ending::Refused(cause) | Ending::ServerLost(cause) = transaction.run() {
        return Err(cause);
    }
    for status in &transaction.statuses {
        add(forecasts, &status.reference, 1, Forecast::of(status));
    }
    if transaction.has_failed_otherwise() {
        add(forecasts, WHOLE_CATALOG, 1, Forecast::failing());
    }
    Ok(())
}

/// Some resources and functions go to Ruby only at their turn.
fn add_usage(usage: &mut Usage, more: Usage) {
    for (type_name, titles) in more.resources {
        usage.resources.entry(type_name).or_default().extend(titles);
    }
    usage.functions.extend(more.functions);
}

impl Forecast {
    fn failing() -> Self {
        Self { failure: Some(String::new()), ..Self::default() }
    }

    fn of(status: &Status) -> Self {
        let mut forecast = if status.failed() { Self::failing() } else { Self::default() };
        forecast.is_skipped = status.skipped;
        for event in &status.events {
            match (event.outcome, event.property) {
                (Outcome::Failure, _) => forecast.failure = Some(event.message.clone()),
                (Outcome::Noop, Some(property)) => {
                    let value = event.desired.as_str().filter(|_| !event.redacted);
                    forecast.changes.push((property.to_owned(), value.map(str::to_owned)));
                }
                _ => {}
            }
        }
        forecast
    }

    fn in_words(&self) -> String {
        let names: Vec<&str> = self.changes.iter().map(|(name, _)| name.as_str()).collect();
        match self.failure.as_deref() {
            Some("") => "fail".into(),
            Some(why) => format!("fail ({why})"),
            None if self.is_skipped => "skip it".into(),
            None if names.is_empty() => "change nothing".into(),
            None => format!("change {}", names.join(", ")),
        }
    }

    fn value_of(&self, property: &str) -> Option<&Option<String>> {
        self.changes.iter().find(|(name, _)| name == property).map(|(_, value)| value)
    }
}

/// Values are compared only where both agents should spell them alike.
fn difference(ruby: &Forecast, poppet: &Forecast, compares_values: bool) -> Option<String> {
    let is_alike = ruby.failure.is_some() == poppet.failure.is_some()
        && ruby.is_skipped == poppet.is_skipped
        && ruby.changes.len() == poppet.changes.len()
        && ruby.changes.iter().all(|(name, _)| poppet.value_of(name).is_some());
    if !is_alike {
        let (theirs, ours) = (ruby.in_words(), poppet.in_words());
        return Some(format!("the Ruby agent would {theirs}, and poppet would {ours}"));
    }
    let (name, _) = ruby.changes.iter().find(|(name, theirs)| {
        let ours = poppet.value_of(name).and_then(Option::as_ref);
        compares_values && theirs.is_some() && ours.is_some() && theirs.as_ref() != ours
    })?;
    Some(format!("the agents would change {name} to different values"))
}

fn judge(forecasts: &Forecasts, declarations: &[Declaration], findings: &mut Findings) {
    // A Deferred may give each agent another value, and concat passes one on to its file.
    let has_deferred = |type_name: &str| {
        let family = type_name.strip_suffix("_file").unwrap_or(type_name);
        declarations.iter().any(|it| it.type_name.starts_with(family) && it.has_deferred())
    };
    let mut differences = Vec::new();
    let (mut failing, mut unproved, mut skipped, mut changing) = (vec![], vec![], vec![], vec![]);
    for (reference, [ruby, poppet]) in forecasts {
        let built_in = built_in_type(reference, declarations, &findings.ruby);
        let stand_in = built_in.filter(|name| !PUPPETS_OWN.contains(name));
        let compares_values = stand_in.is_some_and(|name| !has_deferred(name));
        let reference = reference.as_str();
        if let Some(words) = difference(ruby, poppet, compares_values) {
            let remedy = built_in.map(remedy).unwrap_or_default();
            differences.push(ResourceDifference::new(reference, words + &remedy));
        } else if ruby.failure.is_some() {
            if stand_in.is_some() { &mut unproved } else { &mut failing }.push(reference);
        } else if ruby.is_skipped {
            skipped.push(reference);
        } else {
            changing.push(reference);
        }
    }
    findings.differing_changes = Some(differences);
    if !unproved.is_empty() {
        findings.doubt(format!(
            "the site's module and the built-in type for {}, which both agents fail on under noop; \
             check again once a run has applied that",
            most_of(&unproved)
        ));
    }
    if !failing.is_empty() {
        findings.note(format!("{}, which both agents fail on under noop", most_of(&failing)));
    }
    if !skipped.is_empty() {
        findings.note(format!("{}, which both agents skip", some_of(&skipped)));
    }
    if !changing.is_empty() {
        let names = some_of(&changing);
        findings.note(format!("how the agents would make the change that both foresee in {names}"));
    }
}

/// The built-in type that decides what becomes of a resource, unless Ruby does.
fn built_in_type(
    reference: &str,
    declarations: &[Declaration],
    usage: &Usage,
) -> Option<&'static str> {
    let (type_name, title) = split_reference(reference)?;
    let mut type_name = type_name.to_lowercase();
    if usage.resources.get(type_name.as_str()).is_some_and(|titles| titles.contains(title)) {
        return None;
    }
    let makes_it = |it: &Declaration| it.type_name == "concat_file" && it.namevar("path") == title;
    if type_name == "file"
        && !usage.resources.contains_key("concat_file")
        && declarations.iter().any(makes_it)
    {
        type_name = "concat_file".into();
    }
    types::ALL.iter().map(|table| table.name).find(|name| *name == type_name)
}

fn remedy(type_name: &str) -> String {
    let whose = if PUPPETS_OWN.contains(&type_name) { "Puppet's own" } else { "the site's module" };
    let caveat = match type_name {
        "vcsrepo" => {
            "; if the remote has moved, let the Ruby agent run, since it may not fetch here"
        }
        _ => "",
    };
    format!("{caveat}; to keep {whose}, add {type_name} to ruby_types")
}
