//! Where the directories are by default. They are the Ruby agent's on the same host, so that poppet
//! finds its certificate and state.

use std::path::Path;

use crate::base::text;
use crate::sys;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Official,
    Debian,
    /// Anyone but root.
    Personal,
    Windows,
}

impl Layout {
    pub fn of_this_host() -> Self {
        if !sys::accounts::is_root() {
            Self::Personal
        } else if sys::layout::single_root().is_some() {
            Self::Windows
        } else if Path::new("/etc/puppet").is_dir() && !Path::new("/etc/puppetlabs/puppet").is_dir()
        {
            Self::Debian
        } else {
            Self::Official
        }
    }

    pub fn directory(self, setting: &str) -> Option<&'static str> {
        if self == Self::Windows {
            return windows_directory(setting);
        }
        let by_layout = match setting {
            "confdir" => ["/etc/puppetlabs/puppet", "/etc/puppet", "~/.puppetlabs/etc/puppet"],
            "codedir" => ["/etc/puppetlabs/code", "/etc/puppet/code", "~/.puppetlabs/etc/code"],
            "ssldir" => ["$confdir/ssl", "/var/lib/puppet/ssl", "$confdir/ssl"],
            "vardir" => [
                "/opt/puppetlabs/puppet/cache",
                "/var/cache/puppet",
                "~/.puppetlabs/opt/puppet/cache",
            ],
            "publicdir" => [
                "/opt/puppetlabs/puppet/public",
                "/var/cache/puppet/public",
                "~/.puppetlabs/opt/puppet/public",
            ],
            "rundir" => ["/var/run/puppetlabs", "/run/puppet", "~/.puppetlabs/var/run"],
            "logdir" => ["/var/log/puppetlabs/puppet", "/var/log/puppet", "~/.puppetlabs/var/log"],
            _ => return None,
        };
        Some(by_layout[self as usize])
    }
}

fn windows_directory(setting: &str) -> Option<&'static str> {
    let below = match setting {
        "confdir" => "puppet/etc",
        "codedir" => "code",
        "ssldir" => return Some("$confdir/ssl"),
        "vardir" => "puppet/cache",
        "publicdir" => "puppet/public",
        "rundir" => "puppet/var/run",
        "logdir" => "puppet/var/log",
        _ => return None,
    };
    let root = sys::layout::single_root()?;
    Some(text::intern(&format!("{}/{below}", sys::paths::with_slashes(&root))))
}
