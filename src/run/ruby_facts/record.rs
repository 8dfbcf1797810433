//! `ruby_facts.json`: the Ruby facts of the last environment, and those that the last run lacked.
//!
//! A run from the cache and `poppet status` go by it. One that cannot be read is as good as none.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::file::FactFile;
use super::missing::Missing;
use crate::base::text::MIB;
use crate::settings::Settings;
use crate::{log, state, sys, value};

const VERSION: u32 = 3;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub environment: String,
    /// `None` if they are not known.
    pub files: Option<Vec<FactFile>>,
    pub missing: Missing,
    /// The poppets that wrote the earlier formats always sent `implementation` as `poppet`. A site
    /// may keep the Ruby agent stopped by that, so on their nodes it stays.
    #[serde(default = "as_before_version_3")]
    pub keeps_own_name: bool,
}

fn as_before_version_3() -> bool {
    true
}

/// It had no version, and knew files only by their names, without `.rb`.
#[derive(Deserialize)]
struct FirstFormat {
    environment: String,
    warned_of: Vec<String>,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            version: VERSION,
            environment: String::new(),
            files: None,
            missing: Missing::default(),
            keeps_own_name: false,
        }
    }
}

fn path(settings: &Settings) -> PathBuf {
    settings.statedir.join("ruby_facts.json")
}

impl Record {
    pub fn load(settings: &Settings) -> Self {
        let bytes = sys::read_optional(&path(settings), 16 * MIB).ok().flatten();
        bytes.and_then(|bytes| Self::parse(&String::from_utf8_lossy(&bytes))).unwrap_or_default()
    }

    fn parse(json: &str) -> Option<Self> {
        if let Ok(record) = value::from_json::<Self>(json) {
            return Some(Self { version: VERSION, ..record });
        }
        let first: FirstFormat = value::from_json(json).ok()?;
        let unread = |name: &String| FactFile::read(&format!("{name}.rb"), None, &[]);
        let files = first.warned_of.iter().map(unread).collect();
        let missing = Missing { files, reason: "Ruby was not used".into() };
        Some(Self {
            environment: first.environment,
            missing,
            keeps_own_name: true,
            ..Self::default()
        })
    }

    pub fn save(&self, settings: &Settings) {
        let json = serde_json::to_vec(self).unwrap_or_default();
        state::save_if_changed(settings, &path(settings), state::PRIVATE, &json)
            .unwrap_or_else(log::debug);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_keeps_what_was_missing_and_trusts_no_name() {
        let json = r#"{"environment":"production","listed_at":1,"files":["role","systemd"],
                       "classes_digest":"0a","warned_of":["role"]}"#;
        let record = Record::parse(json).unwrap();
        assert_eq!(record.environment, "production");
        assert_eq!(record.missing.names(), ["role.rb"]);
        assert!(record.files.is_none() && record.keeps_own_name);

        let saved = serde_json::to_string(&record).unwrap();
        assert!(saved.starts_with(r#"{"version":3,"#));
        assert!(Record::parse(&saved) == Some(record));
    }

    #[test]
    fn the_second_format_opens_whole() {
        let file = r#"{"name":"role.rb","checksum":"{sha256}0a","fingerprint":"1b","facts":["r"]}"#;
        let missing = format!(r#"{{"files":[{file}],"reason":"there is no Ruby"}}"#);
        let fields = format!(r#""environment":"test","files":[{file}],"missing":{missing}"#);
        let record = Record::parse(&format!(r#"{{"version":2,{fields}}}"#)).unwrap();
        assert_eq!(
            serde_json::to_string(&record).unwrap(),
            format!(r#"{{"version":3,{fields},"keeps_own_name":true}}"#)
        );
    }

    #[test]
    fn only_the_node_of_an_earlier_poppet_keeps_its_name() {
        let second = r#"{"version":2,"environment":"a","files":[],
                         "missing":{"files":[],"reason":""}}"#;
        let saved = |record: &Record| serde_json::to_string(record).unwrap();
        assert!(Record::parse(&saved(&Record::parse(second).unwrap())).unwrap().keeps_own_name);
        assert!(!Record::parse(&saved(&Record::default())).unwrap().keeps_own_name);
    }
}
