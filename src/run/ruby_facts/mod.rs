//! A node's facts, with those that modules ship in Ruby.
//!
//! Each file of Ruby facts has one of three fates. A built-in stand-in gives its facts, if its
//! content is that of a known release. Otherwise Ruby runs it. Otherwise it is [`Missing`].

mod file;
mod missing;
mod record;

use std::cell::LazyCell;
use std::path::PathBuf;
use std::rc::Rc;

pub(super) use file::{FactFile, on_server};
pub(super) use missing::Missing;
pub(super) use record::Record;

use crate::base::error::{ErrorKind, Result};
use crate::facts::stand_ins::StandIn;
use crate::facts::{self, Caller, Layers, Scope};
use crate::log;
use crate::resource::FactSource;
use crate::ruby::Site;
use crate::ruby::facts::{Facter, Resolved};
use crate::value::Value;

/// The files of one node, sorted by who is to give their facts.
pub struct FactFiles<'a> {
    site: &'a Site,
    scope: Scope,
    stood_in_for: Vec<PathBuf>,
    for_ruby: Vec<(PathBuf, FactFile)>,
}

pub struct Gathered {
    pub facts: Value,
    pub missing: Missing,
    /// The names of the files that Ruby ran.
    pub from_ruby: Vec<String>,
    /// Whether a file of facts was tried, and failed.
    pub has_failures: bool,
}

impl<'a> FactFiles<'a> {
    /// `synced` are the environment's, if they are known.
    pub(super) fn new(site: &'a Site, synced: Option<&[FactFile]>, record: &Record) -> Self {
        let directory = site.synced_fact_directory();
        let mut all: Vec<(PathBuf, FactFile)> = Vec::new();
        for file in synced.unwrap_or_default() {
            all.push((directory.join(&file.name), file.clone()));
        }
        for directory in site.own_fact_directories() {
            let files = file::in_directory(&directory).into_iter();
            all.extend(files.map(|file| (directory.join(&file.name), file)));
        }
        if site.facter.no_custom_facts {
            all.clear();
        }
        let mut scope = Scope::new(&site.settings, site.facter.clone());
        scope.keeps_own_name = record.keeps_own_name;
        scope.knows_environment |= synced.is_some() || !site.modules.is_empty();
        scope.external_directories.extend(site.modules.iter().map(|it| it.join("facts.d")));
        let mut files = Self { site, scope, stood_in_for: Vec::new(), for_ruby: Vec::new() };
        let everything: Vec<&FactFile> = all.iter().map(|(_, file)| file).collect();
        for (path, file) in all.iter().filter(|(_, file)| !file.is_library()) {
            match trusted_stand_in(file, &everything) {
                Some(stand_in) => {
                    let is_blocked = |fact: &String| site.facter.blocklist.blocks(fact);
                    if file.facts.is_empty() || !file.facts.iter().all(is_blocked) {
                        files.scope.stand_ins.push(stand_in);
                    }
                    files.stood_in_for.push(path.clone());
                }
                None => files.for_ruby.push((path.clone(), file.clone())),
            }
        }
        files
    }

    /// With no server to ask: as the last run knew them, or else as the Ruby agent left them.
    pub fn remembered(site: &'a Site) -> Self {
        if site.facter.caller == Caller::Facter {
            return Self::new(site, None, &Record::default());
        }
        let left = || {
            let files = file::in_directory(&site.synced_fact_directory());
            Some(files).filter(|files| !files.is_empty())
        };
        let mut record = Record::load(&site.settings);
        Self::new(site, record.files.take().or_else(left).as_deref(), &record)
    }

    /// For showing some facts only: of the costly stand-ins, takes just those that are wanted. With
    /// no environment to go by, any may be.
    pub fn choose_costly(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let stand_ins = &mut self.scope.stand_ins;
        if !self.scope.knows_environment {
            stand_ins.extend(StandIn::latest().filter(|it| it.is_costly()));
        }
        if self.for_ruby.is_empty() {
            stand_ins.retain(|it| !it.is_costly() || is_wanted(it.file()));
        }
    }

    /// `sync` brings the plugins, and is called only if Ruby is to run them. An error is its own,
    /// a stop, or a `facter.conf` that only Facter can read.
    pub fn gather(self, sync: impl FnOnce() -> Result<()>) -> Result<Gathered> {
        let settings = &*self.site.settings;
        self.site.facter.judge()?;
        let layers = Layers::gather(settings, &self.scope);
        if self.for_ruby.is_empty() {
            return Ok(self.without_ruby(layers, String::new()));
        }
        let resolved = match Facter::start(self.site) {
            Ok(facter) => {
                sync()?;
                facter.resolve(&layers, &self.stood_in_for)
            }
            Err(cause) => Err(cause),
        };
        match resolved {
            Ok(resolved) => Ok(self.with_ruby(layers, &resolved)),
            Err(cause) if cause.kind() == ErrorKind::Stopped => Err(cause),
            Err(cause) => Ok(self.without_ruby(layers, cause.to_string())),
        }
    }

    fn with_ruby(self, layers: Layers, resolved: &Resolved) -> Gathered {
        let mut missing = Missing { files: Vec::new(), reason: "Ruby could not run them".into() };
        let mut from_ruby = Vec::new();
        for (path, mut file) in self.for_ruby {
            if resolved.failed.contains(&path) || !path.is_file() {
                file.facts.retain(|fact| resolved.facts.get(fact).is_undef());
                missing.files.push(file);
            } else {
                from_ruby.push(file.name);
            }
        }
        if !from_ruby.is_empty() {
            log::info(format_args!("Ruby gave the facts in {}", from_ruby.join(", ")));
        }
        let has_failures = layers.has_failures || !resolved.failed.is_empty();
        let facts = layers.merge(&self.site.settings, &resolved.facts);
        Gathered { facts, missing, from_ruby, has_failures }
    }

    /// An external fact outweighs a Ruby one, so a file that they cover is not missed. Nor is one
    /// whose facts are blocked.
    fn without_ruby(self, layers: Layers, reason: String) -> Gathered {
        let mut files = Vec::new();
        for (_, mut file) in self.for_ruby {
            let is_understood = !file.facts.is_empty();
            let is_covered = |fact: &str| {
                !layers.external.get(fact).is_undef() || self.site.facter.blocklist.blocks(fact)
            };
            file.facts.retain(|fact| !is_covered(fact));
            let is_replaced = if is_understood {
                file.facts.is_empty()
            } else {
                file.name.strip_suffix(".rb").is_some_and(is_covered)
            };
            if !is_replaced {
                files.push(file);
            }
        }
        let has_failures = layers.has_failures;
        let facts = layers.merge(&self.site.settings, &Value::Undef);
        Gathered { facts, missing: Missing { files, reason }, from_ruby: Vec::new(), has_failures }
    }
}

/// A known file may still give something else because of the files around it.
fn trusted_stand_in(file: &FactFile, all: &[&FactFile]) -> Option<StandIn> {
    let stand_in = file.stand_in()?;
    let is_concerned =
        |fact: &String| file.facts.contains(fact) || stand_in.assumes().contains(&fact.as_str());
    // Only Facter can weigh two files that add the same fact.
    if all.iter().any(|other| other.facts.iter().any(is_concerned) && other.stand_in().is_none()) {
        return None;
    }
    let Some(needed) = stand_in.relies_on() else { return Some(stand_in) };
    all.iter()
        .filter_map(|other| other.stand_in())
        .any(|it| it.file() == needed)
        .then_some(stand_in)
}

/// The facts for a catalog that is compiled already, gathered only if something asks for one. What
/// is missing is warned of, unless it is what `known_missing` names.
pub fn when_needed(site: &Site, known_missing: Vec<String>) -> Rc<dyn FactSource> {
    let site = site.clone();
    Rc::new(LazyCell::new(move || {
        let Gathered { facts, missing, .. } = match FactFiles::remembered(&site).gather(|| Ok(())) {
            Ok(gathered) => gathered,
            // The engine sees a stop for itself.
            Err(cause) if cause.kind() == ErrorKind::Stopped => return Value::Undef,
            // Types choose their providers and formats by the core facts.
            Err(cause) => {
                log::err(format_args!("All but the core facts are missing: {cause}"));
                return facts::core(&site.settings);
            }
        };
        if missing.names() != known_missing {
            missing.warn(&site.settings);
        }
        facts
    }))
}
