//! The host's tables: read once, and then kept in step with our own changes.
//!
//! Others change them too. So a rule is only ever deleted by its words, never by its number. A
//! rule can be inserted only by number, so the tables are read again afterwards, and one that has
//! landed on the wrong side of a neighbour is moved.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::dump::{Dump, LiveRule};
use super::notes::{Found, Notes};
use super::tools::Family;
use crate::base::error::{Doing, Result};
use crate::resource::{Cache, Context};

/// An entry that lasts until some other resource may have changed the host.
const UNDISTURBED: Cache<()> = Cache::named("firewall");
/// No position is taken from tables that were read longer ago.
const FRESH: Duration = Duration::from_secs(2);

pub struct Snapshot {
    dump: Rc<Dump>,
    read_at: Instant,
    is_doubtful: bool,
    /// From just before the tables were read, so that a change made meanwhile shows.
    revision: Option<u32>,
}

/// The tables, for comparing.
pub fn current(cx: &Context, family: Family) -> Result<Rc<Dump>> {
    let notes = Notes::of(cx);
    cx.host.caches.until_change(&UNDISTURBED, "", || {
        for slot in &notes.snapshots {
            slot.borrow_mut().iter_mut().for_each(|it| it.is_doubtful = true);
        }
        Ok(())
    })?;
    younger_than(cx, family, Duration::MAX)
}

/// For a family that the resource at hand can do without, and that the host may not have.
pub fn if_readable(cx: &Context, family: Family) -> Option<Rc<Dump>> {
    let is_unreadable = &Notes::of(cx).is_unreadable[family as usize];
    let dump = if is_unreadable.get() { None } else { current(cx, family).ok() };
    is_unreadable.set(dump.is_none());
    dump
}

/// The tables, for a resource that is about to change them.
pub fn fresh(cx: &Context, family: Family) -> Result<Rc<Dump>> {
    younger_than(cx, family, FRESH)
}

/// At the end of a flush, whose changes are all in the snapshots.
pub fn keep(cx: &Context) {
    cx.host.caches.flushed(&UNDISTURBED, "", Rc::new(()));
}

fn younger_than(cx: &Context, family: Family, age: Duration) -> Result<Rc<Dump>> {
    if let Some(known) = &mut *Notes::of(cx).snapshots[family as usize].borrow_mut() {
        if known.is_doubtful && known.revision.is_some() && known.revision == family.revision() {
            known.is_doubtful = false;
        }
        if !known.is_doubtful && known.read_at.elapsed() < age {
            return Ok(known.dump.clone());
        }
    }
    read(cx, family)
}

/// Reads the tables, and checks the insertions that were made since the last time.
pub fn read(cx: &Context, family: Family) -> Result<Rc<Dump>> {
    let notes = Notes::of(cx);
    let slot = &notes.snapshots[family as usize];
    slot.borrow_mut().iter_mut().for_each(|it| it.is_doubtful = true);
    let former = slot.borrow().as_ref().map(|it| it.dump.clone()).unwrap_or_default();
    let revision = family.revision();
    let (_, mut dump) = family.dump(&former)?;
    if let Some(expected) = slot.take() {
        mend(cx, family, &expected.dump, &mut dump)
            .doing(|| "Could not put rules back in order after another process changed them")?;
    }
    let dump = Rc::new(dump);
    slot.replace(Some(Snapshot {
        dump: dump.clone(),
        read_at: Instant::now(),
        is_doubtful: false,
        revision,
    }));
    Ok(dump)
}

/// Makes a change in the snapshot that has been made on the host.
pub fn mirror(cx: &Context, family: Family, change: &dyn Fn(&mut Dump)) {
    if let Some(known) = &mut *Notes::of(cx).snapshots[family as usize].borrow_mut() {
        change(Rc::make_mut(&mut known.dump));
    }
}

/// `position` says how many of the chain's rules are to come before it.
pub fn insert(
    cx: &Context,
    family: Family,
    rule: &Rc<LiveRule>,
    position: &dyn Fn(&Dump) -> usize,
) -> Result<()> {
    let mut before = position(&*fresh(cx, family)?);
    if let Err(cause) = insert_at(cx, family, rule, before) {
        // The chain may have become shorter.
        let tried = std::mem::replace(&mut before, position(&*read(cx, family)?));
        if before == tried {
            return Err(cause);
        }
        insert_at(cx, family, rule, before)?;
    }
    mirror(cx, family, &|dump| dump.insert(rule, before));
    Ok(())
}

fn insert_at(cx: &Context, family: Family, rule: &LiveRule, before: usize) -> Result<()> {
    family.change(cx, &rule.table, &["-I", &rule.chain, &(before + 1).to_string()], &rule.words)
}

/// It is no error if someone else has deleted it.
pub fn delete(cx: &Context, Found { family, rule }: &Found) -> Result<()> {
    match delete_by_words(cx, *family, rule) {
        Ok(()) => mirror(cx, *family, &|dump| dump.remove(rule)),
        Err(cause) => {
            if read(cx, *family)?.rules.iter().any(|it| it.is_same(rule)) {
                return Err(cause);
            }
        }
    }
    Ok(())
}

fn delete_by_words(cx: &Context, family: Family, rule: &LiveRule) -> Result<()> {
    let delete = |words: &[String]| family.change(cx, &rule.table, &["-D", &rule.chain], words);
    let Err(cause) = delete(&rule.words) else { return Ok(()) };
    let is_deleted = rule.other_spellings().iter().any(|words| delete(words).is_ok());
    if is_deleted { Ok(()) } else { Err(cause) }
}

fn is_ours(rule: &LiveRule) -> bool {
    rule.line.is_empty()
}

/// The rules of a chain that are both expected and there, in the order expected, each with whether
/// we inserted it. Empty if they are in that order.
fn disorder(expected: &Dump, live: &Dump, table: &str, chain: &str) -> Vec<(Rc<LiveRule>, bool)> {
    let key = |rule: &LiveRule| rule.comment.clone().unwrap_or_else(|| rule.line.clone());
    let mut places = HashMap::new();
    for (place, rule) in live.rules_in(table, chain) {
        places.entry(key(rule)).or_insert(place);
    }
    let (mut order, mut rules) = (Vec::new(), Vec::new());
    for (_, rule) in expected.rules_in(table, chain) {
        if let Some(place) = places.remove(&key(rule)) {
            order.push(place);
            rules.extend(live.rules.get(place).map(|it| (it.clone(), is_ours(rule))));
        }
    }
    if order.is_sorted() { Vec::new() } else { rules }
}

fn mend(cx: &Context, family: Family, expected: &Dump, live: &mut Dump) -> Result<()> {
    let mut seen = HashSet::new();
    for inserted in expected.rules.iter().filter(|it| is_ours(it)) {
        let (table, chain) = (&inserted.table, &inserted.chain);
        if !seen.insert(format!("{table} {chain}")) {
            continue;
        }
        let mut previous: Option<Rc<LiveRule>> = None;
        for (rule, is_ours) in disorder(expected, live, table, chain) {
            let after = |live: &Dump| previous.as_ref().and_then(|it| live.place_of(it));
            if is_ours && live.place_of(&rule) != Some(after(live).map_or(0, |it| it + 1)) {
                delete_by_words(cx, family, &rule)?;
                live.remove(&rule);
                let before = after(live).map_or(0, |it| it + 1);
                insert_at(cx, family, &rule, before)?;
                live.insert(&rule, before);
            }
            previous = Some(rule);
        }
    }
    Ok(())
}
