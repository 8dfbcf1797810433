//! Whether a node can switch to poppet. Nothing on the host is changed, and nothing is cached.
//!
//! A wrong "safe" is the worst outcome, so what could not be compared is said, and is no agreement.
//!
//! | File | Job |
//! |---|---|
//! | `online` | the steps for a node and its server |
//! | `review`, `deferred`, `agents` | what poppet's catalog alone tells |
//! | `facts`, `compile`, `catalogs` | each agent's facts, and the catalogs that they give |
//! | `changes` | what each agent would change |
//! | `findings` | the result, and the verdict |

mod agents;
mod catalogs;
mod changes;
mod compile;
mod deferred;
mod facts;
mod findings;
mod online;
mod review;

use std::rc::Rc;

pub use findings::{Findings, Obstacle, ResourceDifference, Verdict};
pub use online::online;

use super::{fetch, plugins};
use crate::base::error::{Result, error};
use crate::catalog::{CompiledCatalog, Declaration};
use crate::client::{Client, Server};
use crate::engine::{Providers, Rules};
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
    let mut report = Report::new(settings, "agent");
    fetch::name_offline(settings, &mut report);
    let mut findings = Findings { node: report.host, ..Findings::default() };
    let scratch = Scratch::within(&std::env::temp_dir())?;
    let examination = Examination {
        settings: &under_noop(settings),
        server: &server,
        site: Site { check_scratch: Some(scratch.path.clone()), ..Site::new(settings, Role::User) },
        facts: Rc::new(Value::Hash(Vec::new())),
        catalog: &catalog,
    };
    review::review(&examination, Providers::Ignore, &mut findings)?;
    findings.hazards.extend(agents::packages_named_after_us(&catalog.declarations, None));
    findings.note("facts, catalogs and changes, since only a catalog was given".into());
    Ok(findings.conclude())
}

fn under_noop(settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.noop = true;
    settings.show_diff = false;
    settings
}

fn rules(settings: &Settings) -> Rules {
    Rules { only_looks: true, ..Rules::from_settings(settings) }
}

/// poppet's catalog, and all that it takes to look at it without changing anything.
struct Examination<'e> {
    /// Under noop.
    settings: &'e Settings,
    server: &'e Server<'e>,
    site: Site,
    facts: Rc<Value>,
    catalog: &'e CompiledCatalog,
}

impl Examination<'_> {
    /// Some Ruby types purge while they generate, unless the run is noop.
    fn ruby(&self) -> Ruby {
        let site = Site { settings: Rc::new(self.settings.clone()), ..self.site.clone() };
        let sync = plugins::later(&site, self.server);
        Ruby::new(site, self.facts.clone(), sync)
    }

    fn host<'h>(&'h self, settings: &'h Settings, ruby: &'h Ruby) -> Host<'h> {
        let Self { server, catalog, .. } = self;
        let mut host =
            Host::new(settings, &server.environment, ruby.facts(), *server, &catalog.inlined);
        host.evaluator = Some(ruby.evaluator());
        host
    }

    /// None of them opts out of noop.
    fn declarations(&self) -> Vec<Declaration> {
        let mut declarations = self.catalog.declarations.clone();
        for declaration in &mut declarations {
            if matches!(declaration.flag("noop"), Ok(Some(false))) {
                declaration.set("noop", Value::Undef);
            }
        }
        declarations
    }
}
