//! Deferred values: function calls that the server leaves for the agent.

mod collections;
mod convert;
mod functions;
mod limits;
mod manner;
mod regsubst;
mod sameness;
mod scalars;
mod serialize;
mod spelling;
mod sprintf;
mod template;

#[cfg(test)]
pub use functions::FUNCTIONS;
pub use manner::Manner;

use base64::prelude::{BASE64_STANDARD, Engine as _};

use self::manner::{Severity, Strictness};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::catalog::{Declaration, rich};
use crate::log;
use crate::value::{Deferred, Value};

const READERS: [&str; 3] = ["binary_file", "file", "find_file"];

/// Gives the facts, gathering them if need be.
pub type Facts<'a, 'f> = &'a dyn Fn() -> &'f Value;

/// Resolves what the built-in functions cannot. It gets a whole parameter, so that no value on its
/// way from one function to the next has to pass through ours.
pub trait Evaluator {
    /// Asked again, it gives the same answer and calls nothing.
    /// `lack` is why it is needed, and its error if it has nothing better.
    fn resolve(&self, declaration: &Declaration, name: &str, lack: Error) -> Result<Evaluated>;

    /// Whether it has each function in the value. Nothing is called.
    fn can_resolve(&self, value: &Value) -> bool;
}

/// What an [`Evaluator`] made of a parameter, in the notation of rich data.
#[derive(Clone)]
pub struct Evaluated {
    pub result: Value,
    /// An array of what was inside each Sensitive that a function was given.
    pub secrets: Value,
}

/// Replaces each Deferred in the chosen parameters with its result. A parameter becomes sensitive
/// if any of its functions is given a Sensitive, whether by the catalog or by another function.
pub fn resolve_chosen(
    declaration: &mut Declaration,
    is_chosen: &dyn Fn(&str) -> bool,
    facts: Facts,
    manner: Manner,
    evaluator: Option<&dyn Evaluator>,
) -> Result<()> {
    // A container's parameters have been copied to the resources that use them.
    if declaration.is_container {
        return Ok(());
    }
    let mut waiting = Vec::new();
    for (name, value) in &declaration.parameters {
        if value.has_deferred() && is_chosen(name) {
            waiting.push(*name);
        }
    }
    for name in waiting {
        let mut calls = Calls { facts, manner, secrets: Vec::new(), warnings: Vec::new() };
        let resolved = calls.resolve_parameter(declaration, name, evaluator);
        // Even after a failure, whose message may quote one.
        declaration.mark_made_from(name, calls.secrets);
        for warning in calls.warnings {
            let warning = declaration.redact(warning);
            log::warning(format_args!(
                "{}: Deferred('inline_epp'): {warning}",
                declaration.reference
            ));
        }
        resolved
            .map_err(|cause| cause.reworded(|message| declaration.redact(message)))
            .doing(|| format!("Could not resolve {name}"))?;
    }
    Ok(())
}

/// The calls for one parameter.
struct Calls<'a, 'f> {
    facts: Facts<'a, 'f>,
    /// Those that they were given so far.
    secrets: Vec<Value>,
    manner: Manner,
    /// From templates.
    warnings: Vec<String>,
}

/// What the call around a value does with it.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Text,
    Template,
    Other,
}

impl Calls<'_, '_> {
    fn resolve_parameter(
        &mut self,
        declaration: &mut Declaration,
        name: &'static str,
        evaluator: Option<&dyn Evaluator>,
    ) -> Result<()> {
        let mut value = declaration.get(name).clone();
        value.gather_secrets(&mut self.secrets);
        // Known lacks come first, since a function that we have may fail where Ruby's would not.
        let resolved = match lacks(&value).into_iter().next() {
            Some(lack) => Err(lack),
            None => self.resolve(&mut value, Purpose::Other),
        };
        match (resolved, evaluator) {
            (Ok(()), _) => {
                bytes_to_text(&mut value);
                declaration.set(name, value);
                Ok(())
            }
            (Err(lack), Some(evaluator)) if lack.kind() == ErrorKind::Unsupported => {
                let Evaluated { result, mut secrets } =
                    evaluator.resolve(declaration, name, lack)?;
                rich::decode(&mut secrets)?;
                self.secrets.extend_from_slice(secrets.items());
                declaration.set_compiled(name, &result)
            }
            (Err(cause), _) => Err(cause),
        }
    }

    fn resolve(&mut self, value: &mut Value, purpose: Purpose) -> Result<()> {
        let mut inner = |value: &mut Value| self.resolve(value, purpose);
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(inner)?,
            Value::Hash(entries) => entries.iter_mut().try_for_each(|(_, value)| inner(value))?,
            Value::Sensitive(secret) => inner(secret)?,
            Value::Deferred(call) => {
                let gives_binary =
                    call.name == "binary_file" || converts_to(call) == Some("Binary");
                *value = match self.evaluate(call)? {
                    // A Binary from the catalog reaches a function as its bytes, but one from
                    // another function as an object, whose text is base64.
                    Value::Bytes(bytes) if gives_binary && purpose != Purpose::Other => {
                        Value::Symbol(BASE64_STANDARD.encode(bytes).into())
                    }
                    Value::Sensitive(secret)
                        if purpose == Purpose::Template && self.manner.unwraps_results =>
                    {
                        self.secrets.push((*secret).clone());
                        *secret
                    }
                    result => result,
                };
            }
            _ => {}
        }
        Ok(())
    }

    fn evaluate(&mut self, call: &mut Deferred) -> Result<Value> {
        let purpose = match call.name.as_str() {
            "inline_epp" => Purpose::Template,
            "join" | "sprintf" => Purpose::Text,
            _ if converts_to(call) == Some("String") && call.arguments.len() == 2 => Purpose::Text,
            _ => Purpose::Other,
        };
        // A template's errors quote nothing but its own text.
        let may_be_bare = match (purpose, call.arguments.first()) {
            (Purpose::Template, Some(text)) => text.calls().into_iter().any(may_give_secret),
            _ => call.arguments.iter().flat_map(Value::calls).any(unwraps),
        };
        // Ruby's catalog has no object twice, but a fact may be the same object each time.
        let calls = call.arguments.iter().flat_map(Value::calls);
        let fact_count =
            calls.filter(|it| it.name.starts_with('$') && self.manner.shares_facts).count();
        for argument in &mut call.arguments {
            self.resolve(argument, purpose)?;
            if !matches!(call.name.as_str(), "length" | "size") {
                bytes_to_text(argument);
            }
            argument.gather_secrets(&mut self.secrets);
        }
        if fact_count > 1 && call.name.ends_with("to_yaml") {
            serialize::require_no_twins(&call.arguments)?;
        }
        let result = match call.name.strip_prefix('$').map(|name| name.trim_start_matches("::")) {
            Some("facts") => functions::dig((self.facts)(), &call.arguments),
            Some(variable) => functions::dig((self.facts)().get(variable), &call.arguments),
            None if purpose == Purpose::Template => {
                self.render(&call.arguments, fact_count > 0, may_be_bare)
            }
            None => functions::find(&call.name).ok_or_else(|| lack(call))?(&call.arguments),
        };
        let result =
            result.map_err(|cause| if may_be_bare { withheld(call, cause) } else { cause });
        result.doing(|| format!("Deferred('{}')", call.name))
    }

    fn render(&mut self, given: &[Value], has_facts: bool, is_text_secret: bool) -> Result<Value> {
        let mut rendered = template::render(given, has_facts, self.facts, self.manner.strictness)?;
        if is_text_secret && !rendered.warnings.is_empty() {
            rendered.warnings = vec!["it has warnings, which would quote a Sensitive".into()];
        }
        self.warnings.append(&mut rendered.warnings);
        Ok(rendered.text)
    }
}

fn converts_to(call: &Deferred) -> Option<&str> {
    call.arguments.first().filter(|_| call.name == "new")?.as_str()
}

/// A Sensitive shows nothing of itself, but these can give its content as plain text.
fn unwraps(call: &Deferred) -> bool {
    matches!(call.name.as_str(), "unwrap" | "inline_epp")
}

fn may_give_secret(call: &Deferred) -> bool {
    unwraps(call)
        || converts_to(call) == Some("Sensitive")
        || call.arguments.iter().any(Value::has_sensitive)
}

/// The error of a function that quotes a path, a pattern or a format, without the quotation.
fn withheld(call: &Deferred, cause: Error) -> Error {
    let what = match call.name.as_str() {
        "file" | "binary_file" => "Could not find any files, or could not read one",
        name if name == "inline_epp" || functions::QUOTING.contains(&name) => {
            "it cannot work with these arguments"
        }
        _ => return cause,
    };
    cause.reworded(|_| format!("{what}; no more is shown, since an argument is Sensitive"))
}

/// Wherever they are UTF-8.
fn bytes_to_text(value: &mut Value) {
    match value {
        Value::Bytes(bytes) => *value = Value::from_bytes(std::mem::take(bytes)),
        Value::Array(items) => items.iter_mut().for_each(bytes_to_text),
        Value::Hash(entries) => {
            entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(bytes_to_text)
        }
        Value::Sensitive(inner) => bytes_to_text(inner),
        _ => {}
    }
}

fn lack(call: &Deferred) -> Error {
    Error::unsupported(format_args!("the Deferred function '{}'", call.name))
}

/// The functions in a value that poppet does not have. Nothing is called.
pub fn lacks(value: &Value) -> Vec<Error> {
    match value {
        Value::Array(items) => items.iter().flat_map(lacks).collect(),
        Value::Hash(entries) => entries.iter().flat_map(|(_, value)| lacks(value)).collect(),
        Value::Sensitive(inner) => lacks(inner),
        Value::Deferred(call) => {
            let is_known = call.name.starts_with('$')
                || call.name == "inline_epp"
                || functions::find(&call.name).is_some();
            let has_elaborate_type =
                call.arguments.iter().any(|argument| argument.contains(rich::is_elaborate_type));
            let own = if is_known && has_elaborate_type {
                let name = &call.name;
                Some(Error::unsupported(format_args!(
                    "a type with parameters in Deferred('{name}')"
                )))
            } else if call.name == "inline_epp" {
                template::lack(&call.arguments)
            } else {
                (!is_known).then(|| lack(call))
            };
            own.into_iter().chain(call.arguments.iter().flat_map(lacks)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a call to a function of ours reads files.
pub fn reads_files(call: &Deferred) -> bool {
    READERS.contains(&call.name.as_str()) || paths_in_template(call).is_some()
}

/// If the call is of a template that reads files, the paths that it spells out.
pub fn paths_in_template(call: &Deferred) -> Option<Vec<String>> {
    (call.name == "inline_epp").then(|| template::paths_read(&call.arguments))?
}
