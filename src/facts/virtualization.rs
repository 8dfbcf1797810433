//! `virtual`, `is_virtual` and `hypervisors`, from the signs that each platform leaves. A container
//! comes before the machine under it.

use super::root::{Root, field};
use super::{Facts, known};
use crate::value::Value;

/// A DMI field, what it holds, and the platform that this gives away.
const SIGNS: [(&str, &str, &str); 16] = [
    ("bios.vendor", "Google", "gce"),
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
    ("product.name", "OpenStack", "kvm"),
    ("manufacturer", "QEMU", "kvm"),
    ("bios.vendor", "SeaBIOS", "kvm"),
];

fn container(root: &Root) -> Option<(&'static str, Value)> {
    let groups = root.read("/proc/1/cgroup").unwrap_or_default();
    let environment = root.read("/proc/1/environ").unwrap_or_default().replace('\0', "\n");
    let after = |marker: &str| groups.split_once(marker).and_then(|(_, rest)| rest.lines().next());
    let declared = field(&environment, "container").unwrap_or_default();
    // /.dockerenv alone proves nothing: it stays in images that are later booted as machines.
    let has_docker_mounts = || {
        root.has("/.dockerenv")
            && root.read("/proc/1/mountinfo").is_some_and(|mounts| mounts.contains("/docker/"))
    };
    let (name, key, detail): (_, _, Value) = match declared {
        "systemd-nspawn" => ("systemd_nspawn", "id", root.read("/etc/machine-id").into()),
        _ if declared.starts_with("lxc") || after(":/lxc/").is_some() => {
            ("lxc", "name", after(":/lxc/").and_then(|path| path.split('/').next()).into())
        }
        _ if declared == "podman" || root.has("/run/.containerenv") => {
            ("podman", "id", Value::Undef)
        }
        _ if declared == "docker" || after("docker/").is_some() || has_docker_mounts() => {
            ("docker", "id", after("docker/").into())
        }
        _ if root.has("/proc/vz") && !root.has("/proc/lve/list") => {
            let id = field(&root.read("/proc/self/status")?, "envID")?.parse::<i64>().ok()?;
            return Some((
                if id == 0 { "openvzhn" } else { "openvzve" },
                Value::hash([("host", (id == 0).into()), ("id", id.into())]),
            ));
        }
        _ => return None,
    };
    Some((name, Value::compact([(key, detail)])))
}

pub fn facts(root: &Root, dmi: &Value) -> Facts {
    let is_control_domain =
        root.read("/proc/xen/capabilities").is_some_and(|text| text.contains("control_d"));
    let by_dmi = SIGNS
        .iter()
        .find(|(path, sign, _)| dmi.dig(path).to_string().contains(sign))
        .map(|(.., name)| *name);
    let machine = match by_dmi {
        _ if is_control_domain => Some("xen0"),
        None if root.has("/proc/xen") => Some("xenu"),
        named => named,
    };
    let maker = dmi.get("manufacturer").to_string().to_lowercase();
    let hypervisor = machine.map(|name| match name {
        "xen0" | "xenu" | "xenhvm" => (
            "xen",
            Value::hash([
                ("context", if name == "xenhvm" { "hvm" } else { "pv" }.into()),
                ("privileged", is_control_domain.into()),
            ]),
        ),
        "kvm" | "gce" | "rhev" | "ovirt" => (
            "kvm",
            Value::hash(
                ["google", "openstack", "amazon"]
                    .into_iter()
                    .filter(|cloud| maker.starts_with(cloud))
                    .map(|cloud| (cloud, true.into())),
            ),
        ),
        other => (other, Value::Hash(Vec::new())),
    });
    let container = container(root);
    let name = container.as_ref().map(|(name, _)| *name).or(machine).unwrap_or("physical");
    let container = container
        .map(|(name, details)| (if name.starts_with("openvz") { "openvz" } else { name }, details));
    vec![
        ("virtual", name.into()),
        ("is_virtual", (!matches!(name, "physical" | "xen0" | "openvzhn")).into()),
        ("hypervisors", known(container.into_iter().chain(hypervisor))),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_comes_before_the_machine_under_it() {
        let root = Root::fixture("server");
        let facts = Value::hash(facts(&root, &super::super::hardware::dmi(&root)));
        assert_eq!(
            facts.to_string(),
            "{'virtual' => 'docker', 'is_virtual' => true, 'hypervisors' => {'docker' => {'id' => \
             'abc123'}, 'kvm' => {}}}"
        );
    }
}
