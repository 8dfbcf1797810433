//! Each resource's last look at the whole catalog, before the graph is made.

use super::item::{Body, invalid};
use super::plan::Plan;
use crate::base::error::Result;
use crate::resource::{Declaration, Path, ResourceId};

impl Plan<'_> {
    /// What is added meanwhile goes at the end of `order`, and is prepared too.
    pub(super) fn prepare(&mut self, order: &mut Vec<ResourceId>) -> Result<()> {
        let mut id = 0;
        while id < self.items.len() {
            let added = self.ask_to_prepare(id)?;
            self.adopt_amendments();
            for declaration in added {
                if let Some(twin) = self.catalog.twin(&declaration) {
                    self.amend(twin, &declaration);
                    self.items[twin].is_dependent = true;
                } else {
                    let body = Body::parse_or_doom(&self.catalog, &declaration);
                    let made = self.add(declaration, body, Path::default())?;
                    self.items[made].is_dependent = true;
                    order.push(made);
                }
            }
            id += 1;
        }
        Ok(())
    }

    fn ask_to_prepare(&mut self, id: ResourceId) -> Result<Vec<Declaration>> {
        // The body leaves the plan for a moment, since its context borrows the rest.
        let mut body = self.items[id].body.take();
        let mut added = Vec::new();
        if let Some(resource) = body.resource() {
            match resource.prepare(&self.context(id)) {
                Ok(declarations) => added = declarations,
                Err(cause) if cause.is_confined() => body = Body::Doomed(cause),
                Err(cause) => return Err(invalid(&self.catalog[id], &cause)),
            }
        }
        self.items[id].body = body;
        Ok(added)
    }
}
