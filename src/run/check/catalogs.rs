//! Comparing the Ruby agent's catalog with ours. Values stay out of the findings, since any may be
//! a secret.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::ResourceDifference;
use crate::catalog::{CompiledCatalog, Declaration};
use crate::resource::METAPARAMETERS;

#[derive(Default)]
struct Sides<'a> {
    rubys: Option<&'a Declaration>,
    ours: Option<&'a Declaration>,
}

pub(super) fn compare(rubys: &CompiledCatalog, ours: &CompiledCatalog) -> Vec<ResourceDifference> {
    let mut resources: BTreeMap<&str, Sides> = BTreeMap::new();
    for declaration in &rubys.declarations {
        resources.entry(&declaration.reference).or_default().rubys = Some(declaration);
    }
    for declaration in &ours.declarations {
        resources.entry(&declaration.reference).or_default().ours = Some(declaration);
    }
    let mut differences = Vec::new();
    for (reference, sides) in resources {
        let difference = match (sides.rubys, sides.ours) {
            (Some(rubys), Some(ours)) => {
                let names = differing_parameters(rubys, ours);
                if names.is_empty() {
                    continue;
                }
                format!("differs in {}", names.join(", "))
            }
            (Some(_), None) => "only in the Ruby agent's catalog".into(),
            (None, _) => "only in poppet's catalog".into(),
        };
        differences.push(ResourceDifference { resource: reference.to_owned(), difference });
    }
    differences
}

fn differing_parameters(rubys: &Declaration, ours: &Declaration) -> Vec<&'static str> {
    let mut names = BTreeSet::new();
    for &(name, _) in rubys.parameters.iter().chain(&ours.parameters) {
        // Of a container, only the metaparameters do anything themselves.
        let matters = !ours.is_container || METAPARAMETERS.contains(&name);
        if matters && rubys.get(name) != ours.get(name) {
            names.insert(name);
        }
    }
    names.into_iter().collect()
}
