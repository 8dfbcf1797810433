//! The facts that `facter.conf` blocks, by Facter's rules.

use super::legacy;
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::value::Value;

/// Facter's groups, with those of their facts that Linux or Windows can have.
pub const GROUPS: [(&str, &str); 22] = [
    ("EC2", "ec2_metadata ec2_userdata"),
    ("GCE", "gce"),
    ("Xen", "xen xendomains"),
    ("augeas", "augeas augeasversion"),
    (
        "desktop management interface",
        "dmi bios_vendor bios_version bios_release_date boardassettag boardmanufacturer \
         boardproductname boardserialnumber chassisassettag manufacturer productname serialnumber \
         uuid chassistype",
    ),
    ("disks", "blockdevices disks"),
    ("file system", "mountpoints filesystems partitions"),
    ("fips", "fips_enabled"),
    ("hypervisors", "hypervisors"),
    ("id", "id gid identity"),
    ("kernel", "kernel kernelversion kernelrelease kernelmajversion"),
    ("load_average", "load_averages"),
    (
        "memory",
        "memory memoryfree memoryfree_mb memorysize memorysize_mb swapfree swapfree_mb swapsize \
         swapsize_mb",
    ),
    (
        "networking",
        "networking hostname ipaddress ipaddress6 netmask netmask6 network network6 scope6 \
         macaddress interfaces domain fqdn dhcp_servers",
    ),
    (
        "operating system",
        "os operatingsystem osfamily operatingsystemrelease operatingsystemmajrelease \
         hardwaremodel architecture lsbdistid lsbdistrelease lsbdistcodename lsbdistdescription \
         lsbmajdistrelease lsbminordistrelease lsbrelease windows_display_version \
         windows_edition_id windows_installation_type windows_product_name windows_release_id \
         system32 selinux selinux_enforced selinux_policyversion selinux_current_mode \
         selinux_config_mode selinux_config_policy",
    ),
    ("path", "path"),
    ("processor", "processors processorcount physicalprocessorcount hardwareisa"),
    (
        "ssh",
        "ssh sshdsakey sshrsakey sshecdsakey sshed25519key sshfp_dsa sshfp_rsa sshfp_ecdsa \
         sshfp_ed25519",
    ),
    ("timezone", "timezone"),
    ("uptime", "system_uptime uptime uptime_days uptime_hours uptime_seconds"),
    ("virtualization", "virtual is_virtual cloud"),
    ("ZFS", "zfs_version zfs_featurenumbers"),
];
const LEGACY: &str = "legacy";

/// The core hashes whose members Facter resolves one by one, so that each can be blocked.
const DIVISIBLE: &str = "augeas cloud dmi dmi.bios dmi.board dmi.chassis dmi.product hypervisors \
                         identity memory memory.swap memory.system networking os os.distro \
                         os.selinux os.windows processors ruby system_uptime";

/// How the legacy names begin that Facter resolves apart from the structured facts. The others go
/// with the fact that they stand for.
const INDEPENDENT: &str = "dhcp_servers interfaces ipaddress_ ipaddress6_ lsbdist lsbm macaddress_ \
                           mtu_ netmask_ netmask6_ network_ network6_ scope6_ ssh";

#[derive(Default)]
pub struct Blocklist {
    /// With each group as its members.
    names: Vec<String>,
    /// Facter takes every name for a regular expression. Few are, and compiling takes time.
    patterns: Vec<NamePattern>,
    has_legacy: bool,
}

struct NamePattern {
    whole: Pattern,
    start: Pattern,
}

fn is_found(pattern: &Pattern, name: &str) -> bool {
    pattern.is_match(name).unwrap_or(false)
}

impl Blocklist {
    /// A fact or a group. The file's own groups, a hash of lists, replace Facter's of their name.
    pub fn add(&mut self, entry: &str, own_groups: &Value) -> Result<()> {
        let own = own_groups.get(entry);
        if entry == LEGACY {
            self.has_legacy = true;
        } else if !own.is_undef() {
            for member in own.items() {
                self.add_name(&member.to_string())?;
            }
        } else if let Some((_, members)) = GROUPS.iter().find(|(group, _)| *group == entry) {
            self.names.extend(members.split(' ').map(str::to_owned));
        } else {
            self.add_name(entry)?;
        }
        Ok(())
    }

    fn add_name(&mut self, name: &str) -> Result<()> {
        if name.contains(|c| "*+?[](){}|^$\\".contains(c)) {
            let compile = |source: String| {
                Pattern::new(&source).map_err(|_| {
                    Error::unsupported(format_args!(
                        "blocking '{name}', which is not a valid regular expression"
                    ))
                })
            };
            let whole = compile(format!(r"^{name}\.|^{name}$"))?;
            self.patterns.push(NamePattern { whole, start: compile(format!("^{name}"))? });
        }
        if !name.is_empty() {
            self.names.push(name.to_owned());
        }
        Ok(())
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn has_legacy(&self) -> bool {
        self.has_legacy
    }

    /// A fact of any kind, by its name or by the part before one of its dots.
    pub fn blocks(&self, fact: &str) -> bool {
        let covers = |name: &String| {
            fact.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.names.iter().any(covers) || self.patterns.iter().any(|it| is_found(&it.whole, fact))
    }

    /// A legacy fact, by any beginning of its name.
    pub fn blocks_legacy(&self, fact: &str) -> bool {
        self.has_legacy
            || self.names.iter().any(|name| fact.starts_with(name))
            || self.patterns.iter().any(|it| is_found(&it.start, fact))
    }

    /// A file of external facts, by its whole name.
    pub fn blocks_file(&self, name: &str) -> bool {
        self.names.iter().any(|blocked| blocked == name)
    }

    /// What is left of the core facts.
    pub(super) fn prune(&self, mut core: Value) -> Value {
        self.prune_below("", &mut core);
        core
    }

    fn prune_below(&self, prefix: &str, hash: &mut Value) {
        let Value::Hash(entries) = hash else { return };
        entries.retain_mut(|(key, value)| {
            let path = format!("{prefix}{key}");
            if self.blocks(&path) {
                return false;
            }
            if value.entries().is_empty() || !DIVISIBLE.split(' ').any(|it| it == path) {
                return true;
            }
            self.prune_below(&format!("{path}."), value);
            !value.entries().is_empty()
        });
    }

    /// What is left of the legacy facts, given the core ones before and after [`Self::prune`].
    pub(super) fn legacy(&self, whole: &Value, pruned: &Value) -> Value {
        let mut facts = legacy::derive(whole);
        if whole != pruned {
            let remaining = Value::compact(legacy::derive(pruned));
            facts.retain(|(name, _)| is_independent(name) || !remaining.get(name).is_undef());
        }
        facts.retain(|(name, _)| !self.blocks_legacy(name));
        Value::compact(facts)
    }
}

fn is_independent(name: &str) -> bool {
    name.strip_prefix("processor").is_some_and(|number| number.parse::<u32>().is_ok())
        || INDEPENDENT.split(' ').any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::from_json;

    const CORE: &str = r#"{"kernel": "Linux", "kernelrelease": "6",
        "os": {"name": "Debian", "family": "Debian", "release": {"major": "13"}},
        "networking": {"hostname": "a", "interfaces": {"lo": {"ip": "::1", "mtu": 9}}}}"#;

    /// The paths and the legacy names that these entries take away.
    fn lost(entries: &[&str]) -> String {
        let own: Value = from_json(r#"{"mine": ["os.name", "kernel.+"]}"#).unwrap();
        let mut list = Blocklist::default();
        entries.iter().for_each(|entry| list.add(entry, &own).unwrap());
        let whole: Value = from_json(CORE).unwrap();
        let core = list.prune(whole.clone());
        let legacy = list.legacy(&whole, &core);
        let names = "kernel kernelrelease os os.name os.release.major networking.hostname \
                     operatingsystem osfamily hostname ipaddress_lo mtu_lo";
        let is_lost = |name: &&str| core.dig(name).is_undef() && legacy.get(name).is_undef();
        names.split(' ').filter(is_lost).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_core_fact_takes_its_aliases_along_but_not_the_other_way() {
        assert_eq!(lost(&["os.name"]), "os.name operatingsystem");
        assert_eq!(lost(&["hostname"]), "hostname");
        assert_eq!(lost(&["networking.interfaces"]), "");
        assert_eq!(lost(&["os.release.major"]), "");
    }

    #[test]
    fn groups_and_patterns_stand_for_their_facts() {
        assert_eq!(lost(&["kernel"]), "kernel kernelrelease");
        assert_eq!(lost(&["networking"]), "networking.hostname hostname ipaddress_lo");
        assert_eq!(lost(&["mine"]), "kernelrelease os.name operatingsystem");
        assert_eq!(lost(&["legacy"]), "operatingsystem osfamily hostname ipaddress_lo mtu_lo");
        assert!(Blocklist::default().add("a(", &Value::Undef).is_err());
    }
}
