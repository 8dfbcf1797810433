//! `dpkg`, whose database apt shares.
//!
//! Its list is read again only when the files of that database have changed. A hold is lifted for
//! an install, and put back if the install fails.

use std::path::PathBuf;
use std::rc::Rc;
use std::{env, fs};

use super::database::{Database, Entry, Found, State, Step};
use super::job::{Job, database_files};
use super::provider::{Provider, Tool};
use super::spec::{Ensure, Mark};
use super::{recovery, secrets};
use crate::base::error::{Result, fail};
use crate::process::Command;

pub static DPKG: Provider = Provider {
    name: "dpkg",
    tool: &Dpkg,
    programs: &["dpkg", "dpkg-query"],
    attributes: &["mark"],
    can_purge: true,
    takes_versions: false,
};

const FORMAT: &str = r"${Status}\t${Package}\t${Architecture}\t${Version}\t${Provides}\n";

/// The changes that are not yet in the file of every package's state.
const JOURNAL: &str = "/var/lib/dpkg/updates";
const DATABASE: [&str; 2] = ["/var/lib/dpkg/status", JOURNAL];
/// Either sends dpkg to another database.
const RELOCATIONS: [&str; 2] = ["DPKG_ADMINDIR", "DPKG_ROOT"];

pub struct Dpkg;

pub fn files_behind_listing() -> Vec<PathBuf> {
    if RELOCATIONS.iter().any(|name| env::var_os(name).is_some()) {
        return Vec::new();
    }
    database_files("dpkg-query", &DATABASE)
}

/// A command under which no package's script asks a question.
pub fn unattended(program: &str) -> Command {
    Command::new(program)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .env("APT_LISTBUGS_FRONTEND", "none")
        .env("APT_LISTCHANGES_FRONTEND", "none")
}

pub fn config_files_flag(replaces: bool) -> &'static str {
    if replaces { "--force-confnew" } else { "--force-confold" }
}

/// Whether the system's dpkg is at work or was interrupted, which is when its journal has numbered
/// files.
pub fn has_journal() -> bool {
    let is_numbered =
        |entry: fs::DirEntry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit);
    !files_behind_listing().is_empty()
        && fs::read_dir(JOURNAL).into_iter().flatten().flatten().any(is_numbered)
}

pub fn selection(found: &Found, mark: Mark) -> Command {
    let word = if mark == Mark::Hold { "hold" } else { "install" };
    Command::new("dpkg").arg("--set-selections").input(format!("{} {word}\n", found.name))
}

/// Runs an install with any hold lifted, and then holds the package if it should be held.
pub fn install_unheld(job: &Job, found: &Found, command: Command, keeps_hold: bool) -> Result<()> {
    if found.is_held {
        recovery::lift_hold(job, found)?;
    }
    let installed = recovery::change(job, command);
    let should_hold =
        job.spec.mark == Some(Mark::Hold) || (found.is_held && (keeps_hold || installed.is_err()));
    let held = if should_hold { hold(job) } else { Ok(()) };
    if found.is_held && held.is_ok() {
        recovery::settle_hold(job);
    }
    installed.and(held)
}

/// The package is looked for again, since a virtual name stands for a real one only once installed.
fn hold(job: &Job) -> Result<()> {
    match Dpkg.find(job)? {
        Some(found) => Dpkg.mark(job, &found, Mark::Hold),
        None => Ok(()),
    }
}

fn source(job: &Job) -> Result<String> {
    secrets::source(job, job.spec.needed_source("dpkg")?, "deb")
}

fn install_file(job: &Job, found: &Found, keeps_hold: bool) -> Result<()> {
    let flag = config_files_flag(job.spec.replaces_config_files);
    let command = unattended("dpkg").args([flag, "-i", &source(job)?]);
    install_unheld(job, found, command, keeps_hold)
}

impl Tool for Dpkg {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        // Without the pattern, a package that is held but not installed is left out.
        let command = Command::new("dpkg-query").args(["-W", "--showformat", FORMAT, "*"]);
        job.listing_from(files_behind_listing, command, parse)
    }

    fn find(&self, job: &Job) -> Result<Option<Found>> {
        Ok(find(&*self.database(job)?, &job.spec.name, job.spec.allows_virtual == Some(true))
            .cloned())
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        let shown = job.ask(Command::new("dpkg-deb").args(["--show", &source(job)?]))?;
        let source = job.spec.needed_source("dpkg")?;
        let Some((name, version)) = shown.trim().split_once('\t') else {
            fail!("dpkg-deb found no version in {source}")
        };
        if found.name.split(':').next() != name.split(':').next() {
            job.warn(format_args!("{source} holds the package {name}, not {}", found.name));
        }
        Ok(Some(version.to_owned()))
    }

    fn is_unfinished(&self, job: &Job, _: &Found) -> Result<bool> {
        recovery::is_owed(job)
    }

    fn finish(&self, job: &Job, _: &Found) -> Result<bool> {
        recovery::recover(job)
    }

    fn install(&self, job: &Job, found: &Found) -> Result<()> {
        install_file(job, found, false)
    }

    fn reinstall(&self, job: &Job, found: &Found) -> Result<()> {
        install_file(job, found, true)
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        let action = if job.spec.ensure == Ensure::Purged { "--purge" } else { "-r" };
        recovery::change(job, unattended("dpkg").args([action, &found.name]))
    }

    fn mark(&self, job: &Job, found: &Found, mark: Mark) -> Result<()> {
        recovery::change(job, selection(found, mark))
    }
}

fn parse(text: &str) -> Database {
    let mut entries: Vec<Entry> = text.lines().filter_map(parse_line).collect();
    let native =
        entries.iter().find(|entry| entry.key == "dpkg").map(|entry| entry.architecture.clone());
    for entry in &mut entries {
        let architecture = entry.architecture.as_str();
        if native.as_deref().is_some_and(|native| ![native, "all", ""].contains(&architecture)) {
            entry.package.name = format!("{}:{architecture}", entry.key);
        }
    }
    Database::new(entries)
}

fn parse_line(line: &str) -> Option<Entry> {
    let mut fields = line.split('\t');
    let status = fields.next()?;
    let (name, architecture, version, provides) =
        (fields.next()?, fields.next()?, fields.next()?, fields.next()?);
    let is_held = status.starts_with("hold ");
    let progress = status.rsplit(' ').next()?;
    let state = match progress {
        "not-installed" if !is_held => return None,
        "not-installed" => State::Purged,
        "config-files" | "half-installed" | "unpacked" | "half-configured" => State::Absent,
        _ => State::Installed(vec![version.to_owned()]),
    };
    let is_to_go = status.starts_with("deinstall ") || status.starts_with("purge ");
    let unfinished = match progress {
        "installed" | "config-files" | "not-installed" => None,
        "half-installed" | "half-configured" if is_to_go => Some(Step::Removing),
        _ if progress == "half-installed" || status.contains(" reinstreq ") => {
            Some(Step::Unpacking(version.into()))
        }
        _ => Some(Step::Configuring),
    };
    let package = Found { name: name.into(), state, is_held };
    Some(Entry {
        key: name.into(),
        package,
        architecture: architecture.into(),
        provides: provides.into(),
        unfinished,
    })
}

/// Of several architectures, an installed one comes first, and then the native one.
pub fn find<'a>(database: &'a Database, name: &str, allows_virtual: bool) -> Option<&'a Found> {
    let (key, architecture) =
        name.split_once(':').map_or((name, None), |(key, architecture)| (key, Some(architecture)));
    let fits = |entry: &&Entry| {
        architecture.is_none_or(|wanted| [wanted, "all"].contains(&entry.architecture.as_str()))
    };
    let real = database.under(key).iter().filter(fits).map(|entry| &entry.package);
    let real = real.min_by_key(|package| (!package.is_installed(), package.name != key));
    if !allows_virtual || real.is_some_and(Found::is_installed) {
        return real;
    }
    let provides = |entry: &&Entry| {
        entry.provides.split(',').any(|item| item.split_whitespace().next() == Some(key))
    };
    let mut providers =
        database.all().iter().filter(provides).filter(fits).map(|entry| &entry.package);
    providers.find(|package| package.is_installed()).or(real)
}

#[cfg(test)]
mod tests {
    use super::super::database::summary;
    use super::*;
    use crate::base::chance;

    const LISTING: &str = "install ok installed\tdpkg\tamd64\t1.21\t\ninstall ok \
                           installed\tlibc6\ti386\t2.35\t\nhold ok \
                           installed\tlibc6\tamd64\t2.36\t\ndeinstall ok \
                           config-files\texim\tamd64\t4\tmta\ninstall reinstreq \
                           half-installed\tbroken\tall\t1\t\ninstall ok \
                           triggers-pending\tpostfix\tamd64\t3.7\tdefault-mta, mta (= 3)\nunknown \
                           ok not-installed\tmta\t\t\t\nhold ok not-installed\tbanned\tamd64\t\t\n";

    #[test]
    fn each_status_has_its_state() {
        let expected = [
            "banned purged",
            "broken absent",
            "dpkg 1.21",
            "exim absent",
            "libc6:i386 2.35",
            "libc6 2.36",
            "postfix 3.7",
        ];
        assert_eq!(summary(&parse(LISTING)), expected);
    }

    #[test]
    fn each_unfinished_status_has_its_step() {
        let unpacking = || Some(Step::Unpacking("1".into()));
        for (status, step) in [
            ("install reinstreq half-installed", unpacking()),
            ("install reinstreq half-configured", unpacking()),
            ("install ok half-configured", Some(Step::Configuring)),
            ("deinstall ok half-configured", Some(Step::Removing)),
            ("purge ok half-installed", Some(Step::Removing)),
            ("deinstall ok triggers-pending", Some(Step::Configuring)),
            ("deinstall ok installed", None),
        ] {
            let entry = parse_line(&format!("{status}\ta\tall\t1\t")).unwrap();
            assert_eq!(entry.unfinished, step, "{status}");
        }
    }

    #[test]
    fn names_resolve_by_architecture_and_by_what_is_provided() {
        let database = parse(LISTING);
        let resolved = |name, allows_virtual| {
            find(&database, name, allows_virtual).map(|it| (&*it.name, it.is_held))
        };
        assert_eq!(resolved("libc6", false), Some(("libc6", true)));
        assert_eq!(resolved("libc6:amd64", false), Some(("libc6", true)));
        assert_eq!(resolved("libc6:i386", false), Some(("libc6:i386", false)));
        assert_eq!(resolved("libc6:arm64", false), None);
        assert_eq!(resolved("mta", false), None);
        assert_eq!(resolved("mta", true), Some(("postfix", false)));
        assert_eq!(resolved("default", true), None);
    }

    #[test]
    fn no_listing_panics() {
        chance::fuzz_text(&[LISTING], |text| drop(find(&parse(text), "mta:amd64", true).cloned()));
    }
}
