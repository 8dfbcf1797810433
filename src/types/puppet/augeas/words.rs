//! The arguments of a command, split as the module splits them, which is not as augtool does.
//!
//! Most backslashes stay, since Augeas's paths have their own use for them.

use crate::base::error::{Result, fail};

pub struct Words<'a> {
    pub command: &'a str,
    rest: &'a str,
    taken: usize,
}

/// Ruby's `\s`.
pub fn is_space(letter: char) -> bool {
    matches!(letter, ' ' | '\t'..='\r')
}

impl<'a> Words<'a> {
    /// `None` for a blank line.
    pub fn of(line: &'a str) -> Option<Self> {
        let line = line.trim_matches(is_space);
        let length = if line.starts_with("==") || line.starts_with("!=") {
            2
        } else {
            line.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(line.len())
        };
        let (command, rest) = line.split_at(length);
        (!line.is_empty()).then_some(Self { command, rest, taken: 0 })
    }

    /// All that has not been taken.
    pub fn rest(&mut self) -> &'a str {
        self.rest = self.rest.trim_start_matches(is_space);
        self.rest
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        word
    }

    /// It ends at a space outside brackets and quotes. `context` is empty or ends with a slash.
    pub fn path(&mut self, context: &str) -> Result<String> {
        self.taken += 1;
        let (mut depth, mut in_single, mut in_double) = (0u32, false, false);
        let mut end = self.rest().len();
        let mut letters = self.rest.char_indices().peekable();
        while let Some((at, letter)) = letters.next() {
            match letter {
                '\\' => drop(letters.next_if(|(_, next)| *next != '\n')),
                '[' => depth += 1,
                ']' if depth == 0 => fail!("unmatched ["),
                ']' => depth -= 1,
                '\'' => in_single = !in_single,
                '"' => in_double = !in_double,
                _ if is_space(letter) && depth == 0 && !in_single && !in_double => {
                    end = at;
                    break;
                }
                _ => {}
            }
        }
        let mut path = self.take(end);
        if let Some(inner) = path.strip_prefix(['\'', '"']) {
            path = inner.strip_suffix(|_| true).unwrap_or_default();
        }
        let path = path.strip_suffix('/').unwrap_or(path);
        if path.is_empty() && context.is_empty() {
            fail!("missing path argument {} for {}", self.taken, self.command);
        }
        Ok(if path.starts_with(['$', '/']) { path.to_owned() } else { format!("{context}{path}") })
    }

    /// A word, or what is between quotes. There a backslash is dropped only before that quote.
    pub fn string(&mut self) -> Result<String> {
        self.taken += 1;
        let mut letters = self.rest().chars();
        let quote = match letters.next() {
            Some(quote @ ('\'' | '"')) => quote,
            Some(_) => {
                return Ok(self.take(self.rest.find(is_space).unwrap_or(self.rest.len())).into());
            }
            None => fail!("missing string argument {} for {}", self.taken, self.command),
        };
        let mut text = String::new();
        while let Some(letter) = letters.next().filter(|letter| *letter != quote) {
            if letter != '\\' {
                text.push(letter);
                continue;
            }
            match letters.next() {
                Some(next) if next == quote => text.push(quote),
                next => text.extend(Some('\\').into_iter().chain(next)),
            }
        }
        self.rest = letters.as_str();
        Ok(text)
    }

    /// The meaning of the first of these words that comes next.
    pub fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let rest = self.rest();
        let (word, meaning) = choices.iter().find(|(word, _)| rest.starts_with(word))?;
        self.take(word.len());
        Some(*meaning)
    }

    /// Zero if no digit comes next.
    pub fn number(&mut self) -> usize {
        let length = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        match self.take(length) {
            "" => 0,
            digits => digits.parse().unwrap_or(usize::MAX),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path_and_string(line: &str) -> (String, String) {
        let mut words = Words::of(line).unwrap();
        (words.path("/c/").unwrap(), words.string().unwrap())
    }

    #[test]
    fn arguments_are_split_as_the_module_splits_them() {
        for (line, path, string) in [
            ("set a b", "/c/a", "b"),
            (" set\t/a/ b c\r", "/a", "b"),
            ("set $v/a ''", "$v/a", ""),
            ("set 'a b' \"c d\"", "/c/a b", "c d"),
            ("set a[. = 'x y']/b\\ c d", "/c/a[. = 'x y']/b\\ c", "d"),
            (r#"set a 'it\'s \"b\" \\'"#, "/c/a", r#"it's \"b\" \\"#),
            ("set é[. = 'ü'] 'one\ntwo", "/c/é[. = 'ü']", "one\ntwo"),
            ("set '' x", "/c/", "x"),
        ] {
            assert_eq!(path_and_string(line), (path.into(), string.into()), "{line}");
        }
    }
}
