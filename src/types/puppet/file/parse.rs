//! From a declaration to a [`File`].

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::checksum::Checksum;
use super::mode::Mode;
use super::source::{Source, Sources};
use super::{Ensure, File, selinux};
use crate::base::error::{Error, Result, fail};
use crate::resource::{Declaration, Resource};
use crate::sys::IS_WINDOWS;
use crate::sys::files::path_from;
use crate::types::shared::paths::{ONLY_IF_EMPTY, identity_of, normalized};
use crate::value::Value;

/// What a recursive resource shares with all that is below it.
pub(super) struct Options {
    /// The values of `ensure` and `target` after the first. Any of them will do too.
    pub other_kinds: Vec<String>,
    pub other_targets: Vec<String>,
    pub owners: Vec<String>,
    pub groups: Vec<String>,
    pub modes: Vec<Mode>,
    pub label: selinux::Wish,
    pub checksum: Option<Checksum>,
    pub checksum_value: Option<String>,
    pub source_permissions: SourcePermissions,
    pub backup: Option<String>,
    pub force: Force,
    pub replace: bool,
    pub follow: bool,
    pub show_diff: bool,
    /// The command, and what stands for the path in it.
    pub validation: Option<(String, String)>,
    pub staging_location: Option<PathBuf>,
    pub tree: Option<Tree>,
}

pub(super) struct Tree {
    pub is_remote_only: bool,
    pub limit: Option<u32>,
    pub max_files: i64,
    pub ignore: Vec<String>,
    pub purge: bool,
    pub all_sources: bool,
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
    const NAMES: [(&str, Self); 3] = [
        ("ignore", Self::Ignore),
        ("use", Self::Use),
        ("use_when_creating", Self::UseWhenCreating),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

fn path_of(declaration: &Declaration) -> Option<PathBuf> {
    let absolute = |path: &Path| path.is_absolute().then(|| normalized(path));
    match declaration.get("path").items().first().or(declaration.get("name").items().first()) {
        None => absolute(declaration.title().as_ref()),
        Some(given) => absolute(&path_from(given.as_bytes()?.to_vec())),
    }
}

pub(super) fn identity(declaration: &Declaration) -> Option<String> {
    let title = declaration.title();
    let is_normal = !title.contains("//") && !title.contains("/.") && !title.ends_with('/');
    if is_normal && !IS_WINDOWS && !declaration.has("path") && !declaration.has("name") {
        // The title serves.
        return None;
    }
    path_of(declaration).map(|path| identity_of(&path).into())
}

pub(super) fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let Some(path) = path_of(declaration) else {
        let why =
            format!("File paths must be fully qualified, not '{}'", declaration.namevar("path"));
        return Err(declaration.invalid("path", why));
    };
    if let Some(name) = ["type", "ctime", "mtime"].into_iter().find(|name| declaration.has(name)) {
        return Err(declaration.invalid(name, format_args!("{name} is read-only")));
    }
    let (ensure, target) = ensure_and_target(declaration)?;
    let source =
        |text: &String| Source::parse(text).map_err(|why| declaration.invalid("source", why));
    let sources: Vec<_> = declaration.list("source")?.iter().map(source).collect::<Result<_>>()?;
    let (has_source, has_content) = (declaration.has("source"), declaration.has("content"));
    if has_content && declaration.get("content").items().last().and_then(Value::as_bytes).is_none()
    {
        return Err(declaration.invalid("content", "it must be a string or binary data"));
    }
    if [has_content, has_source, target.is_some()].into_iter().filter(|is_given| *is_given).count()
        > 1
    {
        fail!("You cannot specify more than one of content, source, target");
    }

    let options = options(declaration)?;
    crate::types::refuse_on_windows(declaration, &["owner", "group", "target"])?;
    if IS_WINDOWS && ensure == Some(Ensure::Link) {
        return Err(Error::unsupported("links on Windows"));
    } else if IS_WINDOWS && options.source_permissions != SourcePermissions::Ignore {
        return Err(Error::unsupported("source_permissions other than ignore on Windows"));
    }
    if !has_source && options.tree.as_ref().is_some_and(|tree| tree.is_remote_only) {
        fail!("You cannot specify a remote recursion without a source");
    }
    match options.checksum {
        Some(Checksum::None) if has_source => {
            fail!("You cannot specify source when using checksum 'none'")
        }
        Some(checksum) if has_content && !checksum.reads_content() => {
            fail!("You cannot specify content when using checksum '{}'", checksum.name())
        }
        Some(checksum) => {
            options.checksum_value.iter().try_for_each(|value| checksum.validate(value))?
        }
        None => {}
    }
    Ok(Box::new(File {
        path,
        depth: 0,
        ensure: ensure
            .or(target.as_ref().map(|_| Ensure::Link))
            .or(has_content.then_some(Ensure::File)),
        target,
        sources: if has_source { Sources::Candidates(sources) } else { Sources::None },
        options: Rc::new(options),
        seen: None,
    }))
}

fn ensure_and_target(declaration: &Declaration) -> Result<(Option<Ensure>, Option<PathBuf>)> {
    let word = |name: &str| match declaration.get(name).items().first() {
        None => Ok(None),
        Some(Value::Bool(false)) if name == "ensure" => Ok(Some("absent")),
        Some(Value::Text(text)) if !text.is_empty() => Ok(Some(text.as_str())),
        Some(Value::Symbol(text)) => Ok(Some(&**text)),
        Some(_) => Err(declaration.invalid(name, "it must be a string that is not empty")),
    };
    let target = word("target")?.filter(|target| *target != "notlink").map(PathBuf::from);
    let ensure = match word("ensure")? {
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

fn options(declaration: &Declaration) -> Result<Options> {
    let mode = |value: &Value| match value.as_str() {
        Some(text) => Mode::parse(text).ok_or_else(|| {
            declaration
                .invalid("mode", format_args!("The file mode specification is invalid: {text:?}"))
        }),
        None => Err(declaration
            .invalid("mode", "The file mode specification must be a string, such as '0644'")),
    };
    let groups = declaration.list("group")?;
    if groups.iter().any(String::is_empty) {
        return Err(declaration.invalid("group", "Invalid group name ''"));
    }
    let staging_location = declaration.text("staging_location")?.map(PathBuf::from);
    if staging_location.as_ref().is_some_and(|directory| !directory.is_absolute()) {
        return Err(declaration.invalid("staging_location", "File paths must be fully qualified"));
    }
    let placeholder = declaration.text("validate_replacement")?;
    let force = match declaration.get("force") {
        force if *force == ONLY_IF_EMPTY => Force::OnlyIfEmpty,
        _ if declaration.flag("force")? == Some(true) => Force::Yes,
        _ => Force::No,
    };
    let others = |name: &str| {
        declaration.get(name).items().iter().skip(1).map(ToString::to_string).collect()
    };
    Ok(Options {
        other_kinds: others("ensure"),
        other_targets: others("target"),
        owners: declaration.list("owner")?,
        groups,
        modes: declaration.get("mode").items().iter().map(mode).collect::<Result<_>>()?,
        label: selinux::Wish::parse(declaration)?,
        checksum: declaration.choice("checksum", &Checksum::NAMES)?,
        checksum_value: declaration.text("checksum_value")?,
        source_permissions: declaration
            .choice("source_permissions", &SourcePermissions::NAMES)?
            .unwrap_or(SourcePermissions::Ignore),
        backup: backup(declaration)?,
        force,
        replace: declaration.flag("replace")?.unwrap_or(true),
        follow: declaration
            .choice("links", &[("follow", true), ("manage", false)])?
            .unwrap_or(false),
        show_diff: declaration.flag("show_diff")?.unwrap_or(true),
        validation: declaration
            .unless_false(&["validate_cmd"])
            .text("validate_cmd")?
            .map(|line| (line, placeholder.unwrap_or_else(|| "%".into()))),
        staging_location,
        tree: tree(declaration)?,
    })
}

fn backup(declaration: &Declaration) -> Result<Option<String>> {
    let name = match declaration.get("backup").items().first() {
        None | Some(Value::Bool(false)) => "false",
        Some(Value::Bool(true)) => "true",
        Some(other) => {
            other.as_str().ok_or_else(|| declaration.invalid("backup", "Invalid backup type"))?
        }
    };
    match name {
        "false" => Ok(None),
        "true" => Ok(Some(".puppet-bak".into())),
        _ if name.starts_with('.') && name.contains('/') => {
            Err(declaration.invalid("backup", "a suffix cannot hold a slash"))
        }
        _ => Ok(Some(name.into())),
    }
}

fn tree(declaration: &Declaration) -> Result<Option<Tree>> {
    let recurse = declaration
        .choice("recurse", &[("true", Some(false)), ("remote", Some(true)), ("false", None)])?;
    let tree = Tree {
        is_remote_only: recurse.flatten().unwrap_or(false),
        limit: declaration.integer("recurselimit")?,
        max_files: declaration.integer("max_files")?.unwrap_or(0),
        ignore: if *declaration.get("ignore") == Value::Bool(false) {
            Vec::new()
        } else {
            declaration.list("ignore")?
        },
        purge: declaration.flag("purge")?.unwrap_or(false),
        all_sources: declaration
            .choice("sourceselect", &[("first", false), ("all", true)])?
            .unwrap_or(false),
    };
    if tree.max_files < -1 {
        return Err(declaration.invalid("max_files", "it must be -1 or more"));
    }
    Ok(recurse.flatten().map(|_| tree))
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
    fn a_name_that_is_not_utf8_survives_its_declaration() {
        let path = path_from(b"/caf\xe9".to_vec());
        let declaration = declaration_at(&path);
        assert_eq!(declaration.title(), r"/caf\xe9");
        assert_eq!(path_of(&declaration), Some(path));
    }
}
