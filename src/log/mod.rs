//! The log, and a command's output.
//!
//! As in any logging library, the level and the destinations belong to the process, so that any
//! code can log without being handed anything. A run's copy for its report is a [`Capture`], which
//! the run owns. Logging never fails, control characters in an entry never reach a terminal or a
//! log file as they are, and no entry shows a secret that the log has been told of.

mod capture;
mod console;
mod destination;

use std::fmt::Display;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, TryLockError};

pub use capture::Capture;
pub use console::{Color, print, print_bytes, progress};
pub use destination::{Destination, FACILITIES};

use crate::base::secrets::Secrets;
use crate::base::time::Timestamp;
use crate::value::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Debug,
    Info,
    #[default]
    Notice,
    Warning,
    Err,
    Alert,
    Emerg,
    Crit,
}

impl Level {
    pub const NAMES: [(&str, Self); 9] = [
        ("debug", Self::Debug),
        ("info", Self::Info),
        ("notice", Self::Notice),
        ("warning", Self::Warning),
        ("err", Self::Err),
        ("alert", Self::Alert),
        ("emerg", Self::Emerg),
        ("crit", Self::Crit),
        ("verbose", Self::Info),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

pub type Tags = Arc<[&'static str]>;

/// Where in the manifests something was declared.
#[derive(Clone, Default)]
pub struct Origin {
    pub tags: Tags,
    pub file: Option<&'static str>,
    pub line: Option<u32>,
}

#[derive(Clone)]
pub struct Entry {
    pub level: Level,
    pub message: String,
    /// The path of a resource or property; `None` for the agent itself.
    pub source: Option<String>,
    pub origin: Origin,
    pub time: Timestamp,
}

impl Entry {
    /// As a report or a JSON log has it.
    pub fn to_value(&self) -> Value {
        Value::hash([
            ("level", self.level.name().into()),
            ("message", (&self.message).into()),
            ("source", self.source.as_deref().unwrap_or("Puppet").into()),
            ("tags", Value::array([self.level.name()].iter().chain(&*self.origin.tags).copied())),
            ("time", self.time.iso().into()),
            ("file", self.origin.file.into()),
            ("line", self.origin.line.into()),
        ])
    }
}

struct Logger {
    level: Level,
    destinations: Vec<Destination>,
    taps: Vec<capture::Tap>,
    secrets: Secrets,
}

static LOGGER: LazyLock<Mutex<Logger>> = LazyLock::new(|| {
    let destinations = vec![Destination::console(Color::None)];
    Mutex::new(Logger {
        level: Level::Notice,
        destinations,
        taps: Vec::new(),
        secrets: Secrets::default(),
    })
});

fn logger() -> MutexGuard<'static, Logger> {
    lock(&LOGGER)
}

/// The panic hook logs, so after a panic within the log it would wait for itself. An abort leaves
/// the report to the supervising process.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    match mutex.try_lock() {
        Ok(guard) => guard,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) if std::thread::panicking() => std::process::abort(),
        Err(TryLockError::WouldBlock) => mutex.lock().unwrap_or_else(PoisonError::into_inner),
    }
}

pub fn configure(level: Level, destinations: Vec<Destination>) {
    let mut logger = logger();
    logger.level = level;
    logger.destinations = destinations;
}

/// From now on they are taken out of every entry.
pub fn conceal(secrets: Secrets) {
    logger().secrets.add_all(secrets);
}

/// For text that goes into a report by another way than the log.
pub fn without_secrets(text: String) -> String {
    logger().secrets.remove_from(text)
}

/// The lowest that is logged.
pub fn level() -> Level {
    logger().level
}

/// For log rotation. A file that cannot be opened again stays open as it was.
pub fn reopen() {
    let errors: Vec<_> =
        logger().destinations.iter_mut().filter_map(|it| it.reopen().err()).collect();
    errors.into_iter().for_each(err);
}

/// Does some work without its notices, unless more than the usual was asked for.
pub fn quietly<T>(work: impl FnOnce() -> T) -> T {
    if logger().level != Level::Notice {
        return work();
    }
    logger().level = Level::Warning;
    let result = work();
    logger().level = Level::Notice;
    result
}

/// Does some work whose errors are its result, and logs them only for --debug.
pub fn silently<T>(work: impl FnOnce() -> T) -> T {
    let usual = level();
    if usual != Level::Debug {
        logger().level = Level::Crit;
    }
    let result = work();
    logger().level = usual;
    result
}

/// `source` and `message` are worked out only if the entry is wanted.
pub fn write(
    level: Level,
    source: impl FnOnce() -> Option<(String, Origin)>,
    message: impl Display,
) {
    if level < logger().level {
        return;
    }
    if crate::sys::signals::take_reopen_request() {
        reopen();
    }
    let (source, origin) = source().unzip();
    let entry = Entry {
        level,
        message: without_secrets(message.to_string()),
        source,
        origin: origin.unwrap_or_default(),
        time: Timestamp::now(),
    };
    let mut logger = logger();
    for destination in &mut logger.destinations {
        destination.write(&entry);
    }
    for tap in &logger.taps {
        tap.send(&entry);
    }
}

pub fn at(level: Level, message: impl Display) {
    write(level, || None, message);
}

pub fn debug(message: impl Display) {
    at(Level::Debug, message);
}

pub fn info(message: impl Display) {
    at(Level::Info, message);
}

pub fn notice(message: impl Display) {
    at(Level::Notice, message);
}

pub fn warning(message: impl Display) {
    at(Level::Warning, message);
}

pub fn err(message: impl Display) {
    at(Level::Err, message);
}

/// Shows control characters instead of letting a terminal or a log reader obey them.
pub fn printable(text: &str, keep: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && !keep.contains(&c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown
}
