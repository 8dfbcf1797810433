//! Which fragments belong to which file.
//!
//! A fragment names its file by path, title or tag. The catalog is searched once for a whole run,
//! not once for each file.

use std::collections::{HashMap, HashSet};

use super::{FILE, FRAGMENT};
use crate::base::error::{Doing, Result};
use crate::resource::{Catalog, CatalogIndex, Context, Declaration};

#[derive(PartialEq, Eq, Hash)]
enum Link {
    Target(String),
    Tag(String),
}

#[derive(Default)]
struct Index {
    /// Every link that some file answers to.
    answered: HashSet<Link>,
    /// The ids of the fragments that have each link.
    fragments: HashMap<Link, Vec<usize>>,
    /// Those whose target or tag is Deferred, and so is not known before a file's turn.
    undecided: Vec<usize>,
}

impl CatalogIndex for Index {
    fn of(catalog: &Catalog) -> Self {
        let mut index = Self::default();
        index.answered.extend(catalog.of_type(FILE.name).flat_map(links_of_file));
        for (id, fragment) in catalog.all().iter().enumerate() {
            if fragment.type_name != FRAGMENT.name {
                continue;
            }
            if is_undecided(fragment) {
                index.undecided.push(id);
                continue;
            }
            for link in links_of_fragment(fragment) {
                index.fragments.entry(link).or_default().push(id);
            }
        }
        index
    }
}

fn is_undecided(fragment: &Declaration) -> bool {
    fragment.get("target").has_deferred() || fragment.get("tag").has_deferred()
}

fn links_of_file(file: &Declaration) -> Vec<Link> {
    let mut links = vec![Link::Target(file.title().into()), Link::Target(file.namevar("path"))];
    // A fragment may have one of its tags, or the very same list of them.
    let tags = file.get("tag");
    links.extend(tags.items().iter().map(|tag| Link::Tag(tag.to_string())));
    if !tags.is_undef() {
        links.push(Link::Tag(tags.to_string()));
    }
    links
}

fn links_of_fragment(fragment: &Declaration) -> Vec<Link> {
    let mut links = Vec::new();
    if fragment.has("target") {
        links.push(Link::Target(fragment.get("target").to_string()));
    }
    if fragment.has("tag") {
        links.push(Link::Tag(fragment.get("tag").to_string()));
    }
    links
}

/// The ids of the fragments of the file whose turn it is, in catalog order.
pub fn fragments(cx: &Context) -> Result<Vec<usize>> {
    let index = cx.host.indexes.get::<Index>(cx.catalog);
    let links = links_of_file(cx.declaration);
    let mut ids: Vec<usize> =
        links.iter().filter_map(|link| index.fragments.get(link)).flatten().copied().collect();
    for &id in &index.undecided {
        let fragment =
            cx.resolved_part(id, &["target", "tag"]).doing(|| &cx.catalog[id].reference)?;
        if links_of_fragment(&fragment).iter().any(|link| links.contains(link)) {
            ids.push(id);
        }
    }
    ids.sort();
    ids.dedup();
    Ok(ids)
}

/// Whether any file may take this fragment.
pub fn has_file(cx: &Context) -> bool {
    let index = cx.host.indexes.get::<Index>(cx.catalog);
    is_undecided(cx.declaration)
        || links_of_fragment(cx.declaration).iter().any(|link| index.answered.contains(link))
}
