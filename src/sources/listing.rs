//! A directory on the Puppet server, with all that is below it.
//!
//! Its names become paths that root writes to, so a listing is refused whole unless each of them
//! stays inside the directory.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::{Lookup, Metadata, Recursion, Source};
use crate::base::error::{Result, fail};
use crate::catalog::{FileMetadata, RemoteKind};
use crate::sys::paths;

/// What a listing calls the source itself.
const TOP: &str = ".";

pub struct Listing {
    pub top: Box<Metadata>,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    /// Relative to the top.
    pub name: PathBuf,
    pub metadata: Box<Metadata>,
}

impl Lookup<'_> {
    /// `None` if there is nothing at this `puppet:` URL. `inlined` has a static catalog's listings
    /// by source, in which case the server is not asked.
    pub fn list(
        &self,
        url: &str,
        recursion: Recursion,
        inlined: Option<&HashMap<String, Vec<FileMetadata>>>,
    ) -> Result<Option<Listing>> {
        let fetched;
        let replies = match inlined {
            Some(listings) => listings
                .iter()
                .find(|(source, _)| source.trim_end_matches('/') == url)
                .map(|(_, listing)| listing),
            None => {
                fetched = self.server.listing(self.query(url), recursion)?;
                fetched.as_ref()
            }
        };
        let Some(replies) = replies.filter(|replies| !replies.is_empty()) else { return Ok(None) };
        check_names(replies)?;
        let Some(top) = replies.iter().find(|reply| name_of(reply) == TOP) else {
            fail!("the server's listing does not describe the directory itself");
        };
        let mut entries = Vec::with_capacity(replies.len());
        for reply in replies {
            let name = name_of(reply);
            if name != TOP {
                let metadata = self.served(Source::Puppet(format!("{url}/{name}")), reply);
                entries.push(Entry { name: name.into(), metadata });
            }
        }
        Ok(Some(Listing { top: self.served(Source::Puppet(url.into()), top), entries }))
    }
}

fn name_of(reply: &FileMetadata) -> &str {
    reply.relative_path.as_deref().unwrap_or(TOP)
}

/// Each name must be a plain one, in a directory of the same listing.
fn check_names(replies: &[FileMetadata]) -> Result<()> {
    let directories: HashSet<&str> =
        replies.iter().filter(|it| it.kind == RemoteKind::Directory).map(name_of).collect();
    for name in replies.iter().map(name_of).filter(|name| *name != TOP) {
        let parent = name.rsplit_once('/').map_or(TOP, |(parent, _)| parent);
        if !name.split('/').all(is_plain) || !directories.contains(parent) {
            fail!("the server's listing names {name:?}, which is not within the directory");
        }
    }
    Ok(())
}

fn is_plain(part: &str) -> bool {
    Path::new(part).components().eq([Component::Normal(part.as_ref())])
        && !part.contains('\0')
        && paths::is_taken_literally(part)
}
