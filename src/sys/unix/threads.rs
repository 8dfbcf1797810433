//! Calls that cannot be interrupted, and the one place where a second thread is started.
//!
//! A forked copy of a process with two threads may find a lock that is held for ever, so
//! [`fork_alone`] refuses to make one. A process that is going to fork uses [`in_process`], which
//! leaves nothing behind; a run uses [`in_background`], which is cheaper.

use std::io::{self, Read, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use super::{check, handlers, processes, spawn};
use crate::sys::wait::{Watch, until_ready};

/// Kept here because the kernel's count of threads includes an emulator's own.
static HAS_LEFT_A_THREAD: AtomicBool = AtomicBool::new(false);

/// For a call that cannot be interrupted, such as a name lookup. If the wait ends first, the call
/// is left behind, and this process can no longer be forked.
pub fn in_background<T: Send + 'static>(
    call: impl FnOnce() -> T + Send + 'static,
    deadline: Option<Instant>,
) -> io::Result<T> {
    let (finished, working) = super::pipe(0)?;
    let thread = std::thread::Builder::new().spawn(move || {
        let _closed_at_the_end = working;
        handlers::set_blocked(true);
        call()
    })?;
    if let Err(cause) = until_ready(Watch::readable(&finished), deadline) {
        HAS_LEFT_A_THREAD.store(true, SeqCst);
        return Err(cause);
    }
    thread.join().map_err(|_| io::Error::other("the call panicked"))
}

pub(super) fn is_alone() -> bool {
    // SAFETY: it takes no arguments.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) };
    thread as u32 == std::process::id() && !HAS_LEFT_A_THREAD.load(SeqCst)
}

/// A copy of this process that may carry on as an ordinary one. Returns its id, or 0 in the copy.
pub(super) fn fork_alone() -> io::Result<i32> {
    if !is_alone() {
        return Err(io::Error::other("another thread is running; please report this as a bug"));
    }
    // SAFETY: there is no other thread, so no lock can be held by one that the copy lacks.
    check(unsafe { libc::fork() })
}

/// [`in_background`], in a copy of this process, which is killed if the wait ends first.
pub(super) fn in_process(
    call: impl FnOnce() -> String,
    deadline: Option<Instant>,
) -> io::Result<String> {
    let (mut answer, mut their_end) = super::pipe(0)?;
    let parent = std::process::id();
    // They stay blocked in the copy, whose handlers would write to what it shares with us.
    handlers::set_blocked(true);
    let forked = fork_alone();
    if matches!(forked, Ok(0)) {
        // SAFETY: it takes only numbers.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        if std::os::unix::process::parent_id() == parent {
            let _ = their_end.write_all(call().as_bytes());
        }
        // SAFETY: it takes only a number. No destructor runs, so the parent's files stay.
        unsafe { libc::_exit(0) };
    }
    handlers::set_blocked(false);
    let pid = forked?;
    drop(their_end);

    let mut text = String::new();
    let read = until_ready(Watch::readable(&answer), deadline)
        .and_then(|()| answer.read_to_string(&mut text));
    if read.is_err() {
        processes::send(pid, libc::SIGKILL);
    }
    // This fails only if SIGCHLD is ignored, and then the kernel has collected it.
    let _ = spawn::reap(pid, 0);
    read.map(|_| text)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::sys::spawn::Exit;
    use crate::sys::{daemon, supervise, wait};

    fn hang() -> String {
        loop {
            std::thread::park();
        }
    }

    fn soon() -> Option<Instant> {
        wait::after(Duration::from_millis(20))
    }

    fn is_refused<T>(result: io::Result<T>) -> bool {
        result.is_err_and(|cause| cause.to_string().contains("another thread is running"))
    }

    fn leave_calls_behind() {
        assert_eq!(in_process(|| "answer".into(), None).unwrap(), "answer");
        assert_eq!(in_process(hang, soon()).unwrap_err().kind(), io::ErrorKind::TimedOut);
        assert_eq!(spawn::reap(-1, libc::WNOHANG).unwrap_err().raw_os_error(), Some(libc::ECHILD));
        assert_eq!(std::fs::read_dir("/proc/self/task").unwrap().count(), 1);

        assert_eq!(in_background(|| 7, None).unwrap(), 7);
        let Some(mut run) = supervise::fork("").unwrap() else { std::process::exit(7) };
        let exit = loop {
            match run.poll().unwrap() {
                Some(exit) => break exit,
                None => wait::poll(&[], soon()),
            };
        };
        assert_eq!(exit, Exit::Code(7));

        assert_eq!(in_background(hang, soon()).unwrap_err().kind(), io::ErrorKind::TimedOut);
        assert!(is_refused(supervise::fork("")));
        assert!(is_refused(daemon::detach(None)));
    }

    /// The test harness has threads, so this starts it again for this test alone, and forks that.
    #[test]
    fn only_a_process_with_one_thread_is_forked() {
        const INSIDE: &str = "POPPET_TEST_ALONE";
        // Not 0, with which a process that was wrongly detached would end.
        const PASSED: i32 = 42;
        if std::env::var_os(INSIDE).is_none() {
            let output = std::process::Command::new(std::env::current_exe().unwrap())
                .args(["only_a_process_with_one_thread_is_forked", "--nocapture"])
                .env(INSIDE, "1")
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(PASSED), "{said}");
            return;
        }
        // SAFETY: the only other thread is the harness's, which is waiting for this one.
        let pid = check(unsafe { libc::fork() }).unwrap();
        let has_passed = match pid {
            0 => std::panic::catch_unwind(leave_calls_behind).is_ok(),
            _ => spawn::reap(pid, 0).unwrap() == Some(Exit::Code(PASSED)),
        };
        std::process::exit(if has_passed { PASSED } else { 1 });
    }
}
