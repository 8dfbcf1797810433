//! apk's order of `NUMBER{.NUMBER}[LETTER]{_SUFFIX[NUMBER]}[~HASH][-rNUMBER]`.

use std::cmp::Ordering;

use super::{Number, skip, take_while};

const BEFORE_RELEASE: [&str; 4] = ["alpha", "beta", "pre", "rc"];
const AFTER_RELEASE: [&str; 5] = ["cvs", "svn", "git", "hg", "p"];

/// In ascending order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Token<'a> {
    SuffixBefore(usize),
    End,
    Revision(Number<'a>),
    Hash(&'a str),
    SuffixNumber(Number<'a>),
    SuffixAfter(usize),
    Letter(&'a str),
    /// Digits after a dot that start with 0, which are compared as text.
    Fraction(&'a str),
    Number(Number<'a>),
}

pub fn compare(a: &str, b: &str) -> Option<Ordering> {
    Some(tokens(a)?.cmp(&tokens(b)?))
}

fn tokens(mut text: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = vec![Token::Number(Number::take(&mut text)?)];
    while skip(&mut text, ".") {
        tokens.push(if text.starts_with('0') {
            Token::Fraction(take_while(&mut text, |c| c.is_ascii_digit()))
        } else {
            Token::Number(Number::take(&mut text)?)
        });
    }
    match take_while(&mut text, |c| c.is_ascii_lowercase()) {
        "" => {}
        letter if letter.len() == 1 => tokens.push(Token::Letter(letter)),
        _ => return None,
    }
    while skip(&mut text, "_") {
        let suffix = take_while(&mut text, |c| c.is_ascii_lowercase());
        let rank = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        tokens.push(
            rank(&BEFORE_RELEASE)
                .map(Token::SuffixBefore)
                .or(rank(&AFTER_RELEASE).map(Token::SuffixAfter))?,
        );
        tokens.extend(Number::take(&mut text).map(Token::SuffixNumber));
    }
    if skip(&mut text, "~") {
        let hash = take_while(&mut text, |c| c.is_ascii_hexdigit());
        tokens.push((!hash.is_empty()).then_some(Token::Hash(hash))?);
    }
    if skip(&mut text, "-r") {
        tokens.push(Token::Revision(Number::take(&mut text)?));
    }
    tokens.push(Token::End);
    text.is_empty().then_some(tokens)
}
