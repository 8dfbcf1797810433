//! Parameters that one resource sets on another.

use super::item::Body;
use super::plan::Plan;
use crate::resource::{Declaration, ResourceId};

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
    }

    /// Those of the types that the registry learned. As in Puppet, one that comes too late is lost.
    pub(super) fn adopt_amendments(&mut self) {
        for amendment in self.catalog.types().source().take_amendments() {
            if let Some(id) = self.catalog.resolve(&amendment.reference)
                && !matches!(self.items[id].body, Body::Taken)
            {
                self.amend(id, &amendment);
            }
        }
    }
}
