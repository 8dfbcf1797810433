//! The ways to compare content. A sum is text such as `{sha256}…` or `{mtime}…`.

use std::io::{self, Read};

use super::sha224::Sha224;
use crate::base::digest::{Algorithm, Hasher};
use crate::base::error::{Result, fail};
use crate::base::time::Timestamp;
use crate::sys::place::Stat;
use crate::sys::wait;

const LITE_LENGTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    Whole(Algorithm),
    Lite(Algorithm),
    Sha224,
    Mtime,
    Ctime,
    None,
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
        ("sha224", Self::Sha224),
        ("mtime", Self::Mtime),
        ("ctime", Self::Ctime),
        ("none", Self::None),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, known)| *known == self).map_or("", |(name, _)| name)
    }

    /// A sum's kind and its bare value.
    pub fn split(sum: &str) -> Option<(Self, &str)> {
        let rest = sum.strip_prefix('{')?;
        Self::NAMES
            .iter()
            .find_map(|(name, kind)| Some((*kind, rest.strip_prefix(name)?.strip_prefix('}')?)))
    }

    pub fn labelled(self, value: &str) -> String {
        ["{", self.name(), "}", value].concat()
    }

    pub fn reads_content(self) -> bool {
        !matches!(self, Self::Mtime | Self::Ctime | Self::None)
    }

    pub fn validate(self, value: &str) -> Result<()> {
        let is_valid = match self {
            Self::Mtime | Self::Ctime => time_in(value).is_some(),
            _ => {
                value.len() == self.summer().finish().len()
                    && value.bytes().all(|byte| byte.is_ascii_hexdigit())
            }
        };
        if !is_valid {
            fail!("Checksum value '{value}' is not a valid checksum type {}", self.name());
        }
        Ok(())
    }

    pub fn summer(self) -> Summer {
        match self {
            Self::Whole(algorithm) => Summer::Whole(algorithm.hasher()),
            Self::Lite(algorithm) => Summer::Lite(algorithm.hasher(), LITE_LENGTH),
            Self::Sha224 => Summer::Sha224(Sha224::new()),
            Self::Mtime | Self::Ctime | Self::None => Summer::Nothing,
        }
    }

    pub fn of_bytes(self, bytes: &[u8]) -> String {
        let mut summer = self.summer();
        summer.update(bytes);
        self.labelled(&summer.finish())
    }

    pub fn of_file(
        self,
        stat: &Stat,
        open: &dyn Fn() -> io::Result<std::fs::File>,
    ) -> Result<String> {
        let value = match self {
            Self::Mtime => stat.mtime.local_text(),
            Self::Ctime => stat.ctime.local_text(),
            Self::None => String::new(),
            _ => {
                let mut summer = self.summer();
                read_chunks(&mut open()?, stat.size, &mut |chunk| {
                    summer.update(chunk);
                    Ok(!matches!(summer, Summer::Lite(_, 0)))
                })?;
                summer.finish()
            }
        };
        Ok(self.labelled(&value))
    }
}

pub enum Summer {
    Whole(Hasher),
    /// With the number of bytes that still count.
    Lite(Hasher, usize),
    Sha224(Sha224),
    Nothing,
}

impl Summer {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Whole(hasher) => hasher.update(bytes),
            Self::Lite(hasher, room) => {
                let counted = bytes.get(..*room).unwrap_or(bytes);
                hasher.update(counted);
                *room -= counted.len();
            }
            Self::Sha224(hasher) => hasher.update(bytes),
            Self::Nothing => {}
        }
    }

    /// The bare value.
    pub fn finish(self) -> String {
        match self {
            Self::Whole(hasher) | Self::Lite(hasher, _) => hasher.finish(),
            Self::Sha224(hasher) => hasher.finish(),
            Self::Nothing => String::new(),
        }
    }
}

/// Hands over a file's content until it ends or `take` says false.
pub fn read_chunks(
    file: &mut dyn Read,
    size: u64,
    take: &mut dyn FnMut(&[u8]) -> Result<bool>,
) -> Result<()> {
    // Most files are small, and clearing a large buffer for each would show.
    let buffer: &mut [u8] = if size < 1 << 10 { &mut [0; 1 << 10] } else { &mut [0; 16 << 10] };
    let mut total = 0;
    loop {
        let count = match file.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read?,
        };
        total += count as u64;
        // A read that had room for more and stops at the expected size has met the end, which saves
        // asking again.
        if count == 0 || !take(&buffer[..count])? || (count < buffer.len() && total == size) {
            return Ok(());
        }
        wait::check_stop()?;
    }
}

fn time_in(text: &str) -> Option<Timestamp> {
    let text = Checksum::split(text).map_or(text, |(_, value)| value);
    if text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    Timestamp::parse(text)
        .or_else(|| Timestamp::parse_http(text))
        .or_else(|| Timestamp::parse(&format!("{text} 00:00:00")))
}

/// For sums or bare values. A copy that is no older than its source counts as the same.
pub fn satisfies(is: &str, wanted: &str) -> bool {
    // The exact comparison is much the faster, and nearly always settles it.
    is == wanted
        || is.eq_ignore_ascii_case(wanted)
        || time_in(is).zip(time_in(wanted)).is_some_and(|(is, wanted)| is.seconds >= wanted.seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lite_sum_counts_512_bytes_however_they_arrive() {
        let mut summer = Checksum::Lite(Algorithm::Md5).summer();
        (0..3).for_each(|_| summer.update(&[7; 300]));
        assert_eq!(summer.finish(), Algorithm::Md5.of(&[7; 512]));
    }

    #[test]
    fn times_compare_across_zones_and_digests_exactly() {
        assert!(satisfies("{mtime}2026-01-01 13:00:00 +0100", "{mtime}2026-01-01 12:00:00 UTC"));
        assert!(!satisfies("{mtime}2026-01-01 12:59:59 +0100", "{mtime}2026-01-01 12:00:00 UTC"));
        let digest = |digit: &str| Checksum::Whole(Algorithm::Md5).labelled(&digit.repeat(32));
        assert!(!satisfies(&digest("2"), &digest("1")));
    }

    #[test]
    fn the_size_is_never_taken_for_the_end() {
        let mut seen = 0;
        read_chunks(&mut &[0; 40_000][..], 16 << 10, &mut |chunk| {
            seen += chunk.len();
            Ok(true)
        })
        .unwrap();
        assert_eq!(seen, 40_000);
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
