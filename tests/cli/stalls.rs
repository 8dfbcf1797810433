//! Commands and output that nobody attends to.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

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
fn killing_the_agent_by_name_would_spare_the_keeper_which_goes_with_its_tool() {
    let (server, scratch) = node_with_tool("/bin/job", HOLD);
    let mut agent = start_tool(&server, &scratch, &[]);
    let run = agent.run().unwrap();
    let read = |path: String| std::fs::read_to_string(format!("/proc/{path}")).unwrap();
    let children = read(format!("{run}/task/{run}/children"));
    let keeper = children.split(' ').next().unwrap();
    eventually(|| read(format!("{keeper}/cmdline")).trim_end_matches('\0') == "tool-keeper");
    assert_eq!(read(format!("{keeper}/comm")), "tool-keeper\n");
    scratch.write("keeper", keeper);
    kill_both(&mut agent);
    let_tool_end(&scratch);
    eventually_ends(&scratch, "keeper");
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

#[test]
fn a_tool_that_outlives_the_agent_keeps_the_private_file_that_it_was_given() {
    let scratch = Scratch::new();
    scratch.program("apk", &format!("test $1 = add || exit 0\n{HOLD}; cat $3 >input"));
    scratch.write("hold", "");
    let options = json!([
        "-X",
        "https://ann:hunter2@h/r",
        "--repositories-file",
        scratch.write("system", "")
    ]);
    let mut package =
        resource("Package", "a", json!({"provider": "apk", "install_options": options}));
    package["sensitive_parameters"] = json!(["install_options"]);
    let command = || {
        let mut command = scratch.apply_command(std::slice::from_ref(&package), &[]);
        command.env("PATH", scratch.path("bin")).env("TMPDIR", scratch.path("tmp"));
        command
    };
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let mut apply = Background::start(&scratch, command());
    eventually(|| scratch.has("pid"));
    apply.kill_and_await_run(&scratch);
    let_tool_end(&scratch);
    assert!(scratch.read("input").starts_with("https://ann:hunter2@h/r\n"));

    command().output().unwrap();
    assert_eq!(std::fs::read_dir(scratch.path("tmp")).unwrap().count(), 0);
}

fn full_device() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

/// The words of each command that prints, and its exit code when it cannot.
const PRINTERS: [(&[&str], i32); 12] = [
    (&["--version"], 1),
    (&["help"], 1),
    (&["status", "--help"], 1),
    (&["complete", "ag"], 1),
    (&["facts", "kernel"], 1),
    (&["config", "print"], 1),
    (&["agent", "--configprint", "server"], 1),
    (&["describe", "file"], 1),
    (&["resource", "file", "/"], 1),
    (&["status"], 3),
    (&["status", "--json"], 3),
    (&["status", "--prometheus"], 3),
];

fn printer(scratch: &Scratch, words: &[&str]) -> Command {
    if words[0] != "complete" {
        return scratch.command(words);
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_poppet"));
    command.args(words);
    command
}

#[test]
fn an_answer_that_cannot_be_written_is_a_failure() {
    let scratch = Scratch::new();
    for (words, code) in PRINTERS {
        let ran = Ran::from(printer(&scratch, words).stdout(full_device()).output().unwrap());
        ran.exits(code).says("Could not write to standard output: No space left on device");
    }
}

#[test]
fn a_closed_standard_output_is_a_failure_only_if_something_is_printed() {
    let scratch = Scratch::new();
    let with_output_closed = |words: &[&str]| {
        let poppet = scratch.command(words);
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"exec "$@" >&-"#, "sh"]).arg(poppet.get_program());
        Ran::from(shell.args(poppet.get_args()).output().unwrap())
    };
    with_output_closed(&["config", "print"]).exits(1).says("standard output: Bad file descriptor");
    with_output_closed(&["agent", "--enable"]).exits(0);
}

#[test]
fn a_reader_that_leaves_early_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ended = Scratch::new().command(&["config", "print"]).stdout(writer).output().unwrap();
    Ran::from(ended).exits(0).never_says("Error");
}

#[test]
fn a_run_whose_log_is_lost_does_its_work_and_fails() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = vec![shell("work", "echo x >>done", json!({"cwd": scratch.root}))];
    let once = ["agent", "--onetime", "--no-daemonize", "--logdest", "/dev/full"];
    let ran = Ran::from(server.command(&scratch, &once).output().unwrap());
    ran.exits(1).says("Could not write to the log file /dev/full: No space left on device");
    let ran = server.command(&scratch, &["agent", "--test"]).stdout(full_device()).output();
    Ran::from(ran.unwrap()).exits(1).says("Could not write to standard output");
    assert_eq!(scratch.read("done"), "x\nx\n");
    let ran = scratch.apply_command(&[], &[]).stdout(full_device()).output();
    Ran::from(ran.unwrap()).exits(1).says("Could not write to standard output");
}

const LINES: usize = 20_000;

/// It logs more than any pipe or socket holds, at this level.
fn chatter(scratch: &Scratch, level: &str) -> Vec<Value> {
    let parameters = json!({"cwd": scratch.root, "logoutput": true, "loglevel": level});
    vec![shell("chatter", &format!("touch began; seq {LINES}"), parameters)]
}

/// Starts a command with one of its logs going where nothing is read, until the returned end is.
fn unread(scratch: &Scratch, mut command: Command, sink: &str) -> (Background, Box<dyn Read>) {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let reader: Box<dyn Read> = match sink {
        "socket" => {
            let (ours, theirs) = UnixStream::pair().unwrap();
            command
                .stdout(OwnedFd::from(theirs.try_clone().unwrap()))
                .stderr(OwnedFd::from(theirs));
            Box::new(ours)
        }
        "fifo" => {
            let path = scratch.path("fifo");
            assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
            command.args(["--logdest", &path]);
            Box::new(File::options().read(true).write(true).open(path).unwrap())
        }
        _ => {
            let (reader, writer) = std::io::pipe().unwrap();
            command.stdout(writer.try_clone().unwrap()).stderr(writer);
            Box::new(reader)
        }
    };
    (Background(command.spawn().unwrap()), reader)
}

#[test]
fn term_ends_a_run_whose_log_nobody_reads() {
    let single = &["agent", "--test"][..];
    let daemon = &["agent", "--no-daemonize", "--verbose"][..];
    for (words, sink, level, code) in [
        (single, "pipe", "notice", 1),
        (single, "pipe", "warning", 1),
        (single, "fifo", "notice", 1),
        (daemon, "socket", "notice", 0),
    ] {
        let (server, scratch) = Server::with_node(&[]);
        let mut resources = chatter(&scratch, level);
        resources.push(resource("Notify", "never reached", json!({})));
        server.state().resources = resources;
        let (mut agent, _reader) = unread(&scratch, server.command(&scratch, words), sink);
        eventually(|| scratch.has("began"));
        agent.signal("TERM");
        assert_eq!(agent.exit_code(), Some(code), "{words:?} to a {sink}");
        assert_eq!(server.reports().len(), 1);
    }
}

#[test]
fn runtimeout_ends_a_run_whose_log_nobody_reads() {
    let (server, scratch) = Server::with_node(&[]);
    let mut resources = chatter(&scratch, "notice");
    resources.push(shell("endless", "sleep 777", json!({})));
    server.state().resources = resources.clone();
    let agent = server.command(&scratch, &["agent", "--test", "--runtimeout", "2"]);
    let apply = scratch.apply_command(&resources, &["--runtimeout", "2"]);
    for command in [agent, apply] {
        let (mut process, _reader) = unread(&scratch, command, "pipe");
        assert_eq!(process.exit_code(), Some(1));
    }
    assert!(!scratch.has("vardir/state/agent_catalog_run.lock"));
}

#[test]
fn a_pager_loses_nothing() {
    let scratch = Scratch::new();
    let command = scratch.apply_command(&chatter(&scratch, "notice"), &[]);
    let (mut apply, mut reader) = unread(&scratch, command, "pipe");
    eventually(|| scratch.has("began"));
    // Each time that the blocked write is interrupted, the run goes to sleep once more.
    let sleeps = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", apply.run().unwrap()));
        let (_, rest) = status.as_ref().unwrap().split_once("\nvoluntary_ctxt_switches:").unwrap();
        rest.split_whitespace().next().unwrap().parse::<u32>().unwrap()
    };
    let before = sleeps();
    eventually(|| sleeps() > before + 25);
    let mut log = String::new();
    reader.read_to_string(&mut log).unwrap();
    assert_eq!(apply.exit_code(), Some(2));
    let numbers =
        log.lines().filter_map(|line| line.rsplit_once("returns: ")?.1.parse::<usize>().ok());
    assert!(numbers.eq(1..=LINES));
}

#[test]
fn a_fifo_with_no_reader_is_refused_as_a_log() {
    let scratch = Scratch::new();
    assert!(Command::new("mkfifo").arg(scratch.path("fifo")).status().unwrap().success());
    scratch.apply(&[], &["--logdest", &scratch.path("fifo")]).exits(1).says("nothing reads");
}
