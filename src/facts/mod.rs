//! Facts, as Facter 4 gives them. The core ones start no process, and none can hang a run.
//!
//! Gathering never fails: a fact that cannot be found is left out, as Facter leaves it out. Linux's
//! core facts are read through a `Root`, so that tests can give them another system's files.

mod cloud;
mod external;
mod hardware;
mod legacy;
mod modules;
mod network;
mod os;
mod root;
mod storage;
mod system;
mod units;
mod virtualization;
mod windows;

use std::collections::BTreeMap;
use std::path::Path;

pub use modules::{provided_files, provides};
use root::Root;

use crate::settings::{PUPPET_VERSION, Settings};
use crate::sys::host::{self, Names};
use crate::sys::{interfaces, machine};
use crate::value::Value;

const FACTER_VERSION: &str = "4.10.0";

/// Top-level facts by name. Undef is the same as missing.
type Facts = Vec<(&'static str, Value)>;

/// What the node's environment adds to its facts.
pub struct Scope<'a> {
    /// Where the server's external facts are.
    pub synced_directory: &'a Path,
    /// The environment's Ruby facts, by file name. A costly fact is gathered only if its file is
    /// here.
    pub ruby_files: Vec<String>,
}

impl<'a> Scope<'a> {
    pub fn local(settings: &'a Settings) -> Self {
        Self { synced_directory: &settings.pluginfactdest, ruby_files: Vec::new() }
    }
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

/// All that the node sends. Later sources override earlier ones.
pub fn gather(settings: &Settings, scope: &Scope) -> Value {
    let core = core();
    let mut all: BTreeMap<String, Value> = if settings.include_legacy_facts {
        legacy::derive(&core).into_iter().collect()
    } else {
        BTreeMap::new()
    };
    let mut facts =
        vec![("facterversion", FACTER_VERSION.into()), ("puppetversion", PUPPET_VERSION.into())];
    facts.extend(modules::facts(settings, &core, &scope.ruby_files));
    facts.extend(if settings.cloud_facts { cloud::facts(settings) } else { Vec::new() });
    all.extend(core.entries().iter().map(|(name, value)| (name.to_string(), value.clone())));
    all.extend(facts.into_iter().map(|(name, value)| (name.to_owned(), value)));
    all.extend(external::facts(settings, scope.synced_directory));
    let own = [
        ("clientcert", (&settings.certname.0).into()),
        ("clientversion", PUPPET_VERSION.into()),
        ("clientnoop", settings.noop.into()),
        ("implementation", "poppet".into()),
        ("poppet_version", env!("CARGO_PKG_VERSION").into()),
        (
            "agent_specified_environment",
            settings.is_given("environment").then_some(&settings.environment.0).into(),
        ),
    ];
    all.extend(own.map(|(name, value)| (name.to_owned(), value)));
    Value::compact(all)
}

/// A hash of what is known, or undef if nothing is.
fn known<K: Into<Value>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
    Some(Value::compact(entries)).filter(|hash| !hash.entries().is_empty()).into()
}
