//! `exec`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::process::{self, Command, OUTPUT_LIMIT, Output};
use crate::resource::{
    Attribute, Catalog, Context, Declaration, Property, Relation, Resource, Type,
};
use crate::sys::{self, IS_WINDOWS, wait};
use crate::value::Value;

pub static TYPE: Type = Type {
    doc: "Runs a command, unless creates, onlyif, unless or refreshonly holds it back. A refresh \
          runs it again, with the same guards. The guards run under noop too. It comes after the \
          files that are its cwd and its programs, and after its user.",
    attributes: &[
        Attribute::parameter(
            "command",
            "A command line, or an array of a program and its arguments; by default, the title.",
        ),
        Attribute::property("returns", "The exit codes that mean success. Default: 0."),
        Attribute::parameter(
            "path",
            "Where programs are looked for. Without it they must be given with their full paths.",
        ),
        Attribute::parameter("cwd", "The directory to run in."),
        Attribute::parameter(
            "environment",
            "Variables, each as NAME=value. HOME, USER and LOGNAME are not set otherwise.",
        ),
        Attribute::parameter("user", "The user to run as, with that user's groups."),
        Attribute::parameter("group", "The group to run as."),
        Attribute::parameter("umask", "The umask, in octal."),
        Attribute::parameter(
            "timeout",
            "Seconds for each try and each guard; 0 for no limit. Default: 300.",
        ),
        Attribute::parameter("tries", "How many times to try. Default: 1."),
        Attribute::parameter("try_sleep", "Seconds between tries. Default: 0."),
        Attribute::parameter("logoutput", "true, false or on_failure (the default)."),
        Attribute::parameter("creates", "It does not run if any of these paths exists."),
        Attribute::parameter("onlyif", "It runs only if all of these commands succeed."),
        Attribute::parameter("unless", "It runs only if all of these commands fail."),
        Attribute::parameter("refreshonly", "Whether it runs only when refreshed."),
        Attribute::parameter("refresh", "Another command for a refresh."),
    ],
    providers: if IS_WINDOWS {
        &[
            ("windows", "The default. It starts the program with no shell."),
            (
                "powershell",
                "Runs a script in Windows PowerShell, whose exit code is that of the last program \
                 in it.",
            ),
        ]
    } else {
        &[
            ("posix", "The default. A line gets a shell only if it has shell syntax."),
            ("shell", "Always runs /bin/sh -c."),
        ]
    },
    differences: &[
        "A timeout ends the command and all that it started, with KILL if TERM is ignored. Ruby \
         sends TERM to one process.",
        "A guard that times out or is ended by a signal fails the resource. Ruby reports the \
         resource as in sync.",
        "A refresh command that exits with a code outside returns fails the refresh. Ruby ignores \
         its exit code.",
        "Output past 16 MiB is dropped, with a warning.",
    ],
    refreshable: true,
    identity: |_| None,
    ..Type::new("exec", parse)
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// The shell's code for a program that it could not find.
const NOT_FOUND: i32 = 127;
/// The script comes on standard input, where it needs no quoting and other users cannot see it.
const POWERSHELL_RUNNER: &str = "try { [Console]::OutputEncoding = New-Object Text.UTF8Encoding; \
                                 & ([ScriptBlock]::Create((New-Object IO.StreamReader \
                                 ([Console]::OpenStandardInput())).ReadToEnd())) | Out-Default } \
                                 catch { [Console]::Error.WriteLine($_); exit 1 }; exit \
                                 $LASTEXITCODE";

#[derive(Clone)]
enum Line {
    Text(String),
    Words(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LogOutput {
    Always,
    Never,
    OnFailure,
}

struct Exec {
    command: Line,
    refresh: Option<Line>,
    only_if: Vec<Line>,
    unless: Vec<Line>,
    creates: Vec<String>,
    refresh_only: bool,
    returns: Vec<String>,
    /// The provider is shell, or powershell.
    in_shell: bool,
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

impl Line {
    fn parse(declaration: &Declaration, name: &str, value: &Value) -> Result<Self> {
        match value {
            Value::Text(text) => Ok(Self::Text(text.clone())),
            Value::Array(words) if !words.is_empty() => {
                Ok(Self::Words(value.flattened().iter().map(ToString::to_string).collect()))
            }
            _ => {
                Err(declaration.invalid(name, "a command must be a string or an array of strings"))
            }
        }
    }

    fn program(&self) -> &str {
        match self {
            Self::Words(words) => words.first().map_or("", String::as_str),
            Self::Text(text) => {
                let text = text.trim_start();
                let quoted = |quote: char| Some(text.strip_prefix(quote)?.split_once(quote)?.0);
                quoted('"')
                    .or_else(|| quoted('\''))
                    .or_else(|| text.split_whitespace().next())
                    .unwrap_or_default()
            }
        }
    }

    /// The program at the start of each line.
    fn programs(&self) -> Vec<String> {
        match self {
            Self::Words(_) => vec![self.program().to_owned()],
            Self::Text(text) => text
                .lines()
                .filter(|line| line.starts_with('"') || Path::new(line).is_absolute())
                .map(|line| Self::Text(line.into()).program().into())
                .collect(),
        }
    }
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&["user", "group"]);
    crate::types::refuse_on_windows(declaration, &["user", "group", "umask"])?;
    let line = |name: &str| {
        declaration
            .has(name)
            .then(|| Line::parse(declaration, name, declaration.get(name)))
            .transpose()
    };
    let guards = |name: &str| {
        declaration
            .get(name)
            .items()
            .iter()
            .map(|value| Line::parse(declaration, name, value))
            .collect::<Result<_>>()
    };
    let absolute = |name: &str| match declaration.list(name)? {
        paths if paths.iter().all(|path| Path::new(path).is_absolute()) => Ok(paths),
        _ => Err(declaration.invalid(name, format_args!("{name} must be a fully qualified path"))),
    };
    let variable = |setting: &String| match setting.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err(declaration
            .invalid("environment", format_args!("Invalid environment setting '{setting}'"))),
    };
    let umask = |text: String| {
        u32::from_str_radix(&text, 8)
            .ok()
            .filter(|mask| *mask <= 0o7777)
            .ok_or_else(|| declaration.invalid("umask", "it must be octal, such as '022'"))
    };
    let log_outputs = [
        ("true", LogOutput::Always),
        ("false", LogOutput::Never),
        ("on_failure", LogOutput::OnFailure),
    ];
    let is_unlimited = declaration.get("timeout").as_float().is_some_and(|seconds| seconds <= 0.0);
    let exec = Exec {
        command: line("command")?.unwrap_or_else(|| Line::Text(declaration.namevar("command"))),
        refresh: line("refresh")?,
        only_if: guards("onlyif")?,
        unless: guards("unless")?,
        creates: absolute("creates")?,
        refresh_only: declaration.flag("refreshonly")?.unwrap_or(false),
        returns: if declaration.has("returns") {
            declaration.list("returns")?
        } else {
            vec!["0".into()]
        },
        in_shell: declaration.text("provider")?.as_deref() == Some(TYPE.providers[1].0),
        path: declaration
            .has("path")
            .then(|| declaration.list("path"))
            .transpose()?
            .map(|directories| directories.join(sys::PATH_SEPARATOR)),
        cwd: absolute("cwd")?.pop(),
        environment: declaration
            .list("environment")?
            .iter()
            .map(variable)
            .collect::<Result<_>>()?,
        user: declaration.text("user")?,
        group: declaration.text("group")?,
        umask: declaration.text("umask")?.map(umask).transpose()?,
        timeout: if is_unlimited {
            None
        } else {
            declaration.seconds("timeout")?.or(Some(DEFAULT_TIMEOUT))
        },
        tries: declaration.integer("tries")?.unwrap_or(1),
        try_sleep: declaration.seconds("try_sleep")?.unwrap_or_default(),
        log_output: declaration.choice("logoutput", &log_outputs)?.unwrap_or(LogOutput::OnFailure),
        sensitive: ["command", "onlyif", "unless", "refresh"]
            .iter()
            .any(|name| declaration.is_sensitive(name)),
    };
    if exec.tries == 0 {
        return Err(declaration.invalid("tries", "Tries must be an integer >= 1"));
    }
    let unqualified = exec
        .lines()
        .chain(&exec.refresh)
        .map(Line::program)
        .find(|program| !Path::new(program).is_absolute());
    if let Some(program) = unqualified.filter(|_| !exec.in_shell && exec.path.is_none()) {
        fail!(
            "'{}' is not qualified and no path was specified. Please qualify the command or \
             specify a path.",
            exec.guarded(program)
        );
    }
    Ok(Box::new(exec))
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
        if !self.in_shell {
            self.check_program(line.program())?;
        }
        let mut command = match line {
            Line::Text(script) if IS_WINDOWS && self.in_shell => {
                Command::powershell().args(["-Command", POWERSHELL_RUNNER]).input(script.as_str())
            }
            Line::Words(_) if IS_WINDOWS && self.in_shell => {
                fail!("A command for powershell must be a string")
            }
            Line::Text(text) if self.in_shell => Command::shell(text),
            Line::Words(words) if self.in_shell => Command::new("/bin/sh").arg("-c").args(words),
            Line::Text(text) => Command::line(text),
            Line::Words(words) => Command::default().args(words),
        };
        // Ruby's apt provider sets these for its whole process, and commands that call apt have
        // come to rely on it.
        if cx.catalog.of_type("package").next().is_some() {
            command = command
                .env("DEBIAN_FRONTEND", "noninteractive")
                .env("APT_LISTBUGS_FRONTEND", "none")
                .env("APT_LISTCHANGES_FRONTEND", "none");
        }
        for (name, value) in self
            .path
            .iter()
            .map(|path| ("PATH", path))
            .chain(self.environment.iter().map(|(name, value)| (name.as_str(), value)))
        {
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
        if !IS_WINDOWS && output.code() == Some(NOT_FOUND) {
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
            let exists = std::fs::exists(path).or_else(|error| {
                if error.kind() == std::io::ErrorKind::NotADirectory {
                    Ok(false)
                } else {
                    Err(error)
                }
            });
            if exists.doing(|| format!("Could not tell whether {path} exists"))? {
                return Ok(false);
            }
        }
        for (name, lines, must_succeed) in
            [("unless", &self.unless, false), ("onlyif", &self.only_if, true)]
        {
            for line in lines {
                // As in Ruby, which lets a noop run past a user that an earlier resource would have
                // made.
                if let Some(cause) = self.missing_account(cx)? {
                    cx.log(
                        Level::Warning,
                        format_args!("Taking the {name} command to have failed: {cause}"),
                    );
                    if must_succeed { return Ok(false) } else { continue }
                }
                let output = self.run(cx, line)?;
                if output.code().is_none() {
                    fail!("The {name} command {}", output.outcome());
                }
                self.log_output(cx, name, Level::Debug, &output);
                if output.succeeded() != must_succeed {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn log_output(&self, cx: &Context, attribute: &str, level: Level, output: &Output) {
        const MOST_LINES: usize = 100_000;
        let text = if self.sensitive {
            "[output redacted]".to_owned()
        } else {
            cx.declaration.redact(output.text())
        };
        let text = if IS_WINDOWS { text.replace("\r\n", "\n") } else { text };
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

    fn execute(&self, cx: &Context, line: &Line) -> Result<()> {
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
        let is_main = std::ptr::eq(line, &self.command);
        if (self.log_output == LogOutput::Always && is_main)
            || (self.log_output != LogOutput::Never && !succeeded)
        {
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
        Ok(Some(TYPE.providers[usize::from(self.in_shell)].0))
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
        self.execute(cx, &self.command)
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.guards_allow(cx)? {
            self.execute(cx, self.refresh.as_ref().unwrap_or(&self.command))
        } else {
            Ok(())
        }
    }

    fn describe_change(&self, _: &Context, _: &Property) -> Option<String> {
        Some("executed successfully".into())
    }

    fn event_name(&self, _: &Property) -> Option<&'static str> {
        Some("executed_command")
    }
}
