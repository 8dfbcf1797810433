//! Facts.

use std::path::Path;

use crate::settings::Settings;
use crate::value::Value;

pub struct Scope<'a> {
    pub synced_folder: &'a Path,
    pub ruby_files: Vec<String>,
}

impl<'a> Scope<'a> {
    pub fn local(settings: &'a Settings) -> Self {
        Self { synced_folder: &settings.pluginfactdest, ruby_files: Vec::new() }
    }
}

pub fn provides(_: &str) -> bool {
    false
}

pub fn gather(settings: &Settings, _: &Scope) -> Value {
    Value::hash([("clientcert", (&settings.certname.0).into())])
}
