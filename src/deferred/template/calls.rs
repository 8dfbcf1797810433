//! Which function a call means, and the calls that have no lambda.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::evaluator::{Evaluator, Flow, ITERATOR, Stop};
use super::matching::COMPILING;
use super::operators::{is_opaque, opaque};
use super::syntax::{Call, Callee, Expression, Iteration, Lambda, Node, Operator};
use super::types::kind_of;
use crate::base::error::{Doing, Error, ErrorKind, Result, error};
use crate::deferred::functions::{self, Function, QUOTING};
use crate::deferred::serialize::require_no_twins;
use crate::value::Value;

/// Puppet lets a statement call these without parentheses.
pub const STATEMENTS: [&str; 15] = [
    "break", "contain", "debug", "err", "fail", "import", "include", "info", "next", "notice",
    "realize", "require", "return", "tag", "warning",
];

/// With the least and the most parameters that the lambda may have.
const ITERATIONS: [(&str, Iteration, usize, usize); 13] = [
    ("all", Iteration::All, 1, 2),
    ("any", Iteration::Any, 1, 2),
    ("each", Iteration::Each, 1, 2),
    ("filter", Iteration::Filter, 1, 2),
    ("lest", Iteration::Lest, 0, 0),
    ("map", Iteration::Map, 1, 2),
    ("reduce", Iteration::Reduce, 2, 2),
    ("reverse_each", Iteration::ReverseEach, 1, 1),
    ("slice", Iteration::Slice, 1, usize::MAX),
    ("sort", Iteration::Sort, 2, 2),
    ("then", Iteration::Then, 1, 1),
    ("unwrap", Iteration::Unwrap, 1, 1),
    ("with", Iteration::With, 0, usize::MAX),
];

/// These take a string that is not UTF-8 as Ruby's do.
const ON_BYTES: [&str; 5] = ["base64", "md5", "sha1", "sha256", "unwrap"];

pub fn resolved<'t>(
    mut name: &'t str,
    mut arguments: Vec<Node<'t>>,
    lambda: Option<Lambda<'t>>,
) -> Result<Expression<'t>> {
    let is_type = |node: &Node| matches!(*node.expression, Expression::Type(_));
    if lambda.is_none() && arguments.get(1).is_some_and(is_type) {
        if name == "convert_to" {
            name = "new";
            arguments.swap(0, 1);
        } else if name == "is_a" && arguments.len() == 2 {
            let (kind, subject) = (arguments.remove(1), arguments.remove(0));
            return Ok(Expression::Operation(Operator::Match, subject, kind));
        }
    }
    let callee = match (&lambda, name, &mut arguments[..]) {
        (Some(lambda), ..) => ITERATIONS
            .iter()
            .find(|it| it.0 == name && (it.2..=it.3).contains(&lambda.parameters.len()))
            .map(|it| Callee::WithLambda(it.1)),
        (_, "new", [kind, ..]) => {
            let made =
                if let Expression::Type(it) = &*kind.expression { it.constructor() } else { None };
            let made = made.ok_or_else(|| Error::unsupported("making a value of this type"))?;
            *kind.expression = Expression::Literal(made.into());
            functions::find(name).map(Callee::Function)
        }
        (_, "assert_type", [kind, _]) if is_type(kind) => Some(Callee::AssertType),
        (_, "break", []) => Some(Callee::Break),
        (_, "fail", _) => Some(Callee::Fail),
        (_, "next", [] | [_]) => Some(Callee::Next),
        (_, "reverse_each", [_]) => Some(Callee::Reversed),
        (_, "type", _) => Some(Callee::TypeOf),
        _ => functions::find(name).map(Callee::Function),
    };
    let Some(callee) = callee else {
        let how = if lambda.is_some() { " with this lambda" } else { "" };
        return Err(Error::unsupported(format_args!("the function '{name}'{how}")));
    };
    Ok(Expression::Call(Call { name, callee, arguments, lambda }))
}

/// For a failure that Ruby may not have.
pub fn as_lack(cause: Error) -> Error {
    match cause.kind() {
        ErrorKind::Failed => Error::unsupported(format_args!("this: {cause}")),
        _ => cause,
    }
}

/// For an error that may quote a value.
pub fn withheld(what: &str, cause: Error) -> Error {
    match cause.kind() {
        ErrorKind::Harmful => cause,
        _ => Error::unsupported(format_args!("{what} with these values, which may be secret")),
    }
}

/// Whether our function, which is lenient with a Deferred, would not do as Ruby's does.
fn is_in_doubt(name: &str, given: &[Value]) -> bool {
    let is_text = |value: &Value| matches!(value, Value::Text(_));
    match (name, given) {
        ("capitalize" | "chomp" | "chop" | "lstrip" | "rstrip" | "strip", [value]) => match value {
            Value::Array(items) => !items.iter().all(is_text),
            _ => matches!(value, Value::Hash(_)),
        },
        ("regsubst", [_, pattern, replacement, flags @ ..]) => {
            let is_plain = is_text(replacement)
                || matches!(replacement, Value::Hash(entries)
                    if entries.iter().all(|(key, value)| is_text(key) && is_text(value)));
            let suits =
                |flags: &Value| is_text(flags) && (is_text(pattern) || *flags == "G".into());
            !is_plain || flags.len() > 1 || !flags.iter().all(suits)
        }
        ("sprintf", _) => given.iter().any(|value| {
            matches!(value, Value::Array(_) | Value::Hash(_))
                && value.contains(|it| matches!(it, Value::Regexp(_)))
        }),
        // The releases of stdlib differ over a Sensitive.
        _ => {
            name.trim_start_matches("stdlib::").starts_with("to_")
                && given.iter().any(Value::has_sensitive)
        }
    }
}

/// The words of a `fail`, without the values in them.
fn spelled_out(node: &Node) -> String {
    match &*node.expression {
        Expression::Literal(value) => value.to_string(),
        Expression::Interpolation(parts) => parts.iter().map(spelled_out).collect(),
        _ => "[value withheld]".into(),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub fn call(&mut self, call: &'a Call) -> Flow {
        match (call.callee, &call.arguments[..], &call.lambda) {
            (Callee::WithLambda(iteration), _, Some(lambda)) => {
                let origins = match iteration {
                    Iteration::Reduce => None,
                    _ => self.origins_of_all(&mut call.arguments.iter()),
                };
                let outer = std::mem::replace(&mut self.yielded, origins);
                let result = self.iterate(iteration, call, lambda);
                self.yielded = outer;
                result
            }
            (Callee::Function(function), arguments, _) => {
                let given = self.unfolded(arguments)?;
                let result = self.call_function(call, function, given)?;
                Ok(self.made(result)?)
            }
            (Callee::Break, ..) => Err(Stop::Break),
            (Callee::Next, arguments, _) => {
                Err(Stop::Next(self.unfolded(arguments)?.pop().unwrap_or_default().into()))
            }
            (Callee::AssertType, [kind, value], _) => {
                let value = self.evaluate(value)?;
                if !self.is_option_for(&value, kind)? {
                    let kind = kind_of(&value);
                    return Err(error!("assert_type() expects another value than {kind}").into());
                }
                Ok(value)
            }
            (Callee::Fail, arguments, _) => {
                self.unfolded(arguments)?;
                let words: Vec<_> = arguments.iter().map(spelled_out).collect();
                Err(Error::new(words.join(" ")).into())
            }
            _ => Err(functions::other_arguments().into()),
        }
    }

    fn call_function(
        &mut self,
        call: &Call,
        function: Function,
        mut given: Vec<Value>,
    ) -> Result<Value> {
        let name = call.name;
        let takes_bytes = ON_BYTES.contains(&name) || given.first() == Some(&"Sensitive".into());
        for value in &given {
            let is_unknown = |it: &Value| matches!(it, Value::Symbol(_));
            if value.contains(if takes_bytes { |it| *it == ITERATOR } else { is_opaque })
                || (name != "unwrap" && value.contains(is_unknown))
            {
                return Err(opaque());
            }
        }
        // Where Ruby uses `to_s` on a Sensitive. Within a collection it would use `inspect`.
        match (name, &mut given[..]) {
            ("join", [Value::Array(texts), ..]) => self.redact_each(texts)?,
            ("sprintf", [_, texts @ ..]) => self.redact_each(texts)?,
            ("new", [kind, text]) if kind.as_str() == Some("String") => {
                self.redact_each(std::slice::from_mut(text))?;
            }
            (
                "match" | "regsubst" | "split",
                [_, Value::Text(source) | Value::Regexp(source), ..],
            ) => {
                self.budget.spend(COMPILING + source.len() * COMPILING / 100)?;
            }
            _ => {}
        }
        if is_in_doubt(name, &given) {
            return Err(functions::other_arguments()).doing(|| format!("{name}()"));
        }
        if name.ends_with("to_yaml") && self.origins_of_all(&mut call.arguments.iter()).is_none() {
            require_no_twins(&given)?;
        }
        let has_secret = given.iter().any(Value::has_sensitive);
        match function(&given) {
            // The releases of Puppet differ over these.
            Ok(_) if has_secret && matches!(name, "regsubst" | "split") => {
                Err(Error::unsupported(format_args!("{name}() of a Sensitive")))
            }
            Ok(Value::Bytes(bytes)) if name == "binary_file" => {
                Ok(Value::Symbol(BASE64_STANDARD.encode(bytes).into()))
            }
            Err(cause) if QUOTING.contains(&name) => {
                if call.arguments.iter().all(|it| it.literal().is_some()) {
                    return Err(cause).doing(|| format!("{name}()"));
                }
                Err(withheld(&format!("{name}()"), cause))
            }
            // Ours are stricter than Ruby's in places.
            Err(cause)
                if has_secret || matches!(name, "base64" | "md5" | "new" | "sha1" | "sha256") =>
            {
                Err(as_lack(cause)).doing(|| format!("{name}()"))
            }
            result => result.doing(|| format!("{name}()")),
        }
    }

    fn redact_each(&mut self, values: &mut [Value]) -> Result<()> {
        let mut secrets = values.iter_mut().filter(|it| matches!(it, Value::Sensitive(_)));
        secrets.try_for_each(|secret| self.redact(secret))
    }
}
