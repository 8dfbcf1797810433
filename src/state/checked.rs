//! `state.yaml`: when each resource was last checked and changed, and its audited values.
//!
//! Every run checks nearly everything, so the times of checks alone are no reason to write it: they
//! go to `rechecked`. The Ruby agent reads only this file, so those that a schedule goes by are
//! always here, and the others are at most a day behind.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::Write as _;
use std::rc::Rc;

use foldhash::fast::RandomState;

use super::rechecked::{self, MOST_SPANS, Span};
use crate::base::error::Result;
use crate::base::time::{DAY, Timestamp};
use crate::settings::Settings;
use crate::value::{Value, yaml};

const CHECKED: &str = "  :checked: ";
const SYNCED: &str = "  :synced: ";

#[derive(Default)]
pub struct Checked {
    /// In the order in which they were read, or else first checked.
    records: Vec<(Rc<str>, Record)>,
    places: HashMap<Rc<str>, usize, RandomState>,
    /// Of the file, while it holds all that is known but for the times of checks.
    fingerprint: Option<u64>,
    /// The checks of one run share a time, so that they take one line in `rechecked`.
    started: Timestamp,
}

#[derive(Default)]
struct Record {
    checked: Option<Timestamp>,
    synced: Option<Timestamp>,
    audited: Vec<(String, Value)>,
    /// The second at which the file says that it was checked.
    written: i64,
    is_checked_in_this_run: bool,
    is_scheduled: Cell<bool>,
}

impl Checked {
    pub fn load(settings: &Settings) -> Self {
        let mut checked = Self { started: Timestamp::now(), ..Self::default() };
        super::load(&settings.statefile, |text| {
            checked.read(text)?;
            checked.fingerprint = Some(rechecked::fingerprint(text));
            Ok(())
        });
        for (_, record) in &mut checked.records {
            record.written = record.checked.unwrap_or_default().seconds;
        }
        let spans = checked.fingerprint.and_then(|it| rechecked::load(settings, it));
        for Span { places, seconds } in spans.unwrap_or_default() {
            for (_, record) in checked.records.get_mut(places).unwrap_or_default() {
                // Any other time is damage.
                if (0..DAY).contains(&(seconds - record.written)) {
                    record.checked = Some(Timestamp::at(seconds));
                }
            }
        }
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

    /// A schedule goes by the time of this resource's check, so the file must have it exactly.
    pub fn note_schedule(&self, reference: &str) {
        if let Some(place) = self.places.get(reference) {
            self.records[*place].1.is_scheduled.set(true);
        }
    }

    pub fn note_check(&mut self, reference: &Rc<str>) {
        let record = self.record(reference);
        (record.checked, record.is_checked_in_this_run) = (Some(Timestamp::now()), true);
    }

    pub fn note_change(&mut self, reference: &Rc<str>) {
        self.record(reference).synced = Some(Timestamp::now());
        self.fingerprint = None;
    }

    /// Records an audited value, and returns the one recorded before.
    pub fn audit(&mut self, reference: &Rc<str>, property: &str, value: &Value) -> Option<Value> {
        let audited = &mut self.record(reference).audited;
        let before = audited.extract_if(.., |(name, _)| name == property).next();
        audited.push((property.to_owned(), value.clone()));
        let before = before.map(|(_, value)| value);
        if !before.as_ref().is_some_and(|before| is_written_alike(before, value)) {
            self.fingerprint = None;
        }
        before
    }

    fn record(&mut self, reference: &Rc<str>) -> &mut Record {
        let place = *self.places.entry(reference.clone()).or_insert(self.records.len());
        if place == self.records.len() {
            self.records.push((reference.clone(), Record::default()));
            self.fingerprint = None;
        }
        &mut self.records[place].1
    }

    pub fn save(&self, settings: &Settings) -> Result<()> {
        let ttl = settings.statettl.nonzero().map_or(u64::MAX, |ttl| ttl.as_secs());
        let now = Timestamp::now();
        // A time that a wrong clock put far ahead expires too.
        let is_kept = |record: &Record| {
            record.checked.is_some_and(|checked| now.seconds.abs_diff(checked.seconds) <= ttl)
        };
        // Ruby must not find a record expired that is not.
        let longest_lag = (ttl / 2).min(DAY as u64) as i64;
        if let Some(fingerprint) = self.fingerprint
            && self.records.iter().all(|(_, record)| is_kept(record))
            && let Some(spans) = self.later_checks(longest_lag)
            && super::keep(settings, &settings.statefile).is_ok()
        {
            return rechecked::save(settings, fingerprint, &spans);
        }
        self.write(settings, &is_kept)?;
        rechecked::remove(settings)
    }

    /// `None` if they belong in the file itself.
    fn later_checks(&self, longest_lag: i64) -> Option<Vec<Span>> {
        let mut spans: Vec<Span> = Vec::new();
        for (place, (_, record)) in self.records.iter().enumerate() {
            let mut seconds = record.checked?.seconds;
            let lag = seconds - record.written;
            if lag == 0 {
                continue;
            } else if record.is_scheduled.get() || !(0..longest_lag).contains(&lag) {
                return None;
            } else if record.is_checked_in_this_run {
                seconds = self.started.seconds.max(record.written);
            }
            match spans.last_mut() {
                Some(last) if last.places.end == place && last.seconds == seconds => {
                    last.places.end += 1;
                }
                _ => spans.push(Span { places: place..place + 1, seconds }),
            }
        }
        Some(spans).filter(|spans| spans.len() <= MOST_SPANS)
    }

    fn write(&self, settings: &Settings, is_kept: &dyn Fn(&Record) -> bool) -> Result<()> {
        let mut text = String::from("---\n");
        let (mut checked, mut synced) = (TimeLine::new(CHECKED), TimeLine::new(SYNCED));
        // What this run has checked stays together, as the next is likely to check the same.
        let all = |is_checked| {
            self.records.iter().filter(move |(_, it)| it.is_checked_in_this_run == is_checked)
        };
        for (reference, record) in all(true).chain(all(false)) {
            if !is_kept(record) {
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

/// Not every kind of value comes back from the file as it went in.
fn is_written_alike(a: &Value, b: &Value) -> bool {
    a == b || yaml::document(a) == yaml::document(b)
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
    Some((reference, Record { checked: Some(checked), synced, ..Record::default() }, rest))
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
