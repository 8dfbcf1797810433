//! The flat names that older manifests use, all taken from the structured facts.

use super::system::SSH_KEYS;
use crate::value::Value;

/// `name=path`.
const ALIASES: &str = "\
     architecture=os.architecture hardwaremodel=os.hardware operatingsystem=os.name \
     osfamily=os.family operatingsystemrelease=os.release.full \
     operatingsystemmajrelease=os.release.major lsbdistid=os.distro.id \
     lsbdistcodename=os.distro.codename lsbdistdescription=os.distro.description \
     lsbdistrelease=os.distro.release.full lsbmajdistrelease=os.distro.release.major \
     lsbminordistrelease=os.distro.release.minor lsbrelease=os.distro.specification \
     selinux=os.selinux.enabled \
     selinux_config_mode=os.selinux.config_mode selinux_config_policy=os.selinux.config_policy \
     selinux_current_mode=os.selinux.current_mode selinux_enforced=os.selinux.enforced \
     selinux_policyversion=os.selinux.policy_version id=identity.user gid=identity.group \
     hardwareisa=processors.isa processorcount=processors.count \
     physicalprocessorcount=processors.physicalcount memorysize=memory.system.total \
     memoryfree=memory.system.available swapsize=memory.swap.total swapfree=memory.swap.available \
     uptime=system_uptime.uptime uptime_days=system_uptime.days uptime_hours=system_uptime.hours \
     uptime_seconds=system_uptime.seconds fqdn=networking.fqdn hostname=networking.hostname \
     domain=networking.domain bios_release_date=dmi.bios.release_date bios_vendor=dmi.bios.vendor \
     bios_version=dmi.bios.version boardassettag=dmi.board.asset_tag \
     boardmanufacturer=dmi.board.manufacturer boardproductname=dmi.board.product \
     boardserialnumber=dmi.board.serial_number chassisassettag=dmi.chassis.asset_tag \
     chassistype=dmi.chassis.type manufacturer=dmi.manufacturer productname=dmi.product.name \
     serialnumber=dmi.product.serial_number uuid=dmi.product.uuid augeasversion=augeas.version \
     rubyplatform=ruby.platform rubysitedir=ruby.sitedir rubyversion=ruby.version";
const ON_WINDOWS: &str = "\
     system32=os.windows.system32 windows_display_version=os.windows.display_version \
     windows_edition_id=os.windows.edition_id \
     windows_installation_type=os.windows.installation_type \
     windows_product_name=os.windows.product_name windows_release_id=os.windows.release_id";
/// Each stands for the primary interface, and with `_NAME` for any.
const NETWORK: &str = "ipaddress=ip ipaddress6=ip6 macaddress=mac netmask=netmask \
                       netmask6=netmask6 network=network network6=network6 scope6=scope6";
const MEBIBYTES: &str = "memorysize_mb=system.total_bytes memoryfree_mb=system.available_bytes \
                         swapsize_mb=swap.total_bytes swapfree_mb=swap.available_bytes";

fn pairs(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.split_whitespace().filter_map(|pair| pair.split_once('='))
}

fn names(hash: &Value) -> Value {
    Some(hash.entries().iter().map(|(name, _)| name.to_string()).collect::<Vec<_>>().join(","))
        .filter(|names| !names.is_empty())
        .into()
}

pub fn derive(core: &Value) -> Vec<(String, Value)> {
    let mut facts = Vec::new();
    let mut add = |name: String, value: &Value| facts.push((name, value.clone()));
    let (networking, interfaces) = (core.get("networking"), core.dig("networking.interfaces"));
    let is_oracle = core.dig("os.distro.id").as_str() == Some("Ol");
    for (name, path) in pairs(ALIASES) {
        match name {
            // These are lsb_release's, which goes by /etc/oracle-release.
            "lsbdistid" if is_oracle => add(name.into(), &"OracleServer".into()),
            "lsbdistdescription" if is_oracle => {
                let banner = format!("Oracle Linux Server release {}", core.dig("os.release.full"));
                add(name.into(), &banner.into());
            }
            _ => add(name.into(), core.dig(path)),
        }
    }
    if let Value::Array(domains) = core.dig("xen.domains") {
        let names: Vec<_> = domains.iter().filter_map(Value::as_str).collect();
        add("xendomains".into(), &names.join(",").into());
    }
    if !core.dig("os.windows").is_undef() {
        for (name, path) in pairs(ON_WINDOWS) {
            add(name.into(), core.dig(path));
        }
    }
    for (name, key) in pairs(NETWORK) {
        add(name.into(), networking.get(key));
    }
    for (name, path) in pairs(MEBIBYTES) {
        let bytes = core.get("memory").dig(path).as_float();
        add(name.into(), &bytes.map(|bytes| bytes / 1_048_576.0).into());
    }

    add("interfaces".into(), &names(interfaces));
    for (interface, details) in interfaces.entries() {
        for (name, key) in pairs(NETWORK).chain([("mtu", "mtu")]) {
            add(format!("{name}_{interface}"), details.get(key));
        }
    }
    let servers = interfaces
        .entries()
        .iter()
        .map(|(name, details)| (name.clone(), details.get("dhcp").clone()));
    add(
        "dhcp_servers".into(),
        &Value::compact(
            servers.chain([("system".into(), networking.get("dhcp").to_string().into())]),
        ),
    );

    add("blockdevices".into(), &names(core.get("disks")));
    for (disk, details) in core.get("disks").entries() {
        for (name, key) in pairs("size=size_bytes model=model vendor=vendor") {
            add(format!("blockdevice_{disk}_{name}"), details.get(key));
        }
    }
    for (number, model) in core.dig("processors.models").items().iter().enumerate() {
        add(format!("processor{number}"), model);
    }
    for kind in SSH_KEYS {
        let key = core.get("ssh").get(kind);
        if key.is_undef() {
            continue;
        }
        add(format!("ssh{kind}key"), key.get("key"));
        add(
            format!("sshfp_{kind}"),
            &format!("{}\n{}", key.dig("fingerprints.sha1"), key.dig("fingerprints.sha256")).into(),
        );
    }
    facts
}
