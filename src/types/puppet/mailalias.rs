//! `mailalias`: an entry in /etc/aliases.
//!
//! A record of `shared::records`, known by the alias. This file has the table and the syntax of an
//! entry.

use std::rc::Rc;

use crate::base::error::{Result, fail};
use crate::resource::{Attribute, Context, Declaration, Resource, Type};
use crate::types::shared::records::{
    Format, Kind, Managed, Others, Record, Store, Targeted, Wishes, is_blank_or_comment, is_space,
    is_word, split_unquoted,
};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::MAILALIAS,
    doc: "An entry in /etc/aliases. It does not run newaliases: notify an exec for that.",
    attributes: &[
        Attribute::property("ensure", "present or absent."),
        Attribute::parameter("name", "The alias; by default, the title."),
        Attribute::property(
            "recipient",
            "Where the mail goes: one address, file or |command, or an array of them.",
        ),
        Attribute::property("file", "A file that lists the recipients, in place of recipient."),
        Attribute::property(
            "target",
            "The file. Default: /etc/aliases. An entry that is missing there is moved from \
             /etc/aliases or another target.",
        ),
    ],
    providers: &[("aliases", "Edits the file. Other lines stay as they are.")],
    differences: &[
        "An entry may go on over indented lines. Ruby cannot read such a file.",
        "file replaces an entry's recipients. Ruby reports the entry as in sync.",
        "A recipient that is given in quotes is written in one pair of them. Ruby adds a second.",
    ],
    instances: Some(|cx| ALIASES.instances(cx)),
    inseparable: &["mailalias"],
    ..Type::new("mailalias", parse)
};

static ALIASES: Targeted = Targeted {
    format: Format { outlives: is_blank_or_comment, ..Format::new("mailalias", read, write) },
    usual: "/etc/aliases",
    new_mode: 0o600,
};

const INCLUDE: &str = ":include:";

struct Alias;

fn read(first: &str, rest: &[&str]) -> (usize, Option<Record>) {
    let Some((name, start)) = split_unquoted(first, |it| it == ':')
        .next()
        .and_then(|name| Some((name, first.get(name.len() + 1..)?)))
        .filter(|_| !is_blank_or_comment(first))
    else {
        return (1, None);
    };
    // Comments may stand between an entry's lines, but those after its last are not part of it.
    let within = rest
        .iter()
        .take_while(|line| is_blank_or_comment(line) || line.starts_with(is_space))
        .count();
    let more = rest[..within]
        .iter()
        .rposition(|line| !is_blank_or_comment(line))
        .map_or(0, |last| last + 1);
    let lines = [start]
        .into_iter()
        .chain(rest[..more].iter().copied().filter(|line| !is_blank_or_comment(line)));
    let value = lines.map(str::trim_ascii).collect::<Vec<_>>().join(" ");
    let recipients: Vec<_> = split_unquoted(&value, |it| it == ',')
        .map(str::trim_ascii)
        .filter(|it| !it.is_empty())
        .collect();
    let record = Record::new(name.trim_ascii());
    let record = match recipients[..] {
        [only] if only.starts_with(INCLUDE) => {
            record.with("file", only[INCLUDE.len()..].trim_ascii())
        }
        _ => record.with("recipient", Value::array(recipients.into_iter().map(unquoted))),
    };
    (1 + more, Some(record))
}

fn unquoted(recipient: &str) -> &str {
    let within = |quote: char| recipient.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).unwrap_or(recipient)
}

fn write(record: &Record, old: &[&str]) -> Result<Vec<String>> {
    let quoted = |recipient: String| {
        let is_plain = recipient.chars().all(|it| is_word(it) || "-+@.".contains(it));
        if is_plain { recipient } else { format!("\"{recipient}\"") }
    };
    let recipients: Vec<_> = record.list("recipient").into_iter().map(quoted).collect();
    let value = match record.text("file") {
        Some(file) => format!("{INCLUDE} {file}"),
        None if recipients.is_empty() => fail!("it needs a recipient or a file"),
        None => recipients.join(","),
    };
    let comments =
        old.iter().filter(|line| is_blank_or_comment(line)).map(|line| (*line).to_owned());
    Ok(comments.chain([format!("{}: {value}", record.name)]).collect())
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    if declaration.has("recipient") && !declaration.get("file").items().is_empty() {
        fail!("You cannot specify both a recipient and a file");
    }
    let mut wishes = Wishes::of(declaration);
    if !declaration.get("recipient").items().is_empty() {
        wishes.list("recipient", &|text| Ok(unquoted(text).into()))?;
    }
    wishes.single("file", &|text| {
        if text.starts_with('/') { Ok(text.into()) } else { Err("it must be a full path") }
    })?;
    Managed::parse(&TYPE, Box::new(Alias), declaration.namevar("name"), wishes)
}

impl Kind for Alias {
    fn format(&self) -> &'static Format {
        &ALIASES.format
    }

    fn home(&self, cx: &Context) -> Result<Box<dyn Store>> {
        Ok(ALIASES.home(cx))
    }

    fn others(&self, cx: &Context) -> Result<Rc<Others>> {
        ALIASES.others(cx)
    }

    fn set(&self, record: &mut Record, field: &'static str, value: Value) {
        record.set(if field == "file" { "recipient" } else { "file" }, Value::Undef);
        record.set(field, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::records::testing;

    const ENTRIES: [&str; 4] = [
        "root :a@b,  c\n",
        "list: :include: /etc/list\n",
        "\"odd: name\": \"|/bin/x a,b\"\n",
        "long: a,\n\tb,\n c\n",
    ];

    #[test]
    fn entries_round_trip() {
        testing::round_trips(&ALIASES.format, &ENTRIES);
        testing::survives_damage(&ALIASES.format, &ENTRIES);
    }

    #[test]
    fn quotes_and_indented_lines_are_understood() {
        let records = testing::records(&ALIASES.format, &ENTRIES.concat());
        assert_eq!(records[1].text("file").unwrap(), "/etc/list");
        assert_eq!(records[2].list("recipient"), ["|/bin/x a,b"]);
        assert_eq!(records[3].list("recipient"), ["a", "b", "c"]);
    }

    #[test]
    fn a_comment_inside_an_entry_is_kept() {
        let edited = testing::edited(&ALIASES.format, "a: b,\n# why\n c\n# next\n", |it| {
            it.with("recipient", "d")
        });
        assert_eq!(edited, "# why\na: d\n# next\n");
    }
}
