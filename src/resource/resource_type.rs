//! What the engine and the commands may ask of a resource type, however it came to be known.

use super::{Catalog, Context, Declaration, Resource};
use crate::base::error::{Result, fail};

/// A built-in type answers from its [`super::Type`] table. One that is learned during the run
/// answers from what it learned, and interns its names, as a catalog does.
pub trait ResourceType {
    /// In lower case.
    fn name(&self) -> &str;

    /// A parameter that is not here fails its resource by name.
    fn attributes(&self) -> &[Attribute];

    /// Checks the parameters without looking at the host. An error stops the whole run before any
    /// change, as in Puppet, unless [`crate::base::error::Error::is_confined`], which fails this
    /// resource alone.
    ///
    /// `catalog` has the resources before this one. A declaration that still has a Deferred value
    /// is parsed again at its turn, and until then has only to tell its relationships.
    fn parse(&self, declaration: &Declaration, catalog: &Catalog) -> Result<Box<dyn Resource>>;

    /// Whether [`Self::parse`] judges attributes and providers, so that the lists here only inform.
    fn judges_names(&self) -> bool {
        false
    }

    /// The types, this one among them, whose resources work on one file or table. Nothing else may
    /// apply some of those resources while this type applies the others.
    fn inseparable(&self) -> &'static [&'static str] {
        &[]
    }

    /// A look at a whole catalog before any of it is parsed, for a type that is inseparable. On an
    /// error the source takes all of its resources if it can; if not, the error is dropped.
    fn survey(&self, _cx: &Context, _declarations: &[Declaration]) -> Result<()> {
        Ok(())
    }

    /// Plain text; a blank line starts a paragraph.
    fn doc(&self) -> &str {
        ""
    }

    /// For a built-in type that stands in for a module's: the module, and the release followed.
    fn module(&self) -> Option<&str> {
        None
    }

    /// Each name with its description. A `provider` that is not here fails its resource by name.
    fn providers(&self) -> &[(&str, &str)] {
        &[]
    }

    /// Where it departs from the Ruby agent on purpose, for `poppet describe` and the manual.
    fn differences(&self) -> &[&str] {
        &[]
    }

    /// Whether events from `notify` and `subscribe` reach [`Resource::refresh`].
    fn is_refreshable(&self) -> bool {
        false
    }

    /// The name of the thing managed. Two resources cannot share it, and references may use it for
    /// the title.
    fn identity(&self, declaration: &Declaration) -> Option<String> {
        Some(declaration.namevar("name"))
    }

    /// Whether a parameter is used before the first resource's turn, so that a Deferred in it
    /// cannot wait for its own.
    fn needs_early(&self, _declaration: &Declaration, _parameter: &str) -> bool {
        false
    }

    /// The type of which this resource removes or takes over whatever the catalog does not name.
    fn sweeps(&self, _declaration: &Declaration) -> Option<String> {
        None
    }

    /// Whether logs and reports show the identity in place of the title.
    fn is_titled_by_identity(&self) -> bool {
        false
    }

    /// Whether [`Self::instances`] works.
    fn is_listable(&self) -> bool {
        false
    }

    /// What is on the host, for `resources { purge => true }` and `poppet resource TYPE`.
    fn instances(&self, _cx: &Context) -> Result<Vec<Declaration>> {
        cannot_list(self.name())
    }

    /// Whether `ensure => absent` removes the thing, which is how it is purged.
    fn can_be_absent(&self) -> bool {
        self.attribute("ensure").is_some()
    }

    /// Whether [`Resource::observe`] runs the user's commands, so that merely showing a resource
    /// must not call it.
    fn observes_by_running(&self) -> bool {
        false
    }

    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes().iter().find(|attribute| attribute.name == name)
    }
}

pub(super) fn cannot_list(type_name: &str) -> Result<Vec<Declaration>> {
    fail!("Resources of type {type_name} cannot be listed; name one")
}

pub struct Attribute {
    pub name: &'static str,
    pub is_property: bool,
    pub doc: &'static str,
}

impl Attribute {
    /// Something on the host that can be observed and changed.
    pub const fn property(name: &'static str, doc: &'static str) -> Self {
        Self { name, is_property: true, doc }
    }

    /// Something that says how to manage the properties.
    pub const fn parameter(name: &'static str, doc: &'static str) -> Self {
        Self { name, is_property: false, doc }
    }
}

/// The parameters that every type has.
pub const METAPARAMETERS: [&str; 11] = [
    "alias",
    "audit",
    "before",
    "loglevel",
    "noop",
    "notify",
    "require",
    "schedule",
    "stage",
    "subscribe",
    "tag",
];
