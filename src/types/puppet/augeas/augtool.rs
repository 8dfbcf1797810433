//! One running augtool, and how text gets to it and back unchanged.
//!
//! Even from a pipe it reads through readline, which takes control characters and bytes past ASCII
//! for keys. It then splits each line by rules of its own. A [`Line`] is escaped for both, so no
//! text can end it. Nothing of a manifest but its root and lens path is among the arguments.

use std::path::{Path, PathBuf};

use super::printed::{self, Node};
use crate::base::error::{Error, Result, error, fail};
use crate::base::text::hex;
use crate::process::{self, Command, Dialogue};
use crate::sys;

/// The one that goes with the `augeas` fact, where Puppet's own package is installed.
const BUNDLED: &str = "/opt/puppetlabs/puppet/bin/augtool";
/// Readline's key for taking the next one literally.
const VERBATIM: u8 = 0x16;
/// A predicate that always holds, and closes one more bracket than it opens.
const CLOSER: &str = "[']' != '']";
/// One of each kind of character that needs care.
const PROBE: &str = "#\t\n\r\x01\x7f é\\n'\"[]";
/// For a text's length times the bytes in it that go verbatim. It is about six seconds' work.
const REDRAWING_LIMIT: usize = 1_000_000_000;

/// Readline draws the whole line again for each byte that it must take verbatim.
pub fn require_manageable(text: &[u8]) -> Result<()> {
    let verbatim = text.iter().filter(|it| !matches!(it, b' '..=b'~' | b'\t' | b'\n')).count();
    if verbatim.saturating_mul(text.len()) <= REDRAWING_LIMIT {
        return Ok(());
    }
    Err(Error::unsupported(format_args!(
        "passing augtool a text of {} bytes, {verbatim} of them not plain ASCII; the limit for \
         the product of the two is {REDRAWING_LIMIT}",
        text.len()
    )))
}

pub fn program() -> Option<PathBuf> {
    sys::program_at(BUNDLED.into()).or_else(|| process::which("augtool"))
}

/// A command with its arguments.
pub struct Line {
    bytes: Vec<u8>,
    flaw: Option<&'static str>,
}

impl Line {
    pub fn new(command: &'static str) -> Self {
        Self { bytes: command.into(), flaw: None }
    }

    pub fn text(mut self, text: impl AsRef<[u8]>) -> Self {
        self.bytes.push(b' ');
        if text.as_ref().is_empty() {
            self.bytes.extend(b"''");
        }
        self.append(text.as_ref());
        self
    }

    /// augtool wants a path's brackets to balance even within its strings, and trims slashes and
    /// spaces from its end even if they are escaped. A predicate that changes nothing mends both.
    pub fn path(self, path: impl AsRef<[u8]>) -> Self {
        let path = path.as_ref();
        let mut line = self.text(path);
        let (mut open, mut needs_guard, mut bytes) = (0usize, false, path.iter());
        while let Some(byte) = bytes.next() {
            needs_guard = false;
            match byte {
                b'\\' => needs_guard = matches!(bytes.next(), Some(b'/' | b' ' | b'\t'..=b'\r')),
                b'[' => open += 1,
                b']' => open = open.saturating_sub(1),
                _ => {}
            }
        }
        line.append(if needs_guard { b"[1 = 1]" } else { b"" });
        line.append(CLOSER.repeat(open).as_bytes());
        line
    }

    fn append(&mut self, text: &[u8]) {
        let (mut bytes, mut is_escaped) = (text.iter().copied().peekable(), false);
        while let Some(byte) = bytes.next() {
            let escapes = byte == b'\\' && !is_escaped;
            match byte {
                0 => self.flaw = Some("Augeas cannot take a NUL character"),
                // augtool keeps this backslash, and then does not count the bracket.
                b'\\' if escapes && matches!(bytes.peek(), Some(b'[' | b']')) => {
                    self.bytes.push(byte)
                }
                b'\\' | b' ' | b'\'' | b'"' => self.bytes.extend([b'\\', byte]),
                b'\t' => self.bytes.extend(b"\\t"),
                b'\n' => self.bytes.extend(b"\\n"),
                b'!'..=b'~' => self.bytes.push(byte),
                _ => self.bytes.extend([VERBATIM, byte]),
            }
            is_escaped = escapes;
        }
    }
}

/// What cannot be changed once augtool runs.
#[derive(Clone, PartialEq)]
pub struct Options {
    pub root: String,
    pub load_path: Vec<PathBuf>,
    pub checks_types: bool,
}

pub struct Augtool {
    dialogue: Dialogue,
    /// A path that no file can know of. Its name ends each answer.
    mark: String,
}

impl Augtool {
    /// With no file loaded. `compiles_all` makes it offer every lens's files in /augeas/load, and
    /// is most of its cost. `home` is that of the agent's user.
    pub fn start(options: &Options, compiles_all: bool, home: Option<&Path>) -> Result<Self> {
        let Some(program) = program() else { fail!("augtool is no longer installed") };
        let mut command = Command::new(program).args(["--noload", "--root", &options.root]);
        command = command.args((!compiles_all).then_some("--noautoload"));
        command = command.args(options.checks_types.then_some("--typecheck"));
        for directory in &options.load_path {
            command = command.arg("--include").arg(directory);
        }
        // Some lenses name files below it.
        if let Some(directory) = std::env::var_os("HOME") {
            command = command.env("HOME", directory);
        }
        let command = command.env("INPUTRC", "/dev/null").env("TERM", "dumb").combined();

        // It makes a directory for its history whatever it is told.
        let litter = home.map(|it| it.join(".augeas")).filter(|it| it.symlink_metadata().is_err());
        let mark = format!("/{}", hex(&sys::random::<16>()?));
        let mut tool = Self { dialogue: command.converse("augtool")?, mark };
        let greeted = tool.exchange(Vec::new());
        if let Some(litter) = litter {
            let _ = std::fs::remove_dir(litter);
        }
        greeted?;

        tool.run(vec![Line::new("set").path("/probe").text(PROBE)])?;
        if !matches!(&tool.print("/probe")?[..], [node] if node.value_text() == PROBE) {
            fail!(
                "This augtool changes text on its way in; install one that is built with readline"
            );
        }
        Ok(tool)
    }

    /// It may have been ended at work, or while it was idle.
    pub fn still_answers(&mut self) -> bool {
        self.exchange(Vec::new()).is_ok()
    }

    /// What it prints. The inner error is its refusal, after which it can go on.
    pub fn try_to(&mut self, line: Line) -> Result<Result<Vec<u8>>> {
        self.try_all(vec![line])
    }

    /// For commands that it has no reason to refuse.
    pub fn run(&mut self, lines: Vec<Line>) -> Result<()> {
        self.try_all(lines)?.map(drop)
    }

    /// The nodes that a path matches. The inner error is as for [`Self::try_to`].
    pub fn find(&mut self, path: &str) -> Result<Result<Vec<Node>>> {
        match self.try_to(Line::new("print").path(path))? {
            Ok(text) => Ok(Ok(printed::matched(read(&text)?))),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// The nodes that a path matches, each with all below it.
    pub fn print(&mut self, path: &str) -> Result<Vec<Node>> {
        read(&self.try_to(Line::new("print").path(path))??)
    }

    fn try_all(&mut self, lines: Vec<Line>) -> Result<Result<Vec<u8>>> {
        let mut request = Vec::new();
        for line in lines {
            if let Some(flaw) = line.flaw {
                return Err(Error::new(flaw));
            }
            request.extend(line.bytes);
            request.push(b'\n');
        }
        // Errors come first, since they alone are not buffered.
        let answer = self.exchange(request)?;
        Ok(if answer.starts_with(b"error: ") { Err(complaint(&answer)) } else { Ok(answer) })
    }

    /// Only `dump-xml` flushes augtool's output, and all but its own line end. So the answer ends
    /// with the first of two dumps, and the second is still unread when the next one starts.
    fn exchange(&mut self, mut request: Vec<u8>) -> Result<Vec<u8>> {
        let mark = &self.mark;
        request.extend(format!("dump-xml {mark}\ndump-xml {mark}/next").bytes());
        let [end, leftover] = ["", "/next"].map(|it| format!("<augeas match=\"{mark}{it}\"/>"));
        self.dialogue.say(request);
        let mut answer = Vec::new();
        while !answer.strip_suffix(b"\n").is_some_and(|it| it.ends_with(end.as_bytes())) {
            match self.dialogue.hear_bytes() {
                Ok(line) => answer.extend(line),
                // It has not been sent anything yet, so this is about the lenses.
                Err(cause) if answer.starts_with(b"Failed to initialize") => {
                    return Err(cause.reworded(|_| complaint(&answer).to_string()));
                }
                Err(cause) => return Err(cause),
            }
        }
        self.dialogue.set_at_work(false);
        answer.truncate(answer.len() - end.len() - 1);
        let rest = answer.strip_prefix(leftover.as_bytes());
        Ok(rest.map_or(&answer[..], |rest| rest.strip_prefix(b"\n").unwrap_or(rest)).to_vec())
    }
}

/// Left to exit, it would rewrite its history file and free each lens piece by piece.
impl Drop for Augtool {
    fn drop(&mut self) {
        self.dialogue.end();
    }
}

fn read(text: &[u8]) -> Result<Vec<Node>> {
    printed::nodes(text).ok_or_else(|| error!("Could not understand what augtool printed"))
}

fn complaint(answer: &[u8]) -> Error {
    let text = String::from_utf8_lossy(answer);
    let lines = text.lines().map(|line| line.trim_start_matches("error: ").trim());
    Error::new(Vec::from_iter(lines.filter(|line| !line.is_empty())).join(": "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_ends_a_line_or_is_a_key() {
        let every_byte = Vec::from_iter(1..=255);
        let line = Line::new("set").path(&every_byte).text(&every_byte);
        let mut bytes = line.bytes.iter();
        while let Some(&byte) = bytes.next() {
            match byte {
                VERBATIM => assert_ne!(bytes.next(), Some(&b'\n')),
                _ => assert!(matches!(byte, b' '..=b'~')),
            }
        }
        assert!(Line::new("set").text("a\0").flaw.is_some());
    }
}
