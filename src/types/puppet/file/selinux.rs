//! SELinux labels: `user:role:type:range`.
//!
//! Where SELinux is off, or the file system keeps no labels, all of this does nothing. The parts
//! that a resource leaves out stay as they are, or for something new come from the policy.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use crate::base::error::{Doing, Result, fail};
use crate::base::text::MIB;
use crate::process::{self, Command};
use crate::resource::Declaration;
use crate::sys::place::FileKind;
use crate::sys::{self, files};

pub const PARTS: [&str; 4] = ["seluser", "selrole", "seltype", "selrange"];
const RANGE: usize = 3;

static IS_ON: LazyLock<bool> = LazyLock::new(files::has_selinux);

pub struct Wish {
    /// Each with its index in [`PARTS`].
    parts: Box<[(usize, String)]>,
    ignores_defaults: bool,
}

/// `None` where labels do not apply.
pub fn current(path: &Path, follow: bool) -> Result<Option<String>> {
    if !*IS_ON {
        return Ok(None);
    }
    files::label(path, follow)
        .doing(|| format!("Could not read the SELinux label of {}", path.display()))
}

pub fn part(label: &str, at: usize) -> Option<&str> {
    label.splitn(PARTS.len(), ':').nth(at).filter(|part| !part.is_empty())
}

impl Wish {
    pub fn parse(declaration: &Declaration) -> Result<Self> {
        let mut parts = Vec::new();
        for (at, name) in PARTS.into_iter().enumerate() {
            match declaration.text(name)? {
                Some(part) if at != RANGE && part.contains(':') => {
                    return Err(declaration
                        .harmful(name, "it is one part of a label, so it cannot hold a colon"));
                }
                part => parts.extend(part.map(|part| (at, part))),
            }
        }
        Ok(Self {
            parts: parts.into(),
            ignores_defaults: declaration.flag("selinux_ignore_defaults")?.unwrap_or(false),
        })
    }

    pub fn is_given(&self) -> bool {
        !self.parts.is_empty()
    }

    pub fn part(&self, at: usize) -> Result<Option<String>> {
        match self.parts.iter().find(|(index, _)| *index == at) {
            None => Ok(None),
            Some((RANGE, range)) => Ok(Some(raw_range(range)?)),
            Some((_, part)) => Ok(Some(part.clone())),
        }
    }

    /// Sets the wanted parts. Something new, whose kind is given, gets the rest from the policy.
    pub fn apply(
        &self,
        path: &Path,
        new_kind: Option<FileKind>,
        get: &dyn Fn() -> io::Result<Option<String>>,
        set: &dyn Fn(&str) -> io::Result<()>,
    ) -> Result<()> {
        if !*IS_ON {
            return Ok(());
        }
        let Some(now) = get()? else { return Ok(()) };
        let default = match new_kind {
            Some(kind) if !self.ignores_defaults => default_label(path, kind)?,
            _ => None,
        };
        let start = default.unwrap_or_else(|| now.clone());
        if !self.is_given() && start == now {
            return Ok(());
        }
        let mut parts = Vec::new();
        for at in 0..PARTS.len() {
            match self.part(at)?.or_else(|| part(&start, at).map(str::to_owned)) {
                None if at != RANGE => {
                    fail!("It has no SELinux label to change; give seluser, selrole and seltype")
                }
                part => parts.extend(part),
            }
        }
        let label = parts.join(":");
        if label == now {
            return Ok(());
        }
        set(&label).doing(|| format!("Failed to set SELinux context {label}"))
    }
}

fn default_label(path: &Path, kind: FileKind) -> Result<Option<String>> {
    let Some(program) = process::which("matchpathcon") else { return Ok(None) };
    let kind = match kind {
        FileKind::Directory => "dir",
        FileKind::Link => "lnk_file",
        _ => "file",
    };
    let output = Command::new(program).args(["-n", "-N", "-m", kind]).arg(path).run()?;
    // Where the policy has no label it prints <<none>>, or fails.
    let label = output.text().trim().to_owned();
    Ok(if output.succeeded() && part(&label, 2).is_some() { Some(label) } else { None })
}

/// The kernel's form of a range that may be given by name, such as `SystemHigh`.
fn raw_range(range: &str) -> Result<String> {
    let read = |path: &str| {
        sys::read_optional(path.as_ref(), MIB)
            .map(|bytes| String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    };
    let config = read("/etc/selinux/config")?;
    let policy = pairs(&config)
        .find(|(key, _)| *key == "SELINUXTYPE")
        .map_or("targeted", |(_, policy)| policy);
    let names = read(&format!("/etc/selinux/{policy}/setrans.conf"))?;
    Ok(pairs(&names).find(|(_, name)| *name == range).map_or(range, |(raw, _)| raw).to_owned())
}

fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines.filter_map(|line| line.split_once('=')).map(|(key, value)| (key.trim(), value.trim()))
}
