//! `apt`, for Debian and its family.
//!
//! dpkg says what is installed. apt's lists are taken as they are and never updated here. A name
//! that apt could take for a pattern or an order is refused.

use std::env;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::batch::Order;
use super::database::{Database, Entry, Found};
use super::dpkg::{self, Dpkg, unattended};
use super::job::{Job, database_files, entries_of};
use super::provider::{Provider, Tool};
use super::spec::{Ensure, Mark, Spec};
use super::version::{self, Range};
use super::{recovery, secrets};
use crate::base::error::{Result, fail};
use crate::base::text::MIB;
use crate::process::Command;
use crate::resource::{Cache, Declaration};
use crate::sys;

pub static APT: Provider = Provider {
    name: "apt",
    tool: &Apt,
    programs: &["apt-get", "dpkg-query"],
    attributes: &["mark", "install_options", "responsefile"],
    can_purge: true,
    takes_versions: true,
};

const SOURCES: &str = "/etc/apt/sources.list";
const SETTINGS: &str = "/etc/apt";
const LISTS: &str = "/var/lib/apt/lists";
/// As `apt-config dump` has them.
const USUAL_PLACES: [&str; 8] = [
    r#"Dir "/";"#,
    r#"Dir::State "var/lib/apt";"#,
    r#"Dir::State::lists "lists/";"#,
    r#"Dir::Etc "etc/apt";"#,
    r#"Dir::Etc::sourcelist "sources.list";"#,
    r#"Dir::Etc::sourceparts "sources.list.d";"#,
    r#"Dir::Etc::preferences "preferences";"#,
    r#"Dir::Etc::preferencesparts "preferences.d";"#,
];

struct Apt;

const HAS_USUAL_PLACES: Cache<bool> = Cache::named("where apt keeps its files");
/// The versions that apt would install, of the packages that the catalog wants the latest of.
const CANDIDATES: Cache<Database> = Cache::named("apt's candidates");

/// Otherwise a name that apt does not know, such as `php7.4`, is a regular expression.
fn apt(program: &str) -> Command {
    unattended(program).args(["-o", "APT::Cmd::Pattern-Only=true"])
}

fn preseed(job: &Job) -> Result<()> {
    match &job.spec.response_file {
        Some(file) if Path::new(file).exists() => {
            drop(job.change(unattended("debconf-set-selections").arg(file))?)
        }
        Some(file) => job
            .warn(format_args!("The responsefile {file} does not exist, so nothing is preseeded")),
        None => {}
    }
    Ok(())
}

fn names_a_cdrom(sources: &str) -> bool {
    sources.lines().any(|line| line.split('#').next().is_some_and(|entry| entry.contains("cdrom:")))
}

fn order(name: &str, version: Option<&str>) -> Order {
    match version {
        Some(version) => Order {
            flags: &["--allow-downgrades", "--allow-change-held-packages"],
            target: format!("{name}={version}"),
        },
        None => Order { flags: &[], target: name.to_owned() },
    }
}

fn is_only_a_name(target: &str) -> bool {
    target.starts_with(|first: char| first.is_ascii_alphanumeric()) && !target.ends_with('-')
}

/// `apt-get install` of the source, or else of the name at this version.
fn install_command(job: &Job, name: &str, version: Option<&str>) -> Result<Command> {
    let Order { flags, target } = order(name, version);
    if target.ends_with('-') || (job.spec.source.is_none() && !is_only_a_name(&target)) {
        fail!("apt would take '{target}' as a pattern or an order, not as a package");
    }
    let command = prepare_install(job, flags)?;
    Ok(match &job.spec.source {
        Some(source) => command.arg(secrets::source(job, source, "deb")?),
        None => command.arg(target),
    })
}

/// Preseeds, and gives the command without its targets.
fn prepare_install(job: &Job, flags: &[&str]) -> Result<Command> {
    let spec = job.spec;
    let sources =
        if spec.allows_cdrom { None } else { sys::read_optional(Path::new(SOURCES), 16 * MIB)? };
    if sources.is_some_and(|sources| names_a_cdrom(&String::from_utf8_lossy(&sources))) {
        fail!(
            "{SOURCES} names a CD-ROM, which apt would wait for; remove that line, or set \
             allowcdrom"
        );
    }
    preseed(job)?;
    let config_files =
        format!("DPkg::Options::={}", dpkg::config_files_flag(spec.replaces_config_files));
    let command = apt("apt-get").args(["-q", "-y", "-o", &config_files]).args(flags);
    Ok(command.args(secrets::apt_options(job)?).arg("install"))
}

/// The files that decide apt's candidates, or none if they are not where they usually are.
fn files_behind_candidates(job: &Job) -> Vec<PathBuf> {
    let mut files = dpkg::files_behind_listing();
    let programs = database_files("apt-cache", &[SETTINGS, LISTS]);
    if files.is_empty() || programs.is_empty() || env::var_os("APT_CONFIG").is_some() {
        return Vec::new();
    }
    let parts =
        ["apt.conf.d", "preferences.d", "sources.list.d"].map(|it| format!("{SETTINGS}/{it}"));
    let settings = || entries_of(&[SETTINGS, &parts[0], &parts[1], &parts[2]]);
    let is_usual = job.cx.host.caches.from_files(&HAS_USUAL_PLACES, "", settings, || {
        let places = job.ask(Command::new("apt-config").args(["dump", "Dir"]))?;
        Ok(USUAL_PLACES.iter().all(|usual| places.lines().any(|line| line == *usual)))
    });
    if !is_usual.is_ok_and(|it| *it) {
        return Vec::new();
    }
    files.extend([programs, settings(), entries_of(&[LISTS])].concat());
    files
}

/// So that `apt autoremove` leaves a package that came as a dependency and is now managed.
fn mark_manual(job: &Job, found: &Found) -> Result<()> {
    if found.is_installed() {
        job.change(apt("apt-mark").args(["manual", &found.name]))?;
    }
    Ok(())
}

fn wants_latest(declaration: &Declaration) -> bool {
    declaration.get("ensure").items().iter().any(|wish| wish.as_str() == Some("latest"))
}

impl Tool for Apt {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        Dpkg.database(job)
    }

    fn find(&self, job: &Job) -> Result<Option<Found>> {
        Dpkg.find(job)
    }

    fn meets(&self, _: &Spec, found: &Found, wanted: &str) -> bool {
        version::meets(version::debian::compare, found.version(), wanted)
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        // apt-cache is slow to start, so it is asked about all of the catalog's packages at once.
        let (files, database) = (|| files_behind_candidates(job), self.database(job)?);
        let candidates = job.cx.host.caches.from_files(&CANDIDATES, "", files, || {
            let wanting =
                job.cx.catalog.of_type("package").filter(|declaration| wants_latest(declaration));
            let known = wanting.filter_map(|declaration| {
                dpkg::find(&database, &declaration.namevar("name"), true)
            });
            let names = known.map(|package| &package.name);
            let policy = job.ask(apt("apt-cache").args(["policy", &found.name]).args(names))?;
            Ok(parse_policy(&policy))
        })?;
        let candidate = match candidates.find(&found.name) {
            None => job
                .listing(apt("apt-cache").args(["policy", &found.name]), parse_policy)?
                .find(&found.name),
            known => known,
        };
        let Some(candidate) = candidate else {
            fail!("apt has no candidate for {}; see apt-cache policy", found.name)
        };
        Ok(Some(candidate.version().to_owned()))
    }

    fn is_unfinished(&self, job: &Job, _: &Found) -> Result<bool> {
        recovery::is_owed(job)
    }

    fn finish(&self, job: &Job, _: &Found) -> Result<bool> {
        recovery::recover(job)
    }

    fn install(&self, job: &Job, found: &Found) -> Result<()> {
        let name = if found.is_installed() { &found.name } else { &job.spec.name };
        let version = match &job.spec.ensure {
            Ensure::Version(wanted) => {
                match Range::parse(wanted).filter(|_| job.spec.source.is_none()) {
                    Some(range) => {
                        let offers = job.ask(apt("apt-cache").args(["madison", name]))?;
                        Some(range.best(version::debian::compare, parse_madison(&offers, name))?)
                    }
                    None => Some(wanted.clone()),
                }
            }
            _ => None,
        };
        dpkg::install_unheld(job, found, install_command(job, name, version.as_deref())?, false)?;
        mark_manual(job, found)
    }

    fn order(&self, spec: &Spec) -> Option<Order> {
        Some(order(&spec.name, spec.ensure.version())).filter(|it| is_only_a_name(&it.target))
    }

    fn install_all(&self, job: &Job, flags: &[&str], targets: &[String]) -> Result<()> {
        recovery::change(job, prepare_install(job, flags)?.args(targets))
    }

    fn insists_on_version(&self, spec: &Spec) -> bool {
        spec.source.is_some()
    }

    fn reinstall(&self, job: &Job, found: &Found) -> Result<()> {
        let command = install_command(job, &found.name, Some(found.version()))?.arg("--reinstall");
        dpkg::install_unheld(job, found, command, true)
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        preseed(job)?;
        let purges = job.spec.ensure == Ensure::Purged;
        let command = apt("apt-get")
            .args(["-y", "-q"])
            .args(found.is_held.then_some("--allow-change-held-packages"));
        let command = command.arg("remove").args(purges.then_some("--purge"));
        recovery::change(job, command.arg(&found.name))?;
        // apt passes over a package of which only the configuration is left.
        if purges { Dpkg.remove(job, found) } else { Ok(()) }
    }

    fn mark(&self, job: &Job, found: &Found, mark: Mark) -> Result<()> {
        Dpkg.mark(job, found, mark)?;
        mark_manual(job, found)
    }
}

fn parse_policy(text: &str) -> Database {
    let mut name = "";
    let mut entries = Vec::new();
    for line in text.lines() {
        if !line.starts_with(' ') {
            name = line.trim_end_matches(':');
        } else if let Some(version) =
            line.trim().strip_prefix("Candidate: ").filter(|version| *version != "(none)")
        {
            entries.push(Entry::installed(name, version));
        }
    }
    Database::new(entries)
}

/// The versions of one binary package.
fn parse_madison<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter(|line| !line.ends_with(" Sources")).filter_map(move |line| {
        let mut columns = line.split('|').map(str::trim);
        let (package, version) = (columns.next()?, columns.next()?);
        if package.split(':').next() == name.split(':').next() { Some(version) } else { None }
    })
}

#[cfg(test)]
mod tests {
    use super::super::database::summary;
    use super::*;
    use crate::base::chance;

    const POLICY: &str = "a:\n  Installed: 1\n  Candidate: 1:2~b\n  Version table:\n *** 1 \
                          100\nb:i386:\n  Installed: 1\n  Candidate: 3\nc:\n  Installed: (none)\n  \
                          Candidate: (none)\n";
    const MADISON: &str = "  a |  2 | file:/r ./ Packages\n ab | 9 | file:/r ./ Packages\n  a |  \
                           3 | file:/r ./ Sources\n";

    #[test]
    fn candidates_and_offers_are_read() {
        assert_eq!(summary(&parse_policy(POLICY)), ["a 1:2~b", "b:i386 3"]);
        assert_eq!(parse_madison(MADISON, "a:amd64").collect::<Vec<_>>(), ["2"]);
    }

    #[test]
    fn a_cdrom_in_a_comment_does_not_count() {
        assert!(names_a_cdrom("# a\r\ndeb cdrom:[Debian]/ bookworm main"));
        assert!(!names_a_cdrom(
            "deb http://a/ b c # was cdrom:\n#deb cdrom:[Debian]/ bookworm main\n"
        ));
    }

    #[test]
    fn no_answer_panics() {
        chance::fuzz_text(&[POLICY, MADISON], |text| {
            drop((parse_policy(text), parse_madison(text, "a").count()))
        });
    }
}
