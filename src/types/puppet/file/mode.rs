//! Modes, octal and symbolic.
//!
//! A mode is not a set of bits until it meets a file: an octal one adds search to read on a
//! directory, and a symbolic one starts from the bits that are there.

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
            if text.strip_prefix('0').unwrap_or(text).len() > 4 {
                return None;
            }
            return u32::from_str_radix(text, 8).ok().map(Self::Octal);
        }
        let is_valid = |(_, actions): (&str, &str)| {
            actions.starts_with(['-', '+', '='])
                && actions.chars().all(|letter| "-+=rwxXstugo".contains(letter))
        };
        let is_symbolic = text.split(',').map(split).all(is_valid);
        if is_symbolic { Some(Self::Symbolic(text.into())) } else { None }
    }

    /// Four octal digits, or the letters.
    pub fn text(&self) -> String {
        match self {
            Self::Octal(bits) => {
                let digit = |shift: u32| char::from(b'0' + (bits >> shift & 7) as u8);
                [9, 6, 3, 0].map(digit).into_iter().collect()
            }
            Self::Symbolic(letters) => letters.to_string(),
        }
    }

    pub fn is_met_by(&self, stat: &Stat) -> bool {
        let wanted = self.applied_to(stat.mode, stat.kind == FileKind::Directory);
        (wanted ^ stat.mode) & !stat.idle_bits == 0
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
    for (class, shift, special) in CLASSES {
        if !whom.is_empty() && !whom.contains(['a', class]) {
            continue;
        }
        let mut is_adding = true;
        for letter in actions.chars() {
            let named = match letter {
                '+' | '-' | '=' => {
                    is_adding = letter != '-';
                    if letter == '=' {
                        bits &= !(7 << shift);
                    }
                    0
                }
                'r' => 4 << shift,
                'w' => 2 << shift,
                'x' => 1 << shift,
                'X' => u32::from(is_searchable) << shift,
                's' => special,
                't' => STICKY,
                // Another class, whose bits are copied.
                _ => match CLASSES.iter().find(|(other, ..)| *other == letter) {
                    Some((_, from, _)) => (before >> from & 7) << shift,
                    None => 0,
                },
            };
            bits = if is_adding { bits | named } else { bits & !named };
        }
    }
    bits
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
            assert_eq!(applied(&Mode::Octal(wanted).text(), current, false), wanted);
        }
    }

    #[test]
    fn any_text_is_refused_or_gives_twelve_bits() {
        fuzz_text(&["0644", "u=rwx,g+s-w,o=u", "a+X,+t"], |text| {
            assert!(Mode::parse(text).is_none_or(|mode| mode.applied_to(0o644, true) <= 0o7777));
        });
    }
}
