//! Changing accounts with shadow's tools.
//!
//! A password's hash goes on standard input, where other users cannot see it.

use super::database;
use super::setting::Setting;
use super::tools::{HomePlan, NewGroup, NewUser, Tools, run};
use crate::base::error::Result;
use crate::process::Command;
use crate::resource::Context;

/// Under a prefix the tools look only at the files, and not at NSS. They would take a plain `/` for
/// no prefix.
const FILES_ONLY: &str = "--prefix=/.";
const DEFAULTS: &str = "/etc/default/useradd";
const LOGIN_SETTINGS: &str = "/etc/login.defs";

pub struct ShadowTools;

/// How a setting of an account that exists is changed.
enum Means<'a> {
    /// An option that useradd has too.
    Usermod(&'static str),
    Chage(&'static str),
    Chpasswd(&'a str),
}

fn means(setting: &Setting) -> Means<'_> {
    match setting {
        Setting::Home(_) => Means::Usermod("-d"),
        Setting::Uid(_) => Means::Usermod("-u"),
        Setting::Gid(_) => Means::Usermod("-g"),
        Setting::Comment(_) => Means::Usermod("-c"),
        Setting::Shell(_) => Means::Usermod("-s"),
        Setting::Groups(_) => Means::Usermod("-G"),
        Setting::Expiry(_) => Means::Usermod("-e"),
        Setting::MinAge(_) => Means::Chage("-m"),
        Setting::MaxAge(_) => Means::Chage("-M"),
        Setting::WarnDays(_) => Means::Chage("-W"),
        Setting::Password(hash) => Means::Chpasswd(hash),
    }
}

/// The last value in `NAME=value` or `NAME value` lines.
fn configured<'a>(settings: &'a str, name: &str) -> Option<&'a str> {
    let pairs = settings.lines().filter_map(|line| line.trim().split_once(['=', ' ', '\t']));
    let (_, value) = pairs.rev().find(|(known, _)| *known == name)?;
    Some(value.trim().trim_matches('"')).filter(|value| !value.is_empty())
}

fn set_password(cx: &Context, name: &str, hash: &str) -> Result<()> {
    let set = run(cx, Command::new("chpasswd").arg("-e").input(format!("{name}:{hash}\n")));
    // A lock such as "!" is no secret, and would match the tool's own words.
    let is_secret = hash.contains(char::is_alphanumeric);
    set.map_err(|cause| {
        if is_secret { cause.reworded(|said| said.replace(hash, "[redacted]")) } else { cause }
    })
}

impl Tools for ShadowTools {
    fn home_plan(&self) -> Result<HomePlan> {
        let (defaults, login) = (database::read(DEFAULTS)?, database::read(LOGIN_SETTINGS)?);
        let octal = |name| u32::from_str_radix(configured(&login, name)?, 8).ok();
        Ok(HomePlan {
            parent: configured(&defaults, "HOME").unwrap_or("/home").into(),
            skeleton: configured(&defaults, "SKEL").unwrap_or("/etc/skel").into(),
            mode: octal("HOME_MODE").unwrap_or(0o777 & !octal("UMASK").unwrap_or(0o022)),
        })
    }

    fn gives_home_new_owner(&self) -> bool {
        true
    }

    fn add_user(&self, cx: &Context, user: &NewUser) -> Result<()> {
        let mut useradd = Command::new("useradd").args(user.hides_remote.then_some(FILES_ONLY));
        let mut later = Vec::new();
        for setting in user.settings {
            match (means(setting), setting.text()) {
                (Means::Usermod(_), text)
                    if text.is_empty() && !matches!(setting, Setting::Expiry(_)) => {}
                (Means::Usermod(option), text) => useradd = useradd.args([option, &text]),
                _ => later.push(setting),
            }
        }
        let has_uid = user.settings.iter().any(|setting| matches!(setting, Setting::Uid(_)));
        let useradd = useradd
            .args((user.allows_duplicate && has_uid).then_some("-o"))
            .arg(if user.makes_home { "-m" } else { "-M" })
            .args(user.is_system.then_some("-r"));
        run(cx, useradd.arg(user.name))?;
        // The password goes last, so that the account is never open without its limits.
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
        let (tool, option) = match means(setting) {
            Means::Usermod(option) => ("usermod", option),
            Means::Chage(option) => ("chage", option),
            Means::Chpasswd(hash) => return set_password(cx, name, hash),
        };
        let duplicate = (allows_duplicate && matches!(setting, Setting::Uid(_))).then_some("-o");
        run(cx, Command::new(tool).args([option, &setting.text()]).args(duplicate).arg(name))
    }

    fn remove_user(&self, cx: &Context, name: &str, removes_home: bool) -> Result<()> {
        run(cx, Command::new("userdel").args(removes_home.then_some("-r")).arg(name))
    }

    fn add_group(&self, cx: &Context, group: &NewGroup) -> Result<()> {
        let mut groupadd = Command::new("groupadd").args(group.hides_remote.then_some(FILES_ONLY));
        if let Some(gid) = group.gid {
            groupadd = groupadd
                .args(["-g", &gid.to_string()])
                .args(group.allows_duplicate.then_some("-o"));
        }
        run(cx, groupadd.args(group.is_system.then_some("-r")).arg(group.name))
    }

    fn renumber_group(
        &self,
        cx: &Context,
        name: &str,
        gid: u32,
        allows_duplicate: bool,
    ) -> Result<()> {
        run(
            cx,
            Command::new("groupmod")
                .args(["-g", &gid.to_string()])
                .args(allows_duplicate.then_some("-o"))
                .arg(name),
        )
    }

    fn set_members(&self, cx: &Context, name: &str, members: &[String]) -> Result<()> {
        run(cx, Command::new("gpasswd").args(["-M", &members.join(","), name]))
    }

    fn remove_group(&self, cx: &Context, name: &str) -> Result<()> {
        run(cx, Command::new("groupdel").arg(name))
    }
}
