//! Running iptables and ip6tables.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use super::dump::Dump;
use super::notes::Notes;
use super::saving;
use crate::base::error::{Doing, Result, fail};
use crate::process::{Command, which};
use crate::resource::Context;
use crate::sys::kernel;

/// Mostly for the wait on the xtables lock, which has no end of its own.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    V4,
    V6,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Family {
    pub const BOTH: [Self; 2] = [Self::V4, Self::V6];

    pub fn name(self) -> &'static str {
        if self == Self::V4 { "IPv4" } else { "IPv6" }
    }

    pub fn tool(self) -> &'static str {
        if self == Self::V4 { "iptables" } else { "ip6tables" }
    }

    pub fn other(self) -> Self {
        if self == Self::V4 { Self::V6 } else { Self::V4 }
    }

    pub fn is_installed(self) -> bool {
        which(&format!("{}-save", self.tool())).is_some()
    }

    /// On an error a resource waits, since another may install the tool.
    pub fn require(self, cx: &Context) -> Result<()> {
        if Notes::of(cx).snapshots[self as usize].borrow().is_none() && !self.is_installed() {
            fail!("Command {}-save is missing; install the package iptables", self.tool());
        }
        Ok(())
    }

    pub fn is_absent_from_the_kernel(self) -> bool {
        self == Self::V6 && Path::new("/proc/net").exists() && !Path::new(IPV6_SIGN).exists()
    }

    /// While it stays the same, so do the tables. Only iptables-nft's have one.
    pub fn revision(self) -> Option<u32> {
        let program = which(&format!("{}-save", self.tool()))?.canonicalize().ok()?;
        if program.ends_with("xtables-nft-multi") { kernel::nf_tables_revision() } else { None }
    }

    /// All the tables, as iptables-save prints them and as we read that.
    pub fn dump(self, former: &Dump) -> Result<(Vec<u8>, Dump)> {
        let command = Command::new(format!("{}-save", self.tool())).timeout(PATIENCE);
        let mut output = command.run()?;
        // iptables-nft can leave out a rule that it cannot translate, and still exit with 0.
        let complaint = String::from_utf8_lossy(&output.stderr).to_lowercase();
        if !output.succeeded() || complaint.contains("failed") || complaint.contains("error") {
            output.stdout.clear();
            return Err(command.failure(&output));
        }
        let dump =
            Dump::parse(&output.text(), former).doing(|| format!("Could not read '{command}'"))?;
        Ok((output.stdout, dump))
    }

    /// Makes one change, such as `-N CHAIN`, with a rule's words after it if it takes them.
    pub fn change(self, cx: &Context, table: &str, what: &[&str], rule: &[String]) -> Result<()> {
        let notes = Notes::of(cx);
        if let Some(hang) = notes.hang.get() {
            return Err(hang.clone());
        }
        saving::note_change(cx, self)?;
        let command = Command::new(self.tool())
            .args(has_a_lock(cx).then_some("--wait"))
            .args(["-t", table])
            .args(what)
            .args(rule)
            .sensitive(!cx.declaration.sensitive.is_empty())
            .timeout(PATIENCE);
        match command.run() {
            Ok(output) if output.succeeded() => Ok(()),
            Ok(output) => Err(command.failure(&output)),
            Err(cause) => {
                let words = |cause| format!("{cause}; does another process hold the xtables lock?");
                Err(notes.hang.get_or_init(|| cause.reworded(words)).clone())
            }
        }
    }
}

const IPV6_SIGN: &str = "/proc/net/if_inet6";

/// Since iptables 1.4.20.
fn has_a_lock(cx: &Context) -> bool {
    let version = cx.fact("iptables_version").to_string();
    let patch = version.strip_prefix("1.4.").and_then(|it| it.parse::<u32>().ok());
    !version.starts_with("1.3.") && patch.is_none_or(|patch| patch >= 20)
}
