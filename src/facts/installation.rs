//! Facts about the host's Ruby and its Ruby agent, which the modules that manage the agent read.
//! They come from the installed files, since starting Ruby would cost more than a whole run.

use std::path::{Path, PathBuf};

use super::root::Root;
use super::{Facts, augeas, known};
use crate::settings::{Interpreter, Settings};
use crate::sys::registry::{Data, Hive, Key};
use crate::sys::{self, layout};
use crate::value::Value;

/// Where the all-in-one packages of Puppet and OpenVox put all that they bring.
pub(super) const ALL_IN_ONE: &str = "/opt/puppetlabs/puppet";
/// `rbconfig.rb` defines one value by another, a few levels deep.
const EXPANSION_LIMIT: usize = 64;

pub fn facts(settings: &Settings, wants_augeas: bool) -> Facts {
    let root = Root::at("/");
    let on_windows = windows_directory();
    let mut rubies: Vec<PathBuf> = layout::RUBIES.iter().map(PathBuf::from).collect();
    rubies.extend(on_windows.iter().map(|it| it.join("puppet/bin/ruby.exe")));
    if let Interpreter::At(chosen) = &settings.ruby {
        rubies.insert(0, chosen.clone());
    }
    let ruby = rubies.iter().find_map(|program| Ruby::at(program));
    let version = match on_windows {
        Some(directory) => Root::at(directory).read("VERSION"),
        None => root.read(&format!("{ALL_IN_ONE}/VERSION")),
    };
    let augeas = if wants_augeas { augeas::version(ruby.as_ref()) } else { None };
    vec![
        ("aio_agent_version", version.as_deref().and_then(package_version).into()),
        ("augeas", known([("version", augeas.into())])),
        ("ruby", ruby.map_or(Value::Undef, |ruby| ruby.fact())),
    ]
}

/// What the host's Ruby agent sends: `openvox`, or from Puppet nothing. Modules make the name of
/// the agent's package from it. `None` if there is no Ruby agent.
pub fn implementation() -> Option<Value> {
    layout::agent_version_files().into_iter().find_map(|mut path| {
        // On Windows, the package's own version is beside the library.
        if path.ends_with("VERSION") {
            path.set_file_name("puppet/lib/ruby/vendor_ruby/puppet/version.rb");
        }
        let source = Root::at(path.parent()?).read("version.rb")?;
        Some(assigned(&source, "IMPLEMENTATION").into())
    })
}

fn windows_directory() -> Option<PathBuf> {
    let path = r"SOFTWARE\Puppet Labs\Puppet".to_owned();
    let key = Key { hive: Hive::LocalMachine, is_32_bit: false, path };
    ["RememberedInstallDir64", "RememberedInstallDir"].iter().find_map(|name| match key.get(name) {
        Ok(Some(Data::String(directory))) if !directory.is_empty() => Some(directory.into()),
        _ => None,
    })
}

/// The three to five numbers that a text begins with, without a nightly build's commit.
pub(super) fn package_version(text: &str) -> Option<&str> {
    let (mut end, mut count) = (0, 0);
    for part in text.split('.').take(5) {
        let digits = part.bytes().take_while(u8::is_ascii_digit).count();
        if digits > 0 {
            end += digits + usize::from(count > 0);
            count += 1;
        }
        if digits == 0 || digits < part.len() {
            break;
        }
    }
    Some(&text[..end]).filter(|_| count >= 3)
}

/// The string in Ruby's `NAME = "string"`.
fn assigned<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = source.split_once(&format!("{name} = "))?;
    rest.strip_prefix(['"', '\''])?.split(['"', '\'']).next()
}

/// An installed Ruby, as its `rbconfig.rb` describes it.
pub(super) struct Ruby {
    prefix: String,
    config: String,
}

impl Ruby {
    fn at(program: &Path) -> Option<Self> {
        let program = program.canonicalize().ok()?;
        let prefix = program.parent()?.parent()?;
        let root = Root::at(prefix);
        let prefix = prefix.to_string_lossy();
        let prefix = sys::paths::with_slashes(prefix.trim_start_matches(r"\\?\")).into_owned();
        let mut found = Vec::new();
        for directory in config_directories(&root) {
            if let Some(config) = root.read(&format!("{directory}/rbconfig.rb")) {
                found.push(Self { prefix: prefix.clone(), config });
            }
        }
        // Several releases may be installed side by side, each with a program of its own name.
        let name = program.file_name()?.to_string_lossy();
        let own = found.iter().position(|it| it.get("ruby_install_name").as_deref() == Some(&name));
        found.into_iter().nth(own.unwrap_or(0))
    }

    /// An entry of `RbConfig::CONFIG`.
    pub fn get(&self, name: &str) -> Option<String> {
        let mut text = format!("$({name})");
        for _ in 0..EXPANSION_LIMIT {
            let Some((before, rest)) = text.split_once("$(") else { return Some(text) };
            let (name, after) = rest.split_once(')')?;
            let value = match name {
                "prefix" => &self.prefix,
                "DESTDIR" => "",
                _ => assigned(&self.config, &format!("CONFIG[\"{name}\"]"))?,
            };
            text = [before, value, after].concat();
        }
        None
    }

    fn fact(&self) -> Value {
        known([
            ("platform", self.get("arch").into()),
            ("sitedir", self.get("sitelibdir").into()),
            ("version", self.get("RUBY_PROGRAM_VERSION").into()),
        ])
    }
}

/// The directories of libraries below a prefix, with Debian's for this processor.
pub(super) fn library_directories(prefix: &Root) -> Vec<String> {
    let mut directories = vec!["lib64".to_owned(), "lib".to_owned()];
    let processor = if std::env::consts::ARCH == "x86" { "i386" } else { std::env::consts::ARCH };
    for system in ["gnu", "gnueabihf", "gnueabi"] {
        directories.push(format!("lib/{processor}-linux-{system}"));
    }
    directories.retain(|directory| prefix.has(directory));
    directories
}

/// Red Hat has the file in `ruby`, Debian in `ruby/VERSION`, and others in `ruby/VERSION/PLATFORM`.
/// The newest release comes first.
fn config_directories(prefix: &Root) -> Vec<String> {
    let mut directories = Vec::new();
    for library in library_directories(prefix) {
        let ruby = format!("{library}/ruby");
        for version in prefix.list(&ruby).iter().rev() {
            if version.starts_with(|c: char| c.is_ascii_digit()) {
                let release = format!("{ruby}/{version}");
                let is_platform =
                    |name: &&String| name.contains("-linux") || name.contains("-mingw");
                let names = prefix.list(&release);
                directories
                    .extend(names.iter().filter(is_platform).map(|it| format!("{release}/{it}")));
                directories.push(release);
            }
        }
        directories.push(ruby);
    }
    directories
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_version_is_its_leading_numbers() {
        assert_eq!(package_version("8.10.0"), Some("8.10.0"));
        assert_eq!(package_version("7.34.0.12.g1a2b3c"), Some("7.34.0.12"));
        assert_eq!(package_version("8.1.0-rc1.2"), Some("8.1.0"));
        assert_eq!(package_version("1.2.3.4.5.6"), Some("1.2.3.4.5"));
        assert_eq!(package_version("8.10"), None);
        assert_eq!(package_version("é.1.1.1"), None);
    }

    #[test]
    fn a_value_that_is_defined_by_itself_is_missing() {
        let config = r#"CONFIG["arch"] = "a$(arch)""#.to_owned();
        assert_eq!(Ruby { prefix: String::new(), config }.fact(), Value::Undef);
    }
}
