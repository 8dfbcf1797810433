//! `pip`, `pip2` and `pip3`.
//!
//! Each `command` has its own list of packages, and any spelling of a name finds its package.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::database::{Database, Entry, Found};
use super::job::Job;
use super::provider::{Provider, Tool};
use super::secrets;
use super::spec::{Ensure, Spec};
use super::version::python::{compare, is_prerelease};
use super::version::{self, Range};
use crate::base::error::{Result, error, fail};
use crate::process::{Command, which};
use crate::resource::Cache;

// As in Puppet, these wait for no program: which one is needed depends on the resource's `command`.
pub static PIP: Provider = Provider {
    name: "pip",
    tool: &Pip { programs: &["pip", "pip-python", "pip2", "pip-2"] },
    programs: &[],
    attributes: &["install_options", "uninstall_options", "command"],
    can_purge: false,
    takes_versions: true,
};
pub static PIP2: Provider = Provider { name: "pip2", tool: &Pip { programs: &["pip2"] }, ..PIP };
pub static PIP3: Provider = Provider { name: "pip3", tool: &Pip { programs: &["pip3"] }, ..PIP };

/// Well formed, but no index has it. Asking for it makes every pip list the versions that there
/// are.
const NO_SUCH_VERSION: &str = "9!0dev0+x";

const INSTALLED: Cache<Database> = Cache::named("pip's packages");

struct Pip {
    programs: &'static [&'static str],
}

pub fn is_installed(provider: &Provider) -> bool {
    which(provider.name).is_some()
}

impl Pip {
    fn command(&self, spec: &Spec, words: &[&str]) -> Result<Command> {
        let program = match &spec.command {
            Some(path) if Path::new(path).is_file() => std::path::absolute(path)?,
            Some(path) => fail!("The pip command '{path}' does not exist on this host"),
            None => self.usual_program()?,
        };
        Ok(Command::new(program).env("PIP_DISABLE_PIP_VERSION_CHECK", "1").args(words))
    }

    fn usual_program(&self) -> Result<PathBuf> {
        let found = self.programs.iter().find_map(|program| which(program));
        found.ok_or_else(|| {
            error!(
                "{} is not installed; install it first, or set command",
                self.programs.join(" or ")
            )
        })
    }

    fn install_command(&self, job: &Job, flags: &[&str], requirement: &str) -> Result<Command> {
        let command = self.command(job.spec, &["install", "-q"])?.args(flags);
        Ok(secrets::pip_arguments(job, command, requirement))
    }
}

/// What to hand to `pip install`.
fn requirement(spec: &Spec, ensure: &Ensure) -> String {
    let name = &spec.name;
    match (&spec.source, ensure) {
        // A path takes no fragment and has no revisions.
        (Some(source), _) if Path::new(source).is_absolute() => source.clone(),
        (Some(source), Ensure::Version(revision)) => format!("{source}@{revision}#egg={name}"),
        (Some(source), _) => format!("{source}#egg={name}"),
        (None, Ensure::Version(range)) if Range::parse(range).is_some() => {
            format!("{name}{}", range.split_whitespace().collect::<Vec<_>>().join(","))
        }
        (None, Ensure::Version(version)) => format!("{name}=={version}"),
        (None, _) => name.clone(),
    }
}

impl Tool for Pip {
    fn database(&self, job: &Job) -> Result<Rc<Database>> {
        let key =
            [job.spec.command.as_deref().unwrap_or_default(), &self.programs.join(" ")].join("\0");
        job.cx.host.caches.until_change(&INSTALLED, &key, || {
            // `freeze` gives no version for what came from a URL, but it is all that a pip before 9
            // has.
            let listed = job.run(&self.command(job.spec, &["list", "--format=freeze"])?)?;
            Ok(parse(&if listed.succeeded() {
                listed.text()
            } else {
                job.ask(self.command(job.spec, &["freeze", "--all"])?)?
            }))
        })
    }

    fn find(&self, job: &Job) -> Result<Option<Found>> {
        let name = normalized(&job.spec.name);
        let found = self.database(job)?.find(&name);
        // With a source, a version may be a commit, which only `freeze` tells.
        if let (Some(found), Some(_), Ensure::Version(wanted)) =
            (&found, &job.spec.source, &job.spec.ensure)
            && found.version() != wanted
        {
            let freeze = self.command(job.spec, &["freeze", "--all"])?;
            let at_commit = job.listing(freeze, parse_commits)?.find(&name);
            if at_commit.as_ref().is_some_and(|it| it.version() == wanted) {
                return Ok(at_commit);
            }
        }
        Ok(found)
    }

    fn meets(&self, _: &Spec, found: &Found, wanted: &str) -> bool {
        version::meets(compare, found.version(), wanted)
    }

    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>> {
        let spec = job.spec;
        if spec.source.is_some() {
            return Ok(None);
        }
        let requirement = format!("{}=={NO_SUCH_VERSION}", spec.name);
        let command = self.install_command(job, &[], &requirement)?.combined();
        let output = job.run(&command)?;
        let said = output.text();
        let mut offers = parse_offers(&said).peekable();
        if offers.peek().is_none() {
            return Err(job
                .failure(command, &output)
                .reworded(|cause| format!("pip found no versions: {cause}")));
        }
        let takes_prereleases = spec.install_options.iter().any(|option| option == "--pre");
        let offers = offers.filter(|version| takes_prereleases || !is_prerelease(version));
        // pip never upgrades to an older version.
        Ok(version::newest(compare, offers.chain([found.version()])).map(str::to_owned))
    }

    fn install(&self, job: &Job, _: &Found) -> Result<()> {
        let spec = job.spec;
        let flags = if spec.ensure == Ensure::Latest { &["--upgrade"][..] } else { &[] };
        job.change(self.install_command(job, flags, &requirement(spec, &spec.ensure))?).map(drop)
    }

    fn reinstall(&self, job: &Job, found: &Found) -> Result<()> {
        let (spec, same_version) = (job.spec, Ensure::Version(found.version().to_owned()));
        let requirement =
            requirement(spec, if spec.source.is_some() { &spec.ensure } else { &same_version });
        job.change(self.install_command(job, &["--force-reinstall", "--no-deps"], &requirement)?)
            .map(drop)
    }

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        let command = self.command(job.spec, &["uninstall", "-y", "-q"])?;
        job.change(command.args(&job.spec.uninstall_options).arg(&found.name)).map(drop)
    }
}

/// The one spelling that pip takes all of a name's spellings for.
fn normalized(name: &str) -> String {
    name.to_lowercase()
        .split(['-', '_', '.'])
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

fn parse(text: &str) -> Database {
    let entry = |line: &str| {
        let (name, version) = line.split_once("==").filter(|_| !line.contains(' '))?;
        Some(Entry {
            key: normalized(name),
            ..Entry::installed(name, version.trim_start_matches('='))
        })
    };
    Database::new(text.lines().filter_map(entry).collect())
}

/// From lines of `NAME @ URL@COMMIT`, which may end in a fragment.
fn parse_commits(text: &str) -> Database {
    let entry = |line: &str| {
        let (name, url) = line.split_once(" @ ")?;
        let (_, commit) = url.split('#').next()?.rsplit_once('@')?;
        Some(Entry { key: normalized(name), ..Entry::installed(name, commit) })
    };
    Database::new(text.lines().filter_map(entry).collect())
}

fn parse_offers(text: &str) -> impl Iterator<Item = &str> {
    let list = text.split_once("(from versions: ").and_then(|(_, rest)| rest.split_once(')'));
    list.map_or("", |(list, _)| list)
        .split(", ")
        .filter(|version| compare(version, version).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;

    const FROZEN: &str = "PyYAML==6.0\nzope.interface===5.0-odd\n# Editable install (a==1)\n";
    const REFUSAL: &str =
        "ERROR: Could not find a version that satisfies a==9 (from versions: 1.0, 2.0rc1)\n";

    #[test]
    fn any_spelling_finds_a_package() {
        let database = parse(FROZEN);
        let version =
            |name| database.find(&normalized(name)).map(|found| found.version().to_owned());
        assert_eq!(version("pyyaml").unwrap(), "6.0");
        assert_eq!(version("Zope_Interface").unwrap(), "5.0-odd");
        assert_eq!(database.all().len(), 2);
    }

    #[test]
    fn offers_are_read_from_the_refusal() {
        assert_eq!(parse_offers(REFUSAL).collect::<Vec<_>>(), ["1.0", "2.0rc1"]);
        assert_eq!(parse_offers("(from versions: none)").count(), 0);
    }

    #[test]
    fn requirements_are_spelled_as_pip_wants() {
        let spelled = |source: Option<&str>, version: &str| {
            let spec = Spec { name: "a".into(), source: source.map(Into::into), ..Spec::default() };
            requirement(&spec, &Ensure::Version(version.into()))
        };
        assert_eq!(spelled(None, "1.0"), "a==1.0");
        assert_eq!(spelled(None, ">1  <=2"), "a>1,<=2");
        assert_eq!(spelled(Some("git+file:///r"), "v1"), "git+file:///r@v1#egg=a");
        assert_eq!(spelled(Some("/a.whl"), "1.0"), "/a.whl");
    }

    #[test]
    fn no_answer_panics() {
        chance::fuzz_text(&[FROZEN, REFUSAL], |text| {
            drop((parse(text), parse_offers(text).count()))
        });
    }
}
