//! `service` on Windows, whose manager has states and start types that no other has.
//!
//! It shares Linux's table of attributes, and refuses those that it cannot honour. The agent's own
//! service is stopped or restarted only once the run has ended.

use std::time::Duration;

use crate::base::error::{Doing, Result, fail};
use crate::process::Command;
use crate::resource::{Context, Declaration, Property, Resource};
use crate::sys::SERVICE_NAME;
use crate::sys::services::{self, ServiceState, StartType};
use crate::types::shared::parameters::refuse_attributes;
use crate::types::shared::services::{
    RUNNING, STOPPED, declare, event_name, own_command, should_run, state,
};
use crate::value::Value;

pub const PROVIDERS: &[(&str, &str)] = &[(
    "windows",
    "The service manager. enable may also be manual or delayed, and timeout applies. Default: 30.",
)];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const START_TYPES: [(&str, StartType); 4] = [
    ("true", StartType::Automatic),
    ("delayed", StartType::Delayed),
    ("manual", StartType::Manual),
    ("false", StartType::Disabled),
];

struct Service {
    name: String,
    should_run: Option<bool>,
    start_type: Option<StartType>,
    restart: Option<Command>,
    timeout: Duration,
}

pub fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&["start", "stop", "restart", "status"]);
    refuse_attributes(
        declaration,
        &["logonaccount", "logonpassword", "start", "stop", "status"],
        "Windows",
    )?;
    Ok(Box::new(Service {
        name: declaration.namevar("name"),
        should_run: should_run(declaration)?,
        start_type: declaration.choice("enable", &START_TYPES)?,
        restart: own_command(declaration, "restart")?,
        timeout: declaration.seconds("timeout")?.unwrap_or(DEFAULT_TIMEOUT),
    }))
}

pub fn instances(_: &Context) -> Result<Vec<Declaration>> {
    Ok(declare(services::names()?))
}

fn enable_value(start_type: StartType) -> Value {
    Value::symbol(match start_type {
        StartType::Automatic => "true",
        StartType::Delayed => "delayed",
        StartType::Manual => "manual",
        StartType::Disabled => "false",
    })
}

impl Service {
    fn is_own(&self) -> bool {
        self.name.eq_ignore_ascii_case(SERVICE_NAME)
    }

    fn state(&self) -> Result<Value> {
        let state =
            services::state(&self.name).doing(|| format!("Could not ask about {}", self.name))?;
        Ok(match state {
            // We may be its last run, which must not undo an administrator's pause or stop.
            Some(ServiceState::Pausing | ServiceState::Stopping) if self.is_own() => RUNNING,
            None | Some(ServiceState::Stopped | ServiceState::Stopping) => STOPPED,
            Some(ServiceState::Paused | ServiceState::Pausing) => Value::symbol("paused"),
            Some(_) => RUNNING,
        })
    }

    /// One that is not installed will not start either.
    fn start_type(&self) -> Result<StartType> {
        let found = services::start_type(&self.name)
            .doing(|| format!("Could not get the start type of {}", self.name));
        Ok(found?.unwrap_or(StartType::Disabled))
    }

    fn set_start_type(&self, wanted: StartType) -> Result<()> {
        if self.start_type()? == wanted {
            return Ok(());
        }
        services::set_start_type(&self.name, wanted)
            .doing(|| format!("Could not set the start type of {}", self.name))
    }

    /// Our own service stops only when this run has ended, so a command that can be left behind
    /// must wait for that.
    fn ask_own_service(verb: &str) -> Result<()> {
        Command::new(std::env::current_exe()?).args(["service", verb]).check().map(drop)
    }

    fn stop(&self) -> Result<()> {
        let doing = || format!("Could not stop {}", self.name);
        if self.is_own() {
            return Self::ask_own_service("stop").doing(doing);
        }
        services::bring_to(&self.name, ServiceState::Stopped, self.timeout).doing(doing)
    }

    fn start(&self) -> Result<()> {
        if services::start_type(&self.name).is_ok_and(|found| found == Some(StartType::Disabled)) {
            match self.start_type {
                None => {
                    fail!("Will not start disabled service {} without managing enable", self.name)
                }
                Some(_) => self.set_start_type(StartType::Manual)?,
            }
        }
        services::bring_to(&self.name, ServiceState::Running, self.timeout)
            .doing(|| format!("Could not start {}", self.name))
    }

    fn sync_start_type(&self) -> Result<()> {
        match self.start_type {
            Some(wanted) => self.set_start_type(wanted),
            None => Ok(()),
        }
    }
}

impl Resource for Service {
    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some("windows"))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let mut properties =
            vec![Property::new("ensure", self.state()?, self.should_run.map(state))];
        if cx.declaration.wants("enable") {
            let is = enable_value(self.start_type()?);
            properties.push(Property::new("enable", is, self.start_type.map(enable_value)));
        }
        Ok(properties)
    }

    fn sync(&mut self, _: &Context, property: &Property) -> Result<()> {
        let changed = match property.name {
            "enable" => Ok(()),
            _ if property.should == RUNNING => self.start(),
            _ => self.stop(),
        };
        // Even after a failed start, for which a disabled service was let start.
        changed.and(self.sync_start_type())
    }

    fn refresh(&mut self, _: &Context) -> Result<()> {
        if self.state()? != RUNNING {
            return Ok(());
        }
        if let Some(command) = &self.restart {
            return command.clone().combined().check().map(drop);
        }
        if self.is_own() {
            return Self::ask_own_service("restart");
        }
        self.stop()?;
        let started = self.start();
        started.and(self.sync_start_type())
    }

    fn absorbs_refresh(&self, property: &Property) -> bool {
        property.should == RUNNING && property.is == STOPPED
    }

    fn event_name(&self, property: &Property) -> Option<&'static str> {
        event_name(property)
    }
}
