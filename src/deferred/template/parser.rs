//! Makes a tree of a template's tokens. What it cannot read is declined rather than called wrong,
//! since Puppet's language is larger than ours.

use super::lexer::{self, GROUP_START, INTERPOLATION, LIST_START, QUOTE, Token};
use super::syntax::{
    Block, Choice, DEFAULT, Expression, Lambda, Node, Operator, Parameter, Template,
};
use super::types::Type;
use super::{at_line, calls, idioms, vetting};
use crate::base::error::{Error, Result, error};
use crate::deferred::limits::CODE_DEPTH;
use crate::deferred::scalars::numbered_pattern;
use crate::value::Value;

/// With how tightly each binds.
const OPERATORS: [(&str, Operator, u8); 18] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("<", Operator::Less, 4),
    ("<=", Operator::AtMost, 4),
    (">", Operator::Greater, 4),
    (">=", Operator::AtLeast, 4),
    ("==", Operator::Equal, 5),
    ("!=", Operator::Unequal, 5),
    ("<<", Operator::ShiftLeft, 6),
    (">>", Operator::ShiftRight, 6),
    ("+", Operator::Add, 7),
    ("-", Operator::Subtract, 7),
    ("*", Operator::Multiply, 8),
    ("/", Operator::Divide, 8),
    ("%", Operator::Modulo, 8),
    ("=~", Operator::Match, 9),
    ("!~", Operator::Mismatch, 9),
    ("in", Operator::In, 10),
];
const SELECTOR: u8 = 3;
const PREFIX: u8 = 11;

pub struct Parser<'t> {
    /// Those still to come, the next one last.
    tokens: Vec<(Token<'t>, usize)>,
    /// Of the token that was taken last.
    line: usize,
    depth: usize,
    /// How deep the tree of the expression at hand goes, at most. A chain deepens it with no
    /// recursion here, but the evaluator will recurse.
    deepest: usize,
}

pub fn parse(source: &str) -> Result<Template<'_>> {
    parse_tokens(lexer::tokens(source)?)
}

pub fn parse_tokens(mut tokens: Vec<(Token<'_>, usize)>) -> Result<Template<'_>> {
    tokens.reverse();
    let mut parser = Parser { tokens, line: 1, depth: 0, deepest: 0 };
    let mut template = parser.template().map_err(|cause| at_line(parser.line, cause))?;
    template.paths_read = vetting::vet(&template)?;
    Ok(template)
}

pub fn too_deep() -> Error {
    Error::unsupported(format_args!("code that is nested past the limit of {CODE_DEPTH} levels"))
}

impl<'t> Parser<'t> {
    pub fn peek(&self) -> &Token<'t> {
        self.tokens.last().map_or(&Token::End, |(token, _)| token)
    }

    pub fn next(&mut self) -> Token<'t> {
        let token;
        (token, self.line) = self.tokens.pop().unwrap_or((Token::End, self.line));
        token
    }

    fn sees(&self, sign: &str) -> bool {
        matches!(self.peek(), Token::Sign(next) if *next == sign)
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        self.sees(sign) && self.next() != Token::End
    }

    pub fn expect(&mut self, sign: &str) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(unexpected(&self.next())) }
    }

    /// Goes one level down. The caller comes back up with [`Self::ascend`].
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > CODE_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Whether a list with commas between its items, and perhaps after them, has another.
    pub fn has_item(&mut self, is_first: bool, end: &str) -> Result<bool> {
        if is_first || self.eat(",") {
            return Ok(!self.eat(end));
        }
        self.expect(end).map(|()| false)
    }

    fn template(&mut self) -> Result<Template<'t>> {
        let parameters = if self.eat("|") { Some(self.parameters()?) } else { None };
        let body = self.statements()?;
        match self.next() {
            Token::End => Ok(Template { parameters, body, paths_read: None }),
            other => Err(unexpected(&other)),
        }
    }

    fn parameters(&mut self) -> Result<Vec<Parameter<'t>>> {
        let mut parameters = Vec::new();
        while self.has_item(parameters.is_empty(), "|")? {
            let (kind, token) = match self.next() {
                Token::TypeName(name) => (self.data_type(name)?, self.next()),
                token => (Type::Any, token),
            };
            let Token::Variable(name) = token else { return Err(unexpected(&token)) };
            let line = self.line;
            let default = if self.eat("=") { Some(self.expression(0)?) } else { None };
            parameters.push(Parameter { name, line, kind, default });
        }
        Ok(parameters)
    }

    fn statements(&mut self) -> Result<Block<'t>> {
        let mut block = Vec::new();
        while !self.sees("}") && *self.peek() != Token::End {
            if !block.is_empty() {
                self.eat(";");
                if self.sees("{") {
                    self.next();
                    return Err(Error::unsupported("a resource, or a { after a statement"));
                }
            }
            // A few functions may be called without parentheses.
            if let [.., (next, _), (Token::Word(name), line)] = &self.tokens[..]
                && calls::STATEMENTS.contains(name)
                && *next != Token::Sign("(")
            {
                self.line = *line;
                return Err(Error::unsupported(format_args!("'{name}' without parentheses")));
            }
            block.push(self.assignment()?);
        }
        Ok(block)
    }

    fn block(&mut self) -> Result<Block<'t>> {
        self.expect("{")?;
        // A level of its own, since a block takes about twice the stack of an operand.
        self.descend()?;
        let block = self.statements()?;
        self.ascend();
        self.expect("}")?;
        Ok(block)
    }

    fn assignment(&mut self) -> Result<Node<'t>> {
        let target = self.expression(0)?;
        if !self.eat("=") {
            return Ok(target);
        }
        self.descend()?;
        let value = self.assignment()?;
        self.ascend();
        let name_of = |node: &Node<'t>| match *node.expression {
            Expression::Variable(name) => Ok(name),
            _ => Err(unexpected(&Token::Sign("="))),
        };
        let expression = match &*target.expression {
            Expression::Array(items) => {
                Expression::Unpacking(items.iter().map(name_of).collect::<Result<_>>()?, value)
            }
            _ => Expression::Assignment(name_of(&target)?, value),
        };
        Ok(Node::new(target.line, expression))
    }

    /// It ends before an operator that binds no tighter than `floor`.
    fn expression(&mut self, floor: u8) -> Result<Node<'t>> {
        self.descend()?;
        let elsewhere = std::mem::replace(&mut self.deepest, self.depth);
        let mut left = self.operand()?;
        while let Token::Sign(sign) = *self.peek() {
            let operator = OPERATORS.iter().find(|it| it.0 == sign && it.2 > floor);
            let is_suffix = matches!(sign, "." | "[" | "(") || (sign == "?" && SELECTOR > floor);
            if operator.is_none() && !is_suffix {
                break;
            }
            self.next();
            self.deepest += 1;
            if self.deepest > CODE_DEPTH {
                return Err(too_deep());
            }
            let line = self.line;
            let expression = match operator {
                Some(&(_, operator, binding)) => {
                    idioms::operation(operator, left, self.expression(binding)?)
                }
                None => self.suffix(sign, left)?,
            };
            left = Node::new(line, expression);
        }
        self.deepest = self.deepest.max(elsewhere);
        self.ascend();
        Ok(left)
    }

    fn suffix(&mut self, sign: &'t str, left: Node<'t>) -> Result<Expression<'t>> {
        match sign {
            "[" if !self.sees("]") => Ok(Expression::Access(left, self.list("]")?)),
            "?" => self.selector(left),
            "." => match self.next() {
                Token::Word(name) | Token::Sign(name @ "type") => self.call(name, Some(left)),
                other => Err(unexpected(&other)),
            },
            "(" if matches!(*left.expression, Expression::Type(_)) => {
                let mut arguments = self.list(")")?;
                arguments.insert(0, left);
                calls::resolved("new", arguments, None)
            }
            _ => Err(unexpected(&Token::Sign(sign))),
        }
    }

    fn list(&mut self, end: &str) -> Result<Vec<Node<'t>>> {
        let mut items = Vec::new();
        while self.has_item(items.is_empty(), end)? {
            items.push(self.expression(0)?);
        }
        Ok(items)
    }

    fn call(&mut self, name: &'t str, receiver: Option<Node<'t>>) -> Result<Expression<'t>> {
        let line = self.line;
        let mut arguments = Vec::from_iter(receiver);
        let is_method = !arguments.is_empty();
        if self.eat("(") {
            while self.has_item(arguments.len() == usize::from(is_method), ")")? {
                arguments.push(self.expression(0)?);
                // Only a method's arguments may not end with a comma.
                if let [.., (Token::Sign(")"), _), (Token::Sign(","), _)] = self.tokens[..]
                    && is_method
                {
                    self.next();
                    return Err(unexpected(&self.next()));
                }
            }
        }
        let lambda = if self.eat("|") {
            Some(Lambda { parameters: self.parameters()?, body: self.block()? })
        } else {
            None
        };
        calls::resolved(name, arguments, lambda).inspect_err(|_| self.line = line)
    }

    fn operand(&mut self) -> Result<Node<'t>> {
        let token = self.next();
        let line = self.line;
        let expression = match token {
            Token::Text(text) => Expression::Text(text),
            Token::Literal(Value::Regexp(source)) => {
                let pattern = numbered_pattern(&source).map_err(calls::as_lack)?;
                Expression::Pattern(source, pattern)
            }
            Token::Literal(value) => Expression::Literal(value),
            Token::Variable(name) => Expression::Variable(name),
            Token::Word(name) | Token::Sign(name @ "type") if self.sees("(") => {
                self.call(name, None)?
            }
            Token::Word(word) => Expression::Literal(word.into()),
            Token::TypeName(name) => Expression::Type(self.data_type(name)?),
            Token::Sign("(" | GROUP_START) => {
                let inner = self.assignment()?;
                return self.expect(")").map(|()| inner);
            }
            Token::Sign(sign) => self.opened_by(sign)?,
            Token::End => return Err(unexpected(&token)),
        };
        Ok(Node::new(line, expression))
    }

    fn opened_by(&mut self, sign: &'t str) -> Result<Expression<'t>> {
        Ok(match sign {
            "true" | "false" => Expression::Literal((sign == "true").into()),
            "undef" => Expression::Literal(Value::Undef),
            "default" => Expression::Literal(DEFAULT),
            "!" => Expression::Not(self.expression(PREFIX)?),
            "-" => Expression::Negation(self.expression(PREFIX)?),
            "*" => Expression::Splat(self.expression(PREFIX)?),
            "[" | LIST_START => Expression::Array(self.list("]")?),
            "{" => self.hash()?,
            QUOTE => self.interpolation()?,
            "if" | "unless" => self.conditional(sign == "unless")?,
            "case" => self.case()?,
            "<%=" => {
                let printed = self.expression(0)?;
                self.expect("%>")?;
                Expression::Print(printed)
            }
            _ => return Err(unexpected(&Token::Sign(sign))),
        })
    }

    fn hash(&mut self) -> Result<Expression<'t>> {
        let mut entries = Vec::new();
        while self.has_item(entries.is_empty(), "}")? {
            let key = if self.eat("type") {
                Node::new(self.line, Expression::Literal("type".into()))
            } else {
                self.expression(0)?
            };
            self.expect("=>")?;
            entries.push((key, self.expression(0)?));
        }
        Ok(Expression::Hash(entries))
    }

    fn interpolation(&mut self) -> Result<Expression<'t>> {
        let mut parts = Vec::new();
        loop {
            match self.next() {
                Token::Sign(QUOTE) => break,
                Token::Literal(text) if parts.is_empty() && self.eat(QUOTE) => {
                    return Ok(Expression::Literal(text));
                }
                Token::Literal(text) => parts.push(Node::new(self.line, Expression::Literal(text))),
                Token::Variable(name) => {
                    parts.push(Node::new(self.line, Expression::Variable(name)));
                }
                Token::Sign(INTERPOLATION) => {
                    parts.push(self.assignment()?);
                    self.expect("}")?;
                }
                other => return Err(unexpected(&other)),
            }
        }
        Ok(Expression::Interpolation(parts))
    }

    fn conditional(&mut self, is_unless: bool) -> Result<Expression<'t>> {
        let (test, block) = (self.expression(0)?, self.block()?);
        let mut branches = vec![(test, block)];
        while !is_unless && self.eat("elsif") {
            branches.push((self.expression(0)?, self.block()?));
        }
        let mut otherwise = if self.eat("else") { self.block()? } else { Vec::new() };
        if is_unless {
            std::mem::swap(&mut branches[0].1, &mut otherwise);
        }
        Ok(Expression::If(branches, otherwise))
    }

    fn case(&mut self) -> Result<Expression<'t>> {
        let (subject, mut options) = (self.expression(0)?, Vec::new());
        self.expect("{")?;
        while options.is_empty() || !self.eat("}") {
            let mut values = vec![self.expression(0)?];
            while self.eat(",") {
                values.push(self.expression(0)?);
            }
            self.expect(":")?;
            options.push((values, self.block()?));
        }
        Ok(Expression::Choice(Choice { subject, options, is_selector: false }))
    }

    fn selector(&mut self, subject: Node<'t>) -> Result<Expression<'t>> {
        let mut options = Vec::new();
        self.expect("{")?;
        while options.is_empty() || self.has_item(false, "}")? {
            let value = self.expression(0)?;
            self.expect("=>")?;
            options.push((vec![value], vec![self.expression(0)?]));
        }
        Ok(Expression::Choice(Choice { subject, options, is_selector: true }))
    }
}

pub fn unexpected(token: &Token) -> Error {
    let what = match token {
        Token::End => return error!("Syntax error at end of input; a }} or ) may be missing"),
        Token::Text(_) => "text",
        Token::Literal(_) => "a string or a number",
        Token::Variable(_) => "a variable",
        Token::Word(name) | Token::TypeName(name) | Token::Sign(name) => {
            &format!("'{}'", name.trim_start())
        }
    };
    Error::unsupported(format_args!("{what} at this place, which may be a syntax error"))
}
