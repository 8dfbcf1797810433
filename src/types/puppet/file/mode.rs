//! Modes, octal and symbolic.

use std::fmt;

use crate::sys::place::{FileKind, Stat};

pub const SETUID: u32 = 0o4000;
pub const SETGID: u32 = 0o2000;
const STICKY: u32 = 0o1000;

/// Each class of user: its letter, where its three bits are, and what `s` means for it.
const CLASSES: [(char, u32, u32); 3] = [('u', 6, SETUID), ('g', 3, SETGID), ('o', 0, STICKY)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    Octal(u32),
    Symbolic(Box<str>),
}

/// Whom a clause is for, and what it does.
fn split(clause: &str) -> (&str, &str) {
    clause.split_at(clause.len() - clause.trim_start_matches(['u', 'g', 'o', 'a']).len())
}

impl Mode {
    pub fn parse(text: &str) -> Option<Self> {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let is_short = text.strip_prefix('0').unwrap_or(text).len() <= 4;
            return u32::from_str_radix(text, 8).ok().filter(|_| is_short).map(Self::Octal);
        }
        let is_valid = |(_, actions): (&str, &str)| {
            actions.starts_with(['-', '+', '='])
                && actions.chars().all(|letter| "-+=rwxXstugo".contains(letter))
        };
        text.split(',').map(split).all(is_valid).then(|| Self::Symbolic(text.into()))
    }

    pub fn is_met_by(&self, stat: &Stat) -> bool {
        (self.applied_to(stat.mode, stat.kind == FileKind::Directory) ^ stat.mode) & !stat.idle_bits
            == 0
    }

    /// The bits for a file that now has `current`.
    pub fn applied_to(&self, current: u32, is_directory: bool) -> u32 {
        match self {
            Self::Octal(bits) if is_directory => bits | (bits & 0o444) >> 2,
            Self::Octal(bits) => *bits,
            Self::Symbolic(text) => {
                let is_searchable = is_directory || current & 0o111 != 0;
                text.split(',')
                    .fold(current, |bits, clause| apply_clause(clause, bits, is_searchable))
            }
        }
    }
}

/// As in Puppet and unlike chmod, `=` leaves setuid, setgid and sticky alone, and the umask plays
/// no part.
fn apply_clause(clause: &str, before: u32, is_searchable: bool) -> u32 {
    let (whom, actions) = split(clause);
    let mut bits = before;
    for (_, shift, special) in
        CLASSES.into_iter().filter(|(class, ..)| whom.is_empty() || whom.contains(['a', *class]))
    {
        let mut is_adding = true;
        for letter in actions.chars() {
            let named = match letter {
                '+' | '-' | '=' => {
                    is_adding = letter != '-';
                    bits &= if letter == '=' { !(7 << shift) } else { !0 };
                    0
                }
                'r' => 4 << shift,
                'w' => 2 << shift,
                'x' => 1 << shift,
                'X' => u32::from(is_searchable) << shift,
                's' => special,
                't' => STICKY,
                _ => CLASSES
                    .iter()
                    .find(|it| it.0 == letter)
                    .map_or(0, |(_, from, _)| (before >> from & 7) << shift),
            };
            bits = if is_adding { bits | named } else { bits & !named };
        }
    }
    bits
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Octal(bits) => write!(f, "{bits:04o}"),
            Self::Symbolic(text) => f.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance::{Chance, fuzz_text};

    fn applied(text: &str, current: u32, is_directory: bool) -> u32 {
        Mode::parse(text).unwrap().applied_to(current, is_directory)
    }

    #[test]
    fn modes_mean_what_they_do_in_puppet() {
        for (text, current, is_directory, expected) in [
            ("640", 0o777, false, 0o640),
            ("02640", 0o777, true, 0o2750),
            ("u+x,go-w", 0o664, false, 0o744),
            ("u=rw,g=r,o=", 0o4777, false, 0o4640),
            ("+X", 0o644, false, 0o644),
            ("a+X", 0o744, false, 0o755),
            ("u=rwX,go=rX", 0o600, true, 0o755),
            ("g=u-w", 0o700, false, 0o750),
            ("ug+s,+t", 0o755, true, 0o7755),
            ("ug=o", 0o751, false, 0o111),
        ] {
            assert_eq!(applied(text, current, is_directory), expected, "{text}");
        }
        for text in ["", "888", "17777", "000644", "u", "u+z", "u+x,", "rwx", "+644", "u+x, g+x"] {
            assert_eq!(Mode::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_mode_spelled_in_letters_gives_its_bits_from_any_start() {
        let mut chance = Chance::new(1);
        for _ in 0..5000 {
            let (wanted, current) = (chance.below(0o10000) as u32, chance.below(0o10000) as u32);
            let clause = |(class, shift, special): (char, u32, u32)| {
                let letters = [(4, "r"), (2, "w"), (1, "x")]
                    .map(|(bit, it)| if wanted >> shift & bit > 0 { it } else { "" });
                format!(
                    "{class}={}{}s",
                    letters.concat(),
                    if wanted & special > 0 { '+' } else { '-' }
                )
            };
            let text = CLASSES.map(clause).join(",");
            assert_eq!(applied(&text, current, chance.below(2) == 0), wanted, "{text}");
            assert_eq!(applied(&Mode::Octal(wanted).to_string(), current, false), wanted);
        }
    }

    #[test]
    fn any_text_is_refused_or_gives_twelve_bits() {
        fuzz_text(&["0644", "u=rwx,g+s-w,o=u", "a+X,+t"], |text| {
            assert!(Mode::parse(text).is_none_or(|mode| mode.applied_to(0o644, true) <= 0o7777));
        });
    }
}
