//! A host in a scratch folder.

use super::host::Host;
use crate::facts::root::Root;
use crate::state::Scratch;
use crate::value::Value;

pub struct Mock {
    scratch: Scratch,
    core: Value,
}

impl Mock {
    pub fn new(family: &str, name: &str, major: &str) -> Self {
        let release = Value::hash([("major", major.into())]);
        let os = [("family", family.into()), ("name", name.into()), ("release", release)];
        let kernel = if family == "windows" { "windows" } else { "Linux" };
        let core = Value::hash([("kernel", kernel.into()), ("os", Value::hash(os))]);
        Self { scratch: Scratch::within(&std::env::temp_dir()).unwrap(), core }
    }

    pub fn with(self, file: &str, content: &str) -> Self {
        let path = self.host().root.path(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn host(&self) -> Host<'_> {
        Host { root: Root::at(&self.scratch.path), core: &self.core }
    }
}
