//! An INI file: where its sections and settings are, and edits that leave the rest of it alone.
//!
//! An edit gives the file's new bytes. A document that is given new bytes parses only the lines
//! that differ.

use std::ops::Range;

use crate::base::text;
use crate::resource::Parsed;
use crate::types::shared::lines::{Index, Lines};

#[derive(Clone)]
pub struct Dialect {
    /// As it is written between a name and its value, such as ` = `.
    pub separator: String,
    pub section_prefix: String,
    pub section_suffix: String,
    pub indent_char: String,
    pub indent_width: Option<u16>,
}

/// What lines are filed under. Each starts with the name of their section, which is empty before
/// the first header.
#[derive(Clone, Copy)]
enum Key<'a> {
    Header(&'a [u8]),
    Setting(&'a [u8], &'a [u8]),
    /// A setting that is commented out.
    Example(&'a [u8], &'a [u8]),
    /// Any setting with so many blanks before it.
    Indented(&'a [u8], usize),
}

impl Key<'_> {
    fn bytes(self) -> Vec<u8> {
        let (kind, section, rest) = match self {
            Self::Header(section) => (b"h", section, &[][..]),
            Self::Setting(section, name) => (b"s", section, name),
            Self::Example(section, name) => (b"e", section, name),
            Self::Indented(section, width) => (b"i", section, &width.to_ne_bytes()[..]),
        };
        [kind, &section.len().to_ne_bytes()[..], section, rest].concat()
    }
}

pub struct Document {
    dialect: Dialect,
    lines: Lines,
    index: Index,
    /// The line of each, in order.
    headers: Vec<usize>,
    /// No setting is indented further.
    widest_indent: usize,
}

impl Dialect {
    fn header<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        line.trim_ascii()
            .strip_prefix(self.section_prefix.as_bytes())?
            .strip_suffix(self.section_suffix.as_bytes())
    }

    /// The name at the start of the text, and the value at its end.
    fn split<'a>(&self, text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let mark = self.separator.trim().as_bytes();
        if self.separator.is_empty() {
            return (!text.is_empty()).then(|| (text.trim_ascii_end(), &text[..0]));
        }
        let is_mark_at = |at: &usize| {
            if mark.is_empty() {
                text[*at].is_ascii_whitespace()
            } else {
                text[*at..].starts_with(mark)
            }
        };
        let at = (1..text.len()).find(is_mark_at)?;
        Some((text[..at].trim_ascii_end(), text[at + mark.len()..].trim_ascii_start()))
    }

    /// [`Self::split`], unless the text is a comment.
    fn setting<'a>(&self, text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        self.split(text).filter(|_| !text.first().is_some_and(is_comment_mark))
    }

    fn commented_name<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let text = line.trim_ascii_start();
        let marks = text.iter().take_while(|byte| is_comment_mark(byte)).count();
        if marks == 0 {
            return None;
        }
        self.split(text[marks..].trim_ascii_start()).map(|(name, _)| name)
    }
}

fn is_comment_mark(byte: &u8) -> bool {
    matches!(byte, b'#' | b';')
}

impl Parsed for Document {
    fn is_of(&self, content: &[u8]) -> bool {
        text::is_same(self.lines.bytes(), content)
    }
}

impl Document {
    pub fn empty(dialect: &Dialect) -> Self {
        let (lines, index, headers) = Default::default();
        Self { dialect: dialect.clone(), lines, index, headers, widest_indent: 0 }
    }

    /// The same file with other content.
    pub fn holding(mut self, content: Vec<u8>) -> Self {
        let gone = self.lines.gone_from(&content);
        // The lines up to the next header are in another section if a header came or went.
        let (section, tail) = (self.section_above(gone.end), gone.end..self.next_header(gone.end));
        let end = self.lines.follow(gone.clone(), content);
        self.refile(gone, end);
        if self.section_above(end) != section {
            self.refile(end..end + tail.len(), end + tail.len());
        }
        self
    }

    /// Has the index follow a change.
    fn refile(&mut self, gone: Range<usize>, end: usize) {
        let added = self.index.follow(gone.clone(), end, self.lines.count());
        let later = self.headers.split_off(self.headers_above(gone.end));
        self.headers.truncate(self.headers_above(added.start));
        let mut section = self.section_above(added.start);
        for at in added.clone() {
            let line = self.lines.text(at);
            let text = line.trim_ascii_start();
            let mut add = |key: Key| self.index.add(at, &key.bytes());
            if let Some(name) = self.dialect.header(line) {
                self.headers.push(at);
                add(Key::Header(name));
                section = name.to_vec();
            } else if let Some(name) = self.dialect.commented_name(line) {
                add(Key::Example(&section, name));
            } else if let Some((name, _)) = self.dialect.setting(text) {
                let indent = line.len() - text.len();
                add(Key::Setting(&section, name));
                add(Key::Indented(&section, indent));
                self.widest_indent = self.widest_indent.max(indent);
            }
        }
        let moved = later.into_iter().map(|at| at - gone.end + end);
        self.headers.extend(moved.skip_while(|at| added.contains(at)));
    }

    fn headers_above(&self, line: usize) -> usize {
        self.headers.partition_point(|at| *at < line)
    }

    fn section_above(&self, line: usize) -> Vec<u8> {
        let header = self.headers[..self.headers_above(line)].last();
        header.and_then(|at| self.dialect.header(self.lines.text(*at))).unwrap_or_default().to_vec()
    }

    /// From this line on, or else the end of the file.
    fn next_header(&self, line: usize) -> usize {
        self.headers.get(self.headers_above(line)).map_or(self.lines.count(), |at| *at)
    }

    fn find(&self, key: Key) -> Vec<usize> {
        self.index.in_order(&key.bytes())
    }

    /// The lines from a header up to the next.
    fn part(&self, header: usize) -> Range<usize> {
        header..self.next_header(header + 1)
    }

    pub fn has_section(&self, section: &str) -> bool {
        section.is_empty() || !self.headers_of(section).is_empty()
    }

    /// The least that a setting of the section has.
    fn indent(&self, section: &str) -> Option<usize> {
        let key = |width| Key::Indented(section.as_bytes(), width).bytes();
        (0..=self.widest_indent).find(|width| self.index.each(&key(*width)).next().is_some())
    }

    pub fn has_settings(&self, section: &str) -> bool {
        self.indent(section).is_some()
    }

    fn places(&self, section: &str, name: &str) -> Vec<usize> {
        self.find(Key::Setting(section.as_bytes(), name.as_bytes()))
    }

    /// A setting's line, parted where its value starts.
    fn parted(&self, at: usize) -> (&[u8], &[u8]) {
        let line = self.lines.text(at);
        let value = self.dialect.setting(line.trim_ascii_start()).map_or(0, |(_, it)| it.len());
        line.split_at(line.len() - value)
    }

    /// One for each line that sets it.
    pub fn values(&self, section: &str, name: &str) -> impl Iterator<Item = &[u8]> {
        self.places(section, name).into_iter().map(|at| self.parted(at).1)
    }

    /// The content with some lines dropped, and others put before the given lines.
    fn spliced(&self, dropped: &[usize], added: &[(usize, Vec<u8>)]) -> Vec<u8> {
        let mut touched = dropped.to_vec();
        touched.extend(added.iter().map(|(before, _)| *before));
        self.lines.edited(&touched, &mut |at, draft| {
            added.iter().filter(|(before, _)| *before == at).for_each(|(_, line)| draft.put(line));
            if !dropped.contains(&at) {
                draft.keep(at);
            }
            draft.end_line();
        })
    }

    /// The content with a line for each value. A single value goes on every line that has the
    /// setting now. `None` if they would not be read back as given.
    pub fn with(
        &self,
        dialect: &Dialect,
        section: &str,
        name: &str,
        values: &[&[u8]],
    ) -> Option<Vec<u8>> {
        let places = self.places(section, name);
        let header = self.find(Key::Header(section.as_bytes())).pop();
        let mut added = Vec::new();
        if places.is_empty() {
            let (before, lines) = self.new_lines(dialect, header, section, name, values);
            added.extend(lines.into_iter().map(|line| (before, line)));
        }
        let kept = if values.len() == 1 { 0 } else { places.len().saturating_sub(1) };
        for &at in &places[kept..] {
            added.extend(values.iter().map(|value| (at, [self.parted(at).0, value].concat())));
        }

        let mut excerpt = vec![header.map_or(&[][..], |at| self.lines.text(at))];
        excerpt.extend(added.iter().map(|(_, line)| &line[..]));
        let made = Self::empty(dialect).holding(excerpt.join(&b'\n'));
        let found: Vec<&[u8]> = made.values(section, name).map(<[u8]>::trim_ascii).collect();
        let wanted: Vec<&[u8]> = values.iter().map(|value| value.trim_ascii()).collect();
        (made.has_section(section) && found.ends_with(&wanted))
            .then(|| self.spliced(&places, &added))
    }

    /// The lines for a setting that is not there, and the line that they go before. `header` is the
    /// last of its section.
    fn new_lines(
        &self,
        dialect: &Dialect,
        header: Option<usize>,
        section: &str,
        name: &str,
        values: &[&[u8]],
    ) -> (usize, Vec<Vec<u8>>) {
        let width = dialect.indent_width.map(usize::from).or(self.indent(section)).unwrap_or(0);
        let start = [&dialect.indent_char.repeat(width), name, &dialect.separator].concat();
        let mut added: Vec<Vec<u8>> =
            values.iter().map(|value| [start.as_bytes(), value].concat()).collect();
        let part = match header {
            Some(header) => self.part(header),
            None if section.is_empty() => 0..self.next_header(0),
            None => {
                added.insert(
                    0,
                    [&dialect.section_prefix, section, &dialect.section_suffix].concat().into(),
                );
                if self.lines.count() > 0 {
                    added.insert(0, Vec::new());
                }
                return (self.lines.count(), added);
            }
        };
        if part.is_empty() && self.lines.count() > 0 {
            added.push(Vec::new());
        }
        let examples = self.find(Key::Example(section.as_bytes(), name.as_bytes()));
        let example = examples.into_iter().find(|at| part.contains(at));
        let last = || part.clone().rfind(|at| !self.lines.text(*at).trim_ascii().is_empty());
        (example.or_else(last).map_or(part.start, |at| at + 1), added)
    }

    /// The content without a setting. If at most empty lines are left in its section,
    /// `drops_header` is told whether there are any, and says whether the header goes too.
    pub fn without(
        &self,
        section: &str,
        name: &str,
        drops_header: &dyn Fn(bool) -> bool,
    ) -> Vec<u8> {
        let mut dropped = self.places(section, name);
        for header in self.headers_of(section) {
            let part = self.part(header);
            let left = || part.clone().skip(1).filter(|at| !dropped.contains(at));
            if dropped.iter().any(|at| part.contains(at))
                && left().all(|at| self.lines.text(at).is_empty())
                && drops_header(left().next().is_some())
            {
                dropped.push(part.start);
            }
        }
        self.spliced(&dropped, &[])
    }

    pub fn without_header(&self, section: &str) -> Vec<u8> {
        self.spliced(&self.headers_of(section), &[])
    }

    fn headers_of(&self, section: &str) -> Vec<usize> {
        if section.is_empty() { Vec::new() } else { self.find(Key::Header(section.as_bytes())) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;

    fn dialect(separator: &str) -> Dialect {
        Dialect {
            separator: separator.into(),
            section_prefix: "[".into(),
            section_suffix: "]".into(),
            indent_char: " ".into(),
            indent_width: None,
        }
    }

    fn document(bytes: &[u8], separator: &str) -> Document {
        Document::empty(&dialect(separator)).holding(bytes.to_vec())
    }

    #[test]
    fn a_setting_goes_where_a_reader_would_look_for_it() {
        for (old, section, new) in [
            ("", "s", "[s]\nk = v\n"),
            ("[s]\n", "", "k = v\n\n[s]\n"),
            ("a=1", "s", "a=1\n\n[s]\nk = v\n"),
            ("[s]\n  a=1\n\n[t]\n", "s", "[s]\n  a=1\n  k = v\n\n[t]\n"),
            ("[s]\n;; k=0\na=1\n", "s", "[s]\n;; k=0\nk = v\na=1\n"),
            ("\u{feff}[s]\r\n\tk\t=0\r\n", "s", "\u{feff}[s]\r\n\tk\t=v\r\n"),
            ("[s]\nk=0\n[t]\nk=0\n[s]\na=1\n", "s", "[s]\nk=v\n[t]\nk=0\n[s]\na=1\n"),
        ] {
            let made = document(old.as_bytes(), " = ").with(&dialect(" = "), section, "k", &[b"v"]);
            assert_eq!(String::from_utf8(made.unwrap()).unwrap(), new);
        }
    }

    #[test]
    fn a_document_that_followed_changes_is_as_one_read_afresh() {
        let choices =
            ["[s]\n", "[t]\n", "[]\n", "k=1\n", " k=2\n", "  a=3\n", "#k=4\n", "\n", "a=5"];
        let (dialect, mut chance) = (dialect("="), chance::Chance::new(1));
        let (mut followed, mut lines) = (Document::empty(&dialect), Vec::new());
        for _ in 0..5000 {
            let start = chance.below(lines.len() + 1);
            let end = lines.len().min(start + chance.below(2 + lines.len() / 6));
            lines.splice(start..end, (0..chance.below(3)).map(|_| *chance.pick(&choices)));
            let text = lines.concat();
            followed = followed.holding(text.clone().into());
            for section in ["", "s", "t"] {
                let answers = |it: &Document| {
                    let values: Vec<_> = it.values(section, "a").map(Vec::from).collect();
                    let with = it.with(&dialect, section, "k", &[b"v"]);
                    (values, with, it.without(section, "k", &|_| true), it.has_settings(section))
                };
                assert_eq!(answers(&followed), answers(&document(text.as_bytes(), "=")), "{text}");
            }
        }
    }

    #[test]
    fn what_is_set_is_read_back_and_the_rest_stays() {
        chance::fuzz(
            &["top=1\n[s]\n ; k = 1\n a = b\n\n[t]\nk = 2\n", "[s]\r\nk 1\r\na\t2\r\n[s]\r\nk=3"],
            |bytes| {
                for separator in [" = ", " ", ":"] {
                    let old = document(bytes, separator);
                    let set = document(
                        &old.with(&dialect(separator), "s", "k", &[b"x", b"y"]).unwrap(),
                        separator,
                    );
                    assert!(set.values("s", "k").eq([b"x", b"y"]));
                    let removed = document(&set.without("s", "k", &|_| true), separator);
                    assert_eq!(removed.values("s", "k").count(), 0);
                    assert_eq!(removed.values("s", "a").count(), old.values("s", "a").count());
                    assert_eq!(removed.values("t", "k").count(), old.values("t", "k").count());
                }
            },
        );
    }
}
