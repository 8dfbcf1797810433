//! Making sure that a new home is whole.
//!
//! useradd and BusyBox's adduser both succeed when the disk fills under their copy of the skeleton,
//! and neither can go on with one that was cut short. So what is missing is copied here. The user
//! may have moved in by then: nothing that they could have written is replaced, and no link in the
//! home is followed.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::base::text::MIB;
use crate::resource::User;
use crate::sys::place::{FileKind, Place, Stat};
use crate::sys::{self, files, wait};
use crate::types::shared::accounts::tools::HomePlan;

const SKELETON_FILE_LIMIT: u64 = 256 * MIB;
const ROOT: u32 = 0;

pub fn complete(user: &User, plan: &HomePlan) -> Result<()> {
    let home = Path::new(&user.home);
    let mut above: Vec<_> = home.ancestors().skip(1).take_while(|it| !it.exists()).collect();
    while let Some(folder) = above.pop() {
        sys::make_directory(folder, 0o755)
            .doing(|| format!("Could not make {}", folder.display()))?;
    }
    let place = Place::of(home)?;
    if !make_folder(&place, plan.mode, user).doing(|| format!("Could not make {}", user.home))? {
        fail!("{} is not a folder", user.home);
    }
    if plan.skeleton.is_dir() { fill(&plan.skeleton, home, 1, user) } else { Ok(()) }
}

/// The tools make things as root, and hand them over afterwards.
fn is_not_handed_over(stat: &Stat, user: &User) -> bool {
    stat.uid == ROOT && user.uid != ROOT
}

/// False if something else is there.
fn make_folder(place: &Place, mode: u32, user: &User) -> io::Result<bool> {
    let is_new = place.stat()?.is_none();
    if is_new {
        place.make_directory(0o700)?;
    }
    let held = place.hold()?;
    let is_folder = held.stat.kind == FileKind::Directory;
    if is_folder && (is_new || is_not_handed_over(&held.stat, user)) {
        held.set_mode(mode)?;
        held.set_owner(Some(user.uid), Some(user.gid))?;
    }
    Ok(is_folder)
}

/// `depth` is that of the entries of `folder` below the home.
fn fill(skeleton: &Path, folder: &Path, depth: usize, user: &User) -> Result<()> {
    let listing = || format!("Could not list {}", skeleton.display());
    for entry in fs::read_dir(skeleton).doing(listing)? {
        wait::check_stop()?;
        let entry = entry.doing(listing)?;
        let (from, to) = (entry.path(), folder.join(entry.file_name()));
        let is_folder = copy(&from, &to, depth, user)
            .doing(|| format!("Could not copy {} to {}", from.display(), to.display()))?;
        if is_folder {
            fill(&from, &to, depth + 1, user)?;
        }
    }
    Ok(())
}

/// True if both are folders.
fn copy(from: &Path, to: &Path, depth: usize, user: &User) -> Result<bool> {
    let Some(original) = files::look(from, false)? else { return Ok(false) };
    let place = Place::beneath(to, depth)?;
    match original.kind {
        FileKind::Directory => return Ok(make_folder(&place, original.mode, user)?),
        FileKind::File => copy_file(from, original.mode, &place, user)?,
        FileKind::Link => {
            if place.stat()?.is_none() {
                place.make_link(&fs::read_link(from)?)?;
            }
            let held = place.hold()?;
            if held.stat.kind == FileKind::Link && is_not_handed_over(&held.stat, user) {
                held.set_owner(Some(user.uid), Some(user.gid))?;
            }
        }
        _ => {}
    }
    Ok(false)
}

fn copy_file(from: &Path, mode: u32, place: &Place, user: &User) -> Result<()> {
    let size = from.metadata()?.len();
    let is_suspect =
        |it: &Stat| it.kind == FileKind::File && (it.size < size || is_not_handed_over(it, user));
    let found = place.stat()?;
    if found.as_ref().is_some_and(|it| !is_suspect(it)) {
        return Ok(());
    }
    let content = sys::read_optional(from, SKELETON_FILE_LIMIT)?.unwrap_or_default();
    if found.is_some() {
        let mut start = Vec::new();
        place.open()?.take(size + 1).read_to_end(&mut start)?;
        if !content.starts_with(&start) {
            return Ok(());
        }
        // The disk may have no room for both.
        place.remove()?;
    }
    let mut staged = place.stage()?;
    staged.file.write_all(&content)?;
    staged.set_owner(Some(user.uid), Some(user.gid))?;
    staged.set_mode(mode)?;
    Ok(staged.commit()?)
}

/// Whether anything at or below a path passes the test. No link is followed.
pub fn has_any(path: &Path, test: &dyn Fn(&Stat) -> bool) -> Result<bool> {
    let mut left = vec![path.to_owned()];
    while let Some(path) = left.pop() {
        wait::check_stop()?;
        let Some(stat) = files::look(&path, false)? else { continue };
        if test(&stat) {
            return Ok(true);
        }
        if stat.kind == FileKind::Directory {
            left.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Scratch;
    use crate::sys::accounts;

    #[test]
    fn what_is_missing_or_cut_short_is_copied_and_the_rest_is_kept() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let at = |name: &str| scratch.path.join(name);
        for folder in ["skel/deep", "skel/linked", "home", "elsewhere"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        for name in ["missing", "short", "edited", "deep/a", "linked/a"] {
            fs::write(at("skel").join(name), "whole").unwrap();
        }
        fs::write(at("home/short"), "wh").unwrap();
        fs::write(at("home/edited"), "own").unwrap();
        Place::of(&at("home/linked")).unwrap().make_link(&at("elsewhere")).unwrap();
        let user = User {
            name: "ann".into(),
            uid: accounts::effective_uid(),
            gid: accounts::effective_gid(),
            home: at("home").display().to_string(),
            comment: String::new(),
            shell: String::new(),
        };
        let plan = HomePlan { parent: "/".into(), skeleton: at("skel"), mode: 0o700 };
        complete(&user, &plan).unwrap();
        let read = |name| fs::read_to_string(at("home").join(name)).unwrap();
        assert_eq!(
            ["missing", "short", "deep/a", "edited"].map(read),
            ["whole", "whole", "whole", "own"]
        );
        assert!(!at("elsewhere/a").exists());
    }
}
