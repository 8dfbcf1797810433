//! Starting a command's process: which program it is, and what environment it gets.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Instant;

use super::Command;
use super::search::{find_in, search_path};
use crate::base::error::{Result, fail};
use crate::sys::shell::{self, Shell, is_same_variable};
use crate::sys::spawn::{Child, Launch};
use crate::sys::wait;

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

static RUN_ENDS: OnceLock<Instant> = OnceLock::new();

/// For a run's process: when `runtimeout` passes. It holds for a command that outlives the run too.
pub fn set_end_of_run(deadline: Instant) {
    let _ = RUN_ENDS.set(deadline);
}

impl Command {
    pub(super) fn start(&self) -> Result<Child> {
        wait::check_stop()?;
        if let Some(cwd) = &self.cwd
            && !cwd.is_dir()
        {
            fail!("Working directory {} does not exist!", cwd.display());
        }
        let own_path = self.own_variable("PATH".as_ref()).map(OsStr::to_owned);
        let searched = own_path.unwrap_or_else(search_path);
        let program = self.program(&searched)?;
        // The site's own commands see what the `path` fact says.
        let path = if self.keeps_locale { crate::settings::path::current() } else { searched };
        let mut environment = self.full_environment(path);
        let arguments = self.arguments(&mut environment);
        let launch = Launch {
            program: &program,
            arguments: &arguments,
            is_verbatim: self.is_verbatim,
            environment: &environment,
            cwd: self.cwd.as_deref(),
            umask: self.umask,
            credentials: &self.credentials,
            input: self.input.as_deref(),
            combines_output: self.combined,
            must_finish: self.must_finish,
            deadline: wait::earliest([self.timeout.and_then(wait::after), RUN_ENDS.get().copied()]),
        };
        match launch.start() {
            Err(error) if lacks_interpreter(&program, &error) => fail!(
                "its interpreter is missing; if it is a script, check its #! line, and save it \
                 with LF line ends"
            ),
            started => Ok(started?),
        }
    }

    /// Any user can read a process's arguments, and only its owner its environment. So a sensitive
    /// script reaches the shell in a variable, which is gone before its first command.
    fn arguments(&self, environment: &mut Vec<OsString>) -> Vec<OsString> {
        let mut words = self.words.clone();
        if let [shell, flag, script, ..] = &mut words[..]
            && self.sensitive
            && ["sh", "bash", "dash"].iter().any(|name| Path::new(shell).ends_with(name))
            && flag == "-c"
            && !matches!(script.as_encoded_bytes(), [b'-' | b'+', ..])
        {
            environment.push([OsStr::new("POPPET_SCRIPT="), script].into_iter().collect());
            *script = r#"eval "unset POPPET_SCRIPT; $POPPET_SCRIPT""#.into();
        }
        words
    }

    fn program(&self, path: &OsStr) -> Result<PathBuf> {
        let Some(name) = self.words.first().map(Path::new) else { fail!("the command is empty") };
        if name.components().count() > 1 {
            return Ok(shell::locate(name, self.cwd.as_deref()));
        }
        let Some(program) = find_in(path, name) else { fail!("it is not in {}", path.display()) };
        Ok(program)
    }

    fn own_variable(&self, wanted: &OsStr) -> Option<&OsStr> {
        let (_, value) =
            self.environment.iter().find(|(name, _)| is_same_variable(name, wanted))?;
        Some(value)
    }

    fn inherits(&self, name: &OsStr) -> bool {
        let Some(text) = name.to_str() else { return true };
        let is_locale = text.starts_with("LC_") || text == "LANG" || text == "LANGUAGE";
        !is_same_variable(name, "PATH".as_ref())
            && !WITHHELD.contains(&text)
            && (self.keeps_locale || !is_locale)
    }

    /// As `NAME=value`. The command's own variables override the rest.
    fn full_environment(&self, path: OsString) -> Vec<OsString> {
        let mut variables: Vec<_> =
            std::env::vars_os().filter(|(name, _)| self.inherits(name)).collect();
        variables.push(("PATH".into(), path));
        if !self.keeps_locale {
            variables.extend(["LANG", "LC_ALL"].map(|name| (name.into(), "C".into())));
        }
        variables.retain(|(name, _)| self.own_variable(name).is_none());
        let all = variables.iter().chain(&self.environment);
        all.map(|(name, value)| [name.as_os_str(), value].join(OsStr::new("="))).collect()
    }
}

/// A script whose `#!` line names no program fails as if the script itself were missing.
fn lacks_interpreter(program: &Path, error: &io::Error) -> bool {
    shell::NATIVE == Shell::Posix && error.kind() == io::ErrorKind::NotFound && program.is_file()
}
