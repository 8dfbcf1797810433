//! The agent's run, from server to server if need be.

use std::cell::{Cell, LazyCell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::apply::Application;
use super::fetch::{self, Fetched, Fetcher};
use super::{Verdict, hook, recorded};
use crate::base::error::{Doing, Error, ErrorKind, Result, fail};
use crate::catalog::CompiledCatalog;
use crate::client::{self, Client, Enrolment, Server};
use crate::report::{CacheUse, Report};
use crate::resource::FactSource;
use crate::settings::{Address, Settings};
use crate::state::{self, Lock};
use crate::sys::signals::{self, Stop};
use crate::sys::wait::{self, Patience};
use crate::{facts, log};

/// How long the report may take when the stop came while resources were being applied, and when it
/// came otherwise.
const REPORT_AFTER_WORK: Duration = Duration::from_secs(10);
const REPORT_OTHERWISE: Duration = Duration::from_millis(600);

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
    super::crash::report_panics(settings, "agent");
    let mut report = Report::new(settings, "agent");
    report.job_id = job_id.map(str::to_owned);
    let mut run = None;
    let report = recorded(settings, report, |report| {
        // From the cache and with no report, the server may never be needed.
        let client = if settings.use_cached_catalog && !settings.report {
            Client::new(settings)
        } else {
            let mut credentials = Enrolment::credentials(settings);
            credentials.iter_mut().for_each(|credentials| client::refresh(settings, credentials));
            Client::with_credentials(settings, credentials)
        };
        run.insert(Run::new(settings, client)).converge(report)
    });
    let mut verdict = Verdict::of(&report);
    if let Some(run) = run.as_mut().filter(|_| settings.report) {
        let grace = if run.has_begun.get() && signals::stop() != Stop::No {
            REPORT_AFTER_WORK
        } else {
            REPORT_OTHERWISE
        };
        if let Err(cause) = wait::with_patience(Patience::For(grace), || run.send(&report)) {
            log::err(cause);
            verdict = verdict.troubled();
        }
    }
    Ok(verdict)
}

/// For a report that no run is left to send.
pub fn send_alone(settings: &Settings, report: &Report) -> Result<()> {
    let mut run = Run::new(settings, Client::new(settings));
    run.next_server()?;
    run.send(report)
}

struct Run<'a> {
    settings: &'a Settings,
    client: Client<'a>,
    untried: RefCell<VecDeque<Address>>,
    /// The server that the run is on.
    server: Option<Address>,
    /// Resources have been applied.
    has_begun: Cell<bool>,
}

impl<'a> Run<'a> {
    fn new(settings: &'a Settings, client: Client<'a>) -> Self {
        Self {
            settings,
            client,
            untried: RefCell::new(settings.servers().into()),
            server: None,
            has_begun: Cell::new(false),
        }
    }

    fn next_server(&mut self) -> Result<Address> {
        self.server = None;
        let chosen = fetch::choose_server(self.settings, &self.client, self.untried.get_mut())?;
        Ok(self.server.insert(chosen).clone())
    }

    fn converge(&mut self, report: &mut Report) -> Result<()> {
        loop {
            let address = self.next_server();
            if let (Ok(address), false) = (&address, self.settings.server_list.is_empty()) {
                report.server_used = Some(address.to_string());
            }
            match self.attempt(address, report) {
                Err(cause) if self.can_fail_over(&cause) => log::warning(format_args!(
                    "{cause}; starting the run afresh on the next server"
                )),
                result => return result,
            }
        }
    }

    fn can_fail_over(&self, cause: &Error) -> bool {
        cause.kind() == ErrorKind::ServerLost && self.has_standby()
    }

    /// Whether a server that has not had its turn answers now. Until one does, the run stays where
    /// it is.
    fn has_standby(&self) -> bool {
        let mut untried = self.untried.borrow_mut();
        let standby = (!untried.is_empty())
            .then(|| fetch::choose_server(self.settings, &self.client, &mut untried).ok())
            .flatten();
        standby.map(|standby| untried.push_front(standby)).is_some()
    }

    fn attempt(&self, address: Result<Address>, report: &mut Report) -> Result<()> {
        let settings = self.settings;
        let mut server = Server::new(&self.client, address, &fetch::starting_environment(settings));
        let has_standby = || self.has_standby();
        server.has_standby = &has_standby;
        if settings.use_cached_catalog {
            match fetch::cached(settings, &report.host) {
                Ok(Some(catalog)) => {
                    return self.apply_cached(server, catalog, CacheUse::Requested, report);
                }
                Ok(None) => log::info("There is no cached catalog yet"),
                Err(cause) => log::warning(cause),
            }
        }
        let cause = match (Fetcher {
            settings,
            server: &mut server,
            report,
            facts_directory: &settings.pluginfactdest,
            keeps_state: true,
        })
        .fetch()
        {
            Ok(Fetched { catalog, bytes, facts, .. }) => {
                report.cache_use = CacheUse::NotUsed;
                return self.apply(server, catalog, Some(bytes), &facts, report);
            }
            Err(cause) if self.can_fail_over(&cause) || cause.kind() == ErrorKind::Stopped => {
                return Err(cause);
            }
            Err(cause) => cause,
        };
        log::err(cause);
        // After a failover the cache holds the lost server's catalog, which must not meet this
        // server's files.
        if !settings.usecacheonfailure || settings.use_cached_catalog || self.has_begun.get() {
            log::warning("Not using cache on failed catalog");
        } else if let Some(catalog) = fetch::cached(settings, &report.host)? {
            return self.apply_cached(server, catalog, CacheUse::OnFailure, report);
        }
        fail!("Could not retrieve catalog; skipping run")
    }

    fn apply_cached(
        &self,
        mut server: Server,
        catalog: CompiledCatalog,
        why: CacheUse,
        report: &mut Report,
    ) -> Result<()> {
        let settings = self.settings;
        let (theirs, ours) = (
            catalog.environment.clone().unwrap_or_else(|| server.environment.clone()),
            &server.environment,
        );
        if theirs != *ours && (why == CacheUse::OnFailure || settings.strict_environment_mode) {
            fail!(
                "Not using cached catalog because its environment '{theirs}' does not match \
                 '{ours}'"
            );
        }
        log::info(format_args!("Using cached catalog from environment '{theirs}'"));
        (server.environment, report.environment, report.cache_use) = (theirs.clone(), theirs, why);
        self.apply(
            server,
            catalog,
            None,
            &LazyCell::new(|| facts::gather(settings, &facts::Scope::local(settings))),
            report,
        )
    }

    fn apply(
        &self,
        mut server: Server,
        catalog: CompiledCatalog,
        to_cache: Option<Vec<u8>>,
        facts: &dyn FactSource,
        report: &mut Report,
    ) -> Result<()> {
        let settings = self.settings;
        server.code_id.clone_from(&catalog.code_id);
        let node = report.host.clone();
        let before = || {
            if let Some(bytes) = to_cache.filter(|_| !settings.noop) {
                log::info(format_args!("Caching catalog for {node}"));
                fetch::cache(settings, &node, &bytes).unwrap_or_else(log::warning);
            }
            if self.has_begun.replace(true) {
                Ok(())
            } else {
                hook("prerun_command", settings.prerun_command.as_deref())
            }
        };

        let application = Application { settings, facts, files: &server, is_agent: true };
        application.apply(catalog, report, before).map_err(|cause| match cause.kind() {
            ErrorKind::ServerLost => cause,
            _ => cause.reworded(|cause| format!("Failed to apply catalog: {cause}")),
        })?;
        if settings.resubmit_facts && signals::stop() == Stop::No {
            let started = Instant::now();
            let scope = facts::Scope {
                ruby_files: super::ruby_facts::remembered(settings),
                ..facts::Scope::local(settings)
            };
            server.put_facts(&node, &facts::gather(settings, &scope)).unwrap_or_else(log::err);
            report.add_time("resubmit_facts", started);
        }
        Ok(())
    }

    fn send(&mut self, report: &Report) -> Result<()> {
        let settings = self.settings;
        let configured =
            Address { host: settings.report_server.0.clone(), port: settings.report_port };
        let is_fixed = settings.is_given("report_server");
        // Any other server will do for the report, even one that was down a moment ago.
        self.untried.replace(
            settings
                .servers()
                .into_iter()
                .filter(|other| Some(other) != self.server.as_ref())
                .collect(),
        );
        loop {
            let Some(server) = self.server.as_ref().or(is_fixed.then_some(&configured)) else {
                fail!("Could not send report: there is no server to send it to");
            };
            let address = client::service_address(settings, "report", configured.clone(), server);
            match Server::new(&self.client, Ok(address), &report.environment).put_report(report) {
                Err(cause) if !is_fixed && self.can_fail_over(&cause) => {
                    log::warning(cause);
                    self.next_server().doing(|| "Could not send report")?;
                }
                result => return result,
            }
        }
    }
}
