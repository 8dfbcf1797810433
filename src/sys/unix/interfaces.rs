//! Network addresses, and the room on file systems.

use std::net::IpAddr;
use std::path::Path;

pub use crate::sys::data::{Binding, Space};

/// # Safety
/// `raw` is null, or points to a socket address of the family that it states.
unsafe fn ip_address(raw: *const libc::sockaddr) -> Option<IpAddr> {
    // SAFETY: the caller's promise.
    unsafe {
        match i32::from(raw.as_ref()?.sa_family) {
            libc::AF_INET => {
                Some((*raw.cast::<libc::sockaddr_in>()).sin_addr.s_addr.to_ne_bytes().into())
            }
            libc::AF_INET6 => Some((*raw.cast::<libc::sockaddr_in6>()).sin6_addr.s6_addr.into()),
            _ => None,
        }
    }
}

pub fn bindings() -> Vec<Binding> {
    let mut first = std::ptr::null_mut();
    // SAFETY: the list is walked only if it was made, and freed once, after its last use.
    unsafe {
        if libc::getifaddrs(&mut first) != 0 {
            return Vec::new();
        }
        let binding = |entry: &libc::ifaddrs| Binding {
            interface: super::from_c_string(entry.ifa_name),
            address: ip_address(entry.ifa_addr).zip(ip_address(entry.ifa_netmask)),
        };
        let all = std::iter::successors(first.as_ref(), |entry| entry.ifa_next.as_ref())
            .map(binding)
            .collect();
        libc::freeifaddrs(first);
        all
    }
}

/// It never returns for a dead network mount.
pub fn space(path: &Path) -> Option<Space> {
    let path = super::c_string(path).ok()?;
    // SAFETY: zeroes are a valid `statvfs`, and the path is NUL-terminated.
    let raw = unsafe {
        let mut raw: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(path.as_ptr(), &mut raw) == 0).then_some(raw)?
    };
    let bytes = |blocks: libc::fsblkcnt_t| {
        u64::try_from(u128::from(blocks) * u128::from(raw.f_frsize)).unwrap_or(u64::MAX)
    };
    Some(Space {
        size: bytes(raw.f_blocks),
        used: bytes(raw.f_blocks.saturating_sub(raw.f_bfree)),
        available: bytes(raw.f_bavail),
    })
}
