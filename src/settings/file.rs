//! The syntax of puppet.conf: reading it into assignments, and changing one of them while every
//! other line stays as its author wrote it.

use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::base::text::{self, MIB};
use crate::sys;

/// In these a `#` may be part of the value.
const FREE_TEXT: [&str; 5] = [
    "prerun_command",
    "postrun_command",
    "http_proxy_password",
    "http_extra_headers",
    "http_user_agent",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub section: String,
    pub name: String,
    pub value: String,
    /// From a `{mode = 644}` suffix.
    pub mode: Option<u32>,
    pub line: usize,
}

/// A missing file is an empty one.
pub fn read(path: &Path) -> Result<String> {
    let bytes = sys::read_optional(path, MIB)?.unwrap_or_default();
    text::decode(&bytes).map(str::to_owned).doing(|| format!("Could not read {}", path.display()))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn section_heading(line: &str) -> Option<&str> {
    let (name, rest) = line.trim().strip_prefix('[')?.split_once(']')?;
    (is_word(name.trim()) && is_blank(rest)).then_some(name.trim())
}

fn is_blank(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|first| "#;".contains(first))
}

pub fn parse(text: &str) -> Result<Vec<Assignment>> {
    let mut section = "main";
    let mut assignments = Vec::new();
    for (line, content) in (1..).zip(text.lines()).filter(|(_, content)| !is_blank(content)) {
        if content.trim_end().contains('\r') {
            fail!(
                "line {line} holds a bare carriage return; save the file with LF or CRLF line ends"
            );
        } else if let Some(name) = section_heading(content) {
            section = name;
        } else if let Some((name, value)) =
            content.split_once('=').filter(|(name, _)| is_word(name.trim()))
        {
            let name = name.trim();
            let value = if FREE_TEXT.contains(&name) { value } else { without_comment(value) };
            let (value, mode) =
                split_file_options(value.trim()).doing(|| format!("line {line}"))?;
            assignments.push(Assignment {
                section: section.into(),
                name: name.into(),
                value: unquoted(value).into(),
                mode,
                line,
            });
        } else {
            fail!("line {line} is not a [section], a 'name = value' or a # comment");
        }
    }
    Ok(assignments)
}

fn without_comment(value: &str) -> &str {
    let mut quoted_end = 0;
    if let Some(rest) = value.trim_start().strip_prefix(['"', '\''])
        && let Some(length) = rest.find(['"', '\''])
    {
        quoted_end = value.len() - rest.len() + length;
    }
    for (at, _) in value.match_indices(['#', ';']) {
        if at > quoted_end && value[..at].ends_with(char::is_whitespace) {
            return &value[..at];
        }
    }
    value
}

fn unquoted(value: &str) -> &str {
    let inside = |quote: char| {
        value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote))
    };
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}

/// Splits off `{owner = service, mode = 644}`.
fn split_file_options(value: &str) -> Result<(&str, Option<u32>)> {
    let suffix = value.strip_suffix('}').and_then(|rest| rest.rsplit_once('{'));
    let Some((path, options)) =
        suffix.filter(|(path, options)| !path.ends_with('$') && options.contains('='))
    else {
        return Ok((value, None));
    };
    let mut mode = None;
    for option in options.split(',') {
        match option
            .split_once('=')
            .map(|(name, value)| (name.trim(), u32::from_str_radix(value.trim(), 8)))
        {
            Some(("owner" | "group", _)) => {}
            Some(("mode", Ok(bits @ 0..=0o7777))) => mode = Some(bits),
            _ => fail!("'{}' is not owner = NAME, group = NAME or mode = OCTAL", option.trim()),
        }
    }
    Ok((path.trim_end(), mode))
}

/// The text with one setting set, or removed if `value` is `None`. Every other line stays as it is.
pub fn edit(text: &str, section: &str, name: &str, value: Option<&str>) -> Result<String> {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let in_section: Vec<_> = parse(text)?.into_iter().filter(|it| it.section == section).collect();
    let existing: Vec<_> =
        in_section.iter().filter(|it| it.name == name).map(|it| it.line - 1).collect();
    let heading = lines.iter().position(|line| section_heading(line) == Some(section));
    let indent: String = match existing.first() {
        Some(&at) => lines[at].chars().take_while(|c| c.is_whitespace()).collect(),
        None => String::new(),
    };
    for &at in existing.iter().rev() {
        lines.remove(at);
    }
    if let Some(value) = value {
        let reads_back_whole =
            FREE_TEXT.contains(&name) || without_comment(&format!(" {value}")).len() > value.len();
        let quote = if reads_back_whole { "" } else { "\"" };
        let line = format!("{indent}{name} = {quote}{value}{quote}");
        if line.contains(['\n', '\r']) {
            fail!("a value cannot hold a line break");
        }
        let after_section = in_section.last().map(|it| it.line);
        let after_heading = heading.map(|at| at + 1);
        match existing.first().copied().or(after_section).or(after_heading) {
            Some(at) => lines.insert(at, line),
            None => lines.extend([format!("[{section}]"), line]),
        }
    }
    Ok(lines.iter().flat_map(|line| [line, ending]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value_of(line: &str) -> (String, Option<u32>) {
        let assignment = parse(line).unwrap().remove(0);
        (assignment.value, assignment.mode)
    }

    #[test]
    fn values_lose_quotes_comments_and_file_options() {
        assert_eq!(value_of("\tserver\t=  a.test  # main\r\n"), ("a.test".into(), None));
        assert_eq!(value_of("ssldir = \"/a #b\" # quoted"), ("/a #b".into(), None));
        assert_eq!(
            value_of("lastrunfile = ${vardir}/x {owner = service, mode = 644}"),
            ("${vardir}/x".into(), Some(0o644))
        );
        assert_eq!(value_of("statedir = ${vardir}").0, "${vardir}");
        assert_eq!(value_of("prerun_command = echo \"a\" # b").0, "echo \"a\" # b");
    }

    #[test]
    fn a_bad_line_is_named() {
        assert!(parse("[main]\n\nserver a").unwrap_err().to_string().starts_with("line 3 "));
    }

    #[test]
    fn editing_touches_one_line() {
        let text = "# top\n[main]\n  a = 1\n\n[agent]\n";
        assert_eq!(
            edit(text, "main", "a", Some("2")).unwrap(),
            "# top\n[main]\n  a = 2\n\n[agent]\n"
        );
        assert_eq!(
            edit(text, "main", "b", Some("2")).unwrap(),
            "# top\n[main]\n  a = 1\nb = 2\n\n[agent]\n"
        );
        assert_eq!(edit(text, "agent", "a", Some("2")).unwrap(), format!("{text}a = 2\n"));
        assert_eq!(edit(text, "user", "a", Some("2")).unwrap(), format!("{text}[user]\na = 2\n"));
        assert_eq!(edit(text, "main", "a", None).unwrap(), "# top\n[main]\n\n[agent]\n");
    }

    #[test]
    fn fuzz_parse_and_edit() {
        let sample = "[main]\n a = \"b #c\" # d\nlastrunfile = ${x}/y {owner = a, mode = \
                      644}\n[agent] ; e\nprerun_command = 'f'\n";
        crate::base::chance::fuzz_text(&[sample], |text| {
            drop(edit(text, "agent", "a", Some("1")).map(|edited| parse(&edited)))
        });
    }
}
