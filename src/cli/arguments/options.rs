//! Each command's own options, and which option or setting a flag names.
//!
//! Ruby takes a flag in any letter case, with `-` or `_`, and with each of its words cut short. So
//! that a script goes on meaning the same, a short form is first matched against only the names
//! that Puppet has, those that poppet does not support included.

use crate::base::error::{Result, fail};
use crate::settings::{self, Since};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Value,
    /// The command's other words, or one after `=`.
    Words,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Own {
    /// With its dashes.
    pub name: &'static str,
    letter: Option<char>,
    pub takes: Takes,
    since: Since,
}

const fn switch(name: &'static str) -> Own {
    Own { name, letter: None, takes: Takes::Nothing, since: Since::Puppet7 }
}

const fn valued(name: &'static str) -> Own {
    Own { takes: Takes::Value, ..switch(name) }
}

impl Own {
    const fn or(self, letter: char) -> Self {
        Self { letter: Some(letter), ..self }
    }

    const fn since(self, since: Since) -> Self {
        Self { since, ..self }
    }
}

const EVERYWHERE: &[Own] = &[
    switch("--help").or('h'),
    switch("--version").or('V'),
    switch("--verbose").or('v').since(Since::Poppet),
    switch("--debug").or('d').since(Since::Poppet),
    switch("--no-verbose").since(Since::Poppet),
    switch("--no-debug").since(Since::Poppet),
    valued("--fqdn").or('f').since(Since::Poppet),
    valued("--configprint"),
    switch("--genconfig"),
    switch("--genmanifest"),
    switch("--no-genconfig"),
    switch("--no-genmanifest"),
];

/// Puppet has these for every command but `describe`.
const LOGGING: &[Own] = &[switch("--verbose"), switch("--debug")];

const AGENT: &[Own] = &[
    switch("--test").or('t'),
    switch("--detailed-exitcodes"),
    Own { takes: Takes::Words, ..switch("--disable") },
    switch("--enable"),
    switch("--fingerprint"),
    valued("--digest"),
    valued("--job-id"),
    valued("--fqdn"),
];

const APPLY: &[Own] = &[
    switch("--test").or('t'),
    switch("--detailed-exitcodes"),
    valued("--execute").or('e'),
    valued("--catalog").or('c'),
    switch("--loadclasses").or('L'),
    switch("--use-nodes"),
    switch("--parseonly"),
];

const CHECK: &[Own] = &[switch("--json"), valued("--catalog")];
const CONFIG: &[Own] = &[valued("--section"), valued("--render-as")];

const DESCRIBE: &[Own] = &[
    switch("--short").or('s'),
    switch("--list").or('l'),
    switch("--providers").or('p'),
    switch("--meta").or('m'),
];

const FACTS: &[Own] = &[
    switch("--show-legacy"),
    switch("--value-only"),
    valued("--render-as"),
    switch("--no-block"),
    switch("--no-cache"),
    switch("--timing"),
    valued("--config-file"),
    valued("--custom-dir"),
    valued("--external-dir"),
];

const FILEBUCKET: &[Own] = &[
    switch("--local").or('l'),
    switch("--remote").or('r'),
    valued("--bucket").or('b'),
    valued("--fromdate").or('f'),
    valued("--todate").or('t'),
];

const PLUGIN: &[Own] = &[valued("--render-as")];

const RESOURCE: &[Own] = &[
    switch("--to_yaml").or('y'),
    switch("--types").or('t'),
    switch("--fail").or('f').since(Since::Puppet8),
    switch("--edit").or('e'),
    valued("--param").or('p'),
];

const SSL: &[Own] = &[switch("--localca"), valued("--target")];
const STATUS: &[Own] = &[switch("--json"), switch("--prometheus")];

const LETTERS_OF_SETTINGS: [(char, &str); 5] = [
    ('o', "onetime"),
    ('D', "daemonize"),
    ('E', "environment"),
    ('l', "logdest"),
    ('w', "waitforcert"),
];

fn options_of(command: &str) -> impl Iterator<Item = &'static Own> {
    let own = match command {
        "agent" | "service" => AGENT,
        "apply" => APPLY,
        "check" => CHECK,
        "config" => CONFIG,
        "describe" => DESCRIBE,
        "facts" => FACTS,
        "filebucket" => FILEBUCKET,
        "plugin" => PLUGIN,
        "resource" => RESOURCE,
        "ssl" => SSL,
        "status" => STATUS,
        _ => &[],
    };
    own.iter().chain(if command == "describe" { &[] } else { LOGGING }).chain(EVERYWHERE)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Own(&'static Own),
    Setting(&'static str),
    /// `--no-` and a setting.
    Negated(&'static str),
}

impl Meaning {
    pub fn spelling(self) -> String {
        match self {
            Self::Own(option) => option.name.to_owned(),
            Self::Setting(name) => format!("--{name}"),
            Self::Negated(name) => format!("--no-{name}"),
        }
    }

    pub fn takes_value(self) -> bool {
        match self {
            Self::Own(option) => option.takes == Takes::Value,
            Self::Setting(name) => !settings::is_flag(name),
            Self::Negated(_) => false,
        }
    }

    fn since(self) -> Since {
        match self {
            Self::Own(option) => option.since,
            Self::Setting(name) | Self::Negated(name) => settings::since(name),
        }
    }
}

pub fn all(command: &str) -> impl Iterator<Item = Meaning> {
    let negated = settings::known_names().filter(|name| settings::is_flag(name));
    options_of(command)
        .map(Meaning::Own)
        .chain(settings::known_names().map(Meaning::Setting))
        .chain(negated.map(Meaning::Negated))
}

/// A letter that is no option's own stands for the long name that it begins.
pub fn by_letter(command: &str, letter: char) -> Result<Option<Meaning>> {
    if let Some(option) = options_of(command).find(|it| it.letter == Some(letter)) {
        return Ok(Some(Meaning::Own(option)));
    }
    match LETTERS_OF_SETTINGS.iter().find(|(known, _)| *known == letter) {
        Some((_, name)) => Ok(Some(Meaning::Setting(name))),
        None if (command, letter) == ("filebucket", 's') => Ok(Some(Meaning::Setting("server"))),
        None if letter.is_ascii_lowercase() => by_name(command, &format!("-{letter}")),
        None => Ok(None),
    }
}

/// `typed` has its dashes. An error says that it could be more than one flag.
pub fn by_name(command: &str, typed: &str) -> Result<Option<Meaning>> {
    let wanted = comparable(typed);
    if let Some(exact) = all(command).find(|it| comparable(&it.spelling()) == wanted) {
        return Ok(Some(exact));
    }
    let mut fitting: Vec<_> = all(command).map(|it| (comparable(&it.spelling()), it)).collect();
    fitting.retain(|(name, _)| is_short_for(&wanted, name));
    for newest in [Since::Puppet8, Since::Puppet7, Since::Poppet] {
        let known = || fitting.iter().filter(|(_, it)| it.since() <= newest);
        // `--serv` is `--server`, since all else that it fits begins with that.
        if let Some((_, meaning)) =
            known().find(|(name, _)| known().all(|(other, _)| other.starts_with(name)))
        {
            return Ok(Some(*meaning));
        }
    }
    if fitting.is_empty() {
        return Ok(None);
    }
    const MOST_SHOWN: usize = 6;
    let mut names: Vec<_> = fitting.iter().map(|(_, it)| it.spelling()).collect();
    names.sort();
    names.dedup();
    let more = if names.len() > MOST_SHOWN { " and more" } else { "" };
    names.truncate(MOST_SHOWN);
    fail!("The flag {typed} is ambiguous: it could be {}{more}", names.join(", "))
}

fn comparable(flag: &str) -> String {
    let name = flag.strip_prefix("--").or(flag.strip_prefix('-')).unwrap_or(flag);
    name.to_ascii_lowercase().replace('_', "-")
}

fn is_short_for(short: &str, name: &str) -> bool {
    let mut words = name.split('-');
    let begins_next = |part| words.next().is_some_and(|word| word.starts_with(part));
    !short.is_empty() && short.split('-').all(begins_next)
}
