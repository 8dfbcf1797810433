//! The types that keep records in files. Every name ends in `.test`, so that none is moved out of a
//! real file.

use std::fs;
use std::process::Command;

use crate::support::{Ran, Scratch, Value, json, resource, shell};

fn host(name: &str, target: &str, mut parameters: Value) -> Value {
    parameters["target"] = target.into();
    resource("Host", name, parameters)
}

fn own_user() -> String {
    String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout)
        .unwrap()
        .trim()
        .to_owned()
}

/// Applies with scripts that stand in for programs.
fn apply_with(scratch: &Scratch, programs: &[(&str, &str)], resources: &[Value]) -> Ran {
    for (name, script) in programs {
        scratch.program(name, script);
    }
    scratch.apply_with_stand_ins(resources, &[])
}

const CRONTAB: (&str, &str) = (
    "crontab",
    r#"echo "$*" >>calls
case $1 in
-l) cat tab 2>/dev/null ||
    { echo "crontab: can't open 'x': No such file or directory" >&2; exit 1; } ;;
-) cat >tab ;;
esac"#,
);

#[test]
fn other_lines_keep_every_byte() {
    let scratch = Scratch::new();
    let hosts = scratch.write(
        "hosts",
        b"\xef\xbb\xbf10.0.0.1   a.test # caf\xe9\r\n\r\n#\xff\r\n 10.0.0.2  b.test  b",
    );
    let catalog = [
        host("a.test", &hosts, json!({"ip": "::1"})),
        host("c.test", &hosts, json!({"ip": "10.0.0.3"})),
    ];
    scratch.apply(&catalog, &[]).exits(2).says("ip changed '10.0.0.1' to '::1'");
    let expected = b"\xef\xbb\xbf::1\ta.test\t# caf\xe9\r\n\r\n#\xff\r\n 10.0.0.2  b.test  b\r\n\
        10.0.0.3\tc.test\r\n";
    assert_eq!(fs::read(&hosts).unwrap(), expected);
    scratch.apply(&catalog, &[]).exits(0);
}

#[test]
fn a_change_by_another_resource_is_seen() {
    let scratch = Scratch::new();
    let hosts = scratch.path("hosts");
    let catalog = [
        host("a.test", &hosts, json!({"ip": "10.0.0.1"})),
        shell("add", "echo '10.0.0.9 own.test' >>hosts", json!({})),
        host("b.test", &hosts, json!({"ip": "10.0.0.2"})),
    ];
    scratch.apply(&catalog, &[]).exits(2);
    assert_eq!(scratch.read("hosts"), "10.0.0.1\ta.test\n10.0.0.9 own.test\n10.0.0.2\tb.test\n");
}

#[test]
fn a_file_is_backed_up_once_in_a_run() {
    let scratch = Scratch::new();
    let hosts = scratch.write("hosts", "# as it was\n");
    scratch
        .apply(&["a.test", "b.test"].map(|name| host(name, &hosts, json!({"ip": "::1"}))), &[])
        .exits(2);
    let mut find = Command::new("find");
    find.args([
        &scratch.path("vardir/clientbucket"),
        "-name",
        "contents",
        "-exec",
        "cat",
        "{}",
        "+",
    ]);
    assert_eq!(find.output().unwrap().stdout, b"# as it was\n");
}

#[test]
fn of_two_lines_with_one_name_the_right_one_counts_and_both_are_removed() {
    let scratch = Scratch::new();
    let hosts = scratch.write("hosts", "127.0.0.1 a.test\n::1 a.test\n");
    scratch.apply(&[host("a.test", &hosts, json!({"ip": "127.0.0.1"}))], &[]).exits(0);
    scratch.apply(&[host("a.test", &hosts, json!({"ensure": "absent"}))], &[]).exits(2);
    assert_eq!(scratch.read("hosts"), "\n");
}

#[test]
fn a_file_that_cannot_be_read_is_not_an_empty_one() {
    let scratch = Scratch::new();
    scratch.write("folder/file", "");
    let catalog = [host("a.test", &scratch.path("folder"), json!({"ensure": "absent"}))];
    scratch.apply(&catalog, &[]).exits(4).says("it is not a regular file");
}

#[test]
fn a_refused_entry_is_not_written_with_the_next() {
    let scratch = Scratch::new();
    let target = scratch.path("aliases");
    let alias = |name, recipient| {
        resource("Mailalias", name, json!({"recipient": recipient, "target": target}))
    };
    let catalog = [
        alias("a.test", "x\nroot: y"),
        alias("b.test", "x\",\"y"),
        alias("c:d.test", "x"),
        alias("e.test", "x"),
    ];
    scratch
        .apply(&catalog, &[])
        .exits(6)
        .says("holds a line break")
        .says("recipient would not read back");
    assert_eq!(scratch.read("aliases"), "e.test: x\n");
}

#[test]
fn a_key_is_written_to_a_new_folder() {
    let scratch = Scratch::new();
    let parameters = json!({
        "user": own_user(), "target": scratch.path(".ssh/keys"), "type": "rsa", "key": "AAAA",
        "options": ["from=\"a,b\",command=\"c\"", "no-pty"],
    });
    let catalog = [resource("Ssh_authorized_key", "my key", parameters)];
    scratch.apply(&catalog, &[]).exits(2);
    assert_eq!(
        scratch.read(".ssh/keys"),
        "from=\"a,b\",command=\"c\",no-pty ssh-rsa AAAA my key\n"
    );
    scratch.apply(&catalog, &[]).exits(0);
}

#[test]
fn host_keys_of_two_types_are_two_resources() {
    let scratch = Scratch::new();
    let target = scratch.write("known", "a.test,old ssh-rsa OLD\n");
    let catalog = [
        resource("Sshkey", "a.test@rsa", json!({"key": "NEW\n", "target": target})),
        resource(
            "Sshkey",
            "other",
            json!({"name": "a.test", "type": "ed25519", "key": "ED", "target": target}),
        ),
    ];
    scratch.apply(&catalog, &[]).exits(2);
    assert_eq!(scratch.read("known"), "a.test,old ssh-rsa NEW\na.test ssh-ed25519 ED\n");
    scratch.apply(&catalog, &[]).exits(0);
}

#[test]
fn a_crontab_is_listed_once_for_all_its_jobs_and_again_just_before_each_change() {
    let scratch = Scratch::new();
    let jobs =
        ["a", "b", "c"].map(|name| resource("Cron", name, json!({"command": name, "minute": 5})));
    apply_with(&scratch, &[CRONTAB], &jobs).exits(2);
    apply_with(&scratch, &[CRONTAB], &jobs).exits(0);
    assert_eq!(scratch.read("calls"), "-l\n-l\n-\n-l\n-\n-l\n-\n-l\n");
}

#[test]
fn a_crontab_that_cannot_be_listed_or_installed_fails() {
    let scratch = Scratch::new();
    let job = [resource("Cron", "a", json!({"command": "a"}))];
    apply_with(&scratch, &[("crontab", "[ $1 = - ] && cat >tab; echo denied >&2; exit 1")], &job)
        .exits(4)
        .says("denied");
    assert!(!scratch.has("tab"));
    apply_with(&scratch, &[("crontab", "[ $1 = -l ] || { echo bad hour >&2; exit 1; }")], &job)
        .exits(6)
        .says("bad hour");
}

#[test]
fn a_purge_spares_an_adopted_job_and_notifies() {
    let scratch = Scratch::new();
    scratch.write(
        "tab",
        "A=1\n1 * * * mon-fri same\n2 * * * * same\n3 * * * * same\n# Puppet Name: old\n@daily \
         old\n",
    );
    let catalog = [
        resource("Resources", "cron", json!({"purge": true, "notify": "Exec[after]"})),
        shell("after", "cp tab seen", json!({"refreshonly": true})),
        resource("Cron", "mine", json!({"command": "same", "minute": 2})),
    ];
    apply_with(&scratch, &[CRONTAB], &catalog)
        .exits(2)
        .says("Cron[unmanaged:same-2]/ensure: removed");
    assert_eq!(scratch.read("seen"), "A=1\n2 * * * * same\n");
    apply_with(&scratch, &[CRONTAB], &catalog).exits(0);
}

#[test]
fn a_job_whose_command_is_deferred_adopts_its_line() {
    let scratch = Scratch::new();
    scratch.program(CRONTAB.0, CRONTAB.1);
    scratch.write("tab", "2 * * * * same\n# Puppet Name: first\n1 * * * * first\n");
    let arguments = [scratch.write("command", "same")];
    let command = json!({"__ptype": "Deferred", "name": "file", "arguments": arguments});
    let catalog = [
        resource("Cron", "first", json!({"command": "first", "minute": 1})),
        shell("between", "true", json!({})),
        resource("Cron", "mine", json!({"command": command, "minute": 2})),
    ];
    scratch.apply_with_stand_ins(&catalog, &["--no-preprocess_deferred"]).exits(2);
    assert_eq!(scratch.read("tab").matches("same").count(), 1);
}

#[test]
fn a_noop_purge_removes_nothing() {
    let scratch = Scratch::new();
    scratch.write("tab", "@daily a\n");
    let catalog = [resource("Resources", "cron", json!({"purge": true, "noop": true}))];
    apply_with(&scratch, &[CRONTAB], &catalog).exits(0).says("should be 'absent' (noop)");
    assert_eq!(scratch.read("tab"), "@daily a\n");
}

#[test]
fn a_purge_that_cannot_be_done_fails_by_name() {
    let catalog =
        ["sysctl", "exec"].map(|name| resource("Resources", name, json!({"purge": true})));
    Scratch::new()
        .apply(&catalog, &[])
        .exits(4)
        .says("'sysctl', which it lacks")
        .says("'exec', which it cannot list");
}

#[test]
fn mount_is_told_of_another_target() {
    let scratch = Scratch::new();
    let parameters =
        json!({"ensure": "mounted", "device": "a b", "fstype": "tmpfs", "target": "fstab"});
    let programs = [("mount", "echo \"$*\" >>calls"), ("umount", "exit 1")];
    apply_with(&scratch, &programs, &[resource("Mount", "/a.test/", parameters)]).exits(2);
    assert_eq!(scratch.read("fstab"), "a\\040b\t/a.test\ttmpfs\tdefaults\t0\t0\n");
    assert_eq!(scratch.read("calls"), "-T fstab -- /a.test\n-o remount -T fstab -- /a.test\n");
}

#[test]
fn a_bind_mount_is_remounted_without_its_source() {
    let scratch = Scratch::new();
    scratch.write("fstab", "/source /a.test none ro,bind 0 0\n");
    let mount = resource("Mount", "/a.test", json!({"ensure": "mounted", "target": "fstab"}));
    apply_with(&scratch, &[("mount", "echo \"$*\" >>calls"), ("umount", "exit 1")], &[mount])
        .exits(2);
    assert_eq!(scratch.read("calls"), "-T fstab -- /a.test\n-o remount,bind -T fstab -- /a.test\n");
}

#[test]
fn a_guards_edit_is_seen_though_the_inode_the_size_and_the_mtime_stay() {
    let scratch = Scratch::new();
    let content = "10.0.0.1 a.test\n10.0.0.2 b.test\n#c=1\n#d=2\ne=1\nf=2\n";
    let path = scratch.write("file", content);
    let guard = "cp -p file old && tr 2 3 <old 1<>file && touch -r old file";
    let line = |line| resource("File_line", line, json!({"path": path, "line": line}));
    let setting = |name, value| {
        resource("Ini_setting", name, json!({"path": path, "setting": name, "value": value}))
    };
    let catalog = [
        host("a.test", &path, json!({"ip": "10.0.0.1"})),
        line("#c=1"),
        setting("e", "1"),
        shell("guarded", "exit 1", json!({"unless": guard})),
        host("b.test", &path, json!({"ip": "10.0.0.3"})),
        line("#d=3"),
        setting("f", "3"),
    ];
    scratch.apply(&catalog, &[]).exits(0);
    assert_eq!(scratch.read("file"), content.replace('2', "3"));
}

#[test]
fn a_record_that_could_not_be_saved_is_not_saved_with_the_next() {
    let scratch = Scratch::new();
    let crontab = r#"case $1 in
-l) cat tab ;;
-) cat >given; ! grep -q refused given && cp given tab ;;
esac"#;
    scratch.write("tab", "");
    let job = |name| resource("Cron", name, json!({"command": "/bin/true"}));
    apply_with(&scratch, &[("crontab", crontab)], &[job("first"), job("refused"), job("last")])
        .exits(6);
    let tab = scratch.read("tab");
    assert!(tab.contains("first") && tab.contains("last") && !tab.contains("refused"), "{tab}");
}

#[test]
fn values_that_puppet_lets_through_fail_only_their_own_resource() {
    let scratch = Scratch::new();
    let (path, user) = (scratch.path("file"), own_user());
    let key = |more: Value| {
        let mut key = json!({"user": user, "target": path, "type": "rsa", "key": "A"});
        key.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        key
    };
    let odd = [
        ("Mount", "/a.test", json!({"target": path, "dump": "1d"})),
        ("Host", "...", json!({"target": path, "ip": "::1"})),
        ("Host", "zone.test", json!({"target": path, "ip": "fe80::1%a b"})),
        ("Sshkey", "a.test", json!({"target": path, "type": "ssh-mldsa65", "key": "A"})),
        ("Ssh_authorized_key", "newer", key(json!({"type": "ssh-mldsa65"}))),
        ("Ssh_authorized_key", "broken", key(json!({"options": "a\nb"}))),
        ("Ssh_authorized_key", "nobodys", json!({"user": []})),
        ("Ini_setting", "wide", json!({"path": path, "setting": "a", "indent_width": "x"})),
        ("Ini_setting", "pathless", json!({"setting": "a"})),
        ("Ini_subsetting", "nameless", json!({"path": path, "setting": "a"})),
        ("Yumrepo", "main", json!({"enabled": 1})),
        ("Yumrepo", "lines.test", json!({"cost": "1\ngpgcheck=0"})),
        ("File_line", "emoji", json!({"path": path, "line": "a", "match": "\\p{Emoji}"})),
    ];
    let mut catalog: Vec<_> =
        odd.iter().map(|(kind, title, given)| resource(kind, title, given.clone())).collect();
    let alias = json!({"target": scratch.path("aliases"), "recipient": "root", "file": []});
    catalog.push(resource("Mailalias", "a.test", alias));
    let ran = scratch.apply(&catalog, &[]).exits(6);
    for (kind, title, _) in odd {
        assert!(ran.stderr.contains(&format!("{kind}[{title}")), "{title}: {}", ran.stderr);
    }
    assert_eq!(scratch.read("aliases"), "a.test: root\n");
    assert!(!scratch.has("file"));
}
