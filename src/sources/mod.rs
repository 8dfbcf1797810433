//! Content that comes from elsewhere.

mod server;
pub mod url;

pub use server::{FileServer, Recursion, SourceQuery, WebReply, WebRequest};
