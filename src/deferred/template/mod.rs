//! `inline_epp`: the part of Puppet's language that templates use.
//!
//! `lexer` and `tags` make tokens of the text, `parser` makes a `syntax` tree of those, and
//! `evaluator` walks it. Whatever is not known to give Puppet's own text is declined, with
//! [`ErrorKind::Unsupported`], and by the parser if it can tell. An error may quote the template,
//! but never a value.

mod access;
mod calls;
mod evaluator;
mod idioms;
mod lambdas;
mod lexer;
mod matching;
mod operators;
mod origins;
mod parser;
mod plain;
mod syntax;
mod tags;
#[cfg(test)]
mod tests;
mod type_parser;
mod types;
mod vetting;

use super::{Facts, Strictness};
use crate::base::error::{Error, ErrorKind, Result, fail};
use crate::value::Value;

pub struct Rendered {
    pub text: Value,
    pub warnings: Vec<String>,
}

fn at_line(line: usize, cause: Error) -> Error {
    cause.reworded(|cause| format!("{cause}, on line {line} of the template"))
}

/// What of a call is beyond us, as far as can be told before its arguments are resolved.
pub fn lack(given: &[Value]) -> Option<Error> {
    let source = given.first()?.as_str()?;
    let cause = parser::parse(source).err()?;
    (cause.kind() == ErrorKind::Unsupported && plain::unchecked(source, given.get(1)).is_none())
        .then(|| cause.reworded(|cause| format!("{cause} for Deferred('inline_epp')")))
}

/// If the template of a call reads files, the paths that it spells out.
pub fn paths_read(given: &[Value]) -> Option<Vec<String>> {
    parser::parse(given.first()?.as_str()?).ok()?.paths_read
}

/// `has_facts` says that some of the arguments may be facts.
pub fn render(
    given: &[Value],
    has_facts: bool,
    facts: Facts,
    strictness: Strictness,
) -> Result<Rendered> {
    let (source, arguments) = match given {
        [Value::Text(source)] => (source, &[][..]),
        [Value::Text(source), Value::Hash(arguments)] => (source, &arguments[..]),
        [Value::Bytes(_), ..] => return Err(Error::unsupported("a template that is not UTF-8")),
        _ => fail!("it expects a template and a hash"),
    };
    let origins = if has_facts { None } else { origins::FRESH };
    let render = |template| evaluator::render(&template, arguments, origins, facts, strictness);
    match parser::parse(source).and_then(render) {
        Err(lack) if lack.kind() == ErrorKind::Unsupported => {
            plain::unchecked(source, given.get(1)).ok_or(lack).and_then(render)
        }
        result => result,
    }
}
