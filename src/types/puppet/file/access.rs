//! Owner, group and mode.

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
        let matching =
            others.iter().filter_map(|name| id_of(name).ok()).find(|id| Some(*id) == current);
        matching
            .map_or_else(|| id_of(first), Ok)
            .map_or_else(|cause| Self::Unknown(first.clone(), cause), Self::Id)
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
        (uid.filter(|_| is_root()), self.group.id().unwrap_or_default())
    }

    pub fn require_known(&self) -> Result<()> {
        self.owner.id().and(self.group.id()).map(drop)
    }

    /// A file that is meant to run as someone else must not run as root meanwhile.
    pub fn bits(&self, current: u32, is_directory: bool) -> u32 {
        let withheld =
            if is_directory || self.require_known().is_ok() { 0 } else { SETUID | SETGID };
        self.mode
            .as_ref()
            .map_or(current, |mode| mode.applied_to(current, is_directory) & !withheld)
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
        if self.mode.is_none() || held.stat.kind == FileKind::Link {
            return Ok(());
        }
        let bits = self.bits(start, held.stat.kind == FileKind::Directory);
        held.set_mode(bits).doing(|| format!("Failed to set mode {bits:04o}"))?;
        let asked = self
            .mode
            .as_ref()
            .map(|mode| mode.applied_to(start, held.stat.kind == FileKind::Directory));
        if asked == Some(bits) { Ok(()) } else { self.require_known() }
    }
}

impl File {
    pub(super) fn wanted_access(&self, cx: &Context, stat: Option<&Stat>) -> Access {
        let options = &self.options;
        let model = self.found().filter(|_| match options.source_permissions {
            SourcePermissions::Ignore => false,
            SourcePermissions::Use => true,
            SourcePermissions::UseWhenCreating => stat.is_none(),
        });
        let (uid, gid) =
            model.filter(|_| is_root()).map_or((None, None), |model| (model.owner, model.group));
        let is_directory = stat.is_some_and(|stat| stat.kind == FileKind::Directory);
        let is_met = |mode: &&Mode| stat.is_some_and(|stat| mode.is_met_by(stat));
        let mode = options.modes.iter().skip(1).find(is_met).or(options.modes.first()).cloned();
        Access {
            owner: Account::choose(&options.owners, stat.map(|stat| stat.uid), uid, &|name| {
                cx.uid(name)
            }),
            group: Account::choose(&options.groups, stat.map(|stat| stat.gid), gid, &|name| {
                cx.gid(name)
            }),
            mode: mode.or_else(|| model?.mode.map(Mode::Octal)).map(|mode| match mode {
                Mode::Octal(_) => Mode::Octal(mode.applied_to(0, is_directory)),
                symbolic => symbolic,
            }),
        }
    }
}
