//! Puppet's and stdlib's functions on arrays and hashes. Arguments of a shape that is not named
//! here are left to Ruby, where many of these functions take more than they promise.

use std::cmp::Ordering;

use super::functions::{dig, other_arguments};
use super::limits::{ITEM_SIZE, check_size};
use super::sameness::{Distinct, Sameness, hash_of, identity, order};
use super::spelling::as_ruby;
use crate::base::error::{Error, Result, error};
use crate::value::Value;

pub type Comparison<'c> = &'c mut dyn FnMut(&Value, &Value) -> Result<Ordering>;

/// An array's items, a hash's pairs, a string's characters, or the numbers below a number.
pub fn elements(value: &Value) -> Result<Vec<Value>> {
    Ok(match value {
        Value::Array(items) => items.clone(),
        Value::Hash(entries) => {
            entries.iter().map(|(key, value)| Value::array([key.clone(), value.clone()])).collect()
        }
        Value::Text(text) => {
            check_size(text.len().saturating_mul(ITEM_SIZE))?;
            text.chars().map(|c| c.to_string().into()).collect()
        }
        Value::Int(count @ 0..) => numbers(0, count - 1)?,
        Value::Bytes(_) | Value::Symbol(_) => return Err(other_arguments()),
        _ => return Err(error!("it expects an array, a hash, a string or a count")),
    })
}

pub fn numbers(first: i64, last: i64) -> Result<Vec<Value>> {
    let count = usize::try_from(last.saturating_sub(first).max(0)).unwrap_or(usize::MAX);
    check_size(count.saturating_mul(ITEM_SIZE))?;
    Ok((first..=last).map(Value::Int).collect())
}

/// From pairs, or from keys and values in turn.
pub fn to_hash(items: &[Value]) -> Result<Value> {
    let is_array = |item: &Value| matches!(item, Value::Array(_));
    let rows: Vec<&[Value]> = match items.iter().filter(|item| is_array(item)).count() {
        0 => items.chunks(2).collect(),
        arrays if arrays == items.len() => items.iter().map(Value::items).collect(),
        _ => return Err(other_arguments()),
    };
    let mut pairs = Vec::new();
    for row in rows {
        let [key, value] = row else { return Err(other_arguments()) };
        pairs.push((key.clone(), value.clone()));
    }
    Ok(hash_of(pairs))
}

/// A merge sort, since the library's may panic if a template's comparison is no order. Ruby's is
/// not stable, so the place of values that differ and yet rank the same is for it to say.
pub fn sorted(mut items: Vec<Value>, compare: Comparison) -> Result<Vec<Value>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let later = sorted(items.split_off(items.len() / 2), compare)?;
    let (mut later, mut merged) = (later.into_iter().peekable(), Vec::new());
    for item in sorted(items, compare)? {
        while let Some(rival) = later.peek() {
            match compare(&item, rival)? {
                Ordering::Greater => merged.extend(later.next()),
                Ordering::Equal if item != *rival => {
                    return Err(Error::unsupported("sorting different values that rank the same"));
                }
                _ => break,
            }
        }
        merged.push(item);
    }
    merged.extend(later);
    Ok(merged)
}

/// The elements as an array, or as a string if they came from one.
fn in_kind(original: &Value, items: Vec<Value>) -> Result<Value> {
    match original {
        Value::Text(_) => Ok(items.iter().filter_map(Value::as_str).collect::<String>().into()),
        Value::Array(_) => Ok(Value::Array(items)),
        _ => Err(other_arguments()),
    }
}

pub fn sort(given: &[Value]) -> Result<Value> {
    let [list @ (Value::Array(_) | Value::Text(_))] = given else { return Err(other_arguments()) };
    let mut compare = |a: &Value, b: &Value| order(a, b).ok_or_else(other_arguments);
    in_kind(list, sorted(elements(list)?, &mut compare)?)
}

pub fn reverse(given: &[Value]) -> Result<Value> {
    let [list @ (Value::Array(_) | Value::Text(_))] = given else { return Err(other_arguments()) };
    let mut items = elements(list)?;
    items.reverse();
    in_kind(list, items)
}

pub fn unique(given: &[Value]) -> Result<Value> {
    let [list @ (Value::Array(_) | Value::Text(_))] = given else { return Err(other_arguments()) };
    in_kind(list, without_repeats(elements(list)?))
}

fn without_repeats(items: Vec<Value>) -> Vec<Value> {
    let (mut seen, mut kept) = (Distinct::of(&[], Sameness::AsKeys), Vec::new());
    for item in items {
        if seen.add(&item) == kept.len() {
            kept.push(item);
        }
    }
    kept
}

/// The items or the entries that pass the test, which is given a key and a value.
fn retained(collection: &Value, test: &dyn Fn(&Value, &Value) -> bool) -> Result<Value> {
    let mut kept = collection.clone();
    match &mut kept {
        Value::Array(items) => items.retain(|item| test(item, item)),
        Value::Hash(entries) => entries.retain(|(key, value)| test(key, value)),
        _ => return Err(other_arguments()),
    }
    Ok(kept)
}

/// Without these items, or these keys.
pub fn without(collection: &Value, unwanted: &[Value]) -> Result<Value> {
    let is_hash = matches!(collection, Value::Hash(_));
    let unwanted =
        Distinct::of(unwanted, if is_hash { Sameness::AsKeys } else { Sameness::AsValues });
    retained(collection, &|key, _| !unwanted.has(key))
}

pub fn delete(given: &[Value]) -> Result<Value> {
    match given {
        [Value::Text(text), Value::Text(part)] => Ok(text.replace(part, "").into()),
        [collection, unwanted @ (Value::Array(_) | Value::Text(_) | Value::Int(_))] => {
            without(collection, unwanted.items())
        }
        _ => Err(other_arguments()),
    }
}

pub fn delete_undef_values(given: &[Value]) -> Result<Value> {
    let [collection] = given else { return Err(other_arguments()) };
    retained(collection, &|_, value| !value.is_undef())
}

/// The items of the first array that the second has, or those that it has not.
fn sifted(given: &[Value], is_shared: bool) -> Result<Value> {
    let [first @ Value::Array(_), Value::Array(second)] = given else {
        return Err(other_arguments());
    };
    let second = Distinct::of(second, Sameness::AsKeys);
    retained(first, &|item, _| second.has(item) == is_shared)
}

pub fn difference(given: &[Value]) -> Result<Value> {
    sifted(given, false)
}

pub fn intersection(given: &[Value]) -> Result<Value> {
    unique(&[sifted(given, true)?])
}

pub fn union(given: &[Value]) -> Result<Value> {
    if !given.iter().all(|list| matches!(list, Value::Array(_))) {
        return Err(other_arguments());
    }
    unique(&[concat(given)?])
}

pub fn concat(given: &[Value]) -> Result<Value> {
    match given {
        [Value::Array(_), _, ..] if !given.iter().any(Value::is_undef) => {
            Ok(Value::array(given.iter().flat_map(Value::items).cloned()))
        }
        _ => Err(other_arguments()),
    }
}

pub fn member(given: &[Value]) -> Result<Value> {
    match given {
        [Value::Array(items), wanted @ (Value::Array(_) | Value::Text(_) | Value::Int(_))]
            if !wanted.items().is_empty() =>
        {
            let items = Distinct::of(items, Sameness::AsKeys);
            Ok(wanted.items().iter().all(|it| items.has(it)).into())
        }
        _ => Err(other_arguments()),
    }
}

pub fn merge(given: &[Value]) -> Result<Value> {
    if given.len() < 2 || !given.iter().all(|it| matches!(it, Value::Hash(_))) {
        return Err(other_arguments());
    }
    Ok(hash_of(given.iter().flat_map(Value::entries).cloned().collect()))
}

pub fn zip(given: &[Value]) -> Result<Value> {
    let [Value::Array(first), Value::Array(second)] = given else { return Err(other_arguments()) };
    let mut second = second.iter().cloned();
    Ok(Value::array(
        first.iter().map(|item| Value::array([item.clone(), second.next().unwrap_or_default()])),
    ))
}

pub fn slice(given: &[Value]) -> Result<Value> {
    let [list @ (Value::Array(_) | Value::Hash(_)), Value::Int(size @ 1..)] = given else {
        return Err(other_arguments());
    };
    let size = usize::try_from(*size).unwrap_or(usize::MAX);
    Ok(Value::array(elements(list)?.chunks(size).map(|chunk| Value::Array(chunk.to_vec()))))
}

pub fn range(given: &[Value]) -> Result<Value> {
    let [Value::Int(first @ 0..), Value::Int(last @ 0..)] = given else {
        return Err(other_arguments());
    };
    numbers(*first, *last).map(Value::Array)
}

pub fn any2array(given: &[Value]) -> Result<Value> {
    Ok(match given {
        [only] if is_blank(only) => Value::Array(Vec::new()),
        [list @ Value::Array(_)] => list.clone(),
        [Value::Hash(entries)] => {
            Value::array(entries.iter().flat_map(|(key, value)| [key.clone(), value.clone()]))
        }
        _ if given.iter().any(|it| matches!(it, Value::Undef | Value::Regexp(_))) => {
            return Err(other_arguments());
        }
        _ => Value::Array(given.to_vec()),
    })
}

fn is_blank(value: &Value) -> bool {
    value.is_undef() || value.as_str() == Some("")
}

pub fn pick(given: &[Value]) -> Result<Value> {
    let picked = given.iter().find(|it| !is_blank(it));
    picked.cloned().ok_or_else(|| error!("it must receive at least one non empty value"))
}

/// Puppet hands undef to such a function as an empty string.
pub fn pick_default(given: &[Value]) -> Result<Value> {
    if given.is_empty() {
        return Err(other_arguments());
    }
    pick(given).or(Ok("".into()))
}

pub fn index(given: &[Value]) -> Result<Value> {
    let (list, wanted) = match given {
        [Value::Text(text), Value::Text(part)] => {
            return Ok(text.find(part).map(|at| text[..at].chars().count()).into());
        }
        [list, wanted] => (list, identity(wanted, Sameness::AsValues)),
        _ => return Err(other_arguments()),
    };
    let is_wanted = |value: &Value| identity(value, Sameness::AsValues) == wanted;
    match list {
        Value::Array(items) => Ok(items.iter().position(is_wanted).into()),
        Value::Hash(entries) => {
            Ok(entries.iter().find(|(_, value)| is_wanted(value)).map(|it| it.0.clone()).into())
        }
        _ => Err(other_arguments()),
    }
}

/// With a plain path: no quotes, and no numbers but plain ones.
pub fn get(given: &[Value]) -> Result<Value> {
    let (value, path, default) = match given {
        [value, Value::Text(path)] => (value, path, &Value::Undef),
        [value, Value::Text(path), default] => (value, path, default),
        _ => return Err(other_arguments()),
    };
    let mut keys = Vec::new();
    for key in path.split('.') {
        let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        keys.push(match key.parse::<u32>() {
            Ok(number) if number.to_string() == key => number.into(),
            _ if is_word => key.into(),
            _ => return Err(other_arguments()),
        });
    }
    let found = dig(value, &keys)?;
    Ok(if found.is_undef() { default.clone() } else { found })
}

/// The texts of the values, one after another. `total` counts all that a function has so made.
fn glued(parts: [&Value; 3], total: &mut usize) -> Result<Value> {
    let mut text = Vec::new();
    for part in parts {
        if part.contains(|it| matches!(it, Value::Sensitive(_) | Value::Regexp(_))) {
            return Err(other_arguments());
        }
        text.extend(as_ruby(part)?);
    }
    *total += text.len();
    check_size(*total)?;
    Ok(Value::from_bytes(text))
}

fn affixed(collection: &Value, before: &Value, after: &Value) -> Result<Value> {
    let mut total = 0;
    let mut affix = |it: &Value| glued([before, it, after], &mut total);
    match collection {
        Value::Array(items) => items.iter().map(affix).collect::<Result<_>>().map(Value::Array),
        Value::Hash(entries) => {
            let pairs = entries.iter().map(|(key, value)| Ok((affix(key)?, value.clone())));
            pairs.collect::<Result<_>>().map(hash_of)
        }
        _ => Err(other_arguments()),
    }
}

pub fn prefix(given: &[Value]) -> Result<Value> {
    let [collection, text @ Value::Text(_)] = given else { return Err(other_arguments()) };
    affixed(collection, text, &Value::Undef)
}

pub fn suffix(given: &[Value]) -> Result<Value> {
    let [collection, text @ Value::Text(_)] = given else { return Err(other_arguments()) };
    affixed(collection, &Value::Undef, text)
}

pub fn join_keys_to_values(given: &[Value]) -> Result<Value> {
    let [Value::Hash(entries), separator @ Value::Text(_)] = given else {
        return Err(other_arguments());
    };
    let (mut lines, mut total) = (Vec::new(), 0);
    for (key, values) in entries {
        // The releases of stdlib differ over these.
        if values.is_undef() || values.as_str() == Some("undef") {
            return Err(other_arguments());
        }
        for value in values.items() {
            lines.push(glued([key, separator, value], &mut total)?);
        }
    }
    Ok(Value::Array(lines))
}
