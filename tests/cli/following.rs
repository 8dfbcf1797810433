//! Which release of Puppet a node follows, and what that changes.

use crate::support::{Scratch, json, resource};

const SUMMARY: &str = "publicdir/last_run_summary.yaml";
const RECORD: &str = "vardir/state/followed_puppet";
const AUTO: [&str; 2] = ["--follow_puppet", "auto"];

/// The parts of its summary that tell who ran, as the Ruby agent writes them.
fn after_ruby(version: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        SUMMARY,
        format!(
            "---\nversion:\n  config: 1798868585\n  puppet: {version}\napplication:\n  run_mode: \
             agent\ntime:\n  config_retrieval: 1.348\n  startup_time: 0.585\n"
        ),
    );
    scratch
}

fn print(scratch: &Scratch, name: &str) -> String {
    let ran = scratch.run(&[&["config", "print", name], &AUTO[..]].concat()).exits(0);
    ran.stdout.trim().to_owned()
}

#[test]
fn the_ruby_agent_that_last_ran_is_followed() {
    for (version, release) in [("6.28.0", "7"), ("7.23.0", "7"), ("8.10.0", "8"), ("8.23.1", "8")] {
        let scratch = after_ruby(version);
        assert_eq!(print(&scratch, "follow_puppet"), release, "{version}");
        assert!(!scratch.has(RECORD), "looking decided something");
    }
}

#[test]
fn the_release_gives_defaults_that_each_setting_overrides() {
    let names = ["include_legacy_facts", "preprocess_deferred", "exclude_unchanged_resources"];
    let (seven, eight) = (after_ruby("7.23.0"), after_ruby("8.10.0"));
    assert_eq!(names.map(|name| print(&seven, name)), ["true", "true", "false"]);
    assert_eq!(names.map(|name| print(&eight, name)), ["false", "false", "true"]);

    eight.write("confdir/puppet.conf", "[main]\ninclude_legacy_facts = true\n");
    assert_eq!(names.map(|name| print(&eight, name)), ["true", "false", "true"]);
    let ran = seven.run(&["config", "print", "preprocess_deferred", "--follow_puppet", "8"]);
    assert_eq!(ran.stdout, "false\n");
    seven.run(&["config", "print", "--follow_puppet", "9"]).exits(1).says("expected 7, 8 or auto");
}

#[test]
fn the_first_run_decides_for_all_later_ones() {
    let scratch = after_ruby("8.10.0");
    let verbose = [&AUTO[..], &["--verbose", "--noop"]].concat();
    scratch.apply(&[], &verbose).exits(0).says("Following Puppet 8 from now on");
    assert_eq!(scratch.read(RECORD), "poppet follows 1\n8\n");
    scratch.apply(&[], &verbose).exits(0).never_says("Following");
    assert_eq!(print(&scratch, "follow_puppet"), "8");
}

#[test]
fn a_first_run_with_the_flag_does_not_decide() {
    let scratch = after_ruby("8.10.0");
    scratch.apply(&[], &["--follow_puppet", "7"]).exits(0);
    assert_eq!(print(&scratch, "follow_puppet"), "8");
}

#[test]
fn a_node_that_an_earlier_poppet_ran_on_stays_as_it_was() {
    // Its summary says 8.10.0, and it kept no record.
    let scratch = after_ruby("8.10.0");
    scratch.apply(&[], &[]).exits(0);
    std::fs::remove_file(scratch.path(RECORD)).unwrap();
    assert_eq!(print(&scratch, "follow_puppet"), "7");

    let handed_back = after_ruby("8.10.0");
    handed_back.write("vardir/state/ruby_facts.json", "{}");
    assert_eq!(print(&handed_back, "follow_puppet"), "7");
}

#[test]
fn a_damaged_record_is_told_of_until_the_setting_is_made() {
    let scratch = Scratch::new();
    scratch.write(RECORD, "\u{feff}poppet follows 1\r\n8\r\n\r\n");
    assert_eq!(print(&scratch, "follow_puppet"), "8");

    scratch.write(RECORD, "poppet fol");
    for _ in 0..2 {
        scratch.apply(&[], &AUTO).exits(0).says("followed_puppet cannot be used");
    }
    scratch.apply(&[], &["--follow_puppet", "8"]).exits(0).never_says("cannot be used");
}

#[test]
fn noop_is_worded_as_the_release_words_it() {
    let scratch = Scratch::new();
    let old = scratch.write("old", "a");
    let secret = json!({"__ptype": "Sensitive", "__pvalue": "b"});
    let catalog = [
        resource("File", &scratch.path("new"), json!({"ensure": "directory"})),
        resource("File", &old, json!({"content": secret})),
    ];
    let hidden = "content: current_value [redacted], should be [redacted] (noop)";
    scratch
        .apply(&catalog, &["--noop", "--follow_puppet", "7"])
        .says("ensure: current_value 'absent', should be 'directory' (noop)")
        .says(hidden);
    let on_eight = scratch.apply(&catalog, &["--noop", "--follow_puppet", "8"]);
    on_eight.says("ensure: created (noop)").says(hidden);
}
