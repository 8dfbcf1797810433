//! HUP: becoming the installed program afresh, with the same pid and arguments. The new settings
//! and the new program are tried first, since a daemon that fails to restart leaves its node
//! unmanaged.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Configure;
use crate::base::error::{Doing, Result, fail};
use crate::log;
use crate::process::{self, Command};
use crate::sys::daemon::{self, News};
use crate::sys::signals;

const MARKER: &str = "POPPET_RESTARTED";
const TRIAL_DEADLINE: Duration = Duration::from_secs(10);

/// How this process was started.
pub struct Start {
    /// As it was named, links and all, since an upgrade may point a link elsewhere.
    program: PathBuf,
    directory: Option<PathBuf>,
    pub is_restart: bool,
}

impl Start {
    pub fn note() -> Self {
        let name = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let named = if name.components().count() > 1 {
            std::path::absolute(&name).ok()
        } else {
            name.to_str().and_then(process::which)
        };
        let running = std::env::current_exe().ok();
        let is_us = |path: &PathBuf| running.is_none() || path.canonicalize().ok() == running;
        let program = named.filter(is_us).or(running).unwrap_or(name);
        Self {
            program,
            directory: std::env::current_dir().ok(),
            is_restart: std::env::var_os(MARKER).is_some(),
        }
    }

    /// So that the daemon keeps no file system busy.
    pub fn leave_directory(&self) {
        let _ = std::env::set_current_dir(Path::new("/"));
    }

    /// Goes back to where relative paths in the arguments make sense.
    pub fn in_directory<T>(&self, work: impl FnOnce() -> T) -> T {
        let _ = self.directory.as_ref().map(std::env::set_current_dir);
        let result = work();
        self.leave_directory();
        result
    }

    /// Returns only if the new settings or the new program would not work.
    pub fn restart(&self, configure: Configure, pidfile: &Path) {
        signals::cancel_restart();
        daemon::notify(News::Reloading);
        log::notice("Caught HUP; restarting");
        let attempt = || -> Result<()> {
            let settings = configure()?;
            if settings.onetime {
                fail!("onetime is now set, which would end the daemon");
            } else if settings.pidfile != pidfile {
                super::take_pidfile(&settings)?;
            }
            // An empty file, as in the middle of an upgrade, runs as a script that says nothing.
            let trial = Command::new(&self.program).arg("--version").timeout(TRIAL_DEADLINE);
            if !trial.check()?.starts_with(|c: char| c.is_ascii_digit()) {
                fail!("{} does not print a version", self.program.display());
            }
            let mut command = std::process::Command::new(&self.program);
            Err(daemon::replace_process(command.args(std::env::args_os().skip(1)).env(MARKER, "1")))
                .doing(|| self.program.display())
        };
        if let Err(cause) = self.in_directory(attempt) {
            log::err(format_args!("Could not restart: {cause}; carrying on as before"));
        }
        daemon::notify(News::Ready);
    }
}
