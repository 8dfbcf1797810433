//! Making, replacing and removing.

use std::io;
use std::path::Path;

use super::mode::SETGID;
use super::observe::{Seen, kind_name};
use super::parse::Force;
use super::{Ensure, File};
use crate::base::error::{Doing, Result, error, fail};
use crate::log::Level;
use crate::process::Command;
use crate::resource::Context;
use crate::sys::IS_WINDOWS;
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
                for _ in 0..=usize::from(is_ensure && ensure != Ensure::Absent) {
                    cx.log(Level::Notice, "Not removing directory; use 'force' to override");
                }
                return if ensure == Ensure::Absent {
                    Ok(())
                } else {
                    Err(error!("it is a directory"))
                };
            }
            _ => {}
        }
        match ensure {
            Ensure::Absent => self.clear(cx, place, old, true),
            Ensure::Present | Ensure::File => self.write(cx, seen, place, old),
            Ensure::Directory => {
                self.clear(cx, place, old, true)?;
                place.make_directory(if seen.access.mode.is_some() { 0o700 } else { 0o777 })?;
                self.finish(seen, place)
            }
            Ensure::Link => {
                let Some(target) = &self.target else {
                    fail!("Cannot create a symlink without a target")
                };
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
        // The backup may have moved it.
        Ok(removed
            .or_else(|error| if matches!(place.stat(), Ok(None)) { Ok(()) } else { Err(error) })?)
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
        let elsewhere = options.staging_location.as_ref().map(|directory| {
            Place::of(&directory.join("staged"))
                .doing(|| format!("Could not use staging_location {}", directory.display()))
        });
        let elsewhere = elsewhere.transpose()?;
        let mut staged = place.stage_beside(elsewhere.as_ref().unwrap_or(place))?;
        // There it is not born private.
        if IS_WINDOWS {
            self.dress(seen, &staged, place, old)?;
        }
        let mut validation = None;
        if let Some(content) = &seen.content {
            self.write_content(cx, content, &mut staged.file)?;
            validation = options.validation.as_ref();
        }
        if validation.is_some() {
            staged.seal()?;
        }
        if !IS_WINDOWS {
            self.dress(seen, &staged, place, old)?;
        }
        if let Some((line, placeholder)) = validation {
            let path =
                staged.plain_path(options.staging_location.as_deref().unwrap_or(self.directory()));
            // A validator quotes the lines that it dislikes.
            let sensitive =
                super::content::is_sensitive(cx) || cx.declaration.is_sensitive("validate_cmd");
            Command::line(&line.replace(placeholder, &path))
                .combined()
                .sensitive(sensitive)
                .check()?;
        }
        self.clear(cx, place, old, false)?;
        staged.commit()?;
        seen.access.require_known()
    }

    /// Gives new content the owner, mode and label that are wanted, or else those of the file that
    /// it replaces.
    fn dress(
        &self,
        seen: &Seen,
        staged: &Staged,
        place: &Place,
        old: Option<FileKind>,
    ) -> Result<()> {
        let behind = (self.follows() && old == Some(FileKind::Link))
            .then(|| self.place_behind_links())
            .transpose()?;
        let model = behind.as_ref().unwrap_or(place);
        let old: Option<Stat> = model.stat()?.filter(|stat| stat.kind == FileKind::File);
        let (uid, gid) = seen.access.known_ids();
        let (uid, gid) = (uid.or(old.map(|old| old.uid)), gid.or(old.map(|old| old.gid)));
        staged.set_owner(uid, gid).doing(|| "Failed to set its owner and group")?;
        // As with chown, one owner's setuid bit does not pass to the next.
        let kept = |old: Stat| {
            if (uid, gid) == (Some(old.uid), Some(old.gid)) { old.mode } else { old.mode & 0o1777 }
        };
        match old.map(|_| model.open()) {
            Some(old) if IS_WINDOWS => old
                .and_then(|old| staged.keep_label(&old))
                .doing(|| "Failed to keep its access list")?,
            Some(Ok(old)) => {
                staged.keep_label(&old).doing(|| "Failed to keep its SELinux label")?
            }
            _ => {}
        }
        if !IS_WINDOWS || seen.access.mode.is_some() {
            staged.set_mode(seen.access.bits(old.map_or(NEW_FILE, kept), false))?;
        }
        let new_kind = old.is_none().then_some(FileKind::File);
        self.options
            .label
            .apply(&self.path, new_kind, &|| staged.label(), &|label| staged.set_label(label))
    }
}
