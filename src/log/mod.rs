//! The log: where its lines go, and the copy that the report carries.

mod console;
mod destination;

use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;

pub use console::{Color, print, progress};
pub use destination::{Destination, FACILITIES};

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

pub type Tags = Rc<[&'static str]>;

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
    captured: Option<Vec<Entry>>,
}

thread_local! {
    static LOGGER: RefCell<Logger> =
        RefCell::new(Logger { level: Level::Notice, destinations: vec![Destination::console(Color::None)], captured: None });
}

pub fn configure(level: Level, destinations: Vec<Destination>) {
    LOGGER.with_borrow_mut(|logger| (logger.level, logger.destinations) = (level, destinations));
}

/// For log rotation. A file that cannot be opened again stays open as it was.
pub fn reopen() {
    let errors: Vec<_> = LOGGER.with_borrow_mut(|logger| {
        logger.destinations.iter_mut().filter_map(|it| it.reopen().err()).collect()
    });
    errors.into_iter().for_each(err);
}

/// Keeps a copy of each entry from now on, for the report.
pub fn start_capture() {
    LOGGER.with_borrow_mut(|logger| logger.captured = Some(Vec::new()));
}

pub fn end_capture() -> Vec<Entry> {
    LOGGER.with_borrow_mut(|logger| logger.captured.take()).unwrap_or_default()
}

/// Does some work without its notices, unless more than the usual was asked for.
pub fn quietly<T>(work: impl FnOnce() -> T) -> T {
    let swap =
        |level: Level| LOGGER.with_borrow_mut(|logger| std::mem::replace(&mut logger.level, level));
    let before = swap(Level::Warning);
    swap(if before == Level::Notice { Level::Warning } else { before });
    let result = work();
    swap(before);
    result
}

fn enabled(level: Level) -> bool {
    LOGGER.with_borrow(|logger| level >= logger.level)
}

pub fn write(
    level: Level,
    source: impl FnOnce() -> Option<(String, Origin)>,
    message: impl Display,
) {
    if !enabled(level) {
        return;
    }
    if crate::sys::signals::take_reopen_request() {
        reopen();
    }
    let (source, origin) = source().unzip();
    let entry = Entry {
        level,
        message: message.to_string(),
        source,
        origin: origin.unwrap_or_default(),
        time: Timestamp::now(),
    };
    LOGGER.with_borrow_mut(|logger| {
        logger.destinations.iter_mut().for_each(|destination| destination.write(&entry));
        if let Some(captured) = &mut logger.captured {
            captured.push(entry);
        }
    });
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
