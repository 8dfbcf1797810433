//! Which text of a catalog is secret.

use super::{Declaration, rich};
use crate::base::secrets::{Part, Secrets, Suspicion, parts_of};
use crate::value::Value;

impl Declaration {
    /// The message with each part of this resource's secrets taken out.
    pub fn redact(&self, message: String) -> String {
        let mut secrets = Secrets::default();
        for part in self.secret_parts() {
            if part.suspicion == Suspicion::Certain || !self.reference.contains(&part.text) {
                secrets.add(part);
            }
        }
        secrets.remove_strictly_from(message)
    }

    /// What no message may show, of a resource whose Deferred values have just been resolved.
    pub fn certain_secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        for part in self.secret_parts() {
            if part.suspicion == Suspicion::Certain {
                secrets.add(part);
            }
        }
        secrets
    }

    /// Makes a parameter sensitive, since functions worked it out from these secrets.
    pub fn mark_made_from(&mut self, name: &'static str, secrets: Vec<Value>) {
        if !secrets.is_empty() {
            self.sensitive.push(name);
            self.made_from_secrets.push((name, Value::Array(secrets)));
        }
    }

    pub fn is_made_from_secrets(&self, name: &str) -> bool {
        self.made_from_secrets.iter().any(|(known, _)| *known == name)
    }

    /// Whether the value itself was a Sensitive, or had one in it.
    pub fn was_wrapped(&self, name: &str) -> bool {
        self.times_marked(name) > usize::from(self.is_made_from_secrets(name))
    }

    fn times_marked(&self, name: &str) -> usize {
        self.sensitive.iter().filter(|known| **known == name).count()
    }

    fn secret_parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        let mut add = |text: &str| parts.extend(parts_of(text));
        for name in &self.sensitive {
            // Where only some items were Sensitive, the others are no secret. One that is Sensitive
            // as a whole too is named twice.
            let is_whole = self.times_marked(name) > 1;
            let compiled = self.as_compiled.iter().find(|(known, _)| known == name);
            let mut marked = Vec::new();
            if let Some((_, compiled)) = compiled
                && !is_whole
            {
                find_marked(compiled, &mut marked);
            }
            if marked.is_empty() {
                visit_texts(self.get(name), &mut add);
            }
            for mut value in marked.into_iter().cloned() {
                if rich::decode(&mut value).is_ok() {
                    visit_texts(&value, &mut add);
                }
            }
        }
        // What functions were given, and what those that are still to be called will be.
        let mut pending = Vec::new();
        self.parameters.iter().for_each(|(_, value)| value.gather_secrets(&mut pending));
        for secret in self.made_from_secrets.iter().map(|(_, secrets)| secrets).chain(&pending) {
            visit_texts(secret, &mut add);
        }
        parts
    }
}

/// What no message may show, whichever resource it is about.
///
/// What the catalog also has in the clear is left out, or `user = root` in a Sensitive file would
/// hide each line like it in every diff. A class's parameters do not count as that, since a
/// password often comes to a class as a string.
pub fn secrets_of(declarations: &[Declaration]) -> Secrets {
    let (mut certain, mut likely) = (Secrets::default(), Secrets::default());
    for part in declarations.iter().flat_map(Declaration::secret_parts) {
        match part.suspicion {
            Suspicion::Certain => certain.add(part),
            Suspicion::Likely => likely.add(part),
            Suspicion::Slight => {}
        }
    }
    if certain.is_empty() {
        return certain;
    }
    let mut forget = |text: &str| {
        certain.forget(text);
        likely.forget_all_in(text);
    };
    for declaration in declarations.iter().filter(|it| !it.is_container) {
        forget(declaration.title());
        for (name, value) in &declaration.parameters {
            if !declaration.is_sensitive(name) {
                visit_texts(value, &mut forget);
            }
        }
    }
    certain.add_all(likely);
    certain
}

/// What is inside each Sensitive of a value in the notation of rich data.
fn find_marked<'v>(compiled: &'v Value, marked: &mut Vec<&'v Value>) {
    match compiled {
        Value::Array(items) => items.iter().for_each(|item| find_marked(item, marked)),
        Value::Hash(entries) => match rich::inside(compiled, "Sensitive") {
            Some(secret) => marked.push(secret),
            None => entries.iter().for_each(|(_, inner)| find_marked(inner, marked)),
        },
        _ => {}
    }
}

/// At any depth. A hash's keys do not count.
fn visit_texts(value: &Value, see: &mut dyn FnMut(&str)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| visit_texts(item, see)),
        Value::Hash(entries) => entries.iter().for_each(|(_, inner)| visit_texts(inner, see)),
        Value::Sensitive(inner) => visit_texts(inner, see),
        Value::Text(text) => see(text),
        Value::Int(number) => see(&number.to_string()),
        _ => {}
    }
}
