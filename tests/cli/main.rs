//! Tests that drive the binary in scratch folders. None needs root or a Puppet server.

#![cfg(unix)]

mod account;
mod agent;
mod batch;
mod check;
mod commands;
mod connections;
mod cron;
mod daemon;
mod deferred;
mod edits;
mod engine;
mod facter;
mod facts;
mod file;
mod filebucket;
mod following;
mod input;
mod kills;
mod limits;
mod modules;
mod offline;
mod openvox;
mod package;
mod plugins;
mod records;
mod releases;
mod ruby;
mod secrets;
mod server;
mod service;
mod sources;
mod spool;
mod stalls;
mod support;
mod tls;
mod unfinished;
mod watch;
mod wear;
mod web;
