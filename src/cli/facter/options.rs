//! Facter's command line.

use std::collections::VecDeque;
use std::path::{self, PathBuf};

use super::formats::Format;
use crate::base::error::{Doing, Result, fail};
use crate::facts::{Blocklist, Config};
use crate::log::{Color, Level};
use crate::value::Value;

const LETTERS: [(char, &str); 9] = [
    ('c', "config"),
    ('d', "debug"),
    ('h', "help"),
    ('j', "json"),
    ('l', "log-level"),
    ('p', "puppet"),
    ('t', "timing"),
    ('v', "version"),
    ('y', "yaml"),
];

/// poppet has no cache, no backtraces and no timings. Most of the rest say what is so by default.
const WITHOUT_EFFECT: &str = "http-debug no-cache no-debug no-hocon no-http-debug no-json \
                              no-puppet no-sequential no-strict no-timing no-trace no-verbose \
                              no-yaml sequential timing trace";

const CONFLICTS: [(&str, &str); 6] = [
    ("color", "no-color"),
    ("custom-dir", "no-custom-facts no-ruby"),
    ("json", "no-json yaml hocon"),
    ("no-external-facts", "external-dir"),
    ("puppet", "no-puppet no-ruby no-custom-facts"),
    ("yaml", "no-yaml hocon"),
];

#[derive(Clone, Copy)]
pub enum Action {
    Query,
    Help,
    Version,
    ListGroups,
}

pub struct Options {
    pub action: Action,
    /// Each only once.
    pub queries: Vec<String>,
    pub format: Format,
    pub config: Option<PathBuf>,
    pub with_puppet: bool,
    pub is_strict: bool,
    pub log_level: Option<String>,
    pub color: Color,
    external_directories: Vec<PathBuf>,
    custom_directories: Vec<PathBuf>,
    /// The long names of all that were given.
    given: Vec<String>,
}

impl Options {
    pub fn parse(mut words: VecDeque<String>) -> Result<Self> {
        let mut options = Self {
            action: Action::Query,
            queries: Vec::new(),
            format: Format::Text,
            config: None,
            with_puppet: false,
            is_strict: false,
            log_level: None,
            color: Color::Auto,
            external_directories: Vec::new(),
            custom_directories: Vec::new(),
            given: Vec::new(),
        };
        match words.front().map(String::as_str) {
            Some("help") => options.action = Action::Help,
            Some("version") => options.action = Action::Version,
            _ => {}
        }
        // As for poppet's own commands, this outweighs a bad flag.
        if words.iter().take_while(|word| *word != "--").any(|word| word == "--help") {
            return Ok(Self { action: Action::Help, ..options });
        }
        while let Some(word) = words.pop_front() {
            if word == "--" {
                words.drain(..).for_each(|query| options.ask(query));
            } else if word.len() < 2 || !word.starts_with('-') {
                options.ask(word);
            } else {
                options.take_flag(&word, &mut words)?;
            }
        }
        for (one, others) in CONFLICTS.iter().filter(|(one, _)| options.has(one)) {
            if let Some(other) = others.split(' ').find(|other| options.has(other)) {
                fail!("--{one} and --{other} options conflict: please specify only one.");
            }
        }
        Ok(options)
    }

    fn ask(&mut self, query: String) {
        if !self.queries.contains(&query) {
            self.queries.push(query);
        }
    }

    fn has(&self, name: &str) -> bool {
        self.given.iter().any(|given| given == name)
    }

    fn take_flag(&mut self, word: &str, following: &mut VecDeque<String>) -> Result<()> {
        let (flag, attached) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        if let Some(name) = flag.strip_prefix("--") {
            return self.give(name.replace('_', "-"), attached, following);
        }
        for letter in flag[1..].chars() {
            let Some((_, name)) = LETTERS.iter().find(|(known, _)| *known == letter) else {
                fail!("unrecognised option '{flag}'; see facter --help");
            };
            self.give((*name).to_owned(), attached, following)?;
        }
        Ok(())
    }

    fn give(
        &mut self,
        name: String,
        attached: Option<&str>,
        following: &mut VecDeque<String>,
    ) -> Result<()> {
        let takes_value = ["config", "custom-dir", "external-dir", "log-level"].contains(&&*name);
        let value = match attached {
            Some(value) if takes_value => Some(value.to_owned()),
            Some(_) => fail!("The flag --{name} takes no value"),
            None if takes_value => following.pop_front_if(|next| !next.starts_with('-')),
            None => Some(String::new()),
        };
        let Some(value) = value else { fail!("The flag --{name} needs a value") };
        let directory = || path::absolute(&value).doing(|| format!("Could not use --{name}"));
        match name.as_str() {
            "help" | "man" => self.action = Action::Help,
            "version" => self.action = Action::Version,
            "list-block-groups" | "list-cache-groups" => self.action = Action::ListGroups,
            "json" => self.format = Format::Json,
            "yaml" => self.format = Format::Yaml,
            "hocon" => self.format = Format::Hocon,
            "config" => self.config = Some(value.into()),
            "custom-dir" => self.custom_directories.push(directory()?),
            "external-dir" => self.external_directories.push(directory()?),
            "puppet" => self.with_puppet = true,
            "strict" => self.is_strict = true,
            "log-level" => self.log_level = Some(value),
            "debug" => self.log_level = Some("debug".into()),
            "verbose" => self.log_level = Some("info".into()),
            "color" => self.color = Color::Always,
            "no-color" => self.color = Color::None,
            // `override_file` looks for these.
            "no-block" | "no-custom-facts" | "no-external-facts" | "no-ruby" | "no-show-legacy"
            | "show-legacy" => {}
            other if WITHOUT_EFFECT.split(' ').any(|known| known == other) => {}
            _ => fail!("unrecognised option '--{name}'; see facter --help"),
        }
        self.given.push(name);
        Ok(())
    }

    pub fn override_file(&self, config: &mut Config) -> Result<()> {
        if self.has("external-dir") {
            config.external_directories = self.external_directories.clone();
            config.no_external_facts = false;
        }
        if self.has("custom-dir") {
            config.custom_directories = self.custom_directories.clone();
        }
        if self.has("custom-dir") || self.with_puppet {
            (config.no_custom_facts, config.no_ruby) = (false, false);
        }
        if self.has("show-legacy") || self.has("no-show-legacy") {
            config.show_legacy = Some(self.has("show-legacy"));
        }
        if self.has("no-block") {
            config.blocklist = Blocklist::default();
        }
        config.no_external_facts |= self.has("no-external-facts");
        config.no_ruby |= self.has("no-ruby");
        config.no_custom_facts |= self.has("no-custom-facts") || config.no_ruby;
        if config.no_ruby {
            config.blocklist.add("ruby", &Value::Undef)?;
        }
        Ok(())
    }
}

pub fn level(name: &str) -> Result<Level> {
    Ok(match name.to_lowercase().as_str() {
        "trace" | "debug" => Level::Debug,
        "info" => Level::Info,
        "warn" => Level::Warning,
        "error" => Level::Err,
        "fatal" | "none" => Level::Crit,
        _ => fail!("The log level '{name}' is not none, trace, debug, info, warn, error or fatal"),
    })
}
