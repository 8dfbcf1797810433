//! When Deferred values are resolved.
//!
//! Unless `preprocess_deferred` is on, each waits for its resource's turn. But the plan is made
//! before any turn, and must not take a value that it needs for one that is not set: a tidy would
//! lose its `matches`, and a purge would not know what to spare. Those are resolved first.

use super::item::Body;
use super::plan::Plan;
use crate::base::error::{Result, fail};
use crate::resource::{Declaration, NAMEVARS, ResourceId, TypeRegistry};

/// The metaparameters that make the graph, or decide whether a resource gets a turn at all.
const OF_THE_PLAN: [&str; 6] = ["alias", "before", "notify", "require", "schedule", "subscribe"];

/// The types whose resources must all be known by name before the run.
pub(super) fn swept_types(types: &TypeRegistry, declarations: &[Declaration]) -> Vec<String> {
    let has_deferred_name =
        |it: &Declaration| NAMEVARS.iter().any(|name| it.get(name).has_deferred());
    if !declarations.iter().any(has_deferred_name) {
        return Vec::new();
    }
    declarations.iter().filter_map(|it| types.known(it.type_name)?.sweeps(it)).collect()
}

impl Plan<'_> {
    /// Parses a resource for the plan. An error refuses the whole catalog.
    pub(super) fn parse(&self, declaration: &mut Declaration, swept: &[String]) -> Result<Body> {
        if declaration.has_deferred() {
            let early = self.needed_early(declaration, swept);
            match self.host.resolve_chosen(declaration, &|name| early.contains(&name)) {
                Ok(()) => {}
                Err(cause) if cause.is_confined() => return Ok(Body::Doomed(cause)),
                Err(cause) => fail!("{}: {cause}{}", declaration.reference, declaration.location()),
            }
        }
        Body::parse(&self.catalog, declaration)
    }

    fn needed_early(&self, declaration: &Declaration, swept: &[String]) -> Vec<&'static str> {
        let known = self.catalog.types().known(declaration.type_name);
        let is_swept = swept.iter().any(|name| name == declaration.type_name);
        let is_needed = |name: &&str| {
            self.host.settings.preprocess_deferred
                || OF_THE_PLAN.contains(name)
                || (is_swept && NAMEVARS.contains(name))
                || known.as_ref().is_some_and(|it| it.needs_early(declaration, name))
        };
        declaration.parameters.iter().map(|(name, _)| *name).filter(is_needed).collect()
    }

    /// Resolves the rest at the resource's turn, and parses it for good.
    pub(super) fn resolve_late(&mut self, id: ResourceId) -> Result<Body> {
        self.host.resolve_deferred(&mut self.catalog[id])?;
        let item = &mut self.items[id];
        item.body = Body::parse(&self.catalog, &self.catalog[id])?;
        let heeded = item.heed_metaparameters(&self.catalog[id]);
        let body = item.body.take();
        heeded?;
        self.catalog.identify(id)?;
        Ok(body)
    }
}
