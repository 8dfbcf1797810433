#![allow(dead_code, unused_imports)]

mod catalog;
#[cfg(test)]
mod chance;
mod cli;
mod deferred;
mod digest;
mod engine;
mod error;
mod log;
mod pattern;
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
