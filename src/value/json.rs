//! Values to and from JSON.

use std::cell::Cell;
use std::fmt;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use super::Value;

/// Two bytes of JSON can make a value, so a limit on size alone would not bound memory.
const VALUE_LIMIT: u32 = 5_000_000;

thread_local!(static VALUES_READ: Cell<u32> = const { Cell::new(0) });

/// Reads JSON of at most [`VALUE_LIMIT`] values, nested at most 128 deep.
pub fn from_json<T: DeserializeOwned>(text: &str) -> crate::base::error::Result<T> {
    VALUES_READ.set(0);
    Ok(serde_json::from_str(text)?)
}

pub fn count_one<E: serde::de::Error>() -> Result<(), E> {
    let read = VALUES_READ.replace(VALUES_READ.get() + 1);
    if read < VALUE_LIMIT {
        Ok(())
    } else {
        Err(E::custom(format_args!("it holds more than the limit of {VALUE_LIMIT} values")))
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
        count_one()?;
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
        std::iter::from_fn(|| input.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| input.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Hash)
    }
}
