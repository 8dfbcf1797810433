//! What went to Ruby, for `--verbose` and `poppet check`. The fields are keys of `check --json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub struct Usage {
    /// The titles of each type's resources.
    pub resources: BTreeMap<&'static str, BTreeSet<String>>,
    pub functions: BTreeSet<String>,
    /// The files' names.
    pub facts: Vec<String>,
}

impl Usage {
    /// A phrase for each thing.
    pub fn in_words(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        for (type_name, titles) in &self.resources {
            phrases.push(match titles.first() {
                Some(only) if titles.len() == 1 => crate::catalog::reference(type_name, only),
                _ => format!("{} resources of type {type_name}", titles.len()),
            });
        }
        phrases.extend(self.functions.iter().map(|name| format!("the function {name}")));
        phrases.extend(self.facts.iter().map(|file| format!("the facts in {file}")));
        phrases
    }
}
