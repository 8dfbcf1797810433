//! A type that Ruby has, as the engine and the commands see it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde::Deserialize;

use super::Ruby;
use super::request::Request;
use super::resource::{RubyResource, Traits};
use super::session::{Session, required};
use super::wire::{Received, Sent};
use crate::base::error::{Doing, Error, ErrorKind, Result, error};
use crate::base::text::intern;
use crate::resource::{Attribute, Catalog, Declaration, Resource, ResourceType, TypeSource};

pub(super) struct Source(pub Rc<Session>);

#[derive(Deserialize)]
struct Description {
    doc: String,
    attributes: Vec<DescribedAttribute>,
    providers: Vec<(String, String)>,
    is_refreshable: bool,
}

#[derive(Deserialize)]
struct DescribedAttribute {
    name: String,
    is_property: bool,
    doc: String,
}

#[derive(Deserialize)]
struct Declared {
    identity: Option<String>,
    #[serde(flatten)]
    traits: Traits,
}

struct RubyType {
    session: Rc<Session>,
    name: String,
    doc: String,
    attributes: Vec<Attribute>,
    providers: Vec<(&'static str, &'static str)>,
    is_refreshable: bool,
    /// What a bare title stands for.
    identities: RefCell<HashMap<String, Option<String>>>,
}

impl TypeSource for Source {
    fn learn(&self, name: &str, mut lack: Error) -> Result<Rc<dyn ResourceType>> {
        let session = &self.0;
        if session.site.settings.ruby_types.iter().any(|listed| listed.eq_ignore_ascii_case(name)) {
            lack = Error::unsupported(format_args!("the type '{name}' while it is in ruby_types"));
        }
        session.step_in(&lack)?;
        let description: Option<Description> = session
            .ask(&Request::DescribeType { type_name: name }, None)
            .doing(|| format!("Ruby could not load the resource type '{name}'"))?;
        let Some(Description { doc, attributes, providers, is_refreshable }) = description else {
            return Err(lack.reworded(|lack| format!("{lack}, and Ruby has no such type")));
        };
        let attribute = |it: &DescribedAttribute| Attribute {
            name: intern(&it.name),
            is_property: it.is_property,
            doc: intern(&it.doc),
        };
        Ok(Rc::new(RubyType {
            session: session.clone(),
            name: name.to_owned(),
            doc,
            attributes: attributes.iter().map(attribute).collect(),
            providers: providers.iter().map(|(name, doc)| (intern(name), intern(doc))).collect(),
            is_refreshable,
            identities: RefCell::default(),
        }))
    }

    fn take_amendments(&self) -> Vec<Declaration> {
        self.0.amendments.take()
    }

    fn take_removals(&self) -> Vec<String> {
        self.0.removals.take()
    }

    fn ends_run(&self) -> bool {
        self.0.ends_run.get()
    }

    fn conclude(&self) -> Vec<Error> {
        let session = &self.0;
        let mut failures = Vec::new();
        if session.is_running() {
            match required::<Vec<String>>(session.ask(&Request::Conclude, None)) {
                Ok(messages) => failures.extend(messages.into_iter().map(Error::new)),
                Err(cause) => failures.push(error!("post_resource_eval failed: {cause}")),
            }
        }
        for reference in session.lost.take() {
            failures.push(error!(
                "The change to {reference} may be lost: its provider writes at the end of the \
                 run, and Ruby ended before that"
            ));
        }
        failures
    }
}

impl ResourceType for RubyType {
    fn name(&self) -> &str {
        &self.name
    }

    fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    fn parse(&self, declaration: &Declaration, catalog: &Catalog) -> Result<Box<dyn Resource>> {
        let session = &self.session;
        let reference = &declaration.reference;
        session.show(catalog)?;
        if session.mirror.borrow().fatal.contains(reference) {
            return Err(Error::of(
                ErrorKind::Crashed,
                "Ruby ended while it checked the parameters",
            ));
        }
        let request = Request::Declare { declaration: Sent::of(declaration) };
        let Declared { identity, traits } = match required(session.ask(&request, Some(declaration)))
        {
            Ok(declared) => declared,
            Err(cause) if cause.kind() == ErrorKind::Failed => {
                return Err(in_puppets_words(declaration, &cause));
            }
            Err(cause) => {
                session.mirror.borrow_mut().fatal.insert(reference.clone());
                return Err(cause);
            }
        };
        let mut mirror = session.mirror.borrow_mut();
        mirror.owned.entry(reference.clone()).or_default().identity = identity;
        let mut usage = session.usage.borrow_mut();
        usage
            .resources
            .entry(declaration.type_name)
            .or_default()
            .insert(declaration.title().into());
        Ok(Box::new(RubyResource::new(session.clone(), reference.clone(), traits)))
    }

    fn judges_names(&self) -> bool {
        true
    }

    fn doc(&self) -> &str {
        &self.doc
    }

    fn providers(&self) -> &[(&str, &str)] {
        &self.providers
    }

    fn is_refreshable(&self) -> bool {
        self.is_refreshable
    }

    fn identity(&self, declaration: &Declaration) -> Option<String> {
        if let Some(owned) = self.session.mirror.borrow().owned.get(&declaration.reference) {
            return owned.identity.clone();
        }
        // Only Ruby can tell what parameters make of a title, and it will when it gets them.
        if !declaration.parameters.is_empty() {
            return None;
        }
        let title = declaration.title();
        let identify = || {
            let request = Request::Identify { type_name: &self.name, title };
            self.session.ask(&request, None).ok().flatten()
        };
        self.identities.borrow_mut().entry(title.to_owned()).or_insert_with(identify).clone()
    }
}

/// Puppet's message may name the resource and its place already, and the engine adds both.
fn in_puppets_words(declaration: &Declaration, cause: &Error) -> Error {
    let message = cause.to_string();
    let message = message.strip_suffix(&declaration.location()).unwrap_or(&message);
    let is_whole = message.contains(&*declaration.reference);
    Error::of(if is_whole { ErrorKind::InvalidParameter } else { ErrorKind::Failed }, message)
}

impl Ruby {
    /// None if there is no Ruby.
    pub fn type_names(&self) -> Result<Vec<String>> {
        if self.session.wake().is_err() {
            return Ok(Vec::new());
        }
        required(self.session.ask(&Request::ListTypes, None))
            .doing(|| "Could not list Ruby's types")
    }

    /// What is on the host: one resource, or all of a type.
    pub fn find_resources(&self, type_name: &str, title: Option<&str>) -> Result<Vec<Declaration>> {
        let request = Request::ShowResources { type_name, title };
        let found: Vec<Received> = required(self.session.ask(&request, None))?;
        found.iter().map(Received::to_declaration).collect()
    }
}
