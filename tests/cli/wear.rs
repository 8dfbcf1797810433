//! What a converged run leaves unwritten, and what must stay right all the same.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::{Duration, SystemTime};

use crate::server::*;
use crate::support::*;

const CATALOG: &str = "vardir/client_data/catalog/node.test.json";
const STATE: &str = "vardir/state/state.yaml";
const HOUR: u64 = 3600;

/// A file that is replaced gets another inode, since both are there for a moment.
fn inode(scratch: &Scratch, name: &str) -> u64 {
    fs::metadata(scratch.path(name)).unwrap().ino()
}

/// Whether the work replaced that file.
fn rewrites(scratch: &Scratch, name: &str, work: impl FnOnce() -> Ran) -> bool {
    let before = inode(scratch, name);
    work().never_says("Warning");
    inode(scratch, name) != before
}

fn compile(server: &Server, version: Value, uuid: &str, class: &str) {
    let catalog = json!({
        "version": version, "catalog_uuid": uuid, "environment": "production",
        "classes": [class], "resources": [],
    });
    server.on("/catalog/", "200 OK", catalog.to_string());
}

fn cached_stamp(server: &Server, scratch: &Scratch) -> Value {
    server.test(scratch, &["--use_cached_catalog"]).exits(0);
    let report = server.reports().pop().unwrap();
    json!([report["configuration_version"], report["catalog_uuid"]])
}

#[test]
fn a_catalog_is_rewritten_only_for_its_meaning_and_the_cache_tells_the_latest_compile() {
    let (server, scratch) = Server::with_node(&[]);
    let run = |version: Value, uuid: &str, class: &str| {
        compile(&server, version.clone(), uuid, class);
        let is_rewritten = rewrites(&scratch, CATALOG, || server.test(&scratch, &[]).exits(0));
        assert_eq!(cached_stamp(&server, &scratch), json!([version, uuid]));
        is_rewritten
    };
    server.test(&scratch, &[]).exits(0);
    assert!(run(json!(10), "a-1", "main"));
    assert!(!run(json!(11), "b-2", "main"));
    assert!(!run(json!(10), "a-1", "main"));
    assert!(!run(json!(12), "c-3", "main"));
    assert!(run(json!(10), "a-1", "mail"));
    assert!(run(json!("ab12"), "d-4", "mail"));
    assert!(run(json!("ab13"), "e-5", "mail"));
    assert!(!run(json!("ab13"), "f-6", "mail"));

    scratch.write(&format!("{CATALOG}.stamp"), "poppet catalog stamp 1\ne-5\n\"\"\"\n");
    assert_eq!(cached_stamp(&server, &scratch), json!(["ab13", "e-5"]));
}

#[test]
fn a_cached_catalog_that_is_damaged_or_rubys_is_replaced() {
    let (server, scratch) = Server::with_node(&[]);
    compile(&server, json!(10), "a-1", "main");
    server.test(&scratch, &[]).exits(0);
    let whole = scratch.read(CATALOG);
    for other in [
        whole.trim_end(),
        &format!("{whole}\n"),
        &whole[..20],
        &whole.replace("a-1", "a\"1"),
        &whole.replace("10", "00"),
    ] {
        scratch.write(CATALOG, other);
        server.test(&scratch, &[]).exits(0);
        assert_eq!(scratch.read(CATALOG), whole, "{other}");
    }
}

#[test]
fn files_that_are_left_still_get_their_time_and_their_chosen_mode() {
    let (server, scratch) = Server::with_node(&[resource("Anchor", "a", json!({}))]);
    server.test(&scratch, &["--graph"]).exits(0);
    let long_ago = SystemTime::now() - Duration::from_secs(HOUR);
    for name in [CATALOG, STATE] {
        File::open(scratch.path(name)).unwrap().set_modified(long_ago).unwrap();
    }
    let classes = "vardir/state/classes.txt";
    let mut command = server.command(&scratch, &["agent", "--test", "--graph"]);
    let (state_path, classes_path) = (scratch.path(STATE), scratch.path(classes));
    let modes = format!(
        "statefile = {state_path} {{mode = 604}}\nclassfile = {classes_path} {{mode = 604}}\n"
    );
    scratch.write("confdir/puppet.conf", scratch.read("confdir/puppet.conf") + &modes);

    let left = [CATALOG, STATE, classes, "vardir/state/graphs/resources.dot"];
    let before = left.map(|name| inode(&scratch, name));
    Ran::from(command.output().unwrap()).exits(0);
    assert_eq!(left.map(|name| inode(&scratch, name)), before);
    let about = |name| fs::metadata(scratch.path(name)).unwrap();
    for name in [CATALOG, STATE] {
        assert!(about(name).modified().unwrap() > long_ago + Duration::from_secs(HOUR / 2));
    }
    for name in [STATE, classes] {
        assert_eq!(about(name).permissions().mode() & 0o777, 0o604);
    }
}

/// A `state.yaml` by which these were checked so many hours ago.
fn checked_ago(scratch: &Scratch, references: &[&str], hours: u64) {
    let (when, format) = (format!("{hours} hours ago"), "+%F %T.000000000 +00:00");
    let date = std::process::Command::new("date").args(["-u", "-d", &when, format]).output();
    let time = String::from_utf8(date.unwrap().stdout).unwrap();
    let implicit = ["puppet", "hourly", "daily", "weekly", "monthly", "never"];
    let mut text = String::from("---\nFilebucket[puppet]:\n  :checked: ") + &time;
    for name in implicit {
        text += &format!("Schedule[{name}]:\n  :checked: {time}");
    }
    for reference in references {
        text += &format!("{reference}:\n  :checked: {time}");
    }
    scratch.write(STATE, text);
}

/// An exec that is in sync, and notes each time that it is checked.
fn probe(mut parameters: Value) -> Value {
    parameters["unless"] = "echo >>checks".into();
    shell("probe", "false", parameters)
}

fn checks(scratch: &Scratch) -> usize {
    scratch.read("checks").len()
}

#[test]
fn a_schedule_that_is_added_later_goes_by_the_last_check_and_ruby_is_told() {
    let scratch = Scratch::new();
    checked_ago(&scratch, &["Exec[probe]"], 2);
    assert!(!rewrites(&scratch, STATE, || scratch.apply(&[probe(json!({}))], &[]).exits(0)));
    let hourly = [probe(json!({"schedule": "hourly"}))];
    assert!(rewrites(&scratch, STATE, || scratch.apply(&hourly, &[]).exits(0)));
    assert!(!scratch.has(&format!("{STATE}.rechecked")));
    assert!(!rewrites(&scratch, STATE, || scratch.apply(&hourly, &[]).exits(0)));
    assert_eq!(checks(&scratch), 1);
}

#[test]
fn a_check_that_was_left_out_is_not_taken_for_done() {
    let scratch = Scratch::new();
    checked_ago(&scratch, &["Exec[probe]"], 2);
    assert!(!rewrites(&scratch, STATE, || {
        scratch.apply(&[probe(json!({}))], &["--skip_tags", "exec"]).exits(0)
    }));
    scratch.apply(&[probe(json!({"schedule": "hourly"}))], &[]).exits(0);
    assert_eq!(checks(&scratch), 1);
}

#[test]
fn later_checks_count_for_nothing_once_another_program_has_written_the_state() {
    let scratch = Scratch::new();
    checked_ago(&scratch, &["Exec[probe]"], 2);
    scratch.apply(&[probe(json!({}))], &[]).exits(0);
    checked_ago(&scratch, &["Exec[probe]"], 3);
    scratch.apply(&[probe(json!({"schedule": "hourly"}))], &[]).exits(0);
    assert_eq!(checks(&scratch), 2);
}

#[test]
fn the_state_is_written_for_whatever_ruby_would_go_by() {
    let is_written = |hours: u64, resources: &[Value], flags: &[&str]| {
        let scratch = Scratch::new();
        checked_ago(&scratch, &["Exec[probe]", "Schedule[open]"], hours);
        rewrites(&scratch, STATE, || scratch.apply(resources, flags))
    };
    let plain = [probe(json!({}))];
    assert!(!is_written(23, &plain, &[]));
    assert!(is_written(25, &plain, &[]));
    assert!(is_written(3, &plain, &["--statettl", "4h"]));
    assert!(is_written(2, &[shell("probe", "true", json!({}))], &[]));
    assert!(is_written(2, &[resource("Anchor", "new", json!({}))], &[]));
    assert!(is_written(2, &[probe(json!({"schedule": "hourly"}))], &[]));
    assert!(is_written(2, &[probe(json!({"schedule": "daily"}))], &["--ignoreschedules"]));
    let open = resource("Schedule", "open", json!({"weekday": [0, 1, 2, 3, 4, 5, 6]}));
    assert!(!is_written(2, &[open, probe(json!({"schedule": "open"}))], &[]));
}

#[test]
fn a_record_expires_though_nothing_else_has_changed() {
    let scratch = Scratch::new();
    scratch.apply(&[probe(json!({}))], &[]).exits(0);
    let gone = "Exec[gone]:\n  :checked: 2001-01-01 00:00:00.000000000 +00:00\n";
    scratch.write(STATE, scratch.read(STATE) + gone);
    scratch.apply(&[probe(json!({}))], &[]).exits(0);
    assert!(scratch.read(STATE).contains("probe") && !scratch.read(STATE).contains("gone"));
}

#[test]
fn an_audited_value_is_written_only_when_it_changes() {
    let scratch = Scratch::new();
    let audited = [resource("File", &scratch.write("a", "1"), json!({"audit": "all"}))];
    let is_written = || rewrites(&scratch, STATE, || scratch.apply(&audited, &[]));
    scratch.apply(&audited, &[]).says("newly-recorded");
    assert!(!is_written());
    scratch.write("a", "2");
    assert!(is_written());
    scratch.apply(&audited, &[]).never_says("audit change");
}
