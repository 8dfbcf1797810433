//! The servers that DNS advertises, with `use_srv_records`. They come before any that the settings
//! name, and a lookup that fails leaves those.

use std::time::Duration;

use crate::base::error::{Error, ErrorKind, Result};
use crate::log;
use crate::settings::{Address, Settings};
use crate::sys::dns::{self, SrvRecord};
use crate::sys::host::Names;
use crate::sys::{self, wait};

/// Time for a resolver to pass over two dead name servers.
const LOOKUP_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub(super) enum Service {
    /// It stands in for any of the others that has no records.
    Puppet,
    Ca,
    Report,
    Files,
}

impl Service {
    fn label(self) -> &'static str {
        match self {
            Self::Puppet => "_x-puppet",
            Self::Ca => "_x-puppet-ca",
            Self::Report => "_x-puppet-report",
            Self::Files => "_x-puppet-fileserver",
        }
    }
}

/// By default it is the host's, which may cost a lookup, and so is found only when it is needed.
pub fn srv_domain(settings: &Settings) -> String {
    if settings.is_given("srv_domain") {
        return settings.srv_domain.clone();
    }
    Names::find().domain.unwrap_or_default()
}

/// A service's own servers, in the order to try them. The only error is a stop.
pub(super) fn advertised(settings: &Settings, service: Service) -> Result<Vec<Address>> {
    if !settings.use_srv_records {
        return Ok(Vec::new());
    }
    let domain = srv_domain(settings);
    if domain.is_empty() {
        if matches!(service, Service::Puppet) {
            log::warning("Not looking for SRV records: this host has no domain; set srv_domain");
        }
        return Ok(Vec::new());
    }
    let name = format!("{}._tcp.{}", service.label(), domain.trim_end_matches('.'));
    let asked = name.clone();
    let answer =
        wait::in_background(move || dns::srv_records(&asked), wait::after(LOOKUP_DEADLINE));
    let mut records = match answer.flatten().map_err(Error::from) {
        Ok(records) => records,
        Err(cause) if cause.kind() == ErrorKind::Stopped => return Err(cause),
        Err(cause) => {
            log::warning(format_args!("Could not look up the SRV records of {name}: {cause}"));
            return Ok(Vec::new());
        }
    };
    log::debug(format_args!("Found {} SRV records for: {name}", records.len()));
    records.retain(|record| is_usable(&name, &record.target));
    Ok(in_order(records, &mut || sys::random().map_or(0, u64::from_ne_bytes)))
}

/// A target goes into a URL, so it must be nothing but a host's name.
fn is_usable(name: &str, target: &str) -> bool {
    let is_host = target.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_host {
        log::warning(format_args!("An SRV record of {name} names {target:?}, which is no host"));
    }
    // The root says that there is no such service.
    is_host && !target.is_empty()
}

/// The lowest priority first, and within one, drawn by weight.
fn in_order(mut records: Vec<SrvRecord>, random: &mut dyn FnMut() -> u64) -> Vec<Address> {
    let mut ordered = Vec::new();
    while let Some(first) = records.iter().map(|record| record.priority).min() {
        // As in Puppet, a weight of 0 has a tenth of the chance of a weight of 1.
        let share = |record: &SrvRecord| {
            if record.priority == first { (u64::from(record.weight) * 10).max(1) } else { 0 }
        };
        let mut lot = random() % records.iter().map(share).sum::<u64>();
        let mut index = 0;
        while let Some(rest) = lot.checked_sub(share(&records[index])) {
            (lot, index) = (rest, index + 1);
        }
        let SrvRecord { target, port, .. } = records.swap_remove(index);
        ordered.push(Address { host: target, port });
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn priority_decides_and_then_weight() {
        let mut firsts = [0; 5];
        for lot in 0..41 {
            let records = [(9, 65535, 4), (1, 0, 0), (1, 1, 1), (5, 0, 3), (1, 3, 2)].map(
                |(priority, weight, port)| SrvRecord { priority, weight, port, target: "a".into() },
            );
            let ordered = in_order(records.into(), &mut || lot);
            let mut ports: Vec<_> = ordered.iter().map(|address| address.port).collect();
            firsts[usize::from(ports[0])] += 1;
            ports[..3].sort();
            assert_eq!(ports, [0, 1, 2, 3, 4]);
        }
        assert_eq!(firsts, [1, 10, 30, 0, 0]);
    }

    #[test]
    fn a_target_must_be_a_host() {
        assert!(is_usable("", "Puppet-1.example.com"));
        for target in ["", "a/b", "a@b", "a:1", "a b", "a\n"] {
            assert!(!is_usable("", target), "{target}");
        }
    }
}
