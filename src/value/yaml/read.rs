//! From YAML to values, with plain scalars meaning what they do to Ruby.
//!
//! Tags other than `!binary` and `!!str` are passed over, so Ruby's objects read as hashes. The
//! text may come from anyone, so its depth and what its aliases copy are bounded.

use std::borrow::Cow;
use std::collections::HashMap;
use std::str::Chars;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::TScalarStyle;

use crate::base::error::{Result, error, fail};
use crate::value::Value;

const DEPTH_LIMIT: usize = 128;
/// How many bytes anchors and aliases may copy in all.
const COPY_LIMIT: usize = 64 << 20;

/// The first document of the text.
pub fn parse(text: &str) -> Result<Value> {
    let text = readable(text);
    let mut reader = Reader::new(&text);
    let first = reader.first_event()?;
    reader.value(first, 0)
}

/// Hands over each entry of a document that is one large hash, without holding them all.
pub fn parse_entries(text: &str, mut each: impl FnMut(Value, Value)) -> Result<()> {
    let text = readable(text);
    let mut reader = Reader::new(&text);
    if !matches!(reader.first_event()?, Event::MappingStart(..)) {
        fail!("it does not hold a hash");
    }
    while let Some(key) = reader.member(0)? {
        each(key, reader.member(0)?.unwrap_or_default());
    }
    Ok(())
}

fn readable(text: &str) -> Cow<'_, str> {
    if text.contains('\t') && !is_valid(text) {
        super::tabs::respaced(text).into()
    } else {
        text.into()
    }
}

pub(super) fn is_valid(text: &str) -> bool {
    let mut parser = Parser::new_from_str(text);
    loop {
        match parser.next_token() {
            Ok((Event::DocumentEnd | Event::StreamEnd, _)) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<Chars<'a>>,
    anchors: HashMap<usize, Value>,
    copied: usize,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, parser: Parser::new_from_str(text), anchors: HashMap::new(), copied: 0 }
    }

    fn event(&mut self) -> Result<Event> {
        let (event, _) = self.parser.next_token().map_err(|cause| {
            let number = cause.marker().line();
            let has_tab = self
                .text
                .lines()
                .nth(number.saturating_sub(1))
                .is_some_and(|line| line.contains('\t'));
            error!(
                "line {number} is not valid YAML: {}{}",
                cause.info(),
                if has_tab { "; use spaces in place of its tabs" } else { "" }
            )
        })?;
        Ok(event)
    }

    fn first_event(&mut self) -> Result<Event> {
        loop {
            match self.event()? {
                Event::StreamStart | Event::DocumentStart => {}
                event => return Ok(event),
            }
        }
    }

    /// The next value in a collection, or `None` at its end.
    fn member(&mut self, depth: usize) -> Result<Option<Value>> {
        match self.event()? {
            Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => Ok(None),
            event => self.value(event, depth + 1).map(Some),
        }
    }

    fn value(&mut self, event: Event, depth: usize) -> Result<Value> {
        if depth > DEPTH_LIMIT {
            fail!("it is nested deeper than the limit of {DEPTH_LIMIT}");
        }
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => (scalar(text, style, tag), anchor),
            Event::SequenceStart(anchor, _) => (self.array(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.hash(depth)?, anchor),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).cloned().unwrap_or_default();
                self.count_copy(&value, depth)?;
                (value, 0)
            }
            _ => (Value::Undef, 0),
        };
        if anchor != 0 {
            self.count_copy(&value, depth)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn array(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        while let Some(item) = self.member(depth)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    /// As in Ruby, a key that is repeated, or that a `<<` merge repeats, keeps its first place and
    /// takes its last value.
    fn hash(&mut self, depth: usize) -> Result<Value> {
        const FEW: usize = 8;
        let mut entries: Vec<(Value, Value)> = Vec::new();
        while let Some(key) = self.member(depth)? {
            let value = self.member(depth)?.unwrap_or_default();
            if key.as_str() == Some("<<")
                && !value.is_undef()
                && value.items().iter().all(|item| matches!(item, Value::Hash(_)))
            {
                entries.extend(value.items().iter().rev().flat_map(Value::entries).cloned());
            } else {
                entries.push((key, value));
            }
        }
        let is_first = |at: usize| entries[..at].iter().all(|(key, _)| *key != entries[at].0);
        if entries.len() <= FEW && (0..entries.len()).all(is_first) {
            return Ok(Value::Hash(entries));
        }
        let (mut places, mut unique) = (HashMap::new(), Vec::new());
        for entry in entries {
            match *places.entry(entry.0.inspect()).or_insert(unique.len()) {
                place if place == unique.len() => unique.push(entry),
                place => unique[place] = entry,
            }
        }
        Ok(Value::Hash(unique))
    }

    fn count_copy(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.copied += size_of::<Value>() + value.as_bytes().map_or(0, <[u8]>::len);
        if self.copied > COPY_LIMIT || depth > DEPTH_LIMIT {
            fail!(
                "its aliases expand past the limit of {} MiB or {DEPTH_LIMIT} levels",
                COPY_LIMIT >> 20
            );
        }
        match value {
            Value::Array(items) => {
                items.iter().try_for_each(|item| self.count_copy(item, depth + 1))
            }
            Value::Hash(entries) => entries
                .iter()
                .flat_map(|(key, value)| [key, value])
                .try_for_each(|part| self.count_copy(part, depth + 1)),
            _ => Ok(()),
        }
    }
}

fn scalar(text: String, style: TScalarStyle, tag: Option<Tag>) -> Value {
    match tag.as_ref().map(|tag| tag.suffix.as_str()) {
        Some("binary") => {
            let packed: String = text.split_whitespace().collect();
            BASE64_STANDARD.decode(packed).map_or(Value::Text(text), Value::from_bytes)
        }
        Some("str") => Value::Text(text),
        _ if style == TScalarStyle::Plain => plain_meaning(&text).unwrap_or(Value::Text(text)),
        _ => Value::Text(text),
    }
}

/// What an unquoted scalar stands for, if not for itself.
pub(super) fn plain_meaning(text: &str) -> Option<Value> {
    let is_any = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match text.as_bytes() {
        [] | [b'~'] => Some(Value::Undef),
        [b':', _, ..] => Some(Value::Symbol(text[1..].trim_matches(['"', '\'']).to_owned().into())),
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => number(text),
        [_, _, _, _, _, _, ..] => None,
        _ if is_any(&["null"]) => Some(Value::Undef),
        _ if is_any(&["true", "yes", "on"]) => Some(Value::Bool(true)),
        _ if is_any(&["false", "no", "off"]) => Some(Value::Bool(false)),
        _ => None,
    }
}

fn number(text: &str) -> Option<Value> {
    if text.contains(' ') {
        return None;
    }
    let text = text.replace('_', "");
    let digits = text.strip_prefix(['+', '-']).unwrap_or(&text);
    if digits.contains('.') {
        return text.parse().ok().map(Value::Float);
    }
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    let size = i64::try_from(u64::from_str_radix(digits, radix).ok()?).ok()?;
    Some(Value::Int(if text.starts_with('-') { -size } else { size }))
}
