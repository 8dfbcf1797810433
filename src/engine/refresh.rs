//! Refresh: passing events along the graph, delivering them, and keeping count of what is owed.

use super::graph::NodeId;
use super::harness::explain;
use super::plan::{Plan, Role};
use super::transaction::{Ledger, Transaction, Visit};
use crate::base::error::ErrorKind;
use crate::log::{self, Level};
use crate::report::{Event, Outcome, Status};
use crate::resource::Resource;
use crate::sys::signals::{self, Stop};

/// The events that have reached a node.
#[derive(Clone, Copy, Default)]
pub struct Notices {
    pub count: usize,
    /// At least one is of a change that was really made.
    pub is_real: bool,
}

impl Notices {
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

    fn counted(self) -> String {
        format!("'refresh' from {} event{}", self.count, if self.count == 1 { "" } else { "s" })
    }
}

impl Plan<'_> {
    fn takes_notices(&self, node: NodeId) -> bool {
        let (id, role) = self.nodes[node];
        role != Role::Resource || self.items[id].is_refreshable()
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
        let subscribers = |node: NodeId| {
            self.graph.outgoing(node).filter(|edge| edge.refreshes).map(|edge| edge.to)
        };
        let mut debts = Vec::new();
        let mut reached: Vec<NodeId> =
            subscribers(node).chain(includes_itself.then_some(node)).collect();
        while let Some(next) = reached.pop() {
            if !self.takes_notices(next) || std::mem::replace(&mut visits[next].is_promised, true) {
                continue;
            }
            match self.nodes[next] {
                (id, Role::Resource) if self.items[id].noop.unwrap_or(self.host.settings.noop) => {}
                (id, Role::Resource) => debts.push(self.catalog[id].reference.clone()),
                _ => reached.extend(subscribers(next)),
            }
        }
        owed.incur(debts);
    }
}

impl Transaction<'_, '_> {
    /// Takes up what an earlier run left owing.
    pub(super) fn inherit_debts(&mut self) {
        let Some(owed) = &mut self.ledger.owed else { return };
        for reference in owed.debts().cloned().collect::<Vec<_>>() {
            match self.plan.catalog.resolve(&reference).map(|id| self.plan.items[id].entry) {
                Some(node) => self.visits[node].has_old_debt = true,
                None if self.rules.is_whole_catalog && !self.plan.host.settings.noop => {
                    log::notice(format_args!(
                        "Dropping the refresh owed to {reference}, which is no longer in the \
                         catalog"
                    ));
                    owed.settle(&reference);
                }
                None => {}
            }
        }
    }

    pub(super) fn notify_subscribers(&mut self, node: NodeId, notices: Notices) {
        if notices.count == 0 {
            return;
        }
        for edge in self
            .plan
            .graph
            .outgoing(node)
            .filter(|edge| edge.refreshes && self.plan.takes_notices(edge.to))
        {
            let (target, role) = self.plan.nodes[edge.to];
            if matches!(role, Role::Resource | Role::Entry) {
                self.log(
                    node,
                    Level::Info,
                    format_args!("Scheduling refresh of {}", self.plan.catalog[target].reference),
                );
            }
            self.visits[edge.to].notices.add(notices);
        }
    }

    /// A container's edge turns any number of events into one.
    pub(super) fn relay(&mut self, node: NodeId) {
        let notices = self.visits[node].notices;
        if notices.count > 0 {
            let is_real = notices.is_real && !self.rules.noop;
            if !is_real {
                self.log(
                    node,
                    Level::Notice,
                    format_args!("Would have triggered {}", notices.counted()),
                );
            }
            self.notify_subscribers(node, Notices { count: 1, is_real });
        }
    }

    /// Returns whether any debt to this resource is now settled.
    pub(super) fn deliver_refresh(
        &mut self,
        node: NodeId,
        resource: &mut dyn Resource,
        status: &mut Status,
    ) -> bool {
        let (id, _) = self.plan.nodes[node];
        let mut notices = self.visits[node].notices;
        if self.visits[node].has_old_debt && !notices.is_real {
            self.log(node, Level::Info, "A refresh is owed from a run that was cut short");
            notices.add(Notices { count: 1, is_real: true });
        }
        if notices.count == 0 {
            return true;
        }
        if !notices.is_real || self.is_noop(id) {
            self.log(
                node,
                Level::Notice,
                format_args!("Would have triggered {}", notices.counted()),
            );
            self.notify_subscribers(node, Notices { count: 1, is_real: false });
            return !self.visits[node].has_old_debt;
        }
        self.plan.promise_refreshes(node, false, &mut self.visits, self.ledger);
        let cx = self.plan.context(id);
        let result = resource.refresh(&cx);
        cx.host.caches.host_may_have_changed();
        match result {
            Ok(()) => {
                let message = format!("Triggered {}", notices.counted());
                cx.log(Level::Notice, &message);
                status.events.push(Event::new("refresh", Outcome::Success, message));
                status.restarted = true;
                self.notify_subscribers(node, Notices { count: 1, is_real: true });
                true
            }
            Err(cause) => {
                let message = format!("Failed to call refresh: {}", explain(&cx, &cause));
                cx.log(Level::Err, &message);
                status.fail_with(message);
                status.failed_to_restart = true;
                // The signal that stopped us may have reached the command too. It gets one more
                // try, and no more, because the command may be what sends that signal.
                cause.kind() != ErrorKind::Stopped
                    && (signals::stop() == Stop::No || self.visits[node].has_old_debt)
            }
        }
    }
}
