//! What logs and reports say of a property, in Puppet's words. A sensitive property's values are
//! redacted here, without asking its type to show them.

use crate::base::error::{Error, ErrorKind};
use crate::base::secrets::REDACTED;
use crate::report::{Event, Outcome};
use crate::resource::{Context, Property, Resource};
use crate::settings::Release;
use crate::value::Value;

pub(super) struct Wording<'a> {
    pub cx: &'a Context<'a>,
    pub resource: &'a dyn Resource,
    pub property: &'a Property,
}

impl Wording<'_> {
    pub fn would_change(&self) -> String {
        if !self.property.sensitive {
            if let Some(own_words) = self.resource.describe_noop(self.cx, self.property) {
                return self.cx.declaration.redact(own_words);
            }
            if self.cx.host.settings.follow_puppet == Release::Puppet8 {
                return self.changed() + " (noop)";
            }
        }
        format!("current_value {}, should be {} (noop)", self.is(), self.should())
    }

    pub fn changed(&self) -> String {
        if self.property.sensitive {
            return format!("changed {REDACTED} to {REDACTED}");
        }
        if let Some(own_words) = self.resource.describe_change(self.cx, self.property) {
            return self.cx.declaration.redact(own_words);
        }
        let name = self.property.name;
        let was_absent = self.property.is.is_absent();
        let is_removal = matches!(self.property.should.items(), [only] if only.is_absent());
        match name {
            "ensure" if was_absent => "created".into(),
            "ensure" if is_removal => "removed".into(),
            _ if was_absent => format!("defined '{name}' as {}", self.should()),
            _ if is_removal => format!("undefined '{name}' from {}", self.is()),
            _ => format!("{name} changed {} to {}", self.is(), self.should()),
        }
    }

    pub fn failed(&self, cause: &Error) -> String {
        let why = explain(self.cx, cause);
        format!("change from {} to {} failed: {why}", self.is(), self.should())
    }

    pub fn audited_change(&self, recorded: &Value) -> String {
        let (was, is) = (self.recorded(recorded), self.is());
        format!("audit change: previously recorded value {was} has been changed to {is}")
    }

    /// A value that an earlier run's audit recorded.
    pub fn recorded(&self, value: &Value) -> String {
        self.resource.show_is(self.cx, &Property { is: value.clone(), ..self.property.clone() })
    }

    pub fn event(&self, outcome: Outcome, message: String) -> Event {
        let property = self.property;
        let mut event = Event::new(self.event_name(), outcome, message);
        event.property = Some(property.name);
        event.redacted = property.sensitive;
        if property.sensitive {
            event.previous = REDACTED.into();
            event.desired = REDACTED.into();
        } else {
            event.previous = property.is.clone();
            event.desired = property.should.clone();
        }
        event
    }

    fn event_name(&self) -> String {
        if let Some(own_name) = self.resource.event_name(self.property) {
            return own_name.to_owned();
        }
        if self.property.name != "ensure" {
            return format!("{}_changed", self.property.name);
        }
        let type_name = self.cx.declaration.type_name;
        match self.property.should.as_str() {
            Some("present") => format!("{type_name}_created"),
            Some("absent") => format!("{type_name}_removed"),
            _ => format!("{type_name}_changed"),
        }
    }

    fn is(&self) -> String {
        if self.property.sensitive {
            return REDACTED.into();
        }
        self.resource.show_is(self.cx, self.property)
    }

    fn should(&self) -> String {
        if self.property.sensitive {
            return REDACTED.into();
        }
        self.resource.show_should(self.cx, self.property)
    }
}

/// A resource's error as it may be logged.
pub(super) fn explain(cx: &Context, cause: &Error) -> String {
    let mut message = cx.declaration.redact(cause.to_string());
    if cx.host.settings.trace || matches!(cause.kind(), ErrorKind::Unsupported | ErrorKind::Harmful)
    {
        message += &cx.declaration.location();
    }
    message
}
