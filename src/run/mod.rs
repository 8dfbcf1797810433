//! One run: lock, choose a server, facts, catalog, apply, report.
//!
//! This is where the engine, the types, Ruby and the client meet; none of them knows the others.
//! Whatever becomes of a run, it leaves a report and a summary, and its exit code tells the truth.
//!
//! | File | Job |
//! |---|---|
//! | `agent` | the agent's run, from server to server |
//! | `attempt` | that run on one server, falling back on the `cache` with its `stamp` |
//! | `fetch` | the environment, its `plugins` and `ruby_facts`, and its catalog |
//! | `apply` | a catalog in hand, for the agent and for `poppet apply`, with its `registry` |
//! | `record`, `crash`, `verdict` | what a run leaves behind |
//! | `deliver`, `courier`, `salvage` | reports in their order; finding a server; after a kill |
//! | `repair`, `handover` | what the watching daemon has done between runs, and learns from them |
//! | `alone` | steps of a run as commands: `plugin download` and `facts upload` |
//! | `check`, `health` | `poppet check` and `poppet status`, which only look |

mod agent;
pub mod alone;
pub mod apply;
mod attempt;
mod cache;
pub mod check;
mod courier;
pub mod crash;
mod deliver;
pub mod fetch;
mod handover;
pub mod health;
mod plugins;
mod record;
mod registry;
pub mod repair;
pub mod ruby_facts;
mod salvage;
mod stamp;
mod verdict;

pub use agent::agent;
use deliver::deliver;
pub use handover::Handover;
pub use record::{hook, recorded};
pub use registry::{local_ruby, registry};
pub use verdict::Verdict;
