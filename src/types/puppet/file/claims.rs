//! What a file, or a tree of them, tells the watching daemon.

use std::path::PathBuf;

use super::File;
use super::recurse::is_in_catalog;
use super::source::Sources;
use crate::resource::{Aspect, Claim, Context};

impl File {
    pub(super) fn claim(&self, cx: &Context) -> Claim {
        let is_stray =
            !self.is_declared() && matches!(self.sources, Sources::None) && self.target.is_none();
        Claim { is_stray, ..self.claim_at(cx, self.path.clone(), self.depth) }
    }

    /// For itself, or for what is so many levels below the top of its tree.
    fn claim_at(&self, cx: &Context, path: PathBuf, depth: usize) -> Claim {
        let has_content = !matches!(self.sources, Sources::None) || cx.declaration.has("content");
        // A new label or time shows only as a change to the whole.
        let is_whole = (has_content && self.options.replace)
            || cx.declaration.has("audit")
            || self.options.label.is_given();
        let takes_entries = self.options.tree.as_ref().filter(|tree| {
            !tree.is_remote_only && tree.limit.is_none_or(|limit| depth < limit as usize)
        });
        Claim {
            path,
            aspect: if is_whole { Aspect::Content } else { Aspect::Attributes },
            follows: self.follows(),
            is_stray: false,
            entries_except: takes_entries.map(|tree| tree.ignore.clone()),
        }
    }

    /// Those of all that is in its tree now. A tree that cannot be listed fails its next turn.
    pub(super) fn claims_in_tree(&self, cx: &Context) -> Vec<Claim> {
        let Some(tree) = self.options.tree.as_ref().filter(|_| self.is_declared()) else {
            return Vec::new();
        };
        let list = || self.walk(tree).entries(&self.path, &|path| !is_in_catalog(cx, path));
        let mut claims = Vec::new();
        for entry in crate::log::silently(list).unwrap_or_default() {
            let path = self.path.join(&entry.name);
            if !is_in_catalog(cx, &path) {
                claims.push(self.claim_at(cx, path, entry.name.components().count()));
            }
        }
        claims
    }
}
