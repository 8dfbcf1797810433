//! Samples of other machines: their files, and the facts that go with them.
//!
//! In a file of tests/roots, `== NAME` starts a sample, `/PATH|TEXT` adds a line to one of its
//! files and `FACT = VALUE` states a fact. A file in a `bin` or `sbin` prints its text when run.

use std::fs;

use super::root::Root;
use crate::state::Scratch;
use crate::sys::host::Uname;
use crate::value::Value;

pub struct Sample {
    pub root: Root,
    _scratch: Scratch,
}

impl Sample {
    /// From lines of `/PATH|TEXT`, in which `\t` and `\0` are escapes.
    pub fn new(lines: &str) -> Self {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let root = Root::at(&scratch.path);
        for line in lines.lines().map(str::trim_start).filter(|line| line.starts_with('/')) {
            let (name, text) = line.split_once('|').unwrap();
            let path = root.path(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            #[cfg(unix)]
            let path = if name.contains("bin/") { output_of_program(&path) } else { path };
            let before = fs::read_to_string(&path).unwrap_or_default();
            fs::write(path, before + &text.replace("\\t", "\t").replace("\\0", "\0") + "\n")
                .unwrap();
        }
        Self { root, _scratch: scratch }
    }
}

/// Makes a program, and returns the file whose text it prints.
#[cfg(unix)]
fn output_of_program(path: &std::path::Path) -> std::path::PathBuf {
    // A script that had just been written could be too busy to run.
    if !path.exists() {
        std::os::unix::fs::symlink(Root::fixture("").path("replay"), path).unwrap();
    }
    path.with_extension("output")
}

pub fn uname() -> Uname {
    Uname {
        system: "Linux".into(),
        node: "n".into(),
        release: "6.9.1-arch1".into(),
        machine: "x86_64".into(),
    }
}

/// Holds `gather` to every sample in a file.
pub fn check_samples(file: &str, gather: impl Fn(&Root) -> Value) {
    let text = Root::fixture("").read(file).unwrap();
    let samples: Vec<_> = text.split("\n== ").skip(1).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let name = sample.lines().next().unwrap();
        let found = gather(&Sample::new(sample).root);
        let stated = sample.lines().filter(|line| !line.starts_with(['/', '#']));
        let stated: Vec<_> = stated.filter_map(|line| line.split_once(" =")).collect();
        assert!(!stated.is_empty(), "{name} states nothing");
        for (fact, value) in stated {
            assert_eq!(found.dig(fact).to_string(), value.trim(), "{fact} of {name}");
        }
    }
}
