//! JSON laid out as Ruby does, so that a change of agent does not change the file.

use super::data::float;
use crate::value::Value;

pub fn document(value: &Value, pretty: bool) -> String {
    let mut out = String::new();
    write(&mut out, value, pretty.then_some(0));
    out
}

fn write(out: &mut String, value: &Value, depth: Option<usize>) {
    let (brackets, members): (_, Vec<(Option<&Value>, &Value)>) = match value {
        Value::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Value::Hash(entries) => {
            (['{', '}'], entries.iter().map(|(key, value)| (Some(key), value)).collect())
        }
        Value::Float(number) => return out.push_str(&float(*number)),
        other => return out.extend(serde_json::to_string(other)),
    };
    let new_line = |out: &mut String, depth: Option<usize>| {
        out.extend(depth.map(|it| format!("\n{}", "  ".repeat(it))))
    };
    let inner = depth.map(|depth| depth + 1);
    out.push(brackets[0]);
    for (at, (key, member)) in members.iter().enumerate() {
        out.extend((at > 0).then_some(','));
        new_line(out, inner);
        if let Some(key) = key {
            write(out, key, None);
            out.push_str(if depth.is_some() { ": " } else { ":" });
        }
        write(out, member, inner);
    }
    if matches!(value, Value::Array(items) if items.is_empty()) {
        new_line(out, depth.map(|_| 0));
    }
    new_line(out, depth);
    out.push(brackets[1]);
}
