//! Deferred values: function calls that the server leaves for the agent.

mod functions;
mod regsubst;
mod sprintf;
mod template;

#[cfg(test)]
pub use functions::FUNCTIONS;

use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::catalog::Declaration;
use crate::value::{Deferred, Value};

/// Gives the facts, gathering them if need be.
pub type Facts<'a, 'f> = &'a dyn Fn() -> &'f Value;

/// Resolves what the built-in functions cannot. It gets a whole parameter, so that no value on its
/// way from one function to the next has to pass through ours.
pub trait Evaluator {
    /// In the notation of rich data. Asked again, it gives the same answer and calls nothing.
    /// `lack` is why it is needed, and its error if it has nothing better.
    fn resolve(&self, declaration: &Declaration, name: &str, lack: Error) -> Result<Value>;

    /// Whether it has each function in the value. Nothing is called.
    fn can_resolve(&self, value: &Value) -> bool;
}

/// Replaces each Deferred among a resource's parameters with its result.
pub fn resolve_all(
    declaration: &mut Declaration,
    facts: Facts,
    evaluator: Option<&dyn Evaluator>,
) -> Result<()> {
    // A container's parameters have been copied to the resources that use them.
    if declaration.is_container {
        return Ok(());
    }
    let waiting: Vec<_> =
        declaration.parameters.iter().filter(|(_, value)| value.has_deferred()).cloned().collect();
    for (name, mut value) in waiting {
        // Known lacks come first, since a function that we have may fail where Ruby's would not.
        let resolved = match lacks(&value).into_iter().next() {
            Some(lack) => Err(lack),
            None => resolve(&mut value, facts),
        };
        let set = match (resolved, evaluator) {
            (Ok(()), _) => {
                declaration.set(name, value);
                Ok(())
            }
            (Err(lack), Some(evaluator)) if lack.kind() == ErrorKind::Unsupported => evaluator
                .resolve(declaration, name, lack)
                .and_then(|compiled| declaration.set_compiled(name, &compiled)),
            (Err(cause), _) => Err(cause),
        };
        set.doing(|| format!("Could not resolve {name}"))?;
    }
    Ok(())
}

fn resolve(value: &mut Value, facts: Facts) -> Result<()> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| resolve(item, facts))?,
        Value::Hash(entries) => {
            entries.iter_mut().try_for_each(|(_, value)| resolve(value, facts))?
        }
        Value::Sensitive(inner) => resolve(inner, facts)?,
        Value::Deferred(call) => {
            call.arguments.iter_mut().try_for_each(|argument| resolve(argument, facts))?;
            *value = evaluate(call, facts)?;
        }
        _ => {}
    }
    Ok(())
}

fn evaluate(call: &Deferred, facts: Facts) -> Result<Value> {
    if let Some(variable) = call.name.strip_prefix('$').map(|name| name.trim_start_matches("::")) {
        let found = if variable == "facts" { facts() } else { facts().get(variable) };
        return Ok(functions::dig(found, &call.arguments));
    }
    let function = functions::find(&call.name).ok_or_else(|| lack(call))?;
    function(&call.arguments).doing(|| format!("Deferred('{}')", call.name))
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
            let is_known = call.name.starts_with('$') || functions::find(&call.name).is_some();
            let own = if call.name == "inline_epp" {
                template::lack(&call.arguments)
            } else {
                (!is_known).then(|| lack(call))
            };
            own.into_iter().chain(call.arguments.iter().flat_map(lacks)).collect()
        }
        _ => Vec::new(),
    }
}
