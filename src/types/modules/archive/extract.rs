//! Extracting with the host's own tools, whose flags manifests give.
//!
//! The archive is listed first, as the same user, and the tool runs only if no member would land
//! outside the directory.

use std::path::Path;

use super::bounds;
use super::members::{self, Member};
use crate::base::error::{Doing, Result, error, fail};
use crate::process::Command;
use crate::resource::{Context, Declaration};
use crate::sys::place::Place;
use crate::types::shared::shell::quoted;
use crate::value::Value;

#[derive(Clone, Copy)]
enum Packing {
    /// With tar's letter for the compression.
    Tar(&'static str),
    /// With the program that feeds tar, and its flags.
    PipedTar(&'static str, &'static str),
    /// One compressed file, which this program unpacks beside itself.
    Single(&'static str),
    Zip,
}

/// The first suffix that fits counts.
const SUFFIXES: [(&str, Packing); 13] = [
    (".tar", Packing::Tar("")),
    (".tgz", Packing::Tar("z")),
    (".tar.gz", Packing::Tar("z")),
    (".tbz", Packing::Tar("j")),
    (".tar.bz2", Packing::Tar("j")),
    (".txz", Packing::PipedTar("unxz", "-dc")),
    (".tar.xz", Packing::PipedTar("unxz", "-dc")),
    (".tar.Z", Packing::PipedTar("uncompress", "-c")),
    (".gz", Packing::Single("gunzip")),
    (".bz2", Packing::Single("bunzip2")),
    (".zip", Packing::Zip),
    (".war", Packing::Zip),
    (".jar", Packing::Zip),
];

pub struct Extraction {
    pub directory: Option<String>,
    command: Option<String>,
    /// Text for the main tool, or a hash of it by tool.
    flags: Value,
    user: Option<String>,
    group: Option<String>,
    is_sensitive: bool,
}

/// The number after tar's `--strip-components`, which may be cut short to `--strip`.
fn stripped_directories(line: &str) -> usize {
    let Some((_, rest)) = line.rsplit_once(" --strip") else { return 0 };
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || "-= '\"".contains(c));
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    digits.parse().unwrap_or(0)
}

impl Extraction {
    pub fn parse(declaration: &Declaration, directory: Option<String>) -> Result<Self> {
        let flags = match declaration.get("extract_flags") {
            by_tool @ Value::Hash(_) => by_tool.clone(),
            _ => declaration.text("extract_flags")?.into(),
        };
        Ok(Self {
            directory,
            command: declaration.text("extract_command")?,
            flags,
            user: declaration.text("user")?,
            group: declaration.text("group")?,
            is_sensitive: declaration.is_sensitive("extract_command")
                || declaration.is_sensitive("extract_flags"),
        })
    }

    pub fn changes_user(&self) -> bool {
        self.user.is_some() || self.group.is_some()
    }

    fn line(&self, archive: &str, packing: Option<Packing>) -> Result<String> {
        let file = quoted(archive);
        let given = |tool: &str| self.flags.get(tool).as_str();
        let main = |tool: &str| self.flags.as_str().or(given(tool));
        Ok(match (&self.command, packing) {
            (Some(command), _) if command.contains("%s") => command
                .split("%%")
                .map(|part| part.replace("%s", &file))
                .collect::<Vec<_>>()
                .join("%"),
            (Some(command), _) => {
                format!("{command} {} {file}", self.flags.as_str().unwrap_or_default())
            }
            (_, Some(Packing::Tar(letter))) => {
                format!("tar {} {file}", main("tar").unwrap_or(&format!("x{letter}f")))
            }
            (_, Some(Packing::PipedTar(tool, flags))) => {
                format!(
                    "{tool} {} {file} | tar {} -",
                    given(tool).unwrap_or(flags),
                    main("tar").unwrap_or("xf")
                )
            }
            (_, Some(Packing::Single(tool))) => {
                format!("{tool} {} {file}", main(tool).unwrap_or("-d"))
            }
            (_, Some(Packing::Zip)) => format!("unzip {} {file}", main("zip").unwrap_or("-o")),
            (_, None) => {
                fail!("its name does not tell what kind of archive it is; give extract_command")
            }
        })
    }

    pub fn run(&self, cx: &Context, archive: &str) -> Result<()> {
        let directory =
            self.directory.as_deref().ok_or_else(|| error!("extract needs extract_path"))?;
        self.run_in(cx, archive, Path::new(directory))
            .doing(|| format!("Could not extract {archive} in {directory}"))
    }

    fn run_in(&self, cx: &Context, archive: &str, directory: &Path) -> Result<()> {
        // This refuses a path that another user has redirected with a link.
        if Place::behind_links(directory)?.stat()?.is_none() {
            fail!("that folder does not exist");
        }
        let packing = SUFFIXES
            .iter()
            .find(|(suffix, _)| archive.ends_with(suffix))
            .map(|(_, packing)| *packing);
        let line = self.line(archive, packing)?;
        let credentials = cx.credentials(self.user.as_deref(), self.group.as_deref())?;
        let prepared =
            |line: &str| Command::line(line).cwd(directory).credentials(credentials.clone());
        match list(archive, packing, &prepared) {
            Ok(members) => bounds::check(&members, directory, stripped_directories(&line))?,
            // A manifest's own command may be there because the usual tool cannot read the file.
            Err(_) if self.command.is_some() => {}
            Err(cause) => return Err(cause),
        }
        prepared(&line).sensitive(self.is_sensitive).combined().check().map(drop)
    }
}

fn list(
    archive: &str,
    packing: Option<Packing>,
    prepared: &dyn Fn(&str) -> Command,
) -> Result<Vec<Member>> {
    let file = quoted(archive);
    let tar = |line: &dyn Fn(&str) -> String| {
        members::of_tar(&prepared(&line("t")).check()?, &prepared(&line("tv")).check()?)
    };
    match packing {
        // Left to itself, tar knows the compression by the content, even where the name is wrong.
        Some(Packing::Tar(letter)) => tar(&|mode| format!("tar {mode}f {file}"))
            .or_else(|_| tar(&|mode| format!("tar {mode}{letter}f {file}"))),
        Some(Packing::PipedTar(tool, flags)) => {
            // A pipe has tar's exit code, and tar is content with input that ends between members.
            prepared(&format!("{tool} {flags} {file} >/dev/null")).check()?;
            tar(&|mode| format!("{tool} {flags} {file} | tar {mode}f -"))
        }
        Some(Packing::Zip) => {
            members::of_zip(&mut Place::behind_links(Path::new(archive))?.open()?)
        }
        Some(Packing::Single(_)) | None => Ok(Vec::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stripping_is_found_however_it_is_spelled() {
        for line in [
            "tar --strip-components=2 -xf a",
            "tar xf a --strip-components 2",
            "tar --strip='2' -xf a",
        ] {
            assert_eq!(stripped_directories(line), 2);
        }
        assert_eq!(stripped_directories("tar xf /a--strip3"), 0);
    }
}
