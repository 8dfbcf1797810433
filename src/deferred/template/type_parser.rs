//! Reads a data type. Its parameters must be written out, so that it is known before the run.

use super::calls::as_lack;
use super::lexer::{QUOTE, Token};
use super::parser::{Parser, unexpected};
use super::types::{ANY_NUMBER, Member, Range, Type};
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::deferred::limits::Budget;
use crate::value::Value;

enum Argument {
    Type(Type),
    /// Undef stands for `default`.
    Value(Value),
    Members(Vec<Member>),
}

impl Parser<'_> {
    pub fn data_type(&mut self, name: &str) -> Result<Type> {
        if name.contains("::") {
            return Err(Error::unsupported(format_args!(
                "the type alias {name}, since a module's types are not synced to agents"
            )));
        }
        if !self.eat("[") {
            let lack = || Error::unsupported(format_args!("the type {name}"));
            return Type::bare(name).ok_or_else(lack);
        }
        self.descend()?;
        let (mut types, mut values, mut members) = (Vec::new(), Vec::new(), Vec::new());
        let lack = || Error::unsupported(format_args!("the type {name} with these parameters"));
        while self.has_item(types.len() + values.len() + members.len() == 0, "]")? {
            match self.type_argument()? {
                Argument::Type(_) if !values.is_empty() => return Err(lack()),
                Argument::Type(kind) => types.push(kind),
                Argument::Value(value) => values.push(value),
                Argument::Members(more) => members.push(more),
            }
        }
        self.ascend();
        match (name, members.pop()) {
            ("Struct", Some(only)) if members.len() + types.len() + values.len() == 0 => {
                Ok(Type::Struct(only))
            }
            ("Pattern", None) if types.is_empty() && !values.is_empty() => {
                let compiled = |value: &Value| match value {
                    Value::Text(source) | Value::Regexp(source) => {
                        Pattern::new(source).map_err(as_lack)
                    }
                    _ => Err(lack()),
                };
                values.iter().map(compiled).collect::<Result<_>>().map(Type::Pattern)
            }
            (_, None) => with_parameters(name, types, &values).ok_or_else(lack),
            _ => Err(lack()),
        }
    }

    fn type_argument(&mut self) -> Result<Argument> {
        Ok(Argument::Value(match self.next() {
            Token::TypeName(name) => return self.data_type(name).map(Argument::Type),
            Token::Sign("{") => return self.members().map(Argument::Members),
            // Puppet flattens a type's parameters, so `Optional[[String]]` is a harmless slip.
            Token::Sign("[") => match self.next() {
                Token::TypeName(name) => {
                    let kind = self.data_type(name)?;
                    return self.expect("]").map(|()| Argument::Type(kind));
                }
                other => return Err(unexpected(&other)),
            },
            Token::Literal(value) => value,
            Token::Word(word) => word.into(),
            Token::Sign("default") => Value::Undef,
            Token::Sign(sign @ ("-" | QUOTE)) => match (sign, self.next()) {
                ("-", Token::Literal(Value::Int(number))) => Value::Int(-number),
                ("-", Token::Literal(Value::Float(number))) => Value::Float(-number),
                (QUOTE, Token::Literal(text)) if self.eat(QUOTE) => text,
                (_, other) => return Err(unexpected(&other)),
            },
            other => return Err(unexpected(&other)),
        }))
    }

    fn members(&mut self) -> Result<Vec<Member>> {
        self.descend()?;
        let lack = || Error::unsupported("such a member of a Struct");
        let mut members: Vec<Member> = Vec::new();
        while self.has_item(members.is_empty(), "}")? {
            let is_optional = *self.peek() == Token::TypeName("Optional");
            if is_optional {
                self.next();
                self.expect("[")?;
            }
            let key = self.type_argument()?;
            if is_optional {
                self.expect("]")?;
            }
            self.expect("=>")?;
            let (Argument::Value(key), Argument::Type(kind)) = (key, self.type_argument()?) else {
                return Err(lack());
            };
            if key.as_str().is_none_or(str::is_empty) || members.iter().any(|it| it.key == key) {
                return Err(lack());
            }
            let may_be_missing =
                is_optional || kind.admits(&Value::Undef, &mut Budget::default())?;
            members.push(Member { key, may_be_missing, kind });
        }
        self.ascend();
        Ok(members)
    }
}

fn with_parameters(name: &str, mut types: Vec<Type>, values: &[Value]) -> Option<Type> {
    let count = types.len();
    let mut last = || types.pop().map(Box::new);
    let size = || range(values).filter(|it| *it.start() >= 0 || *it.start() == i64::MIN);
    Some(match (name, count, values) {
        ("Integer", 0, [_, ..]) => Type::Integer(range(values)?),
        ("String", 0, [_, ..]) => Type::String(size()?),
        ("Float", 0, [_] | [_, _]) => {
            let bound = |at: usize, otherwise: f64| match values.get(at) {
                None | Some(Value::Undef) => Some(otherwise),
                Some(number @ (Value::Int(_) | Value::Float(_))) => number.as_float(),
                Some(_) => None,
            };
            Type::Float(
                Some(bound(0, f64::MIN)?..=bound(1, f64::MAX)?).filter(|it| !it.is_empty())?,
            )
        }
        ("Enum", 0, [_, ..]) => Type::Enum(
            values.iter().map(|it| it.as_str().map(String::from)).collect::<Option<_>>()?,
        ),
        ("Array", 1, _) => Type::Array(last()?, size()?),
        ("Hash", 2, _) => {
            let value = last()?;
            Type::Hash(last()?, value, size()?)
        }
        ("Sensitive", 1, []) => Type::Sensitive(last()?),
        ("NotUndef", 1, []) => Type::NotUndef(last()?),
        ("Optional", 1, []) => Type::Variant(vec![Type::Undef, *last()?]),
        ("Variant", 1.., []) => Type::Variant(types),
        ("Tuple", 1.., []) => Type::Tuple(types),
        _ => return None,
    })
}

fn range(values: &[Value]) -> Option<Range> {
    let bound = |at: usize, otherwise: &i64| match values.get(at) {
        None | Some(Value::Undef) => Some(*otherwise),
        Some(Value::Int(number)) => Some(*number),
        Some(_) => None,
    };
    let range = bound(0, ANY_NUMBER.start())?..=bound(1, ANY_NUMBER.end())?;
    (values.len() <= 2 && !range.is_empty()).then_some(range)
}
