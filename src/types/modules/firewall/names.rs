//! What live rules are called, and where a rule belongs among them.
//!
//! A rule whose comment is a well-formed name goes by that. Any other is foreign, and is called by
//! 9000 plus its place among all rules, and then its comment or a digest of its line.

use super::dump::{Dump, LiveRule};
use super::generation::Generation;
use crate::base::digest::Algorithm;
use crate::resource::Context;

const FIRST_FOREIGN: usize = 9001;

pub fn is_well_formed(name: &str, generation: Generation) -> bool {
    let rest = name.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == name.len() {
        return false;
    }
    match generation {
        Generation::Older => name.len() > 1,
        Generation::Current => {
            let is_word = |it: &str| !it.is_empty() && !it.contains(['\n', '\r']);
            rest.strip_prefix([' ', '\t', '-']).is_some_and(|it| it.split([' ', '\t']).all(is_word))
        }
    }
}

/// From `9000 ` to `9999 `, which foreign rules have.
pub fn is_reserved(name: &str) -> bool {
    matches!(name.as_bytes(), [b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ' | b'\t', ..])
}

/// What `ignore_foreign` spares.
pub fn is_numbered_as_foreign(name: &str) -> bool {
    let digits = name.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    digits.parse().map_or(true, |number: u32| number >= 9000)
}

/// `None` if the rule is foreign.
pub fn own_name<'r>(cx: &Context, rule: &'r LiveRule, generation: Generation) -> Option<&'r str> {
    let name = rule.comment.as_deref()?;
    let is_own = *rule.is_well_named.get_or_init(|| is_well_formed(name, generation))
        || cx.catalog.id_of_exactly("firewall", name).is_some();
    is_own.then_some(name)
}

/// `before` is the number of rules that were listed before it.
pub fn foreign_name(rule: &LiveRule, before: usize) -> String {
    let digest = || Algorithm::Sha256.of(rule.line.as_bytes());
    format!("{} {}", FIRST_FOREIGN + before, rule.comment.clone().unwrap_or_else(digest))
}

/// A rule of the chain that a new one joins.
struct Neighbour<'a> {
    /// For a foreign rule, only its number.
    name: std::borrow::Cow<'a, str>,
    is_foreign: bool,
}

/// How many of the chain's rules come before the new one: the named ones that sort before it, and
/// the foreign ones as far as the rule that it follows by name.
fn rank(name: &str, chain: &[Neighbour]) -> usize {
    let (mut named, mut followed, mut followed_name) = (0, 0, "");
    for (place, neighbour) in chain.iter().enumerate() {
        if *neighbour.name < *name {
            named += usize::from(!neighbour.is_foreign);
            if *neighbour.name >= *followed_name {
                (followed, followed_name) = (place, &neighbour.name);
            }
        }
    }
    let mut foreign = chain.iter().take(followed + 1).filter(|it| it.is_foreign).count();
    if chain.get(followed).is_some_and(|it| it.is_foreign) && !name.starts_with('9') {
        foreign -= 1;
    }
    named + foreign
}

/// How many of its chain's rules are to come before `new`. Those that `is_leaving` have no say.
pub fn position(
    cx: &Context,
    dump: &Dump,
    new: &LiveRule,
    generation: Generation,
    is_leaving: &dyn Fn(&LiveRule) -> bool,
) -> usize {
    let mut places = Vec::new();
    let mut chain = Vec::new();
    for (place, (before, rule)) in dump.rules_in(&new.table, &new.chain).into_iter().enumerate() {
        if !is_leaving(rule) {
            places.push(place);
            chain.push(match own_name(cx, rule, generation) {
                Some(name) => Neighbour { name: name.into(), is_foreign: is_reserved(name) },
                None => {
                    let number = (FIRST_FOREIGN + before).min(9999);
                    Neighbour { name: format!("{number} ").into(), is_foreign: true }
                }
            });
        }
    }
    let rank = rank(new.comment.as_deref().unwrap_or_default(), &chain);
    rank.checked_sub(1).and_then(|last| places.get(last)).map_or(0, |place| place + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank_among(name: &str, chain: &[&'static str]) -> usize {
        let neighbour =
            |&it: &&'static str| Neighbour { name: it.into(), is_foreign: is_reserved(it) };
        rank(name, &chain.iter().map(neighbour).collect::<Vec<_>>())
    }

    #[test]
    fn a_rule_follows_the_one_before_it_by_name() {
        let chain = ["9001 ", "100 a", "9003 ", "300 c", "9005 "];
        let ranks = ["050 x", "200 x", "400 x", "900 x", "999 x"].map(|it| rank_among(it, &chain));
        assert_eq!(ranks, [0, 2, 4, 4, 5]);
        assert_eq!(rank_among("900 x", &["9001 ", "9002 "]), 1);
        assert_eq!(rank_among("1 x", &[]), 0);
    }

    #[test]
    fn the_generations_have_their_own_ideas_of_a_name() {
        let by =
            |generation| ["1 a", "1a", "1  a", "a 1", "1"].map(|it| is_well_formed(it, generation));
        assert_eq!(by(Generation::Older), [true, true, true, false, false]);
        assert_eq!(by(Generation::Current), [true, false, false, false, false]);
    }
}
