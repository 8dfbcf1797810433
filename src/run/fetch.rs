//! Getting a catalog: the server, the environment, the facts and the cache.

use std::collections::VecDeque;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use super::plugins;
use super::ruby_facts::RubyFacts;
use crate::base::error::{Doing, Error, ErrorKind, Result, error, fail};
use crate::base::text::{self, MIB};
use crate::catalog::{self, CompiledCatalog};
use crate::client::{self, CatalogRequest, Client, Server};
use crate::report::Report;
use crate::settings::{Address, Endpoint, Kind, Settings};
use crate::value::{Value, yaml};
use crate::{facts, log, state};

const MOST_FETCHES: usize = 5;

/// The first of `untried` that answers its probe. A lone `server` is not probed.
pub fn choose_server(
    settings: &Settings,
    client: &Client,
    untried: &mut VecDeque<Address>,
) -> Result<Address> {
    if let Some(only) = untried.pop_front_if(|_| settings.server_list.is_empty()) {
        return Ok(only);
    }
    let http = client.api()?;
    while let Some(server) = untried.pop_front() {
        match client::probe(settings, http, &server) {
            Ok(()) => return Ok(server),
            Err(cause) if cause.kind() == ErrorKind::Stopped => return Err(cause),
            Err(cause) => log::warning(format_args!("{cause}; passing over this server")),
        }
    }
    let list: Vec<_> = settings.servers().iter().map(Address::to_string).collect();
    Err(Error::of(
        ErrorKind::ServerLost,
        format!(
            "Could not select a functional puppet server from server_list: '{}'",
            list.join(",")
        ),
    ))
}

/// The environment that the server chose last time, as long as the one configured here is still the
/// same.
pub fn starting_environment(settings: &Settings) -> String {
    let configured = &settings.environment.0;
    let remembered = || {
        let bytes = text::read_optional(&settings.lastrunfile, MIB).ok()??;
        let summary = text::decode(&bytes).and_then(yaml::parse).ok()?;
        let field = |name: &str| summary.get("application").get(name).to_string();
        (field("run_mode") == "agent" && field("initial_environment") == *configured)
            .then(|| field("converged_environment"))
    };
    let may_remember = settings.use_last_environment
        && !settings.strict_environment_mode
        && !settings.is_given_as_flag("environment");
    may_remember
        .then(remembered)
        .flatten()
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| configured.clone())
}

pub fn cached(settings: &Settings, node: &str) -> Result<Option<CompiledCatalog>> {
    cached_if(settings, node, |_| true)
}

fn cached_if(
    settings: &Settings,
    node: &str,
    is_wanted: fn(&[u8]) -> bool,
) -> Result<Option<CompiledCatalog>> {
    let path = settings.cached_catalog(node);
    let bytes = text::read_optional(&path, catalog::SIZE_LIMIT)?.filter(|bytes| is_wanted(bytes));
    let decoded = bytes.map(|bytes| CompiledCatalog::decode(&bytes)).transpose();
    decoded.doing(|| format!("Could not use the catalog in {}", path.display()))
}

/// The Ruby agent ends its cached catalog with no newline, so ours has one, by which `check` tells
/// the two apart.
pub fn cache(settings: &Settings, node: &str, bytes: &[u8]) -> Result<()> {
    state::save_with(settings, &settings.cached_catalog(node), 0o600, |file| {
        file.write_all(bytes).and_then(|()| file.write_all(b"\n"))
    })
}

pub fn cached_by_ruby(settings: &Settings, node: &str) -> Result<Option<CompiledCatalog>> {
    cached_if(settings, node, |bytes| !bytes.ends_with(b"\n"))
}

/// The node's name, if `node_name_fact` gives it.
pub fn name_from_facts(settings: &Settings, facts: &Value) -> Result<Option<String>> {
    let Some(fact) = &settings.node_name_fact else { return Ok(None) };
    let name = facts.dig(fact).to_string();
    Endpoint::parse(&name).map(|_| Some(name.clone())).map_err(|_| {
        error!(
            "The fact {fact}, which node_name_fact names, is '{name}' and cannot be a node's name"
        )
    })
}

pub struct Fetched {
    pub catalog: CompiledCatalog,
    pub bytes: Vec<u8>,
    pub facts: Value,
    /// The environment's Ruby facts that poppet does not provide.
    pub missing_facts: Vec<String>,
}

pub struct Fetcher<'f, 'a> {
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
        let settings = self.settings;
        self.server.check_reachable()?;
        log::info(format_args!("Using environment '{}'", self.server.environment));
        for _ in 0..MOST_FETCHES {
            self.report.environment.clone_from(&self.server.environment);
            let environment_exists = self.sync_plugins()?;
            if !environment_exists
                && self.server.environment == starting_environment(settings)
                && self.server.environment != settings.environment.0
            {
                self.server.environment.clone_from(&settings.environment.0);
                continue;
            }
            let mut ruby_facts = RubyFacts::recall(settings, self.keeps_state);
            if environment_exists {
                ruby_facts.learn_if_stale(self.server)?;
            }
            let facts = self.gather_facts(&ruby_facts)?;

            let started = Instant::now();
            let report = &*self.report;
            let asked = CatalogRequest {
                node: &report.host,
                facts: &facts,
                transaction_uuid: &report.transaction_uuid,
                job_id: report.job_id.as_deref(),
            };
            let answer = self.server.catalog(&asked);
            self.report.add_time("config_retrieval", started);
            let (catalog, bytes) = match answer {
                // A module may have arrived whose facts the manifests now need.
                Err(cause)
                    if cause.kind() == ErrorKind::Failed
                        && environment_exists
                        && ruby_facts.learn_again(self.server, None)? =>
                {
                    continue;
                }
                answer => answer?,
            };

            let ours = &self.server.environment;
            match catalog
                .environment
                .as_ref()
                .filter(|theirs| !theirs.is_empty() && *theirs != ours)
            {
                Some(theirs) if settings.strict_environment_mode => fail!(
                    "Not using catalog because its environment '{theirs}' does not match agent \
                     specified environment '{ours}' and strict_environment_mode is set"
                ),
                Some(theirs) => {
                    log::notice(format_args!(
                        "Local environment: '{ours}' doesn't match server specified environment \
                         '{theirs}', restarting agent run with environment '{theirs}'"
                    ));
                    self.server.environment.clone_from(theirs);
                }
                None if environment_exists
                    && ruby_facts.learn_again(self.server, Some(&catalog.classes))? => {}
                None => {
                    return Ok(Fetched {
                        missing_facts: ruby_facts.conclude(&facts),
                        catalog,
                        bytes,
                        facts,
                    });
                }
            }
        }
        fail!("Catalog environment didn't stabilize after {MOST_FETCHES} fetches, aborting run")
    }

    /// False if the server has no such environment.
    fn sync_plugins(&mut self) -> Result<bool> {
        let settings = self.settings;
        let started = Instant::now();
        let mut synced = plugins::sync(
            settings,
            self.server,
            "pluginfacts",
            &settings.pluginfactsource,
            self.facts_directory,
        );
        if settings.pluginsync && self.keeps_state && matches!(synced, Ok(true)) {
            synced = plugins::sync(
                settings,
                self.server,
                "plugin",
                &settings.pluginsource,
                &settings.plugindest,
            );
        }
        self.report.add_time("plugin_sync", started);
        let environment = &self.server.environment;
        match synced {
            Ok(false) if settings.strict_environment_mode => {
                fail!("Environment '{environment}' not found on server, aborting run.")
            }
            Ok(false) => log::notice(format_args!(
                "Environment '{environment}' not found on server, skipping initial pluginsync."
            )),
            Err(cause) if settings.ignore_plugin_errors && cause.kind() == ErrorKind::Failed => {
                log::err(cause);
                return Ok(true);
            }
            _ => return synced,
        }
        Ok(false)
    }

    fn gather_facts(&mut self, ruby_facts: &RubyFacts) -> Result<Value> {
        let started = Instant::now();
        let facts = facts::gather(
            self.settings,
            &facts::Scope {
                synced_directory: self.facts_directory,
                ruby_files: ruby_facts.files().to_vec(),
            },
        );
        crate::sys::wait::check_stop().doing(|| "Could not gather facts")?;
        if let Some(name) = name_from_facts(self.settings, &facts)? {
            self.report.host = name;
        }
        self.report.add_time("fact_generation", started);
        Ok(facts)
    }
}
