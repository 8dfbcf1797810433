//! The local time zone.

pub use crate::sys::data::Zone;

/// The zone in force at a moment.
pub fn zone(seconds: i64) -> Zone {
    // SAFETY: `tm` is plain data, for which zeroes are valid.
    let mut fields: libc::tm = unsafe { std::mem::zeroed() };
    let moment = seconds as _;
    // SAFETY: both pointers are to live values.
    unsafe { libc::localtime_r(&moment, &mut fields) };
    // SAFETY: `tm_zone` is still null, or points to libc's own string.
    Zone { offset: fields.tm_gmtoff as _, name: unsafe { super::from_c_string(fields.tm_zone) } }
}
