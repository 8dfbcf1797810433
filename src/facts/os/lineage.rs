//! Which of Facter's sets of rules a system comes under. That is not its `os.family`: a system that
//! has none of its own takes those of the first relative in ID_LIKE that has.

use super::files::Files;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lineage {
    Debian,
    Devuan,
    Ubuntu,
    Mint,
    RedHat,
    Amazon,
    Oracle,
    Suse,
    Arch,
    /// One whose release is in a file of its own, and is all that Facter knows about it.
    Independent,
    Unknown,
}

/// A file that names the release, and a pattern whose first group finds it there.
type VersionFile = (&'static str, &'static str);

#[derive(Clone, Copy)]
pub struct Rules {
    pub lineage: Lineage,
    pub version_file: Option<VersionFile>,
}

const AFTER_RELEASE: &str = r"release (\d[\d.]*)";

/// By ID, in os-release.
const SYSTEMS: [(&str, Lineage, Option<VersionFile>); 21] = [
    ("debian elementary raspbian", Lineage::Debian, None),
    ("devuan", Lineage::Devuan, Some(("/etc/devuan_version", "(.+)"))),
    ("ubuntu", Lineage::Ubuntu, None),
    ("linuxmint", Lineage::Mint, Some(("/etc/linuxmint/info", r"^RELEASE=(\d+)"))),
    ("rhel fedora centos scientific", Lineage::RedHat, None),
    ("amzn", Lineage::Amazon, Some(("/etc/system-release", r"(?:release|Linux) (2)(?![\d.])"))),
    ("ol", Lineage::Oracle, Some(("/etc/oracle-release", AFTER_RELEASE))),
    ("oel", Lineage::RedHat, Some(("/etc/enterprise-release", AFTER_RELEASE))),
    ("ovs", Lineage::RedHat, Some(("/etc/ovs-release", AFTER_RELEASE))),
    ("meego", Lineage::RedHat, Some(("/etc/meego-release", AFTER_RELEASE))),
    ("mariner", Lineage::RedHat, Some(("/etc/mariner-release", r"CBL-Mariner ([\d.]+)"))),
    ("azurelinux", Lineage::RedHat, Some(("/etc/azurelinux-release", r"BUILD_NUMBER=([\d.]+)"))),
    ("sles sled opensuse", Lineage::Suse, None),
    ("archlinux", Lineage::Arch, None),
    ("alpine", Lineage::Independent, Some(("/etc/alpine-release", "(.+)"))),
    ("gentoo", Lineage::Independent, Some(("/etc/gentoo-release", AFTER_RELEASE))),
    ("mageia", Lineage::Independent, Some(("/etc/mageia-release", r"Mageia release ([\d.]+)"))),
    ("openwrt", Lineage::Independent, Some(("/etc/openwrt_version", r"^(\d+.\d+.*)"))),
    ("photon", Lineage::Independent, Some(("/etc/lsb-release", r#"_RELEASE="(\d+\.\d+)"#))),
    ("slackware", Lineage::Independent, Some(("/etc/slackware-version", r"Slackware ([\d.]+)"))),
    ("linux", Lineage::Unknown, None),
];

impl Rules {
    pub fn of(files: &Files) -> Self {
        let own = if files.root.has("/etc/arch-release") {
            "archlinux"
        } else if files.root.has("/etc/devuan_version") {
            "devuan"
        } else if let Some(id) = files.id() {
            id
        } else if files.banner.is_some() {
            "rhel"
        } else {
            ""
        };
        let relatives = files.get("ID_LIKE").unwrap_or_default().split_whitespace();
        for id in [own].into_iter().chain(relatives) {
            for (ids, lineage, version_file) in SYSTEMS {
                if ids.split(' ').any(|known| known.eq_ignore_ascii_case(id)) {
                    return Self { lineage, version_file };
                }
            }
        }
        Self { lineage: Lineage::Unknown, version_file: None }
    }
}

impl Lineage {
    pub fn is_debian(self) -> bool {
        matches!(self, Self::Debian | Self::Devuan | Self::Ubuntu | Self::Mint)
    }

    pub fn is_red_hat(self) -> bool {
        matches!(self, Self::RedHat | Self::Amazon | Self::Oracle)
    }
}
