//! Standard output and standard error. A write that fails never stops the work, but standard
//! output's is noted as a loss. A closed pipe is none: its reader has had all that it wanted.

use std::fmt::Display;
use std::io;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use super::{Entry, Level, lock, printable};
use crate::base::error::Doing;
use crate::sys;
use crate::sys::outlet::{self, Outlet, Stream};

const PROGRESS_AFTER: Duration = Duration::from_secs(1);
const PROGRESS_EVERY: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

static STDOUT_IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| sys::is_terminal(io::stdout()));
static STDERR_IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| sys::is_terminal(io::stderr()));

static STDOUT: Mutex<Outlet> = Mutex::new(Outlet::of_lines());
static STDERR: Mutex<Outlet> = Mutex::new(Outlet::of_lines());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    None,
    /// On a terminal, unless NO_COLOR is set.
    Auto,
    Always,
}

/// The terminal's last line. Whatever else is written to the terminal must erase it first, so there
/// is one for the process.
struct ProgressLine {
    due: Option<Instant>,
    is_shown: bool,
}

static PROGRESS: Mutex<ProgressLine> = Mutex::new(ProgressLine { due: None, is_shown: false });

/// Writes a command's result to standard output.
pub fn print(text: impl Display) {
    print_bytes(text.to_string().as_bytes());
}

pub fn print_bytes(bytes: &[u8]) {
    erase_progress();
    to_stdout(bytes);
}

fn to_stdout(bytes: &[u8]) {
    match lock(&STDOUT).deliver(bytes, |bytes, wait| Stream::Stdout.offer(bytes, wait)) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {}
        written => {
            written.doing(|| "Could not write to standard output").unwrap_or_else(outlet::note_loss)
        }
    }
}

/// There is nowhere to say that this failed.
fn to_stderr(text: &str) {
    let _ = lock(&STDERR).deliver(text.as_bytes(), |bytes, wait| Stream::Stderr.offer(bytes, wait));
}

/// On a terminal, once a run has lasted a moment, keeps one line that says what it is doing. `None`
/// erases it.
pub fn progress(text: Option<&dyn Display>) {
    let Some(text) = text else { return erase_progress() };
    if !*STDERR_IS_TERMINAL || !terminal_redraws() {
        return;
    }
    let now = Instant::now();
    let mut line = lock(&PROGRESS);
    if now < *line.due.get_or_insert(now + PROGRESS_AFTER) {
        return;
    }
    *line = ProgressLine { due: Some(now + PROGRESS_EVERY), is_shown: true };
    drop(line);
    // Wrapping is off meanwhile, so a long title stays on the one line that will be erased.
    let text = printable(&text.to_string(), &[]);
    to_stderr(&format!("{ERASE_LINE}\x1b[?7l{text}\x1b[?7h"));
}

fn terminal_redraws() -> bool {
    match std::env::var_os("TERM") {
        Some(name) => name != "dumb",
        None => sys::UNNAMED_TERMINAL_REDRAWS,
    }
}

fn erase_progress() {
    if std::mem::take(&mut lock(&PROGRESS).is_shown) {
        to_stderr(ERASE_LINE);
    }
}

pub(super) fn write(entry: &Entry, color: Color, all_to_stderr: bool) {
    let (label, paint) = match entry.level {
        Level::Debug => ("Debug", "0;36"),
        Level::Info => ("Info", "0;32"),
        Level::Notice => ("Notice", "0"),
        Level::Warning => ("Warning", "1;33"),
        Level::Err => ("Error", "1;31"),
        Level::Alert => ("Alert", "1;31"),
        Level::Emerg => ("Emergency", "1;31"),
        Level::Crit => ("Critical", "1;31"),
    };
    let is_for_stderr = all_to_stderr || entry.level >= Level::Warning;
    let is_terminal = if is_for_stderr { *STDERR_IS_TERMINAL } else { *STDOUT_IS_TERMINAL };
    let source = entry.source.as_ref().map(|source| format!("{source}: ")).unwrap_or_default();
    let mut text = printable(&format!("{label}: {source}{}", entry.message), &['\n', '\t']);
    let wants_color =
        || is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if color == Color::Always || (color == Color::Auto && wants_color()) {
        text = painted(&text, paint, entry.message.starts_with("\n--- "));
    }
    text.push('\n');
    erase_progress();
    if is_for_stderr { to_stderr(&text) } else { to_stdout(text.as_bytes()) }
}

fn painted(text: &str, paint: &str, is_diff: bool) -> String {
    let paint_line = |line: &str| {
        let paint = match line.as_bytes().first().filter(|_| is_diff) {
            Some(b'+') => "0;32",
            Some(b'-') => "0;31",
            Some(b'@') => "0;36",
            _ => paint,
        };
        format!("\x1b[{paint}m{line}\x1b[0m")
    };
    text.split('\n').map(paint_line).collect::<Vec<_>>().join("\n")
}
