//! Parameters that several types read in the same way.
//!
//! The errors are the same whichever type asks, and none of this looks at the host.

use std::path::Path;

use crate::base::error::{Error, Result, error};
use crate::resource::Declaration;
use crate::value::Value;

/// `ensure`, for a type that knows only present and absent, with present as the default.
pub fn wants_present(declaration: &Declaration) -> Result<bool> {
    Ok(declaration.choice("ensure", &[("present", true), ("absent", false)])?.unwrap_or(true))
}

pub fn presence(is_present: bool) -> Value {
    if is_present { Value::PRESENT } else { Value::ABSENT }
}

pub fn absolute(declaration: &Declaration, name: &str, path: String) -> Result<String> {
    if Path::new(&path).is_absolute() {
        return Ok(path);
    }
    let why = format!("File paths must be fully qualified, not '{path}'");
    Err(not_absolute(declaration, name, &path, &why))
}

/// The error for a relative path. Ruby lets one pass if any of its lines starts with a slash.
pub fn not_absolute(declaration: &Declaration, name: &str, path: &str, why: &str) -> Error {
    if path.contains("\n/") {
        declaration.harmful(name, why)
    } else {
        declaration.invalid(name, why)
    }
}

/// Fails the resource if it has one of these attributes, which cannot work on this `system`.
pub fn refuse_attributes(declaration: &Declaration, names: &[&str], system: &str) -> Result<()> {
    match names.iter().find(|name| declaration.has(name)) {
        Some(name) => Err(Error::unsupported(format_args!(
            "the attribute '{name}' of {} on {system}",
            declaration.type_name
        ))),
        None => Ok(()),
    }
}

pub fn required(declaration: &Declaration, name: &str) -> Result<String> {
    declaration.text(name)?.ok_or_else(|| error!("{name} is a required attribute"))
}
