//! Tests that drive the binary in scratch folders. None needs root or a Puppet server.

mod account;
mod engine;
mod file;
mod modules;
mod package;
mod records;
mod service;
mod support;
