//! `user`: an account, its groups and its password.
//!
//! Creating one sets all its properties at once; afterwards each is changed by a command of its
//! own, and `steps` sees to those that can stop halfway.
//! Reading and changing accounts is in `shared::accounts`.

mod home;
mod key_files;
mod pending;
mod steps;

use key_files::KeyFile;

use crate::base::error::{Doing, Result, fail};
use crate::resource::{
    self, Attribute, Catalog, Context, Declaration, Property, Relation, Resource, Type,
};
use crate::sys;
use crate::types::shared::accounts::database::{self, Scope, Shadow};
use crate::types::shared::accounts::setting::{self, Field, GroupId, Setting};
use crate::types::shared::accounts::tools::{self, Tools};
use crate::types::shared::accounts::{
    ELSEWHERE, FORCELOCAL, ensure_property, names, parse_ensure, show,
};
use crate::types::shared::ssh_keys::unmanaged_keys;
use crate::value::Value;

const UNFINISHED: Value = Value::symbol("unfinished");

pub static TYPE: Type = Type {
    doc: "A user account. It comes after its groups. Accounts are read from the files in /etc, \
          and getent is asked only about a name that they lack.\n\nIf a creation fails or is \
          killed halfway, the next run finds the account unfinished and finishes it. If that \
          happens to the removal of a home, or while usermod gives it a new owner, the resource \
          fails until the files have been seen to.",
    attributes: &[
        Attribute::parameter("name", "The user's name; by default, the title."),
        Attribute::property(
            "ensure",
            "present or absent. Default: present, if any other property is set.",
        ),
        Attribute::property("home", "The home directory. Changing it moves nothing."),
        Attribute::property("uid", "The user's number."),
        Attribute::property("gid", "The primary group, by name or number."),
        Attribute::property("comment", "The full name, or other text."),
        Attribute::property("shell", "The login shell, which must exist and be executable."),
        Attribute::property(
            "password",
            "The password's hash. It never reaches a command line, a log or a report.",
        ),
        Attribute::property(
            "password_min_age",
            "The days before the password may be changed; -1 for no limit.",
        ),
        Attribute::property(
            "password_max_age",
            "The days before the password must be changed; -1 for no limit.",
        ),
        Attribute::property(
            "password_warn_days",
            "The days of warning before the password expires.",
        ),
        Attribute::property("groups", "The other groups that the user is in, by name."),
        Attribute::property(
            "expiry",
            "The day that the account expires, as YYYY-MM-DD, or absent.",
        ),
        Attribute::parameter(
            "membership",
            "minimum (the default), or inclusive to leave groups that are not listed.",
        ),
        Attribute::parameter(
            "managehome",
            "Whether the home directory is made and removed with the account.",
        ),
        Attribute::parameter(
            "system",
            "Whether a new account gets a number from the system's range.",
        ),
        Attribute::parameter("allowdupe", "Whether uid may be one that another user has."),
        FORCELOCAL,
        Attribute::parameter(
            "purge_ssh_keys",
            "Removes the keys that no ssh_authorized_key manages: true for \
             ~/.ssh/authorized_keys, or a list of files, each absolute or starting with ~/ or %h/.",
        ),
        Attribute::parameter("attribute_membership", ELSEWHERE),
        Attribute::parameter("attributes", ELSEWHERE),
        Attribute::parameter("auth_membership", ELSEWHERE),
        Attribute::parameter("auths", ELSEWHERE),
        Attribute::parameter("ia_load_module", ELSEWHERE),
        Attribute::parameter("iterations", ELSEWHERE),
        Attribute::parameter("key_membership", ELSEWHERE),
        Attribute::parameter("keys", ELSEWHERE),
        Attribute::parameter("loginclass", ELSEWHERE),
        Attribute::parameter("profile_membership", ELSEWHERE),
        Attribute::parameter("profiles", ELSEWHERE),
        Attribute::parameter("project", ELSEWHERE),
        Attribute::parameter("role_membership", ELSEWHERE),
        Attribute::parameter("roles", ELSEWHERE),
        Attribute::parameter("salt", ELSEWHERE),
    ],
    providers: &[
        ("useradd", "The default: shadow's useradd, usermod, userdel, chage and chpasswd."),
        (
            "busybox",
            "BusyBox's adduser and deluser, where shadow's tools are missing. BusyBox cannot \
             change an account, so poppet edits the files, under BusyBox's lock. A new uid or gid \
             does not change who owns the user's files, a new account cannot share a uid, and \
             deluser also removes the group of the user's name.",
        ),
    ],
    differences: &[
        "forcelocal works with shadow's tools. Ruby uses libuser's, and ignores forcelocal if \
         they are missing.",
        "Passwords and their ages are always managed. Ruby ignores them if its shadow library is \
         missing.",
        "Only the accounts in /etc/passwd are listed and purged, and ensure => absent does not \
         look for systemd's dynamic users.",
        "membership => inclusive leaves out of account the groups that only NSS knows, which no \
         local tool can change.",
        "With managehome, a new home that lacks part of the skeleton is completed, or the \
         resource fails. Ruby trusts useradd, which succeeds on a full disk.",
        "purge_ssh_keys does nothing for a user who is to be absent.",
        "An expiry that is no real day fails. Ruby sets a later day, on every run.",
        "A group that is listed twice counts once. With inclusive, Ruby sets the groups again on \
         every run.",
    ],
    instances: Some(|cx| {
        Ok(database::titled("user", cx.local_users()?.iter().map(|user| &user.name)))
    }),
    needs_early: |declaration, name| {
        declaration.is_switched_on("purge_ssh_keys")
            && matches!(name, "name" | "ensure" | "home" | "purge_ssh_keys")
    },
    sweeps: |declaration| {
        declaration.is_switched_on("purge_ssh_keys").then(|| "ssh_authorized_key".into())
    },
    ..Type::new("user", parse)
};

struct User {
    name: String,
    should_exist: Option<bool>,
    /// In sync order. Where a property lists several values, any will do and the first is the one
    /// to set.
    settings: Vec<Setting>,
    is_inclusive: bool,
    manages_home: bool,
    is_system: bool,
    allows_duplicate: bool,
    scope: Scope,
    key_files: Vec<KeyFile>,
    /// The titles of the catalog's groups that `gid` names by number.
    numbered_groups: Vec<String>,
    /// The names by which `gid` may refer to the primary group that was observed.
    primary_group_names: Vec<String>,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let settings = Setting::parse_all(declaration)?;
    let should_exist = parse_ensure(declaration)?.or((!settings.is_empty()).then_some(true));
    let is_set = |name: &str| declaration.flag(name).map(|flag| flag == Some(true));
    Ok(Box::new(User {
        name: declaration.namevar("name"),
        should_exist,
        settings,
        is_inclusive: declaration
            .choice("membership", &[("inclusive", true), ("minimum", false)])?
            .unwrap_or(false),
        manages_home: declaration.flag_in_any_case("managehome")? == Some(true),
        is_system: is_set("system")?,
        allows_duplicate: is_set("allowdupe")?,
        scope: Scope::parse(declaration, should_exist)?,
        key_files: KeyFile::parse_all(declaration)?,
        numbered_groups: Vec::new(),
        primary_group_names: Vec::new(),
    }))
}

fn tools(cx: &Context) -> Result<&'static dyn Tools> {
    Ok(tools::choose(cx, &tools::FOR_USERS)?.1)
}

impl User {
    fn choices(&self, field: Field) -> impl Iterator<Item = &Setting> {
        self.settings.iter().filter(move |setting| setting.field() == field)
    }

    fn primary_groups(&self) -> impl Iterator<Item = &GroupId> {
        self.settings.iter().filter_map(|setting| {
            if let Setting::Gid(group) = setting { Some(group) } else { None }
        })
    }

    fn listed_groups(&self) -> &[String] {
        if let Some(Setting::Groups(groups)) = self.choices(Field::Groups).next() {
            groups
        } else {
            &[]
        }
    }

    /// The listed groups that only NSS knows, and that have the user already.
    fn remote_groups(&self, cx: &Context) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for name in self.listed_groups().iter().filter(|_| self.scope != Scope::Files) {
            if database::group(cx, name, Scope::Files)?.is_none()
                && cx.group(name)?.is_some_and(|group| group.members().any(|it| it == self.name))
            {
                found.push(name.clone());
            }
        }
        Ok(found)
    }

    fn current(&self, cx: &Context, field: Field, account: &resource::User) -> Result<Value> {
        let shadow = |read: fn(Shadow) -> Value| -> Result<Value> {
            Ok(database::shadow(cx, &self.name, self.scope)?.map_or(Value::ABSENT, read))
        };
        Ok(match field {
            Field::Home => account.home.as_str().into(),
            Field::Uid => account.uid.into(),
            Field::Gid => account.gid.into(),
            Field::Comment => account.comment.as_str().into(),
            Field::Shell => account.shell.as_str().into(),
            Field::Password => shadow(|it| it.password.into())?,
            Field::MinAge => shadow(|it| it.min_age.into())?,
            Field::MaxAge => shadow(|it| it.max_age.into())?,
            Field::WarnDays => shadow(|it| it.warn_days.into())?,
            Field::Expiry => {
                shadow(|it| it.expiry.map_or(Value::ABSENT, |day| setting::date_of(day).into()))?
            }
            Field::Groups => {
                Value::array([cx.local_memberships(&self.name)?, self.remote_groups(cx)?].concat())
            }
        })
    }

    /// All the groups that the user is to be in.
    fn final_groups(&self, property: &Property) -> Vec<String> {
        database::final_members(&names(&property.is), self.listed_groups(), self.is_inclusive)
    }

    /// The first of the primary groups that exists.
    fn existing_group(&self, cx: &Context) -> Result<GroupId> {
        for group in self.primary_groups() {
            if let Some(found) = cx.group(&group.to_string())? {
                return Ok(GroupId::Number(found.gid));
            }
        }
        fail!(
            "Could not find group(s) {}",
            self.primary_groups().map(ToString::to_string).collect::<Vec<_>>().join(",")
        )
    }

    /// The setting as the tools need it, once it is known to be safe to write.
    fn checked_setting(&self, cx: &Context, field: Field, is: &Value) -> Result<Option<Setting>> {
        let setting = match self.choices(field).next() {
            None => return Ok(None),
            Some(Setting::Gid(_)) => Setting::Gid(self.existing_group(cx)?),
            Some(Setting::Groups(listed)) => {
                let remote = self.remote_groups(cx)?;
                let mut groups = database::final_members(&names(is), listed, self.is_inclusive);
                groups.retain(|group| !remote.contains(group));
                Setting::Groups(groups)
            }
            Some(setting) => setting.clone(),
        };
        setting.check()?;
        Ok(Some(setting))
    }

    fn key_removals(&self, cx: &Context) -> Result<Vec<Declaration>> {
        // Keys are removed with their user's rights, so not once the user is gone.
        if self.key_files.is_empty() || self.should_exist == Some(false) {
            return Ok(Vec::new());
        }
        let home = match self.choices(Field::Home).next() {
            Some(home) => Some(home.text()),
            None => database::user(cx, &self.name, self.scope)?.map(|account| account.home),
        };
        let mut removals = Vec::new();
        for path in self.key_files.iter().filter_map(|file| file.path(home.as_deref())) {
            removals.extend(unmanaged_keys(cx, &self.name, &path)?);
        }
        Ok(removals)
    }
}

impl Resource for User {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        // For `relations`, which cannot reach the run's index of the catalog's groups.
        let title = |group: &GroupId| match group {
            GroupId::Number(gid) => database::declared_group(cx, *gid),
            GroupId::Name(_) => None,
        };
        self.numbered_groups = self.primary_groups().filter_map(title).collect();
        self.key_removals(cx)
    }

    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let named = self.primary_groups().filter_map(|group| group.name());
        let groups = named.chain(&self.numbered_groups).chain(self.listed_groups());
        groups.map(|group| Relation::require("group", group)).collect()
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        Ok(Some(tools::choose(cx, &tools::FOR_USERS)?.0))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        database::check_name(&self.name)?;
        let account = database::user(cx, &self.name, self.scope)?;
        let mut ensure = ensure_property(account.is_some(), self.should_exist);
        if self.is_unfinished(cx)? {
            ensure.is = UNFINISHED;
        }
        let mut properties = vec![ensure];
        for field in Field::ALL {
            let should = self
                .choices(field)
                .next()
                .filter(|_| self.should_exist != Some(false))
                .map(Setting::value);
            let is_audited = cx.declaration.audits(field.name())
                && (!field.is_shadow() || sys::accounts::is_root());
            if should.is_some() || is_audited {
                let is = match &account {
                    Some(account) => self.current(cx, field, account)?,
                    None => Value::ABSENT,
                };
                properties.push(
                    Property::new(field.name(), is, should).sensitive(field == Field::Password),
                );
            }
        }
        Ok(properties)
    }

    fn in_sync(&mut self, cx: &Context, property: &Property) -> Result<bool> {
        let Some(field) = Field::named(property.name) else {
            return Ok(property.is == property.should);
        };
        if field == Field::Gid {
            let mut known = Vec::new();
            for name in self.primary_groups().filter_map(GroupId::name) {
                if cx.group(name)?.is_some_and(|group| property.is == group.gid.into()) {
                    known.push(name.clone());
                }
            }
            self.primary_group_names = known;
        }
        let is_in_sync =
            self.choices(field).any(|setting| self.satisfies(property, &setting.value()));
        if field == Field::Gid && !is_in_sync {
            // An earlier run may have asked for this group by name, and then the change is not
            // corrective.
            self.primary_group_names
                .extend(cx.group(&property.is.to_string())?.map(|group| group.name));
        }
        Ok(is_in_sync)
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        match Field::named(property.name) {
            Some(Field::Groups) => {
                database::has_members(&names(&property.is), &names(wanted), self.is_inclusive)
            }
            Some(Field::Gid) => {
                property.is.resembles(wanted)
                    || self.primary_group_names.contains(&wanted.to_string())
            }
            _ => property.is.resembles(wanted),
        }
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        let name = self.name.clone();
        match Field::named(property.name) {
            None if property.should.is_absent() => {
                self.remove(cx).doing(|| format!("Could not delete user {name}"))
            }
            None => self.create(cx).doing(|| format!("Could not create user {name}")),
            Some(field) => self
                .change(cx, field, &property.is)
                .doing(|| format!("Could not set {} on user[{name}]", property.name)),
        }
    }

    fn show_is(&self, _: &Context, property: &Property) -> String {
        show(&property.is)
    }

    fn show_should(&self, _: &Context, property: &Property) -> String {
        match property.should {
            Value::Array(_) => Value::from(self.final_groups(property).join(",")).inspect(),
            _ => property.should.inspect(),
        }
    }

    fn describe_change(&self, cx: &Context, property: &Property) -> Option<String> {
        let Value::Array(_) = property.should else { return None };
        let groups = Value::array(self.final_groups(property));
        Some(format!("groups changed {} to {groups}", self.show_is(cx, property)))
    }
}
