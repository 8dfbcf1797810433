//! Comparing one package with what is asked for, whatever its provider.
//!
//! After an install or a removal the package is looked at again, since a tool may succeed without
//! having done it.

use std::path::Path;

use super::batch;
use super::database::{Found, State};
use super::job::Job;
use super::provider::Provider;
use super::spec::{Ensure, Mark, Spec};
use crate::base::error::{Doing, ErrorKind, Result, error, fail};
use crate::log::Level;
use crate::process::which;
use crate::resource::{BatchPart, Catalog, Context, Declaration, Property, Relation, Resource};
use crate::value::Value;

struct Package {
    spec: Spec,
    /// The declared one, until one is chosen.
    provider: Option<&'static Provider>,
    found: Found,
    /// Asked for only if `ensure` is `latest` and the package is installed.
    latest: Option<String>,
    was_just_installed: bool,
    /// The package is as it should be, but its tool has work to end.
    is_only_unfinished: bool,
    /// A batch has tried to install it, and `found` is from before that.
    was_in_batch: bool,
}

pub fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let (spec, provider) = (Spec::parse(declaration)?, Provider::declared(declaration)?);
    if let Some(provider) = provider {
        provider.check_ensure(declaration, &spec)?;
    }
    // Modules set mark for all systems at once, and Puppet checks it only where it has a use.
    let can_hold = || provider.map_or_else(|| which("apt-get").is_some(), |it| it.takes("mark"));
    if spec.mark.is_some() && spec.ensure.is_removal() && can_hold() {
        fail!(r#"You cannot use "mark" property while "ensure" is one of ["absent", "purged"]"#);
    }
    Ok(Box::new(Package {
        spec,
        provider,
        found: Found::default(),
        latest: None,
        was_just_installed: false,
        is_only_unfinished: false,
        was_in_batch: false,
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

    /// Ends the tool's unfinished work, and returns the package as it then is, if there was any.
    fn finish(&self, job: &Job) -> Result<Option<Found>> {
        let provider = self.provider()?;
        match provider.tool.finish(job, &self.found) {
            Ok(false) => return Ok(None),
            Ok(true) => {}
            Err(cause) if self.is_only_unfinished || cause.kind() == ErrorKind::Stopped => {
                return Err(cause);
            }
            // The change that is asked for may be the remedy.
            Err(cause) => job.warn(cause),
        }
        provider.look(job).map(Some)
    }

    fn look_ahead(&mut self, cx: &Context) -> Result<BatchPart> {
        let (provider, job) = (Provider::choose(cx, self.provider)?, Job::new(cx, &self.spec));
        self.spec.check_words()?;
        self.found = provider.look(&job)?;
        batch::part(&job, provider, &self.found)
    }

    fn sync_ensure(&mut self, cx: &Context) -> Result<()> {
        let job = Job::new(cx, &self.spec);
        self.was_just_installed = !self.spec.ensure.is_removal() && !self.is_only_unfinished;
        if self.was_in_batch {
            let found = self.provider()?.look(&job)?;
            let is_unfinished = self.provider()?.tool.is_unfinished(&job, &found)?;
            if self.is_met(&found, &self.spec.ensure) && !is_unfinished {
                self.warn_of_environment(&job);
                return self.warn_of_unused(cx, &["install_options", "command"]);
            }
            let found = self.finish(&job)?.unwrap_or(found);
            return self.change(&job, &found);
        }
        let Some(found) = self.finish(&job)? else { return self.change(&job, &self.found) };
        let is_known = self.spec.ensure != Ensure::Latest || self.latest.is_some();
        if !is_known || !self.spec.wishes().any(|wish| self.is_met(&found, wish)) {
            return self.change(&job, &found);
        }
        // The engine leaves the mark to ensure.
        let provider = self.provider()?;
        match self.spec.mark.filter(|mark| (*mark == Mark::Hold) != found.is_held) {
            Some(mark) if provider.takes("mark") => provider.tool.mark(&job, &found, mark),
            _ => Ok(()),
        }
    }

    fn warn_of_environment(&self, job: &Job) {
        let variables = &self.spec.environment;
        for (at, (name, value)) in variables.iter().enumerate() {
            if variables[..at].iter().any(|(earlier, _)| earlier == name) {
                job.warn(format_args!("Overriding environment setting '{name}'"));
            }
            if value.is_empty() {
                job.warn(format_args!("Empty environment setting '{name}'"));
            }
        }
    }

    fn change(&self, job: &Job, found: &Found) -> Result<()> {
        self.warn_of_environment(job);
        if self.spec.ensure.is_removal() {
            self.remove(job, found)
        } else {
            self.install(job, found)
        }
    }

    fn install(&self, job: &Job, found: &Found) -> Result<()> {
        let provider = self.provider()?;
        self.warn_of_unused(job.cx, &["install_options", "responsefile", "command"])?;
        provider.tool.install(job, found)?;
        let now = provider.look(job)?;
        let (is, should) = (now.state.value(), self.spec.ensure.value());
        let is_done = match self.spec.ensure {
            Ensure::Latest if self.latest.is_some() => now != *found,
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

    fn remove(&self, job: &Job, found: &Found) -> Result<()> {
        let provider = self.provider()?;
        self.warn_of_unused(job.cx, &["uninstall_options", "responsefile", "command"])?;
        provider.tool.remove(job, found)?;
        let now = provider.look(job)?;
        if now.is_installed() && now.name == found.name {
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

    fn batch_part(&mut self, cx: &Context) -> BatchPart {
        if !cx.host.settings.batch_packages || self.was_in_batch {
            return BatchPart::Alone;
        }
        // Its own turn will meet the same error, and report it.
        self.look_ahead(cx).unwrap_or(BatchPart::Alone)
    }

    fn join_batch(&mut self) {
        self.was_in_batch = true;
    }

    fn apply_batch(&mut self, cx: &Context, targets: &[String]) -> Result<()> {
        let (tool, job) = (self.provider()?.tool, Job::new(cx, &self.spec));
        self.finish(&job)?;
        let flags = tool.order(&self.spec).map_or(&[][..], |order| order.flags);
        tool.install_all(&job, flags, targets)
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let provider = self.provider()?;
        self.spec.check_words()?;
        provider.check_ensure(cx.declaration, &self.spec)?;
        self.warn_of_unused(cx, &["mark", "flavor", "package_settings"])?;
        if !self.was_in_batch {
            self.found = provider.look(&Job::new(cx, &self.spec))?;
        }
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
            let latest = self.provider()?.tool.latest(&Job::new(cx, &self.spec), &self.found);
            self.latest = latest.doing(|| "Could not get latest version")?;
            if self.latest.is_none() {
                return Ok(false);
            }
        }
        let is_met = self.satisfies(property, &property.should);
        if property.name == "ensure" && is_met {
            let tool = self.provider()?.tool;
            self.is_only_unfinished = tool.is_unfinished(&Job::new(cx, &self.spec), &self.found)?;
            return Ok(!self.is_only_unfinished);
        }
        Ok(is_met)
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
        let ("mark", Some(mark)) = (property.name, self.spec.mark) else {
            return self.sync_ensure(cx);
        };
        let job = Job::new(cx, &self.spec);
        self.finish(&job)?;
        self.provider()?.tool.mark(&job, &self.found, mark)
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if !self.spec.reinstalls_on_refresh
            || self.spec.ensure.is_removal()
            || self.was_just_installed
        {
            return Ok(());
        }
        let (provider, job) = (self.provider()?, Job::new(cx, &self.spec));
        self.spec.check_words()?;
        self.finish(&job)?;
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

    fn describe_noop(&self, _: &Context, property: &Property) -> Option<String> {
        (property.name == "ensure" && self.is_only_unfinished)
            .then(|| "would finish work that stopped halfway (noop)".into())
    }

    fn describe_change(&self, _: &Context, property: &Property) -> Option<String> {
        match self.spec.ensure {
            _ if property.name != "ensure" => None,
            _ if self.is_only_unfinished => Some("finished work that stopped halfway".into()),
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
