use std::fmt::Write as _;

use super::read::plain_meaning;
use crate::value::Value;

/// YAML allows a key of 1,024 characters, once escaped, without the `?` form.
const LONGEST_SIMPLE_KEY: usize = 1000;

pub fn document(value: &Value) -> String {
    let mut out = String::from("---");
    write_after_key(&mut out, 0, 0, value);
    out
}

/// One `key: value` of a hash whose keys stand `indent` spaces in.
pub fn write_entry(out: &mut String, indent: usize, key: &str, value: &Value) {
    pad(out, indent);
    write_key(out, indent, |out| write_text(out, key));
    write_after_key(out, indent, indent + 2, value);
}

/// [`write_entry`], with a Ruby symbol for the key.
pub fn write_symbol_entry(out: &mut String, indent: usize, key: &str, value: &Value) {
    pad(out, indent);
    write_key(out, indent, |out| write_scalar(out, &Value::Symbol(key.to_owned().into())));
    write_after_key(out, indent, indent + 2, value);
}

fn pad(out: &mut String, indent: usize) {
    const SPACES: &str = "                ";
    for _ in 0..indent / SPACES.len() {
        out.push_str(SPACES);
    }
    out.push_str(&SPACES[..indent % SPACES.len()]);
}

fn write_key(out: &mut String, indent: usize, key: impl FnOnce(&mut String)) {
    let start = out.len();
    key(out);
    if out.len() - start > LONGEST_SIMPLE_KEY {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    out.push(':');
}

fn is_block(value: &Value) -> bool {
    !value.entries().is_empty() || matches!(value, Value::Array(items) if !items.is_empty())
}

/// The value of a key that has just been written, with its colon.
pub fn write_after_key(out: &mut String, array_indent: usize, hash_indent: usize, value: &Value) {
    if is_block(value) {
        let indent = if matches!(value, Value::Array(_)) { array_indent } else { hash_indent };
        out.push('\n');
        pad(out, indent);
        return write_block(out, indent, value);
    }
    if !value.is_undef() {
        out.push(' ');
        write_scalar(out, value);
    }
    out.push('\n');
}

/// The first line is already indented.
fn write_block(out: &mut String, indent: usize, value: &Value) {
    if let Value::Array(items) = value {
        for (index, item) in items.iter().enumerate() {
            pad(out, if index == 0 { 0 } else { indent });
            out.push('-');
            if is_block(item) {
                out.push(' ');
                write_block(out, indent + 2, item);
            } else {
                write_after_key(out, 0, 0, item);
            }
        }
    }
    for (index, (key, value)) in value.entries().iter().enumerate() {
        pad(out, if index == 0 { 0 } else { indent });
        write_key(out, indent, |out| write_scalar(out, key));
        write_after_key(out, indent, indent + 2, value);
    }
}

fn write_scalar(out: &mut String, value: &Value) {
    match value {
        Value::Text(text) => write_text(out, text),
        Value::Symbol(name)
            if !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
        {
            out.extend([":", name]);
        }
        Value::Undef => out.push('~'),
        // Ruby reads `1e-5` as text, and Rust prints no exponent this way.
        Value::Float(number) if number.is_finite() => {
            let _ = write!(out, "{number}{}", if number.fract() == 0.0 { ".0" } else { "" });
        }
        Value::Bytes(_) => out.extend(["!binary ", &value.to_string()]),
        Value::Bool(_) | Value::Int(_) => out.push_str(&value.to_string()),
        Value::Array(_) | Value::Hash(_) if !is_block(value) => out.push_str(&value.to_string()),
        other => write_text(out, &other.to_string()),
    }
}

fn write_text(out: &mut String, text: &str) {
    if is_plain(text) {
        return out.push_str(text);
    }
    out.push('"');
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        return out.extend([text, "\""]);
    }
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\t' => out.extend(c.escape_default()),
            _ if c.is_control()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
            {
                let _ = write!(out, "\\u{:04X}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}

/// Whether it can stand without quotes.
pub fn is_plain(text: &str) -> bool {
    // Scripts pick `puppet: 8.10.0` out with awk, so a version goes bare.
    let is_version =
        || text.matches('.').count() > 1 && text.split('.').all(|part| part.parse::<u32>().is_ok());
    (text.starts_with(|c: char| c.is_ascii_alphabetic()) || is_version())
        && !matches!(text.as_bytes().last(), Some(b' ' | b':'))
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'#')
        && !(text.as_bytes().contains(&b':') && text.contains(": "))
        && plain_meaning(text).is_none()
}
