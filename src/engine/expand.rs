//! Resources that join the graph during the run, such as the files of a recursive directory.

use std::collections::HashSet;

use super::generate::inherit;
use super::graph::{NodeId, Rank};
use super::item::Body;
use super::plan::{Plan, Role};
use crate::base::error::{Result, error};
use crate::resource::{Declaration, Generated, Resource, ResourceId};

/// A node that a maker added or amended, and the one that it must follow.
struct Graft {
    node: NodeId,
    after: NodeId,
}

impl Plan<'_> {
    /// Puts the new resources after `maker`, and a sentinel after them that takes over its
    /// dependents.
    pub(super) fn graft(
        &mut self,
        maker: NodeId,
        generated: Vec<Generated>,
        are_dependent: bool,
    ) -> Result<()> {
        let first_new = self.graph.len();
        let mut grafts: Vec<Graft> = Vec::with_capacity(generated.len());
        let mut result = Ok(());
        for Generated { declaration, resource, after } in generated {
            let twin = self.catalog.twin(&declaration);
            let is_applied = twin.is_some_and(|id| self.graph.is_taken(self.items[id].entry));
            // Nothing is asked of it, so it only keeps its place in the list.
            if is_applied && declaration.parameters.is_empty() {
                grafts.push(Graft { node: maker, after: maker });
                continue;
            }
            let added = match twin {
                Some(_) if is_applied => Err(error!(
                    "{} has been applied already; it must come after this resource",
                    declaration.reference
                )),
                Some(twin) => {
                    self.amend(twin, &declaration);
                    Ok(twin)
                }
                None => self.add_after(maker, declaration, resource),
            };
            let after = match after.and_then(|index| grafts.get(index)) {
                Some(earlier) => earlier.node,
                None => maker,
            };
            match added {
                Ok(id) => {
                    self.items[id].is_dependent |= are_dependent;
                    grafts.push(Graft { node: self.items[id].entry, after });
                }
                // Those already added still need their edges, or they would run out of order.
                Err(cause) => {
                    result = Err(cause);
                    break;
                }
            }
        }

        grafts.retain(|graft| graft.node != maker);
        let sentinel = self.add_node(self.nodes[maker].id, Role::Sentinel, self.rank_after(maker));
        // An amended resource comes before the sentinel, so it cannot also wait for it.
        let amended: HashSet<NodeId> =
            grafts.iter().map(|graft| graft.node).filter(|&node| node < first_new).collect();
        self.graph.move_outgoing(maker, sentinel, |dependent| !amended.contains(&dependent));
        for graft in grafts {
            self.graph.add_edge(graft.node, sentinel, true);
            self.graph.add_edge(graft.after, graft.node, false);
        }
        self.graph.add_edge(maker, sentinel, true);
        result
    }

    fn rank_after(&self, maker: NodeId) -> Rank {
        self.graph.rank(maker).generated(self.graph.len())
    }

    fn add_after(
        &mut self,
        maker: NodeId,
        mut declaration: Declaration,
        parsed: Option<Box<dyn Resource>>,
    ) -> Result<ResourceId> {
        inherit(self.declaration_at(maker), &mut declaration);
        let body = match parsed {
            Some(resource) => Body::Ready(resource),
            None => Body::parse_or_doom(&self.catalog, &declaration),
        };
        let path = self.items[self.nodes[maker].id].path.clone();
        let id = self.add(declaration, body, path)?;
        self.place(id, self.rank_after(maker));
        Ok(id)
    }
}
