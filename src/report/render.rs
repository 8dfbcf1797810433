//! The report as JSON and YAML, and its summary.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{CacheUse, Outcome, Progress, Report, Status};
use crate::base::text::capitalize;
use crate::base::time::Timestamp;
use crate::log::Entry;
use crate::settings::PUPPET_VERSION;
use crate::value::{Value, yaml};

const WRITTEN_AT_ONCE: usize = 64 * 1024;

fn label(name: &Value) -> String {
    capitalize(&name.to_string()).replace('_', " ")
}

impl Report {
    fn metrics(&self) -> [(&'static str, Value); 4] {
        let mut times: BTreeMap<&str, f64> = BTreeMap::new();
        let by_type =
            self.statuses.iter().filter_map(|status| Some((status.type_name(), status.seconds?)));
        for (name, seconds) in by_type.chain(self.phases.iter().copied()) {
            *times.entry(name).or_default() += seconds;
        }
        let resources = [
            ("changed", self.count(Status::changed)),
            ("corrective_change", self.count(Status::corrective)),
            ("failed", self.count(Status::failed)),
            ("failed_to_restart", self.count(|status| status.failed_to_restart)),
            ("out_of_sync", self.count(|status| status.out_of_sync_count() > 0)),
            ("restarted", self.count(|status| status.restarted)),
            ("scheduled", 0),
            ("skipped", self.count(|status| status.skipped)),
            ("total", self.statuses.len()),
        ];
        let outcomes = [Outcome::Audit, Outcome::Failure, Outcome::Noop, Outcome::Success];
        let mut events: Vec<_> =
            outcomes.iter().map(|outcome| (outcome.name(), self.events(*outcome))).collect();
        events.push(("total", events.iter().map(|(_, count)| count).sum()));
        events.retain(|(name, count)| *count > 0 || !matches!(*name, "audit" | "noop"));
        let counts = |counts: &[(&str, usize)]| {
            Value::hash(counts.iter().map(|&(name, count)| (name, count.into())))
        };
        [
            ("resources", counts(&resources)),
            (
                "time",
                Value::hash(
                    times.into_iter().map(|(name, seconds)| (name.to_lowercase(), seconds.into())),
                ),
            ),
            ("changes", counts(&[("total", self.events(Outcome::Success))])),
            ("events", counts(&events)),
        ]
    }

    /// All but the logs and the resources, which are large and so are written one by one.
    fn head(&self) -> Vec<(&'static str, Value)> {
        let metrics = self.metrics().map(|(name, values)| {
            let rows = values.entries().iter().map(|(name, value)| {
                Value::array([name.clone(), label(name).into(), value.clone()])
            });
            (
                name,
                Value::hash([
                    ("name", name.into()),
                    ("label", capitalize(name).into()),
                    ("values", Value::array(rows)),
                ]),
            )
        });
        let cache_use = match self.cache_use {
            CacheUse::NotUsed => "not_used",
            CacheUse::Requested => "explicitly_requested",
            CacheUse::OnFailure => "on_failure",
        };
        let mut head = vec![
            ("host", (&self.host).into()),
            ("time", self.time.iso().into()),
            ("configuration_version", self.configuration_version.clone()),
            ("transaction_uuid", (&self.transaction_uuid).into()),
            ("report_format", Value::Int(12)),
            ("puppet_version", PUPPET_VERSION.into()),
            ("status", self.status().into()),
            ("transaction_completed", (self.progress == Progress::Completed).into()),
            ("noop", self.noop.into()),
            ("noop_pending", (self.events(Outcome::Noop) > 0).into()),
            ("environment", (&self.environment).into()),
            ("corrective_change", self.statuses.iter().any(Status::corrective).into()),
            ("cached_catalog_status", cache_use.into()),
        ];
        let optional = [
            ("server_used", &self.server_used),
            ("catalog_uuid", &self.catalog_uuid),
            ("code_id", &self.code_id),
            ("job_id", &self.job_id),
        ];
        head.extend(
            optional.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?.into()))),
        );
        head.push(("metrics", Value::hash(metrics)));
        head
    }

    fn listed(&self) -> impl Iterator<Item = &Status> {
        self.statuses.iter().filter(|status| {
            !self.exclude_unchanged
                || status.skipped
                || status.failed()
                || status.out_of_sync_count() > 0
        })
    }

    pub fn write_yaml(&self, out: &mut impl Write) -> io::Result<()> {
        let mut text = String::from("--- !ruby/object:Puppet::Transaction::Report\n");
        for (name, value) in self.head() {
            yaml::write_entry(&mut text, 0, name, &value);
        }
        yaml::write_entry(
            &mut text,
            0,
            "logs",
            &Value::array(self.logs.iter().map(Entry::to_value)),
        );
        text += if self.listed().next().is_some() {
            "resource_statuses:\n"
        } else {
            "resource_statuses: {}\n"
        };
        for status in self.listed() {
            yaml::write_record(&mut text, 2, &status.reference, &status.fields());
            if text.len() > WRITTEN_AT_ONCE {
                out.write_all(text.as_bytes())?;
                text.clear();
            }
        }
        out.write_all(text.as_bytes())
    }

    /// The content of `last_run_summary.yaml`.
    pub fn summary(&self) -> Value {
        let version =
            [("config", self.configuration_version.clone()), ("puppet", PUPPET_VERSION.into())];
        let application = [
            ("run_mode", self.run_mode.into()),
            ("initial_environment", (&self.initial_environment).into()),
            ("converged_environment", (&self.environment).into()),
        ];
        let mut sections =
            vec![("version", Value::hash(version)), ("application", Value::hash(application))];
        sections.extend(self.metrics());
        if let Some((_, Value::Hash(times))) = sections.iter_mut().find(|(name, _)| *name == "time")
        {
            times.push(("last_run".into(), Timestamp::now().seconds.into()));
        }
        Value::hash(sections)
    }

    /// What `--summarize` prints.
    pub fn summary_text(&self) -> String {
        let mut sections = self.summary().entries().to_vec();
        sections.sort_by_key(|(name, _)| name.to_string());
        let mut text = String::new();
        for (section, values) in sections {
            let _ = writeln!(text, "{}:", label(&section));
            let mut rows: Vec<_> = values
                .entries()
                .iter()
                .filter(|(_, value)| value.as_float() != Some(0.0))
                .collect();
            rows.sort_by_key(|(name, _)| name.as_str() == Some("total"));
            for (name, value) in rows {
                let shown = if let Value::Float(seconds) = value {
                    format!("{seconds:.2}")
                } else {
                    value.to_string()
                };
                let _ = writeln!(text, "   {:>15} {shown}", label(name) + ":");
            }
        }
        text
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        struct Statuses<'a>(&'a Report);
        impl Serialize for Statuses<'_> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_map(self.0.listed().map(|status| (&*status.reference, status)))
            }
        }
        let mut map = out.serialize_map(None)?;
        self.head().iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        map.serialize_entry("logs", &Value::array(self.logs.iter().map(Entry::to_value)))?;
        map.serialize_entry("resource_statuses", &Statuses(self))?;
        map.end()
    }
}
