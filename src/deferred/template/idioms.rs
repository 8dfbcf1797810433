//! The ways in which templates ask for a value's type with `type()`. Each comes to a match against
//! a type, which spares us Puppet's inference.

use super::syntax::{Callee, Expression, Node, Operator};
use super::types::Type;
use crate::value::Value;

/// `left operator right`, or the match that means the same.
pub fn operation<'t>(operator: Operator, mut left: Node<'t>, right: Node<'t>) -> Expression<'t> {
    let matching = match operator {
        Operator::Equal => Operator::Match,
        Operator::Unequal => Operator::Mismatch,
        _ => return Expression::Operation(operator, left, right),
    };
    let asked = match &*right.expression {
        // type($x, 'generalized') == String
        Expression::Type(kind) => kind.bare_scalar().map(|kind| (kind, &mut left)),
        // String(type($x, 'generalized')).index('Array') == 0
        Expression::Literal(Value::Int(0)) => start_of_name(&mut left),
        _ => None,
    };
    if let Some((kind, call)) = asked
        && let Expression::Call(call) = &mut *call.expression
        && let (Callee::TypeOf, [_, how]) = (call.callee, &call.arguments[..])
        && how.literal().and_then(Value::as_str) == Some("generalized")
    {
        let subject = call.arguments.swap_remove(0);
        return Expression::Operation(
            matching,
            subject,
            Node::new(right.line, Expression::Type(kind)),
        );
    }
    Expression::Operation(operator, left, right)
}

/// For `String(inner).index('Name')`, the type of that name, and `inner`.
fn start_of_name<'n, 't>(node: &'n mut Node<'t>) -> Option<(Type, &'n mut Node<'t>)> {
    let [text, name] = arguments_of(node, "index")? else { return None };
    let name = name.literal()?.as_str().filter(|it| matches!(*it, "Array" | "Hash" | "String"))?;
    let [made, inner] = arguments_of(text, "new")? else { return None };
    let kind = Type::bare(name)?;
    (made.literal()?.as_str() == Some("String")).then_some((kind, inner))
}

fn arguments_of<'n, 't>(node: &'n mut Node<'t>, function: &str) -> Option<&'n mut [Node<'t>]> {
    match &mut *node.expression {
        Expression::Call(call) if call.name == function => Some(&mut call.arguments),
        _ => None,
    }
}
