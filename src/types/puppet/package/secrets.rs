//! Keeping a Sensitive `source` or `install_options` out of a tool's arguments, which every user
//! can read.
//!
//! A source is fetched by the agent, and the tool gets a private copy. Options that can hold a
//! password go in a private file of settings, or to pip in its input and environment. What is not
//! Sensitive is passed as it is.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::job::Job;
use super::options::{select, take};
use crate::base::error::{Doing, Result};
use crate::base::text::MIB;
use crate::process::Command;
use crate::sys;
use crate::types::shared::download::{Access, Download};
use crate::types::shared::shell::single_quoted;

const APK_REPOSITORIES: &str = "/etc/apk/repositories";
const APK_MORE_REPOSITORIES: [&str; 2] = ["/etc/apk/repositories.d", "/lib/apk/repositories.d"];
const DNF_SETTINGS: [&str; 1] = ["/etc/dnf/dnf.conf"];
/// Where yum is only a name for dnf, it has dnf's.
const YUM_SETTINGS: [&str; 3] = ["/etc/yum/yum.conf", "/etc/yum.conf", DNF_SETTINGS[0]];
const YUM_CREDENTIALS: [&str; 5] =
    ["proxy", "proxy_username", "proxy_password", "username", "password"];

fn has_secret_options(job: &Job) -> bool {
    job.cx.declaration.is_sensitive("install_options")
}

fn private_file(job: &Job, name: &str, content: &[u8]) -> Result<String> {
    let path = job.private_path(name)?;
    fs::write(&path, content).doing(|| format!("Could not write {}", path.display()))?;
    Ok(path.display().to_string())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(sys::read_optional(path, MIB)?.unwrap_or_default())
}

/// What to hand to the tool for a source. Some tools know a file only by its extension.
pub fn source(job: &Job, location: &str, extension: &str) -> Result<String> {
    let is_secret = job.cx.declaration.is_sensitive("source");
    let download = match Download::parse(location, is_secret) {
        Ok(download) if is_secret => download,
        _ => return Ok(location.to_owned()),
    };
    let path = job.private_path(&format!("package.{extension}"))?;
    let mut file = File::create(&path).doing(|| format!("Could not write {}", path.display()))?;
    download.copy(job.cx, &Access::default(), None, &mut file)?;
    Ok(path.display().to_string())
}

pub fn apt_options(job: &Job) -> Result<Vec<String>> {
    let mut options = job.spec.install_options.clone();
    if !has_secret_options(job) {
        return Ok(options);
    }
    // apt's files have no way to escape a quotation mark.
    let fits = |setting: &str| setting.contains('=') && !setting.contains('"');
    let settings = take(&mut options, &["-o", "--option"], fits);
    if !settings.is_empty() {
        let pairs = settings.iter().filter_map(|setting| setting.split_once('='));
        let content: String = pairs.map(|(name, value)| format!("{name} \"{value}\";\n")).collect();
        options.extend(["-c".into(), private_file(job, "apt.conf", content.as_bytes())?]);
    }
    Ok(options)
}

/// A file of repositories replaces the system's, so it lists those too.
pub fn apk_options(job: &Job, mut options: Vec<String>) -> Result<Vec<String>> {
    let has_other_root = !select(&options, &["--root", "-p"], &[]).is_empty();
    if !has_secret_options(job) || has_other_root {
        return Ok(options);
    }
    let repositories = take(&mut options, &["--repository", "-X"], |_| true);
    if repositories.is_empty() {
        return Ok(options);
    }
    let lists = match take(&mut options, &["--repositories-file"], |_| true).pop() {
        Some(own) => vec![own.into()],
        None => apk_lists(),
    };
    let mut content = repositories.join("\n").into_bytes();
    for list in lists {
        content.push(b'\n');
        content.extend(read(&list)?);
    }
    content.push(b'\n');
    options.extend(["--repositories-file".into(), private_file(job, "repositories", &content)?]);
    Ok(options)
}

fn apk_lists() -> Vec<PathBuf> {
    let mut lists: Vec<PathBuf> = Vec::new();
    for entry in APK_MORE_REPOSITORIES.iter().flat_map(fs::read_dir).flatten().flatten() {
        let path = entry.path();
        let is_overridden = lists.iter().any(|list| list.file_name() == path.file_name());
        if path.extension().is_some_and(|it| it == "list") && !is_overridden {
            lists.push(path);
        }
    }
    lists.insert(0, APK_REPOSITORIES.into());
    lists
}

/// A file of settings replaces the system's, so it starts as a copy of that. It cannot amend a
/// repository that another file defines.
pub fn yum_options(job: &Job, program: &str, mut options: Vec<String>) -> Result<Vec<String>> {
    let has_other_root = !select(&options, &["--installroot"], &[]).is_empty();
    if !has_secret_options(job) || has_other_root {
        return Ok(options);
    }
    let is_credential = |setting: &str| {
        setting.split_once('=').is_some_and(|(name, _)| YUM_CREDENTIALS.contains(&name))
    };
    let credentials = take(&mut options, &["--setopt"], is_credential);
    let repositories = take(&mut options, &["--repofrompath"], |it| it.contains("://"));
    if credentials.is_empty() && repositories.is_empty() {
        return Ok(options);
    }
    let usual = match program {
        "dnf" => &DNF_SETTINGS[..],
        "tdnf" => &["/etc/tdnf/tdnf.conf"],
        _ => &YUM_SETTINGS,
    };
    let mut content = match take(&mut options, &["--config", "-c"], |_| true).pop() {
        Some(own) => fs::read(own).doing(|| "Could not read the file that --config names")?,
        None => match usual.iter().map(Path::new).find(|path| path.exists()) {
            Some(path) => read(path)?,
            None => Vec::new(),
        },
    };
    content.extend(format!("\n[main]\n{}\n", credentials.join("\n")).bytes());
    for (id, url) in repositories.iter().filter_map(|it| it.split_once(',')) {
        content.extend(format!("[{id}]\nname={id}\nbaseurl={url}\n").bytes());
        options.push(format!("--enablerepo={id}"));
    }
    options.push(format!("--config={}", private_file(job, "yum.conf", &content)?));
    Ok(options)
}

/// Ends a `pip install` with the options and the requirement.
pub fn pip_arguments(job: &Job, mut command: Command, requirement: &str) -> Command {
    let mut options = job.spec.install_options.clone();
    let mut input = String::new();
    if has_secret_options(job) {
        let mut listed =
            vec![&["--extra-index-url"][..], &["--find-links", "-f"], &["--trusted-host"]];
        let index = &["--index-url", "-i", "--pypi-url"];
        if options.iter().any(|option| option == "--isolated") {
            // It then ignores the environment. In a file, the index drops those named before it.
            listed.insert(0, index);
        } else {
            for (names, variable) in [(&index[..], "PIP_INDEX_URL"), (&["--proxy"], "PIP_PROXY")] {
                if let Some(value) = take(&mut options, names, |_| true).pop() {
                    command = command.env(variable, value);
                }
            }
        }
        for names in listed {
            for value in take(&mut options, names, |_| true) {
                input += &format!("{} {}\n", names[0], single_quoted(&value));
            }
        }
    }
    let is_secret = job.cx.declaration.is_sensitive("source");
    if is_secret {
        input += &match options.pop_if(|last| last == "-e" || last == "--editable") {
            Some(_) => format!("-e {}\n", single_quoted(requirement)),
            None => format!("{requirement}\n"),
        };
    }
    if !input.is_empty() {
        // Asked for a password, pip would take these lines for the answer.
        command = command.env("PIP_NO_INPUT", "1").args(["-r", "/dev/stdin"]).input(input);
    }
    // The options come last, since `-e` must be next to the requirement.
    command.args(options).args((!is_secret).then_some(requirement))
}
