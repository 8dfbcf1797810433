//! fork and exec. A child gets descriptors 0, 1 and 2 and no others, default signal handling and an
//! empty mask.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::keeper::Keeper;
use super::{c_string, check, handlers, pipe, processes};
use crate::sys::SYSTEM_DIRECTORIES;
pub use crate::sys::data::{Credentials, Exit, Launch};

/// How long a command has between TERM and KILL.
const TERM_GRACE: Duration = Duration::from_millis(800);
/// The stack that a child has until it becomes the command.
const CHILD_STACK: usize = 64 * 1024;

/// Our end of one of a command's streams.
pub type Pipe = File;

/// A running command, which leads a session of its own. Our ends of its pipes never block.
pub struct Child {
    pid: i32,
    keeper: Option<Keeper>,
    pub stdin: Option<Pipe>,
    pub stdout: Option<Pipe>,
    pub stderr: Option<Pipe>,
}

impl Launch<'_> {
    pub fn start(&self) -> io::Result<Child> {
        let strings =
            |words: &[OsString]| words.iter().map(c_string).collect::<io::Result<Vec<_>>>();
        let (arguments, environment) = (strings(self.arguments)?, strings(self.environment)?);
        let (program, cwd) = (c_string(self.program)?, self.cwd.map(c_string).transpose()?);
        let (argv, envp) = (pointers(&arguments), pointers(&environment));
        // A script with no #! line is for the shell.
        let script_argv = [&[c"sh".as_ptr(), program.as_ptr()], &argv[1..]].concat();

        // A host with no /dev/null gives an empty pipe instead.
        let (their_stdin, stdin) = match self.input {
            Some(input) => loaded_with(input)?,
            None => (File::open("/dev/null").or_else(|_| pipe(0).map(|ends| ends.0))?, None),
        };
        let (stdout, their_stdout) = pipe(0)?;
        let (stderr, their_stderr) =
            if self.combines_output { None } else { Some(pipe(0)?) }.unzip();
        let (mut failure, their_failure) = pipe(0)?;
        let streams = [&their_stdin, &their_stdout, their_stderr.as_ref().unwrap_or(&their_stdout)]
            .map(File::as_raw_fd);
        let outputs = [&stdout, stderr.as_ref().unwrap_or(&stdout)];
        let keeper = self.must_finish.then(|| Keeper::start(outputs, self.deadline)).transpose()?;

        // SAFETY: only the child calls this. It makes only async-signal-safe calls, on values made
        // above, and changes no memory but its stack, errno and one atomic.
        let become_command = || unsafe {
            // The run may be killed before it learns the id.
            match &keeper {
                Some(keeper) => drop((&keeper.lifeline).write(&libc::getpid().to_ne_bytes())),
                None => handlers::shared().command.store(libc::getpid(), SeqCst),
            }
            if self.prepare_child(streams, cwd.as_ref(), their_failure.as_raw_fd()).is_ok() {
                libc::execve(program.as_ptr(), argv.as_ptr(), envp.as_ptr());
                if *libc::__errno_location() == libc::ENOEXEC {
                    libc::execve(c"/bin/sh".as_ptr(), script_argv.as_ptr(), envp.as_ptr());
                }
            }
            libc::write(
                their_failure.as_raw_fd(),
                libc::__errno_location().cast(),
                size_of::<c_int>(),
            );
        };
        handlers::set_blocked(true);
        // SAFETY: as above, and signals are blocked.
        let forked = unsafe { start_child(&become_command, self.may_share_memory()) };
        handlers::set_blocked(false);
        let pid = match forked {
            Ok(pid) => pid,
            Err(cause) => {
                keeper.into_iter().for_each(Keeper::dismiss);
                return Err(cause);
            }
        };
        let mut child = Child { pid, keeper, stdin, stdout: Some(stdout), stderr };
        child.set_at_work(!self.must_finish);

        drop(their_failure);
        let mut errno = [0; size_of::<c_int>()];
        if failure.read_exact(&mut errno).is_ok() {
            child.reap(0)?;
            return Err(io::Error::from_raw_os_error(c_int::from_ne_bytes(errno)));
        }
        [&child.stdout, &child.stderr].into_iter().flatten().try_for_each(never_block)?;
        Ok(child)
    }

    /// Not if it takes another identity, which libc changes for all who share the memory. Nor if it
    /// may stall before exec, as on a dead file server: until then we would hear no signal.
    fn may_share_memory(&self) -> bool {
        let Credentials { uid, gid, groups } = self.credentials;
        let keeps_identity = uid.is_none() && gid.is_none() && groups.is_none();
        // While the system's own directories can be read at all, their programs start at once.
        let directory = self.program.parent().and_then(Path::to_str).unwrap_or_default();
        keeps_identity && self.cwd.is_none() && SYSTEM_DIRECTORIES.contains(&directory)
    }

    /// # Safety
    /// Only between fork and exec: it closes descriptors that Rust values own.
    unsafe fn prepare_child(
        &self,
        streams: [c_int; 3],
        cwd: Option<&CString>,
        keep: c_int,
    ) -> io::Result<()> {
        // SAFETY: each call is async-signal-safe, and each pointer is to a value that outlives it.
        unsafe {
            check(libc::setsid())?;
            for (target, stream) in (0..).zip(streams) {
                check(libc::dup2(stream, target))?;
            }
            close_all_but(3, keep);
            if let Some(cwd) = cwd {
                check(libc::chdir(cwd.as_ptr()))?;
            }
            if let Some(umask) = self.umask {
                libc::umask(umask as _);
            }
            let Credentials { uid, gid, groups } = self.credentials;
            if let Some(groups) = groups {
                check(libc::setgroups(groups.len(), groups.as_ptr()))?;
            }
            if let Some(gid) = gid {
                check(libc::setgid(*gid))?;
            }
            if let Some(uid) = uid {
                check(libc::setuid(*uid))?;
            }
        }
        restore_default_signals();
        Ok(())
    }
}

/// Has a new process call `work`, and exit with 127 if that returns.
///
/// A fork costs in proportion to our memory, and so to the catalog, for each command. As with
/// posix_spawn, a child that shares our memory costs no such thing, and we wait until it has called
/// exec.
///
/// # Safety
/// Signals are blocked. `work` makes only plain system calls, and leaves our values alone.
unsafe fn start_child(work: &dyn Fn(), shares_memory: bool) -> io::Result<i32> {
    extern "C" fn enter(work: *mut c_void) -> c_int {
        // SAFETY: it points to the argument below, which outlives the child's use of it.
        unsafe {
            (*work.cast::<&dyn Fn()>())();
            libc::_exit(127)
        }
    }
    let work = (&raw const work).cast_mut().cast();
    // SAFETY: the caller's promise. The stack is aligned, and is ours again when `clone` returns.
    unsafe {
        if shares_memory {
            let mut stack = Vec::<u128>::with_capacity(CHILD_STACK / size_of::<u128>());
            let top = stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
            let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
            return check(libc::clone(enter, top, flags, work));
        }
        let pid = libc::fork();
        if pid == 0 {
            enter(work);
        }
        check(pid)
    }
}

fn never_block(end: &Pipe) -> io::Result<()> {
    // SAFETY: the descriptor is open.
    check(unsafe { libc::fcntl(end.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) }).map(drop)
}

/// A standard input that holds all of `input` already, and our end of it if it is a pipe.
///
/// A pipe comes first, since SELinux lets a confined tool inherit one, and may swap any other kind
/// of file for an empty one. What no pipe can hold goes in a file that is only in memory.
fn loaded_with(input: &[u8]) -> io::Result<(File, Option<Pipe>)> {
    let (reader, mut writer) = pipe(0)?;
    never_block(&writer)?;
    if input.len() > libc::PIPE_BUF {
        let size = c_int::try_from(input.len()).unwrap_or(c_int::MAX);
        // SAFETY: the descriptor is open. If it is refused, the write will tell.
        unsafe { libc::fcntl(writer.as_raw_fd(), libc::F_SETPIPE_SZ, size) };
    }
    if writer.write_all(input).is_ok() {
        return Ok((reader, Some(writer)));
    }
    // SAFETY: the name is NUL-terminated, and nothing else owns the new descriptor.
    let mut file = unsafe {
        let made = libc::syscall(libc::SYS_memfd_create, c"input".as_ptr(), libc::MFD_CLOEXEC);
        File::from_raw_fd(check(made)? as c_int)
    };
    file.write_all(input)?;
    file.rewind()?;
    Ok((file, None))
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

fn restore_default_signals() {
    // The kernel's own call, because libc refuses to touch the signals that it reserves. Zeroes
    // mean SIG_DFL.
    let default = [0u64; 8];
    // No program can use 32, for which libc installs its own handler when it needs one. Ruby too
    // leaves it as it is.
    for signal in (1..=64).filter(|signal| *signal != 32) {
        // SAFETY: `default` is larger than the kernel's `sigaction`, and 8 is the size of its
        // signal set.
        unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, default.as_ptr(), 0usize, 8usize) };
    }
    handlers::set_blocked(false);
}

/// # Safety
/// Only in a forked child that will not use the closed descriptors again. `keep` is at least
/// `first`.
pub(super) unsafe fn close_all_but(first: c_int, keep: c_int) {
    // SAFETY: the caller's promise; `limit` is a live value.
    unsafe {
        let close_range = |low: c_int, high: c_int| {
            low > high || libc::syscall(libc::SYS_close_range, low, high, 0) == 0
        };
        if close_range(first, keep - 1) && close_range(keep + 1, c_int::MAX) {
            return;
        }
        // Before Linux 5.9. Containers set limits in the billions, so stop at the kernel's usual
        // ceiling.
        let mut limit = libc::rlimit { rlim_cur: 1024, rlim_max: 1024 };
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        for descriptor in
            (first..limit.rlim_cur.min(1 << 20) as c_int).filter(|&descriptor| descriptor != keep)
        {
            libc::close(descriptor);
        }
    }
}

/// `flags` is 0 or WNOHANG.
pub(super) fn reap(pid: i32, flags: c_int) -> io::Result<Option<Exit>> {
    let mut status = 0;
    // SAFETY: `status` is a live value.
    if check(unsafe { libc::waitpid(pid, &mut status, flags) })? == 0 {
        Ok(None)
    } else if libc::WIFEXITED(status) {
        Ok(Some(Exit::Code(libc::WEXITSTATUS(status))))
    } else {
        Ok(Some(Exit::Signal(libc::WTERMSIG(status))))
    }
}

/// Signals a command and all that it started. Returns their ids.
pub(super) fn signal_family(leader: i32, signal: c_int) -> Vec<i32> {
    let pids: Vec<i32> = processes::family(leader).iter().map(|member| member.pid).collect();
    for pid in pids.iter().chain([&-leader]) {
        processes::send(*pid, signal);
    }
    pids
}

fn pause() {
    std::thread::sleep(Duration::from_millis(10));
}

/// Ends a command and all that it started, even if they ignore TERM.
pub(super) fn end_family(leader: i32) {
    let mut survivors = signal_family(leader, libc::SIGTERM);
    let deadline = Instant::now() + TERM_GRACE;
    while !survivors.is_empty() && Instant::now() < deadline {
        pause();
        survivors.retain(|pid| processes::Process::find(*pid).is_some());
    }
    signal_family(leader, libc::SIGKILL);
    for pid in survivors {
        processes::send(pid, libc::SIGKILL);
    }
}

impl Child {
    fn reap(&mut self, flags: c_int) -> io::Result<Option<Exit>> {
        let exit = reap(self.pid, flags)?;
        if exit.is_some() {
            handlers::shared().command.store(0, SeqCst);
            self.keeper.take().into_iter().for_each(Keeper::dismiss);
        }
        Ok(exit)
    }

    pub fn try_wait(&mut self) -> io::Result<Option<Exit>> {
        self.reap(libc::WNOHANG)
    }

    /// Whether it is the command that is killed if the run dies. A new one is, unless it must
    /// finish.
    pub fn set_at_work(&self, is_at_work: bool) {
        handlers::shared().command.store(if is_at_work { self.pid } else { 0 }, SeqCst);
    }

    /// Ends the command and all that it started, even if they ignore TERM.
    pub fn end(mut self) {
        // The leader is not reaped yet, so its id still names this family and no other.
        end_family(self.pid);
        // A process stuck in the kernel never dies, so this wait has an end too.
        let deadline = Instant::now() + TERM_GRACE;
        while matches!(self.try_wait(), Ok(None)) && Instant::now() < deadline {
            pause();
        }
    }

    /// Whether this command is what asked the agent to stop, directly or through systemd.
    pub fn asked_for_the_stop(&self, _input: &[u8]) -> bool {
        let family = processes::family(self.pid);
        let stopper = handlers::shared().stopper.load(SeqCst);
        let names_our_unit = |unit: String| {
            family.iter().map(processes::Process::arguments).any(|words| {
                words.first().is_some_and(|program| program.ends_with("systemctl"))
                    && words
                        .iter()
                        .any(|word| *word == unit || unit.strip_suffix(".service") == Some(word))
            })
        };
        let means_to_stop_us = |member: &processes::Process| {
            let line = member.arguments().join(" ");
            [["puppet", "poppet"], ["stop", "restart"]]
                .iter()
                .all(|words| words.iter().any(|word| line.contains(word)))
        };
        family
            .iter()
            .any(|member| member.session == stopper || (stopper == -1 && means_to_stop_us(member)))
            || processes::own_unit().is_some_and(names_our_unit)
    }

    /// Lets the command outlive the agent. Its output needs a reader, or its next write would kill
    /// it.
    pub fn release(self) {
        handlers::shared().command.store(0, SeqCst);
        if self.keeper.is_some() {
            return;
        }
        for output in [&self.stdout, &self.stderr].into_iter().flatten().map(File::as_raw_fd) {
            // SAFETY: the child makes only async-signal-safe calls, on its own buffer, and never
            // returns.
            unsafe {
                if libc::fork() == 0 {
                    libc::setsid();
                    close_all_but(0, output);
                    restore_default_signals();
                    libc::fcntl(output, libc::F_SETFL, 0);
                    let mut discarded = [0u8; 512];
                    while libc::read(output, discarded.as_mut_ptr().cast(), discarded.len()) > 0 {}
                    libc::_exit(0);
                }
            }
        }
    }
}
