//! Hearing of changes to files through inotify, and to mounts, which inotify does not tell.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::{self, Read};
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::poll::Watch;
use super::{c_string, check};
pub use crate::sys::data::{Interest, Notice, WatchId};

/// What [`mark_as_repair`] calls a process. The Ruby agent looks for "puppet" in it.
const REPAIR_NAME: &CStr = c"puppet-repair";

/// Its watches end with it.
pub struct Notifier {
    queue: File,
    /// Each tells of a change only once, so there is one to sleep on and one to ask.
    mounts: Option<(File, File)>,
}

/// Names the limit, since the kernel's own words speak of a full disk or of open files.
fn at_limit(error: io::Error, code: i32, limit: &str) -> io::Error {
    if error.raw_os_error() != Some(code) {
        return error;
    }
    let message = format!("inotify is at its limit; raise the sysctl fs.inotify.{limit}");
    io::Error::new(io::ErrorKind::QuotaExceeded, message)
}

impl Notifier {
    pub fn new() -> io::Result<Self> {
        // SAFETY: it takes only numbers.
        let made = check(unsafe { libc::inotify_init1(libc::IN_CLOEXEC | libc::IN_NONBLOCK) });
        let descriptor = made.map_err(|it| at_limit(it, libc::EMFILE, "max_user_instances"))?;
        // SAFETY: it is new, and nothing else owns it.
        let queue = unsafe { File::from_raw_fd(descriptor) };
        let mounts = || File::open("/proc/self/mounts").ok();
        Ok(Self { queue, mounts: mounts().zip(mounts()) })
    }

    /// Adds to what is heard of the thing at this path. A link is not followed.
    pub fn watch(&self, path: &Path, interest: Interest) -> io::Result<WatchId> {
        let events = match interest {
            Interest::Place => 0,
            // The count of links is an attribute, so this tells of a removal while it is open.
            Interest::Attributes => libc::IN_ATTRIB,
            // A write through a mapping shows only when that is closed.
            Interest::Content => libc::IN_ATTRIB | libc::IN_MODIFY | libc::IN_CLOSE_WRITE,
            Interest::Arrivals => libc::IN_CREATE | libc::IN_MOVED_TO,
            Interest::Removals => libc::IN_DELETE | libc::IN_MOVED_TO,
        };
        let always = libc::IN_MOVE_SELF | libc::IN_DELETE_SELF;
        let (path, mask) =
            (c_string(path)?, events | always | libc::IN_DONT_FOLLOW | libc::IN_MASK_ADD);
        // SAFETY: the descriptor is open, and the path is NUL-terminated.
        check(unsafe { libc::inotify_add_watch(self.queue.as_raw_fd(), path.as_ptr(), mask) })
            .map_err(|error| at_limit(error, libc::ENOSPC, "max_user_watches"))
    }

    /// What to sleep on.
    pub fn watches(&self) -> Vec<Watch> {
        let mut watches = vec![Watch::readable(&self.queue)];
        if let Some((to_sleep_on, _)) = &self.mounts {
            watches.push(Watch::urgent(to_sleep_on));
        }
        watches
    }

    /// Hands over what has happened, without waiting. True if there was anything.
    pub fn read(&self, take: &mut dyn FnMut(Notice)) -> bool {
        // Enough for a full queue of the usual size, and still an end if events never stop.
        const MOST_READS: usize = 256;
        let mut has_heard = false;
        if let Some((_, to_ask)) = &self.mounts
            && Watch::urgent(to_ask).is_ready()
        {
            has_heard = true;
            take(Notice::Anything);
        }
        let mut buffer = [0; 4096];
        for _ in 0..MOST_READS {
            let Ok(length) = (&self.queue).read(&mut buffer) else { break };
            has_heard = true;
            let mut rest = &buffer[..length];
            while let Some(notice) = next_notice(&mut rest) {
                take(notice);
            }
        }
        has_heard
    }
}

fn next_notice<'a>(rest: &mut &'a [u8]) -> Option<Notice<'a>> {
    let (header, after) = rest.split_at_checked(size_of::<libc::inotify_event>())?;
    let field = |offset: usize| header[offset..].first_chunk().copied();
    let watch = i32::from_ne_bytes(field(offset_of!(libc::inotify_event, wd))?);
    let mask = u32::from_ne_bytes(field(offset_of!(libc::inotify_event, mask))?);
    let length = u32::from_ne_bytes(field(offset_of!(libc::inotify_event, len))?);
    let (padded, after) = after.split_at_checked(length as usize)?;
    *rest = after;
    Some(match CStr::from_bytes_until_nul(padded) {
        _ if mask & libc::IN_Q_OVERFLOW != 0 => Notice::Anything,
        Ok(name) => Notice::Entry {
            directory: watch,
            name: OsStr::from_bytes(name.to_bytes()),
            has_arrived: mask & (libc::IN_CREATE | libc::IN_MOVED_TO) != 0,
        },
        Err(_) if mask & (libc::IN_MODIFY | libc::IN_CLOSE_WRITE) != 0 => Notice::Written(watch),
        Err(_) => Notice::Anything,
    })
}

/// A file with no name, which a forked process shares, and which needs no room on any disk.
pub fn file_in_memory() -> io::Result<File> {
    // SAFETY: the name is NUL-terminated.
    let descriptor = check(unsafe { libc::memfd_create(c"poppet".as_ptr(), libc::MFD_CLOEXEC) })?;
    // SAFETY: it is new, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// Lets a run that finds the lock taken tell that it will soon be free.
pub fn mark_as_repair() {
    // SAFETY: it takes a number and a static string.
    unsafe { libc::prctl(libc::PR_SET_NAME, REPAIR_NAME.as_ptr()) };
}

pub fn is_repair(pid: i32) -> bool {
    let name = std::fs::read(format!("/proc/{pid}/comm")).unwrap_or_default();
    name.trim_ascii_end() == REPAIR_NAME.to_bytes()
}
