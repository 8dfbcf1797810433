//! Puppet's and modules' functions on strings, numbers and booleans. Arguments of a shape that is
//! not named here are left to Ruby.

use std::cmp::Ordering;

use super::functions::other_arguments;
use super::sameness::{order, order_without_case};
use super::spelling::as_ruby;
use crate::base::error::{Result, fail};
use crate::base::pattern::Pattern;
use crate::value::Value;

pub fn abs(given: &[Value]) -> Result<Value> {
    match given {
        [Value::Int(number)] => number.checked_abs().map(Value::Int).ok_or_else(other_arguments),
        [Value::Float(number)] => Ok(number.abs().into()),
        _ => Err(other_arguments()),
    }
}

/// `round` goes by way of a float even for an integer, so large numbers are left to Ruby.
pub fn whole(given: &[Value], rounding: fn(f64) -> f64) -> Result<Value> {
    let [number @ (Value::Int(_) | Value::Float(_))] = given else { return Err(other_arguments()) };
    let number = number.as_float().filter(|it| it.abs() < 1e15).ok_or_else(other_arguments)?;
    Ok(Value::Int(rounding(number) as i64))
}

/// The first of the least, or of the greatest.
pub fn extreme(given: &[Value], wanted: Ordering) -> Result<Value> {
    let numbers = if let [Value::Array(items)] = given { items } else { given };
    let mut best = numbers.first().ok_or_else(other_arguments)?;
    for number in numbers {
        if !matches!(number, Value::Int(_) | Value::Float(_)) {
            return Err(other_arguments());
        }
        if order(number, best) == Some(wanted) {
            best = number;
        }
    }
    Ok(best.clone())
}

pub fn compare(given: &[Value]) -> Result<Value> {
    let found = match given {
        [Value::Text(a), Value::Text(b)] | [Value::Text(a), Value::Text(b), Value::Bool(true)] => {
            Some(order_without_case(a, b))
        }
        [a @ Value::Text(_), b @ Value::Text(_), Value::Bool(false)]
        | [a @ (Value::Int(_) | Value::Float(_)), b] => order(a, b),
        _ => None,
    };
    found.map(|it| Value::Int(it as i64)).ok_or_else(other_arguments)
}

/// Takes a separator, a number or a word off the front.
fn version_part<'v>(rest: &mut &'v str) -> Option<&'v str> {
    let is_separator = |c: char| matches!(c, '-' | '.');
    let first = rest.chars().next()?;
    let ends = |c: char| is_separator(c) || c.is_ascii_digit() != first.is_ascii_digit();
    let length = if is_separator(first) { 1 } else { rest.find(ends).unwrap_or(rest.len()) };
    let part;
    (part, *rest) = rest.split_at(length);
    Some(part)
}

pub fn versioncmp(given: &[Value]) -> Result<Value> {
    let [Value::Text(first), Value::Text(second)] = given else { return Err(other_arguments()) };
    let (mut ours, mut theirs) = (first.as_str(), second.as_str());
    let is_number = |part: &str| part.starts_with(|c| matches!(c, '1'..='9'));
    let found = loop {
        match (version_part(&mut ours), version_part(&mut theirs)) {
            (None, _) | (_, None) => break first.cmp(second),
            (a, b) if a == b => {}
            (Some("-"), _) => break Ordering::Less,
            (_, Some("-")) => break Ordering::Greater,
            (Some("."), _) => break Ordering::Less,
            (_, Some(".")) => break Ordering::Greater,
            (Some(a), Some(b)) if is_number(a) && is_number(b) => {
                break a.len().cmp(&b.len()).then(a.cmp(b));
            }
            (Some(a), Some(b)) => break a.to_uppercase().cmp(&b.to_uppercase()),
        }
    };
    Ok(Value::Int(found as i64))
}

/// The whole match and each group, of which one that took no part is undef.
pub fn groups(pattern: &Pattern, text: &str) -> Result<Option<Vec<Value>>> {
    let Some(captures) = pattern.captures(text, 0)? else { return Ok(None) };
    super::limits::check_size(captures.iter().flatten().map(|it| it.as_str().len()).sum())?;
    Ok(Some(captures.iter().map(|group| group.map(|it| it.as_str()).into()).collect()))
}

pub fn match_groups(given: &[Value]) -> Result<Value> {
    let [Value::Text(text), Value::Text(source) | Value::Regexp(source)] = given else {
        return Err(other_arguments());
    };
    Ok(groups(&numbered_pattern(source)?, text)?.map(Value::Array).into())
}

/// Once a group has a name, Ruby gives no number to those without.
pub fn numbered_pattern(source: &str) -> Result<Pattern> {
    let names = |after: &str| after.starts_with('\'') || after.starts_with('<');
    let looks_behind = |after: &str| after.starts_with("<=") || after.starts_with("<!");
    if source.split("(?").skip(1).any(|after| names(after) && !looks_behind(after)) {
        return Err(crate::base::error::Error::unsupported("a named group here"));
    }
    Pattern::new(source)
}

pub fn has_end(given: &[Value], test: fn(&str, &str) -> bool) -> Result<Value> {
    let [Value::Text(text), ends] = given else { return Err(other_arguments()) };
    let mut found = None;
    for end in ends.items() {
        let end = end.as_str().filter(|it| !it.is_empty()).ok_or_else(other_arguments)?;
        found = found.max(Some(test(text, end)));
    }
    found.map(Value::Bool).ok_or_else(other_arguments)
}

pub fn bool2str(given: &[Value]) -> Result<Value> {
    match given {
        [Value::Bool(flag)] => Ok(flag.to_string().into()),
        [Value::Bool(flag), Value::Text(yes), Value::Text(no)] => {
            Ok(if *flag { yes } else { no }.into())
        }
        [Value::Bool(_), ..] => Err(other_arguments()),
        _ => fail!("it requires a boolean to work with"),
    }
}

pub fn str2bool(given: &[Value]) -> Result<bool> {
    match given {
        [Value::Bool(flag)] => Ok(*flag),
        [Value::Undef] => Ok(false),
        [Value::Text(word)] => match word.to_ascii_lowercase().as_str() {
            "1" | "t" | "y" | "true" | "yes" => Ok(true),
            "" | "0" | "f" | "n" | "false" | "no" => Ok(false),
            _ => Err(other_arguments()),
        },
        _ => Err(other_arguments()),
    }
}

/// Ruby's `to_s`, of the one argument.
fn plain_text(given: &[Value]) -> Result<String> {
    match given {
        [value @ (Value::Undef | Value::Bool(_) | Value::Int(_) | Value::Text(_))] => {
            String::from_utf8(as_ruby(value)?).map_err(|_| other_arguments())
        }
        _ => Err(other_arguments()),
    }
}

pub fn bool2httpd(given: &[Value]) -> Result<Value> {
    let text = plain_text(given)?;
    let has = |word| text.to_ascii_lowercase().contains(word);
    Ok(match given {
        _ if !text.is_ascii() => return Err(other_arguments()),
        [Value::Undef] => "Off".into(),
        _ if has("false") => "Off".into(),
        _ if has("true") => "On".into(),
        _ => text.into(),
    })
}

pub fn shell_escape(given: &[Value]) -> Result<Value> {
    let mut escaped = String::new();
    for c in plain_text(given)?.chars() {
        match c {
            '\0' => return Err(other_arguments()),
            '\n' => escaped += "'\n'",
            _ if c.is_ascii_alphanumeric() || "_-.,:+/@".contains(c) => escaped.push(c),
            _ => escaped.extend(['\\', c]),
        }
    }
    Ok(if escaped.is_empty() { "''".into() } else { escaped.into() })
}
