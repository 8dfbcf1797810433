//! Where yum looks for repositories.
//!
//! The directories are looked for again after each change, since a resource may make one or edit
//! yum's configuration.

use std::fs::{self, File};
use std::path::Path;
use std::rc::Rc;

use super::section::{self, FORMAT};
use crate::base::error::{Doing, Result};
use crate::resource::{Cache, Context};
use crate::sys::staged::Outcome;
use crate::types::shared::records::{Flat, Revise, Store, Table, is_space};

/// The first that exists counts. Where both do, one is a link to the other.
const CONFIGS: [&str; 2] = ["/etc/yum.conf", "/etc/dnf/dnf.conf"];
const USUAL_DIRECTORIES: &str = "/etc/yum.repos.d /etc/yum/repos.d";
const SUFFIX: &str = ".repo";
pub const MAIN: &str = "main";
const LAYOUT: Cache<Layout> = Cache::named("yum's directories");

pub struct Layout {
    config: &'static str,
    /// Those that exist.
    directories: Vec<String>,
}

/// A file that is removed with its last section.
struct RepoFile(Flat);

pub fn store(path: String) -> Box<dyn Store> {
    Box::new(RepoFile(Flat { path, new_mode: 0o644 }))
}

impl Layout {
    pub fn of(cx: &Context) -> Result<Rc<Self>> {
        cx.host.caches.until_change(&LAYOUT, "", || {
            let config =
                CONFIGS.into_iter().find(|path| Path::new(path).exists()).unwrap_or(CONFIGS[0]);
            let table = Table::parse(&FORMAT, &store(config.to_owned()).read(cx)?);
            let set =
                table.find(MAIN).and_then(|at| section::setting(&table.lines(at), "reposdir"));
            let directories =
                set.as_deref().unwrap_or(USUAL_DIRECTORIES).split(|it| is_space(it) || it == ',');
            let directories =
                directories.map(|it| it.trim_end_matches('/')).filter(|it| Path::new(it).is_dir());
            Ok(Self { config, directories: directories.map(Into::into).collect() })
        })
    }

    /// The file for a new repository. A target outside yum's directories gives only the file's
    /// name.
    pub fn path(&self, name: &str, target: Option<&str>) -> String {
        let Some(last) = self.directories.last() else { return self.config.to_owned() };
        let Some(target) = target else { return format!("{last}/{name}{SUFFIX}") };
        let (directory, file) = target.rsplit_once('/').unwrap_or(("", target));
        let directory = self.directories.iter().find(|known| *known == directory).unwrap_or(last);
        format!("{directory}/{}{SUFFIX}", file.strip_suffix(SUFFIX).unwrap_or(file))
    }

    pub fn files(&self) -> Result<Vec<String>> {
        let mut files = vec![self.config.to_owned()];
        for directory in &self.directories {
            let entries = fs::read_dir(directory).and_then(Iterator::collect::<Result<Vec<_>, _>>);
            let names = entries
                .doing(|| format!("Could not list {directory}"))?
                .into_iter()
                .map(|it| it.file_name());
            let names = names
                .filter_map(|it| it.into_string().ok())
                .filter(|it| it.ends_with(SUFFIX) && !it.starts_with('.'));
            files.extend(
                names
                    .map(|name| format!("{directory}/{name}"))
                    .filter(|path| Path::new(path).is_file()),
            );
        }
        files[1..].sort();
        Ok(files)
    }
}

impl Store for RepoFile {
    fn target(&self) -> &str {
        self.0.target()
    }

    fn file(&self, cx: &Context) -> Result<Option<File>> {
        self.0.file(cx)
    }

    fn edit(&self, _: &Context, revise: Revise) -> Result<Outcome> {
        let is_spent =
            |content: &[u8]| !CONFIGS.contains(&self.target()) && !section::is_in(content);
        self.0.edit_or_remove(revise, &is_spent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_stays_within_yums_directories() {
        let layout = Layout { config: CONFIGS[0], directories: vec!["/a".into(), "/b".into()] };
        let paths = [None, Some("x"), Some("/a/x.repo"), Some("/a/../x")]
            .map(|target| layout.path("n", target));
        assert_eq!(paths, ["/b/n.repo", "/b/x.repo", "/a/x.repo", "/b/x.repo"]);
        assert_eq!(
            Layout { directories: Vec::new(), ..layout }.path("n", Some("x")),
            "/etc/yum.conf"
        );
    }
}
