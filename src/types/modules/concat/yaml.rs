//! YAML laid out and quoted as Ruby does, so that a change of agent does not change the file.

use super::data::float;
use crate::base::error::Result;
use crate::base::pattern::LazyPattern;
use crate::value::Value;

/// Text is folded at the first space past this column.
const WIDTH: usize = 80;
const LONGEST_SIMPLE_KEY: usize = 128;
/// Text that starts with a digit and that YAML 1.1 reads as a number, a date or a time.
const NUMERIC: &str = r"(?x)\A(?: 0[0-7]*[89].* | 0b[01_,]+ | 0[0-7_,]+ | 0x[\h_,]+ | 0 | [1-9](?:[,_]?\d)*
    | \d[\d_,]*\.\d*(?:[eE][-+]\d+)? | \d[\d_]*(?::[0-5]?\d){1,2}(?:\.[\d_]*)?
    | \d{4}-(?:1[012]|0?[1-9])-(?:[12]\d|3[01]|0?[1-9])
      (?:(?:[Tt]|\s+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d\d?:?(?:\d\d)?))?)? )\z";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

struct Writer {
    out: String,
    column: usize,
    numeric: LazyPattern,
    /// The last thing written was a block that keeps its final newlines.
    is_open_ended: bool,
}

pub fn document(value: &Value) -> Result<String> {
    let mut writer = Writer {
        out: String::new(),
        column: 0,
        numeric: LazyPattern::new(NUMERIC.into()),
        is_open_ended: false,
    };
    writer.push("---");
    writer.node(value, 0, false, 2)?;
    writer.new_line(0);
    Ok(writer.out + if writer.is_open_ended { "...\n" } else { "" })
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(c, '\u{feff}' | '\u{2028}' | '\u{2029}')
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last)) => last.chars().count(),
            None => self.column + text.chars().count(),
        };
    }

    fn new_line(&mut self, indent: usize) {
        self.push(if self.column > 0 { "\n" } else { "" });
        self.push(&" ".repeat(indent));
    }

    /// A value after its key or dash. A collection's members stand at `indent`, and folded text at
    /// `text_indent`.
    fn node(
        &mut self,
        value: &Value,
        indent: usize,
        starts_inline: bool,
        text_indent: usize,
    ) -> Result<()> {
        let begin = |writer: &mut Self, at: usize| {
            if at == 0 && starts_inline { writer.push(" ") } else { writer.new_line(indent) }
        };
        self.is_open_ended = false;
        match value {
            Value::Array(items) if !items.is_empty() => {
                for (at, item) in items.iter().enumerate() {
                    begin(self, at);
                    self.marked("-", item, indent)?;
                }
            }
            Value::Hash(entries) if !entries.is_empty() => {
                for (at, (key, value)) in entries.iter().enumerate() {
                    begin(self, at);
                    self.entry(key, value, indent)?;
                }
            }
            Value::Undef => {}
            _ => {
                self.push(" ");
                self.scalar(value, Some(text_indent))?;
            }
        }
        Ok(())
    }

    fn marked(&mut self, mark: &str, value: &Value, indent: usize) -> Result<()> {
        self.push(mark);
        self.node(value, indent + 2, true, indent + 2)
    }

    fn entry(&mut self, key: &Value, value: &Value, indent: usize) -> Result<()> {
        let is_simple = match key {
            Value::Text(text) => text.len() <= LONGEST_SIMPLE_KEY && !text.contains(['\n', '\r']),
            other => !matches!(other, Value::Array(_) | Value::Hash(_) | Value::Undef),
        };
        if !is_simple {
            self.marked("?", key, indent)?;
            self.new_line(indent);
            return self.marked(":", value, indent);
        }
        self.scalar(key, None)?;
        self.push(":");
        self.node(
            value,
            if matches!(value, Value::Array(_)) { indent } else { indent + 2 },
            false,
            indent + 2,
        )
    }

    /// With no indent, it must stay on one line.
    fn scalar(&mut self, value: &Value, indent: Option<usize>) -> Result<()> {
        match value {
            Value::Text(text) if text == "<<" => self.push("!!str '<<'"),
            Value::Text(text) => match self.style(text)? {
                Style::Plain => self.folded(text, indent),
                Style::Single => self.single_quoted(text, indent),
                Style::Double => self.double_quoted(text, indent),
                Style::Literal => self.literal(text, indent.unwrap_or_default()),
            },
            Value::Symbol(name) => self.push(&format!(":{name}")),
            Value::Bytes(_) => self.push(&format!("!binary {value}")),
            Value::Float(number) => self.push(&float(*number)),
            other => self.push(&other.to_string()),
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
        let has_syntax = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
            || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
            || text.ends_with([' ', ':'])
            || [": ", " #", "\n"].iter().any(|mark| text.contains(mark));
        Ok(if is_other_type || has_syntax { Style::Single } else { Style::Plain })
    }

    /// A lone space past the width becomes a line break.
    fn folded(&mut self, text: &str, indent: Option<usize>) {
        let words: Vec<&str> = text.split(' ').collect();
        self.push(words[0]);
        for pair in words.windows(2) {
            match indent.filter(|_| self.column > WIDTH && !pair.contains(&"")) {
                Some(indent) => self.new_line(indent),
                None => self.push(" "),
            }
            self.push(pair[1]);
        }
    }

    /// It has no newline but a final one.
    fn single_quoted(&mut self, text: &str, indent: Option<usize>) {
        let body = text.trim_end_matches('\n');
        self.push("'");
        self.folded(&body.replace('\'', "''"), indent);
        if body.len() < text.len() {
            self.push("\n\n");
            self.new_line(indent.unwrap_or_default());
        }
        self.push("'");
    }

    fn double_quoted(&mut self, text: &str, indent: Option<usize>) {
        const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
        const NAMES: &str = "0abtnvfre\"\\NLP";
        self.push("\"");
        for (at, c) in text.char_indices() {
            let can_break = c == ' ' && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ');
            let name = NAMED
                .chars()
                .zip(NAMES.chars())
                .find(|(named, _)| *named == c)
                .map(|(_, name)| name);
            match (indent.filter(|_| can_break && self.column > WIDTH), name, u32::from(c)) {
                (Some(indent), ..) => {
                    self.new_line(indent);
                    self.push(if text[at + 1..].starts_with(' ') { "\\" } else { "" });
                }
                (_, Some(name), _) => self.push(&format!("\\{name}")),
                _ if is_printable(c) => self.push(c.encode_utf8(&mut [0; 4])),
                (.., code @ ..0x100) => self.push(&format!("\\x{code:02X}")),
                (.., code @ ..0x1_0000) => self.push(&format!("\\u{code:04X}")),
                (.., code) => self.push(&format!("\\U{code:08X}")),
            }
        }
        self.push("\"");
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.is_open_ended = text.ends_with("\n\n");
        self.push(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.push(match text.ends_with('\n') {
            true if self.is_open_ended => "+\n",
            true => "\n",
            false => "-\n",
        });
        for line in text.split_inclusive('\n') {
            self.new_line(if line == "\n" { 0 } else { indent });
            self.push(line);
        }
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
