//! What the stand-ins ask of the host, answered as Facter answers it.

use std::time::Duration;

use crate::base::pattern::Pattern;
use crate::facts::root::Root;
use crate::process::{self, Command};
use crate::value::Value;
use crate::{log, sys};

const DEADLINE: Duration = Duration::from_secs(60);

pub struct Host<'a> {
    pub root: Root,
    pub core: &'a Value,
}

impl Host<'_> {
    /// A core fact by its dotted path, or an empty string.
    pub fn fact(&self, path: &str) -> &str {
        self.core.dig(path).as_str().unwrap_or_default()
    }

    /// As a confine compares, which is without regard to case.
    pub fn is(&self, path: &str, value: &str) -> bool {
        self.fact(path).eq_ignore_ascii_case(value)
    }

    pub fn is_linux(&self) -> bool {
        self.is("kernel", "Linux")
    }

    /// Each is a whole path, or a name to search for.
    pub fn has_programs(&self, programs: &[&str]) -> bool {
        programs.iter().all(|program| {
            if program.starts_with('/') {
                sys::program_at(self.root.path(program)).is_some()
            } else {
                process::which(program).is_some()
            }
        })
    }
}

/// A program's standard output, trimmed, whatever its exit code. `None` if it is not installed.
pub fn ask(program: &str, words: &[&str]) -> Option<String> {
    answer(Command::new(process::which(program)?).args(words))
}

/// The same, with its standard error mixed in.
pub fn ask_with_errors(program: &str, words: &[&str]) -> Option<String> {
    answer(Command::new(process::which(program)?).args(words).combined())
}

fn answer(command: Command) -> Option<String> {
    match command.timeout(DEADLINE).run() {
        Ok(output) => Some(output.text().trim_ascii().to_owned()),
        Err(cause) => {
            log::warning(format_args!("A fact is left out: {cause}"));
            None
        }
    }
}

/// The first group of the pattern's first match.
pub fn capture<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    Some(Pattern::new(pattern).ok()?.captures(text, 0).ok()??.get(1)?.as_str())
}
