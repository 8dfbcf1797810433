//! Waiting on one event, which sockets, other threads and changes of the run state all set.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::os::windows::io::AsRawSocket;
use std::ptr::null;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use windows_sys::Win32::Networking::WinSock::{
    FD_ACCEPT, FD_CLOSE, FD_READ, FD_WRITE, POLLRDNORM, POLLWRNORM, SOCKET, WSAEventSelect,
    WSAPOLLFD, WSAPoll,
};
use windows_sys::Win32::System::Threading::{
    CreateEventW, INFINITE, SetEvent, WaitForSingleObject,
};

use super::spawn::Pipe;
use crate::sys::wait::{self, until_ready};

/// A pipe cannot be waited for, so it is looked at this often.
const PIPE_TICK: Duration = Duration::from_millis(5);

// SAFETY: it takes no pointers but null ones. The event is never closed.
static EVENT: LazyLock<isize> =
    LazyLock::new(|| unsafe { CreateEventW(null(), 0, 0, null()) } as isize);
/// Background calls are numbered from 1, and only the latest can still be waited for.
static STARTED_CALLS: AtomicU64 = AtomicU64::new(0);
static FINISHED_CALL: AtomicU64 = AtomicU64::new(0);

/// Ends the current wait, or else the next.
pub(super) fn wake() {
    // SAFETY: the event is open.
    unsafe { SetEvent(*EVENT as _) };
}

#[derive(Clone, Copy)]
pub enum Watch {
    Socket { socket: SOCKET, for_writing: bool },
    Pipe,
    Call(u64),
}

pub trait Watchable {
    fn watch(&self, for_writing: bool) -> Watch;
}

impl Watchable for TcpStream {
    fn watch(&self, for_writing: bool) -> Watch {
        Watch::Socket { socket: self.as_raw_socket() as _, for_writing }
    }
}

impl Watchable for TcpListener {
    fn watch(&self, for_writing: bool) -> Watch {
        Watch::Socket { socket: self.as_raw_socket() as _, for_writing }
    }
}

impl Watchable for Pipe {
    fn watch(&self, _: bool) -> Watch {
        Watch::Pipe
    }
}

impl Watch {
    pub fn readable(source: &impl Watchable) -> Self {
        source.watch(false)
    }

    pub fn writable(sink: &impl Watchable) -> Self {
        sink.watch(true)
    }

    fn is_ready(&self) -> bool {
        match *self {
            Self::Socket { socket, for_writing } => {
                let mut entry = WSAPOLLFD {
                    fd: socket,
                    events: if for_writing { POLLWRNORM } else { POLLRDNORM },
                    revents: 0,
                };
                // SAFETY: it is one live entry.
                unsafe { WSAPoll(&mut entry, 1, 0) != 0 }
            }
            Self::Pipe => false,
            Self::Call(number) => FINISHED_CALL.load(SeqCst) >= number,
        }
    }

    fn set_waking(&self, is_waking: bool) {
        if let Self::Socket { socket, for_writing } = *self {
            let causes = FD_CLOSE | if for_writing { FD_WRITE } else { FD_READ | FD_ACCEPT };
            // SAFETY: it takes only numbers.
            unsafe { WSAEventSelect(socket, *EVENT, if is_waking { causes as i32 } else { 0 }) };
        }
    }
}

/// Sleeps until something is ready, the run state changes or the deadline passes. True if something
/// is ready.
pub fn poll(watches: &[Watch], deadline: Option<Instant>) -> bool {
    let tick = watches
        .iter()
        .any(|watch| matches!(watch, Watch::Pipe))
        .then(|| Instant::now() + PIPE_TICK);
    let milliseconds = wait::earliest([deadline, tick]).map_or(INFINITE, |deadline| {
        let left = deadline.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
        u32::try_from(left).unwrap_or(INFINITE).min(INFINITE - 1)
    });
    watches.iter().for_each(|watch| watch.set_waking(true));
    if !watches.iter().any(Watch::is_ready) {
        // SAFETY: the event is open.
        unsafe { WaitForSingleObject(*EVENT as _, milliseconds) };
    }
    watches.iter().for_each(|watch| watch.set_waking(false));
    watches.iter().any(Watch::is_ready)
}

/// For a call that cannot be interrupted, such as a name lookup. If the wait ends first, the call
/// is left behind.
pub fn in_background<T: Send + 'static>(
    call: impl FnOnce() -> T + Send + 'static,
    deadline: Option<Instant>,
) -> io::Result<T> {
    let number = STARTED_CALLS.fetch_add(1, SeqCst) + 1;
    let thread = std::thread::Builder::new().spawn(move || {
        let result = call();
        FINISHED_CALL.fetch_max(number, SeqCst);
        wake();
        result
    })?;
    until_ready(Watch::Call(number), deadline)?;
    thread.join().map_err(|_| io::Error::other("the call panicked"))
}
