//! dpkg's order of `[EPOCH:]UPSTREAM[-REVISION]`.

use std::cmp::Ordering;

use super::{Number, split_epoch, take_while};

pub fn compare(a: &str, b: &str) -> Option<Ordering> {
    let (a, b) = (split(a)?, split(b)?);
    Some(a.0.cmp(&b.0).then_with(|| compare_part(a.1, b.1)).then_with(|| compare_part(a.2, b.2)))
}

fn split(version: &str) -> Option<(Number<'_>, &str, &str)> {
    let (epoch, rest) = split_epoch(version);
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
    let is_valid = !upstream.is_empty()
        && rest.chars().all(|c| c.is_ascii_alphanumeric() || ".+~-:".contains(c));
    is_valid.then_some((epoch.unwrap_or_default(), upstream, revision))
}

/// Words and numbers take turns.
fn compare_part(mut a: &str, mut b: &str) -> Ordering {
    while !a.is_empty() || !b.is_empty() {
        let words = take_word(&mut a).cmp(take_word(&mut b));
        let order = words.then(
            Number::take(&mut a).unwrap_or_default().cmp(&Number::take(&mut b).unwrap_or_default()),
        );
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// Weights by which a tilde comes before the word's end, the end before letters, and letters before
/// the rest.
fn take_word<'a>(text: &mut &'a str) -> impl Iterator<Item = i16> + use<'a> {
    let weight = |byte: u8| match byte {
        b'~' => -1,
        letter if letter.is_ascii_alphabetic() => i16::from(letter),
        other => i16::from(other) + 256,
    };
    take_while(text, |c| !c.is_ascii_digit()).bytes().map(weight).chain([0])
}
