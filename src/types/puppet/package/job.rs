//! Running a package tool for one resource.

use std::cell::Cell;
use std::fmt::Display;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::database::Database;
use super::spec::Spec;
use crate::base::error::{Error, Result};
use crate::log::Level;
use crate::process::{Command, Output};
use crate::resource::Context;
use crate::sys::wait::{self, Patience};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// What the tools say when another process has their lock, and not when they may not take it at
/// all.
const LOCK_COMPLAINTS: [&[&str]; 6] = [
    &["E: Could not get lock"],
    &["dpkg: error", "locked by another process"],
    &["debconf: DbDriver", "locked by another process"],
    &["can't create transaction lock", "temporarily"],
    &["Unable to lock database", "tempor"],
    &["Could not lock", "temporarily"],
];

// For the whole run, which is one process: a stuck lock must not cost the timeout once for each
// package.
thread_local!(static WAITED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

pub struct Job<'a> {
    pub cx: &'a Context<'a>,
    pub spec: &'a Spec,
}

impl Job<'_> {
    /// Runs a command, and again while it finds the database locked. Any other exit code is `Ok`.
    pub fn run(&self, command: &Command) -> Result<Output> {
        let command = command.clone().sensitive(self.spec.sensitive);
        let timeout = self.cx.host.settings.package_lock_timeout;
        let mut pause = FIRST_PAUSE;
        loop {
            let started = Instant::now();
            let output = command.run()?;
            if output.succeeded() || !is_locked_out(&output) {
                return Ok(output);
            }
            let left = timeout.saturating_sub(WAITED.get());
            if left.is_zero() {
                return Err(command.failure(&output).reworded(|cause| {
                    let seconds = timeout.as_secs();
                    format!(
                        "Another process has held the package lock past package_lock_timeout \
                         ({seconds}s): {cause}"
                    )
                }));
            }
            if pause == FIRST_PAUSE {
                let seconds = left.as_secs_f64().ceil();
                self.cx.log(
                    Level::Info,
                    format_args!("Waiting up to {seconds}s for another process's package lock"),
                );
            }
            // Nothing is under way, so a request to stop need not wait for this resource.
            wait::with_patience(Patience::None, || wait::sleep(pause.min(left)))?;
            WAITED.set(WAITED.get() + started.elapsed());
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// The standard output of a command that must succeed.
    pub fn ask(&self, command: Command) -> Result<String> {
        let output = self.run(&command)?;
        if output.succeeded() { Ok(output.text()) } else { Err(self.failure(command, &output)) }
    }

    /// Runs a command that changes the host, and returns all that it printed.
    pub fn change(&self, command: Command) -> Result<String> {
        let printed = self.ask(command.combined());
        self.cx.host.caches.forget();
        printed
    }

    pub fn failure(&self, command: Command, output: &Output) -> Error {
        command.sensitive(self.spec.sensitive).failure(output)
    }

    /// A list of packages, kept until something may have changed the host.
    pub fn listing(&self, command: Command, parse: fn(&str) -> Database) -> Result<Rc<Database>> {
        self.cx.host.caches.get(&command.to_string(), || Ok(parse(&self.ask(command)?)))
    }

    pub fn warn(&self, message: impl Display) {
        self.cx.log(Level::Warning, self.cx.declaration.redact(message.to_string()));
    }
}

fn is_locked_out(output: &Output) -> bool {
    let is_complaint = |line: &str| {
        LOCK_COMPLAINTS.iter().any(|words| words.iter().all(|word| line.contains(word)))
    };
    [&output.stdout, &output.stderr]
        .iter()
        .any(|said| String::from_utf8_lossy(said).lines().any(is_complaint))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Exit;

    #[test]
    fn only_a_lock_that_another_process_holds_is_waited_for() {
        for (said, expected) in [
            (
                "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7 (apt)",
                true,
            ),
            (
                "E: Could not open lock file /var/lib/dpkg/lock-frontend - open (13: Permission \
                 denied)",
                false,
            ),
            ("dpkg: error: dpkg frontend lock was locked by another process with pid 7", true),
            ("dpkg: error: requested operation requires superuser privilege", false),
            (
                "error: can't create transaction lock on /var/lib/rpm/.rpm.lock (Resource \
                 temporarily unavailable)",
                true,
            ),
            (
                "error: can't create transaction lock on /var/lib/rpm/.rpm.lock (Permission \
                 denied)",
                false,
            ),
            ("ERROR: Unable to lock database: temporary error (try again later)", true),
            ("ERROR: Unable to lock database: Permission denied", false),
            (
                " * opkg_conf_load: Could not lock /var/lock/opkg.lock: Resource temporarily \
                 unavailable.",
                true,
            ),
        ] {
            let output = Output {
                exit: Exit::Code(1),
                stdout: Vec::new(),
                stderr: said.into(),
                truncated: false,
            };
            assert_eq!(is_locked_out(&output), expected, "{said}");
        }
    }
}
