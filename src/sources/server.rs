//! Where file content comes from. `client` implements this for a real server.
//!
//! Pass these errors on with `?` or `doing`, which keep their kind: failover depends on it.

use std::fs::File;
use std::io::Write;

use super::Store;
use crate::base::error::Result;
use crate::catalog::FileMetadata;
use crate::settings::Endpoint;

#[derive(Clone, Copy)]
pub struct SourceQuery<'a> {
    /// A `puppet:` URL as the manifest has it, not escaped.
    pub source: &'a str,
    pub follow_links: bool,
    /// Such as `sha256` or `mtime`.
    pub checksum_type: &'a str,
    /// `ignore`, `use` or `use_when_creating`.
    pub source_permissions: &'a str,
}

#[derive(Clone, Copy)]
pub struct Recursion<'a> {
    pub limit: Option<u32>,
    pub ignore: &'a [String],
    pub max_files: i64,
}

#[derive(Clone, Copy, Default)]
pub struct WebRequest<'a> {
    /// An `http:` or `https:` URL. A user and password in it become basic authentication. Redirects
    /// are followed.
    pub url: &'a str,
    pub headers: &'a [(&'a str, &'a str)],
    /// A proxy's URL, in place of the settings.
    pub proxy: Option<&'a str>,
}

pub struct WebReply {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
}

impl WebReply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

pub trait FileServer {
    /// What is kept for runs with no server. Only the agent has it.
    fn store(&self) -> Option<&Store<'_>> {
        None
    }

    /// Whether the run's server has failed to answer since the catalog came.
    fn was_lost(&self) -> bool {
        false
    }

    /// False for a command that works without a server.
    fn has_server(&self) -> bool {
        true
    }

    /// `None` if the server has no such file.
    fn metadata(&self, query: SourceQuery) -> Result<Option<FileMetadata>>;

    /// The source and all below it, or `None` if the server has no such file.
    fn listing(
        &self,
        query: SourceQuery,
        recursion: Recursion,
    ) -> Result<Option<Vec<FileMetadata>>>;

    /// Streams a `puppet:` source. Give the metadata's `content_uri` if it has one.
    fn download(&self, source: &str, content_uri: Option<&str>, into: &mut dyn Write)
    -> Result<()>;

    /// With `into`, a GET whose body is streamed there if the status is 2xx; without, a HEAD. Any
    /// status is `Ok`.
    fn web(&self, request: WebRequest, into: Option<&mut dyn Write>) -> Result<WebReply>;

    /// Stores content in the filebucket of `server`, or of the run's server, unless it is there
    /// already. `key` is `ALGORITHM/DIGEST/ABSOLUTE/PATH`.
    fn back_up(
        &self,
        server: Option<&Endpoint>,
        key: &str,
        length: u64,
        content: &File,
    ) -> Result<()>;

    /// Streams content from a remote filebucket. `key` is `ALGORITHM/DIGEST`.
    fn restore(&self, server: Option<&Endpoint>, key: &str, into: &mut dyn Write) -> Result<()>;
}
