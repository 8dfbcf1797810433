//! `ssh_authorized_key`: a key that may log in as a user.
//!
//! This is its table and its parameters. The file is read and written by `shared::ssh_keys`, which
//! `user` needs too for its purge.

use std::collections::HashSet;
use std::fs;

use crate::base::error::{Result, fail};
use crate::log::Level;
use crate::resource::{Attribute, Context, Declaration, Resource, Type};
use crate::types::shared::records::{self, Managed, Wishes, is_space, is_word};
use crate::types::shared::releases;
use crate::types::shared::ssh_keys::{AuthorizedKey, key_type, keys_in, usual_path};
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::SSHKEYS,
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
            "With false, the agent's own rights are used, in a directory that nobody else can \
             write to. Default: true.",
        ),
    ],
    providers: &[("parsed", "Edits the file. Other lines stay as they are.")],
    differences: &[
        "The file is read with the user's rights. Ruby reads it as root, through the user's links.",
        "A key is looked for only in its own file. Ruby takes a key with the same comment out of \
         any other managed file.",
        "purge_ssh_keys also removes a key whose comment is that of another user's resource, \
         under the title FILE:COMMENT. Ruby leaves it.",
        "drop_privileges => false works. The Ruby module that Debian 12 has refuses every \
         directory.",
        "poppet resource lists the keys of the local users. Ruby lists none.",
        "absent removes every key with that comment. Ruby removes one in each run.",
        "options => absent removes the options. Ruby writes the word absent as one, and sshd then \
         refuses the key.",
    ],
    instances: Some(instances),
    inseparable: &["ssh_authorized_key"],
    ..Type::new("ssh_authorized_key", parse)
};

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
    let known_type = |text: &str| key_type(text).map(Into::into).ok_or("it is unknown");
    declaration.leniently("type", |_, _| wishes.single("type", &known_type))?;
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
        if declaration.list("options")?.iter().any(|option| option.contains('\n')) {
            return Err(declaration.harmful("options", "a line break would start another key"));
        }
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
        if let Some(empty) = ["user", "target"]
            .into_iter()
            .find(|it| declaration.get(it).items().is_empty() && declaration.has(it))
        {
            return Err(declaration.unsupported(empty));
        }
        fail!("Attribute 'user' or 'target' is mandatory");
    }
    Managed::parse(
        &TYPE,
        Box::new(kind),
        declaration.namevar("name").trim_ascii().to_owned(),
        wishes,
    )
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
