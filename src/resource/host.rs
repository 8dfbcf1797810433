//! What all the resources of a run have in common.
//!
//! A [`Host`] is made for each catalog that is applied, and is how its resources share what they
//! learn.

use std::cell::{Cell, LazyCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use super::{Caches, Declaration, Indexes, ResourceId, RunState};
use crate::base::error::Result;
use crate::catalog::Inlined;
use crate::deferred::{self, Evaluator};
use crate::log;
use crate::settings::Settings;
use crate::sources::FileServer;
use crate::value::Value;

/// Lets facts be gathered only when something asks for one.
pub trait FactSource {
    fn facts(&self) -> &Value;
}

impl<F: FnOnce() -> Value> FactSource for LazyCell<Value, F> {
    fn facts(&self) -> &Value {
        self
    }
}

impl FactSource for Value {
    fn facts(&self) -> &Value {
        self
    }
}

/// Why a resource was not applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setback {
    /// Or is sure to, when its turn comes.
    Failed,
    Skipped,
}

/// The same for every resource of a run.
pub struct Host<'a> {
    pub settings: &'a Settings,
    pub environment: &'a str,
    pub facts: &'a dyn FactSource,
    pub files: &'a dyn FileServer,
    pub inlined: &'a Inlined,
    /// For the Deferred functions that are not built in.
    pub evaluator: Option<&'a dyn Evaluator>,
    /// What has been read from the host.
    pub caches: Caches,
    pub indexes: Indexes,
    pub run: Rc<RunState>,
    /// The resources that have not been applied and will not be, so far.
    pub setbacks: RefCell<Vec<(ResourceId, Setback)>>,
    /// The file that was last edited, and the size that this gave it. It tells the edit from what
    /// somebody else has written just after.
    pub last_edit: Cell<Option<(PathBuf, u64)>>,
}

impl<'a> Host<'a> {
    pub fn new(
        settings: &'a Settings,
        environment: &'a str,
        facts: &'a dyn FactSource,
        files: &'a dyn FileServer,
        inlined: &'a Inlined,
    ) -> Self {
        Self {
            settings,
            environment,
            facts,
            files,
            inlined,
            evaluator: None,
            caches: Caches::default(),
            indexes: Indexes::default(),
            run: Rc::default(),
            setbacks: RefCell::default(),
            last_edit: Cell::default(),
        }
    }

    /// Replaces each Deferred among a resource's parameters with its result.
    pub fn resolve_deferred(&self, declaration: &mut Declaration) -> Result<()> {
        self.resolve_chosen(declaration, &|_| true)
    }

    /// [`Self::resolve_deferred`], for the parameters whose names pass the test.
    pub fn resolve_chosen(
        &self,
        declaration: &mut Declaration,
        is_chosen: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        if declaration.has_deferred() {
            let facts = &|| self.facts.facts();
            let manner = deferred::Manner::new(self.settings, self.settings.preprocess_deferred);
            deferred::resolve_chosen(declaration, is_chosen, facts, manner, self.evaluator)?;
            log::conceal(declaration.certain_secrets());
        }
        Ok(())
    }
}
