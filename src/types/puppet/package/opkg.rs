//! `opkg`, for OpenWrt and Yocto.
//!
//! It cannot choose a version. The lists of the feeds are fetched, for an install or for `latest`,
//! only if there are none.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{env, fs};

use super::batch::Order;
use super::database::{Database, Entry, Found};
use super::job::{Job, database_files, entries_of};
use super::provider::{Provider, Tool};
use super::secrets;
use super::spec::Spec;
use crate::base::error::Result;
use crate::base::text::MIB;
use crate::process::Command;
use crate::resource::Cache;
use crate::sys;

pub static OPKG: Provider = Provider {
    name: "opkg",
    tool: &Opkg,
    programs: &["opkg"],
    attributes: &[],
    can_purge: false,
    takes_versions: false,
};

const SETTINGS: &str = "/etc/opkg.conf";
const MORE_SETTINGS: &str = "/etc/opkg";
/// OpenWrt's usual one, which is gone after each boot, and the defaults of its opkg and Yocto's.
const LIST_DIRECTORIES: [&str; 3] =
    ["/var/opkg-lists", "/usr/lib/opkg/lists", "/var/lib/opkg/lists"];
const STATUS_FILES: [&str; 2] = ["/usr/lib/opkg/status", "/var/lib/opkg/status"];
/// Either sends opkg to other files.
const RELOCATIONS: [&str; 2] = ["OFFLINE_ROOT", "OPKG_CONF_DIR"];

const LISTS_SEEN_TO: Cache<()> = Cache::named("opkg's lists");
const UNCONFIGURED: Cache<Vec<String>> = Cache::named("opkg's unconfigured packages");

struct Opkg;

fn read(path: &Path) -> Result<String> {
    let content = sys::read_optional(path, 256 * MIB)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&content).into_owned())
}

/// From `lists_dir ext PATH` or `option lists_dir PATH`.
fn parse_list_directory(settings: &str) -> Option<&str> {
    settings.lines().rev().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["lists_dir", _, path] | ["option", "lists_dir", path] => Some(path.trim_matches('"')),
        _ => None,
    })
}

fn read_settings() -> Result<String> {
    let more = fs::read_dir(MORE_SETTINGS).into_iter().flatten().flatten().map(|it| it.path());
    let mut files: Vec<PathBuf> =
        more.filter(|path| path.extension().is_some_and(|it| it == "conf")).collect();
    files.sort();
    let mut settings = read(Path::new(SETTINGS))?;
    for file in files {
        settings = settings + "\n" + &read(&file)?;
    }
    Ok(settings)
}

/// The status files that the settings may lead to, or none if they name another place.
fn parse_status_files(settings: &str) -> Vec<PathBuf> {
    let mut roots = vec!["/"];
    for line in settings.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["dest", _, root] | ["option", "overlay_root", root] => roots.push(root),
            ["option", "offline_root", ..] => return Vec::new(),
            ["option", "status_file", path] if !STATUS_FILES.contains(&path) => return Vec::new(),
            _ => {}
        }
    }
    let below = |root| STATUS_FILES.map(|file| PathBuf::from(format!("{root}{file}")));
    roots.into_iter().flat_map(below).collect()
}

fn files_behind_listing() -> Vec<PathBuf> {
    let usual = STATUS_FILES.into_iter().find(|path| Path::new(path).exists());
    let own = usual.map(|status| database_files("opkg", &[status])).unwrap_or_default();
    let statuses = read_settings().map(|it| parse_status_files(&it)).unwrap_or_default();
    if own.is_empty()
        || statuses.is_empty()
        || RELOCATIONS.iter().any(|it| env::var_os(it).is_some())
    {
        return Vec::new();
    }
    [own, statuses, entries_of(&[SETTINGS, MORE_SETTINGS])].concat()
}

fn has_lists() -> Result<bool> {
    let settings = read_settings()?;
    let has_files = |directory| fs::read_dir(directory).is_ok_and(|mut it| it.next().is_some());
    Ok(match parse_list_directory(&settings) {
        Some(directory) => has_files(directory),
        None => LIST_DIRECTORIES.into_iter().any(has_files),
    })
}

fn fetch_missing_lists(job: &Job) -> Result<()> {
    let key = if job.cx.noop { "noop" } else { "" };
    let fetch = || {
        if has_lists()? {
            return Ok(());
        }
        if job.cx.noop {
            job.warn("opkg has no lists and noop fetches none, so no upgrade can be seen");
            return Ok(());
        }
        let command = Command::new("opkg").arg("update").combined().must_finish();
        let output = job.run(&command)?;
        // It fails if any one feed is down, and the package may be in another or in a file.
        if !output.succeeded() {
            job.warn(job.failure(command, &output));
        }
        job.cx.host.caches.host_may_have_changed();
        Ok(())
    };
    job.cx.host.caches.until_change(&LISTS_SEEN_TO, key, fetch).map(drop)
}

fn install(job: &Job, flag: &str) -> Result<()> {
    fetch_missing_lists(job)?;
    let target = match &job.spec.source {
        Some(source) => secrets::source(job, source, "ipk")?,
        None => job.spec.name.clone(),
    };
    job.change(Command::new("opkg").args([flag, "install", &target])).map(drop)
}

impl Tool for Opkg {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        let command = Command::new("opkg").arg("list-installed");
        job.listing_from(files_behind_listing, command, |text| parse(text, 0))
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        fetch_missing_lists(job)?;
        let update = job
            .listing(Command::new("opkg").arg("list-upgradable"), |text| parse(text, 1))?
            .find(&found.name);
        Ok(Some(update.as_ref().unwrap_or(found).version().to_owned()))
    }

    /// `list-installed` has those too that are only unpacked.
    fn is_unfinished(&self, job: &Job, found: &Found) -> Result<bool> {
        if !found.is_installed() || job.spec.ensure.is_removal() {
            return Ok(false);
        }
        let unconfigured =
            job.cx.host.caches.from_files(&UNCONFIGURED, "", files_behind_listing, || {
                let status = STATUS_FILES.iter().map(Path::new).find(|path| path.exists());
                Ok(parse_unconfigured(&status.map(read).transpose()?.unwrap_or_default()))
            })?;
        Ok(unconfigured.contains(&found.name))
    }

    fn finish(&self, job: &Job, found: &Found) -> Result<bool> {
        let is_unfinished = self.is_unfinished(job, found)?;
        if is_unfinished {
            job.change(Command::new("opkg").args(["configure", &found.name]))?;
        }
        Ok(is_unfinished)
    }

    fn install(&self, job: &Job, _: &Found) -> Result<()> {
        install(job, "--force-overwrite")
    }

    fn order(&self, spec: &Spec) -> Option<Order> {
        Some(Order { flags: &["--force-overwrite"], target: spec.name.clone() })
    }

    fn install_all(&self, job: &Job, flags: &[&str], targets: &[String]) -> Result<()> {
        fetch_missing_lists(job)?;
        job.change(Command::new("opkg").args(flags).arg("install").args(targets)).map(drop)
    }

    fn reinstall(&self, job: &Job, _: &Found) -> Result<()> {
        install(job, "--force-reinstall")
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        job.change(Command::new("opkg").args(["remove", &found.name])).map(drop)
    }
}

fn parse_unconfigured(status: &str) -> Vec<String> {
    let mut name = "";
    let mut unconfigured = Vec::new();
    for line in status.lines() {
        name = line.strip_prefix("Package: ").unwrap_or(name);
        if line.starts_with("Status: ") && line.ends_with(" unpacked") {
            unconfigured.push(name.to_owned());
        }
    }
    unconfigured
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
    fn a_package_that_is_only_unpacked_is_unconfigured() {
        let status = "Package: a\nStatus: install user unpacked\n\n\
                      Package: b\nStatus: install ok installed\n";
        assert_eq!(parse_unconfigured(status), ["a"]);
    }

    #[test]
    fn the_last_setting_says_where_the_lists_are() {
        assert_eq!(parse_list_directory("dest root /\nlists_dir ext /a\n"), Some("/a"));
        assert_eq!(parse_list_directory("lists_dir ext /a\noption lists_dir /b"), Some("/b"));
        assert_eq!(parse_list_directory("#lists_dir ext /a"), None);
    }

    #[test]
    fn each_destination_has_its_status_and_another_root_has_none_that_is_known() {
        let files = parse_status_files("dest root /\ndest ram /tmp\n");
        assert!(files.contains(&"/tmp/usr/lib/opkg/status".into()));
        assert!(parse_status_files("option status_file /data/status").is_empty());
        assert!(parse_status_files("option offline_root /mnt").is_empty());
    }

    #[test]
    fn no_listing_panics() {
        chance::fuzz_text(&[ROWS], |text| drop(parse(text, 1)));
    }
}
