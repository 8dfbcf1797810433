//! `vcsrepo`, from puppetlabs-vcsrepo.
//!
//! Only git. This file has the table and the parameters; `inspect` observes, `create` and
//! `change` act, `progress` picks up what they left halfway, and all go through `git`.

mod change;
mod create;
mod git;
mod inspect;
mod progress;
mod secret_url;

use git::{Config, Setup};
use progress::Step;

use crate::base::error::{Result, error, fail};
use crate::process;
use crate::resource::{
    Attribute, Catalog, Context, Declaration, Property, Relation, Resource, Type,
};
use crate::types::shared::parameters::absolute;
use crate::value::Value;

const NOT_FOR_GIT: &str = "For other providers. As in Puppet, it has no effect with git.";

pub static TYPE: Type = Type {
    doc: "From puppetlabs-vcsrepo. Keeps a git repository. It comes after the package git.\n\nA \
          password in source is kept out of logs, reports and the list of processes. But git \
          stores it in the repository, and shows it among its arguments for a submodule with a \
          relative URL; prefer identity or a credential helper. git refuses to work in another \
          user's repository, so with owner, set user to the same, or else safe_directory.",
    attributes: &[
        Attribute::property(
            "ensure",
            "present, latest (which follows the remote's branch), bare, mirror or absent.",
        ),
        Attribute::parameter("path", "The repository's directory; by default, the title."),
        Attribute::property(
            "source",
            "The URL to clone, or a hash of URLs by remote. Without it, it starts empty.",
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
        Attribute::property("includes", "The only paths to check out."),
        Attribute::property(
            "excludes",
            "The lines of .git/info/exclude. These paths keep their owner.",
        ),
        Attribute::property("owner", "The user who is given the files after each change."),
        Attribute::property("group", "The group that is given them."),
        Attribute::property("skip_hooks", "Whether git's hooks are turned off."),
        Attribute::property(
            "safe_directory",
            "Whether git's system settings trust this directory, despite owner.",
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
    ],
    providers: &[("git", "Runs git.")],
    differences: &[
        "Looking changes nothing: the remote is asked, and fetched only for a change. Ruby \
         fetches even under noop.",
        "owner, group, excludes and safe_directory are reported when they are put right, and the \
         first two are judged by the top directory. Ruby sets them silently.",
        "force deletes only what is not the wanted repository. With latest, Ruby clones afresh on \
         every run.",
        "A clone, checkout or removal that fails or is killed halfway is finished by the next run. \
         Ruby takes it for done. Files that differ from HEAD in half a checkout are put in git's \
         stash first, with a warning.",
        "Remotes that source does not name are kept, and SSH host keys are checked. Some releases \
         of the module differ.",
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
    includes: Vec<String>,
    excludes: Vec<String>,
    owner: Option<String>,
    group: Option<String>,
    skips_hooks: Option<bool>,
    is_safe: Option<bool>,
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
    // As in Puppet, a managed property implies ensure.
    let implied = (revision.is_some() || !sources.is_empty()).then_some(State::Present);
    Ok(Box::new(Repository {
        setup: Setup::parse(declaration, &path, &sources)?,
        wanted: declaration.choice("ensure", &State::NAMES)?.or(implied),
        branch: name("branch")?,
        depth: declaration.leniently("depth", Declaration::integer)?.filter(|depth| *depth > 0),
        submodules: declaration.flag("submodules")?.unwrap_or(true),
        force: declaration.flag("force")?.unwrap_or(false),
        keeps_changes: declaration.flag("keep_local_changes")?.unwrap_or(false),
        includes: lines("includes")?,
        excludes: lines("excludes")?,
        group: declaration.text("group")?,
        skips_hooks: declaration.flag("skip_hooks")?,
        is_safe: declaration
            .flag("safe_directory")?
            .filter(|_| owner.is_some() && declaration.get("owner") != declaration.get("user")),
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

impl Resource for Repository {
    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        ["git", "git-core"].map(|name| Relation::require("package", name)).into()
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        process::which("git").map(|_| Some("git")).ok_or_else(|| error!("git is not installed"))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        if self.wanted.is_some_and(State::is_bare)
            && (self.revision.is_some() || !self.includes.is_empty())
        {
            fail!("A bare repository can have no revision and no includes");
        }
        if self.wanted != Some(State::Absent) {
            self.left = self.step_left(cx)?;
        }
        (self.state, self.config) = self.identify(cx)?;
        self.properties(cx)
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        if property.name == "ensure" && *wanted == Value::PRESENT {
            !property.is.is_absent()
        } else {
            property.is.resembles(wanted)
        }
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        if let Some(step) = self.left
            && self.state != State::Absent
        {
            self.repair(cx, &self.setup.git(cx, &self.path)?, step)?;
            self.left = Some(Step::Finishing);
        }
        self.change(cx, property.name)
    }
}
