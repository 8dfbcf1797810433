//! The cached catalog: the server's own bytes, where the Ruby agent keeps them too.
//!
//! The Ruby agent ends the file with no newline, so ours has one, by which `check` tells the two
//! apart.

use std::io::Write;

use crate::base::error::{Doing, Result};
use crate::catalog::{self, CompiledCatalog};
use crate::settings::Settings;
use crate::state::{self, OWNER_ONLY};
use crate::sys;

pub(super) fn save(settings: &Settings, node: &str, bytes: &[u8]) -> Result<()> {
    state::save_with(settings, &settings.cached_catalog(node), OWNER_ONLY, |file| {
        file.write_all(bytes)?;
        file.write_all(b"\n")
    })
}

/// Whether it was poppet that cached the one that is there, and so last applied a catalog.
pub(super) fn is_ours(settings: &Settings, node: &str) -> bool {
    let bytes = sys::read_optional(&settings.cached_catalog(node), catalog::SIZE_LIMIT);
    bytes.ok().flatten().is_some_and(|bytes| bytes.ends_with(b"\n"))
}

pub(super) fn load(settings: &Settings, node: &str) -> Result<Option<CompiledCatalog>> {
    let path = settings.cached_catalog(node);
    // The settings vouch only for the file under node_name_value.
    if sys::layout::IS_OPEN_TO_USERS {
        sys::refuse_planted(&path).doing(|| format!("Could not trust {}", path.display()))?;
    }
    match sys::read_optional(&path, catalog::SIZE_LIMIT)? {
        Some(bytes) => CompiledCatalog::decode(&bytes)
            .map(Some)
            .doing(|| format!("Could not use the catalog in {}", path.display())),
        None => Ok(None),
    }
}
