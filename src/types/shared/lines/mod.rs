//! A text file as lines, kept byte for byte so that an edit touches only the lines that it means
//! to.

mod editable;

use std::io::ErrorKind;
use std::path::Path;

pub use self::editable::{require_editable, require_lossless};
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

impl Lines {
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut bounds =
            vec![if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }];
        bounds.extend((1..).zip(&bytes).filter(|(_, byte)| **byte == b'\n').map(|(next, _)| next));
        if bounds.last() != Some(&bytes.len()) {
            bounds.push(bytes.len());
        }
        Self { bytes, bounds }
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

    /// The content with each line replaced by what `edit` makes of it. `edit` is called once more,
    /// with [`Self::count`], for the end of the file.
    pub fn edited(&self, edit: &mut dyn FnMut(usize, &mut Draft)) -> Vec<u8> {
        let is_dos =
            if self.count() > 0 { self.whole(0) } else { crate::sys::LINE_END }.ends_with(b"\r\n");
        let mut draft = Draft {
            old: self,
            bytes: self.bytes[..self.bounds[0]].to_vec(),
            ending: if is_dos { b"\r\n" } else { b"\n" },
        };
        for at in 0..=self.count() {
            edit(at, &mut draft);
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
        let bytes = text::read_limited(place.open()?, EDIT_LIMIT)?;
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
            assert_eq!(Lines::new(bytes.to_vec()).edited(&mut |at, draft| draft.keep(at)), bytes);
        });
    }
}
