//! Seeing a command to its end: reading it, and ending it if it must be.
//!
//! One loop does that without blocking. It waits for the process and not for its pipes, which a
//! daemon that the command started may hold for ever.

use std::fmt::Display;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{Command, Exit, OUTPUT_LIMIT, Output};
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::log;
use crate::sys::signals::{self, Stop};
use crate::sys::spawn::{Child, Pipe};
use crate::sys::wait::{self, Watch};

/// A command that stops the agent and then waits for it to go is waited for only this long.
pub(super) const DEADLOCK_GRACE: Duration = Duration::from_secs(4);

static HAS_LEFT_A_TOOL: AtomicBool = AtomicBool::new(false);

/// Whether this run has lost its agent, and left a tool to finish alone.
pub fn has_left_a_tool() -> bool {
    HAS_LEFT_A_TOOL.load(Ordering::Relaxed)
}

impl Command {
    pub(super) fn attend(&self, mut child: Child) -> Result<Output> {
        let mut output = Output {
            exit: Exit::Code(0),
            stdout: Vec::new(),
            stderr: Vec::new(),
            truncated: false,
        };
        let input = self.input.as_deref().unwrap_or_default();
        let deadline = self.timeout.and_then(wait::after);
        let mut release_at = None;
        let error = loop {
            // Asked first, so that all that it printed before its end is read below.
            let exit = child.try_wait()?;
            // It has had all of its input from the start.
            child.stdin = None;
            output.truncated |= drain(&mut child.stdout, &mut output.stdout);
            output.truncated |= drain(&mut child.stderr, &mut output.stderr);
            if output.truncated && !self.combined {
                break error!("'{self}' printed more than the limit of {} MiB", OUTPUT_LIMIT >> 20);
            }
            if let Some(exit) = exit {
                return Ok(Output { exit, ..output });
            }
            if let Some(error) = self.reason_to_end(deadline) {
                if self.must_finish && signals::is_orphaned() {
                    HAS_LEFT_A_TOOL.store(true, Ordering::Relaxed);
                    child.release();
                    let words =
                        format!("The agent was killed, so '{self}' is left to finish alone");
                    return Err(Error::of(ErrorKind::Stopped, words));
                }
                break error;
            }
            if release_at.is_none()
                && signals::stop() == Stop::AfterResource
                && child.asked_for_the_stop(input)
            {
                release_at = wait::after(DEADLOCK_GRACE);
            }
            if wait::has_passed(release_at) {
                log::notice(format_args!(
                    "'{self}' is waiting for this agent to stop, so it is left to finish alone"
                ));
                child.release();
                return Ok(output);
            }
            wait_for_news(&child, false, wait::earliest([deadline, release_at]));
        };
        child.end();
        Err(error)
    }

    fn reason_to_end(&self, deadline: Option<Instant>) -> Option<Error> {
        if let Some(timeout) = self.timeout
            && wait::has_passed(deadline)
        {
            let seconds = timeout.as_secs_f64();
            return Some(error!(
                "Command exceeded timeout: '{self}' was ended after {seconds} seconds"
            ));
        }
        check_stop_of(format_args!("'{self}'")).err()
    }
}

/// [`wait::check_stop`], with an error that names the command which the stop ends.
pub(super) fn check_stop_of(command: impl Display) -> Result<Option<Instant>> {
    wait::check_stop().map_err(|stopped| {
        stopped.reworded(|_| format!("{command} was ended because {}", signals::stop_reason()))
    })
}

pub(super) fn wait_for_news(child: &Child, has_input: bool, deadline: Option<Instant>) {
    let readers = [&child.stdout, &child.stderr].into_iter().flatten().map(Watch::readable);
    let writer = child.stdin.iter().filter(|_| has_input).map(Watch::writable);
    let watches: Vec<_> = readers.chain(writer).collect();
    // SIGCHLD ends this wait. The tick is for callers that have not taken over the signals.
    let tick = Duration::from_millis(if watches.is_empty() { 10 } else { 250 });
    wait::poll(&watches, wait::earliest([deadline, wait::after(tick)]));
}

/// True if some had to be dropped.
fn drain(pipe: &mut Option<Pipe>, kept: &mut Vec<u8>) -> bool {
    read_some(pipe, kept);
    let overflowed = kept.len() > OUTPUT_LIMIT;
    kept.truncate(OUTPUT_LIMIT);
    overflowed
}

/// Reads what is there now, and closes the pipe at its end.
pub(super) fn read_some(pipe: &mut Option<Pipe>, kept: &mut Vec<u8>) {
    // The most that a pipe can hold, so an endless writer cannot keep us here.
    const ONE_TURN: u64 = 1 << 20;
    let Some(open) = pipe else { return };
    if let Ok(count) = open.take(ONE_TURN).read_to_end(kept)
        && (count as u64) < ONE_TURN
    {
        *pipe = None;
    }
}
