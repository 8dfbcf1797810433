//! Noting, for the watching daemon, which paths the resources manage and how the run left them.

use super::graph::NodeId;
use super::item::Body;
use super::plan::Plan;
use super::transaction::Transaction;
use crate::report::Status;
use crate::resource::{Aspect, Claim, Context, Resource, ResourceId};
use crate::state::Checked;
use crate::state::watched::{Finding, Stamp, Watched};

/// A claim during its resource's turn.
pub(super) struct Open {
    claim: Claim,
    found: Stamp,
    left: Option<Stamp>,
}

/// A path that is a secret would show in the daemon's log.
fn claims_of(cx: &Context, resource: &dyn Resource) -> Vec<Claim> {
    let is_secret = |name: &&str| cx.declaration.is_made_from_secrets(name);
    let mut claims = resource.claims(cx);
    claims.retain(|it| it.path.is_absolute() && !["path", "target"].iter().any(is_secret));
    // Each repair takes the lock in there, and so would be the cause of the next.
    let statedir = &cx.host.settings.statedir;
    claims
        .into_iter()
        .map(|it| if it.path.starts_with(statedir) { inert(it) } else { it })
        .collect()
}

impl Plan<'_> {
    fn resource(&self, id: ResourceId) -> Option<&dyn Resource> {
        match &self.items[id].body {
            Body::Ready(resource) | Body::Waiting(Some(resource)) => Some(&**resource),
            _ => None,
        }
    }

    /// Before its turn.
    pub(super) fn claims(&self, id: ResourceId) -> Vec<Claim> {
        self.resource(id).map(|it| claims_of(&self.context(id), it)).unwrap_or_default()
    }

    /// Notes the paths of a catalog that is not being applied. What no run has got to yet is left
    /// to one, since nothing is known of what it needs.
    pub fn survey(&self, checked: &Checked, watched: &mut Watched) {
        for (id, declaration) in self.catalog.all().iter().enumerate() {
            let is_held = watched.held.0.contains(&declaration.reference)
                || !self.is_tagged_in(declaration)
                || checked.last_checked(&declaration.reference).is_none();
            self.note_as_it_is(id, is_held, watched);
        }
    }

    fn note_as_it_is(&self, id: ResourceId, is_held: bool, watched: &mut Watched) {
        let mut claims = self.claims(id);
        if let Some(resource) = self.resource(id).filter(|_| !is_held && !claims.is_empty()) {
            claims.extend(resource.claims_below(&self.context(id)));
        }
        for claim in claims {
            let stamp = Stamp::of(&claim.path);
            let claim = if is_held { inert(claim) } else { claim };
            watched.note(claim, stamp, None, Finding::InSync);
        }
    }
}

fn inert(claim: Claim) -> Claim {
    Claim { aspect: Aspect::Nothing, entries_except: None, ..claim }
}

/// As soon as a resource has made a change, so that nobody else's can pass for it.
pub(super) fn stamp_as_left(claims: &mut [Open]) {
    for open in claims {
        open.left = Some(Stamp::of(&open.claim.path));
    }
}

impl Transaction<'_, '_> {
    /// Before the resource looks at anything. There are none unless a daemon may be watching.
    pub(super) fn open_claims(&self, id: ResourceId, resource: &dyn Resource) -> Vec<Open> {
        if self.ledger.watched.is_none() {
            return Vec::new();
        }
        let open = |claim: Claim| Open { found: Stamp::of(&claim.path), left: None, claim };
        claims_of(&self.plan.context(id), resource).into_iter().map(open).collect()
    }

    pub(super) fn close_claims(&mut self, id: ResourceId, claims: Vec<Open>, status: &Status) {
        let Some(watched) = &mut self.ledger.watched else { return };
        let finding = if status.failed() {
            Finding::Failed
        } else if status.events.is_empty() {
            Finding::InSync
        } else {
            Finding::Drifted
        };
        let is_full_run = self.plan.focus.is_none();
        for Open { mut claim, found, left } in claims {
            if is_full_run && self.plan.items[id].is_dependent {
                watched.held.0.insert(status.reference.clone());
                claim = inert(claim);
            } else if is_full_run && finding == Finding::Failed {
                // What is in it may be unknown, and would all pass for new.
                claim.entries_except = None;
            }
            watched.note(claim, found, left, finding);
        }
    }

    /// After a full run, for the resources that had no turn. One that only waits for its schedule
    /// is watched, since that may open before the next run.
    pub(super) fn note_the_skipped(&mut self) {
        if self.ledger.watched.is_none() || self.plan.focus.is_some() {
            return;
        }
        for (id, item) in self.plan.items.iter().enumerate() {
            if matches!(item.body, Body::Taken | Body::Container) {
                continue;
            }
            let is_held = item.is_dependent || !self.only_waits_for_schedule(item.entry);
            let Some(watched) = &mut self.ledger.watched else { return };
            if is_held {
                watched.held.0.insert(self.plan.catalog[id].reference.clone());
            }
            self.plan.note_as_it_is(id, is_held, watched);
        }
    }

    fn only_waits_for_schedule(&self, node: NodeId) -> bool {
        let visit = &self.visits[node];
        visit.was_not_due && !visit.failures.has_failed_dependency
    }
}
