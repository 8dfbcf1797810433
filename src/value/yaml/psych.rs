//! YAML quoted and folded as Ruby's Psych does it, so that a change of agent does not change a file
//! that concat or `to_yaml` writes.

use super::layout::{self, Dialect, new_line};
use crate::base::error::{Error, Result};
use crate::base::pattern::LazyPattern;
use crate::value::{Value, float};

/// Text is folded at the first space past this column.
const WIDTH: usize = 80;
const LONGEST_SIMPLE_KEY: usize = 128;
const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
/// Text that starts with a digit and that YAML 1.1 reads as a number, a date or a time.
const NUMERIC: &str = r"(?x)\A(?:
      0[0-7]*[89].* | 0b[01_,]+ | 0[0-7_,]+ | 0x[\h_,]+ | 0 | [1-9](?:[,_]?\d)*
    | \d[\d_,]*\.\d*(?:[eE][-+]\d+)? | \d[\d_]*(?::[0-5]?\d){1,2}(?:\.[\d_]*)?
    | \d{4}-(?:1[012]|0?[1-9])-(?:[12]\d|3[01]|0?[1-9])
      (?:(?:[Tt]|\s+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d\d?:?(?:\d\d)?))?)? )\z";

enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

struct Psych {
    numeric: LazyPattern,
    must_quote: Option<fn(&str) -> bool>,
    folds: bool,
}

pub fn document(value: &Value) -> Result<String> {
    restyled(value, None)
}

/// With `must_quote`, the texts that it picks get double quotes, and keys none if they can do
/// without.
pub fn restyled(value: &Value, must_quote: Option<fn(&str) -> bool>) -> Result<String> {
    written(value, must_quote, true)
}

/// With each text on one line, however long.
pub fn unfolded(value: &Value) -> Result<String> {
    written(value, None, false)
}

fn written(value: &Value, must_quote: Option<fn(&str) -> bool>, folds: bool) -> Result<String> {
    let dialect = Psych { numeric: LazyPattern::new(NUMERIC.into()), must_quote, folds };
    let mut text = layout::document(&dialect, value)?;
    // Only a block that keeps its final newlines ends so, and Ruby closes the document after one.
    if text.ends_with("\n\n") {
        text.push_str("...\n");
    }
    Ok(text)
}

impl Dialect for Psych {
    type Error = Error;

    fn scalar(&self, out: &mut String, value: &Value, indent: usize) -> Result<()> {
        match (value, self.must_quote) {
            (Value::Text(text), Some(picks)) if picks(text) => {
                double_quoted(out, text, Some(indent))
            }
            _ => self.write(out, value, Some(indent))?,
        }
        Ok(())
    }

    fn is_complex_key(&self, key: &Value) -> bool {
        match key {
            Value::Text(text) => text.len() > LONGEST_SIMPLE_KEY || text.contains(LINE_BREAKS),
            Value::Array(_) | Value::Hash(_) => true,
            _ => false,
        }
    }

    fn key(&self, out: &mut String, key: &Value, _: usize) -> Result<()> {
        match key {
            Value::Text(text) if self.must_quote.is_some() && can_be_bare(text) => {
                out.push_str(text)
            }
            Value::Undef => out.push_str("! ''"),
            _ => self.write(out, key, None)?,
        }
        Ok(())
    }
}

impl Psych {
    /// With no indent, it must stay on one line.
    fn write(&self, out: &mut String, value: &Value, indent: Option<usize>) -> Result<()> {
        let fold_to = indent.filter(|_| self.folds);
        match value {
            Value::Text(text) if text == "<<" => out.push_str("!!str '<<'"),
            Value::Text(text) => match self.style(text)? {
                Style::Plain => folded(out, text, fold_to),
                Style::Single => single_quoted(out, text, indent, fold_to),
                Style::Double => double_quoted(out, text, fold_to),
                Style::Literal => literal(out, text, indent.unwrap_or_default()),
            },
            Value::Symbol(name) => out.push_str(&format!(":{name}")),
            Value::Bytes(_) => out.push_str(&format!("!binary {value}")),
            Value::Float(number) => out.push_str(&float::as_ruby_prints(*number)),
            other => out.push_str(&other.to_string()),
        }
        Ok(())
    }

    fn style(&self, text: &str) -> Result<Style> {
        let body = text.strip_suffix('\n').unwrap_or(text);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let starts_oddly = text
            .chars()
            .next()
            .is_some_and(|first| !is_word(first) && !text[first.len_utf8()..].contains('"'));
        if !text.chars().all(is_printable) || text.contains(" \n") {
            return Ok(Style::Double);
        }
        if body.contains('\n') && body.strip_suffix('\n').is_none_or(|rest| rest.contains('\n')) {
            return Ok(if text.ends_with(' ') { Style::Double } else { Style::Literal });
        }
        if starts_oddly || text.ends_with("\n\n") || text == "y" || text == "n" {
            return Ok(Style::Double);
        }
        let words = ["", "null", "true", "false", "yes", "no", "on", "off"];
        let is_other_type = words.iter().any(|word| word.eq_ignore_ascii_case(text))
            || text.starts_with(':')
            || (text.starts_with(|c: char| c.is_ascii_digit())
                && self.numeric.compiled()?.is_match(text)?);
        Ok(if is_other_type || has_syntax(text) { Style::Single } else { Style::Plain })
    }
}

fn has_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || text.ends_with([' ', ':'])
        || [": ", " #", "\n"].iter().any(|mark| text.contains(mark))
}

fn can_be_bare(text: &str) -> bool {
    !["", "-", "?"].contains(&text) && !has_syntax(text) && text.chars().all(is_printable)
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(c, '\u{feff}' | '\u{2028}' | '\u{2029}')
}

fn is_past_width(out: &str) -> bool {
    out.chars().rev().take_while(|c| *c != '\n').nth(WIDTH).is_some()
}

/// A lone space past the width becomes a line break.
fn folded(out: &mut String, text: &str, indent: Option<usize>) {
    let words: Vec<&str> = text.split(' ').collect();
    out.push_str(words[0]);
    for pair in words.windows(2) {
        match indent {
            Some(indent) if !pair.contains(&"") && is_past_width(out) => new_line(out, indent),
            _ => out.push(' '),
        }
        out.push_str(pair[1]);
    }
}

/// It has no newline but a final one.
fn single_quoted(out: &mut String, text: &str, indent: Option<usize>, fold_to: Option<usize>) {
    let body = text.trim_end_matches('\n');
    out.push('\'');
    folded(out, &body.replace('\'', "''"), fold_to);
    if body.len() < text.len() {
        out.push_str("\n\n");
        new_line(out, indent.unwrap_or_default());
    }
    out.push('\'');
}

fn double_quoted(out: &mut String, text: &str, indent: Option<usize>) {
    out.push('"');
    for (at, c) in text.char_indices() {
        let can_break = c == ' ' && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ');
        match indent {
            Some(indent) if can_break && is_past_width(out) => {
                new_line(out, indent);
                // A reader would take a second space for more indentation.
                if text[at + 1..].starts_with(' ') {
                    out.push('\\');
                }
            }
            _ => push_escaped(out, c),
        }
    }
    out.push('"');
}

fn push_escaped(out: &mut String, c: char) {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const NAMES: &str = "0abtnvfre\"\\NLP";
    if let Some((_, name)) = NAMED.chars().zip(NAMES.chars()).find(|(named, _)| *named == c) {
        return out.extend(['\\', name]);
    }
    match u32::from(c) {
        _ if is_printable(c) => out.push(c),
        code @ ..0x100 => out.push_str(&format!("\\x{code:02X}")),
        code @ ..0x1_0000 => out.push_str(&format!("\\u{code:04X}")),
        code => out.push_str(&format!("\\U{code:08X}")),
    }
}

fn literal(out: &mut String, text: &str, indent: usize) {
    out.push_str(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
    if text.ends_with("\n\n") {
        out.push('+');
    } else if !text.ends_with('\n') {
        out.push('-');
    }
    for line in text.split_inclusive('\n') {
        new_line(out, if line == "\n" { 0 } else { indent });
        out.push_str(line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;
    use crate::value::yaml::parse;

    #[test]
    fn any_text_is_read_back() {
        let long = "word and  'more' ".repeat(9);
        chance::fuzz_text(&["a: b", "one\n two\n\n", "1.5", "/a \"b\"\n", &long], |text| {
            let value = Value::hash([(
                text,
                Value::array([Value::hash([("k", text.into())]), text.into()]),
            )]);
            let written = document(&value).unwrap();
            assert_eq!(parse(&written).unwrap().entries().len(), 1, "{written}");
            // This reader takes more for numbers than Ruby's does.
            if parse(text).is_ok_and(|it| it.as_float().is_none()) {
                assert_eq!(parse(&written).unwrap(), value, "{written}");
            }
        });
    }
}
