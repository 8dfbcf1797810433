//! `value[key]`, and slices.

use std::ops::Range;

use super::operators::{is_opaque, opaque};
use super::types::kind_of;
use crate::base::error::{Error, Result, fail};
use crate::deferred::limits::{Budget, check_size, size_of};
use crate::deferred::sameness::look_up;
use crate::value::Value;

pub fn access(whole: &Value, keys: &[Value], budget: &mut Budget) -> Result<Value> {
    if is_opaque(whole) || keys.iter().any(|key| key.contains(is_opaque)) {
        return Err(opaque());
    }
    Ok(match (whole, keys) {
        (Value::Hash(entries), _) => {
            let mut found = Vec::new();
            for key in keys {
                // To tell two strings apart takes little, and two collections may take much.
                if matches!(key, Value::Array(_) | Value::Hash(_)) {
                    budget.spend_on(whole)?;
                }
                budget.spend(entries.len() * 4)?;
                if let Some(value) = look_up(whole, key).filter(|it| !it.is_undef()) {
                    budget.spend_on(value)?;
                    found.push(value);
                }
            }
            if keys.len() == 1 {
                found.pop().cloned().unwrap_or_default()
            } else {
                let sizes = found.iter().map(|it| size_of(it));
                check_size(sizes.sum::<Result<usize>>()?)?;
                Value::array(found.into_iter().cloned())
            }
        }
        (Value::Array(items), [Value::Int(at)]) => {
            items[span(items.len(), *at, 1)].first().cloned().unwrap_or_default()
        }
        (Value::Array(items), [Value::Int(start), Value::Int(count)]) => {
            Value::Array(items[span(items.len(), *start, *count)].to_vec())
        }
        (Value::Text(text), [Value::Int(start)] | [Value::Int(start), Value::Int(_)]) => {
            budget.spend(text.len())?;
            let count = keys.get(1).and_then(Value::as_int).unwrap_or(1);
            let span = span(text.chars().count(), *start, count);
            text.chars().skip(span.start).take(span.len()).collect::<String>().into()
        }
        (Value::Array(_) | Value::Text(_), _) => {
            return Err(Error::unsupported("an index that is not one or two Integers"));
        }
        _ => fail!("Operator '[]' is not applicable to {}", kind_of(whole)),
    })
}

/// A negative start counts from the end, and a negative count names the last to be taken.
fn span(length: usize, start: i64, count: i64) -> Range<usize> {
    let length = length as i64;
    let start = if start < 0 { length + start } else { start };
    let end = if count < 0 { length + count + 1 } else { start.saturating_add(count) };
    let start = start.clamp(0, length);
    start as usize..end.clamp(start, length) as usize
}
