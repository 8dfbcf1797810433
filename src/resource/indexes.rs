//! Tables that types make from the catalog. They go with it: after a failover, ids are other ones.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::Catalog;

/// A table that follows from the catalog alone, and spares each resource a search of it.
pub trait CatalogIndex: 'static {
    fn of(catalog: &Catalog) -> Self;
}

#[derive(Default)]
pub struct Indexes(RefCell<HashMap<TypeId, Rc<dyn Any>>>);

impl Indexes {
    /// It is built at its first use, and lacks the resources that are generated after that.
    pub fn get<T: CatalogIndex>(&self, catalog: &Catalog) -> Rc<T> {
        let known = self.0.borrow().get(&TypeId::of::<T>()).cloned();
        if let Some(Ok(index)) = known.map(Rc::downcast) {
            return index;
        }
        let index = Rc::new(T::of(catalog));
        self.0.borrow_mut().insert(TypeId::of::<T>(), index.clone());
        index
    }
}
