//! Wall-clock times, and the forms in which Puppet and HTTP write them.
//!
//! jiff does the calendar. Time zones are the host's business: `sys::local_time` asks it for the
//! offset. A [`Timestamp`] can hold whatever a file system reports, which jiff's own type cannot.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::civil::{Date, DateTime};
use jiff::fmt::{StdFmtWrite, rfc2822};
use jiff::tz::Offset;

pub const DAY: i64 = 86_400;
const EPOCH: Date = Date::constant(1970, 1, 1);
/// After this the calendar repeats itself, weekdays included.
const FOUR_CENTURIES: i64 = 146_097 * DAY;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp {
    /// Since 1970, in UTC.
    pub seconds: i64,
    pub nanos: u32,
}

/// A date and time of day, in some zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    /// Sunday is 0.
    pub weekday: i64,
    pub days_since_1970: i64,
}

impl Timestamp {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn at(seconds: i64) -> Self {
        Self { seconds, nanos: 0 }
    }

    /// From year, month, day, hour, minute and second in UTC. The month must exist; the rest may
    /// run over, as Ruby lets February 30 and 24:00 do.
    pub fn from_utc([year, month, day, hour, minute, second]: [i64; 6]) -> Option<Self> {
        let first = Date::new(year.try_into().ok()?, month.try_into().ok()?, 1).ok()?;
        let within_month = (day - 1) * DAY + hour * 3600 + minute * 60 + second;
        Some(Self::at(first.duration_since(EPOCH).as_secs() + within_month))
    }

    pub fn utc(self) -> Civil {
        self.civil_at(0)
    }

    /// In a zone that is `offset` seconds east of UTC.
    pub fn civil_at(self, offset: i64) -> Civil {
        let seconds = self.seconds.saturating_add(offset);
        // jiff stops at the year 9999, and an account's expiry or a file's time need not.
        let cycles = seconds.div_euclid(FOUR_CENTURIES);
        let time = Self::at(seconds.rem_euclid(FOUR_CENTURIES)).datetime();
        Civil {
            year: i64::from(time.year()) + 400 * cycles,
            month: time.month().into(),
            day: time.day().into(),
            hour: time.hour().into(),
            minute: time.minute().into(),
            second: time.second().into(),
            weekday: time.weekday().to_sunday_zero_offset().into(),
            days_since_1970: seconds.div_euclid(DAY),
        }
    }

    /// `2026-01-02 03:04:05 +0100`, as Ruby prints a time that is `offset` seconds east of UTC.
    pub fn text_at(self, offset: i64) -> String {
        let sign = if offset / 60 < 0 { '-' } else { '+' };
        let minutes = offset.abs() / 60;
        format!("{} {sign}{:02}{:02}", self.civil_at(offset), minutes / 60, minutes % 60)
    }

    /// `2026-01-02T03:04:05.000000006+00:00`, as in reports.
    pub fn iso(self) -> String {
        format!("{:.9}+00:00", self.datetime())
    }

    /// `Fri, 02 Jan 2026 03:04:05 GMT`. It is empty for a time before the year 0.
    pub fn http(self) -> String {
        let mut text = String::new();
        let _ = rfc2822::DateTimePrinter::new()
            .print_timestamp_rfc9110(&self.nearest_in_jiff(), StdFmtWrite(&mut text));
        text
    }

    pub fn parse_http(text: &str) -> Option<Self> {
        // The weekday adds nothing, and some servers get it wrong.
        let (_weekday, date) = text.trim().split_once(' ')?;
        if !date.ends_with("GMT") {
            return None;
        }
        let time = rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
        Some(Self::at(time.as_second()))
    }

    /// Reads ISO 8601, YAML's timestamps and Ruby's `Time#to_s`. All three put the fields in the
    /// same columns, but the last two have a space before the zone, which jiff's parser refuses.
    pub fn parse(text: &str) -> Option<Self> {
        let field = |columns| number(text.as_bytes().get(columns)?);
        let [year, month, day] = [field(0..4)?, field(5..7)?, field(8..10)?];
        let [hour, minute, second] = [field(11..13)?, field(14..16)?, field(17..19)?];
        let time = Self::from_utc([year, month, day, hour, minute, second])?;
        let (nanos, zone) = split_fraction(text.get(19..)?)?;
        Some(Self { seconds: time.seconds - zone_offset(zone.trim_start())?, nanos })
    }

    fn nearest_in_jiff(self) -> jiff::Timestamp {
        let limit = if self.seconds < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
        jiff::Timestamp::new(self.seconds, self.nanos as i32).unwrap_or(limit)
    }

    fn datetime(self) -> DateTime {
        Offset::UTC.to_datetime(self.nearest_in_jiff())
    }
}

/// For one to nine decimal digits, and nothing else.
fn number(digits: &[u8]) -> Option<i64> {
    let mut number = 0;
    for digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        number = number * 10 + i64::from(digit - b'0');
    }
    if digits.is_empty() { None } else { Some(number) }
}

/// The nanoseconds of a leading `.5`, if there is one, and the text after it.
fn split_fraction(text: &str) -> Option<(u32, &str)> {
    let Some(fraction) = text.strip_prefix('.') else { return Some((0, text)) };
    let length = fraction.bytes().take_while(u8::is_ascii_digit).count();
    let digits = &fraction.as_bytes()[..length.min(9)];
    let nanos = number(digits)? as u32 * 10u32.pow(9 - digits.len() as u32);
    Some((nanos, &fraction[length..]))
}

/// Seconds east of UTC, from `+0100`, `-05:00` or a name for UTC.
fn zone_offset(zone: &str) -> Option<i64> {
    let (sign, digits) = match zone.as_bytes() {
        b"" | b"Z" | b"UTC" => return Some(0),
        [b'+', digits @ ..] => (1, digits),
        [b'-', digits @ ..] => (-1, digits),
        _ => return None,
    };
    let hours = number(digits.first_chunk::<2>()?)?;
    let minutes = number(digits.last_chunk::<2>()?)?;
    Some(sign * (hours * 3600 + minutes * 60))
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { seconds: since.as_secs() as i64, nanos: since.subsec_nanos() }
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} UTC", self.utc())
    }
}

impl fmt::Display for Civil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { year, month, day, hour, minute, second, .. } = self;
        write!(f, "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_round_trip() {
        let time = Timestamp { seconds: 1_709_210_096, nanos: 5 };
        assert_eq!(time.iso(), "2024-02-29T12:34:56.000000005+00:00");
        assert_eq!(Timestamp::parse(&time.iso()), Some(time));
        assert_eq!(time.http(), "Thu, 29 Feb 2024 12:34:56 GMT");
        assert_eq!(Timestamp::parse_http(&time.http()), Some(Timestamp::at(time.seconds)));
    }

    #[test]
    fn zones_are_subtracted() {
        assert_eq!(Timestamp::parse("1970-01-01 01:30:00 +0130"), Some(Timestamp::at(0)));
        assert_eq!(
            Timestamp::parse("1969-12-31 19:00:00.5 -05:00"),
            Some(Timestamp { seconds: 0, nanos: 500_000_000 })
        );
        assert_eq!(Timestamp::parse("1970-01-01 00:00:00 +"), None);
    }

    #[test]
    fn times_outside_the_usual_range_keep_their_dates() {
        let never = Timestamp::from_utc([9999, 12, 31, 23, 59, 59]).unwrap();
        assert_eq!(never.seconds, 253_402_300_799);
        assert_eq!(never.text_at(3600), "10000-01-01 00:59:59 +0100");
        assert_eq!(Timestamp::at(-1).text_at(-5400), "1969-12-31 22:29:59 -0130");
        assert_eq!(Timestamp::at(-1).utc().weekday, 3);
        assert_eq!(Timestamp::at(0).iso(), "1970-01-01T00:00:00.000000000+00:00");
        assert_eq!(Timestamp::parse("1970-01-01 24:00:00"), Some(Timestamp::at(DAY)));
    }

    #[test]
    fn a_careless_server_is_understood() {
        for text in ["Fri, 2 Jan 1970 00:00:00 GMT", " Monday,  02 Jan 1970 00:00:00 GMT "] {
            assert_eq!(Timestamp::parse_http(text), Some(Timestamp::at(DAY)), "{text}");
        }
    }

    #[test]
    fn fuzz_parse() {
        let samples = ["2024-02-29T12:34:56.000000005+01:00", "Thu, 29 Feb 2024 12:34:56 GMT"];
        crate::base::chance::fuzz_text(&samples, |text| {
            drop(Timestamp::parse(text).or(Timestamp::parse_http(text)).map(Timestamp::http))
        });
    }
}
