//! Content that comes from elsewhere.

mod server;

pub use server::{FileServer, Recursion, SourceQuery, WebReply, WebRequest};
