//! Keeping old content in a filebucket, on this host or on a server, and getting it back.
//!
//! Content goes by its digest. The layout on disk is Puppet's, so that `puppet filebucket` can
//! restore what poppet stored.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::base::error::{Doing, Result, fail};
use crate::base::text::MIB;
use crate::resource::{Context, Declaration};
use crate::settings::Endpoint;
use crate::sys::{self, staged};
use crate::value::Value;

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
        let algorithm = cx.host.settings.digest_algorithm;
        file.rewind()?;
        let digest = algorithm.of_stream(&mut *file)?;
        // The file may grow meanwhile, and only what was summed is kept.
        let length = file.stream_position()?;
        file.rewind()?;
        let path = path.canonicalize()?;
        // The bucket lists paths one to a line.
        let name = path.to_string_lossy().replace('\n', "\\n");
        let Some(top) = self.top(cx) else {
            let key = format!("{}/{digest}{name}", algorithm.name());
            let server = self.endpoint(cx);
            cx.host.files.back_up(server.as_ref(), &key, length, file)?;
            return Ok(digest);
        };

        let directory = directory_for(top, &digest);
        let levels: Vec<&Path> =
            directory.ancestors().take_while(|level| level.starts_with(top)).collect();
        for level in levels.into_iter().rev() {
            let mode = if level == cx.host.settings.clientbucketdir { 0o750 } else { 0o770 };
            sys::make_directory(level, mode)
                .doing(|| format!("Could not make {}", level.display()))?;
        }
        staged::rewrite_with(&directory.join("contents"), 0o440, |copy| {
            io::copy(&mut file.take(length), copy)?;
            copy.rewind()?;
            if algorithm.of_stream(copy)? != digest {
                return Err(io::Error::other("the file changed meanwhile"));
            }
            Ok(())
        })?;
        let list = directory.join("paths");
        let known = sys::read_optional(&list, 256 * MIB)?.unwrap_or_default();
        if !known.split(|byte| *byte == b'\n').any(|line| line == name.as_bytes()) {
            staged::rewrite(&list, &[&known, name.as_bytes(), b"\n"].concat(), 0o640)?;
        }
        Ok(digest)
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
        io::copy(
            &mut sys::open_without_waiting(&directory_for(top, digest).join("contents"))?,
            into,
        )?;
        Ok(())
    }
}

/// One level for each of the digest's first eight digits, then the digest.
fn directory_for(top: &Path, digest: &str) -> PathBuf {
    let mut directory = top.to_owned();
    directory.extend(digest.chars().take(8).map(String::from));
    directory.join(digest)
}
