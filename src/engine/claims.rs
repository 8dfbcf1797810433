//! Noting, for the watching daemon, which paths the resources manage and how the run left them.

use super::graph::NodeId;
use super::item::Body;
use super::plan::Plan;
use super::transaction::Transaction;
use crate::log;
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
        let mut left_out = 0;
        for (id, declaration) in self.catalog.all().iter().enumerate() {
            let is_held = watched.held.0.contains(&declaration.reference)
                || checked.last_checked(&declaration.reference).is_none();
            if is_held && self.is_tagged_in(declaration) && !self.claims(id).is_empty() {
                left_out += 1;
            }
            self.note_as_it_is(id, is_held, watched);
        }
        if left_out > 0 {
            log::notice(format_args!(
                "Not watching the paths of {left_out} resources, until a full run has applied them"
            ));
        }
    }

    fn note_as_it_is(&self, id: ResourceId, is_held: bool, watched: &mut Watched) {
        let is_held = is_held || !self.is_tagged_in(&self.catalog[id]);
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

impl Transaction<'_, '_> {
    /// As soon as a resource has made a change, so that nobody else's can pass for it.
    pub(super) fn stamp_as_left(&self, claims: &mut [Open], resource: &dyn Resource) {
        let last_edit = self.plan.host.last_edit.take();
        for Open { claim, left, .. } in claims {
            let stamp = Stamp::of(&claim.path);
            let is_overwritten = last_edit.as_ref().is_some_and(|(path, size)| {
                *path == claim.path && path.metadata().map_or(0, |it| it.len()) != *size
            });
            let is_undone = is_overwritten || *left == Some(Stamp::UNKNOWN) || resource.is_undone();
            *left = Some(if is_undone { Stamp::UNKNOWN } else { stamp });
        }
    }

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
        let has_set_access =
            status.events.iter().any(|it| matches!(it.property, Some("mode" | "owner" | "group")));
        for Open { mut claim, found, mut left } in claims {
            // Some file systems ignore a chmod, but there no drift would have come before it.
            if has_set_access
                && left.is_some_and(|it| it.matches(found, Aspect::Attributes))
                && watched.get(&claim.path).is_some_and(|it| it.has_new_attributes)
            {
                left = Some(Stamp::UNKNOWN);
            }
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

    /// In a repair, for a resource whose dependency has failed. Both are tried again.
    pub(super) fn note_as_blocked(&mut self, node: NodeId) {
        let (Some(_), Some(watched)) = (&self.plan.focus, &mut self.ledger.watched) else { return };
        for claim in self.plan.claims(self.plan.nodes[node].id) {
            let stamp = Stamp::of(&claim.path);
            watched.note(claim, stamp, None, Finding::Failed);
        }
    }

    /// After a full run, for the resources that had no turn. One that only waits for its schedule
    /// is watched, since that may open before the next run. One that tags or a stop left out stays
    /// as it was, unless the catalog is new: it may then need what has not been done.
    pub(super) fn note_the_skipped(&mut self) {
        if self.ledger.watched.is_none() || self.plan.focus.is_some() {
            return;
        }
        let mut has_skipped = false;
        for (id, item) in self.plan.items.iter().enumerate() {
            if matches!(item.body, Body::Taken | Body::Container) {
                continue;
            }
            let (visit, reference) = (&self.visits[item.entry], &self.plan.catalog[id].reference);
            let Some(watched) = &mut self.ledger.watched else { return };
            let was_held = watched.held_before.as_ref().is_none_or(|it| it.0.contains(reference));
            let is_held = item.is_dependent
                || visit.failures.has_failed
                || visit.failures.has_failed_dependency
                || (was_held && !visit.was_not_due);
            if is_held {
                watched.held.0.insert(reference.clone());
            }
            self.plan.note_as_it_is(id, is_held, watched);
            has_skipped = true;
        }
        // What one of those would have made at its turn is still to be spared.
        let Some(watched) = self.ledger.watched.as_mut().filter(|_| has_skipped) else { return };
        for reference in watched.held_before.iter().flat_map(|it| &it.0) {
            if self.plan.catalog.resolve(reference).is_none() {
                watched.held.0.insert(reference.clone());
            }
        }
    }
}
