//! `facter`: the program under that name, or `poppet facter`. It has Facter's flags and not
//! poppet's, and prints what Facter prints.

mod formats;
mod options;
mod query;

use std::ffi::OsString;
use std::path::Path;

use options::{Action, Options};
use query::Answer;

use super::Subcommand;
use crate::base::error::{Result, error, fail};
use crate::facts::{self, CLOUD_FACTS, Caller, Config, FACTER_VERSION, GROUPS};
use crate::log::{self, Destination, Level};
use crate::ruby::{Role, Site};
use crate::run::ruby_facts::FactFiles;
use crate::settings::{self, Flag, Settings};
use crate::sys;
use crate::value::Value;

pub const COMMAND: Subcommand = Subcommand {
    name: "facter",
    summary: "Answer as Facter does",
    help: "\
Usage: facter [OPTIONS] [QUERY...]
       poppet facter [OPTIONS] [QUERY...]

Prints facts as Facter does: all of them, or those that are asked for.

  -j, --json, -y, --yaml, --hocon  The format, in place of Facter's own
  -p, --puppet           Add the facts that the agent has synced
  --show-legacy          With no query, include the flat, older names
  --strict               Exit with 1 if a query names no fact
  --external-dir DIR     Take external facts from here; may be repeated
  --custom-dir DIR       Take Ruby facts from here too; may be repeated
  --no-external-facts, --no-custom-facts, --no-ruby
                         Leave those facts out
  -c, --config FILE      Read this in place of facter.conf
  --no-block             Ignore its blocklist
  --list-block-groups    List the groups that can be blocked
  -d, --debug, --verbose, -l, --log-level LEVEL, --color, --no-color
                         What is logged, and how
  -v, --version          Print the version of Facter that this follows

See poppet-facter(8).

Example: poppet facter os.release.major
",
    run: |_| fail!("'facter' must be the first word, since it takes none of poppet's flags"),
};

/// Its arguments, if this is the command that the process's name or first word asks for.
pub fn words_for_it() -> Option<Vec<OsString>> {
    let mut words = std::env::args_os();
    let program = words.next()?;
    let is_named = Path::new(&program).file_stem()?.eq_ignore_ascii_case(COMMAND.name);
    (is_named || words.next()? == COMMAND.name).then(|| words.collect())
}

pub fn run(words: Vec<OsString>) -> Result<u8> {
    let text = |word: OsString| {
        word.into_string().map_err(|word| error!("The argument {word:?} is not UTF-8"))
    };
    let options = Options::parse(words.into_iter().map(text).collect::<Result<_>>()?)?;
    match options.action {
        Action::Help => log::print(COMMAND.help),
        Action::Version => log::print(format_args!("{FACTER_VERSION}\n")),
        Action::ListGroups => log::print(groups(&configure(&options)?)),
        Action::Query => return answer(&options),
    }
    Ok(0)
}

/// The file, and then the flags. This also sets up the log.
fn configure(options: &Options) -> Result<Config> {
    let caller = if options.with_puppet { Caller::FacterWithPuppet } else { Caller::Facter };
    let path = options.config.clone().unwrap_or_else(sys::layout::facter_conf);
    let mut config = Config::load(&path, caller);
    let level = options.log_level.as_ref().or(config.log_level.as_ref());
    let level = level.map_or(Ok(Level::Warning), |name| options::level(name))?;
    let (color, from) = (options.color, Level::Debug);
    log::configure(level, vec![Destination::Console { color, from, all_to_stderr: true }]);
    if options.config.is_some() && !path.exists() {
        log::warning(format_args!("There is no {}, so the defaults apply", path.display()));
    }
    options.override_file(&mut config)?;
    Ok(config)
}

/// puppet.conf says which Ruby to use, how long a fact may take, and whether to ask a cloud.
fn load_settings(options: &Options, config: &Config) -> Result<Settings> {
    let has_legacy = !options.queries.is_empty() || config.show_legacy == Some(true);
    let mut flags = vec![Flag::new("include_legacy_facts", has_legacy.to_string())];
    if options.with_puppet {
        let settings = Settings::load(&flags, "agent")?;
        settings::path::adopt(&settings);
        return Ok(settings);
    }
    // Nothing here needs the real one, and finding it may take a name server.
    flags.push(Flag::new("certname", COMMAND.name));
    Settings::load(&flags, "agent").or_else(|cause| {
        // Facter never reads the file, so a script must not fail by it.
        log::warning(format_args!("{cause}; the default settings apply"));
        Settings::without_file(&flags)
    })
}

fn answer(options: &Options) -> Result<u8> {
    let mut config = configure(options)?;
    let is_guarded = facts::is_inside_facter() && !config.no_external_facts;
    config.no_external_facts |= is_guarded;
    // A Ruby fact may ask for any other.
    if !options.with_puppet && config.ruby_directories().is_empty() {
        config.unasked = query::costly_and_unasked(&options.queries).collect();
    }
    let settings = load_settings(options, &config)?;
    let site = Site { facter: config.into(), ..Site::new(&settings, Role::Agent) };
    let mut files = FactFiles::remembered(&site);
    files.choose_costly(|file| query::may_concern(&options.queries, file));
    let gathered = files.gather(|| Ok(()))?;
    gathered.missing.warn(&settings);
    if !settings.cloud_facts {
        warn_of_cloud(&options.queries, &gathered.facts, &site.facter);
    }

    let answer = Answer::find(gathered.facts, &options.queries, &site.facter.blocklist);
    // Each run would log this, and an external fact mostly asks for a core one.
    if is_guarded && (options.queries.is_empty() || !answer.unknown.is_empty()) {
        log::warning("Recursion detected: inside an external fact, the others are left out");
    }
    let is_refused = options.is_strict && !answer.unknown.is_empty();
    for query in answer.unknown.iter().filter(|_| is_refused) {
        log::err(format_args!("fact \"{query}\" does not exist."));
    }
    log::print(options.format.render(answer.shown)?);
    Ok(u8::from(is_refused || gathered.has_failures))
}

/// The empty answer would otherwise say that the host is in no cloud.
fn warn_of_cloud(queries: &[String], facts: &Value, config: &Config) {
    for fact in CLOUD_FACTS {
        let is_asked = queries.iter().any(|query| query.split('.').next() == Some(fact));
        if is_asked && facts.get(fact).is_undef() && !config.blocklist.blocks(fact) {
            log::warning(format_args!(
                "The fact {fact} is looked for only if puppet.conf has cloud_facts = true"
            ));
        }
    }
}

fn groups(config: &Config) -> String {
    let mut text = String::new();
    for (group, members) in GROUPS.iter().filter(|(name, _)| config.groups.get(name).is_undef()) {
        text += &format!("{group}\n- {}\n", members.replace(' ', "\n- "));
    }
    text += "legacy\n";
    for (group, members) in config.groups.entries() {
        text += &format!("{group}\n");
        text.extend(members.items().iter().map(|member| format!("- {member}\n")));
    }
    text
}
