//! The `os` fact, from os-release and the distribution's own files. Manifests compare these names
//! exactly, so each is spelled as Facter spells it.

use super::known;
use super::root::{Root, field};
use super::storage::Mount;
use crate::base::text::capitalize;
use crate::sys::host::Uname;
use crate::value::Value;

const FAMILIES: [(&str, &str); 6] = [
    (
        "RedHat",
        "rhel redhat fedora centos rocky almalinux scientific cloudlinux ol amzn virtuozzo \
         xenenterprise photon mariner azurelinux",
    ),
    ("Debian", "debian ubuntu raspbian linuxmint devuan"),
    ("Suse", "suse sles sled opensuse"),
    ("Archlinux", "arch archarm manjaro"),
    ("Gentoo", "gentoo"),
    ("Mandrake", "mandrake mandriva mageia"),
];

/// Where Facter's name is not the first word of NAME.
const NAMES: [(&str, &str); 10] = [
    ("rhel", "RedHat"),
    ("ol", "OracleLinux"),
    ("arch", "Archlinux"),
    ("archarm", "Archlinux"),
    ("manjaro", "Manjarolinux"),
    ("linuxmint", "Linuxmint"),
    ("virtuozzo", "VirtuozzoLinux"),
    ("mariner", "Mariner"),
    ("azurelinux", "AzureLinux"),
    ("photon", "PhotonOS"),
];

fn release(version: Option<&str>, is_split: bool) -> Value {
    let Some(full) = version else { return Value::Undef };
    let mut parts = full.split('.');
    let (major, minor) = if is_split { (parts.next(), parts.next()) } else { (Some(full), None) };
    known([("full", full.into()), ("major", major.into()), ("minor", minor.into())])
}

fn in_brackets(text: &str) -> Option<&str> {
    Some(text.rsplit_once('(')?.1.split_once(')')?.0)
}

pub fn os(root: &Root, uname: &Uname, mounts: &[Mount]) -> Value {
    let os_release = root
        .read("/etc/os-release")
        .or_else(|| root.read("/usr/lib/os-release"))
        .unwrap_or_default();
    let get = |key: &str| field(&os_release, key);
    // Such as "Rocky Linux release 9.4 (Blue Onyx)".
    let banner = ["oracle", "redhat", "system"]
        .iter()
        .find_map(|name| root.read(&format!("/etc/{name}-release")));
    let (vendor, banner_version) =
        banner.as_deref().and_then(|banner| banner.split_once(" release ")).unzip();
    let vendor = vendor.map(|words| {
        words.split(' ').filter(|word| !word.eq_ignore_ascii_case("linux")).collect::<String>()
    });

    let id = match (get("ID"), &vendor) {
        (Some(id), _) => id,
        (None, Some(vendor)) if vendor.starts_with("RedHat") => "rhel",
        (None, Some(_)) => "redhat",
        (None, None) => "",
    };
    let renamed = NAMES.iter().find(|(known, _)| *known == id).map(|(_, name)| *name);
    let name = renamed
        .or_else(|| get("NAME")?.split(' ').next())
        .or(vendor.as_deref())
        .unwrap_or(&uname.system);
    let kin = || [id].into_iter().chain(get("ID_LIKE").unwrap_or_default().split(' '));
    let family = kin()
        .find_map(|id| FAMILIES.iter().find(|(_, ids)| ids.split(' ').any(|known| known == id)))
        .map(|(family, _)| *family);
    let family = family.unwrap_or(if id == "alpine" { "Alpine" } else { name });

    let own_file = match id {
        "debian" | "raspbian" => root.read("/etc/debian_version"),
        "devuan" => root.read("/etc/devuan_version"),
        "alpine" => root.read("/etc/alpine-release"),
        _ if family == "RedHat" => {
            banner_version.and_then(|rest| rest.split(' ').next()).map(str::to_owned)
        }
        _ => None,
    };
    // A rolling release has only its kernel's.
    let version = own_file
        .as_deref()
        .or(get("VERSION_ID"))
        .or((family == "Archlinux").then_some(&uname.release));
    let release = release(version, kin().all(|id| id != "ubuntu"));

    let distro = match (family, &banner) {
        ("RedHat", Some(banner)) => [
            vendor.clone(),
            in_brackets(banner).or(Some("n/a")).map(Into::into),
            Some(banner.clone()),
        ],
        _ => {
            let codename = get("VERSION_CODENAME")
                .or_else(|| in_brackets(get("VERSION")?))
                .or((family == "Suse").then_some("n/a"));
            let distributor = if family == "Suse" {
                "SUSE".into()
            } else if id == "openwrt" {
                name.into()
            } else {
                capitalize(id)
            };
            [
                Some(distributor).filter(|id| !id.is_empty()),
                codename.map(Into::into),
                get("PRETTY_NAME").map(Into::into),
            ]
        }
    };
    let [distributor, codename, description] = distro.map(Value::from);
    let architecture = match uname.machine.as_str() {
        "x86_64" if family == "Debian" || family == "Gentoo" => "amd64",
        "i386" | "i486" | "i586" | "i686" => "i386",
        machine => machine,
    };
    known([
        ("architecture", architecture.into()),
        (
            "distro",
            known([
                ("codename", codename),
                ("description", description),
                ("id", distributor),
                ("release", release.clone()),
            ]),
        ),
        ("family", family.into()),
        ("hardware", (&uname.machine).into()),
        ("name", name.into()),
        ("release", release),
        ("selinux", selinux(root, mounts)),
    ])
}

fn selinux(root: &Root, mounts: &[Mount]) -> Value {
    let Some((mount, config)) = mounts
        .iter()
        .find(|mount| mount.filesystem == "selinuxfs")
        .zip(root.read("/etc/selinux/config"))
    else {
        return known([("enabled", false.into())]);
    };
    let is_enforced = root.number(&format!("{}/enforce", mount.path)) == Some(1);
    known([
        ("config_mode", field(&config, "SELINUX").into()),
        ("config_policy", field(&config, "SELINUXTYPE").into()),
        ("current_mode", if is_enforced { "enforcing" } else { "permissive" }.into()),
        ("enabled", true.into()),
        ("enforced", is_enforced.into()),
        ("policy_version", root.read(&format!("{}/policyvers", mount.path)).into()),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn os_of(fixture: &str) -> Value {
        let uname = Uname {
            system: "Linux".into(),
            node: "n".into(),
            release: "6.9.1-arch1".into(),
            machine: "x86_64".into(),
        };
        let root = Root::fixture(fixture);
        os(&root, &uname, &super::super::storage::mounts(&root))
    }

    #[test]
    fn each_distribution_is_named_as_facter_names_it() {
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
            ("openwrt", "OpenWrt|OpenWrt|23.05.5|23|05|OpenWrt||x86_64"),
            ("arch", "Archlinux|Archlinux|6.9.1-arch1|6|9|Arch||x86_64"),
            ("yocto", "Poky|Poky|5.0.3|5|0|Poky|scarthgap|x86_64"),
            ("missing", "Linux|Linux||||||x86_64"),
        ] {
            let os = os_of(fixture);
            assert_eq!(
                fields.map(|field| os.dig(field).to_string()).join("|"),
                expected,
                "{fixture}"
            );
        }
    }

    #[test]
    fn selinux_is_read_from_its_file_system() {
        let selinux = os_of("server").get("selinux").clone();
        assert_eq!(
            ["current_mode", "config_policy", "policy_version"]
                .map(|key| selinux.get(key).to_string()),
            ["enforcing", "targeted", "33"]
        );
    }
}
