//! Observing a repository, without changing it.
//!
//! The remote is asked with `ls-remote` and never fetched from, so that noop leaves no trace.

use std::path::Path;

use super::git::{Config, Git};
use super::progress::{self, REMOVING, Step};
use super::secret_url::STAND_IN;
use super::{Repository, State};
use crate::base::error::{Doing, Result, fail};
use crate::base::text::MIB;
use crate::log::Level;
use crate::resource::{Context, Property};
use crate::sources::url::without_credentials;
use crate::sys::place::FileKind;
use crate::sys::{self, files};
use crate::types::shared::releases::{VCSREPO_MANAGES_REMOTES, VCSREPO_TAKES_INCLUDES};
use crate::value::Value;

pub const NO_HOOKS: &str = "/dev/null";
const SHORTEST_ABBREVIATION: usize = 7;

/// Whether two URLs are the same repository. A changed password must not make `force` delete it.
fn is_same_place(ours: &str, theirs: &str) -> bool {
    let bare = |url| {
        without_credentials(url)
            .replace("[redacted]@", "")
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .to_owned()
    };
    bare(ours) == bare(theirs)
}

pub fn is_same_url(ours: &str, theirs: &str) -> bool {
    ours.trim_end_matches('/') == theirs.trim_end_matches('/')
}

impl Repository {
    pub(super) fn identify(&self, cx: &Context) -> Result<(State, Config)> {
        let kind = |name: &str| {
            let path = Path::new(&self.path).join(name);
            files::look(&path, true)
                .map(|found| found.map(|it| it.kind))
                .doing(|| format!("Could not look at {}", path.display()))
        };
        if self.left == Some(Step::Cloning) {
            return Ok((State::Absent, Config::default()));
        }
        let is_bare = match kind(".git")? {
            Some(FileKind::File) => {
                fail!(
                    "{} is a submodule or a linked worktree, which vcsrepo cannot manage",
                    self.path
                )
            }
            Some(_) if kind(".git/config")?.is_some() => false,
            None if kind("config")?.and(kind("HEAD")?).and(kind("objects")?).is_some() => true,
            _ => return Ok((State::Absent, Config::default())),
        };
        if self.wanted == Some(State::Absent) {
            let state = match is_bare {
                true => State::Bare,
                false if self.is_of_another_source()? => State::Absent,
                false => State::Present,
            };
            return Ok((state, Config::default()));
        }
        let config = Config::read(&self.setup.git(cx, &self.path)?, &self.own_file("config"))?;
        let is_ours = |url| {
            config
                .of_remotes("url")
                .any(|(_, known)| known == STAND_IN || is_same_place(url, known))
        };
        // Someone's fork may have source for its upstream, and a checkout would drop their work.
        let is_fork = config.url(&self.remote).is_some_and(|known| {
            known != STAND_IN && self.sources.iter().all(|(_, url)| !is_same_place(url, known))
        });
        let state = match is_bare {
            false if is_fork && !self.sources.is_empty() && !self.force => State::Absent,
            _ if !self.url()?.is_none_or(is_ours) => State::Absent,
            true if config.of_remotes("mirror").any(|(_, value)| value == "true") => State::Mirror,
            true => State::Bare,
            false => State::Present,
        };
        Ok((state, config))
    }

    /// Before a removal. git does not run as `user`, who may be gone already.
    fn is_of_another_source(&self) -> Result<bool> {
        let Some(url) = self.url()? else { return Ok(false) };
        let config = Config::read(&Git::of_system(), &self.own_file("config"))?;
        let known = config.url(&self.remote);
        Ok(!known.is_some_and(|known| known == STAND_IN || known == url))
    }

    pub(super) fn warn_of_includes(&self, cx: &Context) -> Result<()> {
        if cx.declaration.get("includes").items().is_empty() {
            return Ok(());
        }
        let is_sparse = || {
            let words = ["config", "--bool", "core.sparseCheckout"];
            self.setup.git(cx, &self.path)?.ask(&words).map(|it| it.as_deref() == Some("true"))
        };
        let remedy = if matches!(VCSREPO_TAKES_INCLUDES.is_at_site(cx), Ok(Some(true))) {
            "the site's module heeds it; to use that, add vcsrepo to ruby_types"
        } else if self.state == State::Present && is_sparse()? {
            "this working tree is sparse; 'git sparse-checkout disable' brings its files back"
        } else {
            return Ok(());
        };
        cx.log(Level::Warning, format_args!("includes has no effect with git, but {remedy}"));
        Ok(())
    }

    pub(super) fn properties(&self, cx: &Context) -> Result<Vec<Property>> {
        let source = self.source_property(cx);
        let has_right_source = self.has_right_urls();
        // With a stale URL the remote cannot be asked, and the update puts the URL right first.
        let is_latest = self.wanted == Some(State::Latest)
            && self.state == State::Present
            && has_right_source
            && self.is_latest(&self.setup.git(cx, &self.path)?)?;
        let is = match self.state {
            _ if is_latest => State::Latest,
            State::Absent if self.wanted == Some(State::Absent) && self.has_beside(REMOVING)? => {
                State::Present
            }
            state => state,
        };
        let mut properties =
            vec![Property::new("ensure", is.value(), self.wanted.map(State::value))];
        if is == State::Absent
            || self.wanted.is_some_and(|wanted| wanted != is && wanted != State::Present)
        {
            // Syncing ensure sets these too, and the next run must know that to tell drift.
            properties
                .extend([source, Property::new("revision", Value::ABSENT, self.revision.as_ref())]);
            return Ok(properties);
        }
        if self.is_foreign {
            properties.push(Property::new("safe_directory", !self.is_unlisted(cx)?, true));
        }
        properties.push(source);
        if cx.declaration.wants("revision") {
            properties.push(Property::new(
                "revision",
                self.current_revision(&self.setup.git(cx, &self.path)?, has_right_source)?,
                self.revision.as_ref(),
            ));
        }
        if !self.excludes.is_empty() {
            let content = sys::read_optional(Path::new(&self.own_file("info/exclude")), MIB)?;
            let lines = content.map(|it| Value::array(String::from_utf8_lossy(&it).lines()));
            let is = lines.unwrap_or(Value::ABSENT);
            properties.push(Property::new("excludes", is, Value::array(&self.excludes)));
        }
        let symbol = |is_so| Value::symbol(if is_so { "true" } else { "false" });
        let skips_hooks = symbol(self.config.get("core.hookspath") == Some(NO_HOOKS));
        properties.push(Property::new("skip_hooks", skips_hooks, self.skips_hooks.map(symbol)));
        properties.extend(self.owner_properties(cx)?);
        // It comes last, since another revision may be what cures it.
        if self.left.is_some() {
            properties.push(Property::new(progress::PROPERTY, "unfinished", "finished"));
        }
        Ok(properties)
    }

    fn has_right_urls(&self) -> bool {
        let is_right = |(name, url): &(String, String)| {
            self.config.url(name).is_some_and(|known| is_same_url(known, url))
        };
        self.sources.iter().all(is_right)
    }

    /// Those that `source` does not name.
    pub(super) fn unwanted_remotes(&self, cx: &Context) -> Vec<&str> {
        let mut names = Vec::new();
        for (name, _) in self.config.of_remotes("url") {
            if self.sources.iter().all(|(wanted, _)| wanted != name) && !names.contains(&name) {
                names.push(name);
            }
        }
        let are_managed = !names.is_empty()
            && !self.sources.is_empty()
            && VCSREPO_MANAGES_REMOTES.is_made(cx) == Some(true);
        if are_managed { names } else { Vec::new() }
    }

    fn source_property(&self, cx: &Context) -> Property {
        let shown = |remotes: &[(String, String)]| match remotes {
            [] => None,
            [(_, url)] => Some(Value::from(url)),
            several => Some(Value::hash(several.iter().map(|(name, url)| (name, url.into())))),
        };
        let should = Value::from(shown(&self.sources));
        let is = if self.has_right_urls() && self.unwanted_remotes(cx).is_empty() {
            should.clone()
        } else {
            let found = self.config.of_remotes("url").map(|(name, url)| (name.into(), url.into()));
            let mut found: Vec<(String, String)> = found.collect();
            found.sort();
            match &found[..] {
                // The URL alone would look right, where it is the remote's name that is wrong.
                [(name, url)] if *name != self.remote => Value::hash([(name, url.into())]),
                found => shown(found).unwrap_or(Value::ABSENT),
            }
        };
        let mut urls = self
            .sources
            .iter()
            .map(|(_, url)| url.as_str())
            .chain(self.config.of_remotes("url").map(|(_, url)| url));
        let has_secret = urls.any(|url| without_credentials(url) != url);
        Property::new("source", is, should).sensitive(has_secret)
    }

    /// For a command that talks to the remote that is followed.
    pub(super) fn online<'a>(&self, git: &Git<'a>) -> Result<Git<'a>> {
        match self.url().ok().flatten().or(self.config.url(&self.remote)) {
            Some(url) => git.reaching(url),
            None => Ok(git.clone()),
        }
    }

    fn has_remote(&self) -> bool {
        self.config.url(&self.remote).is_some()
    }

    fn is_latest(&self, git: &Git) -> Result<bool> {
        let Some(branch) = git.branch()?.filter(|_| self.has_remote()) else { return Ok(true) };
        let (theirs, ours) = (
            self.online(git)?.remote_commit(&self.remote, &[format!("refs/heads/{branch}")])?,
            git.commit("HEAD")?,
        );
        if theirs.is_none()
            && ours.is_some()
            && self.revision.as_ref().is_none_or(|wanted| *wanted == branch)
        {
            fail!("The remote '{}' has no branch '{branch}' to follow; set revision", self.remote);
        }
        Ok(theirs == ours)
    }

    /// The wanted revision if that is what is checked out, or else the commit that is.
    fn current_revision(&self, git: &Git, can_ask_remote: bool) -> Result<Value> {
        let Some(head) = git.commit("HEAD")? else {
            return Ok(git.branch()?.map_or(Value::ABSENT, Value::from));
        };
        let Some(revision) = &self.revision else { return Ok(head.into()) };
        if revision.len() >= SHORTEST_ABBREVIATION && head.starts_with(revision) {
            return Ok(revision.into());
        }
        let mut target = git.commit(&format!("refs/heads/{revision}"))?;
        if target.is_none() && can_ask_remote && self.has_remote() {
            let branch = revision.strip_prefix(&format!("{}/", self.remote)).unwrap_or(revision);
            let names = [
                format!("refs/tags/{revision}^{{}}"),
                format!("refs/tags/{revision}"),
                format!("refs/heads/{branch}"),
            ];
            target = self.online(git)?.remote_commit(&self.remote, &names)?;
        }
        if target.is_none() {
            target = git.commit(revision)?;
        }
        Ok(if target.as_ref() == Some(&head) { revision.into() } else { head.into() })
    }
}
