//! `state.yaml`: when each resource was last checked and changed, and its audited values.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::rc::Rc;

use foldhash::fast::RandomState;

use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::settings::Settings;
use crate::value::{Value, yaml};

const CHECKED: &str = "  :checked: ";
const SYNCED: &str = "  :synced: ";

#[derive(Default)]
pub struct Checked {
    /// In the order that they are written.
    records: Vec<(Rc<str>, Record)>,
    places: HashMap<Rc<str>, usize, RandomState>,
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
        let mut checked = Self::default();
        super::load(&settings.statefile, |text| checked.read(text));
        checked
    }

    /// Nearly every entry has one simple shape. Reading those directly takes a quarter off a
    /// converged run.
    fn read(&mut self, text: &str) -> Result<()> {
        let (mut others, mut rest) = (String::new(), text);
        while !rest.is_empty() {
            if let Some((reference, record, after)) = simple_entry(rest) {
                *self.record(&reference.into()) = record;
                rest = after;
            } else {
                let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
                others.extend([line, "\n"]);
                rest = after;
            }
        }
        if others == "---\n" { Ok(()) } else { self.read_as_yaml(&others) }
    }

    fn read_as_yaml(&mut self, text: &str) -> Result<()> {
        yaml::parse_entries(text, |reference, fields| {
            let record = self.record(&reference.to_string().into());
            for (name, value) in fields.entries() {
                match name.as_str().unwrap_or_default() {
                    "checked" => record.checked = value.as_str().and_then(Timestamp::parse),
                    "synced" => record.synced = value.as_str().and_then(Timestamp::parse),
                    property => record.audited.push((property.to_owned(), value.clone())),
                }
            }
        })
    }

    pub fn last_checked(&self, reference: &str) -> Option<Timestamp> {
        self.records[*self.places.get(reference)?].1.checked
    }

    pub fn record(&mut self, reference: &Rc<str>) -> &mut Record {
        let place = *self.places.entry(reference.clone()).or_insert(self.records.len());
        if place == self.records.len() {
            self.records.push((reference.clone(), Record::default()));
        }
        &mut self.records[place].1
    }

    pub fn save(&self, settings: &Settings) -> Result<()> {
        let now = Timestamp::now();
        // A time that a wrong clock put far ahead expires too.
        let is_kept = |checked: Timestamp| {
            let age = now.seconds.abs_diff(checked.seconds);
            settings.statettl.nonzero().is_none_or(|ttl| age <= ttl.as_secs())
        };
        let mut text = String::from("---\n");
        let (mut checked, mut synced) = (TimeLine::new(CHECKED), TimeLine::new(SYNCED));
        for (reference, record) in &self.records {
            if !record.checked.is_some_and(is_kept) {
                continue;
            }
            yaml::write_entry(&mut text, 0, reference, &Value::Undef);
            checked.write(&mut text, record.checked);
            synced.write(&mut text, record.synced);
            for (name, value) in &record.audited {
                yaml::write_symbol_entry(&mut text, 2, name, value);
            }
        }
        let text = if text == "---\n" { "--- {}\n" } else { &text };
        super::save(settings, &settings.statefile, super::PRIVATE, text.as_bytes())
    }
}

/// Writes one of a record's times. Neighbours mostly share their second, so its text is kept.
struct TimeLine {
    label: &'static str,
    second: Option<i64>,
    spelled: String,
}

impl TimeLine {
    fn new(label: &'static str) -> Self {
        Self { label, second: None, spelled: String::new() }
    }

    fn write(&mut self, text: &mut String, time: Option<Timestamp>) {
        let Some(time) = time else { return };
        if self.second != Some(time.seconds) {
            self.second = Some(time.seconds);
            self.spelled = time.utc().to_string();
        }
        text.extend([self.label, &self.spelled]);
        let _ = writeln!(text, ".{:09} +00:00", time.nanos);
    }
}

/// A bare key with only `:checked:` and perhaps `:synced:` under it, and the text that follows.
fn simple_entry(text: &str) -> Option<(&str, Record, &str)> {
    fn time<'a>(text: &'a str, label: &str) -> Option<(Timestamp, &'a str)> {
        let (time, rest) = text.strip_prefix(label)?.split_once('\n')?;
        Some((Timestamp::parse(time)?, rest))
    }
    let (line, rest) = text.split_once('\n')?;
    let reference = line.strip_suffix(':').filter(|key| yaml::is_plain(key))?;
    let (checked, rest) = time(rest, CHECKED)?;
    let (synced, rest) = match time(rest, SYNCED) {
        Some((synced, rest)) => (Some(synced), rest),
        None => (None, rest),
    };
    if rest.starts_with([' ', '\n', '#']) {
        return None;
    }
    Some((reference, Record { checked: Some(checked), synced, audited: Vec::new() }, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As the Ruby agent writes it.
    const SAMPLE: &str = "---
File[/a b]:
  :checked: 2026-12-25 10:22:09.757058384 +00:00
  :synced: 2026-12-25 11:22:09.757641830 +01:00
'Exec[a: b]':
  :checked: &1 2026-12-25 10:22:09.000000000 +00:00
File[/audited]:
  :checked: 2026-12-25 10:22:09.000000000 +00:00
  :mode: '0644'
Notify[c]:
  :checked: *1
Notify[d]:
  :checked: 2026-12-25 10:22:10.000000000 Z
";

    fn summary(read: fn(&mut Checked, &str) -> Result<()>) -> Vec<String> {
        let mut checked = Checked::default();
        read(&mut checked, SAMPLE).unwrap();
        let mut rows: Vec<_> = checked
            .records
            .iter()
            .map(|(name, it)| {
                format!("{name} {:?} {:?} {:?}", it.checked.unwrap(), it.synced, it.audited)
            })
            .collect();
        rows.sort();
        rows
    }

    #[test]
    fn the_short_cut_reads_what_the_yaml_parser_does() {
        assert_eq!(
            (summary(Checked::read), 5),
            (summary(Checked::read_as_yaml), summary(Checked::read).len())
        );
    }

    #[test]
    fn fuzz_read() {
        crate::base::chance::fuzz_text(&[SAMPLE], |text| drop(Checked::default().read(text)));
    }
}
