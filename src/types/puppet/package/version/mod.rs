//! Each tool's order of versions, and ranges in any of them.
//!
//! They are compared here and not by the tools, so that a converged package costs no process.

pub mod apk;
pub mod debian;
pub mod python;
pub mod rpm;

use std::cmp::Ordering;

use crate::base::error::{Result, error};

/// None if either is no version of this kind.
pub type Compare = fn(&str, &str) -> Option<Ordering>;

/// Bounds that must all hold, such as `>=1.2 <2`.
pub struct Range<'a> {
    text: &'a str,
    bounds: Vec<Bound<'a>>,
}

struct Bound<'a> {
    /// Where a version must lie from this one, if it is not equal.
    side: Ordering,
    is_inclusive: bool,
    version: &'a str,
}

impl<'a> Range<'a> {
    /// None for a plain version.
    pub fn parse(text: &'a str) -> Option<Self> {
        let bound = |word: &'a str| {
            let above = word.strip_prefix('>').map(|rest| (Ordering::Greater, rest));
            let (side, rest) = above.or_else(|| Some((Ordering::Less, word.strip_prefix('<')?)))?;
            let version = rest.strip_prefix('=').unwrap_or(rest);
            let is_inclusive = version.len() < rest.len();
            version.starts_with(char::is_alphanumeric).then_some(Bound {
                side,
                is_inclusive,
                version,
            })
        };
        let bounds: Vec<_> = text.split_whitespace().map(bound).collect::<Option<_>>()?;
        (!bounds.is_empty()).then_some(Self { text, bounds })
    }

    pub fn holds(&self, compare: Compare, version: &str) -> bool {
        self.bounds.iter().all(|bound| {
            compare(version, bound.version)
                .is_some_and(|side| side == bound.side || (bound.is_inclusive && side.is_eq()))
        })
    }

    /// The newest of the offers that is in the range.
    pub fn best<'v>(
        &self,
        compare: Compare,
        offers: impl Iterator<Item = &'v str>,
    ) -> Result<String> {
        let offers: Vec<_> = offers.collect();
        let best =
            newest(compare, offers.iter().copied().filter(|version| self.holds(compare, version)));
        best.map(str::to_owned).ok_or_else(|| {
            error!(
                "No available version is in the range '{}'; on offer: [{}]",
                self.text,
                offers.join(", ")
            )
        })
    }
}

/// Whether a version is in a range, or is the same as a plain version.
pub fn meets(compare: Compare, version: &str, wanted: &str) -> bool {
    match Range::parse(wanted) {
        Some(range) => range.holds(compare, version),
        None => compare(version, wanted) == Some(Ordering::Equal),
    }
}

/// Of equals, the last.
pub fn newest<'v>(compare: Compare, versions: impl Iterator<Item = &'v str>) -> Option<&'v str> {
    versions.reduce(
        |best, next| if compare(next, best).is_some_and(Ordering::is_ge) { next } else { best },
    )
}

/// Digits of any length, in numerical order. No digits are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Number<'a> {
    length: usize,
    digits: &'a str,
}

impl<'a> Number<'a> {
    fn new(digits: &'a str) -> Self {
        let digits = digits.trim_start_matches('0');
        Self { length: digits.len(), digits }
    }

    /// Takes the digits, if any, off the front of `text`.
    fn take(text: &mut &'a str) -> Option<Self> {
        Some(take_while(text, |c| c.is_ascii_digit()))
            .filter(|digits| !digits.is_empty())
            .map(Self::new)
    }
}

fn take_while<'a>(text: &mut &'a str, test: fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

/// Takes `prefix` off the front of `text`, if it is there.
fn skip(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// The `N:` at the front, and the rest.
fn split_epoch(version: &str) -> (Option<Number<'_>>, &str) {
    let mut rest = version;
    match Number::take(&mut rest) {
        Some(epoch) if skip(&mut rest, ":") => (Some(epoch), rest),
        _ => (None, version),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance::{self, Chance};

    /// Ascending; those joined by `=` are equal.
    const LADDERS: [(Compare, &str); 4] = [
        (
            debian::compare,
            "1~~ 1~~a 1~ 1=0:1=01=1-0 1-1~b 1-1 1-1+b1 1a 1+ 1-1-1 1.0 1.9 1.10 \
             99999999999999999999 1:0",
        ),
        (
            rpm::compare,
            "a 1~rc1 1 1-1=0:1-01=1-1.x86_64 1-1.el9 1-2 1^git 1a 1.0=1_0 1.9 1.10 \
             99999999999999999999 1:0",
        ),
        (
            python::compare,
            "1.dev1 1a1.dev1 1a1=1.0-ALPHA.1 1a1.post1 1b2 1rc1=1c1=1pre1 1=v1.0.0 1+a 1+a.1 1+2 \
             1+10 1.post1.dev1 1.post1=1-1=1r1 1.0.1 1.10 1!0",
        ),
        (
            apk::compare,
            "1_alpha 1_beta2 1_pre 1_rc1 1_rc1-r1 1 1-r0 1-r2 1-r10 1_git2 1_p1 1a 1.01 1.1 1.9 \
             1.10 2",
        ),
    ];

    #[test]
    fn each_ladder_is_in_order() {
        for (compare, ladder) in LADDERS {
            let rungs = ladder.split_whitespace().enumerate();
            let versions: Vec<_> =
                rungs.flat_map(|(rank, rung)| rung.split('=').map(move |it| (rank, it))).collect();
            for (a, b) in versions.iter().flat_map(|a| versions.iter().map(move |b| (a, b))) {
                assert_eq!(compare(a.1, b.1), Some(a.0.cmp(&b.0)), "{} and {}", a.1, b.1);
            }
        }
    }

    #[test]
    fn what_is_no_version_has_no_place_in_the_order() {
        assert_eq!(apk::compare("1~", "1"), None);
        assert_eq!(debian::compare("1*", "1"), None);
        assert_eq!(python::compare("main", "1"), None);
    }

    #[test]
    fn each_order_is_total() {
        const PIECES: [&str; 16] = [
            "0", "1", "2", "10", ".0", ".1", ".02", "a", "rc1", "~", "^", "+1", "-1", "-r1", "_p1",
            ".dev1",
        ];
        let mut chance = Chance::new(1);
        for (compare, _) in LADDERS {
            let mut version = || loop {
                let text: String = ["1"]
                    .into_iter()
                    .chain((0..chance.below(4)).map(|_| *chance.pick(&PIECES)))
                    .collect();
                if compare(&text, &text).is_some() {
                    break text;
                }
            };
            for _ in 0..3000 {
                let [a, b, c] = [version(), version(), version()];
                let order = |x: &str, y: &str| compare(x, y).unwrap();
                assert_eq!(order(&a, &b), order(&b, &a).reverse(), "{a} {b}");
                assert!(
                    order(&a, &b).is_gt() || order(&b, &c).is_gt() || order(&a, &c).is_le(),
                    "{a} {b} {c}"
                );
            }
        }
    }

    #[test]
    fn ranges_hold_what_is_between_their_bounds() {
        for (wanted, expected) in [
            (">1", true),
            (">2", false),
            (">=2", true),
            ("<=2 >1", true),
            (">1 <2", false),
            ("0:2", true),
            ("> 1", false),
        ] {
            assert_eq!(meets(debian::compare, "2", wanted), expected, "{wanted}");
        }
        let best = |range| {
            Range::parse(range).unwrap().best(debian::compare, ["1.9", "2.0", "1.10"].into_iter())
        };
        assert_eq!(best("<2").unwrap(), "1.10");
        assert!(best(">3").unwrap_err().to_string().ends_with("on offer: [1.9, 2.0, 1.10]"));
    }

    #[test]
    fn no_version_or_range_panics() {
        chance::fuzz_text(
            &["1:2.0~rc1-3.x86_64", "1!2.0a1.post2.dev3+a.1", "1.02a_rc1_p2~f0-r3", ">=1.0 <2"],
            |text| {
                for (compare, _) in LADDERS {
                    meets(compare, "1.0", text);
                    assert!(compare(text, text).is_none_or(Ordering::is_eq));
                }
            },
        );
    }
}
