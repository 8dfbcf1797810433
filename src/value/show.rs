//! Values as people read them. Nothing here shows what is inside a Sensitive.

use std::fmt::{self, Write as _};

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::Value;

/// As Puppet interpolates a value: text is bare, and quoted only inside a collection.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undef => Ok(()),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => f.write_str(text),
            Self::Symbol(name) => f.write_str(name),
            Self::Bytes(bytes) => f.write_str(&BASE64_STANDARD.encode(bytes)),
            Self::Array(items) => write!(f, "[{}]", joined(items.iter().map(Self::inspect))),
            Self::Hash(entries) => {
                write!(
                    f,
                    "{{{}}}",
                    joined(entries.iter().map(|(key, value)| format!("{key:?} => {value:?}")))
                )
            }
            Self::Regexp(source) => write!(f, "/{source}/"),
            Self::Sensitive(_) => f.write_str("Sensitive [value redacted]"),
            Self::Deferred(call) => write!(f, "Deferred('{}')", call.name),
        }
    }
}

/// As it would be written in a manifest.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undef => f.write_str("undef"),
            Self::Text(text) => quote(f, text),
            Self::Symbol(name) => quote(f, name),
            Self::Bytes(_) => write!(f, "Binary(\"{self}\")"),
            other => write!(f, "{other}"),
        }
    }
}

impl Value {
    /// As Puppet shows a property's value in an event.
    pub fn inspect(&self) -> String {
        format!("{self:?}")
    }

    /// [`Self::inspect`], with a hash's entries on lines of their own, as events have them.
    pub fn inspect_indented(&self) -> String {
        self.indented(0)
    }

    fn indented(&self, depth: usize) -> String {
        let pad = "  ".repeat(depth);
        match self {
            Self::Hash(entries) => {
                let line = |(key, value): &(Value, Value)| {
                    format!("{pad}  {key:?} => {}", value.indented(depth + 1))
                };
                format!("{{\n{}\n{pad}}}", entries.iter().map(line).collect::<Vec<_>>().join(",\n"))
            }
            other => other.inspect(),
        }
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

fn quote(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    if text.chars().any(|c| c < ' ') {
        f.write_char('"')?;
        for c in text.chars() {
            match c {
                '\t' | '\n' | '\r' => write!(f, "{}", c.escape_default())?,
                '"' | '$' | '\\' => write!(f, "\\{c}")?,
                _ if c < ' ' => write!(f, "\\u{{{:X}}}", u32::from(c))?,
                _ => f.write_char(c)?,
            }
        }
        return f.write_char('"');
    }
    f.write_char('\'')?;
    // A backslash passes the next character through, so only a final one needs doubling.
    let mut escaped = false;
    for c in text.chars() {
        if c == '\'' && !escaped {
            f.write_char('\\')?;
        }
        f.write_char(c)?;
        escaped = c == '\\' && !escaped;
    }
    f.write_str(if escaped { "\\'" } else { "'" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_show_as_in_puppet() {
        assert_eq!(Value::from("it's").inspect(), r"'it\'s'");
        assert_eq!(Value::from("two\nlines é").inspect(), r#""two\nlines é""#);
        assert_eq!(
            Value::array([Value::Int(1), Value::ABSENT, Value::Undef]).inspect(),
            "[1, 'absent', undef]"
        );
    }

    #[test]
    fn a_secret_never_shows() {
        let secret = Value::array([Value::Sensitive(Box::new("hunter2".into()))]);
        assert!(
            !format!("{secret} {secret:?} {}", serde_json::to_string(&secret).unwrap())
                .contains("hunter2")
        );
    }
}
