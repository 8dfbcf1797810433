//! YAML for state files, reports and the terminal: each scalar on one line, in double quotes unless
//! it is surely text without them. A large file can be written one entry at a time.

use std::convert::Infallible;
use std::fmt::Write as _;

use super::layout::{self, Dialect, end_line, has_members, new_line};
use super::read::plain_meaning;
use crate::value::Value;

/// YAML allows a key of 1,024 characters, once escaped, without the `?` form.
const LONGEST_SIMPLE_KEY: usize = 1000;

struct OneLine;

impl Dialect for OneLine {
    type Error = Infallible;

    fn scalar(&self, out: &mut String, value: &Value, _: usize) -> Result<(), Infallible> {
        write_scalar(out, value);
        Ok(())
    }

    /// A collection as a key is written as text.
    fn is_complex_key(&self, _: &Value) -> bool {
        false
    }

    fn key(&self, out: &mut String, key: &Value, indent: usize) -> Result<(), Infallible> {
        write_key(out, indent, |out| write_scalar(out, key));
        Ok(())
    }
}

pub fn document(value: &Value) -> String {
    let Ok(text) = layout::document(&OneLine, value);
    text
}

/// One `key: value` of a hash whose keys stand `indent` spaces in.
pub fn write_entry(out: &mut String, indent: usize, key: &str, value: &Value) {
    new_line(out, indent);
    write_key(out, indent, |out| write_text(out, key));
    out.push(':');
    write_after_key(out, indent, indent + 2, value);
}

/// [`write_entry`] for a hash that is given as its fields. There is at least one, and their names
/// are our own, which need no quotes.
pub fn write_record(out: &mut String, indent: usize, key: &str, fields: &[(&'static str, Value)]) {
    new_line(out, indent);
    write_key(out, indent, |out| write_text(out, key));
    out.push_str(":\n");
    for (name, value) in fields {
        debug_assert!(is_plain(name));
        new_line(out, indent + 2);
        out.push_str(name);
        out.push(':');
        write_after_key(out, indent + 2, indent + 4, value);
    }
}

/// [`write_entry`], with a Ruby symbol for the key.
pub fn write_symbol_entry(out: &mut String, indent: usize, key: &str, value: &Value) {
    new_line(out, indent);
    write_key(out, indent, |out| write_symbol(out, key));
    out.push(':');
    write_after_key(out, indent, indent + 2, value);
}

/// The value of a key that has just been written, with its colon.
pub fn write_after_key(out: &mut String, array_indent: usize, hash_indent: usize, value: &Value) {
    let Ok(()) = layout::after_key(&OneLine, out, value, array_indent, hash_indent);
    end_line(out);
}

fn write_key(out: &mut String, indent: usize, key: impl FnOnce(&mut String)) {
    let start = out.len();
    key(out);
    if out.len() - start > LONGEST_SIMPLE_KEY {
        out.insert_str(start, "? ");
        new_line(out, indent);
    }
}

/// A name that would need quotes is written as text.
fn write_symbol(out: &mut String, name: &str) {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return write_text(out, name);
    }
    out.push(':');
    out.push_str(name);
}

fn write_scalar(out: &mut String, value: &Value) {
    match value {
        Value::Text(text) => write_text(out, text),
        Value::Symbol(name) => write_symbol(out, name),
        Value::Undef => out.push('~'),
        // Ruby reads `1e-5` as text, and Rust prints no exponent this way.
        Value::Float(number) if number.is_finite() => {
            let _ = write!(out, "{number}{}", if number.fract() == 0.0 { ".0" } else { "" });
        }
        Value::Bytes(_) => out.extend(["!binary ", &value.to_string()]),
        Value::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
        Value::Int(number) => {
            let _ = write!(out, "{number}");
        }
        Value::Array(_) | Value::Hash(_) if !has_members(value) => out.push_str(&value.to_string()),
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
    let is_version = || {
        text.bytes().filter(|byte| *byte == b'.').count() > 1
            && text.split('.').all(|part| part.parse::<u32>().is_ok())
    };
    (text.starts_with(|c: char| c.is_ascii_alphabetic()) || is_version())
        && !matches!(text.as_bytes().last(), Some(b' ' | b':'))
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'#')
        && !(text.as_bytes().contains(&b':') && text.contains(": "))
        && plain_meaning(text).is_none()
}
