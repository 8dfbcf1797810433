//! What `user` and `group` share.
//!
//! [`database`] reads accounts, and [`tools`] changes them with shadow's programs or BusyBox's.
//! Every name and value is checked before it reaches a tool or a file, since one colon or line
//! break could forge a record.

mod account_file;
mod busybox;
pub mod database;
pub mod setting;
mod shadow_tools;
pub mod tools;

use super::parameters::presence;
use crate::base::error::Result;
use crate::resource::{Attribute, Declaration, Property};
use crate::value::Value;

pub const ELSEWHERE: &str = "For other systems. As in Puppet, it has no effect on Linux.";
pub const FORCELOCAL: Attribute = Attribute::parameter(
    "forcelocal",
    "Whether to look only at the files in /etc, and manage a local account even if LDAP or the \
     like has that name.",
);

pub fn parse_ensure(declaration: &Declaration) -> Result<Option<bool>> {
    declaration.choice("ensure", &[("present", true), ("absent", false)])
}

pub fn ensure_property(exists: bool, should_exist: Option<bool>) -> Property {
    Property::new("ensure", presence(exists), should_exist.map(presence))
}

pub fn names(list: &Value) -> Vec<String> {
    list.items().iter().map(ToString::to_string).collect()
}

/// In messages, a list of groups or members that was observed is bare.
pub fn show(is: &Value) -> String {
    if let Value::Array(_) = is { names(is).join(",") } else { is.inspect() }
}
