//! The functions that call a lambda.

use std::rc::Rc;

use super::evaluator::{Evaluator, Flow, ITERATOR, Stop};
use super::operators::{is_opaque, is_true, opaque};
use super::syntax::{Call, Callee, Expression, Iteration, Lambda, Node};
use super::types::{ANY_NUMBER, Type};
use crate::base::error::{Doing, Error, Result};
use crate::deferred::collections::{elements, numbers, slice, sorted, to_hash};
use crate::deferred::functions::other_arguments;
use crate::value::Value;

/// What a function goes through.
struct Sequence {
    /// What `each` gives back.
    whole: Rc<Value>,
    items: Vec<Value>,
}

impl<'a> Evaluator<'a, '_> {
    pub fn iterate(&mut self, iteration: Iteration, call: &'a Call, lambda: &'a Lambda) -> Flow {
        let mismatch =
            || Err(Error::unsupported(format_args!("this use of '{}'", call.name)).into());
        let is_splat = |node: &Node| matches!(*node.expression, Expression::Splat(_));
        match (iteration, &call.arguments[..]) {
            (Iteration::With, arguments) => {
                let values = self.unfolded(arguments)?;
                if values.len() != lambda.parameters.len() {
                    return mismatch();
                }
                Ok(self.yield_once(lambda, values.into_iter().map(Rc::new).collect())?)
            }
            (_, arguments) if arguments.iter().any(is_splat) => mismatch(),
            (Iteration::Lest | Iteration::Then | Iteration::Unwrap, [subject]) => {
                let value = self.evaluate(subject)?;
                let arguments = match (iteration, &*value) {
                    (Iteration::Lest, Value::Undef) => Vec::new(),
                    (Iteration::Lest, _) | (Iteration::Then, Value::Undef) => return Ok(value),
                    (Iteration::Unwrap, Value::Sensitive(inner)) => {
                        vec![Rc::new((**inner).clone())]
                    }
                    _ => vec![value],
                };
                Ok(self.yield_once(lambda, arguments)?)
            }
            (Iteration::Reduce, [subject, start @ ..]) if start.len() < 2 => {
                let items = self.sequence(subject, call.name)?.items;
                let items = self.unfolded(start)?.into_iter().chain(items);
                self.reduce(items.collect(), lambda)
            }
            (Iteration::Slice, [_, _]) => {
                let given = self.unfolded(&call.arguments)?;
                Ok(self.each_slice(given, lambda)?)
            }
            (Iteration::Sort, [subject]) => match &*self.evaluate(subject)? {
                Value::Array(items) => Ok(self.sort(items.clone(), lambda)?),
                _ => mismatch(),
            },
            (Iteration::Slice, _) => mismatch(),
            (_, [subject]) => {
                let sequence = self.sequence(subject, call.name)?;
                self.go_through(iteration, sequence, lambda)
            }
            _ => mismatch(),
        }
    }

    fn yield_to(&mut self, lambda: &'a Lambda, arguments: Vec<Rc<Value>>) -> Flow {
        self.within_lambda(&lambda.parameters, arguments, &lambda.body)
    }

    /// For a function in which `break` is declined.
    fn yield_once(&mut self, lambda: &'a Lambda, arguments: Vec<Rc<Value>>) -> Result<Rc<Value>> {
        Ok(self.yield_to(lambda, arguments)?)
    }

    fn sequence(&mut self, subject: &'a Node, function: &str) -> Flow<Sequence> {
        let sequence = match &*subject.expression {
            Expression::Type(Type::Integer(range))
                if range.start() != ANY_NUMBER.start() && range.end() != ANY_NUMBER.end() =>
            {
                Sequence { whole: Rc::new(ITERATOR), items: numbers(*range.start(), *range.end())? }
            }
            Expression::Call(Call { callee: Callee::Reversed, arguments, .. }) => {
                let [Value::Array(items)] = &mut self.unfolded(arguments)?[..] else {
                    return Err(Error::unsupported("this use of 'reverse_each'").into());
                };
                items.reverse();
                Sequence { whole: Rc::new(ITERATOR), items: std::mem::take(items) }
            }
            _ => {
                let whole = self.evaluate(subject)?;
                Sequence { items: elements(&whole).doing(|| format!("{function}()"))?, whole }
            }
        };
        // The loop may end at once, and the items have been made all the same.
        for item in &sequence.items {
            self.budget.spend_on(item)?;
        }
        Ok(sequence)
    }

    fn go_through(&mut self, iteration: Iteration, sequence: Sequence, lambda: &'a Lambda) -> Flow {
        let Sequence { whole, mut items } = sequence;
        let is_hash = matches!(*whole, Value::Hash(_));
        let may_break = matches!(iteration, Iteration::Each | Iteration::Map)
            || (iteration == Iteration::Filter && !is_hash);
        if iteration == Iteration::ReverseEach {
            items.reverse();
        }
        let (mut kept, mut size) = (Vec::new(), 0);
        for (place, item) in items.into_iter().enumerate() {
            let item = Rc::new(item);
            let arguments = match lambda.parameters.len() {
                1 => vec![item.clone()],
                _ if is_hash => item.items().iter().cloned().map(Rc::new).collect(),
                _ => vec![Rc::new(place.into()), item.clone()],
            };
            let result = match self.yield_to(lambda, arguments) {
                Err(Stop::Break) if may_break => break,
                result => result.map_err(Error::from)?,
            };
            match (iteration, is_true(&result)) {
                (Iteration::Map, _) => self.append(&mut kept, &mut size, result)?,
                (Iteration::Filter, true) => self.append(&mut kept, &mut size, item)?,
                (Iteration::Any, true) | (Iteration::All, false) => {
                    return Ok(Rc::new(is_true(&result).into()));
                }
                _ => {}
            }
        }
        let result = match iteration {
            Iteration::Each => return Ok(whole),
            Iteration::ReverseEach => Value::Undef,
            Iteration::Any | Iteration::All => (iteration == Iteration::All).into(),
            Iteration::Filter if is_hash => to_hash(&kept)?,
            _ => Value::Array(kept),
        };
        Ok(self.made(result)?)
    }

    fn reduce(&mut self, items: Vec<Value>, lambda: &'a Lambda) -> Flow {
        let mut items = items.into_iter().map(Rc::new);
        let mut memo = items.next().unwrap_or_default();
        for item in items {
            match self.yield_to(lambda, vec![memo.clone(), item]) {
                Err(Stop::Break) => break,
                result => memo = result?,
            }
        }
        Ok(memo)
    }

    fn each_slice(&mut self, mut given: Vec<Value>, lambda: &'a Lambda) -> Result<Rc<Value>> {
        let count = lambda.parameters.len();
        if count != 1 && given.get(1) != Some(&count.into()) {
            return Err(other_arguments()).doing(|| "slice()");
        }
        let slices = slice(&given).doing(|| "slice()")?;
        let whole = given.swap_remove(0);
        let filler =
            if let Value::Hash(_) = whole { Value::Array(Vec::new()) } else { Value::Undef };
        for slice in slices.items() {
            let mut arguments =
                if count == 1 { vec![slice.clone()] } else { slice.items().to_vec() };
            arguments.resize(count, filler.clone());
            self.yield_once(lambda, arguments.into_iter().map(Rc::new).collect())?;
        }
        Ok(Rc::new(whole))
    }

    fn sort(&mut self, items: Vec<Value>, lambda: &'a Lambda) -> Result<Rc<Value>> {
        if items.iter().any(is_opaque) {
            return Err(opaque());
        }
        let lack = || Error::unsupported("a lambda for 'sort' that prints, or gives no order");
        let printed = self.printed();
        let mut compare = |a: &Value, b: &Value| {
            let mut rank = |a: &Value, b: &Value| match *self
                .yield_once(lambda, vec![Rc::new(a.clone()), Rc::new(b.clone())])?
            {
                Value::Int(rank) if self.printed() == printed => Ok(rank.cmp(&0)),
                _ => Err(lack()),
            };
            // Ruby asks about other pairs than we do, which shows unless the answers agree.
            let order = rank(a, b)?;
            if order == rank(b, a)?.reverse() { Ok(order) } else { Err(lack()) }
        };
        let items = sorted(items, &mut compare)?;
        self.made(Value::Array(items))
    }
}
