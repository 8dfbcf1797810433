//! The process that sends the reports of repairs. It works beside the next repair, so that a slow
//! server holds up none.

use crate::log;
use crate::sys::supervise::{self, Supervised};

#[derive(Default)]
pub struct Sender {
    process: Option<Supervised>,
    /// A repair has left a report in the spool.
    pub is_needed: bool,
    was_stopped: bool,
}

impl Sender {
    pub fn is_at_work(&self) -> bool {
        self.process.is_some()
    }

    pub fn collect(&mut self) {
        self.process.take_if(|process| process.has_ended());
    }

    /// What it has not sent stays in the spool.
    pub fn stop(&mut self) {
        if let Some(process) = &self.process
            && !std::mem::replace(&mut self.was_stopped, true)
        {
            process.stop();
        }
    }

    /// True in the new process. No other may be at work, since a fork resets what those share.
    pub fn fork_if_needed(&mut self) -> bool {
        if self.is_at_work() || !std::mem::take(&mut self.is_needed) {
            return false;
        }
        match supervise::fork("watch") {
            Ok(None) => return true,
            Ok(process) => (self.process, self.was_stopped) = (process, false),
            Err(cause) => log::warning(format_args!(
                "Could not start a process to send reports: {cause}; they wait for the next run"
            )),
        }
        false
    }
}
