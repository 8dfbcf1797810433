//! The local time zone.

use windows_sys::Win32::System::Time::{GetTimeZoneInformation, TIME_ZONE_INFORMATION};

pub use crate::sys::data::Zone;

const DAYLIGHT: u32 = 2;

/// The zone in force now, whatever the moment: it is only ever used to spell that moment, or to ask
/// about today.
pub fn zone(_seconds: i64) -> Zone {
    let mut raw = TIME_ZONE_INFORMATION::default();
    // SAFETY: `raw` is a live value.
    let (bias, name) = match unsafe { GetTimeZoneInformation(&mut raw) } {
        DAYLIGHT => (raw.DaylightBias, raw.DaylightName),
        _ => (raw.StandardBias, raw.StandardName),
    };
    let name = String::from_utf16_lossy(name.split(|unit| *unit == 0).next().unwrap_or_default());
    Zone { offset: -60 * i64::from(raw.Bias + bias), name }
}
