//! The container that the first process is in, from the signs that its manager leaves.

use crate::facts::root::{Root, field};
use crate::settings::Release;
use crate::value::Value;

pub struct Container {
    pub name: &'static str,
    /// Its entry in `hypervisors`; undef for one that has none.
    pub details: Value,
}

pub fn find(root: &Root, release: Release) -> Option<Container> {
    let groups = root.read("/proc/1/cgroup").unwrap_or_default();
    let environment = root.read("/proc/1/environ").unwrap_or_default().replace('\0', "\n");
    let after = |marker: &str| groups.split_once(marker).and_then(|(_, rest)| rest.lines().next());
    let with = |name, key: &str, detail: Option<&str>| {
        Some(Container { name, details: Value::compact([(key, detail.into())]) })
    };
    let bare = |name| Some(Container { name, details: Value::Undef });
    let lxc = || with("lxc", "name", after(":/lxc/").and_then(|path| path.split('/').next()));
    let declared = field(&environment, "container").unwrap_or_default();
    // /.dockerenv alone proves nothing: it stays in images that are later booted as machines.
    let has_docker_mounts = || {
        root.has("/.dockerenv")
            && root.read("/proc/1/mountinfo").is_some_and(|mounts| mounts.contains("/docker/"))
    };
    match declared {
        "lxc" => lxc(),
        "lxc-virtwhat" => bare("lxc-virtwhat"),
        "crio" => bare("crio"),
        "podman" => with("podman", "id", None),
        "systemd-nspawn" => with("systemd_nspawn", "id", root.read("/etc/machine-id").as_deref()),
        // Even "docker". The Facter of Puppet 7 passes over a name that it does not know.
        _ if !declared.is_empty() && release == Release::Puppet8 => bare("container_other"),
        _ if declared.starts_with("lxc") || after(":/lxc/").is_some() => lxc(),
        _ if root.has("/run/.containerenv") => with("podman", "id", None),
        _ if declared == "docker" || after("docker/").is_some() || has_docker_mounts() => {
            with("docker", "id", after("docker/"))
        }
        _ => None,
    }
}
