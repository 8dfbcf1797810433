//! Resources that join the graph during the run.

use std::collections::HashSet;

use super::graph::NodeId;
use super::item::{Body, inherit};
use super::plan::{Plan, Role};
use crate::base::error::{Result, fail};
use crate::resource::{Declaration, Generated};

impl Plan<'_> {
    /// Puts the new resources after `maker`, and a sentinel after them that takes over its
    /// dependents.
    pub(super) fn graft(&mut self, maker: NodeId, generated: Vec<Generated>) -> Result<()> {
        let (maker_id, _) = self.nodes[maker];

        let next_rank = |plan: &Self| plan.graph.rank(maker).generated(plan.graph.len() as u32);
        let first_new = self.graph.len();
        let mut made: Vec<(NodeId, NodeId)> = Vec::with_capacity(generated.len());
        let mut result = Ok(());
        for Generated { mut declaration, resource, after } in generated {
            let id = self
                .catalog
                .twin(&declaration)
                .map(|twin| self.amend(twin, &declaration))
                .unwrap_or_else(|| {
                    inherit(&self.catalog[maker_id], &mut declaration);
                    let body = resource.map_or_else(
                        || Body::parse(&self.catalog, &declaration).unwrap_or_else(Body::Doomed),
                        Body::Ready,
                    );
                    let id = self.add(declaration, body, self.items[maker_id].path.clone())?;
                    let node = self.add_node(id, Role::Resource, next_rank(self));
                    (self.items[id].entry, self.items[id].exit) = (node, node);
                    Ok(id)
                });
            match id {
                Ok(id) => made.push((
                    self.items[id].entry,
                    after.and_then(|at| made.get(at)).map_or(maker, |(node, _)| *node),
                )),
                // Those already added still need their edges, or they would run out of order.
                Err(cause) => {
                    result = Err(cause);
                    break;
                }
            }
        }

        let sentinel = self.add_node(maker_id, Role::Sentinel, next_rank(self));
        let older: HashSet<NodeId> =
            made.iter().map(|(node, _)| *node).filter(|node| *node < first_new).collect();
        self.graph.move_outgoing(maker, sentinel, |dependent| !older.contains(&dependent));
        for (node, after) in made {
            self.graph.add_edge(node, sentinel, true);
            self.graph.add_edge(after, node, false);
        }
        self.graph.add_edge(maker, sentinel, true);
        result
    }

    fn amend(&mut self, id: usize, amendment: &Declaration) -> Result<usize> {
        if self.graph.is_taken(self.items[id].entry) {
            fail!(
                "{} has been applied already; it must come after this resource",
                amendment.reference
            );
        }
        for (name, value) in &amendment.parameters {
            self.catalog[id].set(name, value.clone());
        }
        self.catalog[id].sensitive.extend(&amendment.sensitive);
        self.items[id].body =
            Body::parse(&self.catalog, &self.catalog[id]).unwrap_or_else(Body::Doomed);
        Ok(id)
    }
}
