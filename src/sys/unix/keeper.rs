//! A process that stands by a command which must finish, in case the run dies.
//!
//! It does nothing while the run lives. After that it reads the command's output, so that no write
//! fails or blocks, and ends the command at the time when the run would have.

use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::time::Instant;

use super::processes::{self, Process};
use super::{check, handlers, pipe, spawn};
use crate::sys::wait;

/// Unlike the agent's, so that killing the agent by name spares it.
const NAME: &CStr = c"tool-keeper";
const TICK_MILLISECONDS: c_int = 500;

unsafe extern "C" {
    /// The first of this process's arguments, which lie one after another.
    static program_invocation_name: *mut c_char;
}

pub(super) struct Keeper {
    pid: i32,
    /// The command writes its id here before it starts. Closing this sets the keeper to work.
    pub lifeline: File,
}

impl Keeper {
    /// `outputs` are the reading ends of the command's pipes.
    pub fn start(outputs: [&File; 2], deadline: Option<Instant>) -> io::Result<Self> {
        let (their_lifeline, lifeline) = pipe(0)?;
        let title_room = std::env::args_os().map(|word| word.len() + 1).sum();
        // They stay blocked in the keeper.
        handlers::set_blocked(true);
        // SAFETY: the child never returns. Until the deadline it makes only async-signal-safe
        // calls, and it uses no descriptor that it has closed.
        let forked = unsafe {
            let pid = libc::fork();
            if pid == 0 {
                // In place of our own streams, whose readers must see them end with us.
                for (target, output) in (0..).zip([outputs[0], outputs[1], outputs[1]]) {
                    libc::dup2(output.as_raw_fd(), target);
                }
                spawn::close_all_but(3, their_lifeline.as_raw_fd());
                rename(title_room);
                keep(&their_lifeline, deadline);
                libc::_exit(0);
            }
            check(pid)
        };
        handlers::set_blocked(false);
        let pid = forked?;
        // SAFETY: it takes only numbers. A signal to the agent's group must not reach the keeper.
        unsafe { libc::setpgid(pid, pid) };
        Ok(Self { pid, lifeline })
    }

    /// For when the command has ended.
    pub fn dismiss(self) {
        processes::send(self.pid, libc::SIGKILL);
        // This fails only if SIGCHLD is ignored, and then the kernel has collected it.
        let _ = spawn::reap(self.pid, 0);
    }
}

/// # Safety
/// `room` is the size of the process's arguments, which are never read again.
unsafe fn rename(room: usize) {
    let name = NAME.to_bytes();
    // SAFETY: the caller's promise; the last NUL is kept.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, NAME.as_ptr());
        let title = program_invocation_name.cast::<u8>();
        title.write_bytes(0, room);
        title.copy_from(name.as_ptr(), name.len().min(room.saturating_sub(1)));
    }
}

fn keep(mut lifeline: &File, deadline: Option<Instant>) {
    let mut id = [0; size_of::<i32>()];
    if lifeline.read_exact(&mut id).is_err() {
        return;
    }
    let command = i32::from_ne_bytes(id);
    let _until_closed = lifeline.read(&mut [0]);

    let mut outputs = [0, 1].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    while outputs.iter().any(|output| output.fd >= 0) && processes::send(command, 0) == 0 {
        if wait::has_passed(deadline) {
            // What a command that did finish has left running lives on.
            if Process::find(command).is_some() {
                spawn::end_family(command);
            }
            return;
        }
        discard_some(&mut outputs);
    }
}

/// An output that has ended gets a descriptor of -1, which `poll` passes over.
fn discard_some(outputs: &mut [libc::pollfd; 2]) {
    let mut discarded = [0u8; 4096];
    // SAFETY: the array and the buffer are as long as is said.
    unsafe {
        libc::poll(outputs.as_mut_ptr(), 2, TICK_MILLISECONDS);
        for output in outputs.iter_mut().filter(|output| output.revents != 0) {
            if libc::read(output.fd, discarded.as_mut_ptr().cast(), discarded.len()) == 0 {
                output.fd = -1;
            }
        }
    }
}
