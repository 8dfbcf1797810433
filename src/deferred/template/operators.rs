//! The operators that need only their two values.

use std::cmp::Ordering;

use super::syntax::{DEFAULT, Operator};
use super::types::kind_of;
use crate::base::error::{Error, Result, error, fail};
use crate::deferred::collections::{elements, to_hash, without};
use crate::deferred::sameness::{Sameness, hash_of, identity, order, order_without_case};
use crate::value::Value;

pub fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Undef | Value::Bool(false))
}

/// Whether we know only how it prints: a Binary, a Timestamp or a type, say.
pub fn is_opaque(value: &Value) -> bool {
    matches!(value, Value::Bytes(_) | Value::Symbol(_)) && *value != DEFAULT
}

pub fn opaque() -> Error {
    Error::unsupported("doing more than printing a Binary, a Timestamp or a value of such a type")
}

/// Puppet's `==`, which ignores the case of ASCII except in a hash's keys.
pub fn equals(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => a.eq_ignore_ascii_case(b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equals(a, b))
        }
        (Value::Hash(a), Value::Hash(b)) if a.len() == b.len() => {
            let key_of = |key| identity(key, Sameness::AsKeys);
            let places: std::collections::HashMap<_, _> =
                b.iter().enumerate().map(|(place, (key, _))| (key_of(key), place)).collect();
            // A key that the other lacks counts as undef there.
            a.iter().all(|(key, value)| match places.get(&key_of(key)) {
                Some(place) => equals(&b[*place].1, value),
                None => value.is_undef(),
            })
        }
        (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_))
        | (Value::Sensitive(_), Value::Sensitive(_)) => order(a, b) == Some(Ordering::Equal),
        _ => a == b,
    }
}

pub fn compare(a: &Value, b: &Value) -> Result<Ordering> {
    let found = match (a, b) {
        (Value::Text(a), Value::Text(b)) => Some(order_without_case(a, b)),
        (Value::Int(_) | Value::Float(_), _) | (Value::Symbol(_), Value::Symbol(_)) => order(a, b),
        _ => None,
    };
    found.ok_or_else(|| error!("Comparison of {} with {} is not possible", kind_of(a), kind_of(b)))
}

/// `+`, `-` and `<<` with an array or a hash on the left; `None` for anything else.
pub fn on_collection(operator: Operator, left: &Value, right: &Value) -> Result<Option<Value>> {
    let as_items = || match right {
        Value::Array(_) | Value::Hash(_) => elements(right),
        _ => Ok(vec![right.clone()]),
    };
    let merged = |more: &Value| hash_of([left.entries(), more.entries()].concat());
    Ok(Some(match (left, operator, right) {
        (Value::Array(items), Operator::Add, _) => {
            Value::Array([&items[..], &as_items()?].concat())
        }
        (Value::Array(items), Operator::ShiftLeft, _) => {
            Value::Array([items, std::slice::from_ref(right)].concat())
        }
        (Value::Hash(_), Operator::Add, Value::Hash(_)) => merged(right),
        (Value::Hash(_), Operator::Add, Value::Array(items)) => merged(&to_hash(items)?),
        (Value::Hash(_), Operator::Add, _) => fail!("Can only append Array or Hash to a Hash"),
        (Value::Hash(_), Operator::Subtract, Value::Hash(entries)) => {
            without(left, &entries.iter().map(|(key, _)| key.clone()).collect::<Vec<_>>())?
        }
        (Value::Array(_) | Value::Hash(_), Operator::Subtract, _) => without(left, &as_items()?)?,
        _ => return Ok(None),
    }))
}

/// Both are numbers.
pub fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    if matches!(operator, Operator::Divide | Operator::Modulo) && right.as_float() == Some(0.0) {
        return match (left, right) {
            (Value::Int(_), Value::Int(_)) => Err(error!("Division by 0")),
            _ => Err(Error::unsupported("dividing a Float by 0")),
        };
    }
    if let (Value::Int(a), Value::Int(b)) = (left, right) {
        let result = i64::try_from(on_integers(operator, (*a).into(), (*b).into()));
        let overflow = |_| error!("the result is outside of Puppet's Integer range");
        return result.map(Value::Int).map_err(overflow);
    }
    let (a, b) = (left.as_float().unwrap_or_default(), right.as_float().unwrap_or_default());
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        _ => return Err(Error::unsupported("this operator with a Float")),
    };
    if result.is_finite() { Ok(result.into()) } else { fail!("the result is Infinity") }
}

/// Division rounds down, as in Ruby.
fn on_integers(operator: Operator, a: i128, b: i128) -> i128 {
    let quotient = || a / b - i128::from(a % b != 0 && (a < 0) != (b < 0));
    let shifted = |by: i128| if by >= 0 { a << by.min(64) } else { a >> (-by).min(64) };
    match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => quotient(),
        Operator::Modulo => a - b * quotient(),
        Operator::ShiftLeft => shifted(b),
        _ => shifted(-b),
    }
}
