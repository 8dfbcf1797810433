//! poppet is a Puppet agent. The library exists to serve the binary; [`main`] is all that is
//! public.
//!
//! # The map
//!
//! Everything blocks: there is no async runtime and no thread pool. A signal handler sets an atomic
//! and writes to a self-pipe, which every wait watches. Each run happens in a forked process, so
//! the agent stays small, can enforce `runtimeout`, and survives a crash. On Windows, service
//! controls set the same atomics, an event stands for the self-pipe, and the run's process is this
//! program started again in a job object.
//!
//! A module imports only from the rows below its own.
//!
//! | Modules | Job |
//! |---|---|
//! | `cli` | one file for each subcommand |
//! | `daemon` | the schedule, signals, a process for each run, the listener |
//! | `run` | one run: lock, server, facts, catalog, apply, report; also `check` and `status` |
//! | `engine`, `types`, `client` | the graph and the transaction; the resource types; the Puppet API and enrolment |
//! | `resource`, `report`, `state`, `facts`, `deferred` | the contract between engine and types; what a run reads and writes |
//! | `http` | requests, proxies and their errors |
//! | `catalog`, `pki`, `process`, `scratch` | a compiled catalog; keys and TLS; running commands; temporary directories |
//! | `settings` | one table for puppet.conf, flags, `config print` and the manual |
//! | `log` | the console, files, syslog, and the report's copy |
//! | `sys`, `value`, `error`, `text`, `time`, `digest`, `order`, `pattern` | `sys` holds all `unsafe` and all that is particular to Unix or to Windows |
//!
//! `engine` and `types` never import each other: `run` hands the engine the list of types, and
//! hands the types a `FileServer` that `resource` declares and `client` implements.
//!
//! # Adding a type
//!
//! 1. Read the contract in `resource/mod.rs`, and `types/notify.rs` for the smallest example.
//! 2. Write `types/NAME.rs`: a `TYPE` table, a `parse` function that fills a typed struct, and
//!    `impl Resource`.
//! 3. Name it in `types/mod.rs`, as a module and in `ON_LINUX`, `ON_WINDOWS` or both.
//! 4. Run `make man`, which writes its part of the manual from the table.
//! 5. Test it through the binary in `tests/cli/`, and against the Ruby agent with a case in
//!    `tests/lab/cases/`.

mod base;
mod catalog;
mod cli;
mod client;
mod daemon;
mod deferred;
mod engine;
mod facts;
mod http;
mod log;
#[cfg(test)]
mod manual;
mod pki;
mod process;
mod report;
mod resource;
mod run;
mod settings;
mod sources;
mod state;
#[allow(unsafe_code, reason = "the operating system is called here, and nowhere else")]
mod sys;
mod types;
mod value;

pub use cli::main;
