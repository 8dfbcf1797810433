//! Getting a catalog from a server.
//!
//! The server may name another environment than the one asked for, whose plugins give other facts,
//! which may change its mind again. So the fetch goes round until both agree.

use std::path::Path;
use std::time::Instant;

use super::plugins::{self, Mount};
use super::ruby_facts::RubyFacts;
use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::base::text::{self, MIB};
use crate::catalog::CompiledCatalog;
use crate::client::{CatalogRequest, Server};
use crate::report::Report;
use crate::settings::{Endpoint, Kind, Settings};
use crate::sys::{self, wait};
use crate::value::{Value, yaml};
use crate::{facts, log};

const MOST_FETCHES: usize = 5;

/// The environment that the server chose last time, which saves a round; or else the configured
/// one.
pub fn starting_environment(settings: &Settings) -> String {
    let may_remember = settings.use_last_environment
        && !settings.strict_environment_mode
        && !settings.is_given_as_flag("environment");
    if may_remember && let Some(last) = last_environment(settings) {
        return last;
    }
    settings.environment.0.clone()
}

/// `None` unless the last run was the agent's, and started from what is still configured.
fn last_environment(settings: &Settings) -> Option<String> {
    let bytes = sys::read_optional(&settings.lastrunfile, MIB).ok().flatten()?;
    let summary = text::decode(&bytes).and_then(yaml::parse).ok()?;
    let field = |name: &str| summary.get("application").get(name).to_string();
    if field("run_mode") != "agent" || field("initial_environment") != settings.environment.0 {
        return None;
    }
    Some(field("converged_environment")).filter(|name| !name.is_empty())
}

/// The node's name, if `node_name_fact` gives it.
fn name_from_facts(settings: &Settings, facts: &Value) -> Result<Option<String>> {
    let Some(fact) = &settings.node_name_fact else { return Ok(None) };
    let name = facts.dig(fact).to_string();
    if Endpoint::parse(&name).is_err() {
        fail!(
            "The fact {fact}, which node_name_fact names, is '{name}' and cannot be a node's name"
        );
    }
    Ok(Some(name))
}

pub(super) struct Fetched {
    pub catalog: CompiledCatalog,
    /// The catalog as it came, for the cache.
    pub bytes: Vec<u8>,
    pub facts: Value,
    /// The environment's Ruby facts that poppet does not provide.
    pub missing_facts: Vec<String>,
}

pub(super) struct Fetcher<'f, 'a> {
    pub settings: &'a Settings,
    /// Its environment becomes the one that the server chooses.
    pub server: &'f mut Server<'a>,
    pub report: &'f mut Report,
    /// Where the server's external facts go.
    pub facts_directory: &'f Path,
    /// Whether anything else may be written.
    pub keeps_state: bool,
}

impl Fetcher<'_, '_> {
    pub fn fetch(&mut self) -> Result<Fetched> {
        self.server.check_reachable()?;
        log::info(format_args!("Using environment '{}'", self.server.environment));
        for _ in 0..MOST_FETCHES {
            if let Some(fetched) = self.fetch_once()? {
                return Ok(fetched);
            }
        }
        fail!("Catalog environment didn't stabilize after {MOST_FETCHES} fetches, aborting run")
    }

    /// `None` if something was learned that calls for another round.
    fn fetch_once(&mut self) -> Result<Option<Fetched>> {
        let settings = self.settings;
        self.report.environment = self.server.environment.clone();
        let environment_exists = self.sync_plugins()?;
        if !environment_exists && self.is_in_remembered_environment() {
            self.server.environment = settings.environment.0.clone();
            return Ok(None);
        }
        let mut ruby_facts = RubyFacts::recall(settings, self.keeps_state);
        if environment_exists {
            ruby_facts.learn_if_stale(self.server)?;
        }
        let facts = self.gather_facts(&ruby_facts)?;

        let (catalog, bytes) = match self.ask_for_catalog(&facts) {
            Ok(answer) => answer,
            Err(cause) => {
                // A module may have arrived whose facts the manifests now need.
                let may_lack_facts = cause.kind() == ErrorKind::Failed && environment_exists;
                if may_lack_facts && ruby_facts.learn_again(self.server, None)? {
                    return Ok(None);
                }
                return Err(cause);
            }
        };
        if let Some(theirs) = &catalog.environment
            && !theirs.is_empty()
            && *theirs != self.server.environment
        {
            self.move_to(theirs)?;
            return Ok(None);
        }
        if environment_exists && ruby_facts.learn_again(self.server, Some(&catalog.classes))? {
            return Ok(None);
        }
        let missing_facts = ruby_facts.conclude(&facts);
        Ok(Some(Fetched { catalog, bytes, facts, missing_facts }))
    }

    fn is_in_remembered_environment(&self) -> bool {
        let current = &self.server.environment;
        *current != self.settings.environment.0 && *current == starting_environment(self.settings)
    }

    fn move_to(&mut self, theirs: &str) -> Result<()> {
        let ours = &self.server.environment;
        if self.settings.strict_environment_mode {
            fail!(
                "Not using catalog because its environment '{theirs}' does not match agent \
                 specified environment '{ours}' and strict_environment_mode is set"
            );
        }
        log::notice(format_args!(
            "Local environment: '{ours}' doesn't match server specified environment '{theirs}', \
             restarting agent run with environment '{theirs}'"
        ));
        self.server.environment = theirs.to_owned();
        Ok(())
    }

    /// False if the server has no such environment.
    fn sync_plugins(&mut self) -> Result<bool> {
        let settings = self.settings;
        let started = Instant::now();
        let mut synced =
            plugins::sync(settings, self.server, Mount::ExternalFacts, self.facts_directory);
        if settings.pluginsync && self.keeps_state && matches!(synced, Ok(true)) {
            synced = plugins::sync(settings, self.server, Mount::Plugins, &settings.plugindest);
        }
        self.report.add_time("plugin_sync", started);

        let environment = &self.server.environment;
        match synced {
            Ok(true) => Ok(true),
            Ok(false) if settings.strict_environment_mode => {
                fail!("Environment '{environment}' not found on server, aborting run.")
            }
            Ok(false) => {
                log::notice(format_args!(
                    "Environment '{environment}' not found on server, skipping initial pluginsync."
                ));
                Ok(false)
            }
            Err(cause) if settings.ignore_plugin_errors && cause.kind() == ErrorKind::Failed => {
                log::err(cause);
                Ok(true)
            }
            Err(cause) => Err(cause),
        }
    }

    fn gather_facts(&mut self, ruby_facts: &RubyFacts) -> Result<Value> {
        let started = Instant::now();
        let scope = facts::Scope {
            synced_directory: self.facts_directory,
            ruby_files: ruby_facts.files().to_vec(),
        };
        let facts = facts::gather(self.settings, &scope);
        // A stop may have cut a fact short, and no catalog must be compiled without it.
        wait::check_stop().doing(|| "Could not gather facts")?;
        if let Some(name) = name_from_facts(self.settings, &facts)? {
            self.report.host = name;
        }
        self.report.add_time("fact_generation", started);
        Ok(facts)
    }

    fn ask_for_catalog(&mut self, facts: &Value) -> Result<(CompiledCatalog, Vec<u8>)> {
        let started = Instant::now();
        let answer = self.server.catalog(&CatalogRequest {
            node: &self.report.host,
            facts,
            transaction_uuid: &self.report.transaction_uuid,
            job_id: self.report.job_id.as_deref(),
        });
        self.report.add_time("config_retrieval", started);
        answer
    }
}
