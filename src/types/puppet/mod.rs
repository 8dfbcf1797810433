//! Puppet's own types, and those of the core modules that its agent bundles.
//!
//! Each has a `TYPE` table, a `parse` that never looks at the host, and a `Resource`. None imports
//! another.

pub mod augeas;
pub mod cron;
pub mod exec;
pub mod file;
pub mod filebucket;
pub mod group;
pub mod host;
pub mod mailalias;
pub mod mount;
pub mod notify;
pub mod package;
pub mod resources;
pub mod schedule;
pub mod service;
pub mod ssh_authorized_key;
pub mod sshkey;
pub mod stage;
pub mod tidy;
pub mod user;
pub mod yumrepo;
