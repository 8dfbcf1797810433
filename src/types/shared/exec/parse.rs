//! Reading an `exec`'s parameters. Nothing here looks at the host.

use std::path::Path;
use std::time::Duration;

use super::{Exec, Line, LogOutput, Provider};
use crate::base::error::{Result, fail};
use crate::resource::{Declaration, Resource};
use crate::sys;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const LOG_OUTPUTS: [(&str, LogOutput); 3] = [
    ("true", LogOutput::Always),
    ("false", LogOutput::Never),
    ("on_failure", LogOutput::OnFailure),
];

pub fn parse(declaration: &Declaration, provider: &'static Provider) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&["user", "group"]);
    let exec = Exec {
        provider,
        command: match line(declaration, "command")? {
            Some(command) => command,
            None => Line::Text(declaration.namevar("command")),
        },
        refresh: line(declaration, "refresh")?,
        only_if: guards(declaration, "onlyif")?,
        unless: guards(declaration, "unless")?,
        creates: absolute_paths(declaration, "creates")?,
        refresh_only: declaration.flag("refreshonly")?.unwrap_or(false),
        returns: if declaration.has("returns") {
            declaration.list("returns")?
        } else {
            vec!["0".into()]
        },
        path: search_path(declaration)?,
        cwd: absolute_paths(declaration, "cwd")?.pop(),
        environment: environment(declaration)?,
        user: declaration.text("user")?,
        group: declaration.text("group")?,
        umask: umask(declaration)?,
        timeout: timeout(declaration)?,
        tries: declaration.integer("tries")?.unwrap_or(1),
        try_sleep: declaration.seconds("try_sleep")?.unwrap_or_default(),
        log_output: declaration.choice("logoutput", &LOG_OUTPUTS)?.unwrap_or(LogOutput::OnFailure),
        sensitive: ["command", "onlyif", "unless", "refresh"]
            .iter()
            .any(|name| declaration.is_sensitive(name)),
    };
    if exec.tries == 0 {
        return Err(declaration.invalid("tries", "Tries must be an integer >= 1"));
    }
    if !provider.has_shell && exec.path.is_none() {
        require_full_paths(&exec)?;
    }
    Ok(Box::new(exec))
}

fn line(declaration: &Declaration, name: &str) -> Result<Option<Line>> {
    if !declaration.has(name) {
        return Ok(None);
    }
    Line::parse(declaration, name, declaration.get(name)).map(Some)
}

fn guards(declaration: &Declaration, name: &str) -> Result<Vec<Line>> {
    let values = declaration.get(name).items();
    values.iter().map(|value| Line::parse(declaration, name, value)).collect()
}

fn absolute_paths(declaration: &Declaration, name: &str) -> Result<Vec<String>> {
    let paths = declaration.list(name)?;
    if paths.iter().all(|path| Path::new(path).is_absolute()) {
        return Ok(paths);
    }
    Err(declaration.invalid(name, format_args!("{name} must be a fully qualified path")))
}

fn search_path(declaration: &Declaration) -> Result<Option<String>> {
    if !declaration.has("path") {
        return Ok(None);
    }
    Ok(Some(declaration.list("path")?.join(sys::PATH_SEPARATOR)))
}

fn environment(declaration: &Declaration) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for setting in declaration.list("environment")? {
        match setting.split_once('=') {
            Some((name, value)) if !name.is_empty() => variables.push((name.into(), value.into())),
            _ => {
                let fault = format!("Invalid environment setting '{setting}'");
                return Err(declaration.invalid("environment", fault));
            }
        }
    }
    Ok(variables)
}

fn umask(declaration: &Declaration) -> Result<Option<u32>> {
    let Some(text) = declaration.text("umask")? else { return Ok(None) };
    match u32::from_str_radix(&text, 8) {
        Ok(mask) if mask <= 0o7777 => Ok(Some(mask)),
        _ => Err(declaration.invalid("umask", "it must be octal, such as '022'")),
    }
}

/// `None` for no limit.
fn timeout(declaration: &Declaration) -> Result<Option<Duration>> {
    if declaration.get("timeout").as_float().is_some_and(|seconds| seconds <= 0.0) {
        return Ok(None);
    }
    Ok(Some(declaration.seconds("timeout")?.unwrap_or(DEFAULT_TIMEOUT)))
}

fn require_full_paths(exec: &Exec) -> Result<()> {
    for program in exec.lines().chain(&exec.refresh).map(Line::program) {
        if !Path::new(program).is_absolute() {
            fail!(
                "'{}' is not qualified and no path was specified. Please qualify the command or \
                 specify a path.",
                exec.guarded(program)
            );
        }
    }
    Ok(())
}
