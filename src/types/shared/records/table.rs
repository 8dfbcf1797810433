//! A file as a row of entries, each with its own bytes, so that only an entry that changes is
//! written anew.
//!
//! An entry is parsed again before it is accepted, so that no value can start another.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::base::error::{Result, error, fail};
use crate::resource::Declaration;
use crate::value::Value;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// A byte that is not UTF-8 stands as this private character plus its value, and is written back as
/// it was.
const STRAY_BYTES: u32 = 0x10_ff00;

/// A file's syntax. Lines come and go without their endings.
pub struct Format {
    pub type_name: &'static str,
    /// How many lines the entry at the start takes, and its record if it is one.
    pub read: fn(first: &str, rest: &[&str]) -> (usize, Option<Record>),
    /// A record's lines, given those that it had.
    pub write: fn(&Record, old: &[&str]) -> Result<Vec<String>>,
    /// Whether a line of a record outlives it.
    pub outlives: fn(&str) -> bool,
    /// Whether new lines end in CRLF when the file's first line does.
    pub follows_crlf: bool,
}

impl Format {
    pub const fn new(
        type_name: &'static str,
        read: fn(&str, &[&str]) -> (usize, Option<Record>),
        write: fn(&Record, &[&str]) -> Result<Vec<String>>,
    ) -> Self {
        Self { type_name, read, write, outlives: |_| false, follows_crlf: true }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Empty if the file gives it none.
    pub name: String,
    /// By the attributes' names, and as the Ruby agent would report them.
    fields: Vec<(&'static str, Value)>,
}

impl Record {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), fields: Vec::new() }
    }

    pub fn with(mut self, field: &'static str, value: impl Into<Value>) -> Self {
        self.set(field, value.into());
        self
    }

    /// Undef and absent remove the field.
    pub fn set(&mut self, field: &'static str, value: Value) {
        self.fields.retain(|(known, _)| *known != field);
        if !value.is_undef() && !value.is_absent() {
            self.fields.push((field, value));
        }
    }

    pub fn get(&self, field: &str) -> Option<&Value> {
        self.fields.iter().find(|(known, _)| *known == field).map(|(_, value)| value)
    }

    pub fn text(&self, field: &str) -> Option<String> {
        self.get(field).map(Value::to_string)
    }

    pub fn required(&self, field: &str) -> Result<String> {
        self.text(field)
            .ok_or_else(|| error!("the attribute '{field}' is needed to write this entry"))
    }

    /// A list's items; none if there is no such field.
    pub fn list(&self, field: &str) -> Vec<String> {
        self.get(field)
            .map_or(&[][..], Value::items)
            .iter()
            .filter(|it| !it.is_absent())
            .map(Value::to_string)
            .collect()
    }

    /// Its `ensure` is a symbol, by which [`super::Wishes::are_listed`] knows it.
    pub fn declare(&self, type_name: &str, title: &str) -> Declaration {
        let mut declaration = Declaration::new(type_name, title).with("ensure", Value::PRESENT);
        let is_telling = |value: &Value| {
            value.items().iter().any(|it| !it.is_absent() && it.as_str() != Some(""))
        };
        declaration
            .parameters
            .extend(self.fields.iter().filter(|(_, value)| is_telling(value)).cloned());
        declaration
    }
}

struct Entry {
    bytes: Vec<u8>,
    record: Option<Record>,
}

pub struct Table {
    format: &'static Format,
    has_mark: bool,
    ending: &'static str,
    /// One that is removed stays as an empty one, so that places do not shift.
    entries: Vec<Entry>,
    by_name: HashMap<String, Vec<usize>>,
}

impl Table {
    pub fn parse(format: &'static Format, content: &[u8]) -> Self {
        let unmarked = content.strip_prefix(BYTE_ORDER_MARK);
        let raw: Vec<&[u8]> = raw_lines(unmarked.unwrap_or(content)).collect();
        let decoded: Vec<_> = raw.iter().copied().map(decode).collect();
        let lines: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
        let is_crlf =
            format.follows_crlf && raw.first().is_some_and(|line| line.ends_with(b"\r\n"));
        let mut table = Self {
            format,
            has_mark: unmarked.is_some(),
            ending: if is_crlf { "\r\n" } else { "\n" },
            entries: Vec::with_capacity(lines.len()),
            by_name: HashMap::new(),
        };
        let mut at = 0;
        while let [first, rest @ ..] = &lines[at..] {
            let (count, record) = (format.read)(first, rest);
            let end = at + count.clamp(1, 1 + rest.len());
            table.push(Entry { bytes: raw[at..end].concat(), record });
            at = end;
        }
        table
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = if self.has_mark { BYTE_ORDER_MARK.to_vec() } else { Vec::new() };
        self.entries.iter().for_each(|entry| bytes.extend_from_slice(&entry.bytes));
        bytes
    }

    /// Each with its place.
    pub fn records(&self) -> impl Iterator<Item = (usize, &Record)> {
        self.entries.iter().enumerate().filter_map(|(at, entry)| Some((at, entry.record.as_ref()?)))
    }

    pub fn record(&self, at: usize) -> Option<&Record> {
        self.entries.get(at)?.record.as_ref()
    }

    /// The places of the records with a name.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The last, as in Puppet.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.named(name).last().copied()
    }

    /// One for each name: the first, as Puppet lists it.
    pub fn declare(&self, target: &str) -> Vec<Declaration> {
        let chosen =
            self.records().filter(|(at, record)| self.named(&record.name).first() == Some(at));
        chosen
            .map(|(_, record)| {
                record.declare(self.format.type_name, &record.name).with("target", target)
            })
            .collect()
    }

    /// Knows a nameless record by a name, without changing the file.
    pub fn adopt(&mut self, at: usize, name: &str) {
        if let Some(record) = self.entries.get_mut(at).and_then(|entry| entry.record.as_mut()) {
            record.name = name.to_owned();
            self.index(at);
        }
    }

    pub fn lines(&self, at: usize) -> Vec<String> {
        self.entries
            .get(at)
            .into_iter()
            .flat_map(|entry| raw_lines(&entry.bytes))
            .map(|it| decode(it).into())
            .collect()
    }

    /// Writes a record in a place, or at the end. Returns it as it reads back.
    pub fn put(&mut self, at: Option<usize>, record: &Record, old: &[String]) -> Result<&Record> {
        if record.name.is_empty() {
            fail!("it needs a name, to be found again");
        }
        let lines =
            (self.format.write)(record, &old.iter().map(String::as_str).collect::<Vec<_>>())?;
        if lines.iter().any(|line| line.contains(['\n', '\0'])) {
            fail!(
                "its name or one of its values holds a line break or a NUL, which would start \
                 another entry"
            );
        }
        let bytes: Vec<u8> =
            lines.iter().flat_map(|line| [encode(line), self.ending.into()]).flatten().collect();
        let mut reread =
            Self::parse(self.format, &bytes).entries.into_iter().filter_map(|entry| entry.record);
        let (Some(record), None) =
            (reread.next().filter(|reread| reread.name == record.name), reread.next())
        else {
            fail!(
                "it would not read back under the same name; check its name and values for stray \
                 punctuation"
            );
        };
        let at = at.filter(|at| *at < self.entries.len()).unwrap_or_else(|| self.make_room());
        if self.record(at).is_none_or(|former| former.name != record.name) {
            self.by_name.entry(record.name.clone()).or_default().push(at);
        }
        let entry = &mut self.entries[at];
        entry.bytes = bytes;
        Ok(entry.record.insert(record))
    }

    /// Removes a record, and all others of its name.
    pub fn remove(&mut self, at: usize) {
        let namesakes = self
            .entries
            .get(at)
            .and_then(|entry| self.by_name.remove(&entry.record.as_ref()?.name));
        for at in namesakes.unwrap_or_else(|| vec![at]) {
            if let Some(entry) = self.entries.get_mut(at) {
                let left =
                    raw_lines(&entry.bytes).filter(|line| (self.format.outlives)(&decode(line)));
                *entry = Entry { bytes: left.flatten().copied().collect(), record: None };
            }
        }
        // Puppet leaves one empty line in a file that has nothing else, and drops it for the next
        // record.
        if self.entries.iter().rev().all(|entry| entry.bytes.is_empty()) {
            self.entries = vec![Entry { bytes: b"\n".to_vec(), record: None }];
        }
    }

    fn make_room(&mut self) -> usize {
        if matches!(&self.entries[..], [only] if only.bytes == b"\n") {
            self.entries.clear();
        }
        let last = self.entries.iter_mut().rfind(|entry| !entry.bytes.is_empty());
        if let Some(unended) = last.filter(|entry| !entry.bytes.ends_with(b"\n")) {
            unended.bytes.extend(self.ending.bytes());
        }
        self.push(Entry { bytes: Vec::new(), record: None })
    }

    fn push(&mut self, entry: Entry) -> usize {
        let at = self.entries.len();
        self.entries.push(entry);
        self.index(at);
        at
    }

    fn index(&mut self, at: usize) {
        if let Some(name) =
            self.record(at).map(|record| record.name.clone()).filter(|name| !name.is_empty())
        {
            self.by_name.entry(name).or_default().push(at);
        }
    }
}

fn raw_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

fn decode(line: &[u8]) -> Cow<'_, str> {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    str::from_utf8(line).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut text = String::new();
        for chunk in line.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(
                chunk
                    .invalid()
                    .iter()
                    .filter_map(|byte| char::from_u32(STRAY_BYTES + u32::from(*byte))),
            );
        }
        text.into()
    })
}

fn encode(line: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(line.len());
    for character in line.chars() {
        match u32::from(character).checked_sub(STRAY_BYTES) {
            Some(stray @ 0x80..) => bytes.push(stray as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}
