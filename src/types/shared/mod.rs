//! What several types have in common. No type imports another: both import from here.

pub mod bucket;
pub mod ini;
pub mod lines;
pub mod parameters;
pub mod paths;
pub mod records;
pub mod shell;
