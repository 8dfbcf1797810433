//! Whether a node can switch to poppet. Nothing on the host is changed, and nothing is cached.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::fetch::{self, Fetcher};
use crate::base::error::{Doing, Result, error};
use crate::catalog::{CompiledCatalog, Declaration};
use crate::client::{Client, Server};
use crate::engine;
use crate::process::Command;
use crate::report::Report;
use crate::resource::{FactSource, Host};
use crate::settings::Settings;
use crate::sources::FileServer;
use crate::state::Scratch;
use crate::value::{self, Value};
use crate::{facts, log, sys, types};

const RUBY_DEADLINE: Duration = Duration::from_secs(300);
/// Facts that differ from one moment or one agent to the next, by a part of their name.
const UNSTEADY_FACTS: &str = "uptime load_averages free available used capacity processors.speed \
                              facterversion puppetversion clientversion aio_agent ruby augeas";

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

#[derive(Default, Serialize)]
pub struct Findings {
    pub safe: bool,
    pub node: String,
    pub environment: Option<String>,
    /// How many resources of each type poppet can apply.
    pub supported: BTreeMap<&'static str, usize>,
    pub unsupported: Vec<Obstacle>,
    /// `None` for each comparison that could not be made.
    pub missing_facts: Option<Vec<MissingFacts>>,
    pub differing_facts: Option<Vec<FactDifference>>,
    pub differing_resources: Option<Vec<ResourceDifference>>,
}

pub fn offline(settings: &Settings, catalog: CompiledCatalog) -> Findings {
    let client = Client::new(settings);
    let server = Server::new(&client, Err(error!("there is no server")), &settings.environment.0);
    let mut findings = Findings { node: settings.node_name_value.0.clone(), ..Findings::default() };
    // The catalog may be another host's, so this host's tools say nothing about it.
    findings.review(settings, &server, None, catalog);
    findings
}

pub fn online(settings: &Settings) -> Result<Findings> {
    let client = Client::new(settings);
    let address = fetch::choose_server(settings, &client, &mut settings.servers().into())?;
    let mut server = Server::new(&client, Ok(address), &fetch::starting_environment(settings));
    // The synced facts must be able to run, which /tmp often forbids.
    let parent =
        if settings.vardir.is_dir() { settings.vardir.clone() } else { std::env::temp_dir() };
    let (scratch, mut report) = (Scratch::within(&parent)?, Report::new(settings, "agent"));
    let fetcher = &mut Fetcher {
        settings,
        server: &mut server,
        report: &mut report,
        facts_directory: &scratch.path.join("facts.d"),
        keeps_state: false,
    };
    let fetched = log::quietly(|| fetcher.fetch())?;

    let mut findings = Findings { node: report.host.clone(), ..Findings::default() };
    let missing =
        fetched.missing_facts.iter().map(|file| facts_in(settings, &server, file, &fetched.facts));
    findings.missing_facts = Some(missing.filter_map(Result::transpose).collect::<Result<_>>()?);
    if let Some(ruby) = ruby_agent() {
        findings.differing_facts = compare_facts(settings, &ruby, &scratch.path, &fetched.facts)
            .inspect_err(|cause| log::warning(cause))
            .ok();
        let cached = fetch::cached_by_ruby(settings, &report.host).unwrap_or_else(|cause| {
            log::warning(cause);
            None
        });
        findings.differing_resources = cached
            .map(|cached| compare_catalogs(&cached.declarations, &fetched.catalog.declarations));
    }
    findings.review(settings, &server, Some(&fetched.facts), fetched.catalog);
    Ok(findings)
}

impl Findings {
    fn review(
        &mut self,
        settings: &Settings,
        server: &Server,
        facts: Option<&Value>,
        catalog: CompiledCatalog,
    ) {
        let known: &dyn FactSource = facts.unwrap_or(&Value::Undef);
        // What a Deferred needs may be there only at the run.
        let mut settings = settings.clone();
        settings.preprocess_deferred = false;
        let host = Host::new(&settings, &server.environment, known, server, &catalog.inlined);
        let refusal =
            engine::vet(&host, types::ALL, catalog.declarations.clone(), &catalog.containment)
                .err();
        for (declaration, problems) in
            engine::review(&host, types::ALL, catalog.declarations, facts.is_some())
        {
            if problems.is_empty() {
                *self.supported.entry(declaration.type_name).or_default() += 1;
            }
            self.unsupported.extend(problems.iter().map(|problem| Obstacle {
                resource: declaration.reference.to_string(),
                problem: declaration.redact(problem.to_string()),
                file: declaration.origin.file,
                line: declaration.origin.line,
            }));
        }
        if let Some(refusal) = refusal.filter(|_| self.unsupported.is_empty()) {
            let (resource, problem) = ("The whole catalog".into(), refusal.to_string());
            self.unsupported.push(Obstacle { resource, problem, file: None, line: None });
        }
        self.environment = catalog.environment;
        // A missing fact does no harm if the catalog is shown to be the same without it.
        let is_same_catalog = self.differing_resources.as_ref().map(Vec::is_empty);
        let has_same_facts = self.missing_facts.iter().all(Vec::is_empty)
            && self.differing_facts.iter().all(Vec::is_empty);
        self.safe = self.unsupported.is_empty() && is_same_catalog.unwrap_or(has_same_facts);
    }
}

/// `None` if external facts stand in for all that the file adds.
fn facts_in(
    settings: &Settings,
    server: &Server,
    file: &str,
    sent: &Value,
) -> Result<Option<MissingFacts>> {
    let mut source = Vec::new();
    server.download(&format!("{}/facter/{file}.rb", settings.pluginsource), None, &mut source)?;
    let mut facts = added_facts(&String::from_utf8_lossy(&source));
    let is_covered = !facts.is_empty() && facts.iter().all(|name| !sent.get(name).is_undef());
    facts.retain(|name| sent.get(name).is_undef());
    Ok((!is_covered).then(|| MissingFacts { file: format!("{file}.rb"), facts }))
}

fn added_facts(ruby: &str) -> Vec<String> {
    let name = |call: &str| {
        let name = call
            .trim_start_matches(['(', ' '])
            .strip_prefix([':', '"', '\''])?
            .trim_start_matches(['"', '\'']);
        name.split(['"', '\'', ')', ',', ' ', '\n']).next().map(str::to_lowercase)
    };
    let mut names: Vec<_> = ruby.split("Facter.add").skip(1).filter_map(name).collect();
    names.sort();
    names.dedup();
    names
}

/// The Ruby agent is a script, while poppet under the name `puppet` is not.
fn ruby_agent() -> Option<PathBuf> {
    let is_script = |path: &PathBuf| {
        let mut start = [0; 2];
        std::fs::File::open(path)
            .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start))
            .is_ok()
            && start == *b"#!"
    };
    sys::layout::RUBY_AGENTS.iter().map(PathBuf::from).find(is_script)
}

fn compare_facts(
    settings: &Settings,
    ruby: &Path,
    scratch: &Path,
    ours: &Value,
) -> Result<Vec<FactDifference>> {
    // Any Puppet command makes its directories and resets their modes, so it gets scratch ones.
    let mut command = Command::new(ruby)
        .args(["facts", "show", "--show-legacy", "--render-as", "json", "--no-settings_catalog"])
        .timeout(RUBY_DEADLINE);
    command = command
        .arg("--confdir")
        .arg(&settings.confdir)
        .arg("--vardir")
        .arg(&settings.vardir)
        .arg("--pluginfactdest")
        .arg(scratch.join("facts.d"));
    for directory in ["--statedir", "--logdir", "--rundir", "--publicdir"] {
        command = command.arg(directory).arg(scratch);
    }
    let theirs: Value = command
        .check()
        .and_then(|json| value::from_json(&json))
        .doing(|| "Could not get the Ruby agent's facts")?;
    let mut differences = Vec::new();
    // A costly fact that this environment does not ship is absent on purpose.
    let all_built_in = facts::gather(
        settings,
        &facts::Scope {
            ruby_files: facts::provided_files().map(str::to_owned).collect(),
            synced_directory: scratch,
        },
    );
    for (name, value) in theirs.entries().iter().map(|(name, value)| (name.to_string(), value)) {
        let own = [ours, &all_built_in]
            .into_iter()
            .map(|facts| facts.get(&name))
            .find(|own| !own.is_undef());
        compare_fact(name, value, own.unwrap_or(&Value::Undef), &mut differences);
    }
    Ok(differences)
}

fn compare_fact(name: String, theirs: &Value, ours: &Value, differences: &mut Vec<FactDifference>) {
    match theirs {
        _ if name == "path" || UNSTEADY_FACTS.split(' ').any(|part| name.contains(part)) => {}
        Value::Hash(entries) if matches!(ours, Value::Hash(_)) => {
            entries.iter().for_each(|(key, value)| {
                compare_fact(
                    format!("{name}.{key}"),
                    value,
                    ours.get(&key.to_string()),
                    differences,
                )
            });
        }
        _ if theirs == ours => {}
        _ => differences.push(FactDifference {
            fact: name,
            ruby: theirs.clone(),
            poppet: ours.clone(),
        }),
    }
}

/// Values stay out of it, since any may be a secret.
fn compare_catalogs(theirs: &[Declaration], ours: &[Declaration]) -> Vec<ResourceDifference> {
    let mut pairs: BTreeMap<&str, [Option<&Declaration>; 2]> = BTreeMap::new();
    for (side, declarations) in [theirs, ours].into_iter().enumerate() {
        declarations.iter().for_each(|declaration| {
            pairs.entry(&declaration.reference).or_default()[side] = Some(declaration)
        });
    }
    let differ = |(resource, pair): (&str, [Option<&Declaration>; 2])| {
        let difference = match pair {
            [Some(theirs), Some(ours)] => {
                let names = theirs.parameters.iter().chain(&ours.parameters).map(|(name, _)| *name);
                // Of a container, only the relationships do anything themselves.
                let matters = |name: &&str| {
                    !ours.is_container || crate::resource::METAPARAMETERS.contains(name)
                };
                let names: std::collections::BTreeSet<_> = names
                    .filter(matters)
                    .filter(|name| theirs.get(name) != ours.get(name))
                    .collect();
                (!names.is_empty())
                    .then(|| format!("differs in {}", Vec::from_iter(names).join(", ")))?
            }
            [Some(_), None] => "only in the Ruby agent's catalog".into(),
            _ => "only in poppet's catalog".into(),
        };
        Some(ResourceDifference { resource: resource.to_owned(), difference })
    };
    pairs.into_iter().filter_map(differ).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn fact_names_are_found_in_ruby() {
        let ruby = "Facter.add(:b) do\nFacter.add('A', type: :aggregate)\nFacter.add \"c_#{x}\" \
                    do\nFacter.add(name)\nFacter.add(:b)";
        assert_eq!(super::added_facts(ruby), ["a", "b", "c_#{x}"]);
    }
}
