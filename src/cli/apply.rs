//! `poppet apply`.

use std::cell::LazyCell;
use std::rc::Rc;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text;
use crate::catalog::{self, CompiledCatalog};
use crate::client::{Client, Server};
use crate::report::Report;
use crate::run::apply::{Application, Applier};
use crate::run::{self, Verdict, fetch};
use crate::settings::Settings;
use crate::{daemon, facts, log};

pub const COMMAND: Subcommand = Subcommand {
    name: "apply",
    summary: "Apply a compiled catalog, with no server",
    help: "\
Usage: poppet apply --catalog FILE [OPTIONS]

Applies a compiled catalog (JSON), as root or not. FILE may be - for standard
input. To get one, copy an agent's cached catalog, or run
'puppet catalog compile' where Puppet's compiler is.

  --noop                 Only report what would change
  --tags, --skip_tags T  Apply only, or all but, what has these tags
  --show_diff            Show how files change
  --detailed-exitcodes   0 unchanged, 2 changed, 4 failures, 6 both, 1 no run
  -t, --test             --verbose, --show_diff and --detailed-exitcodes
  --SETTING VALUE        Any setting in poppet.conf(5)

Example: poppet apply --noop --catalog node.json
",
    run,
};

/// `-` is standard input.
pub fn read_catalog(name: &str) -> Result<CompiledCatalog> {
    let what = if name == "-" { "standard input" } else { name };
    // A pipe, as in `<(…)`, is worth waiting for here.
    let bytes = match name {
        "-" => text::read_limited(std::io::stdin(), catalog::SIZE_LIMIT),
        path => std::fs::File::open(path)
            .map_err(Into::into)
            .and_then(|file| text::read_limited(file, catalog::SIZE_LIMIT)),
    };
    bytes
        .and_then(|bytes| CompiledCatalog::decode(&bytes))
        .doing(|| format!("Could not use the catalog in {what}"))
}

fn run(mut arguments: Arguments) -> Result<u8> {
    let is_test = arguments.has("--test") | arguments.has("-t");
    let is_detailed = arguments.has("--detailed-exitcodes") || is_test;
    let has_code = arguments.has("--execute") | arguments.has("-e");
    let name = arguments.value("--catalog")?;
    let Some(name) = name.filter(|_| !has_code) else {
        arguments.rest()?;
        fail!(
            "Applying a manifest needs Puppet's compiler, which poppet does not have; compile it \
             with 'puppet catalog compile', then use 'poppet apply --catalog FILE'"
        );
    };
    arguments.finish()?;
    if is_test || arguments.flags.iter().any(|flag| flag.name == "noop" && flag.value == "true") {
        arguments.imply("show_diff", "true");
    }
    if is_test {
        arguments.level.get_or_insert(log::Level::Info);
    }
    let settings = &arguments.configure("user", Voice::Attended)?;
    let catalog = read_catalog(&name)?;

    super::take_over_signals()?;
    let verdict = daemon::apply_once(settings, || {
        let report = Report::new(settings, "user");
        Verdict::of(&run::recorded(settings, report, |report| apply(settings, catalog, report)))
    })?;
    Ok(verdict.exit_code(is_detailed))
}

fn apply(settings: &Settings, catalog: CompiledCatalog, report: &mut Report) -> Result<()> {
    report.environment = match &catalog.environment {
        Some(environment) => environment.clone(),
        None => fetch::starting_environment(settings),
    };
    let client = Client::new(settings);
    let no_server = error!(
        "'poppet apply' has no server to get puppet:/// files from; name one in the URL, or use \
         content or a local path"
    );
    let mut files = Server::new(&client, Err(no_server), &report.environment);
    files.code_id = catalog.code_id.clone();
    let facts = LazyCell::new(|| facts::gather(settings, &facts::Scope::local(settings)));
    let prerun = || run::hook("prerun_command", settings.prerun_command.as_deref());
    Application {
        settings,
        facts: &facts,
        files: &files,
        applier: Applier::Apply,
        run_state: Rc::default(),
    }
    .apply(catalog, report, prerun)
    .doing(|| "Failed to apply catalog")
}
