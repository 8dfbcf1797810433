//! The operators that need more than two values: those that set captures, take types, stop early,
//! or depend on the setting `strict`.

use std::rc::Rc;

use super::calls::withheld;
use super::evaluator::{Evaluator, Flow};
use super::operators::{self, equals, is_opaque, is_true, opaque};
use super::syntax::{DEFAULT, Expression, Node, Operator};
use super::types::kind_of;
use crate::base::error::{Error, Result, error, fail};
use crate::base::pattern::Pattern;
use crate::deferred::functions::lower_case;
use crate::deferred::limits::STEP_SIZE;
use crate::deferred::sameness::look_up;
use crate::deferred::scalars::{groups, numbered_pattern};
use crate::value::Value;

/// What compiling a pattern counts for.
pub const COMPILING: usize = 100 * STEP_SIZE;

impl<'a> Evaluator<'a, '_> {
    pub fn operation(&mut self, operator: Operator, left: &'a Node, right: &'a Node) -> Flow {
        let holds = match operator {
            Operator::And => is_true(&*self.evaluate(left)?) && is_true(&*self.evaluate(right)?),
            Operator::Or => is_true(&*self.evaluate(left)?) || is_true(&*self.evaluate(right)?),
            Operator::Match => self.matches(left, right)?,
            Operator::Mismatch => !self.matches(left, right)?,
            Operator::In => self.is_in(left, right)?,
            _ => {
                let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                let result = self.on_values(operator, &left, &right)?;
                return Ok(self.made(result)?);
            }
        };
        Ok(Rc::new(holds.into()))
    }

    /// For a value that is about to be gone through.
    fn examine(&mut self, value: &Value) -> Result<()> {
        self.budget.spend_on(value)?;
        if value.contains(is_opaque) { Err(opaque()) } else { Ok(()) }
    }

    fn on_values(&mut self, operator: Operator, left: &Value, right: &Value) -> Result<Value> {
        if matches!(operator, Operator::Equal | Operator::Unequal) {
            if !left.is_undef() && !right.is_undef() {
                self.examine(left).and(self.examine(right))?;
            }
            return Ok((equals(left, right) == (operator == Operator::Equal)).into());
        }
        self.examine(left).and(self.examine(right))?;
        let order = || operators::compare(left, right);
        Ok(match operator {
            Operator::Less => order()?.is_lt().into(),
            Operator::AtMost => order()?.is_le().into(),
            Operator::Greater => order()?.is_gt().into(),
            Operator::AtLeast => order()?.is_ge().into(),
            _ => match operators::on_collection(operator, left, right)? {
                Some(collection) => collection,
                None => operators::arithmetic(operator, &self.number(left)?, &self.number(right)?)?,
            },
        })
    }

    fn number(&mut self, value: &Value) -> Result<Value> {
        match value {
            Value::Int(_) | Value::Float(_) => Ok(value.clone()),
            Value::Text(text) if text.contains(|c: char| c.is_ascii_digit()) => {
                let number = text.parse().ok().filter(|number: &i64| number.to_string() == *text);
                let lack = || Error::unsupported("arithmetic on a String that is no plain integer");
                let number = number.ok_or_else(lack)?;
                let problem = "a String was automatically coerced to a number";
                self.object(self.strictness.coercion, problem)?;
                Ok(Value::Int(number))
            }
            _ if is_opaque(value) => Err(opaque()),
            _ => fail!("{} cannot be converted to Numeric", kind_of(value)),
        }
    }

    pub fn negated(&mut self, value: &Value) -> Result<Value> {
        match self.number(value)? {
            Value::Float(number) => Ok((-number).into()),
            whole => {
                let negated = whole.as_int().and_then(i64::checked_neg);
                negated.map(Value::Int).ok_or_else(|| Error::unsupported("such a number"))
            }
        }
    }

    /// A match sets the captures, and a failure leaves them.
    fn captures_from(&mut self, pattern: &Pattern, subject: &Value) -> Result<bool> {
        self.examine(subject)?;
        let Value::Text(text) = subject else { return Ok(false) };
        let Some(found) = groups(pattern, text)? else { return Ok(false) };
        self.captures = self.made(Value::Array(found))?;
        Ok(true)
    }

    /// Whether any of the subjects matches a pattern that was not compiled with the template.
    fn captures_from_source(&mut self, source: &str, subjects: &[&Value]) -> Result<bool> {
        self.budget.spend(COMPILING + source.len() * STEP_SIZE)?;
        let mut search = || {
            let pattern = numbered_pattern(source)?;
            for subject in subjects {
                if self.captures_from(&pattern, subject)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        search().map_err(|cause| withheld("a match", cause))
    }

    fn matches(&mut self, subject: &'a Node, pattern: &'a Node) -> Flow<bool> {
        let subject = self.evaluate(subject)?;
        let is_text = matches!(*subject, Value::Text(_)) || is_opaque(&subject);
        Ok(match &*pattern.expression {
            Expression::Type(kind) => kind.admits(&subject, &mut self.budget)?,
            Expression::Pattern(_, pattern) if is_text => self.captures_from(pattern, &subject)?,
            _ => match &*self.evaluate(pattern)? {
                Value::Text(source) | Value::Regexp(source) if is_text => {
                    self.captures_from_source(source, &[&subject])?
                }
                other if is_opaque(other) => return Err(opaque().into()),
                _ => return Err(error!("a match needs a String and a pattern").into()),
            },
        })
    }

    fn is_in(&mut self, wanted: &'a Node, whole: &'a Node) -> Flow<bool> {
        let value = match &*wanted.expression {
            Expression::Type(_) => None,
            _ => Some(self.evaluate(wanted)?),
        };
        let whole = self.evaluate(whole)?;
        self.examine(&whole)?;
        let candidates: Vec<&Value> = match &*whole {
            Value::Array(items) => items.iter().collect(),
            _ => whole.entries().iter().map(|(key, _)| key).collect(),
        };
        let Some(value) = value else {
            for candidate in candidates {
                if self.is_option_for(candidate, wanted)? {
                    return Ok(true);
                }
            }
            return Ok(false);
        };
        self.examine(&value)?;
        Ok(match (&*value, &*whole) {
            (Value::Text(part), Value::Text(text)) => lower_case(text).contains(&lower_case(part)),
            (Value::Regexp(source), Value::Text(_)) => {
                self.captures_from_source(source, &[&whole])?
            }
            (Value::Regexp(source), _) => self.captures_from_source(source, &candidates)?,
            // Here each item is the pattern.
            (Value::Text(_), _) => self.fits_any(&value, &candidates)?,
            _ => candidates.iter().any(|candidate| equals(candidate, &value)),
        })
    }

    /// As in a `case`.
    pub fn is_option_for(&mut self, subject: &Value, option: &'a Node) -> Flow<bool> {
        let is_type = |node: &Node| matches!(*node.expression, Expression::Type(_));
        Ok(match &*option.expression {
            Expression::Type(kind) => kind.admits(subject, &mut self.budget)?,
            Expression::Pattern(_, pattern) => self.captures_from(pattern, subject)?,
            Expression::Array(options) if options.iter().any(is_type) => {
                if !options.iter().all(|it| is_type(it) || it.literal().is_some()) {
                    return Err(Error::unsupported("a type as a value").into());
                }
                let Value::Array(items) = subject else { return Ok(false) };
                let mut fits = items.len() == options.len();
                for (item, option) in items.iter().zip(options) {
                    fits = fits && self.is_option_for(item, option)?;
                }
                fits
            }
            expression => {
                let pattern = self.evaluate(option)?;
                self.examine(subject).and(self.examine(&pattern))?;
                match expression {
                    Expression::Splat(_) => {
                        self.fits_any(subject, &pattern.items().iter().collect::<Vec<_>>())?
                    }
                    _ => self.fits(subject, &pattern)?,
                }
            }
        })
    }

    fn fits_any(&mut self, subject: &Value, patterns: &[&Value]) -> Result<bool> {
        for pattern in patterns {
            if self.fits(subject, pattern)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn fits(&mut self, subject: &Value, pattern: &Value) -> Result<bool> {
        let mut fits = true;
        match (pattern, subject) {
            (Value::Regexp(source), _) => fits = self.captures_from_source(source, &[subject])?,
            (Value::Array(patterns), Value::Array(items)) if patterns.len() == items.len() => {
                for (item, pattern) in items.iter().zip(patterns) {
                    fits = fits && self.fits(item, pattern)?;
                }
            }
            (Value::Hash(patterns), Value::Hash(entries)) => {
                for (key, pattern) in patterns {
                    self.budget.spend(entries.len() * STEP_SIZE / 16)?;
                    let value = look_up(subject, key).unwrap_or(&Value::Undef);
                    fits = fits && self.fits(value, pattern)?;
                }
            }
            _ => fits = *pattern == DEFAULT || equals(subject, pattern),
        }
        Ok(fits)
    }
}
