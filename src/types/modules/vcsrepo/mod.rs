//! `vcsrepo`, from puppetlabs-vcsrepo.
//!
//! Only git. This file has the table and the parameters; `inspect` observes, `create` and
//! `change` act, `progress` picks up what they left halfway, `ownership` and `distrust` deal with
//! another user's repository, and all go through `git`.

mod change;
mod create;
mod distrust;
mod git;
mod inspect;
mod ownership;
mod progress;
mod secret_url;

use git::{Config, Setup};
use progress::Step;

use crate::base::error::{Result, error, fail};
use crate::log::{self, Level};
use crate::process;
use crate::resource::{
    Attribute, Catalog, Context, Declaration, Property, Relation, Resource, Type,
};
use crate::types::shared::parameters::absolute;
use crate::types::shared::releases;
use crate::value::Value;

const NOT_FOR_GIT: &str = "For other providers. As in Puppet, it has no effect with git.";

pub static TYPE: Type = Type {
    module: releases::VCSREPO,
    doc: "Keeps a git repository. It comes after the package git.\n\nA \
          password in source is kept out of logs, reports and the list of processes. But git \
          stores it in the repository, and shows it among its arguments for a submodule with a \
          relative URL; prefer identity or a credential helper.\n\ngit refuses to work in another \
          user's repository. So if owner is set and user is not the same, the path is added to \
          safe.directory in git's system settings, until the repository is removed. If the site's \
          module is older than 5.1.0, only poppet's own git commands accept the path. Those run \
          none of the owner's hooks, and a setting of the owner's that names a command fails the \
          resource. An owner who means harm can still misuse whoever runs git there, which by \
          default is root; set user to the owner to avoid that.",
    attributes: &[
        Attribute::property(
            "ensure",
            "present, latest (which follows the remote's branch), bare, mirror or absent. absent \
             leaves a working copy whose URL is not exactly source.",
        ),
        Attribute::parameter("path", "The repository's directory; by default, the title."),
        Attribute::property(
            "source",
            "The URL to clone, or a hash of URLs by remote. Other remotes are removed, unless the \
             site's module is older than 1.5.0. Without it, it starts empty.",
        ),
        Attribute::property("revision", "The branch, tag or commit to check out."),
        Attribute::parameter("remote", "The remote to follow. Default: origin."),
        Attribute::parameter("branch", "The branch to clone."),
        Attribute::parameter("depth", "How many commits to clone. By default, all."),
        Attribute::parameter("submodules", "Whether to update submodules too. Default: true."),
        Attribute::parameter(
            "force",
            "Whether to delete whatever else is at path. Default: false.",
        ),
        Attribute::parameter(
            "keep_local_changes",
            "Whether edits survive a change of revision. Default: false.",
        ),
        Attribute::property(
            "excludes",
            "The lines of .git/info/exclude. With it, owner and group leave out the paths that \
             start with one of them, the top directory, and all whose name starts with a dot, \
             unless the site's module is older than 3.1.0.",
        ),
        Attribute::property("owner", "The user who is given the files after each change."),
        Attribute::property("group", "The group that is given them."),
        Attribute::property("skip_hooks", "Whether git's hooks are turned off."),
        Attribute::property(
            "safe_directory",
            "Whether git trusts the path, with its hooks and settings, whoever owns it. With owner \
             the path is listed anyway: as in the module, false does not prevent that, but there \
             is a warning.",
        ),
        Attribute::parameter("user", "The user to run git as."),
        Attribute::parameter("umask", "The umask to run git with, in octal."),
        Attribute::parameter("identity", "An SSH key file."),
        Attribute::parameter("http_proxy", "A proxy's URL, or a hash of them by remote."),
        Attribute::parameter(
            "trust_server_cert",
            "Whether to accept any certificate. Default: false.",
        ),
        Attribute::parameter("tmpdir", "Has no effect, as no temporary script is written."),
        Attribute::parameter("basic_auth_username", NOT_FOR_GIT),
        Attribute::parameter("basic_auth_password", NOT_FOR_GIT),
        Attribute::parameter("compression", NOT_FOR_GIT),
        Attribute::parameter("configuration", NOT_FOR_GIT),
        Attribute::parameter("conflict", NOT_FOR_GIT),
        Attribute::parameter("cvs_rsh", NOT_FOR_GIT),
        Attribute::parameter("fstype", NOT_FOR_GIT),
        Attribute::parameter(
            "includes",
            "Has no effect with git. There is a warning if the working tree is sparse, or the \
             site's module would make it so.",
        ),
        Attribute::parameter("module", NOT_FOR_GIT),
        Attribute::parameter("p4config", NOT_FOR_GIT),
    ],
    providers: &[("git", "Runs git.")],
    differences: &[
        "Looking changes nothing: the remote is asked, and fetched only for a change. Ruby \
         fetches even under noop.",
        "owner, group, excludes and safe_directory are reported when they are put right, and the \
         first two are judged by the top directory, or with excludes by its entries. Ruby \
         sets them silently.",
        "force deletes only what is not the wanted repository, even a plain file. With latest, \
         Ruby clones afresh on every run.",
        "With latest and no source, a branch follows its remote by fast-forward. Ruby never moves \
         it.",
        "Another user's hooks and commands run only with safe_directory => true. Ruby runs them.",
        "A clone, checkout or removal that fails or is killed halfway is finished by the next run. \
         Ruby takes it for done. Files that differ from HEAD in half a checkout are put in git's \
         stash first, with a warning.",
        "A path is listed in safe.directory once, and by the agent itself. Ruby may list it again \
         at each change, and fails if user may not write git's system settings.",
        "A bare repository can become latest, and http_proxy may be any proxy that git knows. \
         Ruby fails.",
        "SSH host keys are checked. Some releases of the module differ.",
    ],
    identity: |declaration| Some(declaration.namevar("path")),
    ..Type::new("vcsrepo", parse)
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Absent,
    Present,
    Latest,
    Bare,
    Mirror,
}

impl State {
    const NAMES: [(&str, Self); 5] = [
        ("absent", Self::Absent),
        ("present", Self::Present),
        ("latest", Self::Latest),
        ("bare", Self::Bare),
        ("mirror", Self::Mirror),
    ];

    fn value(self) -> Value {
        Value::symbol(match self {
            Self::Absent => "absent",
            Self::Present => "present",
            Self::Latest => "latest",
            Self::Bare => "bare",
            Self::Mirror => "mirror",
        })
    }

    fn is_bare(self) -> bool {
        matches!(self, Self::Bare | Self::Mirror)
    }
}

struct Repository {
    path: String,
    wanted: Option<State>,
    /// Each remote's name and URL.
    sources: Vec<(String, String)>,
    remote: String,
    revision: Option<String>,
    branch: Option<String>,
    depth: Option<u32>,
    submodules: bool,
    force: bool,
    keeps_changes: bool,
    excludes: Vec<String>,
    owner: Option<String>,
    group: Option<String>,
    skips_hooks: Option<bool>,
    is_safe: Option<bool>,
    /// Whether git runs as someone other than the owner.
    is_foreign: bool,
    setup: Setup,
    /// As observed.
    state: State,
    config: Config,
    /// Where an earlier run's change ended.
    left: Option<Step>,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&[
        "branch", "depth", "excludes", "group", "identity", "owner", "revision", "source", "user",
    ]);
    let checked = |name: &str, text: String| {
        if text.is_empty() || text.starts_with('-') || text.contains(char::is_whitespace) {
            return Err(declaration.harmful(name, format_args!("git allows no name like '{text}'")));
        }
        Ok(text)
    };
    let name = |name: &str| match declaration.text(name)? {
        Some(text) => checked(name, text).map(Some),
        None => Ok(None),
    };
    let lines = |name: &str| {
        declaration
            .list(name)
            .map(|items| items.iter().flat_map(|it| it.lines()).map(Into::into).collect())
    };
    let path = absolute(declaration, "path", declaration.namevar("path"))?
        .trim_end_matches('/')
        .to_owned();
    if std::path::Path::new(&path).file_name().is_none() {
        return Err(declaration.harmful("path", "it must end with a folder's name"));
    }
    let remote = name("remote")?.unwrap_or_else(|| "origin".into());
    let sources: Vec<(String, String)> = match declaration.get("source") {
        Value::Hash(urls) => urls
            .iter()
            .map(|(name, url)| Ok((checked("source", name.to_string())?, url.to_string())))
            .collect::<Result<_>>()?,
        _ => declaration.text("source")?.map(|url| (remote.clone(), url)).into_iter().collect(),
    };
    let (revision, owner) = (name("revision")?, declaration.text("owner")?);
    let is_safe = declaration.flag("safe_directory")?;
    let is_foreign = owner.is_some() && owner != declaration.text("user")?;
    let trusted = (is_foreign || is_safe == Some(true)).then_some(path.as_str());
    // As in Puppet, a managed property implies ensure.
    let implied = (revision.is_some() || !sources.is_empty()).then_some(State::Present);
    Ok(Box::new(Repository {
        setup: Setup::parse(declaration, trusted, &sources)?,
        wanted: declaration.choice("ensure", &State::NAMES)?.or(implied),
        branch: name("branch")?,
        depth: declaration.leniently("depth", Declaration::integer)?.filter(|depth| *depth > 0),
        submodules: declaration.flag("submodules")?.unwrap_or(true),
        force: declaration.flag("force")?.unwrap_or(false),
        keeps_changes: declaration.flag("keep_local_changes")?.unwrap_or(false),
        excludes: lines("excludes")?,
        group: declaration.text("group")?,
        skips_hooks: declaration.flag("skip_hooks")?,
        is_safe,
        is_foreign,
        path,
        sources,
        remote,
        revision,
        owner,
        state: State::Absent,
        config: Config::default(),
        left: None,
    }))
}

impl Repository {
    /// The URL to clone, if there is a source.
    fn url(&self) -> Result<Option<&str>> {
        let found = self.sources.iter().find(|(name, _)| *name == self.remote);
        if found.is_none() && !self.sources.is_empty() {
            fail!("source has no URL for the remote '{}'", self.remote);
        }
        Ok(found.map(|(_, url)| url.as_str()))
    }
}

/// Logs under the name that Puppet gives a provider.
fn announce(cx: &Context, message: &str) {
    let Declaration { reference, origin, .. } = cx.declaration;
    let source = || Some((format!("{reference}(provider=git)"), origin.clone()));
    log::write(Level::Notice, source, message);
}

impl Resource for Repository {
    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        ["git", "git-core", "mercurial", "subversion"]
            .map(|name| Relation::require("package", name))
            .into()
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        process::which("git").map(|_| Some("git")).ok_or_else(|| error!("git is not installed"))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        if self.wanted.is_some_and(State::is_bare) && self.revision.is_some() {
            fail!("A bare repository can have no revision");
        }
        if self.wanted != Some(State::Absent) {
            self.left = self.step_left(cx)?;
        }
        (self.state, self.config) = self.identify(cx)?;
        if self.wanted != Some(State::Absent) {
            if self.is_foreign && self.is_safe != Some(true) && self.state != State::Absent {
                self.distrust_owner(cx)?;
            }
            self.warn_of_includes(cx)?;
        }
        match self.properties(cx) {
            // Before 2.38, git heeds safe.directory only in its files, so the rest waits for that.
            Err(cause)
                if cause.to_string().contains(ownership::SAFE) && self.is_unlisted(cx)? =>
            {
                let ensure = Property::new("ensure", self.state.value(), Value::Undef);
                Ok(vec![ensure, Property::new("safe_directory", false, true)])
            }
            properties => properties,
        }
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        if property.name == "ensure" && *wanted == Value::PRESENT {
            !property.is.is_absent()
        } else {
            property.is.resembles(wanted)
        }
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        if self.wanted != Some(State::Absent) && self.is_unlisted(cx)? {
            self.list_as_safe(cx)?;
        }
        if let Some(step) = self.left
            && self.state != State::Absent
        {
            self.repair(cx, &self.setup.git(cx, &self.path)?, step)?;
            self.left = Some(Step::Finishing);
        }
        self.change(cx, property.name)
    }
}
