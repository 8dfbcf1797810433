//! Facter's four formats, byte for byte, since scripts cut and compare them.

use super::query::Shown;
use crate::base::error::Result;
use crate::value::Value;
use crate::value::ruby_json::Layout;
use crate::value::yaml::psych;

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
    Yaml,
    Hocon,
}

impl Format {
    pub fn render(self, shown: Shown) -> Result<String> {
        let (mut facts, is_queried) = match shown {
            Shown::All(facts) => (facts, false),
            Shown::Queried(facts) => (facts, true),
        };
        let mut text = match (self, facts.entries()) {
            (Self::Text | Self::Hocon, []) => String::new(),
            (Self::Text, [(_, only)]) if is_queried => bare_text(only),
            (Self::Hocon, [(_, only)]) if is_queried => bare_hocon(only),
            _ => {
                facts.sort_keys();
                self.listing(facts, is_queried)?
            }
        };
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Ok(text)
    }

    fn listing(self, facts: Value, is_queried: bool) -> Result<String> {
        Ok(match self {
            Self::Text => listed_text(facts, is_queried),
            Self::Json => Layout::PRETTY.document(&facts),
            Self::Yaml => yaml(facts)?,
            Self::Hocon => hocon_members(&facts, ""),
        })
    }
}

/// Facter's own format is its JSON, edited as text. So what looks like a key inside a string is
/// changed too, and a backslash is no longer escaped.
fn with_arrows(value: &Value) -> String {
    let mut lines = Vec::new();
    for line in Layout::PRETTY.document(value).replace("\": ", "\" => ").split('\n') {
        let unquoted = line.split_once('"').and_then(|(before, rest)| {
            let (key, after) = rest.rsplit_once("\" =>")?;
            Some([before, key, " =>", after].concat())
        });
        lines.push(unquoted.as_deref().unwrap_or(line).replace(r"\\", r"\"));
    }
    lines.join("\n")
}

fn bare_text(value: &Value) -> String {
    match value {
        Value::Undef => String::new(),
        Value::Text(text) => text.clone(),
        other => with_arrows(other),
    }
}

fn listed_text(mut facts: Value, is_queried: bool) -> String {
    if let Value::Hash(entries) = &mut facts {
        entries.iter_mut().filter(|(_, it)| it.is_undef()).for_each(|(_, it)| *it = "".into());
    }
    let mut text = String::new();
    // This leaves out the outer braces and the empty lines.
    for line in with_arrows(&facts).split('\n').filter_map(|line| line.strip_prefix("  ")) {
        let line = if line.starts_with(' ') { line.to_owned() } else { without_quotes(line) };
        for line in line.split(r"\n") {
            text += &if is_queried { without_outer_quotes(line) } else { line.to_owned() };
            text.push('\n');
        }
    }
    // A last value's own line end serves for the whole.
    text.pop();
    text
}

/// A line at the top level keeps only the quotes that were escaped, and no comma at its end.
fn without_quotes(line: &str) -> String {
    let parts = line.strip_suffix(',').unwrap_or(line).split("\\\"");
    parts.map(|part| part.replace('"', "")).collect::<Vec<_>>().join("\"")
}

/// The answer to a query loses a value's own first and last quote too.
fn without_outer_quotes(line: &str) -> String {
    let stripped = line.split_once(" => \"").and_then(|(name, rest)| {
        let (value, after) = rest.rsplit_once('"').filter(|_| !name.contains(' '))?;
        Some([name, " => ", value, after].concat())
    });
    stripped.unwrap_or_else(|| line.to_owned())
}

fn yaml(mut facts: Value) -> Result<String> {
    quote_other_scalars(&mut facts);
    let text = psych::restyled(&facts, Some(needs_quotes))?;
    Ok(text.strip_prefix("---\n").unwrap_or(&text).to_owned())
}

/// Facter quotes by a scalar's spelling alone, which makes text of null and of a negative integer.
fn quote_other_scalars(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(quote_other_scalars),
        Value::Hash(entries) => entries.iter_mut().for_each(|(_, it)| quote_other_scalars(it)),
        Value::Undef | Value::Int(..0) => *value = value.to_string().into(),
        _ => {}
    }
}

fn needs_quotes(text: &str) -> bool {
    let has = |words: &str| words.split(' ').any(|word| text.contains(word));
    let is_number = |line: &str| !line.is_empty() && line.bytes().all(|it| it.is_ascii_digit());
    if has("true false") || text.split('\n').any(is_number) {
        return false;
    }
    let is_decimal = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
    has("y Y n N : True TRUE False FALSE off Off OFF")
        || !(text.contains(|c: char| c.is_ascii_alphabetic())
            || text.as_bytes().windows(3).any(is_decimal))
}

fn bare_hocon(value: &Value) -> String {
    match value {
        Value::Undef | Value::Bool(false) => String::new(),
        Value::Hash(_) => hocon_members(value, ""),
        Value::Array(_) => {
            value.flattened().into_iter().map(bare_text).collect::<Vec<_>>().join("\n")
        }
        other => bare_text(other),
    }
}

fn hocon_members(hash: &Value, indent: &str) -> String {
    let mut hash = hash.clone();
    hash.sort_keys();
    let line = |(key, value): &(Value, Value)| {
        format!("{indent}{}={}\n", hocon(key, indent), hocon(value, indent))
    };
    hash.entries().iter().map(line).collect()
}

fn hocon(value: &Value, indent: &str) -> String {
    let inner = format!("{indent}    ");
    let is_word = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|c| c.is_alphanumeric() || c == '-')
    };
    match value {
        Value::Array(items) if items.is_empty() => "[]".into(),
        Value::Hash(entries) if entries.is_empty() => "{}".into(),
        Value::Array(items) => {
            let lines: Vec<_> = items.iter().map(|it| inner.clone() + &hocon(it, &inner)).collect();
            format!("[\n{}\n{indent}]", lines.join(",\n"))
        }
        Value::Hash(_) => format!("{{\n{}{indent}}}", hocon_members(value, &inner)),
        Value::Text(text) if is_word(text) => text.clone(),
        Value::Float(number) if number.fract() == 0.0 => number.to_string(),
        other => Layout::PRETTY.document(other),
    }
}
