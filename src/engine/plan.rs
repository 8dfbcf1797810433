//! From a catalog to parsed resources in order, before anything is changed.

use std::collections::HashMap;
use std::rc::Rc;

use super::graph::{Graph, NodeId};
use super::item::{Body, Item, inherit};
use crate::base::error::{ErrorKind, Result, error, fail};
use crate::deferred;
use crate::log::Level;
use crate::resource::{Catalog, Context, Declaration, Host, Path, Type};

const NESTING_LIMIT: usize = 1000;

/// Of the catalog's ids.
type Pairs = Vec<(usize, usize)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Resource,
    Entry,
    Exit,
    /// Follows all that a resource expanded into, and stands in for it as a dependency.
    Sentinel,
}

pub struct Plan<'a> {
    pub(super) host: &'a Host<'a>,
    pub catalog: Catalog,
    /// By the catalog's ids.
    pub(super) items: Vec<Item>,
    pub(super) graph: Graph,
    /// By node: the item that it belongs to, and its role.
    pub(super) nodes: Vec<(usize, Role)>,
    /// A container's id, and its member's.
    pub(super) containment: Pairs,
    pub(super) failed_to_generate: bool,
}

impl<'a> Plan<'a> {
    pub fn new(
        host: &'a Host<'a>,
        types: &'static [&'static Type],
        declarations: Vec<Declaration>,
        containment: &[(&str, String)],
    ) -> Result<Self> {
        let mut plan = Self {
            host,
            catalog: Catalog::new(types),
            items: Vec::with_capacity(declarations.len()),
            graph: Graph::default(),
            nodes: Vec::new(),
            containment: Vec::new(),
            failed_to_generate: false,
        };
        let top = Path::default();
        for mut declaration in declarations {
            let resolved = if host.settings.preprocess_deferred {
                deferred::resolve_all(&mut declaration, &|| host.facts.facts())
            } else {
                Ok(())
            };
            let body = match resolved {
                Ok(()) => Body::parse(&plan.catalog, &declaration)?,
                Err(lack) if lack.kind() == ErrorKind::Unsupported => Body::Doomed(lack),
                Err(cause) => fail!("{}: {cause}{}", declaration.reference, declaration.location()),
            };
            plan.add(declaration, body, top.clone())?;
        }
        plan.contain(containment)?;
        let (order, generations) = plan.generate()?;
        plan.link(&order, &generations)?;
        Ok(plan)
    }

    pub(super) fn add(
        &mut self,
        declaration: Declaration,
        body: Body,
        path: Path,
    ) -> Result<usize> {
        let item = Item::new(&self.catalog, &declaration, body, path)?;
        let id = self.catalog.add(declaration)?;
        self.items.push(item);
        Ok(id)
    }

    pub(super) fn context(&self, id: usize) -> Context<'_> {
        let item = &self.items[id];
        Context {
            host: self.host,
            catalog: &self.catalog,
            declaration: &self.catalog[id],
            path: &item.path,
            level: item.level,
            noop: item.noop.unwrap_or(self.host.settings.noop),
        }
    }

    pub(super) fn add_node(&mut self, id: usize, role: Role, rank: super::graph::Rank) -> NodeId {
        self.nodes.push((id, role));
        self.graph.add_node(rank)
    }

    /// Finds each resource's path. Of several containers, the first one names it.
    fn contain(&mut self, containment: &[(&str, String)]) -> Result<()> {
        let find = |reference: &str| {
            self.catalog
                .resolve(reference)
                .ok_or_else(|| error!("An edge names {reference}, which is not in the catalog"))
        };
        self.containment = containment
            .iter()
            .map(|(outer, inner)| Ok((find(outer)?, find(inner)?)))
            .collect::<Result<_>>()?;
        self.containment.retain(|(outer, _)| self.catalog[*outer].is_container);
        let mut parents = vec![None; self.items.len()];
        for &(outer, inner) in &self.containment {
            parents[inner].get_or_insert(outer);
        }
        let mut paths_within: HashMap<usize, Path> = HashMap::new();
        for (id, parent) in
            parents.iter().enumerate().filter_map(|(id, parent)| Some((id, (*parent)?)))
        {
            let path = paths_within.entry(parent).or_insert_with(|| {
                let chain: Vec<_> = std::iter::successors(Some(parent), |id| parents[*id])
                    .take(NESTING_LIMIT + 1)
                    .collect();
                let name = |outer: &Declaration| {
                    if outer.type_name == "class" {
                        Rc::from(outer.title())
                    } else {
                        outer.reference.clone()
                    }
                };
                chain.iter().rev().map(|id| name(&self.catalog[*id])).collect()
            });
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

    /// Returns every id in catalog order, and the (earlier, later) pairs that generation implies.
    fn generate(&mut self) -> Result<(Vec<usize>, Pairs)> {
        enum Step {
            Generate(usize),
            Place(usize),
        }
        let mut containers: HashMap<usize, usize> =
            self.containment.iter().rev().map(|&(outer, inner)| (inner, outer)).collect();
        let (mut order, mut pairs) = (Vec::new(), Vec::new());
        let mut steps: Vec<_> = (0..self.items.len()).rev().map(Step::Generate).collect();
        while let Some(step) = steps.pop() {
            let maker = match step {
                Step::Generate(id) => id,
                Step::Place(id) => {
                    order.push(id);
                    continue;
                }
            };
            let (declarations, maker_follows) = self.ask_to_generate(maker);
            let first_new = self.items.len();
            for mut declaration in declarations {
                let made = match self.catalog.twin(&declaration) {
                    Some(twin) => twin,
                    None => {
                        inherit(&self.catalog[maker], &mut declaration);
                        let body =
                            Body::parse(&self.catalog, &declaration).unwrap_or_else(Body::Doomed);
                        let made = self.add(declaration, body, self.items[maker].path.clone())?;
                        if let Some(&outer) = containers.get(&maker) {
                            containers.insert(made, outer);
                            self.containment.push((outer, made));
                        }
                        made
                    }
                };
                pairs.push(if maker_follows { (made, maker) } else { (maker, made) });
            }
            if maker_follows {
                steps.push(Step::Place(maker))
            } else {
                order.push(maker)
            }
            steps.extend((first_new..self.items.len()).rev().map(Step::Generate));
        }
        Ok((order, pairs))
    }

    fn ask_to_generate(&mut self, id: usize) -> (Vec<Declaration>, bool) {
        let mut body = std::mem::replace(&mut self.items[id].body, Body::Taken);
        let mut answer = (Vec::new(), false);
        if let Body::Ready(resource) | Body::Waiting(Some(resource)) = &mut body {
            let cx = self.context(id);
            match resource.generate(&cx) {
                Ok(declarations) => answer = (declarations, resource.follows_generated()),
                Err(lack) if lack.kind() == ErrorKind::Unsupported => body = Body::Doomed(lack),
                Err(cause) => {
                    let cause = cx.declaration.redact(cause.to_string());
                    cx.log(
                        Level::Err,
                        format_args!(
                            "Failed to generate additional resources using 'generate': {cause}"
                        ),
                    );
                    self.failed_to_generate = true;
                }
            }
        }
        self.items[id].body = body;
        answer
    }
}
