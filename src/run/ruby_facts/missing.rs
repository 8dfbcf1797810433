//! The Ruby facts that a run goes without. A missing fact changes a catalog and fails nothing, so
//! every such run says so.

use serde::{Deserialize, Serialize};

use super::file::FactFile;
use crate::base::error::{Result, fail};
use crate::log;
use crate::settings::Settings;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Missing {
    pub files: Vec<FactFile>,
    /// In words that can follow "since".
    pub reason: String,
}

impl Missing {
    /// Without those that the operator has accepted.
    pub fn unaccepted(&self, settings: &Settings) -> Self {
        let stem = |name: &str| name.strip_suffix(".rb").unwrap_or(name).to_owned();
        let accepted: Vec<String> =
            settings.accepted_missing_facts.iter().map(|it| stem(it)).collect();
        let mut rest = self.clone();
        rest.files.retain(|file| !accepted.contains(&stem(&file.name)));
        rest
    }

    pub fn names(&self) -> Vec<String> {
        self.files.iter().map(|file| file.name.clone()).collect()
    }

    pub fn warn(&self, settings: &Settings) {
        if let Some(lack) = self.unaccepted(settings).in_words() {
            log::warning(format_args!(
                "{lack}. If the catalog does not depend on them, list the files in \
                 accepted_missing_facts; see poppet-ruby(7)"
            ));
        }
    }

    /// Before a catalog is applied: warns, or refuses if the settings say so.
    pub fn judge(&self, settings: &Settings) -> Result<()> {
        if settings.refuse_missing_facts
            && let Some(lack) = self.unaccepted(settings).in_words()
        {
            fail!(
                "{lack}. Nothing is applied, because refuse_missing_facts is set; see \
                 poppet-ruby(7)"
            );
        }
        self.warn(settings);
        Ok(())
    }

    fn in_words(&self) -> Option<String> {
        if self.files.is_empty() {
            return None;
        }
        let mut files = Vec::new();
        for FactFile { name, facts, .. } in &self.files {
            files.push(match &facts[..] {
                [] => name.clone(),
                [only] if name.strip_suffix(".rb") == Some(only) => name.clone(),
                _ => format!("{name} ({})", facts.join(", ")),
            });
        }
        Some(format!("Ruby facts are missing, since {}: {}", self.reason, files.join(", ")))
    }
}
