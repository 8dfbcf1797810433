//! What surrounds the work of every run: its hooks, and the local copies of its report.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use crate::base::error::{Doing, Result};
use crate::process::Command;
use crate::report::{Progress, Report};
use crate::settings::Settings;
use crate::sys::signals::{self, Stop};
use crate::sys::wait::{self, Patience};
use crate::value::yaml;
use crate::{log, state};

/// Runs `prerun_command` or `postrun_command`, if it is set.
pub fn hook(name: &str, line: Option<&str>) -> Result<()> {
    let Some(line) = line else { return Ok(()) };
    let ran = Command::line(line).combined().check();
    ran.map(drop).doing(|| format!("Could not run command from {name}"))
}

/// Does the work of a run, then writes the local records of it, whatever became of the work.
pub fn recorded(
    settings: &Settings,
    mut report: Report,
    work: impl FnOnce(&mut Report) -> Result<()>,
) -> Report {
    let started = Instant::now();
    let capture = log::Capture::start();
    state::remember_predecessor(settings);
    let worked = work(&mut report);
    let postrun = postrun(settings, &report);
    for result in [worked, postrun] {
        if let Err(cause) = result {
            log::err(cause);
            report.progress = Progress::Aborted;
        }
    }
    report.add_time("total", started);
    report.logs = capture.finish();
    keep_records(settings, &report);
    report
}

/// It may undo what `prerun_command` did, so a stop spares it once the catalog has been begun.
fn postrun(settings: &Settings, report: &Report) -> Result<()> {
    if signals::stop() != Stop::No && report.statuses.is_empty() {
        return Ok(());
    }
    let line = settings.postrun_command.as_deref();
    wait::with_patience(Patience::FinishResource, || hook("postrun_command", line))
}

/// The run is over by now, so a record that cannot be kept is worth a warning and no more.
pub(super) fn keep_records(settings: &Settings, report: &Report) {
    if settings.summarize {
        log::print(report.summary_text());
    }
    let summary = yaml::document(&report.summary()) + &settings.predecessor().note();
    state::save(settings, &settings.lastrunfile, state::PRIVATE, summary.as_bytes())
        .unwrap_or_else(log::warning);
    if settings.report {
        let write = |file: &mut File| {
            let mut out = BufWriter::new(file);
            report.write_yaml(&mut out)?;
            out.flush()
        };
        state::save_with(settings, &settings.lastrunreport, state::PRIVATE, write)
            .unwrap_or_else(log::warning);
    }
}
