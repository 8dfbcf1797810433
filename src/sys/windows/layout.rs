//! Where Puppet's packages put things, for an administrator.

use std::path::{Path, PathBuf};

/// The Ruby agent is not looked for here.
pub const RUBY_AGENTS: &[&str] = &[];
/// Nor is Ruby ever used.
pub const RUBIES: &[&str] = &[];
/// Any user may make directories in ProgramData: see [`super::refuse_planted`].
pub const IS_OPEN_TO_USERS: bool = true;

fn puppet_labs() -> String {
    super::machine::program_data().unwrap_or_else(|| r"C:\ProgramData".into()) + r"\PuppetLabs"
}

/// The one directory that holds everything.
pub fn single_root() -> Option<String> {
    Some(puppet_labs())
}

/// The host's own external facts.
pub fn fact_directories() -> Vec<PathBuf> {
    vec![Path::new(&puppet_labs()).join("facter").join("facts.d")]
}

/// The files that may give the version of an installed Ruby agent. OpenVox keeps Puppet's paths.
pub fn agent_version_files() -> Vec<PathBuf> {
    let programs = std::env::var_os("ProgramFiles").unwrap_or_else(|| r"C:\Program Files".into());
    vec![Path::new(&programs).join(r"Puppet Labs\Puppet\VERSION")]
}

pub fn facter_conf() -> PathBuf {
    Path::new(&puppet_labs()).join("facter").join("etc").join("facter.conf")
}
