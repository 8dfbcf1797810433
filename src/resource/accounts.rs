//! Looking up users and groups.
//!
//! /etc/passwd and /etc/group are read directly, and again only once they have changed. A static
//! binary has no NSS, so names that the files lack are put to `getent`, whose answers last until
//! the host may have changed.

use std::rc::Rc;
use std::time::Duration;

use super::account_file::{AccountFile, Key};
use super::{Cache, Context};
use crate::base::error::{Result, error};
use crate::process::{self, Command, Credentials};

const GETENT_DEADLINE: Duration = Duration::from_secs(60);
const GETENT_NOT_FOUND: i32 = 2;
const FILES: Cache<AccountFile> = Cache::named("files of accounts");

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
    /// With commas between. A group may have thousands, which few callers want.
    members: String,
}

impl Group {
    pub fn members(&self) -> impl Iterator<Item = &str> {
        self.members.split(',').filter(|member| !member.is_empty())
    }
}

trait Record: Clone + 'static {
    const DATABASE: &str;
    const FILE: &str;
    const LOCAL: Cache<Vec<Self>> = Cache::named("local accounts");
    const FROM_NSS: Cache<Option<Self>> = Cache::named("accounts from NSS");

    fn parse(line: &str) -> Option<Self>;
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
        Some(Self { name, gid, members: fields.next().unwrap_or_default().into() })
    }

    fn id(&self) -> u32 {
        self.gid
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
    fn account_file(&self, path: &str) -> Result<Rc<AccountFile>> {
        self.host.caches.from_files(&FILES, path, || vec![path.into()], || AccountFile::read(path))
    }

    /// The lines for one name in /etc/passwd or its like.
    pub fn account_lines(&self, path: &str, name: &str) -> Result<Vec<String>> {
        let file = self.account_file(path)?;
        let lines = file.lines_with(Key::Identity, name).into_iter();
        Ok(lines.filter(|line| line.split(':').next() == Some(name)).map(Into::into).collect())
    }

    fn all_local<R: Record>(&self) -> Result<Rc<Vec<R>>> {
        let load = || Ok(AccountFile::read(R::FILE)?.lines().filter_map(R::parse).collect());
        self.host.caches.from_files(&R::LOCAL, "", || vec![R::FILE.into()], load)
    }

    fn local<R: Record>(&self, name: &str) -> Result<Option<R>> {
        Ok(self.account_lines(R::FILE, name)?.iter().find_map(|line| R::parse(line)))
    }

    /// Of two lines that share a name or a number, the first counts.
    fn record<R: Record>(&self, key: &str) -> Result<Option<R>> {
        let file = self.account_file(R::FILE)?;
        if let Some(record) = file.lines_with(Key::Identity, key).into_iter().find_map(R::parse) {
            return Ok(Some(record));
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
        self.all_local()
    }

    /// Those in /etc/group.
    pub fn local_groups(&self) -> Result<Rc<Vec<Group>>> {
        self.all_local()
    }

    /// From /etc/passwd alone. A name of digits is still a name.
    pub fn local_user(&self, name: &str) -> Result<Option<User>> {
        self.local(name)
    }

    /// From /etc/group alone. A name of digits is still a name.
    pub fn local_group(&self, name: &str) -> Result<Option<Group>> {
        self.local(name)
    }

    /// The groups in /etc/group that list a user, in the file's order.
    pub fn local_memberships(&self, user: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for group in self.groups_listing(user)? {
            if !names.contains(&group.name) {
                names.push(group.name);
            }
        }
        Ok(names)
    }

    fn groups_listing(&self, user: &str) -> Result<Vec<Group>> {
        let file = self.account_file(Group::FILE)?;
        Ok(file.lines_with(Key::Member, user).into_iter().filter_map(Group::parse).collect())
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
        let local = self.groups_listing(&user.name)?;
        // Only glibc's getent knows this database, and only glibc has NSS.
        let remote = getent("initgroups", &user.name).ok().flatten().unwrap_or_default();
        let memberships = local.iter().map(|group| group.gid);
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
