//! `transactionstore.yaml`: the values that the last run enforced. A property that has left them
//! has drifted.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::base::error::Result;
use crate::settings::Settings;
use crate::value::{Value, yaml};

const HEADER: &str = "---\nresources:\n";

pub struct Enforced<'a> {
    settings: &'a Settings,
    /// Read only when needed: a run that changes and skips nothing never asks.
    before: OnceCell<HashMap<String, Value>>,
    after: String,
}

impl<'a> Enforced<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, before: OnceCell::new(), after: HEADER.to_owned() }
    }

    fn before(&self) -> &HashMap<String, Value> {
        self.before.get_or_init(|| {
            let mut resources = HashMap::new();
            super::load(&self.settings.transactionstorefile, |text| {
                yaml::parse_entries(text, |key, value| {
                    if let (Some("resources"), Value::Hash(entries)) = (key.as_str(), value) {
                        resources.extend(
                            entries
                                .into_iter()
                                .map(|(reference, record)| (reference.to_string(), record)),
                        );
                    }
                })
            });
            resources
        })
    }

    /// Reads the last run's values now, if that is still to do.
    pub fn read_ahead(&self) {
        self.before();
    }

    /// An array of values, or undef.
    pub fn former(&self, reference: &str, property: &str) -> &Value {
        self.before().get(reference).map_or(&Value::Undef, |record| {
            record.get("parameters").get(property).get("system_value")
        })
    }

    pub fn record(&mut self, reference: &str, values: &[(&str, Value)]) {
        if values.is_empty() {
            return;
        }
        yaml::write_entry(&mut self.after, 2, reference, &Value::Undef);
        self.after += "    parameters:\n";
        for (property, value) in values {
            self.after.extend(["      ", property, ":\n        system_value:"]);
            yaml::write_after_key(&mut self.after, 8, 10, value);
        }
    }

    /// For a resource that was not looked at.
    pub fn carry_over(&mut self, reference: &str) {
        if let Some(record) = self.before().get(reference).cloned() {
            yaml::write_entry(&mut self.after, 2, reference, &record);
        }
    }

    pub fn save(&self) -> Result<()> {
        let text = if self.after == HEADER { "---\nresources: {}\n" } else { &self.after };
        super::save_if_changed(
            self.settings,
            &self.settings.transactionstorefile,
            super::PRIVATE,
            text.as_bytes(),
        )
    }
}
