//! Content that comes from elsewhere: a path on this host, the Puppet server or the web.
//!
//! A [`Source`] says where. A [`Lookup`] finds its [`Metadata`], which fetches the content against
//! a [`Sum`]; [`Source::download`] takes both steps for a caller that has no use for the metadata.
//! Both compare content from the Puppet server with the server's digest.
//!
//! Content is streamed, so the verdict comes after the last byte: write it where it can be thrown
//! away. Errors from the [`FileServer`] keep their kind, on which failover and stopping depend.
//!
//! In an agent's run the server has a [`Store`] before it, which stands in when no answer comes.

pub mod checksum;
mod fetch;
mod listing;
mod metadata;
mod server;
mod source;
mod store;
pub mod url;

pub use checksum::{Checksum, Sum};
pub use fetch::{FetchError, Sample, WebAccess};
pub use metadata::{Finding, Kind, Lookup, Metadata};
pub use server::{FileServer, Recursion, SourceQuery, WebReply, WebRequest};
pub use source::Source;
pub use store::{Extent, Store, Wanted, remembered};
