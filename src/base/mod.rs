//! What every module may need, and that knows nothing of Puppet's workings or of the host.
//!
//! It is the bottom row, and imports no other module of this crate. What needs a file, a process
//! or the time zone belongs in `sys`.

#[cfg(test)]
pub mod chance;
pub mod chunks;
pub mod digest;
pub mod error;
pub mod pattern;
pub mod secrets;
pub mod text;
pub mod time;
pub mod url;
