//! The facts of puppet-systemd. They build on `service_provider` from stdlib, which that module
//! depends on.

use super::host::{Host, ask};
use super::providers;
use crate::facts::Facts;
use crate::value::Value;

/// The `systemd` fact, which only Linux has.
pub fn is_in_use(host: &Host) -> Option<bool> {
    host.is_linux().then(|| providers::service(host) == "systemd")
}

pub fn facts(host: &Host) -> Facts {
    let is_in_use = is_in_use(host);
    let mut facts = vec![("systemd", is_in_use.into())];
    if is_in_use == Some(true) {
        let banner = ask("systemctl", &["--version"]);
        facts.push(("systemd_version", banner.map(|it| version(&it)).into()));
        let states = "--state=enabled,disabled,enabled-runtime,indirect";
        let words =
            ["list-unit-files", "--no-legend", "--no-pager", "systemd-*", "-t", "service", states];
        let units = ask("systemctl", &words);
        facts.push(("systemd_internal_services", units.map(|it| services(&it)).into()));
    }
    facts
}

fn version(banner: &str) -> String {
    let lines = banner.lines().filter(|line| line.contains("systemd"));
    let words: Vec<_> = lines.filter_map(|line| line.split_whitespace().nth(1)).collect();
    words.join("\n")
}

fn services(units: &str) -> Value {
    Value::hash(units.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        Some((words.next()?, words.next()?.into()))
    }))
}

#[cfg(test)]
mod tests {
    use super::super::testing::Mock;
    use super::*;

    #[test]
    fn the_version_is_the_second_word() {
        assert_eq!(version("systemd 252 (252.38-1~deb12u1)\n+PAM +AUDIT +SELINUX"), "252");
        assert_eq!(version("systemd 219\n+PAM +AUDIT +SELINUX +IMA -APPARMOR"), "219");
    }

    #[test]
    fn a_service_has_its_state_and_not_its_preset() {
        let units = "systemd-networkd.service  disabled        enabled\n\
                     systemd-fsck-root.service enabled-runtime enabled";
        let states = [
            ("systemd-networkd.service", "disabled".into()),
            ("systemd-fsck-root.service", "enabled-runtime".into()),
        ];
        assert_eq!(services(units), Value::hash(states));
    }

    #[test]
    fn without_systemd_there_is_one_fact_on_linux_and_none_on_windows() {
        assert_eq!(facts(&Mock::new("Debian", "Debian", "12").host()), [("systemd", false.into())]);
        assert_eq!(is_in_use(&Mock::new("windows", "windows", "10").host()), None);
    }
}
