//! The built-in resource types. Each keeps the contract in [`crate::resource`], and none imports
//! another.
//!
//! | Directory | Holds |
//! |---|---|
//! | `puppet` | the types that come with Puppet |
//! | `modules` | stand-ins for the types of popular modules |
//! | `windows` | the registry's types, and Windows' providers of exec and service |
//! | `shared` | what several types need |
//!
//! The two lists here are the only place outside `sys` that asks which platform this is.

mod modules;
mod puppet;
mod shared;
mod windows;

use std::rc::Rc;

use modules::{anchor, archive, concat, file_line, firewall, ini_setting, ini_subsetting, vcsrepo};
use puppet::{
    augeas, cron, exec, file, filebucket, group, host, mailalias, mount, notify, package,
    resources, schedule, service, ssh_authorized_key, sshkey, stage, tidy, user, yumrepo,
};
pub use shared::paths::walk::is_ignored;
pub use shared::{bucket, diff};
use windows::registry;

use crate::resource::{Declaration, Type, TypeRegistry};
use crate::settings::Settings;
use crate::sys::IS_WINDOWS;

/// A registry of the types that poppet has on this platform.
pub fn built_in() -> TypeRegistry {
    let mut types = TypeRegistry::default();
    for &table in ALL {
        types.register(Rc::new(*table));
    }
    types
}

pub static ALL: &[&Type] = if IS_WINDOWS { ON_WINDOWS } else { ON_LINUX };

/// In alphabetical order, which the manual follows.
const ON_LINUX: &[&Type] = &[
    &anchor::TYPE,
    &archive::TYPE,
    &augeas::TYPE,
    &concat::FILE,
    &concat::FRAGMENT,
    &cron::TYPE,
    &exec::TYPE,
    &file::TYPE,
    &file_line::TYPE,
    &filebucket::TYPE,
    &firewall::RULE,
    &firewall::CHAIN,
    &group::TYPE,
    &host::TYPE,
    &ini_setting::TYPE,
    &ini_subsetting::TYPE,
    &mailalias::TYPE,
    &mount::TYPE,
    &notify::TYPE,
    &package::TYPE,
    &resources::TYPE,
    &schedule::TYPE,
    &service::TYPE,
    &ssh_authorized_key::TYPE,
    &sshkey::TYPE,
    &stage::TYPE,
    &tidy::TYPE,
    &user::TYPE,
    &vcsrepo::TYPE,
    &yumrepo::TYPE,
];

static WINDOWS_EXEC: Type =
    Type { providers: windows::exec::PROVIDERS, parse: windows::exec::parse, ..exec::TYPE };
static WINDOWS_SERVICE: Type = Type {
    providers: windows::service::PROVIDERS,
    parse: windows::service::parse,
    instances: Some(windows::service::instances),
    ..service::TYPE
};

pub const ON_WINDOWS: &[&Type] = &[
    &anchor::TYPE,
    &concat::FILE,
    &concat::FRAGMENT,
    &WINDOWS_EXEC,
    &file::TYPE,
    &file_line::TYPE,
    &filebucket::TYPE,
    &ini_setting::TYPE,
    &ini_subsetting::TYPE,
    &notify::TYPE,
    &registry::KEY,
    &registry::VALUE,
    &schedule::TYPE,
    &WINDOWS_SERVICE,
    &stage::TYPE,
];

/// The resources that every catalog has without declaring them.
pub fn implicit_resources(settings: &Settings) -> Vec<Declaration> {
    let mut declarations =
        if settings.default_schedules { schedule::defaults() } else { Vec::new() };
    declarations.push(
        Declaration::new("filebucket", "puppet")
            .with("path", settings.clientbucketdir.display().to_string()),
    );
    declarations
}
