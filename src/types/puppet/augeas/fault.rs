//! Why Augeas could not load or save a file, in its own words.

use std::path::Path;

use super::augtool::Augtool;
use super::scope::on_disk;
use crate::base::error::Result;
use crate::base::text::MIB;
use crate::sys;

/// A lens's patterns, which end some messages, run to many pages.
const LONGEST_MESSAGE: usize = 1000;

#[derive(Default, PartialEq)]
pub struct Fault {
    /// Below the root. `None` if the fault is the lens's.
    pub file: Option<String>,
    /// Such as `parse_failed`.
    kind: String,
    line: String,
    character: String,
    message: String,
}

pub fn all(tool: &mut Augtool) -> Result<Vec<Fault>> {
    let mut faults = Vec::<Fault>::new();
    let mut top = String::new();
    // A file may be called error too, but its node has no value.
    for node in tool.print("/augeas/files//error[. != ''] | /augeas/load/*/error")? {
        let (path, value) = (node.path_text(), node.value_text());
        match (path.strip_prefix(&top).filter(|it| it.starts_with('/')), faults.last_mut()) {
            (Some("/line"), Some(fault)) => fault.line = value,
            (Some("/char"), Some(fault)) => fault.character = value,
            (Some("/message"), Some(fault)) => fault.message = value,
            (Some(_), Some(_)) => {}
            _ => {
                let file =
                    path.strip_prefix("/augeas/files").and_then(|it| it.strip_suffix("/error"));
                let file = file.map(|it| it.replace('\\', ""));
                faults.push(Fault { file, kind: value, ..Fault::default() });
                top = path;
            }
        }
    }
    Ok(faults)
}

impl Fault {
    /// The message about a tree that does not fit its lens quotes the tree.
    pub fn describe(&self, root: &str, may_quote: bool) -> String {
        let Self { kind, line, character, message, .. } = self;
        let Some(file) = &self.file else { return kind.clone() };
        let mut text = on_disk(root, file).display().to_string();
        if !line.is_empty() {
            text += &format!(", line {line}, character {character}");
        }
        let message = if may_quote || kind != "put_failed" { message } else { "[redacted]" };
        let message = Vec::from_iter(message.split_whitespace()).join(" ");
        let hint = if kind == "parse_failed" { likely_cause(&on_disk(root, file)) } else { "" };
        format!("{text}: {message:.LONGEST_MESSAGE$} ({kind}){hint}")
    }
}

/// What most lenses refuse, and an editor does not show.
fn likely_cause(path: &Path) -> &'static str {
    let content = sys::read_optional(path, MIB).ok().flatten().unwrap_or_default();
    if content.starts_with("\u{feff}".as_bytes()) {
        "; it starts with a byte-order mark"
    } else if content.windows(2).any(|pair| pair == b"\r\n") {
        "; it has CRLF line ends"
    } else {
        ""
    }
}
