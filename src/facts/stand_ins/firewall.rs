//! The facts of puppetlabs-firewall.

use super::host::{Host, ask, capture};

/// Which package `iptables_persistent_version` is the version of.
#[derive(Clone, Copy, PartialEq)]
pub enum Package {
    /// `iptables-persistent` before Debian 8 and Ubuntu 14.10.
    OfTheRelease,
    Netfilter,
}

pub fn version(host: &Host, program: &str) -> Option<String> {
    if !host.is_linux() {
        return None;
    }
    Some(parse(&ask(program, &["--version"])?).to_owned())
}

/// A program that names no version gives an empty fact, not a missing one.
fn parse(said: &str) -> &str {
    capture(r"(\d+(?:\.\d+){2})", said).unwrap_or_default()
}

pub fn persistent(host: &Host, package: Package) -> Option<String> {
    let said = ask("dpkg-query", &["-Wf", "${Version}", package_name(host, package)?])?;
    capture(r"(\d\.\d)", &said).is_some().then_some(said)
}

fn package_name(host: &Host, package: Package) -> Option<&'static str> {
    // Ubuntu's has the month too, and Debian's is a word in a release that is not yet stable.
    let major = host.fact("os.release.major").parse::<f64>().ok();
    let renamed_in = match host.fact("os.name") {
        "Debian" => 8.0,
        "Ubuntu" => 14.10,
        _ => return None,
    };
    let is_old = package == Package::OfTheRelease && major.is_some_and(|it| it < renamed_in);
    Some(if is_old { "iptables-persistent" } else { "netfilter-persistent" })
}

#[cfg(test)]
mod tests {
    use super::super::testing::Mock;
    use super::*;

    #[test]
    fn the_version_is_three_numbers() {
        assert_eq!(parse("iptables v1.8.9 (nf_tables)"), "1.8.9");
        assert_eq!(parse("ip6tables v1.4.19.1"), "1.4.19");
        assert_eq!(parse(""), "");
    }

    #[test]
    fn the_package_was_renamed() {
        let name = |os, major, it| package_name(&Mock::new("Debian", os, major).host(), it);
        let (old, new) = (Some("iptables-persistent"), Some("netfilter-persistent"));
        assert_eq!(name("Ubuntu", "14.04", Package::OfTheRelease), old);
        assert_eq!(name("Ubuntu", "14.04", Package::Netfilter), new);
        assert_eq!(name("Ubuntu", "14.10", Package::OfTheRelease), new);
        assert_eq!(name("Debian", "7", Package::OfTheRelease), old);
        assert_eq!(name("Debian", "trixie/sid", Package::OfTheRelease), new);
        assert_eq!(name("Raspbian", "12", Package::Netfilter), None);
    }
}
