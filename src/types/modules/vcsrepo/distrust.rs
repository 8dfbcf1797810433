//! Keeping git from running the commands of a repository's owner as another user, such as root.
//!
//! This sees what is there before git starts. It cannot stop an owner who acts while git runs.

use std::fs;
use std::path::{Path, PathBuf};

use super::Repository;
use super::git::{Config, Git};
use super::inspect::NO_HOOKS;
use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::Context;
use crate::sys::{accounts, files};

const REMEDY: &str = "set user to the owner, or safe_directory => true to trust the owner";

/// The ends of the settings that name a command, allow a URL to, or include other settings.
const COMMANDS: &str = "command hook .askpass .clean .driver .ext.allow .external .gitproxy \
                        .helper .path .process .program protocol.allow .smudge .textconv \
                        .uploadpack .vcs";

fn names_command(key: &str, value: &str) -> bool {
    match key.rsplit('.').next() {
        Some("update") => value.starts_with('!'),
        Some("helper") if matches!(value, "" | "cache" | "store") => false,
        _ => COMMANDS.split(' ').any(|end| key.ends_with(end)),
    }
}

/// Whether it is there, and belongs to neither root nor this user.
fn is_anothers(path: &Path, uid: u32) -> Result<bool> {
    let found =
        files::look(path, true).doing(|| format!("Could not look at {}", path.display()))?;
    Ok(found.is_some_and(|it| it.uid != 0 && it.uid != uid))
}

/// In git's own directory, and in those of the submodules.
fn refuse_commands(git: &Git, top: PathBuf, uid: u32) -> Result<()> {
    let mut waiting = vec![top];
    while let Some(directory) = waiting.pop() {
        if !directory.join("HEAD").symlink_metadata().is_ok_and(|it| !it.is_dir()) {
            let entries = fs::read_dir(&directory).into_iter().flatten().flatten();
            let inner = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
            waiting.extend(inner.map(|it| it.path()));
            continue;
        }
        if !directory.join("modules").is_symlink() {
            waiting.push(directory.join("modules"));
        }
        for name in ["config", "config.worktree"] {
            let file = directory.join(name);
            if !is_anothers(&file, uid)? {
                continue;
            }
            let file = file.to_string_lossy();
            for (key, value) in Config::read(git, &file)?.0 {
                if names_command(&key, &value) {
                    // The middle of a key may be a URL with a password.
                    let name = key.rsplit('.').next().unwrap_or_default();
                    fail!(
                        "{file} is another user's, and its setting '{name}' can make git run a \
                         command; remove that, or {REMEDY}"
                    );
                }
            }
        }
    }
    Ok(())
}

impl Repository {
    /// Before git runs in a repository that only `owner` makes it accept.
    pub(super) fn distrust_owner(&mut self, cx: &Context) -> Result<()> {
        let uid = match &self.setup.user {
            Some(user) => cx.uid(user)?,
            None => accounts::effective_uid(),
        };
        let directory = PathBuf::from(self.own_file(""));
        if is_anothers(&directory, uid)? {
            self.setup.turn_hooks_off();
        }
        refuse_commands(&self.setup.git(cx, &self.path)?, directory, uid)
    }

    /// Before a checkout, since a site may deploy by a hook.
    pub(super) fn warn_of_hooks(&self, cx: &Context) {
        let has_hook = match self.config.get("core.hookspath") {
            Some(path) => path != NO_HOOKS,
            None => Path::new(&self.own_file("hooks/post-checkout")).exists(),
        };
        if self.setup.has_hooks_off && has_hook && self.skips_hooks != Some(true) {
            cx.log(Level::Warning, format_args!("Another user's hooks are not run; {REMEDY}"));
        }
    }
}
