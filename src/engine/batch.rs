//! Making the changes of several resources in one call, as a package tool can.
//!
//! A batch is led by the resource whose turn it is, and takes in those whose turns would follow
//! with no other change between. None of them depends on another, so the tool may take them in any
//! order, and no failure among them would have spared the rest. Each member then has its turn as
//! usual, in which it reports its change, or makes it alone if the call did not.

use std::collections::HashSet;

use super::graph::NodeId;
use super::item::Body;
use super::transaction::Transaction;
use crate::log::Level;
use crate::resource::{BatchPart, Resource};

impl Transaction<'_, '_> {
    /// At the start of the turn of `node`, whose resource is `leader`.
    pub(super) fn lead_batch(&mut self, node: NodeId, leader: &mut dyn Resource) {
        let id = self.plan.nodes[node].id;
        // A batch would take in resources that a repair is not for.
        if self.plan.is_noop(id) || self.plan.focus.is_some() {
            return;
        }
        let BatchPart::Member { kind, item } = leader.batch_part(&self.plan.context(id)) else {
            return;
        };
        let mut items = vec![item];
        let followers = self.find_followers(node, &kind, &mut items);
        if followers.is_empty() {
            return;
        }

        leader.join_batch();
        self.plan.promise_refreshes(node, false, &mut self.visits, self.ledger);
        for &follower in &followers {
            self.visits[follower].is_in_batch = true;
            self.plan.promise_refreshes(follower, false, &mut self.visits, self.ledger);
            if let Some(it) = self.plan.items[self.plan.nodes[follower].id].body.resource() {
                it.join_batch();
            }
        }
        let cx = self.plan.context(id);
        let applied = leader.apply_batch(&cx, &items);
        cx.host.caches.host_may_have_changed();
        match applied {
            Ok(()) => self.last_of_batch = followers.last().copied(),
            Err(cause) => {
                let count = items.len();
                let message = format!("Trying {count} resources singly, since together: {cause}");
                cx.log(Level::Info, message);
            }
        }
    }

    /// Adds the item of each one that it finds.
    fn find_followers(
        &mut self,
        leader: NodeId,
        kind: &str,
        items: &mut Vec<String>,
    ) -> Vec<NodeId> {
        let mut followers = Vec::new();
        // The members, and all that depends on one of them, on a failure or on a turn put off.
        let mut barriers = HashSet::from([leader]);
        let mut preview = self.plan.graph.preview();
        // What depends on a resource that has put off its turn keeps its own place in the order.
        for node in self.postponed.all() {
            preview.finish(node, &self.plan.graph);
            barriers.insert(node);
        }
        let mut last = leader;
        while let Some(node) = preview.next_after(last, &self.plan.graph) {
            last = node;
            let must_wait = self.plan.graph.incoming(node).any(|edge| {
                let failures = &self.visits[edge.from].failures;
                barriers.contains(&edge.from)
                    || failures.has_failed
                    || failures.has_failed_dependency
            });
            if must_wait {
                barriers.insert(node);
            }
            match self.batch_part_of(node) {
                BatchPart::Idle => {}
                BatchPart::Member { kind: its_kind, item } if its_kind == kind && !must_wait => {
                    barriers.insert(node);
                    followers.push(node);
                    items.push(item);
                }
                _ => break,
            }
        }
        followers
    }

    fn batch_part_of(&mut self, node: NodeId) -> BatchPart {
        let (id, declaration) = (self.plan.nodes[node].id, self.plan.declaration_at(node));
        if !self.plan.is_resource(node)
            || !self.plan.is_tagged_in(declaration)
            || !self.plan.is_due(declaration, &self.ledger.checked)
        {
            return BatchPart::Idle;
        }
        let mut body = self.plan.items[id].body.take();
        let part = match &mut body {
            Body::Ready(resource) => resource.batch_part(&self.plan.context(id)),
            _ => BatchPart::Alone,
        };
        self.plan.items[id].body = body;
        match part {
            // The batch might bring it in as a dependency, and so hide the change that it shows.
            BatchPart::Member { .. } if self.plan.is_noop(id) => BatchPart::Alone,
            part => part,
        }
    }
}
