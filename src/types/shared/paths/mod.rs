//! Paths on this host: their normal form, the titles that `file` resources have for them, and
//! finding what is below one.
//!
//! A type that makes `file` resources starts them with [`declaration_at`], so that it and `file`
//! agree on when two spellings are one file.

pub mod glob;
pub mod walk;

use std::borrow::Cow;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::resource::Declaration;
use crate::sys::place::Place;
use crate::sys::{files, paths};
use crate::value::Value;

/// A value of file's `force` for tidy, which no catalog can spell.
pub const ONLY_IF_EMPTY: Value = Value::symbol("only if empty");

/// Without `.`, `..` and spare slashes. As in Ruby, links are not consulted.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    paths::as_opened(normal)
}

/// A path as a title. Bytes that are not UTF-8 are spelled out, so that two such names stay apart.
pub fn title_of(path: &Path) -> Cow<'_, str> {
    if let Some(title) = path.to_str() {
        return paths::with_slashes(title);
    }
    let mut title = String::with_capacity(path.as_os_str().len());
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        title.push_str(chunk.valid());
        title.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    title.into()
}

/// What all spellings of a normal path have in common.
pub fn identity_of(path: &Path) -> Cow<'_, str> {
    match title_of(path) {
        Cow::Borrowed(title) => paths::fold_case(title),
        Cow::Owned(title) => paths::fold_case(&title).into_owned().into(),
    }
}

/// The start of a declaration for a file that was found on the host.
pub fn declaration_at(path: &Path) -> Declaration {
    let declaration = Declaration::new("file", &title_of(path));
    match path.to_str() {
        Some(_) => declaration,
        None => {
            declaration.with("path", Value::Bytes(path.as_os_str().as_encoded_bytes().to_vec()))
        }
    }
}

/// Makes a directory and any missing parents, without being led astray by another user's links.
pub fn make_directories(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> =
        path.ancestors().take_while(|it| matches!(files::look(it, true), Ok(None))).collect();
    missing.iter().rev().try_for_each(|directory| Place::of(directory)?.make_directory(0o755))
}
