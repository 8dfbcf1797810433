//! `poppet resource`.

use std::cell::LazyCell;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use super::describe::find_type;
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text::intern;
use crate::catalog::{Declaration, Inlined};
use crate::client::{Client, Server};
use crate::engine::{self, Ending, Ledger, Plan, Rules, Transaction};
use crate::resource::Host;
use crate::value::{Value, yaml};
use crate::{facts, log, types};

pub const COMMAND: Subcommand = Subcommand {
    name: "resource",
    summary: "Show or change one resource on this host",
    help: "\
Usage: poppet resource TYPE [NAME] [ATTRIBUTE=VALUE...] [--to_yaml]

Prints a resource as it is on this host, as a manifest; with no name, all of
that type. With attributes, it first makes the resource so, unless --noop is
given. An attribute given twice is an array. 'poppet describe' lists the types.

Example: poppet resource user root
",
    run,
};

fn run(mut arguments: Arguments) -> Result<u8> {
    let is_yaml = arguments.has("--to_yaml") | arguments.has("-y");
    let words = arguments.rest()?;
    let [type_name, rest @ ..] = &words[..] else {
        fail!("Name a type; see 'poppet resource --help'")
    };
    let kind = find_type(type_name)?;
    let settings = &arguments.configure("user", Voice::Answer)?;
    let client = Client::new(settings);
    let files = Server::new(
        &client,
        Err(error!("'poppet resource' has no server; name one in the URL")),
        &settings.environment.0,
    );
    let facts = LazyCell::new(|| facts::gather(settings, &facts::Scope::local(settings)));
    let inlined = Inlined::default();
    let host = Host::new(settings, &settings.environment.0, &facts, &files, &inlined);

    let mut has_failed = false;
    let declarations = match rest {
        [] => engine::instances(&host, types::ALL, kind)?,
        [name, assignments @ ..] => {
            let declaration = declare(kind.name, name, assignments)?;
            if !assignments.is_empty() {
                has_failed = !apply(&host, declaration.clone())?;
            }
            vec![declaration]
        }
    };
    let mut shown = Vec::new();
    for declaration in &declarations {
        let attributes = current(&host, declaration)
            .doing(|| format!("Could not look at {}", declaration.reference))?;
        if is_yaml {
            shown.push((declaration.title(), Value::hash(attributes)))
        } else {
            log::print(manifest(declaration, &attributes))
        }
    }
    if is_yaml {
        log::print(yaml::document(&Value::hash([(kind.name, Value::hash(shown))])));
    }
    Ok(has_failed.into())
}

fn declare(type_name: &str, title: &str, assignments: &[String]) -> Result<Declaration> {
    let mut declaration = Declaration::new(type_name, title);
    for assignment in assignments {
        let Some((name, value)) = assignment.split_once('=') else {
            fail!("'{assignment}' is not ATTRIBUTE=VALUE")
        };
        let value = if declaration.has(name) {
            Value::Array([declaration.get(name).items(), &[value.into()]].concat())
        } else {
            value.into()
        };
        declaration.set(intern(name), value);
    }
    Ok(declaration)
}

/// False if the resource failed.
fn apply(host: &Host, declaration: Declaration) -> Result<bool> {
    super::take_over_signals()?;
    let mut declarations = types::built_in(host.settings);
    declarations.retain(|built_in| built_in.reference != declaration.reference);
    declarations.push(declaration);
    let mut ledger = Ledger::default();
    let mut transaction = Transaction::new(
        Plan::new(host, types::ALL, declarations, &[])?,
        Rules::from_settings(host.settings),
        &mut ledger,
    );
    match transaction.run() {
        Ending::Refused(cause) | Ending::ServerLost(cause) => Err(cause),
        ending => Ok(matches!(ending, Ending::Completed)
            && !transaction.failed_to_generate()
            && !transaction.statuses.iter().any(|it| it.failed())),
    }
}

fn current(host: &Host, declaration: &Declaration) -> Result<Vec<(&'static str, Value)>> {
    // Looking at an exec would run its guards.
    let mut observed = if declaration.type_name == "exec" {
        Vec::new()
    } else {
        engine::observe(host, types::ALL, declaration)?
    };
    let is_absent = observed
        .first()
        .is_some_and(|(property, _)| property.name == "ensure" && property.is.is_absent());
    observed.retain(|(it, _)| {
        it.name == "ensure" || !(is_absent || it.is.is_absent() || it.is.items().is_empty())
    });
    observed.sort_by_key(|(it, _)| (it.name != "ensure", it.name));
    let readable = |(it, shown): (crate::resource::Property, String)| match (
        it.is,
        shown.strip_prefix('\'').and_then(|text| text.strip_suffix('\'')),
    ) {
        _ if it.sensitive => (it.name, "[redacted]".into()),
        (Value::Array(items), _) => (it.name, Value::Array(items)),
        // An owner's name, say, for its number.
        (_, Some(text)) if !text.contains('\\') => (it.name, text.into()),
        (is, _) => (it.name, is),
    };
    Ok(observed.into_iter().map(readable).collect())
}

fn manifest(declaration: &Declaration, attributes: &[(&str, Value)]) -> String {
    let width = attributes.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines: String = attributes
        .iter()
        .map(|(name, value)| format!("  {name:<width$} => {value:?},\n"))
        .collect();
    format!("{} {{ {:?}:\n{lines}}}\n", declaration.type_name, Value::from(declaration.title()))
}
