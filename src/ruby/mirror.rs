//! Keeping a helper's copy of the catalog up to date. Ruby types look all through the catalog, so
//! the copy has every resource; and since a catalog only grows, only what is new is sent. The
//! helper makes its resources from that as they are looked for.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::helper::Helper;
use super::request::Request;
use super::wire::Sent;
use crate::base::error::Result;
use crate::resource::{Catalog, CatalogKey, Declaration, Relation};

/// What is known of one catalog. It outlives a helper that crashes.
#[derive(Default)]
pub(super) struct Mirror {
    key: Option<CatalogKey>,
    /// `None` until the present helper has begun its copy.
    sent: Option<Progress>,
    /// Those that Ruby applies, by reference.
    pub owned: HashMap<Rc<str>, Owned>,
    /// Those whose very making ends the interpreter. A new helper gets only their names.
    pub fatal: HashSet<Rc<str>>,
}

#[derive(Default)]
pub(super) struct Owned {
    pub identity: Option<String>,
    pub relations: Vec<Relation>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Progress {
    resources: usize,
    memberships: usize,
}

impl Mirror {
    pub fn start_over(&mut self) {
        self.sent = None;
    }

    pub fn update(&mut self, helper: &mut Helper, catalog: &Catalog) -> Result<()> {
        if self.key.as_ref() != Some(&catalog.key) {
            *self = Self { key: Some(catalog.key.clone()), ..Self::default() };
        }
        let sent = match self.sent {
            Some(sent) => sent,
            None => helper.tell(&Request::BeginCatalog).map(|()| Progress::default())?,
        };
        let all =
            Progress { resources: catalog.all().len(), memberships: catalog.memberships.len() };
        self.sent = Some(all);
        if sent == all {
            return Ok(());
        }
        let resources = catalog.all()[sent.resources..].iter().map(|it| self.copy(it)).collect();
        let edges = catalog.memberships[sent.memberships..]
            .iter()
            .map(|edge| [&*catalog[edge.container].reference, &*catalog[edge.member].reference])
            .collect();
        helper.tell(&Request::ExtendCatalog { resources, edges })
    }

    fn copy<'a>(&self, declaration: &'a Declaration) -> Sent<'a> {
        if self.fatal.contains(&declaration.reference) {
            let mut name_only = Sent::bare(declaration);
            name_only.is_container = true;
            return name_only;
        }
        let mut copy = Sent::of(declaration);
        copy.is_owned = self.owned.contains_key(&declaration.reference);
        copy
    }
}
