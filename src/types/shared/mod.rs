//! What several types have in common. No type imports another: both import from here.

pub mod accounts;
pub mod bucket;
pub mod diff;
pub mod download;
pub mod exec;
pub mod ini;
pub mod lines;
pub mod parameters;
pub mod paths;
pub mod records;
pub mod releases;
pub mod services;
pub mod shell;
pub mod ssh_keys;
pub mod tool_lock;
pub mod unfinished;
