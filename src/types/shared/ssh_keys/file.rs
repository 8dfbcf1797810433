//! An authorized_keys file, read and written with its user's rights.
//!
//! The user controls the path, so root's rights would let a link of theirs expose or replace any
//! file.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::process::Credentials;
use crate::resource::Context;
use crate::sys::identity::acting_as;
use crate::sys::place::{Place, Stat};
use crate::sys::staged::{Access, Edit, Outcome};
use crate::sys::{self, accounts};
use crate::types::shared::records::{Flat, Revise, Store};

const DIRECTORY_MODE: u32 = 0o700;
const FILE_MODE: u32 = 0o600;
const PRIVATE: Access = Access { uid: None, gid: None, mode: Some(FILE_MODE), new_mode: FILE_MODE };
const WRITABLE_BY_OTHERS: u32 = 0o022;

pub struct KeyFile {
    /// Empty if it is in the home of a user who does not exist.
    pub path: String,
    pub user: Option<String>,
    pub drops_privileges: bool,
}

impl KeyFile {
    fn begin_as(&self, credentials: &Credentials) -> io::Result<Edit> {
        let path = Path::new(&self.path);
        acting_as(credentials, || {
            // A missing home is not made.
            if let Some(directory) =
                path.parent().filter(|directory| directory.parent().is_some_and(Path::is_dir))
            {
                sys::make_directory(directory, DIRECTORY_MODE)?;
            }
            Edit::begin(Place::behind_links(path)?)
        })
    }

    fn begin_as_agent(&self) -> io::Result<Edit> {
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
        Edit::begin(Place::behind_links(path)?)
    }
}

fn save_as(credentials: &Credentials, uid: u32, edit: &Edit, new: &[u8]) -> io::Result<Outcome> {
    let is_refusal = |error: &io::Error| error.kind() == ErrorKind::PermissionDenied;
    let owner = edit.stat()?.map(|old| old.uid);
    if let Some(other) = owner.filter(|owner| *owner != uid && uid != 0) {
        return match acting_as(credentials, || edit.save_in_place(new, Access::kept(FILE_MODE))) {
            Err(error) if is_refusal(&error) => Err(io::Error::other(format!(
                "it belongs to uid {other}; give it to the user, or set drop_privileges => false"
            ))),
            saved => saved,
        };
    }
    let save = if edit.has_hidden_attributes() { Edit::save_in_place } else { Edit::save };
    match acting_as(credentials, || save(edit, new, PRIVATE)) {
        // The file is the user's, who could make it writable.
        Err(error) if is_refusal(&error) && owner.is_some() => edit.save(new, PRIVATE),
        saved => saved,
    }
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
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                acting_as(&cx.credentials(name, None)?, || Flat::open(&self.path))
            }
            opened => opened,
        }
        .doing(|| format!("Could not read {} as the user {}", self.path, user.name))
    }

    fn edit(&self, cx: &Context, revise: Revise) -> Result<Outcome> {
        let Some(name) = &self.user else {
            fail!("Could not write {}: the key needs a user", self.path)
        };
        let Some(user) = cx.user(name)? else {
            fail!("Could not write the keys of {name}: there is no such user")
        };
        if !accounts::is_root() && user.uid != accounts::effective_uid() {
            fail!("Could not write {}: only root can write another user's keys", self.path);
        }
        let mut revised = |edit: &Edit| revise(edit.content().unwrap_or_default());
        if !self.drops_privileges {
            let writing = || format!("Could not write {}", self.path);
            let gid = cx.group(name)?.map(|group| group.gid);
            let edit = self.begin_as_agent().doing(writing)?;
            let Some(new) = revised(&edit)? else { return Ok(Outcome::Done) };
            return edit.save(&new, Access { uid: Some(user.uid), gid, ..PRIVATE }).doing(writing);
        }
        let writing = || format!("Could not write {} as the user {name}", self.path);
        let credentials = cx.credentials(Some(name), None)?;
        let edit = self.begin_as(&credentials).doing(writing)?;
        let Some(new) = revised(&edit)? else { return Ok(Outcome::Done) };
        save_as(&credentials, user.uid, &edit, &new).doing(writing)
    }
}
