//! The engine: it orders a catalog's resources and applies them, knowing types only through
//! [`crate::resource`].

mod dot;
mod expand;
mod graph;
mod harness;
mod item;
mod link;
mod plan;
mod refresh;
mod review;
#[cfg(test)]
mod tests;
mod transaction;

pub use plan::Plan;
pub use review::{instances, observe, review, vet};
pub use transaction::{Ending, Ledger, Rules, Transaction};
