//! One record as a resource: finding it, comparing it, and writing it.
//!
//! Syncs only note what is to be done, and the flush writes once. A record that moves reaches its
//! new home before it leaves the old one.

use std::rc::Rc;

use super::store::{OTHERS, Opened};
use super::wish::Wish;
use super::{Format, Others, Record, Store, Table, Wishes, open};
use crate::base::error::{Doing, Result, fail};
use crate::resource::{
    Attribute, Catalog, Claim, Context, Declaration, Property, Relation, Resource, ResourceType,
    Type,
};
use crate::value::Value;

/// What becomes of a record that is found outside its home.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stray {
    /// Its `target` is out of sync.
    Moved,
    /// It counts as absent, and creating it moves it.
    Recreated,
    Left,
}

/// What is particular to one type of record.
pub trait Kind {
    fn format(&self) -> &'static Format;

    /// Where the record belongs.
    fn home(&self, cx: &Context) -> Result<Box<dyn Store>>;

    /// Where to look if it is not at home.
    fn others(&self, _cx: &Context) -> Result<Rc<Others>> {
        Ok(Rc::default())
    }

    fn stray(&self) -> Stray {
        Stray::Moved
    }

    fn find(&self, _target: &str, table: &Table, name: &str) -> Option<usize> {
        table.find(name)
    }

    /// An error if a tool is missing.
    fn check_tools(&self, _cx: &Context) -> Result<()> {
        Ok(())
    }

    fn relations(&self) -> Vec<Relation> {
        Vec::new()
    }

    /// Fits a wish to this host, which parsing may not look at.
    fn adapt(&self, _cx: &Context, _field: &str, _should: &mut Value) {}

    fn set(&self, record: &mut Record, field: &'static str, value: Value) {
        record.set(field, value);
    }

    fn matches(&self, _field: &str, is: &Value, wanted: &Value) -> bool {
        is.resembles(wanted)
    }

    fn is_secret(&self, _field: &str) -> bool {
        false
    }

    /// A property's `is` in messages, if not as usual.
    fn show_is(&self, _property: &Property) -> Option<String> {
        None
    }

    /// A property's `should` in messages, if not as usual.
    fn show_should(&self, _property: &Property) -> Option<String> {
        None
    }

    /// The message after a change, if not the usual one.
    fn describe_change(&self, _cx: &Context, _property: &Property) -> Option<String> {
        None
    }
}

struct Found {
    within: Rc<Opened>,
    at: usize,
}

/// A record with its lines.
type Written = (Record, Vec<String>);

fn written(table: &Table, at: usize) -> Option<Written> {
    Some((table.record(at)?.clone(), table.lines(at)))
}

#[derive(Clone, Copy)]
enum Change {
    Write,
    Remove,
}

pub struct Managed {
    table: &'static Type,
    kind: Box<dyn Kind>,
    name: String,
    ensure: Value,
    wishes: Vec<Wish>,
    is_listed: bool,
    home: Option<Rc<Opened>>,
    found: Option<Found>,
    /// As they were when it was observed, if they were known.
    others: Option<Rc<Others>>,
    pending: Option<Change>,
}

impl Managed {
    /// For a type whose `ensure` is present or absent. Declaring any other property implies
    /// present.
    pub fn parse(
        table: &'static Type,
        kind: Box<dyn Kind>,
        name: String,
        wishes: Wishes,
    ) -> Result<Box<dyn Resource>> {
        let declaration = wishes.declaration;
        let is_present = declaration.choice("ensure", &[("present", true), ("absent", false)])?;
        let ensure = match is_present {
            Some(true) => Value::PRESENT,
            Some(false) => Value::ABSENT,
            None if Self::has_property(table, declaration) => Value::PRESENT,
            None => Value::Undef,
        };
        Ok(Box::new(Self { ensure, ..Self::new(table, kind, name, wishes) }))
    }

    /// With `ensure` left to the caller.
    pub fn new(table: &'static Type, kind: Box<dyn Kind>, name: String, wishes: Wishes) -> Self {
        Self {
            table,
            kind,
            name,
            ensure: Value::Undef,
            is_listed: wishes.are_listed(),
            wishes: wishes.all,
            home: None,
            found: None,
            others: None,
            pending: None,
        }
    }

    pub fn has_property(table: &Type, declaration: &Declaration) -> bool {
        table
            .attributes
            .iter()
            .any(|attribute| attribute.is_property && declaration.has(attribute.name))
    }

    pub fn exists(&self) -> bool {
        self.found.is_some() && !(self.kind.stray() == Stray::Recreated && self.is_astray())
    }

    /// Has the next flush write the record, if it is not already as wished.
    pub fn write(&mut self) {
        let is_as_wished = |found: &Found| {
            found.within.table.borrow().record(found.at).is_some_and(|it| self.unmet(it).is_none())
        };
        if self.is_astray() || !self.found.as_ref().is_some_and(is_as_wished) {
            self.pending = Some(Change::Write);
        }
    }

    /// Has the next flush remove the record.
    pub fn remove(&mut self) {
        self.pending = Some(Change::Remove);
    }

    fn is_astray(&self) -> bool {
        match (&self.found, &self.home) {
            (Some(found), Some(home)) => !Rc::ptr_eq(&found.within, home),
            _ => false,
        }
    }

    fn locate(&mut self, cx: &Context) -> Result<()> {
        let look_in = |within: Rc<Opened>| {
            let table = within.table.borrow();
            // Of several with one name, Puppet lists the first, though it manages the last.
            let first = table.named(&self.name).first().copied().filter(|_| self.is_listed);
            let at = first.or_else(|| self.kind.find(within.store.target(), &table, &self.name))?;
            drop(table);
            Some(Found { within, at })
        };
        let mut home = open(cx, self.kind.format(), self.kind.home(cx)?)?;
        let mut found = look_in(home.clone());
        if found.is_none() {
            let holds = |it: &Opened| {
                self.kind.find(it.store.target(), &it.table.borrow(), &self.name).is_some()
            };
            let holders = self.kind.others(cx)?.search(cx, &self.name, &holds)?;
            found = holders.into_iter().rev().find_map(look_in);
        }
        if let Some(found) = found.as_ref().filter(|_| self.kind.stray() == Stray::Left) {
            home = found.within.clone();
        }
        (self.home, self.found) = (Some(home), found);
        self.others = cx.host.caches.current(&OTHERS, self.kind.format().type_name);
        Ok(())
    }

    fn is_met(&self, wish: &Wish, is: Option<&Value>) -> bool {
        let mut wanted = [&wish.should].into_iter().chain(&wish.alternatives);
        wanted.any(|wanted| self.kind.matches(wish.field, is.unwrap_or(&Value::ABSENT), wanted))
    }

    fn unmet(&self, record: &Record) -> Option<&Wish> {
        self.wishes.iter().find(|wish| !self.is_met(wish, record.get(wish.field)))
    }

    fn wish(&self, field: &str) -> Option<&Wish> {
        self.wishes.iter().find(|wish| wish.field == field)
    }

    /// Writes the record in its home's table, which may have changed since it was `observed`.
    fn put(&self, target: &str, table: &mut Table, observed: Option<Written>) -> Result<()> {
        let at = self.kind.find(target, table, &self.name);
        let former = at.and_then(|at| written(table, at)).or(observed);
        let (mut record, old) = former.unwrap_or_else(|| (Record::new(""), Vec::new()));
        record.name.clone_from(&self.name);
        for wish in &self.wishes {
            if old.is_empty() || !self.is_met(wish, record.get(wish.field)) {
                self.kind.set(&mut record, wish.field, wish.should.clone());
            }
        }
        let doing = || format!("Could not write the entry for {target}");
        if let Some(wish) = self.unmet(table.put(at, &record, &old).doing(doing)?) {
            fail!(
                "{}: its {} would not read back as given; check it for stray punctuation",
                doing(),
                wish.field
            );
        }
        Ok(())
    }

    fn carry_out(&self, cx: &Context, change: Change) -> Result<()> {
        // The new home comes first, so that a failure cannot lose the record.
        if let (Change::Write, Some(home)) = (change, &self.home) {
            let observed = self.found.as_ref();
            let observed = observed.and_then(|it| written(&it.within.table.borrow(), it.at));
            home.edit(cx, &|table| self.put(home.store.target(), table, observed.clone()))?;
        }
        if let Some(found) = &self.found
            && (matches!(change, Change::Remove) || self.is_astray())
        {
            found.within.edit(cx, &|table| {
                if let Some(at) = self.kind.find(found.within.store.target(), table, &self.name) {
                    table.remove(at);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Resource for Managed {
    fn claims(&self, cx: &Context) -> Vec<Claim> {
        let path = self.kind.home(cx).ok().and_then(|home| home.path());
        path.into_iter().map(Claim::on_content).collect()
    }

    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        self.kind.relations()
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        self.kind.check_tools(cx)?;
        Ok(self.table.providers.first().map(|(name, _)| *name))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.wishes.iter_mut().for_each(|wish| self.kind.adapt(cx, wish.field, &mut wish.should));
        self.locate(cx)?;
        let found = self.found.as_ref().filter(|_| self.exists());
        let table = found.map(|found| found.within.table.borrow());
        let record = found.zip(table.as_ref()).and_then(|(found, table)| table.record(found.at));
        let (store, home) =
            (found.map(|found| &found.within.store), self.home.as_ref().map(|home| &home.store));
        let observe = |name: &'static str| {
            let (is, should) = match name {
                "ensure" => (record.map(|_| Value::PRESENT), self.ensure.clone()),
                "target" => (store.map(|it| it.target().into()), home.map(|it| it.target()).into()),
                "user" => (store.and_then(|it| it.user()).map(Into::into), Value::Undef),
                _ => (
                    record.and_then(|it| it.get(name)).cloned(),
                    self.wish(name).map(|it| it.should.clone()).into(),
                ),
            };
            Property::new(name, is.unwrap_or(Value::ABSENT), should)
                .sensitive(self.kind.is_secret(name))
        };
        let is_wanted = |name: &&str| {
            matches!(*name, "ensure" | "target")
                || self.wish(name).is_some()
                || (cx.declaration.audits(name)
                    && self.table.attribute(name).is_some_and(|it| it.is_property))
        };
        // A listing also shows the parameters that the line holds, such as a host key's type.
        let is_shown = |it: &&Attribute| it.is_property || self.is_listed;
        let names = self.table.attributes.iter().filter(is_shown).map(|it| it.name);
        Ok(names.filter(is_wanted).map(observe).collect())
    }

    fn in_sync(&mut self, _: &Context, property: &Property) -> Result<bool> {
        Ok(match self.wish(property.name) {
            Some(wish) => self.is_met(wish, Some(&property.is)),
            None => property.is == property.should,
        })
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        self.kind.matches(property.name, &property.is, wanted)
    }

    fn sync(&mut self, _: &Context, property: &Property) -> Result<()> {
        let is_removal = property.name == "ensure" && property.should.is_absent();
        self.pending = Some(if is_removal { Change::Remove } else { Change::Write });
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        let Some(change) = self.pending.take() else { return Ok(()) };
        self.carry_out(cx, change)?;
        if let Some(others) = self.others.take() {
            cx.host.caches.flushed(&OTHERS, self.kind.format().type_name, others);
        }
        Ok(())
    }

    fn show_is(&self, _: &Context, property: &Property) -> String {
        self.kind.show_is(property).unwrap_or_else(|| property.is.inspect())
    }

    fn show_should(&self, _: &Context, property: &Property) -> String {
        self.kind.show_should(property).unwrap_or_else(|| property.should.inspect())
    }

    fn describe_change(&self, cx: &Context, property: &Property) -> Option<String> {
        self.kind.describe_change(cx, property)
    }
}
