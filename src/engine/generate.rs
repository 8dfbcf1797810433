//! Resources that others add before the run, such as the removals of a purge.

use std::collections::HashMap;
use std::ops::Range;

use super::item::Body;
use super::link::Link;
use super::plan::Plan;
use crate::base::error::Result;
use crate::log::Level;
use crate::resource::{Declaration, Membership, ResourceId};

#[derive(Default)]
pub(super) struct Generation {
    /// Every resource in catalog order, with generated ones beside their maker.
    pub order: Vec<ResourceId>,
    /// Between each maker and what it made.
    pub links: Vec<Link>,
}

/// What one resource generated.
#[derive(Default)]
struct Offspring {
    declarations: Vec<Declaration>,
    come_first: bool,
}

/// Generated resources may generate in their turn, so the steps wait on a stack.
enum Step {
    Generate(ResourceId),
    Place(ResourceId),
}

/// Reversed, so that the first is on top of the stack.
fn steps_for(ids: Range<ResourceId>) -> impl Iterator<Item = Step> {
    ids.rev().map(Step::Generate)
}

impl Plan<'_> {
    pub(super) fn generate(&mut self) -> Result<Generation> {
        let mut generation = Generation::default();
        let mut containers = None;
        let mut steps: Vec<Step> = steps_for(0..self.items.len()).collect();
        while let Some(step) = steps.pop() {
            let maker = match step {
                Step::Generate(id) => id,
                Step::Place(id) => {
                    generation.order.push(id);
                    continue;
                }
            };
            let offspring = self.ask_to_generate(maker);
            self.adopt_amendments();
            let first_new = self.items.len();
            for declaration in offspring.declarations {
                let made = match self.catalog.twin(&declaration) {
                    Some(twin) => twin,
                    None => {
                        let containers = containers.get_or_insert_with(|| self.first_containers());
                        self.add_beside(maker, declaration, containers)?
                    }
                };
                let (first, then) =
                    if offspring.come_first { (made, maker) } else { (maker, made) };
                generation.links.push(Link { first, then, refreshes: false });
            }
            if offspring.come_first {
                steps.push(Step::Place(maker));
            } else {
                generation.order.push(maker);
            }
            steps.extend(steps_for(first_new..self.items.len()));
        }
        Ok(generation)
    }

    /// By member.
    fn first_containers(&self) -> HashMap<ResourceId, ResourceId> {
        let mut containers = HashMap::new();
        for membership in &self.catalog.memberships {
            containers.entry(membership.member).or_insert(membership.container);
        }
        containers
    }

    /// Adds a generated resource to its maker's container.
    fn add_beside(
        &mut self,
        maker: ResourceId,
        mut declaration: Declaration,
        containers: &mut HashMap<ResourceId, ResourceId>,
    ) -> Result<ResourceId> {
        inherit(&self.catalog[maker], &mut declaration);
        let body = Body::parse_or_doom(&self.catalog, &declaration);
        let member = self.add(declaration, body, self.items[maker].path.clone())?;
        self.items[member].is_dependent = self.claims(maker).is_empty();
        if let Some(&container) = containers.get(&maker) {
            containers.insert(member, container);
            self.catalog.memberships.push(Membership { container, member });
        }
        Ok(member)
    }

    fn ask_to_generate(&mut self, id: ResourceId) -> Offspring {
        // So a repair lists nothing for a purge or a tidy.
        if self.rules.is_partial && self.claims(id).is_empty() {
            return Offspring::default();
        }
        // The body leaves the plan for a moment, since its context borrows the rest.
        let mut body = self.items[id].body.take();
        let mut offspring = Offspring::default();
        if let Some(resource) = body.resource() {
            let cx = self.context(id);
            match resource.generate(&cx) {
                Ok(declarations) => {
                    offspring = Offspring { declarations, come_first: resource.follows_generated() }
                }
                Err(cause) if cause.is_confined() => body = Body::Doomed(cause),
                Err(cause) => {
                    let cause = cx.declaration.redact(cause.to_string());
                    let doing = "Failed to generate additional resources using 'generate'";
                    cx.log(Level::Err, format_args!("{doing}: {cause}"));
                    self.has_failed_otherwise = true;
                }
            }
        }
        self.items[id].body = body;
        offspring
    }
}

/// Gives a generated resource what it inherits. Without `noop`, a purge that was only to be shown
/// would delete.
pub(super) fn inherit(maker: &Declaration, made: &mut Declaration) {
    for name in ["noop", "loglevel", "schedule"] {
        if maker.has(name) && !made.has(name) {
            made.set(name, maker.get(name).clone());
        }
    }
    let inherited = &maker.origin.tags;
    let mut tags = vec![made.type_name];
    tags.extend(made.origin.tags.iter());
    tags.retain(|tag| !inherited.contains(tag));
    if tags.is_empty() {
        // A tree's thousands of files share one list.
        made.origin.tags = inherited.clone();
    } else {
        tags.extend(inherited.iter());
        made.origin.tags = tags.into();
    }
}
