//! Bringing one resource's properties into line, and keeping the records that go with that.
//!
//! Two records outlive the run. An audited property's value is kept, so that the next run can say
//! that it changed. And each managed property's wish is kept, so that the next run can tell a
//! corrective change, where the host drifted, from an intentional one, where the manifest moved.

use super::event::Wording;
use super::transaction::Ledger;
use crate::base::error::{ErrorKind, Result};
use crate::base::time::Timestamp;
use crate::log::Level;
use crate::report::{Event, Outcome, Status};
use crate::resource::{Context, Property, Resource};
use crate::value::Value;

pub(super) struct Harness<'a, 'l> {
    pub cx: &'a Context<'a>,
    pub resource: &'a mut dyn Resource,
    pub status: &'a mut Status,
    pub ledger: &'a mut Ledger<'l>,
    /// Called before each change, to put the refreshes that it will owe on record.
    pub before_change: &'a mut dyn FnMut(&mut Ledger<'l>),
}

/// What the changes mean for this resource's own refresh.
#[derive(Default)]
pub(super) struct Effects {
    pub absorbs_refresh: bool,
    pub refreshes_itself: bool,
}

struct Audit {
    property: Property,
    /// What the last run saw, if it audited this property too.
    recorded: Option<Value>,
    /// The property was out of sync, and that event tells of the audit too.
    has_event: bool,
}

impl Harness<'_, '_> {
    /// A property that fails gets an event. An error is a failure of the resource as a whole.
    pub fn apply(&mut self) -> Result<Effects> {
        let declaration = self.cx.declaration;
        let properties = self.resource.observe(self.cx)?;
        self.ledger.checked.note_check(&declaration.reference);

        let mut effects = Effects::default();
        let mut audits = Vec::new();
        let mut wishes = Vec::new();
        let mut is_settled_by_ensure = false;
        let mut is_deleting = false;
        for mut property in properties {
            property.sensitive |= declaration.is_sensitive(property.name);
            let is_managed = !property.should.is_undef();
            let mut audit = self.begin_audit(&property);
            let mut outcome = None;
            if is_managed && !is_settled_by_ensure {
                outcome = self.converge(&mut property, audit.as_mut())?;
            }
            audits.extend(audit);
            if property.name == "ensure" {
                is_settled_by_ensure = outcome.is_some() || property.is.is_absent();
                is_deleting = property.should.is_absent();
            }
            if outcome.is_some() && self.resource.absorbs_refresh(&property) {
                effects.absorbs_refresh = true;
            }
            if is_managed && !property.sensitive && self.ledger.enforced.is_some() {
                wishes.push((property.name, self.wish_to_keep(property, outcome)));
            }
        }

        self.finish_audits(audits);
        if let Some(enforced) = &mut self.ledger.enforced {
            enforced.record(&declaration.reference, &wishes);
        }
        if self.status.changed() {
            self.ledger.checked.note_change(&declaration.reference);
            let flushed = self.resource.flush(self.cx);
            self.cx.host.caches.host_may_have_changed();
            flushed?;
        }
        effects.refreshes_itself = !is_deleting && self.resource.refreshes_itself();
        Ok(effects)
    }

    /// `None` if the property was in sync.
    fn converge(
        &mut self,
        property: &mut Property,
        audit: Option<&mut Audit>,
    ) -> Result<Option<Outcome>> {
        let in_sync = self.resource.in_sync(self.cx, property);
        if let Some(wish) = self.resource.wish(property) {
            property.should = wish.should;
        }
        let result = match in_sync {
            Ok(true) => return Ok(None),
            Ok(false) if self.cx.noop => Ok(()),
            Ok(false) => self.sync(property),
            Err(cause) => Err(cause),
        };
        let wording = self.wording(property);
        let mut event = match result {
            Ok(()) if self.cx.noop => wording.event(Outcome::Noop, wording.would_change()),
            Ok(()) => wording.event(Outcome::Success, wording.changed()),
            Err(cause) if cause.kind() == ErrorKind::ServerLost => return Err(cause),
            Err(cause) => wording.event(Outcome::Failure, wording.failed(&cause)),
        };
        if let Some(audit) = audit {
            audit.has_event = true;
            event.audited = true;
            if let Some(recorded) = &audit.recorded {
                event.historical = recorded.clone();
                if event.outcome != Outcome::Failure && !recorded.resembles(&property.is) {
                    let was = wording.recorded(recorded);
                    event.message += &format!(" (previously recorded value was {was})");
                }
            }
        }
        if self.has_drifted(property) {
            event.corrective = true;
            event.message += " (corrective)";
        }
        let outcome = event.outcome;
        self.publish(event);
        Ok(Some(outcome))
    }

    fn sync(&mut self, property: &Property) -> Result<()> {
        (self.before_change)(self.ledger);
        let synced = self.resource.sync(self.cx, property);
        self.cx.host.caches.host_may_have_changed();
        synced
    }

    /// Records the value, if the property is audited. A secret never is.
    fn begin_audit(&mut self, property: &Property) -> Option<Audit> {
        let declaration = self.cx.declaration;
        if property.sensitive || !declaration.audits(property.name) {
            return None;
        }
        let recorded =
            self.ledger.checked.audit(&declaration.reference, property.name, &property.is);
        Some(Audit { property: property.clone(), recorded, has_event: false })
    }

    /// Puppet tells of audits last, in the order in which `audit` names them.
    fn finish_audits(&mut self, mut audits: Vec<Audit>) {
        audits.sort_by_key(|audit| {
            let names = self.cx.declaration.get("audit").items();
            names.iter().position(|name| name.as_str() == Some(audit.property.name))
        });
        for Audit { property, recorded, has_event } in audits {
            let Some(recorded) = recorded else {
                let message = format!("audit change: newly-recorded value {}", property.is);
                self.cx.log_about(property.name, Level::Notice, message);
                continue;
            };
            if has_event || is_unchanged(&recorded, &property.is) {
                continue;
            }
            let wording = self.wording(&property);
            let event = wording.event(Outcome::Audit, wording.audited_change(&recorded));
            self.publish(Event { audited: true, historical: recorded, ..event });
        }
    }

    /// What the last run enforced; undef if there is no record.
    fn former_wish(&self, property: &Property) -> &Value {
        match &self.ledger.enforced {
            Some(enforced) => enforced.former(&self.cx.declaration.reference, property.name),
            None => &Value::Undef,
        }
    }

    fn has_drifted(&self, property: &Property) -> bool {
        let former = self.former_wish(property);
        !former.is_undef()
            && !property.sensitive
            && self.resource.has_drifted(self.cx, property, former)
    }

    /// What the host is now expected to keep. A change that was not made leaves the old
    /// expectation, or else what is there.
    fn wish_to_keep(&self, property: Property, outcome: Option<Outcome>) -> Value {
        if matches!(outcome, None | Some(Outcome::Success)) {
            if let Some(wish) = self.resource.wish(&property) {
                return wish.stored;
            }
            return match property.should {
                list @ Value::Array(_) => list,
                one => Value::Array(vec![one]),
            };
        }
        let former = self.former_wish(&property);
        if former.is_undef() && !matches!(property.is, Value::Array(_)) {
            return Value::Array(vec![property.is]);
        }
        former.clone()
    }

    fn wording<'w>(&'w self, property: &'w Property) -> Wording<'w> {
        Wording { cx: self.cx, resource: self.resource, property }
    }

    fn publish(&mut self, event: Event) {
        let level = if event.outcome == Outcome::Failure { Level::Err } else { self.cx.level };
        self.cx.log_about(event.property.unwrap_or_default(), level, &event.message);
        self.status.events.push(event);
    }
}

/// A time may have been recorded in another zone, or in the Ruby agent's spelling, which from 7.24
/// on has whole seconds.
fn is_unchanged(recorded: &Value, is: &Value) -> bool {
    let time = |value: &Value| value.as_str().and_then(Timestamp::parse);
    match (time(recorded), time(is)) {
        (Some(was), Some(is)) if was.nanos == 0 || is.nanos == 0 => was.seconds == is.seconds,
        (Some(was), Some(is)) => was == is,
        _ => recorded.resembles(is),
    }
}
