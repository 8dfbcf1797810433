//! Failed dependencies. All that depends on a failure is skipped, through containers too, but the
//! failure is named only once, by the first resource that it costs.

use std::collections::HashSet;

use super::graph::NodeId;
use super::transaction::Transaction;
use crate::log::Level;

/// What one node knows of failures.
#[derive(Clone, Default)]
pub(super) struct Failures {
    pub has_failed: bool,
    pub has_failed_dependency: bool,
    /// A dependent has named this node's own failure.
    is_announced: bool,
    /// Failed dependencies, near or far, that no dependent had named when this node's turn came.
    unannounced: Vec<NodeId>,
}

impl Transaction<'_, '_> {
    /// Learns from its dependencies, which are all done by now.
    pub(super) fn gather_failures(&mut self, node: NodeId) {
        let mut has_failed_dependency = false;
        let mut failed = Vec::new();
        for edge in self.plan.graph.incoming(node) {
            let dependency = &self.visits[edge.from].failures;
            has_failed_dependency |= dependency.has_failed || dependency.has_failed_dependency;
            failed.extend(&dependency.unannounced);
            if dependency.has_failed {
                failed.push(edge.from);
            }
        }
        if !has_failed_dependency || self.plan.rules.only_looks {
            return;
        }
        let mut seen = HashSet::new();
        failed.retain(|&it: &NodeId| !self.visits[it].failures.is_announced && seen.insert(it));
        let own = &mut self.visits[node].failures;
        own.has_failed_dependency = true;
        own.unannounced = failed;
    }

    pub(super) fn announce_failures(&mut self, node: NodeId) {
        for failed in std::mem::take(&mut self.visits[node].failures.unannounced) {
            self.visits[failed].failures.is_announced = true;
            let name = &self.plan.declaration_at(failed).reference;
            self.log(node, Level::Notice, format_args!("Dependency {name} has failures: true"));
        }
        self.log(node, Level::Warning, "Skipping because of failed dependencies");
    }
}
