//! The checks that came after `state.yaml` was written, in a few bytes beside it.
//!
//! After a header, a line has a fingerprint of the `state.yaml` that this is about, so that it
//! counts for nothing once Ruby or anyone else has written that. Each further line has the place of
//! a record, how many follow on from it, and the second at which they were checked.

use std::fmt::Write as _;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::PathBuf;

use crate::base::error::Result;
use crate::settings::Settings;
use crate::sys;

const HEADER: &str = "poppet rechecked 1\n";
/// With more than this, `state.yaml` is better written anew.
pub const MOST_SPANS: usize = 64;
const SIZE_LIMIT: u64 = 4096;

/// Neighbouring records that were checked at the same time.
pub struct Span {
    pub places: Range<usize>,
    pub seconds: i64,
}

/// Another build may get another number, which costs only these times.
pub fn fingerprint(state: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(state)
}

fn path(settings: &Settings) -> PathBuf {
    settings.statefile.with_added_extension("rechecked")
}

/// `None` if it is missing, damaged or about another file. `state.yaml` is right without it, though
/// up to a day behind.
pub fn load(settings: &Settings, fingerprint: u64) -> Option<Vec<Span>> {
    let text = String::from_utf8(sys::read_optional(&path(settings), SIZE_LIMIT).ok()??).ok()?;
    let lines = text.strip_prefix(&format!("{HEADER}{fingerprint}\n"))?;
    let mut spans = Vec::new();
    for line in lines.split_inclusive('\n') {
        let (first, rest) = line.strip_suffix('\n')?.split_once(' ')?;
        let (count, seconds) = rest.split_once(' ')?;
        let first: usize = first.parse().ok()?;
        let places = first..first.checked_add(count.parse().ok()?)?;
        spans.push(Span { places, seconds: seconds.parse::<u32>().ok()?.into() });
    }
    Some(spans)
}

pub fn save(settings: &Settings, fingerprint: u64, spans: &[Span]) -> Result<()> {
    if spans.is_empty() {
        return remove(settings);
    }
    let mut text = format!("{HEADER}{fingerprint}\n");
    for Span { places, seconds } in spans {
        let _ = writeln!(text, "{} {} {seconds}", places.start, places.len());
    }
    super::save_if_changed(settings, &path(settings), super::PRIVATE, text.as_bytes())
}

pub fn remove(settings: &Settings) -> Result<()> {
    super::do_without(&path(settings))
}
