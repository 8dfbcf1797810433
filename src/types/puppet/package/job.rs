//! Running a package tool for one resource.
//!
//! A command that finds the database locked is tried again. One that changes the host goes through
//! [`Job::change`], so that it outlives the agent and the next look at the list is a fresh one.

use std::cell::OnceCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::database::Database;
use super::spec::Spec;
use crate::base::error::{Error, Result};
use crate::log::Level;
use crate::process::{self, Command, Output};
use crate::resource::{Cache, Context};
use crate::state::Scratch;
use crate::sys::SYSTEM_DIRECTORIES;
use crate::types::shared::tool_lock::ToolLock;

pub const PACKAGE_LOCK: ToolLock = ToolLock { name: "package", is_locked_out };
/// What the tools say when another process has their lock, and not when they may not take it at
/// all.
const LOCK_COMPLAINTS: [&[&str]; 7] = [
    &["E: Could not get lock"],
    &["dpkg: error", "locked by another process"],
    &["dpkg: error", "was locked by", "process with pid"],
    &["debconf: DbDriver", "locked by another process"],
    &["can't create transaction lock", "temporarily"],
    &["Unable to lock database", "tempor"],
    &["Could not lock", "temporarily"],
];

/// By the command that printed each.
pub const LISTINGS: Cache<Database> = Cache::named("lists of packages");

pub struct Job<'a> {
    pub cx: &'a Context<'a>,
    pub spec: &'a Spec,
    /// For what the tool is not to get in its arguments.
    private: OnceCell<Scratch>,
}

impl<'a> Job<'a> {
    pub fn new(cx: &'a Context<'a>, spec: &'a Spec) -> Self {
        Self { cx, spec, private: OnceCell::new() }
    }

    /// A name in a folder that only we can enter, and that goes when the job does.
    pub fn private_path(&self, name: &str) -> Result<PathBuf> {
        if let Some(folder) = self.private.get() {
            return Ok(folder.path.join(name));
        }
        let folder = Scratch::within(&std::env::temp_dir())?;
        Ok(self.private.get_or_init(|| folder).path.join(name))
    }

    /// Runs a command, and again while it finds the database locked. Any other exit code is `Ok`.
    pub fn run(&self, command: &Command) -> Result<Output> {
        PACKAGE_LOCK.run(self.cx, &command.clone().sensitive(self.spec.sensitive), &Command::run)
    }

    /// The standard output of a command that must succeed.
    pub fn ask(&self, command: Command) -> Result<String> {
        let output = self.run(&command)?;
        if output.succeeded() { Ok(output.text()) } else { Err(self.failure(command, &output)) }
    }

    /// Runs a command that changes the host, and returns all that it printed.
    pub fn change(&self, command: Command) -> Result<String> {
        self.change_by(command, &Command::run)
    }

    /// [`Self::change`], with each try made by `attempt`.
    pub fn change_by(
        &self,
        command: Command,
        attempt: &dyn Fn(&Command) -> Result<Output>,
    ) -> Result<String> {
        let command = self.in_environment(command);
        let command = command.combined().must_finish().sensitive(self.spec.sensitive);
        let output = PACKAGE_LOCK.run(self.cx, &command, attempt);
        self.cx.host.caches.host_may_have_changed();
        let output = output?;
        if output.succeeded() { Ok(output.text()) } else { Err(command.failure(&output)) }
    }

    /// With the resource's `environment`. Lists that other resources share are made without it.
    pub fn in_environment(&self, mut command: Command) -> Command {
        for (name, value) in &self.spec.environment {
            command = command.env(name, value);
        }
        command
    }

    pub fn failure(&self, command: Command, output: &Output) -> Error {
        command.sensitive(self.spec.sensitive).failure(output)
    }

    /// A list of packages, kept until something may have changed the host.
    pub fn listing(&self, command: Command, parse: fn(&str) -> Database) -> Result<Rc<Database>> {
        self.listing_from(Vec::new, command, parse)
    }

    /// A list of packages that the tool reads from some files, kept until one of them changes.
    pub fn listing_from(
        &self,
        files: impl FnOnce() -> Vec<PathBuf>,
        command: Command,
        parse: fn(&str) -> Database,
    ) -> Result<Rc<Database>> {
        let key = command.to_string();
        self.cx.host.caches.from_files(&LISTINGS, &key, files, || Ok(parse(&self.ask(command)?)))
    }

    pub fn warn(&self, message: impl Display) {
        self.cx.log(Level::Warning, self.cx.declaration.redact(message.to_string()));
    }
}

/// For [`Job::listing_from`]: a program and the files of its database. There are none if it is not
/// the system's own or one of them is missing, since it may then keep its database anywhere.
pub fn database_files(program: &str, files: &[&str]) -> Vec<PathBuf> {
    let Some(program) = process::which(program) else { return Vec::new() };
    let is_systems = SYSTEM_DIRECTORIES.iter().any(|it| program.parent() == Some(Path::new(it)));
    if !is_systems || !files.iter().all(|file| Path::new(file).exists()) {
        return Vec::new();
    }
    files.iter().map(PathBuf::from).chain([program]).collect()
}

/// Some directories, and what is directly in them.
pub fn entries_of(directories: &[&str]) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = directories.iter().map(PathBuf::from).collect();
    for entry in directories.iter().flat_map(std::fs::read_dir).flatten().flatten() {
        paths.push(entry.path());
    }
    paths
}

fn is_locked_out(output: &Output) -> bool {
    let is_complaint = |line: &str| {
        LOCK_COMPLAINTS.iter().any(|words| words.iter().all(|word| line.contains(word)))
    };
    [&output.stdout, &output.stderr]
        .iter()
        .any(|said| String::from_utf8_lossy(said).lines().any(is_complaint))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Exit;

    #[test]
    fn only_a_lock_that_another_process_holds_is_waited_for() {
        for (said, expected) in [
            (
                "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7 (apt)",
                true,
            ),
            (
                "E: Could not open lock file /var/lib/dpkg/lock-frontend - open (13: Permission \
                 denied)",
                false,
            ),
            ("dpkg: error: dpkg frontend lock was locked by another process with pid 7", true),
            ("dpkg: error: dpkg frontend lock was locked by /bin/apt process with pid 7", true),
            ("dpkg: error: requested operation requires superuser privilege", false),
            (
                "error: can't create transaction lock on /var/lib/rpm/.rpm.lock (Resource \
                 temporarily unavailable)",
                true,
            ),
            (
                "error: can't create transaction lock on /var/lib/rpm/.rpm.lock (Permission \
                 denied)",
                false,
            ),
            ("ERROR: Unable to lock database: temporary error (try again later)", true),
            ("ERROR: Unable to lock database: Permission denied", false),
            (
                " * opkg_conf_load: Could not lock /var/lock/opkg.lock: Resource temporarily \
                 unavailable.",
                true,
            ),
        ] {
            let output = Output {
                exit: Exit::Code(1),
                stdout: Vec::new(),
                stderr: said.into(),
                truncated: false,
            };
            assert_eq!(is_locked_out(&output), expected, "{said}");
        }
    }
}
