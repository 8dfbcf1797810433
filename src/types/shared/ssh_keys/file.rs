//! An authorized_keys file, read and written with its user's rights.
//!
//! The user controls the path, so root's rights would let a link of theirs expose or replace any
//! file.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::process::Credentials;
use crate::resource::Context;
use crate::sys::identity::acting_as;
use crate::sys::place::{Place, Stat};
use crate::sys::{self, accounts};
use crate::types::shared::records::{Flat, Store, Table};

const DIRECTORY_MODE: u32 = 0o700;
const FILE_MODE: u32 = 0o600;
const WRITABLE_BY_OTHERS: u32 = 0o022;

pub struct KeyFile {
    /// Empty if it is in the home of a user who does not exist.
    pub path: String,
    pub user: Option<String>,
    pub drops_privileges: bool,
}

impl KeyFile {
    fn write_as(&self, credentials: &Credentials, uid: u32, content: &[u8]) -> io::Result<()> {
        let path = Path::new(&self.path);
        let (place, old) = acting_as(credentials, || {
            // A missing home is not made.
            if let Some(directory) =
                path.parent().filter(|directory| directory.parent().is_some_and(Path::is_dir))
            {
                sys::make_directory(directory, DIRECTORY_MODE)?;
            }
            let place = Place::behind_links(path)?;
            place.stat().map(|old| (place, old))
        })?;
        if let Some(other) = old.map(|old| old.uid).filter(|owner| *owner != uid && uid != 0) {
            return Err(io::Error::other(format!(
                "it belongs to uid {other}; give it to the user, or set drop_privileges => false"
            )));
        }
        let (owner, group) = (old.map(|old| old.uid), old.map(|old| old.gid));
        match acting_as(credentials, || replace(&place, content, owner, group)) {
            // The user may rewrite their own file in a directory that is closed to them, but only
            // root can do so whole.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && old.is_some() => {
                replace(&place, content, owner, group)
            }
            replaced => replaced,
        }
    }

    fn write_as_agent(&self, uid: u32, gid: Option<u32>, content: &[u8]) -> io::Result<()> {
        let path = Path::new(&self.path);
        let directory = path.parent().unwrap_or(path).canonicalize()?;
        // As in Puppet, / and the directories directly in it are taken on trust.
        for directory in
            directory.ancestors().filter(|directory| directory.components().count() > 2)
        {
            let is_trusted =
                |it: Stat| it.uid == accounts::effective_uid() && it.mode & WRITABLE_BY_OTHERS == 0;
            if !Place::of(directory)?.stat()?.is_some_and(is_trusted) {
                let directory = directory.display();
                return Err(io::Error::other(format!(
                    "drop_privileges is false, but others can write to {directory}"
                )));
            }
        }
        replace(&Place::behind_links(path)?, content, Some(uid), gid)
    }
}

fn replace(place: &Place, content: &[u8], uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
    let mut staged = place.stage()?;
    staged.file.write_all(content)?;
    staged.set_owner(uid, gid)?;
    staged.set_mode(FILE_MODE)?;
    match place.open() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        old => staged.keep_label(&old?)?,
    }
    staged.commit()
}

impl Store for KeyFile {
    fn target(&self) -> &str {
        &self.path
    }

    fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    fn variant(&self) -> &'static str {
        if self.drops_privileges { "user" } else { "agent" }
    }

    fn file(&self, cx: &Context) -> Result<Option<File>> {
        let name = self.user.as_deref().filter(|_| self.drops_privileges);
        let user = match name {
            Some(name) => cx.user(name)?,
            None => None,
        };
        let Some(user) = user else {
            return Flat::open(&self.path).doing(|| format!("Could not read {}", self.path));
        };
        // Finding a user's other groups takes a process, and they are seldom needed.
        let simple = Credentials { uid: Some(user.uid), gid: Some(user.gid), groups: None };
        match acting_as(&simple, || Flat::open(&self.path)) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                acting_as(&cx.credentials(name, None)?, || Flat::open(&self.path))
            }
            opened => opened,
        }
        .doing(|| format!("Could not read {} as the user {}", self.path, user.name))
    }

    fn save(&self, cx: &Context, table: &Table) -> Result<()> {
        let Some(name) = &self.user else {
            fail!("Could not write {}: the key needs a user", self.path)
        };
        let Some(user) = cx.user(name)? else {
            fail!("Could not write the keys of {name}: there is no such user")
        };
        if !accounts::is_root() && user.uid != accounts::effective_uid() {
            fail!("Could not write {}: only root can write another user's keys", self.path);
        }
        if !self.drops_privileges {
            let gid = cx.group(name)?.map(|group| group.gid);
            let written = self.write_as_agent(user.uid, gid, &table.to_bytes());
            return written.doing(|| format!("Could not write {}", self.path));
        }
        self.write_as(&cx.credentials(Some(name), None)?, user.uid, &table.to_bytes())
            .doing(|| format!("Could not write {} as the user {name}", self.path))
    }
}
