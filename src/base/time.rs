//! Wall-clock times, and the calendar formats that Puppet stores them in.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

pub const DAY: i64 = 86_400;
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp {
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
}

impl Timestamp {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn at(seconds: i64) -> Self {
        Self { seconds, nanos: 0 }
    }

    /// From year, month, day, hour, minute and second in UTC.
    pub fn from_utc([year, month, day, hour, minute, second]: [i64; 6]) -> Self {
        // Years start in March here, so the leap day comes last.
        let year = year - i64::from(month <= 2);
        let day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
        let days = year * 365 + year.div_euclid(4) - year.div_euclid(100)
            + year.div_euclid(400)
            + day_of_year
            - 719_468;
        Self::at(days * DAY + hour * 3600 + minute * 60 + second)
    }

    pub fn utc(self) -> Civil {
        let (days, clock) = (self.seconds.div_euclid(DAY), self.seconds.rem_euclid(DAY));
        let (era, day_of_era) =
            ((days + 719_468).div_euclid(146_097), (days + 719_468).rem_euclid(146_097));
        let year_of_era =
            (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
        let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
        let from_march = (5 * day_of_year + 2) / 153;
        Civil {
            year: year_of_era + era * 400 + i64::from(from_march >= 10),
            month: (from_march + 2) % 12 + 1,
            day: day_of_year - (153 * from_march + 2) / 5 + 1,
            hour: clock / 3600,
            minute: clock / 60 % 60,
            second: clock % 60,
            weekday: (days + 4).rem_euclid(7),
        }
    }

    pub fn local(self) -> Civil {
        Self::at(self.seconds.saturating_add(crate::sys::clock::zone(self.seconds).offset)).utc()
    }

    /// `2026-01-02T03:04:05.000000006+00:00`, as in reports.
    pub fn iso(self) -> String {
        format!("{}.{:09}+00:00", self.utc().to_string().replace(' ', "T"), self.nanos)
    }

    /// `2026-01-02 03:04:05 +0100`, as Ruby prints a time.
    pub fn local_text(self) -> String {
        let minutes = crate::sys::clock::zone(self.seconds).offset / 60;
        let sign = if minutes < 0 { '-' } else { '+' };
        format!("{} {sign}{:02}{:02}", self.local(), minutes.abs() / 60, minutes.abs() % 60)
    }

    /// `Fri, 02 Jan 2026 03:04:05 GMT`.
    pub fn http(self) -> String {
        let Civil { year, month, day, hour, minute, second, weekday } = self.utc();
        let weekday = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"][weekday as usize];
        format!(
            "{weekday}, {day:02} {} {year} {hour:02}:{minute:02}:{second:02} GMT",
            MONTHS[month as usize - 1]
        )
    }

    pub fn parse_http(text: &str) -> Option<Self> {
        let [_, day, month, year, clock, "GMT"] = text.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let month = MONTHS.iter().position(|name| *name == month)? + 1;
        Self::parse(&format!("{year}-{month:02}-{day:0>2} {clock}"))
    }

    /// Reads ISO 8601, YAML's timestamps and Ruby's `Time#to_s`.
    pub fn parse(text: &str) -> Option<Self> {
        let number = |part: Option<&str>| part?.parse::<u32>().ok().map(i64::from);
        let field = |start: usize, width: usize| {
            let digits = text.as_bytes().get(start..start + width)?;
            digits.iter().try_fold(0, |number, digit| {
                digit.is_ascii_digit().then(|| number * 10 + i64::from(digit - b'0'))
            })
        };
        let mut time = Self::from_utc([
            field(0, 4)?,
            field(5, 2)?,
            field(8, 2)?,
            field(11, 2)?,
            field(14, 2)?,
            field(17, 2)?,
        ]);
        let mut rest = text.get(19..)?;
        if let Some(fraction) = rest.strip_prefix('.') {
            rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &fraction[..(fraction.len() - rest.len()).min(9)];
            time.nanos = digits.parse::<u32>().ok()? * 10u32.pow(9 - digits.len() as u32);
        }
        let zone = rest.trim_start();
        if !matches!(zone, "" | "Z" | "UTC") {
            let sign = if zone.starts_with('-') { -1 } else { 1 };
            let digits = zone.strip_prefix(['+', '-'])?;
            time.seconds -= sign
                * (number(digits.get(..2))? * 3600 + number(digits.get(digits.len() - 2..))? * 60);
        }
        Some(time)
    }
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
    fn fuzz_parse() {
        let samples = ["2024-02-29T12:34:56.000000005+01:00", "Thu, 29 Feb 2024 12:34:56 GMT"];
        crate::base::chance::fuzz_text(&samples, |text| {
            drop(Timestamp::parse(text).or(Timestamp::parse_http(text)).map(Timestamp::http))
        });
    }
}
