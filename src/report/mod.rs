//! The report of a run, in Puppet's format 12.
//!
//! One report spans all of a run's attempts, so a change made before a failover is still told. The
//! server gets it as JSON; the host keeps it, and its summary, as the YAML that the Ruby agent and
//! monitoring tools read.

mod render;
mod status;

use std::collections::HashMap;
use std::time::Instant;

pub use status::{Event, Outcome, Status};

use crate::base::time::Timestamp;
use crate::log::Entry;
use crate::settings::Settings;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheUse {
    NotUsed,
    Requested,
    OnFailure,
}

/// How far the catalog got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// There was no catalog, or the run broke off.
    Aborted,
    /// The agent was asked to stop, and left resources undone.
    Stopped,
    Completed,
}

pub struct Report {
    pub host: String,
    pub time: Timestamp,
    pub transaction_uuid: String,
    pub job_id: Option<String>,
    pub noop: bool,
    pub run_mode: &'static str,
    pub initial_environment: String,
    pub environment: String,
    pub server_used: Option<String>,
    pub configuration_version: Value,
    pub catalog_uuid: Option<String>,
    pub code_id: Option<String>,
    pub cache_use: CacheUse,
    pub progress: Progress,
    /// Something failed that is no resource's status, such as listing a directory or
    /// `postrun_command`.
    pub failed_otherwise: bool,
    pub statuses: Vec<Status>,
    pub logs: Vec<Entry>,
    exclude_unchanged: bool,
    phases: Vec<(&'static str, f64)>,
}

impl Report {
    pub fn new(settings: &Settings, run_mode: &'static str) -> Self {
        Self {
            host: settings.node_name_value.0.clone(),
            time: Timestamp::now(),
            transaction_uuid: new_uuid(),
            job_id: None,
            noop: settings.noop,
            run_mode,
            initial_environment: settings.environment.0.clone(),
            environment: settings.environment.0.clone(),
            server_used: None,
            configuration_version: Value::Undef,
            catalog_uuid: None,
            code_id: None,
            cache_use: CacheUse::NotUsed,
            progress: Progress::Aborted,
            failed_otherwise: false,
            statuses: Vec::new(),
            logs: Vec::new(),
            exclude_unchanged: settings.exclude_unchanged_resources,
            phases: Vec::new(),
        }
    }

    /// Adds the time since `started` to a phase's metric.
    pub fn add_time(&mut self, phase: &'static str, started: Instant) {
        self.phases.push((phase, started.elapsed().as_secs_f64()));
    }

    /// Takes in the statuses of one attempt. What an earlier attempt changed or failed at stays
    /// reported.
    pub fn absorb(&mut self, mut statuses: Vec<Status>) {
        let eventful = self.statuses.drain(..).filter(|status| !status.events.is_empty());
        let mut earlier: HashMap<_, _> =
            eventful.map(|status| (status.reference.clone(), status)).collect();
        if !earlier.is_empty() {
            for status in &mut statuses {
                let Some(before) = earlier.remove(&status.reference) else { continue };
                status.restarted |= before.restarted;
                status.failed_to_restart |= before.failed_to_restart;
                // A change that was only foreseen is foreseen again.
                status.events.splice(
                    0..0,
                    before.events.into_iter().filter(|event| event.outcome != Outcome::Noop),
                );
            }
        }
        statuses.extend(earlier.into_values());
        self.statuses = statuses;
    }

    fn count(&self, test: impl Fn(&Status) -> bool) -> usize {
        self.statuses.iter().filter(|status| test(status)).count()
    }

    fn events(&self, outcome: Outcome) -> usize {
        self.statuses.iter().map(|status| status.count(outcome)).sum()
    }

    pub fn has_failures(&self) -> bool {
        self.failed_otherwise || self.statuses.iter().any(Status::failed)
    }

    pub fn has_changes(&self) -> bool {
        self.statuses.iter().any(Status::changed)
    }

    /// Whether something would have changed, but for noop.
    pub fn has_pending_changes(&self) -> bool {
        self.events(Outcome::Noop) > 0
    }

    pub fn status(&self) -> &'static str {
        if self.progress == Progress::Aborted || self.has_failures() {
            "failed"
        } else if self.has_changes() {
            "changed"
        } else {
            "unchanged"
        }
    }
}

fn new_uuid() -> String {
    // An id only has to differ from other runs' ids, so the time will do if there is nothing
    // better.
    let now = Timestamp::now();
    let mut bytes = crate::sys::random()
        .unwrap_or_else(|_| (i128::from(now.seconds) << 32 | i128::from(now.nanos)).to_le_bytes());
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| crate::base::text::hex(&bytes[part])).join("-")
}
