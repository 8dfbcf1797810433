//! `cron`: a job in a user's crontab.
//!
//! A job is a record, known by the comment above it. One with no name is listed under a made-up
//! title, so that it can be purged.

mod crontab;
mod line;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use self::crontab::Crontab;
use self::line::{FORMAT, TIMES};
use crate::base::error::{Error, Result, fail};
use crate::resource::{Attribute, Context, Declaration, Property, Relation, Resource, Type};
use crate::types::shared::records::{
    self, Format, Kind, Managed, Others, Record, Store, Stray, Table, Wishes, is_digits, is_space,
};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::CRON,
    doc: "A job in a user's crontab, known by a comment with its name. A line without such a \
          comment is taken for the job if its command and schedule match. It comes after its \
          user.\n\nA time is a number, a range such as 1-5, a step such as */2 or 0-30/5, or an \
          array of those; absent and * mean always. A time that is not given is left as it is.",
    attributes: &[
        Attribute::property("ensure", "present or absent."),
        Attribute::parameter("name", "The job's name; by default, the title."),
        Attribute::property(
            "command",
            "The command, on one line. cron gives % a meaning of its own.",
        ),
        Attribute::property(
            "special",
            "In place of the times: reboot, yearly, annually, monthly, weekly, daily, midnight, \
             hourly or absent.",
        ),
        Attribute::property("minute", "0 to 59."),
        Attribute::property("hour", "0 to 23."),
        Attribute::property(
            "weekday",
            "0 to 7, or a day's English name or its first three letters.",
        ),
        Attribute::property(
            "month",
            "1 to 12, or a month's English name or its first three letters.",
        ),
        Attribute::property("monthday", "1 to 31."),
        Attribute::property(
            "environment",
            "Variables, each as NAME=value, or absent. Later jobs get them too.",
        ),
        Attribute::property(
            "user",
            "Whose crontab it is in. Default: the user that the agent runs as.",
        ),
        Attribute::property("target", "The same as user."),
    ],
    providers: &[("crontab", "Uses the crontab command of Vixie cron, cronie or BusyBox.")],
    differences: &[
        "A crontab that the crontab command refuses fails the resource. Ruby reports success.",
        "A job whose user and target differ fails. Ruby moves it between the two crontabs in \
         every run.",
        "Setting a time on a job with an unmanaged special schedule replaces that schedule, and \
         environment => absent removes the variables. Ruby never converges on these.",
        "A purge passes over a nameless line that a job has taken for its own. Ruby reports its \
         removal in every run.",
        "A TZ variable stays with its job. Ruby moves the first one to the top of the crontab.",
        "A new job with no command fails. Ruby reports that it made it, in every run.",
        "An empty array for a time means always, and one item of environment may hold several \
         lines. Ruby never converges on these.",
    ],
    instances: Some(instances),
    inseparable: &["cron"],
    ..Type::new("cron", parse)
};

/// The start of the title of a job that has no name.
const UNMANAGED: &str = "unmanaged:";
/// In the name of such a job, before its `twins_before`.
const TWIN_MARK: &str = " twin ";
const SPECIALS: [&str; 8] =
    ["reboot", "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"];
const WEEKDAYS: &str = "sunday monday tuesday wednesday thursday friday saturday";
const MONTHS: &str =
    "january february march april may june july august september october november december";

struct Job {
    name: String,
    user: Option<String>,
    nameless: Option<Nameless>,
    /// Nothing is asked of it, not even whose it is, so it is looked for in every crontab.
    is_only_looked_at: bool,
    has_special: bool,
}

/// How a listed job with no name is found again. Its title's number shifts as others go.
struct Nameless {
    command: Value,
    /// How many nameless lines with that command come before it.
    twins_before: usize,
}

fn time(field: &str, text: &str) -> Result<Value, &'static str> {
    let (least, most, names) = match field {
        "minute" => (0, 59, ""),
        "hour" => (0, 23, ""),
        "monthday" => (1, 31, ""),
        "month" => (1, 12, MONTHS),
        _ => (0, 7, WEEKDAYS),
    };
    let is_range = |text: &str| {
        text.split_once('-').is_some_and(|(from, to)| is_digits(from) && is_digits(to))
    };
    let is_step = text
        .split_once('/')
        .is_some_and(|(over, step)| (over == "*" || is_range(over)) && is_digits(step));
    let is_number =
        is_digits(text) && text.parse().is_ok_and(|number: usize| (least..=most).contains(&number));
    let is_named =
        |name: &str| name.eq_ignore_ascii_case(text) || name[..3].eq_ignore_ascii_case(text);
    match names.split_terminator(' ').position(is_named) {
        Some(index) => Ok((least + index).to_string().into()),
        None if matches!(text, "*" | "absent") => Ok(Value::ABSENT),
        None if is_number || is_step || is_range(text) => Ok(text.into()),
        None => Err("expected a number in range, a range such as 1-5, a step such as */2, or an \
                     array of those"),
    }
}

fn environment(declaration: &Declaration) -> Result<Value> {
    let given = declaration.list("environment")?;
    let lines: Vec<_> = given
        .iter()
        .filter(|it| *it != "absent")
        .flat_map(|it| it.lines())
        .filter(|it| !it.is_empty())
        .collect();
    if !lines.iter().all(|it| line::is_variable(it)) {
        let why = "each variable must be given as NAME=value";
        // Puppet is content with one such line in each item, and would write the others as jobs.
        let passes = |item: &String| item == "absent" || item.lines().any(line::is_variable);
        return Err(match given.iter().all(passes) {
            true => declaration.harmful("environment", why),
            false => declaration.invalid("environment", why),
        });
    }
    Ok(if lines.is_empty() { Value::ABSENT } else { Value::array(lines) })
}

impl Nameless {
    fn parse(declaration: &Declaration, name: &str, wishes: &Wishes) -> Option<Self> {
        let command = wishes.get("command").filter(|_| name.starts_with(UNMANAGED))?.clone();
        let twins_before = match declaration.get("ensure").as_str() {
            // A purge has removed them by then.
            Some("absent") => 0,
            None => name.rsplit_once(TWIN_MARK)?.1.parse().ok()?,
            Some(_) => return None,
        };
        Some(Self { command, twins_before })
    }
}

impl Job {
    fn parse(declaration: &Declaration) -> Result<(Self, Wishes<'_>)> {
        let mut wishes = Wishes::of(declaration);
        wishes.single("command", &|text| Ok(text.trim_ascii().into()))?;
        wishes.single("special", &|text| match text {
            "absent" => Ok(Value::ABSENT),
            _ if SPECIALS.contains(&text) => Ok(text.into()),
            _ => Err("expected reboot, yearly, annually, monthly, weekly, daily, midnight, \
                      hourly or absent"),
        })?;
        let has_special = wishes.get("special").is_some_and(|special| !special.is_absent());
        for field in TIMES.into_iter().filter(|field| declaration.has(field)) {
            // Puppet checks only one line of it.
            if declaration.list(field)?.iter().any(|text| text.contains('\n')) {
                return Err(declaration.harmful(field, "a time must be on one line"));
            }
            let times = wishes.checked(field, &|text| time(field, text))?;
            if times.is_empty() || times.iter().any(Value::is_absent) {
                wishes.set(field, Value::ABSENT);
            } else if has_special {
                fail!(
                    "{} cannot specify both a special schedule and a value for {field}",
                    declaration.reference
                );
            } else {
                wishes.set(field, Value::Array(times));
            }
        }
        if declaration.has("environment") {
            wishes.set("environment", environment(declaration)?);
        }
        let user = match (
            declaration.unless_false(&["user"]).text("user")?,
            declaration.text("target")?,
        ) {
            (Some(user), Some(target)) if user != target => {
                return Err(Error::unsupported(
                    "a cron job whose user and target differ; give only the user",
                ));
            }
            (user, target) => user.or(target),
        };
        let name = declaration.namevar("name").trim_ascii().to_owned();
        let nameless = Nameless::parse(declaration, &name, &wishes);
        let is_only_looked_at = !Managed::has_property(&TYPE, declaration);
        Ok((Self { name, user, nameless, is_only_looked_at, has_special }, wishes))
    }

    fn user(&self, cx: &Context) -> Result<String> {
        match &self.user {
            Some(user) => Ok(user.clone()),
            None => crontab::own_user(cx),
        }
    }

    /// Whether a line agrees with as much of the schedule as is declared.
    fn has_schedule(&self, wishes: &Wishes, record: &Record) -> bool {
        TIMES.iter().chain(&["special"]).all(|field| {
            wishes.get(field).is_none_or(|wanted| {
                self.matches(field, record.get(field).unwrap_or(&Value::ABSENT), wanted)
            })
        })
    }
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let (job, wishes) = Job::parse(declaration)?;
    let name = job.name.clone();
    Managed::parse(&TYPE, Box::new(job), name, wishes)
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split(is_space).filter(|word| !word.is_empty())
}

fn instances(cx: &Context) -> Result<Vec<Declaration>> {
    let (mut all, mut nameless, mut names) = (Vec::new(), 0, HashSet::new());
    // Without the command there are no jobs to be had, as in Puppet.
    if records::require_tool(cx, "crontab").is_err() {
        return Ok(all);
    }
    let secret_programs: Vec<_> = cx
        .catalog
        .of_type("cron")
        .filter(|job| job.is_sensitive("command"))
        .filter_map(|job| words(job.get("command").items().first()?.as_str()?).next())
        .collect();
    for user in crontab::owners(cx)? {
        let opened = records::open(cx, &FORMAT, Box::new(Crontab { user: user.clone() }))?;
        let mut twins = HashMap::<String, usize>::new();
        // The schedules are left out, since cron takes some that a manifest may not give.
        for (_, record) in opened.table.borrow().records() {
            let job = if record.name.is_empty() {
                nameless += 1;
                let command = record.required("command")?;
                // It may be that job on another schedule, or as it was before its secret changed.
                let is_secret = secret_programs.iter().any(|it| command.contains(it));
                let words: Vec<_> = words(&command).collect();
                let shown = if is_secret { "redacted".into() } else { words.join("_") };
                let title = format!("{UNMANAGED}{shown}-{nameless}");
                let twins_before = twins.entry(command.clone()).or_default();
                let name = format!("{title}{TWIN_MARK}{twins_before}");
                *twins_before += 1;
                Declaration::new(TYPE.name, &title).with("name", name).with("command", command)
            } else if names.insert(record.name.clone()) {
                Declaration::new(TYPE.name, &record.name)
            } else {
                // A title is one resource's, so as in Puppet only the first with it is listed.
                continue;
            };
            all.push(job.with("user", &user).with("target", &user));
        }
    }
    Ok(all)
}

impl Kind for Job {
    fn format(&self) -> &'static Format {
        &FORMAT
    }

    fn home(&self, cx: &Context) -> Result<Box<dyn Store>> {
        Ok(Box::new(Crontab { user: self.user(cx)? }))
    }

    fn others(&self, cx: &Context) -> Result<Rc<Others>> {
        if !self.is_only_looked_at {
            return Ok(Rc::default());
        }
        let users = crontab::owners(cx)?.into_iter();
        let crontabs = users.map(|user| Box::new(Crontab { user }) as Box<dyn Store>);
        Others::load(cx, &FORMAT, crontabs.collect()).map(Rc::new)
    }

    fn stray(&self) -> Stray {
        Stray::Left
    }

    fn find(&self, _: &str, table: &Table, name: &str) -> Option<usize> {
        table.find(name).or_else(|| {
            let Nameless { command, twins_before } = self.nameless.as_ref()?;
            table
                .records()
                .filter(|(_, it)| it.name.is_empty() && it.get("command") == Some(command))
                .nth(*twins_before)
                .map(|(at, _)| at)
        })
    }

    fn check_tools(&self, cx: &Context) -> Result<()> {
        records::require_tool(cx, "crontab")
    }

    fn relations(&self) -> Vec<Relation> {
        self.user.iter().map(|user| Relation::require("user", user)).collect()
    }

    fn set(&self, record: &mut Record, field: &'static str, value: Value) {
        if TIMES.contains(&field) && !value.is_absent() && !self.has_special {
            record.set("special", Value::Undef);
        }
        record.set(field, value);
    }

    fn matches(&self, field: &str, is: &Value, wanted: &Value) -> bool {
        let words = |value: &Value| {
            let mut words: Vec<_> = value.items().iter().map(Value::to_string).collect();
            if field == "environment" {
                words.sort();
            }
            words
        };
        is == wanted || words(is) == words(wanted)
    }

    fn show_should(&self, property: &Property) -> Option<String> {
        if property.name != "environment" {
            return None;
        }
        Some(property.should.items().iter().map(Value::to_string).collect::<Vec<_>>().join(","))
    }

    /// To the module, a job with no variables has an empty list of them.
    fn describe_change(&self, cx: &Context, property: &Property) -> Option<String> {
        let should = self.show_should(property)?;
        let is_emptied = cx.declaration.get("environment").items().is_empty();
        if !(property.is.is_absent() || is_emptied)
            || releases::CRON_HAS_EMPTY_ENVIRONMENTS.is_made(cx) == Some(false)
        {
            return None;
        }
        let is = if property.is.is_absent() { "[]".into() } else { property.is.inspect() };
        Some(format!("environment changed {is} to {}", if is_emptied { "" } else { &should }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_checked_and_names_become_numbers() {
        let read = |field, text| time(field, text).map(|value| value.to_string()).ok();
        assert_eq!(read("weekday", "Monday").unwrap(), "1");
        assert_eq!(read("month", "DEC").unwrap(), "12");
        assert_eq!(read("minute", "05").unwrap(), "05");
        assert_eq!(read("hour", "0-12/3").unwrap(), "0-12/3");
        for (field, text) in
            [("minute", "60"), ("monthday", "0"), ("hour", "1,2"), ("hour", "mon"), ("minute", "")]
        {
            assert_eq!(read(field, text), None, "{field} {text}");
        }
    }
}
