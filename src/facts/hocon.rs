//! The HOCON that `facter.conf` is written in.
//!
//! Substitutions, `include`, `+=` and the joining of lists or objects are valid HOCON that is not
//! read. Those, text past a limit, and whatever else Facter may read give an error of the kind
//! `Unsupported`.

use crate::base::error::{Error, Result, fail};
use crate::value::{self, Value};

const DEPTH_LIMIT: usize = 32;
const VALUE_LIMIT: usize = 10_000;
const NEEDS_QUOTES: &str = "$\"{}[]:=,+#`^?!@*&\\";

type Entries = Vec<(Value, Value)>;

/// A hash. Numbers stay text, since no option is one.
pub fn parse(text: &str) -> Result<Value> {
    // A first comment would otherwise hide all that follows.
    if let Some(at) = text.lines().position(|line| line.trim_end().contains('\r')) {
        return Err(Error::unsupported(format_args!(
            "the bare carriage return in line {}; save the file with LF or CRLF line ends",
            at + 1
        )));
    }
    let mut reader = Reader { rest: text, values: 0 };
    reader.document().map_err(|cause| {
        let line = 1 + text[..text.len() - reader.rest.len()].matches('\n').count();
        cause.reworded(|words| format!("line {line}: {words}"))
    })
}

struct Reader<'a> {
    rest: &'a str,
    values: usize,
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Value> {
        self.skip_lines();
        let closer = if self.take("{") { "}" } else { "" };
        let root = self.object(closer, 0)?;
        self.skip_lines();
        if !self.rest.is_empty() {
            return self.expected("the end of the file");
        }
        Ok(root)
    }

    fn take(&mut self, token: &str) -> bool {
        let after = self.rest.strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_up_to(&mut self, end: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn take_spaces(&mut self) -> &'a str {
        self.take_up_to(self.rest.find(|c| c == '\n' || !is_space(c)).unwrap_or(self.rest.len()))
    }

    /// Spaces, comments and line ends. True if a line ended.
    fn skip_lines(&mut self) -> bool {
        let mut has_ended = false;
        loop {
            self.take_spaces();
            if self.take("#") || self.take("//") {
                self.take_up_to(self.rest.find('\n').unwrap_or(self.rest.len()));
            }
            if !self.take("\n") {
                return has_ended;
            }
            has_ended = true;
        }
    }

    fn expected<T>(&self, wanted: &str) -> Result<T> {
        match self.rest.chars().next() {
            None => fail!("expected {wanted}, but the file ends"),
            Some(found) => fail!("expected {wanted}, not {found:?}"),
        }
    }

    /// The empty closer is the end of the file.
    fn closes(&mut self, closer: &str) -> bool {
        if closer.is_empty() { self.rest.is_empty() } else { self.take(closer) }
    }

    /// Moves to the next member of a list or object. False after the last.
    fn has_member(&mut self, closer: &str, is_first: bool) -> Result<bool> {
        let has_new_line = self.skip_lines();
        let has_comma = !is_first && self.take(",");
        self.skip_lines();
        if self.closes(closer) {
            return Ok(false);
        }
        if self.rest.is_empty() {
            return self.expected(&format!("'{closer}'"));
        }
        if is_first || has_new_line || has_comma {
            return Ok(true);
        }
        self.expected("a comma, a new line, or quotes around the value")
    }

    fn object(&mut self, closer: &str, depth: usize) -> Result<Value> {
        let mut entries = Entries::new();
        while self.has_member(closer, entries.is_empty())? {
            let path = self.key()?;
            self.skip_lines();
            if self.rest.starts_with("+=") {
                return Err(Error::unsupported("+= here; write the whole list"));
            }
            if !(self.rest.starts_with('{') || self.take(":") || self.take("=")) {
                return self.expected("':', '=' or '{' after the name");
            }
            self.skip_lines();
            let mut value = self.value(depth + path.len())?;
            for key in path.into_iter().rev() {
                value = Value::hash([(key, value)]);
            }
            merge(&mut entries, value);
        }
        Ok(Value::Hash(entries))
    }

    /// Its parts, which dots outside quotes divide.
    fn key(&mut self) -> Result<Vec<String>> {
        let after_include = self.rest.strip_prefix("include").filter(|it| it.starts_with(is_space));
        if after_include.is_some_and(|it| !it.trim_start().starts_with([':', '=', '{'])) {
            return Err(Error::unsupported("include here; copy in what the other file holds"));
        }
        let mut path = vec![String::new()];
        for (piece, is_quoted) in self.pieces("a name")? {
            let parts: Vec<&str> =
                if is_quoted { vec![&piece] } else { piece.split('.').collect() };
            let last = path.len() - 1;
            path[last].push_str(parts[0]);
            path.extend(parts[1..].iter().map(|part| (*part).to_owned()));
        }
        Ok(path)
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        self.values += 1;
        if depth > DEPTH_LIMIT || self.values > VALUE_LIMIT {
            return Err(Error::unsupported(format_args!(
                "more than {VALUE_LIMIT} values or {DEPTH_LIMIT} levels here"
            )));
        }
        let collection = if self.take("{") {
            self.object("}", depth)?
        } else if self.take("[") {
            let mut items = Vec::new();
            while self.has_member("]", items.is_empty())? {
                items.push(self.value(depth + 1)?);
            }
            Value::Array(items)
        } else {
            return self.scalar();
        };
        // Facter passes over words here, such as the semicolon in `[a];`.
        self.take_spaces();
        while !self.word().is_empty() {
            self.take_spaces();
        }
        if self.rest.starts_with(['[', '{', '$']) {
            return Err(Error::unsupported("joining lists or objects here; write them as one"));
        }
        Ok(collection)
    }

    fn scalar(&mut self) -> Result<Value> {
        let pieces = self.pieces("a value")?;
        let is_bare = pieces.iter().all(|(_, is_quoted)| !is_quoted);
        let text: String = pieces.iter().map(|(piece, _)| piece.as_str()).collect();
        Ok(match text.as_str() {
            "true" | "false" if is_bare => Value::Bool(text == "true"),
            "null" if is_bare => Value::Undef,
            _ => Value::Text(text),
        })
    }

    /// Words and strings on one line, with the spaces between them, and whether each was quoted.
    fn pieces(&mut self, wanted: &str) -> Result<Vec<(String, bool)>> {
        let mut pieces = Vec::new();
        loop {
            let spaces = self.take_spaces();
            if self.rest.starts_with("${") {
                return Err(Error::unsupported("substitutions here; write the value itself"));
            }
            let is_quoted = self.rest.starts_with('"');
            let piece = if is_quoted { self.quoted()? } else { self.word().to_owned() };
            if piece.is_empty() && !is_quoted {
                return if pieces.is_empty() { self.expected(wanted) } else { Ok(pieces) };
            }
            if piece.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Error::unsupported("this encoding; save the file as UTF-8"));
            }
            pieces.push((spaces.to_owned() + &piece, is_quoted));
        }
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest;
        let ends = |&(at, c): &(usize, char)| {
            is_space(c) || NEEDS_QUOTES.contains(c) || rest[at..].starts_with("//")
        };
        self.take_up_to(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at))
    }

    fn quoted(&mut self) -> Result<String> {
        if self.take("\"\"\"") {
            let Some(end) = self.rest.find("\"\"\"") else { fail!("a \"\"\" is never closed") };
            // Of more than three quotes, the last three close it.
            let quotes = self.rest[end..].bytes().take_while(|&byte| byte == b'"').count();
            let text = self.take_up_to(end + quotes - 3);
            self.take("\"\"\"");
            return Ok(text.to_owned());
        }
        let mut is_escaped = false;
        for (at, c) in self.rest.char_indices().skip(1) {
            if c == '\n' {
                break;
            } else if c == '"' && !is_escaped {
                let Ok(Value::Text(text)) = value::from_json(self.take_up_to(at + 1)) else {
                    fail!("a string has a tab or a bad escape; write a backslash as \\\\");
                };
                return Ok(text);
            }
            is_escaped = c == '\\' && !is_escaped;
        }
        fail!("a quote is not closed on its line")
    }
}

/// A later value replaces an earlier one, unless both are objects.
fn merge(entries: &mut Entries, later: Value) {
    let Value::Hash(later) = later else { return };
    for (key, value) in later {
        match entries.iter_mut().find(|(known, _)| *known == key) {
            Some((_, Value::Hash(inner))) if matches!(value, Value::Hash(_)) => merge(inner, value),
            Some((_, earlier)) => *earlier = value,
            None => entries.push((key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::ErrorKind;

    const SPELLINGS: [&str; 5] = [
        r#"{"facts": {"blocklist": ["file system", "os.name"]}, "global": {"no-ruby": true}}"#,
        "facts : {\n  blocklist : [ \"file system\", \"os.name\", ],\n}\n\
         global : { no-ruby : true }",
        "\u{feff}# a\r\nfacts.blocklist = [\r\n file system // b\r\n os.name\r\n]\r\n\
         global.no-ruby=true\r\n",
        "facts { blocklist: old }, facts\n{ blocklist:\n[\"\"\"file\"\"\" system, \"os\".name] }\n\
         \"global\" { no-ruby: false }\nglobal.\"no-ruby\" = true # c",
        "facts.blocklist: [\"file\\u0020system\"\n, os.name]\n\n\tglobal: {no-ruby: true},",
    ];

    #[test]
    fn every_spelling_gives_the_same() {
        let wanted: Value = value::from_json(SPELLINGS[0]).unwrap();
        for text in SPELLINGS {
            assert_eq!(parse(text).unwrap(), wanted, "{text}");
        }
        assert_eq!(parse(" # nothing").unwrap(), Value::Hash(Vec::new()));
        assert_eq!(parse(r#""a.b": "true""#).unwrap().get("a.b"), &"true".into());
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (text, words) in [
            ("a {\n b: [1\n", "line 3: expected ']', but the file ends"),
            ("\na: C:\\facts", "line 2: expected a comma, a new line, or quotes around the value"),
            ("a: \"C:\\Data\"", "line 1: a string has a tab or a bad escape"),
            ("a: \"b\nc: 1", "line 1: a quote is not closed"),
            ("a: [1] b: 2", "line 1: expected a comma, a new line"),
            ("a: [1,,2]", "line 1: expected a value, not ','"),
            ("a: 1\n}", "line 2: expected a name, not '}'"),
        ] {
            let cause = parse(text).unwrap_err();
            assert!(cause.to_string().starts_with(words), "{cause}");
            assert_eq!(cause.kind(), ErrorKind::Failed);
        }
    }

    #[test]
    fn valid_text_that_is_not_read_is_told_from_a_fault() {
        let deep = format!("a: {}", "[".repeat(100_000));
        let dotted = format!("{}a: 1", "a.".repeat(100_000));
        let long = "a: 1\n".repeat(VALUE_LIMIT + 1);
        let unread = ["include \"b\"", "a: ${HOME}/b", "a += b", "a: [b] [c]", "# a\rb: 1\r"];
        for text in unread.into_iter().chain([&*deep, &dotted, &long]) {
            assert_eq!(parse(text).unwrap_err().kind(), ErrorKind::Unsupported, "{text:.20}");
        }
    }

    #[test]
    fn fuzz_parse() {
        crate::base::chance::fuzz_text(&SPELLINGS, |text| drop(parse(text)));
    }
}
