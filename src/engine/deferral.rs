//! When Deferred values are resolved.
//!
//! Unless `preprocess_deferred` is on, each waits for its resource's turn. But the plan is made
//! before any turn, and must not take a value that it needs for one that is not set: a tidy would
//! lose its `matches`, and a purge would not know what to spare. Those are resolved first.

use super::item::Body;
use super::plan::Plan;
use crate::base::error::{Result, error, fail};
use crate::resource::{Declaration, ResourceId, TypeRegistry};

/// The metaparameters that make the graph, or decide whether a resource gets a turn at all.
const OF_THE_PLAN: [&str; 6] = ["alias", "before", "notify", "require", "schedule", "subscribe"];

/// The parameters by which a purge knows what is managed. An sshkey's type is part of its name.
const OF_THE_NAME: [&str; 3] = ["name", "path", "type"];

fn has_deferred_name(declaration: &Declaration) -> bool {
    OF_THE_NAME.iter().any(|name| declaration.get(name).has_deferred())
}

/// The types whose resources must all be known by name before the run.
pub(super) fn swept_types(types: &TypeRegistry, declarations: &[Declaration]) -> Vec<String> {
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
        // A repair finds its resources by their paths, and resolves the rest only for those.
        let is_partial = self.rules.is_partial;
        let needs_name = is_partial || swept.iter().any(|name| name == declaration.type_name);
        let is_needed = |name: &&str| {
            (self.host.settings.preprocess_deferred && !is_partial)
                || self.rules.resolves_all
                || OF_THE_PLAN.contains(name)
                || (needs_name && OF_THE_NAME.contains(name))
                || known.as_ref().is_some_and(|it| it.needs_early(declaration, name))
        };
        declaration.parameters.iter().map(|(name, _)| *name).filter(is_needed).collect()
    }

    /// A name that could not be resolved may be that of anything that a purge would remove.
    pub(super) fn doom_blind_sweeps(&mut self) {
        let all = self.catalog.all();
        let mut nameless = Vec::new();
        for (declaration, item) in all.iter().zip(&self.items) {
            if has_deferred_name(declaration) {
                nameless.push((declaration, matches!(item.body, Body::Doomed(_))));
            }
        }
        for (sweeper, item) in all.iter().zip(&mut self.items) {
            let known = self.catalog.types().known(sweeper.type_name);
            let Some(swept) = known.and_then(|it| it.sweeps(sweeper)) else { continue };
            // A resource of another type, such as concat_file, may have been about to make a file.
            let at_risk = nameless
                .iter()
                .find(|(it, is_doomed)| it.type_name == swept || (*is_doomed && swept == "file"));
            if let Some((at_risk, _)) = at_risk
                && !matches!(item.body, Body::Doomed(_))
            {
                item.body = Body::Doomed(error!(
                    "it cannot tell what is unmanaged, since the Deferred name of {} is not known",
                    at_risk.reference
                ));
            }
        }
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
