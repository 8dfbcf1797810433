//! Ruby's regular expressions, with a bound on backtracking.
//!
//! A pattern is translated to fancy-regex's dialect where the two differ. A match that runs away
//! is an error, never "no match", since a caller would then change the wrong line.

mod classes;
mod translate;

use std::cell::{OnceCell, Ref, RefCell};
use std::fmt::Display;

use fancy_regex::{Captures, Regex, RegexBuilder};

use self::classes::Alphabet;
use self::translate::{skip_class, translate};
use crate::base::error::{Error, ErrorKind, Result, error};

const BACKTRACK_LIMIT: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    /// It is compiled again for a text that its alphabet does not cover.
    compiled: RefCell<Compiled>,
}

#[derive(Clone, Debug)]
struct Compiled {
    regex: Regex,
    /// `None` if it is right for any text.
    alphabet: Option<Alphabet>,
}

fn compile(source: &str, alphabet: Alphabet) -> Result<Compiled> {
    let invalid = |cause: &dyn Display| error!("/{source}/ is not a valid pattern: {cause}");
    let translation = translate(source, &alphabet).map_err(|cause| match cause.kind() {
        ErrorKind::Unsupported => cause,
        _ => invalid(&cause),
    })?;
    let regex = RegexBuilder::new(&translation.text).backtrack_limit(BACKTRACK_LIMIT).build();
    Ok(Compiled {
        regex: regex.map_err(|cause| invalid(&cause))?,
        alphabet: translation.follows_alphabet.then_some(alphabet),
    })
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self> {
        let compiled = compile(source, Alphabet::default())?.into();
        Ok(Self { source: source.to_owned(), compiled })
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.regex_for(text)?.is_match(text).map_err(|cause| self.gave_up(&cause))
    }

    pub fn captures<'t>(&self, text: &'t str, from: usize) -> Result<Option<Captures<'t>>> {
        self.regex_for(text)?.captures_from_pos(text, from).map_err(|cause| self.gave_up(&cause))
    }

    fn regex_for(&self, text: &str) -> Result<Ref<'_, Regex>> {
        let wider = self.compiled.borrow().alphabet.as_ref().and_then(|it| it.widened(text));
        if let Some(alphabet) = wider {
            self.compiled.replace(compile(&self.source, alphabet)?);
        }
        Ok(Ref::map(self.compiled.borrow(), |compiled| &compiled.regex))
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

    /// Tells, without compiling, of what Ruby could match and we cannot.
    pub fn require_supported(&self) -> Result<()> {
        if ![r"\p", r"\P", r"\X", "[:^", "}?", "}+"].iter().any(|start| self.source.contains(start))
        {
            return Ok(());
        }
        match translate(&self.source, &Alphabet::default()) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Err(error),
            _ => Ok(()),
        }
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
            (r"^[[:alpha:] ]+$", "José Ñ", true),
            (r"^[[:alpha:]]{1,255}$", "José", true),
            (r"^[[:alpha:]&&[^é]]+$", "José", false),
            (r"(?<=[[:upper:]])x", "Éx", true),
            (r"(?i)^[[:upper:]]$", "ω", true),
            (r"(?i)^[[:upper:]]$", "ә", true),
            (r"^\p{L}{1,255}$", "Jos中", true),
            (r"(?i)\P{Lu}", "ω", false),
            (r"^[:alpha:]$", "b", false),
            ("a{,}", "b", false),
            ("^a{,}$", "a{,}", true),
            (r"^\pL$", "pL", true),
            (r"\p{a l-p_HA}", "é", true),
            (r"\d", "٣", false),
            (r"\s", "\u{a0}", false),
            (r"^\W\D\S$", "é٣\u{a0}", true),
            (r"(?i)\w", "\u{212a}", false),
            (r"(?i)^\w+$", "aB", true),
            (r"(?u)^\w\d\s$", "é٣\u{a0}", true),
            (r"(?u:\w)\w", "éé", false),
            (r"(?a)[[:alpha:]]", "é", false),
            (r"(?a)\p{Alpha}", "é", true),
            (r"\bJos\b", "José", false),
            (r"(?a)\bJos\b", "José", true),
            (r"\bé\b", "a é", true),
            (r"\bm\b", "5 m²", false),
            (r"m\B²\b", "5 m²", true),
            (r"a\b", "a\u{200d}b", true),
            (r"^\xC3\xA9\x9$", "é\t", true),
            ("(?x) [[:alpha:]] # [ \\p{x}\n b", "éb", true),
            (r"a(?#[)[[:alpha:]]", "aé", true),
        ] {
            assert_eq!(
                Pattern::new(source).unwrap().is_match(text).unwrap(),
                expected,
                "/{source}/ on {text:?}"
            );
        }
    }

    #[test]
    fn classes_hold_what_they_do_in_ruby() {
        const SAMPLES: &str =
            "aZ5_$! \téÉß²ªⅫ٣中α\u{301}\u{345}\u{a0}\u{85}\u{2028}\u{200d}«€𝐀𠀀\u{378}";
        for (name, members) in [
            (":alpha", "aZéÉßªⅫ中α\u{345}𝐀𠀀"),
            (":alnum", "aZ5éÉßªⅫ٣中α\u{345}𝐀𠀀"),
            (":upper", "ZÉⅫ𝐀"),
            (":lower", "aéßªα\u{345}"),
            (":word", "aZ5_éÉßªⅫ٣中α\u{301}\u{345}𝐀𠀀"),
            (":digit", "5٣"),
            (":space", " \t\u{a0}\u{85}\u{2028}"),
            (":blank", " \t\u{a0}"),
            (":cntrl", "\t\u{85}"),
            (":graph", "aZ5_$!éÉß²ªⅫ٣中α\u{301}\u{345}\u{200d}«€𝐀𠀀"),
            (":print", "aZ5_$! éÉß²ªⅫ٣中α\u{301}\u{345}\u{a0}\u{200d}«€𝐀𠀀"),
            (":punct", "_$!«"),
            (":xdigit", "a5"),
            (":ascii", "aZ5_$! \t"),
            ("Alpha", "aZéÉßªⅫ中α\u{345}𝐀𠀀"),
            ("Upper", "ZÉⅫ𝐀"),
            ("Alnum", "aZ5éÉßªⅫ٣中α\u{345}𝐀𠀀"),
            ("Word", "aZ5_éÉßªⅫ٣中α\u{301}\u{345}𝐀𠀀"),
            ("Punct", "_!«"),
            ("XPosixPunct", "_$!«"),
            ("White_Space", " \t\u{a0}\u{85}\u{2028}"),
            ("L", "aZéÉßª中α𝐀𠀀"),
            ("Lu", "ZÉ𝐀"),
            ("Lowercase_Letter", "aéßα"),
            ("LC", "aZéÉßα𝐀"),
            ("M", "\u{301}\u{345}"),
            ("N", "5²Ⅻ٣"),
            ("Sc", "$€"),
            ("Cn", "\u{378}"),
            ("Han", "中𠀀"),
            ("Grek", "α"),
            ("Latin", "aZéÉßªⅫ"),
        ] {
            let forms = match name.strip_prefix(':') {
                Some(name) => {
                    ["[[:N:]]", "[^[:^N:]]", "[[:^N:]]", "[^[:N:]]"].map(|it| it.replace('N', name))
                }
                None => {
                    [r"\p{N}", r"[\P{^N}]", r"\P{N}", r"\p{^N}"].map(|it| it.replace('N', name))
                }
            };
            for (form, is_negated) in forms.iter().zip([false, false, true, true]) {
                let pattern = Pattern::new(form).unwrap();
                let is_member = |c: &char| pattern.is_match(&c.to_string()).unwrap() != is_negated;
                assert_eq!(
                    SAMPLES.chars().filter(is_member).collect::<String>(),
                    members,
                    "{form}"
                );
            }
        }
    }

    #[test]
    fn what_is_left_out_is_named() {
        for (source, name) in [
            (r"a\p{Emoji}", r"\p{Emoji}"),
            (r"[\P{In_Basic_Latin}]", r"\p{In_Basic_Latin}"),
            (r"\p{Age=6.0}", r"\p{Age=6.0}"),
            (r"\X", r"\X"),
            ("a{2}?", "{n}?"),
            ("a{1,2}+", "{n,m}+"),
            (r"(?i)[[:^upper:]]", "negating upper"),
        ] {
            let early = LazyPattern::new(source.into()).require_supported().unwrap_err();
            for error in [early, Pattern::new(source).unwrap_err()] {
                assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
                assert!(error.to_string().contains(name), "{error}");
            }
        }
        for source in ["[[:Alpha:]]", r"\p{Alpha"] {
            assert!(Pattern::new(source).unwrap_err().to_string().contains("not a valid pattern"));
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
