//! Resources and values on their way to Ruby and back.

use serde::{Deserialize, Serialize};

use crate::base::error::{Doing, Result, fail};
use crate::base::text::intern;
use crate::catalog::{Declaration, rich, split_reference};
use crate::value::Value;

/// A declaration, as the compiler gave it.
#[derive(Serialize)]
pub(super) struct Sent<'a> {
    reference: &'a str,
    #[serde(rename = "type")]
    type_name: &'a str,
    title: &'a str,
    tags: &'a [&'static str],
    file: Option<&'static str>,
    line: Option<u32>,
    pub is_container: bool,
    /// Ruby is to apply it.
    pub is_owned: bool,
    parameters: Value,
    sensitive: Vec<&'static str>,
    /// The parameters that are to be hidden, though their type must not get a Sensitive for them.
    concealed: Vec<&'static str>,
    /// The parameters that are left out until they are resolved, each with its calls. Those come
    /// back if a type hands the parameter on to another resource.
    deferred: Value,
}

impl<'a> Sent<'a> {
    pub fn of(declaration: &'a Declaration) -> Self {
        let mut sent = Self::bare(declaration);
        let (mut parameters, mut deferred) = (Vec::new(), Vec::new());
        for &(name, ref value) in &declaration.parameters {
            let compiled = declaration.compiled(name);
            if value.has_deferred() {
                let is_secret = declaration.is_sensitive(name);
                deferred.push((name, if is_secret { rich::sensitive(compiled) } else { compiled }));
                continue;
            }
            // Puppet marks a parameter only if it is Sensitive as a whole.
            let is_partly_sensitive =
                compiled.contains(|it| rich::inside(it, "Sensitive").is_some());
            if declaration.was_wrapped(name) && !is_partly_sensitive {
                sent.sensitive.push(name);
            } else if declaration.is_made_from_secrets(name) {
                sent.concealed.push(name);
            }
            parameters.push((name, compiled));
        }
        Self { parameters: Value::hash(parameters), deferred: Value::hash(deferred), ..sent }
    }

    /// With no parameters.
    pub fn bare(declaration: &'a Declaration) -> Self {
        let (type_name, title) = split_reference(&declaration.reference).unwrap_or_default();
        Self {
            reference: &declaration.reference,
            type_name,
            title,
            tags: &declaration.origin.tags,
            file: declaration.origin.file,
            line: declaration.origin.line,
            is_container: declaration.is_container,
            is_owned: false,
            parameters: Value::Hash(Vec::new()),
            sensitive: Vec::new(),
            concealed: Vec::new(),
            deferred: Value::Hash(Vec::new()),
        }
    }
}

/// A resource that Ruby made or found, or the parameters that it set on one.
#[derive(Deserialize)]
pub(super) struct Received {
    reference: String,
    #[serde(default)]
    tags: Vec<String>,
    parameters: Vec<(String, Value)>,
    #[serde(default)]
    sensitive: Vec<String>,
}

impl Received {
    pub fn to_declaration(&self) -> Result<Declaration> {
        let Some((type_name, title)) = split_reference(&self.reference) else {
            fail!("Ruby named a resource '{}', which is no reference", self.reference)
        };
        let mut declaration = Declaration::new(type_name, title);
        declaration.origin.tags = self.tags.iter().map(|tag| intern(tag)).collect();
        declaration.sensitive = self.sensitive.iter().map(|name| intern(name)).collect();
        for (name, value) in &self.parameters {
            declaration
                .set_compiled(intern(name), value)
                .doing(|| format!("Could not use {name} of {}", self.reference))?;
        }
        Ok(declaration)
    }

    /// A parameter that was removed is there as undef.
    pub fn to_amendment(&self) -> Result<Declaration> {
        let mut amendment = self.to_declaration()?;
        for (name, _) in self.parameters.iter().filter(|(_, value)| value.is_undef()) {
            amendment.parameters.push((intern(name), Value::Undef));
        }
        Ok(amendment)
    }
}

/// A property's value. Its symbols stay symbols, as the state files have them.
pub(super) fn decode(mut value: Value) -> Result<Value> {
    restore_symbols(&mut value);
    rich::decode(&mut value)?;
    Ok(value)
}

fn restore_symbols(value: &mut Value) {
    if let Some(name) = rich::inside(value, "Symbol") {
        *value = Value::Symbol(name.to_string().into());
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(restore_symbols),
        Value::Hash(entries) => entries.iter_mut().for_each(|(_, inner)| restore_symbols(inner)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::CompiledCatalog;

    #[test]
    fn a_value_comes_back_as_it_went() {
        let value = Value::array([
            Value::ABSENT,
            Value::Bytes(vec![0xff, 0]),
            Value::Regexp("^a".into()),
            Value::Sensitive(Box::new(Value::hash([("key", Value::PRESENT)]))),
            Value::hash([(Value::Int(1), "one".into()), (Value::PRESENT, Value::Undef)]),
            Value::hash([("__ptype", "not one".into())]),
        ]);
        let json = serde_json::to_string(&rich::encode(&value)).unwrap();
        assert!(decode(serde_json::from_str(&json).unwrap()).unwrap() == value, "{json}");
    }

    #[test]
    fn ruby_gets_parameters_as_the_compiler_gave_them() {
        let parameters = serde_json::json!({
            "since": {"__ptype": "Timestamp", "__pvalue": "2020-01-01T00:00:00 UTC"},
            "options": {"token": {"__ptype": "Sensitive", "__pvalue": "inner"}},
            "password": "whole",
        });
        let mut all = parameters.clone();
        all["later"] = serde_json::json!({"__ptype": "Deferred", "name": "f", "arguments": []});
        let catalog = serde_json::json!({"resources": [
            {"type": "Thing", "title": "a", "parameters": all, "sensitive_parameters": ["password"]}
        ]});
        let catalog = CompiledCatalog::decode(catalog.to_string().as_bytes()).unwrap();
        let sent = serde_json::to_value(Sent::of(&catalog.declarations[0])).unwrap();
        assert_eq!(sent["parameters"], parameters);
        assert_eq!(sent["sensitive"], serde_json::json!(["password"]));
        assert_eq!(sent["deferred"], serde_json::json!({"later": all["later"]}));
    }
}
