//! What is installed, in the same shape for every tool.
//!
//! A list is sorted once and then searched by every resource. The versions that a repository offers
//! are held in the same shape.

use super::spec::PURGED;
use crate::value::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// No trace of it is left.
    #[default]
    Purged,
    /// It is not installed, though its configuration or a part of it may be there.
    Absent,
    /// Its versions. Only rpm can have more than one.
    Installed(Vec<String>),
}

/// One package as the host has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// What the tool calls it: for a virtual name, the package that provides it.
    pub name: String,
    pub state: State,
    pub is_held: bool,
}

/// One line of a tool's list.
#[derive(Debug, Default)]
pub struct Entry {
    /// The name that it is looked up by.
    pub key: String,
    pub package: Found,
    pub architecture: String,
    /// In dpkg's syntax.
    pub provides: String,
    pub unfinished: Option<Step>,
}

/// What dpkg has begun with a package, and has not ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// With the version that is on record.
    Unpacking(String),
    Configuring,
    Removing,
}

pub struct Database {
    /// Sorted by key.
    entries: Vec<Entry>,
}

impl State {
    pub fn value(&self) -> Value {
        match self {
            Self::Purged => PURGED,
            Self::Absent => Value::ABSENT,
            Self::Installed(versions) => versions.join("; ").into(),
        }
    }
}

impl Found {
    pub fn versions(&self) -> &[String] {
        if let State::Installed(versions) = &self.state { versions } else { &[] }
    }

    pub fn version(&self) -> &str {
        self.versions().last().map_or("", String::as_str)
    }

    pub fn is_installed(&self) -> bool {
        !self.versions().is_empty()
    }

    /// The first entry's package, with the versions of all that share its name.
    pub fn merged<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Option<Self> {
        let mut packages = entries.into_iter().map(|entry| &entry.package);
        let mut first = packages.next()?.clone();
        if let State::Installed(versions) = &mut first.state {
            versions.extend(
                packages.filter(|other| other.name == first.name).flat_map(Self::versions).cloned(),
            );
            versions.sort();
            versions.dedup();
        }
        Some(first)
    }
}

impl Entry {
    pub fn installed(name: &str, version: &str) -> Self {
        let package = Found {
            name: name.into(),
            state: State::Installed(vec![version.into()]),
            is_held: false,
        };
        Self { key: name.into(), package, ..Self::default() }
    }
}

impl Database {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        Self { entries }
    }

    pub fn all(&self) -> &[Entry] {
        &self.entries
    }

    pub fn under(&self, key: &str) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| entry.key.as_str() < key)..];
        &rest[..rest.partition_point(|entry| entry.key == key)]
    }

    pub fn find(&self, key: &str) -> Option<Found> {
        Found::merged(self.under(key))
    }

    pub fn packages(&self) -> impl Iterator<Item = Found> {
        self.entries.chunk_by(|a, b| a.package.name == b.package.name).filter_map(Found::merged)
    }
}

/// Each name with its version, for the tests of the parsers.
#[cfg(test)]
pub fn summary(database: &Database) -> Vec<String> {
    database
        .packages()
        .map(|package| format!("{} {}", package.name, package.state.value()))
        .collect()
}
