//! What a file has besides its content, owner and mode: extended attributes, access lists among
//! them, and the flags of chattr.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use crate::sys::unix::check;

pub const SELINUX_LABEL: &CStr = c"security.selinux";
pub const CAPABILITIES: &CStr = c"security.capability";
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

/// Those that can pass to another file as they are. Copy the access list after them, since it may
/// take away our right to write them.
pub fn portable_names(file: &File) -> io::Result<Vec<CString>> {
    let mut names = names(file)?;
    names.retain(|name| name.as_c_str() != ACCESS_LIST && !DIGESTS.contains(&name.as_c_str()));
    Ok(names)
}

pub fn copy(old: &File, new: &File, name: &CStr) -> io::Result<()> {
    get(old, name)?.map_or(Ok(()), |value| set(new, name, &value))
}

/// Gives `new` the access list of `old`, or takes away one that it has only from its directory.
/// It stays private until its mode is set, which may be narrower than the old one.
pub fn copy_access_list(old: &File, new: &File, keeps_named: bool) -> io::Result<()> {
    if let Some(list) = get(old, ACCESS_LIST)? {
        return set(new, ACCESS_LIST, &closed(&list, keeps_named));
    }
    if get(new, ACCESS_LIST)?.is_some() {
        // SAFETY: the name is NUL-terminated.
        check(unsafe { libc::fremovexattr(new.as_raw_fd(), ACCESS_LIST.as_ptr()) })?;
    }
    Ok(())
}

/// The list without the rights that a mode gives back. After its version, each entry is a tag,
/// rights and an id, in little-endian order.
fn closed(list: &[u8], keeps_named: bool) -> Vec<u8> {
    const USER: u8 = 0x02;
    const GROUP: u8 = 0x08;
    const MASK: u8 = 0x10;
    const OTHER: u8 = 0x20;
    let (version, entries) = list.split_at(list.len().min(4));
    let mut closed = version.to_vec();
    for mut entry in entries.as_chunks::<8>().0.iter().copied() {
        match entry[0] {
            USER | GROUP if !keeps_named => continue,
            MASK | OTHER => entry[2] = 0,
            _ => {}
        }
        closed.extend(entry);
    }
    closed
}

/// None, on a file system that has no flags.
pub fn flags(file: &File) -> libc::c_int {
    // The request is declared for a long, and the kernel writes an int.
    let mut flags: [libc::c_int; 2] = [0; 2];
    // SAFETY: the buffer has room for either.
    unsafe { libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETFLAGS, flags.as_mut_ptr()) };
    flags[0] & CHOSEN_FLAGS
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;
    use crate::state::Scratch;

    #[test]
    fn a_copied_access_list_opens_the_file_to_nobody_before_its_mode_is_set() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let [old, new] = ["old", "new"].map(|name| File::create(scratch.path.join(name)).unwrap());
        let entries = [1, 2, 4, 0x10, 0x20].map(|tag| [tag, 0, 6, 0, 0, 0, 0, 0]);
        set(&old, ACCESS_LIST, &[&[2, 0, 0, 0], entries.as_flattened()].concat()).unwrap();
        copy_access_list(&old, &new, true).unwrap();
        assert!(get(&new, ACCESS_LIST).unwrap().is_some());
        assert_eq!([old, new].map(|it| it.metadata().unwrap().mode() & 0o777), [0o666, 0o600]);
    }
}
