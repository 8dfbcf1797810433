//! A file as a row of entries, each with its own bytes, so that only an entry that changes is
//! written anew.
//!
//! An entry is parsed again before it is accepted, so that no value can start another.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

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
    /// Where its bytes are.
    span: Range<usize>,
    record: Option<Record>,
}

pub struct Table {
    format: &'static Format,
    bytes: Vec<u8>,
    /// Where the first entry starts, which is after any byte-order mark.
    start: usize,
    ending: &'static str,
    /// One that is removed stays as an empty one, so that places do not shift.
    entries: Vec<Entry>,
    by_name: HashMap<String, Vec<usize>>,
    had_nameless: bool,
    /// It has had a CR or a NUL in it, without which no edit can lose a line.
    pub(super) had_odd_bytes: bool,
}

impl Table {
    pub fn parse(format: &'static Format, content: &[u8]) -> Self {
        let start = if content.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let is_crlf = format.follows_crlf
            && raw_lines(content).next().is_some_and(|line| line.ends_with(b"\r\n"));
        let mut table = Self {
            format,
            bytes: content[..start].to_vec(),
            start,
            ending: if is_crlf { "\r\n" } else { "\n" },
            entries: Vec::new(),
            by_name: HashMap::new(),
            had_nameless: false,
            had_odd_bytes: false,
        };
        table.append(&content[start..]);
        table
    }

    /// Parses more content, which starts with an entry.
    pub fn append(&mut self, content: &[u8]) {
        let raw: Vec<&[u8]> = raw_lines(content).collect();
        let decoded: Vec<_> = raw.iter().copied().map(decode).collect();
        let lines: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
        let (mut at, mut offset) = (0, self.bytes.len());
        self.extend(content);
        while let [first, rest @ ..] = &lines[at..] {
            let (count, record) = (self.format.read)(first, rest);
            let end = at + count.clamp(1, 1 + rest.len());
            let span = offset..offset + raw[at..end].iter().map(|line| line.len()).sum::<usize>();
            (at, offset) = (end, span.end);
            self.had_nameless |= record.as_ref().is_some_and(|record| record.name.is_empty());
            self.push(Entry { span, record });
        }
    }

    fn extend(&mut self, new: &[u8]) {
        self.had_odd_bytes |= new.contains(&b'\r') || new.contains(&0);
        self.bytes.extend(new);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn bytes_of(&self, at: usize) -> &[u8] {
        self.entries.get(at).map_or(&[], |entry| &self.bytes[entry.span.clone()])
    }

    /// Gives an entry other bytes.
    fn rewrite(&mut self, at: usize, new: &[u8]) {
        let Range { start, end } = self.entries[at].span;
        let later = self.bytes.split_off(end);
        self.bytes.truncate(start);
        self.extend(new);
        self.bytes.extend(later);
        let new_end = start + new.len();
        self.entries[at].span.end = new_end;
        for Entry { span, .. } in &mut self.entries[at + 1..] {
            *span = span.start - end + new_end..span.end - end + new_end;
        }
    }

    pub fn has_nameless(&self) -> bool {
        self.had_nameless && self.records().any(|(_, record)| record.name.is_empty())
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
        raw_lines(self.bytes_of(at)).map(|it| decode(it).into()).collect()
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
        self.rewrite(at, &bytes);
        Ok(self.entries[at].record.insert(record))
    }

    /// Removes a record, and all others of its name.
    pub fn remove(&mut self, at: usize) {
        let namesakes = self
            .entries
            .get(at)
            .and_then(|entry| self.by_name.remove(&entry.record.as_ref()?.name));
        for at in namesakes.unwrap_or_else(|| vec![at]) {
            if at < self.entries.len() {
                let outlives = |line: &&[u8]| (self.format.outlives)(&decode(line));
                let left: Vec<&[u8]> = raw_lines(self.bytes_of(at)).filter(outlives).collect();
                self.rewrite(at, &left.concat());
                self.entries[at].record = None;
            }
        }
        // Puppet leaves one empty line in a file that has nothing else, and drops it for the next
        // record.
        if self.bytes.len() == self.start {
            self.bytes.push(b'\n');
            self.entries = vec![Entry { span: self.start..self.bytes.len(), record: None }];
        }
    }

    fn make_room(&mut self) -> usize {
        if self.bytes[self.start..] == *b"\n" {
            self.entries.clear();
            self.bytes.truncate(self.start);
        }
        if !self.bytes.ends_with(b"\n")
            && let Some(last) = self.entries.iter().rposition(|entry| !entry.span.is_empty())
        {
            self.rewrite(last, &[self.bytes_of(last), self.ending.as_bytes()].concat());
        }
        self.push(Entry { span: self.bytes.len()..self.bytes.len(), record: None })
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
