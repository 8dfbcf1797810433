//! Content digests, by the names that Puppet gives them.
//!
//! They come from ring, which TLS needs anyway; MD5 and SHA-224, which it lacks, have crates of
//! their own.

use std::io::{self, Write};

use sha2::Digest as _;

use crate::base::text::hex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    pub const ALL: [Self; 6] =
        [Self::Md5, Self::Sha1, Self::Sha224, Self::Sha256, Self::Sha384, Self::Sha512];

    pub fn name(self) -> &'static str {
        match self {
            Self::Md5 => "md5",
            Self::Sha1 => "sha1",
            Self::Sha224 => "sha224",
            Self::Sha256 => "sha256",
            Self::Sha384 => "sha384",
            Self::Sha512 => "sha512",
        }
    }

    pub fn hasher(self) -> Hasher {
        let algorithm = match self {
            Self::Md5 => return Hasher::Md5(md5::Context::new()),
            Self::Sha224 => return Hasher::Sha224(sha2::Sha224::new()),
            Self::Sha1 => &ring::digest::SHA1_FOR_LEGACY_USE_ONLY,
            Self::Sha256 => &ring::digest::SHA256,
            Self::Sha384 => &ring::digest::SHA384,
            Self::Sha512 => &ring::digest::SHA512,
        };
        Hasher::Ring(ring::digest::Context::new(algorithm))
    }

    /// In lower-case hexadecimal.
    pub fn of(self, bytes: &[u8]) -> String {
        let mut hasher = self.hasher();
        hasher.update(bytes);
        hasher.finish()
    }

    /// [`Self::of`], for all that is left to read.
    pub fn of_stream(self, mut content: impl io::Read) -> io::Result<String> {
        let mut hasher = self.hasher();
        io::copy(&mut content, &mut hasher)?;
        Ok(hasher.finish())
    }
}

pub enum Hasher {
    Md5(md5::Context),
    Sha224(sha2::Sha224),
    Ring(ring::digest::Context),
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Md5(context) => context.consume(bytes),
            Self::Sha224(context) => context.update(bytes),
            Self::Ring(context) => context.update(bytes),
        }
    }

    /// In lower-case hexadecimal.
    pub fn finish(self) -> String {
        match self {
            Self::Md5(context) => hex(&context.finalize().0),
            Self::Sha224(context) => hex(&context.finalize()),
            Self::Ring(context) => hex(context.finish().as_ref()),
        }
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_has_its_own_algorithm() {
        for (algorithm, start) in [
            (Algorithm::Md5, "900150983cd24fb0"),
            (Algorithm::Sha1, "a9993e364706816a"),
            (Algorithm::Sha224, "23097d223405d822"),
            (Algorithm::Sha256, "ba7816bf8f01cfea"),
            (Algorithm::Sha384, "cb00753f45a35e8b"),
            (Algorithm::Sha512, "ddaf35a193617aba"),
        ] {
            assert_eq!(&algorithm.of(b"abc")[..16], start, "{}", algorithm.name());
        }
    }
}
