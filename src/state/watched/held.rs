//! The resources that a repair must leave alone: those that the last full run held back, and those
//! that are whole only once another resource, which a repair would not apply, has had its turn.
//!
//! It is on disk, since that run may have been started by hand, or before the daemon was. The file
//! is a header, a line that stands for the cached catalog, and then a line for each reference, as a
//! JSON string.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use crate::base::error::{Doing, Result, fail};
use crate::settings::Settings;
use crate::state;
use crate::sys::{self, files};

const HEADER: &str = "poppet held from repair 1\n";

#[derive(Default)]
pub struct Held(pub BTreeSet<Rc<str>>);

/// The file is replaced only by a catalog that says something else, and so has another inode.
fn catalog_line(settings: &Settings) -> String {
    let found = files::look(&settings.cached_catalog(&settings.node_name_value.0), true);
    let (inode, size) = found.ok().flatten().map_or((0, 0), |it| (it.identity.1, it.size));
    format!("catalog {inode} {size}")
}

impl Held {
    pub fn path(settings: &Settings) -> PathBuf {
        settings.statedir.join("held_from_repair")
    }

    /// `None` if no run has left one. A damaged one is an error, since it may have named anything.
    pub fn load(settings: &Settings) -> Result<Option<Self>> {
        Ok(Self::load_with_catalog_line(settings)?.map(|(held, _)| held))
    }

    /// `None` unless it is whole, and was left with the catalog that is cached now.
    pub fn load_if_of_cached_catalog(settings: &Settings) -> Option<Self> {
        let (held, line) = Self::load_with_catalog_line(settings).ok()??;
        (line == catalog_line(settings)).then_some(held)
    }

    fn load_with_catalog_line(settings: &Settings) -> Result<Option<(Self, String)>> {
        let path = Self::path(settings);
        let Some(bytes) = sys::read_optional(&path, state::SIZE_LIMIT)? else { return Ok(None) };
        let held = Self::read(&String::from_utf8_lossy(&bytes));
        held.map(Some).doing(|| format!("Could not use {}", path.display()))
    }

    fn read(text: &str) -> Result<(Self, String)> {
        let Some((catalog, lines)) = text.strip_prefix(HEADER).and_then(|it| it.split_once('\n'))
        else {
            fail!("it does not start with '{}' and a catalog's line", HEADER.trim())
        };
        let mut held = Self::default();
        for line in lines.lines() {
            held.0.insert(serde_json::from_str::<String>(line)?.into());
        }
        Ok((held, catalog.to_owned()))
    }

    pub fn save(&self, settings: &Settings) -> Result<()> {
        let mut text = format!("{HEADER}{}\n", catalog_line(settings));
        for reference in &self.0 {
            text += &format!("{}\n", serde_json::Value::from(&**reference));
        }
        state::save_if_changed(settings, &Self::path(settings), state::PRIVATE, text.as_bytes())
    }
}
