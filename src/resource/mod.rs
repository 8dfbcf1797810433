//! The contract between the engine and the resource types.
//!
//! A type says what is, what should be, and how to change one property. The engine alone owns
//! order, noop, events, redaction, corrective change, refresh and the report, so that no type can
//! get them wrong. It finds a [`ResourceType`] in the run's [`TypeRegistry`], and then calls, for
//! each resource:
//!
//! 1. before the run: [`ResourceType::parse`], [`Resource::find_types`], [`Resource::generate`],
//!    [`Resource::prepare`], [`Resource::relations`];
//! 2. at its turn: [`Resource::choose_provider`], [`Resource::readiness`], [`Resource::expand`],
//!    [`Resource::observe`];
//! 3. for each property: [`Resource::in_sync`], and [`Resource::sync`] if it is not;
//! 4. [`Resource::flush`] if anything was synced, then [`Resource::refresh`] if it was notified.
//!
//! Only `sync`, `flush`, `refresh`, [`Resource::apply_batch`] and [`Resource::wrap_up`] may change
//! the host, and under noop they are never called.

mod account_file;
mod accounts;
mod caches;
mod catalog;
mod context;
mod host;
mod indexes;
mod registry;
mod resource_type;
mod run_state;
mod table;

pub use accounts::{Group, User};
pub use caches::{Cache, Caches, Parsed};
pub use catalog::{Catalog, CatalogKey, Membership, ResourceId};
pub use context::{Context, Path};
pub use host::{FactSource, Host, Setback};
pub use indexes::{CatalogIndex, Indexes};
pub use registry::{TypeRegistry, TypeSource};
pub use resource_type::{Attribute, METAPARAMETERS, ResourceType};
pub use run_state::RunState;
pub use table::Type;

use crate::base::error::Result;
use crate::base::time::Timestamp;
pub use crate::catalog::Declaration;
pub use crate::state::watched::{Aspect, Claim};
use crate::value::Value;

/// One property as observed. Use the Ruby agent's values, symbols included: both agents read what
/// is stored of them.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: &'static str,
    pub is: Value,
    /// Undef if the property is not managed.
    pub should: Value,
    /// Redact it even though its own parameter is not marked Sensitive.
    pub sensitive: bool,
}

impl Property {
    pub fn new(name: &'static str, is: impl Into<Value>, should: impl Into<Value>) -> Self {
        Self { name, is: is.into(), should: should.into(), sensitive: false }
    }

    pub fn sensitive(self, sensitive: bool) -> Self {
        Self { sensitive, ..self }
    }
}

/// What a property should be, for a type that knows this only once it has compared.
#[derive(Clone)]
pub struct Wish {
    pub should: Value,
    /// As the next run is to get it in [`Resource::has_drifted`].
    pub stored: Value,
}

/// An automatic relationship. It is dropped if the other resource is not in the catalog, or the two
/// are related already.
pub struct Relation {
    pub kind: RelationKind,
    pub type_name: &'static str,
    /// A title, an alias or an identity.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RelationKind {
    Require,
    Subscribe,
    Before,
    Notify,
}

impl Relation {
    pub fn require(type_name: &'static str, name: impl Into<String>) -> Self {
        Self { kind: RelationKind::Require, type_name, name: name.into() }
    }
}

/// A resource added during the run. It inherits the tags, container, `noop`, `loglevel` and
/// `schedule` of its maker.
pub struct Generated {
    /// If the catalog has this resource already, these parameters are set on that one.
    pub declaration: Declaration,
    /// Already parsed, when the maker knows more than parameters can say.
    pub resource: Option<Box<dyn Resource>>,
    /// The index of an earlier one in the same list that it must follow. Otherwise it follows only
    /// its maker.
    pub after: Option<usize>,
}

/// Whether a resource takes its turn when it comes.
pub enum Readiness {
    Ready,
    /// It is asked once more then, and cannot wait again.
    Later(Delay),
    /// It is skipped, with a warning. The text completes "Skipping because …".
    Withheld(String),
}

/// How long a resource waits for those of [`ResourceType::inseparable`] types. Either delay ends
/// as soon as it would hold back what depends on the resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delay {
    /// Until a resource of another type is next.
    WithinSeries,
    /// Until all have had their turn. Only for a change that no other resource can be in need of.
    AfterAll,
}

/// See [`Resource::wrap_up`].
pub type WrapUp = fn(&Context);

/// How a resource stands to a batch: the changes of several resources, made in one call.
pub enum BatchPart {
    /// Its turn must come before any later resource's change.
    Alone,
    /// Its turn will change nothing, so a batch may reach past it.
    Idle,
    /// Its change can be made together with those of the same `kind`.
    Member { kind: String, item: String },
}

/// One parsed resource. Every method has a default, so a type writes only those that it needs.
pub trait Resource {
    /// For a resource that is about another type, as a purge is. An error counts as one of
    /// [`ResourceType::parse`].
    fn find_types(&mut self, _types: &TypeRegistry) -> Result<()> {
        Ok(())
    }

    /// Whether its type has made it noop, whatever its parameters say.
    fn asks_for_noop(&self) -> bool {
        false
    }

    /// More resources, before the run. They come after this one and inherit as [`Generated`] does.
    fn generate(&mut self, _cx: &Context) -> Result<Vec<Declaration>> {
        Ok(Vec::new())
    }

    /// Whether what [`Self::generate`] makes comes before this resource instead.
    fn follows_generated(&self) -> bool {
        false
    }

    /// Once the catalog is whole. An error refuses it, as one of [`ResourceType::parse`] does.
    /// Resources that it adds inherit nothing, and have only the relationships that they declare.
    fn prepare(&mut self, _cx: &Context) -> Result<Vec<Declaration>> {
        Ok(Vec::new())
    }

    /// Puppet's `autorequire` and its kin.
    fn relations(&self, _catalog: &Catalog) -> Vec<Relation> {
        Vec::new()
    }

    /// The paths that it manages, for `watch`: when one changes, this resource is applied again.
    /// It may be asked at any time before [`Self::expand`].
    fn claims(&self, _cx: &Context) -> Vec<Claim> {
        Vec::new()
    }

    /// The claims of what [`Self::expand`] would make, as far as they can be told with no server.
    fn claims_below(&self, _cx: &Context) -> Vec<Claim> {
        Vec::new()
    }

    /// Asked just after a change: whether somebody else has already undone it. No look at the
    /// path alone could tell, since the change itself wakes whoever waits for it.
    fn is_undone(&self) -> bool {
        false
    }

    /// The provider's name, for the report. On an error the resource waits while others make
    /// progress, since one of them may install the tool, and fails with that error at the end.
    fn choose_provider(&mut self, _cx: &Context) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// For a change that is safe only once others are made; see [`Host::setbacks`].
    fn readiness(&mut self, _cx: &Context) -> Readiness {
        Readiness::Ready
    }

    /// It may be asked before its turn, and before it has a provider.
    fn batch_part(&mut self, _cx: &Context) -> BatchPart {
        BatchPart::Alone
    }

    /// Its change is about to be tried in a batch. At its turn it observes what was there before,
    /// and its sync does only what the batch did not.
    fn join_batch(&mut self) {}

    /// For the first member, with the items of all.
    fn apply_batch(&mut self, _cx: &Context, _items: &[String]) -> Result<()> {
        Ok(())
    }

    /// More resources, at this one's turn. They come after it, and before all that depends on it.
    fn expand(&mut self, _cx: &Context) -> Result<Vec<Generated>> {
        Ok(Vec::new())
    }

    /// The managed and audited properties, in sync order. `ensure` comes first, managed or not; if
    /// it is out of sync, or is [`Value::ABSENT`], the rest are left alone, so syncing `ensure`
    /// must create the thing whole.
    fn observe(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(Vec::new())
    }

    /// Called once for each managed property, under noop too.
    fn in_sync(&mut self, _cx: &Context, property: &Property) -> Result<bool> {
        Ok(self.satisfies(property, &property.should))
    }

    /// Whether what is there satisfies `wanted`, which may be an earlier run's `should`.
    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        property.is.resembles(wanted)
    }

    /// Overrides what [`Self::observe`] said that the property should be.
    fn wish(&self, _property: &Property) -> Option<Wish> {
        None
    }

    /// Whether an earlier run's wish is no longer met, which makes the change corrective.
    fn has_drifted(&self, _cx: &Context, property: &Property, former: &Value) -> bool {
        // A wish is always stored as a list. It is one value if the property is a list, and
        // otherwise holds values of which any will do.
        if let Value::Array(_) = property.should {
            return !self.satisfies(property, former);
        }
        !former.items().iter().any(|wanted| self.satisfies(property, wanted))
    }

    /// Makes the property as it should be, or notes it for [`Self::flush`].
    fn sync(&mut self, _cx: &Context, _property: &Property) -> Result<()> {
        Ok(())
    }

    /// Writes out what [`Self::sync`] gathered.
    fn flush(&mut self, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Work to do once for a series of resources of [`ResourceType::inseparable`] types. It is
    /// done before a resource of any other type has its turn, or else when the run ends or stops.
    fn wrap_up(&self) -> Option<WrapUp> {
        None
    }

    /// Called only if [`ResourceType::is_refreshable`].
    fn refresh(&mut self, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Whether its own changes refresh it, as a mount's do.
    fn refreshes_itself(&self) -> bool {
        false
    }

    /// Whether syncing this property makes a refresh needless, as starting a service does.
    fn absorbs_refresh(&self, _property: &Property) -> bool {
        false
    }

    /// A property's `is` in messages.
    fn show_is(&self, _cx: &Context, property: &Property) -> String {
        property.is.inspect_indented()
    }

    /// A property's `should` in messages.
    fn show_should(&self, _cx: &Context, property: &Property) -> String {
        property.should.inspect_indented()
    }

    /// The message for a change that is only shown, if not that of the release that is followed.
    fn describe_noop(&self, _cx: &Context, _property: &Property) -> Option<String> {
        None
    }

    /// The message after a sync, if not Puppet's usual "created", "removed" or "x changed 'a' to
    /// 'b'". Puppet 8 says the same under noop, when there has been no sync.
    fn describe_change(&self, _cx: &Context, _property: &Property) -> Option<String> {
        None
    }

    /// The event's name, if not `TYPE_created`, `TYPE_removed`, `TYPE_changed` or
    /// `PROPERTY_changed`.
    fn event_name(&self, _property: &Property) -> Option<&'static str> {
        None
    }

    /// For a schedule: whether a resource that was last checked at `checked` may be applied now.
    fn permits(&self, _checked: Timestamp, _now: Timestamp) -> bool {
        true
    }
}
