//! Holding back what would shut people out while a rule that lets them in is missing.

use super::dump::LiveRule;
use super::generation::Generation;
use super::notes::Notes;
use super::reading::Reading;
use super::tables;
use super::wanted::Place;
use crate::resource::{Context, Declaration, Delay, Readiness, Setback};

/// A change that takes access away.
#[derive(Clone, Copy)]
pub enum Hazard<'a> {
    Purge,
    /// A policy of drop, for this chain.
    Policy(&'a Place),
    /// A new rule, of this name, that turns away all that reaches it.
    LastWord(&'a Place, &'a str),
}

fn is_missing(cx: &Context, rule: &Declaration) -> bool {
    let is_live = tables::current(cx, Place::of(rule).family)
        .is_ok_and(|dump| !dump.named(&rule.namevar("name")).is_empty());
    !is_live && rule.get("ensure").as_str() != Some("absent")
}

fn is_unreadable(cx: &Context, rule: &Declaration) -> bool {
    let family = Place::of(rule).family;
    let (Ok(dump), Ok(generation)) = (tables::current(cx, family), Generation::of(cx)) else {
        return true;
    };
    dump.named(&rule.namevar("name")).iter().any(|it| Reading::of(it, generation, family).is_err())
}

fn may_obstruct(rule: &LiveRule) -> bool {
    let has_a_target = rule.words.iter().any(|it| it == "-j" || it == "-g");
    has_a_target && !(rule.table == "filter" && rule.leads_to("ACCEPT"))
}

/// Resources of other types are let by only while a rule is in doubt, and never if a stray may be
/// in their way, as one that rejects a download is.
pub fn delay(cx: &Context) -> Delay {
    let notes = Notes::of(cx);
    *notes.delay.get_or_init(|| {
        let is_clear = !notes.strays.borrow().values().flatten().any(|it| may_obstruct(&it.rule));
        let is_in_doubt = |rule: &Declaration| {
            !notes.is_stray(&rule.reference) && (is_missing(cx, rule) || is_unreadable(cx, rule))
        };
        if is_clear && cx.catalog.of_type("firewall").any(is_in_doubt) {
            Delay::AfterAll
        } else {
            Delay::WithinSeries
        }
    })
}

fn stands_in_the_way(cx: &Context, hazard: Hazard, other: &Declaration, setback: Setback) -> bool {
    let has_failed = setback == Setback::Failed;
    if other.type_name == "firewallchain" {
        return has_failed && matches!(hazard, Hazard::Purge);
    }
    let theirs = Place::of(other);
    match hazard {
        Hazard::Purge => has_failed || is_missing(cx, other),
        Hazard::Policy(ours) => {
            let is_near = ours.family == theirs.family && ours.table == theirs.table;
            is_near && (has_failed || is_missing(cx, other))
        }
        Hazard::LastWord(ours, name) => {
            *ours == theirs && *other.namevar("name") < *name && is_missing(cx, other)
        }
    }
}

/// A purge and a policy go after the other rules, so that it is known how those fared.
pub fn readiness(cx: &Context, hazard: Hazard) -> Readiness {
    let notes = Notes::of(cx);
    for &(id, setback) in cx.host.setbacks.borrow().iter() {
        let other = &cx.catalog[id];
        if super::TYPES.contains(&other.type_name)
            && !notes.is_stray(&other.reference)
            && stands_in_the_way(cx, hazard, other, setback)
        {
            let fate = if setback == Setback::Failed { "fails" } else { "was skipped" };
            let change = match hazard {
                Hazard::Purge => "a purge",
                Hazard::Policy(_) => "a policy of drop",
                Hazard::LastWord(..) => "this rule",
            };
            let other = &other.reference;
            return Readiness::Withheld(format!(
                "{other} {fate}, and without it {change} could lock people out"
            ));
        }
    }
    if matches!(hazard, Hazard::LastWord(..)) {
        Readiness::Ready
    } else {
        Readiness::Later(delay(cx))
    }
}
