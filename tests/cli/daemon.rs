use std::net::{TcpListener, TcpStream};
use std::os::unix::net::UnixDatagram;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::server::*;
use crate::support::*;

const FOREGROUND: [&str; 4] = ["agent", "--no-daemonize", "--logdest", "console"];
const HOLD: &str =
    "echo $$ >pid; touch began; while test -e hold; do sleep 0.05; done; touch ended";

/// A change, a command that waits while the file `hold` exists, and then the refresh that the
/// change owes.
fn interruptible(scratch: &Scratch) -> Vec<Value> {
    scratch.write("hold", "");
    vec![
        resource("File", &scratch.path("conf"), json!({"content": "c", "notify": "Exec[restart]"})),
        shell("hold", HOLD, json!({"cwd": scratch.root, "creates": scratch.path("began")})),
        shell("restart", "echo x >>restarts", json!({"cwd": scratch.root, "refreshonly": true})),
    ]
}

fn release(scratch: &Scratch) {
    std::fs::remove_file(scratch.path("hold")).unwrap();
}

#[test]
fn term_lets_the_resource_finish_and_the_refresh_comes_next_time() {
    let scratch = Scratch::new();
    let resources = interruptible(&scratch);
    let mut apply = Background::start(&scratch, scratch.apply_command(&resources, &[]));
    eventually(|| scratch.has("began"));
    // To the run itself, so that it cannot be overtaken by the release.
    signal(apply.run().unwrap(), "TERM");
    apply.signal("TERM");
    release(&scratch);
    assert_eq!(apply.exit_code(), Some(1));
    assert!(scratch.has("ended") && !scratch.has("restarts"));
    scratch.apply(&resources, &["--noop"]).exits(0).says("Would have triggered");
    scratch.apply(&resources, &[]).exits(2);
    scratch.apply(&resources, &[]).exits(0);
    assert_eq!(scratch.read("restarts"), "x\n");
}

#[test]
fn a_second_signal_ends_the_command_and_the_report_still_goes() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = interruptible(&scratch);
    let mut agent = Background::start(&scratch, server.command(&scratch, &["agent", "--test"]));
    eventually(|| scratch.has("began"));
    agent.signal("TERM");
    agent.signal("INT");
    assert_eq!(agent.exit_code(), Some(1));
    eventually_ends(&scratch, "pid");
    assert!(!scratch.has("ended"));
    assert_eq!(server.reports()[0]["resource_statuses"]["Exec[hold]"]["failed"], true);
}

#[test]
fn runtimeout_ends_a_single_run_too() {
    let script = "trap '' TERM; echo $$ >new; mv new pid; exec sleep 777";
    let (server, scratch) = Server::with_node(&[shell("stuck", script, json!({"timeout": 0}))]);
    // On a loaded machine, the time may be up before the command has started.
    for seconds in ["2", "10", "60"] {
        let ran = server.test(&scratch, &["--runtimeout", seconds]);
        ran.exits(1).says("did not complete within runtimeout");
        if scratch.has("pid") {
            break;
        }
    }
    eventually_ends(&scratch, "pid");
}

#[test]
fn the_first_format_of_owed_refreshes_is_read() {
    let scratch = Scratch::new();
    scratch.write(
        "vardir/state/apply_owed_refreshes",
        "poppet owed refreshes 1\n+\"Exec[a]\"\n+\"Exec[b]\"\n-\"Exec[a]\"\n+\"Exec[c",
    );
    let resources = ["a", "b", "c"]
        .map(|name| shell(name, &format!("echo {name} >>ran"), json!({"refreshonly": true})));
    scratch.apply(&resources, &[]).exits(2);
    assert_eq!(scratch.read("ran"), "b\n");
}

#[test]
fn a_stop_ends_the_wait_for_a_stalled_server_or_a_certificate() {
    let (server, scratch) = Server::with_node(&[]);
    let has_called = Arc::new(AtomicBool::new(false));
    let seen = has_called.clone();
    let stalled = listen(move |mut caller| {
        seen.store(true, Ordering::SeqCst);
        let _ = std::io::copy(&mut caller, &mut std::io::sink());
    });
    let flags = ["agent", "--test", "--serverport", &stalled, "--http_connect_timeout", "1h"];
    let mut agent = Background::start(&scratch, server.command(&scratch, &flags));
    eventually(|| has_called.load(Ordering::SeqCst));
    agent.signal("TERM");
    assert_eq!(agent.exit_code(), Some(1));

    let fresh = Scratch::new();
    server.state().holds_requests = true;
    let mut agent = Background::start(
        &fresh,
        server.command(&fresh, &[&FOREGROUND[..], &["--waitforcert", "1h"]].concat()),
    );
    eventually(|| fresh.read("log").contains("Will try again"));
    agent.signal("TERM");
    assert_eq!(agent.exit_code(), Some(0));
}

#[test]
fn the_daemon_tells_systemd_and_follows_its_signals() {
    let (server, scratch) = Server::with_node(&[]);
    let systemd = UnixDatagram::bind(scratch.path("notify")).unwrap();
    systemd.set_nonblocking(true).unwrap();
    let hears = |word: &str| {
        let mut message = [0; 200];
        eventually(|| {
            systemd
                .recv(&mut message)
                .is_ok_and(|length| message[..length].starts_with(word.as_bytes()))
        });
    };
    let mut command =
        server.command(&scratch, &["agent", "--no-daemonize", "--logdest", "agent.log"]);
    command.env("NOTIFY_SOCKET", scratch.path("notify")).env("WATCHDOG_USEC", "4000000");
    let mut daemon = Background::start(&scratch, command);
    ["READY=1", "STATUS=Idle", "WATCHDOG=1"].into_iter().for_each(hears);
    server
        .run(&scratch, &FOREGROUND)
        .exits(1)
        .says(&format!("another agent is running as process {}", daemon.0.id()));

    std::fs::rename(scratch.path("agent.log"), scratch.path("old.log")).unwrap();
    daemon.signal("USR2");
    eventually(|| scratch.has("agent.log"));
    scratch.write(
        "confdir/puppet.conf",
        scratch.read("confdir/puppet.conf") + "environment = other\n",
    );
    daemon.signal("USR1");
    hears("STATUS=Idle");
    assert_eq!(server.reports()[1]["environment"], "other");

    daemon.signal("HUP");
    ["RELOADING=1", "READY=1", "STATUS=Idle"].into_iter().for_each(hears);
    assert!(scratch.read("agent.log").contains("Starting Puppet client"));
    assert_eq!(scratch.read("rundir/agent.pid"), daemon.0.id().to_string());
    daemon.signal("TERM");
    hears("STOPPING=1");
    assert!(daemon.exit_code() == Some(0) && !scratch.has("rundir/agent.pid"));
}

#[test]
fn a_second_run_waits_for_the_lock_if_told_to() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = interruptible(&scratch);
    let mut first = Background::start(&scratch, server.command(&scratch, &["agent", "--test"]));
    eventually(|| scratch.has("began"));
    server.run(&scratch, &["status"]).says("running; no daemon");
    server
        .test(&scratch, &["--waitforlock", "1", "--maxwaitforlock", "1"])
        .exits(1)
        .says("maxwaitforlock");
    let mut second = Background::start(
        &scratch,
        server.command(&scratch, &["agent", "--test", "--waitforlock", "1"]),
    );
    eventually(|| scratch.read("log").contains("Will try again"));
    release(&scratch);
    assert_eq!([first.exit_code(), second.exit_code()], [Some(2), Some(0)]);
    assert_eq!((server.reports().len(), scratch.read("restarts")), (2, "x\n".into()));
}

/// A free port below the range that the kernel hands out, so that no other test is given it before
/// the daemon binds it.
fn unclaimed_port() -> String {
    let first = 20_000 + (std::process::id() % 10_000) as u16;
    (first..32_768)
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
        .to_string()
}

#[test]
fn only_an_allowed_and_unrevoked_caller_starts_a_run() {
    let (server, scratch) = Server::with_node(&[]);
    let port = unclaimed_port();
    let flags = [
        "--verbose",
        "--listen",
        "--bindaddress",
        "127.0.0.1",
        "--puppetport",
        &port,
        "--listen_allow",
        "boss.test",
    ];
    let daemon =
        Background::start(&scratch, server.command(&scratch, &[&FOREGROUND[..], &flags].concat()));
    eventually(|| server.reports().len() == 1);
    let _silent: Vec<_> =
        (0..100).map(|_| TcpStream::connect(format!("127.0.0.1:{port}")).unwrap()).collect();

    let kick = |issuer: &Ca, name: &str| {
        let caller = Scratch::new();
        issuer.enrol(&caller, name, 9, CURRENT);
        caller.write("ssldir/certs/ca.pem", issuer.bundle() + &server.ca.bundle());
        caller.run(&[
            "kick",
            &format!("localhost:{port}"),
            "--no-report",
            "--certificate_revocation",
            "false",
        ])
    };
    kick(&server.ca, "other.test").exits(1).says("403 other.test is not in listen_allow");
    let is_refused_in_the_handshake = |issuer: &Ca, reason: &str| {
        kick(issuer, "boss.test").exits(1);
        let is_refusal = |line: &str| line.contains("Refused a call") && line.contains(reason);
        eventually(|| scratch.read("log").lines().any(is_refusal));
    };
    is_refused_in_the_handshake(&Ca::new(), "not issued by a CA that this node trusts");
    eventually(|| daemon.run().is_none());
    kick(&server.ca, "boss.test").exits(0).says("run started");
    eventually(|| server.reports().len() == 2 && daemon.run().is_none());
    scratch.write("ssldir/crl.pem", server.ca.crls(&[9], CURRENT));
    is_refused_in_the_handshake(&server.ca, "revoked");
    assert_eq!(scratch.read("log").matches("Starting a run for").count(), 1);
    assert_eq!(server.reports().len(), 2);
}

#[test]
fn a_stop_in_the_last_resource_is_a_whole_run_with_its_postrun_command() {
    let (server, scratch) = Server::with_node(&[shell("last", "kill $PPID", json!({}))]);
    server.test(&scratch, &["--postrun_command", "touch after"]).exits(2);
    assert!(scratch.has("after"));
}

#[test]
fn a_refresh_that_the_stop_killed_gets_one_more_try() {
    let scratch = Scratch::new();
    let resources = [
        resource("File", &scratch.path("conf"), json!({"content": "c", "notify": "Exec[restart]"})),
        shell("restart", "echo x >>restarts; kill $PPID $$", json!({"refreshonly": true})),
    ];
    for code in [6, 4, 0] {
        scratch.apply(&resources, &[]).exits(code);
    }
    assert_eq!(scratch.read("restarts"), "x\nx\n");
}

#[test]
fn hup_survives_bad_settings_and_is_heard_while_waiting_for_a_certificate() {
    let (server, scratch) = (Server::start(&Ca::new()), Scratch::new());
    server.state().holds_requests = true;
    let daemon = Background::start(
        &scratch,
        server.command(&scratch, &[&FOREGROUND[..], &["--waitforcert", "1h"]].concat()),
    );
    eventually(|| scratch.read("log").contains("Will try again"));
    let good = scratch.read("confdir/puppet.conf");
    for (line, words) in
        [("onetime = true", "would end the daemon"), ("pidfile = /dev/null/pid", "/dev/null")]
    {
        scratch.write("confdir/puppet.conf", format!("{good}{line}\n"));
        daemon.signal("HUP");
        eventually(|| scratch.read("log").contains(words));
    }
    scratch.write("confdir/puppet.conf", good);
    server.state().holds_requests = false;
    daemon.signal("HUP");
    eventually(|| server.reports().len() == 1);
    assert_eq!(scratch.read("log").matches("Starting Puppet client").count(), 2);
}
