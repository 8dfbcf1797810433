//! `registry_key`, and what it shares with `registry_value`.
//!
//! Paths ignore case, so identities are in lower case. Nothing is cached: the registry is asked at
//! each resource's turn.

mod path;
mod value;

use std::collections::HashSet;

pub use value::VALUE;

use crate::base::error::{Doing, Result, fail};
use crate::resource::{
    Attribute, Catalog, Context, Declaration, Generated, Property, Relation, RelationKind,
    Resource, Type,
};
use crate::sys::registry::Key;
use crate::types::shared::parameters::presence;
use crate::types::shared::releases;
use crate::value::Value;

pub static KEY: Type = Type {
    module: releases::REGISTRY,
    doc: "A key in the registry. It comes after the nearest key above \
          it that the catalog has, or if it is to be absent, before.",
    attributes: &[
        Attribute::parameter(
            "path",
            "HKLM, HKCR or HKU, or their long names, and the path below; by default, the title. \
             32: before it chooses the registry that 32-bit programs see.",
        ),
        Attribute::property(
            "ensure",
            "present or absent. A key with keys below it cannot be removed.",
        ),
        Attribute::parameter(
            "purge_values",
            "Whether the values that the catalog does not have are removed.",
        ),
    ],
    providers: PROVIDERS,
    differences: &[
        "A key that is to be absent comes before the key above it. Ruby puts it after, and so \
         cannot remove both in one run.",
    ],
    identity: |declaration| {
        Some(path::of_key(&path::key(&declaration.namevar("path")).ok()?).to_lowercase())
    },
    sweeps: |declaration| declaration.is_switched_on("purge_values").then(|| VALUE.name.into()),
    ..Type::new("registry_key", parse)
};

const PROVIDERS: &[(&str, &str)] = &[("registry", "The only one.")];

struct RegistryKey {
    key: Key,
    is_wanted: Option<bool>,
    purges: bool,
}

fn ensure(declaration: &Declaration) -> Result<Option<bool>> {
    declaration.choice("ensure", &[("present", true), ("absent", false)])
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    Ok(Box::new(RegistryKey {
        key: path::key(&declaration.namevar("path"))
            .map_err(|why| declaration.invalid("path", why))?,
        is_wanted: ensure(declaration)?,
        purges: declaration.flag_in_any_case("purge_values")?.unwrap_or(false),
    }))
}

/// The nearest key above this path that the catalog has.
fn require_key_above(catalog: &Catalog, path: &str) -> Vec<Relation> {
    let mut above = path.rmatch_indices('\\').map(|(at, _)| &path[..at]);
    let found = above.find(|key| catalog.id_of(KEY.name, key).is_some());
    found.map(|key| Relation::require(KEY.name, key)).into_iter().collect()
}

impl Resource for RegistryKey {
    fn relations(&self, catalog: &Catalog) -> Vec<Relation> {
        let mut relations = require_key_above(catalog, &path::of_key(&self.key));
        // A key can be removed only after those below it.
        if self.is_wanted == Some(false) {
            relations.iter_mut().for_each(|relation| relation.kind = RelationKind::Before);
        }
        relations
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some("registry"))
    }

    fn expand(&mut self, cx: &Context) -> Result<Vec<Generated>> {
        if !self.purges {
            return Ok(Vec::new());
        }
        let names = self
            .key
            .value_names()
            .doing(|| format!("Could not list {}", path::of_key(&self.key)))?;
        let declared: HashSet<_> =
            cx.catalog.of_type(VALUE.name).filter_map(VALUE.identity).collect();
        let paths = names.iter().map(|name| path::of_value(&self.key, name));
        let removal = |path: String| Generated {
            declaration: Declaration::new(VALUE.name, &path).with("ensure", "absent"),
            resource: None,
            after: None,
        };
        Ok(paths.filter(|path| !declared.contains(&path.to_lowercase())).map(removal).collect())
    }

    fn observe(&mut self, _: &Context) -> Result<Vec<Property>> {
        let exists =
            self.key.exists().doing(|| format!("Could not read {}", path::of_key(&self.key)))?;
        Ok(vec![Property::new("ensure", presence(exists), self.is_wanted.map(presence))])
    }

    fn sync(&mut self, _: &Context, property: &Property) -> Result<()> {
        let path = path::of_key(&self.key);
        if property.should == Value::PRESENT {
            return self.key.create().doing(|| format!("Could not create {path}"));
        } else if self.key.path.is_empty() {
            fail!("Cannot delete root key: {path}");
        }
        self.key.remove().doing(|| format!("Could not remove {path}"))
    }
}
