//! Work in a process of its own, under a time limit. When the limit passes, the process is told to
//! end its command and report, and is killed only if it then stays.

use std::time::{Duration, Instant};

use crate::base::error::{Doing, ErrorKind, Result};
use crate::log;
use crate::process::{self, Exit};
use crate::run::Verdict;
use crate::sys::signals::LAST_WORDS;
use crate::sys::supervise::{self, Supervised};
use crate::sys::{outlet, wait};

pub struct Child {
    process: Supervised,
    limit: Option<Duration>,
    /// When to tell it to end; once told, when to kill it.
    deadline: Option<Instant>,
    was_told: bool,
}

pub enum Outcome {
    Ended(Verdict),
    /// By this signal, so it has not reported.
    Died(i32),
}

impl Child {
    /// `None` in the new process, which must end with [`finish`]. Where there is no fork, that
    /// process gets `errand`.
    pub fn fork(errand: &str, limit: Option<Duration>) -> Result<Option<Self>> {
        let deadline = limit.and_then(wait::after);
        let process = supervise::fork(errand).doing(|| "Could not start a process for the run")?;
        if process.is_some() {
            // The new process has a copy, and will tell of it.
            outlet::take_loss();
        } else if let Some(deadline) = deadline {
            process::set_end_of_run(deadline);
        }
        Ok(process.map(|process| Self { process, limit, deadline, was_told: false }))
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn reopen_logs(&self) {
        self.process.reopen_logs();
    }

    pub fn poll(&mut self) -> Result<Option<Outcome>> {
        match self.process.poll().doing(|| "Could not wait for the run")? {
            Some(Exit::Code(code)) => return Ok(Some(Outcome::Ended(Verdict::from_exit(code)))),
            Some(Exit::Signal(signal)) => return Ok(Some(Outcome::Died(signal))),
            None if !wait::has_passed(self.deadline) => {}
            None if self.was_told => {
                self.process.kill();
                self.deadline = None;
            }
            None => {
                // First, since the log may be what holds it up.
                self.process.time_out();
                let seconds = self.limit.unwrap_or_default().as_secs();
                log::err(format_args!(
                    "The run did not complete within runtimeout ({seconds} seconds) and is being \
                     terminated"
                ));
                (self.was_told, self.deadline) =
                    (true, wait::after(Duration::from_secs(LAST_WORDS.into())));
            }
        }
        Ok(None)
    }
}

/// True if some output was lost.
pub fn tell_of_lost_output() -> bool {
    let Some(cause) = outlet::take_loss() else { return false };
    log::err(cause);
    // This message may have met the same fate.
    outlet::take_loss();
    true
}

/// A run whose log was not all written has failed. As in Ruby, its detailed exit code is 1 too.
pub fn with_log_checked(verdict: Verdict) -> Verdict {
    if tell_of_lost_output() { Verdict::UNDONE } else { verdict }
}

pub fn finish(result: Result<Verdict>) -> ! {
    let verdict = result.unwrap_or_else(|cause| {
        log::at(
            if cause.kind() == ErrorKind::Stopped { log::Level::Notice } else { log::Level::Err },
            cause,
        );
        Verdict::UNDONE
    });
    tell_of_lost_output();
    std::process::exit(verdict.0.into())
}

/// Does the work in a new process, and waits for it.
pub fn once(
    errand: &str,
    limit: Option<Duration>,
    work: impl FnOnce() -> Result<Verdict>,
) -> Result<Outcome> {
    let Some(mut child) = Child::fork(errand, limit)? else { finish(work()) };
    loop {
        if let Some(outcome) = child.poll()? {
            return Ok(outcome);
        }
        if crate::sys::signals::take_reopen_request() {
            child.reopen_logs();
        }
        wait::poll(&[], child.deadline());
    }
}
