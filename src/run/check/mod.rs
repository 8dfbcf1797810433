//! Whether a node can switch to poppet. Nothing on the host is changed, and nothing is cached.

mod catalogs;
mod facts;
mod findings;

use std::rc::Rc;

pub use findings::Findings;
use findings::Obstacle;

use super::cache;
use super::fetch::{self, Fetched, Fetcher};
use crate::base::error::{Result, error};
use crate::catalog::CompiledCatalog;
use crate::client::{Client, Server, ServerPool};
use crate::engine::{Inspector, Providers, Review};
use crate::report::Report;
use crate::resource::Host;
use crate::settings::Settings;
use crate::state::Scratch;
use crate::value::Value;
use crate::{log, types};

/// For a catalog from a file. It may be another host's, so this host's tools say nothing about it.
pub fn offline(settings: &Settings, catalog: CompiledCatalog) -> Findings {
    let client = Client::new(settings);
    let server = Server::new(&client, Err(error!("there is no server")), &settings.environment.0);
    let mut findings = Findings { node: settings.node_name_value.0.clone(), ..Findings::default() };
    findings.review(settings, &server, &Value::Undef, Providers::Ignore, catalog);
    findings.safe = findings.is_safe();
    findings
}

/// For the catalog that the server compiles for this node now.
pub fn online(settings: &Settings) -> Result<Findings> {
    let mut pool = ServerPool::new(Client::new(settings));
    let address = pool.advance()?;
    let environment = fetch::starting_environment(settings);
    let mut server = Server::new(pool.client(), Ok(address), &environment);
    // The synced facts must be able to run, which /tmp often forbids.
    let parent =
        if settings.vardir.is_dir() { settings.vardir.clone() } else { std::env::temp_dir() };
    let scratch = Scratch::within(&parent)?;
    let mut report = Report::new(settings, "agent");
    let mut fetcher = Fetcher {
        settings,
        server: &mut server,
        report: &mut report,
        facts_directory: &scratch.path.join("facts.d"),
        keeps_state: false,
    };
    let Fetched { catalog, facts: sent, missing_facts, .. } = log::quietly(|| fetcher.fetch())?;

    let mut findings = Findings { node: report.host, ..Findings::default() };
    findings.missing_facts = Some(facts::missing(settings, &server, &missing_facts, &sent)?);
    if let Some(ruby) = facts::ruby_agent() {
        match facts::compare(settings, &ruby, &scratch.path, &sent) {
            Ok(differences) => findings.differing_facts = Some(differences),
            Err(cause) => log::warning(cause),
        }
        match cache::load_rubys(settings, &findings.node) {
            Ok(Some(rubys)) => {
                findings.differing_resources = Some(catalogs::compare(&rubys, &catalog));
            }
            Ok(None) => {}
            Err(cause) => log::warning(cause),
        }
    }
    findings.review(settings, &server, &sent, Providers::Choose, catalog);
    findings.safe = findings.is_safe();
    Ok(findings)
}

impl Findings {
    /// Sorts the catalog's resources into those that poppet can apply and those that it cannot.
    fn review(
        &mut self,
        settings: &Settings,
        server: &Server,
        facts: &Value,
        providers: Providers,
        catalog: CompiledCatalog,
    ) {
        // What a Deferred needs may be there only at the run.
        let mut settings = settings.clone();
        settings.preprocess_deferred = false;
        let host = Host::new(&settings, &server.environment, facts, server, &catalog.inlined);
        let inspector = Inspector { host: &host, types: Rc::new(types::built_in()) };
        let vetted = inspector.vet(catalog.declarations.clone(), &catalog.containment);
        for Review { declaration, problems } in inspector.review(catalog.declarations, providers) {
            if problems.is_empty() {
                *self.supported.entry(declaration.type_name).or_default() += 1;
            }
            for problem in problems {
                self.unsupported.push(Obstacle {
                    resource: declaration.reference.to_string(),
                    problem: declaration.redact(problem.to_string()),
                    file: declaration.origin.file,
                    line: declaration.origin.line,
                });
            }
        }
        // Otherwise the refusal would mostly repeat one of the obstacles.
        if let Err(refusal) = vetted
            && self.unsupported.is_empty()
        {
            self.unsupported.push(Obstacle {
                resource: "The whole catalog".into(),
                problem: refusal.to_string(),
                file: None,
                line: None,
            });
        }
        self.environment = catalog.environment;
    }
}
