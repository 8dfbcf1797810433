#![allow(dead_code, unused_imports)]

mod catalog;
#[cfg(test)]
mod chance;
mod cli;
mod client;
mod daemon;
mod deferred;
mod digest;
mod engine;
mod error;
mod facts;
mod http;
mod log;
mod pattern;
mod pki;
mod process;
mod report;
mod resource;
mod run;
mod settings;
mod state;
mod sys;
mod text;
mod time;
mod types;
mod value;

pub use cli::main;
