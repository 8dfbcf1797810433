//! What the host knows of its accounts, read without starting a process wherever the files can
//! answer.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

pub use super::setting::id;
use crate::base::error::{Result, fail};
use crate::base::text::{self, MIB};
use crate::process::{self, Command};
use crate::resource::{Context, Declaration, Group, User};

pub const FILE_LIMIT: u64 = 256 * MIB;
const GETENT_DEADLINE: Duration = Duration::from_secs(60);
const GETENT_NOT_FOUND: i32 = 2;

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
        Ok(match (declaration.flag("forcelocal")?, should_exist) {
            (Some(true), _) => Self::Files,
            (_, Some(false)) => Self::Directories,
            _ => Self::Everywhere,
        })
    }

    fn asks_nss(self, cx: &Context, database: &str) -> Result<bool> {
        struct HasDirectory(bool);
        let load = || Ok(HasDirectory(has_directory(&read("/etc/nsswitch.conf")?, database)));
        Ok(self == Self::Everywhere
            || (self == Self::Directories && cx.host.caches.get(database, load)?.0))
    }
}

fn read(path: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(
        &text::read_optional(Path::new(path), FILE_LIMIT)?.unwrap_or_default(),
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

/// The files' records by name. `Context::user` would go on to NSS, and would take a name of digits
/// for a number.
struct ByName<R>(Rc<Vec<R>>, HashMap<String, usize>);

impl<R: Clone> ByName<R> {
    fn new(records: Rc<Vec<R>>, name: fn(&R) -> &String) -> Self {
        let index = records
            .iter()
            .enumerate()
            .rev()
            .map(|(at, record)| (name(record).clone(), at))
            .collect();
        Self(records, index)
    }

    fn get(&self, name: &str) -> Option<R> {
        self.0.get(*self.1.get(name)?).cloned()
    }
}

pub fn user(cx: &Context, name: &str, scope: Scope) -> Result<Option<User>> {
    match cx
        .host
        .caches
        .get("", || Ok(ByName::new(cx.local_users()?, |user| &user.name)))?
        .get(name)
    {
        None if id(name).is_none() && scope.asks_nss(cx, "passwd")? => cx.user(name),
        local => Ok(local),
    }
}

pub fn group(cx: &Context, name: &str, scope: Scope) -> Result<Option<Group>> {
    match cx
        .host
        .caches
        .get("", || Ok(ByName::new(cx.local_groups()?, |group| &group.name)))?
        .get(name)
    {
        None if id(name).is_none() && scope.asks_nss(cx, "group")? => cx.group(name),
        local => Ok(local),
    }
}

/// The groups in /etc/group that list a user, in the file's order.
pub fn local_memberships(cx: &Context, user: &str) -> Result<Vec<String>> {
    struct Memberships(HashMap<String, Vec<String>>);
    let load = || {
        let mut all = HashMap::<_, Vec<_>>::new();
        for group in cx.local_groups()?.iter() {
            for member in &group.members {
                let groups = all.entry(member.clone()).or_default();
                if !groups.contains(&group.name) {
                    groups.push(group.name.clone());
                }
            }
        }
        Ok(Memberships(all))
    };
    Ok(cx.host.caches.get("", load)?.0.get(user).cloned().unwrap_or_default())
}

/// The title of the first group in the catalog that has this gid.
pub fn declared_group(cx: &Context, gid: u32) -> Result<Option<String>> {
    struct Declared(HashMap<u32, String>);
    let load = || {
        let mut titles = HashMap::new();
        for group in cx.catalog.of_type("group") {
            if let Some(gid) = group.get("gid").items().first().and_then(|gid| id(&gid.to_string()))
            {
                titles.entry(gid).or_insert_with(|| group.title().to_owned());
            }
        }
        Ok(Declared(titles))
    };
    Ok(cx.host.caches.get("", load)?.0.get(&gid).cloned())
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

    fn load() -> Result<HashMap<String, Self>> {
        // A host without shadow passwords keeps the hash in /etc/passwd, and has no ages.
        let passwd = read("/etc/passwd")?;
        let unshadowed = passwd.lines().filter_map(|line| {
            let mut fields = line.split(':');
            let (name, password) =
                (fields.next()?, fields.next().filter(|password| *password != "x")?);
            Self::parse(&format!("{name}:{password}"))
        });
        // In reverse, so that the first of two lines with one name wins.
        Ok(unshadowed.chain(read("/etc/shadow")?.lines().rev().filter_map(Self::parse)).collect())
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
    match cx.host.caches.get("", Shadow::load)?.get(name).cloned() {
        None if scope.asks_nss(cx, "shadow")? => {
            cx.host.caches.get(name, || Shadow::ask_nss(name)).map(Rc::unwrap_or_clone)
        }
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
