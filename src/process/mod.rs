//! Running commands.
//!
//! Every command that the agent runs goes through [`Command`], so that none can hang a run past its
//! timeout or a stop, fill the memory with output, or put a secret in the log. This file describes
//! a command; `start` makes its process, and `attend` sees it to its end, or `dialogue` talks
//! with it.

mod attend;
mod dialogue;
mod output;
mod search;
mod start;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

pub use attend::has_left_a_tool;
pub use dialogue::Dialogue;
pub use output::{OUTPUT_LIMIT, Output};
pub use search::{find_in, search_path, which};
pub use start::set_end_of_run;

use crate::base::error::{Doing, Error, Result, error};
use crate::log;
use crate::sys::shell::{self, CommandLine, is_same_variable};
pub use crate::sys::spawn::{Credentials, Exit};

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
    must_finish: bool,
    sensitive: bool,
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

    /// For a tool that leaves damage if it is cut off. If the agent or the run is killed, it goes
    /// on alone. Its timeout, `runtimeout` and a second signal still end it.
    pub fn must_finish(self) -> Self {
        Self { must_finish: true, ..self }
    }

    /// The command gets all of it, even if the agent is killed.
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

    /// Keeps the command and its output out of logs and errors, and a script out of its shell's
    /// arguments.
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
    fn a_sensitive_script_is_not_among_the_arguments() {
        for shell in ["/bin/sh", "sh", "bash"] {
            let show = || Command::new(shell).args(["-c", "cat /proc/$$/cmdline; : hunter2"]);
            assert!(show().check().unwrap().contains("hunter2"));
            assert!(!show().sensitive(true).check().unwrap().contains("hunter2"), "{shell}");
        }
    }

    #[test]
    fn a_sensitive_script_sees_what_any_other_does() {
        for script in [
            "",
            "# nothing",
            r#"echo "$0" $# "$1" $? '$HOME' \\ "`echo a`"; cat; exit 3"#,
            "env | grep -v ^_= | sort",
            "\ncat <<E\n$1 \"b\"\nE\nfalse",
            "set -e; false; echo on",
            "trap 'echo end' EXIT; ls /proc/self/fd",
            "if",
            "no-such-program",
        ] {
            let [plain, hidden] = [false, true].map(|is_sensitive| {
                let command = Command::shell(script).args(["zero", "one"]).input("typed");
                let output = command.sensitive(is_sensitive).run().unwrap();
                (output.exit, output.text())
            });
            assert_eq!(plain, hidden, "{script}");
        }
    }

    #[test]
    fn a_sensitive_failure_shows_nothing() {
        let error = Command::shell("echo hunter2; exit 1").sensitive(true).check().unwrap_err();
        assert_eq!(error.to_string(), "Execution of '[redacted]' returned 1: [output redacted]");
    }
}
