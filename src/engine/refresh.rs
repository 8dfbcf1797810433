//! Refresh: passing events along the graph, delivering them, and keeping count of what is owed.
//!
//! Puppet forgets a refresh if the run dies between a change and its subscriber, and the next run
//! sees nothing to change. So each refresh goes on record as a debt before the change that causes
//! it, and is settled once it has been delivered. An old debt is one that an earlier run left.

use super::event::explain;
use super::graph::NodeId;
use super::plan::{Node, Plan, Role};
use super::transaction::{Ledger, Transaction, Visit};
use crate::base::error::ErrorKind;
use crate::log::{self, Level};
use crate::report::{Event, Outcome, Status};
use crate::resource::Resource;
use crate::sys::signals::{self, Stop};

/// What one node knows of refreshes.
#[derive(Clone, Default)]
pub(super) struct Refreshes {
    /// Those that have reached it.
    pub events: Events,
    /// The debts that an event here leads to are on record.
    is_promised: bool,
    has_old_debt: bool,
}

impl Refreshes {
    pub fn is_awaited(&self) -> bool {
        self.events.count > 0 || self.has_old_debt
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Events {
    count: usize,
    /// At least one is of a change that was really made, and not just shown under noop.
    is_real: bool,
}

impl Events {
    const ONE_REAL: Self = Self { count: 1, is_real: true };
    const ONE_SHOWN: Self = Self { count: 1, is_real: false };

    pub fn of(events: &[Event]) -> Self {
        Self {
            count: events.len(),
            is_real: events.iter().any(|event| event.outcome != Outcome::Noop),
        }
    }

    pub fn add(&mut self, more: Self) {
        self.count += more.count;
        self.is_real |= more.is_real;
    }

    fn in_words(self) -> String {
        let plural = if self.count == 1 { "" } else { "s" };
        format!("'refresh' from {} event{plural}", self.count)
    }
}

/// What a resource's turn did to any refresh that it was owed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Debt {
    Settled,
    Stands,
}

impl Plan<'_> {
    /// The nodes that hear of this one's events.
    fn subscribers(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let listeners = self.graph.outgoing(node).filter(|edge| edge.refreshes);
        listeners.map(|edge| edge.to).filter(|&node| self.takes_events(node))
    }

    pub(super) fn takes_events(&self, node: NodeId) -> bool {
        !self.is_resource(node) || self.items[self.nodes[node].id].is_refreshable
    }

    /// Puts on record every refresh that a change to `node` leads to. Each container is walked once
    /// in a run.
    pub(super) fn promise_refreshes(
        &self,
        node: NodeId,
        includes_itself: bool,
        visits: &mut [Visit],
        ledger: &mut Ledger,
    ) {
        let Some(owed) = &mut ledger.owed else { return };
        let mut reached: Vec<NodeId> = self.subscribers(node).collect();
        if includes_itself && self.takes_events(node) {
            reached.push(node);
        }
        let mut debts = Vec::new();
        while let Some(next) = reached.pop() {
            if visits[next].refreshes.is_promised {
                continue;
            }
            visits[next].refreshes.is_promised = true;
            let Node { id, role } = self.nodes[next];
            if role != Role::Resource {
                reached.extend(self.subscribers(next));
            } else if !self.is_noop(id) {
                debts.push(self.catalog[id].reference.clone());
            }
        }
        owed.incur(debts);
    }
}

impl Transaction<'_, '_> {
    /// Takes up what an earlier run left owing.
    pub(super) fn inherit_debts(&mut self) {
        let Some(owed) = &mut self.ledger.owed else { return };
        let may_drop = self.plan.rules.is_whole_catalog && !self.plan.rules.noop;
        let debts: Vec<_> = owed.debts().cloned().collect();
        for reference in debts {
            if let Some(id) = self.plan.catalog.resolve(&reference) {
                self.visits[self.plan.items[id].entry].refreshes.has_old_debt = true;
            } else if may_drop {
                log::notice(format_args!(
                    "Dropping the refresh owed to {reference}, which is no longer in the catalog"
                ));
                owed.settle(&reference);
            }
        }
    }

    pub(super) fn settle(&mut self, node: NodeId) {
        if let Some(owed) = &mut self.ledger.owed {
            owed.settle(&self.plan.declaration_at(node).reference);
        }
    }

    /// For a resource that is not applied. An old debt waits for a run in which it is.
    pub(super) fn drop_new_debt(&mut self, node: NodeId) {
        if !self.visits[node].refreshes.has_old_debt {
            self.settle(node);
        }
    }

    pub(super) fn notify_subscribers(&mut self, node: NodeId, events: Events) {
        if events.count == 0 {
            return;
        }
        for subscriber in self.plan.subscribers(node) {
            if matches!(self.plan.nodes[subscriber].role, Role::Resource | Role::Entry) {
                let reference = &self.plan.declaration_at(subscriber).reference;
                self.log(node, Level::Info, format_args!("Scheduling refresh of {reference}"));
            }
            self.visits[subscriber].refreshes.events.add(events);
        }
    }

    /// A node that is no resource turns any number of events into one.
    pub(super) fn relay(&mut self, node: NodeId) {
        let events = self.visits[node].refreshes.events;
        if events.count == 0 {
            return;
        }
        if events.is_real && !self.plan.rules.noop {
            self.notify_subscribers(node, Events::ONE_REAL);
        } else {
            self.only_show_refresh(node, events);
        }
    }

    fn only_show_refresh(&mut self, node: NodeId, events: Events) {
        self.log(node, Level::Notice, format_args!("Would have triggered {}", events.in_words()));
        self.notify_subscribers(node, Events::ONE_SHOWN);
    }

    pub(super) fn deliver_refresh(
        &mut self,
        node: NodeId,
        resource: &mut dyn Resource,
        status: &mut Status,
    ) -> Debt {
        let id = self.plan.nodes[node].id;
        let Refreshes { mut events, has_old_debt, .. } = self.visits[node].refreshes;
        if has_old_debt && !events.is_real {
            self.log(node, Level::Info, "A refresh is owed from a run that was cut short");
            events.add(Events::ONE_REAL);
        }
        if events.count == 0 {
            return Debt::Settled;
        }
        if !events.is_real || self.plan.is_noop(id) {
            self.only_show_refresh(node, events);
            return if has_old_debt { Debt::Stands } else { Debt::Settled };
        }

        self.plan.promise_refreshes(node, false, &mut self.visits, self.ledger);
        let cx = self.plan.context(id);
        let refreshed = resource.refresh(&cx);
        cx.host.caches.host_may_have_changed();
        match refreshed {
            Ok(()) => {
                let message = format!("Triggered {}", events.in_words());
                cx.log(Level::Notice, &message);
                status.events.push(Event::new("refresh", Outcome::Success, message));
                status.restarted = true;
                self.notify_subscribers(node, Events::ONE_REAL);
                Debt::Settled
            }
            Err(cause) => {
                let message = format!("Failed to call refresh: {}", explain(&cx, &cause));
                cx.log(Level::Err, &message);
                status.fail_with(message);
                status.failed_to_restart = true;
                // The signal that stopped us may have reached the command too. It gets one more
                // try, and no more, because the command may be what sends that signal.
                let gets_another_try = signals::stop() != Stop::No && !has_old_debt;
                if cause.kind() == ErrorKind::Stopped || gets_another_try {
                    Debt::Stands
                } else {
                    Debt::Settled
                }
            }
        }
    }
}
