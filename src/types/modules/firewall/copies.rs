//! The live rules that a resource stands for, and putting a new rule in their place.

use std::rc::Rc;

use super::dump::{Dump, LiveRule};
use super::generation::Generation;
use super::notes::{Found, Notes};
use super::tools::Family;
use super::wanted::{Place, Wanted};
use super::{conflicts, listing, names, tables};
use crate::base::error::{Result, fail};
use crate::log::Level;
use crate::resource::Context;

/// There is one at most, unless someone has copied it or a run was killed while replacing it.
pub fn find(cx: &Context, wanted: &Wanted) -> Result<Vec<Found>> {
    if let Some(strays) = Notes::of(cx).strays.borrow().get(&*cx.declaration.reference) {
        let mut left = Vec::new();
        for stray in strays {
            if tables::current(cx, stray.family)?.place_of(&stray.rule).is_some() {
                left.push(stray.clone());
            }
        }
        return Ok(left);
    }
    let (name, Place { family, table, chain }) = (&wanted.name, &wanted.place);
    let named = |family: Family, dump: &Dump| -> Vec<Found> {
        dump.named(name).into_iter().map(|rule| Found { family, rule }).collect()
    };
    let dump = tables::current(cx, *family)?;
    dump.require_visible(table)?;
    let mut copies = named(*family, &dump);
    if copies.is_empty() && names::is_reserved(name) {
        let all = listing::named_rules(cx, &|_| Ok(true))?;
        copies.extend(all.into_iter().filter(|it| it.0 == *name).map(|it| it.1));
    }
    // To the current module a name is one rule, whichever its family.
    if copies.is_empty()
        && wanted.generation == Generation::Current
        && let Some(other) = tables::if_readable(cx, family.other())
    {
        copies = named(family.other(), &other);
    }
    if copies.len() > 1 {
        if wanted.refuses_duplicates {
            fail!("Duplicate rule found for {name}. Skipping update");
        }
        cx.log(Level::Warning, "Duplicate rule found: several live rules have this name");
        if wanted.is_present && copies.iter().any(|it| it.rule.is_in(table, chain)) {
            copies.retain(|it| it.rule.is_in(table, chain));
        }
    }
    Ok(copies)
}

/// The new rule goes in before the old ones go out, so that no packet meets neither.
pub fn replace(cx: &Context, copies: &[Found], wanted: &Wanted) -> Result<()> {
    if !wanted.is_present {
        return copies.iter().try_for_each(|it| tables::delete(cx, it));
    }
    if names::is_reserved(&wanted.name) {
        fail!("Rule name cannot start with 9000-9999, as this range is reserved");
    }
    conflicts::check(wanted)?;
    let Place { family, table, chain } = &wanted.place;
    let rule = Rc::new(LiveRule::new(table, chain, "", wanted.arguments()));
    let notes = Notes::of(cx);
    let is_leaving = |rule: &LiveRule| notes.is_leaving(*family, rule);
    let position = |dump: &Dump| {
        let old = copies.iter().find(|it| it.family == *family && it.rule.is_in(table, chain));
        old.and_then(|it| dump.place_of(&it.rule))
            .unwrap_or_else(|| names::position(cx, dump, &rule, wanted.generation, &is_leaving))
    };
    tables::insert(cx, *family, &rule, &position)?;
    let deleted = copies.iter().try_for_each(|it| tables::delete(cx, it));
    if deleted.is_err() {
        // Or each run would add another.
        tables::delete(cx, &Found { family: *family, rule })?;
    }
    deleted
}
