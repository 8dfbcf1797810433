//! Content in the store.
//!
//! The index has a [`Record`] for each source whose content was needed, whether or not the shelf
//! has room for it. The smallest come first, which repairs the most files and gives the same choice
//! in every run.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::index::Entry;
use super::intake::{Both, Intake};
use super::{Store, key};
use crate::base::digest::Algorithm;
use crate::base::error::{Error, Result};
use crate::sources::checksum::{self, read_until_stopped};
use crate::sources::{Checksum, FetchError, FileServer, Sum};
use crate::sys::place::{FileKind, Stat};
use crate::sys::{files, wait};

const QUESTION: &str = "content";
/// What a small file takes of a disk.
const BLOCK: u64 = 4096;
/// In place of the digest of content that was too large to be read for it.
const UNREAD: &str = "-";
/// Larger content does not wait in memory if it will be in a file.
const SMALL: u64 = 64 << 10;

/// Streams content from its source, and fails unless it is the wanted content.
pub type Download<'a> =
    &'a mut dyn FnMut(&dyn FileServer, &mut dyn Write) -> Result<(), FetchError>;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// A URL.
    pub source: &'a str,
    /// `None` for whatever the source has.
    pub sum: Option<&'a Sum>,
    /// A file that should have this content at the end of the run.
    pub copy: Option<&'a Path>,
}

/// Where content can be had at the end of the run.
pub enum Supply {
    Bytes(Vec<u8>),
    File(PathBuf),
}

/// An answer of the form `SIZE SHA256 SUM`.
struct Record {
    size: u64,
    digest: String,
    /// What the source knows the content by.
    sum: String,
}

impl Record {
    fn of(entry: &Entry) -> Option<Self> {
        let (size, rest) = entry.answer.split_once(' ').filter(|_| is_content(entry))?;
        let (digest, sum) = rest.split_once(' ')?;
        // It becomes a file's name.
        if digest != UNREAD && !is_digest(digest) {
            return None;
        }
        Some(Self { size: size.parse().ok()?, digest: digest.into(), sum: sum.into() })
    }

    /// What it takes of `limit`, which it does not exceed.
    fn cost(&self, limit: u64) -> usize {
        saturated(self.size.div_ceil(BLOCK).max(1).saturating_mul(BLOCK).min(limit))
    }
}

impl Wanted<'_> {
    fn key(&self) -> String {
        let checksum = self.sum.map_or(Checksum::None, |sum| sum.checksum);
        key(self.source, &format!("{QUESTION} {}", checksum.name()))
    }

    fn sum_text(&self) -> String {
        let text = self.sum.map_or("", |sum| &sum.text);
        text.to_ascii_lowercase().replace('\n', " ")
    }

    /// The sum, if no other content has it.
    fn whole_sum(&self) -> Option<&Sum> {
        self.sum.filter(|sum| matches!(sum.checksum, Checksum::Whole(_)))
    }
}

fn saturated(size: u64) -> usize {
    usize::try_from(size).unwrap_or(usize::MAX)
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && checksum::is_hexadecimal(text)
}

pub fn is_content(entry: &Entry) -> bool {
    entry.question().starts_with(QUESTION)
}

/// Whether it tells of content by a digest, which no later catalog can make wrong.
pub fn is_timeless(entry: &Entry) -> bool {
    Record::of(entry)
        .is_some_and(|it| matches!(Checksum::split(&it.sum), Some((Checksum::Whole(_), _))))
}

/// The digests of the content that fits in `limit` bytes. Of equal sizes, the older comes first.
pub fn choose(entries: &[Entry], limit: u64) -> HashSet<String> {
    let (mut chosen, mut records, mut sizes) = (HashSet::new(), Vec::new(), Vec::new());
    for record in entries.iter().filter_map(Record::of) {
        if record.digest != UNREAD && record.size <= limit && chosen.insert(record.digest.clone()) {
            sizes.push(record.cost(limit));
            records.push(record);
        }
    }
    sizes.sort();
    let mut room = saturated(limit);
    for (at, &size) in sizes.iter().enumerate() {
        if size <= room {
            room -= size;
            continue;
        }
        let mut equals = sizes[..at].iter().filter(|it| **it == size).count();
        for record in records.iter().filter(|it| it.cost(limit) >= size) {
            if record.cost(limit) == size && equals > 0 {
                equals -= 1;
            } else {
                chosen.remove(&record.digest);
            }
        }
        break;
    }
    chosen
}

impl Store<'_> {
    /// Streams content from its source, and keeps it. If the source does not answer, the content
    /// comes from the shelf.
    pub fn fetch(
        &self,
        wanted: Wanted,
        into: &mut dyn Write,
        download: Download,
    ) -> Result<(), FetchError> {
        if self.is_given_up(wanted.source) && self.give_back(wanted, into)? {
            return Ok(());
        }
        let mut intake = self.intake(wanted);
        match download(self.server, &mut Both(into, &mut intake)) {
            Ok(()) => {
                self.take_in(wanted, intake);
                Ok(())
            }
            // What has been written cannot be taken back.
            Err(FetchError::Failed(cause)) if intake.size == 0 => {
                Ok(self.fetch_after(cause, wanted, into)?)
            }
            Err(FetchError::Refused(status))
                if self.is_proxy_offline(status) && self.give_back(wanted, into)? =>
            {
                Ok(())
            }
            Err(cause) => Err(cause),
        }
    }

    /// Streams content from the shelf, if the failure to get it means that the host is offline.
    pub fn fetch_after(&self, cause: Error, wanted: Wanted, into: &mut dyn Write) -> Result<()> {
        if !self.is_offline(wanted.source, &cause) {
            return Err(cause);
        }
        self.tell_of(wanted.source, &cause);
        if self.give_back(wanted, into)? {
            return Ok(());
        }
        Err(cause.reworded(|cause| {
            format!(
                "{cause}; no copy of its content is kept, so it takes a run with the server, and \
                 room in source_cache_size for the next time"
            )
        }))
    }

    /// Whether there is nothing to do to keep this content: it is on the shelf, or has no place.
    /// With no sum, any content of the source counts that is known by `checksum`.
    pub fn is_settled(&self, source: &str, checksum: Checksum) -> bool {
        let sum = checksum.labelled("");
        let record = self.record(Wanted { source, sum: Some(&sum), copy: None });
        !self.keeps_content() || record.is_some_and(|record| !self.lacks(&record))
    }

    /// Keeps content that this run has no need to fetch: from its copy, if that proves to have it,
    /// or else by `download`. A failure only means that it is not kept.
    pub fn keep(&self, wanted: Wanted, download: Option<Download>) {
        if !self.keeps_content() {
            return;
        }
        let known = self.record(wanted).filter(|record| record.sum == wanted.sum_text());
        if let Some(record) = &known
            && !self.lacks(record)
        {
            // This run may make room for it.
            if !self.chosen.contains(&record.digest) {
                self.supply(wanted, None);
            }
            return;
        }
        if self.take_copy(wanted, known).is_ok_and(|is_taken| is_taken) {
            return;
        }
        let Some(download) = download.filter(|_| !self.server.was_lost()) else {
            return;
        };
        let wanted = Wanted { copy: None, ..wanted };
        let mut intake = Intake { most: self.limit(), ..self.intake(wanted) };
        match download(self.server, &mut intake) {
            Ok(()) => self.take_in(wanted, intake),
            Err(_) if intake.size > self.limit() => self.note_content(wanted, intake.size, UNREAD),
            Err(_) => {}
        }
    }

    /// Puts on the shelf what it lacks of the chosen content.
    pub(super) fn shelve(&self, entries: &[Entry], mut chosen: HashSet<String>) -> Result<()> {
        for entry in entries {
            let Some(supply) = &entry.supply else { continue };
            let Some(Record { size, digest, .. }) = Record::of(entry) else { continue };
            if !chosen.contains(&digest) || self.shelf.has(&digest, size) {
                continue;
            }
            wait::check_stop()?;
            let is_put = match supply {
                Supply::Bytes(bytes) => self.shelf.put(&digest, size, &mut &bytes[..])?,
                Supply::File(path) => match open_file(path) {
                    Ok((mut file, _)) => self.shelf.put(&digest, size, &mut file)?,
                    Err(_) => false,
                },
            };
            if is_put {
                chosen.remove(&digest);
            }
        }
        Ok(())
    }

    fn limit(&self) -> u64 {
        self.settings.source_cache_size.0
    }

    fn keeps_content(&self) -> bool {
        self.is_writable() && self.limit() > 0
    }

    fn record(&self, wanted: Wanted) -> Option<Record> {
        Record::of(self.index.borrow_mut().take_up(&wanted.key())?)
    }

    /// Whether the shelf should have this content, and does not.
    fn lacks(&self, record: &Record) -> bool {
        if record.digest == UNREAD {
            return record.size <= self.limit();
        }
        self.chosen.contains(&record.digest) && !self.shelf.has(&record.digest, record.size)
    }

    /// False if the shelf does not have it, and then nothing is written.
    fn give_back(&self, wanted: Wanted, into: &mut dyn Write) -> Result<bool> {
        let sum = wanted.sum_text();
        let is_current = wanted.whole_sum().is_some() || self.may_recall();
        let record = self.record(wanted).filter(|record| is_current && record.sum == sum);
        let digest = match &record {
            Some(record) => Some(record.digest.as_str()),
            None => sum.strip_prefix("{sha256}"),
        };
        let digest = digest.filter(|digest| is_digest(digest) && self.limit() > 0);
        let Some(mut file) = digest.and_then(|it| self.shelf.checked(it)) else { return Ok(false) };
        self.stand_in();
        io::copy(&mut file, into)?;
        Ok(true)
    }

    fn intake(&self, wanted: Wanted) -> Intake {
        let mut room = self.limit().saturating_sub(self.waiting.get());
        if wanted.copy.is_some() {
            room = room.min(SMALL);
        }
        let known = self.record(wanted).filter(|it| it.sum == wanted.sum_text());
        let is_wanted = self.keeps_content();
        let is_settled = || wanted.sum.is_some() && known.is_some_and(|it| !self.lacks(&it));
        Intake {
            size: 0,
            most: u64::MAX,
            hasher: is_wanted.then(|| Algorithm::Sha256.hasher()),
            hashed_limit: self.limit(),
            bytes: (is_wanted && !is_settled()).then(Vec::new),
            room,
        }
    }

    fn take_in(&self, wanted: Wanted, intake: Intake) {
        if !self.keeps_content() {
            return;
        }
        let Some(hasher) = intake.hasher else {
            return self.note_content(wanted, intake.size, UNREAD);
        };
        let digest = hasher.finish();
        self.note_content(wanted, intake.size, &digest);
        if !self.shelf.has(&digest, intake.size) {
            self.supply(wanted, intake.bytes);
        }
    }

    /// False unless the copy has the wanted content. A time or the first bytes prove nothing, but
    /// the digest of an earlier download does.
    fn take_copy(&self, wanted: Wanted, known: Option<Record>) -> Result<bool> {
        let Some(path) = wanted.copy else { return Ok(false) };
        let (mut file, size) = open_file(path)?;
        if size > self.limit() && known.is_none() {
            self.note_content(wanted, size, UNREAD);
            return Ok(true);
        }
        let mut hasher = Algorithm::Sha256.hasher();
        let mut summer = wanted.whole_sum().map_or(Checksum::None, |sum| sum.checksum).summer();
        read_until_stopped(&mut file, size, &mut |chunk| {
            hasher.update(chunk);
            summer.update(chunk);
            Ok(true)
        })?;
        let digest = hasher.finish();
        let is_right = match (wanted.whole_sum(), wanted.sum) {
            (Some(sum), _) => checksum::bare(&sum.text).eq_ignore_ascii_case(&summer.bare_value()),
            (None, Some(_)) => known.is_some_and(|record| record.digest == digest),
            (None, None) => true,
        };
        if is_right {
            self.note_content(wanted, size, &digest);
            self.supply(wanted, None);
        }
        Ok(is_right)
    }

    fn note_content(&self, wanted: Wanted, size: u64, digest: &str) {
        self.note(&wanted.key(), &format!("{size} {digest} {}", wanted.sum_text()));
    }

    fn supply(&self, wanted: Wanted, bytes: Option<Vec<u8>>) {
        let mut index = self.index.borrow_mut();
        let Some(entry) = index.take_up(&wanted.key()) else { return };
        match (bytes, wanted.copy) {
            (Some(bytes), _) => {
                self.waiting.set(self.waiting.get() + bytes.len() as u64);
                entry.supply = Some(Supply::Bytes(bytes));
            }
            (None, Some(path)) if entry.supply.is_none() => {
                entry.supply = Some(Supply::File(path.into()));
            }
            (None, _) => {}
        }
    }
}

/// With its size.
fn open_file(path: &Path) -> io::Result<(std::fs::File, u64)> {
    // Opening a device may set it to work.
    if files::look(path, true)?.is_none_or(|stat| stat.kind != FileKind::File) {
        return Err(io::ErrorKind::NotFound.into());
    }
    let file = files::open(path, true)?;
    let size = Stat::of(&file)?.size;
    Ok((file, size))
}
