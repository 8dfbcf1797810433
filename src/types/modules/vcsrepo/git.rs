//! Running git, and what it says about one repository.
//!
//! git runs as the resource's user, never prompts, and never looks above the repository.
//! Credentials in URLs are taken out of its errors.

use std::path::Path;

use super::inspect::NO_HOOKS;
use super::ownership::SAFE;
use super::secret_url::{self, Access, STAND_IN, Setting};
use crate::base::error::{Error, Result};
use crate::base::secrets::REDACTED;
use crate::process::{Command, Output};
use crate::resource::{Context, Declaration};
use crate::sources::url::credentials_in;
use crate::sys::accounts;
use crate::types::shared::shell::quoted;

const SSH_OPTIONS: &str = "-o IgnoreUnknown=IdentityAgent -o IdentitiesOnly=yes -o \
                           IdentityAgent=none -o PasswordAuthentication=no -o \
                           KbdInteractiveAuthentication=no -o ConnectTimeout=120";

/// How git is to be run.
pub struct Setup {
    pub user: Option<String>,
    identity: Option<String>,
    pub umask: Option<u32>,
    pub has_hooks_off: bool,
    /// As for `git -c`, but through the environment, since a proxy's URL may hold a password.
    settings: Vec<Setting>,
    has_sensitive_source: bool,
    /// What no log may show.
    secrets: Vec<String>,
}

#[derive(Clone)]
pub struct Git<'a> {
    command: Command,
    directory: &'a str,
    /// Those of [`Setting::to_parameter`].
    settings: Vec<String>,
    secrets: &'a [String],
    has_sensitive_source: bool,
}

impl Setup {
    /// git is to work in the `trusted` path whoever owns it.
    pub fn parse(
        declaration: &Declaration,
        trusted: Option<&str>,
        urls: &[(String, String)],
    ) -> Result<Self> {
        let proxy = declaration.get("http_proxy");
        let mut settings: Vec<Setting> = proxy
            .entries()
            .iter()
            .map(|(remote, url)| Setting::new(format!("remote.{remote}.proxy"), url.to_string()))
            .collect();
        settings.extend(proxy.as_str().map(|url| Setting::new("http.proxy", url)));
        if declaration.flag("trust_server_cert")? == Some(true) {
            settings.push(Setting::new("http.sslVerify", "false"));
        }
        settings.extend(trusted.map(|path| Setting::new(SAFE, path)));
        let secret = |url: &str| {
            if declaration.is_sensitive("source") {
                Some(url.into())
            } else {
                credentials_in(url).map(Into::into)
            }
        };
        let proxies = proxy
            .entries()
            .iter()
            .map(|(_, url)| url)
            .chain([proxy])
            .filter_map(|url| url.as_str());
        let mut secrets: Vec<String> = urls.iter().filter_map(|(_, url)| secret(url)).collect();
        secrets.extend(proxies.filter_map(credentials_in).map(Into::into));
        let umask = match declaration.text("umask")? {
            Some(text) => match u32::from_str_radix(&text, 8) {
                Ok(umask) => Some(umask),
                Err(_) => return Err(declaration.unsupported("umask")),
            },
            None => None,
        };
        Ok(Self {
            user: declaration.text("user")?,
            identity: declaration.text("identity")?,
            umask,
            has_hooks_off: false,
            settings,
            has_sensitive_source: declaration.is_sensitive("source"),
            secrets,
        })
    }

    /// Whatever the repository or its submodules say.
    pub fn turn_hooks_off(&mut self) {
        self.has_hooks_off = true;
        self.settings.push(Setting::new("core.hooksPath", NO_HOOKS));
        self.settings.push(Setting::new("core.fsmonitor", ""));
    }

    pub fn git<'a>(&'a self, cx: &Context, directory: &'a str) -> Result<Git<'a>> {
        let mut command = Command::new("git").umask(self.umask).env("GIT_TERMINAL_PROMPT", "0");
        command = command.credentials(cx.credentials(self.user.as_deref(), None)?);
        if let Some(user) =
            cx.user(&self.user.clone().unwrap_or_else(|| accounts::effective_uid().to_string()))?
        {
            command = command.env("HOME", user.home);
        }
        if let Some(identity) = &self.identity {
            command = command
                .env("GIT_SSH_COMMAND", format!("ssh -i {} {SSH_OPTIONS}", quoted(identity)));
        }
        // If the repository is damaged, git must not go on to one in a directory above it.
        let command = command.env(
            "GIT_CEILING_DIRECTORIES",
            Path::new(directory).parent().unwrap_or(Path::new("/")),
        );
        Ok(Git {
            command,
            directory,
            settings: self.settings.iter().map(Setting::to_parameter).collect(),
            secrets: &self.secrets,
            has_sensitive_source: self.has_sensitive_source,
        })
    }
}

impl Git<'_> {
    /// For the system's settings, which `user` may not change.
    pub fn of_system() -> Self {
        Self {
            command: Command::new("git"),
            directory: "/",
            settings: Vec::new(),
            secrets: &[],
            has_sensitive_source: false,
        }
    }

    /// For what needs no repository, or makes one.
    pub fn outside(&self) -> Self {
        Self { directory: "/", ..self.clone() }
    }

    /// What to call the URL in git's arguments. It takes [`Self::reaching`] to use that name.
    pub fn name_for<'u>(&self, url: &'u str) -> &'u str {
        if self.has_sensitive_source || credentials_in(url).is_some() { STAND_IN } else { url }
    }

    /// For a command that talks to the URL, by its name or as a remote.
    pub fn reaching(&self, url: &str) -> Result<Self> {
        let mut git = self.clone();
        if self.name_for(url) == STAND_IN {
            let access = Access::to(url)?;
            git.settings.extend(access.settings.iter().map(Setting::to_parameter));
            git.command = git
                .command
                .env(secret_url::USER_VARIABLE, access.user)
                .env(secret_url::PASSWORD_VARIABLE, access.password);
        }
        Ok(git)
    }

    fn output(&self, words: &[&str], accepted: &[i32]) -> Result<Output> {
        let mut command = self.command.clone().args(words).cwd(self.directory);
        if !self.settings.is_empty() {
            command = command.env("GIT_CONFIG_PARAMETERS", self.settings.join(" "));
        }
        let output = command.run()?;
        if output.code().is_some_and(|code| accepted.contains(&code)) {
            return Ok(output);
        }
        let said = String::from_utf8_lossy(if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        });
        let mut message =
            format!("Execution of 'git {}' {}: {}", words.join(" "), output.outcome(), said.trim());
        message = message.replace(STAND_IN, REDACTED);
        for secret in self.secrets {
            message = message.replace(secret, REDACTED);
        }
        Err(Error::new(message))
    }

    pub fn run(&self, words: &[&str]) -> Result<String> {
        self.output(words, &[0]).map(|output| output.text())
    }

    /// For a command that says "there is none" by exit code 1.
    pub fn ask(&self, words: &[&str]) -> Result<Option<String>> {
        let output = self.output(words, &[0, 1])?;
        Ok(if output.succeeded() { Some(output.text().trim_end().to_owned()) } else { None })
    }

    pub fn commit(&self, name: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")])
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Result<Option<String>> {
        let full = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(full.and_then(|full| full.strip_prefix("refs/heads/").map(Into::into)))
    }

    /// The commit that the first of these full names has on the remote now. Unlike a fetch, this
    /// changes nothing.
    pub fn remote_commit(&self, remote: &str, names: &[String]) -> Result<Option<String>> {
        let words: Vec<&str> =
            ["ls-remote", remote].into_iter().chain(names.iter().map(String::as_str)).collect();
        let listing = self.run(&words)?;
        let find = |name: &String| {
            listing.lines().find_map(|line| line.strip_suffix(name.as_str())?.strip_suffix('\t'))
        };
        Ok(names.iter().find_map(find).map(Into::into))
    }
}

/// A repository's own settings.
#[derive(Default)]
pub struct Config(pub Vec<(String, String)>);

impl Config {
    /// It is read as a plain file, which works whoever owns the repository.
    pub fn read(git: &Git, file: &str) -> Result<Self> {
        let listing = git.outside().run(&["config", "--file", file, "--list", "--null"])?;
        let entries = listing
            .split_terminator('\0')
            .map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
        Ok(Self(entries.map(|(key, value)| (key.into(), value.into())).collect()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    /// Each remote that has this setting, with its value.
    pub fn of_remotes(&self, setting: &str) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(move |(key, value)| {
            let (remote, name) = key.strip_prefix("remote.")?.rsplit_once('.')?;
            (name == setting).then_some((remote, value.as_str()))
        })
    }

    pub fn url(&self, remote: &str) -> Option<&str> {
        self.of_remotes("url").find(|(name, _)| *name == remote).map(|(_, url)| url)
    }
}
