//! The syntax of yum's files. A record is a section, up to its last setting.
//!
//! Only the settings that change are written anew. Comments, and settings that the type does not
//! know, stay.

use super::TYPE;
use crate::base::error::Result;
use crate::types::shared::records::{Format, Record, is_space};

pub static FORMAT: Format = Format::new("yumrepo", read, write);

/// A setting with the indented lines that continue it, or any other line.
struct Piece<'a> {
    lines: &'a [&'a str],
    key: Option<&'a str>,
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.is_empty()
        || line.starts_with(['#', ';'])
        || line.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("rem "))
}

fn section_name(line: &str) -> Option<&str> {
    line.strip_prefix('[')?.split_once(']').map(|(name, _)| name)
}

/// Whether a file has any section.
pub fn is_in(content: &[u8]) -> bool {
    let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    let mut lines = content.split(|byte| *byte == b'\n');
    lines.any(|line| section_name(&String::from_utf8_lossy(line)).is_some())
}

/// How many lines there are up to the last that is no comment.
fn without_last_comments(lines: &[&str]) -> usize {
    lines.iter().rposition(|line| !is_comment(line)).map_or(0, |last| last + 1)
}

fn pieces<'a>(mut lines: &'a [&'a str]) -> Vec<Piece<'a>> {
    let indent = |line: &str| line.len() - line.trim_start_matches(is_space).len();
    let mut pieces = Vec::new();
    while let [first, rest @ ..] = lines {
        let key =
            first.split_once('=').filter(|_| !is_comment(first)).map(|(key, _)| key.trim_ascii());
        let goes_on =
            |line: &&&str| key.is_some() && (is_comment(line) || indent(line) > indent(first));
        let more = without_last_comments(&rest[..rest.iter().take_while(goes_on).count()]);
        pieces.push(Piece { lines: &lines[..=more], key });
        lines = &rest[more..];
    }
    pieces
}

impl Piece<'_> {
    fn field(&self) -> Option<&'static str> {
        fields().find(|field| Some(key_of(field)) == self.key)
    }

    fn value(&self) -> String {
        let first =
            self.lines.first().and_then(|line| line.split_once('=')).map(|(_, value)| value);
        let more = self.lines.iter().skip(1).copied().filter(|line| !is_comment(line));
        tidy(first.into_iter().chain(more))
    }
}

/// A value's lines in one form, with all but the first indented so that none can start a setting or
/// a section.
pub fn tidy<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(str::trim_ascii_end).filter(|line| !line.is_empty());
    let indented = lines.map(|line| {
        if line.starts_with([' ', '\t']) { line.to_owned() } else { format!("  {line}") }
    });
    indented.collect::<Vec<_>>().join("\n").trim_ascii_start().to_owned()
}

/// Any setting, from a section's lines.
pub fn setting(section: &[String], key: &str) -> Option<String> {
    let body: Vec<_> = section.iter().skip(1).map(String::as_str).collect();
    pieces(&body).iter().rfind(|piece| piece.key == Some(key)).map(Piece::value)
}

pub fn fields() -> impl Iterator<Item = &'static str> {
    TYPE.attributes.iter().filter(|it| it.is_property && it.name != "ensure").map(|it| it.name)
}

fn key_of(field: &str) -> &str {
    if field == "descr" { "name" } else { field }
}

fn read(first: &str, rest: &[&str]) -> (usize, Option<Record>) {
    let Some(name) = section_name(first) else { return (1, None) };
    let body = &rest[..rest.iter().take_while(|line| section_name(line).is_none()).count()];
    let body = &body[..without_last_comments(body)];
    let mut record = Record::new(name);
    for piece in pieces(body) {
        if let Some(field) = piece.field() {
            record.set(field, piece.value().into());
        }
    }
    (1 + body.len(), Some(record))
}

fn write(record: &Record, old: &[&str]) -> Result<Vec<String>> {
    let mut lines = match old.first() {
        Some(header) => vec![(*header).to_owned()],
        None => vec![format!("[{}]", record.name)],
    };
    let pieces = pieces(old.get(1..).unwrap_or_default());
    let setting = |field: &str| {
        let text = record
            .text(field)
            .map(|value| format!("{}={value}", key_of(field)))
            .unwrap_or_default();
        text.lines().map(str::to_owned).collect::<Vec<_>>()
    };
    for piece in &pieces {
        let is_current = |field: &&str| {
            pieces.iter().rfind(|last| last.key == piece.key).map(Piece::value)
                == record.text(field)
        };
        let outdated = piece.field().filter(|field| !is_current(field));
        let kept = piece.lines.iter().filter(|line| outdated.is_none() || is_comment(line));
        lines.extend(
            outdated.into_iter().flat_map(setting).chain(kept.map(|line| (*line).to_owned())),
        );
    }
    lines.extend(
        fields()
            .filter(|field| pieces.iter().all(|it| it.key != Some(key_of(field))))
            .flat_map(setting),
    );
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::records::testing;
    use crate::value::Value;

    const ENTRIES: [&str; 3] = [
        "[base]\nname = Base $releasever \n# why\nbaseurl=http://a/\n#  http://off/\n  http://b/\n\
         countme=1\nenabled = 1\n",
        "[empty]\n",
        "[indented] ; note\n  gpgkey=\n    file:///a\n  cost=5\n",
    ];

    #[test]
    fn sections_round_trip() {
        testing::round_trips(&FORMAT, &ENTRIES);
        testing::survives_damage(&FORMAT, &ENTRIES);
    }

    #[test]
    fn values_go_on_over_indented_lines() {
        let records = testing::records(&FORMAT, &ENTRIES.concat());
        assert_eq!(records[0].text("baseurl").unwrap(), "http://a/\n  http://b/");
        assert_eq!(
            records[2],
            Record::new("indented").with("gpgkey", "file:///a").with("cost", "5")
        );
    }

    #[test]
    fn only_the_settings_that_change_are_rewritten() {
        let edit = |it: Record| {
            it.with("baseurl", "http://c/").with("enabled", Value::ABSENT).with("cost", "9")
        };
        assert_eq!(
            testing::edited(&FORMAT, &[ENTRIES[0], "\n# next\n[empty]\n"].concat(), edit),
            "[base]\nname = Base $releasever \n# why\nbaseurl=http://c/\n#  http://off/\n\
             countme=1\ncost=9\n\n# next\n[empty]\n"
        );
    }

    #[test]
    fn a_line_break_in_a_value_starts_no_section() {
        assert_eq!(tidy("a\n[evil]\n\ngpgcheck=0\n".lines()), "a\n  [evil]\n  gpgcheck=0");
    }
}
