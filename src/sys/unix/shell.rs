//! How a command line becomes a program and its arguments, and what its output looks like.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use crate::sys::data::{CommandLine, Shell};

/// What runs a script that names no interpreter.
pub const NATIVE: Shell = Shell::Posix;
/// The exit code by which the shell says that there is no such command.
pub const NOT_FOUND: Option<i32> = Some(127);
/// The endings of programs for other systems, which modules ship beside ours.
pub const FOREIGN_ENDINGS: &[&str] = &["bat", "cmd", "com", "exe", "ps1"];

const SYNTAX: &str = "*?{}[]<>()~&|\\$;'`\"\n#";
const RESERVED_WORDS: &str = "! . : alias bg break case cd command continue do done elif else \
                              esac eval exec exit export fc fg fi for getopts hash if in jobs \
                              read readonly return set shift then times trap type ulimit umask \
                              unalias unset until wait while";

/// As in Ruby, only a line that needs a shell gets one.
pub fn split(line: &str) -> CommandLine<'_> {
    let words: Vec<&str> = line.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    let starts_with_program = words.first().is_some_and(|first| {
        !first.contains('=') && !RESERVED_WORDS.split(' ').any(|word| word == *first)
    });
    if starts_with_program && !line.contains(|c| SYNTAX.contains(c)) {
        CommandLine::Words(words)
    } else {
        CommandLine::Script(line)
    }
}

/// What to start for a program that is named by a path. The new process enters its working
/// directory first, so a relative path needs no help.
pub fn locate(program: &Path, _cwd: Option<&Path>) -> PathBuf {
    program.into()
}

pub fn is_same_variable(one: &OsStr, other: &OsStr) -> bool {
    one == other
}

/// A command's output, with each of the system's line ends as `\n`.
pub fn with_plain_line_ends(output: String) -> String {
    output
}
