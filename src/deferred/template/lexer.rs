//! Makes tokens of a template.

use super::at_line;
use super::tags::{Tag, take_text};
use crate::base::error::{Error, Result, fail};
use crate::deferred::limits::{CODE_DEPTH, TEMPLATE_SIZE};
use crate::value::Value;

/// Each before any that it starts with. Some are here only to be declined whole.
const SIGNS: &str = "<<| <| |> -> <- ~> <~ += -= +> == != =~ !~ <= >= << >> => \
                     . , [ ] ( ) { } ; ? * % | = + - ! / < > :";
const KEYWORDS: &str = "and attr case class default define else elsif false function if in \
                        inherits node or private true type undef unless";

/// Signs that the lexer makes up. The first two cannot go on from what is before them.
pub const LIST_START: &str = " [";
pub const GROUP_START: &str = " (";
pub const QUOTE: &str = "\"";
pub const INTERPOLATION: &str = "${";

#[derive(Clone, PartialEq)]
pub enum Token<'t> {
    /// Between tags.
    Text(String),
    /// A number, a pattern, a string, or a plain piece of a string in double quotes.
    Literal(Value),
    Variable(&'t str),
    Word(&'t str),
    TypeName(&'t str),
    /// Or a keyword.
    Sign(&'t str),
    End,
}

struct Lexer<'t> {
    source: &'t str,
    rest: &'t str,
    /// Each with its line.
    tokens: Vec<(Token<'t>, usize)>,
    line: usize,
    /// How much of the source `line` accounts for.
    counted: usize,
    tag: Option<Tag>,
    /// Nothing but blanks has come since a line of code ended.
    is_line_fresh: bool,
    open_strings: usize,
}

pub fn tokens(source: &str) -> Result<Vec<(Token<'_>, usize)>> {
    if source.len() > TEMPLATE_SIZE {
        let limit = TEMPLATE_SIZE >> 20;
        return Err(Error::unsupported(format_args!("a template past the limit of {limit} MiB")));
    }
    let mut lexer = Lexer {
        source,
        rest: source,
        tokens: Vec::new(),
        line: 1,
        counted: 0,
        tag: None,
        is_line_fresh: false,
        open_strings: 0,
    };
    lexer.all().map_err(|cause| at_line(lexer.line, cause))?;
    Ok(lexer.tokens)
}

pub fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The length of the name at the front: parts with `::` between them, and perhaps before.
fn name_length(text: &str, is_part: fn(char) -> bool) -> usize {
    let mut length = 0;
    loop {
        let rest = &text[length..];
        let part = match rest.strip_prefix("::") {
            Some(part) => part,
            None if length == 0 => rest,
            None => return length,
        };
        let end = part.find(|c| !is_part(c)).unwrap_or(part.len());
        match part[..end].trim_end_matches('-').len() {
            0 => return length,
            end => length += rest.len() - part.len() + end,
        }
    }
}

impl<'t> Lexer<'t> {
    fn all(&mut self) -> Result<()> {
        if self.source.starts_with('\u{feff}') {
            fail!("Puppet refuses a UTF-8 byte order mark (BOM); save the file without one");
        }
        self.text(false)?;
        while !self.rest.is_empty() {
            self.token()?;
        }
        if self.tag.is_some() {
            fail!("a <% is not closed");
        }
        self.push(Token::End);
        Ok(())
    }

    fn push(&mut self, token: Token<'t>) {
        self.tokens.push((token, self.line));
    }

    fn take(&mut self, length: usize) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn next_character(&mut self) -> Result<char> {
        let Some(c) = self.rest.chars().next() else { fail!("a quote is not closed") };
        self.take(c.len_utf8());
        Ok(c)
    }

    fn text(&mut self, trims: bool) -> Result<()> {
        if self.open_strings > 0 {
            return Err(Error::unsupported("%> within ${...}"));
        }
        if self.tag == Some(Tag::Expression) {
            self.push(Token::Sign("%>"));
        }
        let text;
        (text, self.tag) = take_text(&mut self.rest, trims)?;
        if let Some(text) = text {
            self.push(Token::Text(text));
        }
        if self.tag == Some(Tag::Expression) {
            self.push(Token::Sign("<%="));
        }
        Ok(())
    }

    /// Reads a token, a string's tokens, or something that is none.
    fn token(&mut self) -> Result<()> {
        let before = &self.source[..self.source.len() - self.rest.len()];
        self.line += before[self.counted..].matches('\n').count();
        self.counted = before.len();
        let was_line_fresh = std::mem::take(&mut self.is_line_fresh);
        let Some(first) = self.rest.chars().next() else { fail!("a quote is not closed") };
        let token = match first {
            ' ' | '\t' | '\r' | '\n' => {
                self.is_line_fresh = was_line_fresh || first == '\n';
                self.take(1);
                return Ok(());
            }
            // It runs to the end of the line, even past a `%>`.
            '#' => {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
                return Ok(());
            }
            '/' if self.eat("/*") => {
                let Some(end) = self.rest.find("*/") else { fail!("a /* is not closed") };
                self.take(end + 2);
                return Ok(());
            }
            '%' if self.eat("%>") => return self.text(false),
            '-' if self.eat("-%>") => return self.text(true),
            '"' => return self.double_quoted(),
            '\'' => self.single_quoted()?,
            '/' if self.expects_operand() => self.pattern()?,
            '[' if before.ends_with([' ', '\t', '\r', '\n']) && self.eat("[") => {
                Token::Sign(LIST_START)
            }
            '(' if was_line_fresh && self.eat("(") => Token::Sign(GROUP_START),
            '$' if self.eat("$") => self.variable(),
            '0'..='9' => self.number()?,
            'A'..='Z' => Token::TypeName(self.take(name_length(self.rest, is_word_character))),
            'a'..='z' | '_' => self.word()?,
            '@' if self.rest.starts_with("@(") => return Err(Error::unsupported("a heredoc")),
            _ => match SIGNS.split(' ').find(|sign| self.rest.starts_with(sign)) {
                Some(sign) if !self.rest.starts_with("::") => Token::Sign(self.take(sign.len())),
                _ => return Err(Error::unsupported(format_args!("the character {first:?} here"))),
            },
        };
        self.push(token);
        Ok(())
    }

    fn expects_operand(&self) -> bool {
        match self.tokens.last() {
            Some((Token::Sign(sign), _)) => !matches!(*sign, ")" | "]" | "true" | "false" | QUOTE),
            Some((Token::Text(_), _)) | None => true,
            Some(_) => false,
        }
    }

    fn variable(&mut self) -> Token<'t> {
        Token::Variable(self.take(name_length(self.rest, is_word_character)))
    }

    fn word(&mut self) -> Result<Token<'t>> {
        let word = self.take(name_length(self.rest, |c| is_word_character(c) || c == '-'));
        if word.split("::").any(|part| !part.starts_with(|c| matches!(c, 'a'..='z' | '_'))) {
            return Err(Error::unsupported(format_args!("the word '{word}'")));
        }
        let is_keyword = KEYWORDS.split(' ').any(|keyword| keyword == word);
        Ok(if is_keyword { Token::Sign(word) } else { Token::Word(word) })
    }

    fn number(&mut self) -> Result<Token<'t>> {
        let bytes = self.rest.as_bytes();
        let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
        let goes_on = |at: usize| match &bytes[at - 1..] {
            [_, b'.', b'0'..=b'9', ..] | [b'e' | b'E', b'-', b'0'..=b'9', ..] => !is_hex,
            [_, byte, ..] => is_word_character(char::from(*byte)),
            _ => false,
        };
        let text = self.take((1..).find(|at| !goes_on(*at)).unwrap_or(1));
        let number = match text.as_bytes() {
            _ if is_hex => i64::from_str_radix(&text[2..], 16).ok().map(Value::Int),
            [b'0', next, ..] if *next != b'.' => i64::from_str_radix(text, 8).ok().map(Value::Int),
            _ if text.contains(['.', 'e', 'E']) => {
                // Puppet refuses some that come to zero.
                let is_sound =
                    |it: &f64| it.is_normal() || !text.contains(['e', 'E']) && *it == 0.0;
                text.parse().ok().filter(is_sound).map(Value::Float)
            }
            _ => text.parse().ok().map(Value::Int),
        };
        number.map(Token::Literal).ok_or_else(|| Error::unsupported("such a number"))
    }

    fn pattern(&mut self) -> Result<Token<'t>> {
        let mut is_escaped = true;
        let end = self.rest.find(|c| {
            let ends = c == '/' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            ends
        });
        let end = end.ok_or_else(|| Error::unsupported("a / that starts no pattern"))?;
        Ok(Token::Literal(Value::Regexp(self.take(end + 1)[1..end].replace("\\/", "/"))))
    }

    fn single_quoted(&mut self) -> Result<Token<'t>> {
        self.take(1);
        let mut text = String::new();
        loop {
            match self.next_character()? {
                '\'' => return Ok(Token::Literal(text.into())),
                '\\' if self.rest.starts_with(['\\', '\'']) => text += self.take(1),
                c => text.push(c),
            }
        }
    }

    /// Within the quotes, pieces of text take turns with variables and interpolations.
    fn double_quoted(&mut self) -> Result<()> {
        self.take(1);
        self.push(Token::Sign(QUOTE));
        let mut text = String::new();
        loop {
            match self.next_character()? {
                '"' => break,
                '\\' => self.escape(&mut text)?,
                '$' if self.rest.starts_with('{')
                    || name_length(self.rest, is_word_character) > 0 =>
                {
                    self.push(Token::Literal(std::mem::take(&mut text).into()));
                    if self.eat("{") {
                        self.interpolation()?;
                    } else {
                        let variable = self.variable();
                        self.push(variable);
                    }
                }
                c => text.push(c),
            }
        }
        self.push(Token::Literal(text.into()));
        self.push(Token::Sign(QUOTE));
        Ok(())
    }

    fn escape(&mut self, text: &mut String) -> Result<()> {
        if self.eat("\n") || self.eat("\r\n") {
            return Ok(());
        }
        match self.next_character()? {
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            's' => text.push(' '),
            'u' => text.push(self.code_point().ok_or_else(|| Error::unsupported("such a \\u"))?),
            c @ ('\\' | '$' | '\'' | '"') => text.push(c),
            c => text.extend(['\\', c]),
        }
        Ok(())
    }

    fn code_point(&mut self) -> Option<char> {
        let digits;
        (digits, self.rest) = match self.rest.strip_prefix('{') {
            Some(rest) => rest.split_once('}')?,
            None => self.rest.split_at_checked(4)?,
        };
        let is_plain = digits.len() <= 6 && !digits.starts_with('+');
        // Puppet would go on to read a backslash as the start of another escape.
        char::from_u32(u32::from_str_radix(digits, 16).ok()?).filter(|c| is_plain && *c != '\\')
    }

    fn interpolation(&mut self) -> Result<()> {
        self.open_strings += 1;
        if self.open_strings > CODE_DEPTH {
            return Err(super::parser::too_deep());
        }
        self.push(Token::Sign(INTERPOLATION));
        let (start, written) = (self.tokens.len(), self.rest.trim_start());
        let mut braces = 1;
        while braces > 0 {
            let count = self.tokens.len();
            self.token()?;
            match self.tokens.get(count) {
                Some((Token::Sign("{"), _)) => braces += 1,
                Some((Token::Sign("}"), _)) => braces -= 1,
                _ => {}
            }
        }
        self.open_strings -= 1;
        // A name that stands alone, or before an index or a method, needs no `$`.
        if let [(first, _), (Token::Sign("}" | "." | "["), _), ..] = &mut self.tokens[start..] {
            match first {
                Token::Sign("true" | "false") | Token::Literal(Value::Float(_)) => {
                    return Err(Error::unsupported("such a name within ${...}"));
                }
                Token::Word(name) => *first = Token::Variable(name),
                Token::Sign(name) if name.starts_with(is_word_character) => {
                    *first = Token::Variable(name);
                }
                Token::Literal(Value::Int(_)) => {
                    *first = Token::Variable(&written[..name_length(written, is_word_character)]);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
