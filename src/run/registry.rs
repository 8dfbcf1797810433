//! The types of a run: the built-in ones, and Ruby's for the rest.

use std::rc::Rc;

use super::ruby_facts;
use crate::base::error::{Result, fail};
use crate::base::text::suggestion;
use crate::resource::TypeRegistry;
use crate::ruby::{Role, Ruby, Site};
use crate::settings::Settings;
use crate::types;

/// The engine and the other types read these themselves.
const ALWAYS_BUILT_IN: [&str; 3] = ["filebucket", "schedule", "stage"];

/// For a command that has no server: Ruby has the plugins and the modules that are on this host.
pub fn local_ruby(settings: &Settings) -> Ruby {
    let site = Site::new(settings, Role::User);
    let facts = ruby_facts::when_needed(&site, Vec::new());
    Ruby::new(site, facts, None)
}

pub fn registry(settings: &Settings, ruby: &Ruby) -> Result<Rc<TypeRegistry>> {
    let registry = types::built_in().with_source(ruby.types());
    let built_in = || types::ALL.iter().map(|table| table.name);
    for name in settings.ruby_types.iter().map(|name| name.to_lowercase()) {
        if ALWAYS_BUILT_IN.contains(&name.as_str()) {
            fail!("The type {name} cannot go to Ruby; take it out of ruby_types");
        } else if !built_in().any(|known| known == name) {
            let hint = suggestion(&name, built_in());
            fail!("'{name}', in ruby_types, is not a built-in type{hint}");
        }
        registry.unregister(&name);
    }
    Ok(Rc::new(registry))
}
