//! The helper for one catalog: starting it when it is first needed, and again after it crashes.
//!
//! A crash fails the request at hand and no other. But a helper that cannot be started or brought
//! up to date is not tried again, since each try takes seconds and would end alike.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::helper::{Helper, LogEntry, Reply, Step, confined};
use super::mirror::Mirror;
use super::request::Request;
use super::site::Site;
use super::usage::Usage;
use crate::base::error::{Doing, Error, ErrorKind, Result, error};
use crate::deferred::Evaluated;
use crate::log;
use crate::resource::{Catalog, Declaration, FactSource};

/// Brings the site's code from the server.
pub type PluginSync = Box<dyn FnOnce() -> Result<()>>;

/// A reference, and a name.
type Parameter = (Rc<str>, String);

pub(super) struct Session {
    pub site: Site,
    pub facts: Rc<dyn FactSource>,
    sync: Cell<Option<PluginSync>>,
    pub sync_failure: OnceCell<Error>,
    helper: RefCell<Option<Helper>>,
    /// Why there will be no helper, in words that can follow "since".
    refusal: OnceCell<Error>,
    pub mirror: RefCell<Mirror>,
    pub amendments: RefCell<Vec<Declaration>>,
    pub removals: RefCell<Vec<String>>,
    pub ends_run: Cell<bool>,
    /// The resources whose changes the present helper may be holding until the end of the run.
    pub unwritten: RefCell<BTreeSet<Rc<str>>>,
    /// And those whose changes a crash has taken with it.
    pub lost: RefCell<BTreeSet<Rc<str>>>,
    /// The results of Deferred values.
    pub resolved: RefCell<HashMap<Parameter, Result<Evaluated>>>,
    pub usage: RefCell<Usage>,
}

impl Session {
    pub fn new(site: Site, facts: Rc<dyn FactSource>, sync: Option<PluginSync>) -> Self {
        Self {
            site,
            facts,
            sync: Cell::new(sync),
            sync_failure: OnceCell::new(),
            helper: RefCell::default(),
            refusal: OnceCell::new(),
            mirror: RefCell::default(),
            amendments: RefCell::default(),
            removals: RefCell::default(),
            ends_run: Cell::default(),
            unwritten: RefCell::default(),
            lost: RefCell::default(),
            resolved: RefCell::default(),
            usage: RefCell::default(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.helper.borrow().is_some()
    }

    pub fn close(&self) {
        self.helper.take();
        let _ = self.refusal.set(error!("Ruby has been closed"));
    }

    /// Starts the helper, unless it is running. The error says why there is none.
    pub fn wake(&self) -> Result<()> {
        let helper = self.take_helper()?;
        self.helper.replace(Some(helper));
        Ok(())
    }

    /// [`Self::wake`], for something that poppet lacks. If there is no helper, the error is `lack`,
    /// and the reason is logged once.
    pub fn step_in(&self, lack: &Error) -> Result<()> {
        let is_news = self.refusal.get().is_none()
            && !self.site.is_ruby_off()
            && lack.kind() == ErrorKind::Unsupported;
        match self.wake() {
            Ok(()) => Ok(()),
            Err(cause) if cause.kind() == ErrorKind::Stopped => Err(cause),
            Err(cause) => {
                if is_news {
                    log::warning(format_args!(
                        "What is not built in cannot go to Ruby, since {cause}; see poppet-ruby(7)"
                    ));
                }
                Err(lack.clone())
            }
        }
    }

    /// For a request that is about no catalog. The secrets of `at_hand` are kept out of the log.
    pub fn ask<T: DeserializeOwned>(
        &self,
        request: &Request,
        at_hand: Option<&Declaration>,
    ) -> Result<Option<T>> {
        self.reply_to(request, at_hand)?.decode()
    }

    fn reply_to(&self, request: &Request, at_hand: Option<&Declaration>) -> Result<Reply> {
        let mut helper = self.take_helper()?;
        let mut on_log = |mut entry: LogEntry, _: Option<&Step>| {
            if let Some(declaration) = at_hand {
                entry.message = declaration.redact(entry.message);
            }
            entry.write();
        };
        let reply = helper.ask(request, None, &mut on_log).inspect_err(|_| self.note_loss())?;
        self.helper.replace(Some(helper));
        self.ends_run.set(self.ends_run.get() || reply.ends_run);
        self.removals.borrow_mut().extend(reply.removals.iter().cloned());
        for received in &reply.amendments {
            match received.to_amendment() {
                Ok(amendment) => self.amendments.borrow_mut().push(amendment),
                Err(cause) => log::warning(cause),
            }
        }
        Ok(reply)
    }

    /// Comes before each request about one of its resources.
    pub fn show(&self, catalog: &Catalog) -> Result<()> {
        let mut helper = self.take_helper().map_err(confined)?;
        if let Err(cause) = self.mirror.borrow_mut().update(&mut helper, catalog) {
            self.note_loss();
            let cause = cause.reworded(|cause| format!("Ruby could not copy the catalog: {cause}"));
            return Err(confined(self.refusal.get_or_init(|| cause).clone()));
        }
        self.helper.replace(Some(helper));
        Ok(())
    }

    fn note_loss(&self) {
        self.lost.borrow_mut().append(&mut self.unwritten.borrow_mut());
    }

    /// The caller puts it back, unless it has ended.
    fn take_helper(&self) -> Result<Helper> {
        if let Some(helper) = self.helper.take() {
            return Ok(helper);
        }
        if let Some(refusal) = self.refusal.get() {
            return Err(refusal.clone());
        }
        self.start().map_err(|cause| self.refusal.get_or_init(|| cause).clone())
    }

    fn start(&self) -> Result<Helper> {
        let mut helper = Helper::start(&self.site)?;
        if let Some(sync) = self.sync.take()
            && let Err(cause) = sync()
        {
            return Err(self.sync_failure.get_or_init(|| cause).clone());
        }
        let facts = self.facts.facts();
        helper.set_up(&self.site)?;
        helper.tell(&Request::LoadPuppet { facts }).doing(|| "Ruby could not load Puppet")?;
        self.mirror.borrow_mut().start_over();
        Ok(helper)
    }
}

/// For a request that always has a result.
pub(super) fn required<T>(answer: Result<Option<T>>) -> Result<T> {
    answer?.ok_or_else(|| error!("Ruby gave no answer"))
}
