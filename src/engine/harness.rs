//! Bringing one resource's properties into line, and the events that say so.

use super::transaction::Ledger;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::time::Timestamp;
use crate::log::Level;
use crate::report::{Event, Outcome, Status};
use crate::resource::{Context, Property, Resource};
use crate::value::Value;

const REDACTED: &str = "[redacted]";

pub struct Harness<'a, 'l> {
    pub cx: &'a Context<'a>,
    pub resource: &'a mut dyn Resource,
    pub status: &'a mut Status,
    pub ledger: &'a mut Ledger<'l>,
    pub noop: bool,
    /// Called before each change, to put the refreshes that it will owe on record.
    pub before_change: &'a mut dyn FnMut(&mut Ledger<'l>),
}

/// What the changes mean for this resource's own refresh.
#[derive(Default)]
pub struct Effects {
    pub absorbs_refresh: bool,
    pub refreshes_itself: bool,
}

impl Harness<'_, '_> {
    pub fn apply(&mut self) -> Result<Effects> {
        let reference = &self.cx.declaration.reference;
        let mut properties = self.resource.observe(self.cx)?;
        self.ledger.checked.record(reference).checked = Some(Timestamp::now());
        let mut effects = Effects::default();
        let (mut enforced, mut audits) = (Vec::new(), Vec::new());
        let (mut settled_by_ensure, mut is_deleting) = (false, false);
        for property in &mut properties {
            property.sensitive |= self.cx.declaration.is_sensitive(property.name);
            let is_audited = !property.sensitive && self.cx.declaration.audits(property.name);
            let historical = if is_audited {
                self.ledger.checked.record(reference).audit(property.name, property.is.clone())
            } else {
                None
            };
            let outcome = if settled_by_ensure || property.should.is_undef() {
                None
            } else {
                self.converge(property, is_audited, historical.as_ref())?
            };
            if is_audited {
                audits.push((property.clone(), historical, outcome.is_some()));
            }
            if property.name == "ensure" {
                settled_by_ensure = outcome.is_some() || property.is.is_absent();
                is_deleting = property.should.is_absent();
            }
            effects.absorbs_refresh |= outcome.is_some() && self.resource.absorbs_refresh(property);
            if self.ledger.enforced.is_some() && !property.sensitive && !property.should.is_undef()
            {
                enforced.push((property.name, self.enforced_value(property, outcome)));
            }
        }
        let audited = self.cx.declaration.get("audit").items();
        audits.sort_by_key(|(property, ..)| {
            audited.iter().position(|name| name.as_str() == Some(property.name))
        });
        for (property, historical, has_event) in audits {
            self.audit(&property, historical, has_event);
        }
        if let Some(store) = &mut self.ledger.enforced {
            store.record(reference, &enforced);
        }
        if self.status.changed() {
            self.ledger.checked.record(reference).synced = Some(Timestamp::now());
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
        property: &Property,
        is_audited: bool,
        historical: Option<&Value>,
    ) -> Result<Option<Outcome>> {
        let result = match self.resource.in_sync(self.cx, property) {
            Ok(true) => return Ok(None),
            Ok(false) if self.noop => Ok(Outcome::Noop),
            Ok(false) => {
                (self.before_change)(self.ledger);
                let synced = self.resource.sync(self.cx, property);
                self.cx.host.caches.host_may_have_changed();
                synced.map(|()| Outcome::Success)
            }
            Err(cause) => Err(cause),
        };
        let (is, should) = self.shown(property);
        let (outcome, mut message) = match result {
            Ok(Outcome::Noop) => {
                (Outcome::Noop, format!("current_value {is}, should be {should} (noop)"))
            }
            Ok(outcome) if property.sensitive => (outcome, format!("changed {is} to {should}")),
            Ok(outcome) => (
                outcome,
                self.resource
                    .describe_change(self.cx, property)
                    .unwrap_or_else(|| usual_message(property, &is, &should)),
            ),
            Err(cause) if cause.kind() == ErrorKind::ServerLost => return Err(cause),
            Err(cause) => (
                Outcome::Failure,
                format!("change from {is} to {should} failed: {}", explain(self.cx, &cause)),
            ),
        };
        if let Some(historical) =
            historical.filter(|value| outcome != Outcome::Failure && !value.resembles(&property.is))
        {
            message += &format!(
                " (previously recorded value was {})",
                self.show_recorded(property, historical)
            );
        }
        let corrective = self.has_drifted(property);
        if corrective {
            message += " (corrective)";
        }
        let event = self.event(property, outcome, message);
        self.publish(Event {
            corrective,
            audited: is_audited,
            historical: historical.cloned().unwrap_or_default(),
            ..event
        });
        Ok(Some(outcome))
    }

    fn audit(&mut self, property: &Property, historical: Option<Value>, has_event: bool) {
        match historical {
            None => self.cx.log_about(
                property.name,
                Level::Notice,
                format_args!("audit change: newly-recorded value {}", property.is),
            ),
            Some(historical) if !has_event && !is_unchanged(&historical, &property.is) => {
                let (was, is) = (self.show_recorded(property, &historical), self.shown(property).0);
                let message = format!(
                    "audit change: previously recorded value {was} has been changed to {is}"
                );
                self.publish(Event {
                    audited: true,
                    historical,
                    ..self.event(property, Outcome::Audit, message)
                });
            }
            Some(_) => {}
        }
    }

    fn shown(&self, property: &Property) -> (String, String) {
        if property.sensitive {
            return (REDACTED.into(), REDACTED.into());
        }
        (self.resource.show_is(self.cx, property), self.resource.show_should(self.cx, property))
    }

    fn show_recorded(&self, property: &Property, recorded: &Value) -> String {
        self.resource.show_is(self.cx, &Property { is: recorded.clone(), ..property.clone() })
    }

    fn former(&self, property: &Property) -> &Value {
        self.ledger.enforced.as_ref().map_or(&Value::Undef, |store| {
            store.former(&self.cx.declaration.reference, property.name)
        })
    }

    fn has_drifted(&self, property: &Property) -> bool {
        match self.former(property) {
            Value::Undef => false,
            _ if property.sensitive => false,
            former if matches!(property.should, Value::Array(_)) => {
                !self.resource.satisfies(property, former)
            }
            former => {
                !former.items().iter().any(|wanted| self.resource.satisfies(property, wanted))
            }
        }
    }

    /// What the host is now expected to keep. A change that was not made leaves the old
    /// expectation.
    fn enforced_value(&self, property: &Property, outcome: Option<Outcome>) -> Value {
        match outcome {
            None | Some(Outcome::Success) => Value::Array(property.should.items().to_vec()),
            _ if self.former(property).is_undef() && !matches!(property.is, Value::Array(_)) => {
                Value::array([property.is.clone()])
            }
            _ => self.former(property).clone(),
        }
    }

    fn event(&self, property: &Property, outcome: Outcome, message: String) -> Event {
        let type_name = self.cx.declaration.type_name;
        let name =
            match (self.resource.event_name(property), property.name, property.should.as_str()) {
                (Some(name), ..) => name.to_owned(),
                (_, "ensure", Some("present")) => format!("{type_name}_created"),
                (_, "ensure", Some("absent")) => format!("{type_name}_removed"),
                (_, "ensure", _) => format!("{type_name}_changed"),
                (_, name, _) => format!("{name}_changed"),
            };
        let guarded =
            |value: &Value| if property.sensitive { REDACTED.into() } else { value.clone() };
        Event {
            property: Some(property.name),
            previous: guarded(&property.is),
            desired: guarded(&property.should),
            redacted: property.sensitive,
            ..Event::new(name, outcome, message)
        }
    }

    fn publish(&mut self, event: Event) {
        let level = if event.outcome == Outcome::Failure { Level::Err } else { self.cx.level };
        self.cx.log_about(event.property.unwrap_or_default(), level, &event.message);
        self.status.events.push(event);
    }
}

/// A time may have been recorded in another zone, or in the Ruby agent's spelling.
fn is_unchanged(recorded: &Value, is: &Value) -> bool {
    let time = |value: &Value| value.as_str().and_then(Timestamp::parse);
    recorded.resembles(is) || time(recorded).is_some_and(|recorded| Some(recorded) == time(is))
}

fn usual_message(property: &Property, is: &str, should: &str) -> String {
    let name = property.name;
    let is_removal = matches!(property.should.items(), [only] if only.is_absent());
    match (name == "ensure", property.is.is_absent(), is_removal) {
        (true, true, _) => "created".into(),
        (true, _, true) => "removed".into(),
        (_, true, _) => format!("defined '{name}' as {should}"),
        (_, _, true) => format!("undefined '{name}' from {is}"),
        _ => format!("{name} changed {is} to {should}"),
    }
}

/// A resource's error as it may be logged.
pub fn explain(cx: &Context, cause: &Error) -> String {
    let is_located = cx.host.settings.trace || cause.kind() == ErrorKind::Unsupported;
    cx.declaration.redact(cause.to_string())
        + &if is_located { cx.declaration.location() } else { String::new() }
}
