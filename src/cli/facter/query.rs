//! What Facter answers to some queries, before it is given a format.

use crate::facts::{Blocklist, CLOUD_FACTS};
use crate::value::Value;

/// The core facts that a host may lack. Facter knows of them, and so leaves a query for one out of
/// its answer, where it would show any other as empty.
const OPTIONAL: &str = "\
    aio_agent_version augeas augeasversion az_metadata bios_release_date bios_vendor bios_version \
    blockdevices boardassettag boardmanufacturer boardproductname boardserialnumber \
    chassisassettag chassistype cloud disks dmi dmi.bios dmi.bios.release_date dmi.bios.vendor \
    dmi.bios.version dmi.board dmi.board.asset_tag dmi.board.manufacturer dmi.board.product \
    dmi.board.serial_number dmi.chassis dmi.chassis.asset_tag dmi.chassis.type dmi.manufacturer \
    dmi.product dmi.product.name dmi.product.serial_number dmi.product.uuid dmi.product.version \
    domain ec2_metadata ec2_userdata gce hypervisors ipaddress ipaddress6 lsbdistcodename \
    lsbminordistrelease lsbrelease macaddress manufacturer memory.swap mountpoints netmask \
    netmask6 network network6 networking.dhcp networking.domain networking.ip networking.ip6 \
    networking.mac networking.mtu networking.netmask networking.netmask6 networking.network \
    networking.network6 networking.primary networking.scope6 os.distro.codename \
    os.distro.specification os.selinux.config_mode os.selinux.config_policy \
    os.selinux.current_mode os.selinux.enforced os.selinux.policy_version partitions \
    processors.speed productname productversion ruby rubyplatform rubysitedir rubyversion scope6 \
    selinux_config_mode selinux_config_policy selinux_current_mode selinux_enforced \
    selinux_policyversion serialnumber ssh sshdsakey sshecdsakey sshed25519key sshfp_dsa \
    sshfp_ecdsa sshfp_ed25519 sshfp_rsa sshrsakey swapfree swapfree_mb swapsize swapsize_mb uuid \
    xen xendomains";

/// The core facts that may wait for a network or a program, besides those of a cloud.
const COSTLY: [&str; 2] = ["augeas", "mountpoints"];

pub enum Shown {
    /// There was no query.
    All(Value),
    /// A hash of each query and its value, which may be undef.
    Queried(Value),
}

pub struct Answer {
    pub shown: Shown,
    /// The queries that begin with the name of no fact.
    pub unknown: Vec<String>,
}

impl Answer {
    pub fn find(mut facts: Value, queries: &[String], blocklist: &Blocklist) -> Self {
        facts.sort_keys();
        if queries.is_empty() {
            return Self { shown: Shown::All(facts), unknown: Vec::new() };
        }
        let (mut found, mut unknown) = (Vec::new(), Vec::new());
        for query in queries {
            let query = query.trim_end_matches('.');
            let value = match facts.get(query) {
                Value::Undef => facts.dig(query),
                whole => whole,
            };
            if value.is_undef() && is_lacked(&facts, query) && !blocklist.blocks(query) {
                continue;
            }
            if value.is_undef() && facts.get(query.split('.').next().unwrap_or("")).is_undef() {
                unknown.push(query.to_owned());
            }
            found.push((query, value.clone()));
        }
        Self { shown: Shown::Queried(Value::hash(found)), unknown }
    }
}

fn is_lacked(facts: &Value, query: &str) -> bool {
    OPTIONAL.split(' ').any(|name| {
        let rest = query.strip_prefix(name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            && facts.dig(name).is_undef()
    })
}

pub fn costly_and_unasked(queries: &[String]) -> impl Iterator<Item = &'static str> {
    let is_asked = |fact: &str| queries.is_empty() || queries.iter().any(|it| it.starts_with(fact));
    COSTLY.into_iter().chain(CLOUD_FACTS).filter(move |fact| !is_asked(fact))
}

/// Whether a file of Ruby facts may have what is asked for. Its facts begin as its name does.
pub fn may_concern(queries: &[String], file: &str) -> bool {
    let first_word = file.split('_').next();
    queries.is_empty() || queries.iter().any(|query| query.split(['_', '.']).next() == first_word)
}
