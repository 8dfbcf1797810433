//! `opkg`, for OpenWrt and Yocto.
//!
//! It cannot choose a version. The lists of the feeds are fetched before an install only if there
//! are none.

use std::rc::Rc;

use super::database::{Database, Entry, Found};
use super::job::Job;
use super::provider::{Provider, Tool};
use crate::base::error::{ErrorKind, Result};
use crate::process::Command;

pub static OPKG: Provider = Provider {
    name: "opkg",
    tool: &Opkg,
    programs: &["opkg"],
    attributes: &[],
    can_purge: false,
    takes_versions: false,
};

/// OpenWrt's, which is gone after each boot, and Yocto's.
const LIST_DIRECTORIES: [&str; 2] = ["/var/opkg-lists", "/var/lib/opkg/lists"];

struct Opkg;

fn install(job: &Job, flag: &str) -> Result<()> {
    let has_lists = |directory: &&str| {
        std::fs::read_dir(directory).is_ok_and(|mut lists| lists.next().is_some())
    };
    if !LIST_DIRECTORIES.iter().any(has_lists) {
        // It fails if any one feed is down, and the package may be in another or in a file.
        match job.change(Command::new("opkg").arg("update")) {
            Err(cause) if cause.kind() == ErrorKind::Stopped => return Err(cause),
            Err(cause) => job.warn(cause),
            Ok(_) => {}
        }
    }
    job.change(Command::new("opkg").args([
        flag,
        "install",
        job.spec.source.as_ref().unwrap_or(&job.spec.name),
    ]))
    .map(drop)
}

impl Tool for Opkg {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        job.listing(Command::new("opkg").arg("list-installed"), |text| parse(text, 0))
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        let update = job
            .listing(Command::new("opkg").arg("list-upgradable"), |text| parse(text, 1))?
            .find(&found.name);
        Ok(Some(update.as_ref().unwrap_or(found).version().to_owned()))
    }

    fn install(&self, job: &Job, _: &Found) -> Result<()> {
        install(job, "--force-overwrite")
    }

    fn reinstall(&self, job: &Job, _: &Found) -> Result<()> {
        install(job, "--force-reinstall")
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        job.change(Command::new("opkg").args(["remove", &found.name])).map(drop)
    }
}

/// Rows of `NAME - VERSION - …`. `column` counts from the one after the name.
fn parse(text: &str, column: usize) -> Database {
    let entry = |line: &str| {
        let mut columns = line.split(" - ");
        Some(Entry::installed(
            columns.next().filter(|name| !name.contains(' '))?,
            columns.nth(column)?,
        ))
    };
    Database::new(text.lines().filter_map(entry).collect())
}

#[cfg(test)]
mod tests {
    use super::super::database::summary;
    use super::*;
    use crate::base::chance;

    const ROWS: &str = "base-files - 1-r2 - 2-r1\n a description - wrapped - on\nzlib - 1.3\n";

    #[test]
    fn either_version_is_read() {
        assert_eq!(summary(&parse(ROWS, 0)), ["base-files 1-r2", "zlib 1.3"]);
        assert_eq!(summary(&parse(ROWS, 1)), ["base-files 2-r1"]);
    }

    #[test]
    fn no_listing_panics() {
        chance::fuzz_text(&[ROWS], |text| drop(parse(text, 1)));
    }
}
