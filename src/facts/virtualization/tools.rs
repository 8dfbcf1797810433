//! What virt-what, lspci and dmidecode would tell Facter, read from where they read it.
//!
//! Facter calls a machine physical if only a tool that is not installed could tell otherwise, so
//! the first two count only where they are installed.

use crate::facts::root::Root;
use crate::value::Value;

/// A DMI field, what it holds, and the platform that this gives away.
pub type Sign = (&'static str, &'static str, &'static str);

/// In virt-what's order, as Facter takes its first line.
const VIRT_WHAT: [Sign; 9] = [
    ("manufacturer", "Alibaba", "alibaba_cloud"),
    ("manufacturer", "VMware", "vmware"),
    ("manufacturer", "innotek GmbH", "virtualbox"),
    ("bios.vendor", "BHYVE", "bhyve"),
    ("bios.vendor", "Parallels", "parallels"),
    ("manufacturer", "Nutanix", "nutanix_ahv"),
    ("manufacturer", "oVirt", "ovirt"),
    ("product.name", "RHEV Hypervisor", "rhev"),
    ("manufacturer", "Xen", "xenhvm"),
];
/// For a guest that has no KVM clock: one that is emulated, or is not x86.
const VIRT_WHAT_LAST: [Sign; 3] = [
    ("product.name", "KVM", "kvm"),
    ("manufacturer", "KVM", "kvm"),
    ("manufacturer", "QEMU", "qemu"),
];
const CLOCKS: &str = "/sys/devices/system/clocksource/clocksource0/available_clocksource";

/// The start of a PCI device's vendor and device numbers.
const PCI_DEVICES: [(&str, &str); 6] = [
    ("80ee", "virtualbox"),
    ("5853", "xenhvm"),
    ("14145353", "hyperv"),
    ("15ad", "vmware"),
    ("1ab8", "parallels"),
    ("1af4", "kvm"),
];

const SMBIOS: &str = "/sys/firmware/dmi/tables/DMI";
/// By the segment at which its BIOS starts.
const VMWARE_RELEASES: [(&[u16], &str); 12] = [
    (&[0xe848], "ESXi 2.5"),
    (&[0xe7c7], "ESXi 3.0"),
    (&[0xe66c, 0xe791], "ESXi 3.5"),
    (&[0xea55, 0xea6c], "ESXi 4.0"),
    (&[0xea2e], "ESXi 4.1"),
    (&[0xe72c], "ESXi 5.0"),
    (&[0xea0c], "ESXi 5.1"),
    (&[0xea05], "ESXi 5.5"),
    (&[0xe99e, 0xe9a4], "ESXi 6.0"),
    (&[0xea58], "ESXi 6.5"),
    (&[0xea52, 0xea49], "ESXi 6.7"),
    (&[0xea5e], "Fusion 8.5"),
];

pub fn first_sign(dmi: &Value, signs: &[Sign]) -> Option<&'static str> {
    let shows = |path, sign| dmi.dig(path).as_str().is_some_and(|text| text.contains(sign));
    signs.iter().find(|(path, sign, _)| shows(path, *sign)).map(|(.., name)| *name)
}

pub fn virt_what(root: &Root, dmi: &Value) -> Option<String> {
    root.program("virt-what")?;
    if dmi.is_undef() {
        // Few machines are like this, and each architecture has its own signs.
        return platform_in(&root.ask("virt-what", &[])?).map(str::to_owned);
    }
    let has_clock = |name: &str| root.read(CLOCKS).is_some_and(|clocks| clocks.contains(name));
    let name = first_sign(dmi, &VIRT_WHAT)
        .or_else(|| has_clock("kvm-clock").then_some("kvm"))
        .or_else(|| first_sign(dmi, &VIRT_WHAT_LAST));
    name.map(str::to_owned)
}

fn platform_in(printed: &str) -> Option<&str> {
    let mut names = printed.lines().filter(|name| *name != "redhat");
    match (names.next()?, names.next()) {
        ("xen", Some("xen-hvm")) => Some("xenhvm"),
        ("xen", Some("xen-dom0")) => Some("xen0"),
        ("ibm_systemz", _) => Some("zlinux"),
        // The process's own status tells a host from a guest.
        ("linux_vserver", _) => None,
        (name, _) => Some(name),
    }
}

pub fn lspci(root: &Root) -> Option<&'static str> {
    root.program("lspci")?;
    let table = root.read("/proc/bus/pci/devices")?;
    table.lines().filter_map(|row| row.split('\t').nth(1)).find_map(|numbers| {
        PCI_DEVICES.iter().find(|(start, _)| numbers.starts_with(start)).map(|(_, name)| *name)
    })
}

pub fn virtualbox_details(root: &Root) -> Value {
    let table = root.read(SMBIOS).unwrap_or_default();
    let after = |label: &str| table.split_once(label)?.1.split('\0').next();
    Value::compact([("revision", after("vboxRev_").into()), ("version", after("vboxVer_").into())])
}

pub fn vmware_details(root: &Root) -> Value {
    // The first record is the BIOS's, of type 0.
    let version = match root.bytes(SMBIOS).as_deref() {
        Some(&[0, _, _, _, _, _, low, high, ..]) => {
            let segment = u16::from_le_bytes([low, high]);
            let release = VMWARE_RELEASES.iter().find(|(starts, _)| starts.contains(&segment));
            release.map(|(_, name)| *name)
        }
        _ => None,
    };
    Value::compact([("version", version.into())])
}
