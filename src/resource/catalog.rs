//! The catalog's declarations, and the names that they go by.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use foldhash::fast::RandomState;

use super::{Declaration, Type};
use crate::base::error::{Result, fail};
use crate::catalog::{reference, split_reference};

pub struct Catalog {
    types: &'static [&'static Type],
    declarations: Vec<Declaration>,
    /// By reference, with the title, each alias and the identity.
    index: HashMap<Rc<str>, usize, RandomState>,
    by_type: HashMap<&'static str, Vec<usize>, RandomState>,
}

impl Catalog {
    pub fn new(types: &'static [&'static Type]) -> Self {
        Self {
            types,
            declarations: Vec::new(),
            index: HashMap::default(),
            by_type: HashMap::default(),
        }
    }

    pub fn type_named(&self, name: &str) -> Option<&'static Type> {
        self.types.iter().copied().find(|known| known.name == name)
    }

    fn identity(&self, declaration: &Declaration) -> Option<String> {
        (self.type_named(declaration.type_name).filter(|_| !declaration.is_container)?.identity)(
            declaration,
        )
    }

    pub fn add(&mut self, mut declaration: Declaration) -> Result<usize> {
        let id = self.declarations.len();
        let aliases = declaration.get("alias").flattened().into_iter().map(ToString::to_string);
        let others =
            aliases.chain(self.identity(&declaration).filter(|name| name != declaration.title()));
        let mut names = vec![declaration.reference.clone()];
        names.extend(others.map(|name| reference(declaration.type_name, &name).into()));
        if let Some((name, other)) =
            names.iter().find_map(|name| Some((name, &self.declarations[*self.index.get(name)?])))
        {
            let (ours, theirs) = (&declaration.reference, &other.reference);
            fail!(
                "Duplicate declaration: {ours}{} and {theirs}{} are both {name}",
                declaration.location(),
                other.location()
            );
        }
        if self.type_named(declaration.type_name).is_some_and(|kind| kind.titled_by_identity)
            && let Some(identity) = self.identity(&declaration)
        {
            declaration.reference = reference(declaration.type_name, &identity).into();
        }
        self.index.extend(names.into_iter().map(|name| (name, id)));
        self.by_type.entry(declaration.type_name).or_default().push(id);
        self.declarations.push(declaration);
        Ok(id)
    }

    /// The resource that this declaration would duplicate.
    pub fn twin(&self, declaration: &Declaration) -> Option<usize> {
        let other_name = || self.identity(declaration).filter(|name| name != declaration.title());
        let by_identity =
            || self.index.get(reference(declaration.type_name, &other_name()?).as_str());
        self.index.get(&declaration.reference).or_else(by_identity).copied()
    }

    /// [`Self::id_of`], for a name that is already spelled as an identity would be. It is much
    /// cheaper on a miss.
    pub fn id_of_exactly(&self, type_name: &str, name: &str) -> Option<usize> {
        self.index.get(reference(type_name, name).as_str()).copied()
    }

    /// By title, alias or identity.
    pub fn id_of(&self, type_name: &str, name: &str) -> Option<usize> {
        if let Some(id) = self.id_of_exactly(type_name, name) {
            return Some(id);
        }
        let wanted = Declaration::new(type_name, name);
        // Defined types, and types that we lack, may still be referred to by name.
        self.twin(&wanted).or_else(|| {
            let is_named = |id: &usize| self.declarations[*id].get("name").as_str() == Some(name);
            self.by_type
                .get(wanted.type_name)
                .filter(|_| self.type_named(wanted.type_name).is_none())?
                .iter()
                .copied()
                .find(is_named)
        })
    }

    /// From text such as `File[/a]`.
    pub fn resolve(&self, reference: &str) -> Option<usize> {
        self.index
            .get(reference)
            .copied()
            .or_else(|| split_reference(reference).and_then(|(kind, name)| self.id_of(kind, name)))
    }

    pub fn find(&self, type_name: &str, name: &str) -> Option<&Declaration> {
        self.id_of(type_name, name).map(|id| &self.declarations[id])
    }

    /// In catalog order.
    pub fn of_type(&self, type_name: &str) -> impl Iterator<Item = &Declaration> {
        self.by_type.get(type_name).into_iter().flatten().map(|&id| &self.declarations[id])
    }

    pub fn all(&self) -> &[Declaration] {
        &self.declarations
    }
}

impl Index<usize> for Catalog {
    type Output = Declaration;

    fn index(&self, id: usize) -> &Declaration {
        &self.declarations[id]
    }
}

impl IndexMut<usize> for Catalog {
    fn index_mut(&mut self, id: usize) -> &mut Declaration {
        &mut self.declarations[id]
    }
}
