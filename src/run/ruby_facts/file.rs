//! One file of Ruby facts, as far as it can be known without running it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::error::{Result, fail};
use crate::base::text::MIB;
use crate::catalog::{FileMetadata, RemoteKind};
use crate::facts::stand_ins::{self, StandIn};
use crate::settings::Settings;
use crate::sources::{Checksum, FileServer, Recursion, SourceQuery};
use crate::sys;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FactFile {
    /// Such as `systemd.rb`, or `util/puppet_settings.rb` for a library that a stand-in relies on.
    pub name: String,
    /// The server's, by which an unchanged file is not fetched again.
    checksum: Option<String>,
    fingerprint: String,
    /// The facts that it seems to add.
    pub facts: Vec<String>,
}

impl FactFile {
    pub fn read(name: &str, checksum: Option<String>, ruby: &[u8]) -> Self {
        Self {
            name: name.to_owned(),
            checksum,
            fingerprint: stand_ins::fingerprint(ruby),
            facts: added_by(&String::from_utf8_lossy(ruby)),
        }
    }

    pub fn is_library(&self) -> bool {
        self.name.contains('/')
    }

    pub fn stand_in(&self) -> Option<StandIn> {
        StandIn::find(self.name.strip_suffix(".rb")?, &self.fingerprint)
    }
}

/// Those of the server's environment, by name; `None` if it has no plugins mount there. Only a file
/// that differs from those in `known` is fetched.
pub fn on_server(
    settings: &Settings,
    server: &dyn FileServer,
    known: &[FactFile],
) -> Result<Option<Vec<FactFile>>> {
    let query = SourceQuery {
        source: &settings.pluginsource,
        follow_links: true,
        checksum_type: settings.digest_algorithm.name(),
        source_permissions: "ignore",
    };
    // The server lists the whole mount whatever path is asked for.
    let mut ignore = ["puppet", "puppet_x", "hiera", "augeas"].map(str::to_owned).to_vec();
    ignore.extend(settings.pluginsignore.split_whitespace().map(str::to_owned));
    let recursion = Recursion { limit: Some(3), ignore: &ignore, max_files: -1 };
    let Some(listing) = server.listing(query, recursion)? else { return Ok(None) };
    let mut files = Vec::new();
    for entry in &listing {
        let Some(name) = name_in_listing(entry) else { continue };
        let checksum = entry.checksum.as_ref().and_then(|checksum| checksum.value.clone());
        let is_same = |file: &&FactFile| file.name == name && file.checksum == checksum;
        if let Some(file) = known.iter().find(is_same).filter(|_| checksum.is_some()) {
            files.push(file.clone());
            continue;
        }
        let source = format!("{}/facter/{name}", settings.pluginsource);
        let ruby = download(server, &source, checksum.as_deref().unwrap_or_default())?;
        files.push(FactFile::read(name, checksum, &ruby));
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Some(files))
}

/// What is made of the content is remembered under its checksum, so the two must agree.
fn download(server: &dyn FileServer, source: &str, listed: &str) -> Result<Vec<u8>> {
    let Some((checksum @ Checksum::Whole(_), _)) = Checksum::split(listed) else {
        fail!("The server gave no checksum that poppet knows for {source}");
    };
    let mut ruby = Vec::new();
    server.download(source, None, &mut ruby)?;
    if !checksum.of_bytes(&ruby).text.eq_ignore_ascii_case(listed) {
        fail!("What arrived for {source} does not match the server's checksum");
    }
    Ok(ruby)
}

fn name_in_listing(entry: &FileMetadata) -> Option<&str> {
    let name = entry.relative_path.as_deref()?.strip_prefix("facter/")?;
    let is_wanted = is_fact_file(name) || libraries().any(|library| library == name);
    (entry.kind == RemoteKind::File && is_wanted).then_some(name)
}

/// As Facter's `*.rb` has it.
fn is_fact_file(name: &str) -> bool {
    name.ends_with(".rb") && !name.starts_with('.') && !name.contains('/')
}

fn libraries() -> impl Iterator<Item = String> {
    let relied_on = StandIn::latest().filter_map(StandIn::relies_on);
    relied_on.filter(|file| file.contains('/')).map(|file| format!("{file}.rb"))
}

/// By name. One that cannot be read has no stand-in, so it is Ruby that says why.
pub fn in_directory(directory: &Path) -> Vec<FactFile> {
    let Ok(entries) = std::fs::read_dir(directory) else { return Vec::new() };
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names: Vec<String> =
        names.filter(|name| is_fact_file(name)).chain(libraries()).collect();
    names.sort();
    let mut files = Vec::new();
    for name in names {
        let path = directory.join(&name);
        if path.is_file() {
            let ruby = sys::read_optional(&path, MIB).ok().flatten().unwrap_or_default();
            files.push(FactFile::read(&name, None, &ruby));
        }
    }
    files
}

/// The names that follow `Facter.add` as a symbol or a string.
fn added_by(ruby: &str) -> Vec<String> {
    let mut names = Vec::new();
    for call in ruby.split("Facter.add").skip(1) {
        let argument = call.trim_start_matches(['(', ' ']);
        let Some(literal) = argument.strip_prefix([':', '"', '\'']) else { continue };
        let literal = literal.trim_start_matches(['"', '\'']);
        let end = literal.find(['"', '\'', ')', ',', ' ', '\r', '\n']).unwrap_or(literal.len());
        names.push(literal[..end].to_lowercase());
    }
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn fact_names_are_found_in_ruby() {
        let ruby = "Facter.add(:b) do\nFacter.add('A', type: :aggregate)\nFacter.add \"c_#{x}\" \
                    do\nFacter.add(name)\nFacter.add(:b)";
        assert_eq!(super::added_by(ruby), ["a", "b", "c_#{x}"]);
    }
}
