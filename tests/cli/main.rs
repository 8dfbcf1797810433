//! Tests that drive the binary in scratch folders. None needs root or a Puppet server.

#![cfg(unix)]

mod account;
mod agent;
mod commands;
mod daemon;
mod engine;
mod facts;
mod file;
mod kills;
mod limits;
mod modules;
mod package;
mod records;
mod ruby;
mod server;
mod service;
mod sources;
mod support;
mod tls;
mod web;
