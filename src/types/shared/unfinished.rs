//! Work of several steps, whose first half looks like the whole to the next run.
//!
//! A marker is put in the state directory before the first step and removed after the last, so it
//! outlives a failure, a KILL and a power loss. Its name is the work's and a digest of the subject.
//! It holds [`HEADER`], then the subject on one line, then a note for the run that finds it.

use std::path::PathBuf;

use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result};
use crate::base::text::MIB;
use crate::resource::Context;
use crate::settings::Settings;
use crate::{log, state, sys};

const HEADER: &str = "poppet unfinished work 1\n";

pub struct Unfinished<'a> {
    settings: &'a Settings,
    subject: &'a str,
    marker: PathBuf,
}

impl<'a> Unfinished<'a> {
    /// `work` is a word such as `extracting`, and `subject` what it is done to.
    pub fn of(cx: &Context<'a>, work: &str, subject: &'a str) -> Self {
        let settings = cx.host.settings;
        let digest = Algorithm::Sha256.of(subject.as_bytes());
        let marker = settings.statedir.join(format!("{work}-{}", &digest[..32]));
        Self { settings, subject, marker }
    }

    /// The note, if this work was begun and not finished.
    pub fn left(&self) -> Result<Option<String>> {
        let Some(content) = sys::read_optional(&self.marker, MIB)? else { return Ok(None) };
        let content = String::from_utf8_lossy(&content);
        // The first markers had no header and no note.
        let note = content.strip_prefix(HEADER).and_then(|rest| rest.split_once('\n'));
        Ok(Some(note.map_or("", |(_subject, note)| note).to_owned()))
    }

    /// After an error the work must not start, since nothing would tell that it did.
    pub fn begin(&self, note: &str) -> Result<()> {
        let content = format!("{HEADER}{}\n{note}", self.subject.escape_debug());
        state::save(self.settings, &self.marker, state::PRIVATE, content.as_bytes())
            .doing(|| format!("Could not put the work on {} on record", self.subject))
    }

    /// A marker that stays only makes the next run do the work again.
    pub fn finish(&self) {
        state::remove(&self.marker).map(drop).unwrap_or_else(log::warning);
    }
}
