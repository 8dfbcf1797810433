//! Ruby's regular expressions, with a bound on backtracking.

use fancy_regex::{Captures, Regex, RegexBuilder};

use crate::error::{Error, Result, error};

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

/// In Ruby `^` and `$` always match at lines, `(?m)` lets a dot match a newline, and `\w`, `\d`, `\s` are ASCII.
fn translate(source: &str) -> String {
    let mut out = String::from("(?m)");
    let mut class_depth = 0;
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(letter) => push_escape(&mut out, letter, class_depth > 0),
                None => out.push(c),
            },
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
            // Doubled, it would be a set operation here.
            '~' if class_depth > 0 => out.push_str("\\~"),
            '(' if class_depth == 0 && chars.next_if_eq(&'?').is_some() => {
                out.push_str("(?");
                while let Some(flag) = chars.next_if(|flag| "imx-".contains(*flag)) {
                    out.push(if flag == 'm' { 's' } else { flag });
                }
            }
            _ => out.push(c),
        }
    }
    out
}

fn push_escape(out: &mut String, letter: char, in_class: bool) {
    let members = match letter.to_ascii_lowercase() {
        'w' => Some("0-9A-Za-z_"),
        'd' => Some("0-9"),
        's' => Some(r"\x20\t\r\n\x0C\x0B"),
        'h' => Some("0-9A-Fa-f"),
        _ => None,
    };
    match (letter, members) {
        (_, Some(members)) => out.extend([if letter.is_uppercase() { "[^" } else { "[" }, members, "]"]),
        ('Z', _) if !in_class => out.push_str(r"(?=\n?\z)"),
        // These are word boundaries here, and plain characters in Ruby.
        ('<' | '>', _) => out.push(letter),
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
        ] {
            assert_eq!(Pattern::new(source).unwrap().is_match(text).unwrap(), expected, "/{source}/ on {text:?}");
        }
    }

    #[test]
    fn runaway_backtracking_is_refused() {
        let error = Pattern::new(r"^(a+)+\1(?=b)").unwrap().is_match(&"a".repeat(60)).unwrap_err();
        assert!(error.to_string().starts_with("Gave up matching"));
    }
}
