//! A parsed template.

use super::types::Type;
use crate::base::pattern::Pattern;
use crate::deferred::functions::Function;
use crate::value::Value;

pub struct Template<'t> {
    /// With no list, it takes whatever it is given.
    pub parameters: Option<Vec<Parameter<'t>>>,
    pub body: Block<'t>,
    /// If it reads files, the paths that it spells out.
    pub paths_read: Option<Vec<String>>,
}

pub struct Parameter<'t> {
    pub name: &'t str,
    pub line: usize,
    pub kind: Type,
    pub default: Option<Node<'t>>,
}

pub type Block<'t> = Vec<Node<'t>>;

pub struct Node<'t> {
    pub line: usize,
    pub expression: Box<Expression<'t>>,
}

pub enum Expression<'t> {
    /// Between tags.
    Text(String),
    /// `<%= … %>`.
    Print(Node<'t>),
    Literal(Value),
    Pattern(String, Pattern),
    /// Types are no values here: each may only be matched against, converted to or counted through.
    Type(Type),
    Interpolation(Vec<Node<'t>>),
    Array(Vec<Node<'t>>),
    Hash(Vec<(Node<'t>, Node<'t>)>),
    Variable(&'t str),
    Assignment(&'t str, Node<'t>),
    /// `[$a, $b] = …`.
    Unpacking(Vec<&'t str>, Node<'t>),
    Not(Node<'t>),
    Negation(Node<'t>),
    Splat(Node<'t>),
    Operation(Operator, Node<'t>, Node<'t>),
    Access(Node<'t>, Vec<Node<'t>>),
    /// The first branch whose test holds is taken, or else the last block.
    If(Vec<(Node<'t>, Block<'t>)>, Block<'t>),
    Choice(Choice<'t>),
    Call(Call<'t>),
}

/// A `case`, or a selector.
pub struct Choice<'t> {
    pub subject: Node<'t>,
    pub options: Vec<(Vec<Node<'t>>, Block<'t>)>,
    pub is_selector: bool,
}

pub struct Call<'t> {
    pub name: &'t str,
    pub callee: Callee,
    pub arguments: Vec<Node<'t>>,
    pub lambda: Option<Lambda<'t>>,
}

pub struct Lambda<'t> {
    pub parameters: Vec<Parameter<'t>>,
    pub body: Block<'t>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// One that a Deferred can call too.
    Function(Function),
    WithLambda(Iteration),
    AssertType,
    Break,
    Fail,
    Next,
    /// `reverse_each` with no lambda, which only another iteration may be given.
    Reversed,
    /// `type`, which only stands within one of the `idioms`.
    TypeOf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Iteration {
    All,
    Any,
    Each,
    Filter,
    Lest,
    Map,
    Reduce,
    ReverseEach,
    Slice,
    Sort,
    Then,
    Unwrap,
    With,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Or,
    And,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Match,
    Mismatch,
    In,
}

impl<'t> Node<'t> {
    pub fn new(line: usize, expression: Expression<'t>) -> Self {
        Self { line, expression: Box::new(expression) }
    }

    pub fn literal(&self) -> Option<&Value> {
        if let Expression::Literal(value) = &*self.expression { Some(value) } else { None }
    }

    pub fn is_default(&self) -> bool {
        self.literal() == Some(&DEFAULT)
    }

    /// Puppet refuses such a statement anywhere but at the end of a block.
    pub fn has_no_effect(&self) -> bool {
        let all = |nodes: &[Node]| nodes.iter().all(Node::has_no_effect);
        match &*self.expression {
            Expression::Text(_)
            | Expression::Print(_)
            | Expression::Assignment(..)
            | Expression::Unpacking(..)
            | Expression::Operation(Operator::Match | Operator::Mismatch, ..)
            | Expression::Call(_) => false,
            Expression::If(branches, otherwise) => {
                branches.iter().all(|(test, block)| test.has_no_effect() && all(block))
                    && all(otherwise)
            }
            Expression::Choice(choice) if !choice.is_selector => {
                choice.subject.has_no_effect()
                    && choice.options.iter().all(|(values, block)| all(values) && all(block))
            }
            _ => true,
        }
    }
}

pub const DEFAULT: Value = Value::symbol("default");
