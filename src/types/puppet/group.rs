//! `group`: a group, its number and its members.
//!
//! Members are only added, unless `auth_membership` says that the list is whole. Reading and
//! changing groups is in `shared::accounts`.

use crate::base::error::{Doing, Result, fail};
use crate::resource::{Attribute, Context, Declaration, Property, Resource, Type};
use crate::types::shared::accounts::database::{self, Scope};
use crate::types::shared::accounts::tools::{self, NewGroup};
use crate::types::shared::accounts::{
    ELSEWHERE, FORCELOCAL, ensure_property, names, parse_ensure, show,
};
use crate::value::Value;

pub static TYPE: Type = Type {
    doc: "A group. Groups are read from /etc/group, and getent is asked only about a name that it \
          lacks.",
    attributes: &[
        Attribute::parameter("name", "The group's name; by default, the title."),
        Attribute::property("ensure", "present (the default) or absent."),
        Attribute::property(
            "gid",
            "The group's number. Users whose primary group it is follow a change; files do not.",
        ),
        Attribute::property("members", "Users who are in it. They must exist already."),
        Attribute::parameter(
            "auth_membership",
            "Whether users who are not in members are taken out.",
        ),
        Attribute::parameter(
            "system",
            "Whether a new group gets a number from the system's range.",
        ),
        Attribute::parameter("allowdupe", "Whether gid may be one that another group has."),
        FORCELOCAL,
        Attribute::parameter("attribute_membership", ELSEWHERE),
        Attribute::parameter("attributes", ELSEWHERE),
        Attribute::parameter("ia_load_module", ELSEWHERE),
    ],
    providers: &[
        ("groupadd", "The default: shadow's groupadd, groupmod, groupdel and gpasswd."),
        (
            "busybox",
            "BusyBox's addgroup and delgroup, where shadow's tools are missing. BusyBox cannot \
             change a group, so poppet edits the files, under BusyBox's lock.",
        ),
    ],
    differences: &[
        "members and forcelocal work with shadow's tools. Ruby uses libuser's, and ignores both \
         if those are missing.",
        "Only the groups in /etc/group are listed and purged, and ensure => absent does not look \
         for systemd's dynamic groups.",
    ],
    instances: Some(|cx| {
        Ok(database::titled("group", cx.local_groups()?.iter().map(|group| &group.name)))
    }),
    ..Type::new("group", parse)
};

struct Group {
    name: String,
    should_exist: bool,
    /// Any will do, and the first is the one to set.
    gids: Vec<u32>,
    members: Option<Vec<String>>,
    has_only_members: bool,
    is_system: bool,
    allows_duplicate: bool,
    scope: Scope,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&["gid", "members"]);
    let should_exist = parse_ensure(declaration)?.unwrap_or(true);
    let gid = |gid: &Value| match (database::id(&gid.to_string()), gid) {
        (Some(gid), _) => Ok(gid),
        (None, Value::Text(text)) if text.trim_start_matches('-').parse::<u128>().is_err() => {
            Err(declaration.invalid("gid", format!("Invalid GID {text}")))
        }
        (None, _) => Err(declaration.unsupported("gid")),
    };
    let members = declaration.list("members")?;
    let members = members
        .iter()
        .flat_map(|names| names.split(','))
        .map(str::trim)
        .filter(|name| !name.is_empty());
    Ok(Box::new(Group {
        name: declaration.namevar("name"),
        should_exist,
        gids: declaration.get("gid").items().iter().map(gid).collect::<Result<_>>()?,
        members: declaration.has("members").then(|| members.map(Into::into).collect()),
        has_only_members: declaration.flag("auth_membership")?.unwrap_or(false),
        is_system: declaration.flag("system")?.unwrap_or(false),
        allows_duplicate: declaration.flag("allowdupe")?.unwrap_or(false),
        scope: Scope::parse(declaration, Some(should_exist))?,
    }))
}

impl Group {
    fn final_members(&self, current: &Value) -> Vec<String> {
        database::final_members(
            &names(current),
            self.members.as_deref().unwrap_or_default(),
            self.has_only_members,
        )
    }

    fn set_members(&self, cx: &Context, current: &Value) -> Result<()> {
        for member in self.members.iter().flatten() {
            database::check_name(member)?;
            if database::user(cx, member, Scope::Everywhere)?.is_none() {
                fail!("there is no user {member}; make the group come after that user");
            }
        }
        tools(cx)?.set_members(cx, &self.name, &self.final_members(current))
    }

    fn create(&self, cx: &Context) -> Result<()> {
        let group = NewGroup {
            name: &self.name,
            gid: self.gids.first().copied(),
            is_system: self.is_system,
            allows_duplicate: self.allows_duplicate,
            hides_remote: self.scope == Scope::Files && cx.group(&self.name)?.is_some(),
        };
        tools(cx)?.add_group(cx, &group)?;
        if self.final_members(&Value::Undef).is_empty() {
            Ok(())
        } else {
            self.set_members(cx, &Value::Undef)
        }
    }
}

fn tools(cx: &Context) -> Result<&'static dyn tools::Tools> {
    Ok(tools::choose(cx, &tools::FOR_GROUPS)?.1)
}

impl Resource for Group {
    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        Ok(Some(tools::choose(cx, &tools::FOR_GROUPS)?.0))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        database::check_name(&self.name)?;
        let group = database::group(cx, &self.name, self.scope)?;
        let mut properties = vec![ensure_property(group.is_some(), Some(self.should_exist))];
        if cx.declaration.wants("gid") {
            let is = group.as_ref().map_or(Value::ABSENT, |group| group.gid.into());
            properties.push(Property::new("gid", is, self.gids.first().copied()));
        }
        if cx.declaration.wants("members") {
            let is = group.map_or(Value::ABSENT, |group| Value::array(group.members()));
            properties.push(Property::new("members", is, self.members.as_ref().map(Value::array)));
        }
        Ok(properties)
    }

    fn in_sync(&mut self, _: &Context, property: &Property) -> Result<bool> {
        Ok(self.satisfies(property, &property.should)
            || self.gids.iter().any(|gid| property.is == (*gid).into()))
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        match property.name {
            "members" => {
                database::has_members(&names(&property.is), &names(wanted), self.has_only_members)
            }
            _ => property.is.resembles(wanted),
        }
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        let name = &self.name;
        let setting = || format!("Could not set {} on group[{name}]", property.name);
        match (property.name, self.gids.first()) {
            ("members", _) => self.set_members(cx, &property.is).doing(setting),
            ("gid", Some(&gid)) => {
                tools(cx)?.renumber_group(cx, name, gid, self.allows_duplicate).doing(setting)
            }
            _ if self.should_exist => {
                self.create(cx).doing(|| format!("Could not create group {name}"))
            }
            _ => {
                tools(cx)?.remove_group(cx, name).doing(|| format!("Could not delete group {name}"))
            }
        }
    }

    fn show_is(&self, _: &Context, property: &Property) -> String {
        show(&property.is)
    }

    fn show_should(&self, _: &Context, property: &Property) -> String {
        if property.name == "members" {
            self.final_members(&property.is).join(",")
        } else {
            property.should.inspect()
        }
    }
}
