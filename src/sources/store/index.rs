//! The file of answers.
//!
//! Its first line is `poppet-sources 1` and a [`Stamp`]. Each other line is a digest of the rest, a
//! source, a question and its answer, parted by tabs. So damage costs only the lines that it hits,
//! and a listing, which is one answer, is whole or gone.
//!
//! An answer is inherited if it was last given for an earlier catalog. The stamp says that of all
//! at once, until a run has ended and marked those that it did not ask again.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::content::{Supply, is_content, is_timeless};
use super::shelf::{OWNER_ONLY, Shelf};
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result};
use crate::base::text::MIB;
use crate::log;
use crate::sys::{self, staged};

const FORMAT: &str = "poppet-sources 1 ";
const SIZE_LIMIT: u64 = 256 * MIB;
/// In place of a line's first character.
const STRUCK_OUT: &str = "#";
/// Before the source, which never starts with it.
const INHERITED: &str = "<";

/// Which catalog the answers belong to.
#[derive(Clone, Copy)]
struct Stamp {
    /// A digest of the cached file, which any other agent changes when it caches.
    catalog: u64,
    /// And of the one that was to replace it, which may or may not have happened.
    successor: u64,
    /// And of the one for which the answers with no mark were given.
    asked_for: u64,
    /// A digest of the server and the environment.
    origin: u64,
}

impl Stamp {
    fn new(catalog: u64, origin: u64) -> Self {
        Self { catalog, successor: catalog, asked_for: catalog, origin }
    }

    fn line(self) -> String {
        let Self { catalog, successor, asked_for, origin } = self;
        format!("{FORMAT}{catalog:016x} {successor:016x} {asked_for:016x} {origin:016x}\n")
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let mut words = str::from_utf8(line).ok()?.strip_prefix(FORMAT)?.split(' ');
        let mut number = || u64::from_str_radix(words.next()?, 16).ok();
        let (catalog, successor) = (number()?, number()?);
        let stamp = Self { catalog, successor, asked_for: number()?, origin: number()? };
        // It is overwritten in place, so its length counts.
        (stamp.line().len() == line.len() + 1).then_some(stamp)
    }
}

#[derive(Default)]
pub struct Entry {
    /// The source and the question.
    key: String,
    pub answer: String,
    /// Where its line starts, while the file has it.
    offset: Option<u64>,
    /// Whether this run has asked for it.
    pub is_used: bool,
    pub is_inherited: bool,
    /// Whether its line says that it is inherited.
    is_marked: bool,
    /// For content that is still to be shelved.
    pub supply: Option<Supply>,
}

impl Entry {
    pub fn source(&self) -> &str {
        self.key.split_once('\t').unwrap_or_default().0
    }

    pub fn question(&self) -> &str {
        self.key.split_once('\t').unwrap_or_default().1
    }
}

#[derive(Default)]
pub struct Index {
    path: PathBuf,
    cached_catalog: PathBuf,
    /// Of this run, as in a [`Stamp`].
    origin: u64,
    /// `None` unless the file has the answers of the cached catalog.
    stamp: Option<Stamp>,
    entries: Vec<Entry>,
    /// By key.
    places: HashMap<String, usize>,
    has_changed: bool,
}

impl Index {
    /// A file of another format counts as empty, since the next run with a server fills it again.
    pub fn read(shelf: &Shelf, cached_catalog: PathBuf, origin: &str) -> Self {
        let (path, origin) = (shelf.index_path(), digest_of(origin));
        let mut index = Self { path, cached_catalog, origin, ..Self::default() };
        if !shelf.has_index() {
            return index;
        }
        let read = sys::read_optional(&index.path, SIZE_LIMIT);
        let bytes = read.inspect_err(|cause| log::warning(cause)).ok().flatten();
        let mut lines = bytes.as_deref().unwrap_or_default().split(|byte| *byte == b'\n');
        let head = lines.next().unwrap_or_default();
        index.stamp = Stamp::parse(head);
        let mut is_damaged = index.stamp.is_none();
        let mut offset = head.len() as u64 + 1;
        let is_known = index.stamp.is_some();
        for line in lines.take_while(|_| is_known) {
            match parse_line(line) {
                Some((key, answer)) => {
                    let is_marked = key.starts_with(INHERITED);
                    let entry = index.add(key.trim_start_matches(INHERITED), answer);
                    entry.offset = Some(offset);
                    (entry.is_inherited, entry.is_marked) = (is_marked, is_marked);
                }
                None if line.is_empty() => {}
                None if line.starts_with(STRUCK_OUT.as_bytes()) => index.has_changed = true,
                None => is_damaged = true,
            }
            offset += line.len() as u64 + 1;
        }
        if is_damaged {
            log::warning(format_args!(
                "{} is damaged, or of a later release; what cannot be read of it is asked of the \
                 server again",
                index.path.display()
            ));
            index.has_changed = true;
        }
        if let Some(stamp) = index.stamp {
            let cached = index.digest_of_cached_catalog();
            if [stamp.catalog, stamp.successor].contains(&cached) {
                index.pass_to(Stamp { catalog: cached, successor: cached, ..stamp });
            } else {
                // Another agent has cached a catalog, and may have brought newer files with it.
                index.disown();
            }
        }
        index
    }

    /// The answers pass to the cached file that will have these parts, unless it is from another
    /// server or environment. Until it is in place they hold for both, so no kill loses them.
    pub fn expect_catalog(&mut self, parts: &[&[u8]]) {
        let Some(stamp) = self.stamp else { return };
        if stamp.origin != self.origin {
            return self.disown();
        }
        let mut hasher = Algorithm::Sha256.hasher();
        parts.iter().for_each(|part| hasher.update(part));
        let stamp = Stamp { successor: shortened(hasher.finish()), ..stamp };
        self.pass_to(stamp);
        self.overwrite(0, &stamp.line());
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// An entry, which then counts as used.
    pub fn take_up(&mut self, key: &str) -> Option<&mut Entry> {
        let entry = &mut self.entries[*self.places.get(key)?];
        entry.is_used = true;
        Some(entry)
    }

    pub fn set(&mut self, key: &str, answer: &str) {
        let Some(entry) = self.take_up(key) else {
            self.add(key, answer).is_used = true;
            self.has_changed = true;
            return;
        };
        entry.is_inherited = false;
        if entry.answer != answer {
            (entry.answer, entry.supply) = (answer.into(), None);
            if let Some(offset) = entry.offset.take() {
                self.overwrite(offset, STRUCK_OUT);
            }
            self.has_changed = true;
        }
    }

    pub fn retain(&mut self, is_kept: &dyn Fn(&Entry) -> bool) {
        let count = self.entries.len();
        self.entries.retain(is_kept);
        if self.entries.len() < count {
            self.has_changed = true;
            self.places.clear();
            for (place, entry) in self.entries.iter().enumerate() {
                self.places.insert(entry.key.clone(), place);
            }
        }
    }

    /// Only what has changed.
    pub fn save(&mut self, shelf: &Shelf) -> Result<()> {
        let stamp = match self.stamp {
            Some(stamp) => Stamp::new(stamp.successor, stamp.origin),
            None if self.has_changed => Stamp::new(self.digest_of_cached_catalog(), self.origin),
            None => return Ok(()),
        };
        self.has_changed |= self.entries.iter().any(|it| it.is_marked != it.is_inherited);
        if !self.has_changed && self.stamp.is_some_and(|old| old.asked_for != stamp.asked_for) {
            self.overwrite(0, &stamp.line());
        }
        if !self.has_changed {
            return Ok(());
        }
        let mut text = stamp.line();
        for Entry { key, answer, is_inherited, .. } in &self.entries {
            let rest = [if *is_inherited { INHERITED } else { "" }, key, "\t", answer].concat();
            text += &format!("{:016x}\t{rest}\n", digest_of(&rest));
        }
        shelf.make().doing(|| format!("Could not make the folder of {}", self.path.display()))?;
        staged::rewrite(&self.path, text.as_bytes(), OWNER_ONLY)
    }

    fn digest_of_cached_catalog(&self) -> u64 {
        let file = sys::open_without_waiting(&self.cached_catalog);
        file.and_then(|it| Algorithm::Sha256.of_stream(it)).map_or(0, shortened)
    }

    fn pass_to(&mut self, stamp: Stamp) {
        self.stamp = Some(stamp);
        if stamp.asked_for != stamp.successor {
            // Which content is wanted is for the other answers to say.
            self.entries.iter_mut().for_each(|entry| entry.is_inherited = !is_content(entry));
        }
    }

    /// The answers are another catalog's. Those stay that hold for any.
    fn disown(&mut self) {
        self.retain(&is_timeless);
        (self.stamp, self.has_changed) = (None, true);
    }

    fn add(&mut self, key: &str, answer: &str) -> &mut Entry {
        let place = self.entries.len();
        self.places.insert(key.into(), place);
        self.entries.push(Entry { key: key.into(), answer: answer.into(), ..Entry::default() });
        &mut self.entries[place]
    }

    /// In place, which needs no room on most disks. Where even that fails the file must go, since
    /// it is wrong by now.
    fn overwrite(&mut self, offset: u64, text: &str) {
        let write = || {
            let mut file = File::options().write(true).open(&self.path)?;
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(text.as_bytes())?;
            file.sync_all()
        };
        if write().is_ok() {
            return;
        }
        self.has_changed = true;
        if let Err(cause) = fs::remove_file(&self.path)
            && cause.kind() != io::ErrorKind::NotFound
        {
            log::warning(format_args!(
                "Could not correct or remove {}: {cause}; remove it, or a run with no server may \
                 put older files back",
                self.path.display()
            ));
        }
    }
}

fn digest_of(text: &str) -> u64 {
    shortened(Algorithm::Sha256.of(text.as_bytes()))
}

/// Enough against accidents. Nobody else can write here.
fn shortened(digest: String) -> u64 {
    u64::from_str_radix(&digest[..16], 16).unwrap_or_default()
}

/// The key and the answer.
fn parse_line(line: &[u8]) -> Option<(&str, &str)> {
    let (sum, rest) = str::from_utf8(line).ok()?.split_once('\t')?;
    if u64::from_str_radix(sum, 16).ok()? != digest_of(rest) {
        return None;
    }
    let (end, _) = rest.match_indices('\t').nth(1)?;
    Some((&rest[..end], &rest[end + 1..]))
}
