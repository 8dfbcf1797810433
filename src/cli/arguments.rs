//! Splitting the command line into settings, which any command takes, and the command's own words.
//! Puppet's spellings are accepted, so that existing scripts and units go on working.

use std::ffi::OsString;

use super::logging;
pub use super::logging::Voice;
use crate::base::error::{Error, Result, error, fail};
use crate::base::text::suggestion;
use crate::log::{self, Level};
use crate::settings::{self, Flag, Settings};

const OTHER_SPELLINGS: [(&str, &str); 8] = [
    ("--fqdn", "--certname"),
    ("-f", "--certname"),
    ("-o", "--onetime"),
    ("-D", "--daemonize"),
    ("-E", "--environment"),
    ("-l", "--logdest"),
    ("-w", "--waitforcert"),
    ("-v", "--verbose"),
];

pub struct Arguments {
    pub flags: Vec<Flag>,
    pub own: pico_args::Arguments,
    /// From `--verbose` or `--debug`.
    pub level: Option<Level>,
    /// The command's own options, once it has asked for them.
    asked: Vec<&'static str>,
}

impl From<pico_args::Error> for Error {
    fn from(cause: pico_args::Error) -> Self {
        error!("Could not parse application options: {cause}")
    }
}

fn usual_spelling(name: &str) -> &str {
    match OTHER_SPELLINGS.iter().find(|(other, _)| *other == name) {
        Some((_, usual)) => usual,
        None => name,
    }
}

fn setting_named(name: &str) -> Option<&'static str> {
    let name = name.replace('-', "_");
    settings::known_names().find(|known| *known == name)
}

impl Arguments {
    pub fn split(words: impl Iterator<Item = OsString>) -> Result<Self> {
        let words = words.map(|word| {
            word.into_string().map_err(|word| error!("The argument {word:?} is not UTF-8"))
        });
        let mut words =
            words.collect::<Result<Vec<_>>>()?.into_iter().flat_map(unbundled).peekable();
        let (mut flags, mut own, mut level) = (Vec::<Flag>::new(), Vec::new(), None);
        while let Some(word) = words.next() {
            let (name, attached) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => (word.as_str(), None),
            };
            let name = usual_spelling(name);
            let negated = name
                .strip_prefix("--no-")
                .and_then(setting_named)
                .filter(|name| settings::is_flag(name) && attached.is_none());
            let flag = match (name, negated, name.strip_prefix("--").and_then(setting_named)) {
                ("--verbose", ..) => {
                    level.get_or_insert(Level::Info);
                    continue;
                }
                ("--debug" | "-d", ..) => {
                    level = Some(Level::Debug);
                    continue;
                }
                ("--no-verbose" | "--no-debug", ..) => {
                    let undone = if name == "--no-debug" { Level::Debug } else { Level::Info };
                    level.take_if(|level| *level == undone);
                    continue;
                }
                (_, Some(name), _) => Flag::new(name, "false"),
                (_, _, Some(name)) if settings::is_flag(name) => {
                    Flag::new(name, attached.unwrap_or_else(|| "true".into()))
                }
                (_, _, Some(name)) => {
                    let value = attached.or_else(|| words.next_if(|next| !next.starts_with("--")));
                    Flag::new(name, value.ok_or_else(|| error!("The flag --{name} needs a value"))?)
                }
                _ => {
                    own.push(word.into());
                    continue;
                }
            };
            // Of any other setting that is given twice, the last counts.
            if flag.name == "logdest"
                && let Some(earlier) = flags.iter_mut().find(|earlier| earlier.name == "logdest")
            {
                earlier.value += &format!(",{}", flag.value);
            } else {
                flags.push(flag);
            }
        }
        Ok(Self { flags, own: pico_args::Arguments::from_vec(own), level, asked: Vec::new() })
    }

    pub fn has(&mut self, name: &'static str) -> bool {
        self.asked.push(name);
        // Each call takes one of them away.
        let mut is_given = false;
        while self.own.contains(name) {
            is_given = true;
        }
        is_given
    }

    pub fn value(&mut self, name: &'static str) -> Result<Option<String>> {
        self.asked.push(name);
        Ok(self.own.values_from_str(name)?.pop())
    }

    /// The words that are left. Any flag among them is unknown.
    pub fn rest(&mut self) -> Result<Vec<String>> {
        let own = std::mem::replace(&mut self.own, pico_args::Arguments::from_vec(Vec::new()));
        let words: Vec<_> =
            own.finish().iter().map(|word| word.to_string_lossy().into_owned()).collect();
        if let Some(unknown) = words.iter().find(|word| word.starts_with('-') && word.len() > 1) {
            let name = unknown.split('=').next().unwrap_or(unknown);
            let negations = settings::known_names()
                .filter(|name| settings::is_flag(name))
                .map(|name| format!("--no-{name}"));
            let own = self
                .asked
                .iter()
                .chain(&["--verbose", "--debug", "--help"])
                .map(ToString::to_string);
            let known =
                own.chain(settings::known_names().map(|name| format!("--{name}"))).chain(negations);
            fail!("Unknown flag {name}{}", suggestion(name, known));
        }
        Ok(words)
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

/// `-tv` as `-t -v`.
fn unbundled(word: String) -> Vec<String> {
    if let Some(letters) = word.strip_prefix('-')
        && letters.len() > 1
        && letters.chars().all(|letter| "tovdD".contains(letter))
    {
        return letters.chars().map(|letter| format!("-{letter}")).collect();
    }
    vec![word]
}
