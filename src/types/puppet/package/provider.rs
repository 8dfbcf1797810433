//! What a provider must do, and which one serves a resource.
//!
//! A provider whose programs are missing is an error at the choice, so the engine lets the resource
//! wait for another to install them.

use std::collections::HashSet;
use std::rc::Rc;

use super::batch::Order;
use super::database::{Database, Found, State};
use super::job::Job;
use super::spec::{Ensure, Mark, Spec};
use super::{apk, apt, dpkg, opkg, pip, rpm, yum};
use crate::base::error::{Error, Result, error, fail};
use crate::process::which;
use crate::resource::{Cache, Context, Declaration};

/// The commands of one package tool. `found` is what [`Tool::find`] gave before the change.
pub trait Tool: Sync {
    fn database(&self, job: &Job) -> Result<Rc<Database>>;

    fn find(&self, job: &Job) -> Result<Option<Found>> {
        Ok(self.database(job)?.find(&job.spec.name))
    }

    /// Whether an installed package meets a version or a range that is not spelled as its own
    /// version is.
    fn meets(&self, _spec: &Spec, _found: &Found, _wanted: &str) -> bool {
        false
    }

    /// The version that an installed package should have, or none if only installing it can tell.
    fn latest(&self, job: &Job, found: &Found) -> Result<Option<String>>;

    /// Whether there is work for [`Self::finish`], even if the package looks as it should.
    fn is_unfinished(&self, _job: &Job, _found: &Found) -> Result<bool> {
        Ok(false)
    }

    /// Ends work that stopped halfway, before any other change. False if there was none.
    fn finish(&self, _job: &Job, _found: &Found) -> Result<bool> {
        Ok(false)
    }

    /// Brings the package to what `ensure` says, which is no removal.
    fn install(&self, job: &Job, found: &Found) -> Result<()>;

    /// For a package that is not installed, and has no source and no range. `None` if it cannot
    /// share a command.
    fn order(&self, _spec: &Spec) -> Option<Order> {
        None
    }

    /// One command for the targets of several orders, with the options of the job's own package.
    fn install_all(&self, _job: &Job, _flags: &[&str], _targets: &[String]) -> Result<()> {
        Err(Error::unsupported("batch_packages with this provider"))
    }

    /// Whether it is a failure to end up with another version than `ensure` names.
    fn insists_on_version(&self, _spec: &Spec) -> bool {
        false
    }

    fn reinstall(&self, job: &Job, found: &Found) -> Result<()>;

    /// For both `absent` and `purged`.
    fn remove(&self, job: &Job, found: &Found) -> Result<()>;

    fn mark(&self, _job: &Job, _found: &Found, _mark: Mark) -> Result<()> {
        Err(Error::unsupported("mark with this provider"))
    }
}

pub struct Provider {
    pub name: &'static str,
    pub tool: &'static dyn Tool,
    /// It is not chosen until these are installed.
    pub programs: &'static [&'static str],
    /// Those that it uses, of the attributes that only some providers do.
    pub attributes: &'static [&'static str],
    pub can_purge: bool,
    pub takes_versions: bool,
}

/// In the order in which they are tried where the system names no default.
static SYSTEM: [&Provider; 8] =
    [&apt::APT, &yum::DNF, &yum::YUM, &yum::TDNF, &apk::APK, &opkg::OPKG, &dpkg::DPKG, &rpm::RPM];
static PYTHON: [&Provider; 3] = [&pip::PIP, &pip::PIP2, &pip::PIP3];

/// Not for the whole run: a resource may install or remove a package tool.
const CHOSEN: Cache<&Provider> = Cache::named("providers of packages");

impl Provider {
    /// The one that `provider` names, if it is set.
    pub fn declared(declaration: &Declaration) -> Result<Option<&'static Self>> {
        let Some(name) = declaration.text("provider")? else { return Ok(None) };
        let known = SYSTEM.iter().chain(&PYTHON).find(|provider| provider.name == name);
        known
            .map(|provider| Some(*provider))
            .ok_or_else(|| Error::unsupported(format_args!("the provider '{name}' of package")))
    }

    /// An error if it cannot work on this host yet.
    pub fn choose(cx: &Context, declared: Option<&'static Self>) -> Result<&'static Self> {
        let choose = || {
            let Some(provider) = declared else { return Self::system_default(cx) };
            if let Some(program) = provider.missing_program() {
                fail!(
                    "Provider {} is not functional on this host: {program} is not installed",
                    provider.name
                );
            }
            Ok(provider)
        };
        let key = declared.map_or("", |provider| provider.name);
        Ok(*cx.host.caches.until_change(&CHOSEN, key, choose)?)
    }

    fn system_default(cx: &Context) -> Result<&'static Self> {
        let preferred = preferred(
            cx.fact("os.family").as_str().unwrap_or_default(),
            cx.fact("os.name").as_str().unwrap_or_default(),
            cx.fact("os.release.major").as_int(),
        )?;
        preferred
            .into_iter()
            .chain(SYSTEM)
            .find(|provider| provider.missing_program().is_none())
            .ok_or_else(|| {
                error!(
                    "Could not find a suitable provider for package: none of apt, dnf, yum, tdnf, \
                     apk, opkg, dpkg and rpm is installed"
                )
            })
    }

    fn missing_program(&self) -> Option<&'static str> {
        self.programs.iter().copied().find(|program| which(program).is_none())
    }

    pub fn takes(&self, attribute: &str) -> bool {
        self.attributes.contains(&attribute)
    }

    pub fn check_ensure(&self, declaration: &Declaration, spec: &Spec) -> Result<()> {
        for wish in spec.wishes() {
            let lack = match wish {
                Ensure::Purged if !self.can_purge => "cannot purge; use absent",
                Ensure::Version(_) if !self.takes_versions => {
                    "cannot choose a version; use present or latest"
                }
                _ => continue,
            };
            return Err(
                declaration.invalid("ensure", format_args!("Provider {} {lack}", self.name))
            );
        }
        Ok(())
    }

    /// The package's state, whether or not the tool knows of it.
    pub fn look(&self, job: &Job) -> Result<Found> {
        let state = if self.can_purge { State::Purged } else { State::Absent };
        Ok(self.tool.find(job)?.unwrap_or_else(|| Found {
            name: job.spec.name.clone(),
            state,
            is_held: false,
        }))
    }
}

fn preferred(
    family: &str,
    system: &str,
    major_release: Option<i64>,
) -> Result<Option<&'static Provider>> {
    // Falling back on rpm or another tool that happens to be there would go behind the system's
    // own.
    let lacking = |name: &str| {
        Err(Error::unsupported(format_args!(
            "the provider '{name}' of package, this system's default"
        )))
    };
    Ok(Some(match family.to_lowercase().as_str() {
        "debian" => &apt::APT,
        // Facter calls Photon OS "VMware", and takes Azure Linux's build number for its release.
        "redhat" if matches!(system, "VMware" | "Mariner" | "AzureLinux") => &yum::TDNF,
        // Amazon Linux 2 is among these.
        "redhat" if major_release.is_some_and(|major| major <= 7) => &yum::YUM,
        "redhat" => &yum::DNF,
        "alpine" => &apk::APK,
        _ if system == "OpenWrt" => &opkg::OPKG,
        "suse" => return lacking("zypper"),
        "archlinux" => return lacking("pacman"),
        "gentoo" => return lacking("portage"),
        _ => return Ok(None),
    }))
}

/// The packages of every tool that is installed, the default provider's first. A name is listed
/// once.
pub fn instances(cx: &Context) -> Result<Vec<Declaration>> {
    let spec = Spec::default();
    let job = Job::new(cx, &spec);
    let system = Provider::choose(cx, None)
        .ok()
        .into_iter()
        .chain(SYSTEM)
        .filter(|it| it.missing_program().is_none());
    let python = PYTHON.into_iter().filter(|provider| pip::is_installed(provider));
    let mut seen = declared_under_other_titles(cx)?;
    let mut declarations = Vec::new();
    for provider in system.chain(python) {
        for package in provider.tool.database(&job)?.packages() {
            if package.state != State::Purged && seen.insert(package.name.clone()) {
                let declaration = Declaration::new("package", &package.name);
                declarations.push(
                    declaration
                        .with("ensure", package.state.value())
                        .with("provider", provider.name),
                );
            }
        }
    }
    Ok(declarations)
}

/// A purge goes by titles, and would take these for unmanaged.
fn declared_under_other_titles(cx: &Context) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    for declaration in cx.catalog.of_type("package") {
        names.insert(declaration.namevar("name"));
        // A value that is still to come must not keep its real name from being looked up.
        let declaration = &declaration.known_so_far();
        let provider =
            Provider::declared(declaration).and_then(|declared| Provider::choose(cx, declared));
        let (Ok(provider), Ok(spec)) = (provider, Spec::parse(declaration)) else { continue };
        // A pip that is not there yet, or is not the usual one, has none of the packages that are
        // listed.
        let is_listed =
            !provider.takes("command") || (spec.command.is_none() && pip::is_installed(provider));
        if is_listed && spec.check_words().is_ok() {
            names.insert(provider.look(&Job::new(cx, &spec))?.name);
        }
    }
    for declaration in cx.catalog.of_type("package") {
        names.remove(declaration.title());
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_follows_the_system() {
        let name =
            |family, major| preferred(family, "", major).map(|provider| provider.map(|it| it.name));
        assert_eq!(name("Debian", Some(12)).unwrap(), Some("apt"));
        assert_eq!(name("RedHat", Some(7)).unwrap(), Some("yum"));
        assert_eq!(name("RedHat", Some(2023)).unwrap(), Some("dnf"));
        for (family, system, major, provider) in [
            ("Lede openwrt", "OpenWrt", 22, "opkg"),
            ("Redhat", "VMware", 5, "tdnf"),
            ("RedHat", "Mariner", 2, "tdnf"),
            ("RedHat", "AzureLinux", 20241005, "tdnf"),
            ("Redhat", "Mageia", 9, "dnf"),
            ("Alpine", "postmarketOS", 24, "apk"),
        ] {
            assert_eq!(preferred(family, system, Some(major)).unwrap().unwrap().name, provider);
        }
        assert_eq!(name("Linux", None).unwrap(), None);
        assert!(name("Suse", Some(15)).unwrap_err().to_string().contains("zypper"));
    }

    #[test]
    fn the_manual_lists_every_provider() {
        let built: HashSet<_> =
            SYSTEM.iter().chain(&PYTHON).map(|provider| provider.name).collect();
        assert_eq!(built, super::super::TYPE.providers.iter().map(|(name, _)| *name).collect());
    }
}
