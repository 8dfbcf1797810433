//! What the cached catalog's sources were when they last answered, for runs with no server.
//!
//! A [`Store`] stands between the types and the [`FileServer`]. It asks the server first and notes
//! each answer, and gives the noted one only if none comes. A refusal is an answer.
//!
//! | File | Job |
//! |---|---|
//! | `index` | the answers, and the catalog that they belong to |
//! | `shelf` | the private directory, and the content in it |
//! | `questions` | metadata and listings, as answers |
//! | `content`, `intake` | noting content, choosing what fits, and giving it back |
//! | `needs` | the sources that a catalog names |
//!
//! The writing waits for [`Store::close`], when all that the catalog needs is known. Only an answer
//! that has become wrong is struck out at once, before the host is changed by the new one, so that
//! no run can put the old file back: not after a kill, nor after a run that stores nothing.

mod content;
mod index;
mod intake;
mod needs;
mod questions;
mod shelf;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

pub use content::Wanted;
use index::Index;
use needs::Needs;
use shelf::Shelf;

use super::FileServer;
use crate::base::digest::Algorithm;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::percent_encode;
use crate::catalog::{CompiledCatalog, Declaration};
use crate::log;
use crate::settings::Settings;

const ON_OWN_SERVER: &str = "puppet:///";
const KEPT_IN_NAMES: &str = "/:";

/// How much of the catalog a run has applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Every resource did well, so what none of them asked for is not needed.
    Whole,
    /// All stays that is about a source which the catalog names.
    Part,
}

/// How the catalog at hand stands to the cached one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    FromCache,
    /// From the server, and the cached one needed no change.
    Confirmed,
    /// From the server, and cached in place of another. Its sources may have changed with it.
    New,
    /// From the server, and not cached. What is stored belongs to another catalog.
    Uncached,
    /// As `Uncached`, but it is about to take the cached one's place.
    Awaited,
}

pub struct Store<'a> {
    settings: &'a Settings,
    server: &'a dyn FileServer,
    /// Whether no resource can change the host.
    is_rehearsal: bool,
    standing: Cell<Standing>,
    needs: Needs,
    index: RefCell<Index>,
    shelf: Shelf,
    /// The digests of the content that has a place within the size, as of the start of the run.
    chosen: HashSet<String>,
    /// Sources of which all stays, though nothing was asked.
    held: RefCell<HashSet<String>>,
    /// Sources for which an answer from the time of an earlier catalog has stood in.
    inherited: RefCell<HashSet<String>>,
    /// How many bytes wait in memory for the end of the run.
    waiting: Cell<u64>,
    /// Whether the run's own server has, for any source.
    has_answered: Cell<bool>,
    has_stood_in: Cell<bool>,
    has_told_why: Cell<bool>,
}

impl<'a> Store<'a> {
    /// For the catalog that was read from the cache. `origin` names the server and the environment.
    pub fn for_cached(
        settings: &'a Settings,
        server: &'a dyn FileServer,
        node: &str,
        origin: &str,
        catalog: &CompiledCatalog,
    ) -> Self {
        let store = Self::for_fresh(settings, server, node, origin, catalog);
        store.standing.set(Standing::FromCache);
        store
    }

    /// For a catalog from the server, before it is cached. Nothing is stored for it unless
    /// [`Self::follow_cache`] is called.
    pub fn for_fresh(
        settings: &'a Settings,
        server: &'a dyn FileServer,
        node: &str,
        origin: &str,
        catalog: &CompiledCatalog,
    ) -> Self {
        let shelf = Shelf::open(settings.client_datadir.join("sources"), !settings.noop);
        let index = Index::read(&shelf, settings.cached_catalog(node), origin);
        let obeys_noop = |it: &Declaration| matches!(it.flag("noop"), Ok(None | Some(true)));
        Self {
            settings,
            server,
            is_rehearsal: settings.noop && catalog.declarations.iter().all(obeys_noop),
            standing: Cell::new(Standing::Uncached),
            needs: Needs::of(catalog),
            chosen: content::choose(index.entries(), settings.source_cache_size.0),
            index: RefCell::new(index),
            shelf,
            held: RefCell::default(),
            inherited: RefCell::default(),
            waiting: Cell::new(0),
            has_answered: Cell::new(false),
            has_stood_in: Cell::new(false),
            has_told_why: Cell::new(false),
        }
    }

    /// Call this before the cached file is replaced by one with these parts.
    pub fn expect_catalog(&self, parts: &[&[u8]]) {
        self.standing.set(Standing::Awaited);
        self.index.borrow_mut().expect_catalog(parts);
    }

    /// Call this after caching, which may have had nothing to write.
    pub fn follow_cache(&self, has_succeeded: bool) {
        match self.standing.get() {
            Standing::Uncached => self.standing.set(Standing::Confirmed),
            Standing::Awaited if has_succeeded => self.standing.set(Standing::New),
            _ => {}
        }
    }

    /// Passes on what `ask` learns from a source, and notes it. If the source does not answer, it
    /// is what was noted last time. An answer is one line.
    fn answer(
        &self,
        source: &str,
        question: &str,
        ask: &mut dyn FnMut() -> Result<String>,
    ) -> Result<String> {
        let key = key(source, question);
        if self.is_given_up(source)
            && let Some(answer) = self.recall(&key)
        {
            return Ok(answer);
        }
        match ask() {
            Ok(answer) => {
                self.has_answered.set(self.has_answered.get() || source.starts_with(ON_OWN_SERVER));
                self.note(&key, &answer);
                Ok(answer)
            }
            Err(cause) if self.is_offline(source, &cause) => {
                self.tell_of(source, &cause);
                self.recall(&key).ok_or_else(|| {
                    cause.reworded(|cause| {
                        format!(
                            "{cause}; nothing is remembered of it for this catalog, so it takes \
                             a run with the server"
                        )
                    })
                })
            }
            Err(cause) => Err(cause),
        }
    }

    /// The server behind it, for what is no source of the catalog.
    pub fn server(&self) -> &dyn FileServer {
        self.server
    }

    /// Notes what a type has worked out from a source's content.
    pub fn deduce(&self, source: &str, question: &str, answer: &str) {
        self.note(&key(source, question), answer);
    }

    /// What [`Self::deduce`] has noted, if the host is offline.
    pub fn deduced(&self, source: &str, question: &str) -> Option<String> {
        if self.may_lack_link() { self.recall(&key(source, question)) } else { None }
    }

    /// Whether what this run was told of a source was last said for an earlier catalog.
    pub fn is_inherited(&self, source: &str) -> bool {
        self.inherited.borrow().contains(&name_of(source))
    }

    /// Keeps all that is stored about a source which this run has no need to ask.
    pub fn hold(&self, source: &str) {
        self.held.borrow_mut().insert(name_of(source));
    }

    /// Drops what is no longer needed, and writes what is new. The changes to the host are made by
    /// now, so a failure is worth a warning and no more.
    pub fn close(mut self, extent: Extent) {
        if !self.is_writable() {
            return;
        }
        let is_whole = extent == Extent::Whole && !self.has_stood_in.get();
        let (mut index, held) = (self.index.borrow_mut(), self.held.borrow());
        if !is_whole && index.entries().iter().any(|it| !it.is_used) {
            self.needs.add_listed(index.entries());
        }
        let limit = self.settings.source_cache_size.0;
        index.retain(&|entry| {
            let is_needed = entry.is_used
                || held.contains(entry.source())
                || (!is_whole && self.needs.includes(entry.source()));
            is_needed && (limit > 0 || !content::is_content(entry))
        });
        if let Err(cause) = self.write(&mut index)
            && cause.kind() != ErrorKind::Stopped
        {
            log::warning(format_args!("Could not keep sources for runs with no server: {cause}"));
        }
    }

    fn write(&self, index: &mut Index) -> Result<()> {
        if index.save(&self.shelf).is_err() {
            // Nothing gives way to content that the index could not tell of.
            self.shelf.clear_all_but(&content::choose(index.entries(), u64::MAX));
            index.save(&self.shelf)?;
        }
        let chosen = content::choose(index.entries(), self.settings.source_cache_size.0);
        self.shelf.clear_all_but(&chosen);
        self.shelve(index.entries(), chosen)
    }

    fn is_writable(&self) -> bool {
        !self.settings.noop
            && !matches!(self.standing.get(), Standing::Uncached | Standing::Awaited)
    }

    /// Where nothing is to be stored, this still strikes out an answer that has become wrong.
    fn note(&self, key: &str, answer: &str) {
        if !self.is_rehearsal {
            self.index.borrow_mut().set(key, answer);
        }
    }

    /// Whether the catalog at hand is the one that the index belongs to.
    fn may_recall(&self) -> bool {
        matches!(self.standing.get(), Standing::FromCache | Standing::Confirmed)
    }

    /// The noted answer, to stand in for the source's own.
    fn recall(&self, key: &str) -> Option<String> {
        let (mut index, mut inherited) = (self.index.borrow_mut(), self.inherited.borrow_mut());
        let entry = index.take_up(key).filter(|_| self.may_recall())?;
        self.stand_in();
        if entry.is_inherited && inherited.insert(entry.source().into()) && inherited.len() == 1 {
            log::warning(
                "Some remembered sources are older than the cached catalog, since no run has \
                 asked the server for them with it",
            );
        }
        Some(entry.answer.clone())
    }

    /// A bad certificate, unlike a lost link, does not mend itself, and a run from the cache may
    /// meet it nowhere else. The source may be a secret.
    fn tell_of(&self, source: &str, cause: &Error) {
        if source.starts_with(ON_OWN_SERVER)
            && !self.server.was_lost()
            && !self.has_told_why.replace(true)
        {
            log::warning(cause.to_string().replace(source, "a source"));
        }
    }

    /// Not if another server stands ready. And while the Puppet server answers, the host has its
    /// link, so a silent web server is a fault to report.
    fn is_offline(&self, source: &str, cause: &Error) -> bool {
        cause.is_unanswered() && (is_puppets(source) || self.may_lack_link())
    }

    /// These are all that a proxy can say of a web source when it has no link.
    fn is_proxy_offline(&self, status: u16) -> bool {
        matches!(status, 502..=504) && self.may_lack_link()
    }

    fn may_lack_link(&self) -> bool {
        self.standing.get() == Standing::FromCache || self.server.was_lost()
    }

    /// A server that gave no catalog, and has only failed for files too, is asked only for what is
    /// not stored, since each question may cost a timeout.
    fn is_given_up(&self, source: &str) -> bool {
        self.standing.get() == Standing::FromCache
            && self.server.was_lost()
            && !self.has_answered.get()
            && source.starts_with(ON_OWN_SERVER)
    }

    fn stand_in(&self) {
        if !self.has_stood_in.replace(true) {
            log::warning(
                "Using remembered sources where no server answers; they may have changed there \
                 since the last run that reached it",
            );
        }
    }
}

/// [`Store::answer`], where there is a store.
pub fn remembered(
    server: &dyn FileServer,
    source: &str,
    question: &str,
    ask: &mut dyn FnMut() -> Result<String>,
) -> Result<String> {
    match server.store() {
        Some(store) => store.answer(source, question, ask),
        None => ask(),
    }
}

fn is_puppets(source: &str) -> bool {
    source.get(..7).is_some_and(|scheme| scheme.eq_ignore_ascii_case("puppet:"))
}

/// A source as the index has it. Any other URL than Puppet's may hold a password.
fn name_of(source: &str) -> String {
    let (scheme, rest) = source.trim_end_matches('/').split_once(':').unwrap_or_default();
    if is_puppets(source) {
        return percent_encode(rest, KEPT_IN_NAMES);
    }
    Algorithm::Sha256.of([&scheme.to_ascii_lowercase(), rest].concat().as_bytes())
}

fn key(source: &str, question: &str) -> String {
    [name_of(source), percent_encode(question, " /")].join("\t")
}
