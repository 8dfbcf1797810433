//! Having the catalog compiled with each agent's facts, and finding the facts behind a difference.
//!
//! A server with PuppetDB replaces the node's facts and catalog, exported resources included, at
//! each request. The one endpoint that can store nothing is closed to agents. So requests are kept
//! few, and the last is always that of the agent that runs the node.

use super::catalogs::{self, Likeness, Place, Sample};
use super::findings::{Findings, ResourceDifference, Side, most_of, some_of};
use super::{agents, facts};
use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::catalog::{CompiledCatalog, secrets_of};
use crate::client::{CatalogRequest, Server};
use crate::log;
use crate::report::Report;
use crate::settings::Settings;
use crate::value::Value;

/// A difference must last through this many compilations for each agent.
const ROUNDS: usize = 3;
/// How many facts are tried alone, as the cause of a difference.
const MOST_TRIALS: usize = 4;
/// These describe the Ruby agent only while it is installed.
const GONE_WITH_RUBY: [&str; 6] =
    ["aio_agent_version", "implementation", "ruby", "rubyplatform", "rubysitedir", "rubyversion"];
/// These go too, unless the host has an Augeas of its own.
const AUGEAS_FACTS: [&str; 2] = ["augeas", "augeasversion"];

pub(super) struct Compiler<'c, 'a> {
    pub settings: &'c Settings,
    pub server: &'c mut Server<'a>,
    pub node: &'c str,
    pub rubys_facts: &'c Value,
    pub our_facts: &'c Value,
    /// Whose request was the last, if it was answered. A mixture of facts is poppet's.
    pub stored: Side,
}

impl Compiler<'_, '_> {
    /// Gives the Ruby agent's catalog.
    pub fn compare(&mut self, findings: &mut Findings) -> Result<CompiledCatalog> {
        let (mut rubys, mut ours, mut bare) = (Vec::new(), Vec::new(), Vec::new());
        let mut dependents = Vec::new();
        let left = Value::hash([("implementation", "poppet".into())]);
        let augeas: &[&str] = if crate::facts::has_own_augeas() { &[] } else { &AUGEAS_FACTS };
        let gone = &[augeas, &GONE_WITH_RUBY].concat();
        let bare_facts = facts::swap(&left, self.our_facts, gone);
        let is_described = gone.iter().any(|it| self.our_facts.get(it) != left.get(it));
        let (mut found, catalog) = loop {
            let tries_bare = is_described && (ours.is_empty() || !dependents.is_empty());
            if tries_bare {
                bare.push(self.trial(&bare_facts)?);
            }
            let own = self.compile(Side::Poppet)?;
            let theirs = self.compile(Side::Ruby)?;
            ours.push(self.sample(&own));
            rubys.push(self.sample(&theirs));
            let mut found = catalogs::compare(&rubys, &ours);
            let meant = agents::handover(&theirs, &own);
            found.retain(|((reference, _), _)| !meant.contains(reference));
            if tries_bare {
                dependents = differing(&ours, &bare);
            }
            let is_settled = found.iter().all(|(_, it)| *it != Likeness::Different);
            if ours.len() == ROUNDS || (is_settled && dependents.is_empty()) {
                break (found, theirs);
            }
        };
        if !dependents.is_empty() {
            let mut references: Vec<&str> = dependents.iter().map(|(it, _)| it.as_str()).collect();
            references.dedup();
            findings.ruby_also_for.push(log::without_secrets(format!(
                "the facts about it (aio_agent_version, augeas, implementation, ruby) that \
                 decide {}",
                some_of(&references)
            )));
        }

        let mut unsteady: Vec<&str> = Vec::new();
        for ((reference, _), _) in found.iter().filter(|(_, it)| *it == Likeness::Unsteady) {
            unsteady.push(reference);
        }
        unsteady.dedup();
        if !unsteady.is_empty() {
            let what = format!("what varies with each compilation in {}", most_of(&unsteady));
            if findings.lacks_facts() {
                findings.doubt(format!(
                    "{what}, which may hide the effect of a missing fact; if it does not, list the \
                     files in accepted_missing_facts"
                ));
            } else {
                findings.note(what);
            }
        }
        found.retain(|(_, likeness)| *likeness == Likeness::Different);
        let places: Vec<Place> = found.into_iter().map(|(place, _)| place).collect();
        let causes = self.explain(&rubys, &places)?;

        let explained: Vec<_> = places.iter().zip(&causes).collect();
        let mut differences = Vec::new();
        for group in explained.chunk_by(|(one, _), (next, _)| one.0 == next.0) {
            let places: Vec<&Place> = group.iter().map(|(place, _)| *place).collect();
            let reference = &places[0].0;
            let words = catalogs::in_words(&places, rubys[0].has(reference));
            let mut difference = ResourceDifference::new(reference, words);
            for fact in group.iter().filter_map(|(_, cause)| cause.as_ref()) {
                if !difference.facts.contains(fact) {
                    difference.facts.push(fact.clone());
                }
            }
            differences.push(difference);
        }
        findings.differing_resources = Some(differences);
        Ok(catalog)
    }

    /// For each place, the one fact whose Ruby value makes poppet's catalog right there, if any.
    ///
    /// The facts that differ are numbered, and each trial swaps those that have one bit set. So the
    /// trials that mend a place spell the number of its fact, which is then tried alone.
    fn explain(&mut self, rubys: &[Sample], places: &[Place]) -> Result<Vec<Option<String>>> {
        let mut causes = vec![None; places.len()];
        if places.is_empty() {
            return Ok(causes);
        }
        let suspects = facts::suspects(self.rubys_facts, self.our_facts);
        let mut numbers = vec![0usize; places.len()];
        let mut bit = 1;
        while bit <= suspects.len() {
            let chosen = suspects.iter().zip(1usize..).filter(|(_, number)| number & bit != 0);
            let names: Vec<&str> = chosen.map(|(name, _)| name.as_str()).collect();
            for index in self.mended_by(&names, rubys, places)? {
                numbers[index] |= bit;
            }
            bit <<= 1;
        }
        let named = suspects.iter().zip(1..).filter(|(_, number)| numbers.contains(number));
        for (name, _) in named.take(MOST_TRIALS) {
            for index in self.mended_by(&[name], rubys, places)? {
                causes[index] = Some(name.clone());
            }
        }
        Ok(causes)
    }

    /// The indexes of the places that the Ruby agent's values for these facts make right.
    fn mended_by(
        &mut self,
        names: &[&str],
        rubys: &[Sample],
        places: &[Place],
    ) -> Result<Vec<usize>> {
        let trial = self.trial(&facts::swap(self.rubys_facts, self.our_facts, names))?;
        if trial.is_empty() {
            return Ok(Vec::new());
        }
        let left = differing(rubys, &[trial]);
        // A resource that is gone has no parameter to differ in.
        let is_left = |index: &usize| {
            let (reference, parameter) = &places[*index];
            left.iter().any(|(it, name)| it == reference && (name.is_empty() || name == parameter))
        };
        Ok((0..places.len()).filter(|index| !is_left(index)).collect())
    }

    /// With facts that neither agent sends. If they give no catalog, it is an empty one.
    fn trial(&mut self, facts: &Value) -> Result<Sample> {
        self.stored = Side::Poppet;
        match self.request(facts) {
            Err(cause) if cause.kind() == ErrorKind::Stopped => Err(cause),
            answer => Ok(self.sample(&answer.unwrap_or_default())),
        }
    }

    /// Makes the last request that of the agent that runs the node.
    pub fn leave_with(&mut self, side: Side) -> Result<()> {
        if self.stored != side || side == Side::Poppet {
            self.compile(side)?;
        }
        Ok(())
    }

    pub fn compile(&mut self, side: Side) -> Result<CompiledCatalog> {
        self.stored = Side::Poppet;
        let facts = match side {
            Side::Ruby => self.rubys_facts,
            Side::Poppet => self.our_facts,
        };
        let catalog = self.request(facts).doing(|| format!("With {} facts", side.whose()))?;
        self.stored = side;
        Ok(catalog)
    }

    /// Other facts may put the node in another environment, whose first catalog is an empty one.
    fn request(&mut self, facts: &Value) -> Result<CompiledCatalog> {
        let uuid = Report::new(self.settings, "agent").transaction_uuid;
        let asked =
            CatalogRequest { node: self.node, facts, transaction_uuid: &uuid, job_id: None };
        let (mut catalog, _) = self.server.catalog(&asked)?;
        if let Some(theirs) = catalog.environment.clone()
            && !theirs.is_empty()
            && theirs != self.server.environment
        {
            if self.settings.strict_environment_mode {
                fail!("the server chose the environment '{theirs}', under strict_environment_mode");
            }
            let ours = std::mem::replace(&mut self.server.environment, theirs);
            let answer = self.server.catalog(&asked);
            self.server.environment = ours;
            catalog = answer?.0;
        }
        log::conceal(secrets_of(&catalog.declarations));
        Ok(catalog)
    }

    fn sample(&self, catalog: &CompiledCatalog) -> Sample {
        Sample::of(catalog, !self.settings.tags.is_empty() || !self.settings.skip_tags.is_empty())
    }
}

fn differing(these: &[Sample], those: &[Sample]) -> Vec<Place> {
    let mut found = catalogs::compare(these, those);
    found.retain(|(_, likeness)| *likeness == Likeness::Different);
    found.into_iter().map(|(place, _)| place).collect()
}
