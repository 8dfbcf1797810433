//! Telling with no server that a joined file is right, when some fragment's content was not kept.
//!
//! Each join is remembered as two digests: of what went in, and of what came out. If the same goes
//! in now, a file that has the second digest is its own content.

use std::path::Path;

use crate::base::digest::{Algorithm, Hasher};
use crate::base::error::{Error, Result};
use crate::resource::{Context, Declaration};
use crate::sys::{self, staged::EDIT_LIMIT};
use crate::types::shared::download::{Access, Download};

/// All that goes into a file, but for the content of remote sources.
pub struct Recipe {
    hasher: Hasher,
    /// The first of those, with which the digests are remembered.
    source: Option<Download>,
}

impl Recipe {
    pub fn of(file: &Declaration) -> Self {
        let mut recipe = Self { hasher: Algorithm::Sha256.hasher(), source: None };
        recipe.add_parameters(file, &["order", "ensure_newline", "format", "force"]);
        recipe
    }

    pub fn add(&mut self, cx: &Context, fragment: &Declaration, text: &[u8]) {
        self.add_parameters(fragment, &["order", "source"]);
        self.add_part(fragment.namevar("name").as_bytes());
        let (mut has_remote, mut locals) = (false, Vec::new());
        for source in fragment.list("source").unwrap_or_default() {
            match Download::parse(&source, false) {
                Ok(remote) if !remote.is_local() => {
                    self.source.get_or_insert(remote);
                    has_remote = true;
                }
                Ok(local) => locals.push(local),
                Err(_) => {}
            }
        }
        if !has_remote {
            return self.add_part(text);
        }
        // One of them may be the one that counts, and may have changed.
        for local in locals {
            self.add_part(&local.read(cx, &Access::default()).unwrap_or_default());
        }
    }

    /// Remembers that it gives this content.
    pub fn note(self, cx: &Context, path: &str, content: &[u8]) {
        if let (Some(source), Some(store)) = (&self.source, cx.host.files.store()) {
            store.deduce(source.location(), &question(path), &digests(self.hasher, content));
        }
    }

    /// What the file holds, if that is what this gave last time. Otherwise the error is `lack`.
    pub fn intact(self, cx: &Context, path: &str, lack: Error) -> Result<Vec<u8>> {
        if let (Some(source), Some(store)) = (&self.source, cx.host.files.store())
            && let Some(noted) = store.deduced(source.location(), &question(path))
            && let Ok(Some(content)) = sys::read_optional(Path::new(path), EDIT_LIMIT)
            && digests(self.hasher, &content) == noted
        {
            return Ok(content);
        }
        Err(lack)
    }

    fn add_parameters(&mut self, declaration: &Declaration, names: &[&str]) {
        for name in names {
            self.add_part(declaration.get(name).to_string().as_bytes());
        }
    }

    fn add_part(&mut self, bytes: &[u8]) {
        self.hasher.update(&(bytes.len() as u64).to_be_bytes());
        self.hasher.update(bytes);
    }
}

fn question(path: &str) -> String {
    format!("join {path}")
}

fn digests(recipe: Hasher, content: &[u8]) -> String {
    format!("{} {}", recipe.finish(), Algorithm::Sha256.of(content))
}
