//! Owner, group and mode: what is wanted of them, and setting them on what is held open.
//!
//! A name that is unknown fails the resource only when it is needed. Until it is known, no setuid
//! or setgid bit is set, since the file would run as root.

use std::sync::Once;

use super::File;
use super::mode::{Mode, SETGID, SETUID};
use super::parse::SourcePermissions;
use crate::base::error::{Doing, Error, Result};
use crate::log;
use crate::resource::Context;
use crate::sys::accounts::is_root;
use crate::sys::files::Held;
use crate::sys::place::{FileKind, Stat};
use crate::value::Value;

pub struct Access {
    pub owner: Account,
    pub group: Account,
    pub mode: Option<Mode>,
}

pub enum Account {
    Unmanaged,
    Id(u32),
    /// No error until it is needed: under noop, the resource that would have made it has not.
    Unknown(String, Error),
}

impl Account {
    /// Of several names any will do, and a change is to the first.
    fn choose(
        names: &[String],
        current: Option<u32>,
        inherited: Option<u32>,
        id_of: &dyn Fn(&str) -> Result<u32>,
    ) -> Self {
        let [first, others @ ..] = names else {
            return inherited.map_or(Self::Unmanaged, Self::Id);
        };
        for name in others {
            if let Ok(id) = id_of(name)
                && current == Some(id)
            {
                return Self::Id(id);
            }
        }
        match id_of(first) {
            Ok(id) => Self::Id(id),
            Err(cause) => Self::Unknown(first.clone(), cause),
        }
    }

    pub fn id(&self) -> Result<Option<u32>> {
        match self {
            Self::Unmanaged => Ok(None),
            Self::Id(id) => Ok(Some(*id)),
            Self::Unknown(_, cause) => Err(cause.clone()),
        }
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Unmanaged => Value::Undef,
            Self::Id(id) => (*id).into(),
            Self::Unknown(name, _) => name.into(),
        }
    }

    /// The name, or the number if it has none.
    pub fn name_of(cx: &Context, property: &str, id: i64) -> Value {
        let name = match property {
            "owner" => cx.user(&id.to_string()).ok().flatten().map(|user| user.name),
            _ => cx.group(&id.to_string()).ok().flatten().map(|group| group.name),
        };
        name.map_or(Value::Int(id), Value::Text)
    }

    pub fn may_give_away() -> bool {
        static WARNING: Once = Once::new();
        if !is_root() {
            WARNING.call_once(|| log::warning("Cannot manage ownership unless running as root"));
        }
        is_root()
    }
}

impl Access {
    /// The ids to set on something new. Like Ruby, it goes no further than a name that is unknown.
    pub fn known_ids(&self) -> (Option<u32>, Option<u32>) {
        let Ok(uid) = self.owner.id() else { return (None, None) };
        (if is_root() { uid } else { None }, self.group.id().unwrap_or_default())
    }

    pub fn require_known(&self) -> Result<()> {
        self.owner.id()?;
        self.group.id()?;
        Ok(())
    }

    /// A file that is meant to run as someone else must not run as root meanwhile.
    pub fn bits(&self, current: u32, is_directory: bool) -> u32 {
        let Some(mode) = &self.mode else { return current };
        let bits = mode.applied_to(current, is_directory);
        if is_directory || self.require_known().is_ok() { bits } else { bits & !(SETUID | SETGID) }
    }

    pub fn set_ids(&self, held: &Held, uid: Option<u32>, gid: Option<u32>) -> Result<()> {
        let Stat { kind, mode, .. } = held.stat;
        let (uid, gid) =
            (uid.filter(|uid| *uid != held.stat.uid), gid.filter(|gid| *gid != held.stat.gid));
        if uid.is_none() && gid.is_none() {
            return Ok(());
        }
        held.set_owner(uid, gid)
            .doing(|| format!("Failed to set {}", if uid.is_some() { "owner" } else { "group" }))?;
        // The kernel has just cleared these. Only an octal mode, or letters that add them, may
        // bring them back.
        let special = SETUID | SETGID;
        let restored = mode & special & self.bits(mode & !special, false);
        if kind == FileKind::File && restored != 0 {
            held.set_mode(mode & !special | restored).doing(|| "Failed to set mode")?;
        }
        Ok(())
    }

    /// `start` is what a symbolic mode is applied to.
    pub fn set_mode(&self, held: &Held, start: u32) -> Result<()> {
        let Some(mode) = &self.mode else { return Ok(()) };
        if held.stat.kind == FileKind::Link {
            return Ok(());
        }
        let is_directory = held.stat.kind == FileKind::Directory;
        let bits = self.bits(start, is_directory);
        held.set_mode(bits).doing(|| format!("Failed to set mode {bits:04o}"))?;
        if bits == mode.applied_to(start, is_directory) { Ok(()) } else { self.require_known() }
    }
}

impl File {
    pub(super) fn wanted_access(&self, cx: &Context, stat: Option<&Stat>) -> Access {
        let options = &self.options;
        let model = match options.source_permissions {
            SourcePermissions::Use => self.found(),
            SourcePermissions::UseWhenCreating if stat.is_none() => self.found(),
            _ => None,
        };
        let (model_uid, model_gid) = match model {
            Some(model) if is_root() => (model.owner, model.group),
            _ => (None, None),
        };
        let (uid, gid) = (stat.map(|stat| stat.uid), stat.map(|stat| stat.gid));
        Access {
            owner: Account::choose(&options.owners, uid, model_uid, &|name| cx.uid(name)),
            group: Account::choose(&options.groups, gid, model_gid, &|name| cx.gid(name)),
            mode: self.wanted_mode(stat, model.and_then(|model| model.mode)),
        }
    }

    /// Of several modes any will do, and a change is to the first.
    fn wanted_mode(&self, stat: Option<&Stat>, inherited: Option<u32>) -> Option<Mode> {
        let is_met = |mode: &&Mode| stat.is_some_and(|stat| mode.is_met_by(stat));
        let mode = match &*self.options.modes {
            [] => Mode::Octal(inherited?),
            [first, others @ ..] => others.iter().find(is_met).unwrap_or(first).clone(),
        };
        let is_directory = stat.is_some_and(|stat| stat.kind == FileKind::Directory);
        match mode {
            Mode::Octal(_) => Some(Mode::Octal(mode.applied_to(0, is_directory))),
            Mode::Symbolic(_) => Some(mode),
        }
    }
}
