//! Changing accounts where there is only BusyBox, whose applets add and remove them but change
//! nothing.
//!
//! So a change is an edit of the files, with the checks that shadow's tools would have made.

use std::path::Path;

use super::account_file::edit;
use super::database::{self, Scope};
use super::setting::{self, Setting};
use super::tools::{HomePlan, NewGroup, NewUser, Tools, run};
use crate::base::error::{Error, Result, error, fail};
use crate::base::time::{DAY, Timestamp};
use crate::log::Level;
use crate::process::{self, Command};
use crate::resource::{Context, Group, User};

const PASSWD: &str = "/etc/passwd";
const SHADOW: &str = "/etc/shadow";
const GROUP: &str = "/etc/group";
const GSHADOW: &str = "/etc/gshadow";

// Where fields are in those files' records.
const PASSWORD: usize = 1;
const ID: usize = 2;
const PRIMARY_GROUP: usize = 3;
const COMMENT: usize = 4;
const HOME: usize = 5;
const SHELL: usize = 6;
const LAST_CHANGE: usize = 2;
const MIN_AGE: usize = 3;
const MAX_AGE: usize = 4;
const WARN_DAYS: usize = 5;
const EXPIRY: usize = 7;
const MEMBERS: usize = 3;

pub struct BusyBox;

/// Debian's programs have the same names and other options. An applet is a link of either kind, so
/// it has BusyBox's size.
pub fn has_applet(name: &str) -> bool {
    let size = |name| Some(process::which(name)?.metadata().ok()?.len());
    size("busybox").is_some_and(|busybox| size(name) == Some(busybox))
}

fn local_user(cx: &Context, name: &str) -> Result<User> {
    database::user(cx, name, Scope::Files)?
        .ok_or_else(|| error!("the user {name} is not in {PASSWD}"))
}

fn local_group(cx: &Context, name: &str) -> Result<Group> {
    database::group(cx, name, Scope::Files)?
        .ok_or_else(|| error!("the group {name} is not in {GROUP}"))
}

/// False if the file has no such record.
fn try_set(path: &str, name: &str, fields: &[(usize, &str)]) -> Result<bool> {
    let mut is_found = false;
    edit(path, &mut |record| {
        if record.is_named(name) {
            is_found = true;
            fields.iter().for_each(|(field, text)| record.set(*field, *text));
        }
    })?;
    Ok(is_found)
}

fn set(path: &str, name: &str, field: usize, text: &str) -> Result<()> {
    if try_set(path, name, &[(field, text)])? { Ok(()) } else { fail!("{name} is not in {path}") }
}

fn set_password(name: &str, hash: &str) -> Result<()> {
    // Day 0 would mean that the password must be changed, and a board without a clock starts there.
    let today = (Timestamp::now().seconds / DAY).max(1).to_string();
    let is_shadowed = try_set(SHADOW, name, &[])?;
    // Anyone can read /etc/passwd.
    if !is_shadowed && Path::new(SHADOW).exists() {
        fail!("{name} is not in {SHADOW}; add a line for it there");
    }
    // In this order, a crash between the two leaves the password out of sync.
    set(PASSWD, name, PASSWORD, if is_shadowed { "x" } else { hash })?;
    try_set(SHADOW, name, &[(PASSWORD, hash), (LAST_CHANGE, &today)]).map(drop)
}

fn set_groups(cx: &Context, name: &str, groups: &[String]) -> Result<()> {
    groups.iter().try_for_each(|group| local_group(cx, group).map(drop))?;
    // The file that a run reads goes last, so that the next one finishes after a crash.
    [GSHADOW, GROUP].into_iter().try_for_each(|path| {
        edit(path, &mut |record| {
            record.set_listed(MEMBERS, name, groups.iter().any(|group| record.is_named(group)))
        })
    })
}

impl Tools for BusyBox {
    fn home_plan(&self) -> Result<HomePlan> {
        Ok(HomePlan { parent: "/home".into(), skeleton: "/etc/skel".into(), mode: 0o2755 })
    }

    fn gives_home_new_owner(&self) -> bool {
        false
    }

    fn add_user(&self, cx: &Context, user: &NewUser) -> Result<()> {
        // A later option overrides these, which stand in for BusyBox's "Linux User" and the
        // caller's own shell.
        let mut adduser = Command::new("adduser").args(["-D", "-g", "", "-s", "/bin/sh"]);
        let (mut primary, mut groups, mut later) = (None, &[][..], Vec::new());
        for setting in user.settings {
            let text = setting.text();
            match setting {
                Setting::Uid(_) if user.allows_duplicate && cx.user(&text)?.is_some() => {
                    return Err(Error::unsupported(
                        "allowdupe for a new user with BusyBox's adduser",
                    ));
                }
                Setting::Uid(_) => adduser = adduser.args(["-u", &text]),
                Setting::Home(_) if text.is_empty() => {}
                Setting::Home(_) => adduser = adduser.args(["-h", &text]),
                Setting::Comment(_) => adduser = adduser.args(["-g", &text]),
                Setting::Shell(_) => adduser = adduser.args(["-s", &text]),
                Setting::Gid(_) => primary = cx.group(&text)?.map(|group| group.name),
                Setting::Groups(listed) => groups = listed,
                _ => later.push(setting),
            }
        }
        groups.iter().try_for_each(|group| local_group(cx, group).map(drop))?;
        if user.is_system && primary.is_none() {
            // adduser would put it in nogroup, where useradd gives it a group of its own.
            run(cx, Command::new("addgroup").args(["-S", user.name]))?;
            primary = Some(user.name.to_owned());
        }
        let adduser = adduser
            .args(primary.iter().flat_map(|group| ["-G", group]))
            .args(user.is_system.then_some("-S"))
            .args((!user.makes_home).then_some("-H"));
        run(cx, adduser.arg(user.name))?;
        // Even with none listed: adduser makes the user a member of the primary group.
        set_groups(cx, user.name, groups)?;
        later
            .into_iter()
            .rev()
            .try_for_each(|setting| self.change_user(cx, user.name, setting, false))
    }

    fn change_user(
        &self,
        cx: &Context,
        name: &str,
        setting: &Setting,
        allows_duplicate: bool,
    ) -> Result<()> {
        let text = setting.text();
        let days = |field, days: Option<i64>| {
            set(
                SHADOW,
                name,
                field,
                &days.filter(|days| *days >= 0).map(|days| days.to_string()).unwrap_or_default(),
            )
        };
        match setting {
            Setting::Uid(_) if !allows_duplicate && cx.user(&text)?.is_some() => {
                fail!("the uid {text} is taken; set allowdupe to share it")
            }
            Setting::Uid(_) => {
                set(PASSWD, name, ID, &text)?;
                cx.log(Level::Warning, "The user's files still belong to the old uid");
                Ok(())
            }
            Setting::Gid(_) => set(PASSWD, name, PRIMARY_GROUP, &text),
            Setting::Comment(_) => set(PASSWD, name, COMMENT, &text),
            Setting::Home(_) => set(PASSWD, name, HOME, &text),
            Setting::Shell(_) => set(PASSWD, name, SHELL, &text),
            Setting::Password(hash) => set_password(name, hash),
            Setting::MinAge(age) => days(MIN_AGE, Some(*age)),
            Setting::MaxAge(age) => days(MAX_AGE, Some(*age)),
            Setting::WarnDays(warning) => days(WARN_DAYS, Some(*warning)),
            Setting::Expiry(_) => days(EXPIRY, setting::day_of(&text).map(Into::into)),
            Setting::Groups(groups) => set_groups(cx, name, groups),
        }
    }

    fn remove_user(&self, cx: &Context, name: &str, removes_home: bool) -> Result<()> {
        let user = local_user(cx, name)?;
        if removes_home {
            // deluser would remove any directory.
            database::check_home_is_own(cx, &user)?;
        }
        let removed = run(
            cx,
            Command::new("deluser").args(removes_home.then_some("--remove-home")).arg(name),
        );
        // deluser fails at the very end if the group of the user's name is another user's primary
        // one.
        if database::user(cx, name, Scope::Files)?.is_some() {
            return removed.and(Err(error!("deluser left it in {PASSWD}")));
        }
        if removes_home && Path::new(&user.home).is_dir() {
            fail!("the account is gone, but deluser could not remove {}", user.home);
        }
        // It also forgets /etc/gshadow.
        set_groups(cx, name, &[])
    }

    fn add_group(&self, cx: &Context, group: &NewGroup) -> Result<()> {
        // addgroup refuses a gid that is taken, so a shared one is set afterwards.
        let shared_gid = group.gid.filter(|_| group.allows_duplicate);
        let mut addgroup = Command::new("addgroup").args(group.is_system.then_some("-S"));
        if let (Some(gid), None) = (group.gid, shared_gid) {
            addgroup = addgroup.args(["-g", &gid.to_string()]);
        }
        run(cx, addgroup.arg(group.name))?;
        if let Some(gid) = shared_gid {
            set(GROUP, group.name, ID, &gid.to_string())?;
        }
        Ok(())
    }

    fn renumber_group(
        &self,
        cx: &Context,
        name: &str,
        gid: u32,
        allows_duplicate: bool,
    ) -> Result<()> {
        let (old, new) = (local_group(cx, name)?.gid.to_string(), gid.to_string());
        if !allows_duplicate && cx.group(&new)?.is_some() {
            fail!("the gid {new} is taken; set allowdupe to share it");
        }
        // The users first: after a crash between the two, the group is still out of sync and the
        // next run finishes.
        edit(PASSWD, &mut |record| {
            if record.has(PRIMARY_GROUP, &old) {
                record.set(PRIMARY_GROUP, new.as_str());
            }
        })?;
        set(GROUP, name, ID, &new)
    }

    fn set_members(&self, _: &Context, name: &str, members: &[String]) -> Result<()> {
        try_set(GSHADOW, name, &[(MEMBERS, &members.join(","))])?;
        set(GROUP, name, MEMBERS, &members.join(","))
    }

    fn remove_group(&self, cx: &Context, name: &str) -> Result<()> {
        run(cx, Command::new("delgroup").arg(name))
    }
}
