//! The syntax of a crontab. A job of Puppet's is a comment with its name, any variables, and its
//! line.

use crate::base::error::Result;
use crate::types::shared::records::{Format, Record, is_blank_or_comment, is_word, split_word};
use crate::value::Value;

pub static FORMAT: Format = Format {
    outlives: is_remark,
    // cron would take the CR for part of the command.
    follows_crlf: false,
    ..Format::new("cron", read, write)
};

/// In the order of a job's line.
pub const TIMES: [&str; 5] = ["minute", "hour", "monthday", "month", "weekday"];
const NAME_MARK: &str = "Puppet Name: ";

fn name_in(line: &str) -> Option<&str> {
    let (_, name) = line.trim_ascii_start().strip_prefix('#')?.split_once(NAME_MARK)?;
    Some(name.trim_ascii()).filter(|name| !name.is_empty())
}

fn is_remark(line: &str) -> bool {
    is_blank_or_comment(line) && name_in(line).is_none()
}

pub fn is_variable(line: &str) -> bool {
    line.split_once('=').is_some_and(|(name, _)| {
        !name.trim_ascii().is_empty() && name.trim_ascii().chars().all(is_word)
    })
}

fn job(line: &str, name: &str) -> Option<Record> {
    if is_blank_or_comment(line) || is_variable(line) {
        return None;
    }
    let mut record = Record::new(name);
    let mut rest = line;
    if let Some(special) = line.trim_ascii_start().strip_prefix('@') {
        let (special, command) = split_word(special);
        record.set("special", special.into());
        rest = command;
    } else {
        for field in TIMES {
            let (time, after) = split_word(rest);
            if time != "*" {
                record.set(field, Value::array(time.split(',')));
            }
            rest = after;
        }
    }
    match rest.trim_ascii() {
        "" => None,
        command => Some(record.with("command", command)),
    }
}

fn read(first: &str, rest: &[&str]) -> (usize, Option<Record>) {
    let Some(name) = name_in(first) else { return (1, job(first, "")) };
    let between = rest.iter().take_while(|line| is_remark(line) || is_variable(line)).count();
    let Some(record) = rest.get(between).and_then(|line| job(line, name)) else { return (1, None) };
    let variables = Value::array(rest[..between].iter().copied().filter(|line| is_variable(line)));
    (
        between + 2,
        Some(record.with("environment", Some(variables).filter(|all| !all.items().is_empty()))),
    )
}

fn write(record: &Record, old: &[&str]) -> Result<Vec<String>> {
    let time = |field: &str| {
        Some(record.list(field).join(",")).filter(|it| !it.is_empty()).unwrap_or("*".into())
    };
    let schedule = match record.text("special") {
        Some(special) => format!("@{special}"),
        None => TIMES.map(time).join(" "),
    };
    let mut lines: Vec<String> =
        old.iter().filter(|line| is_remark(line)).map(|line| (*line).to_owned()).collect();
    lines.push(format!("# {NAME_MARK}{}", record.name));
    lines.extend(record.list("environment"));
    lines.push(format!("{schedule} {}", record.required("command")?));
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::records::testing;

    const ENTRIES: [&str; 3] = [
        "# Puppet Name: a\n*/5 1,2 * jan mon-fri  /bin/a  x=1 # b\n",
        "# Puppet Name: b c\nA = 1\nB=\"x y\"\n@reboot\t/bin/b\n",
        " # Puppet Name: d\n\t* * * * * A=1 /bin/d\n",
    ];

    #[test]
    fn jobs_round_trip() {
        testing::round_trips(&FORMAT, &ENTRIES);
        testing::survives_damage(&FORMAT, &ENTRIES);
    }

    #[test]
    fn only_a_named_job_owns_the_variables_before_it() {
        let records = testing::records(
            &FORMAT,
            "# Puppet Name: lost\n# Puppet Name: a\nA=1\n@daily a\nB=2\n@daily b\n",
        );
        assert_eq!(
            (records[0].name.as_str(), records[0].list("environment")),
            ("a", vec!["A=1".to_owned()])
        );
        assert_eq!(records[1], Record::new("").with("special", "daily").with("command", "b"));
    }

    #[test]
    fn a_comment_inside_a_job_is_kept() {
        let edited = testing::edited(&FORMAT, "# Puppet Name: a\n# why\n@daily a\n", |it| {
            it.with("command", "b")
        });
        assert_eq!(edited, "# why\n# Puppet Name: a\n@daily b\n");
    }
}
