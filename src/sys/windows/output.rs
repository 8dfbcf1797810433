//! Writes to the standard streams and to logs. Here they wait for as long as the reader takes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::sys::outlet::Wait;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// Returns how many bytes were taken.
    pub fn offer(self, bytes: &[u8], _: Wait) -> io::Result<usize> {
        match self {
            Self::Stdout => write_all(io::stdout(), bytes),
            Self::Stderr => write_all(io::stderr(), bytes),
        }
    }
}

/// Opens a log for appending, and for [`offer_to_file`].
pub fn open_log(path: &Path, mode: u32) -> io::Result<File> {
    super::open_to_append(path, mode)
}

/// Returns how many bytes were taken.
pub fn offer_to_file(file: &File, bytes: &[u8], _: Wait) -> io::Result<usize> {
    write_all(file, bytes)
}

fn write_all(mut sink: impl Write, bytes: &[u8]) -> io::Result<usize> {
    sink.write_all(bytes)?;
    sink.flush()?;
    Ok(bytes.len())
}
