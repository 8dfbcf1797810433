//! The catalog that is being applied: its declarations, and the names that they go by.
//!
//! A resource answers to its title, its aliases and its identity, and no two resources of a type
//! may share any of those. Generated resources join it during the run; none ever leaves.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use foldhash::fast::RandomState;

use super::{Declaration, TypeRegistry};
use crate::base::error::{Result, fail};
use crate::catalog::{reference, split_reference};

/// A resource's place in its [`Catalog`].
pub type ResourceId = usize;

/// The parameters by which most types name the thing managed.
const NAMEVARS: [&str; 2] = ["name", "path"];

#[derive(Clone, Copy)]
pub struct Membership {
    pub container: ResourceId,
    pub member: ResourceId,
}

/// Tells one catalog from any other, for whoever keeps a copy.
#[derive(Clone, Default)]
pub struct CatalogKey(Rc<()>);

impl PartialEq for CatalogKey {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

pub struct Catalog {
    pub key: CatalogKey,
    /// They are only ever added to.
    pub memberships: Vec<Membership>,
    types: Rc<TypeRegistry>,
    declarations: Vec<Declaration>,
    by_reference: HashMap<Rc<str>, ResourceId, RandomState>,
    by_type: HashMap<&'static str, Vec<ResourceId>, RandomState>,
}

impl Catalog {
    pub fn new(types: Rc<TypeRegistry>) -> Self {
        Self {
            key: CatalogKey::default(),
            memberships: Vec::new(),
            types,
            declarations: Vec::new(),
            by_reference: HashMap::default(),
            by_type: HashMap::default(),
        }
    }

    /// Makes room for this many more resources at once.
    pub fn reserve(&mut self, count: usize) {
        self.declarations.reserve(count);
        self.by_reference.reserve(count);
    }

    pub fn types(&self) -> &TypeRegistry {
        &self.types
    }

    /// Fails if another resource has one of its names.
    pub fn add(&mut self, mut declaration: Declaration) -> Result<ResourceId> {
        let type_name = declaration.type_name;
        let mut other_names: Vec<Rc<str>> = Vec::new();
        for alias in declaration.get("alias").flattened() {
            other_names.push(reference(type_name, &alias.to_string()).into());
        }
        let mut new_reference = None;
        if !declaration.is_container
            && let Ok(resource_type) = self.types.find(type_name)
            && let Some(identity) = resource_type.identity(&declaration)
            && identity != declaration.title()
        {
            let name: Rc<str> = reference(type_name, &identity).into();
            let is_secret = NAMEVARS.iter().any(|name| declaration.is_made_from_secrets(name));
            if resource_type.is_titled_by_identity() && !is_secret {
                new_reference = Some(name.clone());
            }
            other_names.push(name);
        }
        let names = || std::iter::once(&declaration.reference).chain(&other_names);
        for name in names() {
            self.refuse_duplicate(&declaration, name)?;
        }

        let id = self.declarations.len();
        for name in names() {
            self.by_reference.insert(name.clone(), id);
        }
        if let Some(new_reference) = new_reference {
            declaration.reference = new_reference;
        }
        self.by_type.entry(type_name).or_default().push(id);
        self.declarations.push(declaration);
        Ok(id)
    }

    /// For a resource whose identity may have been Deferred until now. Fails as [`Self::add`] does.
    pub fn identify(&mut self, id: ResourceId) -> Result<()> {
        let declaration = &self.declarations[id];
        let known = self.types.known(declaration.type_name);
        let Some(identity) = known.and_then(|it| it.identity(declaration)) else { return Ok(()) };
        let name = reference(declaration.type_name, &identity);
        if self.by_reference.get(name.as_str()) != Some(&id) {
            self.refuse_duplicate(declaration, &name)?;
            self.by_reference.insert(name.into(), id);
        }
        Ok(())
    }

    fn refuse_duplicate(&self, new: &Declaration, name: &str) -> Result<()> {
        let Some(&id) = self.by_reference.get(name) else { return Ok(()) };
        let old = &self.declarations[id];
        fail!(
            "Duplicate declaration: {}{} and {}{} are both {name}",
            new.reference,
            new.location(),
            old.reference,
            old.location()
        )
    }

    /// The resource that this declaration would duplicate.
    pub fn twin(&self, declaration: &Declaration) -> Option<ResourceId> {
        if let Some(&id) = self.by_reference.get(&declaration.reference) {
            return Some(id);
        }
        if declaration.is_container {
            return None;
        }
        let identity = self.types.known(declaration.type_name)?.identity(declaration)?;
        if identity == declaration.title() {
            return None;
        }
        self.id_of_exactly(declaration.type_name, &identity)
    }

    /// [`Self::id_of`], for a name that is already spelled as an identity would be. It is much
    /// cheaper on a miss.
    pub fn id_of_exactly(&self, type_name: &str, name: &str) -> Option<ResourceId> {
        self.by_reference.get(reference(type_name, name).as_str()).copied()
    }

    /// By title, alias or identity.
    pub fn id_of(&self, type_name: &str, name: &str) -> Option<ResourceId> {
        if let Some(id) = self.id_of_exactly(type_name, name) {
            return Some(id);
        }
        let wanted = Declaration::new(type_name, name);
        if self.types.known(wanted.type_name).is_some() {
            return self.twin(&wanted);
        }
        // Defined types, and types that we lack, may still be referred to by `name`.
        let mut candidates = self.by_type.get(wanted.type_name)?.iter().copied();
        candidates.find(|&id| self.declarations[id].get("name").as_str() == Some(name))
    }

    /// From text such as `File[/a]`.
    pub fn resolve(&self, reference: &str) -> Option<ResourceId> {
        if let Some(&id) = self.by_reference.get(reference) {
            return Some(id);
        }
        let (type_name, name) = split_reference(reference)?;
        self.id_of(type_name, name)
    }

    pub fn find(&self, type_name: &str, name: &str) -> Option<&Declaration> {
        self.id_of(type_name, name).map(|id| &self.declarations[id])
    }

    /// In catalog order.
    pub fn of_type(&self, type_name: &str) -> impl Iterator<Item = &Declaration> {
        self.by_type.get(type_name).into_iter().flatten().map(|&id| &self.declarations[id])
    }

    /// By id.
    pub fn all(&self) -> &[Declaration] {
        &self.declarations
    }
}

impl Index<ResourceId> for Catalog {
    type Output = Declaration;

    fn index(&self, id: ResourceId) -> &Declaration {
        &self.declarations[id]
    }
}

impl IndexMut<ResourceId> for Catalog {
    fn index_mut(&mut self, id: ResourceId) -> &mut Declaration {
        &mut self.declarations[id]
    }
}
