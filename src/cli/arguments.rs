//! Splitting the command line into settings, which any command takes, and the command's own words.

use std::ffi::OsString;

use crate::base::error::{Error, Result, error, fail};
use crate::base::text::suggestion;
use crate::log::{self, Color, Destination, Level};
use crate::settings::{self, Flag, Settings};
use crate::sys;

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
            let (name, attached) = word
                .split_once('=')
                .map_or((&*word, None), |(name, value)| (name, Some(value.to_owned())));
            let name = OTHER_SPELLINGS
                .iter()
                .find(|(other, _)| *other == name)
                .map_or(name, |(_, long)| long);
            let negated = name
                .strip_prefix("--no-")
                .and_then(setting_named)
                .filter(|name| settings::is_flag(name) && attached.is_none());
            let flag = match (name, negated, name.strip_prefix("--").and_then(setting_named)) {
                ("--verbose" | "--debug" | "-d", ..) => {
                    level = Some(if name == "--verbose" {
                        level.unwrap_or(Level::Info)
                    } else {
                        Level::Debug
                    });
                    continue;
                }
                ("--no-verbose" | "--no-debug", ..) => {
                    level.take_if(|level| (*level == Level::Debug) == (name == "--no-debug"));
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
            match flags
                .iter_mut()
                .find(|earlier| earlier.name == "logdest" && flag.name == "logdest")
            {
                Some(earlier) => earlier.value += &format!(",{}", flag.value),
                None => flags.push(flag),
            }
        }
        Ok(Self { flags, own: pico_args::Arguments::from_vec(own), level, asked: Vec::new() })
    }

    pub fn has(&mut self, name: &'static str) -> bool {
        self.asked.push(name);
        std::iter::from_fn(|| self.own.contains(name).then_some(())).count() > 0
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
        self.rest()?
            .first()
            .map_or(Ok(()), |word| Err(error!("Unexpected argument '{word}'; see --help")))
    }

    /// Gives a setting a value that the user's own flags still override.
    pub fn imply(&mut self, name: &'static str, value: &str) {
        self.flags.insert(0, Flag::new(name, value));
    }

    /// Loads the settings, and logs as they and the kind of command say.
    pub fn configure(&self, section: &str, voice: Voice) -> Result<Settings> {
        let settings = Settings::load(&self.flags, section)?;
        let console = |from: Level, all_to_stderr: bool| Destination::Console {
            color: settings.color,
            from,
            all_to_stderr,
        };
        let syslog = || Destination::Syslog { facility: settings.syslogfacility.0 };
        let named =
            settings.logdest.iter().filter(|_| voice != Voice::Answer).map(|name| {
                match name.as_str() {
                    "console" => Ok(console(Level::Debug, false)),
                    name if sys::syslog::NAMES.contains(&name) => Ok(syslog()),
                    path if path.contains(['/', '\\', '.']) => Destination::file(path.as_ref()),
                    other => Err(error!(
                        "logdest '{other}' is not console, syslog or a file's path{}",
                        suggestion(other, ["console", "syslog"])
                    )),
                }
            });
        let mut destinations = named.collect::<Result<Vec<_>>>()?;
        let is_named = !destinations.is_empty();
        let has_syslog = destinations
            .iter()
            .any(|destination| matches!(destination, Destination::Syslog { .. }));
        if (voice == Voice::Unattended && !is_named) || (voice == Voice::Service && !has_syslog) {
            destinations.push(syslog());
        }
        if !destinations
            .iter()
            .any(|destination| matches!(destination, Destination::Console { .. }))
        {
            destinations.push(match voice {
                Voice::Answer => console(Level::Debug, true),
                _ if self.level.is_some() || (voice == Voice::Attended && !is_named) => {
                    console(Level::Debug, false)
                }
                _ => console(Level::Warning, true),
            });
        }
        log::configure(
            self.level.map_or(settings.log_level, |level| level.min(settings.log_level)),
            destinations,
        );
        settings.warnings().into_iter().for_each(log::warning);
        Ok(settings)
    }
}

/// How a command logs when `logdest` does not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    /// To syslog; only trouble reaches standard error, which cron mails.
    Unattended,
    /// Always to the Event Log too.
    Service,
    Attended,
    /// To standard error, because standard output is for the answer.
    Answer,
}

/// `-tv` as `-t -v`.
fn unbundled(word: String) -> Vec<String> {
    match word.strip_prefix('-').filter(|letters| {
        letters.len() > 1 && letters.chars().all(|letter| "tovdD".contains(letter))
    }) {
        Some(letters) => letters.chars().map(|letter| format!("-{letter}")).collect(),
        None => vec![word],
    }
}

pub fn log_to_console() {
    log::configure(Level::Notice, vec![Destination::console(Color::Auto)]);
}
