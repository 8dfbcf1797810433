//! Resources that have put off their turn, and the moment at which they must take it.
//!
//! Manifests rely on the order in which they are written. So a delay never changes the order of the
//! other resources: it ends as soon as it would hold one of them back.

use std::collections::VecDeque;

use super::graph::NodeId;
use super::plan::Plan;
use crate::resource::Delay;

#[derive(Default)]
pub(super) struct Postponed {
    nodes: VecDeque<NodeId>,
    /// The types that those are inseparable from.
    kin: &'static [&'static str],
    /// The declared resources of these types, while all may wait for the last of them.
    awaited: Vec<NodeId>,
}

impl Postponed {
    pub fn add(&mut self, plan: &Plan, node: NodeId, delay: Delay) {
        if self.nodes.is_empty() {
            let own = plan.catalog.types().known(plan.declaration_at(node).type_name);
            self.kin = own.map_or(&[], |it| it.inseparable());
            let is_awaited = |&it: &NodeId| plan.is_declared(it) && self.is_kin(plan, it);
            self.awaited = (0..plan.graph.len()).filter(is_awaited).collect();
        }
        if delay == Delay::WithinSeries {
            self.awaited.clear();
        }
        self.nodes.push_back(node);
    }

    pub fn all(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.iter().copied()
    }

    pub fn take(&mut self) -> Option<NodeId> {
        self.nodes.pop_front()
    }

    /// One that must have its turn before `next`, which is ready.
    pub fn take_before(&mut self, plan: &Plan, next: NodeId) -> Option<NodeId> {
        if self.nodes.is_empty() || !plan.is_resource(next) {
            return None;
        }
        let is_due = if self.is_kin(plan, next) {
            plan.is_declared(next) && self.holds_back_one_before(plan, next)
        } else {
            self.awaited.iter().all(|&it| plan.graph.is_taken(it))
                || self.holds_back_one_before(plan, next)
        };
        if is_due { self.take() } else { None }
    }

    fn is_kin(&self, plan: &Plan, node: NodeId) -> bool {
        self.kin.contains(&plan.declaration_at(node).type_name)
    }

    fn holds_back_one_before(&self, plan: &Plan, next: NodeId) -> bool {
        let graph = &plan.graph;
        let freed =
            graph.freed_by(self.nodes.iter().copied().collect(), &|it| plan.is_declared(it));
        freed.into_iter().any(|it| graph.rank(it) < graph.rank(next))
    }
}
