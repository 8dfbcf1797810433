//! Making, replacing and removing.
//!
//! What was observed only says that a change is due: each one looks again, through a [`Place`]. New
//! content is staged, dressed and validated before the old is backed up and renamed over, so a
//! failure at any step leaves the old file whole.

use std::io;
use std::path::Path;

use super::mode::SETGID;
use super::observe::{Seen, kind_name};
use super::parse::{Force, Validation, refuse_odd_target};
use super::{Ensure, File};
use crate::base::error::{Doing, Result, error, fail};
use crate::log::Level;
use crate::process::Command;
use crate::resource::Context;
use crate::sys::files::{self, PermissionModel};
use crate::sys::place::{FileKind, Place, Stat};
use crate::sys::staged::Staged;

const NEW_FILE: u32 = 0o644;
const NEW_DIRECTORY: u32 = 0o755;

impl File {
    /// Within a tree whose links are managed, no link leads anywhere, so a listing cannot reach
    /// outside.
    fn place(&self) -> io::Result<Place> {
        Place::beneath(&self.path, if self.options.follow { 0 } else { self.depth })
    }

    pub(super) fn place_behind_links(&self) -> io::Result<Place> {
        if self.follows() { Place::behind_links(&self.path) } else { self.place() }
    }

    fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(super) fn change(&mut self, cx: &Context, seen: &Seen, property: &str) -> Result<()> {
        let ensure = match property {
            "ensure" => self.ensure.unwrap_or(Ensure::Present),
            "content" | "checksum_value" => Ensure::File,
            "target" => Ensure::Link,
            _ => {
                return self
                    .adjust(seen, property)
                    .doing(|| format!("Could not change {}", self.path.display()));
            }
        };
        let done = match self.place() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(error!("parent directory {} does not exist", self.directory().display()))
            }
            Err(error) => Err(error.into()),
            Ok(place) => self.turn_into(cx, seen, &place, ensure, property == "ensure"),
        };
        let verb = match ensure {
            Ensure::Absent => "remove",
            _ if seen.stat.is_none() => "create",
            _ => "replace",
        };
        done.doing(|| format!("Could not {verb} {}", self.path.display()))
    }

    fn adjust(&self, seen: &Seen, property: &str) -> Result<()> {
        let place = self.place_behind_links()?;
        let (held, access) = (place.hold()?, &seen.access);
        match property {
            "owner" => access.set_ids(&held, access.owner.id()?, None),
            "group" => access.set_ids(&held, None, access.group.id()?),
            "mode" => access.set_mode(&held, held.stat.mode),
            _ => self
                .options
                .label
                .apply(&self.path, None, &|| held.label(), &|label| held.set_label(label)),
        }
    }

    fn turn_into(
        &mut self,
        cx: &Context,
        seen: &Seen,
        place: &Place,
        ensure: Ensure,
        is_ensure: bool,
    ) -> Result<()> {
        let old = place.stat()?.map(|stat| stat.kind);
        match old {
            Some(kind @ (FileKind::BlockDevice | FileKind::CharacterDevice)) => {
                fail!("Could not remove files of type {}", kind_name(kind))
            }
            Some(FileKind::Link) if ensure == Ensure::Directory && seen.stat.is_none() => {
                fail!("it is a link that leads nowhere, and links is follow")
            }
            Some(FileKind::Directory) if ensure == Ensure::Directory => {
                return self.finish(seen, place);
            }
            Some(FileKind::Directory) if self.options.force == Force::No => {
                // Ruby says it at each of its attempts, and counts a directory that it leaves as
                // removed.
                let attempts = if is_ensure && ensure != Ensure::Absent { 2 } else { 1 };
                for _ in 0..attempts {
                    cx.log(Level::Notice, "Not removing directory; use 'force' to override");
                }
                if ensure != Ensure::Absent {
                    fail!("it is a directory");
                }
                return Ok(());
            }
            _ => {}
        }
        match ensure {
            Ensure::Absent => self.clear(cx, place, old, true),
            Ensure::Present | Ensure::File => self.write(cx, seen, place, old),
            Ensure::Directory => {
                self.clear(cx, place, old, true)?;
                let mode = if seen.access.mode.is_some() { 0o700 } else { 0o777 };
                // Another process may have made it meanwhile, which is as good.
                if let Err(cause) = place.make_directory(mode)
                    && !matches!(place.stat(), Ok(Some(stat)) if stat.kind == FileKind::Directory)
                {
                    return Err(cause.into());
                }
                self.finish(seen, place)
            }
            Ensure::Link => {
                let Some(target) = &self.target else {
                    fail!("Cannot create a symlink without a target")
                };
                refuse_odd_target(cx.declaration)?;
                self.clear(cx, place, old, false)?;
                place.make_link(target)?;
                self.finish(seen, place)
            }
        }
    }

    /// Backs up what is there, and removes it. All but a directory can stay until a rename replaces
    /// it.
    fn clear(
        &self,
        cx: &Context,
        place: &Place,
        old: Option<FileKind>,
        must_go: bool,
    ) -> Result<()> {
        let Some(kind) = old else { return Ok(()) };
        self.back_up(cx, place, kind).doing(|| "Could not back it up")?;
        let removed = match kind {
            FileKind::Directory if self.options.force == Force::OnlyIfEmpty => {
                place.remove_empty_directory()
            }
            FileKind::Directory => place.remove_tree(),
            _ if must_go => place.remove(),
            _ => Ok(()),
        };
        match removed {
            // The backup may have moved it.
            Err(_) if matches!(place.stat(), Ok(None)) => Ok(()),
            removed => Ok(removed?),
        }
    }

    /// Gives a new directory or link its owner, mode and label.
    fn finish(&self, seen: &Seen, place: &Place) -> Result<()> {
        let held = place.hold()?;
        if !matches!(held.stat.kind, FileKind::Directory | FileKind::Link) {
            fail!("it was replaced meanwhile");
        }
        let (uid, gid) = seen.access.known_ids();
        seen.access.set_ids(&held, uid, gid)?;
        seen.access.set_mode(&held, NEW_DIRECTORY | held.stat.mode & SETGID)?;
        self.options.label.apply(&self.path, Some(held.stat.kind), &|| held.label(), &|label| {
            held.set_label(label)
        })?;
        seen.access.require_known()
    }

    fn write(
        &mut self,
        cx: &Context,
        seen: &Seen,
        place: &Place,
        old: Option<FileKind>,
    ) -> Result<()> {
        let options = self.options.clone();
        let elsewhere = match &options.staging_location {
            Some(directory) => Some(
                Place::of(&directory.join("staged"))
                    .doing(|| format!("Could not use staging_location {}", directory.display()))?,
            ),
            None => None,
        };
        let mut staged = place.stage_beside(elsewhere.as_ref().unwrap_or(place))?;
        if !files::STAGES_PRIVATELY {
            self.dress(cx, seen, &staged, place, old)?;
        }
        let mut validation = None;
        if let Some(content) = &seen.content {
            self.write_content(cx, content, &mut staged.file)?;
            validation = options.validation.as_deref();
        }
        if validation.is_some() {
            staged.seal()?;
        }
        if files::STAGES_PRIVATELY {
            self.dress(cx, seen, &staged, place, old)?;
        }
        if let Some(Validation { command, placeholder }) = validation {
            let path =
                staged.plain_path(options.staging_location.as_deref().unwrap_or(self.directory()));
            // A validator quotes the lines that it dislikes.
            let sensitive =
                super::content::is_sensitive(cx) || cx.declaration.is_sensitive("validate_cmd");
            Command::line(&command.replace(placeholder, &path))
                .combined()
                .sensitive(sensitive)
                .check()?;
        }
        self.clear(cx, place, old, false)?;
        let written = Stat::of(&staged.file).ok();
        staged.commit()?;
        seen.written.set(written);
        seen.access.require_known()
    }

    /// Gives new content the owner, mode and label that are wanted, or else those of the file that
    /// it replaces, whose access list and extended attributes it gets too.
    fn dress(
        &self,
        cx: &Context,
        seen: &Seen,
        staged: &Staged,
        place: &Place,
        old: Option<FileKind>,
    ) -> Result<()> {
        let is_followed_link = self.follows() && old == Some(FileKind::Link);
        let model = if is_followed_link { &self.place_behind_links()? } else { place };
        let old = model.stat()?.filter(|stat| stat.kind == FileKind::File);
        let (uid, gid) = seen.access.known_ids();
        let (uid, gid) = (uid.or(old.map(|old| old.uid)), gid.or(old.map(|old| old.gid)));
        staged.set_owner(uid, gid).doing(|| "Failed to set its owner and group")?;
        if old.is_some() {
            for name in staged.inherit_from(model.open())? {
                cx.log(Level::Warning, format_args!("Not allowed to keep its attribute {name}"));
            }
        }
        if files::PERMISSIONS == PermissionModel::Modes || seen.access.mode.is_some() {
            let start = match old {
                None => NEW_FILE,
                Some(old) if (uid, gid) == (Some(old.uid), Some(old.gid)) => old.mode,
                // As with chown, one owner's setuid bit does not pass to the next.
                Some(old) => old.mode & 0o1777,
            };
            staged.set_mode(seen.access.bits(start, false))?;
        }
        let new_kind = if old.is_none() { Some(FileKind::File) } else { None };
        self.options
            .label
            .apply(&self.path, new_kind, &|| staged.label(), &|label| staged.set_label(label))
    }
}
