//! Refreshes that are owed. A debt reaches the disk before the change that causes it, so no crash
//! can lose it.
//!
//! The file is a header, then one line for each step: `+` for a debt or `-` for its settlement, and
//! a reference as a JSON string. It is removed when nothing is owed.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;

use crate::base::error::{Doing, Result, fail};
use crate::settings::Settings;
use crate::{log, sys};

const HEADER: &str = "poppet owed refreshes 1\n";

pub struct Owed<'a> {
    settings: &'a Settings,
    path: PathBuf,
    debts: BTreeSet<Rc<str>>,
    journal: Option<File>,
    has_warned: bool,
}

impl<'a> Owed<'a> {
    /// `agent` and `apply` have different catalogs, so each keeps its own debts.
    pub fn load(settings: &'a Settings, command: &str) -> Self {
        let path = settings.statedir.join(format!("{command}_owed_refreshes"));
        let mut debts = BTreeSet::new();
        super::load(&path, |text| {
            let Some(steps) = text.strip_prefix(HEADER) else {
                fail!("its first line is not '{}'", HEADER.trim())
            };
            // A line cut short by a crash is no JSON string, and its change was never begun.
            for (sign, reference) in steps.lines().filter_map(|line| line.split_at_checked(1)) {
                match (sign, serde_json::from_str::<String>(reference)) {
                    ("+", Ok(reference)) => debts.insert(reference.into()),
                    ("-", Ok(reference)) => debts.remove(reference.as_str()),
                    _ => false,
                };
            }
            Ok(())
        });
        Self { settings, path, debts, journal: None, has_warned: false }
    }

    pub fn debts(&self) -> impl Iterator<Item = &Rc<str>> {
        self.debts.iter()
    }

    pub fn incur(&mut self, mut references: Vec<Rc<str>>) {
        references.retain(|reference| self.debts.insert(reference.clone()));
        if !references.is_empty() {
            self.append(&steps('+', &references), true);
        }
    }

    pub fn settle(&mut self, reference: &Rc<str>) {
        if self.debts.remove(reference) {
            // If this line is lost, the worst is one refresh too many.
            self.append(&steps('-', [reference]), false);
        }
    }

    /// Without a journal the run is as safe as the Ruby agent's, so it goes on.
    fn append(&mut self, lines: &str, must_be_durable: bool) {
        let result = match &mut self.journal {
            Some(journal) => journal
                .write_all(lines.as_bytes())
                .and_then(|()| if must_be_durable { journal.sync_data() } else { Ok(()) })
                .doing(|| format!("Could not write {}", self.path.display())),
            None => self.start_journal(),
        };
        if let Err(error) = result
            && !std::mem::replace(&mut self.has_warned, true)
        {
            log::warning(format_args!("{error}; if this run is cut short, a refresh may be lost"));
        }
    }

    fn start_journal(&mut self) -> Result<()> {
        super::save(
            self.settings,
            &self.path,
            super::PRIVATE,
            (HEADER.to_owned() + &steps('+', &self.debts)).as_bytes(),
        )?;
        sys::sync_directory(&self.settings.statedir)?;
        self.journal = Some(sys::open_to_append(&self.path, super::PRIVATE)?);
        Ok(())
    }

    pub fn close(self) {
        if self.debts.is_empty() {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

fn steps<'a>(sign: char, references: impl IntoIterator<Item = &'a Rc<str>>) -> String {
    references
        .into_iter()
        .map(|reference| format!("{sign}{}\n", serde_json::Value::from(&**reference)))
        .collect()
}
