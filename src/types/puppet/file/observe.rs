//! A file's properties as the engine sees them.

use std::path::Path;

use super::access::{Access, Account};
use super::content::{self, Content};
use super::mode::Mode;
use super::source::Sources;
use super::{Ensure, File, checksum, selinux};
use crate::base::error::{Doing, Result, error};
use crate::base::time::Timestamp;
use crate::log::Level;
use crate::resource::{Catalog, Context, Generated, Property, Relation, Resource};
use crate::sys::files;
use crate::sys::place::{FileKind, Stat};
use crate::types::shared::paths;
use crate::value::Value;

/// What was found at the resource's turn, and what that makes of its wishes.
pub struct Seen {
    pub stat: Option<Stat>,
    pub content: Option<Content>,
    pub access: Access,
}

impl Ensure {
    fn name(self) -> &'static str {
        ["absent", "present", "file", "directory", "link"][self as usize]
    }
}

pub fn kind_name(kind: FileKind) -> &'static str {
    match kind {
        FileKind::File => "file",
        FileKind::Directory => "directory",
        FileKind::Link => "link",
        FileKind::Fifo => "fifo",
        FileKind::Socket => "socket",
        FileKind::CharacterDevice => "characterSpecial",
        FileKind::BlockDevice => "blockSpecial",
    }
}

fn path_value(path: &Path) -> Value {
    Value::from_bytes(path.as_os_str().as_encoded_bytes().to_vec())
}

/// With the fraction, or an audit would miss a change within the same second.
fn time_value(time: Timestamp) -> Value {
    let text = time.local_text();
    let (clock, zone) = text.rsplit_once(' ').unwrap_or_default();
    format!("{clock}.{:09} {zone}", time.nanos).into()
}

impl File {
    pub(super) fn follows(&self) -> bool {
        self.options.follow && self.ensure != Some(Ensure::Link)
    }

    fn kind(&self) -> Option<FileKind> {
        Some(self.seen.as_ref()?.stat?.kind)
    }

    /// A source says what kind of thing the file is.
    fn adopt_source(&mut self, cx: &Context) -> Result<()> {
        if self.is_pinned() && !matches!(self.sources, Sources::Missing(_)) {
            self.ensure.get_or_insert(Ensure::Present);
            return Ok(());
        }
        self.find_source(cx)?;
        if let Some(found) = self.found().filter(|_| self.ensure != Some(Ensure::Absent)) {
            (self.ensure, self.target) = (
                Some(found.kind),
                found.destination.clone().filter(|_| found.kind == Ensure::Link),
            );
        }
        Ok(())
    }

    fn warn_of_idle_parameters(&self, cx: &Context, has_content: bool) {
        if self.options.tree.is_none() && cx.declaration.has("recurselimit") {
            cx.log(Level::Warning, "recurselimit has no effect without recurse");
        }
        if self.depth == 0 && self.options.checksum_value.is_some() && !has_content {
            cx.log(Level::Warning, "checksum_value has no effect without content or source");
        }
    }

    fn content_properties(
        &self,
        cx: &Context,
        seen: &Seen,
        properties: &mut Vec<Property>,
    ) -> Result<()> {
        let is_audited = cx.declaration.audits("content");
        if seen.content.is_none() && !is_audited {
            return Ok(());
        }
        let mut should = Value::from(seen.content.as_ref().map(|content| &content.sum));
        let is_at_stake = self.options.replace
            && matches!(self.ensure, None | Some(Ensure::File | Ensure::Present));
        let is = match &seen.stat {
            None => Value::ABSENT,
            Some(stat) if stat.kind == FileKind::File && (is_at_stake || is_audited) => {
                self.current_sum(cx, stat, seen.content.as_ref())?
            }
            Some(_) => Value::Undef,
        };
        let sensitive = content::is_sensitive(cx);
        if self.is_pinned() {
            let bare = |sum: &Value| {
                sum.as_str()
                    .and_then(checksum::Checksum::split)
                    .map_or(sum.clone(), |it| it.1.into())
            };
            let pinned =
                Property::new("checksum_value", bare(&is), bare(&std::mem::take(&mut should)));
            properties.push(pinned.sensitive(sensitive));
            if !is_audited {
                return Ok(());
            }
        }
        properties.push(Property::new("content", is, should).sensitive(sensitive));
        Ok(())
    }

    fn properties(&self, cx: &Context, seen: &Seen) -> Result<Vec<Property>> {
        let stat = seen.stat.as_ref();
        let or_absent = |value: &dyn Fn(&Stat) -> Value| stat.map_or(Value::ABSENT, value);
        let mut properties = Vec::with_capacity(5);
        let ensure = self.ensure.map(|ensure| Value::symbol(ensure.name()));
        let kind = or_absent(&|stat| Value::symbol(kind_name(stat.kind)));
        properties.push(Property::new("ensure", kind, ensure).sensitive(content::is_sensitive(cx)));
        self.content_properties(cx, seen, &mut properties)?;

        let has_audit = cx.declaration.has("audit");
        let mut add = |name: &'static str, should: Value, is: &dyn Fn(&Stat) -> Value| {
            if !should.is_undef() || (has_audit && cx.declaration.audits(name)) {
                properties.push(Property::new(name, or_absent(is), should));
            }
        };
        let link =
            stat.filter(|stat| stat.kind == FileKind::Link && (has_audit || self.target.is_some()));
        let link = link.map(|_| self.path.read_link()).transpose();
        let link = link.doing(|| format!("Could not read the link {}", self.path.display()))?;
        let target = self.target.as_deref().map(path_value).into();
        add("target", target, &|_| link.as_deref().map_or(Value::symbol("notlink"), path_value));
        if !crate::sys::IS_WINDOWS {
            add("owner", seen.access.owner.value(), &|stat| stat.uid.into());
            add("group", seen.access.group.value(), &|stat| stat.gid.into());
        }
        let mode = seen.access.mode.as_ref().map(Mode::to_string).into();
        add("mode", mode, &|stat| Mode::Octal(stat.mode).to_string().into());
        add("type", Value::Undef, &|stat| kind_name(stat.kind).into());
        if has_audit || self.options.label.is_given() {
            let label =
                stat.map(|_| selinux::current(&self.path, self.follows())).transpose()?.flatten();
            for (at, name) in selinux::PARTS.into_iter().enumerate() {
                let should =
                    label.as_ref().map(|_| self.options.label.part(at)).transpose()?.flatten();
                add(name, should.into(), &|_| {
                    label.as_ref().and_then(|label| selinux::part(label, at)).into()
                });
            }
        }
        add("ctime", Value::Undef, &|stat| time_value(stat.ctime));
        add("mtime", Value::Undef, &|stat| time_value(stat.mtime));
        Ok(properties)
    }

    /// Lends out what was seen, for work that also changes the rest.
    fn with_seen(
        &mut self,
        work: &mut dyn FnMut(&mut Self, &mut Seen) -> Result<()>,
    ) -> Result<()> {
        let mut seen = self.seen.take().ok_or_else(|| error!("it has not been observed"))?;
        let result = work(self, &mut seen);
        self.seen = Some(seen);
        result
    }

    fn show(cx: &Context, name: &str, value: &Value) -> String {
        match (name, value) {
            ("owner" | "group", Value::Int(id)) => Account::name_of(cx, name, *id).inspect(),
            ("mode", Value::Text(mode)) => format!("'{mode:0>4}'"),
            ("ctime" | "mtime", Value::Text(time)) => time.clone(),
            _ => value.inspect(),
        }
    }
}

impl Resource for File {
    fn relations(&self, catalog: &Catalog) -> Vec<Relation> {
        let mut above = self.path.ancestors().skip(1).map(paths::identity_of);
        let files = above.find(|title| catalog.id_of_exactly("file", title).is_some());
        let files = files.into_iter().chain(self.target.as_deref().map(paths::title_of));
        let account = |type_name, names: &[String]| {
            names
                .first()
                .filter(|name| name.parse::<u32>().is_err())
                .map(|name| Relation::require(type_name, name))
        };
        let accounts =
            [account("user", &self.options.owners), account("group", &self.options.groups)];
        files
            .map(|title| Relation::require("file", title))
            .chain(accounts.into_iter().flatten())
            .collect()
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some(super::TYPE.providers[0].0))
    }

    fn expand(&mut self, cx: &Context) -> Result<Vec<Generated>> {
        let options = self.options.clone();
        options
            .tree
            .as_ref()
            .filter(|_| self.depth == 0)
            .map_or(Ok(Vec::new()), |tree| self.recurse(cx, tree))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        if self.depth == 0 {
            self.bucket(cx)?;
        }
        self.adopt_source(cx)?;
        let stat = files::look(&self.path, self.follows())
            .doing(|| format!("Could not examine {}", self.path.display()))?;
        let seen = Seen {
            stat,
            content: self.wanted_content(cx)?,
            access: self.wanted_access(cx, stat.as_ref()),
        };
        self.warn_of_idle_parameters(cx, seen.content.is_some());
        let properties = self.properties(cx, &seen);
        self.seen = Some(Box::new(seen));
        properties
    }

    fn in_sync(&mut self, cx: &Context, property: &Property) -> Result<bool> {
        let others = match property.name {
            "ensure" if self.depth == 0 => &self.options.other_kinds[..],
            "target" if self.depth == 0 => &self.options.other_targets,
            _ => &[],
        };
        let is_in_sync = self.satisfies(property, &property.should)
            || others.iter().any(|other| property.is.as_str() == Some(other));
        match (property.name, self.kind()) {
            ("owner", _) if !is_in_sync => return Ok(!Account::may_give_away()),
            ("content" | "checksum_value", Some(FileKind::File))
                if !is_in_sync && self.options.show_diff && cx.host.settings.show_diff =>
            {
                self.with_seen(&mut |file, seen| {
                    seen.content
                        .as_mut()
                        .map_or(Ok(()), |content| file.log_diff(cx, property.name, content))
                })?;
            }
            ("content" | "checksum_value", Some(kind))
                if kind != FileKind::File && self.ensure == Some(Ensure::Present) =>
            {
                let kind = kind_name(kind);
                cx.log(
                    Level::Warning,
                    format_args!(
                        "It is a {kind}, so its content is not managed; use ensure => file"
                    ),
                );
            }
            _ => {}
        }
        Ok(is_in_sync)
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        let Some(stat) = self.seen.as_ref().and_then(|seen| seen.stat.as_ref()) else {
            return wanted.is_absent();
        };
        let (is, text) = (&property.is, wanted.as_str().unwrap_or_default());
        match property.name {
            "ensure" | "content" | "checksum_value" | "target" if !self.options.replace => true,
            "ensure" => text == "present" || is.as_str() == Some(text),
            "content" | "checksum_value" => {
                is.as_str().is_none_or(|is| checksum::satisfies(is, text))
            }
            "mode" if stat.kind == FileKind::Link => true,
            "mode" => Mode::parse(text).is_some_and(|mode| mode.is_met_by(stat)),
            _ => is.resembles(wanted),
        }
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        self.with_seen(&mut |file, seen| file.change(cx, seen, property.name))
    }

    fn show_is(&self, cx: &Context, property: &Property) -> String {
        Self::show(cx, property.name, &property.is)
    }

    fn show_should(&self, cx: &Context, property: &Property) -> String {
        Self::show(cx, property.name, &property.should)
    }

    fn describe_change(&self, _: &Context, property: &Property) -> Option<String> {
        let seen = self.seen.as_ref()?;
        match (property.name, &seen.access.mode) {
            ("ensure", _)
                if matches!(self.ensure, Some(Ensure::File | Ensure::Present))
                    && !self.is_pinned() =>
            {
                Some(format!("defined content as '{}'", seen.content.as_ref()?.sum))
            }
            ("mode", Some(mode @ Mode::Symbolic(_))) => {
                let Stat { mode: old, kind, .. } = seen.stat?;
                let new = mode.applied_to(old, kind == FileKind::Directory);
                Some(format!("mode changed '{old:04o}' to '{new:04o}' ({mode})"))
            }
            _ => None,
        }
    }

    fn event_name(&self, property: &Property) -> Option<&'static str> {
        match self.ensure.filter(|_| property.name == "ensure")? {
            Ensure::Absent => None,
            Ensure::Present | Ensure::File => Some("file_created"),
            Ensure::Directory => Some("directory_created"),
            Ensure::Link => Some("link_created"),
        }
    }
}
