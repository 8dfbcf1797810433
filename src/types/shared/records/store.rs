//! Where records are kept, and the one parsed copy that a run has of each place.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;
use std::rc::Rc;

use super::{Format, Table};
use crate::base::error::{Doing, Result};
use crate::base::text::{self, MIB};
use crate::resource::{Context, Declaration};
use crate::sys::place::{FileKind, Place, Stat};
use crate::sys::staged;
use crate::types::shared::bucket::Bucket;

const FILE_LIMIT: u64 = 256 * MIB;

pub trait Store {
    /// The value of `target`: a path, or the owner of a crontab.
    fn target(&self) -> &str;

    /// The value of `user`. Two users may be shown different things at one path.
    fn user(&self) -> Option<&str> {
        None
    }

    /// Tells apart stores that reach one target in different ways.
    fn variant(&self) -> &'static str {
        ""
    }

    /// Opens it for reading, if it is a file and exists.
    fn file(&self, cx: &Context) -> Result<Option<File>>;

    fn load(&self, cx: &Context, format: &'static Format) -> Result<Table> {
        let content = self.file(cx)?.map(|file| text::read_limited(file, FILE_LIMIT)).transpose();
        Ok(Table::parse(
            format,
            &content.doing(|| format!("Could not read {}", self.target()))?.unwrap_or_default(),
        ))
    }

    fn save(&self, cx: &Context, table: &Table) -> Result<()>;
}

/// A store with its content.
pub struct Opened {
    pub store: Box<dyn Store>,
    pub table: RefCell<Table>,
    key: String,
}

/// Loads a store, unless an earlier resource did and nothing has changed the host since.
pub fn open(cx: &Context, format: &'static Format, store: Box<dyn Store>) -> Result<Rc<Opened>> {
    let key = [format.type_name, store.variant(), store.user().unwrap_or_default(), store.target()]
        .join("\0");
    cx.host
        .caches
        .get(&key, || Ok(Opened { table: store.load(cx, format)?.into(), store, key: key.clone() }))
}

impl Opened {
    /// Says that this copy stays true through the resource's own change.
    pub(super) fn keep(self: &Rc<Self>, cx: &Context) {
        cx.host.caches.keep(&self.key, self.clone());
    }

    pub(super) fn save(&self, cx: &Context) -> Result<()> {
        back_up(cx, &*self.store)?;
        self.store.save(cx, &self.table.borrow())
    }
}

/// A file that is read and written with the agent's own rights.
pub struct Flat {
    pub path: String,
    pub new_mode: u32,
}

impl Flat {
    /// A device or a FIFO is refused, since it would be replaced by a file.
    pub fn open(path: &str) -> io::Result<Option<File>> {
        let file = match Place::behind_links(Path::new(path)).and_then(|place| place.open()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        if Stat::of(&file)?.kind != FileKind::File {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Some(file))
    }
}

/// Copies a file to the local filebucket before the run's first change to it.
fn back_up(cx: &Context, store: &dyn Store) -> Result<()> {
    // Caches do not outlast a change, and the process is one run.
    thread_local!(static DONE: RefCell<BTreeSet<String>> = RefCell::default());
    let path = store.target();
    if DONE.with_borrow(|done| done.contains(path)) {
        return Ok(());
    }
    if let Some(mut file) = store.file(cx)? {
        Bucket::Local(None)
            .store(cx, Path::new(path), &mut file)
            .doing(|| format!("Could not back up {path}"))?;
    }
    DONE.with_borrow_mut(|done| done.insert(path.to_owned()));
    Ok(())
}

impl Store for Flat {
    fn target(&self) -> &str {
        &self.path
    }

    fn file(&self, _: &Context) -> Result<Option<File>> {
        Self::open(&self.path).doing(|| format!("Could not read {}", self.path))
    }

    fn save(&self, _: &Context, table: &Table) -> Result<()> {
        staged::rewrite(Path::new(&self.path), &table.to_bytes(), self.new_mode)
    }
}

/// A type whose records are in one usual file, unless `target` names another.
pub struct Targeted {
    pub format: Format,
    pub usual: &'static str,
    pub new_mode: u32,
}

/// The files that a catalog names for one type.
struct Targets(BTreeSet<String>);

impl Targeted {
    pub fn store(&self, path: &str) -> Box<dyn Store> {
        Box::new(Flat { path: path.to_owned(), new_mode: self.new_mode })
    }

    pub fn path(&self, declaration: &Declaration) -> String {
        declaration
            .get("target")
            .items()
            .first()
            .map_or_else(|| self.usual.to_owned(), ToString::to_string)
    }

    pub fn home(&self, cx: &Context) -> Box<dyn Store> {
        self.store(&self.path(cx.declaration))
    }

    /// The usual file and all other targets in the catalog, from which Puppet moves a record to its
    /// own target.
    pub fn others(&self, cx: &Context) -> Result<Vec<Box<dyn Store>>> {
        let type_name = self.format.type_name;
        let targets = cx.host.caches.get(type_name, || {
            let named =
                cx.catalog.of_type(type_name).filter_map(|other| other.get("target").as_str());
            Ok(Targets(
                named
                    .chain([self.usual])
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .map(Into::into)
                    .collect(),
            ))
        })?;
        // The list follows from the catalog alone, so no change to the host outdates it.
        cx.host.caches.keep(type_name, targets.clone());
        let own = self.path(cx.declaration);
        let others = targets.0.iter().filter(|path| **path != own && Path::new(path).is_file());
        Ok(others.map(|path| self.store(path)).collect())
    }

    pub fn instances(&'static self, cx: &Context) -> Result<Vec<Declaration>> {
        Ok(open(cx, &self.format, self.store(self.usual))?.table.borrow().declare(self.usual))
    }
}
