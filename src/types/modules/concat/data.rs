//! Joining fragments, as text or as merged data.
//!
//! Hashes merge deeply and arrays are joined. Two different values for one key are an error, unless
//! `force` takes the first. No error shows a value, since it may be a secret.

use std::collections::{HashMap, HashSet};

use crate::base::error::{Doing, Error, Result, fail};
use crate::base::secrets::REDACTED;
use crate::base::text;
use crate::value::ruby_json::Layout;
use crate::value::{self, Value, yaml};

#[derive(Clone, Copy)]
pub enum Format {
    Plain,
    Yaml,
    Json { pretty: bool, as_array: bool },
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub force: bool,
    /// Whether an error may not show a key either.
    pub is_sensitive: bool,
}

/// One fragment's text.
pub struct Piece<'a> {
    /// What an error calls it.
    pub reference: &'a str,
    pub text: Vec<u8>,
}

impl Format {
    pub const NAMES: [(&str, Self); 6] = [
        ("plain", Self::Plain),
        ("yaml", Self::Yaml),
        ("json", Self::Json { pretty: false, as_array: false }),
        ("json-pretty", Self::Json { pretty: true, as_array: false }),
        ("json-array", Self::Json { pretty: false, as_array: true }),
        ("json-array-pretty", Self::Json { pretty: true, as_array: true }),
    ];

    pub fn join(self, pieces: Vec<Piece>, rules: Rules) -> Result<Vec<u8>> {
        let read_all = |parse| -> Result<Vec<Value>> {
            pieces.iter().map(|piece| read(&piece.text, parse).doing(|| piece.reference)).collect()
        };
        match self {
            Self::Plain => {
                let texts: Vec<&[u8]> = pieces.iter().map(|piece| &piece.text[..]).collect();
                Ok(texts.concat())
            }
            Self::Yaml => {
                let merged = merge_documents(read_all(yaml::parse)?, rules)?;
                Ok(yaml::psych::document(&merged)?.into())
            }
            Self::Json { pretty, as_array } => {
                let values = read_all(|text| value::from_json(text))?;
                let joined =
                    if as_array { Value::Array(values) } else { merge_documents(values, rules)? };
                let layout = if pretty { Layout::PRETTY } else { Layout::COMPACT };
                Ok(layout.document(&joined).into())
            }
        }
    }
}

fn read(bytes: &[u8], parse: fn(&str) -> Result<Value>) -> Result<Value> {
    const DIGITS_IN_64_BITS: usize = 19;
    let text = text::decode(bytes)?;
    let value = without_repeated_keys(parse(text)?);
    // The parsers round such an integer, which would change it quietly.
    let has_long_number =
        || text.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() >= DIGITS_IN_64_BITS);
    if value.contains(|it| matches!(it, Value::Float(number) if number.abs() >= i64::MAX as f64))
        && has_long_number()
    {
        return Err(Error::unsupported("an integer of more than 64 bits"));
    }
    Ok(value)
}

/// The same for equal values, whatever the order of their hashes.
fn fingerprint(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(fingerprint).collect::<Vec<_>>().join(","))
        }
        Value::Hash(entries) => {
            let mut parts: Vec<String> =
                entries.iter().map(|(key, it)| fingerprint(key) + &fingerprint(it)).collect();
            parts.sort();
            format!("{{{}}}", parts.concat())
        }
        Value::Text(text) => format!("{text:?}"),
        other => format!("({other})"),
    }
}

/// Each key with all of its values, in the order of first appearance.
fn group(entries: Vec<(Value, Value)>) -> Vec<(Value, Vec<Value>)> {
    let mut places = HashMap::new();
    let mut groups: Vec<(Value, Vec<Value>)> = Vec::new();
    for (key, value) in entries {
        let at = *places.entry(fingerprint(&key)).or_insert(groups.len());
        match groups.get_mut(at) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

/// Within one fragment, a key's last value counts.
fn without_repeated_keys(value: Value) -> Value {
    let last = |(key, mut values): (Value, Vec<Value>)| {
        (key, without_repeated_keys(values.pop().unwrap_or_default()))
    };
    match value {
        Value::Array(items) => Value::Array(items.into_iter().map(without_repeated_keys).collect()),
        Value::Hash(entries) => Value::Hash(group(entries).into_iter().map(last).collect()),
        other => other,
    }
}

fn is_empty(value: &Value) -> bool {
    value.items().is_empty()
        || matches!(value, Value::Hash(entries) if entries.is_empty())
        || value.as_str() == Some("")
}

fn merge_documents(mut values: Vec<Value>, rules: Rules) -> Result<Value> {
    values.retain(|value| !is_empty(value));
    let all = |test: fn(&Value) -> bool| values.iter().all(test);
    if values.len() > 1
        && !all(|it| matches!(it, Value::Hash(_)))
        && !all(|it| matches!(it, Value::Array(_)))
    {
        fail!("The fragments cannot be merged, as they are neither all hashes nor all arrays");
    }
    merge(&Value::Undef, values, rules)
}

/// Merges all the values at once, since merging them in pairs would take quadratic time.
fn merge(key: &Value, values: Vec<Value>, rules: Rules) -> Result<Value> {
    let is_list = |value: &&Value| matches!(value, Value::Array(items) if !items.is_empty());
    let is_list_joined = values.iter().filter(is_list).count() > 1;
    let mut values = values.into_iter();
    let mut merged = values.next().unwrap_or(Value::Hash(Vec::new()));
    for value in values {
        match (&mut merged, value) {
            (Value::Hash(ours), Value::Hash(theirs)) => ours.extend(theirs),
            (Value::Array(ours), Value::Array(theirs)) => ours.extend(theirs),
            (ours, theirs) if rules.force || *ours == theirs => {}
            _ => fail!(
                "The fragments give different values for the key '{}'; set force => true to take \
                 the first",
                if rules.is_sensitive { REDACTED.into() } else { key.to_string() }
            ),
        }
    }
    match merged {
        Value::Hash(entries) => {
            let mut merged = Vec::new();
            for (key, values) in group(entries) {
                let value = merge(&key, values, rules)?;
                merged.push((key, value));
            }
            Ok(Value::Hash(merged))
        }
        Value::Array(mut items) if is_list_joined => {
            let mut seen = HashSet::new();
            items.retain(|item| seen.insert(fingerprint(item)));
            Ok(Value::Array(items))
        }
        other => Ok(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(fragments: &[&str], force: bool) -> Result<String> {
        let fragments =
            fragments.iter().map(|text| Piece { reference: "F", text: (*text).into() }).collect();
        Format::Json { pretty: false, as_array: false }
            .join(fragments, Rules { force, is_sensitive: false })
            .map(|it| String::from_utf8(it).unwrap())
    }

    #[test]
    fn hashes_merge_deeply_and_joined_lists_lose_repeats() {
        let fragments = [
            r#"{"a":{"x":[1,1]},"l":[1,{"p":1,"q":2}]}"#,
            "{}",
            r#"{"l":[{"q":2,"p":1},"1"],"a":{"y":1e20}}"#,
        ];
        assert_eq!(
            json(&fragments, false).unwrap(),
            r#"{"a":{"x":[1,1],"y":1.0e+20},"l":[1,{"p":1,"q":2},"1"]}"#
        );
        assert_eq!(json(&[], false).unwrap(), "{}");
    }

    #[test]
    fn disagreement_needs_force_and_shows_no_value() {
        let fragments = [r#"{"k":"hunter2"}"#, r#"{"k":[2]}"#];
        assert!(!json(&fragments, false).unwrap_err().to_string().contains("hunter2"));
        assert_eq!(json(&fragments, true).unwrap(), fragments[0]);
        assert!(json(&["[1]", r#"{"k":1}"#], true).is_err());
        assert!(json(&["[18446744073709551617]"], false).is_err());
    }
}
