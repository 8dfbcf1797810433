//! The properties of a user, and the values that a manifest may give them.
//!
//! Parsing checks a value's form. [`Setting::check`] looks at the host, and so comes just before
//! the change.

use std::fmt;
use std::path::Path;

use super::database;
use crate::base::error::{Error, Result, fail};
use crate::base::time::{Civil, DAY, Timestamp};
use crate::resource::Declaration;
use crate::sys;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Home,
    Uid,
    Gid,
    Comment,
    Shell,
    Password,
    MinAge,
    MaxAge,
    WarnDays,
    Groups,
    Expiry,
}

impl Field {
    /// In sync order.
    pub const ALL: [Self; 11] = [
        Self::Home,
        Self::Uid,
        Self::Gid,
        Self::Comment,
        Self::Shell,
        Self::Password,
        Self::MinAge,
        Self::MaxAge,
        Self::WarnDays,
        Self::Groups,
        Self::Expiry,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Home => "home",
            Self::Uid => "uid",
            Self::Gid => "gid",
            Self::Comment => "comment",
            Self::Shell => "shell",
            Self::Password => "password",
            Self::MinAge => "password_min_age",
            Self::MaxAge => "password_max_age",
            Self::WarnDays => "password_warn_days",
            Self::Groups => "groups",
            Self::Expiry => "expiry",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.name() == name)
    }

    /// Whether it is kept in /etc/shadow, which only root can read.
    pub fn is_shadow(self) -> bool {
        matches!(self, Self::Password | Self::MinAge | Self::MaxAge | Self::WarnDays | Self::Expiry)
    }
}

#[derive(Clone)]
pub enum GroupId {
    Name(String),
    Number(u32),
}

impl GroupId {
    pub fn name(&self) -> Option<&String> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

impl fmt::Display for GroupId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Number(gid) => write!(f, "{gid}"),
        }
    }
}

/// It has no `Debug`, so that a password cannot be printed by mistake.
#[derive(Clone)]
pub enum Setting {
    Home(String),
    Uid(u32),
    Gid(GroupId),
    Comment(String),
    Shell(String),
    Password(String),
    MinAge(i64),
    MaxAge(i64),
    WarnDays(i64),
    Groups(Vec<String>),
    /// As YYYY-MM-DD.
    Expiry(Option<String>),
}

impl Setting {
    pub fn parse_all(declaration: &Declaration) -> Result<Vec<Self>> {
        let mut settings = Vec::new();
        for field in Field::ALL.into_iter().filter(|field| declaration.has(field.name())) {
            if field == Field::Groups {
                settings.push(Self::parse_groups(declaration)?);
                continue;
            }
            for value in declaration.get(field.name()).flattened() {
                // Puppet takes false as no value at all.
                if *value != Value::Bool(false) {
                    settings.push(Self::parse(declaration, field, value)?);
                }
            }
        }
        Ok(settings)
    }

    /// No error here shows the value, which may be a password.
    fn parse(declaration: &Declaration, field: Field, value: &Value) -> Result<Self> {
        let invalid = |why: &str| declaration.invalid(field.name(), why);
        let text = match value {
            Value::Bytes(bytes) => String::from_utf8(bytes.clone()).map_err(|_| {
                Error::unsupported(format_args!("a user's {} that is not UTF-8", field.name()))
            })?,
            Value::Hash(_) | Value::Regexp(_) => {
                let name = field.name();
                return Err(Error::unsupported(format_args!(
                    "a user's {name} that is no string or number"
                )));
            }
            other => other.to_string(),
        };
        let days = || integer(&text).ok_or_else(|| invalid("it must be a number of days"));
        Ok(match field {
            Field::Home => Self::Home(text),
            Field::Uid => Self::Uid(
                id(&text).ok_or_else(|| Error::unsupported("a uid that is not a whole number"))?,
            ),
            Field::Gid => Self::Gid(id(&text).map_or(GroupId::Name(text), GroupId::Number)),
            Field::Comment => Self::Comment(text),
            Field::Shell => Self::Shell(text),
            Field::Password if text.contains(':') => {
                return Err(invalid("Passwords cannot include ':'"));
            }
            Field::Password => Self::Password(text),
            Field::MinAge => Self::MinAge(days()?),
            Field::MaxAge => Self::MaxAge(days()?),
            Field::WarnDays => Self::WarnDays(days()?),
            Field::Groups => Self::Groups(vec![text]),
            Field::Expiry if text == "absent" => Self::Expiry(None),
            Field::Expiry if date_parts(&text).is_some() => Self::Expiry(Some(text)),
            Field::Expiry => {
                return Err(invalid("Expiry dates must be YYYY-MM-DD or the string \"absent\""));
            }
        })
    }

    fn parse_groups(declaration: &Declaration) -> Result<Self> {
        let groups = declaration.list("groups")?;
        for group in &groups {
            let fault = match group {
                _ if group.is_empty() => {
                    "Group names must not be empty; for no groups, give an empty array"
                }
                _ if group.contains(',') => {
                    "Group names must be provided as an array, not a comma-separated list"
                }
                _ if group.bytes().all(|byte| byte.is_ascii_digit()) => {
                    "Group names must be provided, not GID numbers"
                }
                _ => continue,
            };
            return Err(declaration.invalid("groups", fault));
        }
        Ok(Self::Groups(groups))
    }

    pub fn field(&self) -> Field {
        match self {
            Self::Home(_) => Field::Home,
            Self::Uid(_) => Field::Uid,
            Self::Gid(_) => Field::Gid,
            Self::Comment(_) => Field::Comment,
            Self::Shell(_) => Field::Shell,
            Self::Password(_) => Field::Password,
            Self::MinAge(_) => Field::MinAge,
            Self::MaxAge(_) => Field::MaxAge,
            Self::WarnDays(_) => Field::WarnDays,
            Self::Groups(_) => Field::Groups,
            Self::Expiry(_) => Field::Expiry,
        }
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Home(text) | Self::Comment(text) | Self::Shell(text) | Self::Password(text) => {
                text.into()
            }
            Self::Gid(GroupId::Name(text)) | Self::Expiry(Some(text)) => text.into(),
            Self::Uid(id) | Self::Gid(GroupId::Number(id)) => (*id).into(),
            Self::MinAge(days) | Self::MaxAge(days) | Self::WarnDays(days) => (*days).into(),
            Self::Groups(groups) => Value::array(groups),
            Self::Expiry(None) => Value::ABSENT,
        }
    }

    /// As a tool's argument has it.
    pub fn text(&self) -> String {
        match self {
            Self::Groups(groups) => groups.join(","),
            Self::Expiry(None) => String::new(),
            other => other.value().to_string(),
        }
    }

    /// Refuses what would break a record, or lock the user out.
    pub fn check(&self) -> Result<()> {
        if self.text().contains([':', '\n', '\r', '\0']) {
            fail!("its {} cannot have a colon or a line break in it", self.field().name());
        }
        match self {
            Self::Shell(shell) if !Path::new(shell).exists() => fail!("Shell {shell} must exist"),
            Self::Shell(shell) if !sys::is_executable(Path::new(shell)) => {
                fail!("Shell {shell} must be executable")
            }
            Self::Expiry(Some(date)) if day_of(date).is_none() => {
                fail!("there is no such day as {date}")
            }
            Self::Groups(groups) => groups.iter().try_for_each(|group| database::check_name(group)),
            _ => Ok(()),
        }
    }
}

/// As Ruby reads one, so a leading zero means octal.
fn integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let radix = if digits.starts_with('0') { 8 } else { 10 };
    i64::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'))
}

/// A uid or a gid.
pub fn id(text: &str) -> Option<u32> {
    integer(text)?.try_into().ok()
}

fn date_parts(date: &str) -> Option<[i64; 3]> {
    let number = |digits: &str, width| {
        digits
            .parse()
            .ok()
            .filter(|_| digits.len() == width && digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let [year, month, day] = date.split('-').collect::<Vec<_>>()[..] else { return None };
    Some([number(year, 4)?, number(month, 2)?, number(day, 2)?])
}

/// Days since 1970, as /etc/shadow counts them.
pub fn day_of(date: &str) -> Option<i32> {
    let [year, month, day] = date_parts(date)?;
    let days =
        i32::try_from(Timestamp::from_utc([year, month, day, 0, 0, 0])?.seconds / DAY).ok()?;
    (days >= 0 && date_of(days) == date).then_some(days)
}

pub fn date_of(day: i32) -> String {
    let Civil { year, month, day, .. } = Timestamp::at(i64::from(day) * DAY).utc();
    format!("{year:04}-{month:02}-{day:02}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance::{self, Chance};

    #[test]
    fn days_and_dates_round_trip() {
        assert_eq!(day_of("2040-01-01"), Some(25567));
        let mut chance = Chance::new(1);
        for _ in 0..2000 {
            let day = chance.below(2_900_000) as i32;
            assert_eq!(day_of(&date_of(day)), Some(day));
        }
    }

    #[test]
    fn only_a_real_day_is_one() {
        for date in
            ["2041-02-29", "2040-13-01", "2040-00-10", "1969-12-31", "2040-1-1", "2040-+1-01", ""]
        {
            assert_eq!(day_of(date), None, "{date}");
        }
        chance::fuzz_text(&["2040-02-29", "-0755"], |text| _ = (day_of(text), id(text)));
    }

    #[test]
    fn numbers_are_read_as_in_ruby() {
        assert_eq!(
            ["0", "4100", "0100", "-1", "09", "+1"].map(integer),
            [Some(0), Some(4100), Some(64), Some(-1), None, None]
        );
        assert_eq!(["4294967296", "-2", "ops"].map(id), [None; 3]);
    }

    #[test]
    fn a_value_cannot_add_a_record_or_show_itself() {
        let refusal = Setting::Password("hunter2\nroot".into()).check().unwrap_err().to_string();
        assert_eq!(refusal, "its password cannot have a colon or a line break in it");
        assert!(Setting::Comment("a:b".into()).check().is_err());
    }
}
