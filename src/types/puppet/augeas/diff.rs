//! The diff of a file that a save would change. Its new text is asked for, and not written beside
//! it as the module has it.

use std::io::Read;

use super::augtool::{self, Augtool, Line};
use super::printed::Node;
use super::scope::on_disk;
use crate::base::error::{Result, error};
use crate::sys;
use crate::types::shared::diff;

/// `saved` is an entry of /augeas/events. As in the module, a new file has an empty diff.
pub fn of(tool: &mut Augtool, root: &str, saved: &Node) -> Result<String> {
    let name = saved.value_text();
    let file = name.strip_prefix("/files").unwrap_or(&name);
    let path = on_disk(root, file);
    let Ok(old_file) = sys::open_without_waiting(&path) else { return Ok(String::new()) };
    let mut old = Vec::new();
    (&old_file).take(diff::SIZE_LIMIT as u64 + 1).read_to_end(&mut old)?;
    let node = node_of(&name);
    // Of a file that is too large, the diff says no more than that.
    let is_left_out = old.len() > diff::SIZE_LIMIT || tool.find(&node)??.is_empty();
    let new = if is_left_out { Vec::new() } else { new_text(tool, &node, &old)? };
    Ok(diff::unified(&path, &old_file, &old, &new))
}

fn node_of(name: &str) -> String {
    let mut node = String::new();
    for letter in name.chars() {
        if letter.is_ascii() && !letter.is_ascii_alphanumeric() && letter != '/' {
            node.push('\\');
        }
        node.push(letter);
    }
    node
}

fn new_text(tool: &mut Augtool, node: &str, old: &[u8]) -> Result<Vec<u8>> {
    // Augeas has `preview` since 1.13. Unlike a save, it does not supply a missing last line end.
    let is_ended = old.ends_with(b"\n");
    if is_ended && let Ok(text) = tool.try_to(Line::new("preview").path(node))? {
        return Ok(text);
    }
    augtool::require_manageable(old)?;
    let lens = tool.print(&format!("/augeas{node}/lens"))?.first().map(Node::value_text);
    let old = [old, if is_ended { b"" } else { b"\n" }].concat();
    tool.run(vec![
        Line::new("set /old").text(old),
        Line::new("retrieve").text(lens.unwrap_or_default()).path("/old").path(node).path("/new"),
    ])?;
    let new = tool.print("/new")?.pop().and_then(|node| node.value);
    new.ok_or_else(|| error!("augtool gave no text"))
}
