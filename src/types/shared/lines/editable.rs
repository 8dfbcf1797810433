//! Telling text whose lines can be edited from text in which many entries would pass for one line,
//! and be lost with it.

use std::collections::HashSet;

use memchr::memchr;

use crate::base::error::{Result, fail};

const WIDE_MARKS: [(&[u8], &str); 4] = [
    (b"\xff\xfe\0\0", "UTF-32"),
    (b"\0\0\xfe\xff", "UTF-32"),
    (b"\xff\xfe", "UTF-16"),
    (b"\xfe\xff", "UTF-16"),
];

/// Refuses UTF-16, UTF-32, and text whose lines mostly end in a bare CR.
pub fn require_editable(content: &[u8]) -> Result<()> {
    if let Some((_, name)) = WIDE_MARKS.iter().find(|(mark, _)| content.starts_with(mark)) {
        fail!("it is {name} text; save it as UTF-8");
    }
    if is_wide(content) {
        fail!("it has NUL bytes between its characters, as UTF-16 and UTF-32 do; save it as UTF-8");
    }
    if memchr(b'\r', content).is_none() {
        return Ok(());
    }
    let line_feeds = content.iter().filter(|byte| **byte == b'\n').count();
    if lines(content).map(inner_returns).sum::<usize>() >= line_feeds {
        fail!("its lines end in a bare carriage return (CR); save it with LF or CRLF line ends");
    }
    Ok(())
}

/// Refuses an edit that touches a line with a bare CR in it, which may be several entries, or that
/// would leave a file that the next edit refuses.
pub fn require_lossless(old: &[u8], new: &[u8]) -> Result<()> {
    if memchr(b'\r', old).is_some() {
        let is_mixed = |line: &&[u8]| inner_returns(line) > 0;
        let kept: HashSet<&[u8]> = lines(new).filter(is_mixed).map(<[u8]>::trim_ascii).collect();
        let is_lost = |line: &[u8]| is_mixed(&line) && !kept.contains(line.trim_ascii());
        if let Some(at) = lines(old).position(is_lost) {
            fail!(
                "line {} holds a bare carriage return (CR), so it may be several lines; save the \
                 file with LF or CRLF line ends",
                at + 1
            );
        }
    }
    if require_editable(new).is_err() {
        fail!("the change would fill it with NUL bytes or bare carriage returns; remove them");
    }
    Ok(())
}

fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split(|byte| *byte == b'\n')
}

/// The CRs that have text after them.
fn inner_returns(line: &[u8]) -> usize {
    line.trim_ascii_end().iter().filter(|byte| **byte == b'\r').count()
}

/// Wide text has short runs of NULs beside each ASCII character, its line ends among them. The long
/// run that a crash leaves in a file, or a stray NUL, loses nothing.
fn is_wide(content: &[u8]) -> bool {
    if memchr(0, content).is_none() {
        return false;
    }
    let is_line_end = |at: usize| matches!(content.get(at), Some(b'\n' | b'\r'));
    let (mut at, mut in_short_runs) = (0, 0);
    for run in content.chunk_by(|a, b| (*a == 0) == (*b == 0)) {
        if run[0] == 0 && run.len() <= 3 {
            if is_line_end(at + run.len()) || at.checked_sub(1).is_some_and(is_line_end) {
                return true;
            }
            in_short_runs += run.len();
        }
        at += run.len();
    }
    in_short_runs * 4 >= content.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(content: &[u8]) -> String {
        require_editable(content).unwrap_err().to_string()
    }

    #[test]
    fn wide_text_is_refused_with_or_without_a_mark() {
        for text in ["a=1\nb=2\n", "a=1\r\nb=2", "a=1", "設定設定設定\n設定設定設定"] {
            for text in [text.to_owned(), format!("\u{feff}{text}")] {
                for order in [u16::to_le_bytes, u16::to_be_bytes] {
                    let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
                    assert!(refusal(&bytes).contains("UTF-16"), "{bytes:?}");
                }
                for order in [u32::to_le_bytes, u32::to_be_bytes] {
                    let bytes: Vec<u8> = text.chars().map(u32::from).flat_map(order).collect();
                    assert!(refusal(&bytes).contains("UTF-32"), "{bytes:?}");
                }
            }
        }
    }

    #[test]
    fn lines_that_end_in_cr_are_refused() {
        for text in ["a\rb\r", "a\r", "a\rb", "a\rb\n", "a\nb\rc\rd\n"] {
            assert!(refusal(text.as_bytes()).contains("bare carriage return"), "{text:?}");
        }
    }

    #[test]
    fn other_text_is_edited() {
        for text in
            ["", "\u{feff}a\r\nb\r\n", "a\r\r\n", "a\r\nb\r", "a\n\0\0\0\0\0b\n", "one\0two\n"]
        {
            assert!(require_editable(text.as_bytes()).is_ok(), "{text:?}");
        }
    }

    #[test]
    fn only_the_line_with_a_stray_cr_cannot_be_changed() {
        let old = b"a\nb\rc\nd\n";
        assert!(require_editable(old).is_ok() && require_lossless(old, b"A\nb\rc\nd\ne\n").is_ok());
        let error = require_lossless(old, b"a\nB\nd\n").unwrap_err();
        assert!(error.to_string().starts_with("line 2 holds a bare carriage return"), "{error}");
        assert!(require_lossless(b"", b"a\rb\n").is_err());
    }
}
