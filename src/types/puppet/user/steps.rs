//! The changes to a user that take several steps, of which the first makes the account look done.
//!
//! A creation that stopped halfway is finished. A removal or a change of owner is not, since the
//! files may be wanted by now: the resource fails until someone has seen to them.

use std::path::Path;

use super::pending::{self, Work};
use super::{User, home, tools};
use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::resource::{self, Context, Property, Resource};
use crate::sys::files;
use crate::sys::place::Stat;
use crate::types::shared::accounts::database::{self, Scope};
use crate::types::shared::accounts::setting::{Field, GroupId, Setting};
use crate::types::shared::accounts::tools::{NewGroup, NewUser};
use crate::value::Value;

impl User {
    fn local_account(&self, cx: &Context) -> Result<Option<resource::User>> {
        database::user(cx, &self.name, Scope::Files)
    }

    /// Whether its creation is still to be finished. Other work that was left is an error.
    pub(super) fn is_unfinished(&self, cx: &Context) -> Result<bool> {
        let Some(should_exist) = self.should_exist else { return Ok(false) };
        let Some(work) = pending::left(cx, &self.name)? else { return Ok(false) };
        match (work, self.local_account(cx)?) {
            (Work::Create(_), Some(_)) => return Ok(should_exist),
            // The home may have outlived a half-made account.
            (Work::Create(_), None) if should_exist => return Ok(false),
            (Work::Remove(home), None)
                if !should_exist && self.manages_home && Path::new(&home).is_dir() =>
            {
                fail!(
                    "The account is gone, but an earlier run could not remove all of {home}; \
                     remove that, or set managehome => false to keep it"
                )
            }
            (Work::ReplaceUid(old), Some(now)) if should_exist && now.uid != old => {
                let remedy = format!("--from={old} {}", now.uid);
                refuse_old_owner(&now.home, &|it| it.uid == old, &remedy)?;
            }
            (Work::ReplaceGid(old), Some(now)) if should_exist && now.gid != old => {
                let remedy = format!("--from=:{old} :{}", now.gid);
                refuse_old_owner(&now.home, &|it| it.gid == old, &remedy)?;
            }
            _ => {}
        }
        pending::finish(cx, &self.name);
        Ok(false)
    }

    /// As the tools have it, a home that is there already is left as it is.
    fn home_to_make(&self, cx: &Context) -> Result<Option<String>> {
        if !self.manages_home {
            return Ok(None);
        }
        let declared = self.choices(Field::Home).next().map(Setting::text);
        let home = match (declared.filter(|home| !home.is_empty()), self.local_account(cx)?) {
            (Some(home), _) => home,
            (None, Some(account)) => account.home,
            (None, None) => tools(cx)?.home_plan()?.parent.join(&self.name).display().to_string(),
        };
        let is_begun = pending::left(cx, &self.name)? == Some(Work::Create(Some(home.clone())));
        let path = Path::new(&home);
        Ok((path.is_absolute() && (is_begun || path.symlink_metadata().is_err())).then_some(home))
    }

    pub(super) fn create(&mut self, cx: &Context) -> Result<()> {
        let mut settings = Vec::new();
        for field in Field::ALL {
            settings.extend(self.checked_setting(cx, field, &Value::Undef)?);
        }
        let home = self.home_to_make(cx)?;
        pending::begin(cx, &self.name, &Work::Create(home.clone()))?;
        match self.local_account(cx)? {
            Some(account) => self.apply_settings(cx, &account)?,
            None => self.add(cx, settings, home.as_deref())?,
        }
        if let Some(account) = self.local_account(cx)? {
            self.complete_records(cx, &account)?;
            if home.is_some_and(|home| Path::new(&home) == Path::new(&account.home)) {
                home::complete(&account, &tools(cx)?.home_plan()?)
                    .doing(|| "Its home is unfinished, and the next run will go on with it")?;
            }
        }
        pending::finish(cx, &self.name);
        Ok(())
    }

    fn add(&self, cx: &Context, mut settings: Vec<Setting>, home: Option<&str>) -> Result<()> {
        // The tools would otherwise try to make this group a second time.
        if let Some(own) = cx.group(&self.name)?.filter(|_| self.primary_groups().next().is_none())
        {
            settings.push(Setting::Gid(GroupId::Number(own.gid)));
        }
        let user = NewUser {
            name: &self.name,
            settings: &settings,
            makes_home: self.manages_home,
            is_system: self.is_system,
            allows_duplicate: self.allows_duplicate,
            hides_remote: self.scope == Scope::Files && cx.user(&self.name)?.is_some(),
        };
        let added = tools(cx)?.add_user(cx, &user);
        cx.host.caches.host_may_have_changed();
        // Some tools make the home before the account.
        if added.as_ref().is_err_and(|cause| cause.kind() != ErrorKind::Stopped)
            && home.is_none_or(|home| !Path::new(home).is_dir())
            && self.local_account(cx)?.is_none()
        {
            pending::finish(cx, &self.name);
        }
        added
    }

    fn apply_settings(&mut self, cx: &Context, account: &resource::User) -> Result<()> {
        // The password goes last, so that the account is never open without its limits.
        let others = Field::ALL.into_iter().filter(|field| *field != Field::Password);
        for field in others.chain([Field::Password]) {
            let Some(should) = self.choices(field).next().map(Setting::value) else { continue };
            let property = Property::new(field.name(), self.current(cx, field, account)?, should);
            if self.in_sync(cx, &property)? {
                continue;
            }
            if let Some(setting) = self.checked_setting(cx, field, &property.is)? {
                tools(cx)?.change_user(cx, &self.name, &setting, self.allows_duplicate)?;
            }
        }
        cx.host.caches.host_may_have_changed();
        Ok(())
    }

    /// The files are written one by one, and BusyBox's adduser succeeds once it has the first.
    fn complete_records(&self, cx: &Context, account: &resource::User) -> Result<()> {
        if account.gid == account.uid && cx.group(&account.gid.to_string())?.is_none() {
            let group = NewGroup {
                name: &self.name,
                gid: Some(account.gid),
                is_system: self.is_system,
                // The number is the account's already, whatever range the tool would allow.
                allows_duplicate: true,
                hides_remote: false,
            };
            tools(cx)?.add_group(cx, &group).doing(|| "Could not make its own group")?;
        }
        if Path::new(database::SHADOW).exists()
            && database::shadow(cx, &self.name, Scope::Files)?.is_none()
        {
            fail!("the account is half made; add a line for it to /etc/shadow, or remove it");
        }
        Ok(())
    }

    pub(super) fn remove(&self, cx: &Context) -> Result<()> {
        let account = self.local_account(cx)?.filter(|_| self.manages_home);
        let own = account.filter(|it| database::check_home_is_own(cx, it).is_ok());
        if let Some(account) = own {
            pending::begin(cx, &self.name, &Work::Remove(account.home))?;
        }
        tools(cx)?.remove_user(cx, &self.name, self.manages_home)?;
        pending::finish(cx, &self.name);
        Ok(())
    }

    pub(super) fn change(&self, cx: &Context, field: Field, is: &Value) -> Result<()> {
        let Some(setting) = self.checked_setting(cx, field, is)? else { return Ok(()) };
        let tools = tools(cx)?;
        // usermod leaves alone a home that is another's, such as /.
        let owns_home = |it: &resource::User| {
            files::look(Path::new(&it.home), true)
                .ok()
                .flatten()
                .is_some_and(|home| home.uid == it.uid)
        };
        let account = self.local_account(cx)?.filter(|_| tools.gives_home_new_owner());
        let work = match (field, account.filter(owns_home)) {
            (Field::Uid, Some(account)) => Some(Work::ReplaceUid(account.uid)),
            (Field::Gid, Some(account)) => Some(Work::ReplaceGid(account.gid)),
            _ => None,
        };
        let Some(work) = work else {
            return tools.change_user(cx, &self.name, &setting, self.allows_duplicate);
        };
        // A change that has just failed must keep its place on the record.
        self.is_unfinished(cx)?;
        pending::begin(cx, &self.name, &work)?;
        tools.change_user(cx, &self.name, &setting, self.allows_duplicate)?;
        pending::finish(cx, &self.name);
        Ok(())
    }
}

fn refuse_old_owner(home: &str, is_old: &dyn Fn(&Stat) -> bool, remedy: &str) -> Result<()> {
    if home::has_any(Path::new(home), is_old).doing(|| format!("Could not look through {home}"))? {
        fail!(
            "usermod has not given all of {home} its new owner; unless it is still at work, run \
             'chown -hR {remedy}' on it"
        );
    }
    Ok(())
}
