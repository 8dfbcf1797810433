//! Containment: which classes and defined types hold each resource, and so what logs call it.

use std::collections::HashMap;
use std::rc::Rc;

use super::plan::Plan;
use crate::base::error::{Result, fail};
use crate::catalog::Containment;
use crate::resource::{Membership, Path, ResourceId};

const NESTING_LIMIT: usize = 1000;

impl Plan<'_> {
    /// Finds each resource's path. Of several containers, the first one names it.
    pub(super) fn contain(&mut self, containment: &[Containment]) -> Result<()> {
        let mut parents = vec![None; self.items.len()];
        for edge in containment {
            let container = self.end_of_edge(edge.container)?;
            let member = self.end_of_edge(&edge.member)?;
            if self.catalog[container].is_container {
                self.catalog.memberships.push(Membership { container, member });
                parents[member].get_or_insert(container);
            }
        }

        // A container's members share one path.
        let mut paths: HashMap<ResourceId, Path> = HashMap::new();
        for (id, parent) in parents.iter().enumerate() {
            let Some(parent) = *parent else { continue };
            let path = paths.entry(parent).or_insert_with(|| self.path_within(parent, &parents));
            if path.len() > NESTING_LIMIT {
                fail!(
                    "The containers of {} contain each other, or nest deeper than the limit of \
                     {NESTING_LIMIT}",
                    self.catalog[id].reference
                );
            }
            self.items[id].path = path.clone();
        }
        Ok(())
    }

    fn end_of_edge(&self, reference: &str) -> Result<ResourceId> {
        match self.catalog.resolve(reference) {
            Some(id) => Ok(id),
            None => fail!("An edge names {reference}, which is not in the catalog"),
        }
    }

    /// Stops just past the limit, since containers may form a ring.
    fn path_within(&self, container: ResourceId, parents: &[Option<ResourceId>]) -> Path {
        let mut names: Vec<Rc<str>> = Vec::new();
        let mut next = Some(container);
        while let Some(id) = next
            && names.len() <= NESTING_LIMIT
        {
            let declaration = &self.catalog[id];
            names.push(match declaration.type_name {
                "class" => declaration.title().into(),
                _ => declaration.reference.clone(),
            });
            next = parents[id];
        }
        names.reverse();
        names.into()
    }
}
