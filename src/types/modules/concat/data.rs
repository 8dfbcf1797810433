//! Joining fragments, as text or as merged data.

use std::collections::{HashMap, HashSet};

use super::{json, yaml};
use crate::base::error::{Doing, Error, Result, fail};
use crate::base::text;
use crate::value::{self, Value};

#[derive(Clone, Copy)]
pub enum Format {
    Plain,
    Yaml,
    Json { pretty: bool, as_array: bool },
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

    /// Each fragment is its reference and its text.
    pub fn join(self, fragments: Vec<(&str, &[u8])>, force: bool) -> Result<Vec<u8>> {
        let read_all = |parse| {
            fragments
                .iter()
                .map(|(name, bytes)| read(bytes, parse).doing(|| name))
                .collect::<Result<Vec<Value>>>()
        };
        Ok(match self {
            Self::Plain => fragments.iter().map(|(_, bytes)| *bytes).collect::<Vec<_>>().concat(),
            Self::Yaml => {
                yaml::document(&merge_documents(read_all(value::yaml::parse)?, force)?)?.into()
            }
            Self::Json { pretty, as_array } => {
                let values = read_all(value::from_json)?;
                json::document(
                    &if as_array { Value::Array(values) } else { merge_documents(values, force)? },
                    pretty,
                )
                .into()
            }
        })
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

fn merge_documents(mut values: Vec<Value>, force: bool) -> Result<Value> {
    values.retain(|value| !is_empty(value));
    let all = |test: fn(&Value) -> bool| values.iter().all(test);
    if values.len() > 1
        && !all(|it| matches!(it, Value::Hash(_)))
        && !all(|it| matches!(it, Value::Array(_)))
    {
        fail!("The fragments cannot be merged, as they are neither all hashes nor all arrays");
    }
    merge(&Value::Undef, values, force)
}

/// Merges all the values at once, since merging them in pairs would take quadratic time.
fn merge(key: &Value, values: Vec<Value>, force: bool) -> Result<Value> {
    let is_list_joined =
        values.iter().filter(|it| matches!(it, Value::Array(items) if !items.is_empty())).count()
            > 1;
    let mut values = values.into_iter();
    let mut merged = values.next().unwrap_or(Value::Hash(Vec::new()));
    for value in values {
        match (&mut merged, value) {
            (Value::Hash(ours), Value::Hash(theirs)) => ours.extend(theirs),
            (Value::Array(ours), Value::Array(theirs)) => ours.extend(theirs),
            (ours, theirs) if force || *ours == theirs => {}
            _ => fail!(
                "The fragments give different values for the key '{key}'; set force => true to \
                 take the first"
            ),
        }
    }
    match merged {
        Value::Hash(entries) => {
            let merge_group = |(key, values)| merge(&key, values, force).map(|value| (key, value));
            group(entries).into_iter().map(merge_group).collect::<Result<_>>().map(Value::Hash)
        }
        Value::Array(mut items) if is_list_joined => {
            let mut seen = HashSet::new();
            items.retain(|item| seen.insert(fingerprint(item)));
            Ok(Value::Array(items))
        }
        other => Ok(other),
    }
}

/// A float as Ruby prints it.
pub fn float(number: f64) -> String {
    let plain = if number.abs() >= 1e15 && number.fract() == 0.0 {
        format!("{number:e}")
    } else {
        format!("{number:?}")
    };
    let Some((digits, exponent)) = plain.split_once('e') else { return plain };
    let point = if digits.contains('.') { "" } else { ".0" };
    format!("{digits}{point}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(fragments: &[&str], force: bool) -> Result<String> {
        let fragments = fragments.iter().map(|text| ("F", text.as_bytes())).collect();
        Format::Json { pretty: false, as_array: false }
            .join(fragments, force)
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
