//! Applying a catalog that is already in hand, and keeping the state that goes with it.

use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use super::{handover, registry};
use crate::base::error::Result;
use crate::catalog::{CompiledCatalog, Declaration};
use crate::engine::{Ending, Ledger, Plan, Rules, Transaction};
use crate::report::{Progress, Report};
use crate::resource::{Catalog, Host, RunState};
use crate::ruby::Ruby;
use crate::settings::Settings;
use crate::sources::FileServer;
use crate::state::{self, Checked, Enforced, Owed};
use crate::sys::signals::{self, Stop};
use crate::{log, types};

/// Which command applies the catalog. Only the agent's is all that the node should be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Applier {
    Agent,
    Apply,
}

pub struct Application<'a> {
    pub settings: &'a Settings,
    /// It has the facts too.
    pub ruby: &'a Ruby,
    pub files: &'a dyn FileServer,
    pub applier: Applier,
    pub run_state: Rc<RunState>,
}

impl Application<'_> {
    /// `once_valid` runs when the catalog has proved valid, and may still call the run off.
    pub fn apply(
        &self,
        catalog: CompiledCatalog,
        report: &mut Report,
        once_valid: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let settings = self.settings;
        let started = Instant::now();
        let environment = report.environment.clone();
        let facts = self.ruby.facts();
        let mut host = Host::new(settings, &environment, facts, self.files, &catalog.inlined);
        host.evaluator = Some(self.ruby.evaluator());
        host.run = self.run_state.clone();
        let rules = Rules {
            is_whole_catalog: self.applier == Applier::Agent,
            ..Rules::from_settings(settings)
        };
        let declarations = with_implicit_resources(settings, catalog.declarations);
        let types = registry(settings, self.ruby)?;
        let plan = Plan::new(&host, types, rules, declarations, &catalog.containment);
        // A type that did not arrive may be what keeps another resource from purging.
        self.ruby.check_plugins()?;
        let plan = plan?;
        drop(catalog.containment);
        report.add_time("convert_catalog", started);
        self.write_summaries(&plan, &catalog.classes).unwrap_or_else(log::warning);
        once_valid()?;

        if !catalog.version.is_undef() {
            log::info(format_args!("Applying configuration version '{}'", catalog.version));
        }
        report.configuration_version = catalog.version;
        report.catalog_uuid = catalog.catalog_uuid;
        report.code_id = catalog.code_id;
        self.transact(plan, report)
    }

    fn transact(&self, plan: Plan, report: &mut Report) -> Result<()> {
        let started = Instant::now();
        let mut ledger = self.load_ledger();
        let mut transaction = Transaction::new(plan, &mut ledger);
        let ending = transaction.run();
        report.failed_otherwise |= transaction.has_failed_otherwise();
        let used = self.ruby.usage().in_words();
        if !used.is_empty() {
            log::info(format_args!("Ruby was used for {}", used.join(", ")));
        }
        report.absorb(std::mem::take(&mut transaction.statuses));
        // The process is about to end, and freeing each resource would only delay that.
        std::mem::forget(transaction);
        report.add_time("transaction_evaluation", started);

        report.progress = match ending {
            Ending::Refused(cause) => return Err(cause),
            Ending::ServerLost(cause) => {
                self.save_ledger(ledger);
                return Err(cause);
            }
            Ending::Stopped => announce_stop(),
            Ending::Completed => Progress::Completed,
        };
        self.save_ledger(ledger);
        report.add_time("catalog_application", started);
        if report.progress == Progress::Completed {
            let seconds = started.elapsed().as_secs_f64();
            log::notice(format_args!("Applied catalog in {seconds:.2} seconds"));
        }
        Ok(())
    }

    fn load_ledger(&self) -> Ledger<'_> {
        let settings = self.settings;
        let checked = Checked::load(settings);
        match self.applier {
            Applier::Agent => Ledger {
                checked,
                enforced: Some(Enforced::new(settings)),
                owed: Some(Owed::load(settings, "agent")),
                watched: handover::begin(settings),
            },
            Applier::Apply => Ledger {
                checked,
                enforced: None,
                owed: Some(Owed::load(settings, "apply")),
                watched: None,
            },
        }
    }

    /// The changes are made by now, so state that cannot be kept is worth a warning and no more.
    fn save_ledger(&self, ledger: Ledger) {
        if let Some(owed) = ledger.owed {
            owed.close();
        }
        if let Some(watched) = ledger.watched {
            handover::finish(self.settings, watched);
        }
        if let Some(enforced) = &ledger.enforced {
            enforced.save().unwrap_or_else(log::warning);
        }
        ledger.checked.save(self.settings).unwrap_or_else(log::warning);
    }

    /// The graphs, `classes.txt` and `resources.txt`, where the settings ask for them.
    fn write_summaries(&self, plan: &Plan, classes: &[String]) -> Result<()> {
        let settings = self.settings;
        if settings.graph {
            for file in plan.dot_files() {
                let path = settings.graphdir.join(file.name);
                state::save_if_changed(settings, &path, state::PRIVATE, file.content.as_bytes())?;
            }
        }
        let is_asked = self.applier == Applier::Agent || settings.is_given("write_catalog_summary");
        if is_asked && settings.write_catalog_summary {
            let save = |path: &Path, text: String| {
                state::save_if_changed(settings, path, state::PRIVATE, text.as_bytes())
            };
            save(&settings.classfile, classes.join("\n") + "\n")?;
            save(&settings.resourcefile, managed_resources(&plan.catalog))?;
        }
        Ok(())
    }
}

/// They go first, so that they are never what a stop leaves undone.
pub(super) fn with_implicit_resources(
    settings: &Settings,
    mut own: Vec<Declaration>,
) -> Vec<Declaration> {
    let mut implicit = types::implicit_resources(settings);
    implicit.retain(|extra| own.iter().all(|declared| declared.reference != extra.reference));
    own.splice(0..0, implicit);
    own
}

/// One to a line. As in Puppet, a type with no property, such as schedule, manages nothing.
fn managed_resources(catalog: &Catalog) -> String {
    let mut lines = String::new();
    for declaration in catalog.all().iter().filter(|it| !it.is_container) {
        let is_managed = match catalog.types().known(declaration.type_name) {
            Some(resource_type) => resource_type.attributes().iter().any(|it| it.is_property),
            None => true,
        };
        if is_managed {
            lines += &declaration.reference.to_lowercase();
            lines.push('\n');
        }
    }
    lines
}

pub(super) fn announce_stop() -> Progress {
    let reason = signals::stop_reason();
    if signals::stop() == Stop::Now {
        log::err(format_args!("The run was broken off because {reason}"));
        Progress::Aborted
    } else {
        log::warning(format_args!("The remaining resources were skipped because {reason}"));
        Progress::Stopped
    }
}
