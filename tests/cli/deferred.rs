//! Deferred values: what they keep secret, and when they are resolved.

use std::os::unix::fs::MetadataExt;

use crate::package::{Host, package};
use crate::support::*;

const EARLY: &[&str] = &["--preprocess_deferred"];
const LATE: &[&str] = &["--no-preprocess_deferred"];
const SECRET: &str = "marmalade";

fn call(name: &str, arguments: Value) -> Value {
    json!({"__ptype": "Deferred", "name": name, "arguments": arguments})
}

fn sensitive(value: impl Into<Value>) -> Value {
    json!({"__ptype": "Sensitive", "__pvalue": value.into()})
}

/// The text itself, once it is resolved.
fn later(text: &str) -> Value {
    call("join", json!([[text]]))
}

/// The secret in capitals, which only the mark on the parameter can hide.
fn disguised(format: &str) -> Value {
    let bare = call("unwrap", json!([sensitive(SECRET)]));
    call("sprintf", json!([format, call("upcase", json!([bare]))]))
}

#[track_caller]
fn assert_kept(scratch: &Scratch, ran: &Ran) {
    let mut search = std::process::Command::new("grep");
    search.args(["-rsil", SECRET]).args(["vardir", "publicdir", "logdir"]);
    let found = search.current_dir(&scratch.root).output().unwrap().stdout;
    assert_eq!(String::from_utf8_lossy(&found), "");
    assert!(scratch.read("vardir/state/last_run_report.yaml").contains("[redacted]"));
    assert!(!ran.all().to_lowercase().contains(SECRET), "{}", ran.all());
}

#[test]
fn a_parameter_that_is_made_from_a_secret_is_shown_nowhere() {
    for timing in [EARLY, LATE] {
        let scratch = Scratch::new();
        let file = |name: &str, content| {
            resource("File", &scratch.write(name, "old\n"), json!({"content": content}))
        };
        let template = "a\n<%= $it.unwrap %>\n";
        let read = call("file", json!([scratch.write("in", SECRET)]));
        let made = call("new", json!([{"__ptype": "Pcore::SensitiveType"}, read]));
        let ini = json!({"path": scratch.path("ini"), "setting": "a", "value": disguised("%s")});
        let resources = [
            // It comes before any of the calls.
            shell("print", "cat in", json!({"logoutput": true})),
            file("bare", call("unwrap", json!([sensitive(SECRET)]))),
            file("nested", disguised("%s\n")),
            file("in-array", call("join", json!([["a", disguised("%s")], "\n"]))),
            file("in-hash", call("inline_epp", json!([template, {"it": sensitive(SECRET)}]))),
            file("made-here", call("upcase", json!([call("unwrap", json!([made]))]))),
            resource("Concat_file", &scratch.write("joined", "old\n"), json!({})),
            resource(
                "Concat_fragment",
                "piece",
                json!({"target": scratch.path("joined"), "content": disguised("%s\n")}),
            ),
            resource(
                "File_line",
                "line",
                json!({"path": scratch.write("lines", ""), "line": disguised("a %s")}),
            ),
            resource("Ini_setting", "setting", ini),
            resource("Notify", "note", json!({"message": disguised("%s")})),
            resource(
                "File",
                "named",
                json!({"path": disguised(&scratch.path("%s")), "content": "a"}),
            ),
            resource("Exec", "command", json!({"command": disguised("/bin/ls /%s")})),
            shell(
                "environment",
                "echo $A $B",
                json!({"environment": ["A=a", disguised("B=%s")], "logoutput": true}),
            ),
            resource(
                "File",
                &scratch.path("owned"),
                json!({"content": "", "owner": disguised("%s")}),
            ),
        ];
        for (flag, code) in [("--noop", 0), ("--no-noop", 6)] {
            let flags = [timing, &["--show_diff", "--debug", flag]];
            let ran = scratch.apply(&resources, &flags.concat()).exits(code);
            assert_kept(&scratch, &ran.says("[diff redacted]"));
        }
        assert_eq!(scratch.read("bare"), "marmalade");
        assert_eq!(scratch.read("in-hash"), "a\nmarmalade\n");
        assert_eq!(scratch.read("made-here"), "MARMALADE");
        assert_eq!(scratch.read("joined"), "MARMALADE\n");
        assert_eq!(scratch.read("lines"), "a MARMALADE\n");
        assert_eq!(scratch.read("MARMALADE"), "a");
    }
}

#[test]
fn neither_a_failing_function_nor_a_bad_result_quotes_a_secret() {
    let integer = json!({"__ptype": "Pcore::IntegerType"});
    for parameters in [
        json!({"content": call("file", json!([disguised("/%s")]))}),
        json!({"content": call("new", json!([integer, disguised("%s")]))}),
        json!({"mode": disguised("%s")}),
        json!({"loglevel": disguised("%s")}),
    ] {
        for (timing, code) in [(EARLY, 1), (LATE, 4)] {
            let scratch = Scratch::new();
            let resources = [resource("File", &scratch.path("a"), parameters.clone())];
            scratch
                .apply(&resources, timing)
                .exits(code)
                .never_says("MARMALADE")
                .never_says(SECRET);
        }
    }
}

#[test]
fn names_and_metaparameters_wait_for_their_turn() {
    let scratch = Scratch::new();
    let read = |name: &str| call("file", json!([scratch.path(name)]));
    let script = "printf $PWD/made >path; printf 0640 >mode; printf true >yes; printf one >one
        printf two >two; printf warning >level; printf 'touch ran' >command
        id -un | tr -d '\n' >me";
    let file =
        json!({"path": read("path"), "mode": read("mode"), "owner": read("me"), "content": ""});
    let resources = [
        shell("first", script, json!({})),
        resource("File", "file", file),
        resource("File", &scratch.path("shown"), json!({"content": "", "noop": read("yes")})),
        resource("Notify", "a", json!({"name": read("one"), "loglevel": read("level")})),
        resource("Notify", "b", json!({"name": read("two")})),
        resource(
            "Exec",
            "run",
            json!({"provider": "shell", "command": read("command"), "onlyif": [read("yes")]}),
        ),
        shell("guarded", "touch guarded", json!({"unless": read("yes")})),
    ];
    scratch.apply(&resources, LATE).exits(2).says("Warning: one").says("Notice: two");
    assert_eq!(std::fs::metadata(scratch.path("made")).unwrap().mode() & 0o777, 0o640);
    assert!(scratch.has("ran") && !scratch.has("shown") && !scratch.has("guarded"));
}

#[test]
fn a_late_name_that_another_resource_has_fails() {
    let scratch = Scratch::new();
    let resources = [
        resource("File", &scratch.path("a"), json!({"content": "first"})),
        resource("File", "other", json!({"path": later(&scratch.path("a")), "content": "second"})),
    ];
    scratch.apply(&resources, LATE).exits(6).says("Duplicate declaration");
    assert_eq!(scratch.read("a"), "first");
}

#[test]
fn a_skipped_resource_calls_nothing_and_a_failing_call_fails_only_its_own() {
    let scratch = Scratch::new();
    let missing = call("file", json!([scratch.path("missing")]));
    let note = |title, mut parameters: Value| {
        parameters["message"] = missing.clone();
        resource("Notify", title, parameters)
    };
    let resources = [
        note("off", json!({"schedule": later("rarely")})),
        resource("Schedule", "rarely", json!({"period": later("never")})),
        shell("due", "touch due", json!({"schedule": "always"})),
        resource("Schedule", "always", json!({"period": later("hourly")})),
        note("fails", json!({})),
        note("dependent", json!({"require": "Notify[fails]"})),
        shell("free", "touch free", json!({})),
    ];
    let ran = scratch.apply(&resources, LATE).exits(6).says("Notify[fails]: Could not evaluate");
    assert_eq!(ran.all().matches("Could not find any files").count(), 1, "{}", ran.all());
    assert!(scratch.has("free") && scratch.has("due"));
}

#[test]
fn what_removes_files_waits_for_no_value_and_spares_late_names() {
    let scratch = Scratch::new();
    for name in ["tidied/a.tmp", "tidied/a.txt", "purged/stray", "purged/managed"] {
        scratch.write(name, "mine");
    }
    let purged = json!({"ensure": "directory", "recurse": later("true"), "purge": true});
    let resources = [
        resource("Tidy", &scratch.path("tidied"), json!({"recurse": 1, "matches": later("*.tmp")})),
        resource("File", &scratch.path("purged"), purged),
        resource("File", "kept", json!({"path": later(&scratch.path("purged/managed"))})),
    ];
    scratch.apply(&resources, LATE).exits(2);
    assert!(scratch.has("tidied/a.txt") && scratch.has("purged/managed"));
    assert!(!scratch.has("tidied/a.tmp") && !scratch.has("purged/stray"));
}

#[test]
fn nothing_is_purged_while_a_name_is_unknown() {
    let unknown = call("site::unknown", json!([]));
    for timing in [EARLY, LATE] {
        for type_name in ["File", "Concat_file"] {
            let scratch = Scratch::new();
            scratch.write("purged/a", "mine");
            scratch.write("tidied/a", "mine");
            let resources = [
                resource("File", &scratch.path("purged"), json!({"recurse": true, "purge": true})),
                resource("Tidy", &scratch.path("tidied"), json!({"recurse": 1})),
                resource(type_name, "kept", json!({"path": unknown})),
                shell("free", "touch free", json!({})),
            ];
            let ran = scratch.apply(&resources, timing).exits(6).says("site::unknown");
            ran.says(&format!("the Deferred name of {type_name}[kept] is not known"));
            assert!(scratch.has("purged/a") && scratch.has("tidied/a") && scratch.has("free"));
        }
    }
}

#[test]
fn a_purge_spares_the_file_of_a_concat_that_fails() {
    for timing in [EARLY, LATE] {
        let scratch = Scratch::new();
        scratch.write("purged/stray", "");
        let joined = scratch.write("purged/joined", "mine");
        let resources = [
            resource("File", &scratch.path("purged"), json!({"recurse": true, "purge": true})),
            resource("Concat_file", &joined, json!({"ensure": call("site::unknown", json!([]))})),
        ];
        scratch.apply(&resources, timing).exits(6);
        assert!(scratch.has("purged/joined") && !scratch.has("purged/stray"));
    }
}

#[test]
fn a_purge_spares_the_package_behind_a_virtual_name_with_a_late_value() {
    let host = Host::debian(&["stray=1"], &[], "");
    host.0.write("db", host.0.read("db") + "install ok installed\tpostfix\tall\t1\tmta\n");
    let resources = [
        package("apt", "mta", json!({"allow_virtual": true, "ensure": later("present")})),
        resource("Resources", "package", json!({"purge": true})),
    ];
    let ran = host.apply(&resources, &[LATE, &["--noop"]].concat()).exits(0);
    ran.says("Package[stray]/ensure").never_says("postfix");
}

#[test]
fn a_resource_that_lacks_a_value_keeps_its_automatic_relationships() {
    let scratch = Scratch::new();
    let (path, folder) = (scratch.path("lines"), scratch.path("folder"));
    let resources = [
        resource("File_line", "line", json!({"path": path, "line": later("b")})),
        resource("Exec", "run", json!({"command": later("/bin/touch ran"), "cwd": folder})),
        resource("File", &path, json!({"content": "a\n", "replace": false})),
        resource("File", &folder, json!({"ensure": "directory"})),
    ];
    scratch.apply(&resources, LATE).exits(2);
    assert_eq!(scratch.read("lines"), "a\nb\n");
    assert!(scratch.has("folder/ran"));
}

#[test]
fn generated_and_recursed_files_get_late_values() {
    let scratch = Scratch::new();
    let read = |name: &str| call("file", json!([scratch.path(name)]));
    scratch.write("tree/below/a", "");
    let unwanted = scratch.write("unwanted", "");
    let joined = json!({"path": later(&scratch.path("joined")), "mode": read("mode")});
    let resources = [
        shell("first", "printf 0600 >mode; printf all >target; printf text >text", json!({})),
        resource("File", &scratch.path("tree"), json!({"recurse": true, "mode": read("mode")})),
        resource("Concat_file", "all", joined),
        resource(
            "Concat_fragment",
            "a",
            json!({"target": read("target"), "content": read("text")}),
        ),
        resource("Concat_file", &unwanted, json!({"ensure": later("absent")})),
    ];
    scratch.apply(&resources, LATE).exits(2).never_says("Warning");
    assert_eq!(scratch.read("joined"), "text");
    assert!(!scratch.has("unwanted"));
    for name in ["joined", "tree/below/a"] {
        assert_eq!(std::fs::metadata(scratch.path(name)).unwrap().mode() & 0o777, 0o600);
    }
}
