//! Looking up users and groups. A static binary has no NSS, so names that the files lack are put to
//! `getent`.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::Context;
use crate::base::error::{Result, error};
use crate::base::text::{self, MIB};
use crate::process::{self, Command, Credentials};

const GETENT_DEADLINE: Duration = Duration::from_secs(60);
const GETENT_NOT_FOUND: i32 = 2;

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub uid: u32,
    pub gid: u32,
    pub comment: String,
    pub home: String,
    pub shell: String,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub gid: u32,
    pub members: Vec<String>,
}

trait Record: Clone + 'static {
    const DATABASE: &str;
    fn parse(line: &str) -> Option<Self>;
    fn keys(&self) -> [String; 2];
}

impl Record for User {
    const DATABASE: &str = "passwd";

    fn parse(line: &str) -> Option<Self> {
        let [name, _, uid, gid, comment, home, shell] = line.splitn(7, ':').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            name: name.into(),
            uid: uid.parse().ok()?,
            gid: gid.parse().ok()?,
            comment: comment.into(),
            home: home.into(),
            shell: shell.into(),
        })
    }

    fn keys(&self) -> [String; 2] {
        [self.name.clone(), self.uid.to_string()]
    }
}

impl Record for Group {
    const DATABASE: &str = "group";

    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split(':');
        let (name, gid) = (fields.next()?.into(), fields.nth(1)?.parse().ok()?);
        let members = fields
            .next()
            .unwrap_or_default()
            .split(',')
            .filter(|member| !member.is_empty())
            .map(Into::into)
            .collect();
        Some(Self { name, gid, members })
    }

    fn keys(&self) -> [String; 2] {
        [self.name.clone(), self.gid.to_string()]
    }
}

/// One of /etc/passwd and /etc/group.
struct Table<R> {
    records: Rc<Vec<R>>,
    by_key: HashMap<String, usize>,
}

impl<R: Record> Table<R> {
    fn load() -> Result<Self> {
        let bytes = text::read_optional(&Path::new("/etc").join(R::DATABASE), 256 * MIB)?
            .unwrap_or_default();
        let records: Vec<R> = String::from_utf8_lossy(&bytes)
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(R::parse)
            .collect();
        // In reverse, so that the first of two lines with one id wins.
        let by_key = records
            .iter()
            .enumerate()
            .rev()
            .flat_map(|(at, record)| record.keys().map(|key| (key, at)))
            .collect();
        Ok(Self { records: Rc::new(records), by_key })
    }
}

fn getent(database: &str, key: &str) -> Result<Option<String>> {
    if key.is_empty() || key.starts_with('-') || process::which("getent").is_none() {
        return Ok(None);
    }
    let command = Command::new("getent").args([database, key]).timeout(GETENT_DEADLINE);
    let output = command.run()?;
    match output.code() {
        Some(0) => Ok(Some(output.text())),
        Some(GETENT_NOT_FOUND) => Ok(None),
        _ => Err(command.failure(&output)),
    }
}

impl Context<'_> {
    fn record<R: Record>(&self, key: &str) -> Result<Option<R>> {
        let table = self.host.caches.get("", Table::<R>::load)?;
        if let Some(&at) = table.by_key.get(key) {
            return Ok(Some(table.records[at].clone()));
        }
        let ask =
            || Ok(getent(R::DATABASE, key)?.and_then(|answer| R::parse(answer.lines().next()?)));
        self.host.caches.get::<Option<R>>(key, ask).map(Rc::unwrap_or_clone)
    }

    /// By name or number.
    pub fn user(&self, key: &str) -> Result<Option<User>> {
        self.record(key)
    }

    /// By name or number.
    pub fn group(&self, key: &str) -> Result<Option<Group>> {
        self.record(key)
    }

    /// Those in /etc/passwd.
    pub fn local_users(&self) -> Result<Rc<Vec<User>>> {
        Ok(self.host.caches.get("", Table::load)?.records.clone())
    }

    /// Those in /etc/group.
    pub fn local_groups(&self) -> Result<Rc<Vec<Group>>> {
        Ok(self.host.caches.get("", Table::load)?.records.clone())
    }

    /// A number stands for itself, whether or not it has a name, and root is 0 even with no passwd
    /// file.
    pub fn uid(&self, user: &str) -> Result<u32> {
        let known = user.parse().ok().or((user == "root").then_some(0));
        known.map_or_else(
            || {
                self.user(user)?
                    .map(|found| found.uid)
                    .ok_or_else(|| error!("Could not find user {user}"))
            },
            Ok,
        )
    }

    /// As [`Self::uid`].
    pub fn gid(&self, group: &str) -> Result<u32> {
        let known = group.parse().ok().or((group == "root").then_some(0));
        known.map_or_else(
            || {
                self.group(group)?
                    .map(|found| found.gid)
                    .ok_or_else(|| error!("Could not find group {group}"))
            },
            Ok,
        )
    }

    /// The ids of every group that a user is in, the primary one first.
    pub fn groups_of(&self, user: &User) -> Result<Vec<u32>> {
        let mut gids = vec![user.gid];
        let local = self.local_groups()?;
        // Only glibc's getent knows this database, and only glibc has NSS.
        let remote = getent("initgroups", &user.name).ok().flatten().unwrap_or_default();
        let memberships =
            local.iter().filter(|group| group.members.contains(&user.name)).map(|group| group.gid);
        for gid in
            memberships.chain(remote.split_whitespace().skip(1).filter_map(|gid| gid.parse().ok()))
        {
            if !gids.contains(&gid) {
                gids.push(gid);
            }
        }
        Ok(gids)
    }

    /// For running a command as a user, a group or both. A user brings their own groups, and none
    /// of root's.
    pub fn credentials(&self, user: Option<&str>, group: Option<&str>) -> Result<Credentials> {
        let gid = group.map(|group| self.gid(group)).transpose()?;
        let Some(name) = user else { return Ok(Credentials { gid, ..Credentials::default() }) };
        let uid = self.uid(name)?;
        let (gid, groups) = match (self.user(name)?, gid) {
            (Some(user), _) => (gid.unwrap_or(user.gid), self.groups_of(&user)?),
            (None, _) if uid == 0 => (gid.unwrap_or(0), Vec::new()),
            (None, Some(gid)) => (gid, Vec::new()),
            (None, None) => {
                return Err(error!("Could not find user {name}, so a group must be given too"));
            }
        };
        Ok(Credentials {
            uid: Some(uid),
            gid: Some(gid),
            groups: crate::sys::accounts::is_root().then_some(groups),
        })
    }
}
