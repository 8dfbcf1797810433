//! The values that a declaration asks a record to have.
//!
//! They are checked and put in their usual form while parsing, so a bad one stops the run before
//! any change.

use crate::base::error::Result;
use crate::resource::Declaration;
use crate::value::Value;

pub(super) struct Wish {
    pub field: &'static str,
    pub should: Value,
    /// Given an array for a single value, Puppet accepts any of them and writes the first.
    pub alternatives: Vec<Value>,
}

/// Checks a value and puts it in its usual form, or says what is wrong with it.
pub type Check<'a> = &'a dyn Fn(&str) -> Result<Value, &'static str>;

pub struct Wishes<'a> {
    pub(super) declaration: &'a Declaration,
    pub(super) all: Vec<Wish>,
}

impl<'a> Wishes<'a> {
    pub fn of(declaration: &'a Declaration) -> Self {
        Self { declaration, all: Vec::new() }
    }

    /// Whether the declaration is a record that was found, and is only to be shown. Its values may
    /// be any at all. A manifest's `ensure` is text, never a symbol.
    pub fn are_listed(&self) -> bool {
        matches!(self.declaration.get("ensure"), Value::Symbol(_))
    }

    pub fn checked(&self, field: &str, check: Check) -> Result<Vec<Value>> {
        let check = |text: &String| match check(text) {
            Err(_) if self.are_listed() => Ok(text.into()),
            checked => checked.map_err(|why| self.declaration.invalid(field, why)),
        };
        self.declaration.list(field)?.iter().map(check).collect()
    }

    /// A field with one value, if it is declared.
    pub fn single(&mut self, field: &'static str, check: Check) -> Result<()> {
        let mut values = self.checked(field, check)?.into_iter();
        if let Some(should) = values.next() {
            self.all.push(Wish { field, should, alternatives: values.collect() });
        }
        Ok(())
    }

    /// A field with a list of values, if it is declared.
    pub fn list(&mut self, field: &'static str, check: Check) -> Result<()> {
        if self.declaration.has(field) {
            self.set(field, Value::Array(self.checked(field, check)?));
        }
        Ok(())
    }

    pub fn set(&mut self, field: &'static str, should: impl Into<Value>) {
        self.all.push(Wish { field, should: should.into(), alternatives: Vec::new() });
    }

    pub fn get(&self, field: &str) -> Option<&Value> {
        self.all.iter().find(|wish| wish.field == field).map(|wish| &wish.should)
    }
}
