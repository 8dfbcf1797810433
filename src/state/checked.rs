//! `state.yaml`: when each resource was last checked and changed, and its audited values.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::rc::Rc;

use crate::error::Result;
use crate::settings::Settings;
use crate::time::Timestamp;
use crate::value::{Value, yaml};

#[derive(Default)]
pub struct Checked {
    records: BTreeMap<Rc<str>, Record>,
}

#[derive(Default)]
pub struct Record {
    pub checked: Option<Timestamp>,
    pub synced: Option<Timestamp>,
    audited: Vec<(String, Value)>,
}

impl Record {
    /// Records an audited value, and returns the one recorded before.
    pub fn audit(&mut self, property: &str, value: Value) -> Option<Value> {
        let before = self.audited.extract_if(.., |(name, _)| name == property).next();
        self.audited.push((property.to_owned(), value));
        before.map(|(_, value)| value)
    }
}

impl Checked {
    pub fn load(settings: &Settings) -> Self {
        let mut records = BTreeMap::new();
        super::load(&settings.statefile, |text| {
            yaml::parse_entries(text, |reference, fields| {
                let mut record = Record::default();
                for (name, value) in fields.entries() {
                    match name.as_str().unwrap_or_default() {
                        "checked" => record.checked = value.as_str().and_then(Timestamp::parse),
                        "synced" => record.synced = value.as_str().and_then(Timestamp::parse),
                        property => record.audited.push((property.to_owned(), value.clone())),
                    }
                }
                records.extend(reference.as_str().map(|reference| (reference.into(), record)));
            })
        });
        Self { records }
    }

    pub fn last_checked(&self, reference: &str) -> Option<Timestamp> {
        self.records.get(reference)?.checked
    }

    pub fn record(&mut self, reference: &Rc<str>) -> &mut Record {
        self.records.entry(reference.clone()).or_default()
    }

    pub fn save(&self, settings: &Settings) -> Result<()> {
        let oldest =
            settings.statettl.nonzero().map(|ttl| Timestamp::at(Timestamp::now().seconds - ttl.as_secs() as i64));
        let mut text = String::from("---\n");
        for (reference, record) in
            self.records.iter().filter(|(_, record)| record.checked.is_some() && record.checked >= oldest)
        {
            yaml::write_entry(&mut text, 0, reference, &Value::Undef);
            for (name, time) in [("checked", record.checked), ("synced", record.synced)] {
                let Some(time) = time else { continue };
                let _ = writeln!(text, "  :{name}: {}.{:09} +00:00", time.utc(), time.nanos);
            }
            for (name, value) in &record.audited {
                yaml::write_symbol_entry(&mut text, 2, name, value);
            }
        }
        super::save(
            settings,
            &settings.statefile,
            super::PRIVATE,
            if text == "---\n" { "--- {}\n" } else { &text }.as_bytes(),
        )
    }
}
