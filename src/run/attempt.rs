//! The agent's run on one server: get a catalog, from it or from the cache, and apply it.

use std::rc::Rc;
use std::time::Instant;

use super::apply::{Application, Applier};
use super::fetch::{self, Fetched, Fetcher};
use super::ruby_facts::{self, FactFiles, Record};
use super::{cache, handover, hook};
use crate::base::error::{Doing, Error, ErrorKind, Result, fail};
use crate::catalog::CompiledCatalog;
use crate::client::Server;
use crate::log;
use crate::report::{CacheUse, Progress, Report};
use crate::resource::RunState;
use crate::ruby::Ruby;
use crate::settings::Settings;
use crate::sources::{Extent, Store};
use crate::sys::signals::{self, Stop};

pub(super) struct Attempt<'a> {
    pub settings: &'a Settings,
    pub server: Server<'a>,
    pub report: &'a mut Report,
    /// Whether this attempt or an earlier one has begun to apply a catalog.
    pub has_begun: &'a mut bool,
    pub run_state: Rc<RunState>,
}

impl Attempt<'_> {
    pub fn run(mut self) -> Result<()> {
        let settings = self.settings;
        if settings.use_cached_catalog {
            match cache::load(settings, &self.report.host) {
                Ok(Some(catalog)) => return self.apply_cached(catalog, CacheUse::Requested),
                Ok(None) => log::info("There is no cached catalog yet"),
                Err(cause) => log::warning(cause),
            }
        }
        let mut fetcher =
            Fetcher { settings, server: &mut self.server, report: self.report, keeps_state: true };
        match fetcher.fetch() {
            Ok(fetched) => self.apply_fetched(fetched),
            Err(cause) if cause.kind() == ErrorKind::Stopped => Err(cause),
            Err(cause) if self.server.can_fail_over(&cause) => Err(cause),
            Err(cause) => self.fall_back_on_cache(cause),
        }
    }

    fn apply_fetched(&mut self, fetched: Fetched) -> Result<()> {
        let Fetched { catalog, bytes, gathered, site, later_sync } = fetched;
        self.report.cache_use = CacheUse::NotUsed;
        gathered.missing.judge(self.settings)?;
        self.apply(catalog, Some(bytes), Ruby::new(site, Rc::new(gathered.facts), later_sync))
    }

    fn fall_back_on_cache(&mut self, cause: Error) -> Result<()> {
        let settings = self.settings;
        log::err(cause);
        // After a failover the cache holds the lost server's catalog, which must not meet this
        // server's files.
        if !settings.usecacheonfailure || settings.use_cached_catalog || *self.has_begun {
            log::warning("Not using cache on failed catalog");
        } else if let Some(catalog) = cache::load(settings, &self.report.host)? {
            return self.apply_cached(catalog, CacheUse::OnFailure);
        }
        fail!("Could not retrieve catalog; skipping run")
    }

    fn apply_cached(&mut self, catalog: CompiledCatalog, why: CacheUse) -> Result<()> {
        let settings = self.settings;
        let ours = &self.server.environment;
        let theirs = catalog.environment.as_ref().unwrap_or(ours).clone();
        if theirs != *ours && (why == CacheUse::OnFailure || settings.strict_environment_mode) {
            fail!(
                "Not using cached catalog because its environment '{theirs}' does not match \
                 '{ours}'"
            );
        }
        log::info(format_args!("Using cached catalog from environment '{theirs}'"));
        self.server.environment = theirs.clone();
        self.report.environment = theirs;
        self.report.cache_use = why;
        // The cached catalog was compiled without them.
        let missing = Record::load(settings).missing;
        missing.judge(settings)?;
        let site = fetch::site(settings, &self.server);
        let facts = ruby_facts::when_needed(&site, missing.names());
        self.apply(catalog, None, Ruby::new(site, facts, None))
    }

    /// `fresh` is the catalog as it came from the server. It is cached only once it has proved
    /// valid, so that a bad catalog never takes the place of a good one.
    fn apply(
        &mut self,
        catalog: CompiledCatalog,
        fresh: Option<Vec<u8>>,
        ruby: Ruby,
    ) -> Result<()> {
        let settings = self.settings;
        let node = self.report.host.clone();
        self.server.code_id = catalog.code_id.clone();
        let open = if fresh.is_some() { Store::for_fresh } else { Store::for_cached };
        let store = open(settings, &self.server, &node, &self.server.origin(), &catalog);
        let once_valid = || {
            let mut is_cached = false;
            if let Some(bytes) = &fresh
                && !settings.noop
            {
                log::info(format_args!("Caching catalog for {node}"));
                let announce = |parts: &[&[u8]]| store.expect_catalog(parts);
                let saved = cache::save(settings, &node, bytes, &announce);
                is_cached = saved.map_err(log::warning).is_ok();
                store.follow_cache(is_cached);
            }
            handover::note_catalog(fresh.filter(|_| !is_cached).as_deref());
            if *self.has_begun {
                return Ok(());
            }
            *self.has_begun = true;
            hook("prerun_command", settings.prerun_command.as_deref())
        };
        let application = Application {
            settings,
            ruby: &ruby,
            files: &store,
            applier: Applier::Agent,
            run_state: self.run_state.clone(),
        };
        let applied = application.apply(catalog, self.report, once_valid);
        store.close(if applied.is_ok() { extent_of(self.report) } else { Extent::Part });
        match applied {
            Err(cause) if cause.kind() == ErrorKind::ServerLost => return Err(cause),
            applied => applied.doing(|| "Failed to apply catalog")?,
        }
        drop(ruby);
        if settings.resubmit_facts && signals::stop() == Stop::No {
            self.resubmit_facts();
        }
        Ok(())
    }

    fn resubmit_facts(&mut self) {
        let settings = self.settings;
        let started = Instant::now();
        let site = fetch::site(settings, &self.server);
        let sent = FactFiles::remembered(&site)
            .gather(|| Ok(()))
            .and_then(|gathered| self.server.put_facts(&self.report.host, &gathered.facts));
        sent.unwrap_or_else(log::err);
        self.report.add_time("resubmit_facts", started);
    }
}

fn extent_of(report: &Report) -> Extent {
    let is_all_done =
        report.statuses.iter().all(|it| !it.skipped && !it.unprovided && !it.failed());
    if report.progress == Progress::Completed && is_all_done && !report.failed_otherwise {
        Extent::Whole
    } else {
        Extent::Part
    }
}
