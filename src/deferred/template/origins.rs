//! Whether one array or hash may be in a value twice. Ruby's YAML then has an anchor and an alias,
//! which it has not for two that are only equal. Our values have no identity, so we go by where the
//! parts of an expression come from.

use super::evaluator::Evaluator;
use super::syntax::{Callee, Expression, Iteration, Node};

/// A bit for each variable that a value may have collections from. `None` if it may have one twice.
pub type Origins = Option<u64>;

pub const FRESH: Origins = Some(0);
pub const FACTS: Origins = Some(1 << 63);

/// Variables that are far apart share a bit, which errs on the safe side.
pub fn with_variable(origins: Origins, place: usize) -> Origins {
    Some(origins? | 1 << (place % 63))
}

impl Evaluator<'_, '_> {
    pub fn origins(&self, node: &Node) -> Origins {
        match &*node.expression {
            Expression::Literal(_) | Expression::Interpolation(_) => FRESH,
            Expression::Variable(name) => self.origins_of_variable(name),
            Expression::Array(items) => self.origins_of_all(&mut items.iter()),
            Expression::Hash(entries) => self.origins_of_all(&mut entries.iter().map(|it| &it.1)),
            Expression::Access(whole, keys) if keys.len() == 1 => self.origins(whole),
            Expression::Operation(_, left, right) => {
                self.origins_of_all(&mut [left, right].into_iter())
            }
            Expression::Call(call) => match call.callee {
                // None of these gives a part of an argument twice.
                Callee::Function(_) | Callee::WithLambda(Iteration::Filter | Iteration::Sort) => {
                    self.origins_of_all(&mut call.arguments.iter())
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub fn origins_of_all(&self, nodes: &mut dyn Iterator<Item = &Node>) -> Origins {
        let mut all = 0;
        for node in nodes {
            all |= self.origins(node).filter(|own| own & all == 0)?;
        }
        Some(all)
    }
}
