//! Bounds on what a template or a function may make and do.

use std::time::{Duration, Instant};

use crate::base::error::{Error, ErrorKind, Result};
use crate::value::Value;

/// Of a template's text, in bytes.
pub const TEMPLATE_SIZE: usize = 4 << 20;
/// Of expressions within expressions. The deepest fit a stack of 1 MiB even unoptimised.
pub const CODE_DEPTH: usize = 60;
/// Of collections within collections.
const DEPTH: usize = 100;
/// Of one value, and of the output, in bytes.
const VALUE_SIZE: usize = 64 << 20;
/// Of all the variables that exist at one time, in bytes.
const VARIABLES_SIZE: usize = 2 * VALUE_SIZE;
/// What a value counts for, besides its text.
pub const ITEM_SIZE: usize = 32;
const STEPS: usize = 5_000_000;
const SECONDS: usize = 60;
/// Making or going through this many bytes is a step, as is evaluating one expression.
pub const STEP_SIZE: usize = 256;

/// Ruby is not asked to try, since it has no bound at all.
fn past(what: &str, limit: usize, unit: &str) -> Error {
    Error::of(ErrorKind::Harmful, format!("{what} past the limit of {limit} {unit}"))
}

pub fn check_size(bytes: usize) -> Result<()> {
    if bytes > VALUE_SIZE { Err(past("a value grows", VALUE_SIZE >> 20, "MiB")) } else { Ok(()) }
}

pub fn check_variables(bytes: usize) -> Result<()> {
    if bytes > VARIABLES_SIZE {
        return Err(past("its variables grow", VARIABLES_SIZE >> 20, "MiB"));
    }
    Ok(())
}

/// It fails for a value that is too large or too deep.
pub fn size_of(value: &Value) -> Result<usize> {
    size_within(value, 0)
}

fn size_within(value: &Value, depth: usize) -> Result<usize> {
    if depth > DEPTH {
        return Err(past("a value is nested", DEPTH, "levels"));
    }
    let mut size = ITEM_SIZE;
    match value {
        Value::Array(items) => {
            for item in items {
                size += size_within(item, depth + 1)?;
            }
        }
        Value::Hash(entries) => {
            for (key, inner) in entries {
                size += size_within(key, depth + 1)? + size_within(inner, depth + 1)?;
            }
        }
        Value::Sensitive(inner) => size += size_within(inner, depth + 1)?,
        Value::Regexp(source) => size += source.len(),
        _ => size += value.as_bytes().map_or(0, <[u8]>::len),
    }
    check_size(size)?;
    Ok(size)
}

/// Steps cannot bound the time of patterns, since the cost of a match is not told.
pub struct Deadline(Instant);

impl Default for Deadline {
    fn default() -> Self {
        Self(Instant::now() + Duration::from_secs(SECONDS as u64))
    }
}

impl Deadline {
    pub fn check(&self) -> Result<()> {
        if Instant::now() < self.0 { Ok(()) } else { Err(past("it runs", SECONDS, "seconds")) }
    }
}

/// The work that a template has done.
#[derive(Default)]
pub struct Budget {
    spent: usize,
    deadline: Deadline,
}

impl Budget {
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent / STEP_SIZE > STEPS {
            Err(past("it runs", STEPS, "steps"))
        } else {
            self.deadline.check()
        }
    }

    /// For making, copying or going through a value. It gives the value's size.
    pub fn spend_on(&mut self, value: &Value) -> Result<usize> {
        let size = size_of(value)?;
        self.spend(size)?;
        Ok(size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_step_is_taken_past_the_deadline() {
        let cause = Budget { spent: 0, deadline: Deadline(Instant::now()) }.spend(1).unwrap_err();
        assert!(cause.kind() == ErrorKind::Harmful && cause.to_string().contains("60 seconds"));
    }
}
