//! The cached catalog: the server's own bytes, where the Ruby agent keeps them too.
//!
//! The Ruby agent ends the file with no newline, so ours has one, by which `check` tells the two
//! apart.
//!
//! It is left as it is when a new catalog differs only in its [`Stamp`]. A small file beside it
//! then has a header, the stamp that is in the catalog, and the latest one, a line each.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::stamp::Stamp;
use crate::base::chunks;
use crate::base::error::{Doing, Result};
use crate::catalog::{self, CompiledCatalog};
use crate::settings::Settings;
use crate::state::{self, OWNER_ONLY};
use crate::sys;

const STAMP_HEADER: &[u8] = b"poppet catalog stamp 1\n";
const STAMP_SIZE_LIMIT: u64 = 4096;

fn stamp_path(catalog: &Path) -> PathBuf {
    catalog.with_added_extension("stamp")
}

/// `announce` is told what the file is about to hold, if it is to be replaced.
pub(super) fn save(
    settings: &Settings,
    node: &str,
    bytes: &[u8],
    announce: &dyn Fn(&[&[u8]]),
) -> Result<()> {
    let (path, stamp) = (settings.cached_catalog(node), Stamp::find(bytes));
    let Some(cached) = stamp_if_same(&path, bytes, &stamp) else {
        announce(&[bytes, b"\n"]);
        // First, since the next catalog may come with the same stamp as the last.
        state::do_without(&stamp_path(&path))?;
        return state::save_with(settings, &path, OWNER_ONLY, |file| {
            file.write_all(bytes)?;
            file.write_all(b"\n")
        });
    };
    state::keep(settings, &path)?;
    let latest = stamp.read(bytes);
    if latest == cached {
        return state::do_without(&stamp_path(&path));
    }
    let note = [STAMP_HEADER, &cached, b"\n", &latest, b"\n"].concat();
    state::save_if_changed(settings, &stamp_path(&path), OWNER_ONLY, &note)
}

/// The stamp of the cached catalog, if it is ours and has no other difference from this one.
fn stamp_if_same(path: &Path, bytes: &[u8], stamp: &Stamp) -> Option<Vec<u8>> {
    let mut file = sys::open_without_waiting(path).ok()?;
    let mut start = vec![0; stamp.end()];
    file.read_exact(&mut start).ok()?;
    let cached = stamp.read(&start);
    if stamp.replaced(bytes, &cached)? != start {
        return None;
    }
    let (rest, mut ending) = (&bytes[start.len()..], [0; 2]);
    let size = rest.len() as u64;
    let is_same = chunks::holds(&mut (&mut file).take(size), size, rest).ok()?;
    (is_same && file.read(&mut ending).ok()? == 1 && ending[0] == b'\n').then_some(cached)
}

/// The start of the cached catalog as the server last sent it, if that had a later stamp.
fn latest_start(path: &Path, bytes: &[u8]) -> Option<Vec<u8>> {
    let note = sys::read_optional(&stamp_path(path), STAMP_SIZE_LIMIT).ok()??;
    let stamp = Stamp::find(bytes);
    let latest = note.strip_prefix(&*[STAMP_HEADER, &stamp.read(bytes), b"\n"].concat())?;
    stamp.replaced(bytes, latest.strip_suffix(b"\n")?).filter(|_| bytes.ends_with(b"\n"))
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
    let Some(mut bytes) = sys::read_optional(&path, catalog::SIZE_LIMIT)? else { return Ok(None) };
    if let Some(start) = latest_start(&path, &bytes) {
        bytes[..start.len()].copy_from_slice(&start);
    }
    let catalog = CompiledCatalog::decode(&bytes);
    catalog.map(Some).doing(|| format!("Could not use the catalog in {}", path.display()))
}
