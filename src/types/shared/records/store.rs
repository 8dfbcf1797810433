//! Where records are kept, and the one parsed copy that a run has of each place.
//!
//! Resources edit that copy and then save it. It serves for as long as the place holds the bytes
//! that it would write, so a save that failed, like another program's change, has it parsed anew.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io;
use std::path::Path;
use std::rc::Rc;

use super::{Format, Table};
use crate::base::error::{Doing, Result};
use crate::base::text::{self, MIB};
use crate::resource::{Cache, Catalog, CatalogIndex, Context, Declaration, Parsed};
use crate::sys::place::{FileKind, Place, Stat};
use crate::sys::staged;
use crate::types::shared::bucket::Bucket;

const FILE_LIMIT: u64 = 256 * MIB;
const OPENED: Cache<Opened> = Cache::named("tables of records");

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

    /// Whether [`Self::read`] starts a process, which is too much to pay after each save.
    fn is_read_by_command(&self) -> bool {
        false
    }

    /// Opens it for reading, if it is a file and exists.
    fn file(&self, cx: &Context) -> Result<Option<File>>;

    /// One that does not exist is empty.
    fn read(&self, cx: &Context) -> Result<Vec<u8>> {
        let Some(file) = self.file(cx)? else { return Ok(Vec::new()) };
        text::read_limited(file, FILE_LIMIT).doing(|| format!("Could not read {}", self.target()))
    }

    fn parse(&self, _cx: &Context, format: &'static Format, content: &[u8]) -> Result<Table> {
        Ok(Table::parse(format, content))
    }

    fn save(&self, cx: &Context, table: &Table) -> Result<()>;
}

/// A store with its content.
pub struct Opened {
    pub store: Rc<dyn Store>,
    pub table: RefCell<Table>,
    key: String,
}

/// Loads a store, unless an earlier resource did and its content is still the same.
pub fn open(cx: &Context, format: &'static Format, store: Box<dyn Store>) -> Result<Rc<Opened>> {
    let key = [format.type_name, store.variant(), store.user().unwrap_or_default(), store.target()]
        .join("\0");
    let store: Rc<dyn Store> = store.into();
    let parse = |content: Vec<u8>| {
        let table = store.parse(cx, format, &content)?.into();
        Ok(Opened { store: store.clone(), table, key: key.clone() })
    };
    cx.host.caches.from_content(&OPENED, &key, || store.read(cx), parse)
}

impl Parsed for Opened {
    fn is_of(&self, content: &[u8]) -> bool {
        let table = self.table.borrow();
        // Whose a nameless line is depends on the catalog too, which may have had a Deferred value
        // resolved since.
        table.records().all(|(_, record)| !record.name.is_empty()) && table.to_bytes() == content
    }
}

impl Opened {
    pub(super) fn save(self: &Rc<Self>, cx: &Context) -> Result<()> {
        back_up(cx, &*self.store)?;
        self.store.save(cx, &self.table.borrow())?;
        if self.store.is_read_by_command() {
            cx.host.caches.flushed(&OPENED, &self.key, self.clone());
        }
        Ok(())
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
    let path = store.target();
    if cx.host.run.backed_up.borrow().contains(path) {
        return Ok(());
    }
    if let Some(mut file) = store.file(cx)? {
        Bucket::Local(None)
            .store(cx, Path::new(path), &mut file)
            .doing(|| format!("Could not back up {path}"))?;
    }
    cx.host.run.backed_up.borrow_mut().insert(path.to_owned());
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

/// The values of `target` in a catalog, by type.
struct Targets(HashMap<String, TargetsOfType>);

#[derive(Default)]
struct TargetsOfType {
    paths: BTreeSet<String>,
    /// The resources whose target is Deferred, and so is known only from their turn on.
    deferred: Vec<usize>,
}

impl CatalogIndex for Targets {
    fn of(catalog: &Catalog) -> Self {
        let mut all = HashMap::<String, TargetsOfType>::new();
        for (id, declaration) in catalog.all().iter().enumerate() {
            let (type_name, target) = (&declaration.type_name, declaration.get("target"));
            if let Some(path) = target.as_str() {
                all.entry(type_name.to_string()).or_default().paths.insert(path.to_owned());
            } else if target.has_deferred() {
                all.entry(type_name.to_string()).or_default().deferred.push(id);
            }
        }
        Self(all)
    }
}

impl Targeted {
    pub fn store(&self, path: &str) -> Box<dyn Store> {
        Box::new(Flat { path: path.to_owned(), new_mode: self.new_mode })
    }

    pub fn path(&self, declaration: &Declaration) -> String {
        match declaration.get("target").items().first() {
            Some(target) => target.to_string(),
            None => self.usual.to_owned(),
        }
    }

    pub fn home(&self, cx: &Context) -> Box<dyn Store> {
        self.store(&self.path(cx.declaration))
    }

    /// The usual file and all other targets in the catalog, from which Puppet moves a record to its
    /// own target.
    pub fn others(&self, cx: &Context) -> Result<Vec<Box<dyn Store>>> {
        let targets = cx.host.indexes.get::<Targets>(cx.catalog);
        let mut paths = BTreeSet::from([self.usual]);
        if let Some(named) = targets.0.get(self.format.type_name) {
            paths.extend(named.paths.iter().map(String::as_str));
            for &id in &named.deferred {
                paths.extend(cx.catalog[id].get("target").as_str());
            }
        }
        paths.remove(self.path(cx.declaration).as_str());
        let files = paths.into_iter().filter(|path| Path::new(path).is_file());
        Ok(files.map(|path| self.store(path)).collect())
    }

    pub fn instances(&'static self, cx: &Context) -> Result<Vec<Declaration>> {
        Ok(open(cx, &self.format, self.store(self.usual))?.table.borrow().declare(self.usual))
    }
}
