//! What a run has read from the host, such as the list of packages or a parsed file.
//!
//! An entry is used as it is until someone calls [`Caches::host_may_have_changed`]. Its next use
//! then checks it against what it was read from, in the way that its user chose:
//!
//! | Method | For | Check |
//! |---|---|---|
//! | [`Caches::from_content`] | a file that a manifest names | the bytes are read and compared |
//! | [`Caches::from_files`] | a database of the system's | its files' inodes, sizes and times |
//! | [`Caches::until_change`] | anything else, such as a tool's answer | none: it is read again |
//!
//! In doubt an entry is read again, so losing one costs only time. What must last for the run
//! belongs in [`super::RunState`]. Errors are not kept.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::fast::RandomState;

use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::sys::files;
use crate::sys::place::Stat;

const NANOS_PER_SECOND: i128 = 1_000_000_000;
/// Longer than a tick of the kernel's clock for file times, which is at most 10 ms.
const FINE_TICK_NANOS: i128 = 50_000_000;
/// Longer than the step of a file system that keeps no fractions, which is at most FAT's 2 s.
const COARSE_TICK_NANOS: i128 = 3 * NANOS_PER_SECOND;

/// The name of one cache and the type of its entries. Declare it as a constant beside its user.
pub struct Cache<T> {
    name: &'static str,
    entries: PhantomData<fn() -> T>,
}

impl<T: 'static> Cache<T> {
    pub const fn named(name: &'static str) -> Self {
        Self { name, entries: PhantomData }
    }

    fn id(&self) -> CacheId {
        CacheId { name: self.name, entry_type: TypeId::of::<T>() }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct CacheId {
    name: &'static str,
    entry_type: TypeId,
}

/// An entry of [`Caches::from_content`].
pub trait Parsed {
    /// Whether it stands for exactly these bytes.
    fn is_of(&self, content: &[u8]) -> bool;
}

/// The entries of all the caches of a run, each under its cache and a key.
#[derive(Default)]
pub struct Caches {
    entries: RefCell<HashMap<CacheId, HashMap<String, Entry, RandomState>, RandomState>>,
    /// How often the host may have changed.
    changes: Cell<u64>,
}

struct Entry {
    value: Rc<dyn Any>,
    /// The last count of [`Caches::changes`] at which it is known to be true.
    true_until: u64,
    stamps: Option<Stamps>,
}

/// An entry that has not been checked since the host may have changed.
struct Doubtful<T> {
    value: Rc<T>,
    stamps: Option<Stamps>,
}

enum Lookup<T> {
    Current(Rc<T>),
    Doubtful(Doubtful<T>),
    Missing,
}

impl Caches {
    /// The engine calls this after each sync, flush and refresh. A type calls it after a command
    /// that it runs at another time, or if it goes on to use a cache in the same call.
    pub fn host_may_have_changed(&self) {
        self.changes.set(self.changes.get() + 1);
    }

    /// For what there is nothing to check against. `load` may use other caches.
    pub fn until_change<T: 'static>(
        &self,
        cache: &Cache<T>,
        key: &str,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<Rc<T>> {
        self.from_files(cache, key, Vec::new, load)
    }

    /// For what follows from some files alone, which need not exist. If `files` names none, this
    /// is [`Self::until_change`].
    ///
    /// They must be on a file system that keeps a true ctime, which rules out /proc and Windows.
    /// `load` must read them itself: another cache's entry may be older than their stamps.
    #[expect(clippy::wrong_self_convention, reason = "it says where the entry is from")]
    pub fn from_files<T: 'static>(
        &self,
        cache: &Cache<T>,
        key: &str,
        files: impl FnOnce() -> Vec<PathBuf>,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<Rc<T>> {
        let former = match self.look_up(cache, key) {
            Lookup::Current(value) => return Ok(value),
            Lookup::Doubtful(former) => Some(former),
            Lookup::Missing => None,
        };
        // Before loading, so that a change made meanwhile shows at the next check.
        let stamps = Stamps::take(files(), Timestamp::now());
        let value = match former.filter(|former| stamps.is_some() && former.stamps == stamps) {
            Some(former) => former.value,
            None => Rc::new(load()?),
        };
        Ok(self.store(cache, key, value, stamps))
    }

    /// For what costs more to parse than to read. It relies on no times, so it suits any file, and
    /// an entry that its user edits and then saves is still good afterwards. `parse` is given the
    /// entry for the former content, if nobody holds it, so that it can parse only what differs.
    #[expect(clippy::wrong_self_convention, reason = "it says where the entry is from")]
    pub fn from_content<T: Parsed + 'static>(
        &self,
        cache: &Cache<T>,
        key: &str,
        read: impl FnOnce() -> Result<Vec<u8>>,
        parse: impl FnOnce(Vec<u8>, Option<T>) -> Result<T>,
    ) -> Result<Rc<T>> {
        let former = match self.look_up(cache, key) {
            Lookup::Current(value) => return Ok(value),
            Lookup::Doubtful(former) => Some(former.value),
            Lookup::Missing => None,
        };
        let content = read()?;
        let value = match former {
            Some(former) if former.is_of(&content) => former,
            former => Rc::new(parse(content, former.and_then(Rc::into_inner))?),
        };
        Ok(self.store(cache, key, value, None))
    }

    /// An entry that needs no check, if there is one.
    pub fn current<T: 'static>(&self, cache: &Cache<T>, key: &str) -> Option<Rc<T>> {
        match self.look_up(cache, key) {
            Lookup::Current(value) => Some(value),
            Lookup::Doubtful(_) | Lookup::Missing => None,
        }
    }

    /// An entry whether or not it is in doubt, for a user that has its own way to check it.
    pub fn last_known<T: 'static>(&self, cache: &Cache<T>, key: &str) -> Option<Rc<T>> {
        self.entries.borrow().get(&cache.id())?.get(key)?.value.clone().downcast().ok()
    }

    /// For a flush that knows `value` to be true after its last act, where reading it again would
    /// be costly: the engine's call after that flush does not put it in doubt.
    pub fn flushed<T: 'static>(&self, cache: &Cache<T>, key: &str, value: Rc<T>) {
        let entry = Entry { value, true_until: self.changes.get() + 1, stamps: None };
        self.insert(cache.id(), key, entry);
    }

    /// A doubtful entry is taken out, so that it is freed before its successor is loaded.
    fn look_up<T: 'static>(&self, cache: &Cache<T>, key: &str) -> Lookup<T> {
        let mut all = self.entries.borrow_mut();
        let Some(entries) = all.get_mut(&cache.id()) else { return Lookup::Missing };
        let Some(entry) = entries.get_mut(key) else { return Lookup::Missing };
        let Ok(value) = entry.value.clone().downcast() else { return Lookup::Missing };
        if self.changes.get() <= entry.true_until {
            return Lookup::Current(value);
        }
        let stamps = entry.stamps.take();
        entries.remove(key);
        Lookup::Doubtful(Doubtful { value, stamps })
    }

    fn store<T: 'static>(
        &self,
        cache: &Cache<T>,
        key: &str,
        value: Rc<T>,
        stamps: Option<Stamps>,
    ) -> Rc<T> {
        let entry = Entry { value: value.clone(), true_until: self.changes.get(), stamps };
        self.insert(cache.id(), key, entry);
        value
    }

    fn insert(&self, cache: CacheId, key: &str, entry: Entry) {
        self.entries.borrow_mut().entry(cache).or_default().insert(key.to_owned(), entry);
    }
}

/// What some files looked like, in enough detail that any later change to one of them shows.
#[derive(PartialEq)]
struct Stamps(Vec<(PathBuf, Option<Stamp>)>);

#[derive(PartialEq)]
struct Stamp {
    device_and_inode: (u64, u64),
    size: u64,
    mtime: Timestamp,
    ctime: Timestamp,
}

impl Stamps {
    /// `None` if they would prove nothing: there are no files, one cannot be looked at, or one
    /// changed so lately that a second change could get the same times.
    fn take(paths: Vec<PathBuf>, now: Timestamp) -> Option<Self> {
        if paths.is_empty() {
            return None;
        }
        let mut stamps = Vec::new();
        for path in paths {
            let stamp = files::look(&path, true).ok()?.map(Stamp::of);
            if stamp.as_ref().is_some_and(|stamp| !has_settled(stamp.ctime, now)) {
                return None;
            }
            stamps.push((path, stamp));
        }
        Some(Self(stamps))
    }
}

impl Stamp {
    fn of(stat: Stat) -> Self {
        let Stat { identity, size, mtime, ctime, .. } = stat;
        Self { device_and_inode: identity, size, mtime, ctime }
    }
}

/// Whether the file system's clock has moved on from `ctime`, so that a change made now would get
/// another.
fn has_settled(ctime: Timestamp, now: Timestamp) -> bool {
    let nanos =
        |time: Timestamp| i128::from(time.seconds) * NANOS_PER_SECOND + i128::from(time.nanos);
    let tick = if ctime.nanos == 0 { COARSE_TICK_NANOS } else { FINE_TICK_NANOS };
    nanos(now) - nanos(ctime) > tick
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, File};
    use std::path::Path;
    use std::time::Duration;

    use super::*;
    use crate::base::error::fail;
    use crate::state::Scratch;

    struct Content(Vec<u8>);

    impl Parsed for Content {
        fn is_of(&self, content: &[u8]) -> bool {
            self.0 == content
        }
    }

    const NUMBERS: Cache<u32> = Cache::named("numbers");
    const CONTENTS: Cache<Content> = Cache::named("contents");

    fn settle(path: &Path) {
        while Stamps::take(vec![path.into()], Timestamp::now()).is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// The file as it is seen after the host may have changed.
    fn seen(caches: &Caches, path: &Path) -> Rc<Content> {
        caches.host_may_have_changed();
        let load = || Ok(Content(fs::read(path).unwrap_or_default()));
        caches.from_files(&CONTENTS, "", || vec![path.into()], load).unwrap()
    }

    #[test]
    fn an_answer_lasts_until_the_host_may_have_changed() {
        let caches = Caches::default();
        let get = |cache, key, number| *caches.until_change(cache, key, || Ok(number)).unwrap();
        assert!(caches.until_change(&NUMBERS, "a", || fail!("not kept")).is_err());
        assert_eq!([get(&NUMBERS, "a", 1), get(&NUMBERS, "a", 2)], [1, 1]);
        let others = Cache::named("others");
        assert_eq!([get(&NUMBERS, "b", 3), get(&others, "a", 4)], [3, 4]);
        caches.host_may_have_changed();
        assert_eq!(get(&NUMBERS, "a", 5), 5);
    }

    #[test]
    fn what_was_flushed_outlasts_only_its_own_change() {
        let caches = Caches::default();
        caches.flushed(&NUMBERS, "", Rc::new(1));
        for expected in [1, 2] {
            caches.host_may_have_changed();
            assert_eq!(*caches.until_change(&NUMBERS, "", || Ok(2)).unwrap(), expected);
        }
    }

    #[test]
    fn content_is_parsed_again_only_if_it_differs() {
        let caches = Caches::default();
        let get = |text: &str| {
            caches.host_may_have_changed();
            caches.from_content(&CONTENTS, "", || Ok(text.into()), |it, _| Ok(Content(it))).unwrap()
        };
        assert!(Rc::ptr_eq(&get("one"), &get("one")));
        assert_eq!(get("two").0, b"two");
    }

    #[test]
    fn a_file_is_read_again_only_once_it_has_changed() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let (caches, path) = (Caches::default(), scratch.path.join("file"));
        assert_eq!(seen(&caches, &path).0, b"");
        fs::write(&path, "one").unwrap();
        settle(&path);
        let first = seen(&caches, &path);
        assert_eq!(first.0, b"one");
        assert!(Rc::ptr_eq(&first, &seen(&caches, &path)));

        // The same inode, size and mtime.
        let mtime = fs::metadata(&path).unwrap().modified().unwrap();
        fs::write(&path, "two").unwrap();
        File::options().write(true).open(&path).unwrap().set_modified(mtime).unwrap();
        settle(&path);
        assert_eq!(seen(&caches, &path).0, b"two");

        fs::remove_file(&path).unwrap();
        assert_eq!(seen(&caches, &path).0, b"");
    }

    #[test]
    fn a_file_that_has_just_changed_gets_no_stamp() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let ctime = files::look(&scratch.path, true).unwrap().unwrap().ctime;
        let take = |now| Stamps::take(vec![scratch.path.clone()], now);
        assert!(take(ctime).is_none());
        assert!(take(Timestamp::at(ctime.seconds + 5)).is_some());
    }

    #[test]
    fn whole_seconds_take_longer_to_settle_and_the_future_never_does() {
        let at = |seconds, millis: u32| Timestamp { seconds, nanos: millis * 1_000_000 };
        assert!(!has_settled(at(10, 995), at(11, 5)));
        assert!(has_settled(at(10, 995), at(11, 100)));
        assert!(!has_settled(at(10, 0), at(12, 0)));
        assert!(has_settled(at(10, 0), at(14, 0)));
        assert!(!has_settled(at(20, 1), at(10, 0)));
    }
}
