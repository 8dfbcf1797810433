//! What `exec` does on every platform: guards, tries, output and exit codes.
//!
//! Each platform's type brings its own [`Provider`]s, which say how a command is started. Guards
//! run while the resource is observed, and so under noop too. If any command is Sensitive, none of
//! them and none of their output is shown.

mod line;
mod parse;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use line::Line;
pub use parse::parse;

use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::process::{self, Command, OUTPUT_LIMIT, Output};
use crate::resource::{Catalog, Context, Property, Relation, Resource};
use crate::sys::{self, shell, wait};
use crate::value::Value;

/// One way to start commands.
pub struct Provider {
    pub name: &'static str,
    pub command: fn(&Line) -> Result<Command>,
    /// A shell finds the programs, so they need no full paths and are not looked for beforehand.
    pub has_shell: bool,
}

#[derive(Clone, Copy)]
enum Guard {
    Unless,
    OnlyIf,
}

impl Guard {
    fn attribute(self) -> &'static str {
        match self {
            Self::Unless => "unless",
            Self::OnlyIf => "onlyif",
        }
    }

    fn allows(self, has_succeeded: bool) -> bool {
        match self {
            Self::Unless => !has_succeeded,
            Self::OnlyIf => has_succeeded,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LogOutput {
    Always,
    Never,
    OnFailure,
}

struct Exec {
    provider: &'static Provider,
    command: Line,
    refresh: Option<Line>,
    only_if: Vec<Line>,
    unless: Vec<Line>,
    creates: Vec<String>,
    refresh_only: bool,
    returns: Vec<String>,
    path: Option<String>,
    cwd: Option<String>,
    environment: Vec<(String, String)>,
    user: Option<String>,
    group: Option<String>,
    umask: Option<u32>,
    timeout: Option<Duration>,
    tries: u32,
    try_sleep: Duration,
    log_output: LogOutput,
    sensitive: bool,
}

impl Exec {
    fn lines(&self) -> impl Iterator<Item = &Line> {
        [&self.command].into_iter().chain(&self.only_if).chain(&self.unless)
    }

    fn guarded<'a>(&self, text: &'a str) -> &'a str {
        if self.sensitive { "[redacted]" } else { text }
    }

    fn check_program(&self, program: &str) -> Result<()> {
        let shown = self.guarded(program);
        let path = if Path::new(program).is_absolute() {
            sys::program_at(program.into()).or(Some(PathBuf::from(program)))
        } else {
            self.path.as_ref().and_then(|path| process::find_in(path.as_ref(), program.as_ref()))
        };
        match path.filter(|path| path.exists()) {
            None => fail!("Could not find command '{shown}'"),
            Some(path) if !path.is_file() => fail!("'{shown}' is not a file"),
            Some(path) if !sys::is_executable(&path) => fail!("'{shown}' is not executable"),
            Some(_) => Ok(()),
        }
    }

    fn run(&self, cx: &Context, line: &Line) -> Result<Output> {
        if !self.provider.has_shell {
            self.check_program(line.program())?;
        }
        let mut command = (self.provider.command)(line)?;
        // Ruby's apt provider sets these for its whole process, and commands that call apt have
        // come to rely on it.
        if cx.catalog.of_type("package").next().is_some() {
            command = command
                .env("DEBIAN_FRONTEND", "noninteractive")
                .env("APT_LISTBUGS_FRONTEND", "none")
                .env("APT_LISTCHANGES_FRONTEND", "none");
        }
        if let Some(path) = &self.path {
            command = command.env("PATH", path);
        }
        for (name, value) in &self.environment {
            command = command.env(name, value);
        }
        if let Some(cwd) = &self.cwd {
            command = command.cwd(cwd);
        }
        let credentials = cx.credentials(self.user.as_deref(), self.group.as_deref())?;
        if !sys::accounts::is_root()
            && credentials.uid.is_some_and(|uid| uid != sys::accounts::effective_uid())
        {
            fail!("Only root can execute commands as other users");
        }
        let command = command
            .credentials(credentials)
            .umask(self.umask)
            .timeout(self.timeout)
            .combined()
            .keep_locale()
            .sensitive(self.sensitive);
        let output = command.run();
        // Even a guard may have changed the host.
        cx.host.caches.host_may_have_changed();
        let output = output?;
        if output.truncated {
            cx.log(
                Level::Warning,
                format_args!(
                    "The command's output passed the limit of {} MiB; the rest was dropped",
                    OUTPUT_LIMIT >> 20
                ),
            );
        }
        if shell::NOT_FOUND.is_some_and(|code| output.code() == Some(code)) {
            return Err(command.failure(&output));
        }
        Ok(output)
    }

    /// In Ruby's words.
    fn missing_account(&self, cx: &Context) -> Result<Option<String>> {
        let named = |name: &&String| name.parse::<u32>().is_err() && *name != "root";
        if let Some(group) = self.group.as_ref().filter(named)
            && cx.group(group)?.is_none()
        {
            return Ok(Some(format!("Invalid group: {group}")));
        }
        if let Some(user) = self.user.as_ref().filter(named)
            && cx.user(user)?.is_none()
        {
            return Ok(Some(format!("Invalid user: {user}")));
        }
        Ok(None)
    }

    fn guards_allow(&self, cx: &Context) -> Result<bool> {
        for path in &self.creates {
            let exists = match std::fs::exists(path) {
                Err(error) if error.kind() == ErrorKind::NotADirectory => false,
                found => found.doing(|| format!("Could not tell whether {path} exists"))?,
            };
            if exists {
                return Ok(false);
            }
        }
        for (guard, lines) in [(Guard::Unless, &self.unless), (Guard::OnlyIf, &self.only_if)] {
            for line in lines {
                if !guard.allows(self.guard_succeeds(cx, guard, line)?) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn guard_succeeds(&self, cx: &Context, guard: Guard, line: &Line) -> Result<bool> {
        let name = guard.attribute();
        // As in Ruby, which lets a noop run past a user that an earlier resource would have made.
        if let Some(cause) = self.missing_account(cx)? {
            cx.log(
                Level::Warning,
                format_args!("Taking the {name} command to have failed: {cause}"),
            );
            return Ok(false);
        }
        let output = self.run(cx, line)?;
        if output.code().is_none() {
            fail!("The {name} command {}", output.outcome());
        }
        self.log_output(cx, name, Level::Debug, &output);
        Ok(output.succeeded())
    }

    fn log_output(&self, cx: &Context, attribute: &str, level: Level, output: &Output) {
        const MOST_LINES: usize = 100_000;
        let text = if self.sensitive {
            "[output redacted]".to_owned()
        } else {
            cx.declaration.redact(output.text())
        };
        let text = shell::with_plain_line_ends(text);
        let mut lines = text.trim_end_matches('\n').split_terminator('\n');
        lines.by_ref().take(MOST_LINES).for_each(|line| cx.log_about(attribute, level, line));
        if lines.next().is_some() {
            cx.log_about(
                attribute,
                level,
                format_args!("[output past the limit of {MOST_LINES} lines is not shown]"),
            );
        }
    }

    /// Runs the command, or `substitute` in its place.
    fn execute(&self, cx: &Context, substitute: Option<&Line>) -> Result<()> {
        let line = substitute.unwrap_or(&self.command);
        if let Some(cause) = self.missing_account(cx)? {
            if self.log_output != LogOutput::Never {
                cx.log_about(
                    "returns",
                    cx.level,
                    format_args!("Error: Could not execute posix command: {cause}"),
                );
            }
            fail!("{cause}");
        }
        // Windows's large codes are written with a sign and without.
        let is_listed = |code: i32| {
            [code.to_string(), code.cast_unsigned().to_string()]
                .iter()
                .any(|it| self.returns.contains(it))
        };
        let is_success = |output: &Output| output.code().is_some_and(is_listed);
        let mut output = self.run(cx, line)?;
        for _ in 1..self.tries {
            if is_success(&output) {
                break;
            }
            wait::sleep(self.try_sleep)?;
            output = self.run(cx, line)?;
        }
        let succeeded = is_success(&output);
        let is_logged = match self.log_output {
            LogOutput::Always => !succeeded || substitute.is_none(),
            LogOutput::OnFailure => !succeeded,
            LogOutput::Never => false,
        };
        if is_logged {
            self.log_output(cx, "returns", cx.level, &output);
        }
        if !succeeded {
            let shown = match line {
                _ if self.sensitive => "[command redacted]".to_owned(),
                Line::Text(text) => format!("'{text}'"),
                Line::Words(words) => format!("'{}'", words.join(" ")),
            };
            fail!("{shown} {} instead of one of [{}]", output.outcome(), self.returns.join(","));
        }
        Ok(())
    }
}

impl Resource for Exec {
    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let files = self
            .cwd
            .iter()
            .cloned()
            .chain(self.lines().flat_map(Line::programs))
            .map(|path| Relation::require("file", path));
        files.chain(self.user.iter().map(|user| Relation::require("user", user))).collect()
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some(self.provider.name))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let should = Value::array(&self.returns);
        let is = if !self.refresh_only && self.guards_allow(cx)? {
            Value::symbol("notrun")
        } else {
            should.clone()
        };
        Ok(vec![Property::new("returns", is, should)])
    }

    fn sync(&mut self, cx: &Context, _: &Property) -> Result<()> {
        self.execute(cx, None)
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.guards_allow(cx)? { self.execute(cx, self.refresh.as_ref()) } else { Ok(()) }
    }

    fn describe_change(&self, _: &Context, _: &Property) -> Option<String> {
        Some("executed successfully".into())
    }

    fn event_name(&self, _: &Property) -> Option<&'static str> {
        Some("executed_command")
    }
}
