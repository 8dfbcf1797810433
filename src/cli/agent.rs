//! `poppet agent`: a daemon, one run, or one of the small jobs that Puppet puts under this name,
//! such as `--disable`.

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Doing, Result, error};
use crate::daemon::{self, Daemon};
use crate::{log, state, sys};

pub const COMMAND: Subcommand = Subcommand {
    name: "agent",
    summary: "Fetch this node's catalog and apply it, once or as a daemon",
    help: "\
Usage: poppet agent [OPTIONS]

Fetches this node's catalog and applies it, every runinterval.

  -t, --test             Run once, here, and show everything
  -o, --onetime          Run once; add --no-daemonize for cron
  --noop                 Only report what would change
  --tags, --skip_tags T  Apply only, or all but, what has these tags
  --detailed-exitcodes   0 unchanged, 2 changed, 4 failures, 6 both, 1 no run
  --disable [REASON]     Allow no runs until --enable
  --listen               Take requests to run (see 'poppet kick')
  --fingerprint          Print the certificate's digest (--digest NAME)
  --job-id ID            Put this id in the report
  -l, --logdest DEST     console, syslog, FILE or FILE.jsonl
  -v, --verbose          Log more; -d, --debug logs everything
  --SETTING VALUE        Any setting in poppet.conf(5)

Example: poppet agent --test --noop --server puppet.example.com
",
    run: |arguments| run_with(arguments, Voice::Unattended),
};

pub fn run_with(mut arguments: Arguments, voice: Voice) -> Result<u8> {
    super::take_over_signals()?;
    let is_test = arguments.has("--test");
    let is_detailed = arguments.has("--detailed-exitcodes") || is_test;
    let (disable, enable, fingerprint) =
        (arguments.has("--disable"), arguments.has("--enable"), arguments.has("--fingerprint"));
    let (digest, job_id) = (arguments.value("--digest"), arguments.value("--job-id"));
    let to_print = arguments.value("--configprint");
    let reason = if disable {
        arguments.rest()?.join(" ")
    } else {
        arguments.finish().map(|()| String::new())?
    };
    if let Some(names) = to_print {
        let names: Vec<_> = names.split(',').map(str::trim).collect();
        return super::config::print(&arguments.configure("agent", Voice::Answer)?, &names, None)
            .map(|()| 0);
    }
    if disable || enable || fingerprint {
        let settings = arguments.configure("agent", Voice::Answer)?;
        match (disable, enable) {
            (true, true) => return Err(error!("Give --disable or --enable, not both")),
            (true, _) => state::disable(
                &settings,
                if reason.is_empty() { "reason not specified" } else { &reason },
            )?,
            (_, true) => state::enable(&settings)?,
            _ => log::print(super::ssl::fingerprint(&settings, digest.as_deref())? + "\n"),
        }
        return Ok(0);
    }

    if is_test {
        arguments.level.get_or_insert(log::Level::Info);
        for (name, value) in [
            ("onetime", "true"),
            ("daemonize", "false"),
            ("usecacheonfailure", "false"),
            ("splay", "false"),
            ("show_diff", "true"),
        ] {
            arguments.imply(name, value);
        }
    }
    let configure = || arguments.configure("agent", voice);
    let settings = configure()?;
    if let Some(niceness) = settings.priority {
        sys::daemon::set_niceness(niceness.0)
            .doing(|| "Could not set the priority")
            .unwrap_or_else(log::warning);
    }
    daemon::do_any_errand(&settings, job_id.as_deref());
    if settings.onetime {
        return daemon::run_once(&settings, job_id.as_deref())
            .map(|verdict| verdict.exit_code(is_detailed));
    }
    Daemon::start(settings, &configure)?.run().map(|()| 0)
}
