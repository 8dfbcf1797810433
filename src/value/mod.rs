//! The data that catalogs, facts and state files carry.
//!
//! One [`Value`] serves them all. Its accessors never fail: asking for the wrong shape gives undef,
//! `None` or an empty list, and the caller decides whether that is an error. What is inside a
//! Sensitive is never shown or written until [`Value::unwrap_sensitive`] takes it out.

pub mod float;
mod json;
pub mod ruby_json;
mod show;
pub mod yaml;

use std::borrow::Cow;

pub use json::from_json;

#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Undef,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    /// Puppet's Binary, or a PSON string that is not UTF-8.
    Bytes(Vec<u8>),
    /// A Ruby symbol such as `:absent`. It shows as text, but the Ruby agent's state files tell the
    /// two apart.
    Symbol(Cow<'static, str>),
    Array(Vec<Value>),
    /// In order, with keys of any type.
    Hash(Vec<(Value, Value)>),
    Regexp(String),
    Sensitive(Box<Value>),
    Deferred(Box<Deferred>),
}

/// A function call that the server left for the agent to make.
#[derive(Clone, PartialEq)]
pub struct Deferred {
    pub name: String,
    pub arguments: Vec<Value>,
}

impl Value {
    pub const ABSENT: Self = Self::symbol("absent");
    pub const PRESENT: Self = Self::symbol("present");

    pub const fn symbol(name: &'static str) -> Self {
        Self::Symbol(Cow::Borrowed(name))
    }

    /// A hash that leaves out the undefined values.
    pub fn compact<K: Into<Value>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::hash(entries.into_iter().filter(|(_, value)| !value.is_undef()))
    }

    pub fn hash<K: Into<Value>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Hash(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// Text if the bytes are UTF-8.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) => Self::Text(text),
            Err(error) => Self::Bytes(error.into_bytes()),
        }
    }

    pub fn is_undef(&self) -> bool {
        matches!(self, Self::Undef)
    }

    pub fn is_absent(&self) -> bool {
        *self == Self::ABSENT
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Symbol(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            other => other.as_str().map(str::as_bytes),
        }
    }

    /// An integer, or text that spells one.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            other => other.as_str()?.parse().ok(),
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            other => other.as_str()?.parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }

    /// An array's items; any other value is a list of one, and undef is a list of none.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::Array(items) => items,
            Self::Undef => &[],
            other => std::slice::from_ref(other),
        }
    }

    /// [`Self::items`], with those of nested arrays in their place.
    pub fn flattened(&self) -> Vec<&Value> {
        match self {
            Self::Array(items) => items.iter().flat_map(Self::flattened).collect(),
            other => other.items().iter().collect(),
        }
    }

    /// A hash's entries; any other value has none.
    pub fn entries(&self) -> &[(Value, Value)] {
        if let Self::Hash(entries) = self { entries } else { &[] }
    }

    /// The entry of a hash, or undef.
    pub fn get(&self, key: &str) -> &Value {
        self.entries()
            .iter()
            .find(|(name, _)| name.as_str() == Some(key))
            .map_or(&Self::Undef, |(_, value)| value)
    }

    /// Follows a dotted path such as `os.release.major` or `list.0`.
    pub fn dig(&self, path: &str) -> &Value {
        path.split('.').fold(self, |value, key| match (value, key.parse::<usize>()) {
            (Self::Array(items), Ok(index)) => items.get(index).unwrap_or(&Self::Undef),
            _ => value.get(key),
        })
    }

    /// Whether this value, or any inside it, passes the test. The arguments of a call still to be
    /// made do not count.
    pub fn contains(&self, test: fn(&Value) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(items) => items.iter().any(|item| item.contains(test)),
                Self::Hash(entries) => {
                    entries.iter().any(|(key, value)| key.contains(test) || value.contains(test))
                }
                Self::Sensitive(inner) => inner.contains(test),
                _ => false,
            }
    }

    pub fn has_sensitive(&self) -> bool {
        self.contains(|value| matches!(value, Self::Sensitive(_)))
    }

    pub fn has_deferred(&self) -> bool {
        self.contains(|value| matches!(value, Self::Deferred(_)))
    }

    /// The calls still to be made, at any depth, each before those in its arguments.
    pub fn calls(&self) -> Vec<&Deferred> {
        match self {
            Self::Array(items) => items.iter().flat_map(Self::calls).collect(),
            Self::Hash(entries) => entries.iter().flat_map(|(_, inner)| inner.calls()).collect(),
            Self::Sensitive(inner) => inner.calls(),
            Self::Deferred(call) => {
                let mut calls = vec![&**call];
                calls.extend(call.arguments.iter().flat_map(Self::calls));
                calls
            }
            _ => Vec::new(),
        }
    }

    /// Adds what is inside each Sensitive, in the arguments of calls too. The type Sensitive, which
    /// asks a function to make one, counts as well, and adds undef.
    pub fn gather_secrets(&self, secrets: &mut Vec<Value>) {
        match self {
            Self::Sensitive(secret) => secrets.push((**secret).clone()),
            Self::Symbol(name) if name == "Sensitive" => secrets.push(Self::Undef),
            Self::Array(items) => items.iter().for_each(|item| item.gather_secrets(secrets)),
            Self::Deferred(call) => call.arguments.iter().for_each(|it| it.gather_secrets(secrets)),
            Self::Hash(entries) => {
                for (key, value) in entries {
                    key.gather_secrets(secrets);
                    value.gather_secrets(secrets);
                }
            }
            _ => {}
        }
    }

    /// Removes every Sensitive wrapper, at any depth, but not from the arguments of a call still to
    /// be made.
    pub fn unwrap_sensitive(&mut self) {
        match self {
            Self::Sensitive(inner) => {
                *self = std::mem::take(inner);
                self.unwrap_sensitive();
            }
            Self::Array(items) => items.iter_mut().for_each(Self::unwrap_sensitive),
            Self::Hash(entries) => {
                entries.iter_mut().for_each(|(_, value)| value.unwrap_sensitive())
            }
            _ => {}
        }
    }

    /// Makes a hash's keys text and sorts them, at every depth but inside arrays, as Facter does.
    pub fn sort_keys(&mut self) {
        if let Self::Hash(entries) = self {
            for (key, inner) in entries.iter_mut() {
                *key = key.to_string().into();
                inner.sort_keys();
            }
            entries.sort_unstable_by(|(a, _), (b, _)| a.as_str().cmp(&b.as_str()));
        }
    }

    /// Equality as properties know it, where `0`, `'0'` and `:'0'` are the same.
    pub fn resembles(&self, other: &Value) -> bool {
        if let (Self::Array(ours), Self::Array(theirs)) = (self, other) {
            return ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| a.resembles(b));
        }
        match (self.as_str(), other.as_str()) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self == other || self.to_string() == other.to_string(),
        }
    }
}

macro_rules! value_from {
    ($($type:ty => |$it:ident| $value:expr,)*) => {$(
        impl From<$type> for Value {
            fn from($it: $type) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    bool => |it| Self::Bool(it),
    i64 => |it| Self::Int(it),
    u32 => |it| Self::Int(it.into()),
    u64 => |it| i64::try_from(it).map_or(Self::Float(it as f64), Self::Int),
    usize => |it| (it as u64).into(),
    f64 => |it| Self::Float(it),
    String => |it| Self::Text(it),
    &String => |it| Self::Text(it.clone()),
    &str => |it| Self::Text(it.to_owned()),
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Undef, Into::into)
    }
}
