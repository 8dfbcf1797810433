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
pub const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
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

    /// Whether it is later than `now` by more than a clock's ordinary corrections. Such a time was
    /// stored under a wrong clock, and says nothing of how long ago that was.
    pub fn is_ahead_of(self, now: Self) -> bool {
        self.seconds.saturating_sub(now.seconds) > 60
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

    /// Any of the three forms in RFC 9110: that of [`Self::http`], `Friday, 02-Jan-26 03:04:05 GMT`
    /// and `Fri Jan  2 03:04:05 2026`.
    pub fn parse_http(text: &str) -> Option<Self> {
        Self::parse_http_in(Self::now().utc().year, text)
    }

    fn parse_http_in(this_year: i64, text: &str) -> Option<Self> {
        let words: Vec<_> = text.split([' ', ',', '-']).filter(|word| !word.is_empty()).collect();
        // The weekday adds nothing, and some servers get it wrong.
        let (day, month, year, clock) = match *words.get(1..)? {
            [day, month, year, clock, "GMT" | "UTC" | "+0000"] => (day, month, year, clock),
            [month, day, clock, year] if year.len() == 4 => (day, month, year, clock),
            _ => return None,
        };
        let up_to = |most: i64, digits: &str| number(digits.as_bytes()).filter(|it| *it <= most);
        let month = MONTHS.iter().position(|name| name.eq_ignore_ascii_case(month))? as i64 + 1;
        let year = match (year.len(), up_to(9999, year)?) {
            // The latest year with these digits that is at most 50 years ahead.
            (2, digits) => this_year + 50 - (this_year + 50 - digits).rem_euclid(100),
            (_, year) => year,
        };
        let mut clock = clock.splitn(3, ':');
        let (hour, minute) = (up_to(23, clock.next()?)?, up_to(59, clock.next()?)?);
        let second = up_to(60, clock.next().unwrap_or("0"))?;
        let day = up_to(31, day).filter(|day| *day > 0)?;
        Self::from_utc([year, month, day, hour, minute, second])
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
    if !matches!(digits.len(), 1..=9) {
        return None;
    }
    let mut number = 0;
    for digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        number = number * 10 + i64::from(digit - b'0');
    }
    Some(number)
}

/// The nanoseconds of a leading `.5`, if there is one, and the text after it.
fn split_fraction(text: &str) -> Option<(u32, &str)> {
    let Some(fraction) = text.strip_prefix('.') else { return Some((0, text)) };
    let length = fraction.bytes().take_while(u8::is_ascii_digit).count();
    let digits = &fraction.as_bytes()[..length.min(9)];
    let nanos = number(digits)? as u32 * 10u32.pow(9 - digits.len() as u32);
    Some((nanos, &fraction[length..]))
}

/// Seconds east of UTC, from `+01`, `+0100`, `-5:00`, `+00:19:32` or a name for UTC.
fn zone_offset(zone: &str) -> Option<i64> {
    let (sign, digits) = match zone.as_bytes() {
        b"" | b"Z" | b"UTC" | b"GMT" => return Some(0),
        [b'+', digits @ ..] => (1, digits),
        [b'-', digits @ ..] => (-1, digits),
        _ => return None,
    };
    let (hours, minutes, seconds): (&[u8], &[u8], &[u8]) = match digits {
        [_] | [_, _] => (digits, b"0", b"0"),
        [_, _, b':', _, _, b':', _, _] => (&digits[..2], &digits[3..5], &digits[6..]),
        [hours @ .., b':', _, _] | [hours @ .., _, _] if hours.len() <= 2 => {
            (hours, &digits[digits.len() - 2..], b"0")
        }
        _ => return None,
    };
    Some(sign * (number(hours)? * 3600 + number(minutes)? * 60 + number(seconds)?))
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
    fn a_zone_may_leave_out_its_minutes() {
        for (zone, offset) in [
            ("+01", 3600),
            ("-5", -18_000),
            ("+530", 19_800),
            ("-5:30", -19_800),
            ("+00:19:32", 1172),
        ] {
            let time = Timestamp::parse(&format!("1970-01-01 00:00:00 {zone}"));
            assert_eq!(time, Some(Timestamp::at(-offset)), "{zone}");
        }
    }

    #[test]
    fn every_form_of_an_http_date_is_read() {
        let read = |text| Timestamp::parse_http_in(2026, text).map(|time| time.utc().to_string());
        for text in [
            "Sun, 06 Nov 1994 08:49:37 GMT",
            "Sunday, 06-Nov-94 08:49:37 GMT",
            "Sun Nov  6 08:49:37 1994",
        ] {
            assert_eq!(read(text).unwrap(), "1994-11-06 08:49:37", "{text}");
        }
        assert_eq!(read("Friday, 06-Nov-76 00:00:00 GMT").unwrap(), "2076-11-06 00:00:00");
        assert_eq!(read("Sunday, 06-Nov-77 00:00:00 GMT").unwrap(), "1977-11-06 00:00:00");
        assert_eq!(read("Sat, 31 Dec 2016 23:59:60 GMT").unwrap(), "2017-01-01 00:00:00");
        for text in ["", "120", "Sun, 06 Nov 1994 08:49:37 -0500", "Sun, 06 Nov 1994 25:00:00 GMT"]
        {
            assert_eq!(read(text), None, "{text}");
        }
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
