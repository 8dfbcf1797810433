//! What the types remember for the whole of a run, across a failover too.
//!
//! Unlike a cache's entries, none of it is a copy of something on the host, so no change to the
//! host outdates it and nothing ever drops it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

/// A path, and the text there if the site has such a file.
type ModuleFile = (&'static str, Option<Rc<str>>);

#[derive(Default)]
pub struct RunState {
    /// The files of records that have gone to the filebucket. Each goes once, as it was before the
    /// run's first change to it.
    pub backed_up: RefCell<HashSet<String>>,
    /// The time spent so far on waiting for another process's package lock. A stuck lock must not
    /// cost the timeout once for each package.
    pub package_lock_wait: Cell<Duration>,
    /// The modules' files that the server was asked for.
    pub module_files: RefCell<Vec<ModuleFile>>,
    /// The directories of the modules that a manifest was compiled with on this host.
    pub local_modules: Vec<PathBuf>,
}
