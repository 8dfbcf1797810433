//! Block style: where keys, dashes and values stand. It is the same in all that poppet writes, and
//! a [`Dialect`] spells the scalars.
//!
//! A line is ended only when the next one begins, since a scalar may have ended it already.

use crate::value::Value;

pub trait Dialect {
    type Error;

    /// Any value but a collection with members. Lines after its first stand at `indent`.
    fn scalar(&self, out: &mut String, value: &Value, indent: usize) -> Result<(), Self::Error>;

    /// Whether this key goes after a `?`, laid out as a value would be.
    fn is_complex_key(&self, key: &Value) -> bool;

    /// Any other key, standing at `indent`, without its colon.
    fn key(&self, out: &mut String, key: &Value, indent: usize) -> Result<(), Self::Error>;
}

pub fn end_line(out: &mut String) {
    if !matches!(out.as_bytes().last(), None | Some(b'\n')) {
        out.push('\n');
    }
}

pub fn new_line(out: &mut String, indent: usize) {
    const SPACES: &str = "                ";
    end_line(out);
    for _ in 0..indent / SPACES.len() {
        out.push_str(SPACES);
    }
    out.push_str(&SPACES[..indent % SPACES.len()]);
}

pub fn document<D: Dialect>(dialect: &D, value: &Value) -> Result<String, D::Error> {
    let mut out = String::from("---");
    after_key(dialect, &mut out, value, 0, 0)?;
    end_line(&mut out);
    Ok(out)
}

/// The value after a key's colon. An array's dashes stand in the key's own column, which is
/// `array_indent`.
pub fn after_key<D: Dialect>(
    dialect: &D,
    out: &mut String,
    value: &Value,
    array_indent: usize,
    hash_indent: usize,
) -> Result<(), D::Error> {
    if !has_members(value) {
        return inline(dialect, out, value, array_indent + 2);
    }
    let indent = if matches!(value, Value::Array(_)) { array_indent } else { hash_indent };
    new_line(out, indent);
    members(dialect, out, value, indent)
}

/// A `-`, `?` or `:` that stands at `indent`, and a value that starts on the same line.
fn marked<D: Dialect>(
    dialect: &D,
    out: &mut String,
    mark: char,
    value: &Value,
    indent: usize,
) -> Result<(), D::Error> {
    out.push(mark);
    if !has_members(value) {
        return inline(dialect, out, value, indent + 2);
    }
    out.push(' ');
    members(dialect, out, value, indent + 2)
}

pub fn has_members(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Hash(entries) => !entries.is_empty(),
        _ => false,
    }
}

fn inline<D: Dialect>(
    dialect: &D,
    out: &mut String,
    value: &Value,
    indent: usize,
) -> Result<(), D::Error> {
    if value.is_undef() {
        return Ok(());
    }
    out.push(' ');
    dialect.scalar(out, value, indent)
}

/// The first member's line is already indented.
fn members<D: Dialect>(
    dialect: &D,
    out: &mut String,
    collection: &Value,
    indent: usize,
) -> Result<(), D::Error> {
    if let Value::Array(items) = collection {
        for (at, item) in items.iter().enumerate() {
            if at > 0 {
                new_line(out, indent);
            }
            marked(dialect, out, '-', item, indent)?;
        }
    }
    for (at, (key, value)) in collection.entries().iter().enumerate() {
        if at > 0 {
            new_line(out, indent);
        }
        if dialect.is_complex_key(key) {
            marked(dialect, out, '?', key, indent)?;
            new_line(out, indent);
            marked(dialect, out, ':', value, indent)?;
        } else {
            dialect.key(out, key, indent)?;
            out.push(':');
            after_key(dialect, out, value, indent, indent + 2)?;
        }
    }
    Ok(())
}
