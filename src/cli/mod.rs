//! The command line: one file for each subcommand.
//!
//! A subcommand takes its own options from the `Arguments`, refuses any that are left, loads the
//! settings and calls the rows below. It returns its exit code; an error is logged here, and is 1.
//! So is output that could not be written.

mod agent;
mod apply;
mod arguments;
mod check;
mod complete;
mod config;
mod describe;
mod facter;
mod facts;
mod filebucket;
mod kick;
mod logging;
mod plugin;
mod resource;
mod service;
mod ssl;
mod status;

use std::process::ExitCode;

use arguments::Arguments;

use crate::base::error::{Doing, Result, fail};
use crate::base::text::suggestion;
use crate::run::health::Severity;
use crate::settings::PUPPET_VERSION;
use crate::{log, sys};

struct Subcommand {
    name: &'static str,
    summary: &'static str,
    help: &'static str,
    /// Returns the exit code.
    run: fn(Arguments) -> Result<u8>,
}

const EVERYWHERE: &[Subcommand] = &[
    agent::COMMAND,
    apply::COMMAND,
    check::COMMAND,
    config::COMMAND,
    describe::COMMAND,
    facter::COMMAND,
    facts::COMMAND,
    filebucket::COMMAND,
    kick::COMMAND,
    plugin::COMMAND,
    resource::COMMAND,
    ssl::COMMAND,
    status::COMMAND,
];

fn subcommands() -> impl Iterator<Item = &'static Subcommand> {
    let service: &[Subcommand] =
        if sys::services::HAS_CONTROL_MANAGER { &[service::COMMAND] } else { &[] };
    EVERYWHERE.iter().chain(service)
}

/// Puppet's other subcommands, and what to do instead.
const ELSEWHERE: [(&str, &str); 3] = [
    (
        "parser lookup epp script generate strings doc",
        "needs Puppet's compiler, which poppet does not have; run it on the Puppet server, or use \
         the PDK",
    ),
    (
        "module node catalog report device",
        "is not part of poppet; run it with the Ruby puppet command on the Puppet server",
    ),
    ("cert master server", "belongs to the server; use 'puppetserver' there"),
];

fn overview() -> String {
    let rows: String =
        subcommands().map(|it| format!("  {:<12}{}\n", it.name, it.summary)).collect();
    format!(
        "Usage: poppet COMMAND [OPTIONS]\n\nA Puppet agent in one small binary.\n\n{rows}\nEvery \
         setting is also a flag: --NAME VALUE, or --NAME and --no-NAME.\nSee 'poppet help \
         COMMAND', poppet(8) and poppet.conf(5).\n\nExample: poppet agent --test --noop --server \
         puppet.example.com\n"
    )
}

fn find(name: &str) -> Result<&'static Subcommand> {
    if let Some((_, instead)) =
        ELSEWHERE.iter().find(|(names, _)| names.split(' ').any(|known| known == name))
    {
        fail!("'{name}' {instead}");
    }
    match subcommands().find(|it| it.name == name) {
        Some(found) => Ok(found),
        None => fail!(
            "Unknown command '{name}' ('poppet help' lists them){}",
            suggestion(name, subcommands().map(|it| it.name))
        ),
    }
}

fn dispatch() -> Result<u8> {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if let Some(own) = facter::words_for_it() {
        return facter::run(own);
    }
    if let Some((_, typed)) = words.split_first().filter(|(first, _)| *first == "complete") {
        log::print(complete::candidates(typed));
        return Ok(0);
    }
    let mut arguments = Arguments::split(std::env::args_os().skip(1))?;
    if arguments.has("--version") {
        // Scripts compare all of `puppet --version` with a number.
        let is_puppet = std::env::args_os().next().is_some_and(|name| {
            std::path::Path::new(&name).file_stem().is_some_and(|name| name == "puppet")
        });
        log::print(if is_puppet {
            format!("{PUPPET_VERSION}\n")
        } else {
            format!("{PUPPET_VERSION} (poppet {})\n", env!("CARGO_PKG_VERSION"))
        });
        return Ok(0);
    }
    let mut wants_help = arguments.has("--help");
    let mut name = arguments.own.subcommand();
    if name.as_deref() == Some("help") {
        (wants_help, name) = (true, arguments.own.subcommand());
    }
    match name.as_deref().map(find).transpose()? {
        Some(subcommand) if !wants_help => return run(subcommand, arguments),
        Some(subcommand) => log::print(subcommand.help),
        None => log::print(arguments.finish().map(|()| overview())?),
    }
    Ok(0)
}

fn run(subcommand: &Subcommand, arguments: Arguments) -> Result<u8> {
    let code = (subcommand.run)(arguments)?;
    // To a monitor, 1 would be a mere warning about the node.
    if subcommand.name == status::COMMAND.name
        && let Some(cause) = sys::outlet::take_loss()
    {
        log::err(cause);
        return Ok(Severity::Unknown as u8);
    }
    Ok(code)
}

/// For the commands that apply resources, which a signal must not cut off just anywhere.
fn take_over_signals() -> Result<()> {
    crate::sys::signals::install().doing(|| "Could not set up signal handling")
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    logging::to_console();
    let ended = dispatch().and_then(|code| sys::outlet::take_loss().map_or(Ok(code), Err));
    ExitCode::from(ended.unwrap_or_else(|cause| {
        log::err(cause);
        1
    }))
}
