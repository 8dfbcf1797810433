//! Which files a resource has in its tree.
//!
//! The module loads the file of `incl`, or all files of the lenses that fit the context, or all
//! that any lens knows. Most resources plainly stay within one or two of them, and cannot tell
//! what else is in the tree. Only those files are loaded then, beside those of earlier resources.

use std::path::{Path, PathBuf};

use super::change::{Action, Change};
use super::printed::Node;
use crate::types::shared::paths::glob::{self, Hidden};

/// A lens and its files, as an entry of /augeas/load.
#[derive(Clone, Default, PartialEq)]
pub struct Transform {
    pub name: String,
    pub lens: String,
    pub incl: Vec<String>,
    pub excl: Vec<String>,
}

/// The entries that are printed from /augeas/load.
pub fn transforms(nodes: &[Node]) -> Vec<Transform> {
    let mut all = Vec::<Transform>::new();
    for node in nodes {
        let path = node.path_text();
        let Some(rest) = path.strip_prefix("/augeas/load/") else { continue };
        match (rest.split_once('/'), all.last_mut()) {
            (None, _) => all.push(Transform { name: rest.into(), ..Transform::default() }),
            (Some((_, "lens")), Some(last)) => last.lens = node.value_text(),
            (Some((_, key)), Some(last)) if key.starts_with("incl") => {
                last.incl.push(node.value_text())
            }
            (Some((_, key)), Some(last)) if key.starts_with("excl") => {
                last.excl.push(node.value_text())
            }
            _ => {}
        }
    }
    all
}

/// Those that the module keeps for this context.
pub fn for_context<'a>(offered: &'a [Transform], context: &str) -> Vec<&'a Transform> {
    let is_plain = !context.contains(['\'', '"', '[', ']']);
    let names =
        Vec::from_iter(context.strip_prefix("/files/").unwrap_or_default().split_terminator('/'));
    let fits = |it: &&Transform| it.incl.iter().any(|it| covered(it, &names).is_some());
    let fitting = Vec::from_iter(offered.iter().filter(fits));
    if is_plain && !fitting.is_empty() { fitting } else { offered.iter().collect() }
}

/// How many of the first names make a file that the pattern matches.
fn covered(pattern: &str, names: &[&str]) -> Option<usize> {
    let mut count = 0;
    for piece in pattern.strip_prefix('/').unwrap_or(pattern).split('/') {
        if !glob::matches(piece, names.get(count)?, Hidden::Matched) {
            return None;
        }
        count += 1;
    }
    Some(count)
}

/// The names below /files with which a path starts, as far as they can mean nothing else.
fn plain_names(path: &str) -> Vec<&str> {
    let is_plain = |name: &&str| {
        !name.is_empty()
            && !name.starts_with('.')
            && name.chars().all(|it| it.is_alphanumeric() || "._-+@".contains(it))
    };
    path.strip_prefix("/files/").unwrap_or_default().split('/').take_while(is_plain).collect()
}

/// The file that a path plainly leads into, even if that is missing.
pub fn file_of(root: &str, path: &str) -> Option<PathBuf> {
    let mut file = Path::new("/").join(root);
    for name in plain_names(path) {
        file.push(name);
        if !file.is_dir() {
            return Some(file);
        }
    }
    None
}

/// Whether a path stays at or below where it starts, in its predicates too. In doubt it does not.
fn only_descends(path: &str) -> bool {
    let (mut bare, mut quote, mut before) = (String::new(), None, '/');
    for letter in path.chars() {
        match quote {
            Some(open) if letter == open => quote = None,
            Some(_) => continue,
            // Elsewhere a quote is part of a name.
            None if matches!(letter, '\'' | '"') && "=~(,".contains(before) => quote = Some(letter),
            None if letter == '/' && bare.ends_with(|it: char| it.is_whitespace()) => return false,
            None if letter == '/' && "[(=~,<>+-".contains(before) => return false,
            None => {}
        }
        bare.push(letter);
        if letter != ' ' {
            before = letter;
        }
    }
    !["..", "::", "|", " else ", "\\="].iter().any(|sign| bare.contains(sign))
}

/// A transform for each file that the paths lead into, or `None` if they may see more than that.
pub fn narrowed(
    candidates: &[&Transform],
    root: &str,
    asked: Option<&str>,
    changes: &[Change],
) -> Option<Vec<Transform>> {
    let mut paths = Vec::from_iter(asked.map(|path| (path, false)));
    for change in changes {
        let makes_sibling = matches!(change.action, Action::Insert { .. } | Action::Rename { .. });
        paths.extend(change.paths().into_iter().map(|path| (path, makes_sibling)));
        if let Action::SetEach { below, .. } = &change.action
            && (below.trim_start().starts_with('/') || !only_descends(below))
        {
            return None;
        }
    }
    let mut narrow = Vec::new();
    for (path, makes_sibling) in paths {
        let is_child = |depth: usize| {
            let step = path.split('/').nth(depth).unwrap_or_default();
            step.starts_with(|it: char| it.is_alphanumeric() || "*#_".contains(it))
        };
        if !only_descends(path) {
            return None;
        } else if path.starts_with('$') {
            // The path that defined it is among these, and may be that of a file.
            let variable = path.split('/').next().unwrap_or_default();
            if makes_sibling && (variable.contains('[') || !is_child(1)) {
                return None;
            }
            continue;
        }
        let names = plain_names(path);
        let mut is_found = false;
        for transform in candidates {
            for count in transform.incl.iter().filter_map(|pattern| covered(pattern, &names)) {
                let file = format!("/{}", names.get(..count)?.join("/"));
                if on_disk(root, &file).is_dir() {
                    continue;
                } else if makes_sibling && !is_child(count + 2) {
                    return None;
                }
                is_found = true;
                let one = Transform { incl: vec![file], ..(*transform).clone() };
                if !narrow.contains(&one) {
                    narrow.push(one);
                }
            }
        }
        if !is_found {
            return None;
        }
    }
    Some(narrow)
}

/// Whether a path plainly leads where none of these has a file, so that nothing there is saved.
pub fn is_astray(candidates: &[&Transform], path: &str) -> bool {
    let names = plain_names(path);
    let may_fit = |pattern: &String| {
        let pieces = pattern.split('/').filter(|piece| !piece.is_empty());
        pieces.zip(&names).all(|(piece, name)| glob::matches(piece, name, Hidden::Matched))
    };
    only_descends(path) && !candidates.iter().any(|it| it.incl.iter().any(may_fit))
}

/// Whether a path goes through this file's node by name. A relative one starts at /files.
pub fn leads_into(path: &str, file: &str) -> bool {
    let mut reached = PathBuf::from(if path.starts_with('/') { "/" } else { "/files" });
    let node = PathBuf::from(format!("/files{file}"));
    for step in path.replace('\\', "").split('/') {
        if step == ".." {
            reached.pop();
        } else if reached.join(step.split('[').next().unwrap_or(step)) == node {
            return true;
        } else {
            reached.push(step);
        }
    }
    false
}

/// Whether a path starts out towards this file, and then goes on with a wildcard or the like.
pub fn may_lead_into(path: &str, file: &str) -> bool {
    let names = plain_names(path);
    !names.is_empty() && file.starts_with(&format!("/{}/", names.join("/")))
}

pub fn is_within_a_file(root: &str, path: &str) -> bool {
    let below = path.strip_prefix("/files").unwrap_or(path);
    on_disk(root, below).ancestors().skip(1).any(Path::is_file)
}

pub fn on_disk(root: &str, file: &str) -> PathBuf {
    format!("{}{file}", root.trim_end_matches('/')).into()
}

#[cfg(test)]
mod tests {
    use super::super::change;
    use super::*;

    fn files(command: &str) -> Option<Vec<String>> {
        let transform = Transform { incl: vec!["/d/*.conf".into()], ..Transform::default() };
        let changes = change::parse(&[command.into()], "/files/d/a.conf/").unwrap();
        let narrow = narrowed(&[&transform], "/nowhere", None, &changes)?;
        Some(narrow.into_iter().flat_map(|it| it.incl).collect())
    }

    #[test]
    fn a_plain_command_needs_only_its_files() {
        for command in ["set x 1", "rm *[. = '../a|b'][c/d]//e", "ins x after y", "setm . * 1"] {
            assert_eq!(files(command).unwrap(), ["/d/a.conf"], "{command}");
        }
        assert_eq!(files("mv x /files/d/b.conf/x").unwrap(), ["/d/a.conf", "/d/b.conf"]);
    }

    #[test]
    fn a_path_leads_into_a_file_however_it_is_spelt() {
        for path in ["/files/d/a", "/files//d/a/x", "d/./a[x]", "/files/d/b/../a/x", "/files/d/\\a"]
        {
            assert!(leads_into(path, "/d/a"), "{path}");
        }
        for path in ["/files/d", "/files/d/ab", "/files/e/d/a", "/d/a", "$d/a"] {
            assert!(!leads_into(path, "/d/a"), "{path}");
        }
    }

    #[test]
    fn one_that_may_see_other_files_gets_them_all() {
        for command in [
            "rm ../b.conf",
            "rm /files/d/*/x",
            "rm /files/d/a.conf[1]",
            "rm x[. = /files/d/b.conf/x]",
            "rm x[y and //z]",
            "rm x|y",
            "rm parent::*",
            "setm . /files/d/*/x 1",
            "rename . b.conf",
            "ins b.conf after /files/d/a.conf",
            "ins b.conf after $file",
            "set /augeas/save backup",
        ] {
            assert_eq!(files(command), None, "{command}");
        }
    }
}
