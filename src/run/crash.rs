//! The failed report of a run that cannot make its own.

use super::{Verdict, agent, fetch, keep_records};
use crate::log;
use crate::report::Report;
use crate::settings::Settings;
use crate::sys::lock::PidLock;

/// From now on a panic ends this process with a failed report, whose log tells what was changed
/// before it.
pub fn report_panics(settings: &Settings, run_mode: &'static str) {
    let settings = settings.clone();
    std::panic::set_hook(Box::new(move |panic| {
        // The panic's own message may quote a secret.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        log::err(format_args!("poppet panicked at {place}; please report this as a bug"));

        report(&settings, run_mode, log::Capture::take_over());
        if PidLock::holder(&settings.agent_catalog_run_lockfile) == Some(std::process::id() as i32)
        {
            let _ = std::fs::remove_file(&settings.agent_catalog_run_lockfile);
        }
        std::process::exit(Verdict::UNDONE.0.into());
    }));
}

pub fn report_death(settings: &Settings, run_mode: &'static str, signal: i32) -> Verdict {
    let capture = log::Capture::start();
    let cause = crate::sys::supervise::cause_of_death(signal);
    log::err(format_args!(
        "The run was ended by {cause}; what it changed is only in this host's log"
    ));
    report(settings, run_mode, capture);
    Verdict::UNDONE
}

fn report(settings: &Settings, run_mode: &'static str, capture: log::Capture) {
    let mut report = Report::new(settings, run_mode);
    (report.environment, report.logs) = (fetch::starting_environment(settings), capture.finish());
    keep_records(settings, &report);
    if run_mode == "agent" && settings.report {
        agent::send_alone(settings, &report).unwrap_or_else(log::err);
    }
}
