//! Holds the source to the map in `src/lib.rs`, which the compiler cannot do within one crate.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const WIDTH: usize = 100;

struct Source {
    path: PathBuf,
    /// Its module's path within the crate.
    module: Vec<String>,
    /// Without comments and tests.
    code: String,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn rust_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|it| it == "rs") {
            files.push(path);
        }
    }
    files
}

/// What goes into the binary. Tests may use any row.
fn sources() -> Vec<Source> {
    let src = root().join("src");
    let mut sources = Vec::new();
    for path in rust_files(&src) {
        let relative = path.strip_prefix(&src).unwrap().with_extension("");
        let mut module: Vec<_> =
            relative.iter().map(|it| it.to_str().unwrap().to_owned()).collect();
        module.retain(|part| part != "mod");
        let is_outside = ["lib", "main", "manual"].contains(&module[0].as_str());
        if is_outside || module.iter().any(|part| part == "tests" || part == "testing") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("\nmod tests {").next().unwrap();
        let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
        sources.push(Source { path, module, code: lines.collect::<Vec<_>>().join("\n") });
    }
    assert!(sources.len() > 100, "only {} files were found", sources.len());
    sources
}

/// Each module's row, counted from the top.
fn rows() -> BTreeMap<String, usize> {
    let map = fs::read_to_string(root().join("src/lib.rs")).unwrap();
    let mut rows = BTreeMap::new();
    for (row, line) in map.lines().filter(|line| line.starts_with("//! | `")).enumerate() {
        for name in line.split('|').nth(1).unwrap().split(',') {
            rows.insert(name.trim().trim_matches('`').to_owned(), row);
        }
    }
    rows
}

/// Reads one path, or a tree of them such as `a::{b, c::d}`, off the front of `text`.
fn read_paths(text: &mut &str) -> Vec<Vec<String>> {
    *text = text.trim_start();
    if let Some(rest) = text.strip_prefix('{') {
        *text = rest;
        let mut paths = Vec::new();
        loop {
            paths.extend(read_paths(text));
            let end = text.find([',', '}']).unwrap();
            let is_last = text[end..].starts_with('}');
            *text = &text[end + 1..];
            if is_last {
                return paths;
            }
        }
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let name = text[..end].to_owned();
    *text = &text[end..];
    if name.is_empty() {
        return Vec::new();
    }
    let mut paths = Vec::new();
    if let Some(rest) = text.strip_prefix("::") {
        *text = rest;
        paths = read_paths(text);
    }
    if paths.is_empty() {
        paths.push(Vec::new());
    }
    for path in &mut paths {
        path.insert(0, name.clone());
    }
    paths
}

/// Every path that starts with `crate` or `super`, from the crate's root.
fn imports(module: &[String], code: &str) -> BTreeSet<Vec<String>> {
    let mut imports = BTreeSet::new();
    for (at, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        if code[..at].ends_with("::") {
            continue;
        }
        for path in read_paths(&mut &code[at..]) {
            let mut resolved = module.to_vec();
            for part in path {
                match part.as_str() {
                    "crate" => resolved.clear(),
                    "super" => drop(resolved.pop()),
                    "self" => {}
                    _ => resolved.push(part),
                }
            }
            imports.insert(resolved);
        }
    }
    imports
}

#[test]
fn imports_are_found_however_they_are_written() {
    let code = "use crate::{log,\n  sys::{self, wait as w},\n}; f(super::super::run::agent())";
    let found = imports(&["engine".into(), "plan".into()], code);
    let found: Vec<_> = found.iter().map(|path| path.join("::")).collect();
    assert_eq!(found, ["log", "run::agent", "sys", "sys::wait"]);
}

#[test]
fn the_map_has_every_module_and_no_other() {
    let modules: BTreeSet<_> = sources().into_iter().map(|it| it.module[0].clone()).collect();
    assert_eq!(modules, rows().into_keys().collect());
}

#[test]
fn a_module_imports_only_from_the_rows_below_its_own() {
    let rows = rows();
    let mut faults = Vec::new();
    for source in sources() {
        let own = &source.module[0];
        for import in imports(&source.module, &source.code) {
            if import[0] != *own && rows[&import[0]] <= rows[own] {
                faults.push(format!("{} uses {}", source.path.display(), import.join("::")));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// A type is `types::GROUP::NAME`. It may use itself and `types::shared`, which uses no type.
#[test]
fn no_type_imports_another() {
    let mut faults = Vec::new();
    for source in sources().iter().filter(|it| it.module[0] == "types" && it.module.len() > 2) {
        for import in imports(&source.module, &source.code) {
            let is_shared = import.get(1).is_some_and(|group| group == "shared");
            if import[0] == "types" && !is_shared && !import.starts_with(&source.module[..3]) {
                faults.push(format!("{} uses {}", source.path.display(), import.join("::")));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_platform_threads_and_unsafe_stay_in_sys() {
    // Forking is safe only with one thread, which `sys` can tell only of those that it started.
    let reserved = [
        "IS_WINDOWS",
        "(windows)",
        "(windows,",
        "(unix)",
        "(unix,",
        "cfg!(",
        "target_os",
        "libc::",
        "windows_sys",
        "thread::spawn",
        "thread::scope",
        "thread::Builder",
        "unsafe_code",
    ];
    let mut faults = Vec::new();
    for source in sources().iter().filter(|it| it.module[0] != "sys") {
        for word in reserved {
            let is_type_list = word == "IS_WINDOWS" && source.module == ["types"];
            if source.code.contains(word) && !is_type_list {
                faults.push(format!("{} has {word}", source.path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_state_hides_in_a_thread_local() {
    let mut faulty = sources();
    faulty.retain(|source| source.code.contains("thread_local!"));
    let paths: Vec<_> = faulty.iter().map(|source| &source.path).collect();
    assert!(paths.is_empty(), "{paths:#?}");
}

/// rustfmt leaves comments, strings and macros as they are.
#[test]
fn no_line_is_too_wide() {
    let mut faults = Vec::new();
    for path in ["src", "tests"].iter().flat_map(|it| rust_files(&root().join(it))) {
        for (index, line) in fs::read_to_string(&path).unwrap().lines().enumerate() {
            if line.chars().count() > WIDTH {
                faults.push(format!("{}:{}", path.display(), index + 1));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
