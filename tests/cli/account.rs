//! `user` and `group`. The host's accounts are only read: every tool that could change them is a
//! stand-in.

use crate::support::{Background, Scratch, Value, eventually, json, resource};

const NEW: &str = "poppet-test-nobody";

fn host() -> Scratch {
    let scratch = Scratch::new();
    for tool in
        ["useradd", "usermod", "userdel", "chage", "groupadd", "groupmod", "groupdel", "gpasswd"]
    {
        scratch.stand_in(tool, "");
    }
    scratch.stand_in("chpasswd", "cat >input");
    scratch.stand_in("getent", "exit 2");
    scratch
}

fn changes(scratch: &Scratch) -> Vec<String> {
    let calls = if scratch.has("calls") { scratch.read("calls") } else { String::new() };
    calls.lines().filter(|call| !call.starts_with("getent")).map(Into::into).collect()
}

fn user(parameters: Value) -> [Value; 1] {
    [resource("User", NEW, parameters)]
}

#[test]
fn converged_accounts_start_no_process() {
    let scratch = host();
    let accounts = [
        resource("User", "root", json!({"uid": 0, "gid": "root", "groups": []})),
        resource("Group", "root", json!({"gid": "0", "members": []})),
        resource("User", NEW, json!({"ensure": "absent", "forcelocal": true})),
    ];
    scratch.apply_with_stand_ins(&accounts, &[]).exits(0);
    assert!(!scratch.has("calls"));
}

#[test]
fn a_new_user_gets_its_password_on_standard_input() {
    let scratch = host();
    let parameters =
        json!({"gid": "root", "comment": "-o", "password": "$6$pepper$x", "password_max_age": "9"});
    scratch
        .apply_with_stand_ins(&user(parameters), &["--debug"])
        .exits(2)
        .says("created")
        .never_says("pepper");
    let expected =
        [format!("useradd -g 0 -c -o -M {NEW}"), format!("chage -M 9 {NEW}"), "chpasswd -e".into()];
    assert_eq!(changes(&scratch), expected);
    assert_eq!(scratch.read("input"), format!("{NEW}:$6$pepper$x\n"));
}

#[test]
fn no_failure_shows_a_password() {
    let scratch = host();
    scratch.stand_in("chpasswd", "cat; exit 1");
    for (password, code, words) in [
        (json!("$6$pepper$x"), 4, "chpasswd"),
        (json!("pepper:x"), 1, "cannot include ':'"),
        (json!({"pepper": 1}), 4, "password"),
    ] {
        let ran = scratch.apply_with_stand_ins(&user(json!({"password": password})), &[]);
        ran.exits(code).says(words).never_says("pepper");
    }
    assert_eq!(changes(&scratch).last().unwrap(), "chpasswd -e");
}

#[test]
fn a_value_that_would_break_a_record_changes_nothing() {
    let scratch = host();
    let faults = [
        (json!({"password": "x\nsecond"}), "line break"),
        (json!({"comment": "a:b"}), "colon"),
        (json!({"expiry": "2041-02-30"}), "no such day"),
        (json!({"shell": "/no/such/shell"}), "must exist"),
        (json!({"uid": "many"}), "not a whole number"),
        (json!({"ensure": "present", "name": "--help"}), "cannot name an account"),
    ];
    for (parameters, words) in faults {
        scratch.apply_with_stand_ins(&user(parameters), &[]).exits(4).says(words);
    }
    assert_eq!(changes(&scratch), [""; 0]);
}

#[test]
fn a_name_that_only_nss_knows_exists_unless_it_must_be_local() {
    let scratch = host();
    scratch.stand_in(
        "getent",
        &format!("test $1 = passwd || exit 2; echo {NEW}:x:4400:4400::/:/bin/sh"),
    );
    scratch.apply_with_stand_ins(&user(json!({"uid": 4400})), &[]).exits(0);
    scratch.apply_with_stand_ins(&user(json!({"uid": 4400, "forcelocal": true})), &[]).exits(2);
    assert_eq!(changes(&scratch), [format!("useradd --prefix=/. -u 4400 -M {NEW}")]);
}

#[test]
fn a_directory_that_cannot_answer_is_not_taken_for_an_empty_one() {
    let scratch = host();
    scratch.stand_in("getent", "exit 1");
    scratch.apply_with_stand_ins(&user(json!({"ensure": "present"})), &[]).exits(4).says("getent");
    assert_eq!(changes(&scratch), [""; 0]);
}

#[test]
fn a_user_follows_the_group_that_has_its_gid() {
    let scratch = host();
    let accounts = [
        resource("User", NEW, json!({"gid": "4400"})),
        resource("Group", NEW, json!({"gid": 4400})),
    ];
    let said = scratch.apply_with_stand_ins(&accounts, &["--noop"]).exits(0).all();
    assert!(said.find("Group[").unwrap() < said.find("User[").unwrap(), "{said}");
}

#[test]
fn a_lock_that_another_tool_holds_is_waited_for() {
    let scratch = host();
    let said = "useradd: lock /etc/passwd.lock already used by PID 37\n\
                useradd: cannot lock /etc/passwd; try again later.";
    scratch.stand_in("useradd", &format!("mkdir tried || exit 0; echo '{said}' >&2; exit 1"));
    scratch.apply_with_stand_ins(&user(json!({"ensure": "present"})), &[]).exits(2);
    assert_eq!(changes(&scratch).len(), 2);
}

#[test]
fn a_tool_finishes_when_the_agent_is_killed() {
    let scratch = host();
    let slow = "touch begun; until test -e go; do sleep 0.01; done; echo a; touch done";
    scratch.stand_in("useradd", slow);
    let mut command = scratch.apply_command(&user(json!({"ensure": "present"})), &[]);
    command.env("PATH", scratch.path("bin"));
    let mut agent = Background::start(&scratch, command);
    eventually(|| scratch.has("begun"));
    agent.kill_and_await_run(&scratch);
    scratch.write("go", "");
    eventually(|| scratch.has("done"));
}

#[test]
fn a_value_that_puppet_does_not_check_fails_only_its_resource() {
    for account in [
        resource("User", NEW, json!({"home": {"a": "b"}})),
        resource("User", NEW, json!({"forcelocal": "x"})),
        resource("Group", NEW, json!({"gid": "-1"})),
        resource("Group", NEW, json!({"gid": 1.5})),
    ] {
        host().apply_with_stand_ins(&[account], &[]).exits(4).says("does not support");
    }
}
