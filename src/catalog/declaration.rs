//! One resource as the catalog declares it, and typed access to its parameters.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::rc::Rc;
use std::time::Duration;

use super::rich;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::intern;
use crate::log::Origin;
use crate::value::Value;

#[derive(Clone)]
pub struct Declaration {
    /// Such as `File[/etc/motd]`.
    pub reference: Rc<str>,
    /// In lower case, such as `file`.
    pub type_name: &'static str,
    /// A class, a node, a stage or an instance of a defined type.
    pub is_container: bool,
    pub origin: Origin,
    /// Sensitive wrappers are already off; `sensitive` names the parameters that had one.
    pub parameters: Vec<(&'static str, Value)>,
    pub sensitive: Vec<&'static str>,
    /// Each parameter that holds rich data, exactly as the server sent it. `parameters` loses which
    /// part of a value was Sensitive, and has a Timestamp or a version as mere text. That suits the
    /// built-in types, but a type that is written for Puppet's own values needs them whole.
    pub as_compiled: Vec<(&'static str, Value)>,
    /// Each parameter that is in `sensitive` because its Deferred was given secrets, with those.
    pub made_from_secrets: Vec<(&'static str, Value)>,
}

/// A reference as Puppet spells it: `reference("class", "::a::b")` is `Class[A::B]`.
pub fn reference(type_name: &str, title: &str) -> String {
    let mut text = String::with_capacity(type_name.len() + title.len() + 2);
    push_capitalized(&mut text, type_name);
    text.push('[');
    if text == "Class[" {
        push_capitalized(&mut text, title);
    } else {
        text.push_str(title);
    }
    text.push(']');
    text
}

fn push_capitalized(text: &mut String, name: &str) {
    let mut starts_segment = true;
    for c in name.strip_prefix("::").unwrap_or(name).chars() {
        text.push(if starts_segment { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() });
        starts_segment = c == ':';
    }
}

/// The type and the title.
pub fn split_reference(reference: &str) -> Option<(&str, &str)> {
    reference.strip_suffix(']')?.split_once('[')
}

impl Declaration {
    pub fn new(type_name: &str, title: &str) -> Self {
        Self {
            reference: reference(type_name, title).into(),
            type_name: intern(&type_name.to_ascii_lowercase()),
            is_container: false,
            origin: Origin::default(),
            parameters: Vec::new(),
            sensitive: Vec::new(),
            as_compiled: Vec::new(),
            made_from_secrets: Vec::new(),
        }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.set(name, value.into());
        self
    }

    /// Undef removes the parameter. A value with a Sensitive in it marks the parameter as
    /// sensitive.
    pub fn set(&mut self, name: &'static str, mut value: Value) {
        self.parameters.retain(|(known, _)| *known != name);
        self.as_compiled.retain(|(known, _)| *known != name);
        if value.has_sensitive() {
            if !matches!(value, Value::Sensitive(_)) {
                self.as_compiled.push((name, rich::encode(&value)));
            }
            value.unwrap_sensitive();
            self.sensitive.push(name);
        }
        if !value.is_undef() {
            self.parameters.push((name, value));
        }
    }

    /// [`Self::set`], for a value in the notation of rich data.
    pub fn set_compiled(&mut self, name: &'static str, compiled: &Value) -> Result<()> {
        // As the compiler does, a Sensitive around the whole marks the parameter instead.
        if let Some(secret) = rich::inside(compiled, "Sensitive") {
            self.sensitive.push(name);
            return self.set_compiled(name, secret);
        }
        let mut value = compiled.clone();
        rich::decode(&mut value)?;
        self.set(name, value);
        if compiled.contains(rich::is_rich) {
            self.as_compiled.retain(|(known, _)| *known != name);
            self.as_compiled.push((name, compiled.clone()));
        }
        Ok(())
    }

    /// A parameter in the notation of rich data.
    pub fn compiled(&self, name: &str) -> Value {
        match self.as_compiled.iter().find(|(known, _)| *known == name) {
            Some((_, compiled)) => compiled.clone(),
            None => rich::encode(self.get(name)),
        }
    }

    /// Takes on the parameters that another declaration has. One that is undef there is removed.
    pub fn amend(&mut self, amendment: &Self) {
        for (name, value) in &amendment.parameters {
            self.set(name, value.clone());
        }
        self.as_compiled.extend(amendment.as_compiled.iter().cloned());
        self.sensitive.extend(&amendment.sensitive);
        self.made_from_secrets.extend_from_slice(&amendment.made_from_secrets);
    }

    /// Puppet takes false for no value in these attributes, and modules from before undef give it
    /// as their default.
    pub fn unless_false(&self, names: &[&'static str]) -> Cow<'_, Self> {
        let mut declaration = Cow::Borrowed(self);
        for name in names.iter().filter(|name| matches!(self.get(name), Value::Bool(false))) {
            declaration.to_mut().set(name, Value::Undef);
        }
        declaration
    }

    pub fn title(&self) -> &str {
        split_reference(&self.reference).map_or("", |(_, title)| title)
    }

    /// The parameter that names the thing managed, which defaults to the title.
    pub fn namevar(&self, name: &str) -> String {
        match self.get(name).items().first().or(self.get("name").items().first()) {
            Some(value) => value.to_string(),
            None => self.title().to_owned(),
        }
    }

    /// " (file: …, line: …)", or nothing.
    pub fn location(&self) -> String {
        match (self.origin.file, self.origin.line) {
            (Some(file), Some(line)) => format!(" (file: {file}, line: {line})"),
            (Some(file), None) => format!(" (file: {file})"),
            _ => String::new(),
        }
    }

    /// Undef if it is not set.
    pub fn get(&self, name: &str) -> &Value {
        match self.parameters.iter().find(|(known, _)| *known == name) {
            Some((_, value)) => value,
            None => &Value::Undef,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_undef()
    }

    /// Whether it is set to anything but false.
    pub fn is_switched_on(&self, name: &str) -> bool {
        self.has(name) && !self.get(name).resembles(&Value::Bool(false))
    }

    /// A copy without the parameters that are still to be resolved.
    pub fn known_so_far(&self) -> Self {
        let mut known = self.clone();
        known.parameters.retain(|(_, value)| !value.has_deferred());
        known
    }

    pub fn has_deferred(&self) -> bool {
        self.parameters.iter().any(|(_, value)| value.has_deferred())
    }

    pub fn is_sensitive(&self, name: &str) -> bool {
        self.sensitive.contains(&name)
    }

    pub fn audits(&self, property: &str) -> bool {
        self.get("audit")
            .items()
            .iter()
            .any(|name| name.as_str().is_some_and(|name| name == property || name == "all"))
    }

    /// Whether a property is managed or audited, and so must be observed.
    pub fn wants(&self, property: &str) -> bool {
        self.has(property) || self.audits(property)
    }

    /// The error for a bad value. It stops the whole run before anything is changed, as in Puppet.
    pub fn invalid(&self, name: &str, why: impl Display) -> Error {
        let message = format!("Parameter {name} failed on {}: {why}", self.reference);
        Error::of(ErrorKind::InvalidParameter, message)
    }

    /// The error for a value that passes Puppet's validation, and that nobody should act on.
    pub fn harmful(&self, name: &str, why: impl Display) -> Error {
        Error::of(ErrorKind::Harmful, format!("Refusing the value of {name}: {why}"))
    }

    /// The error for a value that Puppet may accept, and that poppet gives no meaning.
    pub fn unsupported(&self, name: &str) -> Error {
        let (shown, type_name) = (self.shown(name, self.get(name)), self.type_name);
        Error::unsupported(format_args!("{shown} as the attribute '{name}' of {type_name}"))
    }

    fn shown(&self, name: &str, value: &Value) -> String {
        if self.is_sensitive(name) { "[redacted]".to_owned() } else { value.inspect() }
    }

    /// One value, or an array of just one. Puppet takes several for most attributes, and each type
    /// makes something else of them.
    fn single<T>(
        &self,
        name: &str,
        expected: impl Display,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut converted = None;
        for value in self.get(name).items() {
            let Some(next) = convert(value) else {
                let shown = self.shown(name, value);
                let why = format_args!("Invalid value {shown}. Expected {expected}");
                return Err(self.invalid(name, why));
            };
            if converted.replace(next).is_some() {
                return Err(self.unsupported(name));
            }
        }
        Ok(converted)
    }

    /// Text; a number or a boolean is spelled out. Puppet seldom checks that text is text.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        match self.get(name).items() {
            [] => Ok(None),
            [only] => scalar_text(only).map(Some).ok_or_else(|| self.unsupported(name)),
            _ => Err(self.unsupported(name)),
        }
    }

    /// One string, or an array of them.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let items = self.get(name).flattened().into_iter();
        items.map(|item| scalar_text(item).ok_or_else(|| self.unsupported(name))).collect()
    }

    pub fn integer<T: TryFrom<i64>>(&self, name: &str) -> Result<Option<T>> {
        let Some(number) = self.single(name, "an integer", Value::as_int)? else { return Ok(None) };
        T::try_from(number).map(Some).map_err(|_| self.unsupported(name))
    }

    /// For an attribute that Puppet does not validate, or whose list of values grows from release
    /// to release: what `read` takes for a bad value is then one that poppet lacks.
    pub fn leniently<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Self, &str) -> Result<T>,
    ) -> Result<T> {
        read(self, name).map_err(|cause| match cause.kind() {
            ErrorKind::InvalidParameter => self.unsupported(name),
            _ => cause,
        })
    }

    pub fn seconds(&self, name: &str) -> Result<Option<Duration>> {
        self.single(name, "a number of seconds", |value| {
            Duration::try_from_secs_f64(value.as_float()?).ok()
        })
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.choice(name, &[("true", true), ("false", false), ("yes", true), ("no", false)])
    }

    /// For the few attributes where Puppet takes `True` and `YES` too.
    pub fn flag_in_any_case(&self, name: &str) -> Result<Option<bool>> {
        self.single(name, "one of true, false, yes, no", |value| {
            match scalar_text(value)?.to_ascii_lowercase().as_str() {
                "true" | "yes" => Some(true),
                "false" | "no" => Some(false),
                _ => None,
            }
        })
    }

    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let chosen = |value: &Value| {
            let given = scalar_text(value)?;
            choices.iter().find(|(word, _)| *word == given).map(|(_, choice)| *choice)
        };
        let expected = fmt::from_fn(|f| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            write!(f, "one of {}", words.join(", "))
        });
        self.single(name, expected, chosen)
    }
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => Some(value.to_string()),
        other => other.as_str().map(str::to_owned),
    }
}
