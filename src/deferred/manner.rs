//! How the Ruby agent would treat a template, given this node's settings.

use crate::settings::{Release, Settings};

#[derive(Clone, Copy)]
pub struct Manner {
    pub(super) strictness: Strictness,
    /// When Puppet 8 resolves a value at its resource's turn, one function gets what is inside a
    /// Sensitive that another gives.
    pub(super) unwraps_results: bool,
    /// Before the run, `Deferred('$facts')` gives the facts' own objects, and later a copy.
    pub(super) shares_facts: bool,
}

#[derive(Clone, Copy)]
pub struct Strictness {
    pub unknown_variable: Severity,
    /// Of a string to a number.
    pub coercion: Severity,
}

#[derive(Clone, Copy)]
pub enum Severity {
    Ignore,
    Warning,
    Error,
    /// It is left to Ruby.
    Unsure,
}

impl Manner {
    /// `is_early` says that values are resolved before the run.
    pub fn new(settings: &Settings, is_early: bool) -> Self {
        let is_8 = settings.follow_puppet == Release::Puppet8;
        let given =
            |name| settings.is_given(name).then(|| settings.print(name).unwrap_or_default());
        let strict = match given("strict").as_deref() {
            Some("off") => Severity::Ignore,
            Some("error") => Severity::Error,
            None if is_8 => Severity::Error,
            Some("warning") | None => Severity::Warning,
            Some(_) => Severity::Unsure,
        };
        let unknown_variable = match given("strict_variables").as_deref() {
            Some("true") => Severity::Error,
            None if is_8 => Severity::Error,
            Some("false") | None => strict,
            Some(_) => Severity::Unsure,
        };
        Self {
            strictness: Strictness { unknown_variable, coercion: strict },
            unwraps_results: is_8 && !is_early,
            shares_facts: is_early,
        }
    }
}
