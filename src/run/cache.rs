//! The cached catalog: the server's own bytes, where the Ruby agent keeps them too.
//!
//! The Ruby agent ends the file with no newline, so ours has one, by which `check` tells the two
//! apart.

use std::io::Write;

use crate::base::error::{Doing, Result};
use crate::catalog::{self, CompiledCatalog};
use crate::settings::Settings;
use crate::state;
use crate::sys;

/// A catalog holds secrets.
const OWNER_ONLY: u32 = 0o600;

pub(super) fn save(settings: &Settings, node: &str, bytes: &[u8]) -> Result<()> {
    state::save_with(settings, &settings.cached_catalog(node), OWNER_ONLY, |file| {
        file.write_all(bytes)?;
        file.write_all(b"\n")
    })
}

pub(super) fn load(settings: &Settings, node: &str) -> Result<Option<CompiledCatalog>> {
    load_if(settings, node, |_| true)
}

/// `None` if it was poppet that cached the one that is there.
pub(super) fn load_rubys(settings: &Settings, node: &str) -> Result<Option<CompiledCatalog>> {
    load_if(settings, node, |bytes| !bytes.ends_with(b"\n"))
}

fn load_if(
    settings: &Settings,
    node: &str,
    is_wanted: fn(&[u8]) -> bool,
) -> Result<Option<CompiledCatalog>> {
    let path = settings.cached_catalog(node);
    // The settings vouch only for the file under node_name_value.
    if sys::layout::IS_OPEN_TO_USERS {
        sys::refuse_planted(&path).doing(|| format!("Could not trust {}", path.display()))?;
    }
    match sys::read_optional(&path, catalog::SIZE_LIMIT)? {
        Some(bytes) if is_wanted(&bytes) => CompiledCatalog::decode(&bytes)
            .map(Some)
            .doing(|| format!("Could not use the catalog in {}", path.display())),
        _ => Ok(None),
    }
}
