//! Values to and from JSON.
//!
//! JSON from outside is read with [`from_json`], which bounds the memory that it can take. What
//! JSON has no form for is written as its text, so a Sensitive comes out redacted.

use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde::ser::{Serialize, Serializer};

use super::Value;

/// Two bytes of JSON can make a value, so a limit on size alone would not bound memory.
const VALUE_LIMIT: usize = 5_000_000;

/// Reads JSON of at most [`VALUE_LIMIT`] values, nested at most 128 deep.
pub fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> crate::base::error::Result<T> {
    check_count(text, VALUE_LIMIT)?;
    Ok(serde_json::from_str(text)?)
}

fn check_count(text: &str, limit: usize) -> serde_json::Result<()> {
    // Every value but the last needs a byte after it, so a short text cannot have too many.
    if text.len() <= 2 * limit {
        return Ok(());
    }
    let counter = &mut Counter { seen: 0, limit };
    counter.deserialize(&mut serde_json::Deserializer::from_str(text))
}

/// Walks over values and keeps none of them. A hash's keys are not counted.
struct Counter {
    seen: usize,
    limit: usize,
}

impl<'de> DeserializeSeed<'de> for &mut Counter {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        self.seen += 1;
        if self.seen > self.limit {
            let excess = format!("it holds more than the limit of {} values", self.limit);
            return Err(de::Error::custom(excess));
        }
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Counter {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<(), A::Error> {
        while input.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<(), A::Error> {
        while input.next_key::<IgnoredAny>()?.is_some() {
            input.next_value_seed(&mut *self)?;
        }
        Ok(())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Undef => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Int(number) => out.serialize_i64(*number),
            Self::Float(number) => out.serialize_f64(*number),
            Self::Text(text) => out.serialize_str(text),
            Self::Array(items) => out.collect_seq(items),
            Self::Hash(entries) => {
                out.collect_map(entries.iter().map(|(key, value)| (Key(key), value)))
            }
            other => out.collect_str(other),
        }
    }
}

/// JSON has only text for keys.
struct Key<'a>(&'a Value);

impl Serialize for Key<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self.0)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Undef)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = input.next_entry()? {
            entries.push(entry);
        }
        Ok(Value::Hash(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_kind_count_towards_the_limit() {
        for (text, count) in
            [("[0,0,0]", 4), (r#"{"a": [null, true, -1, 0.5, "x,y"], "b": {}}"#, 8)]
        {
            assert!(check_count(text, count).is_ok(), "{text}");
            let refusal = check_count(text, count - 1).unwrap_err().to_string();
            assert!(refusal.starts_with("it holds more than the limit of"), "{text}");
        }
    }
}
