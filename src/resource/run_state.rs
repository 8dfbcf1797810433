//! What the types remember for the whole of a run.
//!
//! Unlike a cache's entries, none of it is a copy of something on the host, so no change to the
//! host outdates it and nothing ever drops it.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use super::Catalog;

#[derive(Default)]
pub struct RunState {
    /// The files of records that have gone to the filebucket. Each goes once, as it was before the
    /// run's first change to it.
    pub backed_up: RefCell<HashSet<String>>,
    /// The time spent so far on waiting for another process's package lock. A stuck lock must not
    /// cost the timeout once for each package.
    pub package_lock_wait: Cell<Duration>,
    indexes: RefCell<HashMap<TypeId, Rc<dyn Any>>>,
}

/// A table that follows from the catalog alone, and spares each resource a search of it.
pub trait CatalogIndex: 'static {
    fn of(catalog: &Catalog) -> Self;
}

impl RunState {
    /// It is built at its first use, and lacks the resources that are generated after that.
    pub fn index<T: CatalogIndex>(&self, catalog: &Catalog) -> Rc<T> {
        let known = self.indexes.borrow().get(&TypeId::of::<T>()).cloned();
        if let Some(Ok(index)) = known.map(Rc::downcast) {
            return index;
        }
        let index = Rc::new(T::of(catalog));
        self.indexes.borrow_mut().insert(TypeId::of::<T>(), index.clone());
        index
    }
}
