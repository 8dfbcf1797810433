//! Running commands.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::error::{Doing, Error, Result, error, fail};
use crate::log;
use crate::sys;
use crate::sys::shell::{self, CommandLine, Shell, is_same_variable};
use crate::sys::signals::{self, Stop};
use crate::sys::spawn::{Child, Launch, Pipe};
pub use crate::sys::spawn::{Credentials, Exit};
use crate::sys::wait::{self, Watch};

/// For each of a command's two outputs.
pub const OUTPUT_LIMIT: usize = 16 << 20;
/// A command that stops the agent and then waits for it to go is waited for only this long.
const DEADLOCK_GRACE: Duration = Duration::from_secs(4);
/// The first three describe the caller. The rest are meant for the daemon alone.
const WITHHELD: [&str; 8] = [
    "HOME",
    "USER",
    "LOGNAME",
    "POPPET_RESTARTED",
    "POPPET_ERRAND",
    "NOTIFY_SOCKET",
    "WATCHDOG_USEC",
    "WATCHDOG_PID",
];

/// A command to run. By default it has the C locale, no input, no time limit, and its two outputs
/// kept apart.
#[derive(Clone, Default)]
pub struct Command {
    words: Vec<OsString>,
    /// On Windows a program splits its own command line.
    is_verbatim: bool,
    environment: Vec<(OsString, OsString)>,
    cwd: Option<PathBuf>,
    umask: Option<u32>,
    credentials: Credentials,
    timeout: Option<Duration>,
    input: Option<Vec<u8>>,
    combined: bool,
    keeps_locale: bool,
    sensitive: bool,
}

pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Output past [`OUTPUT_LIMIT`] was dropped. Only for [`Command::combined`]; otherwise that is
    /// an error.
    pub truncated: bool,
}

impl Command {
    /// A name without a slash is looked for in PATH.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self::default().arg(program)
    }

    pub fn shell(script: &str) -> Self {
        Self::new("/bin/sh").args(["-c", script])
    }

    /// A command line from a manifest or a setting. As in Ruby, only one that needs a shell gets
    /// one.
    pub fn line(line: &str) -> Self {
        match shell::split(line) {
            CommandLine::Words(words) => Self::default().args(words),
            CommandLine::Script(script) => Self::shell(script),
            CommandLine::Verbatim { program, arguments: "" } => {
                Self { is_verbatim: true, ..Self::new(program) }
            }
            CommandLine::Verbatim { program, arguments } => {
                Self { is_verbatim: true, ..Self::new(program).arg(arguments) }
            }
        }
    }

    /// Windows PowerShell, ready for `-Command` or `-File`.
    pub fn powershell() -> Self {
        let program = which("powershell").unwrap_or_else(|| "powershell".into());
        Self::new(program).args([
            "-NoProfile",
            "-NonInteractive",
            "-NoLogo",
            "-ExecutionPolicy",
            "Bypass",
        ])
    }

    pub fn arg(self, word: impl AsRef<OsStr>) -> Self {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.environment.retain(|(known, _)| !is_same_variable(known, name.as_ref()));
        self.environment.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    pub fn cwd(self, directory: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(directory.into()), ..self }
    }

    pub fn umask(self, umask: Option<u32>) -> Self {
        Self { umask, ..self }
    }

    pub fn credentials(self, credentials: Credentials) -> Self {
        Self { credentials, ..self }
    }

    /// When it passes, the command and all that it started are ended.
    pub fn timeout(self, timeout: impl Into<Option<Duration>>) -> Self {
        Self { timeout: timeout.into(), ..self }
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// Both outputs go to `stdout`, to be read by people. Too much of it is cut short, and is no
    /// error.
    pub fn combined(self) -> Self {
        Self { combined: true, ..self }
    }

    pub fn keep_locale(self) -> Self {
        Self { keeps_locale: true, ..self }
    }

    /// Keeps the command and its output out of logs and errors.
    pub fn sensitive(self, sensitive: bool) -> Self {
        Self { sensitive, ..self }
    }

    /// Runs the command to its end. Any exit code is `Ok`.
    pub fn run(&self) -> Result<Output> {
        log::debug(format_args!("Executing: '{self}'"));
        let child = self.start().doing(|| format!("Could not run '{self}'"))?;
        self.attend(child)
    }

    /// Runs the command and returns its standard output. An exit code other than 0 is an error.
    pub fn check(&self) -> Result<String> {
        let output = self.run()?;
        if output.succeeded() { Ok(output.text()) } else { Err(self.failure(&output)) }
    }

    /// The error for an outcome that the caller does not accept.
    pub fn failure(&self, output: &Output) -> Error {
        let said = String::from_utf8_lossy(&[output.stdout.as_slice(), &output.stderr].concat())
            .trim()
            .to_owned();
        error!(
            "Execution of '{self}' {}: {}",
            output.outcome(),
            if self.sensitive { "[output redacted]" } else { &said }
        )
    }

    fn start(&self) -> Result<Child> {
        wait::check_stop()?;
        if let Some(cwd) = self.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
            fail!("Working directory {} does not exist!", cwd.display());
        }
        let own_path =
            self.environment.iter().find(|(name, _)| is_same_variable(name, "PATH".as_ref()));
        let path = own_path.map_or_else(search_path, |(_, path)| path.clone());
        let Some(name) = self.words.first().map(Path::new) else { fail!("the command is empty") };
        let program = match name.components().count() {
            ..=1 => find_in(&path, name),
            _ => Some(shell::locate(name, self.cwd.as_deref())),
        };
        let Some(program) = program else { fail!("it is not in {}", path.display()) };
        let launch = Launch {
            program: &program,
            arguments: &self.words,
            is_verbatim: self.is_verbatim,
            environment: &self.full_environment(path),
            cwd: self.cwd.as_deref(),
            umask: self.umask,
            credentials: &self.credentials,
            feeds_input: self.input.is_some(),
            combines_output: self.combined,
        };
        match launch.start() {
            Err(error)
                if error.kind() == io::ErrorKind::NotFound
                    && shell::NATIVE == Shell::Posix
                    && program.is_file() =>
            {
                fail!(
                    "its interpreter is missing; if it is a script, check its #! line, and save \
                     it with LF line ends"
                )
            }
            started => Ok(started?),
        }
    }

    fn full_environment(&self, path: OsString) -> Vec<OsString> {
        let is_locale =
            |name: &str| name.starts_with("LC_") || name == "LANG" || name == "LANGUAGE";
        let is_passed_on = |name: &str| {
            !is_same_variable(name.as_ref(), "PATH".as_ref())
                && !WITHHELD.contains(&name)
                && (self.keeps_locale || !is_locale(name))
        };
        let mut variables: Vec<_> = std::env::vars_os()
            .filter(|(name, _)| name.to_str().is_none_or(is_passed_on))
            .collect();
        variables.push(("PATH".into(), path));
        if !self.keeps_locale {
            variables.extend(["LANG", "LC_ALL"].map(|name| (name.into(), "C".into())));
        }
        variables.retain(|(name, _)| {
            self.environment.iter().all(|(own, _)| !is_same_variable(own, name))
        });
        variables
            .iter()
            .chain(&self.environment)
            .map(|(name, value)| [name.as_os_str(), value].join(OsStr::new("=")))
            .collect()
    }

    /// Waits for the process, not for its pipes: a daemon that it started may hold those for ever.
    fn attend(&self, mut child: Child) -> Result<Output> {
        let mut output = Output {
            exit: Exit::Code(0),
            stdout: Vec::new(),
            stderr: Vec::new(),
            truncated: false,
        };
        let mut input = self.input.as_deref().unwrap_or_default();
        let deadline = self.timeout.and_then(wait::after);
        let mut release_at = None;
        let error = loop {
            let exit = child.try_wait()?;
            feed(&mut child.stdin, &mut input);
            output.truncated |= drain(&mut child.stdout, &mut output.stdout)
                | drain(&mut child.stderr, &mut output.stderr);
            if output.truncated && !self.combined {
                break error!("'{self}' printed more than the limit of {} MiB", OUTPUT_LIMIT >> 20);
            }
            if let Some(exit) = exit {
                return Ok(Output { exit, ..output });
            }
            if let Some(timeout) = self.timeout.filter(|_| wait::has_passed(deadline)) {
                break error!(
                    "Command exceeded timeout: '{self}' was ended after {} seconds",
                    timeout.as_secs_f64()
                );
            }
            if let Err(stopped) = wait::check_stop() {
                break stopped.reworded(|_| {
                    format!("'{self}' was ended because {}", signals::stop_reason())
                });
            }
            if release_at.is_none()
                && signals::stop() == Stop::AfterResource
                && child.asked_for_the_stop(self.input.as_deref().unwrap_or_default())
            {
                release_at = wait::after(DEADLOCK_GRACE);
            }
            if wait::has_passed(release_at) {
                log::notice(format_args!(
                    "'{self}' is waiting for this agent to stop, so it is left to finish alone"
                ));
                child.release();
                return Ok(output);
            }
            let readers = [&child.stdout, &child.stderr].into_iter().flatten().map(Watch::readable);
            let watches: Vec<_> = readers.chain(child.stdin.iter().map(Watch::writable)).collect();
            // SIGCHLD ends this wait. The tick is for callers that have not taken over the signals.
            let tick = Duration::from_millis(if watches.is_empty() { 10 } else { 250 });
            wait::poll(&watches, wait::earliest([deadline, release_at, wait::after(tick)]));
        };
        child.end();
        Err(error)
    }
}

impl std::fmt::Display for Command {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.sensitive {
            f.write_str("[redacted]")
        } else {
            write!(f, "{}", self.words.join(OsStr::new(" ")).display())
        }
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// `None` if a signal ended it.
    pub fn code(&self) -> Option<i32> {
        if let Exit::Code(code) = self.exit { Some(code) } else { None }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// "returned 1", or "was ended by signal 9".
    pub fn outcome(&self) -> String {
        match self.exit {
            Exit::Code(code) => format!("returned {}", code.cast_unsigned()),
            Exit::Signal(signal) => format!("was ended by signal {signal}"),
        }
    }
}

fn feed(pipe: &mut Option<Pipe>, input: &mut &[u8]) {
    match pipe.as_mut().map(|pipe| pipe.write(input)) {
        Some(Ok(written)) if written < input.len() => *input = &input[written..],
        Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
        _ => *pipe = None,
    }
}

/// Reads what is there now. True if some had to be dropped.
fn drain(pipe: &mut Option<Pipe>, kept: &mut Vec<u8>) -> bool {
    // The most that a pipe can hold, so an endless writer cannot keep us here.
    const ONE_TURN: u64 = 1 << 20;
    if matches!(pipe.as_mut().map(|pipe| pipe.take(ONE_TURN).read_to_end(kept)), Some(Ok(count)) if (count as u64) < ONE_TURN)
    {
        *pipe = None;
    }
    let overflowed = kept.len() > OUTPUT_LIMIT;
    kept.truncate(OUTPUT_LIMIT);
    overflowed
}

fn search_path() -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let mut directories: Vec<PathBuf> = std::env::split_paths(&inherited)
        .filter(|directory| !directory.as_os_str().is_empty())
        .collect();
    for directory in sys::system_path() {
        if !directories.contains(&directory) {
            directories.push(directory);
        }
    }
    std::env::join_paths(directories).unwrap_or(inherited)
}

/// The first executable called `name` in a list of directories such as PATH.
pub fn find_in(path: &OsStr, name: &Path) -> Option<PathBuf> {
    std::env::split_paths(path).find_map(|directory| sys::program_at(directory.join(name)))
}

/// Where a program is, if it is installed.
pub fn which(name: &str) -> Option<PathBuf> {
    find_in(&search_path(), Path::new(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_input_and_output_do_not_deadlock() {
        let bytes = vec![b'x'; 3 << 20];
        assert!(Command::new("cat").input(bytes.clone()).run().unwrap().stdout == bytes);
    }

    #[test]
    fn endless_output_is_refused() {
        assert!(
            Command::new("yes")
                .run()
                .err()
                .unwrap()
                .to_string()
                .contains("more than the limit of 16 MiB")
        );
    }

    #[test]
    fn a_line_gets_a_shell_only_if_it_needs_one() {
        assert_eq!(Command::line(" echo  a=b").to_string(), "echo a=b");
        assert_eq!(Command::line("exit 3").to_string(), "/bin/sh -c exit 3");
        assert_eq!(Command::line("A=1 env").to_string(), "/bin/sh -c A=1 env");
    }

    #[test]
    fn a_sensitive_failure_shows_nothing() {
        let error = Command::shell("echo hunter2; exit 1").sensitive(true).check().unwrap_err();
        assert_eq!(error.to_string(), "Execution of '[redacted]' returned 1: [output redacted]");
    }
}
