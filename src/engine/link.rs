//! Relationships: declared, automatic, and from containment.

use std::collections::HashSet;

use super::graph::Rank;
use super::item::Body;
use super::plan::{Plan, Role};
use crate::base::error::{Result, fail};
use crate::resource::RelationKind;

const RELATIONSHIPS: [(&str, RelationKind); 4] = [
    ("require", RelationKind::Require),
    ("subscribe", RelationKind::Subscribe),
    ("before", RelationKind::Before),
    ("notify", RelationKind::Notify),
];

/// Between two items.
struct Link {
    first: usize,
    then: usize,
    refreshes: bool,
}

impl Link {
    fn new(own: usize, kind: RelationKind, other: usize) -> Self {
        let (first, then) = if matches!(kind, RelationKind::Require | RelationKind::Subscribe) {
            (other, own)
        } else {
            (own, other)
        };
        Self {
            first,
            then,
            refreshes: matches!(kind, RelationKind::Subscribe | RelationKind::Notify),
        }
    }
}

impl Plan<'_> {
    pub(super) fn link(&mut self, order: &[usize], generations: &[(usize, usize)]) -> Result<()> {
        for (place, &id) in (0..).zip(order) {
            let is_container = self.catalog[id].is_container;
            let entry = self.add_node(
                id,
                if is_container { Role::Entry } else { Role::Resource },
                Rank::in_catalog(place),
            );
            let exit = if is_container {
                self.add_node(id, Role::Exit, Rank::in_catalog(place))
            } else {
                entry
            };
            (self.items[id].entry, self.items[id].exit) = (entry, exit);
        }

        let mut links = self.declared_links(order)?;
        let mut related: HashSet<_> = links.iter().map(|link| (link.first, link.then)).collect();
        let generated =
            generations.iter().map(|&(first, then)| Link { first, then, refreshes: false });
        for link in generated.chain(order.iter().flat_map(|&id| self.automatic_links(id))) {
            if link.first != link.then
                && !related.contains(&(link.then, link.first))
                && related.insert((link.first, link.then))
            {
                links.push(link);
            }
        }
        for link in links {
            self.graph.add_edge(
                self.items[link.first].exit,
                self.items[link.then].entry,
                link.refreshes,
            );
        }

        for &(outer, inner) in &self.containment {
            self.graph.add_edge(self.items[outer].entry, self.items[inner].entry, true);
            self.graph.add_edge(self.items[inner].exit, self.items[outer].exit, true);
        }
        let filled: HashSet<usize> = self.containment.iter().map(|(outer, _)| *outer).collect();
        for (_, item) in self
            .items
            .iter()
            .enumerate()
            .filter(|(id, item)| item.entry != item.exit && !filled.contains(id))
        {
            self.graph.add_edge(item.entry, item.exit, false);
        }
        Ok(())
    }

    fn declared_links(&self, order: &[usize]) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for &id in order {
            let declaration = &self.catalog[id];
            for (name, kind) in RELATIONSHIPS {
                for reference in declaration.get(name).flattened() {
                    let Some(other) = self.catalog.resolve(&reference.to_string()) else {
                        let role = if matches!(name, "require" | "subscribe") {
                            "dependency"
                        } else {
                            "dependent"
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
        }
        Ok(links)
    }

    fn automatic_links(&self, id: usize) -> Vec<Link> {
        let (Body::Ready(resource) | Body::Waiting(Some(resource))) = &self.items[id].body else {
            return Vec::new();
        };
        let relations = resource.relations(&self.catalog).into_iter();
        relations
            .filter_map(|it| {
                Some(Link::new(id, it.kind, self.catalog.id_of(it.type_name, &it.name)?))
            })
            .collect()
    }
}
