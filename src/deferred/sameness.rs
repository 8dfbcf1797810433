//! When two values are the same to Ruby, and their order. Puppet's operators, which ignore case,
//! are in `template/operators.rs`.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Sameness {
    /// As a hash's keys are, by `eql?`.
    AsKeys,
    /// By `==`, to which 1 and 1.0 are the same.
    AsValues,
}

/// A text that two values share only if they are the same.
pub fn identity(value: &Value, sameness: Sameness) -> String {
    let of = |inner: &Value| identity(inner, sameness);
    match value {
        Value::Text(text) => format!("{}'{text}", text.len()),
        Value::Regexp(source) => format!("{}/{source}", source.len()),
        Value::Float(number) if sameness == Sameness::AsValues && number.fract() == 0.0 => {
            format!("{:.0};", number + 0.0)
        }
        Value::Array(items) => format!("[{}]", items.iter().map(of).collect::<String>()),
        Value::Hash(entries) => {
            let entry =
                |(key, inner): &(Value, Value)| identity(key, Sameness::AsKeys) + &of(inner);
            let mut parts: Vec<_> = entries.iter().map(entry).collect();
            parts.sort_unstable();
            format!("{{{}}}", parts.concat())
        }
        Value::Sensitive(inner) => format!("*{}", identity(inner, Sameness::AsKeys)),
        _ => format!("{value:?};"),
    }
}

/// Numbers each distinct value, in the order of their coming.
pub struct Distinct {
    sameness: Sameness,
    places: HashMap<String, usize>,
}

impl Distinct {
    pub fn of(values: &[Value], sameness: Sameness) -> Self {
        let mut distinct = Self { sameness, places: HashMap::new() };
        for value in values {
            distinct.add(value);
        }
        distinct
    }

    pub fn add(&mut self, value: &Value) -> usize {
        let next = self.places.len();
        *self.places.entry(identity(value, self.sameness)).or_insert(next)
    }

    pub fn has(&self, value: &Value) -> bool {
        self.places.contains_key(&identity(value, self.sameness))
    }
}

/// A key that comes again keeps its first place and takes its last value.
pub fn hash_of(pairs: Vec<(Value, Value)>) -> Value {
    let (mut keys, mut entries) = (Distinct::of(&[], Sameness::AsKeys), Vec::new());
    for pair in pairs {
        match entries.get_mut(keys.add(&pair.0)) {
            Some(entry) => *entry = pair,
            None => entries.push(pair),
        }
    }
    Value::Hash(entries)
}

pub fn look_up<'v>(hash: &'v Value, key: &Value) -> Option<&'v Value> {
    // The order of a hash's entries is all that our own equality minds and Ruby's does not.
    let wanted = key.contains(|it| it.entries().len() > 1).then(|| identity(key, Sameness::AsKeys));
    let is_wanted = |known: &Value| match &wanted {
        Some(wanted) => identity(known, Sameness::AsKeys) == *wanted,
        None => known == key,
    };
    hash.entries().iter().find(|(known, _)| is_wanted(known)).map(|(_, value)| value)
}

/// Ruby's `<=>`.
pub fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Int(whole), Value::Float(number)) => {
            let roughly = (*whole as f64).partial_cmp(number)?;
            Some(roughly.then(i128::from(*whole).cmp(&(*number as i128))))
        }
        (Value::Float(_), Value::Int(_)) => order(b, a).map(Ordering::reverse),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        (Value::Array(a), Value::Array(b)) => {
            let mut orders = a.iter().zip(b).map(|(a, b)| order(a, b));
            orders.find(|it| *it != Some(Ordering::Equal)).unwrap_or(Some(a.len().cmp(&b.len())))
        }
        _ => (identity(a, Sameness::AsValues) == identity(b, Sameness::AsValues))
            .then_some(Ordering::Equal),
    }
}

/// Ruby's `casecmp`, which knows only the case of ASCII.
pub fn order_without_case(a: &str, b: &str) -> Ordering {
    let small = |byte: u8| byte.to_ascii_lowercase();
    a.bytes().map(small).cmp(b.bytes().map(small))
}
