//! The release of Puppet whose defaults and wording a node follows, when no setting says.
//!
//! The first run puts the answer on record, since that run overwrites what it was learned from.

use std::path::{Path, PathBuf};

use super::PUPPET_VERSION;
use super::kinds::Kind;
use crate::base::error::{Result, fail};
use crate::base::text::{self, MIB};
use crate::sys;
use crate::value::{Value, from_json, yaml};

pub(super) const AUTO: &str = "auto";
const HEADER: &str = "poppet follows 1";
const NOTE: &str = "# Unless follow_puppet is set, poppet follows ";
const EARLIER_POPPET: (Release, Evidence) = (Release::Puppet7, Evidence::EarlierPoppet);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    Puppet7,
    /// And OpenVox 8.
    Puppet8,
}

impl Release {
    pub fn number(self) -> &'static str {
        match self {
            Self::Puppet7 => "7",
            Self::Puppet8 => "8",
        }
    }

    /// The nearest to a version such as 6.28.0.
    fn nearest(version: &str) -> Option<Self> {
        let major: u32 = version.split_once('.')?.0.parse().ok()?;
        Some(if major >= 8 { Self::Puppet8 } else { Self::Puppet7 })
    }

    /// For the settings whose default differs between the releases.
    pub(super) fn default_of(self, setting: &str) -> Option<&'static str> {
        let by_release = match setting {
            "exclude_unchanged_resources" => ["false", "true"],
            "include_legacy_facts" | "preprocess_deferred" => ["true", "false"],
            _ => return None,
        };
        Some(by_release[self as usize])
    }
}

impl Kind for Release {
    fn parse(text: &str) -> Result<Self> {
        match text {
            "7" => Ok(Self::Puppet7),
            "8" => Ok(Self::Puppet8),
            _ => fail!("expected 7, 8 or {AUTO}"),
        }
    }

    fn normalize(text: &str) -> Result<String> {
        if text != AUTO {
            Self::parse(text)?;
        }
        Ok(text.to_owned())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Record,
    Note,
    EarlierPoppet,
    LastRun,
    Installed,
    NoAgent,
}

impl Evidence {
    /// Words that can follow "since".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Record => "it was chosen at the first run",
            Self::Note => "the summary of the last run names it",
            Self::EarlierPoppet => "an earlier poppet has run here",
            Self::LastRun => "it is nearest to the Ruby agent that last ran here",
            Self::Installed => "it is nearest to the Ruby agent that is installed",
            Self::NoAgent => "this host has no Ruby agent",
        }
    }
}

/// What the node follows when `follow_puppet` is auto.
#[derive(Clone, Debug)]
pub struct Predecessor {
    pub release: Release,
    pub evidence: Evidence,
    /// Why the record could not be used, if there is one.
    pub damage: Option<String>,
}

impl Predecessor {
    pub(super) const NONE: Self =
        Self { release: Release::Puppet7, evidence: Evidence::NoAgent, damage: None };

    pub fn record_path(statedir: &Path) -> PathBuf {
        statedir.join("followed_puppet")
    }

    pub fn record(&self) -> String {
        format!("{HEADER}\n{}\n", self.release.number())
    }

    /// A last line for the run's summary, which often outlives a cache that is cleared.
    pub fn note(&self) -> String {
        format!("{NOTE}{}\n", self.release.number())
    }

    pub(super) fn find(statedir: &Path, summary: &Path) -> Self {
        let path = Self::record_path(statedir);
        let damage = match read(&path).and_then(|it| it.as_deref().map(parse_record).transpose()) {
            Ok(Some(release)) => return Self { release, evidence: Evidence::Record, damage: None },
            Err(cause) if path.exists() => {
                Some(format!("{} cannot be used ({cause})", path.display()))
            }
            // After an error the directory is closed to us, so no run will take place.
            _ => None,
        };
        let summary = read(summary).ok().flatten().unwrap_or_default();
        let found = match summary.rsplit_once(NOTE).map(|(_, it)| Release::parse(it.trim())) {
            Some(Ok(release)) => Some((release, Evidence::Note)),
            // A poppet that keeps records has run here, so other traces of poppet tell nothing.
            _ if damage.is_some() => None,
            _ if has_earlier_state(statedir) => Some(EARLIER_POPPET),
            _ => yaml::parse(&summary).ok().and_then(|summary| author_of(&summary)),
        };
        match found.or_else(|| Some((installed()?, Evidence::Installed))) {
            Some((release, evidence)) => Self { release, evidence, damage },
            None => Self { damage, ..Self::NONE },
        }
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = sys::read_optional(path, MIB)? else { return Ok(None) };
    Ok(Some(text::decode(&bytes)?.to_owned()))
}

fn parse_record(text: &str) -> Result<Release> {
    match text.trim().strip_prefix(HEADER).map(|rest| Release::parse(rest.trim())) {
        Some(Ok(release)) => Ok(release),
        _ => fail!("it does not hold the line '{HEADER}' and then 7 or 8"),
    }
}

/// Every poppet that got a catalog left this file, and the Ruby agent never removes it. But so does
/// `plugin download`, which is no run.
fn has_earlier_state(statedir: &Path) -> bool {
    let path = statedir.join("ruby_facts.json");
    let bytes = sys::read_optional(&path, 16 * MIB).ok().flatten().unwrap_or_default();
    let state: Value = from_json(&String::from_utf8_lossy(&bytes)).unwrap_or_default();
    path.exists() && !matches!(state.get("keeps_own_name"), Value::Bool(false))
}

/// poppet gives a Puppet's version as its own, but its times are other ones, in another order.
/// After a run that got no catalog there may be no telling.
fn author_of(summary: &Value) -> Option<(Release, Evidence)> {
    let version = summary.dig("version.puppet").to_string();
    let ruby = (Release::nearest(&version)?, Evidence::LastRun);
    let times = summary.get("time").entries();
    let place = |name: &str| times.iter().position(|(key, _)| key.as_str() == Some(name));
    if version != PUPPET_VERSION || place("startup_time").is_some() {
        return Some(ruby);
    }
    if summary.dig("application.run_mode").as_str() == Some("user") {
        return Some(if place("config_retrieval").is_some() { ruby } else { EARLIER_POPPET });
    }
    // Ruby's daemon times no start. Ruby sorts them all, where poppet puts the types first.
    Some(if place("catalog_application")? < place("schedule")? { ruby } else { EARLIER_POPPET })
}

/// By its files: asking Ruby would slow every command until the first run.
fn installed() -> Option<Release> {
    sys::layout::agent_version_files().iter().find_map(|path| version_in(&read(path).ok()??))
}

/// From Puppet's `version.rb`, or the `VERSION` of an all-in-one package.
fn version_in(text: &str) -> Option<Release> {
    let version = match text.split_once("PUPPETVERSION =") {
        Some((_, rest)) => rest.trim_start_matches([' ', '\'', '"']),
        None => text.trim(),
    };
    Release::nearest(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_from_either_kind_of_file() {
        let library = "module Puppet\n  PUPPETVERSION = '8.10.0'\n";
        assert_eq!(version_in(library), Some(Release::Puppet8));
        assert_eq!(version_in("7.34.0\r\n"), Some(Release::Puppet7));
        assert_eq!(version_in("5.5.22"), Some(Release::Puppet7));
        assert_eq!(version_in("10.0.0"), Some(Release::Puppet8));
        assert_eq!(version_in("module Puppet\nend\n"), None);
    }
}
