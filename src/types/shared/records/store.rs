//! Where records are kept, and the one parsed copy that a run has of each place.
//!
//! Resources edit that copy and then save it. It serves for as long as the place holds the bytes
//! that it would write, so a save that failed, like another program's change, has it parsed anew.
//! Each edit reads the place again, once no other run is editing it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Format, Table};
use crate::base::error::{Doing, Error, Result};
use crate::base::text;
use crate::resource::{Cache, Catalog, CatalogIndex, Context, Declaration, Parsed};
use crate::sys::place::{FileKind, Place, Stat};
use crate::sys::staged::{self, Access, EDIT_LIMIT, Edit, Outcome};
use crate::types::shared::bucket::Bucket;
use crate::types::shared::lines::{require_editable, require_lossless};

const OPENED: Cache<Opened> = Cache::named("tables of records");
/// By type.
pub(super) const OTHERS: Cache<Others> = Cache::named("where records may have strayed");

/// Makes a store's new content from what it holds. `None` leaves it as it is.
pub type Revise<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Option<Vec<u8>>>;

pub trait Store {
    /// The value of `target`: a path, or the owner of a crontab.
    fn target(&self) -> &str;

    /// The file that holds it.
    fn path(&self) -> Option<PathBuf> {
        Some(self.target().into())
    }

    /// What messages call it.
    fn title(&self) -> String {
        self.target().to_owned()
    }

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

    /// One that does not exist is empty.
    fn read(&self, cx: &Context) -> Result<Vec<u8>> {
        let Some(file) = self.file(cx)? else { return Ok(Vec::new()) };
        let size = file.metadata().map_or(0, |it| it.len());
        text::read_sized(file, size, EDIT_LIMIT)
            .doing(|| format!("Could not read {}", self.target()))
    }

    fn parse(&self, _cx: &Context, format: &'static Format, content: &[u8]) -> Result<Table> {
        Ok(Table::parse(format, content))
    }

    /// Waits for other runs that are editing it, reads it, and saves what `revise` makes of that.
    fn edit(&self, cx: &Context, revise: Revise) -> Result<Outcome>;
}

/// A store with its content.
pub struct Opened {
    pub store: Rc<dyn Store>,
    pub table: RefCell<Table>,
    format: &'static Format,
    /// Why its records cannot be told apart.
    flaw: Option<Error>,
    key: String,
}

/// Loads a store, unless an earlier resource did and its content is still the same.
pub fn open(cx: &Context, format: &'static Format, store: Box<dyn Store>) -> Result<Rc<Opened>> {
    let store: Rc<dyn Store> = store.into();
    load(cx, format, &store, &|| store.read(cx))?.unflawed()
}

/// The stores in which a record that is not at home may be.
///
/// A resource changes no record but its own. So this stays good for the rest of its type, which
/// are spared reading every store again after each change.
#[derive(Default)]
pub struct Others(Vec<Rc<Opened>>);

impl Others {
    /// For stores that are the same for all resources of a type.
    pub fn shared(
        cx: &Context,
        format: &'static Format,
        stores: &dyn Fn() -> Result<Vec<Box<dyn Store>>>,
    ) -> Result<Rc<Self>> {
        cx.host.caches.until_change(&OTHERS, format.type_name, || Self::load(cx, format, stores()?))
    }

    pub fn load(
        cx: &Context,
        format: &'static Format,
        stores: Vec<Box<dyn Store>>,
    ) -> Result<Self> {
        let mut all = Vec::new();
        for store in stores.into_iter().map(Rc::<dyn Store>::from) {
            all.push(load(cx, format, &store, &|| store.read(cx))?);
        }
        Ok(Self(all))
    }

    /// Those that pass `holds`, as they are now. One that is refused is no obstacle if the name is
    /// nowhere in it.
    pub(super) fn search(
        &self,
        cx: &Context,
        name: &str,
        holds: &dyn Fn(&Opened) -> bool,
    ) -> Result<Vec<Rc<Opened>>> {
        let may_hold = |opened: &Opened| match opened.flaw {
            Some(_) if name.is_ascii() => String::from_utf8_lossy(opened.table.borrow().bytes())
                .replace('\0', "")
                .contains(name),
            Some(_) => true,
            None => holds(opened),
        };
        let mut found = Vec::new();
        for Opened { store, format, .. } in self.0.iter().map(Rc::as_ref).filter(|it| may_hold(it))
        {
            found.push(load(cx, format, store, &|| store.read(cx))?.unflawed()?);
        }
        Ok(found)
    }
}

fn load(
    cx: &Context,
    format: &'static Format,
    store: &Rc<dyn Store>,
    read: &dyn Fn() -> Result<Vec<u8>>,
) -> Result<Rc<Opened>> {
    let key = [format.type_name, store.variant(), store.user().unwrap_or_default(), store.target()]
        .join("\0");
    let parse = |content: Vec<u8>, _| {
        let table = store.parse(cx, format, &content)?.into();
        let flaw = require_editable(&content).err();
        Ok(Opened { store: store.clone(), table, format, flaw, key: key.clone() })
    };
    cx.host.caches.from_content(&OPENED, &key, read, parse)
}

impl Parsed for Opened {
    fn is_of(&self, content: &[u8]) -> bool {
        let table = self.table.borrow();
        // Whose a nameless line is depends on the catalog too, which may have had a Deferred value
        // resolved since.
        !table.has_nameless() && text::is_same(table.bytes(), content)
    }
}

impl Opened {
    fn unflawed(self: Rc<Self>) -> Result<Rc<Self>> {
        match self.flaw.clone() {
            Some(flaw) => Err(flaw).doing(|| format!("Could not read {}", self.store.title())),
            None => Ok(self),
        }
    }

    /// Has `change` alter the table as it is once no other run is editing the store, and saves it.
    pub(super) fn edit(
        &self,
        cx: &Context,
        change: &dyn Fn(&mut Table) -> Result<()>,
    ) -> Result<()> {
        // First without the lock, which on SMB shuts out even our own reading. Another run may be
        // writing meanwhile, so only the second try counts.
        let _ = back_up(cx, &*self.store);
        let (title, mut edited) = (self.store.title(), None);
        let mut revise = |old: &[u8]| {
            cx.host.caches.host_may_have_changed();
            let now = load(cx, self.format, &self.store, &|| Ok(old.to_vec()))?.unflawed()?;
            change(&mut now.table.borrow_mut())?;
            let new = now.table.borrow().bytes().to_vec();
            if now.table.borrow().had_odd_bytes {
                require_lossless(old, &new).doing(|| format!("Could not edit {title}"))?;
            }
            back_up(cx, &*self.store)?;
            edited = Some(now);
            cx.host.last_edit.set(Some((self.store.target().into(), new.len() as u64)));
            Ok(Some(new).filter(|new| new != old))
        };
        staged::until_done(&title, &mut || self.store.edit(cx, &mut revise))?;
        if let Some(edited) = edited {
            cx.host.caches.flushed(&OPENED, &self.key, edited);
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

    /// [`Store::edit`], which removes the file if `is_spent` holds of its new content.
    pub fn edit_or_remove(
        &self,
        revise: Revise,
        is_spent: &dyn Fn(&[u8]) -> bool,
    ) -> Result<Outcome> {
        let writing = || format!("Could not write {}", self.path);
        let path = Path::new(&self.path);
        let edit = Place::behind_links(path).and_then(Edit::begin).doing(writing)?;
        let Some(content) = revise(edit.content().unwrap_or_default())? else {
            return Ok(Outcome::Done);
        };
        if !is_spent(&content) {
            return edit.save(&content, Access::kept(self.new_mode)).doing(writing);
        }
        let removed = match path.is_symlink() {
            true => fs::remove_file(path).map(|()| Outcome::Done),
            false => edit.remove(),
        };
        // One that cannot be removed may still be emptied.
        removed
            .or_else(|_| edit.save_in_place(&content, Access::kept(self.new_mode)))
            .doing(writing)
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

    fn edit(&self, _: &Context, revise: Revise) -> Result<Outcome> {
        self.edit_or_remove(revise, &|_| false)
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

    /// The usual file and all targets in the catalog, from which Puppet moves a record to its own
    /// target.
    pub fn others(&'static self, cx: &Context) -> Result<Rc<Others>> {
        let (targets, none) = (cx.host.indexes.get::<Targets>(cx.catalog), Default::default());
        let named = targets.0.get(self.format.type_name).unwrap_or(&none);
        let stores = || {
            let mut paths = BTreeSet::from([self.usual]);
            paths.extend(named.paths.iter().map(String::as_str));
            for &id in &named.deferred {
                paths.extend(cx.catalog[id].get("target").as_str());
            }
            let files = paths.into_iter().filter(|path| Path::new(path).is_file());
            Ok(files.map(|path| self.store(path)).collect())
        };
        if named.deferred.is_empty() {
            Others::shared(cx, &self.format, &stores)
        } else {
            Others::load(cx, &self.format, stores()?).map(Rc::new)
        }
    }

    pub fn instances(&'static self, cx: &Context) -> Result<Vec<Declaration>> {
        Ok(open(cx, &self.format, self.store(self.usual))?.table.borrow().declare(self.usual))
    }
}
