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
//! A module imports only from the rows below its own. `tests/layout.rs` reads this table and holds
//! the code to it.
//!
//! | Modules | Job |
//! |---|---|
//! | `cli` | a file for each subcommand |
//! | `daemon` | the schedule, signals, a process for each run, the listener, `watch` |
//! | `run` | one run, which wires the rest together; also a repair, `check` and `status` |
//! | `engine`, `types`, `ruby`, `client` | the transaction; built-in types; the site's; the API |
//! | `resource`, `report` | the contract between the engine and the types; what a run tells |
//! | `sources`, `facts`, `deferred`, `state` | what a run reads and keeps |
//! | `http` | requests, proxies and their errors |
//! | `pki` | keys, certificates and TLS |
//! | `catalog`, `process` | a compiled catalog; running commands |
//! | `settings` | one table for puppet.conf, flags, `config print` and the manual |
//! | `log` | the console, files, syslog, and the report's copy |
//! | `sys`, `value` | the operating system, and all `unsafe`; Puppet's data, JSON and YAML |
//! | `base` | errors, text, time, digests, patterns |
//!
//! `engine`, `types`, `ruby` and `client` share a row, so they never import each other. `run` hands
//! the engine a `TypeRegistry`, whose source of further types is `ruby`, and hands the types a
//! `FileServer` that `client` implements, behind a `Store` that stands in when none answers.
//!
//! # Where Windows lives
//!
//! - `sys/unix` and `sys/windows` have the same modules, and one of the two is built. Other code
//!   asks them what can be done, such as whether files have owners.
//! - `types/windows` has the registry's types and the providers of exec and service.
//!   `types/mod.rs` lists each platform's types.
//! - `facts/windows.rs` has the facts, and `facts/legacy.rs` their flat names.
//! - `settings/layout.rs` has the default directories, `process` the way to start PowerShell, and
//!   `cli/service.rs` the service's subcommand.
//!
//! All but `sys` is compiled on both platforms, so a Linux build type-checks it.
//!
//! # Adding a type
//!
//! 1. Read the contract in `resource/mod.rs`, and `types/puppet/notify.rs` for a small example.
//! 2. Write its file in `types/puppet` or `types/modules`: a `TYPE` table, a `parse` function that
//!    fills a typed struct, and `impl Resource`.
//! 3. Name it in `ON_LINUX`, `ON_WINDOWS` or both, in `types/mod.rs`.
//! 4. Run `make man`, which writes its part of the manual from the table.
//! 5. Test it through the binary in `tests/cli/`, and against the Ruby agent with a case in
//!    `tests/lab/cases/`.
//!
//! A type that is known only at run time has no table. It implements `ResourceType`, and is
//! registered or comes from the registry's `TypeSource`, as Ruby's types do.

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
mod ruby;
mod run;
mod settings;
mod sources;
mod state;
#[allow(unsafe_code, reason = "the operating system is called here, and nowhere else")]
mod sys;
mod types;
mod value;

pub use cli::main;
