//! What every module may need, and that knows nothing of Puppet's workings or of the host.

#[cfg(test)]
pub mod chance;
pub mod chunks;
pub mod digest;
pub mod error;
pub mod pattern;
pub mod text;
pub mod time;
