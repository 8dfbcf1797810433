//! What changes accounts, and which set of tools to use.
//!
//! shadow's are used if all that a type needs are there, and otherwise BusyBox's.

use std::fs::File;
use std::path::PathBuf;

use super::busybox::{self, BusyBox};
use super::setting::Setting;
use super::shadow_tools::ShadowTools;
use crate::base::error::{Result, fail};
use crate::process::{self, Command, Output};
use crate::resource::{Cache, Context};
use crate::types::shared::tool_lock::ToolLock;

const ACCOUNT_LOCK: ToolLock = ToolLock { name: "account", is_locked_out };
const SHADOW_LOCK_FILE: &str = "/etc/.pwd.lock";

/// How the tools make a home.
pub struct HomePlan {
    /// Where it goes, unless the manifest says.
    pub parent: PathBuf,
    pub skeleton: PathBuf,
    pub mode: u32,
}

pub struct NewUser<'a> {
    pub name: &'a str,
    /// Each has been checked, and a primary group is one that exists.
    pub settings: &'a [Setting],
    pub makes_home: bool,
    pub is_system: bool,
    pub allows_duplicate: bool,
    /// NSS has an account of this name, which the local one is to hide.
    pub hides_remote: bool,
}

pub struct NewGroup<'a> {
    pub name: &'a str,
    pub gid: Option<u32>,
    pub is_system: bool,
    pub allows_duplicate: bool,
    pub hides_remote: bool,
}

pub trait Tools {
    fn home_plan(&self) -> Result<HomePlan>;
    /// Whether a change of uid or gid goes on to the files in the home.
    fn gives_home_new_owner(&self) -> bool;
    fn add_user(&self, cx: &Context, user: &NewUser) -> Result<()>;
    fn change_user(
        &self,
        cx: &Context,
        name: &str,
        setting: &Setting,
        allows_duplicate: bool,
    ) -> Result<()>;
    fn remove_user(&self, cx: &Context, name: &str, removes_home: bool) -> Result<()>;
    fn add_group(&self, cx: &Context, group: &NewGroup) -> Result<()>;
    fn renumber_group(
        &self,
        cx: &Context,
        name: &str,
        gid: u32,
        allows_duplicate: bool,
    ) -> Result<()>;
    fn set_members(&self, cx: &Context, name: &str, members: &[String]) -> Result<()>;
    fn remove_group(&self, cx: &Context, name: &str) -> Result<()>;
}

/// The programs that a type needs. The first of shadow's is also its provider's name.
pub struct Needs {
    shadow: &'static [&'static str],
    busybox: [&'static str; 2],
}

pub const FOR_USERS: Needs = Needs {
    shadow: &["useradd", "usermod", "userdel", "chage", "chpasswd"],
    busybox: ["adduser", "deluser"],
};
pub const FOR_GROUPS: Needs =
    Needs { shadow: &["groupadd", "groupmod", "groupdel"], busybox: ["addgroup", "delgroup"] };

pub type Provider = (&'static str, &'static dyn Tools);

/// Not for the whole run: a resource may install shadow's tools, which then take over.
const CHOSEN: Cache<Provider> = Cache::named("providers of accounts");

/// The provider that the resource names, or else the first that is installed.
pub fn choose(cx: &Context, needs: &Needs) -> Result<Provider> {
    let (usual, named) = (needs.shadow[0], cx.declaration.text("provider")?);
    let find = || -> Result<Provider> {
        let missing = needs.shadow.iter().find(|program| process::which(program).is_none());
        let not_applet = || needs.busybox.into_iter().find(|program| !busybox::has_applet(program));
        match (named.as_deref(), missing) {
            (Some("busybox"), _) => match not_applet() {
                None => Ok(("busybox", &BusyBox)),
                Some(program) => fail!(
                    "Provider busybox is not functional on this host: {program} is not BusyBox's"
                ),
            },
            (_, None) => Ok((usual, &ShadowTools)),
            (None, Some(_)) if not_applet().is_none() => Ok(("busybox", &BusyBox)),
            (_, Some(missing)) => {
                fail!("Provider {usual} is not functional on this host: {missing} is not installed")
            }
        }
    };
    let key = [usual, named.as_deref().unwrap_or_default()].concat();
    Ok(*cx.host.caches.until_change(&CHOSEN, &key, find)?)
}

/// Runs a tool, whose arguments are not shown if the manifest marks any that they could hold as
/// Sensitive.
pub fn run(cx: &Context, command: Command) -> Result<()> {
    let is_sensitive = cx.declaration.sensitive.iter().any(|name| *name != "password");
    let command = command.must_finish().sensitive(is_sensitive);
    let output = ACCOUNT_LOCK.run(cx, &command, &Command::run);
    cx.host.caches.host_may_have_changed();
    let output = output?;
    if output.succeeded() { Ok(()) } else { Err(command.failure(&output)) }
}

/// shadow's tools also say that they cannot lock if they lack the rights, or /etc is read-only.
fn is_locked_out(output: &Output) -> bool {
    let said = String::from_utf8_lossy(&output.stderr);
    let is_only_complaint = said.lines().count() == 1;
    said.contains("cannot lock")
        && (said.contains("already used by PID")
            || is_only_complaint && File::options().write(true).open(SHADOW_LOCK_FILE).is_ok())
}
