//! What the kernel has mounted. It knows each mount by its real path, and a manifest need not.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::fstab::FSTAB;
use crate::base::error::{Result, error};
use crate::base::text::{self, MIB};
use crate::facts::is_local_filesystem;
use crate::resource::{Cache, Context, Parsed};
use crate::sys;
use crate::types::shared::records::Table;

const LIST: &str = "/proc/self/mounts";
const MOUNTED: Cache<Mounted> = Cache::named("what is mounted");
/// As in the kernel.
const LINK_LIMIT: u32 = 40;

pub struct Mounted(Table);

impl Parsed for Mounted {
    fn is_of(&self, content: &[u8]) -> bool {
        text::is_same(self.0.bytes(), content)
    }
}

impl Mounted {
    pub fn now(cx: &Context) -> Result<Rc<Self>> {
        let read = || {
            sys::read_optional(Path::new(LIST), 256 * MIB)?.ok_or_else(|| {
                error!("Could not tell what is mounted: {LIST} is missing; mount /proc")
            })
        };
        // A new mount is listed last.
        let parse = |list: Vec<u8>, former: Option<Self>| match former {
            Some(Self(mut table)) if list.starts_with(table.bytes()) => {
                table.append(&list[table.bytes().len()..]);
                Ok(Self(table))
            }
            _ => Ok(Self(Table::parse(&FSTAB.format, &list))),
        };
        cx.host.caches.from_content(&MOUNTED, "", read, parse)
    }

    /// The list is read again only if the kernel does not confirm what it last said of this path.
    pub fn has(cx: &Context, point: &str) -> Result<bool> {
        let confirmed = cx.host.caches.last_known(&MOUNTED, "").and_then(|it| it.confirm(point));
        match confirmed {
            Some(is_mounted) => Ok(is_mounted),
            None => Ok(Self::now(cx)?.at(point).is_some()),
        }
    }

    fn confirm(&self, point: &str) -> Option<bool> {
        let path = Path::new(point);
        let listed = |path: &Path| self.0.record(self.0.find(path.to_str()?)?);
        let is_local = |kind: String| is_local_filesystem(&kind);
        let mut above = path.ancestors().skip(1).filter_map(listed);
        if !path.is_absolute() || !above.all(|it| it.text("fstype").is_some_and(is_local)) {
            return None;
        }
        sys::kernel::is_mount_point(path).filter(|it| *it == listed(path).is_some())
    }

    /// Each once.
    pub fn points(&self) -> impl Iterator<Item = &str> {
        let tops = self.0.records().filter(|(at, record)| self.0.find(&record.name) == Some(*at));
        tops.map(|(_, record)| record.name.as_str())
    }

    /// The kernel's name for the mount at this path, if there is one.
    pub fn at(&self, point: &str) -> Option<String> {
        if self.0.find(point).is_some() {
            return Some(point.to_owned());
        }
        // Such as the `none` of swap.
        if !point.starts_with('/') {
            return None;
        }
        let real = self.follow(PathBuf::new(), Path::new(point), &mut 0)?;
        real.into_os_string().into_string().ok().filter(|real| self.0.find(real).is_some())
    }

    /// Where `path` leads from `real`. It never looks at a mount point itself, whose server may be
    /// dead.
    fn follow(&self, mut real: PathBuf, path: &Path, links: &mut u32) -> Option<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                Component::Normal(name) => {
                    let next = real.join(name);
                    let is_point = next.to_str().is_some_and(|next| self.0.find(next).is_some());
                    real = match (!is_point).then(|| fs::read_link(&next).ok()).flatten() {
                        Some(_) if *links == LINK_LIMIT => return None,
                        Some(target) => {
                            *links += 1;
                            self.follow(real, &target, links)?
                        }
                        None => next,
                    };
                }
                root => real.push(root),
            }
        }
        Some(real)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::state::Scratch;

    #[test]
    fn a_mount_is_found_however_its_path_is_spelled() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let top = scratch.path.canonicalize().unwrap();
        fs::create_dir_all(top.join("deep/real/m")).unwrap();
        symlink("deep/real", top.join("link")).unwrap();
        symlink(top.join("link/m/"), top.join("last")).unwrap();
        symlink("loop", top.join("loop")).unwrap();
        let point = format!("{}/deep/real/m", top.display());
        let list = format!("tmpfs {point} tmpfs rw 0 0\n");
        let mounted = Mounted(Table::parse(&FSTAB.format, list.as_bytes()));
        let at = |path: &str| mounted.at(&format!("{}/{path}", top.display()));
        for path in ["deep/real/m", "link/m", "last", "link//./m/", "link/../real/m", "last/../m"] {
            assert_eq!(at(path).as_ref(), Some(&point), "{path}");
        }
        for path in ["link", "link/m/missing", "missing/m", "link/../link/m", "loop"] {
            assert_eq!(at(path), None, "{path}");
        }
    }
}
