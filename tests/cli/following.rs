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
    // Its summary says 8.10.0, and it kept no record and left no note.
    for run_mode in ["user", "agent"] {
        let scratch = after_ruby("8.10.0");
        scratch.apply(&[], &[]).exits(0);
        std::fs::remove_file(scratch.path(RECORD)).unwrap();
        let summary = scratch.read(SUMMARY).replace("mode: user", &format!("mode: {run_mode}"));
        scratch.write(SUMMARY, summary.split('#').next().unwrap());
        let flags = [&AUTO[..], &["--verbose"]].concat();
        scratch.apply(&[], &flags).says("Following Puppet 7 from now on, since an earlier poppet");
    }

    let handed_back = after_ruby("8.10.0");
    handed_back.write("vardir/state/ruby_facts.json", "{}");
    assert_eq!(print(&handed_back, "follow_puppet"), "7");
}

#[test]
fn rubys_daemon_is_told_from_poppet_though_both_say_8_10() {
    let scratch = Scratch::new();
    scratch.write(
        SUMMARY,
        "---\nversion:\n  puppet: 8.10.0\napplication:\n  run_mode: agent\ntime:\n  \
         catalog_application: 0.04\n  config_retrieval: 1.1\n  schedule: 0.01\n  total: 9.3\n",
    );
    assert_eq!(print(&scratch, "follow_puppet"), "8");
}

#[test]
fn what_plugin_download_leaves_decides_nothing() {
    let scratch = after_ruby("8.10.0");
    scratch.write("vardir/state/ruby_facts.json", r#"{"version":3,"keeps_own_name":false}"#);
    assert_eq!(print(&scratch, "follow_puppet"), "8");
}

#[test]
fn clearing_the_cache_keeps_the_choice() {
    let scratch = after_ruby("8.10.0");
    scratch.apply(&[], &["--follow_puppet", "7"]).exits(0);
    std::fs::remove_dir_all(scratch.path("vardir")).unwrap();
    scratch.apply(&[], &AUTO).exits(0);
    assert_eq!(scratch.read(RECORD), "poppet follows 1\n8\n");
}

#[test]
fn an_audited_time_is_as_fine_as_the_release_has_it_and_a_switch_is_no_change() {
    let scratch = Scratch::new();
    let path = scratch.write("a", "");
    let date = |millis| {
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_millis(millis);
        std::fs::File::open(&path).unwrap().set_modified(time).unwrap();
    };
    let catalog = [resource("File", &path, json!({"audit": "mtime"}))];
    let run = |release| scratch.apply(&catalog, &["--follow_puppet", release]);
    date(1_000_000_001_500);
    run("8").says("newly-recorded value").never_says(":41.5");
    run("7").never_says("audit change");
    run("8").never_says("audit change");
    date(1_000_000_002_500);
    run("8").says("has been changed to '2001-09-0").never_says(":42.5");
    run("7").never_says("audit change");
    date(1_000_000_002_750);
    run("7").says("has been changed to '2001-09-0").says(":42.750000000");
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
