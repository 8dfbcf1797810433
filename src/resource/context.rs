//! What a resource can see and use at its turn.

use std::cell::LazyCell;
use std::fmt::Display;
use std::rc::Rc;

use super::{Catalog, Declaration, FileServer, Views};
use crate::catalog::Inlined;
use crate::log::{self, Level};
use crate::settings::Settings;
use crate::value::Value;

/// The containers around a resource, outermost first, as in `/Stage[main]/Apache`.
pub type Path = Rc<[Rc<str>]>;

/// Lets facts be gathered only when something asks for one.
pub trait FactSource {
    fn facts(&self) -> &Value;
}

impl<F: FnOnce() -> Value> FactSource for LazyCell<Value, F> {
    fn facts(&self) -> &Value {
        self
    }
}

impl FactSource for Value {
    fn facts(&self) -> &Value {
        self
    }
}

/// The same for every resource of a run.
pub struct Host<'a> {
    pub settings: &'a Settings,
    pub environment: &'a str,
    pub facts: &'a dyn FactSource,
    pub files: &'a dyn FileServer,
    pub inlined: &'a Inlined,
    pub views: Views,
}

pub struct Context<'a> {
    pub host: &'a Host<'a>,
    pub catalog: &'a Catalog,
    pub declaration: &'a Declaration,
    pub path: &'a [Rc<str>],
    /// The resource's `loglevel`.
    pub level: Level,
}

impl Context<'_> {
    /// Such as `os.family`; undef if there is none.
    pub fn fact(&self, path: &str) -> &Value {
        self.host.facts.facts().dig(path)
    }

    /// Logs as `/Stage[main]/Main/File[/a]: message`.
    pub fn log(&self, level: Level, message: impl Display) {
        self.log_at(level, &[], message);
    }

    /// Logs as `/Stage[main]/Main/File[/a]/content: message`.
    pub fn log_about(&self, attribute: &str, level: Level, message: impl Display) {
        self.log_at(level, &[attribute], message);
    }

    fn log_at(&self, level: Level, attribute: &[&str], message: impl Display) {
        let source = || {
            let parts = self
                .path
                .iter()
                .chain([&self.declaration.reference])
                .map(|part| &**part)
                .chain(attribute.iter().copied());
            Some((parts.flat_map(|part| ["/", part]).collect(), self.declaration.origin.clone()))
        };
        log::write(level, source, message);
    }
}
