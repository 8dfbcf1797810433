//! Facts, as Facter 4 gives them. The core ones start no process, and none can hang a run.
//!
//! Gathering never fails: a fact that cannot be found is left out, as Facter leaves it out. Linux's
//! core facts are read through a `Root`, so that tests can give them another system's files.

mod cloud;
mod external;
mod hardware;
mod legacy;
mod network;
mod os;
mod root;
pub mod stand_ins;
mod storage;
mod system;
mod units;
mod virtualization;
mod windows;

use std::collections::BTreeMap;
use std::path::PathBuf;

use root::Root;
use stand_ins::StandIn;

use crate::settings::{PUPPET_VERSION, Settings};
use crate::sys::host::{self, Names};
use crate::sys::{interfaces, machine};
use crate::value::Value;

const FACTER_VERSION: &str = "4.10.0";

/// Top-level facts by name. Undef is the same as missing.
type Facts = Vec<(&'static str, Value)>;

/// What the node's environment adds to its facts.
pub struct Scope {
    /// Where the environment's external facts are.
    pub external_directories: Vec<PathBuf>,
    pub stand_ins: Vec<StandIn>,
    /// If not, the cheap facts of the common modules are given all the same.
    pub knows_environment: bool,
}

impl Scope {
    pub fn new(settings: &Settings) -> Self {
        Self {
            external_directories: vec![settings.pluginfactdest.clone()],
            stand_ins: Vec::new(),
            knows_environment: false,
        }
    }
}

/// All the facts that poppet finds by itself, as hashes, from the weakest to the strongest.
pub struct Layers {
    legacy: Value,
    core: Value,
    pub stand_ins: Value,
    pub external: Value,
}

/// The facts about the machine itself.
pub fn core() -> Value {
    let (root, uname) = (Root::at("/"), host::uname());
    if let Some(machine) = machine::describe() {
        return Value::compact(windows::facts(&machine, &uname, &Names::find()));
    }
    let mounts = storage::mounts(&root);
    let os = os::os(&root, &uname, &mounts);
    let dmi = hardware::dmi(&root);
    let mut facts =
        vec![("processors", hardware::processors(&root, &os)), ("memory", hardware::memory(&root))];
    facts.extend(virtualization::facts(&root, &dmi));
    facts.extend([
        ("os", os),
        ("dmi", dmi),
        ("networking", network::networking(&root, &Names::find(), &interfaces::bindings())),
    ]);
    facts.extend(storage::facts(&root, &mounts));
    facts.extend(system::facts(&root, &uname));
    Value::compact(facts)
}

impl Layers {
    pub fn gather(settings: &Settings, scope: &Scope) -> Self {
        let machine = core();
        let mut modules = stand_ins::facts(settings, &machine, &scope.stand_ins);
        if !scope.knows_environment {
            // An empty fact says only that its module is there, which is not known.
            modules.retain(|(_, value)| value.as_str() != Some(""));
            modules.splice(0..0, stand_ins::without_environment(settings, &machine));
        }
        let mut more = vec![
            ("facterversion", FACTER_VERSION.into()),
            ("puppetversion", PUPPET_VERSION.into()),
        ];
        if settings.cloud_facts {
            more.extend(cloud::facts(settings));
        }
        Self {
            legacy: Value::compact(legacy::derive(&machine)),
            core: overlay([&machine, &Value::compact(more)]),
            stand_ins: overlay([&Value::compact(modules)]),
            external: overlay([&Value::hash(external::facts(
                settings,
                &scope.external_directories,
            ))]),
        }
    }

    /// What Facter would have by itself. Ruby facts see the legacy ones even if those are not sent.
    pub fn built_in(&self) -> Value {
        overlay([&self.legacy, &self.core])
    }

    /// All that the node sends. `from_ruby` has been weighed against the other layers already.
    pub fn merge(self, settings: &Settings, from_ruby: &Value) -> Value {
        let legacy = if settings.include_legacy_facts { &self.legacy } else { &Value::Undef };
        let own = Value::hash([
            ("clientcert", (&settings.certname.0).into()),
            ("clientversion", PUPPET_VERSION.into()),
            ("clientnoop", settings.noop.into()),
            ("implementation", "poppet".into()),
            ("poppet_version", env!("CARGO_PKG_VERSION").into()),
            (
                "agent_specified_environment",
                settings.is_given("environment").then_some(&settings.environment.0).into(),
            ),
        ]);
        overlay([legacy, &self.core, &self.stand_ins, &self.external, from_ruby, &own])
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
