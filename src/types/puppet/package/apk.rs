//! `apk`, Alpine's tool.
//!
//! Questions about the repositories pass `--no-cache`, so that only a change writes an index.

use std::path::Path;
use std::rc::Rc;

use super::batch::Order;
use super::database::{Database, Entry, Found};
use super::job::{Job, LISTINGS, database_files};
use super::provider::{Provider, Tool};
use super::spec::{Ensure, Spec};
use super::version::apk::compare;
use super::version::{self, Range};
use super::{options, secrets};
use crate::base::error::{Result, fail};
use crate::base::text::MIB;
use crate::process::Command;
use crate::resource::Cache;
use crate::sys;

pub static APK: Provider = Provider {
    name: "apk",
    tool: &Apk,
    programs: &["apk"],
    attributes: &["install_options", "uninstall_options"],
    can_purge: true,
    takes_versions: true,
};

const DATABASE: &str = "/lib/apk/db/installed";

const BROKEN: Cache<Vec<String>> = Cache::named("apk's broken packages");

struct Apk;

fn apk(words: &[&str]) -> Command {
    Command::new("apk").args(words)
}

/// The install options that decide which versions are on offer.
fn repository_options(spec: &Spec) -> Vec<String> {
    const VALUED: [&str; 7] = [
        "--repository",
        "-X",
        "--repositories-file",
        "--repository-config",
        "--keys-dir",
        "--arch",
        "--timeout",
    ];
    const PLAIN: [&str; 3] =
        ["--allow-untrusted", "--no-check-certificate", "--force-missing-repositories"];
    options::select(&spec.install_options, &VALUED, &PLAIN)
}

fn with_repositories(job: &Job, words: &[&str]) -> Result<Command> {
    Ok(apk(words).args(secrets::apk_options(job, repository_options(job.spec))?))
}

fn install_flags(spec: &Spec) -> &'static [&'static str] {
    match &spec.ensure {
        Ensure::Latest => &["--update-cache", "--upgrade"],
        Ensure::Version(_) if spec.source.is_none() => &["--update-cache"],
        _ => &[],
    }
}

/// Without the `@TAG` that picks a repository.
fn untagged(spec: &Spec) -> &str {
    spec.name.split('@').next().unwrap_or_default()
}

impl Tool for Apk {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        let files = || database_files("apk", &[DATABASE]);
        job.listing_from(files, apk(&["info", "-v"]), parse_installed)
    }

    fn find(&self, job: &Job) -> Result<Option<Found>> {
        let (database, name) = (self.database(job)?, untagged(job.spec));
        let real = database.find(name);
        if real.is_some() || job.spec.allows_virtual != Some(true) {
            return Ok(real);
        }
        Ok(job
            .run(&apk(&["info", "-e", name]))?
            .text()
            .lines()
            .find_map(|provider| database.find(provider)))
    }

    fn meets(&self, _: &Spec, found: &Found, wanted: &str) -> bool {
        version::meets(compare, found.version(), wanted)
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        // The cached index may be old or missing, and only a change may write a new one.
        let words = ["version", "--no-cache", "-l", "<"];
        let key = format!("apk version {:?}", repository_options(job.spec));
        let updates = job.cx.host.caches.until_change(&LISTINGS, &key, || {
            let said = job.ask(with_repositories(job, &words)?.combined())?;
            // It succeeds even if it reached no repository.
            said.lines()
                .filter_map(|line| line.strip_prefix("WARNING: "))
                .for_each(|warning| job.warn(warning));
            Ok(parse_updates(&said))
        })?;
        let update = updates.find(&found.name);
        Ok(Some(update.as_ref().unwrap_or(found).version().to_owned()))
    }

    fn is_unfinished(&self, job: &Job, found: &Found) -> Result<bool> {
        if !found.is_installed() || job.spec.ensure.is_removal() {
            return Ok(false);
        }
        // No listing of apk's tells this.
        let files = || database_files("apk", &[DATABASE]);
        let broken = job.cx.host.caches.from_files(&BROKEN, "", files, || {
            Ok(parse_broken(
                &sys::read_optional(Path::new(DATABASE), 256 * MIB)?.unwrap_or_default(),
            ))
        })?;
        Ok(broken.contains(&found.name))
    }

    fn finish(&self, job: &Job, found: &Found) -> Result<bool> {
        if !self.is_unfinished(job, found)? {
            return Ok(false);
        }
        match self.reinstall(job, found) {
            // It also fails for each other package that is broken.
            Err(cause) if self.is_unfinished(job, found)? => Err(cause),
            _ => Ok(true),
        }
    }

    fn install(&self, job: &Job, _: &Found) -> Result<()> {
        let spec = job.spec;
        if spec.name.starts_with('!') {
            fail!("apk would take '{}' as an order to remove a package", spec.name);
        }
        let target = match (&spec.source, &spec.ensure) {
            (Some(source), _) => secrets::source(job, source, "apk")?,
            (None, Ensure::Version(wanted)) => match Range::parse(wanted) {
                // apk keeps only one bound for a name.
                Some(range) => {
                    let command = with_repositories(job, &["policy", "--no-cache"])?;
                    let policy = job.ask(command.arg(untagged(spec)))?;
                    format!("{}={}", spec.name, range.best(compare, parse_policy(&policy))?)
                }
                None => format!("{}={wanted}", spec.name),
            },
            (None, _) => spec.name.clone(),
        };
        self.install_all(job, install_flags(spec), &[target])
    }

    fn order(&self, spec: &Spec) -> Option<Order> {
        let target = match spec.ensure.version() {
            Some(version) => format!("{}={version}", spec.name),
            None => spec.name.clone(),
        };
        (!spec.name.starts_with('!')).then_some(Order { flags: install_flags(spec), target })
    }

    fn install_all(&self, job: &Job, flags: &[&str], targets: &[String]) -> Result<()> {
        let options = secrets::apk_options(job, job.spec.install_options.clone())?;
        job.change(apk(&["add"]).args(flags).args(options).args(targets)).map(drop)
    }

    fn insists_on_version(&self, _: &Spec) -> bool {
        true
    }

    fn reinstall(&self, job: &Job, found: &Found) -> Result<()> {
        job.change(with_repositories(job, &["fix", "--reinstall"])?.arg(&found.name)).map(drop)
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        let command = apk(&["del"]).args((job.spec.ensure == Ensure::Purged).then_some("--purge"));
        // It may have been asked for by its virtual name, which would keep it.
        let virtual_name = Some(untagged(job.spec)).filter(|name| *name != found.name);
        job.change(command.args(&job.spec.uninstall_options).arg(&found.name).args(virtual_name))
            .map(drop)
    }
}

/// `NAME-VERSION`, where the name may hold dashes and the version may end in `-rN`.
fn split_label(label: &str) -> Option<(&str, &str)> {
    let revised = label.rsplit_once("-r").filter(|(_, revision)| revision.parse::<u64>().is_ok());
    let (name, _) = revised.map_or(label, |(start, _)| start).rsplit_once('-')?;
    Some((name, label.get(name.len() + 1..)?))
}

fn parse_installed(text: &str) -> Database {
    let labels = text.lines().filter(|line| !line.contains(' ')).filter_map(split_label);
    Database::new(labels.map(|(name, version)| Entry::installed(name, version)).collect())
}

/// The packages in apk's database whose flags say that a file (`f`) or a script (`s`) failed.
fn parse_broken(database: &[u8]) -> Vec<String> {
    let mut name: &[u8] = &[];
    let mut broken = Vec::new();
    for line in database.split(|byte| *byte == b'\n') {
        match line {
            [b'P', b':', rest @ ..] => name = rest,
            [b'f', b':', flags @ ..] if flags.contains(&b'f') || flags.contains(&b's') => {
                broken.push(String::from_utf8_lossy(name).into_owned());
            }
            _ => {}
        }
    }
    broken
}

fn parse_updates(text: &str) -> Database {
    let entry = |line: &str| {
        let (label, newer) = line.split_once(" < ")?;
        Some(Entry::installed(split_label(label.trim())?.0, newer.split_whitespace().next()?))
    };
    Database::new(text.lines().filter_map(entry).collect())
}

fn parse_policy(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("  ")?.strip_suffix(':'))
}

#[cfg(test)]
mod tests {
    use super::super::database::summary;
    use super::*;
    use crate::base::chance;

    const INSTALLED: &str = "WARNING: opening from cache x-1: No such \
                             file\nfont-7x13-r2-1.0_p1-r10\n.deps-20240101.1200\n";
    const UPDATES: &str =
        "fetch http://a/APKINDEX.tar.gz\nInstalled:    Available:\nlib-a-1.0-r0  < 1.1-r2 @edge\n";
    const POLICY: &str =
        "a policy:\n  1.0-r0:\n    lib/apk/db/installed\n  2.0-r1:\n    @edge http://a/main\n";

    #[test]
    fn names_are_told_from_versions() {
        assert_eq!(
            summary(&parse_installed(INSTALLED)),
            [".deps 20240101.1200", "font-7x13-r2 1.0_p1-r10"]
        );
        assert_eq!(summary(&parse_updates(UPDATES)), ["lib-a 1.1-r2"]);
        assert_eq!(parse_policy(POLICY).collect::<Vec<_>>(), ["1.0-r0", "2.0-r1"]);
    }

    #[test]
    fn a_failed_script_or_file_makes_a_package_broken() {
        let database = b"P:a\nV:1-r0\nf:s\n\nP:b\nF:etc\n\nP:c\nf:xS\n\nP:d\nf:f\n";
        assert_eq!(parse_broken(database), ["a", "d"]);
    }

    #[test]
    fn no_answer_panics() {
        let parse = |text: &str| {
            drop((parse_installed(text), parse_updates(text), parse_policy(text).count()))
        };
        chance::fuzz_text(&[INSTALLED, UPDATES, POLICY], parse);
    }
}
