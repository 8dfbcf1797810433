//! The ways to compare content that Puppet's `checksum` names, and the sums that they give.
//!
//! A sum is text such as `{sha256}…` or `{mtime}…`: that is how the server sends it, and how both
//! agents log and store it.

use std::fs::File;
use std::io;

use crate::base::chunks;
use crate::base::digest::{Algorithm, Hasher};
use crate::base::error::{Result, fail};
use crate::base::time::Timestamp;
use crate::sys::place::Stat;
use crate::sys::{self, wait};

const LITE_LENGTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    Whole(Algorithm),
    /// Of the first 512 bytes.
    Lite(Algorithm),
    Mtime,
    Ctime,
    None,
}

/// What some content is known by.
pub struct Sum {
    pub checksum: Checksum,
    /// With its label.
    pub text: String,
}

impl Checksum {
    pub const NAMES: [(&str, Self); 12] = [
        ("sha256", Self::Whole(Algorithm::Sha256)),
        ("sha256lite", Self::Lite(Algorithm::Sha256)),
        ("md5", Self::Whole(Algorithm::Md5)),
        ("md5lite", Self::Lite(Algorithm::Md5)),
        ("sha1", Self::Whole(Algorithm::Sha1)),
        ("sha1lite", Self::Lite(Algorithm::Sha1)),
        ("sha512", Self::Whole(Algorithm::Sha512)),
        ("sha384", Self::Whole(Algorithm::Sha384)),
        ("sha224", Self::Whole(Algorithm::Sha224)),
        ("mtime", Self::Mtime),
        ("ctime", Self::Ctime),
        ("none", Self::None),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, known)| *known == self).map_or("", |(name, _)| name)
    }

    /// A sum's kind and its bare value.
    pub fn split(sum: &str) -> Option<(Self, &str)> {
        let (label, value) = sum.strip_prefix('{')?.split_once('}')?;
        let (_, checksum) = Self::NAMES.iter().find(|(name, _)| *name == label)?;
        Some((*checksum, value))
    }

    /// The digest that an ETag has the form of, if any.
    pub fn of_etag(value: &str) -> Option<Self> {
        let digests = [Algorithm::Sha256, Algorithm::Sha1, Algorithm::Md5].map(Self::Whole);
        digests.into_iter().find(|checksum| checksum.validate(value).is_ok())
    }

    /// The sum with this bare value.
    pub fn labelled(self, value: &str) -> Sum {
        Sum { checksum: self, text: ["{", self.name(), "}", value].concat() }
    }

    pub fn reads_content(self) -> bool {
        matches!(self, Self::Whole(_) | Self::Lite(_))
    }

    /// Whether a bare value has the form that this checksum gives.
    pub fn validate(self, value: &str) -> Result<()> {
        let is_valid = match self {
            Self::Mtime | Self::Ctime => time_in(value).is_some(),
            _ => value.len() == self.summer().bare_value().len() && is_hexadecimal(value),
        };
        if !is_valid {
            fail!("Checksum value '{value}' is not a valid checksum type {}", self.name());
        }
        Ok(())
    }

    pub(super) fn summer(self) -> Summer {
        match self {
            Self::Whole(algorithm) => Summer::Whole(algorithm.hasher()),
            Self::Lite(algorithm) => Summer::Lite { hasher: algorithm.hasher(), room: LITE_LENGTH },
            Self::Mtime | Self::Ctime | Self::None => Summer::Nothing,
        }
    }

    pub fn of_bytes(self, bytes: &[u8]) -> Sum {
        let value = match self {
            Self::Whole(algorithm) => algorithm.of(bytes),
            Self::Lite(algorithm) => algorithm.of(&bytes[..bytes.len().min(LITE_LENGTH)]),
            Self::Mtime | Self::Ctime | Self::None => String::new(),
        };
        self.labelled(&value)
    }

    /// `open` is called only if the content counts.
    pub fn of_file(self, stat: &Stat, open: &dyn Fn() -> io::Result<File>) -> Result<Sum> {
        let value = match self {
            Self::Mtime => sys::local_time::text(stat.mtime),
            Self::Ctime => sys::local_time::text(stat.ctime),
            Self::None => String::new(),
            Self::Whole(_) | Self::Lite(_) => {
                let mut summer = self.summer();
                read_until_stopped(&mut open()?, stat.size, &mut |chunk| {
                    summer.update(chunk);
                    Ok(!matches!(summer, Summer::Lite { room: 0, .. }))
                })?;
                summer.bare_value()
            }
        };
        Ok(self.labelled(&value))
    }
}

/// Sums content that arrives in pieces.
pub(super) enum Summer {
    Whole(Hasher),
    /// `room` is the number of bytes that still count.
    Lite {
        hasher: Hasher,
        room: usize,
    },
    Nothing,
}

impl Summer {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Whole(hasher) => hasher.update(bytes),
            Self::Lite { hasher, room } => {
                let counted = &bytes[..bytes.len().min(*room)];
                hasher.update(counted);
                *room -= counted.len();
            }
            Self::Nothing => {}
        }
    }

    pub fn bare_value(self) -> String {
        match self {
            Self::Whole(hasher) | Self::Lite { hasher, .. } => hasher.finish(),
            Self::Nothing => String::new(),
        }
    }
}

/// [`chunks::read`], for a file that may be huge: a signal ends it between two chunks.
pub(super) fn read_until_stopped(
    file: &mut File,
    size: u64,
    take: &mut dyn FnMut(&[u8]) -> Result<bool>,
) -> Result<()> {
    let mut is_first = true;
    chunks::read(file, size, &mut |chunk| {
        if !is_first {
            wait::check_stop()?;
        }
        is_first = false;
        take(chunk)
    })
}

pub(super) fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A sum without its label. Other text is left as it is.
pub fn bare(sum: &str) -> &str {
    Checksum::split(sum).map_or(sum, |(_, value)| value)
}

fn time_in(sum: &str) -> Option<Timestamp> {
    let text = bare(sum);
    if is_hexadecimal(text) {
        return None;
    }
    Timestamp::parse(text)
        .or_else(|| Timestamp::parse_http(text))
        .or_else(|| Timestamp::parse(&format!("{text} 00:00:00")))
}

/// For sums or bare values. A copy that is no older than its source counts as the same.
pub fn satisfies(is: &str, wanted: &str) -> bool {
    // The exact comparison is much the faster, and nearly always settles it.
    if is == wanted || is.eq_ignore_ascii_case(wanted) {
        return true;
    }
    match (time_in(is), time_in(wanted)) {
        (Some(is), Some(wanted)) => is.seconds >= wanted.seconds,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lite_sum_counts_512_bytes_however_they_arrive() {
        let lite = Checksum::Lite(Algorithm::Md5);
        let mut summer = lite.summer();
        (0..3).for_each(|_| summer.update(&[7; 300]));
        assert_eq!(summer.bare_value(), Algorithm::Md5.of(&[7; 512]));
        assert_eq!(bare(&lite.of_bytes(&[7; 900]).text), Algorithm::Md5.of(&[7; 512]));
    }

    #[test]
    fn times_compare_across_zones_and_digests_exactly() {
        assert!(satisfies("{mtime}2026-01-01 13:00:00 +0100", "{mtime}2026-01-01 12:00:00 UTC"));
        assert!(!satisfies("{mtime}2026-01-01 12:59:59 +0100", "{mtime}2026-01-01 12:00:00 UTC"));
        let digest = |digit: &str| Checksum::Whole(Algorithm::Md5).labelled(&digit.repeat(32)).text;
        assert!(!satisfies(&digest("2"), &digest("1")));
    }

    #[test]
    fn any_sum_is_survived() {
        crate::base::chance::fuzz_text(
            &["{md5lite}00ff", "{mtime}2026-01-01 12:00:00.5 +0100"],
            |text| {
                assert!(satisfies(text, text));
                satisfies(text, "{mtime}2026-01-01 12:00:00 UTC");
                let _ = Checksum::split(text).map(|(kind, value)| kind.validate(value));
            },
        );
    }
}
