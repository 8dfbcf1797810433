//! JSON laid out as Ruby does, so that a change of agent does not change the file.
//!
//! serde_json quotes the strings, but its floats and its empty arrays differ from Ruby's.

use crate::value::{Value, float};

pub fn document(value: &Value, pretty: bool) -> String {
    let mut writer = Writer { out: String::new(), pretty };
    writer.value(value, 0);
    writer.out
}

struct Writer {
    out: String,
    pretty: bool,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) {
        match value {
            Value::Array(items) => {
                self.out.push('[');
                for (at, item) in items.iter().enumerate() {
                    self.begin_member(at, depth + 1);
                    self.value(item, depth + 1);
                }
                if items.is_empty() {
                    self.new_line(0);
                }
                self.new_line(depth);
                self.out.push(']');
            }
            Value::Hash(entries) => {
                self.out.push('{');
                for (at, (key, value)) in entries.iter().enumerate() {
                    self.begin_member(at, depth + 1);
                    self.value(key, depth + 1);
                    self.out.push_str(if self.pretty { ": " } else { ":" });
                    self.value(value, depth + 1);
                }
                self.new_line(depth);
                self.out.push('}');
            }
            Value::Float(number) => self.out.push_str(&float::as_ruby_prints(*number)),
            other => self.out.extend(serde_json::to_string(other)),
        }
    }

    fn begin_member(&mut self, at: usize, depth: usize) {
        if at > 0 {
            self.out.push(',');
        }
        self.new_line(depth);
    }

    fn new_line(&mut self, depth: usize) {
        if self.pretty {
            self.out.push('\n');
            self.out.push_str(&"  ".repeat(depth));
        }
    }
}
