//! A change of content as `diff -u` prints it, whether or not the host has diff.
//!
//! It never fails: what is binary or too large gets one line that says so.

use std::fmt::Write as _;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use diffy::{DiffOptions, Line};

use crate::process::{self, Command};
use crate::sys::files;

/// These two bound the memory, and the time, which grows with the square of the lines that differ.
pub const SIZE_LIMIT: usize = 1 << 20;
const LINE_LIMIT: usize = 25_000;
const CONTEXT: usize = 3;
const DEADLINE: Duration = Duration::from_secs(60);

/// `old` was read from `old_file`.
pub fn unified(path: &Path, old_file: &File, old: &[u8], new: &[u8]) -> String {
    let path = path.display();
    let is_large = |text: &[u8]| {
        text.len() > SIZE_LIMIT || text.split(|byte| *byte == b'\n').count() > LINE_LIMIT
    };
    let hunks = if old == new {
        return String::new();
    } else if old.contains(&0) || new.contains(&0) {
        None
    } else if is_large(old) || is_large(new) {
        return format!(
            "Files {path} and its new content differ, and are too large to compare here\n"
        );
    } else {
        hosts_hunks(old_file, new).or_else(|| own_hunks(old, new))
    };
    match hunks {
        Some(hunks) => format!("--- {path}\n+++ {path} (new)\n{hunks}"),
        None => format!("Binary files {path} and its new content differ\n"),
    }
}

/// Lines can often be paired in several ways, and only the host's diff pairs them as the Ruby
/// agent's logs have them.
fn hosts_hunks(old_file: &File, new: &[u8]) -> Option<String> {
    if !files::SHARES_OPEN_FILES {
        return None;
    }
    let diff = Command::new(process::which("diff")?).arg("-u").arg(files::shared_path(old_file));
    let output = diff.arg("-").input(new).timeout(DEADLINE).run().ok()?;
    if output.code() != Some(1) {
        return None;
    }
    // The first two lines name the files.
    let hunks = str::from_utf8(&output.stdout).ok()?.splitn(3, '\n').nth(2)?;
    if hunks.starts_with("@@") { Some(hunks.into()) } else { None }
}

fn own_hunks(old: &[u8], new: &[u8]) -> Option<String> {
    // diffy parts hunks one line sooner than diff does, so it is asked for a single hunk with every
    // line.
    let patch = DiffOptions::new().set_context_len(LINE_LIMIT).create_patch_bytes(old, new);
    hunks(&patch.hunks().iter().flat_map(|hunk| hunk.lines()).map(marked).collect::<Vec<_>>())
}

fn marked<'a>(line: &Line<'a, [u8]>) -> (char, &'a [u8]) {
    match line {
        Line::Context(text) => (' ', text),
        Line::Delete(text) => ('-', text),
        Line::Insert(text) => ('+', text),
    }
}

/// `None` if a line to be shown is not UTF-8.
fn hunks(lines: &[(char, &[u8])]) -> Option<String> {
    let mut changes =
        lines.iter().enumerate().filter(|(_, (mark, _))| *mark != ' ').map(|(at, _)| at).peekable();
    let (mut text, mut passed, mut before) = (String::new(), 0, [0, 0]);
    while let Some(first) = changes.next() {
        let mut last = first;
        while let Some(near) = changes.next_if(|next| next - last <= 2 * CONTEXT + 1) {
            last = near;
        }
        let (start, end) = (first.saturating_sub(CONTEXT), lines.len().min(last + CONTEXT + 1));
        text.push_str("@@");
        for (before, (own, other)) in before.iter_mut().zip([('-', '+'), ('+', '-')]) {
            *before += start - passed;
            let count = lines[start..end].iter().filter(|(mark, _)| *mark != other).count();
            let _ = match count {
                0 => write!(text, " {own}{before},0"),
                1 => write!(text, " {own}{}", *before + 1),
                _ => write!(text, " {own}{},{count}", *before + 1),
            };
            *before += count;
        }
        text.push_str(" @@\n");
        for (mark, line) in &lines[start..end] {
            text.push(*mark);
            text.push_str(str::from_utf8(line).ok()?);
            if !line.ends_with(b"\n") {
                text.push_str("\n\\ No newline at end of file\n");
            }
        }
        passed = end;
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(old: &str, new: &str) -> String {
        own_hunks(old.as_bytes(), new.as_bytes()).unwrap()
    }

    #[test]
    fn empty_sides_and_a_missing_newline_show_as_in_diff() {
        assert_eq!(body("", "a"), "@@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n");
        assert_eq!(body("a\n\n", ""), "@@ -1,2 +0,0 @@\n-a\n-\n");
    }

    #[test]
    fn hunks_part_when_seven_lines_lie_between() {
        let headers = |gap: usize| {
            let text = |edge: &str| format!("{edge}\n{}{edge}\n", "same\n".repeat(gap));
            body(&text("a"), &text("b"))
                .lines()
                .filter(|line| line.starts_with('@'))
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(headers(6), "@@ -1,8 +1,8 @@");
        assert_eq!(headers(7), "@@ -1,4 +1,4 @@ @@ -6,4 +6,4 @@");
    }

    #[test]
    fn every_diff_turns_the_old_text_into_the_new() {
        let old: String = (0..30).map(|line| format!("{}\n", line % 7)).collect();
        crate::base::chance::fuzz_text(&[&old], |new| {
            if !new.contains('\0') && new != old {
                let text = body(&old, new);
                assert_eq!(
                    diffy::apply(&old, &diffy::Patch::from_str(&text).unwrap()).unwrap(),
                    new
                );
            }
        });
    }
}
