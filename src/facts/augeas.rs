//! The version of Augeas. Facter asks `augparse`, or else Ruby's binding, and both ask the library.
//! So it is read from the library, if the host has either.

use std::io::BufRead;
use std::path::Path;
use std::time::Duration;

use super::installation::{ALL_IN_ONE, Ruby, library_directories, package_version};
use super::root::Root;
use crate::base::chunks;
use crate::process::{self, Command};
use crate::{log, sys};

/// In the library's table of built-in nodes, the version follows its node's path.
const NODE: &[u8] = b"/augeas/version\0";
const LONGEST_VERSION: usize = 16;
const DEADLINE: Duration = Duration::from_secs(10);

pub fn version(ruby: Option<&Ruby>) -> Option<String> {
    let bundled = sys::program_at(Path::new(ALL_IN_ONE).join("bin/augparse"));
    if let Some(augparse) = bundled.or_else(|| process::which("augparse")) {
        let program = augparse.canonicalize().ok()?;
        return program.ancestors().nth(2).and_then(below).or_else(|| ask(&augparse));
    }
    let ruby = ruby.filter(|ruby| has_binding(ruby))?;
    below(ruby.get("prefix")?.as_ref()).or_else(|| below("/usr".as_ref()))
}

/// Whether the host has Augeas's tools apart from Puppet's package, so that the fact needs no Ruby.
pub fn has_own_augeas() -> bool {
    let program = process::which("augparse").and_then(|it| it.canonicalize().ok());
    program.is_some_and(|it| !it.starts_with(ALL_IN_ONE))
}

fn has_binding(ruby: &Ruby) -> bool {
    let root = Root::at("/");
    let entry = |name| ruby.get(name).unwrap_or_default();
    let release = entry("ruby_version");
    let gem_homes = [
        format!("{}/rubygems-integration/{release}", entry("archlibdir")),
        format!("{}/gems/{release}", entry("rubylibprefix")),
        format!("/var/lib/gems/{release}"),
        "/usr/share/gems".to_owned(),
        "/usr/local/share/gems".to_owned(),
    ];
    let is_gem = |name: &String| name.starts_with("ruby-augeas-") || name.starts_with("augeas-");
    ["vendorarchdir", "sitearchdir"].iter().any(|it| root.has(&(entry(it) + "/_augeas.so")))
        || gem_homes.iter().any(|home| root.list(&format!("{home}/gems")).iter().any(is_gem))
}

fn below(prefix: &Path) -> Option<String> {
    let prefix = Root::at(prefix);
    let directories = library_directories(&prefix);
    directories.iter().find_map(|it| in_library(&prefix.path(&format!("{it}/libaugeas.so.0"))))
}

/// Piece by piece, and no further than the version.
fn in_library(path: &Path) -> Option<String> {
    let mut file = sys::open_without_waiting(path).ok()?;
    let (mut window, mut version) = (Vec::new(), None);
    let size = file.metadata().ok()?.len();
    let read = chunks::read(&mut file, size, &mut |piece| {
        window.drain(..window.len().saturating_sub(NODE.len() + LONGEST_VERSION));
        window.extend_from_slice(piece);
        version = after_node(&window);
        Ok(version.is_none())
    });
    read.ok().and(version)
}

fn after_node(mut bytes: &[u8]) -> Option<String> {
    // Going from slash to slash is several times as fast as comparing at every byte.
    while !bytes.starts_with(&NODE[1..]) {
        bytes.skip_until(NODE[0]).ok().filter(|&count| count > 0)?;
    }
    // Strings may be aligned with more NULs.
    let mut strings = bytes[NODE.len() - 1..].split_inclusive(|&byte| byte == 0);
    let next = strings.find(|string| string.len() > 1)?.strip_suffix(b"\0")?;
    package_version(str::from_utf8(next).ok()?).map(str::to_owned)
}

/// For a build that keeps its library elsewhere, or lays it out in another way.
fn ask(augparse: &Path) -> Option<String> {
    let output = Command::new(augparse).arg("--version").combined().timeout(DEADLINE).run();
    let said = output
        .inspect_err(|cause| log::warning(format_args!("The fact augeas is left out: {cause}")))
        .ok()?
        .text();
    said.lines().find_map(|line| package_version(line.strip_prefix("augparse ")?)).map(Into::into)
}
