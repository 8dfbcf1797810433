//! The walk through the graph: who is applied, who is skipped, and when it all stops.

use std::fmt::Display;
use std::time::Instant;

use super::graph::NodeId;
use super::harness::{Harness, explain};
use super::item::Body;
use super::plan::{Plan, Role};
use super::refresh::Notices;
use crate::base::error::{Error, ErrorKind, Result, fail};
use crate::base::time::Timestamp;
use crate::deferred;
use crate::log::{self, Level};
use crate::report::Status;
use crate::resource::Resource;
use crate::settings::Settings;
use crate::state::{Checked, Enforced, Owed};
use crate::sys::signals::{self, Stop};
use crate::sys::wait::{self, Patience};

/// How to apply a catalog. The default is for the agent's own housekeeping, to which no setting
/// applies.
#[derive(Default)]
pub struct Rules {
    pub noop: bool,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub evaltrace: bool,
    /// A resource that is not in this catalog is no longer managed.
    pub is_whole_catalog: bool,
    /// A stop need not wait for the current resource.
    pub is_housekeeping: bool,
}

impl Rules {
    pub fn from_settings(settings: &Settings) -> Self {
        let lowered = |tags: &[String]| tags.iter().map(|tag| tag.to_lowercase()).collect();
        Self {
            noop: settings.noop,
            tags: lowered(&settings.tags),
            skip_tags: lowered(&settings.skip_tags),
            evaltrace: settings.evaltrace,
            ..Self::default()
        }
    }
}

/// The state that a transaction reads and adds to.
#[derive(Default)]
pub struct Ledger<'a> {
    pub checked: Checked,
    pub enforced: Option<Enforced<'a>>,
    pub owed: Option<Owed<'a>>,
}

pub enum Ending {
    Completed,
    Stopped,
    ServerLost(Error),
    /// Nothing was applied.
    Refused(Error),
}

#[derive(Clone, Default)]
pub(super) struct Visit {
    pub notices: Notices,
    pub is_promised: bool,
    pub has_old_debt: bool,
    has_failed: bool,
    has_failed_dependency: bool,
    is_failure_announced: bool,
    /// Failed dependencies that no dependent has named yet.
    unannounced: Vec<NodeId>,
}

pub struct Transaction<'a, 'l> {
    pub(super) plan: Plan<'a>,
    pub(super) rules: Rules,
    pub(super) ledger: &'a mut Ledger<'l>,
    /// By node.
    pub(super) visits: Vec<Visit>,
    pub statuses: Vec<Status>,
    lost: Option<Error>,
}

impl<'a, 'l> Transaction<'a, 'l> {
    pub fn new(plan: Plan<'a>, rules: Rules, ledger: &'a mut Ledger<'l>) -> Self {
        let (visits, statuses) =
            (vec![Visit::default(); plan.graph.len()], Vec::with_capacity(plan.items.len()));
        Self { plan, rules, ledger, visits, statuses, lost: None }
    }

    pub fn failed_to_generate(&self) -> bool {
        self.plan.failed_to_generate
    }

    pub fn run(&mut self) -> Ending {
        if let Err(refusal) = self.refuse_cycles().and_then(|()| self.refuse_unknown_schedules()) {
            return Ending::Refused(refusal);
        }
        self.inherit_debts();
        let mut unprovided: Vec<(NodeId, Error)> = Vec::new();
        let mut has_progressed = false;
        while self.lost.is_none() && signals::stop() == Stop::No {
            if let Some(node) = self.plan.graph.take_ready() {
                let patience = if self.rules.is_housekeeping {
                    Patience::None
                } else {
                    Patience::FinishResource
                };
                match wait::with_patience(patience, || self.visit(node)) {
                    Ok(()) => {
                        has_progressed = true;
                        self.plan.graph.finish(node);
                    }
                    Err(reason) => unprovided.push((node, reason)),
                }
            } else if unprovided.is_empty() {
                break;
            } else if std::mem::take(&mut has_progressed) {
                unprovided.drain(..).for_each(|(node, _)| self.plan.graph.put_back(node));
            } else {
                unprovided
                    .drain(..)
                    .for_each(|(node, reason)| self.give_up_on_provider(node, &reason));
            }
        }
        log::progress(None);
        unprovided.into_iter().for_each(|(node, _)| self.plan.graph.put_back(node));
        self.end()
    }

    /// Accounts for the resources whose turn never came.
    fn end(&mut self) -> Ending {
        let is_left = |node: &NodeId| {
            self.plan.nodes[*node].1 == Role::Resource && !self.plan.graph.is_taken(*node)
        };
        let left: Vec<NodeId> = (0..self.plan.graph.len()).filter(is_left).collect();
        if self.lost.is_none() && signals::stop() == Stop::No {
            // Only generated resources can have closed a cycle since the start.
            return if left.is_empty() {
                Ending::Completed
            } else {
                self.refuse_cycles().map_or_else(Ending::Refused, |()| Ending::Completed)
            };
        }
        for &node in &left {
            self.pass_over(node);
        }
        match self.lost.take() {
            Some(cause) => Ending::ServerLost(cause),
            None if left.is_empty() && signals::stop() != Stop::Now => Ending::Completed,
            None => Ending::Stopped,
        }
    }

    /// Why [`Self::run`] would refuse the whole catalog.
    pub fn vet(&mut self) -> Result<()> {
        let cycles = self.plan.graph.cycles();
        if cycles.is_empty() {
            self.refuse_unknown_schedules()
        } else {
            Err(Error::new(self.describe(&cycles)))
        }
    }

    fn describe(&self, cycles: &[Vec<NodeId>]) -> String {
        const LONGEST_SHOWN: usize = 100;
        let mut message = format!(
            "Found {} dependency cycle{}:\n",
            cycles.len(),
            if cycles.len() == 1 { "" } else { "s" }
        );
        for cycle in cycles {
            let way = self.plan.graph.way_round(cycle);
            let names: Vec<&str> = way
                .iter()
                .take(LONGEST_SHOWN)
                .map(|node| &*self.plan.catalog[self.plan.nodes[*node].0].reference)
                .collect();
            message += &format!(
                "({}{})\n",
                names.join(" => "),
                if way.len() > LONGEST_SHOWN { " => …" } else { "" }
            );
        }
        message
            + "Remove one of the relationships on each path; --graph writes them all as dot files"
    }

    fn refuse_cycles(&mut self) -> Result<()> {
        let cycles = self.plan.graph.cycles();
        if cycles.is_empty() {
            return Ok(());
        }
        log::err(self.describe(&cycles));
        for node in
            cycles.into_iter().flatten().filter(|node| self.plan.nodes[*node].1 == Role::Resource)
        {
            let mut status = self.new_status(node);
            status.fail_with("resource is part of a dependency cycle".into());
            self.statuses.push(status);
        }
        fail!("One or more resource dependency cycles detected in graph")
    }

    fn refuse_unknown_schedules(&self) -> Result<()> {
        let catalog = &self.plan.catalog;
        let mut scheduled = catalog
            .all()
            .iter()
            .filter(|it| !it.is_container)
            .filter_map(|it| Some((it, it.get("schedule").as_str()?)));
        match scheduled.find(|(_, name)| {
            !self.plan.host.settings.ignoreschedules && catalog.find("schedule", name).is_none()
        }) {
            Some((it, name)) => {
                fail!("Could not find schedule {name} for {}{}", it.reference, it.location())
            }
            None => Ok(()),
        }
    }

    /// An error says why no provider can serve the resource yet.
    fn visit(&mut self, node: NodeId) -> Result<()> {
        let (id, role) = self.plan.nodes[node];
        self.gather_failures(node);
        let is_wanted = self.is_tagged_in(id) && (role != Role::Resource || self.is_due(id));
        if is_wanted && !self.visits[node].has_failed_dependency {
            if role == Role::Resource {
                return self.evaluate(node);
            }
            self.relay(node);
        } else if role == Role::Resource {
            if is_wanted {
                self.announce_failures(node);
            }
            self.pass_over(node);
            // As in Puppet, a skipped resource loses this run's events, but not when an outage is
            // to blame.
            if !self.visits[node].has_old_debt && !self.plan.host.files.was_lost() {
                self.settle(id);
            }
        }
        Ok(())
    }

    fn is_tagged_in(&self, id: usize) -> bool {
        let declaration = &self.plan.catalog[id];
        let has_any = |tags: &[String]| {
            tags.iter().any(|tag| {
                tag == declaration.type_name || declaration.origin.tags.contains(&tag.as_str())
            })
        };
        !has_any(&self.rules.skip_tags) && (self.rules.tags.is_empty() || has_any(&self.rules.tags))
    }

    fn is_due(&self, id: usize) -> bool {
        let declaration = &self.plan.catalog[id];
        let schedule = declaration
            .get("schedule")
            .as_str()
            .filter(|_| !self.plan.host.settings.ignoreschedules);
        let Some(schedule) = schedule.and_then(|name| self.plan.catalog.find("schedule", name))
        else {
            return true;
        };
        let checked = self.ledger.checked.last_checked(&declaration.reference).unwrap_or_default();
        matches!(Body::parse(&self.plan.catalog, schedule), Ok(Body::Ready(schedule)) if schedule.permits(checked, Timestamp::now()))
    }

    fn gather_failures(&mut self, node: NodeId) {
        let mut unannounced = Vec::new();
        for edge in self.plan.graph.incoming(node) {
            let source = &self.visits[edge.from];
            if source.has_failed || source.has_failed_dependency {
                unannounced.extend(
                    source.unannounced.iter().chain(source.has_failed.then_some(&edge.from)),
                );
                self.visits[node].has_failed_dependency = true;
            }
        }
        let mut seen = std::collections::HashSet::new();
        unannounced.retain(|failed: &NodeId| {
            !self.visits[*failed].is_failure_announced && seen.insert(*failed)
        });
        self.visits[node].unannounced = unannounced;
    }

    fn announce_failures(&mut self, node: NodeId) {
        for failed in std::mem::take(&mut self.visits[node].unannounced) {
            self.visits[failed].is_failure_announced = true;
            let reference = &self.plan.catalog[self.plan.nodes[failed].0].reference;
            self.log(
                node,
                Level::Notice,
                format_args!("Dependency {reference} has failures: true"),
            );
        }
        self.log(node, Level::Warning, "Skipping because of failed dependencies");
    }

    fn pass_over(&mut self, node: NodeId) {
        let status = Status { skipped: true, ..self.new_status(node) };
        self.carry_over(&status);
        self.statuses.push(status);
    }

    fn carry_over(&mut self, status: &Status) {
        if let Some(store) = &mut self.ledger.enforced {
            store.carry_over(&status.reference);
        }
    }

    fn give_up_on_provider(&mut self, node: NodeId, reason: &Error) {
        let (id, _) = self.plan.nodes[node];
        self.log(node, Level::Err, explain(&self.plan.context(id), reason));
        let status = Status { unprovided: true, ..self.new_status(node) };
        self.carry_over(&status);
        self.statuses.push(status);
        self.visits[node].has_failed = true;
        if !self.visits[node].has_old_debt {
            self.settle(id);
        }
        self.plan.graph.finish(node);
    }

    /// The resource itself, with any Deferred values resolved now.
    fn take_resource(&mut self, id: usize) -> Result<Box<dyn Resource>> {
        let mut body = std::mem::replace(&mut self.plan.items[id].body, Body::Taken);
        if let Body::Waiting(_) = body {
            let facts = self.plan.host.facts;
            deferred::resolve_all(&mut self.plan.catalog[id], &|| facts.facts())?;
            body = Body::parse(&self.plan.catalog, &self.plan.catalog[id])?;
        }
        match body {
            Body::Ready(resource) => Ok(resource),
            Body::Doomed(cause) => Err(cause),
            _ => fail!("it was already evaluated"),
        }
    }

    fn evaluate(&mut self, node: NodeId) -> Result<()> {
        let (id, _) = self.plan.nodes[node];
        let started = Instant::now();
        let mut status = self.new_status(node);
        let mut resource = self.take_resource(id);
        if let Ok(ready) = &mut resource {
            match ready.choose_provider(&self.plan.context(id)) {
                Ok(provider) => status.provider = provider,
                Err(reason) => {
                    self.plan.items[id].body = resource.map_or_else(Body::Doomed, Body::Ready);
                    return Err(reason);
                }
            }
        }
        let (place, total) = (self.statuses.len() + 1, self.plan.items.len());
        log::progress(Some(&format_args!("[{place}/{total}] {}", status.reference)));
        if self.rules.evaltrace {
            self.log(
                node,
                Level::Info,
                format_args!("Starting to evaluate the resource ({place} of {total})"),
            );
        }

        if let Err(cause) =
            resource.and_then(|mut resource| self.apply(node, &mut *resource, &mut status))
        {
            // A resource that failed in its flush is on record already.
            if !status.changed() {
                self.carry_over(&status);
            }
            if cause.kind() == ErrorKind::ServerLost {
                status.skipped = true;
                self.lost = Some(cause);
            } else {
                let message = explain(&self.plan.context(id), &cause);
                self.log(node, Level::Err, format_args!("Could not evaluate: {message}"));
                status.fail_with(message);
            }
        }

        let seconds = started.elapsed().as_secs_f64();
        if self.rules.evaltrace {
            self.log(node, Level::Info, format_args!("Evaluated in {seconds:.2} seconds"));
        }
        self.visits[node].has_failed = status.failed();
        self.statuses.push(Status { seconds: Some(seconds), ..status });
        Ok(())
    }

    fn apply(
        &mut self,
        node: NodeId,
        resource: &mut dyn Resource,
        status: &mut Status,
    ) -> Result<()> {
        let (id, _) = self.plan.nodes[node];
        self.expand(node, resource)?;
        let (noop, refreshes_itself) = (self.is_noop(id), resource.refreshes_itself());
        let Self { plan, visits, ledger, .. } = self;
        let before_change = &mut |ledger: &mut Ledger| {
            plan.promise_refreshes(node, refreshes_itself, visits, ledger)
        };
        let effects =
            Harness { cx: &plan.context(id), resource, status, ledger, noop, before_change }
                .apply();

        let mut is_absorbed = false;
        if let (Ok(effects), false) = (&effects, status.failed()) {
            let notices = Notices::of(&status.events);
            self.notify_subscribers(node, notices);
            if effects.refreshes_itself {
                self.visits[node].notices.add(notices);
            }
            is_absorbed = effects.absorbs_refresh;
        }
        let is_cut_short = signals::stop() == Stop::Now
            || effects.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::ServerLost);
        if !is_cut_short
            && if is_absorbed { !noop } else { self.deliver_refresh(node, resource, status) }
        {
            self.settle(id);
        }
        effects.map(drop)
    }

    fn expand(&mut self, node: NodeId, resource: &mut dyn Resource) -> Result<()> {
        let (id, _) = self.plan.nodes[node];
        let generated = resource.expand(&self.plan.context(id));
        let grafted = generated.and_then(|generated| {
            if generated.is_empty() { Ok(()) } else { self.plan.graft(node, generated) }
        });
        self.visits.resize_with(self.plan.graph.len(), Visit::default);
        grafted
    }

    fn settle(&mut self, id: usize) {
        if let Some(owed) = &mut self.ledger.owed {
            owed.settle(&self.plan.catalog[id].reference);
        }
    }

    pub(super) fn is_noop(&self, id: usize) -> bool {
        self.plan.items[id].noop.unwrap_or(self.rules.noop)
    }

    fn new_status(&self, node: NodeId) -> Status {
        let (id, _) = self.plan.nodes[node];
        Status::new(&self.plan.catalog[id], self.plan.items[id].path.clone())
    }

    pub(super) fn log(&self, node: NodeId, level: Level, message: impl Display) {
        let (id, role) = self.plan.nodes[node];
        let declaration = &self.plan.catalog[id];
        let name =
            if role == Role::Sentinel { declaration.title() } else { &declaration.reference };
        match role {
            Role::Resource => self.plan.context(id).log(level, message),
            _ => log::write(level, || Some((name.to_owned(), declaration.origin.clone())), message),
        }
    }
}
