//! Stand-ins for the Ruby fact files of common modules, so that a run need not start Ruby for them.
//!
//! A file's name does not say what it defines, and releases of one file give different values. So a
//! stand-in is found by the file's name and its [`fingerprint`] together, and behaves as that
//! release does under Facter 4, faults and all. Any other file is left to Ruby.
//!
//! # Adding a release
//!
//! 1. Take its fingerprint. For a file with Unix line ends and no byte order mark, that is
//!    `sed -E 's/^\s+|\s+$//g; /^(#|$)/d' FILE | head -c -1 | sha256sum | head -c 16`.
//! 2. Read it against the release before it. If any value can differ, give the file's `Behaviour` a
//!    new variant. If that cannot be reproduced exactly, stop: the release belongs to Ruby.
//! 3. Add a row to the file's list in `releases.rs`, where the newest is last.

mod apache;
mod apt;
mod archive;
mod fingerprint;
mod firewall;
mod haproxy;
pub(super) mod host;
mod providers;
mod redis;
mod releases;
mod ssh;
mod stdlib;
mod systemd;
#[cfg(test)]
mod testing;
mod vcsrepo;

pub use fingerprint::fingerprint;
use host::Host;
use releases::FILES;

use super::Facts;
use super::root::Root;
use crate::settings::Settings;
use crate::value::Value;

/// What a release of a file does. Releases that differ only in style share one.
#[derive(Clone, Copy)]
enum Behaviour {
    /// It defines no fact under Facter 4.
    Nothing,
    ServiceProvider,
    PackageProvider,
    RootHome(stdlib::Lookup),
    PuppetSettings,
    PeVersion,
    AptRebootRequired,
    AptLastUpdate,
    AptSources(apt::Sources),
    AptUpdates,
    ArchiveWindir,
    Systemd,
    Apache(apache::Asks),
    Haproxy(haproxy::Spelling),
    Redis(redis::Knows),
    Iptables,
    Ip6tables,
    IptablesPersistent(firewall::Package),
    Svn,
    SshClient(ssh::Client),
    SshServer(ssh::Server),
}

/// One release of one file.
#[derive(Clone, Copy)]
pub struct StandIn {
    file: &'static str,
    behaviour: Behaviour,
}

impl StandIn {
    /// `file` is the path below `lib/facter`, without `.rb`.
    pub fn find(file: &str, fingerprint: &str) -> Option<Self> {
        let &(file, releases) = FILES.iter().find(|(known, _)| *known == file)?;
        let &(_, behaviour) = releases.iter().find(|(known, _)| *known == fingerprint)?;
        Some(Self { file, behaviour })
    }

    /// The newest release of each file.
    pub fn latest() -> impl Iterator<Item = Self> {
        FILES
            .iter()
            .filter_map(|&(file, releases)| Some(Self { file, behaviour: releases.last()?.1 }))
    }

    pub fn file(self) -> &'static str {
        self.file
    }

    /// Another file whose code it runs or whose fact it reads, and which must be a known one too.
    pub fn relies_on(self) -> Option<&'static str> {
        match self.behaviour {
            Behaviour::PuppetSettings => Some("util/puppet_settings"),
            Behaviour::Systemd => Some("service_provider"),
            _ => None,
        }
    }

    /// The facts of other files that it takes to be as usual.
    pub fn assumes(self) -> &'static [&'static str] {
        match self.behaviour {
            Behaviour::Systemd => &["service_provider"],
            Behaviour::PeVersion => &["pe_build"],
            _ => &[],
        }
    }

    /// Whether it starts a process, on a host that has the program.
    pub fn is_costly(self) -> bool {
        match self.behaviour {
            Behaviour::Nothing
            | Behaviour::ServiceProvider
            | Behaviour::PackageProvider
            | Behaviour::RootHome(_)
            | Behaviour::PuppetSettings
            | Behaviour::PeVersion
            | Behaviour::AptRebootRequired
            | Behaviour::AptLastUpdate
            | Behaviour::AptSources(_)
            | Behaviour::ArchiveWindir => false,
            Behaviour::AptUpdates
            | Behaviour::Systemd
            | Behaviour::Apache(_)
            | Behaviour::Haproxy(_)
            | Behaviour::Redis(_)
            | Behaviour::Iptables
            | Behaviour::Ip6tables
            | Behaviour::IptablesPersistent(_)
            | Behaviour::Svn
            | Behaviour::SshClient(_)
            | Behaviour::SshServer(_) => true,
        }
    }

    fn facts(self, settings: &Settings, host: &Host) -> Facts {
        let one = |name, value: Value| vec![(name, value)];
        match self.behaviour {
            Behaviour::Nothing => Vec::new(),
            Behaviour::ServiceProvider => one("service_provider", providers::service(host).into()),
            Behaviour::PackageProvider => one("package_provider", providers::package(host).into()),
            Behaviour::RootHome(lookup) => one("root_home", stdlib::root_home(host, lookup).into()),
            Behaviour::PuppetSettings => stdlib::puppet_settings(settings),
            // Only a server of Puppet Enterprise has a build number for the other facts to split.
            Behaviour::PeVersion => one("is_pe", false.into()),
            Behaviour::AptRebootRequired => {
                one("apt_reboot_required", apt::needs_reboot(host).into())
            }
            Behaviour::AptLastUpdate => {
                one("apt_update_last_success", apt::last_update(host).into())
            }
            Behaviour::AptSources(kinds) => one("apt_sources", apt::sources(host, kinds).into()),
            Behaviour::AptUpdates => apt::updates(host),
            Behaviour::ArchiveWindir => one("archive_windir", archive::windir(host).into()),
            Behaviour::Systemd => systemd::facts(host),
            Behaviour::Apache(asks) => one("apache_version", apache::version(host, asks).into()),
            Behaviour::Haproxy(name) => one("haproxy_version", haproxy::version(name).into()),
            Behaviour::Redis(knows) => one("redis_server_version", redis::version(knows).into()),
            Behaviour::Iptables => {
                one("iptables_version", firewall::version(host, "iptables").into())
            }
            Behaviour::Ip6tables => {
                one("ip6tables_version", firewall::version(host, "ip6tables").into())
            }
            Behaviour::IptablesPersistent(package) => {
                one("iptables_persistent_version", firewall::persistent(host, package).into())
            }
            Behaviour::Svn => one("vcsrepo_svn_ver", vcsrepo::svn_version().into()),
            Behaviour::SshClient(release) => ssh::client(host, release),
            Behaviour::SshServer(release) => ssh::server(host, release),
        }
    }
}

/// The facts that these releases of these files give on this host, and no others.
pub(super) fn facts(settings: &Settings, core: &Value, stand_ins: &[StandIn]) -> Facts {
    let host = Host { root: Root::at("/"), core };
    let all = stand_ins.iter().flat_map(|stand_in| stand_in.facts(settings, &host));
    all.filter(|(_, value)| !value.is_undef()).collect()
}

/// The facts that need no process, as the latest releases give them.
pub(super) fn without_environment(settings: &Settings, core: &Value) -> Facts {
    let cheap: Vec<_> = StandIn::latest().filter(|stand_in| !stand_in.is_costly()).collect();
    let mut facts = facts(settings, core, &cheap);
    // Its file is costly only for its other facts.
    let is_systemd = systemd::is_in_use(&Host { root: Root::at("/"), core });
    facts.extend(is_systemd.map(|it| ("systemd", it.into())));
    facts
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_stand_in_needs_both_its_name_and_its_fingerprint() {
        assert_eq!(StandIn::find("systemd", "a01a2a405d79f5c9").unwrap().file(), "systemd");
        assert!(StandIn::find("systemd", &fingerprint(b"Facter.add(:systemd) {}")).is_none());
        assert!(StandIn::find("apt_sources", "a01a2a405d79f5c9").is_none());
    }

    #[test]
    fn every_row_can_be_found() {
        let mut seen = BTreeSet::new();
        for (file, releases) in FILES {
            assert!(seen.insert(file), "{file} is there twice");
            for (print, _) in *releases {
                let digits = print.bytes().filter(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
                assert!(print.len() == 16 && digits.count() == 16, "{print} is malformed");
                assert!(seen.insert(print), "{print} is there twice");
            }
        }
        assert_eq!(StandIn::latest().count(), FILES.len());
    }
}
