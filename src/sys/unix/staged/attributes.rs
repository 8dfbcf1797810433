//! What a file has besides its content, owner and mode: extended attributes, access lists among
//! them, and the flags of chattr.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use crate::sys::unix::check;

pub const SELINUX_LABEL: &CStr = c"security.selinux";
const ACCESS_LIST: &CStr = c"system.posix_acl_access";
/// Digests of the content, which would be false of any other.
const DIGESTS: [&CStr; 2] = [c"security.ima", c"security.evm"];
/// The kernel's limit, for a value and for the list of names.
const LONGEST: usize = 65536;
/// chattr's s, u, c, S, i, a, d, A, j and C. The others tell how the file system stores a file.
const CHOSEN_FLAGS: libc::c_int = 0x0080_40ff;

fn is_missing(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENODATA | libc::ENOTSUP | libc::ENOSYS))
}

/// Those that we may see.
pub fn names(file: &File) -> io::Result<Vec<CString>> {
    let mut list = vec![0u8; LONGEST];
    // SAFETY: the buffer is as long as is said.
    match check(unsafe { libc::flistxattr(file.as_raw_fd(), list.as_mut_ptr().cast(), LONGEST) }) {
        Err(error) if is_missing(&error) => return Ok(Vec::new()),
        length => list.truncate(length? as usize),
    }
    let names = list.split_inclusive(|byte| *byte == 0);
    Ok(names.filter_map(|name| CStr::from_bytes_with_nul(name).ok()).map(Into::into).collect())
}

pub fn get(file: &File, name: &CStr) -> io::Result<Option<Vec<u8>>> {
    let mut value = vec![0u8; LONGEST];
    // SAFETY: the name is NUL-terminated, and the buffer is as long as is said.
    match check(unsafe {
        libc::fgetxattr(file.as_raw_fd(), name.as_ptr(), value.as_mut_ptr().cast(), LONGEST)
    }) {
        Err(error) if is_missing(&error) => return Ok(None),
        length => value.truncate(length? as usize),
    }
    Ok(Some(value))
}

/// Does nothing if it has that value, since to set one may take rights that we lack.
pub fn set(file: &File, name: &CStr, value: &[u8]) -> io::Result<()> {
    if get(file, name).is_ok_and(|now| now.as_deref() == Some(value)) {
        return Ok(());
    }
    // SAFETY: the name is NUL-terminated, and the value is as long as is said.
    check(unsafe {
        libc::fsetxattr(file.as_raw_fd(), name.as_ptr(), value.as_ptr().cast(), value.len(), 0)
    })
    .map(drop)
}

/// Gives `new` the attributes of `old`, and takes away an access list that it has only from its
/// directory.
pub fn copy(old: &File, new: &File) -> io::Result<()> {
    let mut names = names(old)?;
    names.retain(|name| !DIGESTS.contains(&name.as_c_str()));
    // The access list comes last, since it may take away our right to write the others.
    let has_list = names.extract_if(.., |name| name.as_c_str() == ACCESS_LIST).count() > 0;
    names.extend(has_list.then(|| ACCESS_LIST.into()));
    for name in names {
        if let Some(value) = get(old, &name)? {
            set(new, &name, &value)?;
        }
    }
    if !has_list && get(new, ACCESS_LIST)?.is_some() {
        // SAFETY: the name is NUL-terminated.
        check(unsafe { libc::fremovexattr(new.as_raw_fd(), ACCESS_LIST.as_ptr()) })?;
    }
    Ok(())
}

/// None, on a file system that has no flags.
pub fn flags(file: &File) -> libc::c_int {
    // The request is declared for a long, and the kernel writes an int.
    let mut flags: [libc::c_int; 2] = [0; 2];
    // SAFETY: the buffer has room for either.
    unsafe { libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETFLAGS, flags.as_mut_ptr()) };
    flags[0] & CHOSEN_FLAGS
}
