//! What one resource does to another: setting its parameters, or taking it out of the catalog.

use super::item::Body;
use super::plan::Plan;
use crate::resource::{Declaration, Resource, ResourceId};

/// A catalog never shrinks, so a removed resource stays, and does nothing.
struct Removed;

impl Resource for Removed {}

impl Plan<'_> {
    pub(super) fn amend(&mut self, id: ResourceId, amendment: &Declaration) {
        if amendment.parameters.is_empty() {
            return;
        }
        self.catalog[id].amend(amendment);
        self.items[id].body = Body::parse_or_doom(&self.catalog, &self.catalog[id]);
        if let Ok(noop) = self.catalog[id].flag("noop") {
            self.items[id].noop = noop;
        }
        self.items[id].heed_noop();
    }

    /// Those of the types that the registry learned. As in Puppet, one that comes too late is lost.
    pub(super) fn adopt_amendments(&mut self) {
        for amendment in self.catalog.types().source().take_amendments() {
            if let Some(id) = self.still_to_come(&amendment.reference) {
                self.amend(id, &amendment);
                self.items[id].is_dependent |= !amendment.parameters.is_empty();
            }
        }
        for reference in self.catalog.types().source().take_removals() {
            if let Some(id) = self.still_to_come(&reference)
                && !self.catalog[id].is_container
            {
                self.catalog[id].parameters.clear();
                self.items[id].body = Body::Ready(Box::new(Removed));
                self.items[id].is_refreshable = false;
                self.items[id].is_dependent = true;
            }
        }
    }

    fn still_to_come(&self, reference: &str) -> Option<ResourceId> {
        let id = self.catalog.resolve(reference)?;
        (!matches!(self.items[id].body, Body::Taken)).then_some(id)
    }
}
