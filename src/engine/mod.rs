//! The engine: it orders a catalog's resources and applies them, knowing types only through
//! [`crate::resource`].
//!
//! A [`Plan`] is made first and changes nothing, so a catalog with a bad value, a duplicate or a
//! missing dependency is refused whole. A [`Transaction`] then walks the plan's graph, in catalog
//! order wherever relationships leave a choice, and gives each resource one status.
//!
//! | Step | Files |
//! |---|---|
//! | planning | `plan` leads; `item` parses, then `contain`, `generate`, `prepare` and `link` |
//! | walking | `transaction` leads; `graph` and `postponed` pick, `select` and `failures` skip |
//! | one resource | `evaluate` leads; `expand` and `amend`, `harness` and `event`, then `refresh` |
//! | several at once | `batch` |
//! | repairs between runs | `focus` picks their resources by the paths that `claims` notes |
//! | only looking | `review`, `cycles`, `dot` |

mod amend;
mod batch;
mod claims;
mod contain;
mod cycles;
mod deferral;
mod dot;
mod evaluate;
mod event;
mod expand;
mod failures;
mod focus;
mod generate;
mod graph;
mod harness;
mod item;
mod link;
mod plan;
mod postponed;
mod prepare;
mod refresh;
mod review;
mod rules;
mod select;
#[cfg(test)]
mod tests;
mod transaction;

pub use focus::Focus;
pub use plan::Plan;
pub use review::{Inspector, Observed, Providers, Review};
pub use rules::Rules;
pub use transaction::{Ending, Ledger, Transaction};
