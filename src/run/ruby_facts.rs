//! Which Ruby facts the environment ships. A missing fact silently changes a catalog, so those are
//! worth a warning.
//!
//! The list is asked for again after a day, when the catalog's classes change, and when a catalog
//! fails to compile.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::digest::Algorithm;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::MIB;
use crate::base::time::{DAY, Timestamp};
use crate::catalog::{FileMetadata, RemoteKind};
use crate::client::Server;
use crate::settings::Settings;
use crate::sources::{FileServer, Recursion, SourceQuery};
use crate::value::{self, Value};
use crate::{facts, log, state, sys};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    environment: String,
    listed_at: i64,
    /// The names of the files in `lib/facter`, without `.rb`.
    files: Vec<String>,
    classes_digest: String,
    warned_of: Vec<String>,
}

pub struct RubyFacts<'a> {
    settings: &'a Settings,
    keeps_state: bool,
    /// As the file has it, so that an unchanged one is not written again.
    stored: Record,
    record: Record,
    /// The list has been asked for in this round.
    is_fresh: bool,
}

fn path(settings: &Settings) -> PathBuf {
    settings.statedir.join("ruby_facts.json")
}

/// `NAME`, for `facter/NAME.rb`.
fn fact_file(entry: &FileMetadata) -> Option<String> {
    if entry.kind != RemoteKind::File {
        return None;
    }
    let path = entry.relative_path.as_deref()?;
    Some(path.strip_prefix("facter/")?.strip_suffix(".rb")?.to_owned())
}

/// The files as the last run knew them.
pub fn remembered(settings: &Settings) -> Vec<String> {
    RubyFacts::recall(settings, true).record.files
}

impl<'a> RubyFacts<'a> {
    /// It is only a cache, so one that cannot be read is as good as none.
    pub fn recall(settings: &'a Settings, keeps_state: bool) -> Self {
        let bytes = if keeps_state {
            sys::read_optional(&path(settings), MIB).ok().flatten()
        } else {
            None
        };
        let stored: Record = bytes
            .and_then(|bytes| value::from_json(&String::from_utf8_lossy(&bytes)).ok())
            .unwrap_or_default();
        Self { settings, keeps_state, record: stored.clone(), stored, is_fresh: false }
    }

    pub fn files(&self) -> &[String] {
        &self.record.files
    }

    pub fn learn_if_stale(&mut self, server: &Server) -> Result<()> {
        let age = Timestamp::now().seconds - self.record.listed_at;
        if self.record.environment == server.environment && (0..DAY).contains(&age) {
            Ok(())
        } else {
            self.learn(server)
        }
    }

    /// After a catalog with these classes, or none. True if the facts that were sent turn out to
    /// lack some.
    pub fn learn_again(&mut self, server: &Server, classes: Option<&[String]>) -> Result<bool> {
        let digest = classes.map(|classes| Algorithm::Sha256.of(classes.join("\n").as_bytes()));
        let is_same_catalog = digest.as_ref() == Some(&self.record.classes_digest);
        self.record.classes_digest = digest.unwrap_or_default();
        if self.is_fresh || is_same_catalog {
            return Ok(false);
        }
        let before = self.record.files.clone();
        self.learn(server)?;
        Ok(self.record.files.iter().any(|file| facts::provides(file) && !before.contains(file)))
    }

    fn learn(&mut self, server: &Server) -> Result<()> {
        self.is_fresh = true;
        let query = SourceQuery {
            source: &self.settings.pluginsource,
            follow_links: true,
            checksum_type: "none",
            source_permissions: "ignore",
        };
        let ignore = ["puppet", "puppet_x", "hiera", "augeas"].map(str::to_owned);
        let recursion = Recursion { limit: Some(2), ignore: &ignore, max_files: -1 };
        let listing = match server.listing(query, recursion) {
            // A run can do without the list, and `check` cannot.
            Err(cause) if cause.kind() == ErrorKind::Failed && self.keeps_state => {
                log::warning(format_args!(
                    "{cause}; so it is not known which Ruby facts are missing"
                ));
                return Ok(());
            }
            listing => listing?.unwrap_or_default(),
        };
        self.record.files = listing.iter().filter_map(fact_file).collect();
        self.record.files.sort();
        self.record.environment = server.environment.clone();
        self.record.listed_at = Timestamp::now().seconds;
        self.save();
        Ok(())
    }

    /// The files whose facts were not sent. A run warns of each once.
    pub fn conclude(mut self, sent: &Value) -> Vec<String> {
        let mut missing = self.record.files.clone();
        missing.retain(|file| !facts::provides(file) && sent.get(file).is_undef());
        let unwarned = missing.iter().filter(|file| !self.record.warned_of.contains(file));
        let new: Vec<_> = unwarned.map(|file| format!("{file}.rb")).collect();
        if self.keeps_state && !new.is_empty() {
            log::warning(format_args!(
                "Environment '{}' has Ruby facts that poppet cannot run, so the catalog is \
                 compiled without them: {}. See 'poppet check' and poppet-migrating(7). This is \
                 said only once",
                self.record.environment,
                new.join(", ")
            ));
        }
        self.record.warned_of.clone_from(&missing);
        self.save();
        missing
    }

    fn save(&mut self) {
        if self.keeps_state && self.record != self.stored {
            let json = serde_json::to_vec(&self.record).unwrap_or_default();
            state::save(self.settings, &path(self.settings), state::PRIVATE, &json)
                .unwrap_or_else(log::debug);
            self.stored = self.record.clone();
        }
    }
}
