//! What events say, where the module has words of its own.

use super::generation::Generation;
use crate::resource::Property;
use crate::value::Value;

pub fn ensure(exists: bool, should_exist: bool) -> Property {
    let value = |is_present| if is_present { Value::PRESENT } else { Value::ABSENT };
    Property::new("ensure", value(exists), value(should_exist))
}

/// The Resource API treats `ensure` as any other property.
pub fn of_ensure(property: &Property, generation: Generation) -> Option<String> {
    if generation == Generation::Older || property.name != "ensure" {
        None
    } else if property.is.is_absent() {
        Some("defined 'ensure' as 'present'".into())
    } else {
        Some("undefined 'ensure' from 'present'".into())
    }
}

/// What a live rule lacks is shown as nothing.
pub fn shown(value: &Value) -> String {
    if value.is_undef() { String::new() } else { value.inspect() }
}
