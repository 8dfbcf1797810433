//! Facts, as Facter 4.10 gives them. On most hosts the core ones start no process, and none can
//! hang a run.
//!
//! Gathering never fails: a fact that cannot be found is left out, as Facter leaves it out. Linux's
//! core facts are read through a `Root`, so that tests can give them another system's files.

mod augeas;
mod blocklist;
mod cloud;
mod config;
mod dotted;
mod external;
mod hardware;
mod hocon;
mod installation;
mod legacy;
mod network;
mod os;
mod root;
pub mod stand_ins;
mod storage;
mod system;
#[cfg(test)]
mod testing;
mod units;
mod virtualization;
mod windows;
mod zfs;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

pub use augeas::has_own_augeas;
pub use blocklist::{Blocklist, GROUPS};
pub use config::{Caller, Config};
pub use external::is_inside_facter;
use root::Root;
use stand_ins::StandIn;
pub use storage::is_local_filesystem;

use crate::settings::{PUPPET_VERSION, Release, Settings};
use crate::sys::host::{self, Names};
use crate::sys::{interfaces, machine};
use crate::value::Value;

pub const FACTER_VERSION: &str = "4.10.0";
pub const CLOUD_FACTS: [&str; 5] = ["az_metadata", "cloud", "ec2_metadata", "ec2_userdata", "gce"];

/// Top-level facts by name. Undef is the same as missing.
type Facts = Vec<(&'static str, Value)>;

/// What the node's environment adds to its facts.
pub struct Scope {
    pub config: Rc<Config>,
    /// Where the environment's external facts are.
    pub external_directories: Vec<PathBuf>,
    pub stand_ins: Vec<StandIn>,
    /// If not, the cheap facts of the common modules are given all the same.
    pub knows_environment: bool,
    /// Whether `implementation` is `poppet` even beside a Ruby agent.
    pub keeps_own_name: bool,
}

impl Scope {
    pub fn new(settings: &Settings, config: Rc<Config>) -> Self {
        let synced = (config.caller != Caller::Facter).then(|| settings.pluginfactdest.clone());
        Self {
            external_directories: synced.into_iter().collect(),
            stand_ins: Vec::new(),
            knows_environment: config.caller != Caller::Agent,
            keeps_own_name: false,
            config,
        }
    }
}

/// All the facts that poppet finds by itself, as hashes, from the weakest to the strongest.
pub struct Layers {
    config: Rc<Config>,
    implementation: Value,
    legacy: Value,
    core: Value,
    pub stand_ins: Value,
    pub external: Value,
    /// Whether a data file of external facts was left out.
    pub has_failures: bool,
}

/// The facts about the machine itself.
pub fn core(settings: &Settings) -> Value {
    machine(settings, &Config::default())
}

fn machine(settings: &Settings, config: &Config) -> Value {
    let (root, uname) = (Root::at("/"), host::uname());
    if let Some(machine) = machine::describe() {
        return Value::compact(windows::facts(&machine, &uname, &Names::find()));
    }
    let mounts = storage::mounts(&root);
    let os = os::os(&root, &uname, &mounts);
    let dmi = hardware::dmi(&root);
    let mut facts =
        vec![("processors", hardware::processors(&root, &os)), ("memory", hardware::memory(&root))];
    facts.extend(virtualization::facts(&root, &dmi, settings.follow_puppet));
    facts.extend([
        ("os", os),
        ("dmi", dmi),
        ("networking", network::networking(&root, &Names::find(), &interfaces::bindings())),
    ]);
    facts.extend(storage::facts(&root, &mounts, config.wants("mountpoints")));
    facts.extend(system::facts(&root, &uname));
    Value::compact(facts)
}

impl Layers {
    pub fn gather(settings: &Settings, scope: &Scope) -> Self {
        let (config, blocklist) = (&scope.config, &scope.config.blocklist);
        let mut more = installation::facts(settings, config.wants("augeas"));
        more.push(("facterversion", FACTER_VERSION.into()));
        if config.caller == Caller::Facter {
            // It is Puppet that adds to PATH.
            more.push(("path", std::env::var("PATH").ok().into()));
        } else {
            more.push(("puppetversion", PUPPET_VERSION.into()));
        }
        if settings.cloud_facts && CLOUD_FACTS.iter().any(|name| config.wants(name)) {
            more.extend(cloud::facts(settings));
        }
        let whole = overlay([&machine(settings, config), &Value::compact(more)]);
        let core = blocklist.prune(whole.clone());

        let mut modules = stand_ins::facts(settings, &core, &scope.stand_ins);
        if !scope.knows_environment {
            // An empty fact says only that its module is there, which is not known.
            modules.retain(|(_, value)| value.as_str() != Some(""));
            modules.splice(0..0, stand_ins::without_environment(settings, &core));
        }
        modules.retain(|(name, _)| !blocklist.blocks(name));
        let external = external::gather(settings, config, &scope.external_directories);
        let of_ruby_agent =
            if scope.keeps_own_name { None } else { installation::implementation() };
        Self {
            config: config.clone(),
            implementation: of_ruby_agent.unwrap_or_else(|| "poppet".into()),
            legacy: blocklist.legacy(&whole, &core),
            core,
            stand_ins: overlay([&Value::compact(modules)]),
            external: overlay([&Value::hash(external.facts)]),
            has_failures: external.has_failures,
        }
    }

    /// What Facter would have by itself. Ruby facts see the legacy ones even if those are not sent.
    pub fn built_in(&self) -> Value {
        overlay([&self.legacy, &self.core])
    }

    /// All that the node sends. `from_ruby` has been weighed against the other layers already.
    pub fn merge(self, settings: &Settings, from_ruby: &Value) -> Value {
        let is_hidden = self.config.show_legacy == Some(false)
            && !settings.is_given_as_flag("include_legacy_facts");
        let has_legacy = settings.include_legacy_facts && !is_hidden;
        let legacy = if has_legacy { &self.legacy } else { &Value::Undef };
        let (weak, strong) = self.about_the_agent(settings);
        let mut sites = overlay([&self.stand_ins, &self.external, from_ruby]);
        if self.config.caller == Caller::Agent {
            blank_undefs(&mut sites);
        }
        let mut all = overlay([legacy, &self.core, &weak, &sites, &strong]);
        if self.config.splits_dots {
            all = dotted::nest(all);
        }
        // A template that walks a fact writes its members in this order. Facter 4.3 has none.
        if settings.follow_puppet == Release::Puppet8 {
            all.sort_keys();
        }
        all
    }

    /// Those that the site's facts override, and those that they do not.
    fn about_the_agent(&self, settings: &Settings) -> (Value, Value) {
        let is_given = settings.is_given("environment") && self.config.caller != Caller::Facter;
        let mut strong = vec![(
            "agent_specified_environment",
            is_given.then_some(&settings.environment.0).into(),
        )];
        if self.config.caller != Caller::Agent {
            return (Value::Undef, Value::hash(strong));
        }
        strong.extend([
            ("clientcert", (&settings.certname.0).into()),
            ("clientversion", PUPPET_VERSION.into()),
            ("clientnoop", settings.noop.into()),
            ("poppet_version", env!("CARGO_PKG_VERSION").into()),
        ]);
        (Value::hash([("implementation", self.implementation.clone())]), Value::hash(strong))
    }
}

/// Inside a fact, the Ruby agent sends an empty string for nil.
fn blank_undefs(value: &mut Value) {
    match value {
        Value::Undef => *value = "".into(),
        Value::Array(items) => items.iter_mut().for_each(blank_undefs),
        Value::Hash(entries) => entries.iter_mut().for_each(|(_, inner)| blank_undefs(inner)),
        _ => {}
    }
}

/// One hash, by name, in which a later entry overrides an earlier one.
fn overlay<'a>(hashes: impl IntoIterator<Item = &'a Value>) -> Value {
    let entries = hashes.into_iter().flat_map(Value::entries);
    let all: BTreeMap<String, &Value> = entries.map(|(name, it)| (name.to_string(), it)).collect();
    Value::compact(all.into_iter().map(|(name, value)| (name, value.clone())))
}

/// A hash of what is known, or undef if nothing is.
fn known<K: Into<Value>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
    Some(Value::compact(entries)).filter(|hash| !hash.entries().is_empty()).into()
}
