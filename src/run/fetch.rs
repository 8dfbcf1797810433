//! Getting a catalog from a server.
//!
//! The server may name another environment than the one asked for, whose plugins give other facts,
//! which may change its mind again. So the fetch goes round until both agree.

use std::time::Instant;

use super::plugins::{self, Mount};
use super::ruby_facts::{self, FactFiles, Gathered, Record};
use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::base::text::{self, MIB};
use crate::catalog::CompiledCatalog;
use crate::client::{CatalogRequest, Server};
use crate::log;
use crate::report::Report;
use crate::ruby::{PluginSync, Role, Site};
use crate::settings::{Endpoint, Kind, Name, Settings};
use crate::state;
use crate::sys::{self, wait};
use crate::value::{Value, yaml};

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
pub fn name_from_facts(settings: &Settings, facts: &Value) -> Result<Option<String>> {
    let Some(fact) = &settings.node_name_fact else { return Ok(None) };
    let name = facts.dig(fact).to_string();
    if Endpoint::parse(&name).is_err() {
        fail!(
            "The fact {fact}, which node_name_fact names, is '{name}' and cannot be a node's name"
        );
    }
    Ok(Some(name))
}

/// With no server's facts to be had, names the report by those that the node has by itself. The
/// cached catalog goes by that name.
pub(super) fn name_offline(settings: &Settings, report: &mut Report) {
    if settings.node_name_fact.is_none() {
        return;
    }
    let site = Site::new(settings, Role::Agent);
    let gathered = FactFiles::remembered(&site).gather(|| Ok(()));
    match gathered.and_then(|gathered| name_from_facts(settings, &gathered.facts)) {
        Ok(name) => report.host = name.unwrap_or_default(),
        Err(cause) => {
            name_as_last_time(settings, report);
            log::warning(format_args!("{cause}; so the node is taken to be {}", report.host));
        }
    }
}

/// For when `node_name_fact` is set, and facts cannot be gathered.
pub(super) fn name_as_last_time(settings: &Settings, report: &mut Report) {
    if settings.node_name_fact.is_some()
        && let Ok(Some(bytes)) = sys::read_optional(&settings.lastrunreport, state::SIZE_LIMIT)
        && let Ok(last) = text::decode(&bytes).and_then(yaml::parse)
        && let Ok(name) = Name::parse(&last.get("host").to_string())
    {
        report.host = name.0;
    }
}

/// Where Ruby stands in an agent's run on this server.
pub(super) fn site(settings: &Settings, server: &Server) -> Site {
    Site {
        environment: server.environment.clone(),
        server: server.address.clone().ok(),
        ..Site::new(settings, Role::Agent)
    }
}

pub(super) struct Fetched {
    pub catalog: CompiledCatalog,
    /// The catalog as it came, for the cache.
    pub bytes: Vec<u8>,
    pub gathered: Gathered,
    pub site: Site,
    /// Unless the plugins have been synced already.
    pub later_sync: Option<PluginSync>,
}

pub(super) struct Fetcher<'f, 'a> {
    pub settings: &'a Settings,
    /// Its environment becomes the one that the server chooses.
    pub server: &'f mut Server<'a>,
    pub report: &'f mut Report,
    /// Whether anything may be written besides the plugins and the external facts.
    pub keeps_state: bool,
}

impl Fetcher<'_, '_> {
    pub fn fetch(&mut self) -> Result<Fetched> {
        let fetched = self.fetch_until_agreed();
        let is_unnamed = self.keeps_state && self.report.host == self.settings.node_name_value.0;
        match &fetched {
            Err(cause) if is_unnamed && cause.kind() == ErrorKind::Stopped => {
                name_as_last_time(self.settings, self.report)
            }
            Err(cause) if is_unnamed && !self.server.can_fail_over(cause) => {
                name_offline(self.settings, self.report)
            }
            _ => {}
        }
        fetched
    }

    fn fetch_until_agreed(&mut self) -> Result<Fetched> {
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
        let mut site = site(settings, self.server);
        if !self.keeps_state {
            site.check_scratch = settings.plugindest.parent().map(Into::into);
        }
        let mut record = Record::load(settings);
        let mut has_plugins = settings.pluginsync;
        if environment_exists {
            self.list_ruby_facts(&mut record)?;
        }
        let files = record.files.as_deref().filter(|_| environment_exists);
        let gathered =
            self.gather_facts(FactFiles::new(&site, files, &record), &mut has_plugins)?;

        let answer = self.ask_for_catalog(&gathered.facts);
        if self.keeps_state && environment_exists {
            if answer.is_ok() {
                record.missing = gathered.missing.clone();
            }
            record.save(settings);
        }
        // It may be for want of them that the catalog did not compile.
        let (catalog, bytes) = answer.inspect_err(|_| gathered.missing.warn(settings))?;
        if let Some(theirs) = &catalog.environment
            && !theirs.is_empty()
            && *theirs != self.server.environment
        {
            self.move_to(theirs)?;
            return Ok(None);
        }
        if !has_plugins && catalog.declarations.iter().any(|it| it.type_name == "augeas") {
            plugins::sync_for_run(settings, self.server, Mount::Lenses)?;
        }
        let later_sync = if has_plugins { None } else { plugins::later(&site, self.server) };
        Ok(Some(Fetched { catalog, bytes, gathered, site, later_sync }))
    }

    fn list_ruby_facts(&self, record: &mut Record) -> Result<()> {
        let settings = self.settings;
        let known = record.files.as_deref().unwrap_or_default();
        let can_do_without = self.keeps_state && !settings.refuse_missing_facts;
        match ruby_facts::on_server(settings, self.server, known) {
            Ok(files) => record.files = files,
            Err(cause) if cause.kind() == ErrorKind::Failed && can_do_without => {
                log::warning(format_args!(
                    "{cause}; so it is not known which Ruby facts are missing"
                ));
                if record.environment != self.server.environment {
                    record.files = None;
                }
            }
            Err(cause) => return Err(cause),
        }
        record.environment = self.server.environment.clone();
        Ok(())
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
        let mut synced = plugins::sync(settings, self.server, Mount::ExternalFacts);
        if settings.pluginsync && matches!(synced, Ok(true)) {
            synced = plugins::sync(settings, self.server, Mount::Plugins);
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

    fn gather_facts(&mut self, files: FactFiles, has_plugins: &mut bool) -> Result<Gathered> {
        let started = Instant::now();
        let gathered = files.gather(|| {
            if !*has_plugins {
                plugins::sync_for_ruby(self.settings, self.server)?;
                *has_plugins = true;
            }
            Ok(())
        })?;
        // A stop may have cut a fact short, and no catalog must be compiled without it.
        wait::check_stop().doing(|| "Could not gather facts")?;
        if let Some(name) = name_from_facts(self.settings, &gathered.facts)? {
            self.report.host = name;
        }
        self.report.add_time("fact_generation", started);
        Ok(gathered)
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
