//! JSON laid out as Ruby does, so that a change of agent does not change a file.
//!
//! serde_json quotes the strings, but its floats and its empty collections differ from Ruby's.

use super::{Value, float};

/// The white space, by the names of Ruby's options.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub indent: &'a str,
    /// After a colon.
    pub space: &'a str,
    /// Before a colon.
    pub space_before: &'a str,
    pub object_nl: &'a str,
    pub array_nl: &'a str,
}

impl Layout<'_> {
    pub const COMPACT: Self =
        Self { indent: "", space: "", space_before: "", object_nl: "", array_nl: "" };
    pub const PRETTY: Self =
        Self { indent: "  ", space: " ", space_before: "", object_nl: "\n", array_nl: "\n" };

    pub fn document(&self, value: &Value) -> String {
        let mut out = String::new();
        self.write(&mut out, value, 0);
        out
    }

    fn write(&self, out: &mut String, value: &Value, depth: usize) {
        match value {
            Value::Array(items) => {
                out.push('[');
                out.push_str(self.array_nl);
                for (at, item) in items.iter().enumerate() {
                    if at > 0 {
                        out.push(',');
                        out.push_str(self.array_nl);
                    }
                    out.push_str(&self.indent.repeat(depth + 1));
                    self.write(out, item, depth + 1);
                }
                self.close(out, self.array_nl, depth, ']');
            }
            Value::Hash(entries) => {
                out.push('{');
                for (at, (key, value)) in entries.iter().enumerate() {
                    if at > 0 {
                        out.push(',');
                    }
                    out.push_str(self.object_nl);
                    out.push_str(&self.indent.repeat(depth + 1));
                    out.extend(serde_json::to_string(&scalar_text(key)));
                    out.extend([self.space_before, ":", self.space]);
                    self.write(out, value, depth + 1);
                }
                self.close(out, self.object_nl, depth, '}');
            }
            Value::Float(number) => out.push_str(&float::as_ruby_prints(*number)),
            other => out.extend(serde_json::to_string(other)),
        }
    }

    fn close(&self, out: &mut String, line_end: &str, depth: usize, bracket: char) {
        out.push_str(line_end);
        out.push_str(&self.indent.repeat(depth));
        out.push(bracket);
    }
}

fn scalar_text(key: &Value) -> String {
    match key {
        Value::Float(number) => float::as_ruby_prints(*number),
        other => other.to_string(),
    }
}
