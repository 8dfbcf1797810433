//! Finding the keys in a user's authorized_keys.
//!
//! A key is known by its comment. One that has none, or has that of another file's resource, gets
//! a title made from its file's path, so that a purge can still name it.

use std::fs;

use super::file::KeyFile;
use super::line::FORMAT;
use crate::base::error::Result;
use crate::resource::{Context, Declaration, Relation};
use crate::types::shared::records::{self, Format, Kind, Store, Table};

const UNNAMED: &str = "unnamed-";

/// What an `ssh_authorized_key` says about where its key is.
pub struct AuthorizedKey {
    pub user: Option<String>,
    pub target: Option<String>,
    drops_privileges: bool,
    key: Option<String>,
    is_removal: bool,
}

pub fn usual_path(home: &str) -> String {
    format!("{}/.ssh/authorized_keys", home.trim_end_matches('/'))
}

impl AuthorizedKey {
    pub fn of(declaration: &Declaration) -> Result<Self> {
        Ok(Self {
            user: declaration.text("user")?,
            target: declaration.text("target")?.filter(|target| target != "absent"),
            drops_privileges: declaration.flag("drop_privileges")?.unwrap_or(true),
            key: declaration.list("key")?.pop(),
            is_removal: declaration.get("ensure").as_str() == Some("absent"),
        })
    }

    fn path(&self, cx: &Context) -> Result<String> {
        Ok(match (&self.target, &self.user) {
            (Some(target), _) => target.clone(),
            (None, Some(user)) => {
                cx.user(user)?.map(|user| usual_path(&user.home)).unwrap_or_default()
            }
            (None, None) => String::new(),
        })
    }
}

impl Kind for AuthorizedKey {
    fn format(&self) -> &'static Format {
        &FORMAT
    }

    fn home(&self, cx: &Context) -> Result<Box<dyn Store>> {
        Ok(Box::new(KeyFile {
            path: self.path(cx)?,
            user: self.user.clone(),
            drops_privileges: self.drops_privileges,
        }))
    }

    /// Knows the titles that [`unmanaged_keys`] makes up.
    fn find(&self, target: &str, table: &Table, name: &str) -> Option<usize> {
        if let Some(at) = table.find(name) {
            return Some(at);
        }
        let local = name.strip_prefix(target)?.strip_prefix(':')?;
        if let Some(number) = local.strip_prefix(UNNAMED) {
            let mut nameless = table.records().filter(|(_, record)| record.name.is_empty());
            let found = match &self.key {
                // Numbers shift as keys are removed.
                Some(key) if self.is_removal => {
                    nameless.find(|(_, record)| record.text("key").as_ref() == Some(key))
                }
                _ => nameless.nth(number.parse::<usize>().ok()?.checked_sub(1)?),
            };
            if let Some((at, _)) = found {
                return Some(at);
            }
        }
        if self.is_removal { table.find(local) } else { None }
    }

    fn relations(&self) -> Vec<Relation> {
        self.user.iter().map(|user| Relation::require("user", user)).collect()
    }
}

/// Every key in a file, one for each name.
pub fn keys_in(cx: &Context, user: &str, path: &str) -> Result<Vec<Declaration>> {
    let file =
        KeyFile { path: path.to_owned(), user: Some(user.to_owned()), drops_privileges: true };
    let opened = records::open(cx, &FORMAT, Box::new(file))?;
    let table = opened.table.borrow();
    let (mut keys, mut nameless) = (Vec::new(), 0);
    for (at, record) in table.records() {
        let title = match table.find(&record.name) {
            Some(last) if last != at => continue,
            Some(_) => record.name.clone(),
            None => {
                nameless += 1;
                format!("{path}:{UNNAMED}{nameless}")
            }
        };
        keys.push(record.declare(FORMAT.type_name, &title).with("user", user).with("target", path));
    }
    Ok(keys)
}

/// Whether a resource may be about this user's file. In doubt it is, since then the key is left
/// alone.
fn may_cover(cx: &Context, other: &Declaration, user: &str, path: &str) -> bool {
    let Ok(other) = AuthorizedKey::of(other) else { return true };
    if other.user.as_deref() == Some(user) {
        return true;
    }
    let Ok(theirs) = other.path(cx) else { return true };
    theirs == path || fs::canonicalize(theirs).ok() == fs::canonicalize(path).ok()
}

/// For `purge_ssh_keys`: a removal for each key in a user's file that the catalog does not manage.
/// Each has the relationships of the resource that asks.
pub fn unmanaged_keys(cx: &Context, user: &str, path: &str) -> Result<Vec<Declaration>> {
    let mut removals = Vec::new();
    for key in keys_in(cx, user, path)? {
        let title = match cx.catalog.find(FORMAT.type_name, key.title()) {
            None => key.title().to_owned(),
            Some(other) if may_cover(cx, other, user, path) => continue,
            Some(_) => format!("{path}:{}", key.title()),
        };
        let mut removal = Declaration::new(FORMAT.type_name, &title).with("ensure", "absent");
        for name in ["key", "user", "target"] {
            removal.set(name, key.get(name).clone());
        }
        records::copy_relationships(cx.declaration, &mut removal);
        removals.push(removal);
    }
    Ok(removals)
}
