//! What several types have in common. No type imports another: both import from here.

pub mod ini;
pub mod lines;
pub mod parameters;
pub mod records;
