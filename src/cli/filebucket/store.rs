//! The bucket that the command was given. Whatever comes out of it is checked against its sum.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, fail};
use crate::run::alone::Servers;
use crate::settings::Settings;
use crate::sources::FileServer;
use crate::state::Scratch;
use crate::sys;
use crate::types::bucket::{self, Backup};

pub struct Sum {
    algorithm: Algorithm,
    digest: String,
}

impl Sum {
    /// Its length tells the algorithm, since a bucket outlives a change of `digest_algorithm`. It
    /// may be given as logs show it, after `{sha256}`.
    pub fn parse(text: &str) -> Result<Self> {
        for algorithm in Algorithm::ALL {
            let digest = text.strip_prefix(&format!("{{{}}}", algorithm.name())).unwrap_or(text);
            let is_hex = digest.bytes().all(|byte| byte.is_ascii_hexdigit());
            if is_hex && digest.len() == algorithm.of(b"").len() {
                return Ok(Self { algorithm, digest: digest.to_ascii_lowercase() });
            }
        }
        fail!("Invalid checksum {text:?}; give a whole sum, as 'list' and 'backup' print it")
    }

    pub fn fits(&self, file: &File) -> Result<bool> {
        Ok(self.algorithm.of_stream(file)? == self.digest)
    }
}

/// Only a plain file, since a device or a pipe may never end.
pub fn open(path: &Path) -> Result<File> {
    let reading = || format!("Could not read {}", path.display());
    let file = sys::open_without_waiting(path).doing(reading)?;
    if !file.metadata().doing(reading)?.is_file() {
        fail!("{} is not a plain file", path.display());
    }
    Ok(file)
}

pub struct Store<'a> {
    pub settings: &'a Settings,
    /// `None` for the server's.
    top: Option<&'a Path>,
    servers: Servers<'a>,
    /// For what has come from the server.
    scratch: Option<Scratch>,
}

impl<'a> Store<'a> {
    pub fn new(settings: &'a Settings, top: Option<&'a Path>) -> Self {
        Self { settings, top, servers: Servers::new(settings), scratch: None }
    }

    pub fn keep(&mut self, backup: &Backup) -> Result<()> {
        match self.top {
            Some(top) => backup.keep_in(self.settings, top),
            None => self.servers.on_one(&mut |server| backup.send_to(server, None)),
        }
    }

    /// A file with this content, which lasts as long as the store.
    pub fn find(&mut self, sum: &Sum) -> Result<PathBuf> {
        let digest = &sum.digest;
        let path = match self.top {
            Some(top) => {
                let path = bucket::contents_for(top, digest);
                if matches!(path.try_exists(), Ok(false)) {
                    fail!("File not found: the bucket {} has no {digest}", top.display());
                }
                path
            }
            None => self.download(sum)?,
        };
        if !sum.fits(&open(&path)?)? {
            fail!("The bucket's copy of {digest} is damaged: it does not match that sum");
        }
        Ok(path)
    }

    pub fn file_or_sum(&mut self, word: &str) -> Result<PathBuf> {
        if Path::new(word).exists() {
            return open(Path::new(word)).map(|_| word.into());
        }
        self.find(&Sum::parse(word).doing(|| format!("There is no file {word}"))?)
    }

    fn download(&mut self, sum: &Sum) -> Result<PathBuf> {
        let scratch = match &mut self.scratch {
            Some(scratch) => scratch,
            none => none.insert(Scratch::within(&std::env::temp_dir())?),
        };
        let path = scratch.path.join(&sum.digest);
        let key = format!("{}/{}", sum.algorithm.name(), sum.digest);
        self.servers.on_one(&mut |server| {
            let writing = || format!("Could not write {}", path.display());
            server.restore(None, &key, &mut File::create(&path).doing(writing)?)
        })?;
        Ok(path)
    }
}
