//! `mount`: an entry in fstab, and whether it is mounted.
//!
//! The entry is a record of `shared::records`. It is written before mounting and after unmounting,
//! since both commands read it.

mod fstab;
mod kernel;

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use self::fstab::{FSTAB, mount_point, unescape};
use self::kernel::Mounted;
use crate::base::error::Result;
use crate::log::Level;
use crate::process::Command;
use crate::resource::{
    Attribute, Catalog, Claim, Context, Declaration, Property, Relation, RelationKind, Resource,
    Type,
};
use crate::types::shared::records::{
    self, Format, Kind, Managed, Others, Store, Wishes, is_digits, is_space,
};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::MOUNT,
    doc: "An entry in /etc/fstab, and whether it is mounted. A change or a refresh remounts it if \
          it is mounted. It comes after the mounts above it, and before the files below it. It \
          does not make the mount point.",
    attributes: &[
        Attribute::property(
            "ensure",
            "present or defined (in fstab, mounted or not), mounted, unmounted, or absent \
             (unmounted and not in fstab).",
        ),
        Attribute::parameter("name", "The mount point; by default, the title."),
        Attribute::property(
            "device",
            "What is mounted, such as /dev/sdb1, LABEL=data or server:/path.",
        ),
        Attribute::property("blockdevice", "For Solaris. As in Puppet, it has no effect on Linux."),
        Attribute::property("fstype", "The type of file system."),
        Attribute::property(
            "options",
            "The options, with commas between. A new entry gets defaults.",
        ),
        Attribute::property("pass", "When fsck checks it. Default: 0."),
        Attribute::property(
            "atboot",
            "For Solaris. As in Puppet, it has no effect on Linux; use the option noauto.",
        ),
        Attribute::property("dump", "0 or 1. Default: 0."),
        Attribute::property(
            "target",
            "The file. Default: /etc/fstab. An entry that is missing there is moved from \
             /etc/fstab or another target.",
        ),
        Attribute::parameter(
            "remounts",
            "With false, it is remounted by unmounting and mounting. Default: true.",
        ),
    ],
    providers: &[(
        "parsed",
        "Edits the file, and runs mount and umount. Other lines stay as they are.",
    )],
    differences: &[
        "mount is told of a target other than /etc/fstab. Ruby cannot mount such an entry.",
        "A comment at the end of an entry is kept. Ruby takes it for part of pass.",
        "A mount point may be behind a link. Ruby does not see that it is mounted, and mounts it \
         again in every run.",
        "A bind mount is remounted alone. Ruby remounts the file system behind it, so bind,ro \
         makes that read-only.",
    ],
    refreshable: true,
    identity: |declaration| Some(mount_point(&declaration.namevar("name"))),
    instances: Some(instances),
    inseparable: &["mount"],
    ..Type::new("mount", parse)
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Absent,
    /// Mounted, but not in fstab.
    Ghost,
    /// In fstab, whether mounted or not.
    Defined,
    Unmounted,
    Mounted,
}

impl State {
    fn of(is_listed: bool, is_mounted: bool) -> Self {
        match (is_listed, is_mounted) {
            (false, false) => Self::Absent,
            (false, true) => Self::Ghost,
            (true, false) => Self::Unmounted,
            (true, true) => Self::Mounted,
        }
    }

    fn value(self) -> Value {
        Value::symbol(match self {
            Self::Absent => "absent",
            Self::Ghost => "ghost",
            Self::Defined => "defined",
            Self::Unmounted => "unmounted",
            Self::Mounted => "mounted",
        })
    }
}

struct Entry;

struct Mount {
    entry: Managed,
    point: String,
    ensure: Option<State>,
    remounts: bool,
    is_swap: bool,
    is_mounted: bool,
    mounts_on_flush: bool,
}

/// The catalog's mount points that `is_chosen` picks, and are mounted, by their real paths.
fn declared(cx: &Context, mounted: &Mounted, is_chosen: fn(&Declaration) -> bool) -> Vec<String> {
    let chosen = cx.catalog.of_type(TYPE.name).filter(|it| is_chosen(it));
    chosen.filter_map(|it| mounted.at(&mount_point(&it.namevar("name")))).collect()
}

fn is_bind(cx: &Context, point: &str) -> Result<bool> {
    let fstab = records::open(cx, &FSTAB.format, FSTAB.home(cx))?;
    let table = fstab.table.borrow();
    let options = table.find(point).and_then(|at| table.record(at)?.text("options"));
    Ok(options.is_some_and(|options| options.split(',').any(|option| option == "bind")))
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let word = |text: &str| {
        if text.is_empty() || text.contains(is_space) {
            Err("it cannot be empty or hold spaces")
        } else {
            Ok(text.into())
        }
    };
    let mut wishes = Wishes::of(declaration);
    wishes.single("device", &|text| Ok(unescape(text).into()))?;
    wishes.single("fstype", &word)?;
    wishes.single("options", &word)?;
    let dumps = wishes.checked("dump", &|text| {
        if text.contains(['0', '1']) { Ok(text.into()) } else { Err("expected 0 or 1") }
    })?;
    if !wishes.are_listed() && !dumps.iter().all(|dump| is_digits(&dump.to_string())) {
        return Err(declaration.harmful("dump", "mount would not read the entry; give 0 or 1"));
    }
    if Managed::has_property(&TYPE, declaration) {
        for field in ["pass", "dump"] {
            // Not as text: messages show a number without quotes.
            wishes.set(
                field,
                declaration.get(field).items().first().cloned().unwrap_or(Value::Int(0)),
            );
        }
    }
    declaration.flag_in_any_case("atboot")?;
    let states = [
        ("present", State::Defined),
        ("defined", State::Defined),
        ("unmounted", State::Unmounted),
        ("mounted", State::Mounted),
        ("absent", State::Absent),
    ];
    let point = mount_point(&declaration.namevar("name"));
    Ok(Box::new(Mount {
        ensure: if wishes.are_listed() { None } else { declaration.choice("ensure", &states)? },
        remounts: declaration.flag("remounts")?.unwrap_or(true),
        is_swap: wishes.get("fstype").and_then(Value::as_str) == Some("swap"),
        is_mounted: false,
        mounts_on_flush: false,
        entry: Managed::new(&TYPE, Box::new(Entry), point.clone(), wishes),
        point,
    }))
}

fn instances(cx: &Context) -> Result<Vec<Declaration>> {
    let mounted = Mounted::now(cx)?;
    let mut all = FSTAB.instances(cx)?;
    // A mount that is known by another path is no ghost, which a purge would unmount.
    let mut known: HashSet<String> = declared(cx, &mounted, |_| true).into_iter().collect();
    for listed in &mut all {
        let real = mounted.at(listed.title());
        listed.set("ensure", State::of(true, real.is_some()).value());
        known.extend(real);
    }
    let ghosts = mounted.points().filter(|point| !known.contains(*point));
    all.extend(
        ghosts.map(|point| Declaration::new(TYPE.name, point).with("ensure", State::Ghost.value())),
    );
    Ok(all)
}

impl Kind for Entry {
    fn format(&self) -> &'static Format {
        &FSTAB.format
    }

    fn home(&self, cx: &Context) -> Result<Box<dyn Store>> {
        Ok(FSTAB.home(cx))
    }

    fn others(&self, cx: &Context) -> Result<Rc<Others>> {
        FSTAB.others(cx)
    }

    fn check_tools(&self, cx: &Context) -> Result<()> {
        records::require_tool(cx, "mount")?;
        records::require_tool(cx, "umount")
    }
}

impl Mount {
    fn is_mounted_now(&self, cx: &Context) -> Result<bool> {
        if !matches!(self.ensure, Some(State::Absent | State::Unmounted)) {
            return Mounted::has(cx, &self.point);
        }
        let mounted = Mounted::now(cx)?;
        let Some(real) = mounted.at(&self.point) else { return Ok(false) };
        // A mount that another resource wants, by another path, is not this one's to take away.
        let is_wanted = |it: &Declaration| it.get("ensure").as_str() == Some("mounted");
        Ok(!declared(cx, &mounted, is_wanted).contains(&real))
    }

    fn mount(&mut self, cx: &Context, options: &[&str]) -> Result<()> {
        let mut command = Command::new("mount").args(options);
        let target = FSTAB.path(cx.declaration);
        if target != FSTAB.usual {
            command = command.args(["-T", &target]);
        }
        command.args(["--", &self.point]).check()?;
        self.is_mounted = true;
        Ok(())
    }

    fn unmount(&mut self) -> Result<()> {
        if self.is_mounted {
            Command::new("umount").args(["--", &self.point]).check()?;
            self.is_mounted = false;
        }
        Ok(())
    }
}

impl Resource for Mount {
    fn claims(&self, cx: &Context) -> Vec<Claim> {
        self.entry.claims(cx)
    }

    fn relations(&self, catalog: &Catalog) -> Vec<Relation> {
        let above = Path::new(&self.point)
            .ancestors()
            .skip(1)
            .map(|it| Relation::require("mount", it.to_string_lossy()));
        let is_below = |file: &&Declaration| {
            let path = file.get("path").as_str().unwrap_or_else(|| file.title());
            path.strip_prefix(&self.point).is_some_and(|rest| rest.starts_with('/') && rest != "/")
        };
        let before = |file: &Declaration| Relation {
            kind: RelationKind::Before,
            ..Relation::require("file", file.title())
        };
        above.chain(catalog.of_type("file").filter(is_below).map(before)).collect()
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        self.entry.choose_provider(cx)
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let mut properties = self.entry.observe(cx)?;
        self.is_mounted = self.is_mounted_now(cx)?;
        let state = State::of(self.entry.exists(), self.is_mounted);
        if let Some(ensure) = properties.first_mut() {
            *ensure = Property::new("ensure", state.value(), self.ensure.map(State::value));
        }
        if state == State::Ghost && cx.declaration.audits("target") {
            // As in Puppet, it is shown with the file that it would be in.
            for target in properties.iter_mut().filter(|it| it.name == "target") {
                target.is = target.should.clone();
            }
        }
        Ok(properties)
    }

    fn in_sync(&mut self, cx: &Context, property: &Property) -> Result<bool> {
        if property.name == "ensure" {
            Ok(self.satisfies(property, &property.should))
        } else {
            self.entry.in_sync(cx, property)
        }
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        let is_listed =
            || [State::Mounted, State::Unmounted].iter().any(|state| property.is == state.value());
        property.is.resembles(wanted)
            || (property.name == "ensure" && *wanted == State::Defined.value() && is_listed())
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        let Some(wanted) = self.ensure.filter(|_| property.name == "ensure") else {
            return self.entry.sync(cx, property);
        };
        if matches!(wanted, State::Absent | State::Unmounted) {
            self.unmount()?;
        }
        if wanted == State::Absent {
            self.entry.remove();
        } else {
            self.entry.write();
        }
        self.mounts_on_flush = wanted == State::Mounted && !self.is_mounted;
        // Merely listing what is mounted already is no reason to remount it.
        self.is_mounted &= wanted != State::Defined;
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.entry.flush(cx)?;
        // Mounting and unmounting change more than the entry.
        cx.host.caches.host_may_have_changed();
        // Another run may have mounted it since it was observed.
        if self.mounts_on_flush && !self.is_mounted_now(cx)? {
            self.mount(cx, &[])?;
        }
        Ok(())
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.is_swap || !self.is_mounted {
            return Ok(());
        }
        cx.log(Level::Info, "Remounting");
        if self.remounts {
            // mount passes over bind in fstab when it remounts, and would change the whole source
            // file system.
            self.mount(
                cx,
                &["-o", if is_bind(cx, &self.point)? { "remount,bind" } else { "remount" }],
            )
        } else {
            self.unmount()?;
            self.mount(cx, &[])
        }
    }

    fn refreshes_itself(&self) -> bool {
        true
    }

    fn describe_change(&self, _: &Context, property: &Property) -> Option<String> {
        let (is, should) = (&property.is, &property.should);
        match property.name {
            "ensure" if is.is_absent() => Some(format!("defined 'ensure' as {}", should.inspect())),
            "ensure" if should.is_absent() => {
                Some(format!("undefined 'ensure' from {}", is.inspect()))
            }
            _ => None,
        }
    }

    fn event_name(&self, property: &Property) -> Option<&'static str> {
        match self.ensure.filter(|_| property.name == "ensure")? {
            State::Mounted => Some("mount_mounted"),
            State::Absent => Some("mount_deleted"),
            _ => None,
        }
    }
}
