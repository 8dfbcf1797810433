//! A resource for each thing in a tree.
//!
//! What the sources have and what the host has are gathered by name, and each name becomes one
//! resource that follows its directory's. What the catalog declares is left to that resource, with
//! all that is below it.

use std::path::{Path, PathBuf};

use super::parse::Tree;
use super::source::{self, Sources};
use super::{Ensure, File};
use crate::base::error::{Doing, Result};
use crate::log::Level;
use crate::resource::{Context, Generated};
use crate::sources::{Kind, Recursion, Source};
use crate::sys::files;
use crate::sys::paths::key;
use crate::sys::place::FileKind;
use crate::types::shared::paths::walk::{Entry, Walk};
use crate::types::shared::paths::{declaration_at, title_of};

struct Child {
    /// Relative to the top.
    name: PathBuf,
    is_directory: bool,
    wish: Wish,
    /// Which of the sources has it. Of two with one name, the lower counts.
    rank: usize,
}

enum Wish {
    /// It is on the host, and no source has it.
    Stray,
    Copy(Sources),
    Directory,
    LinkTo(PathBuf),
}

/// What became of a child, as those below it need to know.
struct Parent {
    name: PathBuf,
    takes_copies: bool,
    takes_strays: bool,
}

/// A source that exists.
struct Top {
    sources: Sources,
    is_directory: bool,
}

impl Child {
    fn new(entry: Entry, wish: Wish, rank: usize) -> Self {
        Self { name: entry.name, is_directory: entry.is_directory, wish, rank }
    }

    fn becomes_link(&self) -> bool {
        match &self.wish {
            Wish::LinkTo(_) => true,
            Wish::Copy(Sources::Found(found)) => found.kind == Kind::Link,
            Wish::Copy(_) => !self.is_directory,
            Wish::Stray | Wish::Directory => false,
        }
    }
}

impl Parent {
    fn takes(&self, wish: &Wish) -> bool {
        match wish {
            Wish::Stray => self.takes_strays,
            _ => self.takes_copies,
        }
    }
}

pub(super) fn is_in_catalog(cx: &Context, path: &Path) -> bool {
    let title = title_of(path);
    // One that is bound to fail has generated no file.
    cx.catalog.id_of("file", &title).is_some()
        || cx.catalog.id_of_exactly("concat_file", &title).is_some()
}

impl File {
    pub(super) fn walk<'a>(&self, tree: &'a Tree) -> Walk<'a> {
        Walk {
            follow: self.options.follow,
            limit: tree.limit,
            ignore: &tree.ignore,
            max_files: tree.max_files,
        }
    }

    pub(super) fn recurse(&mut self, cx: &Context, tree: &Tree) -> Result<Vec<Generated>> {
        let mut children = Vec::new();
        let urls = self.sources.urls();
        let is_tree = match self.target.clone() {
            _ if self.ensure == Some(Ensure::Absent) => true,
            Some(target) => self.list_target(tree, &target, &mut children)?,
            None => self.list_sources(cx, tree, &mut children)?,
        };
        if !is_tree {
            return Ok(Vec::new());
        }
        // The catalog may have ceased to declare a file because the source has it by now.
        let store = cx.host.files.store();
        if tree.purge && store.is_some_and(|store| urls.iter().any(|it| store.is_inherited(it))) {
            let words = "Not purging, since the remembered listing is older than the catalog; it \
                         takes a run with the server";
            cx.log(Level::Warning, words);
        } else if !tree.is_remote_only {
            for entry in self.walk(tree).entries(&self.path, &|path| !is_in_catalog(cx, path))? {
                children.push(Child::new(entry, Wish::Stray, usize::MAX));
            }
        }
        children.sort_by(|a, b| (key(&a.name), a.rank).cmp(&(key(&b.name), b.rank)));
        children.dedup_by(|later, first| key(&later.name) == key(&first.name));
        Ok(self.resources_for(cx, tree, children))
    }

    /// The children are sorted, so each comes after its directory.
    fn resources_for(&self, cx: &Context, tree: &Tree, children: Vec<Child>) -> Vec<Generated> {
        // These two have one entry for each resource, so an index serves for both.
        let mut generated = Vec::with_capacity(children.len());
        let mut parents: Vec<Parent> = Vec::with_capacity(children.len());
        for child in children {
            let depth = child.name.components().count();
            let mut after = None;
            if depth > 1 {
                let directory = key(child.name.parent().unwrap_or(&child.name));
                match parents.binary_search_by(|parent| key(&parent.name).cmp(&directory)) {
                    Ok(at) if parents[at].takes(&child.wish) => after = Some(at),
                    _ => continue,
                }
            }
            let path = self.path.join(&child.name);
            if is_in_catalog(cx, &path) {
                continue;
            }
            // What was in a directory must not be looked for behind the link that replaces it.
            let takes_strays = !child.becomes_link();
            let takes_copies = child.is_directory;
            parents.push(Parent { name: child.name, takes_copies, takes_strays });
            generated.push(Generated { after, ..self.child(cx, tree, path, depth, child.wish) });
        }
        generated
    }

    fn is_directory(&self, path: &Path) -> Result<bool> {
        let stat = files::look(path, self.options.follow)
            .doing(|| format!("Could not examine {}", path.display()))?;
        Ok(stat.is_some_and(|stat| stat.kind == FileKind::Directory))
    }

    fn child(
        &self,
        cx: &Context,
        tree: &Tree,
        path: PathBuf,
        depth: usize,
        wish: Wish,
    ) -> Generated {
        let mut declaration = declaration_at(&path);
        for name in ["content", "audit"] {
            declaration.set(name, cx.declaration.get(name).clone());
        }
        declaration.sensitive.clone_from(&cx.declaration.sensitive);
        let (ensure, target, sources) = match wish {
            Wish::Stray if tree.purge => (Some(Ensure::Absent), None, Sources::None),
            Wish::Stray => (None, None, Sources::None),
            Wish::Copy(sources) => (None, None, sources),
            Wish::Directory => (Some(Ensure::Directory), None, Sources::None),
            Wish::LinkTo(target) => (Some(Ensure::Link), Some(target), Sources::None),
        };
        let options = self.options.clone();
        let file = File { path, depth, ensure, target, sources, options, seen: None };
        Generated { declaration, resource: Some(Box::new(file)), after: None }
    }

    /// Adds a link for each file below `target`. False if that is no directory, so that this is an
    /// ordinary link.
    fn list_target(
        &mut self,
        tree: &Tree,
        target: &Path,
        children: &mut Vec<Child>,
    ) -> Result<bool> {
        if !target.is_absolute() || !self.is_directory(target)? {
            return Ok(false);
        }
        self.ensure = Some(Ensure::Directory);
        self.target = None;
        for entry in self.walk(tree).entries(target, &|_| true)? {
            let wish = if entry.is_directory {
                Wish::Directory
            } else {
                Wish::LinkTo(target.join(&entry.name))
            };
            children.push(Child::new(entry, wish, 0));
        }
        Ok(true)
    }

    /// Adds what the sources have. False if the one that counts is not a directory, so that there
    /// is no tree.
    fn list_sources(
        &mut self,
        cx: &Context,
        tree: &Tree,
        children: &mut Vec<Child>,
    ) -> Result<bool> {
        let Sources::Candidates(candidates) = &self.sources else { return Ok(true) };
        let mut first = None;
        for (rank, source) in candidates.iter().enumerate() {
            let top = self
                .list_source(cx, tree, source, rank, children)
                .doing(|| format!("Could not list {}", source::shown(cx, source)))?;
            let Some(top) = top else { continue };
            let first = first.get_or_insert(top);
            if !first.is_directory || !tree.all_sources {
                break;
            }
        }
        let Some(first) = first else {
            self.sources = Sources::Missing(candidates.clone());
            return Ok(true);
        };
        self.sources = first.sources;
        Ok(first.is_directory)
    }

    fn list_source(
        &self,
        cx: &Context,
        tree: &Tree,
        source: &Source,
        rank: usize,
        children: &mut Vec<Child>,
    ) -> Result<Option<Top>> {
        let only = |source: Source| Sources::Candidates(vec![source]);
        match source {
            Source::Web(_) => Ok(Some(Top { sources: only(source.clone()), is_directory: false })),
            Source::Local(path) if !path.try_exists()? => Ok(None),
            Source::Local(path) => {
                for entry in self.walk(tree).entries(path, &|_| true)? {
                    let wish = Wish::Copy(only(Source::Local(path.join(&entry.name))));
                    children.push(Child::new(entry, wish, rank));
                }
                let is_directory = self.is_directory(path)?;
                Ok(Some(Top { sources: only(source.clone()), is_directory }))
            }
            Source::Puppet(url) => {
                let Tree { limit, max_files, ref ignore, .. } = *tree;
                let recursion = Recursion { limit, ignore, max_files };
                let inlined = cx.host.inlined.listings.get(cx.declaration.title());
                let Some(listing) = self.lookup(cx).list(url, recursion, inlined)? else {
                    return Ok(None);
                };
                for entry in listing.entries {
                    let is_directory = entry.metadata.kind == Kind::Directory;
                    let wish = Wish::Copy(Sources::Found(entry.metadata));
                    children.push(Child { name: entry.name, is_directory, wish, rank });
                }
                let is_directory = listing.top.kind == Kind::Directory;
                Ok(Some(Top { sources: Sources::Found(listing.top), is_directory }))
            }
        }
    }
}
