//! Ruby's named classes of characters, as the members of a class in fancy-regex's dialect.
//!
//! The engine has Unicode's general categories and scripts. Its table of other properties is left
//! out for its size, so the three that POSIX classes need come from the standard library.

use std::collections::BTreeSet;

use regex_automata::util::syntax;

use crate::base::error::{Error, Result};

const BLOCK_SIZE: u32 = 128;
/// The engine's `\w` has the two joiners, and Ruby's word characters do not.
const WORD: &str = r"[\w&&[^\x{200C}\x{200D}]]";
/// Ruby's `\b` and `(?u)\w` take these for word characters too.
const LATIN_NUMBERS: &str = "²³¹¼½¾";

/// The characters that a class must be right about: ASCII, and some other blocks of its size.
///
/// A class of all the world's letters takes milliseconds to compile, and megabytes if repeated.
#[derive(Clone, Debug, Default)]
pub struct Alphabet(BTreeSet<u32>);

fn blocks_of(text: &str) -> impl Iterator<Item = u32> {
    text.chars().filter(|c| !c.is_ascii()).map(|c| u32::from(c) / BLOCK_SIZE)
}

impl Alphabet {
    pub fn is_ascii(&self) -> bool {
        self.0.is_empty()
    }

    /// This one with the characters of `text`, unless it has them all.
    pub fn widened(&self, text: &str) -> Option<Self> {
        let is_enough = text.is_ascii() || blocks_of(text).all(|block| self.0.contains(&block));
        (!is_enough).then(|| Self(self.0.iter().copied().chain(blocks_of(text)).collect()))
    }

    /// Those of its characters that pass a test.
    fn those(&self, has: fn(char) -> bool) -> String {
        let mut members = String::new();
        for block in [&0].into_iter().chain(&self.0) {
            let mut rest =
                (block * BLOCK_SIZE..(block + 1) * BLOCK_SIZE).filter_map(char::from_u32);
            while let Some(first) = rest.find(|c| has(*c)) {
                let last = rest.by_ref().take_while(|c| has(*c)).last().unwrap_or(first);
                members += &format!(r"\x{{{:X}}}-\x{{{:X}}}", u32::from(first), u32::from(last));
            }
        }
        members
    }

    /// Those of these members that it has.
    pub fn among(&self, members: &str) -> String {
        format!("[{members}&&{}]", self.those(|_| true))
    }
}

/// The members of `(?u)\w`, between which and others `\b` lies.
pub fn word(alphabet: &Alphabet) -> String {
    alphabet.among(&[WORD, LATIN_NUMBERS].concat())
}

/// The members of `[[:name:]]`.
pub fn posix(name: &str, alphabet: &Alphabet) -> Option<String> {
    let members = match name {
        "alpha" => &alphabet.those(char::is_alphabetic),
        "alnum" => &(alphabet.those(char::is_alphabetic) + r"\p{Nd}"),
        // The category is for (?i), since a letter's other case may be in another block.
        "upper" => &(alphabet.those(char::is_uppercase) + r"\p{Lu}"),
        "lower" => &(alphabet.those(char::is_lowercase) + r"\p{Ll}"),
        "ascii" => "[:ascii:]",
        "blank" => r"\p{Zs}\t",
        "cntrl" => r"\p{Cc}",
        "digit" => r"\p{Nd}",
        "graph" => r"[^\s\p{Cc}\p{Cn}]",
        "print" => r"[^\s\p{Cc}\p{Cn}]\p{Zs}",
        "punct" => r"\p{P}[:punct:]",
        "space" => r"\s",
        "word" => WORD,
        "xdigit" => "[:xdigit:]",
        _ => return None,
    };
    Some(if alphabet.is_ascii() { format!("[:{name}:]") } else { alphabet.among(members) })
}

/// The members of `\p{name}`.
pub fn property(name: &str, alphabet: &Alphabet) -> Result<String> {
    let plain = name.replace([' ', '_', '-'], "").to_ascii_lowercase();
    let posix_name = match plain.as_str() {
        "alphabetic" => "alpha",
        "uppercase" => "upper",
        "lowercase" => "lower",
        "whitespace" | "wspace" => "space",
        "asciihexdigit" | "ahex" => "xdigit",
        "xposixpunct" => "punct",
        // Unlike the POSIX class, it has no symbols such as $ and +.
        "punct" => return Ok(alphabet.among(r"\p{P}")),
        other => other,
    };
    if let Some(members) = posix(posix_name, alphabet) {
        return Ok(members);
    }
    let members = format!(r"\p{{{plain}}}");
    // The engine has spellings of its own, such as `IsGreek` and `sc=Greek`.
    let is_rubys = plain.chars().all(|c| c.is_ascii_alphanumeric()) && !plain.starts_with("is");
    if is_rubys && syntax::parse(&members).is_ok() {
        return Ok(alphabet.among(&members));
    }
    Err(Error::unsupported(format_args!(
        "\\p{{{name}}} in a pattern; it knows the POSIX names, and Unicode's general categories \
         and scripts"
    )))
}
