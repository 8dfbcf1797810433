//! The facts that a node would lose, or see change, by switching.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::findings::{FactDifference, MissingFacts};
use crate::base::error::{Doing, Result};
use crate::process::Command;
use crate::settings::Settings;
use crate::sources::FileServer;
use crate::value::{self, Value};
use crate::{facts, sys};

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

/// Reads each of these Ruby files for the facts that it adds. One whose facts were all sent, as
/// external facts perhaps, is left out.
pub(super) fn missing(
    settings: &Settings,
    server: &dyn FileServer,
    files: &[String],
    sent: &Value,
) -> Result<Vec<MissingFacts>> {
    let mut missing = Vec::new();
    for name in files {
        let file = format!("{name}.rb");
        let mut ruby = Vec::new();
        server.download(&format!("{}/facter/{file}", settings.pluginsource), None, &mut ruby)?;
        let mut facts = added_by(&String::from_utf8_lossy(&ruby));
        let is_understood = !facts.is_empty();
        facts.retain(|fact| sent.get(fact).is_undef());
        if !is_understood || !facts.is_empty() {
            missing.push(MissingFacts { file, facts });
        }
    }
    Ok(missing)
}

/// The names that follow `Facter.add` as a symbol or a string.
fn added_by(ruby: &str) -> Vec<String> {
    let mut names = Vec::new();
    for call in ruby.split("Facter.add").skip(1) {
        let argument = call.trim_start_matches(['(', ' ']);
        let Some(literal) = argument.strip_prefix([':', '"', '\'']) else { continue };
        let literal = literal.trim_start_matches(['"', '\'']);
        let end = literal.find(['"', '\'', ')', ',', ' ', '\n']).unwrap_or(literal.len());
        names.push(literal[..end].to_lowercase());
    }
    names.sort();
    names.dedup();
    names
}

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
    let ruby_files = facts::provided_files().map(str::to_owned).collect();
    let all = facts::gather(settings, &facts::Scope { ruby_files, synced_directory: scratch });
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

#[cfg(test)]
mod tests {
    #[test]
    fn fact_names_are_found_in_ruby() {
        let ruby = "Facter.add(:b) do\nFacter.add('A', type: :aggregate)\nFacter.add \"c_#{x}\" \
                    do\nFacter.add(name)\nFacter.add(:b)";
        assert_eq!(super::added_by(ruby), ["a", "b", "c_#{x}"]);
    }
}
