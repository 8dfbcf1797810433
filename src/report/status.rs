//! What happened to one resource. Its counts and flags are worked out from its events, so they
//! cannot disagree with them.

use std::rc::Rc;

use serde::{Serialize, Serializer};

use crate::base::time::Timestamp;
use crate::catalog::{Declaration, split_reference};
use crate::log::{self, Origin};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Failure,
    Noop,
    Audit,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Noop => "noop",
            Self::Audit => "audit",
        }
    }
}

pub struct Event {
    pub name: String,
    pub outcome: Outcome,
    pub message: String,
    pub property: Option<&'static str>,
    pub previous: Value,
    pub desired: Value,
    pub historical: Value,
    pub audited: bool,
    pub redacted: bool,
    pub corrective: bool,
    pub time: Timestamp,
}

impl Event {
    pub fn new(name: impl Into<String>, outcome: Outcome, message: String) -> Self {
        Self {
            name: name.into(),
            outcome,
            message,
            property: None,
            previous: Value::Undef,
            desired: Value::Undef,
            historical: Value::Undef,
            audited: false,
            redacted: false,
            corrective: false,
            time: Timestamp::now(),
        }
    }

    fn to_value(&self) -> Value {
        Value::hash([
            ("audited", self.audited.into()),
            ("property", self.property.into()),
            ("previous_value", plain(&self.previous)),
            ("desired_value", plain(&self.desired)),
            ("historical_value", plain(&self.historical)),
            ("message", log::without_secrets(self.message.clone()).into()),
            ("name", (&self.name).into()),
            ("status", self.outcome.name().into()),
            ("time", self.time.iso().into()),
            ("redacted", self.redacted.into()),
            ("corrective_change", self.corrective.into()),
        ])
    }
}

/// Reports hold no symbols, no binary and no secrets.
fn plain(value: &Value) -> Value {
    match value {
        Value::Text(_) | Value::Symbol(_) | Value::Bytes(_) => {
            log::without_secrets(value.to_string()).into()
        }
        Value::Array(items) => Value::array(items.iter().map(plain)),
        Value::Hash(entries) => {
            Value::hash(entries.iter().map(|(key, inner)| (key.clone(), plain(inner))))
        }
        other => other.clone(),
    }
}

pub struct Status {
    pub reference: Rc<str>,
    pub path: Rc<[Rc<str>]>,
    pub origin: Origin,
    pub provider: Option<&'static str>,
    pub time: Timestamp,
    pub seconds: Option<f64>,
    pub events: Vec<Event>,
    pub skipped: bool,
    /// It failed without an event, for want of a provider.
    pub unprovided: bool,
    pub restarted: bool,
    pub failed_to_restart: bool,
}

impl Status {
    pub fn new(declaration: &Declaration, path: Rc<[Rc<str>]>) -> Self {
        Self {
            reference: declaration.reference.clone(),
            path,
            origin: declaration.origin.clone(),
            provider: None,
            time: Timestamp::now(),
            seconds: None,
            events: Vec::new(),
            skipped: false,
            unprovided: false,
            restarted: false,
            failed_to_restart: false,
        }
    }

    pub fn fail_with(&mut self, message: String) {
        self.events.push(Event::new("resource_error", Outcome::Failure, message));
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.events.iter().filter(|event| event.outcome == outcome).count()
    }

    pub fn failed(&self) -> bool {
        self.unprovided || self.count(Outcome::Failure) > 0
    }

    pub fn changed(&self) -> bool {
        self.count(Outcome::Success) > 0
    }

    pub fn out_of_sync_count(&self) -> usize {
        self.events.len() - self.count(Outcome::Audit)
    }

    pub fn corrective(&self) -> bool {
        self.events.iter().any(|event| event.corrective)
    }

    pub fn type_name(&self) -> &str {
        split_reference(&self.reference).map_or("", |(type_name, _)| type_name)
    }

    /// As a report has them.
    pub(super) fn fields(&self) -> [(&'static str, Value); 19] {
        [
            ("title", split_reference(&self.reference).map(|(_, title)| title).into()),
            ("file", self.origin.file.into()),
            ("line", self.origin.line.into()),
            ("resource", (*self.reference).into()),
            ("resource_type", self.type_name().into()),
            ("provider_used", self.provider.into()),
            (
                "containment_path",
                Value::array(self.path.iter().chain([&self.reference]).map(|part| &**part)),
            ),
            ("evaluation_time", self.seconds.into()),
            ("tags", Value::array(self.origin.tags.iter().copied())),
            ("time", self.time.iso().into()),
            ("failed", self.failed().into()),
            ("failed_to_restart", self.failed_to_restart.into()),
            ("changed", self.changed().into()),
            ("out_of_sync", (self.out_of_sync_count() > 0).into()),
            ("skipped", self.skipped.into()),
            ("change_count", self.count(Outcome::Success).into()),
            ("out_of_sync_count", self.out_of_sync_count().into()),
            ("events", Value::array(self.events.iter().map(Event::to_value))),
            ("corrective_change", self.corrective().into()),
        ]
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.fields())
    }
}
