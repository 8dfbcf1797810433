//! Which resources a repair is for: those that claim a changed path, and those that they notify.
//!
//! The plan still has the whole catalog, so that order holds and a purge knows what to spare. All
//! other resources are passed over: they are neither looked at nor reported, and count as done.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::graph::NodeId;
use super::item::Body;
use super::plan::Plan;
use super::transaction::Transaction;
use crate::resource::{Claim, ResourceId};
use crate::state::watched::{Held, Stamp};

#[derive(Default)]
pub struct Focus {
    changed: HashSet<PathBuf>,
    /// The directories that lead to them.
    above: HashSet<PathBuf>,
    /// The changed paths for which no owner was found.
    ownerless: HashSet<PathBuf>,
    /// By [`NodeId`], for the nodes that were planned.
    parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    None,
    Owner,
    /// It has a turn only if a refresh does reach it.
    Subscriber,
}

impl Focus {
    pub fn add(&mut self, changed: &Path) {
        self.changed.insert(changed.to_owned());
        self.ownerless.insert(changed.to_owned());
        for directory in changed.ancestors().skip(1) {
            self.above.insert(directory.to_owned());
        }
    }

    /// A tree makes the resources below it, and a missing directory must be made before they can.
    fn concerns(&self, claim: &Claim, is_tree: bool) -> bool {
        self.changed.contains(&claim.path)
            || (self.above.contains(&claim.path)
                && (is_tree || Stamp::of(&claim.path).is_missing()))
    }

    fn note_owner(&mut self, claim: &Claim, is_tree: bool) {
        self.ownerless.remove(&claim.path);
        if is_tree {
            self.ownerless.retain(|path| !path.starts_with(&claim.path));
        }
    }

    /// For a part of a tree. A directory that has changed may have anything new below it.
    fn concerns_in_tree(&self, claim: &Claim) -> bool {
        self.above.contains(&claim.path)
            || claim.path.ancestors().any(|path| self.changed.contains(path))
    }
}

impl Plan<'_> {
    /// Makes this the plan of a repair.
    pub fn narrow_to(&mut self, mut focus: Focus) {
        focus.parts = vec![Part::None; self.graph.len()];
        let mut reached = Vec::new();
        for id in 0..self.items.len() {
            let is_tree = self.sweeps(id);
            for claim in self.claims(id) {
                if focus.concerns(&claim, is_tree) {
                    focus.note_owner(&claim, is_tree);
                    focus.parts[self.items[id].entry] = Part::Owner;
                    reached.push(self.items[id].entry);
                }
            }
        }
        while let Some(node) = reached.pop() {
            for edge in self.graph.outgoing(node).filter(|edge| edge.refreshes) {
                // A type that is not known may be one that can be refreshed.
                let listens = self.takes_events(edge.to) || self.is_doomed(self.nodes[edge.to].id);
                if listens && focus.parts[edge.to] == Part::None {
                    focus.parts[edge.to] = Part::Subscriber;
                    reached.push(edge.to);
                }
            }
        }
        self.focus = Some(focus);
    }

    fn sweeps(&self, id: ResourceId) -> bool {
        let declaration = &self.catalog[id];
        let known = self.catalog.types().known(declaration.type_name);
        known.is_some_and(|it| it.sweeps(declaration).is_some())
    }

    fn is_doomed(&self, id: ResourceId) -> bool {
        matches!(self.items[id].body, Body::Doomed(_))
    }

    /// Whether any resource is bound to fail, as one is whose type the plan was made without.
    pub fn has_doomed(&self) -> bool {
        (0..self.items.len()).any(|id| self.is_doomed(id))
    }

    /// [`Self::has_doomed`], among the resources that a repair may apply.
    pub fn has_doomed_in_focus(&self) -> bool {
        let is_in_focus = |id: ResourceId| self.part_of(self.items[id].entry) != Part::None;
        (0..self.items.len()).any(|id| self.is_doomed(id) && is_in_focus(id))
    }

    /// Whether a changed path is one that no resource claims yet, as when it is Deferred.
    pub fn lacks_an_owner(&self) -> bool {
        self.focus.as_ref().is_some_and(|focus| !focus.ownerless.is_empty())
    }

    /// In a full run, every resource is an owner.
    pub(super) fn part_of(&self, node: NodeId) -> Part {
        let Some(focus) = &self.focus else { return Part::Owner };
        if let Some(&part) = focus.parts.get(node) {
            return part;
        }
        let claims = self.claims(self.nodes[node].id);
        if claims.iter().any(|it| focus.concerns_in_tree(it)) { Part::Owner } else { Part::None }
    }
}

impl Transaction<'_, '_> {
    pub(super) fn is_out_of_focus(&self, node: NodeId) -> bool {
        match self.plan.part_of(node) {
            Part::None => true,
            Part::Owner => false,
            Part::Subscriber => !self.visits[node].refreshes.is_awaited(),
        }
    }

    /// In a repair, whether the last full run held this resource back. That goes for all that a
    /// tree finds below it too, which that run never saw.
    pub(super) fn is_held(&mut self, node: NodeId) -> bool {
        let (Some(focus), Some(watched)) = (&self.plan.focus, &self.ledger.watched) else {
            return false;
        };
        let Held(held) = &watched.held;
        let is_in_tree = node >= focus.parts.len();
        let is_held = held.contains(&self.plan.declaration_at(node).reference)
            || (is_in_tree
                && self.plan.graph.incoming(node).any(|it| self.visits[it.from].is_held));
        self.visits[node].is_held = is_held;
        is_held
    }

    /// A command that a repair only notifies must not run once for itself and again for that.
    pub(super) fn is_only_refreshed(&self, node: NodeId) -> bool {
        let known = || self.plan.catalog.types().known(self.plan.declaration_at(node).type_name);
        self.plan.part_of(node) == Part::Subscriber
            && known().is_some_and(|it| it.observes_by_running())
    }
}
