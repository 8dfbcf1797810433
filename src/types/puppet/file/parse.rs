//! From a declaration to a [`File`], without a look at the host.
//!
//! The checks run in a fixed order, since the first that fails is the one that the user sees. Every
//! file of a catalog is parsed before the first is applied, so what is kept of each is small.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::mode::Mode;
use super::source::{self, Sources};
use super::{Ensure, File, selinux};
use crate::base::error::{Error, Result, fail};
use crate::resource::{Declaration, Resource};
use crate::sources::{Checksum, Source};
use crate::sys::files::{self, PermissionModel, path_from};
use crate::sys::paths::HAVE_ONE_SPELLING;
use crate::types::shared::parameters::{absolute, not_absolute, refuse_attributes};
use crate::types::shared::paths::{ONLY_IF_EMPTY, identity_of, normalized};
use crate::value::Value;

/// What a recursive resource shares with all that is below it. The rare parts are boxed.
pub(super) struct Options {
    /// The values of `ensure` and `target` after the first. Any of them will do too.
    pub other_kinds: Box<[String]>,
    pub other_targets: Box<[String]>,
    pub owners: Box<[String]>,
    pub groups: Box<[String]>,
    pub modes: Box<[Mode]>,
    pub label: selinux::Wish,
    pub checksum: Option<Checksum>,
    pub trusts_etag: bool,
    pub checksum_value: Option<Box<str>>,
    pub source_permissions: SourcePermissions,
    pub backup: Option<Box<Backup>>,
    pub force: Force,
    pub replace: bool,
    pub follow: bool,
    pub show_diff: bool,
    pub validation: Option<Box<Validation>>,
    pub staging_location: Option<Box<Path>>,
    pub tree: Option<Box<Tree>>,
}

pub(super) struct Tree {
    pub is_remote_only: bool,
    pub limit: Option<u32>,
    pub max_files: i64,
    pub ignore: Vec<String>,
    pub purge: bool,
    pub all_sources: bool,
}

pub(super) struct Validation {
    pub command: String,
    /// What stands for the path in the command.
    pub placeholder: String,
}

pub(super) enum Backup {
    /// Beside the file, with this added to its name.
    Suffix(String),
    /// In the filebucket of this name.
    Bucket(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Force {
    No,
    OnlyIfEmpty,
    Yes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourcePermissions {
    Ignore,
    Use,
    UseWhenCreating,
}

impl SourcePermissions {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ignore => "ignore",
            Self::Use => "use",
            Self::UseWhenCreating => "use_when_creating",
        }
    }
}

/// The title, if it is the path and is in its normal form already, as most are.
fn normal_title(declaration: &Declaration) -> Option<&str> {
    if !HAVE_ONE_SPELLING || declaration.has("path") || declaration.has("name") {
        return None;
    }
    let title = declaration.title();
    let mut parts = title.strip_prefix('/')?.as_bytes().split(|byte| *byte == b'/');
    if parts.any(|part| matches!(part, b"" | b"." | b"..")) { None } else { Some(title) }
}

/// `None` unless it is absolute.
fn path_of(declaration: &Declaration) -> Option<PathBuf> {
    if let Some(title) = normal_title(declaration) {
        return Some(title.into());
    }
    let first = |name| declaration.get(name).items().first();
    let path = match first("path").or(first("name")) {
        Some(given) => path_from(given.as_bytes()?.to_vec()),
        None => declaration.title().into(),
    };
    if path.is_absolute() { Some(normalized(&path)) } else { None }
}

/// `None` if the title serves.
pub(super) fn identity(declaration: &Declaration) -> Option<String> {
    if normal_title(declaration).is_some() {
        return None;
    }
    Some(identity_of(&path_of(declaration)?).into())
}

pub(super) fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let Some(path) = path_of(declaration) else {
        let given = declaration.namevar("path");
        let why = format!("File paths must be fully qualified, not '{given}'");
        return Err(not_absolute(declaration, "path", &given, &why));
    };
    for name in ["type", "ctime", "mtime"] {
        if !declaration.get(name).items().is_empty() {
            return Err(declaration.invalid(name, format_args!("{name} is read-only")));
        }
    }
    let (ensure, target) = ensure_and_target(declaration)?;
    let sources = sources(declaration)?;
    let has_source = !matches!(sources, Sources::None);
    let content = declaration.get("content").items().last();
    let has_content = content.is_some();
    if content.is_some_and(|content| content.as_bytes().is_none()) {
        return Err(declaration.invalid("content", "it must be a string or binary data"));
    }
    if u8::from(has_content) + u8::from(has_source) + u8::from(target.is_some()) > 1 {
        fail!("You cannot specify more than one of content, source, target");
    }

    let options = Rc::new(options(declaration)?);
    refuse_what_the_system_lacks(declaration, ensure, &options)?;
    if !has_source && options.tree.as_ref().is_some_and(|tree| tree.is_remote_only) {
        fail!("You cannot specify a remote recursion without a source");
    }
    if let Some(checksum) = options.checksum {
        if has_source && checksum == Checksum::None {
            fail!("You cannot specify source when using checksum 'none'");
        }
        if has_content && !checksum.reads_content() {
            fail!("You cannot specify content when using checksum '{}'", checksum.name());
        }
        if let Some(value) = &options.checksum_value {
            checksum.validate(value)?;
        }
    }
    let ensure = match ensure {
        None if target.is_some() => Some(Ensure::Link),
        None if has_content => Some(Ensure::File),
        given => given,
    };
    Ok(Box::new(File { path, depth: 0, ensure, target, sources, options, seen: None }))
}

fn refuse_what_the_system_lacks(
    declaration: &Declaration,
    ensure: Option<Ensure>,
    options: &Options,
) -> Result<()> {
    if !files::HAS_OWNERS {
        refuse_attributes(declaration, &["owner", "group"], "Windows")?;
    }
    if !files::MAKES_LINKS {
        refuse_attributes(declaration, &["target"], "Windows")?;
        if ensure == Some(Ensure::Link) {
            return Err(Error::unsupported("links on Windows"));
        }
    }
    if files::PERMISSIONS != PermissionModel::Modes
        && options.source_permissions != SourcePermissions::Ignore
    {
        return Err(Error::unsupported("source_permissions other than ignore on Windows"));
    }
    Ok(())
}

fn ensure_and_target(declaration: &Declaration) -> Result<(Option<Ensure>, Option<PathBuf>)> {
    let word = |name: &str| match declaration.get(name).items().first() {
        None => Ok(None),
        Some(Value::Bool(false)) if name == "target" => Ok(None),
        Some(value) if value.as_str() == Some("") => {
            Err(declaration.invalid(name, "it must be a string that is not empty"))
        }
        Some(value) => Ok(Some(value.to_string())),
    };
    let target = word("target")?.filter(|path| path != "notlink").map(PathBuf::from);
    let ensure = match word("ensure")?.as_deref() {
        None => return Ok((None, target)),
        Some("absent" | "false") => Ensure::Absent,
        Some("present") => Ensure::Present,
        Some("file") => Ensure::File,
        Some("directory") => Ensure::Directory,
        Some("link") => Ensure::Link,
        Some(path) => return Ok((Some(Ensure::Link), target.or(Some(path.into())))),
    };
    Ok((Some(ensure), target))
}

/// Puppet takes any value for a link's target, even `ensure => true`, until the link is to be made.
pub(super) fn refuse_odd_target(declaration: &Declaration) -> Result<()> {
    for name in ["ensure", "target"] {
        match declaration.get(name).items().first() {
            None | Some(Value::Bool(false)) => {}
            Some(value) if value.as_bytes().is_some() => {}
            Some(odd) => fail!(
                "{name} => {} asks for a link, whose target must be a string; for a file, use \
                 ensure => file",
                odd.inspect()
            ),
        }
    }
    Ok(())
}

fn sources(declaration: &Declaration) -> Result<Sources> {
    if !declaration.has("source") {
        return Ok(Sources::None);
    }
    let mut sources = Vec::new();
    for text in declaration.list("source")? {
        // As from a variable that is not set. Puppet finds it out only when it comes to fetch.
        if matches!(text.trim_end_matches('/'), "puppet:" | "http:" | "https:" | "file:") {
            return Err(declaration.harmful("source", format_args!("'{text}' names no file")));
        }
        sources.push(Source::parse(&text).map_err(|why| declaration.invalid("source", why))?);
    }
    Ok(Sources::Candidates(sources))
}

fn options(declaration: &Declaration) -> Result<Options> {
    let groups = names(declaration, "group")?;
    if groups.iter().any(String::is_empty) {
        return Err(declaration.invalid("group", "Invalid group name ''"));
    }
    let staging_location = match declaration.text("staging_location")? {
        Some(directory) => {
            Some(PathBuf::from(absolute(declaration, "staging_location", directory)?))
        }
        None => None,
    };
    let placeholder = declaration.text("validate_replacement")?;
    let force = if *declaration.get("force") == ONLY_IF_EMPTY {
        Force::OnlyIfEmpty
    } else if declaration.flag("force")? == Some(true) {
        Force::Yes
    } else {
        Force::No
    };
    let permissions = {
        use SourcePermissions::{Ignore, Use, UseWhenCreating};
        [Ignore, Use, UseWhenCreating].map(|choice| (choice.name(), choice))
    };
    let links = [("follow", true), ("manage", false)];
    Ok(Options {
        other_kinds: after_the_first(declaration.get("ensure")),
        other_targets: after_the_first(declaration.get("target")),
        owners: names(declaration, "owner")?,
        groups,
        modes: modes(declaration)?,
        label: selinux::Wish::parse(declaration)?,
        checksum: source::parse_checksum(declaration)?,
        trusts_etag: source::trusts_etag(declaration),
        checksum_value: match declaration.get("checksum_value") {
            Value::Bool(false) => None,
            _ => declaration.text("checksum_value")?.map(Box::from),
        },
        source_permissions: declaration
            .choice("source_permissions", &permissions)?
            .unwrap_or(SourcePermissions::Ignore),
        backup: backup(declaration)?.map(Box::new),
        force,
        replace: declaration.flag("replace")?.unwrap_or(true),
        follow: declaration.choice("links", &links)?.unwrap_or(false),
        show_diff: declaration.flag("show_diff")?.unwrap_or(true),
        validation: validation(declaration, placeholder)?,
        staging_location: staging_location.map(Box::from),
        tree: tree(declaration)?,
    })
}

fn after_the_first(values: &Value) -> Box<[String]> {
    match values.items() {
        [] | [_] => Box::default(),
        [_, others @ ..] => others.iter().map(Value::to_string).collect(),
    }
}

/// The users or groups that an attribute names.
fn names(declaration: &Declaration, attribute: &str) -> Result<Box<[String]>> {
    match declaration.get(attribute) {
        Value::Undef => Ok(Box::default()),
        Value::Text(name) => Ok(Box::new([name.clone()])),
        _ => Ok(declaration.list(attribute)?.into()),
    }
}

fn modes(declaration: &Declaration) -> Result<Box<[Mode]>> {
    let values = declaration.get("mode").items();
    let mut modes = Vec::with_capacity(values.len());
    for value in values {
        let Some(text) = value.as_str() else {
            let why = "The file mode specification must be a string, such as '0644'";
            return Err(declaration.invalid("mode", why));
        };
        let Some(mode) = Mode::parse(text) else {
            let why = format!("The file mode specification is invalid: {text:?}");
            return Err(declaration.invalid("mode", why));
        };
        modes.push(mode);
    }
    Ok(modes.into())
}

fn backup(declaration: &Declaration) -> Result<Option<Backup>> {
    let name = match declaration.get("backup").items().first() {
        None | Some(Value::Bool(false)) => return Ok(None),
        Some(Value::Bool(true)) => Some("true"),
        Some(other) => other.as_str(),
    };
    match name {
        None => Err(declaration.invalid("backup", "Invalid backup type")),
        Some("false") => Ok(None),
        Some("true") => Ok(Some(Backup::Suffix(".puppet-bak".into()))),
        Some(name) if !name.starts_with('.') => Ok(Some(Backup::Bucket(name.into()))),
        Some(suffix) if suffix.contains('/') => {
            Err(declaration.harmful("backup", "a suffix cannot hold a slash"))
        }
        Some(suffix) => Ok(Some(Backup::Suffix(suffix.into()))),
    }
}

fn validation(
    declaration: &Declaration,
    placeholder: Option<String>,
) -> Result<Option<Box<Validation>>> {
    if matches!(declaration.get("validate_cmd"), Value::Undef | Value::Bool(false)) {
        return Ok(None);
    }
    let Some(command) = declaration.text("validate_cmd")? else { return Ok(None) };
    let placeholder = placeholder.unwrap_or_else(|| "%".into());
    Ok(Some(Box::new(Validation { command, placeholder })))
}

/// The parameters of recursion are checked even without it.
fn tree(declaration: &Declaration) -> Result<Option<Box<Tree>>> {
    #[derive(Clone, Copy, PartialEq, Eq)]
    enum Recurse {
        All,
        Remote,
        No,
    }
    let choices = [("true", Recurse::All), ("remote", Recurse::Remote), ("false", Recurse::No)];
    let recurse = declaration.choice("recurse", &choices)?.unwrap_or(Recurse::No);
    let tree = Tree {
        is_remote_only: recurse == Recurse::Remote,
        limit: declaration.integer("recurselimit")?,
        max_files: declaration.integer("max_files")?.unwrap_or(0),
        ignore: match declaration.get("ignore") {
            Value::Undef | Value::Bool(false) => Vec::new(),
            _ => declaration.list("ignore")?,
        },
        purge: declaration.flag("purge")?.unwrap_or(false),
        all_sources: declaration
            .choice("sourceselect", &[("first", false), ("all", true)])?
            .unwrap_or(false),
    };
    if tree.max_files < -1 {
        return Err(declaration.invalid("max_files", "it must be -1 or more"));
    }
    Ok(if recurse == Recurse::No { None } else { Some(Box::new(tree)) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::paths::declaration_at;

    #[test]
    fn every_spelling_of_a_path_is_one_identity() {
        for title in ["/a/b/", "//a//b", "/a/./b/.", "/../a/c/../b"] {
            assert_eq!(
                identity(&Declaration::new("file", title)).as_deref(),
                Some("/a/b"),
                "{title}"
            );
        }
        assert_eq!(
            identity(&Declaration::new("file", "motd").with("path", "/a/b/")).as_deref(),
            Some("/a/b")
        );
        assert_eq!(identity(&Declaration::new("file", "a/")), None);
    }

    #[test]
    fn a_title_is_taken_as_it_is_only_if_normalizing_would_not_change_it() {
        assert!(normal_title(&Declaration::new("file", "/a/.b/c..")).is_some());
        crate::base::chance::fuzz_text(&["/a/.b/c..", "/a/../b/./"], |title| {
            if let Some(title) = normal_title(&Declaration::new("file", title)) {
                assert_eq!(normalized(Path::new(title)).as_os_str(), title);
            }
        });
    }

    #[test]
    fn a_name_that_is_not_utf8_survives_its_declaration() {
        let path = path_from(b"/caf\xe9".to_vec());
        let declaration = declaration_at(&path);
        assert_eq!(declaration.title(), r"/caf\xe9");
        assert_eq!(path_of(&declaration), Some(path));
    }
}
