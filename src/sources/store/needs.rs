//! The sources that a catalog names, for a run that has not asked for them all.

use std::collections::HashSet;

use super::index::Entry;
use super::questions::LISTING;
use super::{KEPT_IN_NAMES, name_of};
use crate::base::text::percent_encode;
use crate::catalog::{CompiledCatalog, FileMetadata, decode_reply};

const PARAMETERS: [&str; 4] = ["source", "url", "checksum_url", "digest_url"];

#[derive(Default)]
pub struct Needs {
    names: HashSet<String>,
    /// Some source is Deferred, and may turn out to be any.
    is_open: bool,
}

impl Needs {
    pub fn of(catalog: &CompiledCatalog) -> Self {
        let mut needs = Self::default();
        for declaration in catalog.declarations.iter().filter(|it| !it.is_container) {
            for (_, value) in declaration.parameters.iter().filter(|it| PARAMETERS.contains(&it.0))
            {
                needs.is_open |= value.has_deferred();
                for source in value.items().iter().filter_map(|it| it.as_str()) {
                    needs.names.insert(name_of(source));
                }
            }
        }
        for listings in catalog.inlined.listings.values() {
            for (source, files) in listings {
                needs.add_tree(&name_of(source), files);
            }
        }
        needs
    }

    /// Adds what its trees held when they were last listed.
    pub fn add_listed(&mut self, entries: &[Entry]) {
        for entry in entries {
            if entry.question().starts_with(LISTING)
                && self.includes(entry.source())
                && let Ok(files) = decode_reply::<Vec<FileMetadata>>(entry.answer.as_bytes())
            {
                self.add_tree(entry.source(), &files);
            }
        }
    }

    pub fn includes(&self, name: &str) -> bool {
        self.is_open || self.names.contains(name)
    }

    fn add_tree(&mut self, name: &str, files: &[FileMetadata]) {
        for path in files.iter().filter_map(|it| it.relative_path.as_deref()) {
            self.names.insert([name, "/", &percent_encode(path, KEPT_IN_NAMES)].concat());
        }
    }
}
