//! A file's content on its way to a filebucket, checked against the digest that it goes by.
//!
//! The server files what it gets under its own digest of that, and does not say which. So content
//! that has changed since it was summed must never arrive whole, or it would pass for the backup.

use std::fs::File;
use std::io::{self, Read, Seek, Take};

use crate::base::digest::{Algorithm, Hasher};
use crate::base::error::{Doing, Error, Result, error, fail};

pub(super) struct Upload<'a> {
    rest: Take<&'a File>,
    /// `None` once the digest has been found right.
    hasher: Option<Hasher>,
    digest: &'a str,
}

impl<'a> Upload<'a> {
    /// `key` is `ALGORITHM/DIGEST/PATH`.
    pub fn new(key: &'a str, mut file: &'a File, length: u64) -> Result<Self> {
        let (name, rest) = key.split_once('/').unwrap_or_default();
        let Some(algorithm) = Algorithm::ALL.into_iter().find(|it| it.name() == name) else {
            fail!("no filebucket goes by '{name}'");
        };
        file.rewind().doing(|| "the file cannot be read")?;
        let digest = rest.split('/').next().unwrap_or_default();
        Ok(Self { rest: file.take(length), hasher: Some(algorithm.hasher()), digest })
    }
}

impl Read for Upload<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(mut hasher) = self.hasher.take() else { return Ok(0) };
        // As an error of our own, it is not taken for the server's.
        let count = self.rest.read(buffer).map_err(Error::from)?;
        hasher.update(&buffer[..count]);
        if count > 0 && self.rest.limit() > 0 {
            self.hasher = Some(hasher);
        } else if hasher.finish() != self.digest {
            return Err(error!("the file changed meanwhile").into());
        }
        Ok(count)
    }
}
