use std::fs::{self, FileTimes, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use crate::support::*;

const SHA256_OF_OLD: &str = "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4";

fn file(scratch: &Scratch, name: &str, parameters: Value) -> Value {
    resource("File", &scratch.path(name), parameters)
}

fn mode_of(scratch: &Scratch, name: &str) -> u32 {
    fs::symlink_metadata(scratch.path(name)).unwrap().mode() & 0o7777
}

fn names_in(scratch: &Scratch, name: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(name)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

fn set_mtime(path: &str, time: SystemTime) {
    fs::File::open(path).unwrap().set_times(FileTimes::new().set_modified(time)).unwrap();
}

/// Applies twice: the first run must change something, and the second nothing.
#[track_caller]
fn converge(scratch: &Scratch, resources: &[Value], flags: &[&str]) -> Ran {
    let first = scratch.apply(resources, flags).exits(2);
    scratch.apply(resources, flags).exits(0);
    first
}

/// Mirrors into `top` a listing of (name, type, link's target) that a static catalog carries.
fn mirror(scratch: &Scratch, mut parameters: Value, entries: &[(&str, &str, &str)]) -> Ran {
    let source = "puppet:///modules/m/tree";
    (parameters["source"], parameters["recurse"]) = (source.into(), true.into());
    let entry = |&(name, kind, target): &(&str, &str, &str)| -> Value {
        json!({"relative_path": name, "type": kind, "destination": target})
    };
    let listing: Vec<_> = [(".", "directory", "")].iter().chain(entries).map(entry).collect();
    let catalog = json!({
        "resources": [file(scratch, "top", parameters)],
        "recursive_metadata": {scratch.path("top"): {source: listing}},
    });
    scratch.run(&[
        "apply",
        "--detailed-exitcodes",
        "--catalog",
        &scratch.write("catalog.json", catalog.to_string()),
    ])
}

#[test]
fn each_kind_is_made_after_its_directory_and_noop_makes_none() {
    let scratch = Scratch::new();
    let resources = [
        file(&scratch, "d/link", json!({"ensure": "link", "target": "a"})),
        file(&scratch, "d//a", json!({"content": "new", "mode": "u+x,go="})),
        file(&scratch, "d/", json!({"ensure": "directory", "mode": "0640"})),
    ];
    scratch
        .apply(&resources, &["--noop"])
        .exits(0)
        .says("current_value 'absent', should be 'directory' (noop)");
    assert!(!scratch.has("d"));
    converge(&scratch, &resources, &[]).says("ensure: defined content as '{sha256}11507a0e");
    assert_eq!(
        (scratch.read("d/link"), mode_of(&scratch, "d/a"), mode_of(&scratch, "d")),
        ("new".into(), 0o700, 0o750)
    );
}

#[test]
fn drift_that_keeps_the_size_and_the_time_is_repaired_by_a_new_file() {
    let scratch = Scratch::new();
    let (content, source) = ("x".repeat(50_000), scratch.path("source"));
    for parameters in [json!({"content": content}), json!({"source": source, "checksum": "sha224"})]
    {
        scratch.write("source", &content);
        let path = scratch.write("a", "x".repeat(49_999) + "y");
        set_mtime(&path, fs::metadata(&source).unwrap().modified().unwrap());
        fs::set_permissions(&path, Permissions::from_mode(0o604)).unwrap();
        let before = fs::File::open(&path).unwrap();
        converge(&scratch, &[file(&scratch, "a", parameters)], &[]).says("content changed");
        assert!(
            scratch.read("a") == content && std::io::read_to_string(before).unwrap().ends_with('y')
        );
        assert_eq!(mode_of(&scratch, "a"), 0o604);
    }
}

#[test]
fn content_that_fails_its_checks_replaces_nothing_and_leaves_no_litter() {
    let scratch = Scratch::new();
    scratch.write("d/a", "before");
    scratch.write("d/tree/kept", "");
    let source = scratch.write("source", "tampered");
    let resources = [
        file(&scratch, "d/a", json!({"source": source, "checksum_value": SHA256_OF_OLD})),
        file(
            &scratch,
            "d/tree",
            json!({"content": "bad", "force": true, "validate_cmd": "grep -q good %"}),
        ),
    ];
    scratch
        .apply(&resources, &[])
        .exits(4)
        .says("did not match desired checksum")
        .says("returned 1");
    assert_eq!(names_in(&scratch, "d"), ["a", "tree"]);
    assert!(scratch.read("d/a") == "before" && scratch.has("d/tree/kept"));
}

#[test]
fn a_validator_can_run_the_file_whatever_its_directory_is_called() {
    let scratch = Scratch::new();
    scratch.write("it's; touch oops #/other", "");
    let script = format!("#!/bin/sh\ntouch {}\n", scratch.path("validated"));
    let parameters = json!({"content": script, "mode": "0755", "validate_cmd": "% && test -x '%'"});
    converge(&scratch, &[file(&scratch, "it's; touch oops #/script", parameters)], &[]);
    assert!(scratch.has("validated") && !scratch.has("oops"));
}

#[test]
fn a_diff_is_shown_but_never_of_a_secret() {
    let scratch = Scratch::new();
    scratch.write("plain", "one\ntwo\n");
    scratch.write("secret", "old");
    let secret = json!({"__ptype": "Sensitive", "__pvalue": "user\nhunter2"});
    let resources = [
        file(&scratch, "plain", json!({"content": "one\n2\n"})),
        file(&scratch, "secret", json!({"content": secret, "backup": "puppet"})),
        file(
            &scratch,
            "refused",
            json!({"content": secret, "validate_cmd": "tail -1 % | tee checked; false"}),
        ),
    ];
    let ran = scratch.apply(&resources, &["--show_diff", "--debug"]).exits(6);
    ran.says("@@ -1,2 +1,2 @@\n one\n-two\n+2\n")
        .says("[diff redacted]")
        .never_says("hunter2")
        .never_says(SHA256_OF_OLD);
    assert_eq!([scratch.read("secret"), scratch.read("checked")], ["user\nhunter2", "hunter2"]);
    assert!(!scratch.has("refused"));
}

#[test]
fn what_a_bucket_keeps_can_be_restored_by_its_checksum() {
    let scratch = Scratch::new();
    let path = scratch.write("a", "old");
    converge(
        &scratch,
        &[file(&scratch, "a", json!({"ensure": "absent", "backup": "puppet"}))],
        &[],
    );
    assert_eq!(
        scratch.read(&format!("vardir/clientbucket/c/b/a/0/6/b/5/7/{SHA256_OF_OLD}/paths")),
        path + "\n"
    );
    let content = format!("{{sha256}}{SHA256_OF_OLD}");
    converge(
        &scratch,
        &[file(&scratch, "a", json!({"content": content, "backup": "puppet"}))],
        &[],
    );
    assert_eq!(scratch.read("a"), "old");
}

#[test]
fn nothing_is_replaced_without_its_backup() {
    let scratch = Scratch::new();
    let victim = scratch.write("victim", "untouched");
    for name in ["a", "b", "c", "b.bak/directory"] {
        scratch.write(name, "old");
    }
    symlink(victim, scratch.path("a.bak")).unwrap();
    let resources = [("a", ".bak"), ("b", ".bak"), ("c", "nowhere")]
        .map(|(name, backup)| file(&scratch, name, json!({"content": "new", "backup": backup})));
    scratch
        .apply(&resources, &[])
        .exits(6)
        .says("use a filebucket")
        .says("Could not find filebucket nowhere");
    assert_eq!(
        ["a", "a.bak", "victim", "b", "c"].map(|name| scratch.read(name)),
        ["new", "old", "untouched", "old", "old"]
    );
}

#[test]
fn a_tree_is_mirrored_and_purged_except_for_what_is_ignored_or_declared() {
    let scratch = Scratch::new();
    for name in [
        "one/sub/a",
        "one/both",
        "two/both",
        "two/z",
        "top/stray/x",
        "top/x.keep",
        "top/own/x",
        "outside/x",
    ] {
        scratch.write(name, name);
    }
    for name in [b"caf\xe9", b"caf\xe8"] {
        fs::write(scratch.root.join("top").join(std::ffi::OsStr::from_bytes(name)), "").unwrap();
    }
    symlink("nowhere", scratch.path("one/dangling")).unwrap();
    symlink(scratch.path("outside"), scratch.path("top/stray/exit")).unwrap();
    let source = ["missing", "one", "two"].map(|name| scratch.path(name));
    let tree = json!({
        "source": source, "sourceselect": "all", "recurse": true, "purge": true, "force": true,
        "ignore": "*.keep",
    });
    converge(
        &scratch,
        &[file(&scratch, "top", tree), file(&scratch, "top/own", json!({"ensure": "directory"}))],
        &[],
    );
    assert_eq!(names_in(&scratch, "top"), ["both", "dangling", "own", "sub", "x.keep", "z"]);
    assert_eq!([scratch.read("top/both"), scratch.read("top/sub/a")], ["one/both", "one/sub/a"]);
    assert!(scratch.has("top/own/x") && scratch.has("outside/x"));
}

#[test]
fn nothing_is_purged_when_the_source_is_missing_or_the_tree_too_large() {
    let scratch = Scratch::new();
    scratch.write("top/a", "");
    scratch.write("top/b", "");
    let missing = json!({"source": scratch.path("missing"), "recurse": true, "purge": true});
    scratch
        .apply(&[file(&scratch, "top", missing)], &[])
        .exits(4)
        .says("Could not retrieve information");
    let large = json!({"recurse": true, "purge": true, "max_files": 1});
    scratch.apply(&[file(&scratch, "top", large)], &[]).exits(4).says("max_files");
    assert_eq!(names_in(&scratch, "top"), ["a", "b"]);
}

#[test]
fn a_listing_cannot_reach_outside_its_directory() {
    let scratch = Scratch::new();
    scratch.write("outside/kept", "");
    let (outside, absolute) = (scratch.path("outside"), scratch.path("outside/made"));
    for name in ["../outside/made", &absolute, "exit/made", "..", "", "a/../../outside/made"] {
        let entries = [("a", "directory", ""), ("exit", "link", &outside), (name, "directory", "")];
        mirror(&scratch, json!({}), &entries).exits(4).says("not within the directory");
    }

    // Nor in two steps: a directory that turns into a link, and a link that stays where a directory
    // is listed.
    scratch.write("top/exit/kept", "");
    mirror(&scratch, json!({"purge": true, "force": true}), &[("exit", "link", &outside)]).exits(2);
    mirror(
        &scratch,
        json!({"replace": false}),
        &[("exit", "directory", ""), ("exit/made", "directory", "")],
    )
    .exits(4)
    .says("exit/made: Not a directory");
    assert_eq!(names_in(&scratch, "outside"), ["kept"]);
}

#[test]
fn following_a_loop_of_links_ends() {
    let scratch = Scratch::new();
    scratch.write("top/sub/a", "");
    for name in ["top/sub/up", "top/sub/again"] {
        symlink("..", scratch.path(name)).unwrap();
    }
    converge(
        &scratch,
        &[file(&scratch, "top", json!({"recurse": true, "links": "follow", "mode": "0600"}))],
        &[],
    );
    assert_eq!(mode_of(&scratch, "top/sub/a"), 0o600);
}

#[test]
fn a_tree_deeper_than_any_path_can_be_removed() {
    let scratch = Scratch::new();
    scratch.write("top/leaf", "");
    for _ in 0..3000 {
        fs::create_dir(scratch.path("new")).unwrap();
        fs::rename(scratch.path("top"), scratch.path("new/d")).unwrap();
        fs::rename(scratch.path("new"), scratch.path("top")).unwrap();
    }
    converge(&scratch, &[file(&scratch, "top", json!({"ensure": "absent", "force": true}))], &[]);
    assert!(!scratch.has("top"));
}

#[test]
fn a_bad_value_stops_the_run_before_any_change() {
    let scratch = Scratch::new();
    for (parameters, words) in [
        (json!({"mode": 644}), "must be a string"),
        (json!({"mode": "0999"}), "mode specification is invalid"),
        (json!({"path": "relative"}), "must be fully qualified"),
        (json!({"content": "", "source": "/a"}), "more than one of"),
        (json!({"source": "ftp://host/a"}), "URLs of type 'ftp'"),
        (
            json!({"source": "/a", "checksum": "md5", "checksum_value": "00"}),
            "not a valid checksum",
        ),
        (json!({"mtime": "now"}), "read-only"),
    ] {
        let resources =
            [file(&scratch, "first", json!({"ensure": "file"})), file(&scratch, "a", parameters)];
        scratch.apply(&resources, &[]).exits(1).says(words);
        assert!(!scratch.has("first"));
    }
}

#[test]
fn tidy_removes_a_directory_only_with_all_that_is_in_it() {
    let scratch = Scratch::new();
    let long_ago = SystemTime::now() - Duration::from_secs(20 * 86_400);
    scratch.write("t/mixed/new", "");
    for name in ["t/all/deep/old", "t/mixed/old", "t/managed"] {
        set_mtime(&scratch.write(name, ""), long_ago);
    }
    for name in ["t/all/deep", "t/all", "t/mixed", "t"] {
        set_mtime(&scratch.path(name), long_ago);
    }
    let resources = [
        resource(
            "Tidy",
            &scratch.path("t"),
            json!({"age": "2w", "type": "mtime", "recurse": true, "rmdirs": true}),
        ),
        file(&scratch, "t", json!({"ensure": "directory"})),
        file(&scratch, "t/managed", json!({"ensure": "file"})),
    ];
    scratch.apply(&resources, &["--noop"]).exits(0).says("Tidying 4 files");
    assert!(scratch.has("t/mixed/old"));
    converge(&scratch, &resources, &[]);
    assert_eq!(
        [names_in(&scratch, "t"), names_in(&scratch, "t/mixed")].concat(),
        ["managed", "mixed", "new"]
    );
}
