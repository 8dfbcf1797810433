//! A text file as lines, kept byte for byte so that an edit touches only the lines that it means
//! to.

mod editable;
mod index;

use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

pub use self::editable::{require_editable, require_lossless};
pub use self::index::Index;
use crate::base::error::{Doing, Result, fail};
use crate::base::text;
use crate::resource::Context;
use crate::sys::place::{FileKind, Place};
use crate::sys::staged::{self, EDIT_LIMIT, Revise};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const NEW_FILE_MODE: u32 = 0o644;

pub struct Lines {
    bytes: Vec<u8>,
    /// Where each line starts, and then where the last one ends.
    bounds: Vec<usize>,
}

impl Default for Lines {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

fn first_line_start(bytes: &[u8]) -> usize {
    if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
}

impl Lines {
    /// The run of lines outside which `new` is the same.
    pub fn gone_from(&self, new: &[u8]) -> Range<usize> {
        let (old, count) = (&self.bytes, self.count());
        if first_line_start(new) != self.bounds[0] {
            return 0..count;
        }
        let same = text::common_prefix(old, new);
        let mut start = self.bounds.partition_point(|bound| *bound <= same) - 1;
        if start == count && !old.ends_with(b"\n") {
            start = start.saturating_sub(1);
        }
        let offset = self.bounds[start];
        let differs_until = old.len() - text::common_suffix(&old[offset..], &new[offset..]);
        // A line is still one only if the line feed before it stays too.
        start..self.bounds.partition_point(|bound| *bound <= differs_until).min(count)
    }

    /// Takes on new content, given [`Self::gone_from`] it. Returns the end of the lines that took
    /// the place of those.
    pub fn follow(&mut self, gone: Range<usize>, new: Vec<u8>) -> usize {
        let (old_size, later) = (self.bytes.len(), self.bounds.split_off(gone.end + 1));
        let mut offset =
            if gone.start == 0 { first_line_start(&new) } else { self.bounds[gone.start] };
        let end = self.bounds[gone.end] + new.len() - old_size;
        self.bounds.truncate(gone.start);
        self.bounds.push(offset);
        for line in new[offset..end].split_inclusive(|byte| *byte == b'\n') {
            offset += line.len();
            self.bounds.push(offset);
        }
        let first_kept = self.count();
        self.bounds.extend(later.iter().map(|bound| bound + new.len() - old_size));
        self.bytes = new;
        first_kept
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// With its line ending.
    pub fn whole(&self, at: usize) -> &[u8] {
        &self.bytes[self.bounds[at]..self.bounds[at + 1]]
    }

    /// Without its line ending.
    pub fn text(&self, at: usize) -> &[u8] {
        let whole = self.whole(at);
        let text = whole.strip_suffix(b"\n").unwrap_or(whole);
        text.strip_suffix(b"\r").unwrap_or(text)
    }

    /// The content with each of some lines replaced by what `edit` makes of it. `edit` is called
    /// last with [`Self::count`], for the end of the file.
    pub fn edited(&self, lines: &[usize], edit: &mut dyn FnMut(usize, &mut Draft)) -> Vec<u8> {
        let is_dos =
            if self.count() > 0 { self.whole(0) } else { crate::sys::LINE_END }.ends_with(b"\r\n");
        let mut draft =
            Draft { old: self, bytes: Vec::new(), ending: if is_dos { b"\r\n" } else { b"\n" } };
        let (mut lines, mut copied) = ([lines, &[self.count()]].concat(), 0);
        lines.sort_unstable();
        lines.dedup();
        for at in lines {
            draft.bytes.extend(&self.bytes[copied..self.bounds[at]]);
            edit(at, &mut draft);
            copied = self.bounds[self.count().min(at + 1)];
        }
        draft.bytes
    }
}

pub struct Draft<'a> {
    old: &'a Lines,
    bytes: Vec<u8>,
    ending: &'static [u8],
}

impl Draft<'_> {
    /// Copies an old line as it is.
    pub fn keep(&mut self, at: usize) {
        if at < self.old.count() {
            self.bytes.extend(self.old.whole(at));
        }
    }

    /// Adds a line, with the file's own line ending.
    pub fn put(&mut self, text: &[u8]) {
        self.end_line();
        self.bytes.extend([text, self.ending].concat());
    }

    /// Ends the last line, if it lacks an ending.
    pub fn end_line(&mut self) {
        if self.bytes.len() > self.old.bounds[0] && !self.bytes.ends_with(b"\n") {
            self.bytes.extend(if self.bytes.ends_with(b"\r") { b"\n" } else { self.ending });
        }
    }
}

/// A text file's content, or `None` if there is no such file.
pub fn read(path: &str) -> Result<Option<Vec<u8>>> {
    let attempt = || {
        let place = match Place::behind_links(Path::new(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            place => place?,
        };
        let Some(stat) = place.stat()? else { return Ok(None) };
        if stat.kind != FileKind::File {
            fail!("it is not a regular file");
        }
        let bytes = text::read_sized(place.open()?, stat.size, EDIT_LIMIT)?;
        require_editable(&bytes)?;
        Ok(Some(bytes))
    };
    attempt().doing(|| format!("Could not read {path}"))
}

/// Changes a text file, starting from what it holds once no other run is editing it. `revise` may
/// take that content through a cache.
pub fn edit(cx: &Context, path: &str, revise: Revise) -> Result<()> {
    let editing = || format!("Could not edit {path}");
    staged::edit(Path::new(path), NEW_FILE_MODE, &mut |old| {
        let content = old.unwrap_or_default();
        require_editable(content).doing(editing)?;
        cx.host.caches.host_may_have_changed();
        let new = revise(old)?.filter(|new| Some(&new[..]) != old);
        if let Some(new) = &new {
            require_lossless(content, new).doing(editing)?;
            cx.host.last_edit.set(Some((path.into(), new.len() as u64)));
        }
        Ok(new)
    })
}

/// Gives a text file this content, whatever it had.
pub fn save(path: &str, content: &[u8]) -> Result<()> {
    staged::edit(Path::new(path), NEW_FILE_MODE, &mut |_| Ok(Some(content.to_vec())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;

    #[test]
    fn keeping_every_line_keeps_every_byte() {
        chance::fuzz(&["\u{feff}a\r\n\r\nb", "a\n\nb\n", ""], |bytes| {
            let mut lines = Lines::default();
            lines.follow(0..0, bytes.to_vec());
            let some: Vec<usize> = (0..lines.count()).step_by(2).collect();
            assert_eq!(lines.edited(&some, &mut |at, draft| draft.keep(at)), bytes);
        });
    }

    #[test]
    fn following_a_change_finds_the_lines_that_are_there() {
        let mut chance = chance::Chance::new(1);
        let mut lines = Lines::default();
        for _ in 0..20_000 {
            let pieces =
                (0..chance.below(5)).map(|_| *chance.pick(&["a", "\n", "b\n", "\u{feff}"]));
            let text: String = pieces.collect();
            lines.follow(lines.gone_from(text.as_bytes()), text.clone().into());
            let expected = text.strip_prefix('\u{feff}').unwrap_or(&text).split_inclusive('\n');
            let found = (0..lines.count()).map(|at| lines.whole(at));
            assert!(found.eq(expected.map(str::as_bytes)), "{text:?}");
        }
    }
}
