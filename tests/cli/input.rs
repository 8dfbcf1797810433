//! Input that the Ruby agent takes, and stored times that cannot be trusted.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::*;

/// What `agent --configprint` shows of a setting, given these flags.
fn setting(flags: &[&str], name: &str) -> String {
    let ran = Scratch::new().run(&[&["agent", "--configprint", name], flags].concat()).exits(0);
    ran.stdout.trim_end().to_owned()
}

#[test]
fn a_flag_may_be_cut_short_or_joined_to_its_value() {
    for (flags, name, value) in [
        (&["--no-daemon"][..], "daemonize", "false"),
        (&["--no_daemonize"], "daemonize", "false"),
        (&["--onet"], "onetime", "true"),
        (&["--NOOP"], "noop", "true"),
        (&["--sh-d"], "show_diff", "true"),
        (&["--serv", "a"], "server", "a"),
        (&["--env=test"], "environment", "test"),
        (&["-w60"], "waitforcert", "60"),
        (&["-w=60"], "waitforcert", "60"),
        (&["-ow", "60"], "waitforcert", "60"),
        (&["-tvoEtest"], "environment", "test"),
        (&["-l/var/log/x", "--logdest=console"], "logdest", "/var/log/x,console"),
        (&["--det", "--te", "--job=1", "--verb", "--d-e"], "noop", "false"),
        // poppet's own package_lock_timeout, cloud_facts and puppetport would fit these too.
        (&["--pay", "1", "--rundi=/a", "--pat", "/b"], "path", "/b"),
        (&["--ext", "a"], "external_nodes", "a"),
        (&["--bin", "a"], "binder_config", "a"),
        (&["--cloud-f"], "cloud_facts", "true"),
    ] {
        assert_eq!(setting(flags, name), value, "{flags:?}");
    }
}

#[test]
fn a_flag_that_could_be_two_or_is_not_supported_is_refused() {
    let scratch = Scratch::new();
    scratch.run(&["agent", "--ver"]).exits(1).says("ambiguous: it could be --verbose, --version");
    scratch.run(&["agent", "-noop"]).exits(1).says("-n is ambiguous");
    scratch.run(&["agent", "--test=no"]).exits(1).says("--test takes no value");
    scratch.run(&["agent", "--genconf"]).exits(1).says("does not support --genconfig");
    scratch.run(&["apply", "--parseo", "-e", ""]).exits(1).says("does not support --parseonly");
    scratch.run(&["status", "--ver"]).exits(3);
}

#[test]
fn every_command_takes_short_forms_of_its_own_flags() {
    let scratch = Scratch::new();
    let catalog = json!({"resources": [resource("Notify", "hello", json!({}))]}).to_string();
    let joined = format!("-tc{}", scratch.write("catalog.json", catalog));
    scratch.run(&["apply", &joined]).exits(2).says("hello");
    scratch.run(&["config", "print", "noop", "--sec=agent", "--ren", "yaml"]).exits(0).says("---");
    scratch.run(&["facts", "show", "clientcert", "--val"]).exits(0).says("node.test");
    scratch.run(&["describe", "-l"]).exits(0).says("notify");
    scratch.run(&["resource", "--to-y", "file", "/"]).exits(0).says("ensure: directory");
    scratch.run(&["status", "--js"]).exits(0).says("\"severity\"");
    scratch.run(&["agent", "--disable=for now"]).exits(0);
    scratch.run(&["status"]).says("(for now)");
}

#[test]
fn every_digest_and_checksum_type_of_rubys_is_a_setting() {
    assert_eq!(setting(&["--digest_algorithm=sha224"], "digest_algorithm"), "sha224");
    let all = "sha256,sha256lite,sha384,sha512,sha224,sha1,sha1lite,md5,md5lite,mtime,ctime";
    assert_eq!(setting(&["--supported_checksum_types", all], "supported_checksum_types"), all);

    let scratch = Scratch::new();
    let file = resource("File", &scratch.path("a"), json!({"content": "abc"}));
    scratch.apply(&[file], &["--digest_algorithm=sha224"]).exits(2).says("{sha224}23097d2234");
}

#[test]
fn the_path_fact_is_the_setting_or_the_inherited_one_with_sbin() {
    let scratch = Scratch::new();
    let fact = |inherited: &str| {
        let mut command = scratch.command(&["facts", "path", "--value-only"]);
        Ran::from(command.env("PATH", inherited).output().unwrap()).exits(0).stdout
    };
    assert_eq!(fact("/usr/bin:/bin"), "/usr/bin:/bin:/usr/sbin:/sbin\n");
    assert_eq!(fact("/sbin:/bin"), "/sbin:/bin:/usr/sbin\n");
    assert!(fact("").starts_with("/usr/local/sbin:"));
    scratch.write("confdir/puppet.conf", "[main]\npath = /opt/bin\n[agent]\npath = /ignored\n");
    assert_eq!(fact("/usr/bin:/bin"), "/opt/bin:/usr/sbin:/sbin\n");
}

#[test]
fn a_fact_file_may_have_tabs() {
    let scratch = Scratch::new();
    scratch.write("vardir/facts.d/a.yaml", "role:\tweb\nports: [\n\t80,\n\t443\n]\n");
    scratch.run(&["facts", "role", "ports.1"]).exits(0).says("\"web\"").says("443");
}

fn date_last_run(scratch: &Scratch, seconds_from_now: u64) {
    let time = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + seconds_from_now;
    let summary = format!("resources:\n  total: 1\ntime:\n  last_run: {time}\n");
    scratch.write("publicdir/last_run_summary.yaml", summary);
}

#[test]
fn a_last_run_in_the_future_is_not_recent() {
    let scratch = Scratch::new();
    date_last_run(&scratch, 5);
    scratch.run(&["status"]).exits(0);
    date_last_run(&scratch, 10 * 86_400 + 3600);
    scratch.run(&["status"]).exits(1).says("check the clock").says("10 days in the future");
}

#[test]
fn a_check_in_the_future_neither_holds_a_resource_back_nor_stays_for_ever() {
    let scratch = Scratch::new();
    let entry = |name: &str| format!("Notify[{name}]:\n  :checked: 2999-01-01 00:00:00 +01\n");
    scratch.write("vardir/state/state.yaml", format!("---\n{}{}", entry("due"), entry("gone")));
    let due = [resource("Notify", "due", json!({"schedule": "daily"}))];
    scratch.apply(&due, &[]).exits(2);
    scratch.apply(&due, &[]).exits(0);
    assert!(!scratch.read("vardir/state/state.yaml").contains("gone"));
}

/// `status` for a user who is not root, whose home is the scratch folder.
fn status_as_a_user(scratch: &Scratch, flags: &[&str]) -> Ran {
    // The build's own folder may be closed to that user.
    let program = scratch.path("poppet");
    let copied = Command::new("cp").args([env!("CARGO_BIN_EXE_poppet"), &program]).status();
    assert!(copied.unwrap().success());
    let mut command = Command::new(program);
    command.args(["status", "--certname=node.test"]).args(flags).env("HOME", &scratch.root);
    if std::os::unix::fs::MetadataExt::uid(&scratch.root.metadata().unwrap()) == 0 {
        command.uid(65_534).gid(65_534);
    }
    command.output().unwrap().into()
}

#[test]
fn status_without_the_rights_to_look_says_so() {
    let scratch = Scratch::new();
    status_as_a_user(&scratch, &[]).exits(3).says("not root").never_says("idle");

    date_last_run(&scratch, 0);
    let lock = scratch.write("run.lock", "1");
    std::fs::set_permissions(&lock, PermissionsExt::from_mode(0o000)).unwrap();
    let flags = ["--publicdir", &scratch.path("publicdir"), "--agent_catalog_run_lockfile", &lock];
    status_as_a_user(&scratch, &flags[..2]).exits(0);
    status_as_a_user(&scratch, &flags).exits(3).says("may not read").says("as root");
    let metrics = status_as_a_user(&scratch, &[&flags[..], &["--prometheus"]].concat());
    metrics.says("poppet_status 3").never_says("poppet_running");
}

#[test]
fn types_with_nothing_on_the_host_are_listed_or_refused_as_by_ruby() {
    let scratch = Scratch::new();
    for name in ["exec", "schedule", "tidy"] {
        assert_eq!(scratch.run(&["resource", name]).exits(0).stdout, "\n");
    }
    for name in ["file", "notify", "filebucket", "stage", "resources", "file_line", "archive"] {
        scratch.run(&["resource", name]).exits(1).says("cannot be listed");
    }
    scratch.run(&["resource", "--types"]).exits(0).says("\nexec\nfile\n");
}

fn deferred(name: &str, arguments: Value) -> Value {
    json!({"__ptype": "Deferred", "name": name, "arguments": arguments})
}

#[test]
fn no_error_of_a_function_shows_a_sensitive_argument() {
    let scratch = Scratch::new();
    let secret = |text: &str| json!({"__ptype": "Sensitive", "__pvalue": text});
    let bare = |text: &str| deferred("unwrap", json!([secret(text)]));
    let integer = json!({"__ptype": "Pcore::IntegerType"});
    for call in [
        deferred("file", json!([bare("/hunter2")])),
        deferred("binary_file", json!([deferred("join", json!([["/", bare("hunter2")]]))])),
        deferred("split", json!(["a", bare("hunter2(")])),
        deferred("split", json!([secret("hunter2"), "("])),
        deferred("regsubst", json!(["a", bare("hunter2("), ""])),
        deferred("inline_epp", json!([bare("<%= $hunter2 %>"), {}])),
        deferred("sprintf", json!(["%d", bare("hunter2")])),
        deferred("new", json!([integer, bare("hunter2")])),
        deferred("dig", json!([{"a": secret("hunter2")}, "a", "b"])),
        deferred("upcase", json!([secret("hunter2")])),
    ] {
        let said = format!("Deferred('{}')", call["name"].as_str().unwrap());
        let notify = resource("Notify", "a", json!({"message": call}));
        scratch.apply(&[notify], &["--debug"]).says(&said).never_says("hunter2");
        assert!(!scratch.read("vardir/state/last_run_report.yaml").contains("hunter2"));
    }
}

#[test]
fn a_type_with_parameters_fails_only_its_resource() {
    let range = json!({"__ptype": "Pcore::IntegerType", "from": 1, "to": 2});
    let message = deferred("new", json!([range, "3"]));
    let resources =
        [resource("Notify", "a", json!({"message": message})), resource("Notify", "b", json!({}))];
    Scratch::new().apply(&resources, &[]).exits(6).says("a type with parameters");
}

#[test]
fn settings_that_are_set_at_the_same_time_are_all_kept() {
    let scratch = Scratch::new();
    let names = ["server", "ca_server", "report_server", "environment", "tags", "skip_tags"];
    let started = names.map(|name| scratch.command(&["config", "set", name, "a"]).spawn().unwrap());
    for mut child in started {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(scratch.read("confdir/puppet.conf").matches(" = a\n").count(), names.len());
}
