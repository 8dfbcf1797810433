//! The resource types of one run, by name.
//!
//! Some are registered at the start. Any other name goes to the [`TypeSource`], and only when a
//! resource needs it, since learning a type may be slow. Its answer is kept, a refusal too, so that
//! all the resources of a type fare alike.
//!
//! The source's type of the same name is a registered type's understudy: it takes the resources
//! that ask for something which the registered one lacks.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use foldhash::fast::RandomState;

use super::{Declaration, ResourceType};
use crate::base::error::{Error, ErrorKind, Result};

type Answer = Result<Rc<dyn ResourceType>>;
type ByName<T> = RefCell<HashMap<String, T, RandomState>>;

/// Where types come from that are not registered, and what they may do beyond their own resources.
pub trait TypeSource {
    /// `lack` says what the type is needed for. It is the error if the source cannot help.
    fn learn(&self, name: &str, lack: Error) -> Answer;

    /// The parameters that its types have set on other resources since the last call.
    fn take_amendments(&self) -> Vec<Declaration> {
        Vec::new()
    }

    /// The references of the resources that they have taken out of the catalog since the last call.
    fn take_removals(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether a resource has asked that no other be applied after it, as a reboot does.
    fn ends_run(&self) -> bool {
        false
    }

    /// After the last resource: lets its types write what they gathered. Each error fails the run.
    fn conclude(&self) -> Vec<Error> {
        Vec::new()
    }
}

struct NoSource;

impl TypeSource for NoSource {
    fn learn(&self, _name: &str, lack: Error) -> Answer {
        Err(lack)
    }
}

pub struct TypeRegistry {
    answers: ByName<Answer>,
    /// The types that the source has given.
    learned: ByName<Rc<dyn ResourceType>>,
    source: Rc<dyn TypeSource>,
    /// While this is set, the source is asked for no type.
    pub is_source_barred: Cell<bool>,
}

impl Default for TypeRegistry {
    fn default() -> Self {
        Self {
            answers: ByName::default(),
            learned: ByName::default(),
            source: Rc::new(NoSource),
            is_source_barred: Cell::new(false),
        }
    }
}

impl TypeRegistry {
    /// An error from `source` fails each resource of that type, and no other.
    pub fn with_source(self, source: Rc<dyn TypeSource>) -> Self {
        Self { source, ..self }
    }

    pub fn source(&self) -> &dyn TypeSource {
        &*self.source
    }

    /// Replaces any type of the same name.
    pub fn register(&mut self, resource_type: Rc<dyn ResourceType>) {
        self.answers.get_mut().insert(resource_type.name().to_owned(), Ok(resource_type));
    }

    /// Leaves a registered type to the source, and those that are inseparable from it.
    pub fn unregister(&self, name: &str) {
        let Some(Ok(removed)) = self.answers.borrow_mut().remove(name) else { return };
        for companion in removed.inseparable() {
            self.answers.borrow_mut().remove(*companion);
        }
    }

    /// `name` is in lower case.
    pub fn find(&self, name: &str) -> Answer {
        if let Some(answer) = self.answers.borrow().get(name) {
            return answer.clone();
        }
        let lack = Error::unsupported(format_args!("the resource type '{name}'"));
        let answer = self.learn(name, lack);
        self.answers.borrow_mut().insert(name.to_owned(), answer.clone());
        answer
    }

    /// The type for a resource that the one of this name cannot apply or accept, because of `lack`.
    pub fn understudy(&self, name: &str, lack: Error) -> Answer {
        let Some(own) = self.known(name) else { return Err(lack) };
        if matches!(lack.kind(), ErrorKind::Harmful | ErrorKind::Crashed)
            || !own.inseparable().is_empty()
        {
            return Err(lack);
        }
        let understudy = self.learn(name, lack.clone())?;
        if Rc::ptr_eq(&understudy, &own) { Err(lack) } else { Ok(understudy) }
    }

    /// For a type that cannot have an understudy: the source takes all of its resources, if it can.
    pub fn hand_over(&self, own: &dyn ResourceType, lack: &Error) {
        if own.inseparable().iter().all(|name| self.learn(name, lack.clone()).is_ok()) {
            self.unregister(own.name());
        }
    }

    /// A refusal is not kept here, since it is worded for its `lack`.
    fn learn(&self, name: &str, lack: Error) -> Answer {
        if let Some(learned) = self.learned.borrow().get(name) {
            return Ok(learned.clone());
        }
        if self.is_source_barred.get() {
            return Err(lack);
        }
        let learned = self.source.learn(name, lack)?;
        self.learned.borrow_mut().insert(name.to_owned(), learned.clone());
        Ok(learned)
    }

    /// Never asks the source, so `name` may be that of a defined type.
    pub fn known(&self, name: &str) -> Option<Rc<dyn ResourceType>> {
        self.answers.borrow().get(name)?.as_ref().ok().cloned()
    }

    /// In alphabetical order.
    pub fn all_known(&self) -> Vec<Rc<dyn ResourceType>> {
        let mut all: Vec<_> = self.answers.borrow().values().flatten().cloned().collect();
        all.sort_by(|a, b| a.name().cmp(b.name()));
        all
    }
}
