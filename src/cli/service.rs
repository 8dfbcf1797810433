//! `poppet service`: the agent as a Windows service. `run`, which the help leaves out, is what the
//! service manager starts.

use std::time::Duration;

use super::arguments::{Arguments, Voice};
use super::{Subcommand, agent};
use crate::base::error::{Doing, Result, error, fail};
use crate::log::{self, Destination, Level};
use crate::settings::Flag;
use crate::sys::services::{self, ServiceState, StartType};
use crate::sys::{SERVICE_NAME, supervise};

pub const COMMAND: Subcommand = Subcommand {
    name: "service",
    summary: "Install or control the Windows service",
    help: "\
Usage: poppet service ACTION

  install [--SETTING VALUE...]  Register this program to start at boot
  uninstall                     Stop it, and remove it
  start, stop, restart          stop lets the current resource finish
  pause, continue               pause lets the current run finish
  status                        Print its state; exit with 0 if it is running

It logs to the Event Log, and to any file that logdest names.

Example: poppet service install --server puppet.example.com
",
    run,
};

/// How long the service may show no progress.
const PATIENCE: Duration = Duration::from_secs(30);
/// As an init script's status has them.
const NOT_RUNNING: u8 = 3;
const NOT_INSTALLED: u8 = 4;

fn run(mut arguments: Arguments) -> Result<u8> {
    let action = arguments.own.subcommand().unwrap_or_default();
    if action == "run" {
        return serve(arguments);
    }
    arguments.finish()?;
    if let Some(flag) = arguments.flags.first().filter(|_| action != "install") {
        fail!(
            "--{} would have no effect; give it to 'poppet service install', or set it in \
             puppet.conf",
            flag.name
        );
    }
    let state = || services::state(SERVICE_NAME);
    let bring_to = |goal| -> Result<()> {
        state()?.ok_or_else(|| error!("it is not installed; run 'poppet service install'"))?;
        Ok(services::bring_to(SERVICE_NAME, goal, PATIENCE)?)
    };
    let done = match action.as_str() {
        "install" => install(&arguments),
        "uninstall" => bring_to(ServiceState::Stopped).and_then(|()| Ok(services::uninstall()?)),
        "continue" if state()? == Some(ServiceState::Stopped) => Err(error!("it is not running")),
        "start" | "continue" => bring_to(ServiceState::Running),
        "stop" => bring_to(ServiceState::Stopped),
        "restart" => bring_to(ServiceState::Stopped).and_then(|()| bring_to(ServiceState::Running)),
        "pause" => bring_to(ServiceState::Paused),
        "status" => {
            let state = state().doing(|| "Could not ask about the service")?;
            log::print(format_args!("{}\n", state.map_or("not installed", ServiceState::name)));
            return Ok(match state {
                Some(ServiceState::Running) => 0,
                Some(_) => NOT_RUNNING,
                None => NOT_INSTALLED,
            });
        }
        _ => fail!("Expected install, uninstall, start, stop, restart, pause, continue or status"),
    };
    done.doing(|| format!("Could not {action} the service {SERVICE_NAME}")).map(|()| 0)
}

fn install(arguments: &Arguments) -> Result<()> {
    let settings = arguments.configure("agent", Voice::Answer)?;
    let mut words = vec!["service".to_owned(), "run".to_owned()];
    words.extend(
        arguments
            .level
            .map(|level| if level == Level::Debug { "--debug" } else { "--verbose" }.into()),
    );
    for Flag { name, value } in &arguments.flags {
        let is_relative = |path: &str| {
            path.contains(['/', '\\', '.']) && !std::path::Path::new(path).is_absolute()
        };
        if name.contains("password") {
            fail!(
                "any user can read a service's arguments; set {name} in puppet.conf, and close \
                 that file to them"
            );
        } else if *name == "logdest" && settings.logdest.iter().any(|name| is_relative(name)) {
            fail!("a service has no current folder; give logdest a full path");
        }
        // This is the full path, where one was given relative to here.
        let is_path = crate::settings::definition(name).is_some_and(|known| known.is_path);
        words.push(format!(
            "--{name}={}",
            if is_path { settings.path(name)?.display().to_string() } else { value.clone() }
        ));
    }
    services::install(&words)?;
    if services::start_type("puppet")?
        .is_some_and(|it| matches!(it, StartType::Automatic | StartType::Delayed))
    {
        log::warning(
            "The Ruby agent's service starts at boot too, and the two would take turns; stop and \
             disable 'puppet'",
        );
    }
    Ok(())
}

/// What the service manager starts, and what the service starts for each run.
fn serve(mut arguments: Arguments) -> Result<u8> {
    arguments.flags.push(Flag::new("onetime", "false"));
    let work = || {
        log::configure(Level::Notice, vec![Destination::Syslog { facility: 0 }]);
        agent::run_with(arguments, Voice::Service).map_err(log::err).is_ok()
    };
    if supervise::errand().is_some() {
        return Ok((!work()).into());
    }
    services::serve(Box::new(work))
        .doing(|| "Only the service manager can do that; use 'poppet service start'")
        .map(|()| 0)
}
