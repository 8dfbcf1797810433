//! What `check` found. These fields are the keys of its JSON, on which scripts rely.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::ruby::Usage;
use crate::value::Value;

#[derive(Default, Serialize)]
pub struct Findings {
    pub safe: bool,
    pub node: String,
    pub environment: Option<String>,
    /// How many resources of each type poppet can apply.
    pub supported: BTreeMap<&'static str, usize>,
    pub unsupported: Vec<Obstacle>,
    /// What of `supported`, and of the facts, goes to Ruby.
    pub ruby: Usage,
    /// `None` for each comparison that could not be made.
    pub missing_facts: Option<Vec<MissingFacts>>,
    pub differing_facts: Option<Vec<FactDifference>>,
    pub differing_resources: Option<Vec<ResourceDifference>>,
}

#[derive(Serialize)]
pub struct Obstacle {
    pub resource: String,
    pub problem: String,
    pub file: Option<&'static str>,
    pub line: Option<u32>,
}

#[derive(Serialize)]
pub struct MissingFacts {
    pub file: String,
    /// The facts that the file seems to add.
    pub facts: Vec<String>,
}

#[derive(Serialize)]
pub struct FactDifference {
    pub fact: String,
    pub ruby: Value,
    pub poppet: Value,
}

#[derive(Serialize)]
pub struct ResourceDifference {
    pub resource: String,
    pub difference: String,
}

impl Findings {
    pub(super) fn is_safe(&self) -> bool {
        if !self.unsupported.is_empty() {
            return false;
        }
        // A missing fact does no harm if the catalog is shown to be the same without it.
        if let Some(differences) = &self.differing_resources {
            return differences.is_empty();
        }
        self.missing_facts.as_ref().is_none_or(Vec::is_empty)
            && self.differing_facts.as_ref().is_none_or(Vec::is_empty)
    }
}
