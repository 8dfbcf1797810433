//! The `os` fact, from os-release and the distribution's own files. Manifests compare these values
//! exactly, so each is Facter 4.10's, however odd: OpenWrt's family is "Lede openwrt". Where Facter
//! has no value, os-release's is given.

mod files;
mod lineage;
#[cfg(test)]
mod tests;

use files::{Files, Lsb};
use lineage::{Lineage, Rules};

use super::known;
use super::root::{Root, field};
use super::stand_ins::host::capture;
use super::storage::Mount;
use crate::base::text::capitalize;
use crate::sys::host::Uname;
use crate::value::Value;

/// For a system whose lineage does not say: any of these, anywhere in its ID_LIKE or ID.
const FAMILIES: [(&str, &str); 6] = [
    (
        "Redhat",
        "redhat rhel fedora centos scientific ascendos cloudlinux psbm oraclelinux ovs oel amazon \
         xenserver xcp-ng virtuozzo photon mariner azurelinux",
    ),
    ("Debian", "debian ubuntu huaweios linuxmint devuan kde"),
    ("Suse", "sles sled suse"),
    ("Gentoo", "gentoo"),
    ("Archlinux", "arch manjaro"),
    ("Mandrake", "mandrake mandriva mageia"),
];

pub fn os(root: &Root, uname: &Uname, mounts: &[Mount]) -> Value {
    let files = Files::read(root);
    let rules = Rules::of(&files);
    let name = name(&files, rules.lineage).unwrap_or_else(|| uname.system.clone());
    let family = family(&files, rules.lineage).unwrap_or_else(|| name.clone());
    let mut release = release(&files, rules, uname);
    if release.is_undef() && family == "Archlinux" {
        release = split(Some(&uname.release));
    }
    let architecture = match uname.machine.as_str() {
        "x86_64" if rules.lineage.is_debian() => "amd64",
        "i386" | "i486" | "i586" | "i686" => "i386",
        machine => machine,
    };
    known([
        ("architecture", architecture.into()),
        ("distro", distro(&files, rules.lineage, &name, &release)),
        ("family", family.into()),
        ("hardware", (&uname.machine).into()),
        ("name", name.into()),
        ("release", release),
        ("selinux", selinux(root, mounts)),
        ("support", known([("end", files.get("SUPPORT_END").into())])),
    ])
}

fn name(files: &Files, lineage: Lineage) -> Option<String> {
    if lineage == Lineage::Mint {
        return files.id().map(capitalize);
    }
    let Some(full) = files.get("NAME") else {
        return Some(files.vendor()?.into_iter().take(2).collect());
    };
    let lower = full.to_lowercase();
    let words = |skip, count| full.split_whitespace().skip(skip).take(count).collect::<String>();
    Some(if lower.starts_with("sles") {
        "SLES".to_owned()
    } else if lower.starts_with("red") || lower.starts_with("oracle") {
        words(0, 2)
    } else if lower.starts_with("arch") || lower.starts_with("manjaro") {
        capitalize(&words(0, 2))
    } else if lower.ends_with("azure linux") {
        words(1, 2)
    } else if lower.ends_with("mariner") {
        full.rsplit(' ').next()?.to_owned()
    } else if lower.starts_with("virtuozzo") {
        words(0, 1) + "Linux"
    } else {
        words(0, 1)
    })
}

fn family(files: &Files, lineage: Lineage) -> Option<String> {
    if lineage.is_red_hat() {
        return Some("RedHat".to_owned());
    }
    if lineage == Lineage::Suse {
        return Some("Suse".to_owned());
    }
    let kin = files.get("ID_LIKE").or(files.id())?.to_lowercase();
    let listed = FAMILIES.iter().find(|(_, signs)| signs.split(' ').any(|sign| kin.contains(sign)));
    Some(capitalize(listed.map_or(&kin, |(family, _)| family)))
}

fn parts(full: Option<&str>, major: Option<&str>, minor: Option<&str>) -> Value {
    known([("full", full.into()), ("major", major.into()), ("minor", minor.into())])
}

fn part(version: Option<&str>, index: usize) -> Option<&str> {
    version?.split('.').nth(index).filter(|part| !part.is_empty())
}

fn split(version: Option<&str>) -> Value {
    parts(version, part(version, 0), part(version, 1))
}

fn release(files: &Files, rules: Rules, uname: &Uname) -> Value {
    let version = files.version();
    let version = version.as_deref();
    if let Some((path, pattern)) = rules.version_file {
        let text = files.root.read(path);
        return split(text.as_deref().and_then(|text| capture(pattern, text)).or(version));
    }
    match rules.lineage {
        Lineage::Debian => debian_release(files),
        Lineage::Ubuntu => parts(version, version, None),
        Lineage::RedHat => red_hat_release(files),
        Lineage::Suse => {
            parts(version, part(version, 0), version.and_then(|it| it.rsplit('.').next()))
        }
        Lineage::Arch => split(Some(&uname.release)),
        _ => parts(version, version, part(files.get("VERSION_ID"), 1)),
    }
}

fn debian_release(files: &Files) -> Value {
    let own = files.root.read("/etc/debian_version");
    let version = own.as_deref().or(files.get("VERSION_ID"));
    let minor = part(version, 1).map(|minor| match minor.as_bytes() {
        [b'0', b'1'..=b'9', ..] => &minor[1..],
        _ => minor,
    });
    parts(version, part(version, 0), minor)
}

fn red_hat_release(files: &Files) -> Value {
    split(files.banner_version().or_else(|| files.version()).as_deref())
}

fn in_brackets(text: &str) -> Option<&str> {
    Some(text.rsplit_once('(')?.1.split_once(')')?.0)
}

fn distro(files: &Files, lineage: Lineage, name: &str, release: &Value) -> Value {
    let lowered;
    let mut id = files.id().map(capitalize);
    let mut description = files.get("PRETTY_NAME");
    let mut codename = files.get("VERSION_CODENAME").or_else(|| in_brackets(files.get("VERSION")?));
    let mut release = release.clone();
    let lsb = Lsb::if_installed(files);
    let lsb_release = |lsb: &Lsb| split(Some(lsb.get("DISTRIB_RELEASE", "VERSION_ID")));
    match lineage {
        Lineage::Debian | Lineage::Devuan | Lineage::Ubuntu | Lineage::Mint => {
            if codename.is_none()
                && let Some(version) = files.get("VERSION")
            {
                // As in "14.04.6 LTS, Trusty Tahr".
                let word = capture(r"([A-Za-z]+)\s[A-Za-z]", version);
                lowered = word.map(str::to_lowercase);
                codename = lowered.as_deref();
            }
            if lineage == Lineage::Mint {
                let version = files.version();
                release = parts(version.as_deref(), version.as_deref(), None);
            } else if let (Lineage::Devuan, Some(lsb)) = (lineage, &lsb) {
                release = lsb_release(lsb);
            }
        }
        Lineage::RedHat | Lineage::Amazon | Lineage::Oracle => {
            if let Some(banner) = &files.banner {
                codename = in_brackets(banner).or(Some("n/a"));
                if lineage != Lineage::Oracle {
                    id = files.vendor().map(|words| words.concat());
                    description = Some(banner);
                }
            }
            if lineage != Lineage::Amazon {
                release = red_hat_release(files);
            }
        }
        Lineage::Suse => {
            let is_12 = files.get("VERSION_ID").is_some_and(|version| version.starts_with("12"));
            id = Some(if is_12 { "SUSE LINUX" } else { "SUSE" }.to_owned());
            codename = files.get("VERSION_CODENAME").or(Some("n/a"));
        }
        Lineage::Arch | Lineage::Independent | Lineage::Unknown => {
            let is_named_alike = id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(name));
            if is_named_alike && (lsb.is_some() || name == "OpenWrt") {
                id = Some(name.to_owned());
            }
            if let Some(lsb) = &lsb {
                id = lsb.id().map(str::to_owned).or(id);
                description = Some(lsb.get("DISTRIB_DESCRIPTION", "PRETTY_NAME"));
                codename = Some(lsb.get("DISTRIB_CODENAME", "VERSION_CODENAME"));
                release = lsb_release(lsb);
            } else if lineage == Lineage::Unknown && files.get("VERSION_ID").is_some() {
                release = split(files.get("VERSION_ID"));
            }
        }
    }
    known([
        ("codename", codename.into()),
        ("description", description.into()),
        ("id", id.into()),
        ("release", release),
        ("specification", lsb.as_ref().and_then(Lsb::specification).into()),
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
