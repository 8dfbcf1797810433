//! Puppet's data types, and whether a value is of one.

use std::ops::RangeInclusive;

use super::operators::opaque;
use super::syntax::DEFAULT;
use crate::base::error::Result;
use crate::base::pattern::Pattern;
use crate::deferred::limits::{Budget, STEP_SIZE};
use crate::deferred::sameness::look_up;
use crate::value::Value;

pub type Range = RangeInclusive<i64>;

pub const ANY_NUMBER: Range = i64::MIN..=i64::MAX;

pub enum Type {
    Any,
    Undef,
    Default,
    Boolean,
    Integer(Range),
    Float(RangeInclusive<f64>),
    Numeric,
    String(Range),
    Enum(Vec<String>),
    Pattern(Vec<Pattern>),
    Regexp,
    ScalarData,
    Scalar,
    Data,
    Collection,
    Array(Box<Type>, Range),
    Hash(Box<Type>, Box<Type>, Range),
    Tuple(Vec<Type>),
    Struct(Vec<Member>),
    Sensitive(Box<Type>),
    NotUndef(Box<Type>),
    Variant(Vec<Type>),
}

pub struct Member {
    pub key: Value,
    pub may_be_missing: bool,
    pub kind: Type,
}

fn counts(range: &Range, count: usize) -> bool {
    range.contains(&(count as i64))
}

impl Type {
    /// The type that a name stands for with no parameters.
    pub fn bare(name: &str) -> Option<Self> {
        let any = || Box::new(Self::Any);
        Some(match name {
            "Any" => Self::Any,
            "Undef" => Self::Undef,
            "Default" => Self::Default,
            // Each has been resolved by now.
            "Deferred" => Self::Variant(Vec::new()),
            "Boolean" => Self::Boolean,
            "Integer" => Self::Integer(ANY_NUMBER),
            "Float" => Self::Float(f64::MIN..=f64::MAX),
            "Numeric" => Self::Numeric,
            "String" => Self::String(ANY_NUMBER),
            "Regexp" => Self::Regexp,
            "ScalarData" => Self::ScalarData,
            "Scalar" => Self::Scalar,
            "Data" => Self::Data,
            "Collection" => Self::Collection,
            "Array" => Self::Array(any(), ANY_NUMBER),
            "Hash" => Self::Hash(any(), any(), ANY_NUMBER),
            "Sensitive" => Self::Sensitive(any()),
            "NotUndef" => Self::NotUndef(any()),
            _ => return None,
        })
    }

    /// Its name, if it has no parameters and `new` can make one.
    pub fn constructor(&self) -> Option<&'static str> {
        let is_any = |kind: &Self| matches!(kind, Self::Any);
        Some(match self {
            Self::Boolean => "Boolean",
            Self::Numeric => "Numeric",
            Self::Integer(range) if *range == ANY_NUMBER => "Integer",
            Self::Float(range) if *range == (f64::MIN..=f64::MAX) => "Float",
            Self::String(range) if *range == ANY_NUMBER => "String",
            Self::Array(item, range) if is_any(item) && *range == ANY_NUMBER => "Array",
            Self::Hash(key, value, range)
                if is_any(key) && is_any(value) && *range == ANY_NUMBER =>
            {
                "Hash"
            }
            Self::Sensitive(inner) if is_any(inner) => "Sensitive",
            _ => return None,
        })
    }

    /// Itself, if it is the generalized type of each of its values.
    pub fn bare_scalar(&self) -> Option<Self> {
        let name = self.constructor()?;
        Self::bare(name).filter(|_| matches!(name, "Boolean" | "Float" | "Integer" | "String"))
    }

    pub fn admits(&self, value: &Value, budget: &mut Budget) -> Result<bool> {
        budget.spend(STEP_SIZE / 4)?;
        Ok(match (self, value) {
            (Self::Any, _) => true,
            (Self::Variant(kinds), _) => {
                for kind in kinds {
                    if kind.admits(value, budget)? {
                        return Ok(true);
                    }
                }
                false
            }
            (Self::NotUndef(kind), _) => !value.is_undef() && kind.admits(value, budget)?,
            (Self::Undef, _) => value.is_undef(),
            (Self::String(range), Value::Bytes(_)) if *range == ANY_NUMBER => true,
            (_, Value::Bytes(_) | Value::Symbol(_)) if *value != DEFAULT => return Err(opaque()),
            (Self::Default, _) => *value == DEFAULT,
            (Self::Integer(range), Value::Int(number)) => range.contains(number),
            (Self::Float(range), Value::Float(number)) => range.contains(number),
            (Self::String(range), Value::Text(text)) => {
                budget.spend(text.len())?;
                counts(range, text.chars().count())
            }
            (Self::Enum(words), Value::Text(text)) => words.contains(text),
            (Self::Pattern(patterns), Value::Text(text)) => {
                for pattern in patterns {
                    budget.spend(STEP_SIZE + text.len())?;
                    if pattern.is_match(text)? {
                        return Ok(true);
                    }
                }
                false
            }
            (Self::Boolean, Value::Bool(_))
            | (Self::Numeric, Value::Int(_) | Value::Float(_))
            | (Self::Regexp | Self::Scalar, Value::Regexp(_))
            | (Self::Collection, Value::Array(_) | Value::Hash(_))
            | (Self::Data, Value::Undef)
            | (
                Self::Data | Self::Scalar | Self::ScalarData,
                Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Text(_),
            ) => true,
            (Self::Data, Value::Array(items)) => self.admits_all(items, budget)?,
            (Self::Data, Value::Hash(entries)) => {
                admit_entries(&Self::String(ANY_NUMBER), self, entries, budget)?
            }
            (Self::Array(kind, range), Value::Array(items)) => {
                counts(range, items.len()) && kind.admits_all(items, budget)?
            }
            (Self::Hash(keys, values, range), Value::Hash(entries)) => {
                counts(range, entries.len()) && admit_entries(keys, values, entries, budget)?
            }
            (Self::Tuple(kinds), Value::Array(items)) => {
                let mut fits = kinds.len() == items.len();
                for (kind, item) in kinds.iter().zip(items) {
                    fits = fits && kind.admits(item, budget)?;
                }
                fits
            }
            (Self::Struct(members), Value::Hash(entries)) => {
                let mut known = 0;
                for member in members {
                    budget.spend(STEP_SIZE + entries.len())?;
                    match look_up(value, &member.key) {
                        Some(inner) if member.kind.admits(inner, budget)? => known += 1,
                        None if member.may_be_missing => {}
                        _ => return Ok(false),
                    }
                }
                known == entries.len()
            }
            (Self::Sensitive(kind), Value::Sensitive(inner)) => kind.admits(inner, budget)?,
            _ => false,
        })
    }

    fn admits_all(&self, items: &[Value], budget: &mut Budget) -> Result<bool> {
        for item in items {
            if !self.admits(item, budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn admit_entries(
    keys: &Type,
    values: &Type,
    entries: &[(Value, Value)],
    budget: &mut Budget,
) -> Result<bool> {
    for (key, value) in entries {
        if !keys.admits(key, budget)? || !values.admits(value, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// For a message, which may say this much of a value.
pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Undef => "undef",
        Value::Bool(_) => "a Boolean",
        Value::Int(_) => "an Integer",
        Value::Float(_) => "a Float",
        Value::Text(_) | Value::Bytes(_) => "a String",
        Value::Array(_) => "an Array",
        Value::Hash(_) => "a Hash",
        Value::Regexp(_) => "a Regexp",
        Value::Sensitive(_) => "a Sensitive",
        Value::Symbol(_) | Value::Deferred(_) => "an object",
    }
}
