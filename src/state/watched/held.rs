//! The resources that a repair must leave alone: those that the last full run held back, and those
//! that are whole only once another resource, which a repair would not apply, has had its turn.
//!
//! It is on disk, since that run may have been started by hand, or before the daemon was. The file
//! is a header, then a line for each reference, as a JSON string.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use crate::base::error::{Doing, Result, fail};
use crate::settings::Settings;
use crate::{state, sys};

const HEADER: &str = "poppet held from repair 1\n";

#[derive(Default)]
pub struct Held(pub BTreeSet<Rc<str>>);

impl Held {
    pub fn path(settings: &Settings) -> PathBuf {
        settings.statedir.join("held_from_repair")
    }

    /// `None` if no run has left one. A damaged one is an error, since it may have named anything.
    pub fn load(settings: &Settings) -> Result<Option<Self>> {
        let path = Self::path(settings);
        let Some(bytes) = sys::read_optional(&path, state::SIZE_LIMIT)? else { return Ok(None) };
        let held = Self::read(&String::from_utf8_lossy(&bytes));
        held.map(Some).doing(|| format!("Could not use {}", path.display()))
    }

    fn read(text: &str) -> Result<Self> {
        let Some(lines) = text.strip_prefix(HEADER) else {
            fail!("its first line is not '{}'", HEADER.trim())
        };
        let mut held = Self::default();
        for line in lines.lines() {
            held.0.insert(serde_json::from_str::<String>(line)?.into());
        }
        Ok(held)
    }

    pub fn save(&self, settings: &Settings) -> Result<()> {
        let mut text = HEADER.to_owned();
        for reference in &self.0 {
            text += &format!("{}\n", serde_json::Value::from(&**reference));
        }
        state::save_if_changed(settings, &Self::path(settings), state::PRIVATE, text.as_bytes())
    }
}
