//! `onlyif`: a question about the nodes that one path matches.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::list;
use super::printed::Node;
use super::words::Words;
use crate::base::error::{Error, Result, error, fail};
use crate::base::pattern::Pattern;

pub struct Condition {
    pub path: String,
    test: Test,
}

enum Test {
    Compare(Comparator, String),
    Matches(Box<Pattern>),
    Size(Comparator, usize),
    Includes { part: Part, item: String, is_wanted: bool },
    Equals { part: Part, items: Vec<Vec<u8>>, is_wanted: bool },
}

/// What is taken from each node.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Path,
    Value,
}

/// The outcomes that pass.
type Comparator = &'static [Ordering];

const EQUAL: Comparator = &[Equal];
const UNEQUAL: Comparator = &[Less, Greater];
const COMPARATORS: [(&str, Comparator); 6] = [
    ("==", EQUAL),
    ("!=", UNEQUAL),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

/// As in the module, only the first command counts.
pub fn parse(lines: &[String], context: &str) -> Result<Option<Condition>> {
    let Some(mut words) = lines.iter().find_map(|line| Words::of(line)) else { return Ok(None) };
    let part = match words.command {
        "get" => None,
        "match" => Some(Part::Path),
        "values" => Some(Part::Value),
        other => return Err(unknown(other, "at the start of onlyif; write get, match or values")),
    };
    let path = words.path(context)?;
    let test = match part {
        Some(part) => clause(part, words.rest())?,
        None if words.one_of(&[("=~", ())]).is_some() => {
            Test::Matches(Box::new(Pattern::new(&words.string()?)?))
        }
        None => Test::Compare(comparator(&mut words)?, words.string()?),
    };
    Ok(Some(Condition { path, test }))
}

/// The module lets any of its commands stand anywhere, and gives those out of place no effect.
fn unknown(command: &str, place: &str) -> Error {
    Error::unsupported(format_args!("the command '{command}' {place}"))
}

fn comparator(words: &mut Words) -> Result<Comparator> {
    let command = words.command;
    words.one_of(&COMPARATORS).ok_or_else(|| error!("invalid comparator for command {command}"))
}

fn clause(part: Part, text: &str) -> Result<Test> {
    let Some(mut words) = Words::of(text) else { fail!("onlyif has no test after its path") };
    Ok(match words.command {
        "size" if part == Part::Path => Test::Size(comparator(&mut words)?, words.number()),
        // The module has no such test, and takes it as false.
        "size" => Test::Size(&[], 0),
        verb @ ("include" | "not_include") => {
            Test::Includes { part, item: words.string()?, is_wanted: verb == "include" }
        }
        verb @ ("==" | "!=") => {
            let Some(items) = list::parse(words.rest()) else {
                fail!("Invalid array in command: {text}; write it as ['one', 'two']")
            };
            Test::Equals { part, items, is_wanted: verb == "==" }
        }
        other => return Err(unknown(other, "after the path of onlyif")),
    })
}

impl Condition {
    /// Whether it is a `get`, for which anything but one node is the empty string.
    pub fn wants_one_node(&self) -> bool {
        matches!(self.test, Test::Compare(..) | Test::Matches(_))
    }

    pub fn holds(&self, nodes: &[Node]) -> Result<bool> {
        let value = match nodes {
            [only] => only.value.as_deref().unwrap_or_default(),
            _ => b"",
        };
        let parts = |part: Part| {
            nodes.iter().map(move |node| match part {
                Part::Path => Some(&node.path[..]),
                Part::Value => node.value.as_deref(),
            })
        };
        Ok(match &self.test {
            Test::Compare(passing, other) => {
                let is_ordering = *passing != EQUAL && *passing != UNEQUAL;
                passing.contains(&match (number(value), number(other.as_bytes())) {
                    (Some(a), Some(b)) if is_ordering => a.partial_cmp(&b).unwrap_or(Equal),
                    _ => value.cmp(other.as_bytes()),
                })
            }
            Test::Matches(pattern) => pattern.is_match(&String::from_utf8_lossy(value))?,
            Test::Size(passing, size) => passing.contains(&nodes.len().cmp(size)),
            Test::Includes { part, item, is_wanted } => {
                parts(*part).any(|it| it == Some(item.as_bytes())) == *is_wanted
            }
            Test::Equals { part, items, is_wanted } => {
                parts(*part).eq(items.iter().map(|it| Some(&it[..]))) == *is_wanted
            }
        })
    }
}

/// Digits, perhaps with a sign and a fraction.
fn number(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text.strip_suffix(b"\n").unwrap_or(text)).ok()?;
    let mut pieces = text.strip_prefix(['+', '-']).unwrap_or(text).splitn(2, '.');
    let is_plain = pieces.all(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit()));
    if is_plain { text.parse().ok() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_numbers_are_ordered_as_numbers() {
        for (value, test, holds) in [
            ("10", "> 9", true),
            ("10", "> 9x", false),
            ("1e3", "> 9", false),
            ("-0", ">= +0.0", true),
            ("1.0", "== 1", false),
            ("1.0", "!= 1", true),
        ] {
            let condition = parse(&[format!("get /a {test}")], "").unwrap().unwrap();
            let node = Node { path: b"/a".into(), value: Some(value.into()) };
            assert_eq!(condition.holds(&[node]).unwrap(), holds, "{value} {test}");
        }
    }

    #[test]
    fn no_text_panics() {
        let seeds = [r#"values a[. = 'é'] == ['a\'', "\u{e9 41}\x4\101"]"#, "get 'a b' =~ '^é'"];
        crate::base::chance::fuzz_text(&seeds, |text| {
            if let Ok(Some(condition)) = parse(&[text.into()], "/c/") {
                assert!(condition.path.starts_with(['/', '$']));
            }
            let _ = super::super::change::parse(&[format!("setm {text}")], "");
        });
    }
}
