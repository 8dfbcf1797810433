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

use crate::base::error::{Doing, Result};
use crate::process::Command;
use crate::report::{CacheUse, Progress, Report};
use crate::settings::Settings;
use crate::sys::signals::{self, Stop};
use crate::sys::wait::{self, Patience};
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
    /// An error that Puppet's detailed codes have no place for: the cache stood in, or the report
    /// was lost.
    const TROUBLE: u8 = 8;

    /// From a run's process, which exits with nothing else unless it has crashed.
    pub fn from_exit(code: i32) -> Self {
        u8::try_from(code)
            .ok()
            .filter(|code| code & !(Self::CHANGES | Self::FAILURES | Self::TROUBLE) == 0)
            .map_or(Self::UNDONE, Self)
    }

    fn troubled(self) -> Self {
        Self(self.0 | Self::TROUBLE)
    }

    pub fn of(report: &Report) -> Self {
        let verdict = match report.progress {
            Progress::Completed => Self(
                u8::from(report.has_changes()) * Self::CHANGES
                    + u8::from(report.has_failures()) * Self::FAILURES,
            ),
            _ => Self::UNDONE,
        };
        if report.cache_use == CacheUse::OnFailure { verdict.troubled() } else { verdict }
    }

    pub fn is_failure(self) -> bool {
        self.0 & !Self::CHANGES != 0
    }

    pub fn exit_code(self, is_detailed: bool) -> u8 {
        if is_detailed { self.0 & !Self::TROUBLE } else { self.is_failure().into() }
    }
}

/// Runs `prerun_command` or `postrun_command`.
pub fn hook(name: &str, line: Option<&str>) -> Result<()> {
    line.map_or(Ok(()), |line| Command::line(line).combined().check().map(drop))
        .doing(|| format!("Could not run command from {name}"))
}

/// Does the work of a run, then writes the local records of it, whatever became of the work.
pub fn recorded(
    settings: &Settings,
    mut report: Report,
    work: impl FnOnce(&mut Report) -> Result<()>,
) -> Report {
    let started = Instant::now();
    let capture = log::Capture::start();
    let result = work(&mut report);
    // It may undo what prerun_command did, so a stop spares it once the catalog has been begun.
    let postrun = settings
        .postrun_command
        .as_deref()
        .filter(|_| signals::stop() == Stop::No || !report.statuses.is_empty());
    let postrun =
        wait::with_patience(Patience::FinishResource, || hook("postrun_command", postrun));
    for cause in [result, postrun].into_iter().filter_map(Result::err) {
        log::err(cause);
        report.progress = Progress::Aborted;
    }
    report.add_time("total", started);
    report.logs = capture.finish();
    keep_records(settings, &report);
    report
}

fn keep_records(settings: &Settings, report: &Report) {
    if settings.summarize {
        log::print(report.summary_text());
    }
    state::save(
        settings,
        &settings.lastrunfile,
        state::PRIVATE,
        yaml::document(&report.summary()).as_bytes(),
    )
    .unwrap_or_else(log::warning);
    if settings.report {
        let write = |file: &mut std::fs::File| {
            let mut out = BufWriter::new(file);
            report.write_yaml(&mut out).and_then(|()| out.flush())
        };
        state::save_with(settings, &settings.lastrunreport, state::PRIVATE, write)
            .unwrap_or_else(log::warning);
    }
}
