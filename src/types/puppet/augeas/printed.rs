//! What augtool's `print` says: a line for each node, as `PATH` or `PATH = "VALUE"`.
//!
//! It is the only query that escapes both names and values, so that neither can pass for another
//! line. `get` and `match` print values as they are.

use std::collections::HashSet;

pub struct Node {
    /// With Augeas's escapes, so that it is also a path that matches the node.
    pub path: Vec<u8>,
    pub value: Option<Vec<u8>>,
}

/// The letters that stand for the bytes from 7 on.
const CONTROLS: &[u8] = b"abtnvfr";

impl Node {
    pub fn path_text(&self) -> String {
        String::from_utf8_lossy(&self.path).into()
    }

    pub fn value_text(&self) -> String {
        String::from_utf8_lossy(self.value.as_deref().unwrap_or_default()).into()
    }
}

/// Every node: each that matched, followed by all below it.
pub fn nodes(mut text: &[u8]) -> Option<Vec<Node>> {
    let mut nodes = Vec::new();
    while !text.is_empty() {
        let mut end = 0;
        while !matches!(text.get(end)?, b' ' | b'\n') {
            end += if text.get(end) == Some(&b'\\') { 2 } else { 1 };
        }
        let (path, rest) = text.split_at(end);
        let (value, rest) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
        let value = match value {
            [] => None,
            _ => Some(unescaped(value.strip_prefix(b" = \"")?.strip_suffix(b"\"")?)?),
        };
        nodes.push(Node { path: path.to_vec(), value });
        text = rest.get(1..)?;
    }
    Some(nodes)
}

fn unescaped(text: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, mut value) = (text.iter().copied(), Vec::new());
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            value.push(byte);
            continue;
        }
        value.push(match bytes.next()? {
            first @ b'0'..=b'3' => {
                let digits = [first, bytes.next()?, bytes.next()?];
                u8::from_str_radix(str::from_utf8(&digits).ok()?, 8).ok()?
            }
            name => CONTROLS.iter().position(|it| *it == name).map_or(name, |at| 7 + at as u8),
        });
    }
    Some(value)
}

/// Only those that matched. One that is below the match before it is printed a second time.
pub fn matched(nodes: Vec<Node>) -> Vec<Node> {
    let (mut matched, mut below) = (Vec::<Node>::new(), HashSet::new());
    for node in nodes {
        let rest = matched.last().and_then(|top| node.path.strip_prefix(&top.path[..]));
        if !(rest.is_some_and(|it| it.starts_with(b"/")) && below.insert(node.path.clone())) {
            below.clear();
            matched.push(node);
        }
    }
    matched
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_name_nor_a_value_passes_for_a_line() {
        let text = b"/a\\\n\\/b\\ \\=\\ \"c\"\n/d = \"\\n/e = \\\"\\303\\251\\\\\"\n/f = \"\"\n";
        let values: Vec<_> = nodes(text).unwrap().into_iter().map(|node| node.value).collect();
        assert_eq!(values, [None, Some("\n/e = \"é\\".into()), Some(Vec::new())]);
    }

    #[test]
    fn matches_are_told_from_what_is_below_them() {
        let all = nodes(b"/a\n/a/b\n/a/b/c\n/a/b\n/a/b/c\n/a/bc\n").unwrap();
        let paths: Vec<_> = matched(all).iter().map(Node::path_text).collect();
        assert_eq!(paths, ["/a", "/a/b", "/a/bc"]);
    }
}
