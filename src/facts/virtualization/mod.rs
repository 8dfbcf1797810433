//! `virtual`, `is_virtual`, `hypervisors` and `xen`, from the signs that each platform leaves, in
//! Facter's order. A container comes before the machine under it.

mod container;
#[cfg(test)]
mod tests;
mod tools;

use tools::{Sign, first_sign};

use super::root::{Root, field};
use super::{Facts, known};
use crate::settings::Release;
use crate::value::Value;

const BY_DMI: [Sign; 12] = [
    ("bios.vendor", "Amazon EC2", "kvm"),
    ("product.name", "VMware", "vmware"),
    ("product.name", "VirtualBox", "virtualbox"),
    ("product.name", "Parallels", "parallels"),
    ("product.name", "KVM", "kvm"),
    ("product.name", "Virtual Machine", "hyperv"),
    ("product.name", "RHEV Hypervisor", "rhev"),
    ("product.name", "oVirt Node", "ovirt"),
    ("product.name", "HVM domU", "xenhvm"),
    ("product.name", "Bochs", "bochs"),
    ("product.name", "OpenBSD", "vmm"),
    ("product.name", "BHYVE", "bhyve"),
];
/// Facter needs virt-what or lspci to see these, and else calls them physical.
const ALSO_BY_DMI: [Sign; 3] = [
    ("product.name", "OpenStack", "kvm"),
    ("manufacturer", "QEMU", "kvm"),
    ("bios.vendor", "SeaBIOS", "kvm"),
];
const HOSTS: [&str; 4] = ["physical", "xen0", "openvzhn", "vserver_host"];

/// What each of Facter's sources says.
struct Evidence<'a> {
    root: &'a Root,
    dmi: &'a Value,
    virt_what: Option<&'a str>,
    lspci: Option<&'a str>,
    by_dmi: Option<&'a str>,
    xen: Option<&'a str>,
    /// Zero on the host.
    openvz_id: Option<i64>,
    vserver_id: Option<&'a str>,
}

pub fn facts(root: &Root, dmi: &Value, release: Release) -> Facts {
    let status = root.read("/proc/self/status").unwrap_or_default();
    let is_openvz = !root.list("/proc/vz").is_empty() && !root.has("/proc/lve/list");
    let virt_what = tools::virt_what(root, dmi);
    let evidence = Evidence {
        root,
        dmi,
        virt_what: virt_what.as_deref(),
        lspci: tools::lspci(root),
        by_dmi: first_sign(dmi, &BY_DMI),
        xen: xen_role(root),
        openvz_id: field(&status, "envID").filter(|_| is_openvz).and_then(|id| id.parse().ok()),
        vserver_id: field(&status, "s_context").or(field(&status, "VxID")),
    };
    let container = container::find(root, release);
    let machine = evidence.machine();
    let name = container.as_ref().map_or(machine, |container| container.name);
    let mut hypervisors = evidence.hypervisors(machine);
    hypervisors.splice(0..0, container.map(|container| (container.name, container.details)));
    let is_control_domain = evidence.virt_what.or(evidence.xen) == Some("xen0");
    vec![
        ("virtual", name.into()),
        ("is_virtual", (!HOSTS.contains(&name)).into()),
        ("hypervisors", known(hypervisors)),
        ("xen", is_control_domain.then(|| xen_domains(root)).into()),
    ]
}

fn xen_role(root: &Root) -> Option<&'static str> {
    if root.has("/dev/xen/evtchn") {
        return Some("xen0");
    }
    // EC2 links that name to the NVMe disks of its KVM machines.
    let has_disk = root.has("/dev/xvda1") && !root.path("/dev/xvda1").is_symlink();
    (root.has("/proc/xen") || has_disk).then_some("xenu")
}

fn xen_domains(root: &Root) -> Value {
    let table = root.ask("xl", &["list"]).or_else(|| root.ask("xm", &["list"])).unwrap_or_default();
    let names = table.lines().skip(1).filter_map(|row| row.split_whitespace().next());
    Value::hash([("domains", Value::array(names.filter(|name| *name != "Domain-0")))])
}

impl<'a> Evidence<'a> {
    fn machine(&self) -> &'a str {
        let is_illumos = self.root.read("/proc/version").is_some_and(|it| it.contains("BrandZ"));
        let in_order = [
            first_sign(self.dmi, &[("bios.vendor", "Google", "gce")]),
            is_illumos.then_some("illumos-lx"),
            self.virt_what,
            self.openvz_id.map(|id| if id == 0 { "openvzhn" } else { "openvzve" }),
            self.vserver_id.map(|id| if id == "0" { "vserver_host" } else { "vserver" }),
            self.xen,
            self.by_dmi,
            self.lspci,
            first_sign(self.dmi, &ALSO_BY_DMI),
        ];
        in_order.into_iter().flatten().next().unwrap_or("physical")
    }

    /// There may be several, as each is judged by itself.
    fn hypervisors(&self, machine: &'a str) -> Vec<(&'a str, Value)> {
        let maker = self.dmi.get("manufacturer").as_str().unwrap_or_default();
        let is_seen = |name| [self.virt_what, self.lspci, self.by_dmi].contains(&Some(name));
        let nothing = || Value::Hash(Vec::new());
        let mut found = Vec::new();
        if let Some(id) = self.openvz_id {
            found.push(("openvz", Value::hash([("host", (id == 0).into()), ("id", id.into())])));
        }
        if machine == "hyperv" || maker.contains("Microsoft") {
            found.push(("hyperv", nothing()));
        }
        let is_kvm = is_seen("kvm")
            || matches!(machine, "gce" | "rhev" | "ovirt")
            || first_sign(self.dmi, &ALSO_BY_DMI).is_some();
        // These two offer KVM's devices.
        if is_kvm && !matches!(self.by_dmi, Some("virtualbox" | "parallels")) {
            let maker = maker.to_lowercase();
            let cloud =
                ["google", "openstack", "amazon"].into_iter().find(|it| maker.starts_with(it));
            found.push(("kvm", Value::hash(cloud.map(|cloud| (cloud, true.into())))));
        }
        if is_seen("virtualbox") {
            found.push(("virtualbox", tools::virtualbox_details(self.root)));
        }
        if is_seen("vmware") || maker == "VMware, Inc." {
            found.push(("vmware", tools::vmware_details(self.root)));
        }
        if machine.starts_with("xen") {
            let is_privileged = self.xen == Some("xen0")
                || self.root.read("/proc/xen/capabilities").as_deref() == Some("control_d");
            let context = if is_seen("xenhvm") { "hvm" } else { "pv" };
            let details = [("context", context.into()), ("privileged", is_privileged.into())];
            found.push(("xen", Value::hash(details)));
        }
        if matches!(machine, "parallels" | "bochs" | "vmm" | "bhyve") {
            found.push((machine, nothing()));
        }
        found
    }
}
