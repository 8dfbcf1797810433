//! A template that only puts its arguments in place. Its text does not depend on its list of
//! parameters, so a type or a default there that is beyond us need not stop it.

use super::lexer::{self, Token};
use super::parser;
use super::syntax::{Expression, Node, Template};
use crate::value::Value;

/// The template without its list of parameters, if it is plain. `arguments` may be unresolved.
pub fn unchecked<'t>(source: &'t str, arguments: Option<&Value>) -> Option<Template<'t>> {
    let mut tokens = lexer::tokens(source).ok()?;
    let is_bar = |(token, _): &(Token, usize)| *token == Token::Sign("|");
    let prints = |(token, _): &(Token, usize)| matches!(token, Token::Text(_) | Token::Sign("<%="));
    let head = &tokens[..tokens.iter().position(prints)?];
    let end = head.iter().rposition(is_bar).filter(|_| head.first().is_some_and(is_bar))?;
    let body = tokens.split_off(end + 1);
    // The Ruby agent fails on an alias.
    if tokens.iter().any(|(it, _)| matches!(it, Token::TypeName(name) if name.contains("::"))) {
        return None;
    }
    let has_defaults = tokens.iter().any(|(token, _)| *token == Token::Sign("="));
    let is_passed = |name: &str| match arguments {
        Some(Value::Hash(entries)) => entries
            .iter()
            .any(|(key, value)| key.as_str() == Some(name) && !(has_defaults && value.is_undef())),
        other => matches!(other, Some(Value::Deferred(_))),
    };
    let template = parser::parse_tokens(body).ok()?;
    let is_plain = template.body.iter().all(|node| match &*node.expression {
        Expression::Text(_) => true,
        Expression::Print(inner) => variable(inner).is_some_and(is_passed),
        _ => false,
    });
    is_plain.then_some(template)
}

/// The name in `$name` or `$name.unwrap`.
fn variable<'t>(node: &Node<'t>) -> Option<&'t str> {
    match &*node.expression {
        Expression::Variable(name) => Some(name),
        Expression::Call(call) if call.name == "unwrap" && call.arguments.len() == 1 => {
            variable(call.arguments.first()?)
        }
        _ => None,
    }
}
