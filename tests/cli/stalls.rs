//! Commands and output that nobody attends to.

use crate::server::*;
use crate::support::*;

/// Waits while the file `hold` exists.
const HOLD: &str = "echo $$ >new; mv new pid; while test -e hold; do sleep 0.05; done";

/// A node with one cron job, whose `crontab -` is this script. That is a tool which must finish.
fn node_with_tool(command: &str, script: &str) -> (Server, Scratch) {
    let job = resource("Cron", "job", json!({"command": command}));
    let (server, scratch) = Server::with_node(&[job]);
    scratch.program("crontab", &format!("set -e; test $1 = - || exit 0\n{script}"));
    scratch.write("hold", "");
    (server, scratch)
}

/// Returns once the tool is at work, or the agent has ended.
fn start_tool(server: &Server, scratch: &Scratch, flags: &[&str]) -> Background {
    let mut command = server.command(scratch, &[&["agent", "--test"], flags].concat());
    command.env("PATH", scratch.path("bin"));
    let mut agent = Background::start(scratch, command);
    eventually(|| scratch.has("pid") || agent.0.try_wait().unwrap().is_some());
    agent
}

fn kill_both(agent: &mut Background) {
    let run = agent.run().unwrap();
    // So that neither can act on the other's death.
    agent.signal("STOP");
    signal(run, "KILL");
    agent.signal("KILL");
    agent.exit_code();
}

fn let_tool_end(scratch: &Scratch) {
    std::fs::remove_file(scratch.path("hold")).unwrap();
    eventually_ends(scratch, "pid");
}

#[test]
fn a_tool_that_must_finish_outlives_any_kill_and_keeps_no_lock() {
    let kills: [fn(&mut Background); 3] =
        [|agent| agent.signal("KILL"), |agent| signal(agent.run().unwrap(), "KILL"), kill_both];
    for kill in kills {
        let script = format!("{HOLD}; seq 100000; seq 100000 >&2; touch finished");
        let (server, scratch) = node_with_tool("/bin/job", &script);
        let mut agent = start_tool(&server, &scratch, &[]);
        scratch.write("run", agent.run().unwrap().to_string());
        kill(&mut agent);
        agent.exit_code();
        eventually_ends(&scratch, "run");

        server.state().resources.clear();
        server.test(&scratch, &[]).exits(0);
        let_tool_end(&scratch);
        assert!(scratch.has("finished"), "{}", scratch.read("log"));
    }
}

#[test]
fn a_second_signal_ends_even_a_tool_that_must_finish() {
    let (server, scratch) = node_with_tool("/bin/job", HOLD);
    let mut agent = start_tool(&server, &scratch, &[]);
    agent.signal("TERM");
    agent.signal("INT");
    assert_eq!(agent.exit_code(), Some(1));
    eventually_ends(&scratch, "pid");
}

#[test]
fn runtimeout_ends_a_tool_that_has_outlived_the_agent() {
    // On a loaded machine, the time may be up before the tool has started.
    for seconds in ["3", "40"] {
        let (server, scratch) = node_with_tool("/bin/job", &format!("trap '' TERM; {HOLD}"));
        let mut agent = start_tool(&server, &scratch, &["--runtimeout", seconds]);
        if scratch.has("pid") && !scratch.read("log").contains("runtimeout") {
            kill_both(&mut agent);
            return eventually_ends(&scratch, "pid");
        }
    }
    panic!("the tool never started");
}

#[test]
fn a_tool_gets_all_of_its_input_though_the_agent_is_killed_before_it_reads() {
    // What a pipe holds as it is, what it can be made to hold, and more.
    for size in [10, 300_000, 3 << 20] {
        let command = "x".repeat(size);
        let (server, scratch) = node_with_tool(&command, &format!("{HOLD}; cat >input"));
        kill_both(&mut start_tool(&server, &scratch, &[]));
        let_tool_end(&scratch);
        assert!(scratch.read("input").ends_with(&format!("* {command}\n")), "{size} bytes");
    }
}
