//! The times that `list` is limited by. A form that could be read in two ways is refused.

use crate::base::error::{Result, error};
use crate::base::time::Timestamp;
use crate::sys::clock::zone;

/// In seconds since 1970. A date alone is its midnight, and with no zone, the time is local.
pub fn parse(text: &str) -> Result<i64> {
    seconds(text.trim())
        .ok_or_else(|| error!("{text:?} is not a date; write YYYY-MM-DD [HH:MM[:SS] [+HHMM]]"))
}

fn seconds(text: &str) -> Option<i64> {
    let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, "0:0"));
    let time = time.trim_start();
    let end = time.find(|c: char| !c.is_ascii_digit() && c != ':').unwrap_or(time.len());
    let (clock, suffix) = time.split_at(end);
    let (year, month, day) = match numbers(date, &['-', '/'])?[..] {
        [year, month, day] => (year, month, day),
        [all] => (all / 10_000, all / 100 % 100, all % 100),
        _ => return None,
    };
    let (hour, minute, second) = match numbers(clock, &[':'])?[..] {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let is_date = (1000..=9999).contains(&year) && month <= 12 && (1..=31).contains(&day);
    if !is_date || hour > 24 || minute > 59 || second > 60 {
        return None;
    }
    let full = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}{suffix}");
    let written = Timestamp::parse(&full)?.seconds;
    if suffix.contains(|c: char| !c.is_ascii_digit() && c != '.') {
        return Some(written);
    }
    // The offset depends on the moment, which a first guess comes near enough to.
    Some(written - zone(written - zone(written).offset).offset)
}

fn numbers(text: &str, separators: &[char]) -> Option<Vec<u32>> {
    text.split(separators).map(|digits| digits.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_forms_agree() {
        for text in ["1970-01-02 0:00 UTC", "1970-01-02T01:00:00+01:00", "1970/1/1 23:00 -0100"] {
            assert_eq!(seconds(text), Some(86_400), "{text}");
        }
        for text in ["2026-03-04", "2026/3/4", "20260304", "2026-03-04  00:00"] {
            assert_eq!(parse(text).unwrap(), parse("2026-03-04 00:00:00").unwrap(), "{text}");
        }
    }

    #[test]
    fn a_doubtful_date_is_refused() {
        for text in ["", "03/04/26", "03-04-2026", "2026-13-01", "2026-03-04 1:00 pm", "today"] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }

    #[test]
    fn fuzz_parse() {
        crate::base::chance::fuzz_text(&["2026-03-04 05:06:07.8 +0900"], |text| drop(parse(text)));
    }
}
