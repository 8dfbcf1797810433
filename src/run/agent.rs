//! The agent's run, from server to server if need be.
//!
//! When a server is lost, the run starts afresh on the next one, with that server's own catalog:
//! two servers may hold different code, and one's catalog must not meet the other's files.

use std::rc::Rc;
use std::time::Duration;

use super::attempt::Attempt;
use super::{Verdict, crash, deliver, fetch, recorded, salvage};
use crate::base::error::{Result, fail};
use crate::client::{self, Client, Enrolment, Server, ServerPool};
use crate::log;
use crate::report::Report;
use crate::resource::RunState;
use crate::settings::Settings;
use crate::state::{self, Lock};
use crate::sys::signals::{self, Stop};
use crate::sys::wait::{self, Patience};

/// How long the report may take after a stop that came while resources were being applied.
const REPORT_AFTER_WORK: Duration = Duration::from_secs(10);
/// And after any other stop, when there is little to tell.
const REPORT_OTHERWISE: Duration = Duration::from_millis(600);

/// An error means that no run took place, and so nothing was recorded.
pub fn agent(settings: &Settings, job_id: Option<&str>) -> Result<Verdict> {
    let _lock = Lock::wait_for(
        settings,
        &settings.agent_catalog_run_lockfile,
        "Run of Puppet configuration client already in progress",
    )?;
    // It may have been disabled while we waited for the lock.
    if let Some(reason) = state::disabled_reason(settings)? {
        fail!(
            "Skipping run of Puppet configuration client; administratively disabled (Reason: \
             '{reason}')"
        );
    }
    crash::report_panics(settings, "agent");
    salvage::spool_last_report(settings);

    let mut report = Report::new(settings, "agent");
    report.job_id = job_id.map(str::to_owned);
    let mut run = Run::new(settings);
    let report = recorded(settings, report, |report| {
        run.refresh_credentials();
        if settings.use_cached_catalog {
            fetch::name_offline(settings, report);
        }
        let converged = run.converge(report);
        salvage::mark(settings, report);
        converged
    });

    let verdict = Verdict::of(&report);
    if settings.report {
        let was_stopped_at_work = run.has_begun && signals::stop() != Stop::No;
        let grace = if was_stopped_at_work { REPORT_AFTER_WORK } else { REPORT_OTHERWISE };
        let deliver = || deliver::by_pool(settings, &mut run.pool, &report);
        let delivered = wait::with_patience(Patience::For(grace), deliver);
        salvage::unmark(settings);
        if let Err(cause) = delivered {
            log::err(cause);
            return Ok(verdict.troubled());
        }
    }
    Ok(verdict)
}

struct Run<'a> {
    settings: &'a Settings,
    pool: ServerPool<'a>,
    /// Some server's catalog has been begun.
    has_begun: bool,
}

impl<'a> Run<'a> {
    fn new(settings: &'a Settings) -> Self {
        let pool = ServerPool::new(Client::new(settings));
        Self { settings, pool, has_begun: false }
    }

    /// Renews the CA's certificate, its CRL and our own certificate, where they are due.
    fn refresh_credentials(&mut self) {
        let settings = self.settings;
        // From the cache and with no report, the server may never be needed.
        if settings.use_cached_catalog && !settings.report {
            return;
        }
        let mut credentials = Enrolment::credentials(settings);
        if let Ok(credentials) = &mut credentials {
            client::refresh(settings, credentials);
        }
        self.pool = ServerPool::new(Client::with_credentials(settings, credentials));
    }

    fn converge(&mut self, report: &mut Report) -> Result<()> {
        let settings = self.settings;
        let run_state = Rc::new(RunState::default());
        loop {
            // With no server there is still an attempt, since the cache may stand in.
            let address = self.pool.advance();
            if let Ok(address) = &address
                && (settings.use_srv_records || !settings.server_list.is_empty())
            {
                report.server_used = Some(address.to_string());
            }
            let environment = fetch::starting_environment(settings);
            let server = Server::in_pool(&self.pool, address, &environment);
            let attempt = Attempt {
                settings,
                server,
                report,
                has_begun: &mut self.has_begun,
                run_state: run_state.clone(),
            };
            match attempt.run() {
                Err(cause) if self.pool.can_fail_over(&cause) => {
                    log::warning(format!("{cause}; starting the run afresh on the next server"));
                }
                result => return result,
            }
        }
    }
}
