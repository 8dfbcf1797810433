//! Single questions to the kernel, each of which saves listing all its mounts or rules. `None`
//! means that it would not say, as an old or confined one does not.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::{c_string, check};

/// What is mounted there is not entered, so its server may be dead.
pub fn is_mount_point(path: &Path) -> Option<bool> {
    let mut options = File::options();
    let parent = options.read(true).custom_flags(libc::O_PATH).open(path.parent()?).ok()?;
    let name = c_string(path.file_name()?).ok()?;
    // SAFETY: zeroes are a valid `open_how`, and it and the name outlive the call.
    let opened = check(unsafe {
        let mut how: libc::open_how = std::mem::zeroed();
        how.flags = (libc::O_PATH | libc::O_CLOEXEC) as u64;
        how.resolve = libc::RESOLVE_NO_XDEV | libc::RESOLVE_NO_SYMLINKS;
        let size = size_of_val(&how);
        libc::syscall(libc::SYS_openat2, parent.as_raw_fd(), name.as_ptr(), &raw const how, size)
    });
    match opened {
        Ok(descriptor) => {
            // SAFETY: it is new, and nothing else owns it.
            unsafe { libc::close(descriptor as libc::c_int) };
            Some(false)
        }
        Err(error) => match error.raw_os_error()? {
            libc::EXDEV => Some(true),
            libc::ENOENT => Some(false),
            _ => None,
        },
    }
}

/// The number that nf_tables raises with each change to any of its tables.
pub fn nf_tables_revision() -> Option<u32> {
    /// Netlink's header and netfilter's.
    const HEADERS: usize = 20;
    const NFTA_GEN_ID: u16 = 1;
    let message_type = |it: i32| (((libc::NFNL_SUBSYS_NFTABLES << 8) | it) as u16).to_ne_bytes();

    let flags = libc::SOCK_RAW | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: it takes only numbers, and nothing else owns the new descriptor.
    let mut socket = unsafe {
        let descriptor = libc::socket(libc::AF_NETLINK, flags, libc::NETLINK_NETFILTER);
        File::from_raw_fd(check(descriptor).ok()?)
    };
    let mut request = [0; HEADERS];
    request[..4].copy_from_slice(&(HEADERS as u32).to_ne_bytes());
    request[4..6].copy_from_slice(&message_type(libc::NFT_MSG_GETGEN));
    request[6..8].copy_from_slice(&(libc::NLM_F_REQUEST as u16).to_ne_bytes());
    socket.write_all(&request).ok()?;

    // The kernel has answered by now. The first attribute is a length, a type and the number.
    let mut reply = [0; HEADERS + 8];
    socket.read_exact(&mut reply).ok()?;
    let is_answer = reply[4..6] == message_type(libc::NFT_MSG_NEWGEN)
        && reply[HEADERS + 2..HEADERS + 4] == NFTA_GEN_ID.to_ne_bytes();
    reply.last_chunk().filter(|_| is_answer).copied().map(u32::from_be_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_is_told_from_a_directory_and_a_link_is_left_open() {
        // Each kernel that answers at all must answer rightly.
        let at = |path: &str| is_mount_point(Path::new(path));
        assert_ne!(at("/proc"), Some(false));
        assert_ne!(at("/proc/self/fd"), Some(true));
        assert_ne!(at("/proc/missing"), Some(true));
        assert_eq!([at("/proc/self"), at("/")], [None, None]);
    }
}
