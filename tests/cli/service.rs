//! `service`, with commands and stand-in tools that touch only the scratch folder.

use crate::support::{Background, Scratch, Value, eventually, json, resource, shell};

fn by_commands(ensure: &str) -> Value {
    let parameters = json!({
        "ensure": ensure, "provider": "base", "status": "test -e up",
        "start": "touch up; echo start >>calls", "stop": "rm up; echo stop >>calls",
    });
    resource("Service", "app", parameters)
}

fn red_hat() -> Scratch {
    let scratch = Scratch::new();
    scratch.stand_in(
        "service",
        "case $2 in start) touch up;; stop) rm up;; status) test -e up;; esac",
    );
    scratch
        .stand_in("chkconfig", "case $* in app) test -e on;; *on) touch on;; *off) rm on;; esac");
    scratch
}

#[test]
fn a_refresh_restarts_only_what_was_running_already() {
    let scratch = Scratch::new();
    let notified =
        |ensure| [shell("change", "true", json!({"notify": "Service[app]"})), by_commands(ensure)];
    scratch
        .apply(&notified("running"), &["--noop"])
        .exits(0)
        .says("current_value 'stopped', should be 'running' (noop)");
    scratch.apply(&notified("running"), &[]).exits(2).says("ensure changed 'stopped' to 'running'");
    assert_eq!(scratch.read("calls"), "start\n");
    scratch.apply(&notified("running"), &[]).exits(2);
    scratch.apply(&notified("stopped"), &[]).exits(2);
    assert_eq!(scratch.read("calls"), "start\nstop\nstart\nstop\n");
    scratch.apply(&[by_commands("stopped")], &[]).exits(0);
}

#[test]
fn a_failed_start_shows_its_output_unless_it_is_sensitive() {
    let failing = |start| {
        let parameters =
            json!({"ensure": "running", "provider": "base", "status": "false", "start": start});
        Scratch::new().apply(&[resource("Service", "app", parameters)], &["--debug"]).exits(4)
    };
    failing(json!("echo port taken; exit 3"))
        .says("Could not start Service[app]")
        .says("returned 3: port taken");
    failing(json!({"__ptype": "Sensitive", "__pvalue": "echo hunter2; exit 3"}))
        .says("Could not start Service[app]")
        .says("returned 3")
        .never_says("hunter2");
}

#[test]
fn red_hat_enables_along_with_a_start_and_disables_at_every_level() {
    let scratch = red_hat();
    let app = |on: bool| {
        [resource("Service", "app", json!({"ensure": on, "enable": on, "provider": "redhat"}))]
    };
    scratch.apply_with_stand_ins(&app(true), &[]).exits(2);
    assert!(
        scratch.has("up")
            && scratch.read("calls").ends_with("chkconfig --add app\nchkconfig app on\n")
    );
    scratch.apply_with_stand_ins(&app(true), &[]).exits(0);
    scratch.apply_with_stand_ins(&app(false), &[]).exits(2);
    assert!(
        !scratch.has("up")
            && scratch.read("calls").ends_with("chkconfig --level 0123456 app off\n")
    );
}

#[test]
fn a_name_is_never_an_option_and_only_systemd_masks() {
    let scratch = red_hat();
    let option =
        resource("Service", "--status-all", json!({"ensure": "running", "provider": "redhat"}));
    scratch.apply_with_stand_ins(&[option], &[]).exits(4).says("cannot be the name of a service");
    assert!(!scratch.has("calls"));
    let masked = resource("Service", "app", json!({"enable": "mask", "provider": "redhat"}));
    scratch.apply_with_stand_ins(&[masked], &[]).exits(4).says("redhat cannot mask");
}

#[test]
fn an_empty_pattern_is_refused() {
    let parameters = json!({"ensure": "running", "provider": "base", "pattern": ""});
    Scratch::new()
        .apply(&[resource("Service", "app", parameters)], &[])
        .exits(4)
        .says("would match every process");
}

#[test]
fn a_start_type_of_windows_fails_only_its_resource() {
    for word in ["manual", "delayed"] {
        let app = resource("Service", "app", json!({"enable": word, "provider": "redhat"}));
        let catalog = [app, shell("other", "true", json!({}))];
        red_hat().apply_with_stand_ins(&catalog, &[]).exits(6).says("only for Windows");
    }
}

#[test]
fn openrc_clears_a_crash_before_it_starts() {
    let scratch = Scratch::new();
    scratch.stand_in("rc-update", "");
    scratch.stand_in("rc-service", "case $* in *status) exit 32;; *stop) exit 1;; esac");
    let app = resource("Service", "app", json!({"ensure": "running", "provider": "openrc"}));
    scratch.apply_with_stand_ins(&[app], &[]).exits(2);
    let expected = "rc-service app --nodeps stop\nrc-service app zap\nrc-service app start\n";
    assert!(scratch.read("calls").ends_with(expected));
}

#[test]
fn a_procd_service_is_judged_by_its_status() {
    let help = "Syntax: /etc/init.d/app [command]";
    for (switch, said, code, is_running) in [
        ("USE_PROCD=1", "running", 0, true),
        ("USE_PROCD=1", "active with no instances", 0, true),
        ("USE_PROCD=1", "inactive", 3, false),
        ("USE_PROCD=1", "not running", 5, false),
        ("USE_PROCD=1", help, 0, false),
        ("# USE_PROCD=1", "running", 0, false),
    ] {
        let scratch = Scratch::new();
        scratch.program("app", &format!("{switch}\necho '{said}'; exit {code}"));
        let parameters = json!({
            "ensure": "running", "provider": "openwrt", "path": scratch.path("bin"),
            "pattern": "^no such process$",
        });
        scratch.write("confdir/facts.d/os.json", json!({"os": {"name": "OpenWrt"}}).to_string());
        let flags = ["--noop", "--pluginfactdest", &scratch.path("confdir/facts.d")];
        let ran = scratch.apply(&[resource("Service", "app", parameters)], &flags).exits(0);
        assert_eq!(ran.all().contains("current_value 'stopped'"), !is_running, "{said}");
    }
}

#[test]
fn a_restart_that_is_killed_halfway_is_finished_once() {
    let scratch = Scratch::new();
    scratch.write("up", "");
    let start = "if mkdir begun; then while test -e begun; do sleep 0.01; done; else touch up; fi";
    let parameters =
        json!({"provider": "base", "status": "test -e up", "stop": "rm up", "start": start});
    let app = [resource("Service", "app", parameters)];
    let catalog = [shell("edit", "true", json!({"notify": "Service[app]"})), app[0].clone()];
    let mut agent = Background::start(&scratch, scratch.apply_command(&catalog, &[]));
    eventually(|| scratch.has("begun"));
    agent.kill_and_await_run(&scratch);
    scratch.apply(&app, &["--noop"]).exits(0).says("should be 'running'");
    scratch.apply(&app, &[]).exits(2);
    std::fs::remove_file(scratch.path("up")).unwrap();
    scratch.apply(&app, &[]).exits(0);
}
