//! Input past a limit is refused in words, in a process that has too little memory to swallow it.

use std::process::Command;

use crate::server::*;
use crate::support::*;

fn capped(command: &Command) -> Ran {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "ulimit -v 900000 && exec \"$@\"", "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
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
    const LENGTH: usize = 100_000;
    let link = |n: usize| {
        let next = if n == 0 { "Exec[end]".to_owned() } else { format!("Anchor[{}]", n - 1) };
        resource("Anchor", &n.to_string(), json!({"before": next}))
    };
    // Declared backwards, so only the whole chain puts the start before the end.
    let mut resources = vec![shell("end", "echo end >>order", json!({}))];
    resources.extend((0..LENGTH).map(link));
    let first_link = format!("Anchor[{}]", LENGTH - 1);
    resources.push(shell("start", "echo start >>order", json!({"before": first_link})));
    let scratch = Scratch::new();
    scratch.apply(&resources, &["--no-report"]).exits(2);
    assert_eq!(scratch.read("order"), "start\nend\n");
}
