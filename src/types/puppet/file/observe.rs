//! A file's properties as the engine sees them.
//!
//! Most files in a catalog are in order already, so that case is kept short: one look at the path,
//! one read if the content is managed, and no work for a property that is neither managed nor
//! audited.

use std::cell::Cell;
use std::path::Path;

use super::access::{Access, Account};
use super::content::{self, Content};
use super::mode::Mode;
use super::source::Sources;
use super::{Ensure, File, selinux};
use crate::base::error::{Doing, Result, fail};
use crate::base::time::Timestamp;
use crate::log::Level;
use crate::resource::{Catalog, Claim, Context, Generated, Property, Relation, Resource};
use crate::settings::Release;
use crate::sources::{Kind, checksum};
use crate::sys::place::{FileKind, Stat};
use crate::sys::{self, files};
use crate::types::shared::paths;
use crate::value::Value;

/// What was found at the resource's turn, and what that makes of its wishes.
pub struct Seen {
    pub stat: Option<Stat>,
    pub content: Option<Content>,
    pub access: Access,
    /// The new file, as it was just before it took the name.
    pub written: Cell<Option<Stat>>,
}

impl Ensure {
    fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Present => "present",
            Self::File => "file",
            Self::Directory => "directory",
            Self::Link => "link",
        }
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

/// With the fraction, an audit sees a change within the same second. Puppet 8 does without it.
fn time_value(cx: &Context, time: Timestamp) -> Value {
    let text = sys::local_time::text(time);
    if cx.host.settings.follow_puppet == Release::Puppet8 {
        return text.into();
    }
    let (clock, zone) = text.rsplit_once(' ').unwrap_or_default();
    format!("{clock}.{:09} {zone}", time.nanos).into()
}

/// A sum as `checksum_value` has it.
fn without_label(sum: &Value) -> Value {
    match sum {
        Value::Text(text) => checksum::bare(text).into(),
        other => other.clone(),
    }
}

/// The properties so far, in sync order.
struct Properties<'a> {
    cx: &'a Context<'a>,
    stat: Option<&'a Stat>,
    has_audit: bool,
    all: Vec<Property>,
}

impl Properties<'_> {
    fn audits(&self, name: &str) -> bool {
        self.has_audit && self.cx.declaration.audits(name)
    }

    /// Adds one that is managed or audited. `is` is asked only then, and only if the file exists.
    fn add(&mut self, name: &'static str, should: Value, is: &dyn Fn(&Stat) -> Value) {
        if should.is_undef() && !self.audits(name) {
            return;
        }
        let is = match self.stat {
            Some(stat) => is(stat),
            None => Value::ABSENT,
        };
        self.all.push(Property::new(name, is, should));
    }

    /// Adds one whose values, or whose message, tell of the content.
    fn add_revealing(&mut self, name: &'static str, is: Value, should: Value) {
        self.all.push(Property::new(name, is, should).sensitive(content::is_sensitive(self.cx)));
    }
}

impl File {
    pub(super) fn follows(&self) -> bool {
        self.options.follow && self.ensure != Some(Ensure::Link)
    }

    fn stat(&self) -> Option<&Stat> {
        self.seen.as_ref()?.stat.as_ref()
    }

    /// A source says what kind of thing the file is.
    fn adopt_source(&mut self, cx: &Context) -> Result<()> {
        if self.is_pinned() && !matches!(self.sources, Sources::Missing(_)) {
            self.ensure.get_or_insert(Ensure::Present);
            return Ok(());
        }
        self.find_source(cx)?;
        if let Sources::Found(found) = &self.sources
            && self.ensure != Some(Ensure::Absent)
        {
            self.ensure = Some(found.kind.into());
            self.target = if found.kind == Kind::Link { found.destination.clone() } else { None };
        }
        Ok(())
    }

    fn warn_of_idle_parameters(&self, cx: &Context, has_content: bool) {
        if self.options.tree.is_none() && cx.declaration.has("recurselimit") {
            cx.log(Level::Warning, "recurselimit has no effect without recurse");
        }
        if self.is_declared() && self.options.checksum_value.is_some() && !has_content {
            cx.log(Level::Warning, "checksum_value has no effect without content or source");
        }
    }

    fn properties(&self, cx: &Context, seen: &Seen) -> Result<Vec<Property>> {
        let mut properties = Properties {
            cx,
            stat: seen.stat.as_ref(),
            has_audit: cx.declaration.has("audit"),
            all: Vec::with_capacity(5),
        };
        let kind = match &seen.stat {
            Some(stat) => Value::symbol(kind_name(stat.kind)),
            None => Value::ABSENT,
        };
        let ensure = self.ensure.map(|ensure| Value::symbol(ensure.name()));
        properties.add_revealing("ensure", kind, ensure.into());
        self.add_content(&mut properties, seen.content.as_ref())?;
        self.add_target(&mut properties)?;
        if files::HAS_OWNERS {
            properties.add("owner", seen.access.owner.value(), &|stat| stat.uid.into());
            properties.add("group", seen.access.group.value(), &|stat| stat.gid.into());
        }
        let mode = seen.access.mode.as_ref().map(Mode::text);
        properties.add("mode", mode.into(), &|stat| Mode::Octal(stat.mode).text().into());
        if properties.has_audit || self.options.label.is_given() {
            properties.add("type", Value::Undef, &|stat| kind_name(stat.kind).into());
            self.add_label(&mut properties)?;
            properties.add("ctime", Value::Undef, &|stat| time_value(cx, stat.ctime));
            properties.add("mtime", Value::Undef, &|stat| time_value(cx, stat.mtime));
        }
        Ok(properties.all)
    }

    fn add_content(&self, properties: &mut Properties, wanted: Option<&Content>) -> Result<()> {
        let is_audited = properties.audits("content");
        if wanted.is_none() && !is_audited {
            return Ok(());
        }
        let may_be_rewritten = self.options.replace
            && matches!(self.ensure, None | Some(Ensure::File | Ensure::Present));
        let is = match properties.stat {
            None => Value::ABSENT,
            Some(stat) if stat.kind == FileKind::File && (may_be_rewritten || is_audited) => self
                .current_sum(properties.cx, stat, wanted)
                .doing(|| format!("Could not read file {}", self.path.display()))?
                .into(),
            Some(_) => Value::Undef,
        };
        if let Some(content) = wanted.filter(|_| self.ensure != Some(Ensure::Absent)) {
            let is_right =
                || is.as_str().is_some_and(|is| checksum::satisfies(is, &content.sum.text));
            let is_left = properties.stat.is_some() && !self.options.replace;
            self.keep_content(properties.cx, content, &|| is_left || is_right());
        }
        let should = Value::from(wanted.map(|content| &content.sum.text));
        if !self.is_pinned() {
            properties.add_revealing("content", is, should);
            return Ok(());
        }
        properties.add_revealing("checksum_value", without_label(&is), without_label(&should));
        if is_audited {
            properties.add_revealing("content", is, Value::Undef);
        }
        Ok(())
    }

    fn add_target(&self, properties: &mut Properties) -> Result<()> {
        if self.target.is_none() && !properties.has_audit {
            return Ok(());
        }
        let is = match properties.stat {
            Some(stat) if stat.kind == FileKind::Link => {
                let reading = || format!("Could not read the link {}", self.path.display());
                path_value(&self.path.read_link().doing(reading)?)
            }
            _ => Value::symbol("notlink"),
        };
        let should = self.target.as_deref().map(path_value);
        properties.add("target", should.into(), &|_| is.clone());
        Ok(())
    }

    /// Where the file has no label, or is missing, no part of one is managed.
    fn add_label(&self, properties: &mut Properties) -> Result<()> {
        let label = match properties.stat {
            Some(_) => selinux::current(&self.path, self.follows())?,
            None => None,
        };
        for (at, name) in selinux::PARTS.into_iter().enumerate() {
            let (is, should) = match &label {
                Some(label) => (selinux::part(label, at), self.options.label.part(at)?),
                None => (None, None),
            };
            properties.add(name, should.into(), &|_| is.into());
        }
        Ok(())
    }

    /// Lends out what was seen, for work that also changes the rest.
    fn with_seen(
        &mut self,
        work: &mut dyn FnMut(&mut Self, &mut Seen) -> Result<()>,
    ) -> Result<()> {
        let Some(mut seen) = self.seen.take() else { fail!("it has not been observed") };
        let result = work(self, &mut seen);
        self.seen = Some(seen);
        result
    }

    /// Whether `ensure` or `target` has one of its values after the first.
    fn has_alternative(&self, property: &Property) -> bool {
        let others = match property.name {
            "ensure" if self.is_declared() => &self.options.other_kinds,
            "target" if self.is_declared() => &self.options.other_targets,
            _ => return false,
        };
        others.iter().any(|other| property.is.as_str() == Some(other))
    }

    /// Logs the diff of content that is to change, or why the content is not managed.
    fn comment_on_content(&mut self, cx: &Context, name: &str, is_in_sync: bool) -> Result<()> {
        let Some(kind) = self.stat().map(|stat| stat.kind) else { return Ok(()) };
        if kind != FileKind::File {
            if self.ensure == Some(Ensure::Present) {
                let kind = kind_name(kind);
                cx.log(
                    Level::Warning,
                    format_args!(
                        "It is a {kind}, so its content is not managed; use ensure => file"
                    ),
                );
            }
            return Ok(());
        }
        if is_in_sync || !self.options.show_diff || !cx.host.settings.show_diff {
            return Ok(());
        }
        self.with_seen(&mut |file, seen| match &mut seen.content {
            Some(content) => file.log_diff(cx, name, content),
            None => Ok(()),
        })
    }

    fn show(cx: &Context, name: &str, value: &Value) -> String {
        match (name, value) {
            ("owner" | "group", Value::Int(id)) => Account::name_of(cx, name, *id).inspect(),
            ("mode", Value::Text(mode)) => format!("'{mode:0>4}'"),
            _ => value.inspect(),
        }
    }
}

impl Resource for File {
    fn claims(&self, cx: &Context) -> Vec<Claim> {
        vec![self.claim(cx)]
    }

    fn relations(&self, catalog: &Catalog) -> Vec<Relation> {
        let mut relations = Vec::new();
        for directory in self.path.ancestors().skip(1) {
            let identity = paths::identity_of(directory);
            if catalog.id_of_exactly("file", &identity).is_some() {
                relations.push(Relation::require("file", identity));
                break;
            }
        }
        if let Some(target) = &self.target {
            relations.push(Relation::require("file", paths::title_of(target)));
        }
        for (type_name, names) in [("user", &self.options.owners), ("group", &self.options.groups)]
        {
            if let Some(name) = names.first()
                && name.parse::<u32>().is_err()
            {
                relations.push(Relation::require(type_name, name));
            }
        }
        relations
    }

    fn claims_below(&self, cx: &Context) -> Vec<Claim> {
        self.claims_in_tree(cx)
    }

    fn is_undone(&self) -> bool {
        let marks = |it: Stat| (it.identity, it.size, it.mtime, it.mode, it.uid, it.gid);
        let Ok(now) = files::look(&self.path, false) else { return false };
        if let Some(written) = self.seen.as_ref().and_then(|seen| seen.written.get()) {
            return now.map(marks) != Some(marks(written));
        }
        match self.ensure {
            // Without force, a directory stays and counts as removed.
            Some(Ensure::Absent) => now.is_some_and(|it| it.kind != FileKind::Directory),
            Some(_) => now.is_none(),
            None => false,
        }
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some(super::TYPE.providers[0].0))
    }

    fn expand(&mut self, cx: &Context) -> Result<Vec<Generated>> {
        let options = self.options.clone();
        match &options.tree {
            Some(tree) if self.is_declared() => self.recurse(cx, tree),
            _ => Ok(Vec::new()),
        }
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        // A filebucket that is not there is an error even while nothing needs backing up.
        if self.is_declared() {
            self.bucket(cx)?;
        }
        self.adopt_source(cx)?;
        let stat = files::look(&self.path, self.follows())
            .doing(|| format!("Could not examine {}", self.path.display()))?;
        let seen = Box::new(Seen {
            stat,
            content: self.wanted_content(cx, stat.is_some())?,
            access: self.wanted_access(cx, stat.as_ref()),
            written: Cell::new(None),
        });
        self.warn_of_idle_parameters(cx, seen.content.is_some());
        let properties = self.properties(cx, &seen);
        self.seen = Some(seen);
        properties
    }

    fn in_sync(&mut self, cx: &Context, property: &Property) -> Result<bool> {
        let is_in_sync =
            self.satisfies(property, &property.should) || self.has_alternative(property);
        match property.name {
            "owner" if !is_in_sync => return Ok(!Account::may_give_away()),
            "content" | "checksum_value" => {
                self.comment_on_content(cx, property.name, is_in_sync)?
            }
            _ => {}
        }
        Ok(is_in_sync)
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        let Some(stat) = self.stat() else { return wanted.is_absent() };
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

    fn describe_change(&self, cx: &Context, property: &Property) -> Option<String> {
        let seen = self.seen.as_ref()?;
        let makes_file = matches!(self.ensure, Some(Ensure::File | Ensure::Present));
        match (property.name, &seen.access.mode) {
            ("ensure", _) if makes_file && !self.is_pinned() => match &seen.content {
                Some(content) => Some(format!("defined content as '{}'", content.sum.text)),
                None if cx.declaration.has("content") => Some("defined content as ''".into()),
                None => None,
            },
            ("mode", Some(mode @ Mode::Symbolic(letters))) => {
                let Stat { mode: old, kind, .. } = seen.stat?;
                let new = mode.applied_to(old, kind == FileKind::Directory);
                Some(format!("mode changed '{old:04o}' to '{new:04o}' ({letters})"))
            }
            _ => None,
        }
    }

    fn event_name(&self, property: &Property) -> Option<&'static str> {
        if property.name != "ensure" {
            return None;
        }
        match self.ensure? {
            Ensure::Absent => None,
            Ensure::Present | Ensure::File => Some("file_created"),
            Ensure::Directory => Some("directory_created"),
            Ensure::Link => Some("link_created"),
        }
    }
}
