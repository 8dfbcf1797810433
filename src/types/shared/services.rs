//! What `service` means on every platform: its states, its own commands and its events.

use crate::base::error::Result;
use crate::process::Command;
use crate::resource::{Declaration, Property};
use crate::value::Value;

pub const RUNNING: Value = Value::symbol("running");
pub const STOPPED: Value = Value::symbol("stopped");

pub fn own_command(declaration: &Declaration, name: &str) -> Result<Option<Command>> {
    let command = match &declaration.list(name)?[..] {
        [] => return Ok(None),
        [line] => Command::line(line),
        words => Command::default().args(words),
    };
    Ok(Some(command.sensitive(declaration.is_sensitive(name))))
}

pub fn should_run(declaration: &Declaration) -> Result<Option<bool>> {
    declaration.choice(
        "ensure",
        &[("running", true), ("stopped", false), ("true", true), ("false", false)],
    )
}

pub fn state(is_running: bool) -> Value {
    if is_running { RUNNING } else { STOPPED }
}

pub fn event_name(property: &Property) -> Option<&'static str> {
    Some(match property.should.as_str()? {
        "running" => "service_started",
        "stopped" => "service_stopped",
        "true" => "service_enabled",
        "manual" => "service_manual_start",
        "delayed" => "service_delayed_start",
        _ => "service_disabled",
    })
}

/// For `poppet resource service` and for purging.
pub fn declare(mut names: Vec<String>) -> Vec<Declaration> {
    names.sort();
    names.iter().map(|name| Declaration::new("service", name)).collect()
}
