//! Settings, from flags, puppet.conf and defaults, in that order.
//!
//! [`Settings::load`] checks every value, so a bad one fails at the start, with its file and line,
//! and the rest of the program reads plain typed fields. Puppet's other settings are accepted and
//! ignored, so that both agents can share one puppet.conf.

pub mod file;
mod kinds;
mod layout;
pub mod path;
mod release;
mod sources;
mod table;

use std::path::{Path, PathBuf};

pub use kinds::{Address, Endpoint, Interpreter, KeyType, Kind, Limit, Name, Revocation};
use layout::Layout;
pub use release::{Evidence, Predecessor, Release};
use sources::Sources;
#[cfg(test)]
pub use table::{BY_HOST, BY_RELEASE};
pub use table::{DEFINITIONS, Definition, Settings};

use crate::base::error::{Doing, Result, fail};
use crate::base::text::suggestion;

/// The version of Puppet that servers and manifests are told.
pub const PUPPET_VERSION: &str = "8.10.0";

/// A setting from the command line.
#[derive(Clone, Debug)]
pub struct Flag {
    pub name: &'static str,
    pub value: String,
}

impl Flag {
    pub fn new(name: &'static str, value: impl Into<String>) -> Self {
        Self { name, value: value.into() }
    }
}

pub fn definition(name: &str) -> Option<&'static Definition> {
    DEFINITIONS.iter().find(|definition| definition.name == name)
}

fn ignored() -> impl Iterator<Item = (&'static str, &'static str)> {
    table::IGNORED.split_whitespace().map(|entry| entry.split_once('=').unwrap_or((entry, "")))
}

pub fn known_names() -> impl Iterator<Item = &'static str> {
    DEFINITIONS.iter().map(|definition| definition.name).chain(ignored().map(|(name, _)| name))
}

fn default_of(name: &str) -> Option<&'static str> {
    match definition(name) {
        Some(definition) => Some(definition.default),
        None => ignored().find(|(known, _)| *known == name).map(|(_, default)| default),
    }
}

/// The first of these agents to have a setting or an option.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Since {
    Puppet7,
    Puppet8,
    Poppet,
}

pub fn since(name: &str) -> Since {
    let is_in = |names: &str| names.split(' ').any(|known| known == name);
    if is_in(table::NOT_PUPPETS) {
        Since::Poppet
    } else if is_in(table::NEW_IN_PUPPET_8) {
        Since::Puppet8
    } else {
        Since::Puppet7
    }
}

/// Whether a setting is given as `--name` and `--no-name`.
pub fn is_flag(name: &str) -> bool {
    match definition(name) {
        Some(definition) => definition.is_flag,
        None => matches!(default_of(name), Some("true" | "false")),
    }
}

/// Where puppet.conf is, whatever is in it.
pub fn config_path(flags: &[Flag]) -> Result<PathBuf> {
    Sources::without_file(flags, Layout::of_this_host()).typed("config")
}

impl Settings {
    /// `section` is read before `[main]`.
    pub fn load(flags: &[Flag], section: &str) -> Result<Self> {
        let sources = Sources::load(flags, section, Layout::of_this_host())?;

        let settings = Self::resolve(sources)?;
        let certname = &settings.certname.0;
        if certname.contains(char::is_uppercase) {
            fail!("The certname '{certname}' must be in lower case");
        }
        if crate::sys::layout::IS_OPEN_TO_USERS {
            settings.refuse_planted()?;
        }
        Ok(settings)
    }

    /// As if puppet.conf were empty.
    pub fn without_file(flags: &[Flag]) -> Result<Self> {
        Self::resolve(Sources::without_file(flags, Layout::of_this_host()))
    }

    fn refuse_planted(&self) -> Result<()> {
        let cached = self.cached_catalog(&self.node_name_value.0);
        let named =
            DEFINITIONS.iter().filter(|it| it.is_path).filter_map(|it| self.path(it.name).ok());
        named.chain([self.file().into(), cached]).try_for_each(|path| {
            crate::sys::refuse_planted(&path)
                .doing(|| format!("Could not trust {}", path.display()))
        })
    }

    pub fn cached_catalog(&self, node: &str) -> PathBuf {
        self.client_datadir.join("catalog").join(format!("{node}.json"))
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.is_given_as_flag(name) || self.sources.assignment(name).is_some()
    }

    pub fn predecessor(&self) -> &Predecessor {
        &self.sources.predecessor
    }

    /// Whether `follow_puppet` is auto.
    pub fn follows_predecessor(&self) -> bool {
        self.sources.follows_predecessor()
    }

    /// All that the command line gave, in its order.
    pub fn flags(&self) -> &[Flag] {
        self.sources.flags()
    }

    pub fn is_given_as_flag(&self, name: &str) -> bool {
        self.sources.flag(name).is_some()
    }

    /// The file that was read. It differs from `config` if that file moves `confdir`.
    pub fn file(&self) -> &Path {
        self.sources.path()
    }

    /// A setting's value as `config print` shows it, for the ignored ones too.
    pub fn print(&self, name: &str) -> Result<String> {
        if default_of(name).is_none() {
            fail!("'{name}' is not a setting{}", suggestion(name, known_names()));
        }
        let text = self
            .sources
            .read(name, definition(name).map_or(String::normalize, |it| it.normalize))?;
        Ok(if text.starts_with("~/") { PathBuf::parse(&text)?.display().to_string() } else { text })
    }

    /// The full path that a setting names.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        self.sources.typed(name)
    }

    /// The mode that a `{mode = …}` suffix gives this path.
    pub fn mode_for(&self, path: &Path) -> Option<u32> {
        self.sources
            .modes()
            .find(|(name, _)| self.sources.typed::<PathBuf>(name).is_ok_and(|it| it == path))
            .map(|(_, mode)| mode)
    }

    pub fn warnings(&self) -> Vec<String> {
        self.sources.warnings()
    }

    /// What the server may choose from for a static catalog, the best first. Unless the site has
    /// its own list, `digest_algorithm` leads.
    pub fn checksum_types(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.supported_checksum_types.iter().map(|it| it.0).collect();
        if names.is_empty() || !self.is_given("supported_checksum_types") {
            let first = self.digest_algorithm.name();
            names.retain(|name| *name != first);
            names.insert(0, first);
        }
        names
    }

    /// The servers to choose from, in order.
    pub fn servers(&self) -> Vec<Address> {
        if self.server_list.is_empty()
            || (self.is_given_as_flag("server") && !self.is_given_as_flag("server_list"))
        {
            return vec![Address { host: self.server.0.clone(), port: self.serverport }];
        }
        self.server_list.iter().map(|server| server.or_port(self.serverport)).collect()
    }
}
