//! One resource's turn, from its Deferred values to its refresh. Whatever goes wrong here ends up
//! in its status, and the run goes on.

use std::time::Instant;

use super::claims::Open;
use super::event::explain;
use super::graph::NodeId;
use super::harness::{Effects, Harness};
use super::item::Body;
use super::refresh::{Debt, Events};
use super::transaction::{Ledger, Transaction, Visit};
use crate::base::error::{Error, ErrorKind, Result, fail};
use crate::log::{self, Level};
use crate::report::Status;
use crate::resource::{Context, Delay, Readiness, Resource, ResourceId, Setback};
use crate::state::Enforced;
use crate::sys::signals::{self, Stop};

pub(super) enum Turn {
    /// The node needs no other turn, whether it did well or not.
    Done,
    /// Nothing was done or reported, for this reason.
    NoProvider(Error),
    /// Nothing was done or reported, since it asks to wait.
    Postponed(Delay),
}

/// If the one for this host is not built in, the resource is replaced by its understudy's.
pub(super) fn choose_provider(
    cx: &Context,
    resource: &mut Box<dyn Resource>,
) -> Result<Option<&'static str>> {
    let lack = match resource.choose_provider(cx) {
        Err(lack) if lack.kind() == ErrorKind::Unsupported => lack,
        chosen => return chosen,
    };
    match Body::parse_by_understudy(cx.catalog, cx.declaration, lack.clone())? {
        Body::Ready(understudy) => {
            *resource = understudy;
            resource.choose_provider(cx)
        }
        Body::Doomed(cause) => Err(cause),
        _ => Err(lack),
    }
}

impl Transaction<'_, '_> {
    pub(super) fn evaluate(&mut self, node: NodeId) -> Turn {
        let id = self.plan.nodes[node].id;
        self.wrap_up(Some(id));
        let started = Instant::now();
        let mut status = self.new_status(node);
        let mut claims = Vec::new();
        let result = match self.take_resource(id) {
            Ok(mut resource) => {
                claims = self.open_claims(id, &*resource);
                match choose_provider(&self.plan.context(id), &mut resource) {
                    Ok(provider) => status.provider = provider,
                    Err(reason) => {
                        self.plan.items[id].body = Body::Ready(resource);
                        return Turn::NoProvider(reason);
                    }
                }
                match resource.readiness(&self.plan.context(id)) {
                    Readiness::Later(delay) if !self.visits[node].was_postponed => {
                        self.visits[node].was_postponed = true;
                        self.plan.items[id].body = Body::Ready(resource);
                        return Turn::Postponed(delay);
                    }
                    Readiness::Withheld(why) => {
                        self.log(node, Level::Warning, format_args!("Skipping because {why}"));
                        self.skip(node);
                        return Turn::Done;
                    }
                    Readiness::Ready | Readiness::Later(_) => {}
                }
                self.show_start(node);
                self.lead_batch(node, &mut *resource);
                let result = self.apply(node, &mut *resource, &mut claims, &mut status);
                if let Some(work) = resource.wrap_up().filter(|_| !self.plan.is_noop(id)) {
                    self.series = Some((id, work));
                }
                result
            }
            Err(cause) => {
                self.show_start(node);
                Err(cause)
            }
        };
        self.plan.adopt_amendments();
        if let Err(cause) = result {
            self.note_failure(node, cause, &mut status);
        }

        let seconds = started.elapsed().as_secs_f64();
        if self.plan.rules.evaltrace {
            self.log(node, Level::Info, format_args!("Evaluated in {seconds:.2} seconds"));
        }
        status.seconds = Some(seconds);
        self.visits[node].failures.has_failed = status.failed();
        if status.failed() {
            self.note_setback(node, Setback::Failed);
        }
        self.close_claims(id, claims, &status);
        self.statuses.push(status);
        Turn::Done
    }

    /// Does the work that the last resources left, unless the next one carries their series on.
    pub(super) fn wrap_up(&mut self, next: Option<ResourceId>) {
        let Some((last, work)) = self.series else { return };
        let catalog = &self.plan.catalog;
        if let (Some(next), Some(own)) = (next, catalog.types().known(catalog[last].type_name))
            && own.inseparable().contains(&catalog[next].type_name)
        {
            return;
        }
        self.series = None;
        work(&self.plan.context(last));
        self.plan.host.caches.host_may_have_changed();
    }

    /// The resource itself, with any Deferred values resolved now.
    fn take_resource(&mut self, id: ResourceId) -> Result<Box<dyn Resource>> {
        let mut body = self.plan.items[id].body.take();
        if let Body::Waiting(_) = body {
            body = self.plan.resolve_late(id)?;
        }
        match body {
            Body::Ready(resource) => Ok(resource),
            Body::Doomed(cause) => Err(cause),
            Body::Container | Body::Waiting(_) | Body::Taken => fail!("it was already evaluated"),
        }
    }

    fn show_start(&self, node: NodeId) {
        let place = self.statuses.len() + 1;
        let total = self.plan.items.len();
        let reference = &self.plan.declaration_at(node).reference;
        log::progress(Some(&format_args!("[{place}/{total}] {reference}")));
        if self.plan.rules.evaltrace {
            let message = format!("Starting to evaluate the resource ({place} of {total})");
            self.log(node, Level::Info, message);
        }
    }

    fn note_failure(&mut self, node: NodeId, cause: Error, status: &mut Status) {
        // A resource that failed in its flush is on record already.
        if !status.changed() {
            self.carry_over(node);
        }
        if cause.kind() == ErrorKind::ServerLost {
            // It is not the resource's fault, and the next server will give it another turn.
            status.skipped = true;
            self.server_loss = Some(cause);
        } else if cause.kind() == ErrorKind::Unprepared {
            self.log(node, Level::Warning, "Skipping because provider prefetch failed");
            status.skipped = true;
            status.fail_with(cause.to_string());
        } else {
            let cx = self.plan.context(self.plan.nodes[node].id);
            let message = explain(&cx, &cause);
            cx.log(Level::Err, format_args!("Could not evaluate: {message}"));
            status.fail_with(message);
        }
    }

    fn apply(
        &mut self,
        node: NodeId,
        resource: &mut dyn Resource,
        claims: &mut [Open],
        status: &mut Status,
    ) -> Result<()> {
        self.expand(node, resource, claims.is_empty())?;
        let converged = if self.is_only_refreshed(node) {
            Ok(Effects::default())
        } else {
            self.converge(node, resource, status)
        };
        if status.changed() {
            self.stamp_as_left(claims, resource);
        }

        let mut absorbs_refresh = false;
        if let Ok(effects) = &converged
            && !status.failed()
        {
            let events = Events::of(&status.events);
            self.notify_subscribers(node, events);
            if effects.refreshes_itself {
                self.visits[node].refreshes.events.add(events);
            }
            absorbs_refresh = effects.absorbs_refresh;
        }

        // As in Puppet, a resource that failed is still refreshed.
        let is_cut_short = signals::stop() == Stop::Now
            || converged.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::ServerLost);
        let debt = if is_cut_short {
            Debt::Stands
        } else if !absorbs_refresh {
            self.deliver_refresh(node, resource, status)
        } else if self.plan.is_noop(self.plan.nodes[node].id) {
            Debt::Stands
        } else {
            Debt::Settled
        };
        if status.restarted {
            self.stamp_as_left(claims, resource);
        }
        if debt == Debt::Settled {
            self.settle(node);
        }
        converged.map(drop)
    }

    fn expand(
        &mut self,
        node: NodeId,
        resource: &mut dyn Resource,
        is_unclaimed: bool,
    ) -> Result<()> {
        let generated = resource.expand(&self.plan.context(self.plan.nodes[node].id))?;
        if generated.is_empty() {
            return Ok(());
        }
        let grafted = self.plan.graft(node, generated, is_unclaimed);
        // Even a graft that failed has added nodes.
        self.visits.resize_with(self.plan.graph.len(), Visit::default);
        grafted
    }

    fn converge(
        &mut self,
        node: NodeId,
        resource: &mut dyn Resource,
        status: &mut Status,
    ) -> Result<Effects> {
        let Self { plan, visits, ledger, .. } = self;
        let refreshes_itself = resource.refreshes_itself();
        let before_change = &mut |ledger: &mut Ledger| {
            plan.promise_refreshes(node, refreshes_itself, visits, ledger);
            // It would otherwise be read between the change and its stamp.
            ledger.enforced.iter().for_each(Enforced::read_ahead);
        };
        let cx = &plan.context(plan.nodes[node].id);
        Harness { cx, resource, status, ledger, before_change }.apply()
    }
}
