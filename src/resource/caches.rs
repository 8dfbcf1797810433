//! Cached views of the host, such as the package list or a parsed file.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::base::error::Result;

/// Caches are told apart by their type and a key. The engine drops them all after anything that may
/// change the host.
#[derive(Default)]
pub struct Caches {
    all: RefCell<HashMap<TypeId, HashMap<String, View>>>,
}

struct View {
    content: Rc<dyn Any>,
    kept: bool,
}

impl Caches {
    /// The view, loaded if it is not there. `load` may use other views.
    pub fn get<T: 'static>(&self, key: &str, load: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        let known = self
            .all
            .borrow()
            .get(&TypeId::of::<T>())
            .and_then(|views| views.get(key)?.content.clone().downcast().ok());
        known.map_or_else(|| Ok(self.store(key, Rc::new(load()?), false)), Ok)
    }

    /// Stores a view that already shows this resource's own change, so that change does not drop
    /// it.
    pub fn keep<T: 'static>(&self, key: &str, view: Rc<T>) {
        self.store(key, view, true);
    }

    fn store<T: 'static>(&self, key: &str, view: Rc<T>, kept: bool) -> Rc<T> {
        self.all
            .borrow_mut()
            .entry(TypeId::of::<T>())
            .or_default()
            .insert(key.to_owned(), View { content: view.clone(), kept });
        view
    }

    /// Call this after running a command that may have changed the host, if it was not in a sync,
    /// flush or refresh or if that same call goes on to use a view.
    pub fn forget(&self) {
        self.all.borrow_mut().clear();
    }

    /// For the engine, after a sync, flush or refresh.
    pub fn host_may_have_changed(&self) {
        self.all.borrow_mut().values_mut().for_each(|views| views.retain(|_, view| view.kept));
    }

    /// For the engine, once a resource that made changes is done.
    pub fn release_kept(&self) {
        self.all
            .borrow_mut()
            .values_mut()
            .flat_map(HashMap::values_mut)
            .for_each(|view| view.kept = false);
    }
}
