//! How a run went, as bits that also serve as the exit code of the run's process.

use crate::report::{CacheUse, Progress, Report};

/// The low bits are those of `--detailed-exitcodes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict(pub u8);

impl Verdict {
    /// The catalog was not applied, or not all of it.
    pub const UNDONE: Self = Self(1);
    const CHANGES: u8 = 2;
    const FAILURES: u8 = 4;
    /// An error that Puppet's detailed codes have no place for: the cache stood in, or the report
    /// was lost.
    const TROUBLE: u8 = 8;

    pub fn of(report: &Report) -> Self {
        let mut bits = 0;
        if report.progress == Progress::Completed {
            if report.has_changes() {
                bits |= Self::CHANGES;
            }
            if report.has_failures() {
                bits |= Self::FAILURES;
            }
        } else {
            bits = Self::UNDONE.0;
        }
        if report.cache_use == CacheUse::OnFailure {
            bits |= Self::TROUBLE;
        }
        Self(bits)
    }

    /// From a run's process, which exits with nothing else unless it has crashed.
    pub fn from_exit(code: i32) -> Self {
        let of_a_whole_run = Self::CHANGES | Self::FAILURES | Self::TROUBLE;
        match u8::try_from(code) {
            Ok(bits) if bits & !of_a_whole_run == 0 => Self(bits),
            _ => Self::UNDONE,
        }
    }

    pub(super) fn troubled(self) -> Self {
        Self(self.0 | Self::TROUBLE)
    }

    pub fn is_failure(self) -> bool {
        self.0 & !Self::CHANGES != 0
    }

    pub fn exit_code(self, is_detailed: bool) -> u8 {
        if is_detailed { self.0 & !Self::TROUBLE } else { self.is_failure().into() }
    }
}
