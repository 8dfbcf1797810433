//! The places that `logdest` can name, and how each lays out an entry. One that cannot be opened is
//! an error; one that later cannot be written is noted as a loss, and the work goes on.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Color, Entry, Level, console, printable};
use crate::base::error::{Doing, Result};
use crate::sys::outlet::{self, Outlet};
use crate::sys::{self, syslog};

pub const FACILITIES: [(&str, u8); 20] = [
    ("kern", 0),
    ("user", 1),
    ("mail", 2),
    ("daemon", 3),
    ("auth", 4),
    ("syslog", 5),
    ("lpr", 6),
    ("news", 7),
    ("uucp", 8),
    ("cron", 9),
    ("authpriv", 10),
    ("ftp", 11),
    ("local0", 16),
    ("local1", 17),
    ("local2", 18),
    ("local3", 19),
    ("local4", 20),
    ("local5", 21),
    ("local6", 22),
    ("local7", 23),
];

pub enum Destination {
    /// `from` is the lowest level shown. `all_to_stderr` keeps standard output for a command's
    /// result.
    Console {
        color: Color,
        from: Level,
        all_to_stderr: bool,
    },
    File {
        path: PathBuf,
        file: File,
        outlet: Outlet,
        json: bool,
    },
    Syslog {
        facility: u8,
    },
}

impl Destination {
    pub fn console(color: Color) -> Self {
        Self::Console { color, from: Level::Debug, all_to_stderr: false }
    }

    pub fn file(path: &Path) -> Result<Self> {
        let open = || {
            let path = std::path::absolute(path)?;
            path.parent().map_or(Ok(()), |directory| sys::make_directory(directory, 0o750))?;
            let json = path
                .extension()
                .is_some_and(|extension| extension == "jsonl" || extension == "json");
            let outlet = Outlet::of_lines();
            outlet::open_log(&path, 0o640).map(|file| Self::File { path, file, outlet, json })
        };
        open().doing(|| format!("Could not open the log file {}", path.display()))
    }

    pub(super) fn reopen(&mut self) -> Result<()> {
        if let Self::File { path, .. } = self {
            *self = Self::file(path)?;
        }
        Ok(())
    }

    pub(super) fn write(&mut self, entry: &Entry) {
        let written = match self {
            Self::Console { color, from, all_to_stderr } => {
                if entry.level >= *from {
                    console::write(entry, *color, *all_to_stderr);
                }
                Ok(())
            }
            Self::File { path, file, outlet, json } => {
                let line = if *json { json_line(entry) } else { text_line(entry) };
                outlet
                    .deliver(line.as_bytes(), |bytes, wait| {
                        outlet::offer_to_file(file, bytes, wait)
                    })
                    .doing(|| format!("Could not write to the log file {}", path.display()))
            }
            Self::Syslog { facility } => {
                to_syslog(*facility, entry).doing(|| "Could not write to syslog")
            }
        };
        written.unwrap_or_else(outlet::note_loss);
    }
}

fn json_line(entry: &Entry) -> String {
    serde_json::to_string(&entry.to_value()).unwrap_or_default() + "\n"
}

fn text_line(entry: &Entry) -> String {
    let source = printable(entry.source.as_deref().unwrap_or("Puppet"), &[]);
    // Further lines are indented, so that none can pass for an entry of its own.
    let message = printable(entry.message.trim_end(), &['\n', '\t']).replace('\n', "\n\t");
    format!("{} {source} ({}): {message}\n", sys::local_time::text(entry.time), entry.level.name())
}

fn to_syslog(facility: u8, entry: &Entry) -> std::io::Result<()> {
    let severity = [7, 6, 5, 4, 3, 1, 0, 2][entry.level as usize];
    let source = entry.source.as_ref().map(|source| format!("({source}) ")).unwrap_or_default();
    for line in entry.message.lines().filter(|line| !line.is_empty()) {
        syslog::send(facility, severity, &printable(&format!("{source}{line}"), &['\t']))?;
    }
    Ok(())
}
