//! The check of a node, with the catalog that its server compiles now.

use std::path::Path;
use std::rc::Rc;

use super::compile::Compiler;
use super::findings::{Findings, MissingFacts, Obstacle, Side, THIS_NODE, WHOLE_CATALOG};
use super::{Examination, agents, changes, deferred, facts, review, under_noop};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::catalog::{CompiledCatalog, SIZE_LIMIT};
use crate::client::{Client, Server, ServerPool, ssldir};
use crate::engine::Providers;
use crate::report::Report;
use crate::ruby::agent::Agent;
use crate::ruby::{Role, Site};
use crate::run::fetch::{self, Fetched, Fetcher};
use crate::run::ruby_facts::{self, FactFiles, Record};
use crate::run::{cache, plugins};
use crate::settings::Settings;
use crate::state::Scratch;
use crate::sys::{self, wait};
use crate::value::Value;
use crate::{log, process};

/// Both agents must take these to be the same, or they are not the same node.
const IDENTITY: [&str; 5] = ["certname", "hostcert", "hostprivkey", "server", "environment"];

pub fn online(settings: &Settings) -> Result<Findings> {
    if let Some(deadline) = settings.runtimeout.nonzero().and_then(wait::after) {
        process::set_end_of_run(deadline);
    }
    // The synced facts must be able to run, which /tmp often forbids.
    let parent =
        if settings.vardir.is_dir() { settings.vardir.clone() } else { std::env::temp_dir() };
    let scratch = Scratch::within(&parent)?;
    let mut settings = settings.clone();
    settings.pluginfactdest = scratch.path.join("facts.d");
    settings.plugindest = scratch.path.join("lib");
    settings.pluginsync = false;
    let findings = Findings { node: settings.node_name_value.0.clone(), ..Findings::default() };
    let mut check = Check { settings: &settings, scratch: &scratch.path, findings };
    log::quietly(|| check.run()).inspect_err(|cause| check.warn_of_what_is_stored(cause))?;
    Ok(check.findings.conclude())
}

struct Check<'c> {
    settings: &'c Settings,
    scratch: &'c Path,
    findings: Findings,
}

impl Check<'_> {
    fn run(&mut self) -> Result<()> {
        let settings = self.settings;
        let client = Client::new(settings);
        if let Err(cause) = client.api() {
            return self.without_credentials(cause);
        }
        let mut pool = ServerPool::new(client);
        let address = pool.advance()?;
        let environment = fetch::starting_environment(settings);
        let mut server = Server::new(pool.client(), Ok(address), &environment);
        let mut report = Report::new(settings, "agent");
        let fetched =
            Fetcher { settings, server: &mut server, report: &mut report, keeps_state: false }
                .fetch();
        self.findings.node = report.host;
        self.findings.server_holds = Some(Side::Poppet);
        match fetched {
            Ok(fetched) => self.examine(&mut server, fetched),
            Err(cause) if cause.kind() == ErrorKind::Failed => {
                self.without_catalog(&mut server, cause)
            }
            Err(cause) => Err(cause),
        }
    }

    /// For a check that ends with no findings to say it. Without a catalog, only a stop suggests
    /// that the server was reached.
    fn warn_of_what_is_stored(&self, cause: &Error) {
        let Findings { node, server_holds, missing_facts, .. } = &self.findings;
        if *server_holds == Some(Side::Poppet)
            && (missing_facts.is_some() || cause.kind() == ErrorKind::Stopped)
            && !cache::is_ours(self.settings, node)
        {
            log::warning(
                "The server may keep poppet's facts and catalog, exported resources included, \
                 until the next run",
            );
        }
    }

    /// A node that neither agent has enrolled is an error, and no finding.
    fn without_credentials(&mut self, cause: Error) -> Result<()> {
        let settings = self.settings;
        if !ssldir::is_enrolled(settings) {
            let site = Site::new(settings, Role::Agent);
            match Agent::start(&site, self.scratch, &|| Ok(())) {
                Ok(Some(agent))
                    if Path::new(&agent.identity.get("hostcert").to_string()).exists() =>
                {
                    self.compare_identity(&agent);
                }
                _ => return Err(cause),
            }
        } else if matches!(ssldir::authorities(settings), Ok(None))
            || matches!(ssldir::crls(settings), Ok(None))
        {
            // A run would fetch them.
            return Err(cause);
        }
        let problem = format!("poppet cannot use its certificate: {cause}");
        self.findings.hazards.push(Obstacle::of(THIS_NODE, problem));
        self.findings.note("all else, since poppet cannot ask for a catalog".into());
        Ok(())
    }

    /// It is a finding only if the Ruby agent's facts do give a catalog.
    fn without_catalog(&mut self, server: &mut Server, cause: Error) -> Result<()> {
        let site = fetch::site(self.settings, server);
        // A server that refuses this would refuse the Ruby agent too.
        if ruby_facts::on_server(self.settings, server, &[]).is_err() {
            return Err(cause);
        }
        let Ok(Some((_, rubys_facts))) = self.read_rubys_facts(server, &site) else {
            return Err(cause);
        };
        let node = self.findings.node.clone();
        let mut compiler = Compiler {
            settings: self.settings,
            server,
            node: &node,
            rubys_facts: &rubys_facts,
            our_facts: &Value::Undef,
            stored: Side::Poppet,
        };
        if compiler.compile(Side::Ruby).is_err() {
            return Err(cause);
        }
        let problem = format!("the Ruby agent gets one, and poppet does not; {cause}");
        self.findings.hazards.push(Obstacle::of(WHOLE_CATALOG, problem));
        self.findings.note("all else, since poppet has no catalog".into());
        self.findings.server_holds = Some(Side::Ruby);
        Ok(())
    }

    fn examine(&mut self, server: &mut Server, fetched: Fetched) -> Result<()> {
        let settings = self.settings;
        let Fetched { mut catalog, mut bytes, gathered, site, .. } = fetched;
        let missing = gathered.missing.unaccepted(settings).files.into_iter();
        self.findings.missing_facts =
            Some(missing.map(|file| MissingFacts { file: file.name, facts: file.facts }).collect());
        if settings.refuse_missing_facts && self.findings.lacks_facts() {
            let problem = "refuse_missing_facts is set, so no run would apply anything; replace \
                           the missing facts, or list their files in accepted_missing_facts";
            self.findings.hazards.push(Obstacle::of(THIS_NODE, problem.into()));
        }

        let (mut agent, mut rubys) = (None, None);
        match self.compare_catalogs(server, &site, &mut agent) {
            Ok(catalog) => rubys = catalog,
            Err(cause) if cause.kind() == ErrorKind::Stopped => return Err(cause),
            Err(cause) => self.findings.doubt(format!("the agents' catalogs: {cause}")),
        }

        if settings.use_cached_catalog
            && let Some(cached) =
                sys::read_optional(&settings.cached_catalog(&self.findings.node), SIZE_LIMIT)?
        {
            catalog =
                CompiledCatalog::decode(&cached).doing(|| "Could not use the cached catalog")?;
            bytes = cached;
            let what =
                "what the agents would do with a new catalog, since a run uses the cached one";
            self.findings.note(format!("{what}; check with --no-use_cached_catalog too"));
            if catalog.environment.as_ref().is_some_and(|it| *it != server.environment) {
                self.findings.doubt("the cached catalog, which is of another environment".into());
            }
        }
        server.code_id = catalog.code_id.clone();
        let examination = Examination {
            settings: &under_noop(settings),
            server,
            site,
            facts: Rc::new(gathered.facts),
            catalog: &catalog,
        };
        let findings = &mut self.findings;
        review::review(&examination, Providers::Choose, findings)?;
        findings.ruby.facts = gathered.from_ruby;
        findings.ruby_also_for.extend(agents::facts_in_ruby(settings));
        let declarations = &catalog.declarations;
        findings.hazards.extend(agents::packages_named_after_us(declarations, rubys.as_ref()));
        let Some(agent) = agent else { return Ok(()) };
        let is_late_in_ruby = agent.identity.get("preprocess_deferred").as_str() == Some("false");
        if settings.preprocess_deferred && is_late_in_ruby {
            deferred::earlier_than_ruby(declarations, findings);
        }
        changes::compare(&examination, agent, bytes, findings)
    }

    /// Gives the Ruby agent's catalog, and leaves that agent in `ready` once it has its facts.
    fn compare_catalogs(
        &mut self,
        server: &mut Server,
        site: &Site,
        ready: &mut Option<Agent>,
    ) -> Result<Option<CompiledCatalog>> {
        let settings = self.settings;
        let Some((_, earlier)) = self.read_rubys_facts(server, site)? else {
            self.findings.note("facts, catalogs and changes, with no Ruby agent to run".into());
            return Ok(None);
        };
        let files = ruby_facts::on_server(settings, server, &[])?;
        let record = Record::load(settings);
        let gather = || FactFiles::new(site, files.as_deref(), &record).gather(|| Ok(()));
        let mut our_facts = log::silently(gather)?.facts;
        // In a new process, since a fact may keep its value in any way.
        let Some((agent, rubys_facts)) = self.read_rubys_facts(server, site)? else {
            return Err(Error::new("The Ruby agent has gone"));
        };
        self.compare_identity(&agent);
        *ready = Some(agent);
        self.findings.held_facts = facts::hold_equal(&earlier, &rubys_facts, &mut our_facts);

        let node = self.findings.node.clone();
        let mut compiler = Compiler {
            settings,
            server,
            node: &node,
            rubys_facts: &rubys_facts,
            our_facts: &our_facts,
            stored: Side::Poppet,
        };
        let compared = compiler.compare(&mut self.findings);
        let running = if cache::is_ours(settings, &node) { Side::Poppet } else { Side::Ruby };
        if let Err(cause) = compiler.leave_with(running)
            && cause.kind() != ErrorKind::Stopped
        {
            log::warning(format_args!(
                "The server keeps poppet's facts until the next run: {cause}"
            ));
        }
        self.findings.server_holds = Some(compiler.stored);
        // Only now, since the catalogs tell which values are secrets.
        let differing = facts::compare(&rubys_facts, &our_facts);
        if !differing.is_empty() {
            let what = "what the facts that differ do to exported resources and to queries";
            self.findings.note(format!("{what}, which only other nodes' catalogs show"));
        }
        self.findings.differing_facts = Some(differing);
        compared.map(Some)
    }

    /// `None` if there is no Ruby agent.
    fn read_rubys_facts(&self, server: &Server, site: &Site) -> Result<Option<(Agent, Value)>> {
        let sync = || plugins::sync_for_ruby(self.settings, server);
        let Some(mut agent) = Agent::start(site, self.scratch, &sync)? else { return Ok(None) };
        let facts = agent.facts()?;
        Ok(Some((agent, facts)))
    }

    fn compare_identity(&mut self, agent: &Agent) {
        for name in IDENTITY {
            let theirs = agent.identity.get(name).to_string();
            let ours = self.settings.print(name).unwrap_or_default();
            if theirs != ours {
                let problem = format!(
                    "{name} is '{theirs}' for the Ruby agent and '{ours}' for poppet; set it in {}",
                    self.settings.file().display()
                );
                self.findings.hazards.push(Obstacle::of(THIS_NODE, problem));
            }
        }
    }
}
