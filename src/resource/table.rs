//! The table by which a built-in type describes itself. Being plain data, it also makes the type's
//! part of the manual, which therefore cannot go stale.

use super::resource_type::cannot_list;
use super::{Attribute, Catalog, Context, Declaration, Resource, ResourceType};
use crate::base::error::Result;

type Parse = fn(&Declaration) -> Result<Box<dyn Resource>>;
type Instances = fn(&Context) -> Result<Vec<Declaration>>;

/// Each field is explained at the method of [`ResourceType`] that it answers.
#[derive(Clone, Copy)]
pub struct Type {
    pub name: &'static str,
    pub doc: &'static str,
    pub module: Option<&'static str>,
    pub attributes: &'static [Attribute],
    pub providers: &'static [(&'static str, &'static str)],
    pub differences: &'static [&'static str],
    pub refreshable: bool,
    pub identity: fn(&Declaration) -> Option<String>,
    pub needs_early: fn(&Declaration, &str) -> bool,
    pub sweeps: fn(&Declaration) -> Option<String>,
    pub titled_by_identity: bool,
    pub parse: Parse,
    pub instances: Option<Instances>,
    /// False for a type whose `ensure` has no `absent`, as a service's has not.
    pub can_be_absent: bool,
    pub observes_by_running: bool,
    pub inseparable: &'static [&'static str],
    pub survey: fn(&Context, &[Declaration]) -> Result<()>,
}

impl Type {
    /// The usual [`Type::identity`].
    pub const BY_NAME: fn(&Declaration) -> Option<String> =
        |declaration| Some(declaration.namevar("name"));

    /// The start of a table: `Type { doc: "…", ..Type::new("name", parse) }`.
    pub const fn new(name: &'static str, parse: Parse) -> Self {
        Self {
            name,
            doc: "",
            module: None,
            attributes: &[],
            providers: &[],
            differences: &[],
            refreshable: false,
            identity: Self::BY_NAME,
            needs_early: |_, _| false,
            sweeps: |_| None,
            titled_by_identity: false,
            parse,
            instances: None,
            can_be_absent: true,
            observes_by_running: false,
            inseparable: &[],
            survey: |_, _| Ok(()),
        }
    }
}

/// Passes for a path, a command and any text. A resource that is parsed with it is never applied.
const STAND_IN: &str = "/deferred";

impl ResourceType for Type {
    fn name(&self) -> &str {
        self.name
    }

    fn attributes(&self) -> &[Attribute] {
        self.attributes
    }

    fn parse(&self, declaration: &Declaration, _: &Catalog) -> Result<Box<dyn Resource>> {
        if !declaration.has_deferred() {
            return (self.parse)(declaration);
        }
        // A type may not do without one of the missing values, as a file_line needs its line, and
        // its relationships must not be lost for that.
        let known = declaration.known_so_far();
        let mut with_all = known.clone();
        let mut parsed = (self.parse)(&known);
        for &(name, _) in declaration.parameters.iter().filter(|(name, _)| !known.has(name)) {
            with_all.set(name, STAND_IN.into());
            parsed = parsed.or_else(|_| (self.parse)(&known.clone().with(name, STAND_IN)));
        }
        parsed.or_else(|_| (self.parse)(&with_all))
    }

    fn inseparable(&self) -> &'static [&'static str] {
        self.inseparable
    }

    fn survey(&self, cx: &Context, declarations: &[Declaration]) -> Result<()> {
        (self.survey)(cx, declarations)
    }

    fn doc(&self) -> &str {
        self.doc
    }

    fn module(&self) -> Option<&str> {
        self.module
    }

    fn providers(&self) -> &[(&str, &str)] {
        self.providers
    }

    fn differences(&self) -> &[&str] {
        self.differences
    }

    fn is_refreshable(&self) -> bool {
        self.refreshable
    }

    fn identity(&self, declaration: &Declaration) -> Option<String> {
        let identity = (self.identity)(declaration)?;
        let is_undecided = declaration.has_deferred()
            && (self.identity)(&declaration.known_so_far()).as_ref() != Some(&identity);
        if is_undecided { None } else { Some(identity) }
    }

    fn needs_early(&self, declaration: &Declaration, parameter: &str) -> bool {
        (self.needs_early)(declaration, parameter)
    }

    fn sweeps(&self, declaration: &Declaration) -> Option<String> {
        (self.sweeps)(declaration)
    }

    fn is_titled_by_identity(&self) -> bool {
        self.titled_by_identity
    }

    fn is_listable(&self) -> bool {
        self.instances.is_some()
    }

    fn instances(&self, cx: &Context) -> Result<Vec<Declaration>> {
        match self.instances {
            Some(list) => list(cx),
            None => cannot_list(self.name),
        }
    }

    fn can_be_absent(&self) -> bool {
        self.can_be_absent && self.attribute("ensure").is_some()
    }

    fn observes_by_running(&self) -> bool {
        self.observes_by_running
    }
}
