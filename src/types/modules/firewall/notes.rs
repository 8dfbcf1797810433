//! What the rules and chains of one catalog know together.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::dump::LiveRule;
use super::generation::Finding;
use super::tables::Snapshot;
use super::tools::Family;
use crate::base::error::{Error, Result};
use crate::resource::{Catalog, CatalogIndex, Context, Delay};

/// A live rule, wherever it was found.
#[derive(Clone)]
pub struct Found {
    pub family: Family,
    pub rule: Rc<LiveRule>,
}

#[derive(Default)]
pub struct Notes {
    pub finding: OnceCell<Result<Finding>>,
    /// By [`Family`], as are the next.
    pub snapshots: [RefCell<Option<Snapshot>>; 2],
    pub is_unsaved: [Cell<bool>; 2],
    /// Whether a resource that is not noop has had its turn.
    pub has_begun: Cell<bool>,
    /// What a listing found outside the catalog, by reference. A chain has no rules here.
    pub strays: RefCell<HashMap<String, Vec<Found>>>,
    /// The strays whose turn has come, and which wait for the other rules.
    pub leaving: RefCell<HashSet<String>>,
    /// See [`super::guard::delay`].
    pub delay: OnceCell<Delay>,
    /// Whether [`super::tables::if_readable`] has failed.
    pub is_unreadable: [Cell<bool>; 2],
    /// Why iptables did not end. A stuck lock must not cost the timeout once for each rule.
    pub hang: OnceCell<Error>,
}

impl CatalogIndex for Notes {
    fn of(_: &Catalog) -> Self {
        Self::default()
    }
}

impl Notes {
    pub fn of(cx: &Context) -> Rc<Self> {
        cx.host.indexes.get(cx.catalog)
    }

    pub fn note_leaving(&self, stray: &Found) {
        self.leaving.borrow_mut().insert(key(stray.family, &stray.rule));
    }

    pub fn is_leaving(&self, family: Family, rule: &LiveRule) -> bool {
        let leaving = self.leaving.borrow();
        !leaving.is_empty() && leaving.contains(&key(family, rule))
    }

    pub fn is_stray(&self, reference: &str) -> bool {
        self.strays.borrow().contains_key(reference)
    }
}

fn key(family: Family, rule: &LiveRule) -> String {
    format!("{family} {} {}", rule.table, rule.line)
}
