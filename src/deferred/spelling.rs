//! The ways in which functions make text of a value. Puppet's and Ruby's differ.

use crate::base::error::{Error, Result, fail};
use crate::value::{Value, float};

/// As `join` and `sprintf` do it, with Ruby's `to_s`.
pub fn as_ruby(value: &Value) -> Result<Vec<u8>> {
    Ok(match value {
        Value::Regexp(source) => format!("(?-mix:{})", escaped(source)).into(),
        Value::Array(_) | Value::Hash(_) => inspected(value)?,
        _ => return as_interpolated(value),
    })
}

/// Ruby's `inspect`, for the values where that is simple.
fn inspected(value: &Value) -> Result<Vec<u8>> {
    let is_simple = |text: &str| !text.contains(|c| c == '#' || !matches!(c, ' '..='~'));
    match value {
        Value::Undef => Ok("nil".into()),
        Value::Text(text) if is_simple(text) => Ok(serde_json::to_vec(text)?),
        Value::Text(_) | Value::Bytes(_) | Value::Symbol(_) => {
            Err(Error::unsupported("making text of a collection that has such a value"))
        }
        _ => collection(value, "=>", inspected).unwrap_or_else(|| as_interpolated(value)),
    }
}

/// As a template does it.
pub fn as_interpolated(value: &Value) -> Result<Vec<u8>> {
    match value {
        // Puppet would put "Sensitive [value redacted]" into the file.
        Value::Sensitive(_) => fail!(
            "it cannot make text of a Sensitive value; put Deferred('unwrap', …) around that value"
        ),
        Value::Bytes(bytes) => Ok(bytes.clone()),
        Value::Float(number) => Ok(float::as_ruby_prints(*number).into()),
        Value::Regexp(source) => Ok(format!("/{}/", escaped(source)).into()),
        _ => collection(value, " => ", as_interpolated)
            .unwrap_or_else(|| Ok(value.to_string().into())),
    }
}

fn collection(
    value: &Value,
    arrow: &str,
    spell: fn(&Value) -> Result<Vec<u8>>,
) -> Option<Result<Vec<u8>>> {
    let entry =
        |(key, value): &(Value, Value)| Ok([spell(key)?, spell(value)?].join(arrow.as_bytes()));
    let (open, parts, close): (_, Result<Vec<_>>, _) = match value {
        Value::Array(items) => (b"[", items.iter().map(spell).collect(), b"]"),
        Value::Hash(entries) => (b"{", entries.iter().map(entry).collect(), b"}"),
        _ => return None,
    };
    Some(parts.map(|parts| [open, &parts.join(&b", "[..])[..], close].concat()))
}

fn escaped(source: &str) -> String {
    source.replace("\\/", "/").replace('/', "\\/")
}
