//! The sources that a catalog names, for a run that has not asked for them all.

use std::collections::HashSet;

use super::name_of;
use crate::catalog::CompiledCatalog;

const PARAMETERS: [&str; 4] = ["source", "url", "checksum_url", "digest_url"];

#[derive(Default)]
pub struct Needs {
    names: HashSet<String>,
    /// Some source is Deferred, and may turn out to be any.
    is_open: bool,
}

impl Needs {
    pub fn of(catalog: &CompiledCatalog) -> Self {
        let mut needs = Self::default();
        for declaration in catalog.declarations.iter().filter(|it| !it.is_container) {
            for (_, value) in declaration.parameters.iter().filter(|it| PARAMETERS.contains(&it.0))
            {
                needs.is_open |= value.has_deferred();
                for source in value.items().iter().filter_map(|it| it.as_str()) {
                    needs.names.insert(name_of(source));
                }
            }
        }
        needs
    }

    /// Whether it names this source, or a tree that has it.
    pub fn includes(&self, mut name: &str) -> bool {
        while !self.is_open && !self.names.contains(name) {
            let Some((parent, _)) = name.rsplit_once('/') else { return false };
            name = parent;
        }
        true
    }
}
