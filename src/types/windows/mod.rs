//! The types that only Windows has, and its own providers for those that Linux has too.
//!
//! All of it is compiled on every platform, and reached only through the list for Windows.

pub mod exec;
pub mod registry;
pub mod service;
