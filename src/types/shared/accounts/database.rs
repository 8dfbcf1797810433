//! What the host knows of its accounts, read without starting a process wherever the files can
//! answer.
//!
//! A [`Scope`] says whether NSS is asked about a name that the files lack.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

pub use super::setting::id;
use crate::base::error::{Result, fail};
use crate::base::text::MIB;
use crate::process::{self, Command};
use crate::resource::{Cache, Catalog, CatalogIndex, Context, Declaration, Group, User};
use crate::sys;
use crate::sys::place::{FileKind, Place};

const FILE_LIMIT: u64 = 256 * MIB;
const GETENT_DEADLINE: Duration = Duration::from_secs(60);
const GETENT_NOT_FOUND: i32 = 2;
const NSSWITCH: &str = "/etc/nsswitch.conf";
const PASSWD: &str = "/etc/passwd";
pub const SHADOW: &str = "/etc/shadow";

const HAS_DIRECTORY: Cache<bool> = Cache::named("databases that have a directory service");
const SHADOW_FROM_NSS: Cache<Option<Shadow>> = Cache::named("shadow records from NSS");

/// Where to look for an account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Files,
    /// Also a directory service, if the host has one. An account that should be absent then costs
    /// no process on the many hosts whose only other source is systemd's dynamic users.
    Directories,
    Everywhere,
}

impl Scope {
    pub fn parse(declaration: &Declaration, should_exist: Option<bool>) -> Result<Self> {
        Ok(
            match (
                declaration.leniently("forcelocal", Declaration::flag_in_any_case)?,
                should_exist,
            ) {
                (Some(true), _) => Self::Files,
                (_, Some(false)) => Self::Directories,
                _ => Self::Everywhere,
            },
        )
    }

    fn asks_nss(self, cx: &Context, database: &str) -> Result<bool> {
        match self {
            Self::Files => Ok(false),
            Self::Everywhere => Ok(true),
            Self::Directories => {
                let files = || vec![NSSWITCH.into()];
                let load = || Ok(has_directory(&read(NSSWITCH)?, database));
                Ok(*cx.host.caches.from_files(&HAS_DIRECTORY, database, files, load)?)
            }
        }
    }
}

pub fn read(path: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(
        &sys::read_optional(Path::new(path), FILE_LIMIT)?.unwrap_or_default(),
    )
    .into_owned())
}

fn has_directory(nsswitch: &str, database: &str) -> bool {
    let lines = nsswitch
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| line.split('#').next()?.split_once(':'));
    let sources = lines.filter(|(name, _)| name.trim() == database).map(|(_, sources)| sources);
    // What is in brackets is an action, such as [SUCCESS=merge].
    let outside_brackets = sources.flat_map(|sources| sources.split(['[', ']']).step_by(2));
    outside_brackets
        .flat_map(str::split_whitespace)
        .any(|source| !matches!(source, "files" | "systemd"))
}

/// The tools cannot all be given `--`, and the name becomes the first field of a record.
pub fn check_name(name: &str) -> Result<()> {
    if name.is_empty()
        || name.starts_with('-')
        || name.contains(|c: char| c == ':' || c == ',' || c.is_control())
    {
        fail!(
            "'{}' cannot name an account: it is empty, starts with '-', or has a colon, a comma \
             or a control character in it",
            name.escape_debug()
        );
    }
    Ok(())
}

/// By name alone. `Context::user` would always go on to NSS, and would take a name of digits for a
/// number.
pub fn user(cx: &Context, name: &str, scope: Scope) -> Result<Option<User>> {
    match cx.local_user(name)? {
        None if id(name).is_none() && scope.asks_nss(cx, "passwd")? => cx.user(name),
        local => Ok(local),
    }
}

/// As [`user`].
pub fn group(cx: &Context, name: &str, scope: Scope) -> Result<Option<Group>> {
    match cx.local_group(name)? {
        None if id(name).is_none() && scope.asks_nss(cx, "group")? => cx.group(name),
        local => Ok(local),
    }
}

/// An error if the home is a folder that must not go with the account, such as a shared one.
pub fn check_home_is_own(cx: &Context, user: &User) -> Result<()> {
    let home = Path::new(&user.home);
    if !home.is_dir() {
        return Ok(());
    }
    let is_owned = Place::of(home)?
        .stat()?
        .is_some_and(|it| it.kind == FileKind::Directory && it.uid == user.uid);
    let is_shared = cx
        .local_users()?
        .iter()
        .any(|it| it.name != user.name && Path::new(&it.home).starts_with(home));
    if !is_owned || is_shared {
        fail!(
            "its home {} is not a folder of its own; set managehome => false to leave that in \
             place",
            user.home
        );
    }
    Ok(())
}

/// For each gid, the title of the first group in the catalog that has it.
struct DeclaredGroups(HashMap<u32, String>);

impl CatalogIndex for DeclaredGroups {
    fn of(catalog: &Catalog) -> Self {
        let mut titles = HashMap::new();
        for group in catalog.of_type("group") {
            let gid = group.get("gid").items().first().and_then(|gid| id(&gid.to_string()));
            if let Some(gid) = gid {
                titles.entry(gid).or_insert_with(|| group.title().to_owned());
            }
        }
        Self(titles)
    }
}

/// The title of the first group in the catalog that has this gid.
pub fn declared_group(cx: &Context, gid: u32) -> Option<String> {
    cx.host.indexes.get::<DeclaredGroups>(cx.catalog).0.get(&gid).cloned()
}

/// One declaration for each name, even if a damaged file has it twice.
pub fn titled<'a>(type_name: &str, names: impl Iterator<Item = &'a String>) -> Vec<Declaration> {
    let mut seen = HashSet::new();
    // A line that starts with + or - brings in or leaves out NIS accounts.
    let accounts = names.filter(|name| !name.starts_with(['+', '-']) && seen.insert(*name));
    accounts.map(|name| Declaration::new(type_name, name)).collect()
}

/// The sorted list that `wanted` leads to. Unless it is the whole list, those there already stay.
pub fn final_members(current: &[String], wanted: &[String], is_whole: bool) -> Vec<String> {
    let kept = if is_whole { &[] } else { current };
    kept.iter().chain(wanted).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

pub fn has_members(current: &[String], wanted: &[String], is_whole: bool) -> bool {
    final_members(current, wanted, is_whole) == final_members(current, &[], false)
}

/// A record of /etc/shadow. An age that is not set is -1.
#[derive(Clone)]
pub struct Shadow {
    pub password: String,
    pub min_age: i64,
    pub max_age: i64,
    pub warn_days: i64,
    /// In days since 1970.
    pub expiry: Option<i32>,
}

impl Shadow {
    fn parse(line: &str) -> Option<(String, Self)> {
        let fields: Vec<&str> = line.split(':').collect();
        let days = |at: usize| {
            fields.get(at).and_then(|field| field.trim().parse::<i32>().ok()).unwrap_or(-1)
        };
        let shadow = Self {
            password: (*fields.get(1)?).to_owned(),
            min_age: days(3).into(),
            max_age: days(4).into(),
            warn_days: days(5).into(),
            expiry: Some(days(7)).filter(|day| *day >= 0),
        };
        Some(((*fields.first()?).to_owned(), shadow))
    }

    fn local(cx: &Context, name: &str) -> Result<Option<Self>> {
        let mut lines = cx.account_lines(SHADOW, name)?;
        if lines.is_empty() {
            // A host without shadow passwords keeps the hash in /etc/passwd, and has no ages.
            for line in cx.account_lines(PASSWD, name)? {
                let password = line.split(':').nth(1).filter(|password| *password != "x");
                lines.extend(password.map(|password| format!("{name}:{password}")));
            }
        }
        Ok(lines.iter().find_map(|line| Self::parse(line)).map(|(_, shadow)| shadow))
    }

    fn ask_nss(name: &str) -> Result<Option<Self>> {
        if process::which("getent").is_none() {
            return Ok(None);
        }
        let output =
            Command::new("getent").args(["shadow", name]).timeout(GETENT_DEADLINE).run()?;
        match output.code() {
            Some(0) => {
                Ok(output.text().lines().next().and_then(Self::parse).map(|(_, shadow)| shadow))
            }
            Some(GETENT_NOT_FOUND) => Ok(None),
            // Not the usual error, which would show the output.
            _ => fail!("'getent shadow {name}' {}", output.outcome()),
        }
    }
}

pub fn shadow(cx: &Context, name: &str, scope: Scope) -> Result<Option<Shadow>> {
    match Shadow::local(cx, name)? {
        None if scope.asks_nss(cx, "shadow")? => cx
            .host
            .caches
            .until_change(&SHADOW_FROM_NSS, name, || Shadow::ask_nss(name))
            .map(Rc::unwrap_or_clone),
        local => Ok(local),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;

    #[test]
    fn a_shadow_record_may_leave_fields_empty() {
        let (name, it) = Shadow::parse("ann:$6$a$b:19000:1::7::25567:").unwrap();
        assert_eq!((&*name, &*it.password), ("ann", "$6$a$b"));
        assert_eq!((it.min_age, it.max_age, it.warn_days, it.expiry), (1, -1, 7, Some(25567)));
        assert_eq!(Shadow::parse("ann:!").unwrap().1.expiry, None);
        assert!(Shadow::parse("").is_none());
    }

    #[test]
    fn only_another_source_is_a_directory() {
        assert!(!has_directory(
            "group: files [ SUCCESS=merge ] systemd # sss\r\n#group: ldap\npasswd: sss",
            "group"
        ));
        assert!(has_directory("\u{feff} passwd :\tfiles [NOTFOUND=return]sss", "passwd"));
        assert!(!has_directory("", "passwd"));
    }

    #[test]
    fn a_partial_list_keeps_those_there_already() {
        let list = |names: &str| names.split_whitespace().map(String::from).collect::<Vec<_>>();
        assert_eq!(final_members(&list("c a"), &list("b a b"), false), list("a b c"));
        assert!(
            has_members(&list("c a"), &list("a"), false)
                && !has_members(&list("c a"), &list("a"), true)
        );
        assert!(
            has_members(&list("c a c"), &list("a c"), true)
                && !has_members(&list(""), &list("a"), false)
        );
    }

    #[test]
    fn no_file_causes_a_panic() {
        chance::fuzz_text(
            &["ann:$6$a$b:19000:0:99999:7::25567:", "passwd: files [SUCCESS=merge] sss # x\n"],
            |text| {
                has_directory(text, "passwd");
                Shadow::parse(text)
                    .and_then(|(_, it)| it.expiry)
                    .map(super::super::setting::date_of);
            },
        );
    }
}
