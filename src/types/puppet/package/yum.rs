//! `dnf`, `tdnf` and `yum`, for the Red Hat family.
//!
//! rpm says what is installed, since it is much quicker to start. One `check-update` serves all the
//! packages that have the same repository options.

use std::cmp::Ordering;
use std::rc::Rc;

use super::batch::Order;
use super::database::{Database, Entry, Found};
use super::job::{Job, LISTINGS};
use super::provider::{Provider, Tool};
use super::rpm::{self, Rpm};
use super::spec::{Ensure, Spec};
use super::version::Range;
use super::version::rpm::{compare, compare_as_far_as_given, split_architecture};
use super::{options, secrets};
use crate::base::error::{Result, fail};
use crate::process::Command;

pub static DNF: Provider = Provider {
    name: "dnf",
    tool: &Yum { program: "dnf", upgrade: "upgrade" },
    programs: &["dnf", "rpm"],
    attributes: &["install_options"],
    can_purge: true,
    takes_versions: true,
};

// yum's own `upgrade` also replaces obsolete packages.
pub static YUM: Provider = Provider {
    name: "yum",
    tool: &Yum { program: "yum", upgrade: "update" },
    programs: &["yum", "rpm"],
    ..DNF
};

pub static TDNF: Provider = Provider {
    name: "tdnf",
    tool: &Yum { program: "tdnf", upgrade: "upgrade" },
    programs: &["tdnf", "rpm"],
    ..DNF
};

/// The exit code of `check-update` when there are some.
const HAS_UPDATES: i32 = 100;

struct Yum {
    program: &'static str,
    upgrade: &'static str,
}

/// The install options that decide which versions are on offer.
fn repository_options(options: &[String]) -> Vec<String> {
    const VALUED: [&str; 14] = [
        "--disablerepo",
        "--enablerepo",
        "--disable-repo",
        "--enable-repo",
        "--repo",
        "--repoid",
        "--repofrompath",
        "--disableexcludes",
        "--exclude",
        "-x",
        "--releasever",
        "--setopt",
        "--config",
        "-c",
    ];
    options::select(options, &VALUED, &["--nogpgcheck", "--no-gpgchecks", "--refresh"])
}

fn source(job: &Job) -> Result<Option<String>> {
    job.spec.source.as_ref().map(|source| secrets::source(job, source, "rpm")).transpose()
}

impl Yum {
    /// Without `-y` it asks whether to take a repository's key, and at no answer passes over that
    /// repository and succeeds.
    fn query(&self, job: &Job, words: &[&str]) -> Result<Command> {
        let options = repository_options(&job.spec.install_options);
        let options = secrets::yum_options(job, self.program, options)?;
        Ok(Command::new(self.program).args(words).args(options).arg("-y"))
    }

    fn command(&self, job: &Job, action: &str) -> Result<Command> {
        let options = secrets::yum_options(job, self.program, job.spec.install_options.clone())?;
        Ok(Command::new(self.program).arg("-y").args(options).arg(action))
    }

    /// The action and its target, for a version or a range.
    fn plan_version(&self, job: &Job, found: &Found, wanted: &str) -> Result<(&str, String)> {
        let (spec, source) = (job.spec, source(job)?);
        let version = match (Range::parse(wanted), &source) {
            (Some(_), Some(source)) => return Ok(("install", source.clone())),
            (Some(range), None) => {
                let offers = job.listing(
                    self.query(job, &["list", &spec.name, "--showduplicates"])?,
                    parse_table,
                )?;
                range.best(
                    compare,
                    offers.under(&spec.name).iter().map(|entry| entry.package.version()),
                )?
            }
            (None, _) => wanted.to_owned(),
        };
        let action = match compare_as_far_as_given(&version, found.version()) {
            _ if !found.is_installed() => "install",
            _ if spec.install_only => self.upgrade,
            Ordering::Less => "downgrade",
            Ordering::Equal => "install",
            Ordering::Greater => self.upgrade,
        };
        Ok((action, source.unwrap_or_else(|| at_version(spec, &version))))
    }
}

fn at_version(spec: &Spec, version: &str) -> String {
    let (name, architecture) = split_architecture(&spec.name);
    // An architecture can only follow a release.
    let release = if architecture.is_empty() || version.contains('-') { "" } else { "-*" };
    format!("{name}-{version}{release}{architecture}")
}

/// The real name behind a virtual one, with the architecture if one was given.
fn real_name(spec: &Spec, found: &Found) -> String {
    [&found.name, split_architecture(&spec.name).1].concat()
}

impl Tool for Yum {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        Rpm.database(job)
    }

    fn find(&self, job: &Job) -> Result<Option<Found>> {
        Rpm.find(job)
    }

    fn meets(&self, spec: &Spec, found: &Found, wanted: &str) -> bool {
        match Range::parse(wanted) {
            Some(range) => {
                rpm::comparable(spec, found).iter().any(|version| range.holds(compare, version))
            }
            None => Rpm.meets(spec, found, wanted),
        }
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        let options = repository_options(&job.spec.install_options);
        let key = format!("{} check-update {options:?}", self.program);
        let updates = job.cx.host.caches.until_change(&LISTINGS, &key, || {
            let command = self.query(job, &["check-update"])?;
            let output = job.run(&command)?;
            if output.code() == Some(HAS_UPDATES) {
                return Ok(parse_table(&output.text()));
            }
            // As in Puppet, a mirror that is down does not fail all that depends on an installed
            // package.
            if !output.succeeded() {
                job.warn(format_args!(
                    "Could not check for updates: {}",
                    job.failure(command, &output)
                ));
            }
            Ok(parse_table(""))
        })?;
        Ok(Some(
            match updates
                .under(&real_name(job.spec, found))
                .first()
                .map(|entry| entry.package.version())
            {
                Some(version) if version.contains(':') => version.to_owned(),
                Some(version) => format!("0:{version}"),
                None => found.state.value().to_string(),
            },
        ))
    }

    fn install(&self, job: &Job, found: &Found) -> Result<()> {
        let spec = job.spec;
        if spec.allows_virtual == Some(false) && spec.source.is_none() {
            // This fails for a name that is only provided.
            job.ask(job.in_environment(self.command(job, "list")?.arg(&spec.name)))?;
        }
        let (action, target) = match &spec.ensure {
            Ensure::Version(wanted) => self.plan_version(job, found, wanted)?,
            Ensure::Latest if found.is_installed() => (self.upgrade, real_name(spec, found)),
            Ensure::Latest => ("install", spec.name.clone()),
            _ => ("install", source(job)?.unwrap_or_else(|| spec.name.clone())),
        };
        // An old yum says this and succeeds.
        if job
            .change(self.command(job, action)?.arg(&target))?
            .contains(&format!("No package {target} available."))
        {
            fail!("Could not find package {target}");
        }
        Ok(())
    }

    fn order(&self, spec: &Spec) -> Option<Order> {
        let target = match spec.ensure.version() {
            Some(version) => at_version(spec, version),
            None => spec.name.clone(),
        };
        // Without virtual names, each is looked up first.
        (spec.allows_virtual != Some(false)).then_some(Order { flags: &[], target })
    }

    fn install_all(&self, job: &Job, _: &[&str], targets: &[String]) -> Result<()> {
        job.change(self.command(job, "install")?.args(targets)).map(drop)
    }

    fn insists_on_version(&self, _: &Spec) -> bool {
        true
    }

    fn reinstall(&self, job: &Job, found: &Found) -> Result<()> {
        let target = source(job)?.unwrap_or_else(|| real_name(job.spec, found));
        job.change(self.command(job, "reinstall")?.arg(target)).map(drop)
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        if job.spec.ensure != Ensure::Purged {
            return rpm::erase(job, found, &[]);
        }
        job.change(Command::new(self.program).args(["-y", "remove", &job.spec.name])).map(drop)
    }
}

/// Rows of `NAME.ARCH VERSION REPOSITORY`, each under both `NAME` and `NAME.ARCH`. A long row
/// wraps, indented.
fn parse_table(text: &str) -> Database {
    let text = text.split("\nObsoleting").next().unwrap_or(text).replace("\n ", " ");
    let mut entries = Vec::new();
    for line in text.lines() {
        if let [label, version, _] = line.split_whitespace().collect::<Vec<_>>()[..]
            && let Some((name, _)) = label.rsplit_once('.').filter(|_| version.contains('-'))
        {
            entries.extend([name, label].map(|key| Entry::installed(key, version)));
        }
    }
    Database::new(entries)
}

#[cfg(test)]
mod tests {
    use super::super::database::summary;
    use super::*;
    use crate::base::chance;

    const UPDATES: &str = "Last metadata expiration check: 0:00:01 ago on \
                           Fri.\n\npython3.11.x86_64   3.11.2-1.el9   \
                           appstream\na-very-long-name.noarch\n        2:1.0-1   base\nSecurity: \
                           kernel-5.1-1.x86_64 is an installed security update\nObsoleting \
                           Packages\nnew.noarch  1-1  base\n    old.noarch  0-1  @base\n";

    #[test]
    fn wrapped_rows_are_read_and_obsoletes_are_not() {
        let expected = [
            "a-very-long-name 2:1.0-1",
            "a-very-long-name.noarch 2:1.0-1",
            "python3.11 3.11.2-1.el9",
            "python3.11.x86_64 3.11.2-1.el9",
        ];
        assert_eq!(summary(&parse_table(UPDATES)), expected);
    }

    #[test]
    fn only_repository_options_go_to_queries() {
        let options =
            ["--allowerasing", "--enablerepo=a", "--disablerepo", "b", "--best"].map(String::from);
        assert_eq!(repository_options(&options), ["--enablerepo=a", "--disablerepo", "b"]);
    }

    #[test]
    fn no_table_panics() {
        chance::fuzz_text(&[UPDATES], |text| drop(parse_table(text)));
    }
}
