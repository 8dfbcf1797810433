//! Walks a template's tree: its variables, its branches and its output.

use std::rc::Rc;

use super::access::access;
use super::lexer::is_word_character;
use super::operators::{is_opaque, is_true, opaque};
use super::origins::{FACTS, FRESH, Origins, with_variable};
use super::syntax::{Block, Choice, Expression, Node, Parameter, Template};
use super::types::kind_of;
use super::vetting::RESERVED;
use super::{Rendered, at_line};
use crate::base::error::{Error, Result, error, fail};
use crate::deferred::collections::elements;
use crate::deferred::limits::{self, Budget, STEP_SIZE};
use crate::deferred::sameness::{hash_of, look_up};
use crate::deferred::spelling::as_interpolated;
use crate::deferred::{Facts, Severity, Strictness};
use crate::value::Value;

/// What `each` gives back for a range or a `reverse_each`. It cannot even be printed.
pub const ITERATOR: Value = Value::symbol("an iterator");

/// Why an expression has no value.
pub enum Stop {
    Error(Error),
    Next(Rc<Value>),
    Break,
}

pub type Flow<T = Rc<Value>> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(cause: Error) -> Self {
        Self::Error(cause)
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Error(cause) => cause,
            _ => Self::unsupported("'break' in this function"),
        }
    }
}

struct Variable<'a> {
    name: &'a str,
    value: Rc<Value>,
    origins: Origins,
    /// Of this one and all before it.
    total_size: usize,
}

pub struct Evaluator<'a, 'f> {
    facts: Facts<'a, 'f>,
    facts_copy: Option<Rc<Value>>,
    pub strictness: Strictness,
    pub budget: Budget,
    /// Where an error would be.
    pub line: usize,
    /// No lambda outlives its call, so one stack serves for all scopes.
    variables: Vec<Variable<'a>>,
    /// Where those of the innermost lambda start.
    scope: usize,
    /// `$0`, `$1` and so on.
    pub captures: Rc<Value>,
    /// Of what the innermost lambda is given.
    pub yielded: Origins,
    output: Vec<u8>,
    is_secret: bool,
    warnings: Vec<String>,
}

pub fn render<'a>(
    template: &'a Template,
    arguments: &'a [(Value, Value)],
    origins: Origins,
    facts: Facts<'a, '_>,
    strictness: Strictness,
) -> Result<Rendered> {
    let mut evaluator = Evaluator {
        facts,
        facts_copy: None,
        strictness,
        budget: Budget::default(),
        line: 1,
        variables: Vec::new(),
        scope: 0,
        captures: Rc::default(),
        yielded: None,
        output: Vec::new(),
        is_secret: false,
        warnings: Vec::new(),
    };
    let bound = evaluator.take_arguments(template.parameters.as_deref(), arguments, origins);
    let done = bound.and_then(|()| Ok(evaluator.block(&template.body)?));
    done.map_err(|cause| at_line(evaluator.line, cause))?;
    let text = Value::from_bytes(evaluator.output);
    let text = if evaluator.is_secret { Value::Sensitive(Box::new(text)) } else { text };
    Ok(Rendered { text, warnings: evaluator.warnings })
}

impl<'a> Evaluator<'a, '_> {
    fn take_arguments(
        &mut self,
        parameters: Option<&'a [Parameter]>,
        arguments: &'a [(Value, Value)],
        origins: Origins,
    ) -> Result<()> {
        for (key, value) in arguments {
            let name = match key {
                Value::Text(name) if !name.is_empty() && name.chars().all(is_word_character) => {
                    name
                }
                _ => fail!("it expects the keys of its hash to be names with no '::'"),
            };
            if RESERVED.contains(&name.as_str()) || name.starts_with(|c: char| c.is_ascii_digit()) {
                return Err(Error::unsupported("a parameter with a reserved name or a number"));
            }
            match parameters.map(|all| all.iter().find(|it| it.name == name)) {
                Some(None | Some(Parameter { default: Some(_), .. })) if value.is_undef() => {}
                Some(None) => fail!("it has no parameter named '{name}'"),
                _ => self.assign(name, Rc::new(value.clone()), origins)?,
            }
        }
        // A default may not use a parameter that has no value yet, however lax the settings are.
        let strictness = self.strictness;
        self.strictness.unknown_variable = Severity::Unsure;
        for parameter in parameters.unwrap_or_default() {
            self.line = parameter.line;
            let value = match (self.local(parameter.name)?, &parameter.default) {
                (Some(value), _) => value,
                (None, Some(default)) => {
                    let value = self.evaluate(default)?;
                    self.captures = Rc::default();
                    self.assign(parameter.name, value.clone(), self.origins(default))?;
                    value
                }
                (None, None) => fail!("it expects a value for parameter '{}'", parameter.name),
            };
            self.check_type(parameter, &value)?;
        }
        self.strictness = strictness;
        Ok(())
    }

    fn check_type(&mut self, parameter: &Parameter, value: &Value) -> Result<()> {
        if !parameter.kind.admits(value, &mut self.budget)? {
            self.line = parameter.line;
            let (name, kind) = (parameter.name, kind_of(value));
            fail!("parameter '{name}' expects a value of its type, and got {kind} that is not");
        }
        Ok(())
    }

    /// Evaluates a lambda's body, with variables and captures that end with it.
    pub fn within_lambda(
        &mut self,
        parameters: &'a [Parameter],
        arguments: Vec<Rc<Value>>,
        body: &'a Block,
    ) -> Flow {
        let (line, captures) = (self.line, self.captures.clone());
        let outer = std::mem::replace(&mut self.scope, self.variables.len());
        self.budget.spend(STEP_SIZE)?;
        for (parameter, value) in parameters.iter().zip(arguments) {
            self.check_type(parameter, &value)?;
            self.assign(parameter.name, value, self.yielded)?;
        }
        let result = match self.block(body) {
            Ok(value) | Err(Stop::Next(value)) => Ok(value),
            Err(Stop::Break) => Err(Stop::Break),
            failure => return failure,
        };
        self.variables.truncate(self.scope);
        (self.scope, self.line, self.captures) = (outer, line, captures);
        result
    }

    fn assign(&mut self, name: &'a str, value: Rc<Value>, origins: Origins) -> Result<()> {
        self.budget.spend(self.variables.len())?;
        if self.variables[self.scope..].iter().any(|known| known.name == name) {
            fail!("Cannot reassign variable '${name}'");
        }
        let before = self.variables.last().map_or(0, |last| last.total_size);
        let total_size = before + self.budget.spend_on(&value)?;
        limits::check_variables(total_size)?;
        let origins = match *value {
            Value::Array(_) | Value::Hash(_) | Value::Sensitive(_) => {
                with_variable(origins, self.variables.len())
            }
            _ => FRESH,
        };
        self.variables.push(Variable { name, value, origins, total_size });
        Ok(())
    }

    pub fn origins_of_variable(&self, name: &str) -> Origins {
        self.variables.iter().rfind(|known| known.name == name).map_or(FACTS, |it| it.origins)
    }

    fn local(&mut self, name: &str) -> Result<Option<Rc<Value>>> {
        self.budget.spend(self.variables.len())?;
        Ok(self.variables.iter().rfind(|known| known.name == name).map(|it| it.value.clone()))
    }

    /// Of all that a manifest has at the top, an agent has only `$facts`.
    fn variable(&mut self, name: &str) -> Result<Rc<Value>> {
        if let Some(value) = self.local(name)? {
            return Ok(value);
        }
        if let Ok(number) = name.parse::<usize>() {
            return self.made(self.captures.items().get(number).cloned().unwrap_or_default());
        }
        match name {
            "facts" | "::facts" => {
                let facts = self.facts;
                return Ok(self.facts_copy.get_or_insert_with(|| Rc::new(facts().clone())).clone());
            }
            "module_name" | "caller_module_name" => {}
            _ => self.object(
                self.strictness.unknown_variable,
                &format!("Unknown variable: '{name}'; an agent has only $facts and the parameters"),
            )?,
        }
        Ok(Rc::default())
    }

    pub fn object(&mut self, severity: Severity, problem: &str) -> Result<()> {
        const MOST_WARNINGS: usize = 20;
        match severity {
            Severity::Ignore => {}
            Severity::Warning => {
                let warning = at_line(self.line, Error::new(problem)).to_string();
                if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&warning) {
                    self.warnings.push(warning);
                }
            }
            Severity::Error => return Err(Error::new(problem)),
            Severity::Unsure => return Err(Error::unsupported(format_args!("this: {problem}"))),
        }
        Ok(())
    }

    /// Each new value passes through here, and so is within the limits.
    pub fn made(&mut self, value: Value) -> Result<Rc<Value>> {
        self.budget.spend_on(&value)?;
        Ok(Rc::new(value))
    }

    /// Adds to a list that has `size` so far.
    pub fn append(
        &mut self,
        list: &mut Vec<Value>,
        size: &mut usize,
        item: Rc<Value>,
    ) -> Result<()> {
        *size += self.budget.spend_on(&item)?;
        limits::check_size(*size)?;
        list.push(Rc::unwrap_or_clone(item));
        Ok(())
    }

    fn block(&mut self, block: &'a [Node]) -> Flow {
        let mut last = Rc::default();
        for statement in block {
            last = self.evaluate(statement)?;
        }
        Ok(last)
    }

    /// The values, with the items of each splat in its place.
    pub fn unfolded(&mut self, nodes: &'a [Node]) -> Flow<Vec<Value>> {
        let (mut values, mut size) = (Vec::new(), 0);
        for node in nodes {
            let value = self.evaluate(node)?;
            self.append(&mut values, &mut size, value)?;
            if let Expression::Splat(_) = *node.expression
                && let Some(Value::Array(items)) = values.pop()
            {
                values.extend(items);
            }
        }
        Ok(values)
    }

    /// The value of an operand. An error after that is back on the line of what it belongs to.
    pub fn evaluate(&mut self, node: &'a Node) -> Flow {
        let outer = std::mem::replace(&mut self.line, node.line);
        self.budget.spend(STEP_SIZE)?;
        let value = match &*node.expression {
            Expression::Variable(name) => self.variable(name).map_err(Stop::Error),
            Expression::Assignment(name, value) => self.assignment(name, value),
            Expression::Unpacking(names, value) => self.unpacking(names, value),
            Expression::Operation(operator, left, right) => self.operation(*operator, left, right),
            Expression::If(branches, otherwise) => self.conditional(branches, otherwise),
            Expression::Choice(choice) => self.choice(choice),
            Expression::Call(call) => self.call(call),
            other => self.new_value(other),
        }?;
        self.line = outer;
        Ok(value)
    }

    fn new_value(&mut self, expression: &'a Expression) -> Flow {
        let value = match expression {
            Expression::Text(text) => self.print(text.as_bytes())?,
            Expression::Print(inner) => {
                let mut value = &*self.evaluate(inner)?;
                if let Value::Sensitive(inner) = value {
                    (value, self.is_secret) = (inner, true);
                }
                let text = self.text_of(value)?;
                self.print(&text)?
            }
            Expression::Literal(value) => value.clone(),
            Expression::Pattern(source, _) => Value::Regexp(source.clone()),
            Expression::Interpolation(parts) => self.interpolation(parts)?,
            Expression::Array(items) => Value::Array(self.unfolded(items)?),
            Expression::Hash(entries) => self.hash(entries)?,
            Expression::Not(inner) => (!is_true(&*self.evaluate(inner)?)).into(),
            Expression::Negation(inner) => {
                let value = self.evaluate(inner)?;
                self.negated(&value)?
            }
            Expression::Splat(inner) => match &*self.evaluate(inner)? {
                value if is_opaque(value) => return Err(opaque().into()),
                hash @ Value::Hash(_) => Value::Array(elements(hash)?),
                value => Value::Array(value.items().to_vec()),
            },
            Expression::Access(whole, nodes) => {
                let (whole, mut keys, mut size) = (self.evaluate(whole)?, Vec::new(), 0);
                for node in nodes {
                    let key = self.evaluate(node)?;
                    self.append(&mut keys, &mut size, key)?;
                }
                access(&whole, &keys, &mut self.budget)?
            }
            _ => return Err(Error::unsupported("a type as a value").into()),
        };
        Ok(self.made(value)?)
    }

    pub fn printed(&self) -> usize {
        self.output.len()
    }

    fn print(&mut self, text: &[u8]) -> Result<Value> {
        self.budget.spend(text.len())?;
        limits::check_size(self.output.len() + text.len())?;
        self.output.extend(text);
        Ok(Value::Undef)
    }

    fn text_of(&mut self, value: &Value) -> Result<Vec<u8>> {
        self.budget.spend_on(value)?;
        if value.contains(|it| *it == ITERATOR) {
            return Err(Error::unsupported("printing an iterator"));
        }
        if !value.has_sensitive() {
            return as_interpolated(value);
        }
        let mut redacted = value.clone();
        self.redact(&mut redacted)?;
        as_interpolated(&redacted)
    }

    /// Puts Puppet's words in the place of each Sensitive, which is seldom what was meant.
    pub fn redact(&mut self, value: &mut Value) -> Result<()> {
        match value {
            Value::Sensitive(_) => {
                *value = value.to_string().into();
                self.object(Severity::Warning, "a Sensitive is made text of without 'unwrap'")
            }
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.redact(item)),
            Value::Hash(entries) => entries
                .iter_mut()
                .try_for_each(|(key, value)| self.redact(key).and_then(|()| self.redact(value))),
            _ => Ok(()),
        }
    }

    fn interpolation(&mut self, parts: &'a [Node]) -> Flow<Value> {
        let mut text = Vec::new();
        for part in parts {
            let value = self.evaluate(part)?;
            text.extend(self.text_of(&value)?);
            limits::check_size(text.len())?;
        }
        Ok(Value::from_bytes(text))
    }

    fn hash(&mut self, entries: &'a [(Node, Node)]) -> Flow<Value> {
        let (mut keys, mut values, mut size) = (Vec::new(), Vec::new(), 0);
        for (key, value) in entries {
            let (key, value) = (self.evaluate(key)?, self.evaluate(value)?);
            if key.contains(is_opaque) {
                return Err(opaque().into());
            }
            self.append(&mut keys, &mut size, key)?;
            self.append(&mut values, &mut size, value)?;
        }
        Ok(hash_of(keys.into_iter().zip(values).collect()))
    }

    fn assignment(&mut self, name: &'a str, node: &'a Node) -> Flow {
        let value = self.evaluate(node)?;
        self.assign(name, value.clone(), self.origins(node))?;
        Ok(value)
    }

    fn unpacking(&mut self, names: &[&'a str], value: &'a Node) -> Flow {
        let value = self.evaluate(value)?;
        for (place, name) in names.iter().enumerate() {
            let part = match &*value {
                Value::Hash(_) => look_up(&value, &(*name).into()),
                Value::Array(items) => items.get(place).filter(|_| items.len() == names.len()),
                _ => return Err(Error::unsupported("unpacking what is no collection").into()),
            };
            let mismatch = || error!("the values do not match the variables that they are for");
            self.assign(name, Rc::new(part.ok_or_else(mismatch)?.clone()), None)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, branches: &'a [(Node, Block)], otherwise: &'a Block) -> Flow {
        let (captures, mut chosen) = (self.captures.clone(), otherwise);
        for (test, block) in branches {
            if is_true(&*self.evaluate(test)?) {
                chosen = block;
                break;
            }
        }
        let result = self.block(chosen);
        self.captures = captures;
        result
    }

    fn choice(&mut self, choice: &'a Choice) -> Flow {
        let captures = self.captures.clone();
        let (subject, mut chosen) = (self.evaluate(&choice.subject)?, None);
        'options: for (values, block) in &choice.options {
            for value in values {
                if value.is_default() {
                    chosen = Some(block);
                } else if self.is_option_for(&subject, value)? {
                    chosen = Some(block);
                    break 'options;
                }
            }
        }
        let result = match chosen {
            Some(block) => self.block(block),
            None if choice.is_selector => Err(error!("No matching entry for selector").into()),
            None => Ok(Rc::default()),
        };
        self.captures = captures;
        result
    }
}
