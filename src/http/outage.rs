//! The hosts that have failed, so that a dead one is not waited for again for each of a thousand
//! files.
//!
//! One failure may be a hiccup, so it takes a few in a row. Files then fail at once, for a while
//! that grows with each further failure, and after which the host gets another chance.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::settings::Address;

const QUICK_FAILURES: u32 = 3;
const SLOW_FAILURES: u32 = 2;
const SLOW: Duration = Duration::from_secs(5);
const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_QUICK_REST: Duration = Duration::from_secs(32);
/// A rest is this many times as long as the failure took, so waiting stays a small part of a run.
const REST_FOR_EACH_WAIT: u32 = 5;
const LONGEST_REST: Duration = Duration::from_secs(30 * 60);

/// What a request is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Errand {
    /// Such as the catalog or the report, which are tried whatever went before.
    Run,
    FileLookup,
    FileContent,
}

struct Outage {
    host: Address,
    failures: u32,
    /// A host may go on answering look-ups while every download fails.
    is_of_content: bool,
    /// Without anything of the request, which may have been a secret.
    cause: String,
    rests_until: Instant,
}

#[derive(Clone, Default)]
pub struct Outages(Rc<RefCell<Vec<Outage>>>);

/// One request to one host. It counts as a success unless it is told otherwise.
pub struct Visit {
    outages: Outages,
    host: Address,
    errand: Errand,
    started: Instant,
    has_failed: bool,
}

impl Outages {
    /// The error says why the host is not to be asked now.
    pub fn visit(&self, host: &Address, errand: Errand) -> Result<Visit, String> {
        let now = Instant::now();
        if let Some(outage) = self.0.borrow().iter().find(|outage| outage.host == *host)
            && errand != Errand::Run
            && now < outage.rests_until
        {
            return Err(format!(
                "it is not asked again yet, having failed {} times in a row: {}",
                outage.failures, outage.cause
            ));
        }
        let (outages, host) = (self.clone(), host.clone());
        Ok(Visit { outages, host, errand, started: now, has_failed: false })
    }
}

impl Visit {
    pub fn took(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn fail(&mut self, cause: &str) {
        if std::mem::replace(&mut self.has_failed, true) {
            return;
        }
        let mut outages = self.outages.0.borrow_mut();
        let earlier = outages.iter().position(|outage| outage.host == self.host);
        let failures = earlier.map_or(0, |index| outages.swap_remove(index).failures) + 1;
        outages.push(Outage {
            host: self.host.clone(),
            failures,
            is_of_content: self.errand == Errand::FileContent,
            cause: cause.to_owned(),
            rests_until: Instant::now() + rest(failures, self.took()),
        });
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        if !self.has_failed {
            let is_over = |outage: &Outage| {
                outage.host == self.host
                    && (self.errand == Errand::FileContent || !outage.is_of_content)
            };
            self.outages.0.borrow_mut().retain(|outage| !is_over(outage));
        }
    }
}

/// After so many failures in a row, the last of which took so long.
fn rest(failures: u32, took: Duration) -> Duration {
    let allowed = if took > SLOW { SLOW_FAILURES } else { QUICK_FAILURES };
    let Some(further) = failures.checked_sub(allowed) else { return Duration::ZERO };
    let doubled = (FIRST_REST * 2u32.saturating_pow(further)).min(LONGEST_QUICK_REST);
    doubled.max(took * REST_FOR_EACH_WAIT).min(LONGEST_REST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rest_grows_with_the_failures_and_with_what_they_cost() {
        for (failures, took, expected) in [
            (1, 600, 0),
            (2, 3, 0),
            (2, 120, 600),
            (2, 600, 1800),
            (3, 0, 1),
            (3, 3, 15),
            (5, 0, 4),
            (1000, 0, 32),
        ] {
            assert_eq!(rest(failures, Duration::from_secs(took)).as_secs(), expected);
        }
    }

    #[test]
    fn only_files_on_the_failed_host_are_held_back() {
        let (outages, host) = (Outages::default(), Address { host: "a.test".into(), port: 1 });
        let fail_slowly = |errand| {
            let mut visit = outages.visit(&host, errand).unwrap();
            visit.started -= SLOW * 2;
            visit.fail("it fell");
        };
        for _ in 0..5 {
            fail_slowly(Errand::FileLookup);
            drop(outages.visit(&host, Errand::FileLookup).unwrap());
        }
        fail_slowly(Errand::FileContent);
        drop(outages.visit(&host, Errand::FileLookup).unwrap());
        fail_slowly(Errand::FileContent);
        let refusal = outages.visit(&host, Errand::FileLookup).err().unwrap();
        assert!(refusal.ends_with("2 times in a row: it fell"));
        assert!(outages.visit(&Address { port: 2, ..host.clone() }, Errand::FileLookup).is_ok());
        assert!(outages.visit(&host, Errand::Run).is_ok());
    }
}
