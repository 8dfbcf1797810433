//! All the rules and chains of the host, for a purge and for `poppet resource`.

use std::rc::Rc;

use super::dump::Dump;
use super::generation::Generation;
use super::notes::{Found, Notes};
use super::reading::Reading;
use super::tools::Family;
use super::{names, tables};
use crate::base::error::Result;
use crate::log::Level;
use crate::resource::{Context, Declaration};

/// The families that the host has. Where iptables is yet to be installed there is nothing to list.
pub fn families(cx: &Context) -> Result<Vec<(Family, Rc<Dump>)>> {
    let mut all = Vec::new();
    for family in Family::BOTH.into_iter().filter(|it| it.is_installed()) {
        match tables::current(cx, family) {
            Ok(dump) => all.push((family, dump)),
            Err(_) if family.is_absent_from_the_kernel() => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(all)
}

/// The rules that pass the test, each with its name.
pub fn named_rules(
    cx: &Context,
    is_chosen: &dyn Fn(&Found) -> Result<bool>,
) -> Result<Vec<(String, Found)>> {
    let generation = Generation::of(cx)?;
    let is_older = generation == Generation::Older;
    let mut all = Vec::new();
    let mut before = 0;
    for (family, dump) in families(cx)? {
        if is_older {
            before = 0;
        }
        for cause in dump.hidden_tables.iter().filter_map(|it| dump.require_visible(it).err()) {
            cx.log(Level::Warning, cause);
        }
        for rule in &dump.rules {
            let found = Found { family, rule: rule.clone() };
            let own_name = names::own_name(cx, rule, generation);
            // The older module does not see a rule that it cannot read, and so spares it.
            if is_older && let Err(cause) = Reading::of(rule, generation, family) {
                if is_chosen(&found)? {
                    cx.log(Level::Warning, format_args!("Skipping, as {cause}: {}", rule.line));
                }
                continue;
            }
            if is_chosen(&found)? {
                let name = own_name.map_or_else(|| names::foreign_name(rule, before), Into::into);
                all.push((name, found));
            }
            before += 1;
        }
    }
    Ok(all)
}

/// A declaration for each name. Those that the catalog lacks are noted with their rules, so that
/// these very rules are removed however the tables change meanwhile.
pub fn declare(cx: &Context, rules: Vec<(String, Found)>) -> Vec<Declaration> {
    let notes = Notes::of(cx);
    let mut strays = notes.strays.borrow_mut();
    let mut declarations = Vec::new();
    for (name, found) in rules {
        let declaration = Declaration::new("firewall", &name).with("line", &found.rule.line);
        if cx.catalog.twin(&declaration).is_none() {
            let copies = strays.entry(declaration.reference.to_string()).or_default();
            copies.push(found);
            if copies.len() > 1 {
                continue;
            }
        }
        declarations.push(declaration);
    }
    declarations
}

pub fn rules(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(declare(cx, named_rules(cx, &|_| Ok(true))?))
}

pub fn chains(cx: &Context) -> Result<Vec<Declaration>> {
    let is_purge = cx.declaration.type_name == "resources";
    let mut declarations = Vec::new();
    for (family, dump) in families(cx)? {
        for chain in dump.chains.iter().filter(|it| !is_purge || it.policy.is_none()) {
            let name = format!("{}:{}:{family}", chain.name, chain.table);
            let declaration = Declaration::new("firewallchain", &name);
            if cx.catalog.twin(&declaration).is_none() {
                Notes::of(cx).strays.borrow_mut().insert(declaration.reference.to_string(), vec![]);
            }
            declarations.push(declaration);
        }
    }
    Ok(declarations)
}
