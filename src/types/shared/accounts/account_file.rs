//! Editing /etc/passwd and its like, for the changes that BusyBox has no tool for.
//!
//! A file is replaced in one step, under the lock that BusyBox itself takes. Fields that are not
//! changed keep their bytes.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::base::error::{Doing, Result, fail};
use crate::sys::{staged, wait};

/// A lock is held for the time of one write, so one as old as this was left by a crash.
const STALE_AFTER: Duration = Duration::from_secs(10);
const LOCK_DEADLINE: Duration = Duration::from_secs(20);
const LOCK_PAUSE: Duration = Duration::from_millis(100);

/// One line. Its fields are bytes, so that those left alone stay as they are.
pub struct Record(Vec<Vec<u8>>);

impl Record {
    pub fn has(&self, field: usize, text: &str) -> bool {
        self.0.get(field).is_some_and(|bytes| bytes == text.as_bytes())
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.has(0, name)
    }

    pub fn set(&mut self, field: usize, bytes: impl Into<Vec<u8>>) {
        self.0.resize(self.0.len().max(field + 1), Vec::new());
        self.0[field] = bytes.into();
    }

    /// Puts a name in a field that is a list, or takes it out.
    pub fn set_listed(&mut self, field: usize, name: &str, is_listed: bool) {
        let list = self.0.get(field).map_or(&[][..], Vec::as_slice);
        let mut names: Vec<&[u8]> =
            list.split(|byte| *byte == b',').filter(|name| !name.is_empty()).collect();
        if names.contains(&name.as_bytes()) != is_listed {
            names.retain(|other| *other != name.as_bytes());
            names.extend(is_listed.then_some(name.as_bytes()));
            self.set(field, names.join(&b','));
        }
    }
}

fn edited(content: &[u8], change: &mut dyn FnMut(&mut Record)) -> Vec<u8> {
    let mut result = Vec::with_capacity(content.len());
    for line in content.split_inclusive(|byte| *byte == b'\n') {
        let body = line.strip_suffix(b"\n").unwrap_or(line);
        let body = body.strip_suffix(b"\r").unwrap_or(body);
        let mut record = Record(body.split(|byte| *byte == b':').map(Vec::from).collect());
        if record.0.len() > 1 && !body.starts_with(b"#") {
            change(&mut record);
        }
        result.extend(record.0.join(&b':'));
        result.extend(&line[body.len()..]);
    }
    result
}

/// BusyBox's lock, which is a file named as the real one with `+` added.
struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> Result<Self> {
        let mut path = fs::canonicalize(file)?.into_os_string();
        path.push("+");
        let deadline = wait::after(LOCK_DEADLINE);
        loop {
            match fs::File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => return Ok(made.map(|_| Self(path.into()))?),
            }
            let age = fs::symlink_metadata(&path)
                .and_then(|lock| lock.modified())
                .ok()
                // The clock may have been set back since.
                .map(|at| at.elapsed().unwrap_or_else(|ahead| ahead.duration()));
            if wait::has_passed(deadline) {
                fail!(
                    "{} stays in the way; remove it if no other program is changing accounts",
                    path.display()
                );
            } else if age.is_some_and(|age| age > STALE_AFTER) {
                fs::remove_file(&path)?;
            } else {
                wait::sleep(LOCK_PAUSE)?;
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Offers each record to `change`, and replaces the file if any differs. A file that does not exist
/// has no records.
pub fn edit(path: &str, change: &mut dyn FnMut(&mut Record)) -> Result<()> {
    let path = Path::new(path);
    if !fs::exists(path).doing(|| format!("Could not read {}", path.display()))? {
        return Ok(());
    }
    let _lock = Lock::take(path).doing(|| format!("Could not lock {}", path.display()))?;
    staged::edit(path, 0o600, &mut |old| {
        let old = old.unwrap_or_default();
        let new = edited(old, change);
        Ok((new != old).then_some(new))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;

    const GROUPS: &[u8] = b"# a:b\nwheel:x:10:root,ann\r\n\ncaf\xe9:x:11:anna\nshort:x:12";

    #[test]
    fn only_the_changed_field_changes() {
        let moved =
            edited(GROUPS, &mut |record| record.set_listed(3, "ann", record.is_named("short")));
        assert_eq!(moved, b"# a:b\nwheel:x:10:root\r\n\ncaf\xe9:x:11:anna\nshort:x:12:ann");
    }

    #[test]
    fn any_file_survives_an_edit_that_changes_nothing() {
        chance::fuzz(&[GROUPS], |content| {
            assert_eq!(
                edited(content, &mut |record| record.set_listed(3, "nobody-at-all", false)),
                content
            );
        });
    }
}
