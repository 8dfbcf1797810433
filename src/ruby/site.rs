//! What a helper must know to see the host as the Ruby agent would.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use serde::Serialize;

use super::helper::Step;
use crate::facts::{Caller, Config};
use crate::log::{self, Level};
use crate::settings::{Address, Interpreter, Settings};
use crate::sys;
use crate::value::Value;

/// poppet's defaults for these depend on the host, so Ruby is told what they came to.
const RESOLVED_SETTINGS: [&str; 7] =
    ["certname", "confdir", "logdir", "publicdir", "rundir", "ssldir", "vardir"];

/// Puppet's run mode.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Only synced plugins count.
    Agent,
    /// As for `puppet apply`, the modules on this host count too.
    User,
}

#[derive(Clone)]
pub struct Site {
    pub settings: Rc<Settings>,
    pub facter: Rc<Config>,
    pub role: Role,
    pub environment: String,
    /// For a Ruby type that fetches `puppet:` sources itself.
    pub server: Option<Address>,
    /// The modules on this host, where their facts count.
    pub modules: Vec<PathBuf>,
    /// Shared by its clones, so that a fact that hung one helper is not run by the next.
    pub skipped_facts: Rc<RefCell<Vec<Step>>>,
    /// For `check`, where Ruby is held to more than noop, and may write only here.
    pub check_scratch: Option<PathBuf>,
}

/// A helper's first request.
#[derive(Serialize)]
pub(super) struct Setup {
    libdir: PathBuf,
    module_libraries: Vec<PathBuf>,
    fact_directories: Vec<PathBuf>,
    facter: Value,
    skipped_facts: Vec<Step>,
    check_scratch: Option<PathBuf>,
    run_mode: Role,
    settings: BTreeMap<&'static str, String>,
    log_level: &'static str,
    environment: String,
    server: Option<SetupServer>,
}

#[derive(Serialize)]
struct SetupServer {
    server: String,
    serverport: u16,
}

impl Site {
    pub fn new(settings: &Settings, role: Role) -> Self {
        Self {
            settings: Rc::new(settings.clone()),
            facter: Rc::new(Config::for_agent()),
            role,
            environment: settings.environment.0.clone(),
            server: None,
            modules: Vec::new(),
            skipped_facts: Rc::default(),
            check_scratch: None,
        }
    }

    /// The Rubies to try, in order. None is ever found by running `puppet` or `facter`, since
    /// poppet may be installed under those names.
    pub(super) fn rubies(&self) -> Vec<PathBuf> {
        match &self.settings.ruby {
            Interpreter::None => Vec::new(),
            Interpreter::At(path) => vec![path.clone()],
            Interpreter::Auto => {
                let usual = sys::layout::RUBIES.iter().map(PathBuf::from);
                usual.filter(|path| sys::is_executable(path)).collect()
            }
        }
    }

    /// By the setting, or on this platform.
    pub(super) fn is_ruby_off(&self) -> bool {
        self.settings.ruby == Interpreter::None || sys::layout::RUBIES.is_empty()
    }

    pub fn synced_fact_directory(&self) -> PathBuf {
        self.settings.plugindest.join("facter")
    }

    /// Where Ruby facts are that did not come from the server.
    pub fn own_fact_directories(&self) -> Vec<PathBuf> {
        let settings = &self.settings;
        let mut directories = self.facter.ruby_directories();
        if self.facter.caller == Caller::Facter {
            return directories;
        }
        directories.splice(0..0, std::env::split_paths(&settings.factpath));
        directories.extend(self.modules.iter().map(|module| module.join("lib").join("facter")));
        let synced = [self.synced_fact_directory(), settings.libdir.join("facter")];
        directories.retain(|directory| directory.is_absolute() && !synced.contains(directory));
        directories
    }

    pub(super) fn setup(&self) -> Setup {
        let mut fact_directories = self.own_fact_directories();
        if self.facter.caller != Caller::Facter {
            fact_directories.insert(0, self.synced_fact_directory());
        }
        let server = self.server.clone();
        Setup {
            libdir: self.settings.plugindest.clone(),
            module_libraries: self.modules.iter().map(|module| module.join("lib")).collect(),
            check_scratch: self.check_scratch.clone(),
            run_mode: self.role,
            settings: self.puppet_settings(&fact_directories),
            fact_directories,
            facter: self.facter.for_ruby(),
            skipped_facts: self.skipped_facts.borrow().clone(),
            // Notices at the least, since the log may be quiet only for a while.
            log_level: log::level().min(Level::Notice).name(),
            environment: self.environment.clone(),
            server: server.map(|it| SetupServer { server: it.host, serverport: it.port }),
        }
    }

    /// Those that override puppet.conf, which Ruby reads for itself.
    fn puppet_settings(&self, fact_directories: &[PathBuf]) -> BTreeMap<&'static str, String> {
        let settings = &self.settings;
        let mut given: BTreeMap<_, _> =
            settings.flags().iter().map(|flag| (flag.name, flag.value.clone())).collect();
        for name in RESOLVED_SETTINGS {
            given.extend(settings.print(name).ok().map(|value| (name, value)));
        }
        if settings.file().is_file() {
            given.insert("config", settings.file().display().to_string());
        }
        let factpath = std::env::join_paths(fact_directories).unwrap_or_default();
        given.insert("factpath", factpath.display().to_string());
        given.insert("libdir", settings.plugindest.display().to_string());
        given.insert("pluginfactdest", settings.pluginfactdest.display().to_string());
        given.insert("noop", settings.noop.to_string());
        given.insert("environment", self.environment.clone());
        given
    }
}
