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
use crate::resource::{Context, Property};
use crate::sources::url::without_credentials;
use crate::sys::place::FileKind;
use crate::sys::{self, files};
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
        // A removal runs no git, as its user may be gone already.
        if self.wanted == Some(State::Absent) {
            return Ok((if is_bare { State::Bare } else { State::Present }, Config::default()));
        }
        let config = Config::read(&self.setup.git(cx, &self.path)?, &self.own_file("config"))?;
        let is_ours = |url| {
            config
                .of_remotes("url")
                .any(|(_, known)| known == STAND_IN || is_same_place(url, known))
        };
        let state = match is_bare {
            _ if !self.url()?.is_none_or(is_ours) => State::Absent,
            true if config.of_remotes("mirror").any(|(_, value)| value == "true") => State::Mirror,
            true => State::Bare,
            false => State::Present,
        };
        Ok((state, config))
    }

    pub(super) fn properties(&self, cx: &Context) -> Result<Vec<Property>> {
        let source = self.source_property();
        let has_right_source = source.is == source.should;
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
        if let Some(wanted) = self.is_safe {
            properties.push(Property::new("safe_directory", self.is_listed_as_safe()?, wanted));
        }
        properties.push(source);
        if cx.declaration.wants("revision") {
            properties.push(Property::new(
                "revision",
                self.current_revision(&self.setup.git(cx, &self.path)?, has_right_source)?,
                self.revision.as_ref(),
            ));
        }
        for (name, file, wanted) in [
            ("includes", "sparse-checkout", &self.includes),
            ("excludes", "exclude", &self.excludes),
        ] {
            if !wanted.is_empty() {
                let content =
                    sys::read_optional(Path::new(&self.own_file(&format!("info/{file}"))), MIB)?;
                let lines =
                    content.map(|content| Value::array(String::from_utf8_lossy(&content).lines()));
                properties.push(Property::new(
                    name,
                    lines.unwrap_or(Value::ABSENT),
                    Value::array(wanted),
                ));
            }
        }
        properties.push(Property::new(
            "skip_hooks",
            self.config.get("core.hookspath") == Some(NO_HOOKS),
            self.skips_hooks,
        ));
        if self.owner.is_some() || self.group.is_some() {
            let stat = files::look(Path::new(&self.path), true);
            let stat = stat.doing(|| format!("Could not look at {}", self.path))?;
            let (uid, gid) = self.ids(cx)?;
            properties.push(Property::new("owner", stat.map(|it| it.uid), uid));
            properties.push(Property::new("group", stat.map(|it| it.gid), gid));
        }
        // It comes last, since another revision may be what cures it.
        if self.left.is_some() {
            properties.push(Property::new(progress::PROPERTY, "unfinished", "finished"));
        }
        Ok(properties)
    }

    pub(super) fn ids(&self, cx: &Context) -> Result<(Option<u32>, Option<u32>)> {
        let uid = match &self.owner {
            Some(owner) => Some(cx.uid(owner)?),
            None => None,
        };
        let gid = match &self.group {
            Some(group) => Some(cx.gid(group)?),
            None => None,
        };
        Ok((uid, gid))
    }

    pub(super) fn is_listed_as_safe(&self) -> Result<bool> {
        let listed =
            Git::of_system().ask(&["config", "--system", "--get-all", "safe.directory"])?;
        Ok(listed.is_some_and(|listed| listed.lines().any(|path| path == self.path)))
    }

    fn source_property(&self) -> Property {
        let found = |(name, url): &(String, String)| match self.config.url(name) {
            Some(known) if is_same_url(known, url) => url.into(),
            known => known.map_or(Value::ABSENT, Value::from),
        };
        let gather = |each: &dyn Fn(&(String, String)) -> Value| match self.sources.as_slice() {
            [] => Value::Undef,
            [only] => each(only),
            several => Value::hash(several.iter().map(|source| (&source.0, each(source)))),
        };
        let mut urls = self
            .sources
            .iter()
            .map(|(_, url)| url.as_str())
            .chain(self.config.of_remotes("url").map(|(_, url)| url));
        let has_secret = urls.any(|url| without_credentials(url) != url);
        Property::new("source", gather(&found), gather(&|(_, url)| url.into()))
            .sensitive(has_secret)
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
