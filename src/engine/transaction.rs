//! The walk through the graph: who is applied, who is skipped, and when it all stops.
//!
//! A stop or the loss of the server is noticed between resources. Those whose turn never came are
//! reported as skipped, so that a report always accounts for the whole catalog.

use std::fmt::Display;

use super::cycles;
use super::evaluate::Turn;
use super::event::explain;
use super::failures::Failures;
use super::graph::NodeId;
use super::item::Body;
use super::plan::{Node, Plan, Role};
use super::postponed::Postponed;
use super::refresh::Refreshes;
use crate::base::error::{Error, Result, fail};
use crate::log::{self, Level};
use crate::report::Status;
use crate::resource::{ResourceId, Setback, WrapUp};
use crate::state::watched::Watched;
use crate::state::{Checked, Enforced, Owed};
use crate::sys::signals::{self, Stop};
use crate::sys::wait::{self, Patience};

/// The state that a transaction reads and adds to. The default keeps nothing between runs.
#[derive(Default)]
pub struct Ledger<'a> {
    pub checked: Checked,
    /// Without it, no change is called corrective.
    pub enforced: Option<Enforced<'a>>,
    pub owed: Option<Owed<'a>>,
    /// For a daemon that watches the managed paths.
    pub watched: Option<Watched>,
}

pub enum Ending {
    Completed,
    Stopped,
    ServerLost(Error),
    /// The graph has a cycle, or a schedule is missing.
    Refused(Error),
}

/// What the walk has learned about one node.
#[derive(Clone, Default)]
pub(super) struct Visit {
    pub refreshes: Refreshes,
    pub failures: Failures,
    pub was_postponed: bool,
    /// A batch has acted for it, so it gets its turn even if its schedule has closed since.
    pub is_in_batch: bool,
    pub was_not_due: bool,
    /// See [`Transaction::is_held`].
    pub is_held: bool,
}

/// A resource that no provider can serve yet.
struct Unprovided {
    node: NodeId,
    reason: Error,
}

pub struct Transaction<'a, 'l> {
    pub(super) plan: Plan<'a>,
    pub(super) ledger: &'a mut Ledger<'l>,
    /// By [`NodeId`].
    pub(super) visits: Vec<Visit>,
    /// How the server was lost, if another stands ready to take over the run.
    pub(super) server_loss: Option<Error>,
    /// The last resource that left work to be wrapped up.
    pub(super) series: Option<(ResourceId, WrapUp)>,
    pub(super) postponed: Postponed,
    /// The last member of a batch whose changes are made, until it has reported its own.
    pub(super) last_of_batch: Option<NodeId>,
    /// One for each resource, in the order of their turns.
    pub statuses: Vec<Status>,
}

impl<'a, 'l> Transaction<'a, 'l> {
    pub fn new(plan: Plan<'a>, ledger: &'a mut Ledger<'l>) -> Self {
        Self {
            visits: vec![Visit::default(); plan.graph.len()],
            statuses: Vec::with_capacity(plan.items.len()),
            server_loss: None,
            series: None,
            postponed: Postponed::default(),
            last_of_batch: None,
            plan,
            ledger,
        }
    }

    /// A failure that belongs to no resource's status.
    pub fn has_failed_otherwise(&self) -> bool {
        self.plan.has_failed_otherwise
    }

    pub fn has_failures(&self) -> bool {
        self.has_failed_otherwise() || self.statuses.iter().any(Status::failed)
    }

    pub fn run(&mut self) -> Ending {
        let accepted = self.refuse_cycles().and_then(|()| self.plan.refuse_unknown_schedules());
        if let Err(refusal) = accepted {
            return Ending::Refused(refusal);
        }
        self.inherit_debts();
        for item in self.plan.items.iter().filter(|it| matches!(it.body, Body::Doomed(_))) {
            self.note_setback(item.entry, Setback::Failed);
        }
        self.walk();
        log::progress(None);
        self.conclude();
        self.note_the_skipped();
        self.end()
    }

    /// What providers gathered belongs to resources that are done, so a stop waits for it too.
    fn conclude(&mut self) {
        wait::with_patience(Patience::FinishResource, || self.wrap_up(None));
        let source = self.plan.catalog.types().source();
        for cause in wait::with_patience(Patience::FinishResource, || source.conclude()) {
            log::err(cause);
            self.plan.has_failed_otherwise = true;
        }
    }

    fn is_called_off(&self) -> bool {
        self.plan.catalog.types().source().ends_run()
    }

    fn must_end(&self) -> bool {
        self.server_loss.is_some() || signals::stop() != Stop::No || self.is_called_off()
    }

    /// Changes that a batch has made are reported even after a stop, unless it cannot wait.
    fn is_amid_batch(&self) -> bool {
        let is_waiting = |node| !self.plan.graph.is_taken(node);
        self.last_of_batch.is_some_and(is_waiting) && signals::stop() != Stop::Now
    }

    /// A resource with no provider is tried again as long as others get done, since one of them may
    /// install its tool. Those that asked to wait go at the latest when nothing else can.
    fn walk(&mut self) {
        let patience =
            if self.plan.rules.is_housekeeping { Patience::None } else { Patience::FinishResource };
        let mut waiting: Vec<Unprovided> = Vec::new();
        let mut has_progressed = false;
        while !self.must_end() || self.is_amid_batch() {
            if let Some(mut node) = self.plan.graph.take_ready() {
                if !self.visits[node].was_postponed
                    && let Some(due) = self.postponed.take_before(&self.plan, node)
                {
                    self.plan.graph.put_back(node);
                    node = due;
                }
                match wait::with_patience(patience, || self.visit(node)) {
                    Turn::Done => {
                        has_progressed = true;
                        self.plan.graph.finish(node);
                    }
                    Turn::NoProvider(reason) => waiting.push(Unprovided { node, reason }),
                    Turn::Postponed(delay) => self.postponed.add(&self.plan, node, delay),
                }
            } else if (waiting.is_empty() || !has_progressed)
                && let Some(node) = self.postponed.take()
            {
                self.plan.graph.put_back(node);
            } else if waiting.is_empty() {
                break;
            } else {
                for unprovided in waiting.drain(..) {
                    if has_progressed {
                        self.plan.graph.put_back(unprovided.node);
                    } else {
                        self.give_up_on(&unprovided);
                    }
                }
                has_progressed = false;
            }
        }
        for node in
            waiting.iter().map(|it| it.node).chain(std::iter::from_fn(|| self.postponed.take()))
        {
            self.plan.graph.put_back(node);
        }
    }

    /// Accounts for the resources whose turn never came.
    fn end(&mut self) -> Ending {
        let left: Vec<NodeId> = (0..self.plan.graph.len())
            .filter(|&node| self.plan.is_resource(node) && !self.plan.graph.is_taken(node))
            .collect();
        if !self.must_end() {
            // Only generated resources can have closed a cycle since the start.
            if !left.is_empty()
                && let Err(refusal) = self.refuse_cycles()
            {
                return Ending::Refused(refusal);
            }
            return Ending::Completed;
        }
        for &node in &left {
            if !self.is_out_of_focus(node) {
                self.report_skipped(node);
            }
        }
        match self.server_loss.take() {
            Some(cause) => Ending::ServerLost(cause),
            None if left.is_empty() && signals::stop() != Stop::Now => Ending::Completed,
            None if signals::stop() == Stop::No => Ending::Completed,
            None => Ending::Stopped,
        }
    }

    fn refuse_cycles(&mut self) -> Result<()> {
        let cycles = cycles::find(&self.plan.graph);
        if cycles.is_empty() {
            return Ok(());
        }
        log::err(cycles::describe(&self.plan, &cycles));
        for node in cycles.into_iter().flatten() {
            if self.plan.is_resource(node) {
                let mut status = self.new_status(node);
                status.fail_with("resource is part of a dependency cycle".into());
                self.statuses.push(status);
            }
        }
        fail!("One or more resource dependency cycles detected in graph")
    }

    fn visit(&mut self, node: NodeId) -> Turn {
        self.gather_failures(node);
        let has_failed_dependency = self.visits[node].failures.has_failed_dependency;
        let is_held = self.is_held(node);
        let declaration = self.plan.declaration_at(node);
        let is_tagged_in = self.plan.is_tagged_in(declaration);
        if !self.plan.is_resource(node) {
            if is_tagged_in && !has_failed_dependency {
                self.relay(node);
            }
        } else if self.visits[node].is_in_batch {
            return self.evaluate(node);
        } else if self.is_out_of_focus(node) {
            self.drop_new_debt(node);
        } else if !is_tagged_in || is_held {
            self.skip(node);
        } else if !self.plan.is_due(declaration, &self.ledger.checked) {
            self.visits[node].was_not_due = true;
            self.skip(node);
        } else if has_failed_dependency {
            self.announce_failures(node);
            self.note_as_blocked(node);
            self.skip(node);
        } else {
            return self.evaluate(node);
        }
        Turn::Done
    }

    pub(super) fn note_setback(&self, node: NodeId, setback: Setback) {
        self.plan.host.setbacks.borrow_mut().push((self.plan.nodes[node].id, setback));
    }

    pub(super) fn skip(&mut self, node: NodeId) {
        self.note_setback(node, Setback::Skipped);
        self.report_skipped(node);
        // As in Puppet, a skipped resource loses this run's events, but not when an outage is to
        // blame.
        if !self.plan.host.files.was_lost() {
            self.drop_new_debt(node);
        }
    }

    fn report_skipped(&mut self, node: NodeId) {
        self.carry_over(node);
        self.statuses.push(Status { skipped: true, ..self.new_status(node) });
    }

    fn give_up_on(&mut self, unprovided: &Unprovided) {
        let node = unprovided.node;
        let cx = self.plan.context(self.plan.nodes[node].id);
        cx.log(Level::Err, explain(&cx, &unprovided.reason));
        self.carry_over(node);
        self.statuses.push(Status { unprovided: true, ..self.new_status(node) });
        self.visits[node].failures.has_failed = true;
        self.note_setback(node, Setback::Failed);
        self.drop_new_debt(node);
        self.plan.graph.finish(node);
    }

    /// Keeps what earlier runs enforced on a resource that this run did not get to observe.
    pub(super) fn carry_over(&mut self, node: NodeId) {
        if let Some(enforced) = &mut self.ledger.enforced {
            enforced.carry_over(&self.plan.declaration_at(node).reference);
        }
    }

    pub(super) fn new_status(&self, node: NodeId) -> Status {
        let id = self.plan.nodes[node].id;
        Status::new(&self.plan.catalog[id], self.plan.items[id].path.clone())
    }

    /// Logs under the name that Puppet gives the node.
    pub(super) fn log(&self, node: NodeId, level: Level, message: impl Display) {
        let Node { id, role } = self.plan.nodes[node];
        let declaration = &self.plan.catalog[id];
        let name = match role {
            Role::Resource => return self.plan.context(id).log(level, message),
            Role::Entry | Role::Exit => &declaration.reference,
            Role::Sentinel => declaration.title(),
        };
        log::write(level, || Some((name.to_owned(), declaration.origin.clone())), message);
    }
}
