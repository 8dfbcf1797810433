//! The failed report of a run that cannot make its own. Without one, the server would go on showing
//! the last good run, and a broken node would look healthy.

use super::record::keep_records;
use super::{Verdict, deliver, fetch, salvage};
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
        // Nothing is dropped after a panic, so the lock would stay.
        let lock = &settings.agent_catalog_run_lockfile;
        if PidLock::holder(lock) == Some(std::process::id() as i32) {
            let _ = std::fs::remove_file(lock);
        }
        std::process::exit(Verdict::UNDONE.0.into());
    }));
}

/// For the process that watched the run, when the run died with no word.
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
    report.environment = fetch::starting_environment(settings);
    fetch::name_as_last_time(settings, &mut report);
    report.logs = capture.finish();
    if run_mode == "agent" {
        salvage::spool_last_report(settings);
    }
    keep_records(settings, &report);
    if run_mode == "agent" {
        deliver(settings, &report).unwrap_or_else(log::err);
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::settings::Flag;
    use crate::state::{Lock, Scratch};

    const DIRECTORY: &str = "PANICKING_TEST_DIRECTORY";

    fn settings_in(directory: &str) -> Settings {
        let mut flags = vec![Flag::new("certname", "a")];
        for name in ["confdir", "vardir", "publicdir", "statedir", "rundir", "logdir"] {
            flags.push(Flag::new(name, directory));
        }
        Settings::load(&flags, "main").unwrap()
    }

    /// The hook ends its process, so the test starts itself again to do the panicking.
    #[test]
    fn a_panic_leaves_a_failed_report_with_what_was_changed() {
        if let Ok(directory) = std::env::var(DIRECTORY) {
            let settings = settings_in(&directory);
            let _lock =
                Lock::wait_for(&settings, &settings.agent_catalog_run_lockfile, "").unwrap();
            assert!(settings.agent_catalog_run_lockfile.exists());
            report_panics(&settings, "user");
            let _capture = log::Capture::start();
            log::notice("something was changed");
            panic!("hunter2");
        }
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let ended = Command::new(std::env::current_exe().unwrap())
            .arg("a_panic_leaves_a_failed_report")
            .env(DIRECTORY, &scratch.path)
            .output()
            .unwrap();
        assert_eq!(ended.status.code(), Some(1));

        let settings = settings_in(scratch.path.to_str().unwrap());
        let report = std::fs::read_to_string(&settings.lastrunreport).unwrap();
        for expected in ["status: failed", "something was changed", "poppet panicked at"] {
            assert!(report.contains(expected), "{expected} is not in {report}");
        }
        assert!(!report.contains("hunter2"));
        assert!(!settings.agent_catalog_run_lockfile.exists());
    }
}
