//! Listening in on content as it is streamed.

use std::io::{self, Write};

use crate::base::digest::Hasher;
use crate::base::error::Error;

/// What the store learns of content that passes by.
pub struct Intake {
    pub size: u64,
    /// It refuses to take more.
    pub most: u64,
    /// Until the content proves larger than `hashed_limit`.
    pub hasher: Option<Hasher>,
    pub hashed_limit: u64,
    /// Until the content proves larger than `room`.
    pub bytes: Option<Vec<u8>>,
    pub room: u64,
}

impl Write for Intake {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.size += chunk.len() as u64;
        if self.size > self.most {
            return Err(Error::new("it is too large to keep").into());
        }
        match &mut self.hasher {
            Some(hasher) if self.size <= self.hashed_limit => hasher.update(chunk),
            _ => self.hasher = None,
        }
        match &mut self.bytes {
            Some(bytes) if self.size <= self.room => bytes.extend(chunk),
            _ => self.bytes = None,
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes to two places. The second comes first, so it knows of all that the first may have.
pub struct Both<'a>(pub &'a mut dyn Write, pub &'a mut dyn Write);

impl Write for Both<'_> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.1.write_all(chunk)?;
        self.0.write_all(chunk)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
