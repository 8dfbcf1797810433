//! A resource that Ruby applies. Each step that the engine takes is one request.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::request::{Request, Turn};
use super::session::{Session, required};
use super::wire::{self, Received};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::intern;
use crate::catalog::{rich, split_reference};
use crate::resource::{
    Catalog, Context, Declaration, Generated, Property, Relation, RelationKind, Resource, Wish,
};
use crate::value::Value;

#[derive(Deserialize)]
pub(super) struct Traits {
    is_noop: bool,
    refreshes_itself: bool,
    follows_generated: bool,
}

pub(super) struct RubyResource {
    session: Rc<Session>,
    reference: Rc<str>,
    traits: Traits,
    /// By property.
    findings: HashMap<&'static str, Finding>,
    /// The helper ended during this resource's turn, and what it had observed is gone with it.
    crash: OnceCell<Error>,
}

/// What Ruby has said of one property.
struct Finding {
    is: Value,
    wish: Wish,
    change: Option<Change>,
    /// Its own words for the change, once that is made.
    message: Option<String>,
}

#[derive(Deserialize)]
struct Prepared {
    relations: Vec<(RelationKind, String)>,
    added: Vec<Received>,
}

#[derive(Deserialize)]
struct Observed {
    name: String,
    is: Value,
    is_sensitive: bool,
    wish: SentWish,
}

#[derive(Deserialize)]
struct SentWish {
    should: Value,
    stored: Value,
}

#[derive(Deserialize)]
struct Compared {
    wish: SentWish,
    /// `None` if it is in sync.
    change: Option<Change>,
}

#[derive(Deserialize)]
struct Change {
    event_name: String,
    absorbs_refresh: bool,
}

#[derive(Deserialize)]
struct Synced {
    message: Option<String>,
    /// Its provider may write only at the end of the run.
    is_unfinished: bool,
}

impl SentWish {
    fn decode(self) -> Result<Wish> {
        Ok(Wish { should: wire::decode(self.should)?, stored: wire::decode(self.stored)? })
    }
}

impl RubyResource {
    pub fn new(session: Rc<Session>, reference: Rc<str>, traits: Traits) -> Self {
        Self { session, reference, traits, findings: HashMap::new(), crash: OnceCell::new() }
    }

    fn ask<T: DeserializeOwned>(&self, cx: &Context, step: Turn) -> Result<Option<T>> {
        if let Some(crash) = self.crash.get() {
            return Err(crash.clone());
        }
        self.ask_any_helper(cx, step).inspect_err(|cause| {
            if matches!(cause.kind(), ErrorKind::Crashed | ErrorKind::Stopped) {
                self.crash.get_or_init(|| cause.clone());
            }
        })
    }

    /// For a step that needs nothing from an earlier one.
    fn ask_any_helper<T: DeserializeOwned>(&self, cx: &Context, step: Turn) -> Result<Option<T>> {
        self.session.show(cx.catalog)?;
        let request = Request::Resource { reference: &self.reference, noop: cx.noop, step };
        self.session.ask(&request, Some(cx.declaration))
    }

    /// For a message. `None` if Ruby cannot give one, and the engine's usual words must do.
    fn words(&self, cx: &Context, step: Turn) -> Option<String> {
        let words = self.ask(cx, step).ok()??;
        Some(cx.declaration.redact(words))
    }

    fn change(&self, property: &Property) -> Option<&Change> {
        self.findings.get(property.name)?.change.as_ref()
    }
}

impl Resource for RubyResource {
    fn asks_for_noop(&self) -> bool {
        self.traits.is_noop
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let made: Vec<Received> = required(self.ask(cx, Turn::Generate))?;
        made.iter().map(Received::to_declaration).collect()
    }

    fn follows_generated(&self) -> bool {
        self.traits.follows_generated
    }

    fn prepare(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let Prepared { relations, added } = match required(self.ask(cx, Turn::Prepare)) {
            // It may be the missing value that the type cannot do without.
            Err(cause) if cause.kind() == ErrorKind::Failed && cx.declaration.has_deferred() => {
                return Ok(Vec::new());
            }
            answer => answer?,
        };
        let relation = |(kind, reference): &(RelationKind, String)| {
            let (type_name, name) = split_reference(reference)?;
            Some(Relation { kind: *kind, type_name: intern(type_name), name: name.to_owned() })
        };
        // Kept apart from this resource, which an amendment would replace.
        if let Some(owned) = self.session.mirror.borrow_mut().owned.get_mut(&self.reference) {
            owned.relations = relations.iter().filter_map(relation).collect();
        }
        added.iter().map(Received::to_declaration).collect()
    }

    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        match self.session.mirror.borrow_mut().owned.get_mut(&self.reference) {
            Some(owned) => std::mem::take(&mut owned.relations),
            None => Vec::new(),
        }
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        match self.ask::<String>(cx, Turn::ChooseProvider) {
            // Waiting would not help, and the next step fails with the same error.
            Err(_) if self.crash.get().is_some() => Ok(None),
            chosen => Ok(chosen?.as_deref().map(intern)),
        }
    }

    fn expand(&mut self, cx: &Context) -> Result<Vec<Generated>> {
        let made: Vec<(Received, Option<usize>)> = required(self.ask(cx, Turn::Expand))?;
        let mut generated = Vec::new();
        for (received, after) in made {
            generated.push(Generated {
                declaration: received.to_declaration()?,
                resource: None,
                after,
            });
        }
        Ok(generated)
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let observed = self.ask::<Vec<Observed>>(cx, Turn::Observe);
        // Some types run the manifest's commands to look, as an exec's guards do.
        cx.host.caches.host_may_have_changed();
        let mut properties = Vec::new();
        for Observed { name, is, is_sensitive, wish } in required(observed)? {
            let (name, is, wish) = (intern(&name), wire::decode(is)?, wish.decode()?);
            let property = Property::new(name, is.clone(), wish.should.clone());
            properties.push(property.sensitive(is_sensitive));
            self.findings.insert(name, Finding { is, wish, change: None, message: None });
        }
        Ok(properties)
    }

    fn in_sync(&mut self, cx: &Context, property: &Property) -> Result<bool> {
        // The property that was at hand has failed the resource already.
        if self.crash.get().is_some() {
            return Ok(true);
        }
        let Compared { wish, change } =
            required(self.ask(cx, Turn::Compare { property: property.name }))?;
        let is_in_sync = change.is_none();
        if let Some(finding) = self.findings.get_mut(property.name) {
            (finding.wish, finding.change) = (wish.decode()?, change);
        }
        Ok(is_in_sync)
    }

    fn wish(&self, property: &Property) -> Option<Wish> {
        let mut wish = self.findings.get(property.name)?.wish.clone();
        // The state file is no place for a secret, nor for the words that stand for one.
        if wish.stored.has_sensitive() {
            wish.stored = Value::Undef;
        }
        Some(wish)
    }

    fn has_drifted(&self, cx: &Context, property: &Property, former: &Value) -> bool {
        let step = Turn::CheckDrift { property: property.name, former: rich::encode(former) };
        matches!(self.ask(cx, step), Ok(Some(true)))
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        let Synced { message, is_unfinished } =
            required(self.ask(cx, Turn::Sync { property: property.name }))?;
        if is_unfinished {
            self.session.unwritten.borrow_mut().insert(self.reference.clone());
        }
        if let Some(finding) = self.findings.get_mut(property.name) {
            finding.message = message.map(|message| cx.declaration.redact(message));
        }
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.ask::<IgnoredAny>(cx, Turn::Flush).map(drop)
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        self.ask_any_helper::<IgnoredAny>(cx, Turn::Refresh).map(drop)
    }

    fn refreshes_itself(&self) -> bool {
        self.traits.refreshes_itself
    }

    fn absorbs_refresh(&self, property: &Property) -> bool {
        self.change(property).is_some_and(|change| change.absorbs_refresh)
    }

    fn show_is(&self, cx: &Context, property: &Property) -> String {
        let is_current = self.findings.get(property.name).is_some_and(|it| it.is == property.is);
        let recorded = if is_current { None } else { Some(rich::encode(&property.is)) };
        self.words(cx, Turn::ShowIs { property: property.name, recorded })
            .unwrap_or_else(|| property.is.inspect_indented())
    }

    fn show_should(&self, cx: &Context, property: &Property) -> String {
        self.words(cx, Turn::ShowShould { property: property.name })
            .unwrap_or_else(|| property.should.inspect_indented())
    }

    fn describe_change(&self, cx: &Context, property: &Property) -> Option<String> {
        if cx.noop {
            return self.words(cx, Turn::ShowChange { property: property.name });
        }
        self.findings.get(property.name)?.message.clone()
    }

    fn event_name(&self, property: &Property) -> Option<&'static str> {
        self.change(property).map(|change| intern(&change.event_name))
    }
}
