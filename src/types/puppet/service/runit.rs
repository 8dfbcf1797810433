//! Services under runit.
//!
//! A service is enabled by a link in the supervised directory. It cannot run without one, so
//! starting makes the link and waits for runsvdir to find it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Service;
use super::provider::{Action, Boot, Provider, Status, names_in, require_programs};
use crate::base::error::{Doing, Result, error, fail};
use crate::log;
use crate::process::Command;
use crate::resource::Context;
use crate::sys::place::Place;
use crate::sys::wait;

/// Where services are defined.
const DEFINITIONS: [&str; 2] = ["/var/lib/service", "/etc/sv"];
/// Where runsvdir looks for links to them.
const SUPERVISED: [&str; 3] = ["/service", "/etc/service", "/var/service"];
/// runsvdir looks every five seconds.
const DISCOVERY_DEADLINE: Duration = Duration::from_secs(15);
const DISCOVERY_PAUSE: Duration = Duration::from_millis(250);

pub struct Runit;

fn first_directory(directories: &[&'static str]) -> Result<&'static str> {
    let found = directories.iter().copied().find(|directory| Path::new(directory).is_dir());
    found.ok_or_else(|| error!("Could not find any of runit's folders {}", directories.join(", ")))
}

fn definition(service: &Service) -> Result<PathBuf> {
    let inside = |directory: &str| PathBuf::from(format!("{directory}/{}", service.name));
    let mut given = service.path.iter().map(|directory| inside(directory));
    match given.clone().find(|path| path.is_dir()).or_else(|| given.next()) {
        Some(path) => Ok(path),
        None => first_directory(&DEFINITIONS).map(inside),
    }
}

fn link(service: &Service) -> Result<PathBuf> {
    Ok(format!("{}/{}", first_directory(&SUPERVISED)?, service.name).into())
}

fn status(service: &Service) -> Result<Command> {
    Ok(Command::new("sv").arg("status").arg(definition(service)?).combined())
}

fn await_supervisor(service: &Service) -> Result<()> {
    let deadline = wait::after(DISCOVERY_DEADLINE);
    while !status(service)?.run()?.succeeded() {
        if wait::has_passed(deadline) {
            fail!("Nothing has taken up {}; is runsvdir running?", link(service)?.display());
        }
        wait::sleep(DISCOVERY_PAUSE)?;
    }
    Ok(())
}

impl Provider for Runit {
    fn name(&self) -> &'static str {
        "runit"
    }

    fn check_host(&self, _: &Context) -> Result<()> {
        require_programs(&["sv"])
    }

    /// BusyBox brings sv to many hosts that have no use for it.
    fn is_in_use(&self) -> bool {
        first_directory(&SUPERVISED).is_ok()
    }

    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>> {
        Ok(Some(Command::new("sv").arg(action.word()).arg(link(service)?)))
    }

    fn status(&self, _: &Context, service: &Service) -> Result<Status> {
        let command = status(service)?;
        let output = command.run()?;
        let said = output.text();
        let is_unsupervised =
            said.starts_with("warning: ") || said.trim_end().ends_with("runsv not running");
        if output.succeeded() || is_unsupervised {
            Ok(Status::running_if(said.starts_with("run: ")))
        } else {
            Err(command.failure(&output))
        }
    }

    fn perform(&self, cx: &Context, service: &Service, action: Action) -> Result<()> {
        if action == Action::Start && service.own_command(action).is_none() {
            self.set_boot(service, Boot::Enabled)?;
            await_supervisor(service)?;
        }
        service.act(cx, action)
    }

    fn boot(&self, _: &Context, service: &Service) -> Result<Option<Boot>> {
        Ok(Some(Boot::enabled_if(link(service)?.symlink_metadata().is_ok())))
    }

    fn set_boot(&self, service: &Service, wanted: Boot) -> Result<()> {
        let link = link(service)?;
        let shown = link.display();
        if wanted != Boot::Enabled {
            if !link.is_symlink() {
                fail!(
                    "{shown} is the service itself and not a link; move it to {}",
                    DEFINITIONS[1]
                );
            }
            return Place::of(&link)
                .and_then(|place| place.remove())
                .doing(|| format!("Could not remove {shown}"));
        }
        if link.symlink_metadata().is_ok() {
            return Ok(());
        }
        let definition = definition(service)?;
        if !definition.is_dir() {
            fail!("there is no service folder {}", definition.display());
        }
        log::notice(format_args!("Enabling {shown}: linking {} -> {shown}", definition.display()));
        Place::of(&link)
            .and_then(|place| place.make_link(&definition))
            .doing(|| format!("Could not make {shown}"))
    }

    fn installed(&self) -> Result<Vec<String>> {
        let directory = Path::new(first_directory(&DEFINITIONS)?);
        Ok(names_in(directory)?
            .into_iter()
            .filter(|name| directory.join(name).join("run").exists())
            .collect())
    }
}
