//! What is wrong with a parsed template, or beyond us, whichever way it would run.

use super::at_line;
use super::syntax::{Call, Callee, Expression, Iteration, Node, Operator, Parameter, Template};
use super::types::Type;
use crate::base::error::{Error, Result, fail};
use crate::deferred::READERS;
use crate::deferred::sameness::{Distinct, Sameness};

/// Puppet's own, which nothing may assign to.
pub const RESERVED: [&str; 3] = ["facts", "server_facts", "trusted"];

#[derive(Default)]
struct Vetting {
    line: usize,
    paths_read: Option<Vec<String>>,
    is_in_default: bool,
    is_in_lambda: bool,
}

/// If the template reads files, it gives the paths that are spelled out.
pub fn vet(template: &Template) -> Result<Option<Vec<String>>> {
    let mut vetting = Vetting::default();
    let parameters = template.parameters.as_deref().unwrap_or_default();
    let vetted = vetting.parameters(parameters).and_then(|()| vetting.block(&template.body));
    vetted.map_err(|cause| at_line(vetting.line, cause))?;
    Ok(vetting.paths_read)
}

fn require(holds: bool, lack: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::unsupported(lack)) }
}

fn is_local(name: &str) -> bool {
    name.starts_with(|c| matches!(c, 'a'..='z' | '_')) && !name.contains([':', '-'])
}

fn is_variable(name: &str) -> bool {
    let is_capture = name.parse::<u16>().is_ok_and(|number| number.to_string() == name);
    let mut parts = name.strip_prefix("::").unwrap_or(name).rsplit("::");
    let is_class = |part: &str| is_local(part) && !part.starts_with('_');
    is_capture || (parts.next().is_some_and(is_local) && parts.all(is_class))
}

impl Vetting {
    fn parameters(&mut self, parameters: &[Parameter]) -> Result<()> {
        let mut names = Distinct::of(&[], Sameness::AsKeys);
        for (place, parameter) in parameters.iter().enumerate() {
            self.line = parameter.line;
            self.assigns(parameter.name)?;
            require(names.add(&parameter.name.into()) == place, "a parameter that comes twice")?;
            if let Some(default) = &parameter.default {
                require(!self.is_in_lambda, "a default for a lambda's parameter")?;
                self.is_in_default = true;
                self.value(default)?;
                self.is_in_default = false;
            }
        }
        Ok(())
    }

    fn assigns(&self, name: &str) -> Result<()> {
        let is_allowed = is_local(name) && !RESERVED.contains(&name) && !self.is_in_default;
        require(is_allowed, &format!("giving ${name} a value here"))
    }

    fn block(&mut self, block: &[Node]) -> Result<()> {
        self.values(block)?;
        if let Some(idle) = block.iter().rev().skip(1).find(|it| it.has_no_effect()) {
            self.line = idle.line;
            fail!("Puppet refuses a statement that has no effect");
        }
        Ok(())
    }

    fn values(&mut self, nodes: &[Node]) -> Result<()> {
        nodes.iter().try_for_each(|node| self.value(node))
    }

    /// Of what may be a type as well.
    fn pattern(&mut self, node: &Node) -> Result<()> {
        match &*node.expression {
            Expression::Type(_) => Ok(()),
            _ => self.value(node),
        }
    }

    fn value(&mut self, node: &Node) -> Result<()> {
        self.line = node.line;
        match &*node.expression {
            Expression::Text(_) => require(!self.is_in_default, "text among parameters"),
            Expression::Literal(_) | Expression::Pattern(..) => Ok(()),
            Expression::Type(_) => Err(Error::unsupported("a type as a value")),
            Expression::Variable(name) => require(is_variable(name), &format!("the name ${name}")),
            Expression::Print(inner) => {
                require(!self.is_in_default, "text among parameters")?;
                self.value(inner)
            }
            Expression::Not(inner) | Expression::Negation(inner) | Expression::Splat(inner) => {
                self.value(inner)
            }
            Expression::Interpolation(items) | Expression::Array(items) => self.values(items),
            Expression::Hash(entries) => {
                let mut keys = Distinct::of(&[], Sameness::AsKeys);
                for (key, value) in entries {
                    if let Some(key) = key.literal() {
                        require(!keys.has(key), "a key that comes twice in a hash")?;
                        keys.add(key);
                    }
                    self.value(key)?;
                    self.value(value)?;
                }
                Ok(())
            }
            Expression::Assignment(name, value) => self.assigns(name).and(self.value(value)),
            Expression::Unpacking(names, value) => {
                names.iter().try_for_each(|name| self.assigns(name))?;
                self.value(value)
            }
            Expression::Operation(Operator::Match | Operator::Mismatch, value, pattern)
            | Expression::Operation(Operator::In, pattern, value) => {
                self.value(value).and_then(|()| self.pattern(pattern))
            }
            Expression::Operation(_, left, right) => {
                self.value(left).and_then(|()| self.value(right))
            }
            Expression::Access(whole, keys) => self.value(whole).and_then(|()| self.values(keys)),
            Expression::If(branches, otherwise) => {
                for (test, block) in branches {
                    self.value(test)?;
                    self.block(block)?;
                }
                self.block(otherwise)
            }
            Expression::Choice(choice) => {
                let values = || choice.options.iter().flat_map(|(values, _)| values);
                require(values().filter(|it| it.is_default()).count() < 2, "a second default")?;
                self.value(&choice.subject)?;
                for value in values() {
                    match &*value.expression {
                        Expression::Array(items) => {
                            items.iter().try_for_each(|item| self.pattern(item))?;
                        }
                        _ => self.pattern(value)?,
                    }
                }
                choice.options.iter().try_for_each(|(_, block)| self.block(block))
            }
            Expression::Call(call) => self.call(call),
        }
    }

    fn call(&mut self, call: &Call) -> Result<()> {
        let mut arguments = &call.arguments[..];
        let first = arguments.first().map(|it| &*it.expression);
        match (call.callee, first) {
            (Callee::TypeOf | Callee::Reversed, _) | (Callee::AssertType, None) => {
                return require(false, &format!("this use of '{}'", call.name));
            }
            (Callee::Next | Callee::Break, _) => {
                require(self.is_in_lambda, "'next' or 'break' outside a lambda")?;
            }
            (Callee::AssertType, Some(Expression::Type(_))) => arguments = &arguments[1..],
            (Callee::WithLambda(iteration), Some(first)) if iteration.takes_iterator() => {
                match first {
                    Expression::Type(Type::Integer(_)) => arguments = &arguments[1..],
                    Expression::Call(inner) if matches!(inner.callee, Callee::Reversed) => {
                        self.values(&inner.arguments)?;
                        arguments = &arguments[1..];
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        if READERS.contains(&call.name) {
            let paths = arguments.iter().filter_map(|it| it.literal()?.as_str());
            self.paths_read.get_or_insert_default().extend(paths.map(String::from));
        }
        self.values(arguments)?;
        let Some(lambda) = &call.lambda else { return Ok(()) };
        let outer = (self.is_in_lambda, self.is_in_default);
        (self.is_in_lambda, self.is_in_default) = (true, false);
        self.parameters(&lambda.parameters)?;
        self.is_in_default = outer.1;
        self.block(&lambda.body)?;
        self.is_in_lambda = outer.0;
        Ok(())
    }
}

impl Iteration {
    /// Whether it can go through `Integer[1, 3]`, or what `reverse_each` gives.
    pub fn takes_iterator(self) -> bool {
        matches!(self, Self::All | Self::Any | Self::Each | Self::Map | Self::Reduce)
    }
}
