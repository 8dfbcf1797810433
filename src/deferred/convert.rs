//! `new`, which makes a value of one type from another. Formats and types with parameters are left
//! to Ruby.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::collections::{elements, to_hash};
use super::spelling::as_interpolated;
use crate::base::error::{Error, Result, error, fail};
use crate::value::Value;
use crate::value::float::as_ruby_prints;

pub fn new(given: &[Value]) -> Result<Value> {
    let [kind, from, more @ ..] = given else { fail!("it expects a type and a value") };
    let kind = kind.as_str().unwrap_or_default();
    let format = more.first().and_then(Value::as_str).filter(|_| more.len() == 1);
    let converted = match (kind, from, more) {
        ("Sensitive", Value::Sensitive(_), []) => Some(from.clone()),
        ("Sensitive", _, []) => Some(Value::Sensitive(Box::new(from.clone()))),
        ("String", _, []) => Some(string(from)?),
        ("String", Value::Text(_) | Value::Bytes(_), _) if format == Some("%s") => {
            Some(from.clone())
        }
        ("Binary", _, []) => {
            from.as_bytes().and_then(|text| BASE64_STANDARD.decode(text).ok().map(Value::Bytes))
        }
        ("Binary", _, _) if matches!(format, Some("%s" | "%r")) => {
            from.as_bytes().map(|bytes| Value::Bytes(bytes.into()))
        }
        ("Integer", Value::Text(text), [Value::Int(radix @ (2 | 8 | 10 | 16))]) => {
            integer_in(text, Some(*radix as u32)).map(Value::Int)
        }
        ("Integer", Value::Float(number), []) if number.abs() < i64::MAX as f64 => {
            Some(Value::Int(*number as i64))
        }
        ("Integer", _, []) => integer(from).map(Value::Int),
        ("Array", Value::Array(_), [] | [Value::Bool(_)]) | ("Hash", Value::Hash(_), []) => {
            Some(from.clone())
        }
        ("Array", _, [Value::Bool(true)]) => Some(Value::array([from.clone()])),
        ("Array", _, [] | [Value::Bool(false)]) => Some(Value::Array(elements(from)?)),
        ("Hash", Value::Array(items), []) => Some(to_hash(items)?),
        ("Float", _, []) => float(from).map(Value::Float),
        ("Numeric", _, []) => integer(from).map(Value::Int).or(float(from).map(Value::Float)),
        ("Boolean", _, []) => boolean(from).map(Value::Bool),
        _ => {
            return Err(Error::unsupported(
                "this use of new, only Sensitive, String, Binary, Integer, Float, Numeric, \
                 Boolean, Array and Hash of one value",
            ));
        }
    };
    converted.ok_or_else(|| error!("the value cannot be converted to {kind}"))
}

fn string(from: &Value) -> Result<Value> {
    Ok(match from {
        Value::Float(number) => format!("{number:.6}").into(),
        Value::Regexp(source) => source.into(),
        Value::Array(_) | Value::Hash(_) if from.contains(has_exponent) => {
            return Err(Error::unsupported("a String of a collection that has such a Float"));
        }
        Value::Array(_) | Value::Hash(_) if !from.has_sensitive() => from.to_string().into(),
        _ => Value::from_bytes(as_interpolated(from)?),
    })
}

fn has_exponent(value: &Value) -> bool {
    matches!(value, Value::Float(number) if as_ruby_prints(*number).contains('e'))
}

fn integer(from: &Value) -> Option<i64> {
    match from {
        Value::Int(number) => Some(*number),
        Value::Bool(flag) => Some((*flag).into()),
        Value::Text(text) => integer_in(text, None),
        _ => None,
    }
}

/// With no radix, `0x`, `0b` or `0` may give one.
pub fn integer_in(text: &str, radix: Option<u32>) -> Option<i64> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).trim_start();
    let (digits, radix) = match (digits.as_bytes(), radix) {
        ([b'0', b'x' | b'X', ..], None | Some(16)) => (&digits[2..], 16),
        ([b'0', b'b' | b'B', ..], None | Some(2)) => (&digits[2..], 2),
        ([b'0', ..], None) => (digits, 8),
        _ => (digits, radix.unwrap_or(10)),
    };
    (sign * i128::from(u64::from_str_radix(digits, radix).ok()?)).try_into().ok()
}

fn float(from: &Value) -> Option<f64> {
    from.as_float().or(integer(from).map(|number| number as f64))
}

fn boolean(from: &Value) -> Option<bool> {
    match from {
        Value::Bool(flag) => Some(*flag),
        Value::Text(word) => match word.to_lowercase().as_str() {
            "true" | "yes" | "y" => Some(true),
            "false" | "no" | "n" => Some(false),
            _ => None,
        },
        _ => from.as_float().map(|number| number != 0.0),
    }
}
