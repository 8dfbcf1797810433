//! Finding a service among the processes, when nothing can be asked about it.
//!
//! The table is read from /proc, anew for each question. The run's own process is never a match.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::base::pattern::Pattern;
use crate::resource::Context;
use crate::sys::place::Place;
use crate::sys::processes::{self, Process};

/// As `ps -ef` would show it, less the times and the terminal. `None` if it has ended meanwhile.
fn line(process: &Process, users: &HashMap<u32, &str>) -> Option<String> {
    let Process { pid, parent, .. } = process;
    let directory = format!("/proc/{pid}");
    let uid = Place::of(Path::new(&directory)).ok()?.stat().ok()??.uid;
    let user = match users.get(&uid) {
        Some(name) => name.to_string(),
        None => uid.to_string(),
    };
    let mut command = process.arguments().join(" ");
    if command.is_empty() {
        // A kernel thread, such as nfsd.
        command = format!("[{}]", fs::read_to_string(directory + "/comm").ok()?.trim_end());
    }
    Some(format!("{user} {pid} {parent} {}", command.trim_end().replace('\n', " ")))
}

/// The first process that matches.
pub fn find(cx: &Context, pattern: &str) -> Result<Option<i32>> {
    if pattern.is_empty() {
        fail!(
            "An empty pattern would match every process; give a pattern, or status and stop \
             commands"
        );
    }
    let pattern = Pattern::new(pattern)?;
    let all = processes::all();
    if all.is_empty() {
        fail!("Could not list the processes; mount /proc, or give status and stop commands");
    }
    let accounts = cx.local_users()?;
    let users = accounts.iter().rev().map(|user| (user.uid, user.name.as_str())).collect();
    for process in all.iter().filter(|process| process.pid.unsigned_abs() != std::process::id()) {
        if let Some(line) = line(process, &users)
            && pattern.is_match(&line)?
        {
            return Ok(Some(process.pid));
        }
    }
    Ok(None)
}

pub fn terminate(cx: &Context, pattern: &str) -> Result<()> {
    let Some(pid) = find(cx, pattern)? else { return Ok(()) };
    processes::terminate(pid).doing(|| format!("Could not send TERM to process {pid}"))
}
