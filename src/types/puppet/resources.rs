//! `resources`: removing what is on the host and not in the catalog.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::MIB;
use crate::log::Level;
use crate::resource::{
    Attribute, Context, Declaration, Resource, ResourceType, Type, TypeRegistry,
};
use crate::sys;
use crate::types::shared::records::{copy_relationships, split_word};

pub static TYPE: Type = Type {
    doc: "Purges a type: whatever of it is on the host at the start of the run, and not in the \
          catalog, is made absent. The removals have this resource's relationships, tags, noop, \
          loglevel and schedule.",
    attributes: &[
        Attribute::parameter("name", "The type; by default, the title."),
        Attribute::parameter("purge", "Whether to purge. Default: false."),
        Attribute::parameter(
            "unless_system_user",
            "Spares users up to this uid. true, the default, means those below UID_MIN in \
             /etc/login.defs, or else 500.",
        ),
        Attribute::parameter("unless_uid", "Spares the users with these uids."),
    ],
    differences: &[
        "With unless_system_user => false, unless_uid still holds, and root, nobody, bin, \
         noaccess, daemon and sys are still spared. Ruby purges them all.",
        "Purging a type that cannot be listed fails. Ruby does nothing for some, such as file.",
    ],
    needs_early: |_, _| true,
    sweeps: |declaration| {
        declaration.is_switched_on("purge").then(|| declaration.namevar("name").to_lowercase())
    },
    ..Type::new("resources", parse)
};

const SPARED_USERS: [&str; 6] = ["root", "nobody", "bin", "noaccess", "daemon", "sys"];
const USUAL_FIRST_UID: u32 = 500;
/// The properties that say which thing is meant. The others are left out, since a host may have
/// values that no manifest could give.
const LOCATORS: [&str; 3] = ["target", "user", "command"];

#[derive(Clone, Copy)]
enum SystemUsers {
    None,
    ByLoginDefs,
    UpTo(u32),
}

struct Purge {
    /// `None` unless `purge` is true.
    type_name: Option<String>,
    /// That type, once it has been found.
    purged: Option<Rc<dyn ResourceType>>,
    system_users: SystemUsers,
    spared_uids: HashSet<u32>,
}

fn purgeable(types: &TypeRegistry, name: &str) -> Result<Rc<dyn ResourceType>> {
    let refuse =
        |why: &str| Error::unsupported(format_args!("purging the resource type '{name}', {why}"));
    match types.find(name) {
        Err(cause) if cause.kind() == ErrorKind::Unsupported => Err(refuse("which it lacks")),
        Ok(found) if !found.is_listable() => Err(refuse("which it cannot list")),
        Ok(found) if !found.can_be_absent() => Err(refuse("which cannot be absent")),
        found => found,
    }
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let uid = |name: &str, text: &str| match text.trim().parse() {
        Ok(uid) => Ok(uid),
        // Ruby also takes negative numbers, and other bases.
        Err(_) if text.contains(|c: char| c.is_ascii_digit()) => Err(declaration.unsupported(name)),
        Err(_) => Err(declaration.invalid(name, format_args!("'{text}' is no uid"))),
    };
    let system_users = match declaration.text("unless_system_user")?.as_deref() {
        None | Some("true") => SystemUsers::ByLoginDefs,
        Some("false") => SystemUsers::None,
        Some(limit) => SystemUsers::UpTo(uid("unless_system_user", limit)?),
    };
    let spared_uids = declaration
        .list("unless_uid")?
        .iter()
        .map(|it| uid("unless_uid", it))
        .collect::<Result<_>>()?;
    let type_name = match declaration.flag_in_any_case("purge")? {
        Some(true) => Some(declaration.namevar("name").to_lowercase()),
        _ => None,
    };
    Ok(Box::new(Purge { type_name, purged: None, system_users, spared_uids }))
}

fn uid_min(login_defs: &str) -> Option<u32> {
    let mut values = login_defs.lines().map(split_word).filter(|(key, _)| *key == "UID_MIN");
    values.find_map(|(_, value)| value.split('#').next()?.trim().parse().ok())
}

impl Purge {
    /// The lowest uid that may be purged.
    fn first_uid(&self) -> Result<u32> {
        Ok(match self.system_users {
            SystemUsers::None => 0,
            SystemUsers::UpTo(last) => last.saturating_add(1),
            SystemUsers::ByLoginDefs => {
                let bytes =
                    sys::read_optional(Path::new("/etc/login.defs"), MIB)?.unwrap_or_default();
                uid_min(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
                    .unwrap_or(USUAL_FIRST_UID)
            }
        })
    }

    fn spares(&self, cx: &Context, name: &str, first_uid: u32) -> Result<bool> {
        let is_spared = |uid: u32| uid < first_uid || self.spared_uids.contains(&uid);
        Ok(SPARED_USERS.contains(&name) || cx.user(name)?.is_none_or(|user| is_spared(user.uid)))
    }
}

impl Resource for Purge {
    fn find_types(&mut self, types: &TypeRegistry) -> Result<()> {
        if let Some(name) = &self.type_name {
            self.purged = Some(purgeable(types, name)?);
        }
        Ok(())
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let Some(purged) = &self.purged else { return Ok(Vec::new()) };
        // Puppet purges none of these, and a manifest that has always asked for it must not lock
        // everyone out now.
        if purged.name() == "ssh_authorized_key" {
            cx.log(
                Level::Warning,
                "This purges no keys, as in Puppet; use the purge_ssh_keys attribute of user",
            );
            return Ok(Vec::new());
        }
        let first_uid = if purged.name() == "user" { Some(self.first_uid()?) } else { None };
        let mut removals = Vec::new();
        for mut found in purged.instances(cx)? {
            if cx.catalog.twin(&found).is_some() {
                continue;
            }
            found.parameters.retain(|(name, _)| {
                LOCATORS.contains(name) || !purged.attribute(name).is_some_and(|it| it.is_property)
            });
            if let Some(first_uid) = first_uid {
                if self.spares(cx, &found.namevar("name"), first_uid)? {
                    continue;
                }
                // Puppet's reports show the uid that a user was judged by.
                if first_uid > 0 {
                    found.set("audit", "uid".into());
                }
            }
            copy_relationships(cx.declaration, &mut found);
            removals.push(found.with("ensure", "absent"));
        }
        Ok(removals)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_real_setting_counts() {
        assert_eq!(
            uid_min("#UID_MIN 1\nSYS_UID_MIN 100\n UID_MIN\t\t 2000 # ours\r\n"),
            Some(2000)
        );
        assert_eq!(uid_min("UID_MIN\n"), None);
    }
}
