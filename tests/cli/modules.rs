//! The types that Forge modules ship.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::server::listen;
use crate::support::{Ran, Scratch, Value, json, resource};

/// Runs a script in the scratch folder, and returns what it printed.
pub fn sh(scratch: &Scratch, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(&scratch.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for who in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{who}_NAME"), "t").env(format!("GIT_{who}_EMAIL"), "t@node.test");
    }
    Ran::from(command.output().unwrap()).exits(0).stdout
}

#[track_caller]
pub fn converge(scratch: &Scratch, resources: &[Value]) -> Ran {
    let first = scratch.apply(resources, &["--show_diff"]).exits(2);
    scratch.apply(resources, &[]).exits(0);
    first
}

/// Applies with a script in place of a tool.
pub fn apply_with_stand_in(
    scratch: &Scratch,
    tool: &str,
    script: &str,
    resources: &[Value],
) -> Ran {
    scratch.program(tool, script);
    let path = format!("{}:{}", scratch.path("bin"), std::env::var("PATH").unwrap());
    scratch.apply_command(resources, &["--debug"]).env("PATH", path).output().unwrap().into()
}

fn in_file(type_name: &str, path: &str, each: Value) -> Vec<Value> {
    let declare = |(at, parameters): (usize, &Value)| {
        let mut declared = resource(type_name, &at.to_string(), parameters.clone());
        declared["parameters"]["path"] = path.into();
        declared
    };
    each.as_array().unwrap().iter().enumerate().map(declare).collect()
}

#[test]
fn file_line_leaves_a_file_as_its_owner_saved_it() {
    let scratch = Scratch::new();
    let path = scratch.write("conf", b"\xef\xbb\xbfPort 22\r\n\r\ncaf\xe9\r\nlast");
    let lines = json!([
        {"line": "Port 2", "match": r"^Port \d+$"},
        {"ensure": "absent", "match": r"^\s*$", "match_for_absence": true},
        {"line": "one\ntwo\n", "after": "^caf"},
        {"line": "café", "encoding": "iso-8859-1"},
        {"line": "end"},
    ]);
    converge(&scratch, &in_file("File_line", &path, lines));
    assert_eq!(
        std::fs::read(path).unwrap(),
        b"\xef\xbb\xbfPort 2\r\ncaf\xe9\r\none\r\ntwo\r\nlast\r\nend\r\n"
    );
}

#[test]
fn file_line_changes_nothing_when_in_doubt() {
    let scratch = Scratch::new();
    let path = scratch.write("conf", "a 1\na 2\n");
    let lines = json!([
        {"line": "a 3", "match": "^a"},
        {"line": "b", "match": "("},
        {"line": "c", "encoding": "UTF-16LE"},
    ]);
    let ran = scratch.apply(&in_file("File_line", &path, lines), &[]).exits(4);
    ran.says("2 lines of").says("is not a valid pattern").says("the encoding 'UTF-16LE'");
    assert_eq!(scratch.read("conf"), "a 1\na 2\n");
    let missing = in_file("File_line", &scratch.path("none"), json!([{"line": "a"}]));
    scratch.apply(&missing, &[]).exits(4).says("does not create files");
    scratch.apply(&missing, &["--noop"]).exits(0).says("should be 'present' (noop)");
}

#[test]
fn an_ini_value_cannot_add_settings() {
    let scratch = Scratch::new();
    let path = scratch.write("app.ini", "[s]\na = 1\n");
    let settings = json!([
        {"section": "s", "setting": "a", "value": "2\nadmin = true"},
        {"section": "s", "setting": "b=c", "value": "2"},
        {"section": "x]\n[y", "setting": "b", "value": "2"},
    ]);
    scratch
        .apply(&in_file("Ini_setting", &path, settings), &[])
        .exits(4)
        .says("would not be read back");
    assert_eq!(scratch.read("app.ini"), "[s]\na = 1\n");
    let several = json!([{"section": "s", "setting": "a", "value": [2, 3]}]);
    converge(&scratch, &in_file("Ini_setting", &path, several)).says("only its first item");
    assert_eq!(scratch.read("app.ini"), "[s]\na = 2\n");
}

#[test]
fn a_missing_fragment_leaves_no_file_and_a_secret_one_no_trace() {
    let scratch = Scratch::new();
    let file = resource(
        "Concat_file",
        "joined",
        json!({"path": scratch.path("joined"), "tag": ["a", "b"]}),
    );
    let lost = resource(
        "Concat_fragment",
        "lost",
        json!({"tag": "a", "source": scratch.path("none"), "order": "z"}),
    );
    let mut secret =
        resource("Concat_fragment", "secret", json!({"tag": "b", "content": "hunter2\n"}));
    secret["sensitive_parameters"] = json!(["content"]);
    let resources = [file, lost, secret];
    scratch.apply(&resources, &[]).exits(4).says("Concat_fragment[lost]: Could not fetch");
    assert!(!scratch.has("joined"));
    scratch.write("none", "found\n");
    scratch.write("joined", "old\n");
    converge(&scratch, &resources).says("[diff redacted]").never_says("hunter2");
    assert_eq!(scratch.read("joined"), "hunter2\nfound\n");
}

fn archive(scratch: &Scratch, name: &str, mut parameters: Value) -> [Value; 1] {
    parameters["source"] = scratch.path(name).into();
    parameters["extract"] = true.into();
    parameters["extract_path"] = scratch.path("into").into();
    [resource("Archive", &scratch.path(&format!("kept/it's {name}")), parameters)]
}

#[test]
fn an_archive_cannot_write_outside_its_folder() {
    let scratch = Scratch::new();
    sh(
        &scratch,
        "mkdir -p into outside work/top/café && echo new >outside/f && cd work && ln -s \
         ../outside door && echo new >top/café/f
         tar -Pcf ../dots.tar ../outside/f; tar -czf ../link.tgz door door/f; tar -cf \
         ../planted.tar top/café/f; echo old >../outside/f",
    );
    symlink("../outside", scratch.path("into/café")).unwrap();
    for (name, flags, reason) in [
        ("dots.tar", "-Pxf", "has '..' in its name"),
        ("link.tgz", "xzf", "which the archive makes a link"),
        ("planted.tar", "--strip-components=1 -xf", "would take it outside"),
    ] {
        scratch
            .apply(&archive(&scratch, name, json!({"extract_flags": flags})), &[])
            .exits(4)
            .says(reason);
    }
    assert_eq!(sh(&scratch, "cat outside/f; ls -A into kept"), "old\ninto:\ncafé\n\nkept:\n");

    sh(&scratch, "mkdir into/real; ln -s real into/top");
    converge(
        &scratch,
        &archive(&scratch, "planted.tar", json!({"creates": scratch.path("into/real/café/f")})),
    );
    assert_eq!(sh(&scratch, "ls -A kept"), "");
}

#[test]
fn an_extraction_that_was_killed_is_done_again() {
    for has_creates in [false, true] {
        let scratch = Scratch::new();
        sh(&scratch, "mkdir into; echo whole >a");
        let script = "mkdir -p top; if mkdir ../once; then kill -9 $PPID; else cp %s top/a; fi";
        let creates = has_creates.then(|| scratch.path("into/top"));
        let resources = archive(
            &scratch,
            "a",
            json!({"extract_command": script, "creates": creates, "cleanup": false}),
        );
        scratch.apply(&resources, &[]).exits(1).says("ended by signal 9");
        converge(&scratch, &resources);
        assert_eq!(scratch.read("into/top/a"), "whole\n");
    }
}

#[test]
fn a_download_with_the_wrong_checksum_is_not_kept() {
    let scratch = Scratch::new();
    scratch.write("a.tar", "not what was meant");
    let resources = archive(
        &scratch,
        "a.tar",
        json!({"checksum": "0123456789abcdef", "checksum_type": "sha256"}),
    );
    scratch.apply(&resources, &[]).exits(4).says("should be 0123456789abcdef");
    assert_eq!(sh(&scratch, "ls -A kept"), "");
}

#[test]
fn download_tools_get_no_password_in_their_arguments() {
    let scratch = Scratch::new();
    for (tool, source, script, expected) in [
        ("aws", "s3://bucket/a", r#"echo "$1 $2 $3" >"$4""#, "s3 cp s3://bucket/a\n"),
        ("gsutil", "gs://bucket/a", r#"echo "$1 $2" >"$3""#, "cp gs://bucket/a\n"),
        (
            "curl",
            "ftp://node.test/a",
            r#"cat >"$7""#,
            "url = \"ftp://node.test/a\"\nuser = \"me:hunter2\\n\"\n",
        ),
    ] {
        let parameters = json!({
            "source": source, "username": "me", "password": "hunter2\n", "temp_dir": scratch.root,
        });
        let resources = [resource("Archive", &scratch.path(tool), parameters)];
        let script = format!("echo \"$0 $*\" >{}; {script}", scratch.path("arguments"));
        apply_with_stand_in(&scratch, tool, &script, &resources).exits(2).never_says("hunter2");
        let arguments = scratch.read("arguments");
        assert!(arguments.contains(tool) && !arguments.contains("hunter2"), "{arguments}");
        assert_eq!(scratch.read(tool), expected);
    }
}

pub fn with_origin() -> Scratch {
    let scratch = Scratch::new();
    sh(
        &scratch,
        "git init -q origin; cd origin; git checkout -qb main; echo 1 >f; echo 1 >g; git add .; \
         git commit -qm 1; git tag -am 1 v1",
    );
    scratch
}

pub fn repository(scratch: &Scratch, mut parameters: Value) -> [Value; 1] {
    if parameters["source"].is_null() {
        parameters["source"] = scratch.path("origin").into();
    }
    [resource("Vcsrepo", &scratch.path("copy"), parameters)]
}

#[test]
fn a_repository_follows_its_remote_but_not_under_noop() {
    let scratch = with_origin();
    let latest = repository(
        &scratch,
        json!({"ensure": "latest", "keep_local_changes": true, "skip_hooks": true}),
    );
    converge(&scratch, &latest);
    sh(
        &scratch,
        "echo mine >copy/g; cd origin; echo 2 >f; git commit -qam 2; cp -a ../copy ../before",
    );
    scratch.apply(&latest, &["--noop"]).exits(0).says("should be 'latest' (noop)");
    sh(&scratch, "diff -r before copy");
    converge(&scratch, &latest);
    assert_eq!(sh(&scratch, "cat copy/f copy/g"), "2\nmine\n");

    let pinned = repository(
        &scratch,
        json!({"ensure": "present", "revision": "v1", "includes": ["f"], "excludes": "*.log"}),
    );
    converge(&scratch, &pinned);
    assert_eq!(sh(&scratch, "ls copy; cat copy/f copy/.git/info/exclude"), "f\ng\n1\n*.log\n");
    sh(&scratch, "git -C origin tag -fam 2 v1");
    converge(&scratch, &pinned);
    assert_eq!(scratch.read("copy/f"), "2\n");
}

#[test]
fn a_repository_changes_its_form() {
    let scratch = with_origin();
    for (ensure, marker) in
        [("present", "f"), ("bare", "HEAD"), ("mirror", "HEAD"), ("bare", "HEAD"), ("latest", "f")]
    {
        converge(&scratch, &repository(&scratch, json!({"ensure": ensure})));
        assert!(scratch.has(&format!("copy/{marker}")), "{ensure}");
    }
    converge(&scratch, &repository(&scratch, json!({"ensure": "absent"})));
    assert!(!scratch.has("copy"));
}

#[test]
fn other_files_are_deleted_only_by_force_and_for_a_source_that_works() {
    let scratch = with_origin();
    scratch.write("copy/precious", "");
    scratch.apply(&repository(&scratch, json!({"ensure": "absent"})), &[]).exits(0);
    scratch
        .apply(&repository(&scratch, json!({"ensure": "present"})), &[])
        .exits(4)
        .says("set force => true");
    let lost = json!({"ensure": "present", "force": true, "source": "file://me:hunter2@/none"});
    scratch
        .apply(&repository(&scratch, lost), &["--debug"])
        .exits(4)
        .says("git ls-remote -- [redacted] HEAD")
        .never_says("hunter2");
    scratch
        .apply(&repository(&scratch, json!({"revision": "--orphan"})), &[])
        .exits(4)
        .says("no name like");
    assert!(scratch.has("copy/precious"));

    let source = format!("node.test:{}", scratch.path("origin"));
    let forced = repository(
        &scratch,
        json!({"ensure": "present", "force": true, "source": source, "identity": "/a key"}),
    );
    let ssh =
        format!(r#"echo "$2" >{}; for last; do :; done; exec sh -c "$last""#, scratch.path("key"));
    apply_with_stand_in(&scratch, "ssh", &ssh, &forced).exits(2);
    assert_eq!(sh(&scratch, "ls copy; cat key"), "f\ng\n/a key\n");
}

#[test]
fn head_is_a_revision_and_no_branch() {
    let scratch = with_origin();
    let latest = repository(
        &scratch,
        json!({"ensure": "latest", "revision": "HEAD", "basic_auth_username": "me"}),
    );
    converge(&scratch, &latest);
    sh(&scratch, "cd origin; echo 2 >f; git commit -qam 2");
    converge(&scratch, &latest);
    assert_eq!(sh(&scratch, "cd copy; cat f; git branch"), "2\n* main\n");
}

#[test]
fn a_proxys_password_is_not_shown_when_a_tool_quotes_it() {
    let scratch = Scratch::new();
    let (source, proxy) = ("http://node.test/a", "http://me:hunter2@proxy.test:x");
    let complaint = format!("echo \"Unsupported proxy syntax in '{proxy}'\" >&2; exit 5");
    let download =
        [resource("Archive", &scratch.path("a"), json!({"source": source, "proxy_server": proxy}))];
    let clone = repository(&scratch, json!({"source": source, "http_proxy": proxy}));
    for (tool, resources) in [("curl", download), ("git", clone)] {
        let ran = apply_with_stand_in(&scratch, tool, &complaint, &resources).exits(4);
        ran.says("http://[redacted]@proxy.test").never_says("hunter2");
    }
}

#[test]
fn an_archive_comes_with_its_headers_with_curl_or_without() {
    let port = listen(|mut socket| {
        let head = BufReader::new(&socket)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let body = head.collect::<Vec<_>>().join("\n").to_lowercase();
        write!(socket, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    });
    let scratch = Scratch::new();
    let parameters = json!({
        "source": format!("http://127.0.0.1:{port}/a"), "headers": ["X-Token: a \"b\""],
        "cookie": "c=d", "username": "me", "password": "p@", "temp_dir": scratch.root,
    });
    for provider in ["curl", "ruby"] {
        let mut download = resource("Archive", &scratch.path(provider), parameters.clone());
        download["parameters"]["provider"] = provider.into();
        converge(&scratch, &[download]);
        let head = scratch.read(provider);
        for header in ["x-token: a \"b\"", "cookie: c=d", "authorization: basic bwu6cea="] {
            assert!(head.lines().any(|line| line == header), "{header} is not in:\n{head}");
        }
    }
}

#[test]
fn a_download_cut_off_by_kill_is_cleared_by_the_next() {
    let scratch = Scratch::new();
    scratch.write("temporary/other", "");
    let parameters = json!({"source": "s3://bucket/a", "temp_dir": scratch.path("temporary")});
    let download = [resource("Archive", &scratch.path("a"), parameters)];
    let entries = || std::fs::read_dir(scratch.path("temporary")).unwrap().count();
    apply_with_stand_in(&scratch, "aws", "echo part >$4; kill -9 $PPID", &download)
        .exits(1)
        .says("ended by signal 9");
    assert_eq!(entries(), 2);
    apply_with_stand_in(&scratch, "aws", "echo whole >$4", &download).exits(2);
    assert_eq!((entries(), scratch.read("a")), (1, "whole\n".into()));
}

#[test]
fn underscores_end_a_fragments_order_as_in_puppet() {
    let scratch = Scratch::new();
    let path = scratch.path("joined");
    let fragment = |(name, order)| {
        resource("Concat_fragment", name, json!({"target": path, "content": name, "order": order}))
    };
    let mut resources = [("c", "10"), ("b", "10_"), ("a", "10__z")].map(fragment).to_vec();
    resources.push(resource("Concat_file", &path, json!({"order": "alpha"})));
    converge(&scratch, &resources);
    assert_eq!(scratch.read("joined"), "bca");
}

#[test]
fn a_repositorys_user_is_needed_only_to_run_git() {
    let scratch = with_origin();
    let with_lost_user =
        |ensure| repository(&scratch, json!({"ensure": ensure, "user": "poppet-test-nobody"}));
    scratch
        .apply(&with_lost_user("latest"), &["--noop"])
        .exits(0)
        .says("should be 'latest' (noop)");
    converge(&scratch, &repository(&scratch, json!({"ensure": "present"})));
    converge(&scratch, &with_lost_user("absent"));
    assert!(!scratch.has("copy"));
}
