//! `schedule`: when, and how often, other resources may be applied.
//!
//! It changes nothing. The engine asks it, through `Resource::permits`, about each resource that
//! names it.

use crate::base::error::Result;
use crate::base::time::{Civil, DAY, Timestamp};
use crate::resource::{Attribute, Declaration, Resource, Type};
use crate::sys;

pub static TYPE: Type = Type {
    doc: "Limits when, and how often, the resources that name it in their schedule parameter are \
          applied. The schedules puppet (twice an hour), hourly, daily, weekly, monthly and never \
          exist without being declared.",
    attributes: &[
        Attribute::parameter("name", "The schedule's name; by default, the title."),
        Attribute::parameter(
            "range",
            "Local times of day, such as '2 - 4' or '22:30 - 01:00', or an array of them.",
        ),
        Attribute::parameter("period", "hourly, daily, weekly, monthly or never."),
        Attribute::parameter(
            "periodmatch",
            "distance (the default): a whole period has passed. number: the hour, day, week or \
             month is another.",
        ),
        Attribute::parameter("repeat", "How many times in a period. Default: 1. 0 is never."),
        Attribute::parameter(
            "weekday",
            "Days by name or number, Sunday being 0. A range over midnight goes by the day that \
             it began.",
        ),
    ],
    differences: &[
        "With periodmatch => number, a check made at the same hour of another day, or \
                    the same day of another month, counts as another period.",
        "A last check that is dated in the future does not hold a resource back.",
        "With repeat => 0 or an empty list of ranges it is never time, where Ruby ends the run.",
    ],
    needs_early: |_, _| true,
    ..Type::new("schedule", parse)
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Period {
    Hourly,
    Daily,
    Weekly,
    Monthly,
    Never,
}

const PERIODS: [(&str, Period); 5] = [
    ("hourly", Period::Hourly),
    ("daily", Period::Daily),
    ("weekly", Period::Weekly),
    ("monthly", Period::Monthly),
    ("never", Period::Never),
];
const WEEKDAYS: [&str; 7] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

struct Schedule {
    /// In seconds since midnight, both ends included.
    ranges: Option<Vec<(i64, i64)>>,
    weekdays: Option<Vec<i64>>,
    period: Option<Period>,
    by_number: bool,
    repeat: i64,
}

pub fn defaults() -> Vec<Declaration> {
    let schedule =
        |name: &str, period: &str| Declaration::new("schedule", name).with("period", period);
    [schedule("puppet", "hourly").with("repeat", 2u32)]
        .into_iter()
        .chain(PERIODS.map(|(name, _)| schedule(name, name)))
        .collect()
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let range = |text: &String| {
        let ends = match text.trim_end_matches('-').split('-').collect::<Vec<_>>()[..] {
            [start, end] if has_numbers_around_its_dash(start, end) => {
                time_of_day(start).zip(time_of_day(end))
            }
            _ => None,
        };
        ends.ok_or_else(|| {
            declaration.invalid(
                "range",
                format_args!("'{text}' is not a range such as '2 - 4' or '22:30 - 01:00'"),
            )
        })
    };
    let weekday = |text: &String| {
        // Puppet takes Tue, Tues, Tuesday and Tueday.
        let stem = text.to_lowercase();
        let stem = stem.strip_suffix("day").unwrap_or(&stem);
        let is_it = |(number, name): &(i64, &str)| {
            *text == number.to_string() || (stem.len() >= 3 && name.starts_with(stem))
        };
        let found = (0..).zip(WEEKDAYS).find(is_it).map(|(number, _)| number);
        found.ok_or_else(|| {
            declaration.invalid("weekday", format_args!("{text} is not a valid day of the week"))
        })
    };
    let schedule = Schedule {
        ranges: each(declaration, "range", range)?,
        weekdays: each(declaration, "weekday", weekday)?,
        period: declaration.choice("period", &PERIODS)?,
        by_number: declaration
            .choice("periodmatch", &[("number", true), ("distance", false)])?
            .unwrap_or(false),
        repeat: declaration.integer("repeat")?.unwrap_or(1),
    };
    if schedule.by_number && schedule.repeat != 1 {
        return Err(declaration.invalid("repeat", "it must be 1 unless periodmatch is 'distance'"));
    }
    Ok(Box::new(schedule))
}

/// An empty list allows no time, while a list that is not given allows any.
fn each<T>(
    declaration: &Declaration,
    name: &str,
    read: impl Fn(&String) -> Result<T>,
) -> Result<Option<Vec<T>>> {
    declaration.has(name).then(|| declaration.list(name)?.iter().map(read).collect()).transpose()
}

fn has_numbers_around_its_dash(start: &str, end: &str) -> bool {
    start.trim_end().ends_with(|c: char| c.is_ascii_digit())
        && end.trim_start().starts_with(|c: char| c.is_ascii_digit())
}

/// As in Ruby, each field counts for the digits that it starts with, so `4h` is 4.
fn time_of_day(text: &str) -> Option<i64> {
    let mut fields = text.split(':').map(|field| {
        let digits = field.trim_start().chars().map_while(|c| c.to_digit(10));
        digits.fold(0, |number, digit| (number * 10 + i64::from(digit)).min(DAY))
    });
    let [hour, minute, second] = [(); 3].map(|()| fields.next().unwrap_or(0));
    (hour < 24 && minute < 60).then_some(hour * 3600 + minute * 60 + second.min(59))
}

impl Schedule {
    fn is_open(&self, now: Civil) -> bool {
        let is_day = |days_ago: i64| {
            let day = (now.weekday - days_ago).rem_euclid(7);
            self.weekdays.as_ref().is_none_or(|days| days.contains(&day))
        };
        let clock = now.hour * 3600 + now.minute * 60 + now.second;
        let covers = |&(start, end): &(i64, i64)| match (start < end, clock >= start) {
            (true, has_begun) => has_begun && clock <= end && is_day(0),
            (false, true) => is_day(0),
            (false, false) => clock <= end && is_day(1),
        };
        self.ranges.as_ref().map_or(is_day(0), |ranges| ranges.iter().any(covers))
    }
}

impl Resource for Schedule {
    fn permits(&self, checked: Timestamp, now: Timestamp) -> bool {
        let has_passed = |length: i64, number: fn(Civil) -> i64| match self.by_number {
            _ if self.repeat == 0 => false,
            _ if checked.is_ahead_of(now) => true,
            true => number(sys::local_time::civil(checked)) != number(sys::local_time::civil(now)),
            false => now.seconds - checked.seconds >= length / self.repeat,
        };
        fn day(date: Civil) -> i64 {
            date.days_since_1970
        }
        self.is_open(sys::local_time::civil(now))
            && match self.period {
                None => true,
                Some(Period::Hourly) => has_passed(3600, |date| day(date) * 24 + date.hour),
                Some(Period::Daily) => has_passed(DAY, day),
                Some(Period::Weekly) => has_passed(7 * DAY, |date| day(date) - date.weekday),
                Some(Period::Monthly) => has_passed(30 * DAY, |date| date.year * 12 + date.month),
                Some(Period::Never) => false,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;

    #[test]
    fn a_range_over_midnight_goes_by_the_day_it_began() {
        let schedule = Schedule {
            ranges: Some(vec![(22 * 3600, 4 * 3600)]),
            weekdays: Some(vec![6]),
            period: None,
            by_number: false,
            repeat: 1,
        };
        let is_open = |time: &str| schedule.is_open(Timestamp::parse(time).unwrap().utc());
        assert!(is_open("2026-01-03 23:00:00") && is_open("2026-01-04 02:00:00"));
        assert!(
            !is_open("2026-01-03 02:00:00")
                && !is_open("2026-01-04 05:00:00")
                && !is_open("2026-01-04 23:00:00")
        );
    }

    fn daily(name: &'static str, value: impl Into<Value>) -> Box<dyn Resource> {
        parse(&Declaration::new("schedule", "s").with("period", "daily").with(name, value)).unwrap()
    }

    #[test]
    fn a_check_in_the_future_is_not_recent() {
        let now = Timestamp::at(1000 * DAY + 7200);
        let later = |seconds: i64| Timestamp::at(now.seconds + seconds);
        for how in ["distance", "number"] {
            assert!(daily("periodmatch", how).permits(later(600), now), "{how}");
            assert!(!daily("periodmatch", how).permits(later(2), now), "{how}");
        }
    }

    #[test]
    fn every_value_that_ruby_validates_has_a_meaning() {
        let (long_ago, now) = (Timestamp::at(0), Timestamp::at(1000 * DAY));
        let nothing = Value::Array(Vec::new());
        assert!(!daily("repeat", 0i64).permits(long_ago, now));
        assert!(!daily("repeat", "0").permits(long_ago, now));
        assert!(daily("repeat", -1i64).permits(now, now));
        assert!(daily("repeat", 1i64 << 40).permits(now, now));
        assert!(!daily("weekday", nothing.clone()).permits(long_ago, now));
        assert!(!daily("range", nothing).permits(long_ago, now));
        let week = ["Monday", "Tues", "Wedday", "THU", "5", "Satday", "sun"];
        assert!(daily("weekday", Value::array(week)).permits(long_ago, now));
        assert!(daily("range", "from 0 - 23:59:60h").permits(long_ago, now));
    }

    #[test]
    fn repeat_divides_the_period() {
        let schedule = parse(&defaults()[0]).unwrap();
        assert!(!schedule.permits(Timestamp::at(0), Timestamp::at(1799)));
        assert!(schedule.permits(Timestamp::at(0), Timestamp::at(1800)));
    }
}
