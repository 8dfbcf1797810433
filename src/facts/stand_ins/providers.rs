//! The providers that Puppet takes for a service and a package that name none, which stdlib gives
//! as facts. A provider counts only if its programs are installed.

use super::host::Host;

pub fn service(host: &Host) -> &'static str {
    if host.is("os.family", "windows") {
        return "windows";
    }
    service_given(host, |programs| host.has_programs(programs))
}

fn service_given(host: &Host, has: impl Fn(&[&str]) -> bool) -> &'static str {
    let is_booted = host.root.read("/proc/1/comm").is_some_and(|name| name.contains("systemd"));
    let is_red_hat = host.is("os.family", "RedHat");
    let has_redhat = || has(&["/sbin/chkconfig", "/sbin/service"]);
    let has_openrc = || has(&["/sbin/rc-service", "/sbin/rc-update"]);
    // First those that are some system's default, then the rest, the most derived first.
    if is_booted && has(&["systemctl"]) {
        "systemd"
    } else if host.is("os.name", "OpenWrt") {
        "openwrt"
    } else if host.is("os.family", "Gentoo") && has_openrc() {
        "openrc"
    } else if is_red_hat && has_redhat() {
        "redhat"
    } else if has(&["/usr/sbin/update-rc.d", "/usr/sbin/invoke-rc.d", "/usr/sbin/service"]) {
        "debian"
    } else if has_redhat() {
        "redhat"
    } else if has(&["/usr/bin/sv"]) {
        "runit"
    } else if has_openrc() {
        "openrc"
    } else if is_red_hat || host.is("os.name", "Debian") || host.is("os.name", "Ubuntu") {
        // Puppet bars `init` on these.
        "base"
    } else {
        "init"
    }
}

pub fn package(host: &Host) -> Option<&'static str> {
    package_given(host, |program| host.has_programs(&[program]))
}

fn package_given(host: &Host, has: impl Fn(&str) -> bool) -> Option<&'static str> {
    let major = host.fact("os.release.major").parse::<u32>().ok();
    // These keep to yum even where dnf is installed.
    let is_before_dnf = match host.fact("os.name") {
        "Amazon" => major.is_some_and(|major| major < 2023),
        _ => major.is_some_and(|major| (4..=7).contains(&major)),
    };
    match host.fact("os.family") {
        "windows" => Some("windows"),
        "Debian" => Some("apt"),
        "Suse" => Some("zypper"),
        "Archlinux" => Some("pacman"),
        "Gentoo" => Some("portage"),
        "RedHat" | "Redhat" if is_before_dnf && has("yum") => Some("yum"),
        _ => match ["dnf", "tdnf", "yum", "apk", "opkg", "apt-get", "rpm"]
            .into_iter()
            .find(|program| has(program))
        {
            Some("apt-get") => Some("apt"),
            other => other,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Mock;
    use super::*;

    fn service_of(mock: &Mock, installed: &str) -> &'static str {
        service_given(&mock.host(), |programs| {
            programs.iter().all(|program| installed.split(' ').any(|it| it == *program))
        })
    }

    #[test]
    fn systemd_counts_only_as_the_first_process() {
        let installed = "systemctl /usr/sbin/update-rc.d /usr/sbin/invoke-rc.d /usr/sbin/service";
        let debian = Mock::new("Debian", "Debian", "12").with("/run/systemd/system/a", "");
        assert_eq!(service_of(&debian, installed), "debian");
        assert_eq!(service_of(&debian.with("/proc/1/comm", "systemd\n"), installed), "systemd");
    }

    #[test]
    fn a_service_provider_needs_its_programs() {
        let rocky = Mock::new("RedHat", "Rocky", "9");
        assert_eq!(service_of(&rocky, "/sbin/chkconfig /sbin/service"), "redhat");
        assert_eq!(service_of(&rocky, "systemctl"), "base");
        assert_eq!(service_of(&Mock::new("Poky", "Poky", "4"), ""), "init");
    }

    #[test]
    fn tdnf_comes_before_the_yum_that_links_to_it() {
        let photon = Mock::new("Redhat", "VMware", "3");
        let has = |program: &str| ["tdnf", "yum", "rpm"].contains(&program);
        assert_eq!(package_given(&photon.host(), has), Some("tdnf"));
    }

    #[test]
    fn yum_stays_the_default_of_older_releases() {
        for (name, major, provider) in [
            ("CentOS", "7", "yum"),
            ("Rocky", "9", "dnf"),
            ("Amazon", "2", "yum"),
            ("Amazon", "2023", "dnf"),
        ] {
            let mock = Mock::new("RedHat", name, major);
            assert_eq!(package_given(&mock.host(), |_| true), Some(provider), "{name} {major}");
        }
    }
}
