//! Reading an `exec`'s parameters. Nothing here looks at the host.

use std::path::Path;
use std::time::Duration;

use super::{Exec, Line, LogOutput, Provider};
use crate::base::error::{Result, fail};
use crate::resource::{Declaration, Resource};
use crate::sys;
use crate::types::shared::parameters::not_absolute;
use crate::value::Value;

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
        refresh: declaration.leniently("refresh", line)?,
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
        tries: tries(declaration)?,
        try_sleep: declaration.seconds("try_sleep")?.unwrap_or_default(),
        log_output: declaration.choice("logoutput", &LOG_OUTPUTS)?.unwrap_or(LogOutput::OnFailure),
        sensitive: ["command", "onlyif", "unless", "refresh"]
            .iter()
            .any(|name| declaration.is_sensitive(name)),
    };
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
    let Some(relative) = paths.iter().find(|path| !Path::new(path).is_absolute()) else {
        return Ok(paths);
    };
    Err(not_absolute(
        declaration,
        name,
        relative,
        &format!("{name} must be a fully qualified path"),
    ))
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
            // Puppet asks only for a name and a = somewhere.
            Some((_, rest)) if rest.contains('=') => {
                return Err(declaration.unsupported("environment"));
            }
            _ => {
                let is_secret = declaration.is_sensitive("environment");
                let shown = if is_secret { "[redacted]" } else { &setting };
                let fault = format!("Invalid environment setting '{shown}'");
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

fn tries(declaration: &Declaration) -> Result<u32> {
    match declaration.get("tries") {
        Value::Undef => Ok(1),
        // It passes Puppet's validation, and then fails the resource.
        Value::Float(number) if *number >= 1.0 => Err(declaration.unsupported("tries")),
        value => match value.as_int().filter(|number| *number >= 1) {
            Some(number) => Ok(number.try_into().unwrap_or(u32::MAX)),
            None => Err(declaration.invalid("tries", "Tries must be an integer >= 1")),
        },
    }
}

/// `None` for no limit. Of an array, the first counts.
fn timeout(declaration: &Declaration) -> Result<Option<Duration>> {
    let Some(value) = declaration.get("timeout").items().first() else {
        return Ok(Some(DEFAULT_TIMEOUT));
    };
    match value.as_float().or_else(|| number_in(value.as_str()?)) {
        Some(seconds) => Ok(Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero())),
        None => Err(declaration.invalid("timeout", "The timeout must be a number of seconds")),
    }
}

/// Ruby's further spellings: with space around it, with underscores, or in hexadecimal.
fn number_in(text: &str) -> Option<f64> {
    let text = text.trim_ascii().replace('_', "").to_ascii_lowercase();
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok().map(f64::from),
        None => Value::from(text).as_float(),
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &'static str, value: impl Into<Value>) -> Declaration {
        Declaration::new("exec", "a").with(name, value)
    }

    #[test]
    fn a_timeout_is_any_number_that_ruby_reads() {
        let seconds =
            |value: Value| timeout(&with("timeout", value)).unwrap().map(|it| it.as_secs());
        for text in ["16", " 16", "16\n", "0x10", "1_6", "1.6e1"] {
            assert_eq!(seconds(text.into()), Some(16), "{text}");
        }
        assert_eq!(seconds(Value::array(["16", "2"])), Some(16));
        for text in ["0", "-1", "1e99"] {
            assert_eq!(seconds(text.into()), None, "{text}");
        }
        assert!(!timeout(&with("timeout", "soon")).unwrap_err().is_confined());
    }

    #[test]
    fn what_only_puppet_takes_fails_one_resource() {
        assert!(tries(&with("tries", Value::Float(1.5))).unwrap_err().is_confined());
        assert!(!tries(&with("tries", "0")).unwrap_err().is_confined());
        assert!(environment(&with("environment", "=A=1")).unwrap_err().is_confined());
        assert!(!environment(&with("environment", "A")).unwrap_err().is_confined());
    }
}
