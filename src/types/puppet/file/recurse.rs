//! A resource for each thing in a tree.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use super::parse::Tree;
use super::source::{self, Found, Source, Sources};
use super::{Ensure, File};
use crate::base::error::{Doing, Result, fail};
use crate::catalog::{FileMetadata, RemoteKind};
use crate::resource::{Context, Generated};
use crate::sources::Recursion;
use crate::sys::place::FileKind;
use crate::sys::{IS_WINDOWS, files};
use crate::types::shared::paths::walk::Walk;
use crate::types::shared::paths::{declaration_at, identity_of, title_of};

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
#[derive(Clone, Copy)]
struct Parent {
    at: usize,
    takes_copies: bool,
    takes_strays: bool,
}

impl File {
    fn walk<'a>(&self, tree: &'a Tree) -> Walk<'a> {
        Walk {
            follow: self.options.follow,
            limit: tree.limit,
            ignore: &tree.ignore,
            max_files: tree.max_files,
        }
    }

    pub(super) fn recurse(&mut self, cx: &Context, tree: &Tree) -> Result<Vec<Generated>> {
        let mut children = Vec::new();
        if let Some(target) = self.target.clone().filter(|_| self.ensure != Some(Ensure::Absent)) {
            if !target.is_absolute() || !self.is_directory(&target)? {
                return Ok(Vec::new());
            }
            (self.ensure, self.target) = (Some(Ensure::Directory), None);
            children.extend(self.walk(tree).entries(&target, &|_| true)?.into_iter().map(
                |entry| {
                    let wish = if entry.is_directory {
                        Wish::Directory
                    } else {
                        Wish::LinkTo(target.join(&entry.name))
                    };
                    Child { name: entry.name, is_directory: entry.is_directory, wish, rank: 0 }
                },
            ));
        } else if self.ensure != Some(Ensure::Absent)
            && !self.list_sources(cx, tree, &mut children)?
        {
            return Ok(Vec::new());
        }

        let is_declared = |path: &Path| cx.catalog.id_of("file", &title_of(path)).is_some();
        if !tree.is_remote_only {
            let strays =
                self.walk(tree).entries(&self.path, &|path| !is_declared(path))?.into_iter();
            let stray = |name, is_directory| Child {
                name,
                is_directory,
                wish: Wish::Stray,
                rank: usize::MAX,
            };
            children.extend(strays.map(|entry| stray(entry.name, entry.is_directory)));
        }
        children.sort_by(|a, b| (key(&a.name), a.rank).cmp(&(key(&b.name), b.rank)));
        children.dedup_by(|later, first| key(&later.name) == key(&first.name));

        let mut generated = Vec::with_capacity(children.len());
        let mut parents: Vec<(PathBuf, Parent)> = Vec::new();
        for child in children {
            let is_stray = matches!(child.wish, Wish::Stray);
            let mut after = None;
            if let Some(above) = child.name.parent().filter(|above| !above.as_os_str().is_empty()) {
                let found = parents.binary_search_by(|(name, _)| key(name).cmp(&key(above)));
                match found.map(|at| parents[at].1) {
                    Ok(parent)
                        if if is_stray { parent.takes_strays } else { parent.takes_copies } =>
                    {
                        after = Some(parent.at)
                    }
                    _ => continue,
                }
            }
            let path = self.path.join(&child.name);
            // What the catalog declares is left to that resource, with all that is below it.
            if is_declared(&path) {
                continue;
            }
            let parent = Parent {
                at: generated.len(),
                takes_copies: child.is_directory,
                takes_strays: !self.becomes_link(&child),
            };
            let depth = child.name.components().count();
            parents.push((child.name, parent));
            generated.push(Generated { after, ..self.child(cx, tree, path, depth, child.wish) });
        }
        Ok(generated)
    }

    fn is_directory(&self, path: &Path) -> Result<bool> {
        let stat = files::look(path, self.options.follow)
            .doing(|| format!("Could not examine {}", path.display()))?;
        Ok(stat.is_some_and(|stat| stat.kind == FileKind::Directory))
    }

    /// What was in a directory must not be looked for behind the link that replaces it.
    fn becomes_link(&self, child: &Child) -> bool {
        match &child.wish {
            Wish::LinkTo(_) => true,
            Wish::Copy(Sources::Found(found)) => found.kind == Ensure::Link,
            Wish::Copy(_) => !child.is_directory,
            Wish::Stray | Wish::Directory => false,
        }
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
        for name in ["content", "audit"].into_iter().filter(|name| cx.declaration.has(name)) {
            declaration.set(name, cx.declaration.get(name).clone());
        }
        declaration.sensitive.clone_from(&cx.declaration.sensitive);
        let (ensure, target, sources) = match wish {
            Wish::Stray => (tree.purge.then_some(Ensure::Absent), None, Sources::None),
            Wish::Copy(sources) => (None, None, sources),
            Wish::Directory => (Some(Ensure::Directory), None, Sources::None),
            Wish::LinkTo(target) => (Some(Ensure::Link), Some(target), Sources::None),
        };
        let file = File {
            path,
            depth,
            ensure,
            target,
            sources,
            options: self.options.clone(),
            seen: None,
        };
        Generated { declaration, resource: Some(Box::new(file)), after: None }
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
        let mut top = None;
        for (rank, source) in candidates.iter().enumerate() {
            let listed = self.list_source(cx, tree, source, rank, children);
            match listed.doing(|| format!("Could not list {}", source::shown(cx, source)))? {
                None => continue,
                Some((sources, false)) if top.is_none() => {
                    self.sources = sources;
                    return Ok(false);
                }
                Some((sources, _)) => top.get_or_insert(sources),
            };
            if !tree.all_sources {
                break;
            }
        }
        self.sources = top.unwrap_or_else(|| Sources::Missing(candidates.clone()));
        Ok(true)
    }

    /// The source itself and whether it is a directory, if it exists.
    fn list_source(
        &self,
        cx: &Context,
        tree: &Tree,
        source: &Source,
        rank: usize,
        children: &mut Vec<Child>,
    ) -> Result<Option<(Sources, bool)>> {
        let alone = |source: Source| Sources::Candidates(vec![source]);
        let url = match source {
            Source::Web(_) => return Ok(Some((alone(source.clone()), false))),
            Source::Local(top) if !top.try_exists()? => return Ok(None),
            Source::Local(top) => {
                children.extend(self.walk(tree).entries(top, &|_| true)?.into_iter().map(
                    |entry| {
                        let wish = Wish::Copy(alone(Source::Local(top.join(&entry.name))));
                        Child { name: entry.name, is_directory: entry.is_directory, wish, rank }
                    },
                ));
                return Ok(Some((alone(source.clone()), self.is_directory(top)?)));
            }
            Source::Puppet(url) => url,
        };
        let fetched;
        let listing = match cx.host.inlined.listings.get(cx.declaration.title()) {
            Some(inlined) => inlined
                .iter()
                .find(|(key, _)| key.trim_end_matches('/') == url)
                .map(|(_, listing)| listing),
            None => {
                let recursion = Recursion {
                    limit: tree.limit,
                    ignore: &tree.ignore,
                    max_files: tree.max_files,
                };
                fetched = cx.host.files.listing(self.query(cx, url), recursion)?;
                fetched.as_ref()
            }
        };
        let Some(listing) = listing.filter(|listing| !listing.is_empty()) else { return Ok(None) };
        let top = check_listing(listing)?;
        let found = |source, metadata| {
            Sources::Found(Box::new(Found::served(source, metadata, self.options.follow)))
        };
        children.extend(listing.iter().filter(|entry| name_of(entry) != ".").map(|entry| Child {
            name: name_of(entry).into(),
            is_directory: entry.kind == RemoteKind::Directory,
            wish: Wish::Copy(found(Source::Puppet(format!("{url}/{}", name_of(entry))), entry)),
            rank,
        }));
        Ok(Some((found(source.clone(), top), top.kind == RemoteKind::Directory)))
    }
}

/// Two names with one key are one file.
fn key(name: &Path) -> Cow<'_, OsStr> {
    if IS_WINDOWS { OsString::from(&*identity_of(name)).into() } else { name.as_os_str().into() }
}

fn name_of(entry: &FileMetadata) -> &str {
    entry.relative_path.as_deref().unwrap_or(".")
}

/// Returns the entry for the source itself. Each other one must be a plain name in a directory of
/// the same listing.
fn check_listing(listing: &[FileMetadata]) -> Result<&FileMetadata> {
    let directories: HashSet<&str> =
        listing.iter().filter(|it| it.kind == RemoteKind::Directory).map(name_of).collect();
    for name in listing.iter().map(name_of).filter(|name| *name != ".") {
        let is_plain =
            |part: &str| Path::new(part).components().eq([Component::Normal(part.as_ref())]);
        // Windows drops a final dot or space, and takes a colon for the start of a stream's name.
        let is_plain = |part: &str| {
            is_plain(part) && !(IS_WINDOWS && (part.ends_with(['.', ' ']) || part.contains(':')))
        };
        let above = name.rsplit_once('/').map_or(".", |(above, _)| above);
        if name.contains('\0') || !name.split('/').all(is_plain) || !directories.contains(above) {
            fail!("the server's listing names {name:?}, which is not within the directory");
        }
    }
    let Some(top) = listing.iter().find(|entry| name_of(entry) == ".") else {
        fail!("the server's listing does not describe the directory itself");
    };
    Ok(top)
}
