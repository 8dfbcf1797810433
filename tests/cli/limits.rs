//! Input past a limit is refused in words, in a process that has too little memory to swallow it.

use std::process::Command;

use crate::server::*;
use crate::support::*;

fn capped(command: &Command) -> Ran {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "ulimit -v 900000; exec \"$@\"", "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    shell.current_dir(command.get_current_dir().unwrap()).output().unwrap().into()
}

/// 1 GiB of zeroes: a gzip stream may be many members, and each of these unpacks to 1 MiB.
fn gzip_bomb() -> Vec<u8> {
    Command::new("sh")
        .args(["-c", "head -c 1048576 /dev/zero | gzip"])
        .output()
        .unwrap()
        .stdout
        .repeat(1024)
}

#[test]
fn a_reply_is_measured_once_unpacked() {
    let (server, scratch) = Server::with_node(&[]);
    server.on("/catalog/", "200 OK\r\nContent-Encoding: gzip", gzip_bomb());
    capped(&server.command(&scratch, &["agent", "--test"]))
        .exits(1)
        .says("larger than the limit of 128 MiB");
    assert_eq!(server.reports()[0]["status"], "failed");
}

#[test]
fn endless_deep_and_dense_catalogs_are_refused() {
    let scratch = Scratch::new();
    let apply = |path: &str| capped(&scratch.command(&["apply", "--catalog", path])).exits(1);
    apply("/dev/zero").says("larger than the limit of 128 MiB");
    apply(&scratch.write("deep", format!("{{\"version\": {}", "[".repeat(1 << 20))))
        .says("recursion limit");
    apply(&scratch.write("dense", format!("{{\"version\": [{}0]}}", "0,".repeat(6_000_000))))
        .says("more than the limit of 5000000 values");
    let classes = ["A", "B"].map(|title| resource("Class", title, json!({})));
    let edges = [("A", "B"), ("B", "A")]
        .map(|(a, b)| json!({"source": format!("Class[{a}]"), "target": format!("Class[{b}]")}));
    apply(&scratch.write("round", json!({"resources": classes, "edges": edges}).to_string()))
        .says("contain each other");
}

#[test]
fn huge_fact_files_and_command_output_are_bounded() {
    let scratch = Scratch::new();
    std::fs::File::create(scratch.write("vardir/facts.d/big.txt", ""))
        .unwrap()
        .set_len(4 << 30)
        .unwrap();
    capped(&scratch.command(&["facts", "show", "kernel"]))
        .exits(0)
        .says("larger than the limit of 16 MiB");
    let noisy = [shell("noisy", "head -c 1000000000 /dev/zero", json!({}))];
    capped(&scratch.apply_command(&noisy, &[])).exits(2).says("passed the limit of 16 MiB");
}

#[test]
fn a_long_chain_needs_no_stack() {
    let link = |n: usize| {
        resource(
            "Anchor",
            &n.to_string(),
            if n == 0 { json!({}) } else { json!({"before": format!("Anchor[{}]", n - 1)}) },
        )
    };
    Scratch::new().apply(&(0..100_000).map(link).collect::<Vec<_>>(), &["--no-report"]).exits(0);
}

#[test]
fn after_a_kill_at_any_point_files_are_old_or_new_and_the_next_run_converges() {
    let (old, new) = ("o".repeat(50_000), "n".repeat(50_000));
    for point in (0..40).step_by(3) {
        let scratch = Scratch::new();
        let paths: Vec<_> = (0..40).map(|n| scratch.write(&format!("managed/{n}"), &old)).collect();
        let mut resources: Vec<_> = paths
            .iter()
            .map(|path| resource("File", path, json!({"content": new, "notify": "Exec[restart]"})))
            .collect();
        resources.push(shell("restart", "touch restarted", json!({"refreshonly": true})));
        let mut apply = Background::start(&scratch, scratch.apply_command(&resources, &[]));
        while std::fs::read(&paths[point]).unwrap() != new.as_bytes()
            && apply.0.try_wait().unwrap().is_none()
        {}
        let run = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", apply.0.id()))
            .unwrap_or_default();
        Command::new("sh").args(["-c", &format!("kill -9 {run} 2>/dev/null")]).status().unwrap();
        apply.exit_code();

        assert!(
            paths
                .iter()
                .all(|path| [&old, &new].contains(&&std::fs::read_to_string(path).unwrap()))
        );
        let ran = scratch.apply(&resources, &[]).never_says("Warning");
        assert!(matches!(ran.code, 0 | 2) && scratch.has("restarted"), "{}", ran.all());
        assert_eq!(std::fs::read_dir(scratch.path("managed")).unwrap().count(), 40);
        scratch.apply(&resources, &[]).exits(0);
    }
}

#[test]
fn a_run_that_panics_or_is_killed_still_reports_and_frees_the_lock() {
    let (server, scratch) = Server::with_node(&[
        shell("first", "true", json!({})),
        shell("second", "kill -9 $PPID", json!({})),
    ]);
    server.test(&scratch, &[]).exits(1).says("The run was ended by signal 9");
    if cfg!(debug_assertions) {
        let ran: Ran = server
            .command(&scratch, &["agent", "--test"])
            .env("POPPET_TEST_PANIC", "Exec[second]")
            .output()
            .unwrap()
            .into();
        ran.exits(1).says("poppet panicked");
        assert!(server.reports()[1]["logs"].to_string().contains("Exec[first]"));
        assert!(!scratch.has("vardir/state/agent_catalog_run.lock"));
    }
    assert!(
        server.reports().iter().all(|report| report["status"] == "failed")
            && !server.reports().is_empty()
    );
    server.state().resources.clear();
    server.test(&scratch, &[]).exits(0);
}
