//! What a service provider does, and which one to use.
//!
//! A provider has no state, and overrides only what its init system does in its own way. The
//! default is the first that both works on the host and is in use there.

use std::path::Path;
use std::{fs, io};

use super::Service;
use super::openrc::OpenRc;
use super::runit::Runit;
use super::systemd::Systemd;
use super::sysv::{Debian, Init, OpenWrt, RedHat};
use crate::base::error::{Doing, Result, error, fail};
use crate::process::{self, Command};
use crate::resource::{Cache, Context};

/// In order of preference.
const ALL: [&dyn Provider; 8] =
    [&Systemd, &OpenWrt, &Debian, &RedHat, &OpenRc, &Runit, &Init, &Base];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Start,
    Stop,
    Restart,
    Status,
}

impl Action {
    pub fn word(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Restart => "restart",
            Self::Status => "status",
        }
    }
}

/// What becomes of a service at boot. Only the first four can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boot {
    Enabled,
    Disabled,
    Masked,
    /// A start type that no provider here can set.
    OfWindows(&'static str),
    /// It has no switch, and starts when another unit wants it.
    Static,
    /// Its switch belongs to another unit, or to its instances.
    Indirect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running,
    Stopped,
    /// Its process is gone, but the init system still has it as started.
    Crashed,
}

impl Status {
    pub fn running_if(is_running: bool) -> Self {
        if is_running { Self::Running } else { Self::Stopped }
    }
}

impl Boot {
    pub fn enabled_if(is_enabled: bool) -> Self {
        if is_enabled { Self::Enabled } else { Self::Disabled }
    }
}

pub trait Provider {
    fn name(&self) -> &'static str;

    /// An error says why it cannot work on this host.
    fn check_host(&self, cx: &Context) -> Result<()>;

    /// Whether a host where it can work is also one that uses it.
    fn is_in_use(&self) -> bool {
        true
    }

    /// Most of the tools have no `--`, and a name also becomes part of a path.
    fn check_name(&self, name: &str) -> Result<()> {
        if name.is_empty() || name.starts_with('-') || name.split('/').any(|part| part == "..") {
            fail!(
                "'{name}' cannot be the name of a service: it is empty, starts with '-' or has \
                 '..' in it"
            );
        }
        Ok(())
    }

    /// `None` if it has no command for that.
    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>>;

    /// Not asked if the resource has its own status command.
    fn status(&self, cx: &Context, service: &Service) -> Result<Status> {
        service.probe(cx)
    }

    fn perform(&self, cx: &Context, service: &Service, action: Action) -> Result<()> {
        service.act(cx, action)
    }

    /// `None` if it has no say in what starts at boot.
    fn boot(&self, _cx: &Context, _service: &Service) -> Result<Option<Boot>> {
        Ok(None)
    }

    fn can_mask(&self) -> bool {
        false
    }

    fn set_boot(&self, _service: &Service, _wanted: Boot) -> Result<()> {
        fail!("the provider {} cannot set what starts at boot", self.name())
    }

    /// The names of the services on this host.
    fn installed(&self) -> Result<Vec<String>>;
}

pub struct Base;

impl Provider for Base {
    fn name(&self) -> &'static str {
        "base"
    }

    fn check_host(&self, _: &Context) -> Result<()> {
        Ok(())
    }

    fn check_name(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn command(&self, _: &Service, _: Action) -> Result<Option<Command>> {
        Ok(None)
    }

    fn installed(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// Not for the whole run: a resource may install an init system, which then takes over.
const CHOSEN: Cache<&dyn Provider> = Cache::named("providers of services");

/// The provider of that name, or else the host's own.
pub fn choose(cx: &Context, name: Option<&str>) -> Result<&'static dyn Provider> {
    let find = || match name {
        None => Ok(ALL
            .into_iter()
            .find(|it| it.check_host(cx).is_ok() && it.is_in_use())
            .unwrap_or(&Base)),
        Some(name) => {
            let named = ALL
                .into_iter()
                .find(|it| it.name() == name)
                .ok_or_else(|| error!("No provider {name}"))?;
            named
                .check_host(cx)
                .doing(|| format!("Provider {name} is not functional on this host"))?;
            Ok(named)
        }
    };
    Ok(*cx.host.caches.until_change(&CHOSEN, name.unwrap_or_default(), find)?)
}

pub fn require_programs(programs: &[&str]) -> Result<()> {
    match programs.iter().find(|program| process::which(program).is_none()) {
        Some(missing) => fail!("{missing} is not installed"),
        None => Ok(()),
    }
}

/// What a directory holds, less the hidden names. One that does not exist holds nothing.
pub fn names_in(directory: &Path) -> Result<Vec<String>> {
    let names = match fs::read_dir(directory) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(Vec::new())
        }
        listing => {
            listing.and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
        }
    };
    let names = names.doing(|| format!("Could not list {}", directory.display()))?;
    Ok(names
        .into_iter()
        .filter_map(|name| name.into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect())
}
