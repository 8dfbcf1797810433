//! The agent's run, from server to server if need be.
//!
//! When a server is lost, the run starts afresh on the next one, with that server's own catalog:
//! two servers may hold different code, and one's catalog must not meet the other's files.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::attempt::Attempt;
use super::{Verdict, crash, fetch, recorded};
use crate::base::error::{Doing, Error, Result, fail};
use crate::client::{self, Client, Enrolment, Server, ServerPool};
use crate::log;
use crate::report::Report;
use crate::resource::RunState;
use crate::settings::{Address, Settings};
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

    let mut report = Report::new(settings, "agent");
    report.job_id = job_id.map(str::to_owned);
    let mut run = Run::new(settings);
    let report = recorded(settings, report, |report| {
        run.refresh_credentials();
        if settings.use_cached_catalog {
            fetch::name_offline(settings, report);
        }
        run.converge(report)
    });

    let verdict = Verdict::of(&report);
    if settings.report {
        let was_stopped_at_work = run.has_begun && signals::stop() != Stop::No;
        let grace = if was_stopped_at_work { REPORT_AFTER_WORK } else { REPORT_OTHERWISE };
        if let Err(cause) = wait::with_patience(Patience::For(grace), || run.send(&report)) {
            log::err(cause);
            return Ok(verdict.troubled());
        }
    }
    Ok(verdict)
}

/// For a report that no run is left to send.
pub(super) fn send_alone(settings: &Settings, report: &Report) -> Result<()> {
    let mut run = Run::new(settings);
    run.pool.advance()?;
    run.send(report)
}

struct Run<'a> {
    settings: &'a Settings,
    pool: ServerPool<'a>,
    /// Some server's catalog has been begun.
    has_begun: bool,
    /// Where the report has been sent in vain.
    failed_reports: RefCell<Vec<(Address, Error)>>,
}

impl<'a> Run<'a> {
    fn new(settings: &'a Settings) -> Self {
        let pool = ServerPool::new(Client::new(settings));
        Self { settings, pool, has_begun: false, failed_reports: RefCell::default() }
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

    /// By SRV records; or to `report_server` if it is set; or else to the run's server, or any
    /// other that answers.
    fn send(&mut self, report: &Report) -> Result<()> {
        let settings = self.settings;
        let send = |address| self.send_to(address, report);
        if self.pool.report_by_srv(&send)? {
            return Ok(());
        }
        let configured =
            Address { host: settings.report_server.0.clone(), port: settings.report_port };
        if settings.is_given("report_server") {
            return self.send_to(configured, report);
        }
        self.pool.renew_turns().doing(|| "Could not send report")?;
        loop {
            let Some(current) = self.pool.current() else {
                fail!("Could not send report: there is no server to send it to");
            };
            let address = client::service_address(settings, "report", configured.clone(), current);
            match self.send_to(address, report) {
                Err(cause) if self.pool.can_fail_over(&cause) => {
                    log::warning(cause);
                    self.pool.advance().doing(|| "Could not send report")?;
                }
                result => return result,
            }
        }
    }

    /// Once, even if both an SRV record and a setting name it: it may have kept what it was sent.
    fn send_to(&self, address: Address, report: &Report) -> Result<()> {
        let mut failed = self.failed_reports.borrow_mut();
        if let Some((_, cause)) = failed.iter().find(|(tried, _)| *tried == address) {
            return Err(cause.clone());
        }
        let server = Server::new(self.pool.client(), Ok(address.clone()), &report.environment);
        server.put_report(report).inspect_err(|cause| failed.push((address, cause.clone())))
    }
}
