//! Acting with a user's rights for a moment, so that the kernel decides what their links may lead
//! to.

use std::io;

use super::spawn::Credentials;
use super::{accounts, check, supervise};

/// Root's groups, put back with its uid when this is dropped, even by a panic.
struct Former {
    gid: u32,
    groups: Vec<u32>,
}

/// Runs `work` with these effective ids. Anyone but root stays as they are. `work` must start no
/// command.
pub fn acting_as<T>(
    credentials: &Credentials,
    work: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    let _former = assume(credentials)?;
    work()
}

fn assume(credentials: &Credentials) -> io::Result<Option<Former>> {
    let Some(uid) = credentials.uid.filter(|uid| *uid != 0 && accounts::is_root()) else {
        return Ok(None);
    };
    let gid = credentials.gid.ok_or_else(|| io::Error::other("the user has no group"))?;
    let groups = groups()?;
    set_groups(credentials.groups.as_deref().unwrap_or(&[gid]))?;
    let former = Former { gid: accounts::effective_gid(), groups };
    // SAFETY: both take plain numbers.
    unsafe {
        check(libc::setegid(gid))?;
        check(libc::seteuid(uid))?;
    }
    supervise::watch_supervisor_again();
    Ok(Some(former))
}

impl Drop for Former {
    fn drop(&mut self) {
        // SAFETY: both take plain numbers.
        let is_root_again = unsafe { libc::seteuid(0) == 0 && libc::setegid(self.gid) == 0 };
        if !is_root_again || set_groups(&self.groups).is_err() {
            // To go on would be to make the rest of the run's files with a user's ids.
            eprintln!("poppet: could not take back root's rights: {}", io::Error::last_os_error());
            std::process::abort();
        }
        supervise::watch_supervisor_again();
    }
}

fn groups() -> io::Result<Vec<u32>> {
    // SAFETY: with a size of 0, nothing is written.
    let count = check(unsafe { libc::getgroups(0, std::ptr::null_mut()) })?;
    let mut groups = vec![0; count as usize];
    // SAFETY: the buffer is as long as is said.
    let count = check(unsafe { libc::getgroups(count, groups.as_mut_ptr()) })?;
    groups.truncate(count as usize);
    Ok(groups)
}

fn set_groups(groups: &[u32]) -> io::Result<()> {
    // SAFETY: the list is as long as is said.
    check(unsafe { libc::setgroups(groups.len() as _, groups.as_ptr()) }).map(drop)
}
