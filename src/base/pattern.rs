//! Ruby's regular expressions, with a bound on backtracking.
//!
//! A pattern is translated to fancy-regex's dialect where the two differ. A match that runs away
//! is an error, never "no match", since a caller would then change the wrong line.

use std::cell::OnceCell;
use std::iter::Peekable;
use std::str::Chars;

use fancy_regex::{Captures, Regex, RegexBuilder};

use crate::base::error::{Error, Result, error};

const BACKTRACK_LIMIT: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    regex: Regex,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self> {
        let regex = RegexBuilder::new(&translate(source)).backtrack_limit(BACKTRACK_LIMIT).build();
        let regex = regex.map_err(|cause| error!("/{source}/ is not a valid pattern: {cause}"))?;
        Ok(Self { source: source.to_owned(), regex })
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.regex.is_match(text).map_err(|cause| self.gave_up(&cause))
    }

    pub fn captures<'t>(&self, text: &'t str, from: usize) -> Result<Option<Captures<'t>>> {
        self.regex.captures_from_pos(text, from).map_err(|cause| self.gave_up(&cause))
    }

    fn gave_up(&self, cause: &fancy_regex::Error) -> Error {
        error!("Gave up matching /{}/: {cause}; simplify the pattern", self.source)
    }
}

/// A pattern that is compiled when it is first needed, since compiling is costly.
pub struct LazyPattern {
    source: String,
    compiled: OnceCell<Result<Box<Pattern>>>,
}

impl LazyPattern {
    pub fn new(source: String) -> Self {
        Self { source, compiled: OnceCell::new() }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn compiled(&self) -> Result<&Pattern> {
        self.compiled
            .get_or_init(|| Pattern::new(&self.source).map(Box::new))
            .as_deref()
            .map_err(Clone::clone)
    }

    /// Runs of printable ASCII that every match holds, to rule texts out without compiling. It may
    /// miss some.
    pub fn required_pieces(&self) -> Vec<String> {
        let mut pieces = vec![String::new()];
        let mut depth = 0u32;
        let mut chars = self.source.chars().peekable();
        while let Some(c) = chars.next() {
            let literal = match c {
                '\\' => match chars.next() {
                    Some(plain) if !plain.is_alphanumeric() => Some(plain),
                    Some(letter) if "AzZbBdDsSwWhHtnr".contains(letter) => None,
                    _ => return Vec::new(),
                },
                '|' if depth == 0 => return Vec::new(),
                // Flags and comments change what the rest means.
                '(' if chars.next_if_eq(&'?').is_some()
                    && !chars.peek().is_some_and(|it| ":=!<>".contains(*it)) =>
                {
                    return Vec::new();
                }
                '(' | ')' => {
                    depth = if c == '(' { depth + 1 } else { depth.saturating_sub(1) };
                    None
                }
                '[' => {
                    skip_class(&mut chars);
                    None
                }
                '*' | '?' | '+' | '{' => {
                    if c == '{' {
                        let is_count = |it: &char| it.is_ascii_digit() || matches!(it, ',' | '}');
                        while chars.next_if(is_count).is_some() {}
                    }
                    // What is repeated may be absent.
                    if let Some(piece) = pieces.last_mut() {
                        piece.pop();
                    }
                    None
                }
                '.' | '^' | '$' => None,
                _ => Some(c),
            };
            match (literal, pieces.last_mut()) {
                (Some(c @ ' '..='~'), Some(piece)) if depth == 0 => piece.push(c),
                _ => pieces.push(String::new()),
            }
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }
}

type Source<'a> = Peekable<Chars<'a>>;

/// Passes the rest of a class whose `[` has been read.
fn skip_class(chars: &mut Source) {
    let (mut depth, mut is_at_start) = (1, true);
    while depth > 0 {
        if std::mem::take(&mut is_at_start) {
            chars.next_if_eq(&'^');
            chars.next_if_eq(&']');
        }
        match chars.next() {
            Some('\\') => drop(chars.next()),
            Some('[') => (depth, is_at_start) = (depth + 1, true),
            Some(']') | None => depth -= 1,
            Some(_) => {}
        }
    }
}

/// In Ruby `^` and `$` always match at lines, `(?m)` lets a dot match a newline, and `\w`, `\d`,
/// `\s` are ASCII.
fn translate(source: &str) -> String {
    let mut out = String::from("(?m)");
    let mut class_depth = 0;
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => push_escape(&mut out, &mut chars, class_depth > 0),
            '[' => {
                class_depth += 1;
                out.push(c);
                out.extend(chars.next_if_eq(&'^'));
                out.extend(chars.next_if_eq(&']').map(|_| "\\]"));
            }
            ']' if class_depth > 0 => {
                class_depth -= 1;
                out.push(c);
            }
            // Doubled, these would be set operations here.
            '~' if class_depth > 0 => out.push_str("\\~"),
            '-' if class_depth > 0 && chars.next_if_eq(&'-').is_some() => out.push_str("-\\-"),
            _ if class_depth > 0 => out.push(c),
            '(' if chars.next_if_eq(&'?').is_some() => {
                out.push_str("(?");
                while let Some(flag) = chars.next_if(|flag| "imx-".contains(*flag)) {
                    out.push(if flag == 'm' { 's' } else { flag });
                }
            }
            // Ruby lets an anchor be repeated, and one that may be left out means nothing.
            '^' | '$' if chars.next_if(|it| matches!(it, '*' | '?')).is_some() => {}
            '^' => {
                chars.next_if_eq(&'+');
                // In Ruby no line starts after a final newline. Saying so takes the slower engine.
                out.push_str(if needs_a_character(chars.clone()) {
                    "^"
                } else {
                    r"(?:\A|^(?!\z))"
                });
            }
            _ => out.push(c),
        }
    }
    out
}

/// Whether the pattern plainly cannot go on from here at the end of the text.
fn needs_a_character(mut chars: Source) -> bool {
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars
                .next()
                .is_some_and(|it| !it.is_alphanumeric() || "sSdDwWt".contains(it)) => {}
            '[' => skip_class(&mut chars),
            '\\' | '(' | ')' | '|' | '^' | '$' | '{' | '+' | '?' | '*' => return false,
            _ => {}
        }
        if chars.next_if(|it| matches!(it, '*' | '?')).is_none() {
            return chars.peek() != Some(&'{');
        }
    }
    false
}

fn push_escape(out: &mut String, chars: &mut Source, in_class: bool) {
    let Some(letter) = chars.next() else { return out.push('\\') };
    let members = match letter.to_ascii_lowercase() {
        'w' => Some("0-9A-Za-z_"),
        'd' => Some("0-9"),
        's' => Some(r"\x20\t\r\n\x0C\x0B"),
        'h' => Some("0-9A-Fa-f"),
        _ => None,
    };
    match (letter, members) {
        (_, Some(members)) => {
            out.extend([if letter.is_uppercase() { "[^" } else { "[" }, members, "]"])
        }
        ('Z', _) if !in_class => out.push_str(r"(?=\n?\z)"),
        ('R', _) if !in_class => out.push_str(r"(?>\r\n|[\n-\r\x{85}\x{2028}\x{2029}])"),
        ('0', _) => {
            let digits = std::iter::from_fn(|| chars.next_if(|it| it.is_digit(8))?.to_digit(8));
            out.push_str(&format!(
                "\\x{:02X}",
                digits.take(2).fold(0, |code, digit| code * 8 + digit)
            ));
        }
        // These are word boundaries or errors here, and plain characters in Ruby.
        _ if "<>ijlmoqyEFIJLNOQTUVY".contains(letter) || !letter.is_ascii() => out.push(letter),
        _ => out.extend(['\\', letter]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_ruby() {
        for (source, text, expected) in [
            ("^b$", "a\nb\nc", true),
            ("a.b", "a\nb", false),
            ("(?m)a.b", "a\nb", true),
            ("(?-mix:^b)", "a\nb", true),
            (r"(?i)^#?usedns(?! no)", "#UseDNS yes", true),
            (r"(?i)^#?usedns(?! no)", "UseDNS no", false),
            (r"\A[\w-]+\Z", "a-b\n", true),
            (r"^\w$", "é", false),
            (r"\bport\b", "a port b", true),
            (r"\<a\>", "<a>", true),
            (r"[]a]", "]", true),
            (r"^[[:space:]]*x{,2}$", " xx", true),
            (r"^\s*$", "a\n", false),
            (r"^\s*$", " \n", true),
            ("^$", "", true),
            ("^*lock:", "*lock: 1", true),
            (r"^export\ A\=\'\/\:\011", "export A='/:\t", true),
            (r"^[+--]\y{$", ",y{", true),
            (r"^[\w-.]+\R", "a-.\r\n", true),
        ] {
            assert_eq!(
                Pattern::new(source).unwrap().is_match(text).unwrap(),
                expected,
                "/{source}/ on {text:?}"
            );
        }
    }

    #[test]
    fn required_pieces_are_in_every_match() {
        let pieces = |source: &str| LazyPattern::new(source.into()).required_pieces();
        assert_eq!(
            pieces(r"^#?\s*net\.ipv4(a|b)[x\]]keys?=\d{1,2}z"),
            ["net.ipv4", "key", "=", "z"]
        );
        assert!(
            pieces("one|two").is_empty()
                && pieces("(?i)one").is_empty()
                && pieces(r"\x41b").is_empty()
        );
        let samples =
            [r"^ab?c[[:alpha:]d]*(e|f)+g{0,2}\.", r"a(?!b)\s*[^]c]=|d", r"(?<n>a)b\k<n>$"];
        crate::base::chance::fuzz_text(&samples, |source| {
            let pattern = LazyPattern::new(source.into());
            let pieces = pattern.required_pieces();
            for text in ["ace.", "abcdfgg.", "a x=", "d", "aba", ""] {
                if !pieces.iter().all(|piece| text.contains(piece)) {
                    assert!(!pattern.compiled().and_then(|it| it.is_match(text)).unwrap_or(false));
                }
            }
        });
    }

    #[test]
    fn runaway_backtracking_is_refused() {
        let error = Pattern::new(r"^(a+)+\1(?=b)").unwrap().is_match(&"a".repeat(60)).unwrap_err();
        assert!(error.to_string().starts_with("Gave up matching"));
    }
}
