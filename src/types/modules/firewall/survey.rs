//! Whether a catalog's rules and chains are better left to Ruby, where the host has it.

use super::chain_spec::ChainSpec;
use super::generation::{self, Generation, Source};
use super::reading::Reading;
use super::tools::Family;
use super::wanted::Wanted;
use super::{TYPES, tables};
use crate::base::error::{Result, fail};
use crate::resource::{Context, Declaration};

fn is_purge(declaration: &Declaration) -> bool {
    let is_ours = match declaration.type_name {
        "resources" => TYPES.contains(&declaration.namevar("name").to_lowercase().as_str()),
        name => name == "firewallchain",
    };
    is_ours && declaration.is_switched_on("purge")
}

/// Each error is a reason to hand over. With no Ruby the run goes on, and meets it again if it
/// matters.
pub fn survey(cx: &Context, declarations: &[Declaration]) -> Result<()> {
    let is_ours = |it: &&Declaration| !it.is_container && TYPES.contains(&it.type_name);
    let purges = declarations.iter().any(is_purge);
    if !purges && !declarations.iter().any(|it| is_ours(&it)) {
        return Ok(());
    }
    let found = generation::find(cx, declarations)?;
    if found.source == Source::ServerWithoutModule {
        fail!("the site's firewall types are not those of puppetlabs-firewall");
    }
    let generation = found.generation;
    let mut rules = Vec::new();
    for declaration in declarations.iter().filter(is_ours) {
        if declaration.has_deferred() {
            fail!("a Deferred value may turn out to be one that poppet lacks");
        } else if declaration.type_name == "firewall" {
            rules.push(Wanted::parse(declaration, generation)?);
        } else {
            ChainSpec::parse(declaration, generation)?;
        }
    }
    for family in Family::BOTH {
        let mut own = rules.iter().filter(|it| it.place.family == family).peekable();
        if !purges && own.peek().is_none() {
            continue;
        }
        let Ok(dump) = tables::current(cx, family) else { continue };
        let in_question = match generation {
            // Ruby may be able to read, and so to purge, a rule that we would spare.
            Generation::Older if purges => dump.rules.clone(),
            _ => own.flat_map(|it| dump.named(&it.name)).collect(),
        };
        for rule in in_question {
            Reading::of(&rule, generation, family)?;
        }
    }
    Ok(())
}
