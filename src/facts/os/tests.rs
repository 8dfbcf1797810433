use super::*;
use crate::facts::legacy;
use crate::facts::testing::{Sample, check_samples, uname};

fn os_of(root: &Root) -> Value {
    os(root, &uname(), &crate::facts::storage::mounts(root))
}

#[test]
fn each_system_is_described_as_facter_describes_it() {
    check_samples("systems.txt", os_of);
}

#[test]
fn os_release_fills_in_what_facter_lacks() {
    let fields = [
        "name",
        "family",
        "release.full",
        "release.major",
        "release.minor",
        "distro.id",
        "distro.codename",
        "architecture",
    ];
    for (fixture, expected) in [
        ("debian", "Debian|Debian|12.11|12|11|Debian|bookworm|amd64"),
        ("ubuntu", "Ubuntu|Debian|24.04|24.04||Ubuntu|noble|amd64"),
        ("rhel", "RedHat|RedHat|9.4|9|4|RedHatEnterprise|Plow|x86_64"),
        ("rocky", "Rocky|RedHat|8.10|8|10|Rocky|Green Obsidian|x86_64"),
        ("centos6", "CentOS|RedHat|6.10|6|10|CentOS|Final|x86_64"),
        ("amazon", "Amazon|RedHat|2|2||Amazon|Karoo|x86_64"),
        ("alpine", "Alpine|Alpine|3.20.3|3|20|Alpine||x86_64"),
        ("openwrt", "OpenWrt|Lede openwrt|23.05.5|23|05|OpenWrt||x86_64"),
        ("arch", "Archlinux|Archlinux|6.9.1-arch1|6|9|Arch||x86_64"),
        ("yocto", "Poky|Poky|5.0.3|5.0.3|0|Poky|scarthgap|x86_64"),
        ("missing", "Linux|Linux||||||x86_64"),
    ] {
        let os = os_of(&Root::fixture(fixture));
        assert_eq!(fields.map(|field| os.dig(field).to_string()).join("|"), expected, "{fixture}");
    }
}

#[test]
fn selinux_is_read_from_its_file_system() {
    let selinux = os_of(&Root::fixture("server")).get("selinux").clone();
    assert_eq!(
        ["current_mode", "config_policy", "policy_version"].map(|key| selinux.get(key).to_string()),
        ["enforcing", "targeted", "33"]
    );
}

#[test]
fn the_spelling_of_os_release_does_not_matter() {
    let sample = Sample::new(
        "/etc/os-release|# ID=other
         /etc/os-release|NAME='Gentoo'
         /etc/os-release|
         /etc/os-release|ID='gentoo'\r\r
         /etc/os-release|ID_LIKE=
         /etc/os-release|VERSION_ID=1
         /etc/os-release|VERSION_ID='2.18'
         /etc/os-release|SUPPORT_END=2030-05-13",
    );
    let os = os_of(&sample.root);
    let found = ["name", "family", "release.full", "support.end"].map(|it| os.dig(it).to_string());
    assert_eq!(found, ["Gentoo", "Gentoo", "2.18", "2030-05-13"]);
}

#[test]
fn lsb_release_has_the_last_word_on_a_system_that_facter_knows_little_of() {
    let sample = Sample::new(
        "/etc/arch-release|
         /etc/os-release|NAME=\"Arch Linux\"
         /etc/os-release|ID=arch
         /usr/bin/lsb_release|
         /etc/lsb-release|DISTRIB_ID=\"Arch\"
         /etc/lsb-release|DISTRIB_RELEASE=\"rolling\"
         /etc/lsb-release|DISTRIB_DESCRIPTION=\"Arch Linux\"",
    );
    assert_eq!(
        os_of(&sample.root).get("distro").to_string(),
        "{'codename' => 'n/a', 'description' => 'Arch Linux', 'id' => 'Arch', 'release' => \
         {'full' => 'rolling', 'major' => 'rolling'}}"
    );
}

#[test]
fn oracles_legacy_names_are_those_of_its_own_banner() {
    let sample = Sample::new(
        "/etc/os-release|ID=ol
         /etc/oracle-release|Oracle Linux Server release 9.5",
    );
    let core = Value::hash([("os", os_of(&sample.root))]);
    let flat = Value::hash(legacy::derive(&core));
    assert_eq!(flat.get("lsbdistid").to_string(), "OracleServer");
    assert_eq!(flat.get("lsbdistdescription").to_string(), "Oracle Linux Server release 9.5");
}
