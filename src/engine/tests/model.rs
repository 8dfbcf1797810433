//! Random catalogs, held to a naive model that has an edge for every pair of resources.

use std::cell::RefCell;
use std::rc::Rc;

use super::{apply, settings};
use crate::base::chance::Chance;
use crate::base::error::{Result, fail};
use crate::catalog::Containment;
use crate::engine::Rules;
use crate::report::Progress;
use crate::resource::{
    Attribute, Context, Declaration, Property, Resource, ResourceType, TypeRegistry,
};
use crate::value::Value;

const CLASSES: [&str; 3] = ["Class[A]", "Class[B]", "Class[C]"];
const ATTRIBUTES: &[Attribute] = &[Attribute::property("does", "")];

/// Both the type and each of its resources. It notes the calls that it gets.
#[derive(Clone, Default)]
struct Probe(Rc<RefCell<Vec<String>>>);

impl ResourceType for Probe {
    fn name(&self) -> &str {
        "probe"
    }

    fn attributes(&self) -> &[Attribute] {
        ATTRIBUTES
    }

    fn parse(&self, _: &Declaration, _: &crate::resource::Catalog) -> Result<Box<dyn Resource>> {
        Ok(Box::new(self.clone()))
    }

    fn is_refreshable(&self) -> bool {
        true
    }
}

impl Resource for Probe {
    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.0.borrow_mut().push(format!("apply {}", cx.declaration.title()));
        Ok(vec![Property::new("does", "nothing", cx.declaration.get("does").clone())])
    }

    fn sync(&mut self, _: &Context, property: &Property) -> Result<()> {
        if property.should.as_str() == Some("fail") { fail!("as told") } else { Ok(()) }
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        self.0.borrow_mut().push(format!("refresh {}", cx.declaration.title()));
        Ok(())
    }
}

/// Between two probes, by their numbers.
struct Pair {
    first: usize,
    then: usize,
    refreshes: bool,
}

struct Example {
    /// What each probe does.
    behaviours: Vec<&'static str>,
    pairs: Vec<Pair>,
    /// The classes, then the probes.
    declarations: Vec<Declaration>,
    containment: Vec<Containment>,
    /// By declaration: the probes that it stands for.
    members: Vec<Vec<usize>>,
}

impl Example {
    fn random(chance: &mut Chance) -> Self {
        let class = |name| Declaration { is_container: true, ..Declaration::new("class", name) };
        let mut example = Self {
            behaviours: Vec::new(),
            pairs: Vec::new(),
            declarations: ["a", "b", "c"].map(class).into(),
            containment: Vec::new(),
            members: vec![Vec::new(); CLASSES.len()],
        };
        for probe in 0..CLASSES.len() + chance.below(9) {
            let does = *chance.pick(&["nothing", "nothing", "change", "change", "change", "fail"]);
            let declaration = Declaration::new("probe", &probe.to_string()).with("does", does);
            // No class is empty, and some probes are in none.
            let home = if probe < CLASSES.len() { probe } else { chance.below(6) };
            if let Some(&container) = CLASSES.get(home) {
                let member = declaration.reference.to_string();
                example.containment.push(Containment { container, member });
                example.members[home].push(probe);
            }
            example.behaviours.push(does);
            example.declarations.push(declaration);
            example.members.push(vec![probe]);
        }
        for _ in 0..chance.below(7) {
            let first = chance.below(example.declarations.len());
            let then = chance.below(example.declarations.len());
            let how = *chance.pick(&["before", "notify", "require", "subscribe"]);
            example.relate(first, then, how);
        }
        example
    }

    fn relate(&mut self, first: usize, then: usize, how: &'static str) {
        let (own, other) =
            if matches!(how, "before" | "notify") { (first, then) } else { (then, first) };
        let mut listed = self.declarations[own].get(how).items().to_vec();
        listed.push((*self.declarations[other].reference).into());
        self.declarations[own].set(how, Value::Array(listed));
        let refreshes = matches!(how, "notify" | "subscribe");
        for &a in &self.members[first] {
            for &b in &self.members[then] {
                self.pairs.push(Pair { first: a, then: b, refreshes });
            }
        }
    }

    /// `None` for a cycle.
    fn expected_calls(&self) -> Option<Vec<String>> {
        let count = self.behaviours.len();
        let into = |probe: usize| self.pairs.iter().filter(move |pair| pair.then == probe);
        let mut done = vec![false; count];
        let mut broken = vec![false; count];
        let mut changed = vec![false; count];
        let mut calls = Vec::new();
        for _ in 0..count {
            let next = (0..count).find(|&it| !done[it] && into(it).all(|pair| done[pair.first]))?;
            done[next] = true;
            if into(next).any(|pair| broken[pair.first]) {
                broken[next] = true;
                continue;
            }
            calls.push(format!("apply {next}"));
            let is_refreshed = into(next).any(|pair| pair.refreshes && changed[pair.first]);
            if is_refreshed {
                calls.push(format!("refresh {next}"));
            }
            broken[next] = self.behaviours[next] == "fail";
            changed[next] = is_refreshed || self.behaviours[next] == "change";
        }
        Some(calls)
    }
}

#[test]
fn order_refresh_and_skipping_follow_the_model() {
    let settings = settings();
    let probe = Probe::default();
    let mut types = TypeRegistry::default();
    types.register(Rc::new(probe.clone()));
    let types = Rc::new(types);
    let mut cycles = 0;
    for seed in 0..2000 {
        let example = Example::random(&mut Chance::new(seed));
        let expected = example.expected_calls();
        let report =
            apply(&settings, &types, Rules::default(), example.declarations, &example.containment);
        assert_eq!(report.progress == Progress::Completed, expected.is_some(), "seed {seed}");
        if expected.is_none() {
            cycles += 1;
        }
        assert_eq!(probe.0.take(), expected.unwrap_or_default(), "seed {seed}");
    }
    assert!((100..1500).contains(&cycles), "both kinds are needed, but {cycles} had cycles");
}
