//! A command that stays, and that is spoken to in lines.
//!
//! While it is at work it is the run's command like any other: a stop ends it with all that it
//! started, and so does the run's death. While it is idle it is left to notice the end of its
//! input.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use super::Command;
use super::attend::{DEADLOCK_GRACE, check_stop_of, read_some, wait_for_news};
use super::output::outcome;
use crate::base::error::{Doing, Result, error, fail};
use crate::log;
use crate::sys::signals::{self, Stop};
use crate::sys::spawn::Child;
use crate::sys::wait;

const LINE_LIMIT: usize = 256 << 20;
/// How much is kept of what it says on standard error.
const COMPLAINT_LIMIT: usize = 1000;
/// How long it has to exit once its output has ended.
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// And once its input has.
const CLOSING_TIME: Duration = Duration::from_secs(30);

pub struct Dialogue {
    name: String,
    /// `None` once it has ended.
    child: Option<Child>,
    unsent: Vec<u8>,
    sent: usize,
    unread: Vec<u8>,
    /// So much of `unread` is known to hold no line end.
    searched: usize,
    complaint: String,
    /// How it ended, to follow its name.
    ending: String,
    /// How long it was given, and until when.
    timer: Option<(Duration, Instant)>,
}

impl Command {
    /// `name` is what errors call it.
    pub fn converse(self, name: &str) -> Result<Dialogue> {
        let command = self.input([]);
        let child = command.start().doing(|| format!("Could not run {name}"))?;
        Ok(Dialogue {
            name: name.to_owned(),
            child: Some(child),
            unsent: Vec::new(),
            sent: 0,
            unread: Vec::new(),
            searched: 0,
            complaint: String::new(),
            ending: "has been ended".into(),
            timer: None,
        })
    }
}

impl Dialogue {
    /// Sets it to work. The line goes out as [`Self::hear`] is called.
    pub fn say(&mut self, line: Vec<u8>) {
        self.unsent = line;
        self.unsent.push(b'\n');
        self.sent = 0;
        self.set_at_work(true);
    }

    pub fn set_at_work(&self, is_at_work: bool) {
        if let Some(child) = &self.child {
            child.set_at_work(is_at_work);
        }
    }

    /// It is ended when this time has passed, however much it says meanwhile.
    pub fn set_timer(&mut self, time: Option<Duration>) {
        self.timer = time.and_then(|time| Some((time, wait::after(time)?)));
    }

    /// Its next line. After an error it is no longer running.
    pub fn hear(&mut self) -> Result<String> {
        String::from_utf8(self.hear_bytes()?).map_err(|_| {
            self.end();
            error!("{} said something that is not UTF-8", self.name)
        })
    }

    /// [`Self::hear`], for a line in any encoding.
    pub fn hear_bytes(&mut self) -> Result<Vec<u8>> {
        let heard = self.wait_for_line();
        if heard.is_err() {
            self.end();
        }
        heard
    }

    /// Ends it now, with all that it started.
    pub fn end(&mut self) {
        if let Some(child) = self.child.take() {
            child.end();
        }
    }

    fn wait_for_line(&mut self) -> Result<Vec<u8>> {
        let (mut deadlock_at, mut mute_at) = (None, None);
        loop {
            // Before the lines, so that one which never stops talking can still be ended.
            let must_end_at = self.check_time()?;
            if let Some(line) = self.take_line()? {
                return Ok(line);
            }
            let Some(child) = &mut self.child else { fail!("{} {}", self.name, self.ending) };
            // Asked first, so that all that it said before its end is read below.
            let exit = child.try_wait()?;
            if self.exchange() && exit.is_none() {
                continue;
            }
            if let Some(exit) = exit {
                self.child = None;
                self.ending =
                    format!("ended unexpectedly: it {}{}", outcome(exit), self.last_words());
                continue;
            }

            let Some(child) = &self.child else { continue };
            let is_stopping = signals::stop() == Stop::AfterResource;
            if deadlock_at.is_none() && is_stopping && child.asked_for_the_stop(&[]) {
                deadlock_at = wait::after(DEADLOCK_GRACE);
            }
            if mute_at.is_none() && child.stdout.is_none() {
                mute_at = wait::after(EXIT_GRACE);
            }
            if wait::has_passed(deadlock_at) {
                fail!("{} was ended, since it was waiting for this agent to stop", self.name);
            } else if wait::has_passed(mute_at) {
                fail!("{} closed its output", self.name);
            }
            let until = wait::earliest([must_end_at, deadlock_at, mute_at]);
            wait_for_news(child, self.sent < self.unsent.len(), until);
        }
    }

    /// An error if it must end now; otherwise the time, if any, at which it must.
    fn check_time(&self) -> Result<Option<Instant>> {
        let name = &self.name;
        let (time, deadline) = self.timer.unzip();
        if wait::has_passed(deadline) {
            fail!("{name} was ended after {} seconds", time.unwrap_or_default().as_secs());
        }
        Ok(wait::earliest([deadline, check_stop_of(name)?]))
    }

    fn take_line(&mut self) -> Result<Option<Vec<u8>>> {
        let fresh = &self.unread[self.searched..];
        let Some(offset) = fresh.iter().position(|byte| *byte == b'\n') else {
            self.searched = self.unread.len();
            if self.searched > LINE_LIMIT {
                fail!("{} said more at once than the limit of {} MiB", self.name, LINE_LIMIT >> 20);
            }
            return Ok(None);
        };
        let rest = self.unread.split_off(self.searched + offset + 1);
        self.searched = 0;
        Ok(Some(std::mem::replace(&mut self.unread, rest)))
    }

    /// Writes and reads what can be without waiting. True if it said something.
    fn exchange(&mut self) -> bool {
        let Some(child) = &mut self.child else { return false };
        if let Some(input) = &mut child.stdin
            && self.sent < self.unsent.len()
        {
            match input.write(&self.unsent[self.sent..]) {
                Ok(count) => self.sent += count,
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                Err(_) => child.stdin = None,
            }
        }
        let mut printed = Vec::new();
        read_some(&mut child.stderr, &mut printed);
        for line in String::from_utf8_lossy(&printed).lines() {
            log::debug(format_args!("{} printed: {line}", self.name));
            if self.complaint.len() < COMPLAINT_LIMIT {
                self.complaint += &format!(" {line:.COMPLAINT_LIMIT$}");
            }
        }
        let before = self.unread.len();
        read_some(&mut child.stdout, &mut self.unread);
        self.unread.len() > before
    }

    fn last_words(&self) -> String {
        if self.complaint.is_empty() {
            String::new()
        } else {
            format!(", and said:{}", self.complaint)
        }
    }

    fn has_exited_by(&mut self, deadline: Instant) -> bool {
        loop {
            self.exchange();
            self.unread.clear();
            let Some(child) = &mut self.child else { return true };
            if !matches!(child.try_wait(), Ok(None)) {
                return true;
            } else if wait::has_passed(Some(deadline)) || signals::stop() == Stop::Now {
                return false;
            }
            wait_for_news(child, false, Some(deadline));
        }
    }
}

/// Ends its input, and gives it time to exit by itself.
impl Drop for Dialogue {
    fn drop(&mut self) {
        let Some(child) = &mut self.child else { return };
        child.stdin = None;
        child.set_at_work(true);
        let time = if signals::stop() == Stop::No { CLOSING_TIME } else { EXIT_GRACE };
        if !self.has_exited_by(Instant::now() + time) {
            self.end();
        }
    }
}
