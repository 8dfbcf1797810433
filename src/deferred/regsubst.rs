//! `regsubst`.

use fancy_regex::Captures;

use super::limits::{Deadline, check_size};
use crate::base::error::{Result, fail};
use crate::base::pattern::Pattern;
use crate::value::Value;

pub fn regsubst(given: &[Value]) -> Result<Value> {
    let [target, Value::Text(source) | Value::Regexp(source), replacement, more @ ..] = given
    else {
        fail!("it expects a string, a pattern, a replacement and perhaps flags");
    };
    let flags = more.first().and_then(Value::as_str).unwrap_or_default();
    if flags.contains(|flag| !"GEIM".contains(flag)) {
        fail!("it expects flags from G, E, I and M");
    }
    let options: String = [('E', "(?x)"), ('I', "(?i)"), ('M', "(?m)")]
        .into_iter()
        .filter_map(|(flag, option)| flags.contains(flag).then_some(option))
        .collect();
    let pattern = Pattern::new(&(options + source))?;
    let (mut total, deadline) = (0, Deadline::default());
    let mut each = |target: &Value| {
        let Value::Text(text) = bare(target) else {
            fail!("it expects a string or an array of strings")
        };
        let result = substitute(text, &pattern, replacement, flags.contains('G'), &deadline)?;
        total += result.len();
        check_size(total)?;
        let result = Value::Text(result);
        Ok(if target.has_sensitive() { Value::Sensitive(Box::new(result)) } else { result })
    };
    if let Value::Array(items) = bare(target) {
        items.iter().map(each).collect::<Result<_>>().map(Value::Array)
    } else {
        each(target)
    }
}

/// As in OpenVox, the target may be Sensitive. A string then stays so, and an array does not.
fn bare(target: &Value) -> &Value {
    if let Value::Sensitive(inner) = target { inner } else { target }
}

fn substitute(
    text: &str,
    pattern: &Pattern,
    replacement: &Value,
    is_global: bool,
    deadline: &Deadline,
) -> Result<String> {
    deadline.check()?;
    let (mut result, mut copied, mut from) = (String::new(), 0, 0);
    while let Some(captures) = if from <= text.len() { pattern.captures(text, from)? } else { None }
    {
        let Some(found) = captures.get(0) else { break };
        result += &text[copied..found.start().max(copied)];
        match replacement {
            Value::Text(template) => expand(template, text, &captures, &mut result)?,
            Value::Hash(_) => result += &replacement.get(found.as_str()).to_string(),
            _ => fail!("it expects a string or a hash as the replacement"),
        }
        check_size(result.len())?;
        deadline.check()?;
        copied = found.end();
        if !is_global {
            break;
        }
        let step = text[copied..].chars().next().map_or(1, char::len_utf8);
        from = copied + if found.as_str().is_empty() { step } else { 0 };
    }
    Ok(result + &text[copied..])
}

/// Ruby's back-references.
fn expand(mut template: &str, text: &str, captures: &Captures, out: &mut String) -> Result<()> {
    let whole = captures.get(0).map_or(0..0, |found| found.range());
    while let Some((before, after)) = template.split_once('\\') {
        let named = after.strip_prefix("k<").and_then(|name| name.split_once('>'));
        let (piece, rest) = match (named, after.as_bytes().first()) {
            (Some((name, rest)), _) => {
                (captures.name(name).map_or("", |group| group.as_str()), rest)
            }
            (_, Some(digit @ b'0'..=b'9')) => (
                captures.get((digit - b'0').into()).map_or("", |group| group.as_str()),
                &after[1..],
            ),
            (_, Some(b'&')) => (&text[whole.clone()], &after[1..]),
            (_, Some(b'`')) => (&text[..whole.start], &after[1..]),
            (_, Some(b'\'')) => (&text[whole.end..], &after[1..]),
            _ => ("\\", after.strip_prefix('\\').unwrap_or(after)),
        };
        out.extend([before, piece]);
        check_size(out.len())?;
        template = rest;
    }
    out.push_str(template);
    Ok(())
}
