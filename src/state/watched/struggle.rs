//! How long a path must wait for its next repair. Each path has its own wait, so one that another
//! program keeps changing holds up no other.

use std::path::Path;

use super::Finding;
use crate::log;

/// In milliseconds since the daemon began to watch.
pub type Moment = u64;

const SECOND: u64 = 1000;
/// Repairs in quick succession that go without a wait, as somebody who tries a few things needs.
const FREE_STRIKES: u64 = 5;
/// Up to here the wait is a second. From here on it doubles, and the log tells of it.
const STRIKES_OF_A_FIGHT: u64 = 8;
/// Staying right for this long takes back one strike.
const PEACE_FOR_A_STRIKE: u64 = 2500;
/// With peace between them, it takes this many repairs to count as a fight.
const REPAIRS_OF_A_SLOW_FIGHT: u64 = 16;
/// Staying right for this long ends any fight.
const LONGEST_REST: u64 = 300 * SECOND;
const FIRST_RETRY: u64 = 4 * SECOND;
const LATEST_RETRY: u64 = 3600 * SECOND;

#[derive(Clone, Copy, Default)]
pub struct Struggle {
    pub rests_until: Moment,
    pub(super) strikes: u64,
    pub(super) repairs: u64,
    /// In a row.
    pub(super) failures: u64,
    pub(super) has_warned: bool,
}

fn power(base: u64, exponent: u64) -> u64 {
    base.pow(exponent.min(16) as u32)
}

impl Struggle {
    /// After a failure it is tried again, even if nothing more happens to it.
    pub fn retry(&self) -> Option<Moment> {
        let wait = FIRST_RETRY * power(3, self.failures.checked_sub(1)?);
        Some(self.rests_until + wait.min(LATEST_RETRY))
    }

    /// A full run has reported whatever still fails.
    pub fn after_full_run(self) -> Self {
        Self { failures: 0, ..self }
    }

    pub fn note_failure(&mut self, now: Moment) {
        self.rests_until = now + LONGEST_REST.min(SECOND * power(2, self.failures));
        self.failures += 1;
    }

    pub fn note_repair(&mut self, path: &Path, finding: Finding, now: Moment) {
        let peace = now.saturating_sub(self.rests_until);
        if peace > LONGEST_REST {
            *self = Self { failures: self.failures, ..Self::default() };
        }
        self.strikes = self.strikes.saturating_sub(peace / PEACE_FOR_A_STRIKE);
        let rest = match finding {
            Finding::Failed => return self.note_failure(now),
            Finding::Drifted => self.strike(path),
            // It may be written all the time, and be right all the same.
            Finding::InSync => SECOND,
        };
        (self.rests_until, self.failures) = (now + rest, 0);
    }

    fn strike(&mut self, path: &Path) -> u64 {
        self.strikes += 1;
        self.repairs += 1;
        if let Some(further) = self.repairs.checked_sub(REPAIRS_OF_A_SLOW_FIGHT) {
            self.strikes = self.strikes.max(STRIKES_OF_A_FIGHT + further);
        }
        let is_fight = self.strikes >= STRIKES_OF_A_FIGHT;
        if is_fight && !std::mem::replace(&mut self.has_warned, true) {
            log::warning(format_args!(
                "Something keeps changing {}, fighting its repair {} times so far; backing off. \
                 Stop what writes it, or change the manifest to agree",
                path.display(),
                self.repairs
            ));
        }
        if self.strikes < FREE_STRIKES {
            return 0;
        }
        LONGEST_REST.min(SECOND * power(2, (self.strikes + 1).saturating_sub(STRIKES_OF_A_FIGHT)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rest in seconds after each repair, when the path stays right for so long each time.
    fn rests(finding: Finding, peace: u64, count: usize) -> Vec<u64> {
        let (mut struggle, mut now) = (Struggle::default(), 0);
        let round = |_| {
            struggle.note_repair(Path::new("/a"), finding, now);
            let rest = struggle.retry().unwrap_or(struggle.rests_until) - now;
            now += rest.max(peace * SECOND);
            rest / SECOND
        };
        (0..count).map(round).collect()
    }

    #[test]
    fn only_a_fight_or_a_failure_makes_the_rest_grow() {
        let fight = rests(Finding::Drifted, 0, 100);
        assert_eq!((&fight[..11], fight[99]), (&[0, 0, 0, 0, 1, 1, 1, 2, 4, 8, 16][..], 300));
        let slow = rests(Finding::Drifted, 3, 19);
        assert_eq!((&slow[..15], &slow[15..]), (&[0; 15][..], &[2, 4, 8, 16][..]));
        assert_eq!(rests(Finding::Drifted, 301, 20), [0; 20]);
        assert_eq!(rests(Finding::InSync, 0, 20), [1; 20]);
        let failing = rests(Finding::Failed, 0, 100);
        assert_eq!((&failing[..4], failing[99]), (&[5, 14, 40, 116][..], 3900));
    }
}
