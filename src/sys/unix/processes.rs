//! Other processes, as /proc shows them. Without /proc there are simply none to see.

use std::collections::HashSet;
use std::fs;

pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub session: i32,
}

/// Every live process; zombies are left out.
pub fn all() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Process::find(entry.file_name().to_str()?.parse().ok()?)).collect()
}

impl Process {
    pub fn find(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name comes before these, in brackets, and may itself hold any character.
        let [state, parent, _, session] =
            stat.rsplit_once(") ")?.1.split(' ').take(4).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        if state == "Z" {
            return None;
        }
        Some(Self { pid, parent: parent.parse().ok()?, session: session.parse().ok()? })
    }

    pub fn arguments(&self) -> Vec<String> {
        let line = fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
    }

    pub(super) fn is_ruby(&self) -> bool {
        let program = fs::read_link(format!("/proc/{}/exe", self.pid)).unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().contains("ruby"))
    }
}

/// The session that `leader` started, and descendants that have left it.
pub(super) fn family(leader: i32) -> Vec<Process> {
    let (mut members, mut others): (Vec<_>, Vec<_>) =
        all().into_iter().partition(|process| process.session == leader);
    loop {
        let pids: HashSet<i32> = members.iter().map(|member| member.pid).collect();
        members.extend(others.extract_if(.., |process| pids.contains(&process.parent)));
        if members.len() == pids.len() {
            return members;
        }
    }
}

/// The systemd service that this process belongs to, such as `poppet.service`.
pub fn own_unit() -> Option<String> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let lines =
        groups.lines().filter(|line| line.starts_with("0::") || line.contains(":name=systemd:"));
    lines
        .filter_map(|line| line.rsplit('/').next())
        .find(|name| name.ends_with(".service"))
        .map(str::to_owned)
}

/// Sends TERM.
pub fn terminate(pid: i32) -> std::io::Result<()> {
    if pid <= 0 {
        return Err(std::io::ErrorKind::InvalidInput.into());
    }
    super::check(send(pid, libc::SIGTERM)).map(drop)
}

pub(super) fn send(pid: i32, signal: libc::c_int) -> libc::c_int {
    // SAFETY: takes only numbers.
    unsafe { libc::kill(pid, signal) }
}
