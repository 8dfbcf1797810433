//! Facts that common modules ship in Ruby, by the name of the file that each stands in for.

use std::time::Duration;

use super::Facts;
use super::root::Root;
use crate::base::time::Timestamp;
use crate::log;
use crate::process::{self, Command};
use crate::settings::Settings;
use crate::value::Value;

const DEADLINE: Duration = Duration::from_secs(60);

/// Files whose facts cost nothing and are always there, or that give none on Linux.
const CHEAP: &str = "service_provider package_provider root_home puppet_settings pe_version \
                     apt_reboot_required apt_sources apt_update_last_success facter_dot_d \
                     archive_windir";

/// It is given the core facts.
type Gather = fn(&Value) -> Facts;

/// Files whose facts need a process, and so are gathered only where the environment has the file.
const COSTLY: [(&str, Gather); 10] = [
    ("systemd", systemd),
    ("apt_updates", apt_updates),
    ("apache_version", |_| {
        version("apache_version", &["httpd", "apache2", "apachectl", "apache2ctl"], "-v", "Apache/")
    }),
    ("haproxy_version", |_| version("haproxy_version", &["haproxy"], "-v", "version ")),
    ("redis_server_version", |_| version("redis_server_version", &["redis-server"], "-v", "v=")),
    ("iptables_version", |_| version("iptables_version", &["iptables"], "--version", " v")),
    ("ip6tables_version", |_| version("ip6tables_version", &["ip6tables"], "--version", " v")),
    ("vcsrepo_svn_ver", |_| version("vcsrepo_svn_ver", &["svn"], "--version", "version ")),
    ("ssh_client_version", |_| {
        openssh(
            "ssh",
            ["ssh_client_version_full", "ssh_client_version_major", "ssh_client_version_release"],
        )
    }),
    ("ssh_server_version", |_| {
        openssh(
            "sshd",
            ["ssh_server_version_full", "ssh_server_version_major", "ssh_server_version_release"],
        )
    }),
];

/// The Ruby fact files, without `.rb`, whose facts are built in.
pub fn provided_files() -> impl Iterator<Item = &'static str> {
    CHEAP.split(' ').chain(COSTLY.map(|(file, _)| file))
}

pub fn provides(file: &str) -> bool {
    provided_files().any(|known| known == file)
}

fn is_systemd() -> bool {
    Root::at("/").read("/proc/1/comm").is_some_and(|name| name == "systemd")
        || Root::at("/").has("/run/systemd/system")
}

pub fn facts(settings: &Settings, core: &Value, ruby_files: &[String]) -> Facts {
    let root = Root::at("/");
    let family = core.dig("os.family").as_str().unwrap_or_default();
    let first_installed = |choices: &[(&str, &'static str)]| {
        choices.iter().find(|(program, _)| process::which(program).is_some()).map(|(_, name)| *name)
    };
    let service_provider = match family {
        "windows" => "windows",
        _ if is_systemd() => "systemd",
        "Debian" => "debian",
        "RedHat" | "Suse" => "redhat",
        "OpenWrt" => "openwrt",
        _ => first_installed(&[("rc-service", "openrc"), ("sv", "runit")]).unwrap_or("init"),
    };
    let package_provider = match family {
        "windows" => Some("windows"),
        "Debian" => Some("apt"),
        "Suse" => Some("zypper"),
        "Archlinux" => Some("pacman"),
        _ => first_installed(&[
            ("dnf", "dnf"),
            ("yum", "yum"),
            ("apk", "apk"),
            ("opkg", "opkg"),
            ("apt-get", "apt"),
            ("rpm", "rpm"),
        ]),
    };
    let root_home = match family {
        "windows" => None,
        _ => super::system::account(&root, "/etc/passwd", 0).get(5).cloned(),
    };
    let mut facts = vec![
        ("service_provider", service_provider.into()),
        ("package_provider", package_provider.into()),
        ("root_home", root_home.into()),
        ("puppet_vardir", settings.vardir.display().to_string().into()),
        ("puppet_environmentpath", settings.print("environmentpath").ok().into()),
        ("puppet_server", (&settings.server.0).into()),
        ("is_pe", false.into()),
        ("systemd", (service_provider == "systemd").into()),
    ];
    if family == "Debian" {
        let lists =
            root.list("/etc/apt/sources.list.d").into_iter().filter(|name| name.ends_with(".list"));
        let updated = root
            .path("/var/lib/apt/periodic/update-success-stamp")
            .metadata()
            .and_then(|stamp| stamp.modified());
        facts.extend([
            ("apt_reboot_required", root.has("/var/run/reboot-required").into()),
            ("apt_sources", Value::array(["sources.list".to_owned()].into_iter().chain(lists))),
            (
                "apt_update_last_success",
                updated.map_or(-1, |time| Timestamp::from(time).seconds).into(),
            ),
        ]);
    }
    facts.extend(
        COSTLY
            .iter()
            .filter(|(file, _)| ruby_files.iter().any(|shipped| shipped == file))
            .flat_map(|(_, gather)| gather(core)),
    );
    facts
}

/// What a program prints, whatever its exit code. `None` if it is not installed.
fn ask(program: &str, words: &[&str]) -> Option<String> {
    let output =
        Command::new(process::which(program)?).args(words).combined().timeout(DEADLINE).run();
    output
        .inspect_err(|cause| log::warning(format_args!("A fact is left out: {cause}")))
        .ok()
        .map(|output| output.text())
}

fn version(fact: &'static str, programs: &[&str], flag: &str, marker: &str) -> Facts {
    let said = programs.iter().find_map(|program| ask(program, &[flag])).unwrap_or_default();
    vec![(
        fact,
        said.split_once(marker)
            .and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit() && c != '.').next())
            .into(),
    )]
}

fn openssh(program: &str, names: [&'static str; 3]) -> Facts {
    let said = ask(program, &["-V"]).unwrap_or_default();
    let Some(full) =
        said.split_once("OpenSSH_").and_then(|(_, rest)| rest.split([' ', ',', '\n']).next())
    else {
        return Vec::new();
    };
    let release = full.split('p').next().unwrap_or(full);
    names
        .into_iter()
        .zip([
            full.into(),
            release.split('.').take(2).collect::<Vec<_>>().join(".").into(),
            release.into(),
        ])
        .collect()
}

fn systemd(_: &Value) -> Facts {
    if !is_systemd() {
        return Vec::new();
    }
    let states = "--state=enabled,disabled,enabled-runtime,indirect";
    let units = ask(
        "systemctl",
        &["list-unit-files", "--no-legend", "--no-pager", "systemd-*", "-t", "service", states],
    );
    let row = |line: &str| {
        let mut words = line.split_whitespace();
        Some((words.next()?.to_owned(), words.next()?.into()))
    };
    let mut facts = version("systemd_version", &["systemctl"], "--version", "systemd ");
    facts.push((
        "systemd_internal_services",
        units.map(|units| Value::hash(units.lines().filter_map(row))).into(),
    ));
    facts
}

fn apt_updates(core: &Value) -> Facts {
    let simulate = |action: &str, names: [&'static str; 5]| {
        let plan = ask("apt-get", &["-s", "-o", "Debug::NoLocking=true", action])?;
        let installs: Vec<_> =
            plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split_once(' ')).collect();
        let is_security = |origin: &str| {
            origin.contains(" Debian-Security:")
                || (origin.contains(" Ubuntu") && origin.contains("-security"))
        };
        let all: Vec<_> = installs.iter().map(|(package, _)| *package).collect();
        let security: Vec<_> = installs
            .iter()
            .filter(|(_, origin)| is_security(origin))
            .map(|(package, _)| *package)
            .collect();
        let values = [
            (!all.is_empty()).into(),
            all.len().into(),
            security.len().into(),
            Value::array(all),
            Value::array(security),
        ];
        Some(names.into_iter().zip(values).take(if installs.is_empty() { 1 } else { 5 }))
    };
    if core.dig("os.family").as_str() != Some("Debian") {
        return Vec::new();
    }
    let plain = [
        "apt_has_updates",
        "apt_updates",
        "apt_security_updates",
        "apt_package_updates",
        "apt_package_security_updates",
    ];
    let dist = [
        "apt_has_dist_updates",
        "apt_dist_updates",
        "apt_security_dist_updates",
        "apt_package_dist_updates",
        "apt_package_security_dist_updates",
    ];
    [simulate("upgrade", plain), simulate("dist-upgrade", dist)]
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}
