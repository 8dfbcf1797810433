//! The facts of puppetlabs-apt, which are for the Debian family alone.

use super::host::{Host, ask_with_errors};
use crate::base::time::Timestamp;
use crate::facts::Facts;
use crate::value::Value;

/// Which files `apt_sources` lists.
#[derive(Clone, Copy)]
pub enum Sources {
    Lists,
    ListsThenDeb822,
}

const APT_GET: &str = "/usr/bin/apt-get";

const UPGRADE: [&str; 5] = [
    "apt_has_updates",
    "apt_updates",
    "apt_security_updates",
    "apt_package_updates",
    "apt_package_security_updates",
];

const DIST_UPGRADE: [&str; 5] = [
    "apt_has_dist_updates",
    "apt_dist_updates",
    "apt_security_dist_updates",
    "apt_package_dist_updates",
    "apt_package_security_dist_updates",
];

fn applies(host: &Host) -> bool {
    host.is("os.family", "Debian")
}

pub fn needs_reboot(host: &Host) -> Option<bool> {
    applies(host).then(|| host.root.path("/var/run/reboot-required").is_file())
}

pub fn last_update(host: &Host) -> Option<i64> {
    applies(host).then(|| {
        let stamp = host.root.path("/var/lib/apt/periodic/update-success-stamp").metadata();
        stamp.and_then(|stamp| stamp.modified()).map_or(-1, |time| Timestamp::from(time).seconds)
    })
}

pub fn sources(host: &Host, kinds: Sources) -> Option<Value> {
    if !applies(host) {
        return None;
    }
    let endings: &[&str] = match kinds {
        Sources::Lists => &[".list"],
        Sources::ListsThenDeb822 => &[".list", ".sources"],
    };
    let files = host.root.list("/etc/apt/sources.list.d");
    // The main file is named even if it is not there.
    let mut names = vec!["sources.list"];
    // Ruby's glob skips hidden files, and sorts the matches of each ending apart.
    for ending in endings {
        let visible = files.iter().map(String::as_str).filter(|name| !name.starts_with('.'));
        names.extend(visible.filter(|name| name.ends_with(ending)));
    }
    Some(Value::array(names))
}

pub fn updates(host: &Host) -> Facts {
    let mut facts = Vec::new();
    if applies(host) {
        for (action, names) in [("upgrade", UPGRADE), ("dist-upgrade", DIST_UPGRADE)] {
            let words = ["-s", "-o", "Debug::NoLocking=true", action];
            if let Some(plan) = ask_with_errors(APT_GET, &words) {
                facts.extend(names.into_iter().zip(summarize(&plan)));
            }
        }
    }
    facts
}

/// Values in the order of [`UPGRADE`]. With nothing to install there is only the first.
fn summarize(plan: &str) -> Vec<Value> {
    let (mut all, mut security) = (Vec::new(), Vec::new());
    for line in plan.lines() {
        if let Some((package, rest)) = line.strip_prefix("Inst ").and_then(|it| it.split_once(' '))
        {
            all.push(package);
            if rest.split_inclusive(' ').any(is_security_origin) {
                security.push(package);
            }
        }
    }
    if all.is_empty() {
        return vec![false.into()];
    }
    let (count, security_count) = (all.len().into(), security.len().into());
    vec![true.into(), count, security_count, Value::array(all), Value::array(security)]
}

/// `word` has the space that follows it.
fn is_security_origin(word: &str) -> bool {
    let has_pockets = word.starts_with("Ubuntu") || word.starts_with("gNewSense");
    word.starts_with("Debian-Security:")
        || (has_pockets && (word.contains("-security,") || word.ends_with("-security ")))
}

#[cfg(test)]
mod tests {
    use super::super::testing::Mock;
    use super::*;

    #[test]
    fn sources_are_listed_as_each_release_lists_them() {
        let mut mock = Mock::new("Debian", "Debian", "12");
        for name in ["b.list", "a.sources", "C.list", ".hidden.list", "d.list.save"] {
            mock = mock.with(&format!("/etc/apt/sources.list.d/{name}"), "");
        }
        let listed = |kinds| sources(&mock.host(), kinds).unwrap();
        assert_eq!(listed(Sources::Lists), Value::array(["sources.list", "C.list", "b.list"]));
        assert_eq!(
            listed(Sources::ListsThenDeb822),
            Value::array(["sources.list", "C.list", "b.list", "a.sources"])
        );
    }

    #[test]
    fn only_the_debian_family_has_the_facts() {
        let ubuntu = Mock::new("Debian", "Ubuntu", "24.04").with("/var/run/reboot-required", "");
        assert_eq!(needs_reboot(&ubuntu.host()), Some(true));
        assert_eq!(last_update(&ubuntu.host()), Some(-1));
        let rocky = Mock::new("RedHat", "Rocky", "9");
        let host = rocky.host();
        assert!(needs_reboot(&host).is_none() && last_update(&host).is_none());
        assert!(sources(&host, Sources::Lists).is_none() && updates(&host).is_empty());
    }

    #[test]
    fn security_updates_are_told_by_their_origin() {
        let plan = "Reading package lists...\n\
            Inst base-files [12.4+deb12u11] (12.4+deb12u12 Debian:12.12/oldstable [amd64])\n\
            Conf base-files (12.4+deb12u12 Debian:12.12/oldstable [amd64])\n\
            Inst libssl3 [3.0.16-1] (3.0.17-1 Debian-Security:12/oldstable-security [amd64])\n\
            Inst curl [7.81.0-1] (7.81.0-2 Ubuntu:22.04/jammy-updates, \
            Ubuntu:22.04/jammy-security [amd64]) []\n\
            Inst tzdata [2024a] (2024b Ubuntu:22.04/jammy-updates [all]) [a-security:amd64 ]";
        let all = Value::array(["base-files", "libssl3", "curl", "tzdata"]);
        let security = Value::array(["libssl3", "curl"]);
        assert_eq!(summarize(plan), [true.into(), Value::Int(4), Value::Int(2), all, security]);
    }

    #[test]
    fn with_nothing_to_install_there_are_no_counts() {
        let plan = "0 upgraded, 0 newly installed, 0 to remove and 0 not upgraded.";
        assert_eq!(summarize(plan), [false.into()]);
    }
}
