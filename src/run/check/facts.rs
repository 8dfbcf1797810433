//! The facts that a node would lose, or see change, by switching.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::findings::FactDifference;
use crate::base::error::{Doing, Result};
use crate::facts::stand_ins::StandIn;
use crate::facts::{Layers, Scope};
use crate::process::Command;
use crate::settings::Settings;
use crate::sys;
use crate::value::{self, Value};

const RUBY_DEADLINE: Duration = Duration::from_secs(300);
/// Facts that differ from one moment or one agent to the next, by a part of their name.
const UNSTEADY: [&str; 13] = [
    "aio_agent",
    "augeas",
    "available",
    "capacity",
    "clientversion",
    "facterversion",
    "free",
    "load_averages",
    "processors.speed",
    "puppetversion",
    "ruby",
    "uptime",
    "used",
];

/// The Ruby agent is a script, while poppet under the name `puppet` is not.
pub(super) fn ruby_agent() -> Option<PathBuf> {
    sys::layout::RUBY_AGENTS.iter().map(PathBuf::from).find(|path| is_script(path))
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

pub(super) fn compare(
    settings: &Settings,
    ruby_agent: &Path,
    scratch: &Path,
    sent: &Value,
) -> Result<Vec<FactDifference>> {
    let rubys = rubys_facts(settings, ruby_agent, scratch)
        .doing(|| "Could not get the Ruby agent's facts")?;
    // A costly fact that this environment does not ship was left unsent on purpose.
    let stand_ins = StandIn::latest().collect();
    let usual = Scope::new(settings, crate::facts::Config::for_agent().into());
    let scope =
        Scope { stand_ins, external_directories: Vec::new(), knows_environment: true, ..usual };
    let all = Layers::gather(settings, &scope).stand_ins;
    let mut differences = Vec::new();
    for (name, theirs) in rubys.entries() {
        let name = name.to_string();
        let ours = match sent.get(&name) {
            Value::Undef => all.get(&name),
            value => value,
        };
        compare_fact(name, theirs, ours, &mut differences);
    }
    Ok(differences)
}

fn rubys_facts(settings: &Settings, ruby_agent: &Path, scratch: &Path) -> Result<Value> {
    let mut command = Command::new(ruby_agent)
        .args(["facts", "show", "--show-legacy", "--render-as", "json", "--no-settings_catalog"])
        .timeout(RUBY_DEADLINE);
    command = command.arg("--confdir").arg(&settings.confdir);
    command = command.arg("--vardir").arg(&settings.vardir);
    command = command.arg("--pluginfactdest").arg(scratch.join("facts.d"));
    // Any Puppet command makes its directories and resets their modes, so it gets scratch ones.
    for directory in ["--statedir", "--logdir", "--rundir", "--publicdir"] {
        command = command.arg(directory).arg(scratch);
    }
    value::from_json(&command.check()?)
}

/// Goes down to the leaves of Ruby's fact. A leaf that only poppet has is no difference.
fn compare_fact(name: String, ruby: &Value, poppet: &Value, found: &mut Vec<FactDifference>) {
    if name == "path" || UNSTEADY.iter().any(|part| name.contains(part)) {
        return;
    }
    if let (Value::Hash(entries), Value::Hash(_)) = (ruby, poppet) {
        for (key, value) in entries {
            compare_fact(format!("{name}.{key}"), value, poppet.get(&key.to_string()), found);
        }
    } else if ruby != poppet {
        found.push(FactDifference { fact: name, ruby: ruby.clone(), poppet: poppet.clone() });
    }
}
