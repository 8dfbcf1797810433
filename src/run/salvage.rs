//! The report of a run that was killed, or lost its power, before it could send or spool it.
//!
//! Spooling each report beforehand would wear the disk. But `lastrunreport` has it already, so a
//! mark is enough: it names the run, and is there for as long as the report is on its way.

use std::fs;
use std::path::PathBuf;

use crate::base::error::{Doing, Result};
use crate::base::text::{self, MIB};
use crate::report::Report;
use crate::settings::Settings;
use crate::state::{self, Parcel, Spool, Worth};
use crate::value::{Value, yaml};
use crate::{log, sys};

const HEADER: &str = "poppet report in hand 1\n";

fn mark_path(settings: &Settings) -> PathBuf {
    settings.statedir.join("report_in_hand")
}

/// It is not synced, so it reaches the disk only if the sending is slow.
pub(super) fn mark(settings: &Settings, report: &Report) {
    if settings.report && settings.report_spool_size.0 > 0 {
        let _ = fs::write(mark_path(settings), format!("{HEADER}{}", report.transaction_uuid));
    }
}

pub(super) fn unmark(settings: &Settings) {
    let _ = fs::remove_file(mark_path(settings));
}

/// Call this before `lastrunreport` is replaced, or a later report is sent.
pub(super) fn spool_last_report(settings: &Settings) {
    if settings.report
        && let Ok(Some(mark)) = sys::read_optional(&mark_path(settings), MIB)
    {
        if let Some(id) = text::decode(&mark).ok().and_then(|mark| mark.strip_prefix(HEADER)) {
            let doing = || format!("Could not keep the unsent report of run {id}");
            spool(settings, id).doing(doing).unwrap_or_else(log::warning);
        }
        unmark(settings);
    }
}

fn spool(settings: &Settings, id: &str) -> Result<()> {
    let Some(bytes) = sys::read_optional(&settings.lastrunreport, state::SIZE_LIMIT)? else {
        return Ok(());
    };
    let report = yaml::parse(text::decode(&bytes)?)?;
    // The run did not live to write it.
    if report.get("transaction_uuid").as_str() != Some(id) {
        return Ok(());
    }
    let worth = if report.dig("metrics.changes.values").items().iter().any(is_above_zero) {
        Worth::Changed
    } else if report.get("status").as_str() == Some("failed")
        || *report.get("noop_pending") == Value::Bool(true)
    {
        Worth::Notable
    } else {
        Worth::Unchanged
    };
    let parcel = Parcel {
        node: report.get("host").to_string(),
        environment: report.get("environment").to_string(),
        json: serde_json::to_vec(&report)?,
    };
    let spool = Spool::new(settings);
    spool.add(&parcel, id, worth, 0)?;
    spool.trim()
}

/// A metric's row ends with its value.
fn is_above_zero(row: &Value) -> bool {
    row.items().last().and_then(Value::as_int).is_some_and(|count| count > 0)
}
