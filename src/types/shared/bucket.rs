//! Keeping old content in a filebucket, on this host or on a server, and getting it back.
//!
//! Content goes by its digest. The layout on disk is Puppet's, so that `puppet filebucket` can
//! restore what poppet stored.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, fail};
use crate::base::text::MIB;
use crate::base::time::Timestamp;
use crate::resource::{Context, Declaration};
use crate::settings::{Endpoint, Settings};
use crate::sources::FileServer;
use crate::sys::{self, staged};
use crate::value::Value;

const CONTENTS: &str = "contents";
const PATHS: &str = "paths";
const PATHS_LIMIT: u64 = 256 * MIB;

pub enum Bucket {
    /// Without a path, the settings give one.
    Local(Option<PathBuf>),
    Remote {
        server: Option<String>,
        port: Option<u16>,
    },
}

impl Bucket {
    pub fn parse(declaration: &Declaration) -> Result<Self> {
        let remote = Self::Remote {
            server: declaration.text("server")?,
            port: declaration.leniently("port", Declaration::integer)?,
        };
        match declaration.get("path") {
            Value::Undef => Ok(Self::Local(None)),
            Value::Bool(false) => Ok(remote),
            Value::Text(path) if Path::new(path).is_absolute() => {
                Ok(Self::Local(Some(path.into())))
            }
            Value::Text(_) | Value::Array(_) => {
                Err(declaration.invalid("path", "it must be one absolute path, or false"))
            }
            _ => Err(declaration.unsupported("path")),
        }
    }

    pub fn named(cx: &Context, name: &str) -> Result<Self> {
        match cx.catalog.find("filebucket", name) {
            Some(declaration) => Self::parse(declaration),
            None if name == "puppet" => Ok(Self::Local(None)),
            None => fail!("Could not find filebucket {name} specified in backup"),
        }
    }

    fn endpoint(&self, cx: &Context) -> Option<Endpoint> {
        let settings = cx.host.settings;
        match self {
            Self::Local(_) | Self::Remote { server: None, port: None } => None,
            Self::Remote { server, port } => Some(Endpoint {
                host: server.clone().unwrap_or_else(|| settings.server.0.clone()),
                port: *port,
            }),
        }
    }

    fn top<'a>(&'a self, cx: &Context<'a>) -> Option<&'a Path> {
        let Self::Local(path) = self else { return None };
        Some(path.as_ref().unwrap_or(&cx.host.settings.clientbucketdir))
    }

    /// Returns the digest that it is kept under.
    pub fn store(&self, cx: &Context, path: &Path, file: &mut File) -> Result<String> {
        let backup = Backup::of(cx.host.settings, path, file)?;
        match self.top(cx) {
            Some(top) => backup.keep_in(cx.host.settings, top)?,
            None => backup.send_to(cx.host.files, self.endpoint(cx).as_ref())?,
        }
        Ok(backup.digest)
    }

    /// The caller checks what arrives against the digest.
    pub fn restore(
        &self,
        cx: &Context,
        algorithm: &str,
        digest: &str,
        into: &mut dyn Write,
    ) -> Result<()> {
        let Some(top) = self.top(cx) else {
            return cx.host.files.restore(
                self.endpoint(cx).as_ref(),
                &format!("{algorithm}/{digest}"),
                into,
            );
        };
        io::copy(&mut sys::open_without_waiting(&contents_for(top, digest))?, into)?;
        Ok(())
    }
}

/// A file that has been summed, on its way to a bucket.
pub struct Backup<'a> {
    file: &'a File,
    /// The file may grow meanwhile, and only what was summed is kept.
    length: u64,
    name: String,
    algorithm: Algorithm,
    pub digest: String,
}

impl<'a> Backup<'a> {
    pub fn of(settings: &Settings, path: &Path, mut file: &'a File) -> Result<Self> {
        let algorithm = settings.digest_algorithm;
        file.rewind()?;
        let digest = algorithm.of_stream(file)?;
        let length = file.stream_position()?;
        file.rewind()?;
        let name = listed_name(&path.canonicalize()?.to_string_lossy());
        Ok(Self { file, length, name, algorithm, digest })
    }

    pub fn send_to(&self, files: &dyn FileServer, server: Option<&Endpoint>) -> Result<()> {
        let name = self.name.strip_prefix('/').unwrap_or(&self.name);
        let key = format!("{}/{}/{name}", self.algorithm.name(), self.digest);
        files.back_up(server, &key, self.length, self.file)
    }

    pub fn keep_in(&self, settings: &Settings, top: &Path) -> Result<()> {
        let directory = directory_for(top, &self.digest);
        let levels: Vec<&Path> =
            directory.ancestors().take_while(|level| level.starts_with(top)).collect();
        for level in levels.into_iter().rev() {
            let mode = if level == settings.clientbucketdir { 0o750 } else { 0o770 };
            sys::make_directory(level, mode)
                .doing(|| format!("Could not make {}", level.display()))?;
        }
        staged::rewrite_with(&directory.join(CONTENTS), 0o440, |copy| {
            io::copy(&mut self.file.take(self.length), copy)?;
            copy.rewind()?;
            if self.algorithm.of_stream(copy)? != self.digest {
                return Err(io::Error::other("the file changed meanwhile"));
            }
            Ok(())
        })?;
        let (list, name) = (directory.join(PATHS), self.name.as_bytes());
        let known = sys::read_optional(&list, PATHS_LIMIT)?.unwrap_or_default();
        if !known.split(|byte| *byte == b'\n').any(|line| line == name) {
            staged::rewrite(&list, &[&known, name, b"\n"].concat(), 0o640)?;
        }
        Ok(())
    }
}

/// A canonical path as Puppet spells it, on one line. Windows gives `\\?\C:\a` for `C:/a`.
fn listed_name(path: &str) -> String {
    match path.strip_prefix(r"\\?\").map(|rest| rest.replace('\\', "/")) {
        Some(rest) => match rest.strip_prefix("UNC/") {
            Some(shared) => format!("//{shared}"),
            None => rest,
        },
        None => path.replace('\n', "\\n"),
    }
}

/// One path that some content was backed up from. They sort by path, and then by time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub path: Vec<u8>,
    /// When this content last got a new path.
    pub time: Timestamp,
    pub digest: String,
}

/// All that a local bucket holds, in order.
pub fn entries(top: &Path) -> Result<Vec<Entry>> {
    let (mut entries, mut directories) = (Vec::new(), vec![top.to_owned()]);
    while let Some(directory) = directories.pop() {
        let reading = || format!("Could not read {}", directory.display());
        for child in directory.read_dir().doing(reading)? {
            let child = child.doing(reading)?;
            if child.file_type().doing(reading)?.is_dir() {
                directories.push(child.path());
            } else if child.file_name() == PATHS {
                let time = child.metadata().and_then(|it| it.modified()).doing(reading)?.into();
                let digest = directory.file_name().unwrap_or_default().to_string_lossy();
                let paths = sys::read_optional(&child.path(), PATHS_LIMIT)?.unwrap_or_default();
                for line in paths.split(|byte| *byte == b'\n') {
                    let path = line.strip_suffix(b"\r").unwrap_or(line).to_vec();
                    if !path.is_empty() {
                        entries.push(Entry { path, time, digest: digest.to_string() });
                    }
                }
            }
        }
    }
    entries.sort_unstable();
    Ok(entries)
}

pub fn contents_for(top: &Path, digest: &str) -> PathBuf {
    directory_for(top, digest).join(CONTENTS)
}

/// One level for each of the digest's first eight digits, then the digest.
fn directory_for(top: &Path, digest: &str) -> PathBuf {
    let mut directory = top.to_owned();
    directory.extend(digest.chars().take(8).map(String::from));
    directory.join(digest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_is_listed_as_puppet_spells_it() {
        let paths = [r"\\?\C:\a\b", r"\\?\UNC\host\share\b", "/a\\b\nc"];
        assert_eq!(paths.map(super::listed_name), ["C:/a/b", "//host/share/b", r"/a\b\nc"]);
    }
}
