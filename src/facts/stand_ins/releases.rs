//! The releases of each file that a stand-in reproduces, by fingerprint.
//!
//! The modules are puppetlabs' stdlib, apt, apache, haproxy, firewall and vcsrepo; Vox Pupuli's
//! archive, redis (once arioch's) and systemd (once camptocamp's); and saz's ssh. A range starts at
//! the oldest tag that was read. Debian 12 and 13 ship these files unchanged, except where noted.

use super::Behaviour::{self, *};
use super::apache::Asks;
use super::apt::Sources;
use super::firewall::Package;
use super::haproxy::Spelling;
use super::redis::Knows;
use super::ssh::{Client, Server};
use super::stdlib::Lookup;

/// Each file's newest release is its last.
#[rustfmt::skip]
pub const FILES: &[(&str, &[(&str, Behaviour)])] = &[
    ("service_provider", &[
        ("5c8c543575f7c317", ServiceProvider), // stdlib 4.25.1 to 6.6.0
        ("95a40f01d1a9c03d", ServiceProvider), // stdlib 7.0.0 to 9.7.0
    ]),
    ("package_provider", &[
        ("e141e040aabf9924", PackageProvider), // stdlib 4.25.1 to 6.6.0
        ("0eb6775fe32457b8", PackageProvider), // stdlib 7.0.0 to 8.5.0
        ("98fcde1e8487114b", PackageProvider), // stdlib 8.6.0 to 9.7.0
    ]),
    ("root_home", &[
        ("74efdea8d8c806b6", RootHome(Lookup::Getent)), // stdlib 4.25.1 to 6.6.0
        ("83ab5d999f9eab48", RootHome(Lookup::Getent)), // stdlib 7.0.0 to 8.5.0
        ("f9adf3c742b501a4", RootHome(Lookup::Library)), // stdlib 8.6.0 to 9.7.0
    ]),
    ("puppet_settings", &[
        ("52837fcb29a0091b", PuppetSettings), // stdlib 4.25.1 to 9.7.0
    ]),
    // Loaded by the file above, whose values pass through it.
    ("util/puppet_settings", &[
        ("170b3ba0d77af3fd", Nothing), // stdlib 4.25.1 to 8.6.0
        ("6807b93274264042", Nothing), // stdlib 9.0.0 to 9.7.0
    ]),
    ("pe_version", &[
        ("b711fe4f9c380bf1", PeVersion), // stdlib 4.25.1 to 6.1.0
        ("e2575d7da07aedae", PeVersion), // stdlib 6.2.0 to 6.6.0
        ("ab3012e314583750", PeVersion), // stdlib 7.0.0 to 8.6.0
        ("3f9d817db234a7b5", PeVersion), // stdlib 9.0.0 to 9.7.0
    ]),
    ("facter_dot_d", &[
        ("65504bb6bc23f3e6", Nothing), // stdlib 4.25.1 to 6.2.0
        ("3b15ee40d069cf37", Nothing), // stdlib 6.3.0 to 6.4.0
        ("6b1283f8a4c06cd5", Nothing), // stdlib 6.5.0
    ]),
    ("apt_reboot_required", &[
        ("d6003cb237bdd5db", AptRebootRequired), // apt 4.5.1 to 10.0.0
        ("370a29e6b9c9703b", AptRebootRequired), // apt 10.0.1 to 11.3.2
    ]),
    ("apt_sources", &[
        ("b566962c7ad268ec", AptSources(Sources::Lists)), // apt 9.0.0 to 9.4.0
        ("7574921f65791dda", AptSources(Sources::ListsThenDeb822)), // apt 10.0.0
        ("30529c5a6de05785", AptSources(Sources::ListsThenDeb822)), // apt 10.0.1 to 11.3.2
    ]),
    ("apt_update_last_success", &[
        ("65dc706286d4d2af", AptLastUpdate), // apt 4.5.1 to 10.0.0
        ("006ec9495bf02971", AptLastUpdate), // apt 10.0.1 to 11.3.2
    ]),
    ("apt_updates", &[
        ("ed0f5003fdc8666a", AptUpdates), // apt 4.5.1 to 6.3.0
        ("6303547c8c75c381", AptUpdates), // apt 7.0.0 to 7.4.1
        ("00c82592b9dfd7f3", AptUpdates), // apt 7.4.2 to 7.7.0
        ("163614139e277fc8", AptUpdates), // apt 7.7.1 to 9.0.0
        ("cbe89551d56abf21", AptUpdates), // apt 9.0.1 to 9.0.2
        ("476bf2a9c38735d8", AptUpdates), // apt 9.1.0 to 10.0.0
        ("826554b2769c20ce", AptUpdates), // apt 10.0.1 to 11.3.2
    ]),
    ("archive_windir", &[
        ("31172c6da5aa9a72", ArchiveWindir), // archive 3.0.0 to 7.1.0
        ("749a03a4ea1e7b9f", ArchiveWindir), // archive 8.0.0 to 8.1.0
    ]),
    ("systemd", &[
        ("a328537fef0796bc", Systemd), // systemd 1.1.1 to 2.7.0
        ("f19247a97358652a", Systemd), // systemd 4.0.0
        ("751a7f4bc8829d3c", Systemd), // systemd 3.1.0 to 9.4.0, but for 4.0.0
        ("a01a2a405d79f5c9", Systemd), // systemd 2.8.0 to 3.0.0, and 10.0.0
    ]),
    ("apache_version", &[
        ("97d8c0195408c421", Apache(Asks::ControlScript)), // apache 3.1.0
        ("152ebbb66fa73738", Apache(Asks::ControlScript)), // apache 3.2.0 to 4.1.0
        ("b5d40f6954a1bd6e", Apache(Asks::ServerFirst)), // apache 5.0.0 to 8.2.1
        ("0e887c9996b442a0", Apache(Asks::ServerFirst)), // apache 8.3.0 to 8.6.0
    ]),
    ("haproxy_version", &[
        ("5cb6849611db37e2", Haproxy(Spelling::Hyphenated)), // haproxy 2.1.0 to 6.0.1
        // Debian 12 has patched its 2.1.0 to this.
        ("00a6202c5f17e2e6", Haproxy(Spelling::Either)), // haproxy 6.0.2 to 6.4.0
        ("670baa43f5ad1618", Haproxy(Spelling::Either)), // haproxy 6.5.0 to 8.2.0
    ]),
    ("redis_server_version", &[
        ("2979ea0140358067", Redis(Knows::AnyRedis)), // redis 3.2.0 to 3.3.1
        ("8bb27402ef230d27", Redis(Knows::AnyRedis)), // redis 4.0.0 to 8.2.0
        ("2a243fe3c54f768f", Redis(Knows::AnyRedis)), // redis 8.3.0 to 8.4.0
        ("36669676172dd0c4", Redis(Knows::ModernRedis)), // redis 8.5.0 to 12.0.0
        ("df5e0c13c88c7f5e", Redis(Knows::ModernRedisAndValkey)), // redis 12.1.0 to 13.0.0
    ]),
    ("iptables_version", &[
        ("9735e86eeac72a53", Iptables), // firewall 1.12.0 to 3.6.0
        ("ce90030a18a7ee4b", Iptables), // firewall 4.0.0
        ("50736e09ddf92b44", Iptables), // firewall 4.0.1 to 8.5.0
    ]),
    ("ip6tables_version", &[
        ("edfc106edd308ec3", Ip6tables), // firewall 1.12.0 to 3.6.0
        ("622937113ca432ba", Ip6tables), // firewall 4.0.0
        ("1a8e80ed44f382bb", Ip6tables), // firewall 4.0.1 to 8.5.0
    ]),
    ("iptables_persistent_version", &[
        ("7fc5e469d908823f", IptablesPersistent(Package::OfTheRelease)), // firewall 1.12.0
        ("2fab4a4b71e9a4ff", IptablesPersistent(Package::OfTheRelease)), // firewall 1.13.0 to 2.1.0
        ("b9b02111cf4e4e8d", IptablesPersistent(Package::OfTheRelease)), // firewall 2.2.0 to 3.6.0
        ("125ef453ab4b0d2d", IptablesPersistent(Package::Netfilter)), // firewall 4.0.0
        ("25d1be4efe90317d", IptablesPersistent(Package::Netfilter)), // firewall 4.0.1 to 8.1.3
        ("17379bc774b5c50c", IptablesPersistent(Package::Netfilter)), // firewall 8.1.4 to 8.5.0
    ]),
    ("vcsrepo_svn_ver", &[
        ("818276197a61e918", Svn), // vcsrepo 2.3.0
        ("3944e51bf5eec5ec", Svn), // vcsrepo 2.4.0 to 5.0.0
        ("28f30feb8cb989c7", Svn), // vcsrepo 5.1.0 to 6.1.0
        ("408c1eec9a9c20b1", Svn), // vcsrepo 7.0.0
    ]),
    ("ssh_client_version", &[
        ("280e6cebc20b0a13", SshClient(Client::FromServer)), // ssh 2.8.1, as in Debian 12
        ("c9a8eb7fa953d75d", SshClient(Client::FullUpToSpace)), // ssh 3.0.1
        ("affe8d74fc3c10b0", SshClient(Client::FullUpToComma)), // ssh 4.0.0 to 9.0.0
        ("d39cea0c72fbd9e5", SshClient(Client::FullUpToComma)), // ssh 10.0.0 to 14.1.0
    ]),
    ("ssh_server_version", &[
        ("6e9e05fff1713e81", SshServer(Server::Unconfined)), // ssh 2.8.1, as in Debian 12
        ("4fb230ce0a27f532", SshServer(Server::FullOnly)), // ssh 3.0.1
        ("73dc16d7f19bc357", SshServer(Server::MajorIfPortable)), // ssh 4.0.0 to 9.0.0
        ("093226e48e1bd3be", SshServer(Server::MajorIfPortable)), // ssh 10.0.0 to 11.0.0
        ("185643da86556cea", SshServer(Server::MajorAlways)), // ssh 11.1.0 to 14.1.0
    ]),
];
