//! What sets the run state besides service controls: Ctrl-C, and in a run, its supervisor's orders.

use std::fs::File;
use std::io::{self, Read};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8};

use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, STD_INPUT_HANDLE, SetConsoleCtrlHandler, SetStdHandle,
};
use windows_sys::core::BOOL;

use super::poll::wake;
use super::{check, supervise};
use crate::sys::signals::{ABANDONED, STOPS};

/// An order is a byte on the run's standard input: this one, or else how many stops there have
/// been.
pub(super) const TIME_OUT: u8 = u8::MAX;

/// Counted apart from the run's own, so that one Ctrl-C, which reaches both processes, counts once.
static SUPERVISOR_STOPS: AtomicU8 = AtomicU8::new(0);
static TIMED_OUT: AtomicBool = AtomicBool::new(false);

extern "system" fn handle(event: u32) -> BOOL {
    let is_stop = matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT);
    if is_stop && STOPS.fetch_update(SeqCst, SeqCst, |stops| stops.checked_add(1)).is_ok() {
        wake();
    }
    is_stop.into()
}

fn obey(mut orders: File) {
    let mut order = [0];
    while orders.read_exact(&mut order).is_ok() {
        if order == [TIME_OUT] {
            TIMED_OUT.store(true, SeqCst);
            break;
        }
        SUPERVISOR_STOPS.fetch_max(order[0], SeqCst);
        wake();
    }
    ABANDONED.store(true, SeqCst);
    wake();
}

pub fn install() -> io::Result<()> {
    // SAFETY: `handle` has the signature that is called for.
    check(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })?;
    if supervise::errand().is_some() {
        // SAFETY: it stops being standard input, so the file is its only owner. A library that
        // asked about standard input as it loaded would otherwise wait for our read.
        let orders = unsafe {
            let orders = File::from_raw_handle(io::stdin().as_raw_handle());
            check(SetStdHandle(STD_INPUT_HANDLE, std::ptr::null_mut()))?;
            orders
        };
        std::thread::Builder::new().spawn(|| obey(orders))?;
    }
    Ok(())
}

pub fn supervisor_stops() -> u8 {
    SUPERVISOR_STOPS.load(SeqCst)
}

pub fn has_timed_out() -> bool {
    TIMED_OUT.load(SeqCst)
}
