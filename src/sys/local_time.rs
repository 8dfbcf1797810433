//! Times as this host's clock shows them, in the zone that was in force at each.

use super::clock::zone;
use crate::base::time::{Civil, Timestamp};

pub fn civil(time: Timestamp) -> Civil {
    time.civil_at(zone(time.seconds).offset)
}

/// `2026-01-02 03:04:05 +0100`, as Ruby prints a time.
pub fn text(time: Timestamp) -> String {
    time.text_at(zone(time.seconds).offset)
}
