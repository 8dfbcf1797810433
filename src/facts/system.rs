//! The kernel, uptime, identity, time zone and SSH host keys.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::root::Root;
use super::{Facts, known};
use crate::base::digest::Algorithm;
use crate::base::time::Timestamp;
use crate::sys::host::Uname;
use crate::sys::{accounts, clock};
use crate::value::Value;

/// In the order of their SSHFP numbers, from 1.
pub const SSH_KEYS: [&str; 4] = ["rsa", "dsa", "ecdsa", "ed25519"];

pub fn facts(root: &Root, uname: &Uname) -> Facts {
    let numbers = uname.release.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty());
    let loads = root.read("/proc/loadavg").unwrap_or_default();
    let loads = ["1m", "5m", "15m"]
        .into_iter()
        .zip(loads.split(' ').map(|load| load.parse::<f64>().ok().into()));
    let mut facts = vec![
        ("kernel", (&uname.system).into()),
        ("kernelrelease", (&uname.release).into()),
        ("kernelversion", numbers.take(3).collect::<Vec<_>>().join(".").into()),
        ("kernelmajversion", uname.release.split('.').take(2).collect::<Vec<_>>().join(".").into()),
        ("fips_enabled", (root.number("/proc/sys/crypto/fips_enabled") == Some(1)).into()),
        ("identity", identity(root)),
        ("load_averages", known(loads)),
        (
            "ssh",
            known(
                (1..)
                    .zip(SSH_KEYS)
                    .map(|(number, kind)| (kind, host_key(root, kind, number).into())),
            ),
        ),
        ("system_uptime", seconds_up(root).map(uptime).into()),
    ];
    facts.extend(surroundings());
    facts.extend(super::zfs::facts(root));
    facts
}

/// A Docker container's is that of its first process.
fn seconds_up(root: &Root) -> Option<u64> {
    const TICKS_A_SECOND: u64 = 100;
    let machine: u64 = root.read("/proc/uptime")?.split('.').next()?.parse().ok()?;
    let container_start = || {
        root.read("/proc/1/cgroup").filter(|groups| groups.contains("docker/"))?;
        let status = root.read("/proc/1/stat")?;
        status.rsplit_once(") ")?.1.split(' ').nth(19)?.parse::<u64>().ok()
    };
    Some(machine.saturating_sub(container_start().unwrap_or(0) / TICKS_A_SECOND))
}

pub fn surroundings() -> Facts {
    vec![
        ("path", crate::settings::path::current().to_string_lossy().as_ref().into()),
        ("timezone", clock::zone(Timestamp::now().seconds).name.into()),
    ]
}

/// The fields of the line with this id in /etc/passwd or /etc/group.
pub fn account(root: &Root, file: &str, id: u32) -> Vec<String> {
    let table = root.read(file).unwrap_or_default();
    let line = table.lines().find(|line| line.split(':').nth(2) == Some(&id.to_string()));
    line.into_iter().flat_map(|line| line.split(':')).map(str::to_owned).collect()
}

fn identity(root: &Root) -> Value {
    let (uid, gid) = (accounts::effective_uid(), accounts::effective_gid());
    let name = |file: &str, id: u32| {
        account(root, file, id).into_iter().next().or((id == 0).then(|| "root".into())).into()
    };
    known([
        ("gid", gid.into()),
        ("group", name("/etc/group", gid)),
        ("privileged", (uid == 0).into()),
        ("uid", uid.into()),
        ("user", name("/etc/passwd", uid)),
    ])
}

pub fn uptime(seconds: u64) -> Value {
    let (hours, days) = (seconds / 3600, seconds / 86_400);
    let words = match days {
        0 => format!("{hours}:{:02} hours", seconds / 60 % 60),
        1 => "1 day".into(),
        _ => format!("{days} days"),
    };
    known([
        ("days", days.into()),
        ("hours", hours.into()),
        ("seconds", seconds.into()),
        ("uptime", words.into()),
    ])
}

fn host_key(root: &Root, kind: &str, number: u8) -> Option<Value> {
    let directories = ["/etc/ssh", "/usr/local/etc/ssh", "/etc", "/usr/local/etc", "/etc/opt/ssh"];
    let line = directories
        .iter()
        .find_map(|directory| root.read(&format!("{directory}/ssh_host_{kind}_key.pub")))?;
    let mut words = line.split_whitespace();
    let (key_type, key) = words.next().zip(words.next())?;
    let bytes = BASE64_STANDARD.decode(key).ok()?;
    let records = (1..).zip([Algorithm::Sha1, Algorithm::Sha256]).map(|(digest, it)| {
        (it.name(), format!("SSHFP {number} {digest} {}", it.of(&bytes)).into())
    });
    Some(known([("fingerprints", known(records)), ("key", key.into()), ("type", key_type.into())]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::testing::Sample;

    #[test]
    fn a_host_key_has_its_sshfp_records() {
        let key = host_key(&Root::fixture("server"), "ed25519", 4).unwrap();
        assert_eq!(
            key.dig("fingerprints.sha1").to_string(),
            "SSHFP 4 1 a9993e364706816aba3e25717850c26c9cd0d89d"
        );
    }

    #[test]
    fn a_kernel_with_two_numbers_is_split_as_facter_splits_it() {
        let uname = Uname { release: "6.12+bpo-amd64".into(), ..crate::facts::testing::uname() };
        let found = Value::hash(facts(&Root::fixture("missing"), &uname));
        assert_eq!(found.get("kernelversion").to_string(), "6.12.64");
        assert_eq!(found.get("kernelmajversion").to_string(), "6.12+bpo-amd64");
    }

    #[test]
    fn a_docker_container_is_as_old_as_its_first_process() {
        let files = "/proc/uptime|1000.52 1.0
                     /proc/1/stat|1 (a b) S 0 1 1 0 -1 4 9 9 0 0 1 1 1 1 20 0 1 0 90000 5 6\n";
        assert_eq!(seconds_up(&Sample::new(files).root), Some(1000));
        let contained = Sample::new(&format!("{files}/proc/1/cgroup|1:cpu:/docker/abc"));
        assert_eq!(seconds_up(&contained.root), Some(100));
    }
}
