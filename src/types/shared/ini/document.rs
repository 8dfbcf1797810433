//! An INI file: where its sections and settings are, and edits that leave the rest of it alone.
//!
//! A document never changes: an edit gives the file's new bytes.

use std::collections::HashMap;
use std::ops::Range;

use crate::resource::Parsed;
use crate::types::shared::lines::Lines;

pub struct Dialect {
    /// As it is written between a name and its value, such as ` = `.
    pub separator: String,
    pub section_prefix: String,
    pub section_suffix: String,
    pub indent_char: String,
    pub indent_width: Option<u16>,
}

#[derive(Default)]
struct Section {
    /// The lines of each part that has this name, its header included.
    parts: Vec<Range<usize>>,
    /// For each setting, its lines and where the value starts on each.
    settings: HashMap<Vec<u8>, Vec<(usize, usize)>>,
    indent: Option<usize>,
}

pub struct Document {
    lines: Lines,
    /// The settings before the first header are the section with no name.
    sections: HashMap<Vec<u8>, Section>,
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

    fn commented_name<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let text = line.trim_ascii_start();
        let marks = text.iter().take_while(|byte| is_comment_mark(byte)).count();
        self.split(text[marks..].trim_ascii_start()).filter(|_| marks > 0).map(|(name, _)| name)
    }
}

fn is_comment_mark(byte: &u8) -> bool {
    matches!(byte, b'#' | b';')
}

impl Parsed for Document {
    fn is_of(&self, content: &[u8]) -> bool {
        self.lines.bytes() == content
    }
}

impl Document {
    pub fn parse(lines: Lines, dialect: &Dialect) -> Self {
        let mut sections: HashMap<Vec<u8>, Section> = HashMap::new();
        let (mut section, mut start) = (sections.entry(Vec::new()).or_default(), 0);
        for at in 0..lines.count() {
            let line = lines.text(at);
            let text = line.trim_ascii_start();
            if let Some(name) = dialect.header(line) {
                section.parts.push(start..at);
                (section, start) = (sections.entry(name.to_vec()).or_default(), at);
            } else if let Some((name, value)) =
                dialect.split(text).filter(|_| !text.first().is_some_and(is_comment_mark))
            {
                section
                    .settings
                    .entry(name.to_vec())
                    .or_default()
                    .push((at, line.len() - value.len()));
                let indent = line.len() - text.len();
                section.indent = Some(section.indent.map_or(indent, |least| least.min(indent)));
            }
        }
        section.parts.push(start..lines.count());
        Self { lines, sections }
    }

    pub fn has_section(&self, section: &str) -> bool {
        self.sections.contains_key(section.as_bytes())
    }

    pub fn has_settings(&self, section: &str) -> bool {
        self.sections.get(section.as_bytes()).is_some_and(|section| !section.settings.is_empty())
    }

    fn places(&self, section: &str, name: &str) -> &[(usize, usize)] {
        let places = self
            .sections
            .get(section.as_bytes())
            .and_then(|section| section.settings.get(name.as_bytes()));
        places.map_or(&[], Vec::as_slice)
    }

    /// One for each line that sets it.
    pub fn values(&self, section: &str, name: &str) -> impl Iterator<Item = &[u8]> {
        self.places(section, name).iter().map(|&(at, start)| &self.lines.text(at)[start..])
    }

    /// The content with some lines dropped, and others put before the given lines.
    fn spliced(&self, dropped: &[usize], added: &[(usize, Vec<u8>)]) -> Vec<u8> {
        self.lines.edited(&mut |at, draft| {
            added.iter().filter(|(before, _)| *before == at).for_each(|(_, line)| draft.put(line));
            if !dropped.contains(&at) {
                draft.keep(at);
            }
            draft.end_line();
        })
    }

    /// The content with a line for each value. A single value goes on every line that has the
    /// setting now.
    pub fn with(&self, dialect: &Dialect, section: &str, name: &str, values: &[&[u8]]) -> Vec<u8> {
        let places = self.places(section, name);
        if !places.is_empty() {
            let kept = if values.len() == 1 { places } else { &places[places.len() - 1..] };
            let lines = |&(at, start): &(usize, usize)| {
                values
                    .iter()
                    .map(move |value| (at, [&self.lines.text(at)[..start], value].concat()))
            };
            let dropped: Vec<usize> = places.iter().map(|(at, _)| *at).collect();
            return self.spliced(&dropped, &kept.iter().flat_map(lines).collect::<Vec<_>>());
        }
        let known = self.sections.get(section.as_bytes());
        let width =
            dialect.indent_width.map(usize::from).or(known.and_then(|it| it.indent)).unwrap_or(0);
        let start = [&dialect.indent_char.repeat(width), name, &dialect.separator].concat();
        let mut added: Vec<Vec<u8>> =
            values.iter().map(|value| [start.as_bytes(), value].concat()).collect();
        let before = match known.and_then(|known| known.parts.last()) {
            Some(part) => {
                if part.is_empty() && self.lines.count() > 0 {
                    added.push(Vec::new());
                }
                let example = part.clone().find(|at| {
                    dialect.commented_name(self.lines.text(*at)) == Some(name.as_bytes())
                });
                let last =
                    || part.clone().rfind(|at| !self.lines.text(*at).trim_ascii().is_empty());
                example.or_else(last).map_or(part.start, |at| at + 1)
            }
            None => {
                added.insert(
                    0,
                    [&dialect.section_prefix, section, &dialect.section_suffix].concat().into(),
                );
                if self.lines.count() > 0 {
                    added.insert(0, Vec::new());
                }
                self.lines.count()
            }
        };
        self.spliced(&[], &added.into_iter().map(|line| (before, line)).collect::<Vec<_>>())
    }

    /// The content without a setting. If at most empty lines are left in its section,
    /// `drops_header` is told whether there are any, and says whether the header goes too.
    pub fn without(
        &self,
        section: &str,
        name: &str,
        drops_header: &dyn Fn(bool) -> bool,
    ) -> Vec<u8> {
        let mut dropped: Vec<usize> =
            self.places(section, name).iter().map(|(at, _)| *at).collect();
        for part in self.headed_parts(section) {
            let left = || part.clone().skip(1).filter(|at| !dropped.contains(at));
            if left().count() + 1 < part.len()
                && left().all(|at| self.lines.text(at).is_empty())
                && drops_header(left().next().is_some())
            {
                dropped.push(part.start);
            }
        }
        self.spliced(&dropped, &[])
    }

    pub fn without_header(&self, section: &str) -> Vec<u8> {
        self.spliced(
            &self.headed_parts(section).iter().map(|part| part.start).collect::<Vec<_>>(),
            &[],
        )
    }

    fn headed_parts(&self, section: &str) -> &[Range<usize>] {
        self.sections
            .get(section.as_bytes())
            .filter(|_| !section.is_empty())
            .map_or(&[], |section| &section.parts)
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
        Document::parse(Lines::new(bytes.to_vec()), &dialect(separator))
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
            assert_eq!(String::from_utf8(made).unwrap(), new);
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
                        &old.with(&dialect(separator), "s", "k", &[b"x", b"y"]),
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
