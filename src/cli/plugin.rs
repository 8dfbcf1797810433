//! `poppet plugin download`: pluginsync without a run.

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use super::facts::render;
use crate::base::error::{Result, fail};
use crate::value::Value;
use crate::{log, run};

pub const COMMAND: Subcommand = Subcommand {
    name: "plugin",
    summary: "Download the server's plugins and external facts",
    help: "\
Usage: poppet plugin download [OPTIONS]

Makes this node's plugins and external facts the same as the server's, and
lists the paths that changed. Settings come from [user] and [main].

  --render-as json|yaml  Print only the list, in this format

Example: poppet plugin download --environment staging
",
    run,
};

fn run(mut arguments: Arguments) -> Result<u8> {
    let format = arguments.value("--render-as").filter(|format| format != "console");
    if arguments.rest()? != ["download"] {
        fail!("Expected 'poppet plugin download'; see 'poppet plugin --help'");
    }
    // A wrong format is refused before anything changes.
    if let Some(format) = &format {
        render(&Value::Undef, format)?;
    }
    super::take_over_signals()?;
    let voice = if format.is_some() { Voice::Answer } else { Voice::Attended };
    let changed = run::alone::download_plugins(&arguments.configure("user", voice)?)?;
    log::print(match format {
        Some(format) => render(&Value::array(&changed), &format)?,
        None if changed.is_empty() => "No plugins downloaded.\n".into(),
        None => format!("Downloaded these plugins: {}\n", log::printable(&changed.join(", "), &[])),
    });
    Ok(0)
}
