//! Where Puppet's packages put things, for root.

use std::path::PathBuf;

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
