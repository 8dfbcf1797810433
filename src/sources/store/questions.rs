//! The store as a [`FileServer`]: metadata and listings are answers, in the server's own JSON, less
//! what changes there and means nothing here.

use std::fs::File;
use std::io::Write;

use super::{Store, name_of};
use crate::base::error::{Error, Result};
use crate::catalog::{FileMetadata, RemoteKind, decode_reply};
use crate::settings::Endpoint;
use crate::sources::{FileServer, Recursion, SourceQuery, WebReply, WebRequest};

/// How the question for a listing starts.
pub const LISTING: &str = "listing";

impl Store<'_> {
    /// No files means that the server has no such source.
    fn described(
        &self,
        query: SourceQuery,
        what: &str,
        ask: &dyn Fn() -> Result<Vec<FileMetadata>>,
    ) -> Result<Vec<FileMetadata>> {
        let SourceQuery { source, follow_links, checksum_type, source_permissions } = query;
        let links = if follow_links { "follow" } else { "manage" };
        let question = [what, links, checksum_type, source_permissions].join(" ");
        let mut fresh = None;
        let answer = self.answer(source, &question, &mut || {
            Ok(in_short(fresh.insert(ask()?), source_permissions != "ignore"))
        })?;
        match fresh {
            Some(files) => Ok(files),
            None => decode_reply(answer.as_bytes()),
        }
    }
}

fn in_short(files: &[FileMetadata], has_permissions: bool) -> String {
    let quoted = |text: &str| serde_json::to_string(text).unwrap_or_default();
    let mut objects = Vec::with_capacity(files.len());
    for file in files {
        let kind = match file.kind {
            RemoteKind::File => "file",
            RemoteKind::Directory => "directory",
            RemoteKind::Link => "link",
        };
        let mut object = format!(r#"{{"type":"{kind}""#);
        for (name, text) in
            [("relative_path", &file.relative_path), ("destination", &file.destination)]
        {
            if let Some(text) = text {
                object += &format!(r#","{name}":{}"#, quoted(text));
            }
        }
        for (name, number) in [("owner", file.owner), ("group", file.group), ("mode", file.mode)] {
            if let Some(number) = number.filter(|_| has_permissions) {
                object += &format!(r#","{name}":{number}"#);
            }
        }
        // A directory's is its time of change, which each deployment moves.
        if let Some(sum) = file.checksum.as_ref().and_then(|checksum| checksum.value.as_deref())
            && file.kind != RemoteKind::Directory
        {
            object += &format!(r#","checksum":{{"value":{}}}"#, quoted(sum));
        }
        objects.push(object + "}");
    }
    format!("[{}]", objects.join(","))
}

impl FileServer for Store<'_> {
    fn store(&self) -> Option<&Store<'_>> {
        Some(self)
    }

    fn was_lost(&self) -> bool {
        self.server.was_lost()
    }

    fn has_server(&self) -> bool {
        self.server.has_server()
    }

    fn metadata(&self, query: SourceQuery) -> Result<Option<FileMetadata>> {
        let ask = || Ok(self.server.metadata(query)?.map_or_else(Vec::new, |file| vec![file]));
        Ok(self.described(query, "metadata", &ask)?.pop())
    }

    fn listing(
        &self,
        query: SourceQuery,
        recursion: Recursion,
    ) -> Result<Option<Vec<FileMetadata>>> {
        let Recursion { limit, ignore, max_files } = recursion;
        let depth = limit.map_or_else(|| "all".into(), |limit| limit.to_string());
        let what = format!("{LISTING} {depth} {max_files} {}", ignore.join("\0"));
        let ask = || Ok(self.server.listing(query, recursion)?.unwrap_or_default());
        Ok(Some(self.described(query, &what, &ask)?).filter(|files| !files.is_empty()))
    }

    fn download(
        &self,
        source: &str,
        content_uri: Option<&str>,
        into: &mut dyn Write,
    ) -> Result<()> {
        self.server.download(source, content_uri, into)
    }

    fn web(&self, request: WebRequest, into: Option<&mut dyn Write>) -> Result<WebReply> {
        let reply = self.server.web(request, into)?;
        if self.is_proxy_offline(reply.status) {
            let name = name_of(request.url);
            if self.index.borrow().entries().iter().any(|it| it.source() == name) {
                return Err(Error::unanswered(format!("the server answered {}", reply.status)));
            }
        }
        Ok(reply)
    }

    fn back_up(
        &self,
        server: Option<&Endpoint>,
        key: &str,
        length: u64,
        content: &File,
    ) -> Result<()> {
        self.server.back_up(server, key, length, content)
    }

    fn restore(&self, server: Option<&Endpoint>, key: &str, into: &mut dyn Write) -> Result<()> {
        self.server.restore(server, key, into)
    }
}
