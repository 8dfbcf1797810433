//! stdlib's `to_json`, `to_json_pretty` and `to_yaml`.

use super::sameness::{Distinct, Sameness};
use crate::base::error::{Error, Result, fail};
use crate::value::Value;
use crate::value::ruby_json::Layout;
use crate::value::yaml::psych;

/// Ruby's default for `max_nesting`.
const JSON_DEPTH: i64 = 100;
/// Of each text that `to_json_pretty` repeats between values.
const LONGEST_SPACING: usize = 64;

pub fn to_json(given: &[Value]) -> Result<Value> {
    let [data] = given else { fail!("it expects one argument") };
    written(data, &|data| json(data, Layout::COMPACT, JSON_DEPTH))
}

pub fn to_json_pretty(given: &[Value]) -> Result<Value> {
    let (data, skips_undef, options) = match given {
        [data] | [data, Value::Undef] => (data, false, &[][..]),
        [data, Value::Bool(skips)] => (data, *skips, &[][..]),
        [data, Value::Undef, Value::Hash(options)] => (data, false, &options[..]),
        [data, Value::Bool(skips), Value::Hash(options)] => (data, *skips, &options[..]),
        _ => fail!("it expects a hash or an array, and perhaps a boolean and a hash of options"),
    };
    let mut data = data.clone();
    match &mut data {
        Value::Array(items) => items.retain(|item| !(skips_undef && item.is_undef())),
        Value::Hash(entries) => entries.retain(|(_, value)| !(skips_undef && value.is_undef())),
        _ => fail!("it expects a hash or an array"),
    }
    let (mut layout, mut depth) = (Layout::PRETTY, JSON_DEPTH);
    for (name, value) in options {
        let spacing = match (name.as_str(), value) {
            (_, Value::Undef) => return Err(Error::unsupported("an option that is undef")),
            (Some("indent"), _) => &mut layout.indent,
            (Some("space"), _) => &mut layout.space,
            (Some("space_before"), _) => &mut layout.space_before,
            (Some("object_nl"), _) => &mut layout.object_nl,
            (Some("array_nl"), _) => &mut layout.array_nl,
            // Puppet has no such numbers.
            (Some("allow_nan"), Value::Bool(_)) => continue,
            (Some("max_nesting"), Value::Int(limit @ -1..)) => {
                depth = if *limit > 0 { *limit } else { i64::MAX };
                continue;
            }
            _ => fail!("it has an unknown option, or one of the wrong type"),
        };
        match value {
            Value::Text(text) if text.len() <= LONGEST_SPACING => *spacing = text,
            _ => fail!("it expects spacing to be a string of at most {LONGEST_SPACING} bytes"),
        }
    }
    written(&data, &|data| Ok(json(data, layout, depth)? + "\n"))
}

pub fn to_yaml(given: &[Value]) -> Result<Value> {
    let (data, options) = match given {
        [data] => (data, &[][..]),
        [data, Value::Hash(options)] => (data, &options[..]),
        _ => fail!("it expects a value, and perhaps a hash of options"),
    };
    let mut write: fn(&Value) -> Result<String> = psych::document;
    for (name, value) in options {
        match (name.as_str(), value) {
            (Some("line_width"), Value::Int(-1)) => write = psych::unfolded,
            (Some("indentation"), Value::Int(2)) => {}
            _ => return Err(Error::unsupported("options for YAML other than line_width => -1")),
        }
    }
    // Ruby breaks the line at these two, where `psych` escapes them.
    if data.contains(|it| it.as_str().is_some_and(|it| it.contains(['\u{2028}', '\u{2029}']))) {
        return Err(Error::unsupported("YAML of Unicode's line and paragraph separators"));
    }
    written(data, &write)
}

/// For the arguments of `to_yaml`, if equal collections in them may be one object to Ruby.
pub fn require_no_twins(given: &[Value]) -> Result<()> {
    if given.iter().take(1).any(|data| has_twins(data, &mut Distinct::of(&[], Sameness::AsKeys))) {
        return Err(Error::unsupported(
            "YAML that may have one array or hash twice, for which Ruby writes an alias",
        ));
    }
    Ok(())
}

fn has_twins(value: &Value, seen: &mut Distinct) -> bool {
    let is_inside = match value {
        Value::Array(items) => items.iter().any(|item| has_twins(item, seen)),
        Value::Hash(entries) => entries.iter().any(|(_, inner)| has_twins(inner, seen)),
        Value::Sensitive(inner) => return has_twins(inner, seen),
        _ => return false,
    };
    let is_twin = is_inside || seen.has(value);
    seen.add(value);
    is_twin
}

/// Secrets are written out, and make the whole text one.
fn written(data: &Value, write: &dyn Fn(&Value) -> Result<String>) -> Result<Value> {
    let mut bare = data.clone();
    bare.unwrap_sensitive();
    if bare.contains(is_a_ruby_object) {
        return Err(Error::unsupported("JSON or YAML of bytes, types, patterns or compound keys"));
    }
    let text = Value::Text(write(&bare)?);
    Ok(if data.has_sensitive() { Value::Sensitive(Box::new(text)) } else { text })
}

/// Whether Ruby would write its own notation for it.
fn is_a_ruby_object(value: &Value) -> bool {
    match value {
        Value::Undef | Value::Bool(_) | Value::Int(_) | Value::Text(_) | Value::Array(_) => false,
        Value::Float(number) => !number.is_finite(),
        Value::Hash(entries) => {
            entries.iter().any(|(key, _)| matches!(key, Value::Array(_) | Value::Hash(_)))
        }
        _ => true,
    }
}

fn json(data: &Value, layout: Layout, depth_limit: i64) -> Result<String> {
    if depth(data) > depth_limit {
        fail!("nesting of {} is too deep", depth_limit + 1);
    }
    Ok(layout.document(data))
}

fn depth(value: &Value) -> i64 {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Hash(entries) => 1 + entries.iter().map(|(_, it)| depth(it)).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::ErrorKind;

    /// Debian's stdlib writes "Sensitive [value redacted]", so no parity case has this.
    #[test]
    fn a_secret_is_written_and_makes_the_text_secret() {
        let secret = |text: &str| Value::Sensitive(Box::new(text.into()));
        let data = [Value::hash([("a", Value::array([secret("b")]))])];
        assert!(to_json(&data).unwrap() == secret(r#"{"a":["b"]}"#));
        assert!(to_yaml(&data).unwrap() == secret("---\na:\n- b\n"));
    }

    #[test]
    fn what_ruby_would_write_otherwise_is_declined() {
        let indented = Value::hash([("indentation", Value::Int(4))]);
        for refusal in [
            to_json(&[Value::array([Value::Regexp("a".into())])]),
            to_json(&[Value::hash([(Value::array(["a"]), Value::Undef)])]),
            to_yaml(&[Value::Bytes(vec![0xff])]),
            to_yaml(&[Value::Undef, indented]),
        ] {
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Unsupported);
        }
    }
}
