//! Applying a catalog that is already in hand, and keeping the state that goes with it.

use std::time::Instant;

use crate::base::error::Result;
use crate::catalog::CompiledCatalog;
use crate::engine::{Ending, Ledger, Plan, Rules, Transaction};
use crate::report::{Progress, Report};
use crate::resource::{FactSource, Host};
use crate::settings::Settings;
use crate::sources::FileServer;
use crate::state::{self, Checked, Enforced, Owed};
use crate::sys::signals::{self, Stop};
use crate::{log, types};

pub struct Application<'a> {
    pub settings: &'a Settings,
    pub facts: &'a dyn FactSource,
    pub files: &'a dyn FileServer,
    pub is_agent: bool,
}

impl Application<'_> {
    /// `before` runs once the catalog has proved valid, and may still call the run off.
    pub fn apply(
        &self,
        mut catalog: CompiledCatalog,
        report: &mut Report,
        before: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let settings = self.settings;
        let started = Instant::now();
        let is_new = |extra: &crate::catalog::Declaration| {
            catalog.declarations.iter().all(|own| own.reference != extra.reference)
        };
        let built_in: Vec<_> = types::built_in(settings).into_iter().filter(is_new).collect();
        // First, so that they are never what a stop leaves undone.
        catalog.declarations.splice(0..0, built_in);
        let environment = report.environment.clone();
        let host = Host::new(settings, &environment, self.facts, self.files, &catalog.inlined);
        let plan = Plan::new(
            &host,
            types::ALL,
            catalog.declarations,
            &std::mem::take(&mut catalog.containment),
        )?;
        report.add_time("convert_catalog", started);
        self.write_summaries(&plan, &catalog.classes).unwrap_or_else(log::warning);
        before()?;

        (report.configuration_version, report.catalog_uuid, report.code_id) =
            (catalog.version, catalog.catalog_uuid, catalog.code_id);
        if !report.configuration_version.is_undef() {
            log::info(format_args!(
                "Applying configuration version '{}'",
                report.configuration_version
            ));
        }
        let started = Instant::now();
        let mut ledger = Ledger {
            checked: Checked::load(settings),
            enforced: self.is_agent.then(|| Enforced::new(settings)),
            owed: Some(Owed::load(settings, if self.is_agent { "agent" } else { "apply" })),
        };
        let rules = Rules { is_whole_catalog: self.is_agent, ..Rules::from_settings(settings) };
        let mut transaction = Transaction::new(plan, rules, &mut ledger);
        let ending = transaction.run();
        report.failed_otherwise |= transaction.failed_to_generate();
        report.absorb(std::mem::take(&mut transaction.statuses));
        // The process is about to end, and freeing each resource would only delay that.
        std::mem::forget(transaction);
        report.add_time("transaction_evaluation", started);

        report.progress = match ending {
            Ending::Refused(cause) => return Err(cause),
            Ending::ServerLost(cause) => {
                save(settings, ledger);
                return Err(cause);
            }
            Ending::Completed => Progress::Completed,
            Ending::Stopped if signals::stop() == Stop::Now => {
                log::err(format_args!("The run was broken off because {}", signals::stop_reason()));
                Progress::Aborted
            }
            Ending::Stopped => {
                log::warning(format_args!(
                    "The remaining resources were skipped because {}",
                    signals::stop_reason()
                ));
                Progress::Stopped
            }
        };
        save(settings, ledger);
        report.add_time("catalog_application", started);
        if report.progress == Progress::Completed {
            log::notice(format_args!(
                "Applied catalog in {:.2} seconds",
                started.elapsed().as_secs_f64()
            ));
        }
        Ok(())
    }

    fn write_summaries(&self, plan: &Plan, classes: &[String]) -> Result<()> {
        let settings = self.settings;
        if settings.graph {
            for (name, content) in plan.dot_files() {
                state::save(
                    settings,
                    &settings.graphdir.join(name),
                    state::PRIVATE,
                    content.as_bytes(),
                )?;
            }
        }
        if settings.write_catalog_summary
            && (self.is_agent || settings.is_given("write_catalog_summary"))
        {
            let is_managed = |type_name: &str| {
                plan.catalog
                    .type_named(type_name)
                    .is_none_or(|kind| kind.attributes.iter().any(|it| it.is_property))
            };
            let managed =
                plan.catalog.all().iter().filter(|it| !it.is_container && is_managed(it.type_name));
            let resources: String = managed.map(|it| it.reference.to_lowercase() + "\n").collect();
            state::save_if_changed(
                settings,
                &settings.classfile,
                state::PRIVATE,
                (classes.join("\n") + "\n").as_bytes(),
            )?;
            state::save_if_changed(
                settings,
                &settings.resourcefile,
                state::PRIVATE,
                resources.as_bytes(),
            )?;
        }
        Ok(())
    }
}

/// The changes are made by now, so state that cannot be kept is worth a warning and no more.
fn save(settings: &Settings, ledger: Ledger) {
    ledger.owed.into_iter().for_each(Owed::close);
    ledger
        .enforced
        .iter()
        .map(Enforced::save)
        .chain([ledger.checked.save(settings)])
        .filter_map(Result::err)
        .for_each(log::warning);
}
