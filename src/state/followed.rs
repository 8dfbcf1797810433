//! The record of which release of Puppet the node follows.

use crate::log;
use crate::settings::{Evidence, Predecessor, Settings};

/// Before a run writes anything else. It is kept even while `follow_puppet` overrides it, so that
/// one run with that flag decides nothing.
pub fn remember_predecessor(settings: &Settings) {
    let predecessor = settings.predecessor();
    let path = Predecessor::record_path(&settings.statedir);
    // A daemon's settings are older than its first run. A damaged record stays, and so does its
    // warning, since a guess must not pass for what was chosen.
    if predecessor.evidence == Evidence::Record || path.exists() {
        return;
    }
    if settings.follows_predecessor() {
        log::info(format_args!(
            "Following Puppet {} from now on, since {}; the setting follow_puppet overrides that",
            predecessor.release.number(),
            predecessor.evidence.in_words()
        ));
    }
    if let Err(cause) = super::save(settings, &path, 0o644, predecessor.record().as_bytes()) {
        log::warning(format_args!(
            "{cause}; set follow_puppet = {}, or later runs may use other defaults",
            predecessor.release.number()
        ));
    }
}
