//! Comparing one package with what is asked for, whatever its provider.
//!
//! After an install or a removal the package is looked at again, since a tool may succeed without
//! having done it.

use std::path::Path;

use super::database::{Found, State};
use super::job::Job;
use super::provider::Provider;
use super::spec::{Ensure, Mark, Spec};
use crate::base::error::{Doing, Result, error, fail};
use crate::log::Level;
use crate::resource::{Catalog, Context, Declaration, Property, Relation, Resource};
use crate::value::Value;

struct Package {
    spec: Spec,
    /// The declared one, until one is chosen.
    provider: Option<&'static Provider>,
    found: Found,
    /// Asked for only if `ensure` is `latest` and the package is installed.
    latest: Option<String>,
    was_just_installed: bool,
}

pub fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let (spec, provider) = (Spec::parse(declaration)?, Provider::declared(declaration)?);
    if let Some(provider) = provider {
        provider.check_ensure(declaration, &spec)?;
    }
    Ok(Box::new(Package {
        spec,
        provider,
        found: Found::default(),
        latest: None,
        was_just_installed: false,
    }))
}

impl Package {
    fn provider(&self) -> Result<&'static Provider> {
        self.provider.ok_or_else(|| error!("No provider has been chosen"))
    }

    fn is_met(&self, found: &Found, wish: &Ensure) -> bool {
        match wish {
            Ensure::Absent => !found.is_installed(),
            Ensure::Purged => found.state == State::Purged,
            _ if !found.is_installed() => false,
            Ensure::Present => true,
            Ensure::Latest => self
                .latest
                .as_ref()
                .is_none_or(|latest| found.state.value().as_str() == Some(latest)),
            Ensure::Version(wanted) => {
                found.state.value().as_str() == Some(wanted)
                    || self
                        .provider
                        .is_some_and(|provider| provider.tool.meets(&self.spec, found, wanted))
            }
        }
    }

    /// Modules set these for all systems at once and rely on Puppet to drop them, so they cannot be
    /// errors.
    fn warn_of_unused(&self, cx: &Context, attributes: &[&str]) -> Result<()> {
        let provider = self.provider()?;
        let is_given =
            |name: &&&str| !matches!(cx.declaration.get(name).items(), [] | [Value::Bool(false)]);
        for attribute in attributes.iter().filter(is_given) {
            if !provider.takes(attribute) {
                cx.log(
                    Level::Warning,
                    format_args!("The provider {} has no use for {attribute}", provider.name),
                );
            }
        }
        Ok(())
    }

    fn install(&self, job: &Job) -> Result<()> {
        let provider = self.provider()?;
        self.warn_of_unused(job.cx, &["install_options", "responsefile", "command"])?;
        provider.tool.install(job, &self.found)?;
        let now = provider.look(job)?;
        let (is, should) = (now.state.value(), self.spec.ensure.value());
        let is_done = match self.spec.ensure {
            Ensure::Latest if self.latest.is_some() => now != self.found,
            _ => self.is_met(&now, &self.spec.ensure),
        };
        if is_done {
            return Ok(());
        }
        if matches!(self.spec.ensure, Ensure::Version(_))
            && provider.tool.insists_on_version(&self.spec)
        {
            fail!("Failed to update to version {should}, got version {is} instead");
        }
        // Virtual names, groups and revisions are installed like this, and are never seen as such.
        job.warn(format_args!(
            "{} succeeded, but the package is {is}, not {should}: every run will try again",
            provider.name
        ));
        Ok(())
    }

    fn remove(&self, job: &Job) -> Result<()> {
        let provider = self.provider()?;
        self.warn_of_unused(job.cx, &["uninstall_options", "responsefile", "command"])?;
        provider.tool.remove(job, &self.found)?;
        let now = provider.look(job)?;
        if now.is_installed() && now.name == self.found.name {
            let (name, version) = (&now.name, now.state.value());
            fail!(
                "{name} {version} is still installed: another package needs it, or {} does not \
                 own it",
                provider.name
            );
        }
        Ok(())
    }
}

impl Resource for Package {
    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let source = self.spec.source.iter().filter(|source| Path::new(source).is_absolute());
        let files = self.spec.response_file.iter().chain(&self.spec.admin_file).chain(source);
        files.map(|path| Relation::require("file", path)).collect()
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        Ok(Some(self.provider.insert(Provider::choose(cx, self.provider)?).name))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let provider = self.provider()?;
        self.spec.check_words()?;
        provider.check_ensure(cx.declaration, &self.spec)?;
        self.warn_of_unused(cx, &["mark", "flavor", "package_settings"])?;
        self.found = provider.look(&Job { cx, spec: &self.spec })?;
        let should = if self.spec.alternatives.is_empty() {
            self.spec.ensure.value()
        } else {
            Value::array(self.spec.wishes().map(Ensure::value))
        };
        let mut properties = vec![Property::new("ensure", self.found.state.value(), should)];
        if provider.takes("mark") && cx.declaration.wants("mark") && self.found.is_installed() {
            let is = if self.found.is_held { Mark::Hold } else { Mark::None };
            properties.push(Property::new("mark", is.value(), self.spec.mark.map(Mark::value)));
        }
        Ok(properties)
    }

    fn in_sync(&mut self, cx: &Context, property: &Property) -> Result<bool> {
        if property.name == "ensure"
            && self.found.is_installed()
            && self.spec.wishes().any(|it| *it == Ensure::Latest)
        {
            let latest = self.provider()?.tool.latest(&Job { cx, spec: &self.spec }, &self.found);
            self.latest = latest.doing(|| "Could not get latest version")?;
            if self.latest.is_none() {
                return Ok(false);
            }
        }
        Ok(self.satisfies(property, &property.should))
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        match property.name {
            "ensure" => {
                wanted.items().iter().any(|wish| self.is_met(&self.found, &Ensure::of(wish)))
            }
            _ => property.is.resembles(wanted),
        }
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        let job = Job { cx, spec: &self.spec };
        match (property.name, self.spec.mark) {
            ("mark", Some(mark)) => self.provider()?.tool.mark(&job, &self.found, mark),
            _ if self.spec.ensure.is_removal() => self.remove(&job),
            _ => {
                self.was_just_installed = true;
                self.install(&job)
            }
        }
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if !self.spec.reinstalls_on_refresh
            || self.spec.ensure.is_removal()
            || self.was_just_installed
        {
            return Ok(());
        }
        let (provider, job) = (self.provider()?, Job { cx, spec: &self.spec });
        self.spec.check_words()?;
        let found = provider.look(&job)?;
        if found.is_installed() { provider.tool.reinstall(&job, &found) } else { Ok(()) }
    }

    fn show_should(&self, _: &Context, property: &Property) -> String {
        match (property.name, &self.latest) {
            ("ensure", Some(latest)) => Value::from(latest).inspect(),
            ("ensure", None) => self.spec.ensure.value().inspect(),
            _ => property.should.inspect(),
        }
    }

    fn describe_change(&self, _: &Context, property: &Property) -> Option<String> {
        match self.spec.ensure {
            _ if property.name != "ensure" => None,
            Ensure::Purged => Some("purged".into()),
            Ensure::Absent => Some("removed".into()),
            _ if self.found.is_installed() => None,
            _ => Some("created".into()),
        }
    }

    fn event_name(&self, property: &Property) -> Option<&'static str> {
        match self.spec.ensure {
            _ if property.name != "ensure" => None,
            Ensure::Present => Some("package_installed"),
            Ensure::Absent => Some("package_removed"),
            Ensure::Purged => Some("package_purged"),
            Ensure::Latest | Ensure::Version(_) => Some("package_changed"),
        }
    }
}
