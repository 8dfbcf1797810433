//! The work on users that was begun and not finished.
//!
//! All of it is in one marker, so that a converged run looks once and not once for each user. Its
//! note has a line for each: `NAME:create:HOME`, `NAME:remove:HOME`, `NAME:uid:OLD` or
//! `NAME:gid:OLD`. Neither a name nor a home can have a colon or a line break in it.

use std::fmt;
use std::rc::Rc;

use crate::base::error::Result;
use crate::log;
use crate::resource::{Cache, Context};
use crate::types::shared::unfinished::Unfinished;

const NOTE: Cache<String> = Cache::named("unfinished work on users");

#[derive(Debug, PartialEq, Eq)]
pub enum Work {
    /// With the home that is to be made, if there is one.
    Create(Option<String>),
    /// With the home that is to go.
    Remove(String),
    /// Giving the files in the home a new owner in place of this one.
    ReplaceUid(u32),
    ReplaceGid(u32),
}

impl Work {
    fn parse(text: &str) -> Option<Self> {
        Some(match text.split_once(':')? {
            ("create", home) => Self::Create((!home.is_empty()).then(|| home.into())),
            ("remove", home) => Self::Remove(home.into()),
            ("uid", old) => Self::ReplaceUid(old.parse().ok()?),
            ("gid", old) => Self::ReplaceGid(old.parse().ok()?),
            _ => return None,
        })
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Create(home) => write!(f, "create:{}", home.as_deref().unwrap_or_default()),
            Self::Remove(home) => write!(f, "remove:{home}"),
            Self::ReplaceUid(old) => write!(f, "uid:{old}"),
            Self::ReplaceGid(old) => write!(f, "gid:{old}"),
        }
    }
}

fn marker<'a>(cx: &Context<'a>) -> Unfinished<'a> {
    Unfinished::of(cx, "changing", "users")
}

fn note(cx: &Context) -> Result<Rc<String>> {
    cx.host.caches.until_change(&NOTE, "", || Ok(marker(cx).left()?.unwrap_or_default()))
}

fn work_in<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.strip_prefix(name)?.strip_prefix(':')
}

pub fn left(cx: &Context, name: &str) -> Result<Option<Work>> {
    Ok(note(cx)?.lines().find_map(|line| Work::parse(work_in(line, name)?)))
}

fn record(cx: &Context, name: &str, work: Option<&Work>) -> Result<()> {
    let marker = marker(cx);
    let old = marker.left()?.unwrap_or_default();
    let others = old.lines().filter(|line| work_in(line, name).is_none());
    let mut new: String = others.flat_map(|line| [line, "\n"]).collect();
    new.extend(work.map(|work| format!("{name}:{work}\n")));
    cx.host.caches.host_may_have_changed();
    if new.is_empty() {
        marker.finish();
        return Ok(());
    }
    marker.begin(&new)
}

pub fn begin(cx: &Context, name: &str, work: &Work) -> Result<()> {
    record(cx, name, Some(work))
}

pub fn finish(cx: &Context, name: &str) {
    if !cx.noop {
        record(cx, name, None).unwrap_or_else(log::warning);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_lines_are_read_as_they_were_written() {
        for (text, work) in [
            ("create:", Work::Create(None)),
            ("create:/home/a b", Work::Create(Some("/home/a b".into()))),
            ("remove:/home/a", Work::Remove("/home/a".into())),
            ("uid:7", Work::ReplaceUid(7)),
            ("gid:8", Work::ReplaceGid(8)),
        ] {
            assert_eq!(work.to_string(), text);
            assert_eq!(Work::parse(text), Some(work));
        }
        assert_eq!(work_in("anna:uid:7", "ann"), None);
    }
}
