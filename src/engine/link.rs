//! Relationships: declared, automatic, and from containment.
//!
//! A declared relationship always holds. An implied one gives way to any that the same two
//! resources have already, in either direction, so that a manifest can overrule it.

use std::collections::HashSet;

use foldhash::fast::RandomState;

use super::generate::Generation;
use super::graph::Rank;
use super::item::Body;
use super::plan::Plan;
use crate::base::error::{Result, fail};
use crate::resource::{RelationKind, ResourceId};

const RELATIONSHIPS: [(&str, RelationKind); 4] = [
    ("require", RelationKind::Require),
    ("subscribe", RelationKind::Subscribe),
    ("before", RelationKind::Before),
    ("notify", RelationKind::Notify),
];

pub(super) struct Link {
    pub first: ResourceId,
    pub then: ResourceId,
    pub refreshes: bool,
}

impl Link {
    fn new(own: ResourceId, kind: RelationKind, other: ResourceId) -> Self {
        match kind {
            RelationKind::Require => Self { first: other, then: own, refreshes: false },
            RelationKind::Subscribe => Self { first: other, then: own, refreshes: true },
            RelationKind::Before => Self { first: own, then: other, refreshes: false },
            RelationKind::Notify => Self { first: own, then: other, refreshes: true },
        }
    }
}

impl Plan<'_> {
    /// Builds the graph.
    pub(super) fn link(&mut self, generation: Generation) -> Result<()> {
        let mut declared = Vec::new();
        let mut implied = generation.links;
        for (place, &id) in generation.order.iter().enumerate() {
            self.place(id, Rank::in_catalog(place));
            self.find_declared(id, &mut declared)?;
            self.find_automatic(id, &mut implied);
        }

        let mut related = HashSet::with_hasher(RandomState::default());
        for link in &declared {
            related.insert((link.first, link.then));
            self.add_link(link);
        }
        for link in &implied {
            let is_overruled = link.first == link.then
                || related.contains(&(link.then, link.first))
                || related.contains(&(link.first, link.then));
            if !is_overruled {
                related.insert((link.first, link.then));
                self.add_link(link);
            }
        }
        self.link_containers();
        Ok(())
    }

    fn add_link(&mut self, link: &Link) {
        let (from, to) = (self.items[link.first].exit, self.items[link.then].entry);
        self.graph.add_edge(from, to, link.refreshes);
    }

    /// Events that reach a container reach its members, and theirs leave through it.
    fn link_containers(&mut self) {
        let mut has_members = vec![false; self.items.len()];
        for membership in &self.catalog.memberships {
            let container = &self.items[membership.container];
            let member = &self.items[membership.member];
            self.graph.add_edge(container.entry, member.entry, true);
            self.graph.add_edge(member.exit, container.exit, true);
            has_members[membership.container] = true;
        }
        // An empty container passes order on, but no events.
        for (id, item) in self.items.iter().enumerate() {
            if self.catalog[id].is_container && !has_members[id] {
                self.graph.add_edge(item.entry, item.exit, false);
            }
        }
    }

    fn find_declared(&self, id: ResourceId, links: &mut Vec<Link>) -> Result<()> {
        let declaration = &self.catalog[id];
        for (name, kind) in RELATIONSHIPS {
            for reference in declaration.get(name).flattened() {
                let Some(other) = self.catalog.resolve(&reference.to_string()) else {
                    let role = match kind {
                        RelationKind::Require | RelationKind::Subscribe => "dependency",
                        RelationKind::Before | RelationKind::Notify => "dependent",
                    };
                    fail!(
                        "Could not find {role} {reference} for {}{}",
                        declaration.reference,
                        declaration.location()
                    );
                };
                links.push(Link::new(id, kind, other));
            }
        }
        Ok(())
    }

    fn find_automatic(&self, id: ResourceId, links: &mut Vec<Link>) {
        let (Body::Ready(resource) | Body::Waiting(Some(resource))) = &self.items[id].body else {
            return;
        };
        for relation in resource.relations(&self.catalog) {
            if let Some(other) = self.catalog.id_of(relation.type_name, &relation.name) {
                links.push(Link::new(id, relation.kind, other));
            }
        }
    }
}
