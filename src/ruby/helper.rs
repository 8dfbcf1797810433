//! One helper process, spoken to in lines of JSON.
//!
//! Its code, the settings and every value go through its standard input, so that none of them is
//! ever in an argument or a file. It answers each request with any number of log entries, and then
//! one reply.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::request::Request;
use super::site::Site;
use super::wire::Received;
use crate::base::error::{Doing, Error, ErrorKind, Result, error, fail};
use crate::base::text::intern;
use crate::log::{self, Level, Origin};
use crate::process::{Command, Dialogue};
use crate::value::{self, Value};

const GREETING_TIME: Duration = Duration::from_secs(60);
const LOADER: &str =
    "require 'json'; JSON.parse($stdin.gets).each { |name, code| eval(code, binding, name) }";

macro_rules! sources {
    ($($name:literal),*) => {
        [$((concat!("poppet/", $name), include_str!(concat!("helper/", $name)))),*]
    };
}

/// In the order of loading.
static SOURCES: &[(&str, &str)] = &sources![
    "channel.rb",
    "wire.rb",
    "library.rb",
    "facts.rb",
    "build.rb",
    "backlog.rb",
    "mirror.rb",
    "changes.rb",
    "planning.rb",
    "turn.rb",
    "types.rb",
    "language.rb",
    "restraint.rb",
    "agent.rb",
    "main.rb"
];

pub(super) struct Helper {
    program: PathBuf,
    dialogue: Dialogue,
    /// What it is at, while it gathers facts.
    pub step: Option<Step>,
}

/// Loading a file of facts, or resolving one fact.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub file: PathBuf,
    pub fact: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Log(LogEntry),
    Step(Option<Step>),
    Reply(Reply),
}

#[derive(Deserialize)]
pub(super) struct Reply {
    /// Only the one who asked knows its shape.
    value: Option<Box<RawValue>>,
    error: Option<String>,
    #[serde(default)]
    is_unprepared: bool,
    #[serde(default)]
    pub amendments: Vec<Received>,
    #[serde(default)]
    pub removals: Vec<String>,
    #[serde(default)]
    pub ends_run: bool,
}

impl Reply {
    pub fn decode<T: DeserializeOwned>(self) -> Result<Option<T>> {
        let Some(json) = self.into_result()? else { return Ok(None) };
        value::from_json(json.get()).map(Some).map_err(|_| confined(unreadable()))
    }

    fn into_result(self) -> Result<Option<Box<RawValue>>> {
        match self.error {
            Some(message) if self.is_unprepared => Err(Error::of(ErrorKind::Unprepared, message)),
            Some(message) => Err(Error::new(message)),
            None => Ok(self.value),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct LogEntry {
    level: String,
    pub message: String,
    source: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    file: Option<String>,
    line: Option<u32>,
}

impl LogEntry {
    pub fn level(&self) -> Level {
        let known = Level::NAMES.iter().find(|(name, _)| *name == self.level);
        known.map_or(Level::Notice, |(_, level)| *level)
    }

    pub fn write(self) {
        let mut level = self.level();
        // A fact that fails does not fail the run, so it is no error.
        if self.source.as_deref() == Some("Facter") {
            level = level.min(Level::Warning);
        }
        let origin = || Origin {
            tags: self.tags.iter().map(|tag| intern(tag)).collect(),
            file: self.file.as_deref().map(intern),
            line: self.line,
        };
        log::write(level, || Some((self.source.clone()?, origin())), &self.message);
    }
}

impl Helper {
    /// With the first Ruby that has Puppet's library. The error says why there is none, in words
    /// that can follow "since".
    pub fn start(site: &Site) -> Result<Self> {
        if site.is_ruby_off() {
            fail!("Ruby is turned off");
        }
        let mut refusal = None;
        for program in site.rubies() {
            match Self::start_with(&program) {
                Err(cause) if cause.kind() != ErrorKind::Stopped => {
                    refusal.get_or_insert(error!("{} cannot be used: {cause}", program.display()));
                }
                started => return started,
            }
        }
        Err(refusal.unwrap_or_else(|| error!("this host has no Ruby")))
    }

    fn start_with(program: &Path) -> Result<Self> {
        let mut command = Command::new(program).args(["-e", LOADER]).keep_locale();
        // The Ruby agent has these itself, and withholds them only from its commands.
        for name in ["HOME", "USER", "LOGNAME"] {
            if let Some(value) = std::env::var_os(name) {
                command = command.env(name, value);
            }
        }
        let dialogue = command.converse("Ruby")?;
        let mut helper = Self { program: program.to_owned(), dialogue, step: None };
        let sources = Value::hash(SOURCES.iter().map(|&(name, code)| (name, code.into())));
        let line = serde_json::to_vec(&sources)?;
        helper.exchange(line, Some(GREETING_TIME), &mut as_it_is)?.into_result()?;
        Ok(helper)
    }

    /// Once the plugins are in place.
    pub fn set_up(&mut self, site: &Site) -> Result<()> {
        log::debug(format_args!("Using the Ruby at {}", self.program.display()));
        self.tell(&Request::SetUp(site.setup())).doing(|| "Ruby could not load Facter")
    }

    /// For a request with no result.
    pub fn tell(&mut self, request: &Request) -> Result<()> {
        self.ask(request, None, &mut as_it_is)?.into_result().map(drop)
    }

    /// After an error the helper has ended. `step_time` is how long each [`Step`] may take.
    pub fn ask(
        &mut self,
        request: &Request,
        step_time: Option<Duration>,
        on_log: &mut dyn FnMut(LogEntry, Option<&Step>),
    ) -> Result<Reply> {
        self.exchange(serde_json::to_vec(request)?, step_time, on_log).map_err(confined)
    }

    fn exchange(
        &mut self,
        line: Vec<u8>,
        step_time: Option<Duration>,
        on_log: &mut dyn FnMut(LogEntry, Option<&Step>),
    ) -> Result<Reply> {
        self.dialogue.say(line);
        self.dialogue.set_timer(step_time);
        loop {
            let line = self.dialogue.hear()?;
            match value::from_json(&line) {
                Ok(Message::Log(entry)) => on_log(entry, self.step.as_ref()),
                Ok(Message::Step(step)) => {
                    self.step = step;
                    self.dialogue.set_timer(step_time);
                }
                Ok(Message::Reply(reply)) => {
                    self.dialogue.set_at_work(false);
                    return Ok(reply);
                }
                Err(_) => {
                    self.dialogue.end();
                    return Err(unreadable());
                }
            }
        }
    }
}

/// The parser's own words may quote a secret.
fn unreadable() -> Error {
    error!("Ruby gave an answer that cannot be read, or that nests too deeply")
}

fn as_it_is(entry: LogEntry, _: Option<&Step>) {
    entry.write();
}

/// That there is no helper is no fault of the catalog's.
pub(super) fn confined(cause: Error) -> Error {
    match cause.kind() {
        ErrorKind::Stopped => cause,
        _ => Error::of(ErrorKind::Crashed, cause.to_string()),
    }
}
