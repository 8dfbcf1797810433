//! Where the folders are by default.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Official,
    Debian,
    /// Anyone but root.
    Personal,
}

impl Layout {
    pub fn of_this_host() -> Self {
        if !crate::sys::accounts::is_root() {
            Self::Personal
        } else if Path::new("/etc/puppet").is_dir() && !Path::new("/etc/puppetlabs/puppet").is_dir() {
            Self::Debian
        } else {
            Self::Official
        }
    }

    pub fn folder(self, setting: &str) -> Option<&'static str> {
        let by_layout = match setting {
            "confdir" => ["/etc/puppetlabs/puppet", "/etc/puppet", "~/.puppetlabs/etc/puppet"],
            "codedir" => ["/etc/puppetlabs/code", "/etc/puppet/code", "~/.puppetlabs/etc/code"],
            "ssldir" => ["$confdir/ssl", "/var/lib/puppet/ssl", "$confdir/ssl"],
            "vardir" => ["/opt/puppetlabs/puppet/cache", "/var/cache/puppet", "~/.puppetlabs/opt/puppet/cache"],
            "publicdir" => {
                ["/opt/puppetlabs/puppet/public", "/var/cache/puppet/public", "~/.puppetlabs/opt/puppet/public"]
            }
            "rundir" => ["/var/run/puppetlabs", "/run/puppet", "~/.puppetlabs/var/run"],
            "logdir" => ["/var/log/puppetlabs/puppet", "/var/log/puppet", "~/.puppetlabs/var/log"],
            _ => return None,
        };
        Some(by_layout[self as usize])
    }
}
