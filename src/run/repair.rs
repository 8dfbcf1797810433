//! A repair: applying, from the last run's catalog, only what some changed paths concern.
//!
//! It is no run. It fetches no catalog, calls neither `prerun_command` nor `postrun_command`, and
//! leaves the last run's summary and report alone. One that finds nothing to do leaves no trace.

use std::io::Seek;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::apply::with_implicit_resources;
use super::handover::Handover;
use super::ruby_facts::{self, Record};
use super::{Verdict, cache, deliver, fetch, registry};
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text;
use crate::catalog::{self, CompiledCatalog};
use crate::client::{Client, Server, ServerPool};
use crate::engine::{Ending, Focus, Ledger, Plan, Rules, Transaction};
use crate::log;
use crate::report::{CacheUse, Progress, Report};
use crate::resource::Host;
use crate::ruby::Ruby;
use crate::settings::{Limit, Settings};
use crate::sources::{Extent, FileServer, Store};
use crate::state::watched::{Aspect, Finding, Held, Moment, Stamp, Watched};
use crate::state::{self, Checked, Enforced, Lock, Owed};
use crate::sys::changes;
use crate::sys::wait::{self, Patience};

/// How long a server may keep a repair waiting, before what was kept of its files stands in.
const AT_FIRST: Duration = Duration::from_millis(600);
/// And once that has not been enough.
const AFTER_FAILURE: Duration = Duration::from_secs(5);

const FOR_A_WAITING_REPORT: Duration = Duration::from_secs(60);
/// For one that the spool cannot take, and that the next repair must wait for.
const FOR_AN_UNKEPT_REPORT: Duration = Duration::from_secs(10);
const AFTER_A_STOP: Patience = Patience::For(Duration::from_secs(2));

/// How a repair ends that has left its report for [`send_reports`].
pub const REPORT_WAITS: Verdict = Verdict(2);

/// A path that is not as the last run left it.
pub struct Change {
    pub path: PathBuf,
    /// See [`state::watched::Entry::strays`].
    pub strays: u64,
    /// Nothing has happened to it since its last repair failed.
    pub is_retry: bool,
}

/// Work between runs, which ends with a new list of paths for the daemon.
pub struct Upkeep<'a> {
    pub settings: &'a Settings,
    pub handover: Handover,
    /// What a [`Moment`] counts from.
    pub epoch: Instant,
}

impl Upkeep<'_> {
    /// Lists the paths of a catalog that the daemon has not seen applied. It changes nothing, so it
    /// does without the lock, which would turn away a run.
    pub fn survey(&self) -> Result<()> {
        let mut watched = Watched::default();
        if let Some((catalog, report)) = self.catalog()? {
            let held = Held::load(self.settings)?;
            let is_told = held.is_some();
            watched.held = held.unwrap_or_default();
            let client = Client::new(self.settings);
            let server =
                Server::new(&client, Err(error!("no server is asked")), &report.environment);
            with_plan(self.settings, &server, &server, &catalog, &[], &mut |plan| {
                // Only a run can tell what Ruby's types do to the other resources.
                if is_told || !plan.has_doomed() {
                    plan.survey(&Checked::load(self.settings), &mut watched);
                }
                Ok(())
            })?;
        }
        if self.handover.former.is_written() {
            // How the run that brought a new path left it is not known.
            watched.entries.iter_mut().for_each(|entry| entry.stamp = Stamp::UNKNOWN);
        }
        for former in self.handover.former.entries() {
            if let Some(entry) = watched.get(&former.claim.path) {
                (entry.stamp, entry.strays) = (former.stamp, former.strays);
                entry.struggle = former.struggle.after_full_run();
            }
        }
        Ok(self.handover.roll.write(&watched.entries)?)
    }

    /// It writes no list if it must wait, for the lock or to be enabled. There is a report only if
    /// something was out of sync.
    pub fn repair(&self, changes: &[Change]) -> Result<Verdict> {
        let settings = self.settings;
        changes::mark_as_repair();
        let Some(lock) = Lock::if_free(settings, &settings.agent_catalog_run_lockfile)? else {
            return Ok(Verdict(0));
        };
        if state::disabled_reason(settings)?.is_some() {
            return Ok(Verdict(0));
        }
        let (started, capture) = (Instant::now(), log::Capture::start());
        let Some((catalog, mut report)) = self.catalog()? else { fail!("no catalog is cached") };
        let mut ledger = Ledger {
            checked: Checked::load(settings),
            // It is only read: the catalog's wishes are those that the last run recorded.
            enforced: Some(Enforced::new(settings)),
            owed: Some(Owed::load(settings, "agent")),
            watched: Some(self.take_up(changes)?),
        };
        self.apply(&catalog, changes, &mut ledger, &mut report)?;

        ledger.owed.into_iter().for_each(Owed::close);
        self.hand_back(ledger.watched.unwrap_or_default(), changes)?;
        if !report.has_failures() && report.statuses.iter().all(|it| it.events.is_empty()) {
            return Ok(Verdict(0));
        }
        ledger.checked.save(settings).unwrap_or_else(log::warning);
        announce(&report, changes, started);
        report.add_time("total", started);
        report.logs = capture.finish();
        if !settings.report {
            return Ok(Verdict(0));
        } else if deliver::leave_in_spool(settings, &report).is_ok() {
            return Ok(REPORT_WAITS);
        }
        drop(lock);
        let send = || deliver(&with_deadline(settings, FOR_AN_UNKEPT_REPORT), &report);
        wait::with_patience(AFTER_A_STOP, send).unwrap_or_else(log::err);
        Ok(Verdict(0))
    }

    /// The last run's catalog, and the start of a report on it.
    fn catalog(&self) -> Result<Option<(CompiledCatalog, Report)>> {
        let settings = self.settings;
        let mut report = Report::new(settings, "agent");
        fetch::name_as_last_time(settings, &mut report);
        let mut uncached = &self.handover.uncached_catalog;
        uncached.rewind()?;
        let bytes = text::read_limited(uncached, catalog::SIZE_LIMIT)?;
        let found = if bytes.is_empty() {
            cache::load(settings, &report.host)?
        } else {
            Some(CompiledCatalog::decode(&bytes)?)
        };
        let Some(catalog) = found else { return Ok(None) };

        let ours = fetch::starting_environment(settings);
        report.environment = catalog.environment.clone().unwrap_or_else(|| ours.clone());
        if settings.strict_environment_mode && report.environment != ours {
            fail!("the cached catalog is from environment '{}', not '{ours}'", report.environment);
        }
        report.cache_use = CacheUse::Requested;
        report.configuration_version = catalog.version.clone();
        report.catalog_uuid = catalog.catalog_uuid.clone();
        report.code_id = catalog.code_id.clone();
        Ok(Some((catalog, report)))
    }

    /// The daemon's list, in which the changed paths count as seen from now on.
    fn take_up(&self, changes: &[Change]) -> Result<Watched> {
        let mut watched = Watched::default();
        watched.held = Held::load(self.settings)?.unwrap_or_default();
        for entry in self.handover.former.entries() {
            watched.add(entry);
        }
        for change in changes {
            if let Some(entry) = watched.get(&change.path) {
                let now = Stamp::of(&change.path);
                entry.has_new_attributes = !entry.stamp.matches(now, Aspect::Attributes);
                (entry.stamp, entry.strays) = (now, change.strays);
            }
        }
        Ok(watched)
    }

    /// What was merely on the way to a changed path, and in sync, need not rest.
    fn hand_back(&self, mut watched: Watched, changes: &[Change]) -> Result<()> {
        let now = self.epoch.elapsed().as_millis() as Moment;
        for change in changes {
            if let Some(entry) =
                watched.get(&change.path).filter(|it| it.finding == Finding::InSync)
            {
                entry.struggle.note_repair(&change.path, Finding::InSync, now);
            }
        }
        for entry in watched.entries.iter_mut().filter(|it| it.finding != Finding::InSync) {
            entry.struggle.note_repair(&entry.claim.path, entry.finding, now);
        }
        Ok(self.handover.roll.write(&watched.entries)?)
    }

    fn apply(
        &self,
        catalog: &CompiledCatalog,
        changes: &[Change],
        ledger: &mut Ledger,
        report: &mut Report,
    ) -> Result<()> {
        let settings = self.settings;
        let is_retry = changes.iter().all(|change| change.is_retry);
        let hurried = with_deadline(settings, if is_retry { AFTER_FAILURE } else { AT_FIRST });
        let mut pool = ServerPool::new(Client::new(&hurried));
        let address = log::silently(|| pool.advance());
        let mut server = Server::new(pool.client(), address, &report.environment);
        server.code_id = catalog.code_id.clone();
        let is_cached = self.handover.uncached_catalog.metadata()?.len() == 0;
        let open = if is_cached { Store::for_cached } else { Store::for_fresh };
        let store = open(settings, &server, &report.host, &server.origin(), catalog);
        let applied = with_plan(settings, &server, &store, catalog, changes, &mut |plan| {
            transact(plan, ledger, report)
        });
        store.close(Extent::Part);
        applied
    }
}

fn with_plan(
    settings: &Settings,
    server: &Server,
    files: &dyn FileServer,
    catalog: &CompiledCatalog,
    changes: &[Change],
    work: &mut dyn FnMut(Plan) -> Result<()>,
) -> Result<()> {
    // The last run has said whatever there is to say about these two.
    let missing = Record::load(settings).missing;
    log::silently(|| missing.judge(settings))?;
    let site = fetch::site(settings, server);
    let facts = ruby_facts::when_needed(&site, missing.names());
    let ruby = Ruby::new(site, facts, None);
    let mut host = Host::new(settings, &server.environment, ruby.facts(), files, &catalog.inlined);
    host.evaluator = Some(ruby.evaluator());
    work(log::silently(|| plan(&host, &ruby, catalog, changes))?)
}

pub fn send_reports(settings: &Settings) -> Result<Verdict> {
    let send = || deliver::send_waiting(&with_deadline(settings, FOR_A_WAITING_REPORT));
    if let Err(cause) = wait::with_patience(AFTER_A_STOP, send) {
        log::warning(format_args!("{cause}; the report waits for the next run or repair"));
    }
    Ok(Verdict(0))
}

fn with_deadline(settings: &Settings, deadline: Duration) -> Settings {
    let mut hurried = settings.clone();
    let shorten = |limit: &mut Limit, most: Duration| {
        *limit = Limit(Some(limit.nonzero().map_or(most, |own| own.min(most))));
    };
    shorten(&mut hurried.http_connect_timeout, deadline);
    shorten(&mut hurried.http_read_timeout, deadline);
    // However many there are, probing them all takes at most twice the deadline.
    let pairs = settings.server_list.len().div_ceil(2).max(1);
    shorten(&mut hurried.server_list_timeout, deadline / pairs as u32);
    hurried
}

/// Ruby takes seconds to start, so its types are left out unless the repair needs one. So are the
/// Deferred values of other resources, which may need it too.
fn plan<'a>(
    host: &'a Host<'a>,
    ruby: &Ruby,
    catalog: &CompiledCatalog,
    changes: &[Change],
) -> Result<Plan<'a>> {
    let settings = host.settings;
    let plan_with = |has_ruby: bool, resolves_all: bool| -> Result<Plan<'a>> {
        let types = registry(settings, ruby)?;
        types.is_source_barred.set(!has_ruby);
        let rules = Rules { is_partial: true, resolves_all, ..Rules::from_settings(settings) };
        let declarations = with_implicit_resources(settings, catalog.declarations.clone());
        let mut plan = Plan::new(host, types, rules, declarations, &catalog.containment)?;
        // At its turn, a resource may find that only Ruby has a provider for it.
        plan.catalog.types().is_source_barred.set(false);
        let mut focus = Focus::default();
        changes.iter().for_each(|change| focus.add(&change.path));
        plan.narrow_to(focus);
        Ok(plan)
    };
    match plan_with(false, false) {
        Ok(plan) if plan.lacks_an_owner() => plan_with(true, true),
        Ok(plan) if !plan.has_doomed_in_focus() => Ok(plan),
        _ => plan_with(true, false),
    }
}

fn transact(plan: Plan, ledger: &mut Ledger, report: &mut Report) -> Result<()> {
    let mut transaction = Transaction::new(plan, ledger);
    let ending = transaction.run();
    report.failed_otherwise |= transaction.has_failed_otherwise();
    report.absorb(std::mem::take(&mut transaction.statuses));
    report.progress = match ending {
        Ending::Refused(cause) | Ending::ServerLost(cause) => {
            return Err(cause).doing(|| "Failed to apply catalog");
        }
        Ending::Stopped => super::apply::announce_stop(),
        Ending::Completed => Progress::Completed,
    };
    Ok(())
}

/// It is also how the server's copy of the report can be told from that of a full run.
fn announce(report: &Report, changes: &[Change], started: Instant) {
    let outcome = if report.has_failures() || report.progress != Progress::Completed {
        "Could not finish the repair of"
    } else if report.has_changes() {
        "Repaired"
    } else {
        "Noted drift in"
    };
    let Some((first, others)) = changes.split_first() else { return };
    let others = match others.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let (first, seconds) = (first.path.display(), started.elapsed().as_secs_f64());
    log::notice(format_args!("{outcome} {first}{others} between runs, in {seconds:.2} seconds"));
}
