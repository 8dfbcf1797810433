//! Where Puppet's packages put things, for root.

use std::path::{Path, PathBuf};

/// Where the Ruby agent's `puppet` script may be.
pub const RUBY_AGENTS: &[&str] =
    &["/opt/puppetlabs/bin/puppet", "/usr/bin/puppet", "/usr/local/bin/puppet"];
/// Where a Ruby with Puppet's library may be: the official packages' own, then the system's.
pub const RUBIES: &[&str] =
    &["/opt/puppetlabs/puppet/bin/ruby", "/usr/bin/ruby", "/usr/local/bin/ruby"];
/// Whether any user could make one of these directories before the agent does.
pub const IS_OPEN_TO_USERS: bool = false;

/// The one directory that holds everything. Here things are spread over /etc, /opt and /var.
pub fn single_root() -> Option<String> {
    None
}

/// The host's own external facts. A later directory overrides an earlier one.
pub fn fact_directories() -> Vec<PathBuf> {
    ["/opt/puppetlabs/facter/facts.d", "/etc/facter/facts.d", "/etc/puppetlabs/facter/facts.d"]
        .map(PathBuf::from)
        .into()
}

/// The files that may give the version of an installed Ruby agent, the likeliest first. A library
/// that is left with no Ruby is no agent.
pub fn agent_version_files() -> Vec<PathBuf> {
    if !RUBIES.iter().any(|ruby| Path::new(ruby).exists()) {
        return Vec::new();
    }
    let mut libraries: Vec<PathBuf> = [
        "/opt/puppetlabs/puppet/lib/ruby/vendor_ruby",
        "/usr/lib/ruby/vendor_ruby",
        "/usr/share/ruby/vendor_ruby",
    ]
    .map(PathBuf::from)
    .into();
    // Elsewhere there is a directory for each version of Ruby, and in it one for each gem.
    libraries.extend(newest_first("/usr/lib/ruby/vendor_ruby"));
    let mut gem_homes = vec![PathBuf::from("/usr/local/share/gems"), "/usr/share/gems".into()];
    for by_version in [
        "/var/lib/gems",
        "/usr/share/rubygems-integration",
        "/usr/lib/ruby/gems",
        "/usr/lib64/ruby/gems",
        "/usr/local/lib/ruby/gems",
    ] {
        gem_homes.extend(newest_first(by_version));
    }
    for gem in gem_homes.iter().flat_map(|home| newest_first(home.join("gems"))) {
        libraries.push(gem.join("lib"));
    }
    libraries.iter().map(|library| library.join("puppet/version.rb")).collect()
}

/// A directory's entries, by their names.
fn newest_first(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths.reverse();
    paths
}

/// Debian's Facter has a path of its own. With no Facter left, it is whichever file is there.
pub fn facter_conf() -> PathBuf {
    let [official, debians] =
        ["/etc/puppetlabs/facter/facter.conf", "/etc/facter/facter.conf"].map(Path::new);
    let is_debians = !Path::new(RUBIES[0]).exists()
        && (Path::new("/usr/lib/ruby/vendor_ruby/facter.rb").exists() || !official.exists());
    if is_debians { debians } else { official }.into()
}
