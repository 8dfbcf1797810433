//! The resource types of one run, by name.
//!
//! Some are registered at the start. Any other name goes to the fallback, and only when a resource
//! needs it, since learning a type may be slow. Its answer is kept, a refusal too, so that all the
//! resources of a type fare alike.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use foldhash::fast::RandomState;

use super::ResourceType;
use crate::base::error::{Error, Result};

type Answer = Result<Rc<dyn ResourceType>>;
type Fallback = Box<dyn Fn(&str) -> Answer>;

pub struct TypeRegistry {
    answers: RefCell<HashMap<String, Answer, RandomState>>,
    fallback: Fallback,
}

/// With no types, and a fallback that refuses every name.
impl Default for TypeRegistry {
    fn default() -> Self {
        Self::with_fallback(|name| {
            Err(Error::unsupported(format_args!("the resource type '{name}'")))
        })
    }
}

impl TypeRegistry {
    /// An error from `fallback` fails each resource of that type, and no other.
    pub fn with_fallback(fallback: impl Fn(&str) -> Answer + 'static) -> Self {
        Self { answers: RefCell::default(), fallback: Box::new(fallback) }
    }

    /// Replaces any type of the same name.
    pub fn register(&mut self, resource_type: Rc<dyn ResourceType>) {
        self.answers.get_mut().insert(resource_type.name().to_owned(), Ok(resource_type));
    }

    /// `name` is in lower case.
    pub fn find(&self, name: &str) -> Answer {
        if let Some(answer) = self.answers.borrow().get(name) {
            return answer.clone();
        }
        let answer = (self.fallback)(name);
        self.answers.borrow_mut().insert(name.to_owned(), answer.clone());
        answer
    }

    /// Never asks the fallback, so `name` may be that of a defined type.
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
