//! Looking up users and groups.
//!
//! /etc/passwd and /etc/group are read directly, and again only once they have changed. A static
//! binary has no NSS, so names that the files lack are put to `getent`, whose answers last until
//! the host may have changed.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::{Cache, Context};
use crate::base::error::{Result, error};
use crate::base::text::MIB;
use crate::process::{self, Command, Credentials};
use crate::sys;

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
    const FILE: &str;
    const LOCAL: Cache<Table<Self>> = Cache::named("local accounts");
    const FROM_NSS: Cache<Option<Self>> = Cache::named("accounts from NSS");

    fn parse(line: &str) -> Option<Self>;
    fn name(&self) -> &str;
    fn id(&self) -> u32;
}

impl Record for User {
    const DATABASE: &str = "passwd";
    const FILE: &str = "/etc/passwd";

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

    fn name(&self) -> &str {
        &self.name
    }

    fn id(&self) -> u32 {
        self.uid
    }
}

impl Record for Group {
    const DATABASE: &str = "group";
    const FILE: &str = "/etc/group";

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

    fn name(&self) -> &str {
        &self.name
    }

    fn id(&self) -> u32 {
        self.gid
    }
}

/// One of /etc/passwd and /etc/group.
struct Table<R> {
    records: Rc<Vec<R>>,
    /// By name and by number. Of two lines that share one, the first counts.
    by_key: HashMap<String, usize>,
    by_name: OnceCell<HashMap<String, usize>>,
    /// The names of the groups that list each user.
    memberships: OnceCell<HashMap<String, Vec<String>>>,
}

impl<R: Record> Table<R> {
    fn load() -> Result<Self> {
        let bytes = sys::read_optional(Path::new(R::FILE), 256 * MIB)?.unwrap_or_default();
        let records: Vec<R> = String::from_utf8_lossy(&bytes)
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(R::parse)
            .collect();
        let mut by_key = HashMap::new();
        for (at, record) in records.iter().enumerate() {
            by_key.entry(record.name().to_owned()).or_insert(at);
            by_key.entry(record.id().to_string()).or_insert(at);
        }
        Ok(Self {
            records: Rc::new(records),
            by_key,
            by_name: OnceCell::new(),
            memberships: OnceCell::new(),
        })
    }

    fn named(&self, name: &str) -> Option<R> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::new();
            for (at, record) in self.records.iter().enumerate() {
                by_name.entry(record.name().to_owned()).or_insert(at);
            }
            by_name
        });
        Some(self.records[*by_name.get(name)?].clone())
    }
}

fn memberships(groups: &[Group]) -> HashMap<String, Vec<String>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for group in groups {
        for member in &group.members {
            let names = all.entry(member.clone()).or_default();
            if !names.contains(&group.name) {
                names.push(group.name.clone());
            }
        }
    }
    all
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
    fn table<R: Record>(&self) -> Result<Rc<Table<R>>> {
        self.host.caches.from_files(&R::LOCAL, "", || vec![R::FILE.into()], Table::load)
    }

    fn record<R: Record>(&self, key: &str) -> Result<Option<R>> {
        let table = self.table::<R>()?;
        if let Some(&at) = table.by_key.get(key) {
            return Ok(Some(table.records[at].clone()));
        }
        let ask =
            || Ok(getent(R::DATABASE, key)?.and_then(|answer| R::parse(answer.lines().next()?)));
        self.host.caches.until_change(&R::FROM_NSS, key, ask).map(Rc::unwrap_or_clone)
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
        Ok(self.table()?.records.clone())
    }

    /// Those in /etc/group.
    pub fn local_groups(&self) -> Result<Rc<Vec<Group>>> {
        Ok(self.table()?.records.clone())
    }

    /// From /etc/passwd alone. A name of digits is still a name.
    pub fn local_user(&self, name: &str) -> Result<Option<User>> {
        Ok(self.table()?.named(name))
    }

    /// From /etc/group alone. A name of digits is still a name.
    pub fn local_group(&self, name: &str) -> Result<Option<Group>> {
        Ok(self.table()?.named(name))
    }

    /// The groups in /etc/group that list a user, in the file's order.
    pub fn local_memberships(&self, user: &str) -> Result<Vec<String>> {
        let table = self.table::<Group>()?;
        let all = table.memberships.get_or_init(|| memberships(&table.records));
        Ok(all.get(user).cloned().unwrap_or_default())
    }

    /// A number stands for itself, whether or not it has a name, and root is 0 even with no passwd
    /// file.
    pub fn uid(&self, user: &str) -> Result<u32> {
        self.id::<User>(user)?.ok_or_else(|| error!("Could not find user {user}"))
    }

    /// As [`Self::uid`].
    pub fn gid(&self, group: &str) -> Result<u32> {
        self.id::<Group>(group)?.ok_or_else(|| error!("Could not find group {group}"))
    }

    fn id<R: Record>(&self, key: &str) -> Result<Option<u32>> {
        if key == "root" {
            return Ok(Some(0));
        }
        if let Ok(id) = key.parse() {
            return Ok(Some(id));
        }
        Ok(self.record::<R>(key)?.map(|record| record.id()))
    }

    /// The ids of every group that a user is in, the primary one first.
    pub fn groups_of(&self, user: &User) -> Result<Vec<u32>> {
        let mut gids = vec![user.gid];
        let local = self.local_groups()?;
        // Only glibc's getent knows this database, and only glibc has NSS.
        let remote = getent("initgroups", &user.name).ok().flatten().unwrap_or_default();
        let memberships =
            local.iter().filter(|group| group.members.contains(&user.name)).map(|group| group.gid);
        let remote = remote.split_whitespace().skip(1).filter_map(|gid| gid.parse().ok());
        for gid in memberships.chain(remote) {
            if !gids.contains(&gid) {
                gids.push(gid);
            }
        }
        Ok(gids)
    }

    /// For running a command as a user, a group or both. A user brings their own groups, and none
    /// of root's.
    pub fn credentials(&self, user: Option<&str>, group: Option<&str>) -> Result<Credentials> {
        let gid = match group {
            Some(group) => Some(self.gid(group)?),
            None => None,
        };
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
