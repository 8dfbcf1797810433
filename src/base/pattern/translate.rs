//! From Ruby's dialect to fancy-regex's.
//!
//! In Ruby `^` and `$` always match at lines, and `(?m)` lets a dot match a newline. `\w`, `\d` and
//! `\s` are ASCII, while `\b` and the POSIX classes are not.

use std::iter::Peekable;
use std::str::Chars;

use super::classes::{self, Alphabet};
use crate::base::error::{Error, Result, fail};

/// Ruby's `(?d)`, `(?a)` and `(?u)`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Charset {
    #[default]
    Mixed,
    Ascii,
    Unicode,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    is_extended: bool,
    charset: Charset,
}

pub struct Translation {
    pub text: String,
    /// Whether it would be another for a wider alphabet.
    pub follows_alphabet: bool,
}

struct Translator<'a> {
    chars: Source<'a>,
    alphabet: &'a Alphabet,
    made: Translation,
    flags: Flags,
    /// The flags outside each group that is open.
    outer_flags: Vec<Flags>,
    class_depth: u32,
}

pub fn translate(source: &str, alphabet: &Alphabet) -> Result<Translation> {
    let mut translator = Translator {
        chars: source.chars().peekable(),
        alphabet,
        made: Translation { text: "(?m)".into(), follows_alphabet: false },
        flags: Flags::default(),
        outer_flags: Vec::new(),
        class_depth: 0,
    };
    while let Some(c) = translator.chars.next() {
        match c {
            '\\' => translator.escape()?,
            '[' => translator.bracket()?,
            _ if translator.class_depth > 0 => translator.member(c),
            '(' => translator.group(),
            '{' if repeats_a_count(translator.chars.clone()) => {
                return Err(Error::unsupported("{n}? or {n,m}+ in a pattern"));
            }
            _ => translator.plain(c),
        }
    }
    Ok(translator.made)
}

impl Translator<'_> {
    fn push(&mut self, text: &str) {
        self.made.text.push_str(text);
    }

    fn takes(&mut self, c: char) -> bool {
        self.chars.next_if_eq(&c).is_some()
    }

    fn plain(&mut self, c: char) {
        match c {
            ')' => {
                self.flags = self.outer_flags.pop().unwrap_or(self.flags);
                self.push(")");
            }
            '#' if self.flags.is_extended => {
                self.chars.find(|c| *c == '\n');
                self.push(" ");
            }
            // Without a number it is text in Ruby, and here it would match anywhere.
            '{' if self.chars.clone().take(2).eq([',', '}']) => self.push(r"\{"),
            // Ruby lets an anchor be repeated, and one that may be left out means nothing.
            '^' | '$' if self.takes('*') || self.takes('?') => {}
            '^' => {
                self.takes('+');
                // In Ruby no line starts after a final newline. Saying so takes the slower engine.
                self.push(if needs_a_character(self.chars.clone()) {
                    "^"
                } else {
                    r"(?:\A|^(?!\z))"
                });
            }
            _ => self.made.text.push(c),
        }
    }

    fn member(&mut self, c: char) {
        match c {
            ']' => {
                self.class_depth -= 1;
                self.push("]");
            }
            // Doubled, these would be set operations here.
            '~' => self.push("\\~"),
            '-' if self.takes('-') => self.push("-\\-"),
            _ => self.made.text.push(c),
        }
    }

    fn group(&mut self) {
        let outer = self.flags;
        if !self.takes('?') {
            self.outer_flags.push(outer);
            return self.push("(");
        }
        if self.takes('#') {
            while let Some(c) = self.chars.next().filter(|c| *c != ')') {
                self.chars.next_if(|_| c == '\\');
            }
            return;
        }
        let mut letters = String::new();
        while let Some(letter) = self.chars.next_if(|letter| "imxadu-".contains(*letter)) {
            let is_on = !letters.contains('-');
            match letter {
                'i' => self.flags.ignores_case = is_on,
                'x' => self.flags.is_extended = is_on,
                'a' => self.flags.charset = Charset::Ascii,
                'd' => self.flags.charset = Charset::Mixed,
                'u' => self.flags.charset = Charset::Unicode,
                _ => {}
            }
            if !"adu".contains(letter) {
                letters.push(if letter == 'm' { 's' } else { letter });
            }
        }
        if !self.takes(')') {
            self.outer_flags.push(outer);
            self.push(&format!("(?{letters}"));
        } else if !letters.is_empty() {
            self.push(&format!("(?{letters})"));
        }
    }

    fn bracket(&mut self) -> Result<()> {
        if let Some((is_negated, name)) = self.posix_name() {
            let is_ascii = self.flags.charset == Charset::Ascii;
            let alphabet = if is_ascii { &Alphabet::default() } else { self.alphabet };
            let Some(members) = classes::posix(&name, alphabet) else {
                fail!("there is no POSIX class [:{name}:]")
            };
            return self.named_class(&name, &members, is_negated);
        }
        self.class_depth += 1;
        self.push("[");
        self.made.text.extend(self.chars.next_if_eq(&'^'));
        self.made.text.extend(self.chars.next_if_eq(&']').map(|_| "\\]"));
        Ok(())
    }

    /// Takes the `:name:]` or `:^name:]` that follows, if it is within a class.
    fn posix_name(&mut self) -> Option<(bool, String)> {
        let mut chars = self.chars.clone();
        chars.next_if(|c| *c == ':' && self.class_depth > 0)?;
        let is_negated = chars.next_if_eq(&'^').is_some();
        let name: String =
            std::iter::from_fn(|| chars.next_if(char::is_ascii_alphabetic)).collect();
        chars.next_if(|c| *c == ':' && !name.is_empty())?;
        chars.next_if_eq(&']')?;
        self.chars = chars;
        Some((is_negated, name))
    }

    fn named_class(&mut self, name: &str, members: &str, is_negated: bool) -> Result<()> {
        // There Ruby adds the other cases after negating, and the engine before.
        if is_negated && self.class_depth > 0 && self.flags.ignores_case && has_one_case(name) {
            return Err(Error::unsupported(format_args!(
                "negating {name} within the brackets of a pattern that ignores case"
            )));
        }
        self.made.follows_alphabet = true;
        self.class(members, is_negated);
        Ok(())
    }

    fn class(&mut self, members: &str, is_negated: bool) {
        self.made.text.extend([if is_negated { "[^" } else { "[" }, members, "]"]);
    }

    fn escape(&mut self) -> Result<()> {
        let is_outside = self.class_depth == 0;
        match self.chars.next() {
            None => self.push("\\"),
            Some(letter @ ('w' | 'W' | 'd' | 'D' | 's' | 'S' | 'h' | 'H')) => {
                self.shorthand(letter)
            }
            Some(letter @ ('p' | 'P')) if self.takes('{') => self.property(letter == 'P')?,
            Some(letter @ ('b' | 'B')) if is_outside => self.boundary(letter == 'B'),
            Some('Z') if is_outside => self.push(r"(?=\n?\z)"),
            Some('R') if is_outside => self.push(r"(?>\r\n|[\n-\r\x{85}\x{2028}\x{2029}])"),
            Some('X') if is_outside => return Err(Error::unsupported(r"\X in a pattern")),
            Some('0') => {
                let code = number(&mut self.chars, 8).unwrap_or(0);
                self.push(&format!("\\x{code:02X}"));
            }
            Some('x') => self.bytes(),
            // These are word boundaries or errors here, and plain characters in Ruby.
            Some(letter) if "<>ijlmopqyEFIJLNOPQTUVXY".contains(letter) || !letter.is_ascii() => {
                self.made.text.push(letter);
            }
            Some(letter) => self.made.text.extend(['\\', letter]),
        }
        Ok(())
    }

    fn shorthand(&mut self, letter: char) {
        let is_unicode = self.flags.charset == Charset::Unicode;
        let members = match letter.to_ascii_lowercase() {
            'w' if is_unicode => &classes::word(self.alphabet),
            'd' if is_unicode => r"\d",
            's' if is_unicode => r"\s",
            'w' => "0-9A-Za-z_",
            'd' => "0-9",
            's' => r"\x20\t\r\n\x0C\x0B",
            _ => "0-9A-Fa-f",
        };
        self.made.follows_alphabet |= is_unicode;
        // Otherwise the Kelvin sign would pass for a K.
        let keeps_case = self.flags.ignores_case && self.class_depth == 0;
        self.push(if keeps_case { "(?-i:" } else { "" });
        self.class(members, letter.is_uppercase());
        self.push(if keeps_case { ")" } else { "" });
    }

    fn property(&mut self, is_negated: bool) -> Result<()> {
        let is_negated = is_negated != self.takes('^');
        let name: String = std::iter::from_fn(|| self.chars.next_if(|c| *c != '}')).collect();
        if !self.takes('}') {
            fail!("\\p{{{name} lacks its closing brace");
        }
        let members = classes::property(&name, self.alphabet)?;
        self.named_class(&name, &members, is_negated)
    }

    fn boundary(&mut self, is_negated: bool) {
        let is_ascii = self.flags.charset == Charset::Ascii;
        self.made.follows_alphabet |= !is_ascii;
        // Beyond ASCII, the engine's words are not quite Ruby's.
        if !is_ascii && self.alphabet.is_ascii() {
            return self.push(if is_negated { r"\B" } else { r"\b" });
        }
        let word = if is_ascii { "0-9A-Za-z_" } else { &classes::word(self.alphabet) };
        let (after_word, after_other) = if is_negated { ('=', '!') } else { ('!', '=') };
        self.push(&format!(
            "(?-i:(?<=[{word}])(?{after_word}[{word}])|(?<![{word}])(?{after_other}[{word}]))"
        ));
    }

    /// `\xHH` is a byte, and a run of them is UTF-8 where it can be.
    fn bytes(&mut self) {
        let Some(first) = number(&mut self.chars, 16) else { return self.push(r"\x") };
        let (mut run, mut chars) = (vec![first], self.chars.clone());
        while run.len() < first.leading_ones() as usize
            && (chars.next(), chars.next()) == (Some('\\'), Some('x'))
            && let Some(byte) = number(&mut chars, 16)
        {
            run.push(byte);
        }
        match str::from_utf8(&run) {
            Ok(character) if run.len() > 1 => {
                self.chars = chars;
                self.push(character);
            }
            _ => self.push(&format!("\\x{first:02X}")),
        }
    }
}

/// Whether a class has some letters without their other case.
fn has_one_case(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["upper", "lower", "title", "lu", "ll", "lt"].iter().any(|start| name.starts_with(start))
}

/// After a `{`. Ruby repeats the counted repeat, where the engine would make it lazy or possessive.
fn repeats_a_count(mut chars: Source) -> bool {
    let count: String =
        std::iter::from_fn(|| chars.next_if(|c| c.is_ascii_digit() || *c == ',')).collect();
    if !count.contains(|c: char| c.is_ascii_digit()) || chars.next() != Some('}') {
        return false;
    }
    match chars.next() {
        Some('+') => true,
        Some('?') => !count.contains(','),
        _ => false,
    }
}

/// Takes one or two digits.
fn number(chars: &mut Source, radix: u32) -> Option<u8> {
    let digits = std::iter::from_fn(|| chars.next_if(|it| it.is_digit(radix))?.to_digit(radix));
    digits.take(2).reduce(|code, digit| code * radix + digit).map(|code| code as u8)
}

pub type Source<'a> = Peekable<Chars<'a>>;

/// Passes the rest of a class whose `[` has been read.
pub fn skip_class(chars: &mut Source) {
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
