//! Splitting the command line into settings, which any command takes, and the command's own words.
//! Puppet's spellings are accepted, so that existing scripts and units go on working.

mod options;

use std::collections::VecDeque;
use std::ffi::OsString;

use options::{Meaning, Takes};

use super::logging;
pub use super::logging::Voice;
use crate::base::error::{Error, Result, error, fail};
use crate::base::text::suggestion;
use crate::log::{self, Level};
use crate::settings::{self, Flag, Settings};

pub struct Arguments {
    pub flags: Vec<Flag>,
    pub own: Words,
    /// From `--verbose` or `--debug`.
    pub level: Option<Level>,
    /// The command's own options and their values, spelled in full, until it asks for them.
    options: pico_args::Arguments,
    /// Of the first bad flag. It waits, since `--help` outweighs it and `status` has its own code.
    refusal: Option<Error>,
}

/// The words that are neither flags nor their values.
#[derive(Default)]
pub struct Words(VecDeque<String>);

impl Words {
    pub fn subcommand(&mut self) -> Option<String> {
        self.0.pop_front()
    }

    fn command(&self) -> &str {
        self.0.front().map_or("", String::as_str)
    }
}

impl Arguments {
    pub fn split(words: impl Iterator<Item = OsString>) -> Result<Self> {
        let words = words.map(|word| {
            word.into_string().map_err(|word| error!("The argument {word:?} is not UTF-8"))
        });
        let mut words = words.collect::<Result<VecDeque<_>>>()?;
        let mut arguments = Self {
            flags: Vec::new(),
            own: Words::default(),
            level: None,
            options: pico_args::Arguments::from_vec(Vec::new()),
            refusal: None,
        };
        while let Some(word) = words.pop_front() {
            if word == "--" {
                arguments.own.0.append(&mut words);
            } else if word.len() < 2 || !word.starts_with('-') {
                arguments.own.0.push_back(word);
            } else if let Err(cause) = arguments.take_flag(&word, &mut words) {
                arguments.refusal.get_or_insert(cause);
            }
        }
        Ok(arguments)
    }

    fn take_flag(&mut self, word: &str, following: &mut VecDeque<String>) -> Result<()> {
        if word.starts_with("--") {
            let (name, attached) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (word, None),
            };
            let meaning = options::by_name(self.own.command(), name)?;
            return self.give(meaning.ok_or_else(|| self.unknown(name))?, attached, following);
        }
        // As in `-tv`, `-w60` and `-tw 60`.
        let mut letters = word[1..].chars();
        while let Some(letter) = letters.next() {
            let meaning = options::by_letter(self.own.command(), letter)?;
            let meaning = meaning.ok_or_else(|| self.unknown(word))?;
            let rest = letters.as_str();
            if rest.starts_with('=') || (meaning.takes_value() && !rest.is_empty()) {
                return self.give(meaning, Some(rest.strip_prefix('=').unwrap_or(rest)), following);
            }
            self.give(meaning, None, following)?;
        }
        Ok(())
    }

    fn unknown(&self, name: &str) -> Error {
        let known = options::all(self.own.command()).map(Meaning::spelling);
        error!("Unknown flag {name}{}", suggestion(name, known))
    }

    fn give(
        &mut self,
        meaning: Meaning,
        attached: Option<&str>,
        following: &mut VecDeque<String>,
    ) -> Result<()> {
        let mut value = attached.map(str::to_owned);
        if value.is_none() && meaning.takes_value() {
            value = following.pop_front_if(|next| !next.starts_with("--"));
            if value.is_none() {
                fail!("The flag {} needs a value", meaning.spelling());
            }
        }
        match (meaning, value) {
            (Meaning::Setting(name), value) => self.set(name, value.unwrap_or("true".into())),
            (Meaning::Negated(name), None) => self.set(name, "false".into()),
            (Meaning::Own(option), Some(word)) if option.takes == Takes::Words => {
                self.own.0.push_back(word);
                self.choose(option.name, None);
            }
            (Meaning::Own(option), value) if value.is_some() == meaning.takes_value() => {
                self.choose(option.name, value)
            }
            _ => fail!("The flag {} takes no value", meaning.spelling()),
        }
        Ok(())
    }

    fn choose(&mut self, option: &'static str, value: Option<String>) {
        match option {
            "--fqdn" => self.set("certname", value.unwrap_or_default()),
            "--verbose" => self.level = self.level.or(Some(Level::Info)),
            "--debug" => self.level = Some(Level::Debug),
            "--no-verbose" => self.level = self.level.filter(|level| *level != Level::Info),
            "--no-debug" => self.level = self.level.filter(|level| *level != Level::Debug),
            "--no-genconfig" | "--no-genmanifest" => {}
            _ => {
                let mut words = self.options.clone().finish();
                words.push(option.into());
                words.extend(value.map(OsString::from));
                self.options = pico_args::Arguments::from_vec(words);
            }
        }
    }

    /// Of any setting but `logdest` that is given twice, the last counts.
    fn set(&mut self, name: &'static str, value: String) {
        match self.flags.iter_mut().find(|earlier| earlier.name == name) {
            Some(earlier) if name == "logdest" => earlier.value += &format!(",{value}"),
            _ => self.flags.push(Flag::new(name, value)),
        }
    }

    /// By its long name, however it was given.
    pub fn has(&mut self, name: &'static str) -> bool {
        // Each call takes one of them away.
        let mut is_given = false;
        while self.options.contains(name) {
            is_given = true;
        }
        is_given
    }

    pub fn value(&mut self, name: &'static str) -> Option<String> {
        // `split` has refused an option that lacks its value.
        self.options.values_from_str(name).ok()?.pop()
    }

    /// The words that are left. Any option that the command has not asked for is refused.
    pub fn rest(&mut self) -> Result<Vec<String>> {
        if let Some(refusal) = self.refusal.take() {
            return Err(refusal);
        }
        if let Some(name) = self.options.clone().finish().first() {
            let name = name.display();
            return Err(Error::unsupported(format_args!("{name} for this command")));
        }
        Ok(self.own.0.drain(..).collect())
    }

    pub fn finish(&mut self) -> Result<()> {
        if let Some(word) = self.rest()?.first() {
            fail!("Unexpected argument '{word}'; see --help");
        }
        Ok(())
    }

    /// Gives a setting a value that the user's own flags still override.
    pub fn imply(&mut self, name: &'static str, value: &str) {
        self.flags.insert(0, Flag::new(name, value));
    }

    /// Loads the settings, and logs as they and the kind of command say.
    pub fn configure(&self, section: &str, voice: Voice) -> Result<Settings> {
        let settings = Settings::load(&self.flags, section)?;
        settings::path::adopt(&settings);
        logging::configure(&settings, voice, self.level)?;
        settings.warnings().into_iter().for_each(log::warning);
        Ok(settings)
    }
}
