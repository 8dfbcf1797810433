//! What a full run leaves for the daemon that watches between runs.

use std::fs::File;
use std::io::{Seek, Write};
use std::sync::OnceLock;

use crate::base::error::Doing;
use crate::settings::Settings;
use crate::state::watched::{Held, Roll, Watched};
use crate::{log, state};

/// Files in memory, which the daemon shares with each process that it forks.
pub struct Handover {
    /// The daemon's list of paths.
    pub former: Roll,
    /// For this process to write.
    pub roll: Roll,
    /// The catalog of the last run, if that could not cache it, as a noop run does not. The cached
    /// one is older then, and a repair from it would undo that run's work.
    pub uncached_catalog: File,
}

/// Like its log, it belongs to the run's process as a whole.
static OF_THIS_RUN: OnceLock<Handover> = OnceLock::new();

impl Handover {
    /// For the process of a full run, before it begins.
    pub fn expect(self) {
        let _ = OF_THIS_RUN.set(self);
    }
}

/// Before a catalog is applied: its bytes, unless the cache has them.
pub(super) fn note_catalog(uncached: Option<&[u8]>) {
    let Some(handover) = OF_THIS_RUN.get() else { return };
    let mut file = &handover.uncached_catalog;
    file.set_len(0)
        .and_then(|()| file.rewind())
        .and_then(|()| file.write_all(uncached.unwrap_or_default()))
        .doing(|| "Could not keep the catalog for repairs")
        .unwrap_or_else(log::warning);
}

/// `None` where no daemon watches. A run by hand may lack the flag that the daemon was given, so
/// it goes by the daemon's record too; but a trial with noop decides nothing.
pub(super) fn begin(settings: &Settings) -> Option<Watched> {
    if !settings.watch && !settings.onetime {
        let _ = state::remove(&Held::path(settings));
    }
    let is_wanted = OF_THIS_RUN.get().is_some()
        || (!settings.noop && (settings.watch || Held::path(settings).exists()));
    if !is_wanted {
        return None;
    }
    let mut watched = Watched::default();
    watched.held_before = Held::load_if_of_cached_catalog(settings);
    Some(watched)
}

pub(super) fn finish(settings: &Settings, mut watched: Watched) {
    watched.held.save(settings).unwrap_or_else(log::warning);
    if let Some(handover) = OF_THIS_RUN.get() {
        for former in handover.former.entries() {
            if let Some(entry) = watched.get(&former.claim.path) {
                entry.struggle = former.struggle.after_full_run();
            }
        }
        let written = handover.roll.write(&watched.entries);
        written.doing(|| "Could not list the paths to watch").unwrap_or_else(log::warning);
    }
}
