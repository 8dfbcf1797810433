//! One run: lock, choose a server, facts, catalog, apply, report.

mod agent;
pub mod apply;
pub mod check;
pub mod crash;
pub mod fetch;
pub mod health;
mod plugins;
pub mod ruby_facts;

use std::io::{BufWriter, Write};
use std::time::Instant;

pub use agent::agent;

use crate::error::{Doing, Result};
use crate::process::Command;
use crate::report::{Progress, Report};
use crate::settings::Settings;
use crate::value::yaml;
use crate::{log, state};

/// How a run went, as `--detailed-exitcodes` tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict(pub u8);

impl Verdict {
    /// The catalog was not applied, or not all of it.
    pub const UNDONE: Self = Self(1);
    const CHANGES: u8 = 2;
    const FAILURES: u8 = 4;

    pub fn of(report: &Report) -> Self {
        match report.progress {
            Progress::Completed => {
                Self(u8::from(report.has_changes()) * Self::CHANGES + u8::from(report.has_failures()) * Self::FAILURES)
            }
            _ => Self::UNDONE,
        }
    }

    pub fn is_failure(self) -> bool {
        self.0 & !Self::CHANGES != 0
    }

    pub fn exit_code(self, is_detailed: bool) -> u8 {
        if is_detailed { self.0 } else { self.is_failure().into() }
    }
}

/// Runs `prerun_command` or `postrun_command`.
pub fn hook(name: &str, line: Option<&str>) -> Result<()> {
    line.map_or(Ok(()), |line| Command::line(line).combined().check().map(drop))
        .doing(|| format!("Could not run command from {name}"))
}

/// Does the work of a run, then writes the local records of it, whatever became of the work.
pub fn recorded(settings: &Settings, mut report: Report, work: impl FnOnce(&mut Report) -> Result<()>) -> Report {
    let started = Instant::now();
    log::start_capture();
    let result = work(&mut report);
    for cause in
        [result, hook("postrun_command", settings.postrun_command.as_deref())].into_iter().filter_map(Result::err)
    {
        log::err(cause);
        report.progress = Progress::Aborted;
    }
    report.add_time("total", started);
    report.logs = log::end_capture();
    keep_records(settings, &report);
    report
}

fn keep_records(settings: &Settings, report: &Report) {
    if settings.summarize {
        log::print(report.summary_text());
    }
    state::save(settings, &settings.lastrunfile, state::PRIVATE, yaml::document(&report.summary()).as_bytes())
        .unwrap_or_else(log::warning);
    if settings.report {
        let write = |file: &mut std::fs::File| {
            let mut out = BufWriter::new(file);
            report.write_yaml(&mut out).and_then(|()| out.flush())
        };
        state::save_with(settings, &settings.lastrunreport, state::PRIVATE, write).unwrap_or_else(log::warning);
    }
}
