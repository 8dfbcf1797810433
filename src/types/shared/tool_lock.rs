//! Waiting for another process to release the lock of a package or account tool.
//!
//! That process may be a tool that an earlier run left to finish. All waits share one budget of
//! time for the whole run.

use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::log::Level;
use crate::process::{Command, Output};
use crate::resource::Context;
use crate::sys::wait::{self, Patience};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct ToolLock {
    /// Such as `package`.
    pub name: &'static str,
    /// Whether a tool failed since another process has the lock.
    pub is_locked_out: fn(&Output) -> bool,
}

impl ToolLock {
    /// Has `attempt` run the command, and again while it is locked out. Any other exit code is
    /// `Ok`.
    pub fn run(
        &self,
        cx: &Context,
        command: &Command,
        attempt: &dyn Fn(&Command) -> Result<Output>,
    ) -> Result<Output> {
        let (name, timeout) = (self.name, cx.host.settings.package_lock_timeout);
        let waited = &cx.host.run.package_lock_wait;
        let mut pause = FIRST_PAUSE;
        loop {
            let started = Instant::now();
            let output = attempt(command)?;
            if output.succeeded() || !(self.is_locked_out)(&output) {
                return Ok(output);
            }
            let left = timeout.saturating_sub(waited.get());
            if left.is_zero() {
                return Err(command.failure(&output).reworded(|cause| {
                    let seconds = timeout.as_secs();
                    format!(
                        "Another process has held the {name} lock past package_lock_timeout \
                         ({seconds}s): {cause}"
                    )
                }));
            }
            if pause == FIRST_PAUSE {
                let seconds = left.as_secs_f64().ceil();
                cx.log(
                    Level::Info,
                    format_args!("Waiting up to {seconds}s for another process's {name} lock"),
                );
            }
            // Nothing is under way, so a request to stop need not wait for this resource.
            wait::with_patience(Patience::None, || wait::sleep(pause.min(left)))?;
            waited.set(waited.get() + started.elapsed());
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
