//! What a resource can see and use at its turn.

use std::borrow::Cow;
use std::fmt::Display;
use std::rc::Rc;

use super::{Catalog, Declaration, Host, ResourceId};
use crate::base::error::Result;
use crate::log::{self, Level};
use crate::value::Value;

/// The containers around a resource, outermost first, as in `/Stage[main]/Apache`.
pub type Path = Rc<[Rc<str>]>;

pub struct Context<'a> {
    pub host: &'a Host<'a>,
    pub catalog: &'a Catalog,
    pub declaration: &'a Declaration,
    pub path: &'a [Rc<str>],
    /// The resource's `loglevel`.
    pub level: Level,
    /// Whether this resource's changes are only to be shown, by its own `noop` or by the run's.
    pub noop: bool,
}

impl Context<'_> {
    /// Such as `os.family`; undef if there is none.
    pub fn fact(&self, path: &str) -> &Value {
        self.host.facts.facts().dig(path)
    }

    /// Another resource of the catalog, with its Deferred values resolved even if its own turn is
    /// still to come.
    pub fn resolved(&self, id: ResourceId) -> Result<Cow<'_, Declaration>> {
        let mut declaration = Cow::Borrowed(&self.catalog[id]);
        if declaration.has_deferred() {
            self.host.resolve_deferred(declaration.to_mut())?;
        }
        Ok(declaration)
    }

    /// [`Self::resolved`], with only these parameters, so that no other has to be ready yet.
    pub fn resolved_part(&self, id: ResourceId, names: &[&str]) -> Result<Declaration> {
        let mut declaration = self.catalog[id].clone();
        declaration.parameters.retain(|(name, _)| names.contains(name));
        self.host.resolve_deferred(&mut declaration)?;
        Ok(declaration)
    }

    /// Logs as `/Stage[main]/Main/File[/a]: message`.
    pub fn log(&self, level: Level, message: impl Display) {
        self.log_at(level, None, message);
    }

    /// Logs as `/Stage[main]/Main/File[/a]/content: message`.
    pub fn log_about(&self, attribute: &str, level: Level, message: impl Display) {
        self.log_at(level, Some(attribute), message);
    }

    fn log_at(&self, level: Level, attribute: Option<&str>, message: impl Display) {
        log::write(
            level,
            || Some((self.source(attribute), self.declaration.origin.clone())),
            message,
        );
    }

    fn source(&self, attribute: Option<&str>) -> String {
        let mut parts = vec![""];
        parts.extend(self.path.iter().map(|container| &**container));
        parts.push(&self.declaration.reference);
        parts.extend(attribute);
        parts.join("/")
    }
}
