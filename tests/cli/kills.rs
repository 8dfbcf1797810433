//! A run that is killed, or that crashes. Each test shows that the run died where it was meant to.
//! The lab's `kill-at-each-call` drill covers every system call of a larger catalog.

use crate::server::*;
use crate::support::*;

const KILLED: &str = "The run was ended by signal 9";

/// Files that are all to be rewritten, and that each notify a restart.
struct Rewrite {
    scratch: Scratch,
    resources: Vec<Value>,
}

impl Rewrite {
    const FILES: usize = 40;
    const SIZE: usize = 50_000;

    /// The file `armed` exists until the run that is to converge.
    fn new() -> Self {
        let scratch = Scratch::new();
        let file = |n| {
            let path = scratch.write(&format!("managed/{n}"), "o".repeat(Self::SIZE));
            let parameters = json!({"content": "n".repeat(Self::SIZE), "notify": "Exec[restart]"});
            resource("File", &path, parameters)
        };
        let mut resources: Vec<_> = (0..Self::FILES).map(file).collect();
        resources.push(shell("restart", "echo x >>restarts", json!({"refreshonly": true})));
        scratch.write("armed", "");
        Self { scratch, resources }
    }

    /// Panics if the file is neither wholly old nor wholly new.
    fn is_new(&self, n: usize) -> bool {
        let content = self.scratch.read(&format!("managed/{n}"));
        let is_all = |letter: &str| content == letter.repeat(Self::SIZE);
        assert!(is_all("o") || is_all("n"), "file {n} is neither old nor new");
        is_all("n")
    }

    fn new_files(&self) -> usize {
        (0..Self::FILES).filter(|n| self.is_new(*n)).count()
    }

    fn entries(&self) -> usize {
        std::fs::read_dir(self.scratch.path("managed")).unwrap().count()
    }

    fn converges(&self) {
        assert!(!self.scratch.has("restarts"), "the kill came too late");
        std::fs::remove_file(self.scratch.path("armed")).unwrap();
        self.scratch.apply(&self.resources, &[]).exits(2).never_says("Warning");
        assert_eq!((self.new_files(), self.entries()), (Self::FILES, Self::FILES));
        self.scratch.apply(&self.resources, &[]).exits(0);
        assert_eq!(self.scratch.read("restarts"), "x\n");
    }
}

#[test]
fn after_a_kill_at_any_point_files_are_old_or_new_and_the_next_run_converges() {
    for point in (0..Rewrite::FILES).step_by(3) {
        // The kill races the next few files. However late it is, the run has not passed the gate.
        let gate = (point + 10).min(Rewrite::FILES);
        let wait = "while test -e armed; do sleep 0.05; done";
        let mut rewrite = Rewrite::new();
        rewrite.resources.insert(gate, shell("gate", wait, json!({"onlyif": "test -e armed"})));
        let scratch = &rewrite.scratch;
        let mut apply = Background::start(scratch, scratch.apply_command(&rewrite.resources, &[]));
        eventually(|| apply.run().is_some());
        let run = apply.run().unwrap();
        eventually(|| rewrite.is_new(point));
        signal(run, "KILL");

        assert_eq!(apply.exit_code(), Some(1));
        assert!(scratch.read("log").contains(KILLED), "{}", scratch.read("log"));
        assert!((point + 1..=gate).contains(&rewrite.new_files()));
        rewrite.converges();
    }
}

#[test]
fn a_kill_between_a_write_and_its_rename_leaves_the_old_file_and_litter_that_the_next_run_clears() {
    for point in [0, 1, Rewrite::FILES - 1] {
        let mut rewrite = Rewrite::new();
        let armed = rewrite.scratch.path("armed");
        rewrite.resources[point]["parameters"]["validate_cmd"] =
            format!("test -s % && if test -e {armed}; then kill -9 $PPID; fi").into();
        rewrite.scratch.apply(&rewrite.resources, &[]).exits(1).says(KILLED);
        assert_eq!((rewrite.new_files(), rewrite.entries()), (point, Rewrite::FILES + 1));
        rewrite.converges();
    }
}

/// A node whose first run is ended by this signal, and whose next run makes the file `later`.
fn doomed_node(signal: &str) -> (Server, Scratch) {
    let (server, scratch) = Server::with_node(&[]);
    let script = format!("touch died; kill -{signal} $PPID");
    server.state().resources = vec![
        shell("fatal", &script, json!({"cwd": scratch.root, "creates": scratch.path("died")})),
        shell("later", "touch later", json!({"cwd": scratch.root})),
    ];
    (server, scratch)
}

#[track_caller]
fn assert_reported_death(server: &Server, scratch: &Scratch, signal: u8) {
    let [report] = &server.reports()[..] else { panic!("there is not exactly one report") };
    assert_eq!(report["status"], "failed");
    assert!(report["logs"].to_string().contains(&format!("ended by signal {signal};")));
    assert!(scratch.has("died") && !scratch.has("later"));
}

#[test]
fn a_run_that_crashes_or_is_killed_still_reports_and_frees_the_lock() {
    for (name, number) in [("KILL", 9), ("ABRT", 6)] {
        let (server, scratch) = doomed_node(name);
        server.test(&scratch, &[]).exits(1).says(&format!("The run was ended by signal {number}"));
        assert_reported_death(&server, &scratch, number);
        server.test(&scratch, &[]).exits(2);
        assert!(scratch.has("later"));
    }
}

#[test]
fn the_daemon_outlives_a_run_that_crashes_and_reports_for_it() {
    let (server, scratch) = doomed_node("ABRT");
    let command = server.command(&scratch, &["agent", "--no-daemonize", "--logdest", "console"]);
    let mut daemon = Background::start(&scratch, command);
    eventually(|| !server.reports().is_empty());
    assert_reported_death(&server, &scratch, 6);
    daemon.signal("USR1");
    eventually(|| server.reports().len() == 2);
    assert_eq!(server.reports()[1]["status"], "changed");
    assert!(scratch.has("later"));
    daemon.signal("TERM");
    assert_eq!(daemon.exit_code(), Some(0));
}
