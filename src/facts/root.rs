//! The file system that facts are read from, which tests replace with a directory.

use std::path::PathBuf;

use crate::base::text::MIB;
use crate::{process, sys};

pub struct Root(PathBuf);

impl Root {
    pub fn at(directory: impl Into<PathBuf>) -> Self {
        Self(directory.into())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.join(path.trim_start_matches('/'))
    }

    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        sys::read_optional(&self.path(path), 64 * MIB).ok()?
    }

    /// Trimmed; `None` if it is missing, empty or unreadable, as files in /sys often are.
    pub fn read(&self, path: &str) -> Option<String> {
        let bytes = self.bytes(path)?;
        Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn number(&self, path: &str) -> Option<u64> {
        self.read(path)?.parse().ok()
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Where Facter would find a program, if it is installed.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        std::env::split_paths(&process::search_path())
            .find_map(|directory| sys::program_at(self.path(directory.to_str()?).join(name)))
    }

    /// An installed program's output. Only for what few hosts have, as a process is slow to start.
    pub fn ask(&self, name: &str, words: &[&str]) -> Option<String> {
        super::stand_ins::host::ask(self.program(name)?.to_str()?, words)
    }

    /// The names in a directory, sorted.
    pub fn list(&self, directory: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(directory)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }
}

/// The value in the first `key = value` or `key: value` line, without quotes.
pub fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    fields(text, key).next().filter(|value| !value.is_empty())
}

pub fn fields<'a>(text: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        Some(
            line.strip_prefix(key)?
                .trim_start()
                .strip_prefix(['=', ':'])?
                .trim()
                .trim_matches(['"', '\'']),
        )
    })
}

#[cfg(test)]
impl Root {
    /// One of the directories in tests/roots.
    pub fn fixture(name: &str) -> Self {
        Self::at(format!("{}/tests/roots/{name}", env!("CARGO_MANIFEST_DIR")))
    }
}
