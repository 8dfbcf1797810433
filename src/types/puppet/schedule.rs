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
        Attribute::parameter("repeat", "How many times in a period. Default: 1."),
        Attribute::parameter(
            "weekday",
            "Days by name or number, Sunday being 0. A range over midnight goes by the day that \
             it began.",
        ),
    ],
    differences: &["With periodmatch => number, a check made at the same hour of another day, or \
                    the same day of another month, counts as another period."],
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
    ranges: Vec<(i64, i64)>,
    weekdays: Vec<i64>,
    period: Option<Period>,
    by_number: bool,
    repeat: u32,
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
        let ends =
            text.split_once('-').and_then(|(start, end)| time_of_day(start).zip(time_of_day(end)));
        ends.ok_or_else(|| {
            declaration.invalid(
                "range",
                format_args!("'{text}' is not a range such as '2 - 4' or '22:30 - 01:00'"),
            )
        })
    };
    let weekday = |text: &String| {
        let is_it = |(number, name): &(i64, &str)| {
            *text == number.to_string()
                || (text.len() >= 3 && name.starts_with(&text.to_lowercase()))
        };
        let found = (0..).zip(WEEKDAYS).find(is_it).map(|(number, _)| number);
        found.ok_or_else(|| {
            declaration.invalid("weekday", format_args!("{text} is not a valid day of the week"))
        })
    };
    let schedule = Schedule {
        ranges: declaration.list("range")?.iter().map(range).collect::<Result<_>>()?,
        weekdays: declaration.list("weekday")?.iter().map(weekday).collect::<Result<_>>()?,
        period: declaration.choice("period", &PERIODS)?,
        by_number: declaration
            .choice("periodmatch", &[("number", true), ("distance", false)])?
            .unwrap_or(false),
        repeat: declaration.integer("repeat")?.unwrap_or(1),
    };
    if schedule.repeat == 0 || (schedule.by_number && schedule.repeat != 1) {
        return Err(declaration.invalid(
            "repeat",
            "it must be at least 1, and exactly 1 unless periodmatch is 'distance'",
        ));
    }
    Ok(Box::new(schedule))
}

fn time_of_day(text: &str) -> Option<i64> {
    let mut parts = text.trim().split(':').map(|part| part.parse::<u8>().ok().map(i64::from));
    let (hour, minute, second) =
        (parts.next()??, parts.next().unwrap_or(Some(0))?, parts.next().unwrap_or(Some(0))?);
    (hour < 24 && minute < 60 && second < 60 && parts.next().is_none())
        .then_some(hour * 3600 + minute * 60 + second)
}

impl Schedule {
    fn is_open(&self, now: Civil) -> bool {
        let is_day = |days_ago: i64| {
            self.weekdays.is_empty()
                || self.weekdays.contains(&(now.weekday - days_ago).rem_euclid(7))
        };
        let clock = now.hour * 3600 + now.minute * 60 + now.second;
        let covers = |&(start, end): &(i64, i64)| match (start < end, clock >= start) {
            (true, has_begun) => has_begun && clock <= end && is_day(0),
            (false, true) => is_day(0),
            (false, false) => clock <= end && is_day(1),
        };
        if self.ranges.is_empty() { is_day(0) } else { self.ranges.iter().any(covers) }
    }
}

impl Resource for Schedule {
    fn permits(&self, checked: Timestamp, now: Timestamp) -> bool {
        let has_passed = |length: i64, number: fn(Civil) -> i64| match self.by_number {
            true => number(sys::local_time::civil(checked)) != number(sys::local_time::civil(now)),
            false => now.seconds - checked.seconds >= length / i64::from(self.repeat),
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

    #[test]
    fn a_range_over_midnight_goes_by_the_day_it_began() {
        let schedule = Schedule {
            ranges: vec![(22 * 3600, 4 * 3600)],
            weekdays: vec![6],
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

    #[test]
    fn repeat_divides_the_period() {
        let schedule = parse(&defaults()[0]).unwrap();
        assert!(!schedule.permits(Timestamp::at(0), Timestamp::at(1799)));
        assert!(schedule.permits(Timestamp::at(0), Timestamp::at(1800)));
    }
}
