//! Reading a file piece by piece, so that memory does not grow with its size.
//!
//! The size that callers give is only a hint, since files grow and those in /proc claim to be
//! empty.

use std::io::{self, Read};

use crate::base::error::Result;

/// Hands over a file's content until it ends or `take` says false.
pub fn read(
    file: &mut dyn Read,
    size: u64,
    take: &mut dyn FnMut(&[u8]) -> Result<bool>,
) -> Result<()> {
    // Most files are small, and clearing a large buffer for each would show.
    let buffer: &mut [u8] = if size < 1 << 10 { &mut [0; 1 << 10] } else { &mut [0; 16 << 10] };
    let mut total = 0;
    loop {
        let count = match file.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read?,
        };
        if count == 0 || !take(&buffer[..count])? {
            return Ok(());
        }
        total += count as u64;
        // A read that had room for more and stops at the expected size has met the end, which saves
        // asking again.
        if count < buffer.len() && total == size {
            return Ok(());
        }
    }
}

/// Whether a file's content is exactly `wanted`. Reading stops at the first difference.
pub fn holds(file: &mut dyn Read, size: u64, wanted: &[u8]) -> Result<bool> {
    let (mut rest, mut is_same) = (wanted, true);
    read(file, size, &mut |chunk| {
        match rest.strip_prefix(chunk) {
            Some(after) => rest = after,
            None => is_same = false,
        }
        Ok(is_same)
    })?;
    Ok(is_same && rest.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_is_never_taken_for_the_end() {
        let mut seen = 0;
        read(&mut &[0; 40_000][..], 16 << 10, &mut |chunk| {
            seen += chunk.len();
            Ok(true)
        })
        .unwrap();
        assert_eq!(seen, 40_000);
    }

    #[test]
    fn neither_more_nor_less_is_the_same_content() {
        let content = [7; 40_000];
        let is_held = |wanted: &[u8]| holds(&mut &content[..], 40_000, wanted).unwrap();
        assert!(is_held(&content));
        for other in [&[][..], &[7; 16 << 10], &[7; 39_999], &[7; 40_001], &[8; 40_000]] {
            assert!(!is_held(other), "{} bytes", other.len());
        }
    }
}
