//! `ssh_authorized_key`: a key that may log in as a user.

mod file;
mod line;

use std::collections::HashSet;
use std::fs;

use self::file::KeyFile;
use self::line::FORMAT;
use crate::base::error::{Result, fail};
use crate::log::Level;
use crate::resource::{Attribute, Context, Declaration, Relation, Resource, Type};
use crate::types::shared::records::{
    self, Format, Kind, Managed, Store, Table, Wishes, is_space, is_word,
};
use crate::value::Value;

pub static TYPE: Type = Type {
    doc: "A key in a user's authorized_keys, known by its comment. The file is read and written \
          with the user's rights and gets mode 0600; a missing .ssh gets 0700. It comes after its \
          user. To purge keys, use the user's purge_ssh_keys.",
    attributes: &[
        Attribute::property("ensure", "present or absent."),
        Attribute::parameter("name", "The key's comment; by default, the title."),
        Attribute::property(
            "type",
            "Such as ssh-ed25519, or one of rsa, dsa, ed25519, ecdsa-sk and ed25519-sk.",
        ),
        Attribute::property("key", "The key alone, in Base64."),
        Attribute::property("user", "Whose key it is."),
        Attribute::property(
            "target",
            "The file. Default: .ssh/authorized_keys in the user's home.",
        ),
        Attribute::property(
            "options",
            "An array, such as ['no-pty', 'from=\"10.0.0.1\"']. Default: none.",
        ),
        Attribute::parameter(
            "drop_privileges",
            "With false, the agent's own rights are used, in a directory that nobody else can write \
             to. Default: true.",
        ),
    ],
    providers: &[("parsed", "Edits the file. Other lines stay as they are.")],
    differences: &[
        "The file is read with the user's rights. Ruby reads it as root, through the user's links.",
        "A key is looked for only in its own file. Ruby takes a key with the same comment out of \
         any other managed file.",
        "purge_ssh_keys also removes a key whose comment is that of another user's resource, \
         under the title FILE:COMMENT. Ruby leaves it.",
        "drop_privileges => false works. The Ruby module that Debian 12 has refuses every directory.",
        "absent removes every key with that comment. Ruby removes one in each run.",
        "options => absent removes the options. Ruby writes the word absent as one, and sshd then \
         refuses the key.",
    ],
    instances: Some(instances),
    ..Type::new("ssh_authorized_key", parse)
};

const UNNAMED: &str = "unnamed-";

struct AuthorizedKey {
    user: Option<String>,
    target: Option<String>,
    drops_privileges: bool,
    key: Option<String>,
    is_removal: bool,
}

/// The full name of a type of key that Puppet knows.
pub fn key_type(given: &str) -> Option<&str> {
    match given {
        "dsa" => Some("ssh-dss"),
        "rsa" => Some("ssh-rsa"),
        "ed25519" => Some("ssh-ed25519"),
        "ecdsa-sk" => Some("sk-ecdsa-sha2-nistp256@openssh.com"),
        "ed25519-sk" => Some("sk-ssh-ed25519@openssh.com"),
        "sk-ecdsa-sha2-nistp256@openssh.com" | "sk-ssh-ed25519@openssh.com" => Some(given),
        _ => match given.strip_suffix("-cert-v01@openssh.com").unwrap_or(given) {
            "ssh-dss" | "ssh-rsa" | "ssh-ed25519" => Some(given),
            "ecdsa-sha2-nistp256" | "ecdsa-sha2-nistp384" | "ecdsa-sha2-nistp521" => Some(given),
            _ => None,
        },
    }
}

fn option(text: &str) -> Result<Value, &'static str> {
    let (name, value) = text.split_once('=').unwrap_or((text, "\"\""));
    let is_quoted = value.len() > 1 && value.starts_with('"') && value.ends_with('"');
    if name.is_empty() || !name.chars().all(|it| is_word(it) || it == '-') || !is_quoted {
        return Err("an option is either name or name=\"value\"; give several as an array");
    }
    Ok(if text == "absent" { Value::ABSENT } else { text.into() })
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let mut wishes = Wishes::of(declaration);
    wishes.single("type", &|text| {
        key_type(text).map(Into::into).ok_or("it is no known type of SSH key")
    })?;
    wishes.single("key", &|text| {
        if text.contains(is_space) {
            Err("give the key alone, without spaces")
        } else {
            Ok(text.into())
        }
    })?;
    // Puppet's rule: no options are wanted by default, and an empty array leaves them as they are.
    if !declaration.has("options") {
        wishes.set("options", Value::array([Value::ABSENT]));
    } else if !declaration.get("options").items().is_empty() {
        // One string may hold several options, so long as it ends with a quote.
        let given = wishes.checked("options", &option)?;
        let split = |it: &Value| match it {
            Value::Text(text) => {
                records::split_unquoted(text, |it| it == ',').map(|it| it.trim().into()).collect()
            }
            other => vec![other.clone()],
        };
        wishes.set("options", Value::array(given.iter().flat_map(split)));
    }
    let kind = AuthorizedKey::of(declaration)?;
    if kind.user.is_none() && kind.target.is_none() {
        fail!("Attribute 'user' or 'target' is mandatory");
    }
    Managed::parse(
        &TYPE,
        Box::new(kind),
        declaration.namevar("name").trim_ascii().to_owned(),
        wishes,
    )
}

fn usual_path(home: &str) -> String {
    format!("{}/.ssh/authorized_keys", home.trim_end_matches('/'))
}

impl AuthorizedKey {
    fn of(declaration: &Declaration) -> Result<Self> {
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
        table.find(name).or_else(|| {
            let local = name.strip_prefix(target)?.strip_prefix(':')?;
            let mut nameless = table.records().filter(|(_, record)| record.name.is_empty());
            let found = match (local.strip_prefix(UNNAMED), &self.key) {
                (None, _) => return table.find(local).filter(|_| self.is_removal),
                // Numbers shift as keys are removed.
                (Some(_), Some(key)) if self.is_removal => {
                    nameless.find(|(_, it)| it.text("key").as_ref() == Some(key))
                }
                (Some(number), _) => nameless.nth(number.parse::<usize>().ok()?.checked_sub(1)?),
            };
            found.map(|(at, _)| at).or_else(|| table.find(local).filter(|_| self.is_removal))
        })
    }

    fn relations(&self) -> Vec<Relation> {
        self.user.iter().map(|user| Relation::require("user", user)).collect()
    }
}

/// Every key in a file, one for each name.
fn keys_in(cx: &Context, user: &str, path: &str) -> Result<Vec<Declaration>> {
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
        keys.push(record.declare(TYPE.name, &title).with("user", user).with("target", path));
    }
    Ok(keys)
}

/// The keys of the local users, from their usual files.
fn instances(cx: &Context) -> Result<Vec<Declaration>> {
    let (mut all, mut paths) = (Vec::new(), HashSet::new());
    for user in cx.local_users()?.iter() {
        let path = usual_path(&user.home);
        if fs::exists(&path).unwrap_or(false) && paths.insert(path.clone()) {
            match keys_in(cx, &user.name, &path) {
                Ok(keys) => all.extend(keys),
                Err(cause) => cx.log(Level::Warning, cause),
            }
        }
    }
    Ok(all)
}

/// Whether a resource may be about this user's file. In doubt it is, since then the key is left
/// alone.
fn may_cover(cx: &Context, other: &Declaration, user: &str, path: &str) -> bool {
    let is_elsewhere = |other: AuthorizedKey| {
        let is_other_file = |theirs: String| {
            theirs != path && fs::canonicalize(theirs).ok() != fs::canonicalize(path).ok()
        };
        other.user.as_deref() != Some(user) && other.path(cx).is_ok_and(is_other_file)
    };
    !AuthorizedKey::of(other).is_ok_and(is_elsewhere)
}

/// For `purge_ssh_keys`: a removal for each key in a user's file that the catalog does not manage.
/// Each has the relationships of the resource that asks.
pub fn unmanaged_keys(cx: &Context, user: &str, path: &str) -> Result<Vec<Declaration>> {
    let mut removals = Vec::new();
    for key in keys_in(cx, user, path)? {
        let title = match cx.catalog.find(TYPE.name, key.title()) {
            None => key.title().to_owned(),
            Some(other) if may_cover(cx, other, user, path) => continue,
            Some(_) => format!("{path}:{}", key.title()),
        };
        let mut removal = Declaration::new(TYPE.name, &title).with("ensure", "absent");
        for name in ["key", "user", "target"] {
            removal.set(name, key.get(name).clone());
        }
        records::copy_relationships(cx.declaration, &mut removal);
        removals.push(removal);
    }
    Ok(removals)
}
