//! Replacing a file whole. The platforms differ in how a file is staged, and in what it keeps of
//! the old one.

use std::io::Write;
use std::path::Path;

pub use super::platform::staged::{Staged, rewrite_with};
use crate::base::digest::Algorithm;
use crate::base::error::Result;

/// It follows from the final name, so the next attempt clears what a killed one left.
pub(super) fn temporary_name(final_name: &[u8]) -> String {
    format!(".poppet-{}.tmp", &Algorithm::Sha256.of(final_name)[..16])
}

/// [`rewrite_with`], for content that is in memory.
pub fn rewrite(path: &Path, content: &[u8], new_mode: u32) -> Result<()> {
    rewrite_with(path, new_mode, |file| file.write_all(content))
}
