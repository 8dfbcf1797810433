//! The site's own Ruby: its types, providers, facts and functions, run by the host's Ruby.
//!
//! A helper process does only what is asked of it. It never walks the catalog: to the engine a Ruby
//! type is a [`crate::resource::ResourceType`] like any other, and each step of a resource's turn
//! is one request. No helper starts until something needs it, and the one for facts has ended
//! before the one for the catalog starts, so that neither pays for the other's memory.
//!
//! | File | Job |
//! |---|---|
//! | `site` | which Ruby, and where the site's code is |
//! | `helper`, `request`, `wire` | one process; what it can be asked; values on their way |
//! | `facts` | Ruby facts |
//! | `session`, `mirror` | the helper for a catalog, through crashes; its copy of the catalog |
//! | `resource_type`, `resource` | a Ruby type and its resources, as the engine sees them |
//! | `language` | Deferred functions, and compiling a manifest |
//! | `agent` | the Ruby agent itself, for `check` |
//! | `usage` | what went to Ruby |
//! | `helper/*.rb` | the helper's own code, which is part of this binary |

pub mod agent;
pub mod facts;
mod helper;
mod language;
mod mirror;
mod request;
mod resource;
mod resource_type;
mod session;
mod site;
mod usage;
mod wire;

use std::rc::Rc;

pub use language::Manifest;
pub use session::PluginSync;
use session::Session;
pub use site::{Role, Site};
pub use usage::Usage;

use crate::base::error::Result;
use crate::deferred::Evaluator;
use crate::resource::{FactSource, TypeSource};

/// Ruby, for one catalog. Its helper ends when this is dropped.
pub struct Ruby {
    session: Rc<Session>,
}

impl Ruby {
    /// `sync` is called before the helper first starts, if it ever does.
    pub fn new(site: Site, facts: Rc<dyn FactSource>, sync: Option<PluginSync>) -> Self {
        Self { session: Rc::new(Session::new(site, facts, sync)) }
    }

    pub fn facts(&self) -> &dyn FactSource {
        &*self.session.facts
    }

    pub fn types(&self) -> Rc<dyn TypeSource> {
        Rc::new(resource_type::Source(self.session.clone()))
    }

    pub fn evaluator(&self) -> &dyn Evaluator {
        &*self.session
    }

    pub fn usage(&self) -> Usage {
        self.session.usage.borrow().clone()
    }

    /// An error if the plugins were needed and could not be synced.
    pub fn check_plugins(&self) -> Result<()> {
        self.session.sync_failure.get().cloned().map_or(Ok(()), Err)
    }
}

impl Drop for Ruby {
    fn drop(&mut self) {
        self.session.close();
    }
}
