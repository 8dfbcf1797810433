//! `poppet facts`: what this node would send, and sending it without a run.

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Result, fail};
use crate::facts::{Blocklist, Config};
use crate::log;
use crate::ruby::{Role, Site};
use crate::run::ruby_facts::{FactFiles, Gathered};
use crate::value::{Value, yaml};

pub const COMMAND: Subcommand = Subcommand {
    name: "facts",
    summary: "Show this node's facts, or send them to the server",
    help: "\
Usage: poppet facts [show] [NAME...] [OPTIONS]
       poppet facts upload [OPTIONS]

Shows the facts that this node would send. A name may be dotted. upload sends
them to the server, without a run.

  --show-legacy          Include the flat, older names
  --no-block             Ignore the blocklist in facter.conf
  --render-as json|yaml  The format; json by default
  --value-only           For one name, print its bare value

Example: poppet facts show os.release.major --value-only
",
    run,
};

pub fn render(value: &Value, format: &str) -> Result<String> {
    match format {
        "json" | "console" => Ok(serde_json::to_string_pretty(value)? + "\n"),
        "yaml" => Ok(yaml::document(value)),
        other => fail!("Cannot render as '{other}'; use json or yaml"),
    }
}

fn run(mut arguments: Arguments) -> Result<u8> {
    let (show_legacy, is_value_only) =
        (arguments.has("--show-legacy"), arguments.has("--value-only"));
    let format = arguments.value("--render-as");
    let is_unblocked = arguments.has("--no-block");
    // poppet caches no fact.
    arguments.has("--no-cache");
    let mut names = arguments.rest()?;
    match names.first().map(String::as_str) {
        Some("show") => drop(names.remove(0)),
        Some("upload") if names.len() > 1 || show_legacy || is_value_only || is_unblocked => {
            fail!("'facts upload' sends all of the facts, and takes only settings")
        }
        Some("upload") => {
            super::take_over_signals()?;
            let settings = arguments.configure("agent", Voice::Attended)?;
            return crate::run::alone::upload_facts(&settings).map(|()| 0);
        }
        Some(action @ ("find" | "diff" | "save")) => {
            fail!("poppet does not support 'facts {action}'; use 'poppet facts show'")
        }
        _ => {}
    }
    arguments.imply(
        "include_legacy_facts",
        if show_legacy || !names.is_empty() { "true" } else { "false" },
    );
    let settings = arguments.configure("agent", Voice::Answer)?;
    let mut site = Site::new(&settings, Role::Agent);
    if is_unblocked {
        let mut config = Config::for_agent();
        config.blocklist = Blocklist::default();
        site.facter = config.into();
    }
    let mut files = FactFiles::remembered(&site);
    files.choose_costly(|file| {
        names.is_empty()
            || names.iter().any(|name| name.split('_').next() == file.split('_').next())
    });
    let Gathered { facts: all, missing, .. } = files.gather(|| Ok(()))?;
    missing.warn(&settings);
    let named = |name: &String| {
        if all.get(name).is_undef() { all.dig(name) } else { all.get(name) }.clone()
    };
    let shown = match &names[..] {
        [name] if is_value_only => named(name),
        _ if is_value_only => fail!("--value-only needs exactly one name"),
        [] => all.clone(),
        _ => Value::hash(names.iter().map(|name| (name, named(name)))),
    };
    let is_bare = format.is_none() && !matches!(shown, Value::Hash(_) | Value::Array(_));
    log::print(if is_bare {
        format!("{shown}\n")
    } else {
        render(&shown, format.as_deref().unwrap_or("json"))?
    });
    Ok(0)
}
