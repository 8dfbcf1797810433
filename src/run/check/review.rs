//! What the catalog alone tells: what poppet can apply, and what would go wrong all the same.

use super::findings::{Findings, Obstacle, WHOLE_CATALOG};
use super::{Examination, agents, deferred};
use crate::base::error::Result;
use crate::catalog::secrets_of;
use crate::engine::{Inspector, Providers, Review};
use crate::log;
use crate::run::registry;

pub(super) fn review(
    examination: &Examination,
    providers: Providers,
    findings: &mut Findings,
) -> Result<()> {
    let catalog = examination.catalog;
    log::conceal(secrets_of(&catalog.declarations));
    let mut declarations = examination.declarations();
    findings.has_catalog = true;
    findings.environment = catalog.environment.clone();
    let is_here = providers == Providers::Choose;
    findings.hazards.extend(agents::keep_ruby_running(&declarations, is_here));
    findings.ruby_also_for.extend(agents::need_ruby(&declarations, is_here));
    let is_early = examination.settings.preprocess_deferred;
    if is_early {
        findings.hazards.extend(deferred::read_too_early(&declarations));
    }

    // No function of Ruby's is called here, and none that fails hides the other resources.
    let mut settings = examination.settings.clone();
    settings.preprocess_deferred = false;
    let ruby = examination.ruby();
    let host = examination.host(&settings, &ruby);
    if is_here {
        deferred::try_out(&host, is_early, &mut declarations, findings);
    }
    let inspector = Inspector { host: &host, types: registry(&settings, &ruby)? };
    let vetted = inspector.vet(declarations.clone(), &catalog.containment);
    for Review { declaration, problems } in inspector.review(declarations, providers) {
        if problems.is_empty() {
            *findings.supported.entry(declaration.type_name).or_default() += 1;
        }
        for problem in problems {
            findings.unsupported.push(Obstacle::at(&declaration, problem.to_string()));
        }
    }
    // Otherwise the refusal would mostly repeat one of the obstacles.
    if let Err(refusal) = vetted
        && findings.unsupported.is_empty()
    {
        findings.unsupported.push(Obstacle::of(WHOLE_CATALOG, refusal.to_string()));
    }
    findings.ruby = ruby.usage();
    ruby.check_plugins()
}
