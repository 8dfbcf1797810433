//! From a catalog to parsed resources in order, before anything is changed.
//!
//! A resource has a [`ResourceId`], which indexes the catalog and the items. The graph has its own
//! [`NodeId`]s, since a container takes two nodes: a relationship with a class then costs one edge,
//! and not one for each of its members.

use std::rc::Rc;

use super::deferral::swept_types;
use super::focus::Focus;
use super::graph::{Graph, NodeId, Rank};
use super::item::{Body, Item, hand_over_inseparables};
use super::rules::Rules;
use crate::base::error::Result;
use crate::catalog::{Containment, secrets_of};
use crate::log;
use crate::resource::{Catalog, Context, Declaration, Host, Path, ResourceId, TypeRegistry};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Resource,
    /// Comes before all of a container's members.
    Entry,
    /// Comes after them all.
    Exit,
    /// Follows all that a resource expanded into, and stands in for it as a dependency.
    Sentinel,
}

/// What a node of the graph stands for.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub id: ResourceId,
    pub role: Role,
}

pub struct Plan<'a> {
    pub(super) host: &'a Host<'a>,
    pub(super) rules: Rules,
    pub catalog: Catalog,
    /// By [`ResourceId`].
    pub(super) items: Vec<Item>,
    /// How many of those came in the catalog. The rest were generated.
    declared: usize,
    pub(super) graph: Graph,
    /// By [`NodeId`].
    pub(super) nodes: Vec<Node>,
    /// There was a failure that belongs to no resource's status.
    pub(super) has_failed_otherwise: bool,
    /// Only a repair has one.
    pub(super) focus: Option<Focus>,
}

impl<'a> Plan<'a> {
    /// An error refuses the whole catalog.
    pub fn new(
        host: &'a Host<'a>,
        types: Rc<TypeRegistry>,
        rules: Rules,
        declarations: Vec<Declaration>,
        containment: &[Containment],
    ) -> Result<Self> {
        log::conceal(secrets_of(&declarations));
        hand_over_inseparables(host, &types, &declarations);
        let swept = swept_types(&types, &declarations);
        let mut plan = Self {
            host,
            rules,
            catalog: Catalog::new(types),
            items: Vec::with_capacity(declarations.len()),
            declared: declarations.len(),
            graph: Graph::with_capacity(declarations.len()),
            nodes: Vec::with_capacity(declarations.len()),
            has_failed_otherwise: false,
            focus: None,
        };
        plan.catalog.reserve(declarations.len());
        let no_containers = Path::default();
        for mut declaration in declarations {
            let body = plan.parse(&mut declaration, &swept)?;
            plan.add(declaration, body, no_containers.clone())?;
        }
        if !swept.is_empty() {
            plan.doom_blind_sweeps();
        }
        plan.contain(containment)?;
        let mut generation = plan.generate()?;
        plan.prepare(&mut generation.order)?;
        plan.link(generation)?;
        Ok(plan)
    }

    pub(super) fn add(
        &mut self,
        declaration: Declaration,
        body: Body,
        path: Path,
    ) -> Result<ResourceId> {
        let item = Item::new(self.catalog.types(), &declaration, body, path)?;
        let id = self.catalog.add(declaration)?;
        self.items.push(item);
        Ok(id)
    }

    pub(super) fn add_node(&mut self, id: ResourceId, role: Role, rank: Rank) -> NodeId {
        self.nodes.push(Node { id, role });
        self.graph.add_node(rank)
    }

    /// Gives an item its one node, or a container its two.
    pub(super) fn place(&mut self, id: ResourceId, rank: Rank) {
        if self.catalog[id].is_container {
            self.items[id].entry = self.add_node(id, Role::Entry, rank);
            self.items[id].exit = self.add_node(id, Role::Exit, rank);
        } else {
            self.items[id].entry = self.add_node(id, Role::Resource, rank);
            self.items[id].exit = self.items[id].entry;
        }
    }

    pub(super) fn declaration_at(&self, node: NodeId) -> &Declaration {
        &self.catalog[self.nodes[node].id]
    }

    pub(super) fn is_resource(&self, node: NodeId) -> bool {
        self.nodes[node].role == Role::Resource
    }

    /// Whether it is a resource, and not a generated one.
    pub(super) fn is_declared(&self, node: NodeId) -> bool {
        self.is_resource(node) && self.nodes[node].id < self.declared
    }

    pub(super) fn is_noop(&self, id: ResourceId) -> bool {
        self.rules.only_looks || self.items[id].noop.unwrap_or(self.rules.noop)
    }

    pub(super) fn context(&self, id: ResourceId) -> Context<'_> {
        let item = &self.items[id];
        Context {
            host: self.host,
            catalog: &self.catalog,
            declaration: &self.catalog[id],
            path: &item.path,
            level: item.level,
            noop: self.is_noop(id),
        }
    }
}
