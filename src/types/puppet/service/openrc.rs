//! Services under OpenRC.
//!
//! A service is enabled if any runlevel has it, so disabling takes it out of all of them.

use std::path::Path;

use super::provider::{Action, Boot, Provider, names_in, require_programs};
use super::{Service, sysv};
use crate::base::error::Result;
use crate::process::Command;
use crate::resource::Context;

const RUNLEVELS: &str = "/etc/runlevels";
const NO_COLOR: &str = "-C";

pub struct OpenRc;

fn runlevels_of(service: &Service) -> Result<Vec<String>> {
    let mut runlevels = names_in(Path::new(RUNLEVELS))?;
    runlevels.retain(|runlevel| {
        Path::new(&format!("{RUNLEVELS}/{runlevel}/{}", service.name)).is_file()
    });
    Ok(runlevels)
}

impl Provider for OpenRc {
    fn name(&self) -> &'static str {
        "openrc"
    }

    fn check_host(&self, _: &Context) -> Result<()> {
        require_programs(&["rc-service", "rc-update"])
    }

    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>> {
        if !sysv::script_knows(service, action) {
            return Ok(None);
        }
        Ok(Some(Command::new("rc-service").args([&service.name, action.word()])))
    }

    fn boot(&self, _: &Context, service: &Service) -> Result<Option<Boot>> {
        Ok(Some(Boot::enabled_if(!runlevels_of(service)?.is_empty())))
    }

    fn set_boot(&self, service: &Service, wanted: Boot) -> Result<()> {
        let (verb, runlevels) = if wanted == Boot::Enabled {
            ("add", Vec::new())
        } else {
            ("del", runlevels_of(service)?)
        };
        Command::new("rc-update")
            .args([NO_COLOR, verb, &service.name])
            .args(runlevels)
            .check()
            .map(drop)
    }

    fn installed(&self) -> Result<Vec<String>> {
        Ok(Command::new("rc-service")
            .args([NO_COLOR, "--list"])
            .check()?
            .lines()
            .map(Into::into)
            .collect())
    }
}
