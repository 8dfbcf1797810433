//! `resources`: removing what is on the host and not in the catalog.

use std::collections::HashSet;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::text::{self, MIB};
use crate::log::Level;
use crate::resource::{Attribute, Context, Declaration, Resource, Type};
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
    kind: Option<&'static Type>,
    system_users: SystemUsers,
    spared_uids: HashSet<u32>,
}

fn purgeable(name: &str) -> Result<&'static Type> {
    let refuse =
        |why: &str| Error::unsupported(format_args!("purging the resource type '{name}', {why}"));
    match crate::types::ALL.iter().find(|known| known.name == name) {
        None => Err(refuse("which it lacks")),
        Some(kind) if kind.instances.is_none() => Err(refuse("which it cannot list")),
        // A service is stopped, never absent.
        Some(kind) if name == "service" || kind.attributes.iter().all(|it| it.name != "ensure") => {
            Err(refuse("which cannot be absent"))
        }
        Some(kind) => Ok(kind),
    }
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let uid = |name: &str, text: &str| {
        text.parse().map_err(|_| declaration.invalid(name, format_args!("'{text}' is no uid")))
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
    let purges = declaration.flag("purge")?.unwrap_or(false);
    let kind =
        purges.then(|| purgeable(&declaration.namevar("name").to_lowercase())).transpose()?;
    Ok(Box::new(Purge { kind, system_users, spared_uids }))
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
                    text::read_optional(Path::new("/etc/login.defs"), MIB)?.unwrap_or_default();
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
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let Some((kind, instances)) = self.kind.and_then(|kind| Some((kind, kind.instances?)))
        else {
            return Ok(Vec::new());
        };
        // Puppet purges none of these, and a manifest that has always asked for it must not lock
        // everyone out now.
        if kind.name == "ssh_authorized_key" {
            cx.log(
                Level::Warning,
                "This purges no keys, as in Puppet; use the purge_ssh_keys attribute of user",
            );
            return Ok(Vec::new());
        }
        let first_uid = (kind.name == "user").then(|| self.first_uid()).transpose()?;
        let is_value = |name: &str| {
            !LOCATORS.contains(&name)
                && kind.attributes.iter().any(|it| it.is_property && it.name == name)
        };
        let mut removals = Vec::new();
        for mut found in instances(cx)? {
            let is_spared = |first_uid| self.spares(cx, &found.namevar("name"), first_uid);
            if cx.catalog.twin(&found).is_some() || first_uid.map_or(Ok(false), is_spared)? {
                continue;
            }
            found.parameters.retain(|(name, _)| !is_value(name));
            // Puppet's reports show the uid that a user was judged by.
            if first_uid.is_some_and(|first_uid| first_uid > 0) {
                found.set("audit", "uid".into());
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
