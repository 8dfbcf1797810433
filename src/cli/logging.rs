//! Where a command's log goes. `logdest` has the first word, but trouble always reaches the console
//! too, and a command's answer is never mixed with its log.

use std::time::Duration;

use crate::base::error::{Result, fail};
use crate::base::text::suggestion;
use crate::log::{self, Color, Destination, Level};
use crate::settings::Settings;
use crate::sys::{outlet, syslog};

/// The daemon has runs to start and to end, and signals to pass on.
const DAEMON_WAITS_FOR_LOG: Duration = Duration::from_secs(1);

/// How a command logs when `logdest` does not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    /// To syslog; only trouble reaches standard error, which cron mails.
    Unattended,
    /// Always to the Event Log too.
    Service,
    Attended,
    /// To standard error, because standard output is for the answer.
    Answer,
}

/// Until the settings have been read.
pub fn to_console() {
    log::configure(Level::Notice, vec![Destination::console(Color::Auto)]);
}

/// `asked` is from `--verbose` or `--debug`.
pub fn configure(settings: &Settings, voice: Voice, asked: Option<Level>) -> Result<()> {
    let mut destinations = Vec::new();
    if voice != Voice::Answer {
        for name in &settings.logdest {
            destinations.push(named(settings, name)?);
        }
    }
    let is_named = !destinations.is_empty();
    let has_syslog = destinations.iter().any(|it| matches!(it, Destination::Syslog { .. }));
    let has_console = destinations.iter().any(|it| matches!(it, Destination::Console { .. }));
    if (voice == Voice::Unattended && !is_named) || (voice == Voice::Service && !has_syslog) {
        destinations.push(system_log(settings));
    }
    if !has_console {
        let to_stderr =
            |from| Destination::Console { color: settings.color, from, all_to_stderr: true };
        destinations.push(if voice == Voice::Answer {
            to_stderr(Level::Debug)
        } else if asked.is_some() || (voice == Voice::Attended && !is_named) {
            Destination::console(settings.color)
        } else {
            to_stderr(Level::Warning)
        });
    }
    let level = asked.unwrap_or(settings.log_level).min(settings.log_level);
    log::configure(level, destinations);
    if matches!(voice, Voice::Unattended | Voice::Service) {
        // No process watches over what a single run logs before it begins.
        let for_one_run = settings.runtimeout.nonzero();
        outlet::wait_at_most(if settings.onetime {
            for_one_run
        } else {
            Some(DAEMON_WAITS_FOR_LOG)
        });
    }
    Ok(())
}

fn named(settings: &Settings, name: &str) -> Result<Destination> {
    if name == "console" {
        Ok(Destination::console(settings.color))
    } else if syslog::NAMES.contains(&name) {
        Ok(system_log(settings))
    } else if name.contains(['/', '\\', '.']) {
        Destination::file(name.as_ref())
    } else {
        let nearest = suggestion(name, ["console", "syslog"]);
        fail!("logdest '{name}' is not console, syslog or a file's path{nearest}")
    }
}

fn system_log(settings: &Settings) -> Destination {
    Destination::Syslog { facility: settings.syslogfacility.0 }
}
