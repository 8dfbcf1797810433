//! What one run leaves for the next, and for the Ruby agent. Damage to any of it costs a warning,
//! never the run.
//!
//! The files that Puppet has too keep its formats, so that a node can go back and forth between the
//! agents. Each is replaced whole, but for the journal in `owed`.

mod checked;
mod enforced;
mod followed;
mod lock;
mod owed;
mod rechecked;
mod scratch;
mod spool;
pub mod watched;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

pub use checked::Checked;
pub use enforced::Enforced;
pub use followed::remember_predecessor;
pub use lock::{Lock, disable, disabled_reason, enable};
pub use owed::Owed;
pub use scratch::Scratch;
pub use spool::{Parcel, Spool, Waiting, Worth};

use crate::base::chunks;
use crate::base::error::{Doing, Result};
use crate::base::text::{self, MIB};
use crate::log;
use crate::settings::Settings;
use crate::sys::files::{self, PermissionModel};
use crate::sys::{self, staged};

pub const SIZE_LIMIT: u64 = 512 * MIB;
pub const PRIVATE: u32 = 0o640;
/// For what holds secrets.
pub const OWNER_ONLY: u32 = 0o600;
/// How far the time of a file that needed no writing may lag. Setting it is a write too.
const TIME_SLACK: Duration = Duration::from_secs(60);

/// Replaces one of the agent's own files. `mode` is for a new one; a `{mode = …}` in puppet.conf
/// overrides it.
pub fn save(settings: &Settings, path: &Path, mode: u32, content: &[u8]) -> Result<()> {
    save_with(settings, path, mode, |file| file.write_all(content))
}

pub fn save_with(
    settings: &Settings,
    path: &Path,
    mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    make_directory_for(settings, path)?;
    staged::rewrite_with(path, settings.mode_for(path).unwrap_or(mode), fill)?;
    set_chosen_mode(settings, path)
}

fn set_chosen_mode(settings: &Settings, path: &Path) -> Result<()> {
    let has = |mode| files::look(path, true).is_ok_and(|it| it.is_some_and(|it| it.mode == mode));
    if let Some(mode) = settings.mode_for(path).filter(|mode| !has(*mode)) {
        sys::set_mode(path, mode)
            .doing(|| format!("Could not set the mode of {}", path.display()))?;
    }
    Ok(())
}

/// [`save`], unless the file has this content already: small hosts live on flash.
pub fn save_if_changed(settings: &Settings, path: &Path, mode: u32, content: &[u8]) -> Result<()> {
    if holds(path, content).unwrap_or(false) {
        staged::clear_leftover(path);
        return set_chosen_mode(settings, path);
    }
    save(settings, path, mode, content)
}

/// In place of saving a file that Puppet writes in every run. Monitoring takes its time for a sign
/// of life.
pub fn keep(settings: &Settings, path: &Path) -> Result<()> {
    let written = path.metadata().and_then(|file| file.modified()).ok();
    if written.and_then(|time| time.elapsed().ok()).is_none_or(|age| age > TIME_SLACK) {
        touch(path)?;
    }
    staged::clear_leftover(path);
    set_chosen_mode(settings, path)
}

pub fn touch(path: &Path) -> Result<()> {
    sys::touch(path).doing(|| format!("Could not update the time of {}", path.display()))
}

/// Piece by piece, since fresh memory for a second copy costs more than the comparing.
fn holds(path: &Path, content: &[u8]) -> Result<bool> {
    chunks::holds(&mut sys::open_without_waiting(path)?, content.len() as u64, content)
}

/// In place of saving a file that has nothing to say.
pub fn do_without(path: &Path) -> Result<()> {
    staged::clear_leftover(path);
    // On a read-only disk, even the removal of nothing fails.
    if path.exists() { remove(path).map(drop) } else { Ok(()) }
}

/// False if there was no such file.
pub fn remove(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).doing(|| format!("Could not remove {}", path.display())),
    }
}

/// Makes the directory that a file goes in, with the mode that Puppet gives it.
pub fn make_directory_for(settings: &Settings, path: &Path) -> Result<()> {
    let Some(directory) = path.parent().filter(|directory| !directory.is_dir()) else {
        return Ok(());
    };
    make_directory_for(settings, directory)?;
    let mode = default_mode(settings, directory);
    sys::make_directory(directory, settings.mode_for(directory).unwrap_or(mode))
        .doing(|| format!("Could not make the folder {}", directory.display()))
}

fn default_mode(settings: &Settings, directory: &Path) -> u32 {
    let holds_secrets =
        directory == settings.privatekeydir || directory.starts_with(&settings.client_datadir);
    // Where files inherit their permissions, the directory is all that keeps them private.
    let guards_its_files = files::PERMISSIONS == PermissionModel::AccessLists
        && (directory == settings.rundir
            || directory.starts_with(&settings.vardir)
            || directory.starts_with(&settings.ssldir));
    if holds_secrets || guards_its_files {
        0o750
    } else if directory == settings.ssldir {
        0o771
    } else {
        0o755
    }
}

/// Hands a state file's text to `read`. A damaged file is moved aside, as the Ruby agent does.
fn load(path: &Path, read: impl FnOnce(&str) -> Result<()>) {
    match sys::read_optional(path, SIZE_LIMIT) {
        Ok(None) => {}
        Ok(Some(bytes)) => {
            if let Err(cause) = text::decode(&bytes).and_then(read) {
                let aside = format!("{}.bad", path.display());
                log::warning(format_args!(
                    "{} is damaged ({cause}); starting afresh, and keeping it as {aside}",
                    path.display()
                ));
                let _ = std::fs::rename(path, aside);
            }
        }
        Err(error) => log::warning(error),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_whole_content_counts_as_unchanged() {
        let scratch = crate::state::Scratch::within(&std::env::temp_dir()).unwrap();
        let (path, content) = (scratch.path.join("state"), vec![b'x'; 70_000]);
        let holds = |parts: &[&[u8]]| {
            std::fs::write(&path, parts.concat()).unwrap();
            super::holds(&path, &content).unwrap_or(false)
        };
        assert!(holds(&[&content]));
        assert!(
            !holds(&[&content[1..]]) && !holds(&[&content, b"x"]) && !holds(&[&content[1..], b"y"])
        );
    }
}
