//! `rpm`, whose database dnf and yum share.
//!
//! Where that database is and how it is stored depend on the release and on macros, so rpm is
//! asked. If its files cannot be found, its list is read again whenever the host may have changed.

use std::path::PathBuf;
use std::rc::Rc;

use super::database::{Database, Entry, Found};
use super::job::{Job, database_files, entries_of};
use super::provider::{Provider, Tool};
use super::secrets;
use super::spec::Spec;
use super::version::rpm::compare_as_far_as_given;
use crate::base::error::{Result, fail};
use crate::process::Command;
use crate::resource::Cache;

pub static RPM: Provider = Provider {
    name: "rpm",
    tool: &Rpm,
    programs: &["rpm"],
    attributes: &["install_options", "uninstall_options"],
    can_purge: false,
    takes_versions: true,
};

const FORMAT: &str = r"%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE} %{ARCH}\n";

/// The file that holds the packages, with SQLite, Berkeley DB and rpm's own format.
const DATABASES: [&str; 3] = ["rpmdb.sqlite", "Packages", "Packages.db"];

const DATABASE_DIRECTORY: Cache<PathBuf> = Cache::named("where rpm keeps its database");

pub struct Rpm;

/// None if they are not known, or would not show every change.
fn files_behind_listing(job: &Job) -> Vec<PathBuf> {
    let program = database_files("rpm", &[]);
    if program.is_empty() {
        return Vec::new();
    }
    let mut macros = [program, entries_of(&["/etc/rpm"])].concat();
    macros.extend(std::env::home_dir().map(|home| home.join(".rpmmacros")));
    let ask = || Ok(job.ask(Command::new("rpm").args(["--eval", "%{_dbpath}"]))?.trim().into());
    let caches = &job.cx.host.caches;
    let Ok(directory) = caches.from_files(&DATABASE_DIRECTORY, "", || macros.clone(), ask) else {
        return Vec::new();
    };
    let databases = DATABASES.map(|name| directory.join(name));
    // Even a query gives SQLite's log a new ctime, so it only counts while it holds changes.
    let has_log = directory.join("rpmdb.sqlite-wal").metadata().is_ok_and(|it| it.len() > 0);
    if has_log || !databases.iter().any(|it| it.exists()) {
        return Vec::new();
    }
    [macros, databases.into()].concat()
}

fn query(words: &[&str]) -> Command {
    Command::new("rpm").args(words).args(["--nosignature", "--nodigest", "--qf", FORMAT])
}

fn source(job: &Job) -> Result<String> {
    let source = secrets::source(job, job.spec.needed_source("rpm")?, "rpm")?;
    if ["%(", "%{", "%["].iter().any(|opening| source.contains(opening)) {
        fail!("rpm would expand the source as a macro; rename the file");
    }
    Ok(source)
}

fn install_file(job: &Job, flags: &[&str]) -> Result<()> {
    job.change(Command::new("rpm").args(flags).args(&job.spec.install_options).arg(source(job)?))
        .map(drop)
}

/// The installed versions to compare with. Several are one too many, unless `install_only` expects
/// them.
pub fn comparable<'a>(spec: &Spec, found: &'a Found) -> &'a [String] {
    if spec.install_only || found.versions().len() == 1 { found.versions() } else { &[] }
}

/// `rpm -e`, which leaves a package that others need.
pub fn erase(job: &Job, found: &Found, options: &[String]) -> Result<()> {
    let command = Command::new("rpm").arg("-e").args(options);
    let database = Rpm.database(job)?;
    let command = match labelled(&database, &job.spec.name).as_slice() {
        [] if !job.spec.install_only => command.arg(&found.name),
        [] => command.args(database.under(&found.name).iter().map(|entry| {
            let Entry { key, package, architecture, .. } = entry;
            format!("{key}-{}.{architecture}", package.version())
        })),
        _ => command.arg(&job.spec.name),
    };
    job.change(command).map(drop)
}

impl Tool for Rpm {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        job.listing_from(|| files_behind_listing(job), query(&["-qa"]), parse)
    }

    fn find(&self, job: &Job) -> Result<Option<Found>> {
        let (database, name) = (self.database(job)?, &job.spec.name);
        let real = database.find(name).or_else(|| Found::merged(labelled(&database, name)));
        if real.is_some() || job.spec.allows_virtual == Some(false) {
            return Ok(real);
        }
        let command = query(&["-q", "--whatprovides", name]);
        let output = job.run(&command)?;
        // It says "no package provides" or, of a path, that no package owns it or that there is no
        // such file.
        if output.code().is_none_or(|code| code > 1) {
            return Err(job.failure(command, &output));
        }
        Ok(if output.succeeded() { Found::merged(parse(&output.text()).all()) } else { None })
    }

    fn meets(&self, spec: &Spec, found: &Found, wanted: &str) -> bool {
        comparable(spec, found)
            .iter()
            .any(|version| compare_as_far_as_given(wanted, version).is_eq())
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        let source = source(job)?;
        let Some(file) = Found::merged(job.listing(query(&["-qp", &source]), parse)?.all()) else {
            fail!("rpm found no version in {source}")
        };
        let is_there = self.meets(job.spec, found, file.version());
        Ok(Some(if is_there { found } else { &file }.state.value().to_string()))
    }

    fn install(&self, job: &Job, found: &Found) -> Result<()> {
        install_file(job, if found.is_installed() { &["-U", "--oldpackage"] } else { &["-i"] })
    }

    fn reinstall(&self, job: &Job, _: &Found) -> Result<()> {
        install_file(job, &["-U", "--replacepkgs"])
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        erase(job, found, &job.spec.uninstall_options)
    }
}

fn parse(text: &str) -> Database {
    let entry = |line: &str| {
        let [name, epoch, version, release, architecture] = line.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let version = match epoch.parse::<u64>().ok()? {
            0 => format!("{version}-{release}"),
            epoch => format!("{epoch}:{version}-{release}"),
        };
        Some(Entry { architecture: architecture.into(), ..Entry::installed(name, &version) })
    };
    Database::new(text.lines().filter_map(entry).collect())
}

/// The packages that `NAME[-[EPOCH:]VERSION[-RELEASE]][.ARCH]` stands for, when it is more than a
/// name.
fn labelled<'a>(database: &'a Database, label: &str) -> Vec<&'a Entry> {
    let fits = |entry: &Entry, rest: &str| {
        let rest = rest
            .strip_suffix(&entry.architecture)
            .and_then(|rest| rest.strip_suffix('.'))
            .unwrap_or(rest);
        let is_version = |wanted| compare_as_far_as_given(wanted, entry.package.version()).is_eq();
        rest.is_empty() || rest.strip_prefix('-').is_some_and(is_version)
    };
    let splits = label.match_indices(['-', '.']).map(|(at, _)| label.split_at(at));
    splits
        .flat_map(|(name, rest)| database.under(name).iter().filter(move |entry| fits(entry, rest)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::database::summary;
    use super::*;
    use crate::base::chance;

    const LISTING: &str = "kernel 0 5.2 1.el9 x86_64\nglibc 0 2.34 7 i686\nkernel 0 5.1 3.el9 \
                           x86_64\nglibc 0 2.34 7 x86_64\nperl-IO 4 1.4 2 noarch\nwarning: this \
                           is no package\n";

    #[test]
    fn versions_of_one_name_are_joined() {
        assert_eq!(
            summary(&parse(LISTING)),
            ["glibc 2.34-7", "kernel 5.1-3.el9; 5.2-1.el9", "perl-IO 4:1.4-2"]
        );
    }

    #[test]
    fn a_label_picks_by_version_and_architecture() {
        let database = parse(LISTING);
        for (label, count) in [
            ("glibc.i686", 1),
            ("glibc.s390x", 0),
            ("glibc-2.34", 2),
            ("glibc-devel", 0),
            ("kernel-5.1-3.el9.x86_64", 1),
            ("kernel-5", 0),
            ("perl-IO-1.4", 1),
            ("perl-IO-4:1.4-2", 1),
            ("perl-IO-3:1.4-2", 0),
        ] {
            assert_eq!(labelled(&database, label).len(), count, "{label}");
        }
    }

    #[test]
    fn no_listing_or_label_panics() {
        let database = parse(LISTING);
        chance::fuzz_text(&[LISTING, "kernel-5.1-3.el9.x86_64"], |text| {
            drop((parse(text), labelled(&database, text)))
        });
    }
}
