//! `poppet resource`.

use std::rc::Rc;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use super::describe::{every_type, find_type};
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text::intern;
use crate::catalog::{Declaration, Inlined};
use crate::client::{Client, Server};
use crate::engine::{Ending, Inspector, Ledger, Observed, Plan, Rules, Transaction};
use crate::resource::{Host, ResourceType, TypeRegistry};
use crate::ruby::Ruby;
use crate::value::{Value, yaml};
use crate::{log, run, types};

pub const COMMAND: Subcommand = Subcommand {
    name: "resource",
    summary: "Show or change one resource on this host",
    help: "\
Usage: poppet resource TYPE [NAME] [ATTRIBUTE=VALUE...] [--to_yaml]

Prints a resource as it is on this host, as a manifest; with no name, all of
that type. With attributes, it first makes the resource so, unless --noop is
given. An attribute given twice is an array. --types lists the types.

Example: poppet resource user root
",
    run,
};

/// Ruby lists none of these, where it refuses to list other types that have nothing to show.
const NEVER_ON_A_HOST: [&str; 3] = ["exec", "schedule", "tidy"];

fn run(mut arguments: Arguments) -> Result<u8> {
    let is_yaml = arguments.has("--to_yaml");
    // A resource that fails always gives the code 1 here.
    arguments.has("--fail");
    let lists_types = arguments.has("--types");
    let words = arguments.rest()?;
    if lists_types {
        let types = every_type(&arguments);
        log::print(
            types.all_known().iter().map(|it| format!("{}\n", it.name())).collect::<String>(),
        );
        return Ok(0);
    }
    let [type_name, rest @ ..] = &words[..] else {
        fail!("Name a type; see 'poppet resource --help'")
    };
    let settings = &arguments.configure("user", Voice::Answer)?;
    let ruby = run::local_ruby(settings);
    let types = run::registry(settings, &ruby)?;
    let resource_type = find_type(&types, type_name)?;
    let client = Client::new(settings);
    let files = Server::new(
        &client,
        Err(error!("'poppet resource' has no server; name one in the URL")),
        &settings.environment.0,
    );
    let inlined = Inlined::default();
    let host = Host::new(settings, &settings.environment.0, ruby.facts(), &files, &inlined);

    let inspector = Inspector { host: &host, types };

    let mut has_failed = false;
    let mut named = None;
    if let [name, assignments @ ..] = rest {
        let declaration = declare(resource_type.name(), name, assignments)?;
        if !assignments.is_empty() {
            has_failed = !apply(&host, inspector.types.clone(), declaration.clone())?;
        }
        named = Some(declaration);
    }
    let mut found = if resource_type.judges_names() || !ruby.usage().resources.is_empty() {
        find_by_ruby(&ruby, resource_type.name(), named.as_ref())?
    } else if named.is_none() && resource_type.name() == "package" {
        let ours = find(&inspector, &*resource_type, None)?;
        [ours, find_of_other_providers(&ruby, &*resource_type)].concat()
    } else {
        find(&inspector, &*resource_type, named)?
    };
    found.sort_by(|(a, _), (b, _)| a.title().cmp(b.title()));
    if found.is_empty() && !is_yaml {
        log::print("\n");
    }
    let mut shown = Vec::new();
    for (declaration, mut attributes) in found {
        attributes.sort_by_key(|(name, _)| (*name != "ensure", *name));
        if is_yaml {
            shown.push((declaration.title().to_owned(), Value::hash(attributes)))
        } else {
            log::print(manifest(&declaration, &attributes))
        }
    }
    if is_yaml {
        let shown = if shown.is_empty() { Value::Undef } else { Value::hash(shown) };
        log::print(yaml::document(&Value::hash([(resource_type.name(), shown)])));
    }
    Ok(has_failed.into())
}

/// A resource, with its attributes as they are on the host.
type Found = (Declaration, Vec<(&'static str, Value)>);

/// The one that is named, or else all of the type.
fn find(
    inspector: &Inspector,
    resource_type: &dyn ResourceType,
    named: Option<Declaration>,
) -> Result<Vec<Found>> {
    let declarations = match named {
        Some(declaration) => vec![declaration],
        None if NEVER_ON_A_HOST.contains(&resource_type.name()) => Vec::new(),
        None => inspector.instances(resource_type)?,
    };
    let mut found = Vec::new();
    for declaration in declarations {
        let mut attributes = Vec::new();
        if !resource_type.observes_by_running() {
            attributes = current(inspector, &declaration)
                .doing(|| format!("Could not look at {}", declaration.reference))?;
        }
        found.push((declaration, attributes));
    }
    Ok(found)
}

fn find_by_ruby(ruby: &Ruby, type_name: &str, named: Option<&Declaration>) -> Result<Vec<Found>> {
    let declarations = ruby
        .find_resources(type_name, named.map(Declaration::title))
        .doing(|| format!("Could not look at the resources of type {type_name}"))?;
    let mut found = Vec::new();
    for declaration in declarations {
        let mut attributes = declaration.parameters.clone();
        for (_, value) in attributes.iter_mut().filter(|(name, _)| declaration.is_sensitive(name)) {
            *value = "[redacted]".into();
        }
        found.push((declaration, attributes));
    }
    Ok(found)
}

/// Gems and the like, which only Ruby's providers see. A host with no Ruby manages none.
fn find_of_other_providers(ruby: &Ruby, resource_type: &dyn ResourceType) -> Vec<Found> {
    let has_no_ruby = ruby.type_names().is_ok_and(|names| names.is_empty());
    if has_no_ruby {
        return Vec::new();
    }
    let mut found = find_by_ruby(ruby, resource_type.name(), None).unwrap_or_else(|cause| {
        log::warning(format_args!("{cause}; so those of Ruby's providers are not listed"));
        Vec::new()
    });
    found.retain(|(declaration, _)| {
        let provider = declaration.get("provider").as_str();
        resource_type.providers().iter().all(|(ours, _)| provider != Some(ours))
    });
    found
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
fn apply(host: &Host, types: Rc<TypeRegistry>, declaration: Declaration) -> Result<bool> {
    super::take_over_signals()?;
    let mut declarations = types::implicit_resources(host.settings);
    declarations.retain(|implicit| implicit.reference != declaration.reference);
    declarations.push(declaration);
    let plan = Plan::new(host, types, Rules::from_settings(host.settings), declarations, &[])?;
    let mut ledger = Ledger::default();
    let mut transaction = Transaction::new(plan, &mut ledger);
    match transaction.run() {
        Ending::Refused(cause) | Ending::ServerLost(cause) => Err(cause),
        Ending::Stopped => Ok(false),
        Ending::Completed => Ok(!transaction.has_failures()),
    }
}

/// `ensure`, and the properties that have a value.
fn current(inspector: &Inspector, declaration: &Declaration) -> Result<Vec<(&'static str, Value)>> {
    let observed = inspector.observe(declaration)?;
    let is_absent =
        observed.iter().any(|it| it.property.name == "ensure" && it.property.is.is_absent());
    let mut attributes = Vec::new();
    for each in observed {
        let is = &each.property.is;
        let is_none = is.is_absent()
            || is.as_str() == Some("")
            || *is == Value::symbol("notlink")
            || is.items().is_empty();
        let has_value = !is_absent && !is_none;
        if matches!(each.property.name, "ensure" | "provider") || has_value {
            attributes.push((each.property.name, readable(each)));
        }
    }
    Ok(attributes)
}

fn readable(Observed { property, shown }: Observed) -> Value {
    // A password's hash is shown as Ruby shows it, since this output is pasted into manifests.
    if property.sensitive {
        return property.is;
    }
    // An owner's name, say, for its number.
    if !matches!(property.is, Value::Array(_))
        && let Some(text) = shown.strip_prefix('\'').and_then(|text| text.strip_suffix('\''))
        && !text.contains('\\')
    {
        return text.into();
    }
    property.is
}

fn manifest(declaration: &Declaration, attributes: &[(&str, Value)]) -> String {
    let width = attributes.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines: String = attributes
        .iter()
        .map(|(name, value)| format!("  {name:<width$} => {value:?},\n"))
        .collect();
    format!("{} {{ {:?}:\n{lines}}}\n", declaration.type_name, Value::from(declaration.title()))
}
