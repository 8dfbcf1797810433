//! Whether a node can switch to poppet. Nothing on the host is changed, and nothing is cached.

mod catalogs;
mod facts;
mod findings;

use std::rc::Rc;

pub use findings::Findings;
use findings::{MissingFacts, Obstacle};

use super::fetch::{self, Fetched, Fetcher};
use super::ruby_facts::Gathered;
use super::{cache, registry};
use crate::base::error::{Result, error};
use crate::catalog::CompiledCatalog;
use crate::client::{Client, Server, ServerPool};
use crate::engine::{Inspector, Providers, Review};
use crate::log;
use crate::report::Report;
use crate::resource::Host;
use crate::ruby::{Role, Ruby, Site};
use crate::settings::Settings;
use crate::state::Scratch;
use crate::value::Value;

/// For a catalog from a file. It may be another host's, so this host's tools say nothing about it.
pub fn offline(settings: &Settings, catalog: CompiledCatalog) -> Result<Findings> {
    let client = Client::new(settings);
    let server = Server::new(&client, Err(error!("there is no server")), &settings.environment.0);
    let ruby = Ruby::new(
        under_noop(Site::new(settings, Role::User)),
        Rc::new(Value::Hash(Vec::new())),
        None,
    );
    let mut report = Report::new(settings, "agent");
    fetch::name_offline(settings, &mut report);
    let mut findings = Findings { node: report.host, ..Findings::default() };
    findings.review(settings, &server, &ruby, Providers::Ignore, catalog)?;
    findings.safe = findings.is_safe();
    Ok(findings)
}

/// For the catalog that the server compiles for this node now.
pub fn online(settings: &Settings) -> Result<Findings> {
    // The synced facts must be able to run, which /tmp often forbids.
    let parent =
        if settings.vardir.is_dir() { settings.vardir.clone() } else { std::env::temp_dir() };
    let scratch = Scratch::within(&parent)?;
    let mut settings = settings.clone();
    settings.pluginfactdest = scratch.path.join("facts.d");
    settings.plugindest = scratch.path.join("lib");
    settings.pluginsync = false;
    let settings = &settings;

    let mut pool = ServerPool::new(Client::new(settings));
    let address = pool.advance()?;
    let environment = fetch::starting_environment(settings);
    let mut server = Server::new(pool.client(), Ok(address), &environment);
    let mut report = Report::new(settings, "agent");
    let mut fetcher =
        Fetcher { settings, server: &mut server, report: &mut report, keeps_state: false };
    let Fetched { catalog, gathered, site, later_sync, .. } = log::quietly(|| fetcher.fetch())?;
    let Gathered { facts: sent, missing, from_ruby, .. } = gathered;

    let mut findings = Findings { node: report.host, ..Findings::default() };
    let missing = missing.unaccepted(settings).files.into_iter();
    findings.missing_facts =
        Some(missing.map(|file| MissingFacts { file: file.name, facts: file.facts }).collect());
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
    let ruby = Ruby::new(under_noop(site), Rc::new(sent), later_sync);
    log::quietly(|| findings.review(settings, &server, &ruby, Providers::Choose, catalog))?;
    findings.ruby.facts = from_ruby;
    findings.safe = findings.is_safe();
    Ok(findings)
}

/// Some Ruby types purge while they generate, unless the run is noop.
fn under_noop(mut site: Site) -> Site {
    Rc::make_mut(&mut site.settings).noop = true;
    site
}

impl Findings {
    /// Sorts the catalog's resources into those that poppet can apply and those that it cannot.
    fn review(
        &mut self,
        settings: &Settings,
        server: &Server,
        ruby: &Ruby,
        providers: Providers,
        mut catalog: CompiledCatalog,
    ) -> Result<()> {
        // What a Deferred needs may be there only at the run.
        let mut settings = settings.clone();
        settings.preprocess_deferred = false;
        settings.noop = true;
        for declaration in &mut catalog.declarations {
            if matches!(declaration.flag("noop"), Ok(Some(false))) {
                declaration.set("noop", Value::Undef);
            }
        }
        let facts = ruby.facts();
        let mut host = Host::new(&settings, &server.environment, facts, server, &catalog.inlined);
        host.evaluator = Some(ruby.evaluator());
        let inspector = Inspector { host: &host, types: registry(&settings, ruby)? };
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
        self.ruby = ruby.usage();
        ruby.check_plugins()
    }
}
