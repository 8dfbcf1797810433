//! Puppet's language, for Deferred functions and for `poppet apply`.

use std::path::PathBuf;

use super::Ruby;
use super::request::Request;
use super::session::{Session, required};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::catalog::{CompiledCatalog, Declaration};
use crate::deferred::{Evaluated, Evaluator};
use crate::value::Value;

pub enum Manifest {
    /// A file, or a directory of them.
    Path(PathBuf),
    Code(String),
}

impl Evaluator for Session {
    fn resolve(&self, declaration: &Declaration, name: &str, lack: Error) -> Result<Evaluated> {
        let key = (declaration.reference.clone(), name.to_owned());
        if let Some(result) = self.resolved.borrow().get(&key) {
            return result.clone();
        }
        let result = self.resolve_afresh(declaration, name, &lack);
        self.resolved.borrow_mut().insert(key, result.clone());
        result
    }

    fn can_resolve(&self, value: &Value) -> bool {
        self.find_functions(value, &Error::unsupported("this function")).is_ok()
    }
}

impl Session {
    fn resolve_afresh(
        &self,
        declaration: &Declaration,
        name: &str,
        lack: &Error,
    ) -> Result<Evaluated> {
        let value = declaration.get(name);
        self.find_functions(value, lack)?;
        let request = Request::ResolveDeferred { value: declaration.compiled(name) };
        let answer: Value = required(self.ask(&request, Some(declaration)))?;
        let part = |name| answer.get(name).clone();
        Ok(Evaluated { result: part("result"), secrets: part("secrets") })
    }

    fn find_functions(&self, value: &Value, lack: &Error) -> Result<()> {
        self.step_in(lack)?;
        for call in value.calls().into_iter().filter(|call| !call.name.starts_with('$')) {
            let name = call.name.clone();
            let found = self.ask(&Request::FindFunction { name: &name }, None);
            if !required::<bool>(found).doing(|| format!("Ruby could not load '{name}'"))? {
                let message = format!(
                    "poppet does not support the Deferred function '{name}', and Ruby has no \
                     such function"
                );
                return Err(Error::of(ErrorKind::Unsupported, message));
            }
            self.usage.borrow_mut().functions.insert(name);
        }
        Ok(())
    }
}

impl Ruby {
    /// The directories of the environment's modules on this host.
    pub fn modules(&self) -> Result<Vec<PathBuf>> {
        self.session.wake().map_err(|cause| {
            cause.reworded(|cause| {
                format!(
                    "Applying a manifest needs Puppet's compiler, which cannot be run since \
                     {cause}; compile it elsewhere with 'puppet catalog compile', then use 'poppet \
                     apply --catalog FILE'"
                )
            })
        })?;
        required(self.session.ask(&Request::ListModules, None))
    }

    pub fn compile(&self, manifest: &Manifest, node: &str) -> Result<CompiledCatalog> {
        let request = match manifest {
            Manifest::Path(path) => Request::Compile { code: None, path: Some(path), node },
            Manifest::Code(code) => Request::Compile { code: Some(code), path: None, node },
        };
        let json: String = required(self.session.ask(&request, None))?;
        CompiledCatalog::decode(json.as_bytes())
    }
}
