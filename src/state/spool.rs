//! Reports that wait for a server, each in a file of its own.
//!
//! A file's name holds all that ordering and the bound need: `SERIAL.WORTH.STRIKES.ID`. The serial
//! follows the last one there, since a host with no battery starts each boot in the past. The file
//! has a line each for the format, a SHA-256 digest of all that follows, the node and the
//! environment, and then the JSON. The folder is there only while something waits.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Lock;
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, fail};
use crate::base::text::{self, percent_decode, percent_encode};
use crate::settings::Settings;
use crate::sys::wait;
use crate::{log, sys};

const FORMAT: &str = "poppet spooled report ";
const VERSION: u32 = 1;
const LOCK: &str = "sending.lock";
/// How long to wait for another sender, unless `http_read_timeout` is shorter.
const FOR_A_TURN: Duration = Duration::from_secs(30);
/// A file takes up whole blocks, so the bound counts those.
const BLOCK: u64 = 4096;

/// A report as it is sent.
pub struct Parcel {
    pub node: String,
    pub environment: String,
    pub json: Vec<u8>,
}

impl Parcel {
    fn head(&self) -> String {
        let [node, environment] = [&self.node, &self.environment].map(|it| percent_encode(it, ""));
        let address = format!("{node}\n{environment}\n");
        let mut hasher = Algorithm::Sha256.hasher();
        hasher.update(address.as_bytes());
        hasher.update(&self.json);
        format!("{FORMAT}{VERSION}\n{}\n{address}", hasher.finish())
    }

    /// `None` for a later format.
    fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let mut parts = bytes.splitn(5, |byte| *byte == b'\n');
        let mut line = || text::decode(parts.next().unwrap_or_default());
        let version = line()?.strip_prefix(FORMAT).and_then(|version| version.parse::<u32>().ok());
        if version.is_some_and(|version| version > VERSION) {
            return Ok(None);
        }
        let _digest = line()?;
        let mut name = || text::decode(&percent_decode(line()?)).map(str::to_owned);
        let (node, environment) = (name()?, name()?);
        let parcel = Self { node, environment, json: parts.next().unwrap_or_default().to_vec() };
        if !bytes.starts_with(parcel.head().as_bytes()) {
            fail!("it does not match its digest");
        }
        Ok(Some(parcel))
    }
}

/// What is lost with a report. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    Unchanged,
    /// Nothing changed, but something failed, or would have changed without noop.
    Notable,
    Changed,
}

impl Worth {
    const ALL: [Self; 3] = [Self::Unchanged, Self::Notable, Self::Changed];

    fn name(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Notable => "notable",
            Self::Changed => "changed",
        }
    }
}

/// A report in the spool.
pub struct Waiting {
    serial: u64,
    worth: Worth,
    /// In how many runs a server has failed at it, in a way that may be the report's fault. Of
    /// refusals, only the first counts.
    pub strikes: u8,
    /// The run's `transaction_uuid`.
    pub id: String,
}

impl Waiting {
    fn name(&self) -> String {
        format!("{:010}.{}.{}.{}", self.serial, self.worth.name(), self.strikes, self.id)
    }

    fn from_name(name: &str) -> Option<Self> {
        let mut parts = name.splitn(4, '.');
        let (serial, worth) = (parts.next()?.parse().ok()?, parts.next()?);
        let worth = Worth::ALL.into_iter().find(|it| it.name() == worth)?;
        let (strikes, id) = (parts.next()?.parse().ok()?, parts.next()?.to_owned());
        Some(Self { serial, worth, strikes, id }).filter(|waiting| waiting.name() == name)
    }
}

pub struct Spool<'a> {
    settings: &'a Settings,
    folder: PathBuf,
}

impl<'a> Spool<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, folder: settings.statedir.join("report_spool") }
    }

    fn path_of(&self, waiting: &Waiting) -> PathBuf {
        self.folder.join(waiting.name())
    }

    fn names(&self) -> Result<Vec<String>> {
        let doing = || format!("Could not list the reports in {}", self.folder.display());
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.doing(doing)?,
        };
        let mut names = Vec::new();
        for entry in entries {
            names.push(entry.doing(doing)?.file_name().to_string_lossy().into_owned());
        }
        names.sort();
        Ok(names)
    }

    /// Oldest first.
    pub fn waiting(&self) -> Result<Vec<Waiting>> {
        Ok(self.names()?.iter().filter_map(|name| Waiting::from_name(name)).collect())
    }

    /// `None` for a user who may not look.
    pub fn count(&self) -> Result<Option<usize>> {
        match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
            _ => Ok(Some(self.waiting()?.len())),
        }
    }

    /// The right to send what waits, since the reports of repairs and of dead runs go without the
    /// run's lock. `None` if there is no spool.
    pub fn take_turn(&self) -> Result<Option<Lock>> {
        let timeout = self.settings.http_read_timeout.nonzero().unwrap_or(FOR_A_TURN);
        let (deadline, shown) = (wait::after(timeout.min(FOR_A_TURN)), self.folder.display());
        let mut has_told = false;
        let lock = loop {
            if !self.folder.is_dir() {
                return Ok(None);
            } else if let Some(lock) = Lock::if_free(self.settings, &self.folder.join(LOCK))? {
                break lock;
            } else if wait::has_passed(deadline) {
                fail!("another process is sending the reports in {shown}");
            } else if !std::mem::replace(&mut has_told, true) {
                log::info(format_args!("Waiting for another process to send what is in {shown}"));
            }
            wait::sleep(Duration::from_millis(50))?;
        };
        // What a killed process was writing.
        for name in self.names()?.iter().filter(|name| name.ends_with(".tmp")) {
            let _ = fs::remove_file(self.folder.join(name));
        }
        Ok(Some(lock))
    }

    /// Ends a turn. A report that has gone must not come back after a loss of power.
    pub fn end_turn(&self, lock: Lock) {
        drop(lock);
        let _ = sys::sync_directory(&self.folder);
        let _ = fs::remove_dir(&self.folder);
    }

    /// `None`, after a warning, for one that cannot be sent. Only a damaged one is removed.
    pub fn read(&self, waiting: &Waiting) -> Option<Parcel> {
        let path = self.path_of(waiting);
        let shown = path.display();
        let bytes = match sys::read_optional(&path, super::SIZE_LIMIT) {
            Ok(bytes) => bytes?,
            Err(cause) => {
                log::warning(format_args!("{cause}; passing over this report"));
                return None;
            }
        };
        match Parcel::decode(&bytes) {
            Ok(Some(parcel)) => return Some(parcel),
            Ok(None) => log::warning(format_args!(
                "The report in {shown} was kept by a later poppet, and is left for that to send"
            )),
            Err(cause) => {
                log::warning(format_args!(
                    "The report in {shown} is damaged ({cause}); dropping it"
                ));
                self.remove(waiting).unwrap_or_else(log::warning);
            }
        }
        None
    }

    pub fn remove(&self, waiting: &Waiting) -> Result<()> {
        super::remove(&self.path_of(waiting)).map(drop)
    }

    /// If this cannot be noted, the report only gets more tries.
    pub fn set_strikes(&self, waiting: &mut Waiting, strikes: u8) {
        let (path, before) = (self.path_of(waiting), waiting.strikes);
        waiting.strikes = strikes;
        if fs::rename(path, self.path_of(waiting)).is_err() {
            waiting.strikes = before;
        }
    }

    /// Keeps a report behind all the others, at the cost of older ones that are worth no more.
    pub fn add(&self, parcel: &Parcel, id: &str, worth: Worth, strikes: u8) -> Result<()> {
        let limit = self.settings.report_spool_size.0;
        let (head, waiting) = (parcel.head(), self.waiting()?);
        if waiting.iter().any(|it| it.id == id) {
            return Ok(());
        }
        let size = ((head.len() + parcel.json.len()) as u64).next_multiple_of(BLOCK);
        let dearer: u64 =
            waiting.iter().filter(|it| it.worth > worth).map(|it| self.size_of(it)).sum();
        if size > limit {
            fail!("it takes {size} bytes, and report_spool_size allows {limit}");
        } else if size + dearer > limit {
            fail!("the spool is full of reports that tell more; raise report_spool_size");
        }

        let serial = waiting.last().map_or(1, |last| last.serial.saturating_add(1));
        let path = self.path_of(&Waiting { serial, worth, strikes, id: id.to_owned() });
        self.make_folder()?;
        let worth_just = |worth| waiting.iter().filter(move |it| it.worth == worth);
        let notable = worth_just(Worth::Notable).filter(|_| worth >= Worth::Notable);
        let mut spare = worth_just(Worth::Unchanged).chain(notable);
        loop {
            let mut is_disk_full = false;
            let written = self.write(&path, &[head.as_bytes(), &parcel.json], &mut is_disk_full);
            if is_disk_full && let Some(oldest) = spare.next() {
                self.give_up(oldest, "The disk is full")?;
                continue;
            }
            written?;
            let _ = sys::sync_directory(&self.folder);
            return Ok(());
        }
    }

    fn make_folder(&self) -> Result<()> {
        super::make_directory_for(self.settings, &self.folder)?;
        // Reports show what files hold.
        sys::make_directory(&self.folder, 0o700)
            .doing(|| format!("Could not make the folder {}", self.folder.display()))
    }

    fn write(&self, path: &Path, parts: &[&[u8]], is_disk_full: &mut bool) -> Result<()> {
        super::save_with(self.settings, path, super::OWNER_ONLY, |file| {
            let written = parts.iter().try_for_each(|part| file.write_all(part));
            written.inspect_err(|error| *is_disk_full = error.kind() == io::ErrorKind::StorageFull)
        })
    }

    fn size_of(&self, waiting: &Waiting) -> u64 {
        let size = fs::metadata(self.path_of(waiting)).map_or(0, |file| file.len());
        size.next_multiple_of(BLOCK).max(BLOCK)
    }

    /// Drops reports until the rest are within the bound: the least worth, and of those the oldest.
    pub fn trim(&self) -> Result<()> {
        let waiting = self.waiting()?;
        let mut total: u64 = waiting.iter().map(|it| self.size_of(it)).sum();
        for worth in Worth::ALL {
            for oldest in waiting.iter().filter(|it| it.worth == worth) {
                if total <= self.settings.report_spool_size.0 {
                    return Ok(());
                }
                total = total.saturating_sub(self.size_of(oldest));
                self.give_up(oldest, "The spool has reached report_spool_size")?;
            }
        }
        Ok(())
    }

    fn give_up(&self, waiting: &Waiting, why: &str) -> Result<()> {
        let told = if waiting.worth == Worth::Changed { "changes" } else { "no change" };
        log::warning(format_args!(
            "{why}; dropping the unsent report of run {}, which has {told}",
            waiting.id
        ));
        self.remove(waiting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_damage_to_a_file_passes_for_a_report() {
        let parcel = Parcel { node: "a\nb".into(), environment: "é".into(), json: b"{\n}".into() };
        let bytes = [parcel.head().as_bytes(), &parcel.json].concat();
        let read = Parcel::decode(&bytes).unwrap().unwrap();
        assert_eq!(
            (read.node, read.environment, read.json),
            (parcel.node, parcel.environment, parcel.json)
        );
        for at in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1;
            assert!(Parcel::decode(&flipped).is_err(), "flipped at {at}");
            assert!(Parcel::decode(&bytes[..at]).is_err(), "cut at {at}");
        }
    }
}
