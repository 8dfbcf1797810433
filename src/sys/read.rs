//! Reading a whole file, with a bound on its size and no wait on a FIFO.

use std::io;
use std::path::Path;

use crate::base::error::{Doing, Result};
use crate::base::text::read_limited;

/// A file's bytes, or `None` if there is no such file. An unreadable file is an error, never an
/// empty one.
pub fn read_optional(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let bytes = match super::open_without_waiting(path) {
        Ok(file) => read_limited(file, limit),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(error.into()),
    };
    bytes.map(Some).doing(|| format!("Could not read {}", path.display()))
}
