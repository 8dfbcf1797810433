//! `poppet apply`.

use std::io::IsTerminal;
use std::path::Path;
use std::rc::Rc;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text;
use crate::catalog::{self, CompiledCatalog};
use crate::client::{Client, Server};
use crate::report::Report;
use crate::resource::RunState;
use crate::ruby::{Manifest, Role, Ruby, Site};
use crate::run::apply::{Application, Applier};
use crate::run::ruby_facts::{FactFiles, Gathered};
use crate::run::{self, Verdict, fetch};
use crate::settings::Settings;
use crate::{daemon, facts, log};

pub const COMMAND: Subcommand = Subcommand {
    name: "apply",
    summary: "Apply a manifest or a compiled catalog, with no server",
    help: "\
Usage: poppet apply MANIFEST | -e CODE | --catalog FILE [OPTIONS]

Applies a manifest or a compiled catalog (JSON), as root or not. Either may be -
for standard input. A manifest needs Ruby with Puppet's library, which compiles
it. A catalog does not: copy an agent's cached one, or run
'puppet catalog compile' where Puppet's compiler is.

  -e, --execute CODE     Apply this code
  --modulepath PATH      Where the manifest's modules are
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

enum Input {
    Catalog(Box<CompiledCatalog>),
    Manifest(Manifest),
}

/// `-` is standard input.
fn read(name: &str) -> Result<Vec<u8>> {
    // A pipe, as in `<(…)`, is worth waiting for here.
    match name {
        "-" => text::read_limited(std::io::stdin(), catalog::SIZE_LIMIT),
        path => text::read_limited(std::fs::File::open(path)?, catalog::SIZE_LIMIT),
    }
}

pub fn read_catalog(name: &str) -> Result<CompiledCatalog> {
    let what = if name == "-" { "standard input" } else { name };
    read(name)
        .and_then(|bytes| CompiledCatalog::decode(&bytes))
        .doing(|| format!("Could not use the catalog in {what}"))
}

fn read_manifest(name: &str) -> Result<Manifest> {
    let path = Path::new(name);
    // Ruby reads a file itself, so that errors and reports can name it.
    if name != "-" && (path.is_file() || path.is_dir()) {
        return Ok(Manifest::Path(std::path::absolute(path)?));
    }
    let what = if name == "-" { "standard input" } else { name };
    let code = read(name)
        .and_then(|bytes| text::decode(&bytes).map(str::to_owned))
        .doing(|| format!("Could not read the manifest in {what}"))?;
    // As from cron, where a forgotten argument must not pass for a run with nothing to do.
    if code.trim().is_empty() {
        fail!("There is no manifest in {what}; see 'poppet apply --help'");
    }
    Ok(Manifest::Code(code))
}

fn run(mut arguments: Arguments) -> Result<u8> {
    let is_test = arguments.has("--test");
    let is_detailed = arguments.has("--detailed-exitcodes") || is_test;
    let code = arguments.value("--execute");
    let catalog = arguments.value("--catalog");
    let manifests = arguments.rest()?;
    if is_test || arguments.flags.iter().any(|flag| flag.name == "noop" && flag.value == "true") {
        arguments.imply("show_diff", "true");
    }
    if is_test {
        arguments.level.get_or_insert(log::Level::Info);
    }
    let settings = &arguments.configure("user", Voice::Attended)?;
    let input = match (code, catalog, &manifests[..]) {
        (Some(code), None, []) => Input::Manifest(Manifest::Code(code)),
        (None, Some(name), []) => Input::Catalog(read_catalog(&name)?.into()),
        (None, None, [name]) => Input::Manifest(read_manifest(name)?),
        (None, None, []) if !std::io::stdin().is_terminal() => Input::Manifest(read_manifest("-")?),
        _ => fail!("Give one manifest, -e CODE or --catalog FILE; see 'poppet apply --help'"),
    };

    super::take_over_signals()?;
    let verdict = daemon::apply_once(settings, || {
        let report = Report::new(settings, "user");
        Verdict::of(&run::recorded(settings, report, |report| apply(settings, input, report)))
    })?;
    Ok(verdict.exit_code(is_detailed))
}

/// The catalog, and the Ruby that compiled it.
fn compile(
    settings: &Settings,
    manifest: &Manifest,
    report: &mut Report,
    run_state: &mut RunState,
) -> Result<(CompiledCatalog, Ruby)> {
    let mut site = Site::new(settings, Role::User);
    // The modules have facts, and a Ruby keeps those that it starts with.
    site.modules = Ruby::new(site.clone(), Rc::new(facts::core(settings)), None).modules()?;
    run_state.local_modules = site.modules.clone();
    let Gathered { facts, missing, .. } = FactFiles::remembered(&site).gather(|| Ok(()))?;
    missing.judge(settings)?;
    if let Some(name) = fetch::name_from_facts(settings, &facts)? {
        report.host = name;
    }
    let ruby = Ruby::new(site, Rc::new(facts), None);
    let catalog = ruby.compile(manifest, &report.host)?;
    Ok((catalog, ruby))
}

fn apply(settings: &Settings, input: Input, report: &mut Report) -> Result<()> {
    let mut run_state = RunState::default();
    let (catalog, ruby) = match input {
        Input::Catalog(catalog) => {
            let ruby = run::local_ruby(settings);
            // For their lenses. Only Ruby knows the modules; without it, the synced lenses serve.
            if catalog.declarations.iter().any(|it| it.type_name == "augeas") {
                run_state.local_modules = ruby.modules().unwrap_or_default();
            }
            (*catalog, ruby)
        }
        Input::Manifest(manifest) => compile(settings, &manifest, report, &mut run_state)?,
    };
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
    let prerun = || run::hook("prerun_command", settings.prerun_command.as_deref());
    Application {
        settings,
        ruby: &ruby,
        files: &files,
        applier: Applier::Apply,
        run_state: Rc::new(run_state),
    }
    .apply(catalog, report, prerun)
    .doing(|| "Failed to apply catalog")
}
