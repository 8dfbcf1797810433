//! Services under OpenRC.
//!
//! A service is enabled if any runlevel has it, so disabling takes it out of all of them. One that
//! has crashed still counts as started, so that `start` succeeds and does nothing.

use std::path::Path;

use super::provider::{Action, Boot, Provider, Status, names_in, require_programs};
use super::{Service, sysv};
use crate::base::error::Result;
use crate::process::Command;
use crate::resource::Context;

const RUNLEVELS: &str = "/etc/runlevels";
const NO_COLOR: &str = "-C";
/// The exit codes of `status` when the daemon is gone, and when its supervisor is.
const CRASHED: i32 = 32;
const UNSUPERVISED: i32 = 64;

pub struct OpenRc;

fn rc_service(service: &Service, words: &[&str]) -> Command {
    Command::new("rc-service").arg(&service.name).args(words).combined().keep_locale()
}

fn ask_status(service: &Service) -> Result<Status> {
    Ok(match rc_service(service, &["status"]).run()?.code() {
        Some(0) => Status::Running,
        Some(CRASHED | UNSUPERVISED) => Status::Crashed,
        _ => Status::Stopped,
    })
}

/// Its own stop may have more to clear away, but may also fail at finding no process.
fn clear_crash(service: &Service) -> Result<()> {
    // What depends on it would be stopped, and not started again.
    if !rc_service(service, &["--nodeps", "stop"]).run()?.succeeded() {
        rc_service(service, &["zap"]).check()?;
    }
    Ok(())
}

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
        Ok(Some(rc_service(service, &[action.word()])))
    }

    fn status(&self, cx: &Context, service: &Service) -> Result<Status> {
        if service.has_status { ask_status(service) } else { service.look_for_process(cx) }
    }

    fn perform(&self, cx: &Context, service: &Service, action: Action) -> Result<()> {
        if action != Action::Restart && ask_status(service)? == Status::Crashed {
            clear_crash(service)?;
            if action == Action::Stop && service.own_command(action).is_none() {
                return Ok(());
            }
        }
        service.act(cx, action)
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
