//! Random catalogs, held to a naive model that has an edge for every pair of resources.

use std::cell::RefCell;

use super::{Ending, Ledger, Plan, Rules, Transaction};
use crate::base::chance::Chance;
use crate::base::error::{Result, error, fail};
use crate::catalog::Inlined;
use crate::client::{Client, Server};
use crate::resource::{Attribute, Context, Declaration, Host, Property, Resource, Type};
use crate::settings::{Flag, Settings};
use crate::value::Value;

thread_local!(static CALLS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

static PROBE: Type = Type {
    attributes: &[Attribute::property("does", "")],
    refreshable: true,
    ..Type::new("probe", |_| Ok(Box::new(Probe)))
};
static TYPES: &[&Type] = &[&PROBE];

struct Probe;

impl Resource for Probe {
    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        CALLS.with_borrow_mut(|calls| calls.push(format!("apply {}", cx.declaration.title())));
        Ok(vec![Property::new("does", "nothing", cx.declaration.get("does").clone())])
    }

    fn sync(&mut self, _: &Context, property: &Property) -> Result<()> {
        if property.should.as_str() == Some("fail") { fail!("as told") } else { Ok(()) }
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        CALLS.with_borrow_mut(|calls| calls.push(format!("refresh {}", cx.declaration.title())));
        Ok(())
    }
}

/// `None` for a cycle. Each pair is (first, then, refreshes).
fn model(behaviours: &[&str], pairs: &[(usize, usize, bool)]) -> Option<Vec<String>> {
    let count = behaviours.len();
    let (mut done, mut broken, mut changed, mut calls) =
        (vec![false; count], vec![false; count], vec![false; count], Vec::new());
    for _ in 0..count {
        let into = |id: usize| pairs.iter().filter(move |pair| pair.1 == id);
        let id = (0..count).find(|id| !done[*id] && into(*id).all(|pair| done[pair.0]))?;
        done[id] = true;
        broken[id] = into(id).any(|pair| broken[pair.0]);
        if !broken[id] {
            let is_refreshed = into(id).any(|pair| pair.2 && changed[pair.0]);
            calls.push(format!("apply {id}"));
            calls.extend(is_refreshed.then(|| format!("refresh {id}")));
            (broken[id], changed[id]) =
                (behaviours[id] == "fail", is_refreshed || behaviours[id] == "change");
        }
    }
    Some(calls)
}

#[test]
fn order_refresh_and_skipping_follow_the_model() {
    crate::log::configure(crate::log::Level::Crit, Vec::new());
    let settings =
        Settings::load(&[Flag::new("certname", "a"), Flag::new("confdir", "/nonexistent")], "main")
            .unwrap();
    let client = Client::new(&settings);
    let files = Server::new(&client, Err(error!("none")), "");
    let inlined = Inlined::default();
    let host = Host::new(&settings, "", &Value::Undef, &files, &inlined);
    let mut cycles = 0;
    for seed in 0..2000 {
        let mut chance = Chance::new(seed);
        let classes = ["Class[A]", "Class[B]", "Class[C]"];
        let behaviours: Vec<_> = (0..3 + chance.below(9))
            .map(|_| *chance.pick(&["nothing", "nothing", "change", "change", "change", "fail"]))
            .collect();
        // No class is empty, and some resources are in none.
        let homes: Vec<_> =
            (0..behaviours.len()).map(|id| if id < 3 { id } else { chance.below(6) }).collect();
        let containers = ["a", "b", "c"]
            .map(|name| Declaration { is_container: true, ..Declaration::new("class", name) });
        let probes = behaviours
            .iter()
            .enumerate()
            .map(|(id, does)| Declaration::new("probe", &id.to_string()).with("does", *does));
        let mut declarations: Vec<_> = containers.into_iter().chain(probes).collect();
        let containment: Vec<_> = homes
            .iter()
            .enumerate()
            .filter_map(|(id, home)| Some((*classes.get(*home)?, format!("Probe[{id}]"))))
            .collect();

        let members = |at: usize| {
            (0..homes.len())
                .filter(|id| if at < 3 { homes[*id] == at } else { *id == at - 3 })
                .collect::<Vec<_>>()
        };
        let mut pairs = Vec::new();
        for _ in 0..chance.below(7) {
            let (first, then) =
                (chance.below(declarations.len()), chance.below(declarations.len()));
            let name = *chance.pick(&["before", "notify", "require", "subscribe"]);
            let (own, other) =
                if matches!(name, "before" | "notify") { (first, then) } else { (then, first) };
            let listed =
                [declarations[own].get(name).items(), &[(*declarations[other].reference).into()]]
                    .concat();
            declarations[own].set(name, Value::Array(listed));
            pairs.extend(members(first).into_iter().flat_map(|a| {
                members(then)
                    .into_iter()
                    .map(move |b| (a, b, matches!(name, "notify" | "subscribe")))
            }));
        }

        let mut ledger = Ledger::default();
        let ending = Transaction::new(
            Plan::new(&host, TYPES, declarations, &containment).unwrap(),
            Rules::default(),
            &mut ledger,
        )
        .run();
        let (calls, expected) = (CALLS.take(), model(&behaviours, &pairs));
        cycles += usize::from(expected.is_none());
        assert_eq!(
            (matches!(ending, Ending::Completed), calls),
            (expected.is_some(), expected.unwrap_or_default()),
            "seed {seed}"
        );
    }
    assert!(
        (100..1500).contains(&cycles),
        "the catalogs must be of both kinds, but {cycles} had cycles"
    );
}
