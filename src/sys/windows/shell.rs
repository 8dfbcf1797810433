//! How a command line becomes a program and its arguments, and what its output looks like.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use crate::sys::data::{CommandLine, Shell};

/// What runs a script that names no interpreter.
pub const NATIVE: Shell = Shell::PowerShell;
/// No exit code is set aside for a command that does not exist.
pub const NOT_FOUND: Option<i32> = None;
/// A program for another system is never taken for executable here, so none need be listed.
pub const FOREIGN_ENDINGS: &[&str] = &[];

/// Only the program is split off, since each program splits its own arguments.
pub fn split(line: &str) -> CommandLine<'_> {
    let line = line.trim();
    let quoted =
        ['"', '\''].into_iter().find_map(|quote| line.strip_prefix(quote)?.split_once(quote));
    let (program, rest) =
        quoted.or_else(|| line.split_once(char::is_whitespace)).unwrap_or((line, ""));
    CommandLine::Verbatim { program, arguments: rest.trim_start() }
}

/// What to start for a program that is named by a path. It is looked for before the new process
/// enters its working directory, and its ending may be left out.
pub fn locate(program: &Path, cwd: Option<&Path>) -> PathBuf {
    super::program_at(cwd.unwrap_or(Path::new("")).join(program)).unwrap_or_else(|| program.into())
}

pub fn is_same_variable(one: &OsStr, other: &OsStr) -> bool {
    one.eq_ignore_ascii_case(other)
}

/// A command's output, with each of the system's line ends as `\n`.
pub fn with_plain_line_ends(output: String) -> String {
    output.replace("\r\n", "\n")
}
