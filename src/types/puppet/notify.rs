//! `notify`: a message in the log.
//!
//! It is never in sync, and its sync is the message. It is the smallest example of a type.

use crate::base::error::Result;
use crate::log;
use crate::resource::{Attribute, Context, Declaration, Property, Resource, Type};
use crate::value::Value;

pub static TYPE: Type = Type {
    doc: "Logs a message. It counts as a change on every run.",
    attributes: &[
        Attribute::parameter("name", "A name; by default, the title."),
        Attribute::property("message", "What to log; by default, the name."),
        Attribute::parameter(
            "withpath",
            "Whether the resource's path comes before the message. Default: false.",
        ),
    ],
    ..Type::new("notify", parse)
};

struct Notify {
    message: Value,
    with_path: bool,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    // As in Puppet, of an array only the first item is shown, and false is no message.
    let message = match declaration.get("message") {
        Value::Undef => declaration.namevar("name").into(),
        given => given
            .items()
            .first()
            .filter(|first| **first != Value::Bool(false))
            .cloned()
            .unwrap_or_default(),
    };
    Ok(Box::new(Notify { message, with_path: declaration.flag("withpath")?.unwrap_or(false) }))
}

impl Resource for Notify {
    fn observe(&mut self, _: &Context) -> Result<Vec<Property>> {
        Ok(vec![Property::new("message", Value::ABSENT, self.message.clone())])
    }

    fn in_sync(&mut self, _: &Context, _: &Property) -> Result<bool> {
        Ok(false)
    }

    /// A message is never drift.
    fn satisfies(&self, _: &Property, _: &Value) -> bool {
        true
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        let message = if property.sensitive {
            "Sensitive [value redacted]".to_owned()
        } else {
            self.message.to_string()
        };
        if self.with_path {
            cx.log_about("message", cx.level, message)
        } else {
            log::at(cx.level, message)
        }
        Ok(())
    }
}
