//! Disks, partitions, mount points and file systems, from /sys, /proc and udev's records. A mount
//! that may be across a network is asked for its size under a deadline.

use std::path::Path;
use std::time::{Duration, Instant};

use super::root::{Root, field};
use super::{Facts, known, units};
use crate::log;
use crate::sys::interfaces::{self, Space};
use crate::sys::wait;
use crate::value::Value;

/// These answer at once. Any other may be across a dead network.
const LOCAL: &str = "ext2 ext3 ext4 xfs btrfs zfs f2fs vfat squashfs erofs ubifs jffs2 overlay \
                     tmpfs devtmpfs devpts ramfs mqueue hugetlbfs nsfs";
const EACH_MOUNT: Duration = Duration::from_secs(2);
const ALL_MOUNTS: Duration = Duration::from_secs(10);

/// Whether one of this type surely waits for no server.
pub fn is_local_filesystem(kind: &str) -> bool {
    LOCAL.split(' ').any(|name| name == kind)
}
const SECTOR: u64 = 512;

pub struct Mount {
    pub device: String,
    pub path: String,
    pub filesystem: String,
    options: String,
}

/// What the kernel was told to mount, when it had no initial RAM disk to do so.
fn root_device(root: &Root) -> Option<String> {
    let line = root.read("/proc/cmdline")?;
    let named = line.split(' ').find_map(|word| word.strip_prefix("root="))?;
    let by_udev = named.split_once('=').and_then(|(kind, name)| {
        let link = root.path(&format!("/dev/disk/by-{}/{name}", kind.to_lowercase()));
        Some(format!("/dev/{}", link.read_link().ok()?.file_name()?.to_str()?))
    });
    Some(by_udev.unwrap_or_else(|| named.to_owned()))
}

pub fn mounts(root: &Root) -> Vec<Mount> {
    let unescape = |text: &str| {
        text.replace("\\040", " ")
            .replace("\\011", "\t")
            .replace("\\012", "\n")
            .replace("\\134", "\\")
    };
    let parse = |line: &str| {
        let mut words = line.split(' ').map(unescape);
        Some(Mount {
            device: match words.next()? {
                device if device == "/dev/root" => root_device(root).unwrap_or(device),
                device => device,
            },
            path: words.next()?,
            filesystem: words.next()?,
            options: words.next()?,
        })
    };
    root.read("/proc/self/mounts").unwrap_or_default().lines().filter_map(parse).collect()
}

/// Sites block `mountpoints` so that no mount is asked for its size.
pub fn facts(root: &Root, mounts: &[Mount], wants_mountpoints: bool) -> Facts {
    let filesystems = root.read("/proc/filesystems").map(|text| {
        let mut names: Vec<_> = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("nodev") && *line != "fuseblk")
            .collect();
        names.sort();
        names.join(",")
    });
    let blocks = root.list("/sys/block");
    let disks = blocks
        .iter()
        .filter(|name| root.has(&format!("/sys/block/{name}/device")))
        .map(|name| (name, disk(root, name)));
    let partitions =
        blocks.iter().flat_map(|name| partitions_of(root, name)).map(|(device, directory)| {
            let details =
                partition(root, &directory, mounts.iter().find(|mount| mount.device == device));
            (device, details)
        });
    vec![
        ("filesystems", filesystems.into()),
        ("disks", known(disks)),
        ("partitions", known(partitions)),
        ("mountpoints", if wants_mountpoints { mountpoints(root, mounts) } else { Value::Undef }),
    ]
}

/// What udev has learnt about a device, which is what blkid and lsblk would say.
fn udev(root: &Root, directory: &str) -> impl Fn(&str) -> Option<String> + use<> {
    let record = root
        .read(&format!("{directory}/dev"))
        .and_then(|numbers| root.read(&format!("/run/udev/data/b{numbers}")))
        .unwrap_or_default();
    move |key| field(&record, &format!("E:{key}")).map(|value| value.replace("\\x20", " "))
}

fn sized(
    root: &Root,
    directory: &str,
    details: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Value {
    let size = root
        .number(&format!("{directory}/size"))
        .into_iter()
        .flat_map(|sectors| units::both("size", sectors.saturating_mul(SECTOR)));
    Value::compact(
        size.chain(details.into_iter().map(|(name, value)| (name.to_owned(), value.into()))),
    )
}

fn disk(root: &Root, name: &str) -> Value {
    let directory = format!("/sys/block/{name}");
    let (read, udev) =
        (|file: &str| root.read(&format!("{directory}/{file}")), udev(root, &directory));
    let details = [
        ("model", read("device/model")),
        ("vendor", read("device/vendor")),
        (
            "type",
            read("queue/rotational").map(|spins| if spins == "0" { "ssd" } else { "hdd" }.into()),
        ),
        ("serial", udev("ID_SERIAL_SHORT").or_else(|| read("device/serial"))),
        ("wwn", udev("ID_WWN_WITH_EXTENSION").or_else(|| udev("ID_WWN"))),
    ];
    sized(root, &directory, details)
}

/// Each one's device, and its directory in /sys.
fn partitions_of(root: &Root, block: &str) -> Vec<(String, String)> {
    let directory = format!("/sys/block/{block}");
    let inside = root.list(&directory);
    let has = |name: &str| inside.iter().any(|entry| entry == name);
    if has("device") {
        inside
            .iter()
            .filter(|name| name.starts_with(block))
            .map(|name| (format!("/dev/{name}"), format!("{directory}/{name}")))
            .collect()
    } else if has("dm") || has("loop") {
        let mapped =
            root.read(&format!("{directory}/dm/name")).map(|name| format!("mapper/{name}"));
        vec![(format!("/dev/{}", mapped.as_deref().unwrap_or(block)), directory)]
    } else {
        Vec::new()
    }
}

fn partition(root: &Root, directory: &str, mount: Option<&Mount>) -> Value {
    let udev = udev(root, directory);
    let details = [
        ("backing_file", root.read(&format!("{directory}/loop/backing_file"))),
        ("filesystem", udev("ID_FS_TYPE").or_else(|| Some(mount?.filesystem.clone()))),
        ("label", udev("ID_FS_LABEL_ENC")),
        ("mount", mount.map(|mount| mount.path.clone())),
        ("partlabel", udev("ID_PART_ENTRY_NAME")),
        ("parttype", udev("ID_PART_ENTRY_TYPE")),
        ("partuuid", udev("ID_PART_ENTRY_UUID")),
        ("uuid", udev("ID_FS_UUID")),
    ];
    sized(root, directory, details)
}

/// `None` if it does not answer in time.
fn remote_space(root: &Root, mount: &Mount, last_chance: Instant) -> Option<Space> {
    let path = root.path(&mount.path);
    let deadline = wait::earliest([wait::after(EACH_MOUNT), Some(last_chance)]);
    let Ok(space) = wait::in_background(move || interfaces::space(&path), deadline) else {
        log::warning(format_args!(
            "The mount {} does not answer, so its size is left out of the facts",
            mount.path
        ));
        return None;
    };
    Some(space.unwrap_or_default())
}

fn mountpoints(root: &Root, mounts: &[Mount]) -> Value {
    let is_kernels = |mount: &Mount| {
        (mount.path.starts_with("/proc") || mount.path.starts_with("/sys"))
            && mount.filesystem != "tmpfs"
    };
    // Of two mounts on one path, the later is the one in use.
    let listed: std::collections::BTreeMap<_, _> = mounts
        .iter()
        .filter(|it| !is_kernels(it) && it.filesystem != "autofs")
        .map(|it| (&it.path, it))
        .collect();
    let is_local = |mount: &Mount| is_local_filesystem(&mount.filesystem);
    let remote: Vec<_> =
        listed.values().filter(|mount| !is_local(mount)).map(|mount| &mount.path).collect();
    let last_chance = Instant::now() + ALL_MOUNTS;
    let describe = |mount: &Mount| {
        // The way to a local mount may lead through a remote one.
        let space = if remote.iter().any(|remote| Path::new(&mount.path).starts_with(remote)) {
            remote_space(root, mount, last_chance)
        } else {
            Some(interfaces::space(&root.path(&mount.path)).unwrap_or_default())
        };
        let mut details = vec![
            ("device".to_owned(), (&mount.device).into()),
            ("filesystem".to_owned(), (&mount.filesystem).into()),
            ("options".to_owned(), Value::array(mount.options.split(','))),
        ];
        if let Some(Space { size, used, available }) = space {
            details.extend(
                [("available", available), ("size", size), ("used", used)]
                    .into_iter()
                    .flat_map(|(name, bytes)| units::both(name, bytes)),
            );
            let capacity = if available == 0 {
                "100%".into()
            } else if used == 0 {
                "0%".into()
            } else {
                units::percent(used, used.saturating_add(available))
            };
            details.push(("capacity".to_owned(), capacity.into()));
        }
        Value::hash(details)
    };
    known(listed.iter().map(|(path, mount)| (*path, describe(mount))))
}

#[cfg(test)]
mod tests {
    use super::*;
    #[cfg(unix)]
    use crate::facts::testing::Sample;

    #[test]
    fn disks_partitions_and_mounts_are_found() {
        let root = Root::fixture("server");
        let facts = Value::hash(facts(&root, &mounts(&root), true));
        assert_eq!(
            facts.dig("disks.sda").to_string(),
            "{'size' => '1.00 GiB', 'size_bytes' => 1073741824, 'model' => 'Test Disk', 'type' => \
             'ssd'}"
        );
        let first = facts.get("partitions").get("/dev/sda1");
        assert_eq!(
            ["size", "filesystem", "mount"].map(|key| first.get(key).to_string()),
            ["512.00 MiB", "xfs", "/"]
        );
        assert_eq!(
            facts
                .get("mountpoints")
                .entries()
                .iter()
                .map(|(path, _)| path.to_string())
                .collect::<Vec<_>>(),
            ["/", "/mnt/a b"]
        );
    }

    #[test]
    #[cfg(unix)]
    fn the_root_device_is_the_one_that_the_kernel_was_given() {
        for (given, device) in [
            ("root=/dev/vda1", "/dev/vda1"),
            ("root=PARTUUID=6c58-02", "/dev/mmcblk0p2"),
            ("quiet", "/dev/root"),
        ] {
            let sample = Sample::new(&format!(
                "/proc/self/mounts|/dev/root / ext4 rw 0 0
                 /dev/disk/by-partuuid/other|
                 /proc/cmdline|ro {given} rootwait"
            ));
            let link = sample.root.path("/dev/disk/by-partuuid/6c58-02");
            std::os::unix::fs::symlink("../../mmcblk0p2", link).unwrap();
            assert_eq!(mounts(&sample.root)[0].device, device);
        }
    }
}
