//! What `check` found, and its verdict. These fields are the keys of its JSON, on which scripts
//! rely.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::catalog::Declaration;
use crate::log;
use crate::ruby::Usage;
use crate::value::Value;

/// In place of a resource's name.
pub(super) const WHOLE_CATALOG: &str = "The whole catalog";
pub(super) const THIS_NODE: &str = "This node";

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    SafeWithNoRuby,
    SafeWhileRubyStays,
    #[default]
    NotSafe,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Ruby,
    Poppet,
}

impl Side {
    pub fn whose(self) -> &'static str {
        match self {
            Self::Ruby => "the Ruby agent's",
            Self::Poppet => "poppet's",
        }
    }
}

#[derive(Default, Serialize)]
pub struct Findings {
    pub safe: bool,
    pub verdict: Verdict,
    /// Why it is not safe, or for what Ruby must stay.
    pub reasons: Vec<String>,
    /// False if nothing was found against the switch, and yet too much is unknown to call it safe.
    pub conclusive: bool,
    pub node: String,
    #[serde(skip)]
    pub has_catalog: bool,
    pub environment: Option<String>,
    /// How many resources of each type poppet can apply.
    pub supported: BTreeMap<&'static str, usize>,
    pub unsupported: Vec<Obstacle>,
    /// What poppet can apply, and yet would go wrong after the switch.
    pub hazards: Vec<Obstacle>,
    /// What of `supported`, and of the facts, goes to Ruby.
    pub ruby: Usage,
    /// What else needs Ruby on the host.
    pub ruby_also_for: Vec<String>,
    /// `None` for each comparison that could not be made.
    pub missing_facts: Option<Vec<MissingFacts>>,
    pub differing_facts: Option<Vec<FactDifference>>,
    /// Those that change by themselves, and so were given one value for both agents.
    pub held_facts: Vec<String>,
    pub differing_resources: Option<Vec<ResourceDifference>>,
    /// In what the agents would change.
    pub differing_changes: Option<Vec<ResourceDifference>>,
    /// All that is neither agreement nor difference.
    pub not_compared: Vec<String>,
    /// Those of `not_compared` that keep the node from being called safe.
    #[serde(skip)]
    pub(super) doubts: Vec<String>,
    /// Whose facts and catalog the server was left with, if it was asked.
    pub server_holds: Option<Side>,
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
    /// The facts that were shown to explain it.
    pub facts: Vec<String>,
}

impl Obstacle {
    pub(super) fn at(declaration: &Declaration, problem: String) -> Self {
        Self {
            file: declaration.origin.file,
            line: declaration.origin.line,
            ..Self::of(&declaration.reference, declaration.redact(problem))
        }
    }

    pub(super) fn of(resource: &str, problem: String) -> Self {
        let problem = log::without_secrets(problem);
        Self { resource: resource.to_owned(), problem, file: None, line: None }
    }
}

impl ResourceDifference {
    pub(super) fn new(resource: &str, difference: String) -> Self {
        let resource = log::without_secrets(resource.to_owned());
        Self { resource, difference: log::without_secrets(difference), facts: Vec::new() }
    }
}

impl Findings {
    /// For what could not be compared, and does not stand against the switch.
    pub(super) fn note(&mut self, what: String) {
        self.not_compared.push(log::without_secrets(what));
    }

    /// For what could not be compared, and must be before the node is called safe.
    pub(super) fn doubt(&mut self, what: String) {
        self.doubts.push(log::without_secrets(what.clone()));
        self.note(what);
    }

    pub(super) fn has_hazard(&self, declaration: &Declaration) -> bool {
        self.hazards.iter().any(|it| *it.resource == *declaration.reference)
    }

    pub(super) fn lacks_facts(&self) -> bool {
        self.missing_facts.as_ref().is_some_and(|missing| !missing.is_empty())
    }

    pub(super) fn conclude(mut self) -> Self {
        self.reasons = self.objections();
        self.conclusive = !self.reasons.is_empty() || self.doubts.is_empty();
        if !self.conclusive {
            self.reasons = std::mem::take(&mut self.doubts);
        } else if self.reasons.is_empty() {
            self.safe = true;
            self.reasons = self.ruby.in_words();
            self.reasons.extend(self.ruby_also_for.iter().cloned());
            self.verdict = if self.reasons.is_empty() {
                Verdict::SafeWithNoRuby
            } else {
                Verdict::SafeWhileRubyStays
            };
        }
        self
    }

    fn objections(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        let mut object = |reason: &str, mut names: Vec<&str>| {
            names.dedup();
            if !names.is_empty() {
                let names = some_of(&names).replace(WHOLE_CATALOG, "the whole catalog");
                reasons.push(format!("{reason} {names}"));
            }
        };
        object("poppet cannot apply", self.unsupported.iter().map(|it| &*it.resource).collect());
        for (reason, differences) in [
            ("the catalogs differ in", &self.differing_resources),
            ("the agents would not do the same to", &self.differing_changes),
        ] {
            object(reason, differences.iter().flatten().map(|it| &*it.resource).collect());
        }
        // A missing fact does no harm if the catalog is shown to be the same without it.
        if self.differing_resources.is_none() {
            let files = self.missing_facts.iter().flatten().map(|it| &*it.file);
            object("the catalog may depend on the missing facts in", files.collect());
        }
        for hazard in &self.hazards {
            // The remedy comes after a semicolon.
            let problem = hazard.problem.split("; ").next().unwrap_or_default();
            reasons.push(format!("{}: {problem}", hazard.resource));
        }
        reasons
    }
}

/// For what must be looked into one by one.
pub(super) fn most_of(names: &[&str]) -> String {
    first_of(names, 50)
}

pub(super) fn some_of(names: &[&str]) -> String {
    first_of(names, 3)
}

fn first_of(names: &[&str], count: usize) -> String {
    match names.split_at_checked(count) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
